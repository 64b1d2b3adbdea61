//! The random workload's store with its outbox installed, and its topics on a broker.

use super::eventually;
use super::process::Relay;
use super::topics::{Record, Topics};
use crate::stress::connection::Engine;
use crate::stress::judge::Judge;
use crate::stress::log::Log;
use crate::stress::store::{Database, Store, program};
use eventpact_tests::Outcome;
use eventpact_tests::servers::{Kafka, Postgres, fresh_name};
use std::cell::RefCell;
use std::process::Command;

/// The application adds its events.
const CLICKED: &str =
    "contract: clicked\nowner: catalog\ntopic: clicked\nkey: [id]\nfields: {id: int64}\n";

pub struct Rig {
    pub store: Store,
    pub brokers: String,
    /// The project's namespace, and with a dot the prefix of its topics.
    pub name: String,
    pub topics: RefCell<Topics>,
}

impl Rig {
    pub fn postgres(capture: &str, cleanup: &str) -> Self {
        Self::new(Database::Postgres(Postgres::fresh()), capture, cleanup, Kafka::address())
    }

    pub fn new(database: Database, capture: &str, cleanup: &str, brokers: String) -> Self {
        let name = fresh_name();
        let store = Store::in_namespace(database, capture, cleanup, &name);
        let topics = Topics::new(&brokers, &format!("{name}.")).into();
        let rig = Self { store, brokers, name, topics };
        rig.store.projects[0].write("clicked.yaml", CLICKED);
        rig.run("lock").exits(0);
        rig.run("db install").exits(0);
        // The relay deletes what it has sent, so this keeps the id of every event that was written.
        rig.sql("CREATE TABLE written (id varchar(36) NOT NULL)");
        rig.sql(match rig.store.engine {
            Engine::Postgres => {
                "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.written SELECT id FROM added; RETURN NULL; END';
                 CREATE TRIGGER note AFTER INSERT ON eventpact.outbox REFERENCING NEW TABLE AS added EXECUTE FUNCTION note()"
            }
            Engine::Mysql => "CREATE TRIGGER note AFTER INSERT ON eventpact_outbox FOR EACH ROW INSERT INTO written VALUES (NEW.id)",
            Engine::Sqlite => "CREATE TRIGGER note AFTER INSERT ON eventpact_outbox BEGIN INSERT INTO written VALUES (NEW.id); END",
        });
        rig
    }

    /// `SLOT` and `LOG_SLOT` stand for the slots' names.
    #[track_caller]
    pub fn sql(&self, sql: &str) {
        self.store.connect().run(&self.spelled(sql));
    }

    /// The first value.
    pub fn value(&self, sql: &str) -> String {
        self.store.connect().rows(&self.spelled(sql)).remove(0).remove(0)
    }

    /// Waits until a query gives this value.
    #[track_caller]
    pub fn until(&self, sql: &str, wanted: &str) {
        eventually(|| Some(self.value(sql)).filter(|value| value == wanted).ok_or(sql));
    }

    fn spelled(&self, sql: &str) -> String {
        let sql = sql
            .replace("LOG_SLOT", "log__SLOT")
            .replace("SLOT", &format!("eventpact_{}", self.name));
        sql.replace("eventpact.", &self.store.table(""))
    }

    /// Adds an event as an application does. The payload is SQL.
    pub fn click(&self, key: u32, payload: &str) -> String {
        let values = format!("'clicked@1', '{key}', '{key}', NULL, {payload}, NULL, NULL, NULL");
        match self.store.engine {
            Engine::Postgres => format!("SELECT eventpact.add_event({values});"),
            Engine::Mysql => format!("CALL eventpact_add_event({values});"),
            Engine::Sqlite => format!("INSERT INTO eventpact_add_event VALUES ({values});"),
        }
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = program(&self.store.projects[0]);
        // TLS is slow in a debug build, and has its own test.
        let clear = if self.store.engine == Engine::Sqlite { "" } else { "?sslmode=disable" };
        command
            .env("DATABASE_URL", format!("{}{clear}", self.store.url))
            .args(words.split_whitespace());
        command
    }

    pub fn run(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(words), b"")
    }

    pub fn relay_command(&self, options: &str) -> Command {
        self.command(&format!(
            "relay --to kafka://{} --topic-prefix {}. {options}",
            self.brokers, self.name
        ))
    }

    pub fn relay(&self) -> Relay {
        Relay::start(&mut self.relay_command("--create-topics --listen 127.0.0.1:0"))
    }

    /// It reads the topics from their start.
    pub fn judge(&self) -> Judge<'_> {
        Judge::reading(
            &self.store,
            Log::of_topics(Topics::new(&self.brokers, &format!("{}.", self.name))),
        )
    }

    /// Waits until `db status --check` fails with this.
    #[track_caller]
    pub fn status_says(&self, part: &str) {
        eventually(|| {
            let status = self.run("db status --check");
            if status.status == Some(1) && status.text().contains(part) {
                Ok(())
            } else {
                Err(status.text())
            }
        });
    }

    /// Waits until the relay has nothing left to do, and returns the messages that have arrived since the last call.
    #[track_caller]
    pub fn settle(&self) -> Vec<Record> {
        eventually(|| {
            // A drain would take the relay's work, and the log shows only to one how far the relay has read it.
            let is_logged = self.store.projects[0].read("item.yaml").contains("capture: log");
            let status = self.run("db status --check");
            let quiet = || !is_logged || self.run("db drain").exits(0).stderr.is_empty();
            let queued = || self.value("SELECT count(*) FROM eventpact.queue") != "0";
            if status.status == Some(0) && quiet() && !queued() {
                Ok(())
            } else {
                Err(status.text())
            }
        });
        self.await_delivery()
    }

    /// Waits until Kafka has every event that was written, and each key ends with its newest.
    #[track_caller]
    pub fn await_delivery(&self) -> Vec<Record> {
        let (mut topics, mut records) = (self.topics.borrow_mut(), Vec::new());
        let mut missing = self.store.connect().rows("SELECT id FROM written").concat();
        eventually(|| {
            records.append(&mut topics.read());
            missing.retain(|id| !topics.ids.contains(id));
            match (missing.len(), topics.stepped_back()) {
                (0, 0) => Ok(()),
                (missing, behind) => Err(format!(
                    "{missing} events are missing, and {behind} keys have stepped back"
                )),
            }
        });
        records
    }
}

/// A server has few replication slots.
impl Drop for Rig {
    fn drop(&mut self) {
        if self.store.engine == Engine::Postgres {
            self.run("relay --teardown");
        }
    }
}
