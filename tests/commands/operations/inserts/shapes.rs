//! Types, formats and keys. A changelog reads the table itself, so it shows what an image must give.

use super::site::{Site, TABLES};
use crate::stress::connection::Engine;
use serde_json::Value;

/// Each column's type on PostgreSQL, MySQL and SQLite, its field, and a value.
#[rustfmt::skip]
const COLUMNS: [(&str, [&str; 3], &str, &str); 12] = [
    ("code", ["varchar(9)", "varchar(9) CHARACTER SET latin1", "text COLLATE NOCASE"], "string", "'Zoë'"),
    ("padded", ["char(5)"; 3], "string", "'ab'"),
    ("odd", ["text"; 3], "string", "'a:b,''\"é😀\n$$'"),
    ("flag", ["boolean"; 3], "bool", "true"),
    ("price", ["decimal(10, 2)"; 3], "'decimal(10, 2)'", "12.5"),
    ("ratio", ["double precision", "double", "real"], "float64", "0.30000000000000004e-200"),
    ("single", ["real", "float", "real"], "float64", "0.1"),
    ("day", ["date"; 3], "date", "'2024-02-29'"),
    ("seen", ["timestamptz", "timestamp(6) NULL", "timestamp"], "timestamp", "'2024-10-27 02:30:00.123456'"),
    ("plain", ["timestamp", "datetime(3)", "timestamp"], "local_timestamp", "'2024-01-02 03:04:05.678'"),
    ("raw", ["bytea", "blob", "blob"], "bytes", "@bytes"),
    ("data", ["jsonb", "json", "text"], "string", "'{\"a\": [1, null]}'"),
];

pub fn an_insert_has_the_bytes_of_the_same_row_in_a_changelog(mut site: Site) {
    let engine = site.engine as usize;
    let mut columns = Vec::from_iter(COLUMNS.iter().map(|(name, types, field, value)| {
        (
            *name,
            types[engine],
            *field,
            value.replace("@bytes", ["'\\x00ff'", "x'00ff'", "x'00ff'"][engine]),
        )
    }));
    let (mut types, mut select) = ("", String::new());
    match site.engine {
        Engine::Postgres => {
            types = "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN age AS int CHECK (VALUE > 0);";
            columns.extend([
                ("mood", "mood", "string", "'glad'".into()),
                ("pair", "pair", "string", "ROW(1, 'x y')".into()),
                ("age", "age", "int32", "7".into()),
                ("span", "interval", "string", "'-1 day 2 hours'".into()),
                ("labels", "text[]", "list<string>", "ARRAY['a,b', '']".into()),
            ]);
            select += "    pair: cast(pair as text)\n    span: cast(span as text)\n";
        }
        Engine::Mysql => columns.extend([
            ("mood", "enum('sad', 'glad')", "string", "'glad'".into()),
            ("huge", "bigint unsigned", "'decimal(20, 0)'", "18446744073709551615".into()),
            ("bit1", "bit(1)", "bool", "1".into()),
        ]),
        Engine::Sqlite => {}
    }
    let code = COLUMNS[0].1[engine];
    let declared = String::from_iter(columns.iter().map(|(name, ty, ..)| format!(", {name} {ty}")));
    let tables = format!(
        "{types} CREATE TABLE entry (shard varchar(5) NOT NULL, id int NOT NULL{declared}, PRIMARY KEY (shard, id));
         CREATE TABLE part (id int NOT NULL PRIMARY KEY, code {code} NOT NULL, day date NOT NULL, amount int NOT NULL);"
    );
    let fields = columns
        .iter()
        .map(|(name, _, field, _)| format!("  {name}: {{type: {field}, optional: true}}\n"));
    let fields = String::from_iter(fields);
    let contract = |name: &str, stream: &str, settings: &str| {
        format!(
            "contract: {name}\nowner: catalog\ntopic: {name}\nstream: {stream}\nkey: [shard, id]\n{settings}\n\
             fields:\n  shard: string\n  id: int64\n  is_zoe: optional<bool>\n  amounts: list<int64>\n  on_day: int64\n{fields}\
             source:\n  table: entry\n  capture: queue\n  where: entry.shard = 'eu'\n  select:\n    is_zoe: entry.code = 'ZOë'\n\
             \x20   amounts: {{table: part, match: part.code = entry.code, value: part.amount}}\n\
             \x20   on_day: {{table: part, match: part.day = entry.day, value: count(*)}}\n{select}"
        )
    };
    let settings = [
        "format: json\nenvelope: before_after",
        "format: avro\nkey_format: schema\nkind: composite\nreasons: [ONE, TWO]",
        "format: protobuf\nenvelope: changelog",
    ];
    let mut contracts = Vec::new();
    for (number, settings) in settings.iter().enumerate() {
        for stream in ["append_only", "changelog"] {
            let name = format!("{stream}_{number}");
            contracts.push((contract(&name, stream, settings), name));
        }
    }
    site.run(&tables);
    site.start_over(
        &tables,
        &Vec::from_iter(contracts.iter().map(|(text, name)| (&**name, &**text))),
    );
    site.run("INSERT INTO part VALUES (1, 'Zoë', '2024-02-29', 5), (2, 'zOë', '2024-03-01', 6)");
    let values = String::from_iter(columns.iter().map(|(.., value)| format!(", {value}")));
    site.run(&format!("INSERT INTO entry VALUES ('eu', 1{values})"));
    site.db("install").exits(0);
    // The writer's session must not show in an image.
    site.run([
        "SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'; SET extra_float_digits = -3; SET IntervalStyle = sql_standard",
        "SET time_zone = '+05:30'",
        "SELECT 1",
    ][engine]);
    site.run(&format!("INSERT INTO entry VALUES ('eu', 2{values}), ('us', 3{values}); INSERT INTO entry (shard, id) VALUES ('eu', 4)"));

    let mut messages = site.messages();
    site.db("status").never_says("quarantined key");
    messages.sort();
    let of = |topic: String| {
        Vec::from_iter(messages.iter().filter(|it| it.0 == topic).map(|it| (&it.1, &it.2)))
    };
    for number in 0..settings.len() {
        let [inserts, states] =
            ["append_only", "changelog"].map(|stream| of(format!("{stream}_{number}")));
        assert_eq!(inserts.len(), 3);
        let text = |all: &[(&Vec<u8>, &Vec<u8>)]| {
            Vec::from_iter(all.iter().map(|it| String::from_utf8_lossy(it.1).into_owned()))
        };
        assert_eq!(text(&inserts), text(&states));
        assert_eq!(inserts, states);
    }
}

