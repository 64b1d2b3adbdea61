//! Random mappings are installed, written to by several connections at once, and compared with their queries.
//!
//! Every engine promises PostgreSQL's results, so PostgreSQL runs the queries, on a copy of the engine's rows.
//! `EVENTPACT_MAPPINGS` sets how many are tried on each engine, and `EVENTPACT_MAPPINGS_SEED` the first seed.

mod contracts;
mod grammar;
mod writes;

use super::case;
use crate::stress::connection::{Connection, Drainer, Engine};
use eventpact_tests::Scratch;
use eventpact_tests::servers::{Mariadb, Mysql, Postgres};
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeMap;

/// Contracts in one installation.
const BATCH: u64 = 25;
const FUNCTION: &str = "CREATE FUNCTION shout(t text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT upper(t) || '!' $$;";

fn ddl(dialect: &str) -> String {
    let (stamp, document, options, function) = match dialect {
        "postgres" => ("timestamp", "jsonb", "", FUNCTION),
        "sqlite" => ("datetime", "json", "", ""),
        _ => ("datetime(6)", "json", "COLLATE utf8mb4_bin", ""),
    };
    let tables =
        case("differential/schema.sql").replace("STAMP", stamp).replace("DOCUMENT", document);
    tables.replace("OPTIONS", options) + function
}

/// The JSON format gives a second no, three or six digits, and PostgreSQL as few as it needs.
fn trimmed(value: &mut Value) {
    match value {
        Value::String(text) if text.get(10..11) == Some("T") && text.get(19..20) == Some(".") => {
            text.truncate(text.trim_end_matches('0').len());
        }
        Value::Array(items) => items.iter_mut().for_each(trimmed),
        Value::Object(members) => members.values_mut().for_each(trimmed),
        _ => {}
    }
}

fn parsed(json: &str) -> Value {
    let mut value = serde_json::from_str(json).unwrap();
    trimmed(&mut value);
    value
}

fn write_at_once(engine: Engine, url: &str, seed: u64) {
    std::thread::scope(|threads| {
        for writer in 0..3 {
            threads.spawn(move || {
                let (mut connection, mut random) =
                    (Connection::open(engine, url), Rng::with_seed(seed * 3 + writer));
                for _ in 0..4 {
                    let statements = String::from_iter(
                        (0..random.u8(1..4)).map(|_| writes::statement(&mut random)),
                    );
                    let begin = if engine == Engine::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" };
                    // A taken id or a deadlock.
                    if connection.execute(&format!("{begin}; {statements} COMMIT")).is_err() {
                        connection.execute("ROLLBACK").ok();
                    }
                }
            });
        }
        Drainer::open(engine, url).drain(1000).unwrap();
    });
}

fn copy_rows(from: &mut Connection, to: &mut Connection) {
    for (index, (table, ..)) in writes::TABLES.iter().enumerate() {
        let names =
            ["id"].into_iter().chain(writes::columns(index).into_iter().map(|(name, _)| name));
        let cells = Vec::from_iter(names.map(|name| format!("{name} IS NULL, {name}"))).join(", ");
        let literal = |pair: &[String]| match pair[0].as_str() {
            "1" => "NULL".into(),
            _ => format!("'{}'", pair[1].replace('\'', "''")),
        };
        let insert = |row: Vec<String>| {
            format!(
                "INSERT INTO {table} VALUES ({});",
                Vec::from_iter(row.chunks(2).map(literal)).join(", ")
            )
        };
        let rows = String::from_iter(
            from.rows(&format!("SELECT {cells} FROM {table}")).into_iter().map(insert),
        );
        to.run(&format!("DELETE FROM {table}; {rows}"));
    }
}

