//! A move from its start to its end, doing only what `rollout` says.

use super::{report, rollout, verdict};
use crate::operations::shop::{Shop, assert_has, until};
use crate::relay::process::Relay;
use crate::stress::connection::Engine;
use crate::stress::store::Database;
use eventpact_tests::servers::fresh_name;
use serde_json::json;
use std::path::Path;
use std::process::Command;

/// Its price is wrong.
pub const NEXT: &str = "
contract: item
version: 2
status: draft
owner: catalog
topic: item.v2
key: [id]
format: protobuf
fields:
  id: int64
  price: {type: 'decimal(24, 2)', max: 1000}
  seller: {type: string, pii: true}
  brand: {type: string, aliases: [brand_name]}
source:
  table: item
  where: item.price <> 404
  capture: queue
  join:
    brand: item.brand_id = brand.id
  select:
    price: item.price + 1
    brand: brand.name
";

const CONSUMER: &str = "consumers: {pricing: {team: catalog, uses: [price]}}\nfields:";

pub fn the_next_steps_lead_through_a_whole_move(shop: &mut Shop) {
    // A slot's name holds for the whole server.
    let (schema, mut outbox) = (fresh_name(), shop.table("outbox"));
    if shop.engine == Engine::Postgres {
        shop.project.edit("eventpact.yaml", "ddl:", &format!("outbox: {{schema: {schema}}}, ddl:"));
        outbox = format!("{schema}.outbox");
    }
    shop.project.edit("item.yaml", "fields:", CONSUMER);
    shop.project.run(&["lock"]).exits(0);
    shop.add_items(1..=400);
    shop.sql.run(
        "UPDATE item SET price = 2000 WHERE id = 9; UPDATE item SET price = 404 WHERE id = 10",
    );
    shop.install(7);
    shop.db("drain").exits(0);

    let arguments = format!("item --database {}", shop.url);
    let (mut steps, mut reader) = (Vec::<String>::new(), None);
    while steps.last().is_none_or(|last| last != "done") {
        let found = report(&shop.project, &arguments);
        let (id, command) =
            (found["next"]["id"].as_str().unwrap(), found["next"]["command"].as_str());
        assert!(steps.len() < 20, "{steps:?}: {found}");
        assert!(!found.to_string().contains("ann@example.com"));
        let edit = |file: &str, from: &str, to: &str| {
            assert!(found["next"]["text"].as_str().unwrap().contains(file), "{found}");
            shop.project.edit(file, from, to);
        };
        match (id, command) {
            ("none", _) => shop.project.write("item2.yaml", NEXT),
            ("activate", _) => edit("item2.yaml", "status: draft", "status: active"),
            ("reconcile", _) => {
                let examples = [r#"{"id":1}"#, r#"{"id":2}"#, r#"{"id":3}"#];
                let differences = json!([{"field": "price", "count": 398, "examples": examples}]);
                assert_has(
                    &found["comparison"],
                    json!({"compared": 398, "differences": differences, "invalid_new": 1}),
                );
                let ignored = report(&shop.project, &format!("{arguments} --ignore price"));
                assert_eq!(verdict(&ignored, "fields"), "ok");
                edit("item2.yaml", "item.price + 1", "item.price");
            }
            ("backfill", _) if !steps.iter().any(|step| step == id) => {
                let job = shop.start("backfill item@2 --batch 1");
                let written = format!("SELECT count(*) FROM {outbox} WHERE contract = 'item@2'");
                until(|| shop.sql.number(&written) >= 3);
                drop(job);
                rollout(&shop.project, &format!("{arguments} --check")).exits(1).says("has passed");
            }
            ("correct_rows", _) => {
                rollout(&shop.project, &arguments)
                    .says("such as key 9, field price")
                    .never_says("2000");
                shop.sql.run("UPDATE item SET price = 20 WHERE id = 9");
            }
            ("deliver", _) if reader.is_none() => {
                reader = Some(read_slot(shop, &format!("{schema}_com_example")));
            }
            ("deprecate", _) => {
                // Only a slot shows what a connector has sent.
                assert_eq!(found["ready"], reader.is_some(), "{found}");
                rollout(&shop.project, &format!("{arguments} --check"))
                    .exits(reader.is_none().into());
                edit("item.yaml", "topic:", "status: deprecated\nsunset: 2999-01-01\ntopic:");
                shop.project.run(&["lock"]).exits(0);
            }
            ("move_readers", _) => {
                edit("item.yaml", CONSUMER, "fields:");
                edit("item2.yaml", "fields:", CONSUMER);
                shop.project.run(&["lock"]).exits(0);
            }
            ("wait", _) => {
                let waiver =
                    "2020-01-01\nwaive: [{rule: retired-early, reason: A test cannot wait.}]";
                shop.project.edit("item.yaml", "2999-01-01", waiver);
                shop.project.run(&["lock"]).exits(0);
            }
            ("retire", _) => edit("item.yaml", "status: deprecated", "status: retired"),
            ("done", _) => {}
            (_, Some(command)) => {
                let command = command.replace("--id N", "--id 8");
                let mut words = Vec::from_iter(command.split(' ').skip(1));
                words.extend(["--database", &shop.url].into_iter().filter(|_| id != "lock"));
                shop.project.run(&words).exits(0);
            }
            _ => panic!("after {steps:?}: {found}"),
        }
        steps.push(id.into());
    }
    let deliver = if reader.is_some() { " deliver" } else { "" };
    assert_eq!(
        steps.join(" "),
        format!(
            "none activate lock install bind reconcile install backfill backfill correct_rows drain{deliver} \
             deprecate move_readers wait retire lock uninstall done"
        )
    );
    assert_has(&shop.item("verify"), json!({"contract": "item@2", "rows": 400, "keys": []}));
    assert_eq!(report(&shop.project, "item")["next"]["id"], "check");
    if reader.take().is_some() {
        let slot = format!("FROM pg_replication_slots WHERE slot_name = '{schema}_com_example'");
        until(|| {
            shop.sql.execute(&format!("SELECT pg_drop_replication_slot(slot_name) {slot}")).is_ok()
        });
    }
}

/// Sets the slot up as for Debezium, and has PostgreSQL's own client read it.
fn read_slot(shop: &mut Shop, slot: &str) -> Relay {
    let Database::Postgres(server) = &shop.database else { panic!("only PostgreSQL has slots") };
    shop.project.run(&["generate", "--out", "out"]).exits(0);
    server.psql(shop.project.read("out/debezium/setup.sql")).exits(0);
    rollout(&shop.project, &format!("item --database {}", shop.url)).says("nothing reads the slot");

    let psql = std::env::var("EVENTPACT_TEST_PSQL").unwrap();
    let mut command = Command::new(Path::new(&psql).with_file_name("pg_recvlogical"));
    let options =
        format!("--start -S {slot} -f - -s 1 -F 1 -o proto_version=1 -o publication_names={slot}");
    let reader = Relay::start(command.args(["-d", &shop.url]).args(options.split(' ')));
    let active =
        format!("SELECT count(*) FROM pg_replication_slots WHERE slot_name = '{slot}' AND active");
    until(|| shop.sql.number(&active) == 1);
    reader
}
