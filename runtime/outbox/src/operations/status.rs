//! Reads of what is waiting or in the way: the queue, the quarantine, slots, indexes and other outboxes.

use super::{Operations, Result, age};
use crate::database::Row;
use serde::Serialize;
use std::collections::BTreeMap;

/// A contract's part of the queue.
pub struct Queue {
    pub contract: String,
    pub changes: u64,
    pub oldest_seconds: f64,
}

/// A stored order to compare every key of a contract with the tables.
#[derive(Serialize)]
pub struct Sweep {
    #[serde(skip)]
    pub contract: String,
    /// What may have left keys stale, such as `the first install`.
    pub cause: String,
    /// `db install --no-backfill` keeps drains from doing it.
    pub held: bool,
    /// It is under way, and nothing has happened since its start that asks for another.
    pub started: bool,
    /// It publishes every key, changed or not.
    pub resend: bool,
    /// The rows of the root table that it has passed.
    pub rows: u64,
}

/// Why changes go unseen or unpublished.
pub struct Obstacle {
    /// `None` if it is not about one contract.
    pub contract: Option<String>,
    /// A whole sentence without its full stop, which ends with the one step that mends it.
    pub problem: String,
}

pub struct Quarantine {
    pub count: u64,
    pub latest: Vec<Quarantined>,
}

/// A key whose row cannot become an event.
#[derive(Serialize)]
pub struct Quarantined {
    pub key: String,
    pub field: Option<String>,
    /// In an outbox of the first layout, it may quote a value.
    pub reason: String,
}

/// A logical replication slot.
#[derive(Serialize)]
pub struct Slot {
    pub name: String,
    /// Whether it is the one that the relay or `debezium/setup.sql` makes for the outbox. That one is listed even once it is gone.
    pub own: bool,
    pub active: bool,
    #[serde(skip)]
    pub read_by_relay: bool,
    /// Whether it is the project's own, and carries every event that is in the outbox.
    pub delivers: bool,
    /// The WAL that its reader has not confirmed.
    pub lag_bytes: Option<i64>,
    /// Its reader has confirmed every transaction whose 32-bit id precedes this one.
    #[serde(skip)]
    pub(super) horizon: Option<i64>,
    #[serde(skip)]
    pub(super) fault: Option<String>,
}

impl Slot {
    pub fn cannot_deliver(&self) -> String {
        let fault = self.fault.as_deref().unwrap_or("is not the project's");
        format!(
            "the slot {} {fault}; run debezium/setup.sql, or start `eventpact relay`",
            self.name
        )
    }
}

/// Another outbox in the same database that writes one of the project's topics.
pub struct Rival {
    pub schema: String,
    pub topic: String,
}

impl dyn Operations {
    /// The contracts that have changes queued.
    pub async fn queues(&self) -> Result<Vec<Queue>> {
        let database = self.database();
        let oldest = "min(q.marked_at)";
        let oldest = database.pick("(min((q.mark).marked_at) AT TIME ZONE 'UTC')", oldest, oldest);
        let (contract, age) = (self.queued_contract(), age(database, oldest));
        // One row can stand for many keys.
        let packs = database.pick(true, false, false) && !self.has_old_layout().await?;
        let changes = if packs { "sum(coalesce(cardinality(q.packed), 1))" } else { "count(*)" };
        let sql = format!("SELECT {contract}, {changes}, {age} FROM @schema@.queue q GROUP BY 1");
        let queue = |row: &Row| {
            let oldest_seconds = row[2].required::<f64>()?.max(0.0);
            Ok(Queue { contract: row[0].string(), changes: row[1].required()?, oldest_seconds })
        };
        database.query(&sql, &[]).await?.iter().map(queue).collect()
    }

    pub async fn has_queued(&self, contract: &str) -> Result<bool> {
        let sql =
            format!("SELECT 1 FROM @schema@.queue q WHERE {} = $1 LIMIT 1", self.queued_contract());
        Ok(!self.database().query(&sql, &[contract.into()]).await?.is_empty())
    }

    fn queued_contract(&self) -> &'static str {
        self.database().pick("(q.mark).contract", "q.contract", "q.contract")
    }

    /// A contract's keys in quarantine, with at most `latest` of them named.
    pub async fn quarantine(&self, contract: &str, latest: u32) -> Result<Quarantine> {
        let sql = format!(
            "SELECT q.key, q.field, q.reason, count(*) OVER () FROM @schema@.quarantine q WHERE q.contract = $1
             ORDER BY q.quarantined_at DESC, q.key LIMIT {latest}"
        );
        let rows = self.database().query(&sql, &[contract.into()]).await?;
        let read = |row: &Row| Quarantined {
            key: row[0].string(),
            field: row[1].text(),
            reason: row[2].string(),
        };
        let count = rows.first().map_or(Ok(0), |row| row[3].required())?;
        Ok(Quarantine { count, latest: rows.iter().map(read).collect() })
    }

    /// The other outboxes of this namespace that write one of these topics.
    pub async fn rivals(&self, namespace: &str, topics: &[&str]) -> Result<Vec<Rival>> {
        let sql = "SELECT c.topic FROM @schema@.installation i, @schema@.contracts c WHERE i.namespace = $1 ORDER BY c.topic";
        let mut found = Vec::new();
        for schema in self.outboxes().await? {
            let is_plain = schema.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_plain || schema == self.database().schema() {
                continue;
            }
            let rows = self.database().with_schema(&schema).query(sql, &[namespace.into()]).await?;
            let shared = rows.iter().map(|row| row[0].string()).find(|it| topics.contains(&&**it));
            found.extend(shared.map(|topic| Rival { schema, topic }));
        }
        Ok(found)
    }
}

/// Whether an index starts with the columns, in any order, or has no others. Each row has an index's name and one of
/// its columns, in the index's order, and then a partial index's condition. An expression has no name.
pub(super) fn any_index_serves(
    rows: &[Row],
    columns: &[String],
    same: fn(&str, &str) -> bool,
) -> bool {
    let mut indexes = BTreeMap::<_, Vec<_>>::new();
    let is_whole =
        |row: &&Row| row[2].text().is_none_or(|it| leaves_out_only_nulls(&it, columns, same));
    for row in rows.iter().filter(is_whole) {
        indexes.entry(row[0].string()).or_default().push(row[1].text());
    }
    let is_searched = |name: &Option<String>| {
        name.as_ref().is_some_and(|name| columns.iter().any(|column| same(column, name)))
    };
    indexes.values().any(|index| index.iter().take(columns.len()).all(is_searched))
}

/// A join never matches a null, so an index serves it although it lacks the rows in which a searched column is null.
fn leaves_out_only_nulls(
    condition: &str,
    columns: &[String],
    same: fn(&str, &str) -> bool,
) -> bool {
    let plain = condition.replace(['(', ')', '"', '`', '[', ']', ';'], " ");
    let words = Vec::from_iter(plain.split_whitespace());
    // SQLite gives the index's whole statement.
    let words = words.rsplit(|word| word.eq_ignore_ascii_case("WHERE")).next().unwrap_or_default();
    words.split(|word| word.eq_ignore_ascii_case("AND")).all(|test| {
        let (test, suffixes) = (test.join(" "), [" IS NOT NULL", " NOT NULL", " NOTNULL"]);
        let end = suffixes.iter().find(|it| test.to_ascii_uppercase().ends_with(*it));
        let name = end.map(|end| &test[..test.len() - end.len()]);
        name.is_some_and(|name| columns.iter().any(|column| same(column, name)))
    })
}