/// Returns how many events were compared.
fn batch(dialect: &str, seed: u64, judge: &Postgres) -> usize {
    let mut grammar =
        grammar::Grammar::new(seed, &case("differential/forms.txt"), dialect == "postgres");
    let project = super::project(dialect, &ddl(dialect));
    project.edit(
        "eventpact.yaml",
        "database:",
        "defaults: {format: json, framing: none}\ndatabase:",
    );
    let contracts = BTreeMap::from_iter((0..BATCH).map(|number| {
        let capture = if dialect == "postgres" && number % 2 == 0 { "commit" } else { "queue" };
        let (name, contract) =
            (format!("c{number}"), grammar.contract(&format!("c{number}"), capture));
        project.write(&format!("{name}.yaml"), &contract.yaml);
        (name, contract)
    }));
    let folder = Scratch::empty();
    let (engine, url, outbox) = match dialect {
        "postgres" => (Engine::Postgres, Postgres::fresh().url, "eventpact."),
        "mysql" => (Engine::Mysql, Mysql::fresh().url, "eventpact_"),
        "mariadb" => (Engine::Mysql, Mariadb::fresh().url, "eventpact_"),
        _ => (
            Engine::Sqlite,
            format!("sqlite:{}?mode=rwc", folder.path("a.db").display()),
            "eventpact_",
        ),
    };
    let mut database = Connection::open(engine, &url);
    database.run(&(ddl(dialect) + &writes::first_rows(&mut grammar.random)));
    println!("{dialect}, seed {seed}");
    project.run(&["lock"]).exits(0);
    project.run(&["db", "install", "--database", &url]).exits(0);
    let drainer = Drainer::open(engine, &url);
    drainer.drain(1000).unwrap();
    write_at_once(engine, &url, seed);
    drainer.drain(1000).unwrap();

    let mut judge = Connection::open(
        Engine::Postgres,
        if engine == Engine::Postgres { &url } else { &judge.url },
    );
    let columns = match engine {
        Engine::Postgres => "convert_from(event_key, 'UTF8'), convert_from(payload, 'UTF8')",
        _ => {
            copy_rows(&mut database, &mut judge);
            "event_key, payload"
        }
    };
    judge.run("SET jit = off");
    let mut streams = BTreeMap::<String, BTreeMap<String, Value>>::new();
    for row in
        database.rows(&format!("SELECT topic, {columns} FROM {outbox}outbox o ORDER BY o.position"))
    {
        let stream = streams.entry(row[0].clone()).or_default();
        match row[2].as_str() {
            "" => stream.remove(&row[1]),
            payload => stream.insert(row[1].clone(), parsed(payload)),
        };
    }
    let parked = database.rows(&format!("SELECT contract, reason FROM {outbox}quarantine"));
    let mut compared = 0;
    for (name, contract) in &contracts {
        let expected = BTreeMap::from_iter(
            judge.rows(&contract.query).iter().map(|row| (row[0].clone(), parsed(&row[1]))),
        );
        let sent = streams.remove(name).unwrap_or_default();
        if let Some(key) =
            expected.keys().chain(sent.keys()).find(|key| expected.get(*key) != sent.get(*key))
        {
            let (sent, expected) =
                (serde_json::json!(sent.get(key)), serde_json::json!(expected.get(key)));
            panic!(
                "seed {seed}:\n{}\n{}\nsent:     {sent}\nexpected: {expected}\nin quarantine: {parked:?}",
                contract.yaml, contract.query
            );
        }
        compared += expected.len();
    }
    compared
}

fn run(dialect: &str) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (count, first) =
        (setting("EVENTPACT_MAPPINGS", 2 * BATCH), setting("EVENTPACT_MAPPINGS_SEED", 0));
    let judge = Postgres::fresh();
    judge.psql(ddl("postgres")).exits(0);
    let events: usize =
        (first..first + count.div_ceil(BATCH)).map(|seed| batch(dialect, seed, &judge)).sum();
    println!("{dialect}: {count} mappings and {events} events are as their queries give them");
    assert!(events as u64 > count);
}

mod on_all_engines {
    macro_rules! on {
        ($($dialect:ident),*) => {$(
            #[test]
            #[ignore = "needs PostgreSQL, MySQL and MariaDB: tests/run engines"]
            fn $dialect() {
                super::run(stringify!($dialect));
            }
        )*};
    }

    on!(postgres, mysql, mariadb, sqlite);
}
