//! The comparison of two versions that have little in common but their data.

use super::{report, rollout, verdict};
use crate::operations::shop::{Shop, assert_has};
use crate::stress::connection::Engine;
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const TABLES: &str = "
CREATE TABLE member (
  id bigint NOT NULL PRIMARY KEY, handle varchar(20) NOT NULL UNIQUE, score int NOT NULL, bio varchar(50), day date NOT NULL
);
CREATE TABLE profile (
  handle varchar(20) NOT NULL PRIMARY KEY, member_id bigint NOT NULL, score decimal(8, 2) NOT NULL, bio varchar(50)
);";

const OLD: &str = "
contract: member
owner: catalog
topic: member
key: [id]
framing: single_object
envelope: changelog
types: {Own: {fields: {id: int64, price: int64}}, Pay: {one_of: {card: string, points: int32}}}
fields:
  id: int64
  handle: string
  score: int64
  bio: {type: string, optional: true, claim_check: true}
  day: date
  items: list<Own>
  at: {type: timestamp, default: '2024-01-01T00:00:00.120456Z'}
  ratio: {type: float32, default: 0.1}
  totals: {type: map<int32>, default: {a: 10}}
  pay: {type: Pay, default: {card: x}}
source:
  table: member
  select:
    at: default
    ratio: default
    totals: default
    pay: default
    items: {table: item, match: item.brand_id = member.id, order_by: item.id}
";

/// From another table, under another key.
const NEW: &str = "
contract: member
version: 2
owner: catalog
topic: member.v2
key: [name]
format: json
framing: none
types: {Thing: {fields: {id: int64, cost: {type: float64, aliases: [price]}}}, Pay: {one_of: {card: string, cash: bool}}}
fields:
  name: {type: string, aliases: [handle]}
  id: string
  score: decimal(8, 2)
  bio: {type: string, optional: true}
  day: bool
  items: list<Thing>
  at: {type: timestamp_millis, default: '2024-01-01T00:00:00.120Z'}
  ratio: {type: float64, default: 0.1}
  totals: {type: 'map<decimal(4, 1)>', default: {a: '10.0'}}
  pay: {type: Pay, default: {card: x}}
source:
  table: profile
  select:
    name: profile.handle
    id: cast(profile.member_id as varchar(20))
    day: profile.score > 0
    at: default
    ratio: default
    totals: default
    pay: default
    items: {table: item, match: item.brand_id = profile.member_id, order_by: item.id, select: {cost: cast(item.price as float64)}}
";