pub fn keys_may_be_generated_or_joined_and_bodies_are_pruned(mut site: Site) {
    let contract = |name: &str, rest: &str| {
        format!(
            "contract: {name}\nowner: catalog\ntopic: {name}\nstream: append_only\n{rest}\n\
             source:\n  table: activity\n  join: {{member: activity.member_id = member.id}}\n  select: {{who: lower(member.name)}}\n"
        )
    };
    let named = contract(
        "named",
        "key: [who]\nfields: {who: string, id: {type: int64, pii: true}, points: {type: int64, min: 0}}",
    );
    let noted = contract(
        "noted",
        "key: generated\nfields: {who: string, action: {type: string, claim_check: true}}",
    );
    site.start_over(TABLES, &[("named", &named), ("noted", &noted)]);
    site.db("install").exits(0);
    site.insert("(2, 1, 'one', 2), (1, 1, 'one', 1)");
    let (named, noted): (Vec<_>, Vec<_>) =
        site.messages().into_iter().partition(|it| it.0 == "named");
    let points = |payload: &[u8]| {
        super::site::number(&serde_json::from_slice::<Value>(payload).unwrap()["points"])
    };
    assert_eq!(
        Vec::from_iter(named.iter().map(|it| (&*it.1, points(&it.2)))),
        [(&b"ann"[..], 2), (b"ann", 1)]
    );
    assert!(named[0].3 < named[1].3);
    assert_eq!(Vec::from_iter(noted.iter().map(|it| (it.1.len(), it.3))), [(36, None); 2]);
    assert_ne!(noted[0].1, noted[1].1);

    site.run("DELETE FROM activity WHERE id = 1");
    site.messages();
    assert_eq!(site.count("claim_bodies"), 2);
    let pruned = site.json("prune --older-than 0s --by-age-alone");
    assert_eq!([&pruned["erased_bodies"], &pruned["erased_keys"]], [1, 1]);
    site.is_settled();

    site.run(&format!(
        "{} INSERT INTO activity VALUES (4711, 1, 'wrong', -1, NULL); COMMIT",
        match site.engine {
            Engine::Postgres => "BEGIN ISOLATION LEVEL SERIALIZABLE;",
            _ => "BEGIN;",
        }
    ));
    site.messages();
    site.db("status").says("key <pii>, field points").never_says("4711");
}
