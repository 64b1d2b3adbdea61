//! Each program of examples/consumers reads the shop from a broker, where two revisions and a delete have arrived.

use crate::Toolchain;
use crate::project::Project;
use eventpact_tests::servers::{FakeRegistry, Flavour, Kafka, Postgres, fresh_name};
use eventpact_tests::{Outcome, Scratch, eventpact, repository};
use std::process::{Child, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const ROWS: &str = "
    INSERT INTO brand VALUES (1, 'Acme'), (2, 'Zénith');
    INSERT INTO item (id, name, price, brand_id)
    SELECT n, 'Item ' || n, n * 1.05, 1 + n % 2 FROM generate_series(1, 40) n;
    INSERT INTO item (id, name, price, brand_id) VALUES (9007199254740993, 'Kettle', 99999999.99, 2);";
const CHANGES: &str = "
    UPDATE brand SET name = 'Apex' WHERE id = 1;
    UPDATE item SET published = false WHERE id = 3;
    DELETE FROM item WHERE id = 4;";
const JOIN: &str = "
    SELECT concat_ws(E'\\t', item.id, item.name, price, brand.name)
    FROM item JOIN brand ON brand.id = brand_id WHERE published ORDER BY item.id";

struct Relay(Child);

impl Drop for Relay {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

struct Shop {
    registry: FakeRegistry,
    prefix: String,
    /// A line for each item, as the examples print it.
    joined: String,
}

static SHOP: LazyLock<Shop> = LazyLock::new(published);

pub fn is_read<T: Toolchain>() {
    let folder = Project::folder(&format!("{}-example", T::LANGUAGE));
    let project =
        Project::generate(&repository("examples/consumers/contracts"), T::LANGUAGE, folder);
    let (mut example, Shop { registry, prefix, joined }) = (T::example(&project), &*SHOP);
    example.env("KAFKA_BROKERS", Kafka::address()).env("TOPIC_PREFIX", prefix);
    let printed = Outcome::of(example.env("EVENTPACT_REGISTRY_URL", &registry.url), b"").exits(0);
    assert_eq!(str::from_utf8(&printed.stdout).unwrap(), joined);
    let is_asked =
        |id| registry.state().requests.iter().any(|it| it.contains(&format!("/ids/{id}")));
    let revisions = registry.state().subjects[&format!("{prefix}shop.item.v1-value")].clone();
    assert!(revisions.len() == 2 && revisions.into_iter().all(is_asked));
}

fn published() -> Shop {
    let (shop, database) = (Scratch::copy_of(&repository("contracts")), Postgres::fresh());
    let (registry, prefix) =
        (FakeRegistry::start(Flavour::Confluent), format!("{}.", fresh_name()));
    let command = |words: &str| {
        let mut command = eventpact();
        command.current_dir(shop.root()).args(words.split(' '));
        command.env("DATABASE_URL", format!("{}?sslmode=disable", database.url));
        command.env("EVENTPACT_REGISTRY_URL", &registry.url);
        command
    };
    let run = |words: &str| Outcome::of(&mut command(words), b"");
    let deploy = || {
        run("db install").exits(0);
        run(&format!("publish --topic-prefix {prefix} --database {}", database.url)).exits(0);
    };
    let mut client = database.client();
    let mut write = |sql: &str| {
        client.batch_execute(sql).unwrap();
        let (started, left) = (Instant::now(), "SELECT count(*) FROM eventpact.outbox");
        while run("db status --check").status != Some(0)
            || client.query_one(left, &[]).unwrap().get::<_, i64>(0) > 0
        {
            assert!(started.elapsed() < Duration::from_secs(120), "{}", run("db status").text());
            std::thread::sleep(Duration::from_millis(200));
        }
    };
    database.psql(shop.read("schema.sql")).exits(0);
    deploy();
    let to = format!(
        "relay --to kafka://{} --create-topics --topic-prefix {prefix} --keep 0s",
        Kafka::address()
    );
    let relay = Relay(command(&to).stderr(Stdio::null()).spawn().unwrap());
    write(ROWS);
    shop.edit(
        "item.yaml",
        "  name: string\n",
        "  supplier_cost: optional<decimal(10, 2)>\n  name: string\n",
    );
    run("lock").exits(0);
    deploy();
    write(CHANGES);
    drop(relay);

    let rows = client.query(JOIN, &[]).unwrap();
    assert_eq!(rows.len(), 39);
    let joined = rows.iter().map(|row| format!("{}\n", row.get::<_, &str>(0))).collect();
    Shop { registry, prefix, joined }
}
