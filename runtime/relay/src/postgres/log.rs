//! `capture: log`: reads the mapped tables' changes from their slot, and queues their marks.
//!
//! The marks and the position are stored in one transaction, and the position is confirmed after it. Reading a stretch
//! twice is harmless, since a key whose state has not changed gives no event. Where a stretch is missing, it sweeps.

use super::marks::Changes;
use super::position::{self, Slot};
use super::stream::{Item, Stream};
use super::{Slots, setup};
use crate::monitor::Part;
use crate::turn::Turn;
use eventpact_outbox::database::Database;
use eventpact_outbox::operations::{Fault, Result};
use std::time::Duration;
use tokio::time::Instant;

/// How long a change waits for others, with which it shares a transaction and a drain.
const LINGER: Duration = Duration::from_millis(20);
/// How often it looks whether a contract needs the log, and stores the position of an idle slot.
const LOOK_EVERY: Duration = Duration::from_secs(1);
const MOST_BYTES: usize = 2 << 20;

/// Without `own_slot` it reads a temporary slot, and stores no position.
pub async fn follow_log(turn: &Turn<'_>, own_slot: bool) -> Result {
    let Some(slots) = &turn.source.slots else {
        turn.monitor.works(Part::Log);
        return Ok(());
    };
    loop {
        match publication(turn.database, slots).await? {
            Some(publication) => {
                let stream = match own_slot {
                    true => open_own(turn, slots, publication).await?,
                    false => open_temporary(turn, slots).await?,
                };
                turn.monitor.works(Part::Log);
                let outcome = read(turn, slots, stream, publication, own_slot).await;
                turn.monitor.reading_log(None);
                outcome?;
            }
            None => {
                turn.monitor.works(Part::Log);
                // The install that moved the last contract away has recorded a sweep, so nothing in the slot is needed.
                let sql =
                    "SELECT FROM pg_replication_slots s WHERE s.slot_name = $1 AND NOT s.active";
                if own_slot
                    && !turn.database.query(sql, &[slots.log.as_str().into()]).await?.is_empty()
                {
                    setup::drop_slot(turn.database, &slots.log).await?;
                }
                tokio::time::sleep(LOOK_EVERY).await;
            }
        }
    }
}

/// The id of the tables' publication, or `None` if no contract needs it.
async fn publication(database: &Database, slots: &Slots) -> Result<Option<i64>> {
    let sql = "SELECT (SELECT p.oid::bigint FROM pg_publication p WHERE p.pubname = $1)
        FROM @schema@.contracts c WHERE c.capture = 'log' LIMIT 1";
    let missing = || {
        Fault::passing(format!("the publication {} is missing; a drain makes it again", slots.log))
    };
    let rows = database.query(sql, &[slots.log.as_str().into()]).await?;
    rows.first().map(|row| row[0].number().ok_or_else(missing)).transpose()
}

async fn open_own(turn: &Turn<'_>, slots: &Slots, publication: i64) -> Result<Stream> {
    let (database, name) = (turn.database, &*slots.log);
    let slot = setup::await_slot(database, name).await?;
    // A slot cannot be read where its publication did not exist yet.
    let sql = "SELECT FROM @schema@.positions p WHERE p.slot = $1 AND p.publication = $2::oid";
    let is_same = !database.query(sql, &[name.into(), publication.into()]).await?.is_empty();
    let from = match slot.resumes_at().filter(|_| is_same) {
        Some(position) => position,
        None => {
            if slot.is_known {
                tracing::warn!(
                    slot = name,
                    "the slot may lack changes; comparing every key with the tables"
                );
            }
            database
                .execute("DELETE FROM @schema@.positions p WHERE p.slot = $1", &[name.into()])
                .await?;
            let position = setup::make_slot(database, name).await?;
            sweep_all(database).await?;
            position::store(database, position::begin(database).await?, name, position).await?;
            position
        }
    };
    Stream::open(turn.source, [name; 2], from, false, None).await
}

async fn open_temporary(turn: &Turn<'_>, slots: &Slots) -> Result<Stream> {
    let name = format!("eventpact_trial_{}", uuid::Uuid::new_v4().simple());
    Slot::read(turn.database, &name).await?;
    let make =
        format!("SELECT FROM pg_create_logical_replication_slot('{name}', 'pgoutput', true)");
    let stream = Stream::open(turn.source, [&name, &slots.log], 0, false, Some(&make)).await?;
    // A relay that is at work has queued what came before.
    let sql = "SELECT FROM pg_replication_slots s WHERE s.slot_name = $1 AND s.active";
    if turn.database.query(sql, &[slots.log.as_str().into()]).await?.is_empty() {
        sweep_all(turn.database).await?;
    }
    Ok(stream)
}

async fn sweep_all(database: &Database) -> Result {
    let sql = "SELECT FROM @schema@.contracts c, @schema@.sweep_logged(c.contract, 'a gap in the log') WHERE c.capture = 'log'";
    database.execute(sql, &[]).await?;
    Ok(())
}

/// Returns when no contract needs the log any more, or the publication is another.
async fn read(turn: &Turn<'_>, slots: &Slots, mut stream: Stream, id: i64, stores: bool) -> Result {
    let (database, mut changes) = (turn.database, Changes::default());
    let (mut due, mut looked, mut stored) = (Instant::now(), Instant::now(), stream.reached);
    let mut is_prompted = false;
    loop {
        while changes.weight < MOST_BYTES
            && !(is_prompted && stream.open.is_none())
            && Instant::now() < due
        {
            let Ok(item) = tokio::time::timeout_at(due, stream.next()).await else { break };
            let was_empty = changes.is_empty();
            match (item?, stream.open) {
                (Item::Change(relation, change), Some((xid, _))) => {
                    changes.add(xid, relation, change)
                }
                (Item::Truncated(tables), Some((xid, _))) => changes.truncate(xid, tables),
                (Item::Prompt, _) => is_prompted = true,
                _ => {}
            }
            if was_empty && !changes.is_empty() {
                due = due.min(Instant::now() + LINGER);
                turn.monitor.reading_log(stream.open.map(|(_, committed)| committed));
            }
        }
        if looked.elapsed() >= LOOK_EVERY {
            if publication(database, slots).await? != Some(id) {
                return Ok(());
            }
            looked = Instant::now();
        }
        if !changes.is_empty() || stores && stream.reached > stored {
            changes.await_visible(database).await?;
            let mut connection = position::begin(database).await?;
            changes.queue(database, &mut connection).await?;
            if stores {
                position::store(database, connection, &slots.log, stream.reached).await?;
            } else {
                connection.commit().await?;
            }
            if !changes.is_empty() {
                turn.monitor.metrics.changes.inc_by(changes.len() as u64);
                turn.queued.notify_one();
            }
        }
        stream.confirm(stream.reached);
        is_prompted &= stream.open.is_some();
        (changes, stored, due) = (Changes::default(), stream.reached, Instant::now() + LOOK_EVERY);
        turn.monitor.reading_log(stream.open.map(|(_, committed)| committed));
    }
}