pub fn values_are_compared_across_keys_types_and_formats(shop: &mut Shop) {
    shop.sql.run(TABLES);
    shop.add_items(1..=3);
    shop.sql.run(
        "INSERT INTO member VALUES (1, 'ann', 10, 'Sails', '2024-01-01'), (2, 'bob', 20, NULL, '2024-01-01');
         INSERT INTO profile VALUES ('ann', 1, 10, 'Sails'), ('bob', 2, 20, NULL)",
    );
    let project = &shop.project;
    project.write("schema.sql", project.read("schema.sql") + TABLES);
    project.write("member.yaml", OLD);
    project.write("member2.yaml", NEW);
    if shop.engine == Engine::Mysql {
        project.edit("member2.yaml", "varchar(20)", "char");
    }
    let deploy = |shop: &Shop| {
        shop.project.run(&["lock"]).exits(0);
        shop.db("install").exits(0);
        shop.db("drain").exits(0);
    };
    deploy(shop);

    let mut arguments = format!("member --database {}", shop.url);
    if shop.engine == Engine::Postgres {
        arguments += "?options=-c%20default_transaction_read_only%3Don";
    }
    let file = shop.url.strip_prefix("sqlite:");
    let bytes = || {
        file.map(|file| [file.to_owned(), format!("{file}-wal")].map(|it| std::fs::read(it).ok()))
    };
    let before = bytes();
    rollout(&shop.project, &arguments)
        .exits(0)
        .says("unknown  fields     `day` cannot be compared");
    assert!(bytes() == before, "it wrote to the database");
    arguments += " --ignore day";
    let equal = report(&shop.project, &arguments);
    assert_has(&equal["comparison"], json!({"by": ["name"], "compared": 2, "differences": []}));
    assert_eq!([verdict(&equal, "fields"), verdict(&equal, "filled")], ["ok", "ok"]);

    // Both versions read `item`, so they would differ if each had its own snapshot.
    let (mut writer, stop) = (shop.connect(), AtomicBool::new(false));
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Ordering::Relaxed) {
                writer.run("UPDATE item SET price = price + 1 WHERE id = 1");
                std::thread::sleep(Duration::from_millis(3));
            }
        });
        let outcome = rollout(&shop.project, &arguments);
        stop.store(true, Ordering::Relaxed);
        outcome
    });
    outcome.says("the shared fields agree in 2 keys");

    shop.sql.run(
        "INSERT INTO member VALUES (3, 'cyd', 0, NULL, '2024-01-01'); INSERT INTO profile VALUES ('dee', 4, 0, NULL)",
    );
    shop.db("drain").exits(0);
    let found = report(&shop.project, &arguments);
    let alone = |key: &str| json!({"count": 1, "examples": [key]});
    let expected =
        json!({"only_old": alone(r#"{"handle":"cyd"}"#), "only_new": alone(r#"{"name":"dee"}"#)});
    assert_has(&found["comparison"], expected);
    assert_eq!(found["next"]["id"], "reconcile");
    arguments += " --ignore-keys";
    assert_eq!(verdict(&report(&shop.project, &arguments), "fields"), "ok");

    shop.sql.run(
        "UPDATE profile SET bio = 'Rows', member_id = 2 WHERE handle = 'ann'; UPDATE profile SET score = 20.01 WHERE handle = 'bob'",
    );
    shop.db("drain").exits(0);
    let differs = |field: &str, name: &str| json!({"field": field, "count": 1, "examples": [json!({"name": name}).to_string()]});
    assert_eq!(
        report(&shop.project, &arguments)["comparison"]["differences"],
        json!([
            differs("id", "ann"),
            differs("score", "bob"),
            differs("bio", "ann"),
            differs("items", "ann")
        ])
    );

    shop.project.edit("member.yaml", "handle: string", "handle: {type: string, pii: true}");
    shop.project.edit("member2.yaml", "aliases: [handle]", "aliases: [handle], pii: true");
    deploy(shop);
    for format in ["human", "json"] {
        let outcome =
            rollout(&shop.project, &format!("{arguments} --format {format}")).says("disagree");
        ["ann\\", "ann\"", "bob", "cyd", "dee", "Rows", "Sails"]
            .into_iter()
            .fold(outcome, |it, text| it.never_says(text));
    }

    // A change that no trigger saw.
    shop.lose_triggers();
    shop.sql.run("UPDATE item SET price = 6");
    assert_eq!(verdict(&report(&shop.project, &arguments), "installed"), "problem");
}

pub fn what_the_database_cannot_show_is_unknown(shop: &mut Shop) {
    shop.add_items(1..=3);
    let source = "\nsource: {table: item}";
    let cases = [
        ("logged", ["kind: delta\nkey: [id]\nfields: {id: int64}"; 2], source, "append-only", "ok"),
        (
            "built",
            ["key: [id]\nfields: {id: int64}"; 2],
            "",
            "written by the application",
            "unknown",
        ),
        (
            "rekeyed",
            [
                "key: [id]\nfields: {id: int64}\nsource: {table: item}",
                "key: [no]\nfields: {no: int64}\nsource: {table: item, select: {no: item.id}}",
            ],
            "",
            "cannot be paired",
            "ok",
        ),
    ];
    for (name, versions, source, ..) in cases {
        for (n, rest) in (1..).zip(versions) {
            let head = format!(
                "contract: {name}\nversion: {n}\nowner: catalog\ntopic: {name}{n}\nframing: single_object"
            );
            shop.project.write(&format!("{name}{n}.yaml"), format!("{head}\n{rest}{source}\n"));
        }
    }
    shop.project.run(&["lock"]).exits(0);
    let arguments = |name: &str| format!("{name} --database {}", shop.url);
    rollout(&shop.project, &arguments("logged")).exits(0).says("the outbox is not installed");
    shop.install(7);
    shop.db("drain").exits(0);
    for (name, _, _, why, filled) in cases {
        let found = report(&shop.project, &arguments(name));
        assert_eq!(
            ["installed", "fields", "filled"].map(|it| verdict(&found, it)),
            ["ok", "unknown", filled]
        );
        assert_has(&found, json!({"ready": false, "comparison": null}));
        let summary = found["checks"][3]["summary"].as_str().unwrap();
        let way_out =
            if name == "rekeyed" { "confirm it yourself" } else { "add `--kafka HOST:PORT`" };
        assert!(summary.contains(why) && summary.contains(way_out), "{found}");
    }

    shop.sql.run("DELETE FROM eventpact_state WHERE contract = 'rekeyed@2'");
    rollout(&shop.project, &arguments("rekeyed"))
        .says("rekeyed@2 differs from the tables in 3 keys")
        .says("eventpact db backfill rekeyed@2");
}
