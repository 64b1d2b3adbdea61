//! `examples/move-a-column`, deployed in the order that `check` prints while several connections write.

use super::example::{example, generated, shop, with_mapping};
use eventpact_fixtures::shop::item::v1::Item;
use eventpact_runtime::Decoder;
use eventpact_tests::servers::Postgres;
use postgres::Client;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

const WRITERS: usize = 4;
/// Nobody writes to these items or to their brand.
const IDLE: std::ops::RangeInclusive<i64> = 101..=150;

/// The shop with its outbox, and an event for every item.
fn database() -> Postgres {
    let (shop, database) = (shop(), Postgres::fresh());
    database.psql(shop.read("schema.sql")).exits(0);
    for arguments in [&["install"][..], &["bind", "item", "--id", "7"]] {
        shop.run(&[&["db"], arguments, &["--database", &database.url]].concat()).exits(0);
    }
    let rows = "INSERT INTO brand VALUES (1, 'Acme'), (2, 'Zenith');
        INSERT INTO tag VALUES (1, 'new');
        INSERT INTO item (id, name, price, brand_id)
        SELECT n, 'Item', n + 0.5, CASE WHEN n > 100 THEN 2 ELSE 1 END FROM generate_series(0, 150) n WHERE n < 20 OR n > 100";
    database.psql(rows).exits(0);
    database
}

#[derive(Default)]
struct Application {
    uses_new_table: AtomicBool,
    stopped: AtomicBool,
    transactions: [AtomicUsize; WRITERS],
}

impl Application {
    /// Returns the failures. Writers share no item, so that they cannot deadlock by themselves.
    fn write(&self, writer: usize, mut client: Client) -> Vec<String> {
        let mut random = fastrand::Rng::with_seed(writer as u64);
        let mut failures = Vec::new();
        while !self.stopped.load(SeqCst) {
            let id = random.usize(0..6) * WRITERS + writer;
            let price = format!("{}.{:02}", random.u32(1..1000), random.u32(0..100));
            let rename = format!("UPDATE item SET name = '{price}' WHERE id = {id}");
            let sql = match (random.u32(0..10), self.uses_new_table.load(SeqCst)) {
                (0, _) => format!("DELETE FROM item WHERE id = {id}"),
                (1, _) => format!("UPDATE brand SET name = '{price}' WHERE id = 1"),
                (2, _) => format!(
                    "INSERT INTO item_tag SELECT id, 1 FROM item WHERE id = {id} ON CONFLICT DO NOTHING; {rename}"
                ),
                (3..=5, false) => format!(
                    "INSERT INTO item (id, name, price, brand_id) VALUES ({id}, 'New', {price}, 1) ON CONFLICT DO NOTHING"
                ),
                (3..=5, true) => format!(
                    "INSERT INTO item (id, name, brand_id) VALUES ({id}, 'New', 1) ON CONFLICT DO NOTHING;
                     INSERT INTO item_price VALUES ({id}, {price}) ON CONFLICT DO NOTHING"
                ),
                (_, false) => format!("UPDATE item SET price = {price} WHERE id = {id}"),
                (_, true) => format!("UPDATE item_price SET amount = {price} WHERE item_id = {id}"),
            };
            failures.extend(client.batch_execute(&sql).err().map(|e| format!("{sql}: {e:?}")));
            self.transactions[writer].fetch_add(1, SeqCst);
        }
        failures
    }

    /// Waits until every writer has begun and ended some transactions.
    fn work(&self) {
        let goals = self.transactions.each_ref().map(|count| count.load(SeqCst) + 15);
        while self.transactions.iter().zip(goals).any(|(count, goal)| count.load(SeqCst) < goal) {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }
}

/// Each item's events in order; a tombstone is null.
fn events(client: &mut Client) -> BTreeMap<i64, Vec<Value>> {
    let sql = "SELECT convert_from(event_key, 'UTF8')::bigint, payload FROM eventpact.outbox
        WHERE topic = 'shop.item.v1' ORDER BY sequence";
    let mut events = BTreeMap::<_, Vec<_>>::new();
    for row in client.query(sql, &[]).unwrap() {
        let item = Decoder::<Item>::new().schema_ids([7]).decode(row.get(1)).unwrap().event();
        events.entry(row.get(0)).or_default().push(json!(item));
    }
    events
}

fn tables(client: &mut Client) -> Vec<Value> {
    let sql = "SELECT json_build_object('id', item.id, 'name', item.name, 'description', description,
            'price', amount::text, 'listed_on', listed_on, 'brand_name', brand.name, 'tax_status', NULL,
            'tags', array(SELECT name FROM item_tag JOIN tag ON tag.id = tag_id WHERE item_id = item.id))::text
        FROM item JOIN brand ON brand.id = brand_id LEFT JOIN item_price ON item_id = item.id ORDER BY item.id";
    let rows = client.query(sql, &[]).unwrap();
    rows.iter().map(|row| serde_json::from_str(row.get(0)).unwrap()).collect()
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn a_column_moves_under_live_writes() {
    let (database, application) = (database(), &Application::default());
    let install = generated(&with_mapping()).read("sql/install.sql");
    let migration = |name| format!("BEGIN;\n{}COMMIT;", example(&format!("migrations/{name}.sql")));
    let steps = [migration("001_expand"), install, migration("002_drop")];
    let clients = [(); WRITERS].map(|()| database.client());
    let (outcomes, failures) = std::thread::scope(|scope| {
        let spawn = |(writer, client)| scope.spawn(move || application.write(writer, client));
        let writers: Vec<_> = clients.into_iter().enumerate().map(spawn).collect();
        let deploy = |(step, script)| {
            application.work();
            if step == 2 {
                application.uses_new_table.store(true, SeqCst);
                application.work();
            }
            database.psql(script)
        };
        let outcomes: Vec<_> = steps.iter().enumerate().map(deploy).collect();
        application.work();
        application.stopped.store(true, SeqCst);
        let failures: Vec<_> = writers.into_iter().flat_map(|it| it.join().unwrap()).collect();
        (outcomes, failures)
    });
    outcomes.into_iter().for_each(|outcome| drop(outcome.exits(0)));
    assert_eq!(failures, [""; 0]);

    // A write during the install or a migration may leave its change to a drain.
    with_mapping().run(&["db", "drain", "--database", &database.url]).exits(0);
    let mut client = database.client();
    let events = events(&mut client);
    for (id, events) in &events {
        assert!(events.windows(2).all(|pair| pair[0] != pair[1]), "{id} repeats an event");
        assert!(!IDLE.contains(id) || events.len() == 1, "the upgrade emitted {events:?}");
    }
    let last = events.into_values().filter_map(|mut events| events.pop());
    assert_eq!(last.filter(|item| !item.is_null()).collect::<Vec<_>>(), tables(&mut client));
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn dropping_the_column_too_early_only_delays_events() {
    let database = database();
    database.psql(example("migrations/001_expand.sql")).exits(0);
    let early = format!("BEGIN;\n{}COMMIT;", example("migrations/002_drop.sql"));
    database.psql(early).exits(0);
    database.psql("UPDATE item SET name = 'renamed' WHERE id = 1").exits(0);
    assert_eq!(events(&mut database.client())[&1].len(), 1);
    let obstacles = database.psql("SELECT problem FROM eventpact.obstacles()").exits(0);
    obstacles.says("public.item.price does not exist").says("eventpact db install");
}
