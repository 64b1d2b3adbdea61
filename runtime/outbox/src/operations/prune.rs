//! Deletes old events, and then erases what deleted rows have left behind.
//!
//! It never passes the project's own slot. Other slots do not count: they prove no delivery, and read the log, not the
//! table.

use super::{Erased, Erasure, Fault, Operations, Result, Slot, age};
use std::collections::HashMap;
use std::time::Duration;

pub struct Prune<'a> {
    outbox: &'a (dyn Operations + 'static),
    slot: Option<&'a Slot>,
    /// In seconds.
    age: f64,
    /// The relay holds messages, which may name bodies.
    is_holding: bool,
    /// The positions that are still to be judged follow `after`, and end with `last`.
    after: i64,
    last: i64,
    /// The highest sequence of each contract that it has deleted.
    sequences: HashMap<String, i64>,
    pub deleted: u64,
    /// Old events that the slot has not confirmed.
    pub held: u64,
}

impl<'a> Prune<'a> {
    /// Refuses unless the project's own `slot` delivers, or there is none and `by_age_alone` is given. Where a relay
    /// reads the table itself, every event that is still there waits for it, so none is deleted.
    pub async fn new(
        outbox: &'a (dyn Operations + 'static),
        age: Duration,
        slot: Option<&'a Slot>,
        by_age_alone: bool,
    ) -> Result<Self> {
        let relay = outbox.relay().await?;
        let last = if relay.is_some() && outbox.always_queues() {
            0
        } else {
            require_delivery(outbox, slot, by_age_alone)?;
            outbox.last_position().await?
        };
        let age = age.as_secs_f64();
        Ok(Self {
            outbox,
            slot,
            age,
            is_holding: relay.is_some_and(|relay| relay.held > 0),
            after: 0,
            last,
            sequences: HashMap::new(),
            deleted: 0,
            held: 0,
        })
    }

    /// How many events are old enough. It reads the whole outbox.
    pub async fn count(&self) -> Result<u64> {
        let database = self.outbox.database();
        let sql = format!(
            "SELECT count(*) FROM @schema@.outbox o WHERE {} >= {}",
            age(database, "o.created_at"),
            self.age
        );
        Ok(database.row(&sql, &[]).await?[0].required()?)
    }

    /// Judges one chunk of events, and returns whether more may be old.
    pub async fn advance(&mut self, batch: u32) -> Result<bool> {
        let database = self.outbox.database();
        let sql = format!(
            "SELECT o.position, {}, {}, o.contract, o.sequence FROM @schema@.outbox o
             WHERE o.position > $1 AND o.position <= $2 ORDER BY o.position LIMIT {batch}",
            age(database, "o.created_at"),
            self.unconfirmed(),
        );
        let range = [self.after.into(), self.last.into()];
        let (held, mut positions) = (self.held, Vec::new());
        for row in self.outbox.chunk(async || Ok(database.query(&sql, &range).await?)).await? {
            self.after = row[0].required()?;
            match (row[1].required::<f64>()? >= self.age, row[2].required::<i64>()? != 0) {
                (false, _) => {}
                (true, false) => {
                    positions.push(self.after.to_string());
                    let highest = self.sequences.entry(row[3].string()).or_default();
                    *highest = row[4].number().unwrap_or(0).max(*highest);
                }
                (true, true) => self.held += 1,
            }
        }
        if positions.is_empty() {
            // Positions rise with time, so what follows a chunk of young events is young too.
            return Ok(self.held > held);
        }
        // A range would also take in, or wait for, an event that has not been judged.
        let sql =
            format!("DELETE FROM @schema@.outbox WHERE position IN ({})", positions.join(", "));
        self.outbox.write(&sql, &[]).await?;
        self.deleted += positions.len() as u64;
        Ok(true)
    }

    /// SQL for 1 if the slot has not confirmed a row's transaction, and otherwise 0.
    fn unconfirmed(&self) -> String {
        match self.slot.map(|slot| slot.horizon) {
            None => "0".into(),
            Some(None) => "1".into(),
            // An age wraps round to a large negative number after two billion transactions.
            Some(Some(id)) => {
                format!("(age(o.xmin) BETWEEN -1000000000 AND age('{id}'::xid))::integer")
            }
        }
    }

    /// Erases the claim-check bodies and `pii` keys of deleted rows whose last events are old enough and have left the
    /// outbox. Of a `retired` contract that is no longer installed, every key goes.
    pub async fn erase(&self, retired: Vec<String>, batch: u32) -> Result<Erased> {
        let (outbox, database, mut total) =
            (self.outbox, self.outbox.database(), Erased::default());
        let horizon = match self.slot.map(|slot| slot.horizon) {
            Some(None) => return Ok(total),
            _ if self.is_holding => return Ok(total),
            horizon => horizon.flatten(),
        };
        let installed = outbox.installed().await?;
        // A sequence is never below the time at which its event was written.
        let now = age(database, database.pick("timestamp 'epoch'", "'1970-01-01'", "'1970-01-01'"));
        let now: f64 = database.row(&format!("SELECT {now}"), &[]).await?[0].required()?;
        let cutoff = ((now - self.age) * 1e6) as i64;

        let mut work = Vec::new();
        for one in &installed {
            let keys = one.stamp.as_ref().is_some_and(|stamp| stamp.pii_key);
            work.extend((keys || one.has_bodies).then(|| (one.contract.clone(), keys, false)));
        }
        let gone =
            retired.into_iter().filter(|name| installed.iter().all(|it| it.contract != *name));
        work.extend(gone.map(|name| (name, true, true)));

        for (contract, keys, retired) in work {
            let last = if retired { "" } else { "AND o.op = 'DELETE'" };
            let sql = format!(
                "SELECT min(o.sequence) FROM @schema@.outbox o WHERE o.contract = $1 {last}"
            );
            let waiting = database.row(&sql, &[contract.as_str().into()]).await?[0].number::<i64>();
            // Sequences run ahead of a clock that was set back.
            let cutoff =
                self.sequences.get(&contract).map_or(cutoff, |highest| cutoff.max(highest + 1));
            let below = waiting.map_or(cutoff, |first| first.min(cutoff));
            let (what, mut after) = (Erasure { below, horizon, keys, retired }, None::<String>);
            loop {
                let from = after.as_deref();
                let done = outbox.chunk(|| outbox.erase(&contract, what, from, batch)).await?;
                (total.keys, total.bodies) = (total.keys + done.keys, total.bodies + done.bodies);
                after = done.resume;
                if after.is_none() {
                    break;
                }
            }
        }
        Ok(total)
    }
}

/// Without the slot's confirmation, the outbox may hold the only copy of an event.
fn require_delivery(outbox: &dyn Operations, slot: Option<&Slot>, by_age_alone: bool) -> Result {
    let (problem, way_out) = match slot {
        Some(slot) if slot.delivers => return Ok(()),
        // A scheduled `--by-age-alone` must not take the rows from which setup.sql mends the slot.
        Some(slot) => {
            (slot.cannot_deliver(), "If neither is used any more, run debezium/teardown.sql.")
        }
        None if by_age_alone => return Ok(()),
        None => (
            outbox.why_delivery_is_unknown().into(),
            "If the old events are no longer needed, add `--by-age-alone`.",
        ),
    };
    Err(Fault::refused(format!("{problem}\n  Nothing was deleted. {way_out}")))
}
