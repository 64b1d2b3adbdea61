//! A database with an activity table, a project over it, and the events that a consumer gets.

use crate::operations::shop::Shop;
use crate::stress::connection::{Drainer, Engine};
use crate::stress::store::Database;
use eventpact_tests::Scratch;
use serde_json::Value;
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

/// A topic, a key, a payload and a sequence.
pub type Message = (String, Vec<u8>, Vec<u8>, Option<i64>);

pub const TABLES: &str = "
CREATE TABLE member (id bigint NOT NULL PRIMARY KEY, name varchar(50) NOT NULL, visits bigint NOT NULL DEFAULT 0);
CREATE TABLE activity (
  id bigint NOT NULL PRIMARY KEY, member_id bigint NOT NULL, action varchar(20) NOT NULL, points bigint NOT NULL,
  note varchar(50)
);";

pub const ACTED: &str = "contract: acted
owner: catalog
topic: acted
kind: delta
scope: internal
key: [member_id]
fields:
  member_id: int64
  name: string
  action: string
  points: {type: int64, min: 0}
source:
  table: activity
  where: activity.action <> 'ping'
  join:
    member: activity.member_id = member.id
  select:
    name: member.name
";

pub fn project(dialect: &str, tables: &str, contracts: &[(&str, &str)]) -> Scratch {
    let settings = format!(
        "{}defaults: {{format: json, framing: none}}\ndatabase: {{dialect: {dialect}, ddl: [migrations]}}\n",
        Scratch::SETTINGS
    );
    let project =
        Scratch::with(&[("eventpact.yaml", &settings), ("migrations/001_first.sql", tables)]);
    contracts.iter().for_each(|(name, text)| project.write(&format!("{name}.yaml"), text));
    project
}

pub struct Site {
    shop: Shop,
    pub capture: &'static str,
    drainer: Drainer,
    sequences: HashMap<Vec<u8>, i64>,
}

impl Deref for Site {
    type Target = Shop;

    fn deref(&self) -> &Shop {
        &self.shop
    }
}

impl DerefMut for Site {
    fn deref_mut(&mut self) -> &mut Shop {
        &mut self.shop
    }
}

impl Site {
    /// With the members Ann and Bob, and no outbox.
    pub fn new(database: Database, capture: &'static str) -> Self {
        let shop = Shop::new(database);
        let drainer = Drainer::open(shop.engine, &shop.url);
        let mut site = Self { shop, capture, drainer, sequences: HashMap::new() };
        site.run(&format!("{TABLES} INSERT INTO member (id, name) VALUES (1, 'Ann'), (2, 'Bob')"));
        site.start_over(TABLES, &[("acted", &format!("{ACTED}  capture: {capture}\n"))]);
        site
    }

    pub fn dialect(&self) -> &'static str {
        match &self.database {
            Database::Postgres(_) => "postgres",
            Database::Mysql(server) => server.dialect,
            Database::Sqlite(_) => "sqlite",
        }
    }

    /// Takes another project, which is not installed yet.
    #[track_caller]
    pub fn start_over(&mut self, tables: &str, contracts: &[(&str, &str)]) {
        self.shop.project = project(self.dialect(), tables, contracts);
        self.project.run(&["lock"]).exits(0);
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) {
        self.sql.run(sql);
    }

    /// Each is the values of `id`, `member_id`, `action` and `points`.
    #[track_caller]
    pub fn insert(&mut self, rows: &str) {
        self.run(&format!("INSERT INTO activity (id, member_id, action, points) VALUES {rows}"));
    }

    /// Changes the contract, and installs it.
    #[track_caller]
    pub fn change(&self, from: &str, to: &str) {
        self.project.edit("acted.yaml", from, to);
        self.project.run(&["lock"]).exits(0);
        self.db("install").exits(0);
    }

    /// Drains in small batches, and takes every message out of the outbox.
    pub fn messages(&mut self) -> Vec<Message> {
        self.drainer.drain(3).unwrap();
        let hex = |column: &str| match self.engine {
            Engine::Postgres => format!("encode({column}, 'hex')"),
            _ => format!("hex({column})"),
        };
        let (outbox, key, payload) = (self.table("outbox"), hex("event_key"), hex("payload"));
        let rows = self.sql.rows(&format!(
            "SELECT topic, {key}, {payload}, o.sequence, op FROM {outbox} o ORDER BY o.position"
        ));
        self.run(&format!("DELETE FROM {outbox}"));
        let message = |row: &Vec<String>| {
            assert_eq!(row[4], "INSERT");
            (
                row[0].clone(),
                hex::decode(&row[1]).unwrap(),
                hex::decode(&row[2]).unwrap(),
                row[3].parse().ok(),
            )
        };
        rows.iter().map(message).collect()
    }

    /// The new events of `acted`, each key's in its order.
    pub fn events(&mut self) -> Vec<Value> {
        let mut messages = self.messages();
        messages.sort_by(|a, b| a.1.cmp(&b.1));
        let event = |(_, key, payload, sequence): (_, Vec<u8>, Vec<u8>, Option<i64>)| {
            let event: Value = serde_json::from_slice(&payload).unwrap();
            assert_eq!(key, number(&event["member_id"]).to_string().as_bytes());
            assert!(
                self.sequences.insert(key, sequence.unwrap()) < sequence,
                "the sequence of {event}"
            );
            event
        };
        messages.into_iter().map(event).collect()
    }

    /// Expects these events, such as `Ann login 1, Bob post 2`.
    #[track_caller]
    pub fn gives(&mut self, expected: &str) {
        let shown = |event: &Value| {
            let values = event.as_object().unwrap().values().skip(1).filter(|it| !it.is_null());
            Vec::from_iter(values.map(|it| it.to_string().replace('"', ""))).join(" ")
        };
        assert_eq!(Vec::from_iter(self.events().iter().map(shown)).join(", "), expected);
    }

    /// A backfill finds nothing to send, and no command finds fault.
    #[track_caller]
    pub fn is_settled(&mut self) {
        self.db("verify").exits(0).never_says("in the queue");
        self.db("backfill").exits(0).says("wrote 0 events");
        self.db("status --check").exits(0);
    }
}

pub fn number(value: &Value) -> i64 {
    value.as_i64().or_else(|| value.as_str()?.parse().ok()).unwrap()
}
