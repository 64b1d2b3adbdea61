//! Publishes a backlog of keys on several connections at once, in the rounds that the installed routines offer.
//!
//! Each batch is a transaction of its own, and no connection waits for another between two statements. So a round can
//! be killed anywhere, and a pooler may run it on a single server connection.

use crate::database::{Database, Parameter};
use crate::drain::{Drained, Error, Result};
use futures_util::future::join_all;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Newly queued changes, other drains and installs get their turn after so many batches of each worker.
const BATCHES_PER_ROUND: u32 = 8;

/// How many connections may publish at once.
pub struct Workers(AtomicU32);

impl Default for Workers {
    fn default() -> Self {
        Self(AtomicU32::new(crate::operations::WORKERS))
    }
}

/// What the workers did in one round.
#[derive(Default)]
pub struct Round {
    pub done: Drained,
    /// The caller must then take a step without workers, which gets past the fault or reports it.
    pub failed: bool,
}

impl Workers {
    pub fn set(&self, count: u32) {
        self.0.store(count, Relaxed);
    }

    /// The batches of a round, for `eventpact.ahead`. One connection needs no rounds.
    pub fn ahead(&self) -> u32 {
        match self.0.load(Relaxed) {
            0 | 1 => 0,
            count => count.saturating_mul(BATCHES_PER_ROUND),
        }
    }

    /// `call` is a query for the keys that one batch has handled and the events that it has written. It must use
    /// `worker`, so that the setting is made first.
    pub async fn round(
        &self,
        database: &Database,
        call: &str,
        parameters: &[Parameter<'_>],
    ) -> Round {
        let sql = format!(
            "SELECT batch.* FROM set_config('eventpact.worker', 'on', true) worker, LATERAL ({call}) batch"
        );
        let left = AtomicU32::new(self.ahead());
        let workers = (0..self.0.load(Relaxed)).map(|_| work(database, &sql, parameters, &left));
        let mut round = Round::default();
        for (done, outcome) in join_all(workers).await {
            round.done += done;
            round.failed |= outcome.is_err();
            // The server has no connection to spare, and each round would wait for one again.
            if let Err(error) = outcome
                && matches!(error.of_driver(), Some(sqlx::Error::PoolTimedOut))
            {
                self.0.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).ok();
            }
        }
        round
    }
}

/// Takes batches until the backlog or the round's share of it is used up.
async fn work(
    database: &Database,
    sql: &str,
    parameters: &[Parameter<'_>],
    left: &AtomicU32,
) -> (Drained, Result) {
    let mut done = Drained::default();
    let outcome = async {
        while left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() {
            let row = database.row(sql, parameters).await?;
            let handled: u64 = row[0].required()?;
            done.handled += handled;
            done.written += row[1].required::<u64>()?;
            if handled == 0 {
                break;
            }
        }
        Ok::<_, Error>(())
    }
    .await;
    (done, outcome)
}
