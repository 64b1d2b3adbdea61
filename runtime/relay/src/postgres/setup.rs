//! Makes the outbox's slot, and mends it when it may lack events.
//!
//! From the first step until the last, the publication's comment says that the slot lacks events. So `db status` and
//! `db prune` know, and whoever comes after a crash starts again. No step locks the outbox.

use super::Slots;
use super::position::{self, Slot};
use crate::held::Sender;
use crate::monitor::Part;
use crate::resend::{missed, resend};
use crate::table::Pages;
use crate::turn::Turn;
use eventpact_outbox::database::{Access, Database};
use eventpact_outbox::operations::{Fault, Result};
use std::time::{Duration, Instant};

/// How long the server may take to notice that the last reader has gone.
const HANDOVER: Duration = Duration::from_secs(3);

/// Returns the slot once nobody reads it.
pub async fn await_slot(database: &Database, name: &str) -> Result<Slot> {
    let started = Instant::now();
    loop {
        let slot = Slot::read(database, name).await?;
        if !slot.is_in_use {
            return Ok(slot);
        } else if started.elapsed() > HANDOVER {
            return Err(Fault::passing(format!(
                "waiting for the slot {name}, which another process is reading or making; if that is Debezium, stop one of the two"
            )));
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

pub async fn drop_slot(database: &Database, name: &str) -> Result {
    let sql = "SELECT FROM pg_replication_slots s, pg_drop_replication_slot(s.slot_name)
        WHERE s.slot_name = $1 AND s.database = current_database()";
    database.execute(sql, &[name.into()]).await?;
    Ok(())
}

/// In place of any that is there. It waits for the transactions that are open now, and returns the slot's position.
pub async fn make_slot(database: &Database, name: &str) -> Result<u64> {
    drop_slot(database, name).await?;
    tracing::info!(slot = name, "making a replication slot, once the open transactions have ended");
    let sql = "SELECT current_setting('server_version_num')::integer >= 170000";
    let failover = if database.row(sql, &[]).await?[0].number() == Some(1) {
        ", failover => true"
    } else {
        ""
    };
    let sql = format!(
        "SELECT (lsn - '0/0')::text FROM pg_create_logical_replication_slot($1, 'pgoutput'{failover})"
    );
    Ok(database.row(&sql, &[name.into()]).await?[0].required()?)
}

/// Returns the position from which the slot has every event that Kafka may lack.
pub async fn prepare(turn: &Turn<'_>, slots: &Slots, sender: &Sender<'_>) -> Result<u64> {
    let slot = await_slot(turn.database, &slots.name).await?;
    let position = match fault(turn.database, slots, &slot).await? {
        Some(fault) => mend(turn, slots, &slot, &fault, sender).await?,
        None => {
            if slot.may_have_lost_commits {
                resend(turn.source, turn.outbox, "a failover", |name| {
                    turn.source.is_changelog(name)
                })
                .await?;
            }
            slot.resumes_at().or(slot.confirmed).unwrap_or_default()
        }
    };
    position::store(turn.database, position::begin(turn.database).await?, &slots.name, position)
        .await?;
    Ok(position)
}

/// Why the slot may lack events, as words that follow its name.
async fn fault(database: &Database, slots: &Slots, slot: &Slot) -> Result<Option<String>> {
    let query = if slot.resumes_at().is_some() { &slots.damage } else { &slots.fault };
    if let Some(fault) = database.row(query, &[]).await?[0].text() {
        return Ok(Some(fault));
    } else if slot.confirmed.is_none() {
        return Ok(Some("can no longer be read".into()));
    } else if slot.stored.is_none() || slot.resumes_at().is_some() {
        return Ok(None);
    }
    let sql = "SELECT FROM @schema@.heartbeat h, @schema@.positions p WHERE p.slot = $1 AND h.beat_at > p.stored_at";
    let by_debezium = !database.query(sql, &[slots.name.as_str().into()]).await?.is_empty();
    Ok((!by_debezium).then(|| "was moved or made again by somebody else".into()))
}

async fn mend(
    turn: &Turn<'_>,
    slots: &Slots,
    slot: &Slot,
    fault: &str,
    sender: &Sender<'_>,
) -> Result<u64> {
    let (database, name) = (turn.database, &slots.name);
    if slot.is_known {
        tracing::error!(slot = name, "the slot {fault}; sending again what may be missing");
    }
    let sql = "SELECT EXISTS (SELECT FROM pg_publication p WHERE p.pubname = $1), NOT EXISTS (
        SELECT FROM pg_trigger g WHERE g.tgrelid = '@schema@.outbox'::regclass AND g.tgname = 'immediate_cleanup' AND g.tgenabled <> 'D')";
    let row = database.row(sql, &[name.as_str().into()]).await?;
    let [is_published, is_kept] = [0, 1].map(|at| row[at].number() == Some(1));
    // Where the table has every event that was not delivered, the slot's older ones must not follow those.
    let usable = slot.confirmed.filter(|_| is_published && !is_kept);
    if usable.is_none() {
        drop_slot(database, name).await?;
    }
    let create = if is_published { String::new() } else { format!("CREATE PUBLICATION {name};") };
    let publish = format!(
        "{create} ALTER PUBLICATION {name} SET (publish = 'insert');
         ALTER PUBLICATION {name} SET TABLE @schema@.heartbeat, @schema@.outbox;
         COMMENT ON PUBLICATION {name} IS 'Read by eventpact: outbox 0, slot at 0/0, statistics unmarked';"
    );
    turn.outbox
        .run_script(&(slots.heartbeat_table.clone() + &database.spelled(&publish, 0)))
        .await?;
    let position = match usable {
        Some(position) => position,
        None => make_slot(database, name).await?,
    };

    // After a failover or a restore, Kafka may also have events that the database has lost.
    let missed = missed(database).await?;
    let is_due = |contract: &str| match turn.source.is_changelog(contract) {
        true => slot.is_known || missed.iter().any(|it| it == contract),
        false => !is_kept && missed.iter().any(|it| it == contract),
    };
    resend(turn.source, turn.outbox, "a new replication slot", is_due).await?;
    if slot.is_known && !is_kept {
        tracing::error!(
            "under `cleanup: immediate`, the events that the application added, and the keys that it reported, since then are lost"
        );
    }
    turn.monitor.works(Part::Delivery);
    send_table(database, sender).await?;
    turn.outbox.run_script(&slots.note).await?;
    Ok(position)
}

/// The end is fixed first. An event before the end had its key's earlier events committed by then, so it passes none.
async fn send_table(database: &Database, sender: &Sender<'_>) -> Result {
    let sql = "SELECT coalesce(max(o.position), 0) FROM @schema@.outbox o";
    let end: i64 = database.row(sql, &[]).await?[0].required()?;
    let (mut pages, mut after, mut earlier) = (Pages::of_outbox(database), 0, None);
    loop {
        let mut connection = database.begin(Access::Statement).await?;
        let range = "o.position > $1 AND o.position <= $2";
        let page = pages.read(&mut connection, range, &[after.into(), end.into()]).await?;
        connection.commit().await?;
        // The broker takes one page while the next is read.
        if let Some(receipt) = earlier.take() {
            sender.settle(receipt).await?;
        }
        let Some(last) = page.positions.last() else { return Ok(()) };
        (after, earlier) = (*last, Some(sender.send(page.messages).await?));
    }
}
