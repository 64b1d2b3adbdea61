//! Takes a store, and returns the rows inserted into its outbox as a log reader meets them: through logical decoding
//! on PostgreSQL, from the binlog on MySQL and MariaDB, and by `position` on SQLite. Behind a relay, it reads them from Kafka.

use super::connection::Connection;
use super::store::{Database, Store};
use crate::relay::topics::Topics;
use eventpact_tests::servers::Mysql;
use std::collections::HashSet;

pub struct Message {
    pub contract: String,
    pub key: String,
    /// Empty for a tombstone.
    pub payload: String,
    pub sequence: u64,
}

const COLUMNS: [&str; 4] = ["contract", "event_key", "payload", "sequence"];

impl Message {
    /// From the values of [`COLUMNS`].
    fn new([contract, key, payload, sequence]: [String; 4]) -> Self {
        Self { contract, key, payload, sequence: sequence.parse().unwrap() }
    }
}

#[derive(Default)]
pub struct Log {
    /// The binlog that `offset` is in.
    file: String,
    offset: u64,
    /// Positions with their sequences. A slot repeats itself after a crash, and a restore inserts old rows again and
    /// then reuses the later positions.
    seen: HashSet<[String; 2]>,
    topics: Option<Topics>,
}

impl Log {
    /// Starts at the log's present end.
    pub fn open(store: &Store, connection: &mut Connection) -> Self {
        let mut log = Self::default();
        match &store.database {
            Database::Postgres(_) => connection.run(
                "SELECT pg_create_logical_replication_slot(current_database(), 'test_decoding')",
            ),
            Database::Mysql(_) => drop(log.advance_binlog(connection)),
            Database::Sqlite(_) => {}
        }
        log
    }

    pub fn of_topics(topics: Topics) -> Self {
        Self { topics: Some(topics), ..Self::default() }
    }

    /// What was committed since the last call.
    pub fn read(&mut self, store: &Store, connection: &mut Connection) -> Vec<Message> {
        if let Some(topics) = &mut self.topics {
            let message = |record: &crate::relay::topics::Record| {
                let (contract, sequence) =
                    (record.header("eventpact-contract"), record.header("eventpact-sequence"));
                Message::new([contract, record.key(), record.text(), sequence])
            };
            return topics.read().iter().filter(|record| !record.is_repeat).map(message).collect();
        }
        match &store.database {
            Database::Postgres(_) => self.read_slot(connection),
            Database::Mysql(server) => self.read_binlog(server, connection),
            Database::Sqlite(_) => self.read_table(connection),
        }
    }

    fn read_slot(&mut self, connection: &mut Connection) -> Vec<Message> {
        let changes = connection.rows(
            "SELECT data FROM pg_logical_slot_get_changes(current_database(), NULL, NULL)
             WHERE data LIKE 'table eventpact.outbox: INSERT:%'",
        );
        let mut messages = Vec::new();
        for change in changes {
            // Each column reads `name[type]:value`, and none that is wanted holds a space.
            let value = |name: &str| {
                let mut words = change[0].split(' ');
                let word =
                    words.find(|word| word.trim_start_matches('"').starts_with(name)).unwrap();
                match word.split_once("]:").unwrap().1.trim_matches('\'') {
                    "null" => String::new(),
                    text => text.strip_prefix("\\x").map_or(text.into(), |digits| {
                        String::from_utf8(hex::decode(digits).unwrap()).unwrap()
                    }),
                }
            };
            if self.seen.insert(["position", "sequence"].map(value)) {
                messages.push(Message::new(COLUMNS.map(value)));
            }
        }
        messages
    }

    /// Moves to the end, and returns the arguments with which the binlog's reader covers the distance.
    fn advance_binlog(&mut self, connection: &mut Connection) -> Vec<String> {
        let mut files = connection.rows("SHOW BINARY LOGS");
        files.retain(|file| file[0] >= self.file);
        let last = files.last().unwrap();
        let range =
            [format!("--start-position={}", self.offset), format!("--stop-position={}", last[1])];
        (self.file, self.offset) = (last[0].clone(), last[1].parse().unwrap());
        range.into_iter().chain(files.iter().map(|file| file[0].clone())).collect()
    }

    fn read_binlog(&mut self, server: &Mysql, connection: &mut Connection) -> Vec<Message> {
        let range = self.advance_binlog(connection);
        let mut arguments =
            vec!["--verbose", "--base64-output=DECODE-ROWS", "--database", &server.name];
        arguments.extend(range.iter().map(String::as_str));
        let output = server.binlog(&arguments).exits(0).stdout;
        let columns = connection.rows("SHOW COLUMNS FROM eventpact_outbox");
        let places =
            COLUMNS.map(|name| columns.iter().position(|column| column[0] == name).unwrap());
        // After this heading, each column has a line `###   @1=value`.
        let heading = format!("### INSERT INTO `{}`.`eventpact_outbox`\n### SET\n", server.name);
        let message = |row: &str| {
            Message::new(places.map(|place| {
                match row.lines().nth(place).unwrap().split_once('=').unwrap().1 {
                    "NULL" => String::new(),
                    text => text.trim_matches('\'').into(),
                }
            }))
        };
        String::from_utf8_lossy(&output).split(&heading).skip(1).map(message).collect()
    }

    fn read_table(&mut self, connection: &mut Connection) -> Vec<Message> {
        let (columns, after) = (COLUMNS.join(", "), self.offset);
        let sql = format!(
            "SELECT {columns}, position FROM eventpact_outbox WHERE position > {after} ORDER BY position"
        );
        let message = |mut row: Vec<String>| {
            self.offset = row.pop().unwrap().parse().unwrap();
            Message::new(row.try_into().unwrap())
        };
        connection.rows(&sql).into_iter().map(message).collect()
    }
}
