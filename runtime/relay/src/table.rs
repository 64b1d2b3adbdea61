//! Reading messages from a table, and delivery on the engines whose log the relay does not read.
//!
//! There it sends the lowest rows that are visible, and deletes exactly those once Kafka has them. It remembers no
//! position, so a row that commits late is simply found later. A key's rows are written under that key's lock, so a
//! reader that sees one also sees those before it.

use crate::held::Sender;
use crate::lease::Lease;
use crate::message::{BATCH_BYTES, Message};
use crate::monitor::Part;
use crate::turn::Turn;
use eventpact_outbox::database::{Cell, Connection, Database, Parameter, Row, Statement};
use eventpact_outbox::operations::{Fault, Result};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

const MOST_ROWS: usize = 2000;
/// Between two looks for events that the application has added.
const PAUSE: Duration = Duration::from_millis(100);
/// How often it asks whether an install has changed the cleanup, under which the table would only look idle.
const CHECK_EVERY: Duration = Duration::from_secs(5);

/// Reads a table's first rows, in pages of bounded weight.
pub struct Pages<'a> {
    database: &'a Database,
    table: &'static str,
    created_ms: &'static str,
    /// A server sends what was asked for whether it is read or not, so this follows the rows' weight.
    limit: usize,
}

#[derive(Default)]
pub struct Page {
    pub positions: Vec<i64>,
    pub messages: Vec<Message>,
    /// No further row was visible.
    pub is_last: bool,
}

impl<'a> Pages<'a> {
    pub fn of_outbox(database: &'a Database) -> Self {
        let created_ms = database.pick(
            "floor(extract(epoch FROM o.created_at) * 1000)::bigint",
            "timestampdiff(microsecond, '1970-01-01', o.created_at) DIV 1000",
            eventpact_outbox::sqlite::CREATED_MS,
        );
        Self { database, table: "outbox", created_ms, limit: 100 }
    }

    /// It starts with one row, since the broker may refuse a batch whose messages it takes one by one.
    pub fn of_held(database: &'a Database) -> Self {
        Self { database, table: "held", created_ms: "o.created_ms", limit: 1 }
    }

    /// The first rows `o` that meet a condition.
    pub async fn read(
        &mut self,
        connection: &mut Connection,
        condition: &str,
        parameters: &[Parameter<'_>],
    ) -> Result<Page> {
        let Self { database, table, created_ms, limit } = *self;
        let sql = format!(
            "SELECT o.position, {}, o.topic, o.event_key, o.payload, o.contract, o.sequence, o.op, o.traceparent, {created_ms}
             FROM @schema@.{table} o WHERE {condition} ORDER BY o.position LIMIT {limit}",
            database.pick("o.id::text", "o.id", "o.id"),
        );
        let (mut rows, mut weight) = (Vec::new(), 0);
        let mut keep = |row: Row| {
            weight += row.iter().map(Cell::size).sum::<usize>();
            rows.push(row);
            if weight > BATCH_BYTES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let statement = Statement::new(database.spelled(&sql, parameters.len()), parameters);
        connection.run(statement, &mut keep).await?;
        let is_heavy = weight > BATCH_BYTES;
        self.limit = if is_heavy { rows.len() } else { (limit * 2).min(MOST_ROWS) };
        let mut page = Page { is_last: !is_heavy && rows.len() < limit, ..Page::default() };
        for row in rows {
            page.positions.push(row[0].required()?);
            page.messages.push(message(row)?);
        }
        Ok(page)
    }

    pub async fn delete(&self, connection: &mut Connection, positions: &[i64]) -> Result {
        let table = self.database.table(self.table);
        // For a list InnoDB may scan, and then wait for rows that other transactions have not committed.
        let plain = format!("DELETE FROM {table}");
        let forced = format!("DELETE o FROM {table} o FORCE INDEX (PRIMARY)");
        let list = Vec::from_iter(positions.iter().map(i64::to_string)).join(", ");
        let sql =
            format!("{} WHERE position IN ({list})", self.database.pick(&plain, &forced, &plain));
        connection.execute(Statement::script(sql)).await?;
        Ok(())
    }
}

fn message(mut row: Row) -> Result<Message> {
    let (id, topic) = (row[1].string(), row[2].string());
    let (sequence, created_ms) = (row[6].number(), row[9].required()?);
    let mut bytes =
        |at: usize| std::mem::replace(&mut row[at], Cell::Null).into_bytes().map(Into::into);
    Ok(Message {
        id,
        topic,
        key: bytes(3).unwrap_or_default(),
        payload: bytes(4),
        contract: bytes(5).unwrap_or_default(),
        sequence,
        op: bytes(7),
        traceparent: bytes(8),
        created_ms,
    })
}

/// On MySQL, MariaDB and SQLite. It reads through the lease's connection, so it finds nothing more once that is lost.
pub async fn deliver(turn: &Turn<'_>, lease: &Lease<'_>, sender: &Sender<'_>) -> Result {
    let (mut pages, mut next_check) = (Pages::of_outbox(turn.database), Instant::now());
    while !*turn.stop.0.borrow() {
        let page = pages.read(&mut *lease.connection.lock().await, "true", &[]).await?;
        if page.messages.is_empty() {
            if Instant::now() >= next_check {
                require_kept(turn).await?;
                next_check = Instant::now() + CHECK_EVERY;
            }
            turn.monitor.works(Part::Delivery);
            tokio::time::timeout(PAUSE, turn.written.notified()).await.ok();
            continue;
        }
        turn.monitor.works(Part::Delivery);
        sender.deliver(page.messages).await?;
        pages.delete(&mut *lease.connection.lock().await, &page.positions).await?;
    }
    Ok(())
}

async fn require_kept(turn: &Turn<'_>) -> Result {
    match turn.database.row("SELECT i.cleanup FROM @schema@.installation i", &[]).await?[0].string()
    {
        cleanup if cleanup == "keep" => Ok(()),
        cleanup => Err(Fault::refused(format!(
            "under `cleanup: {cleanup}` events are gone before the relay can read them; install with `cleanup: keep`, and run `eventpact db backfill --resend`"
        ))),
    }
}
