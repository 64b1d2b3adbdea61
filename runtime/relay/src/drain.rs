//! Writes the events of queued keys, and does sweeps.

use crate::monitor::Part;
use crate::turn::Turn;
use eventpact_outbox::operations::{Drained, Result};
use std::time::{Duration, Instant};

const BATCH: u32 = 1000;
/// Between two looks at an empty queue: the first after some work, and the longest.
const PAUSES: [Duration; 2] = [Duration::from_millis(10), Duration::from_millis(100)];
/// How long it gives the parts that make slots.
const HEAD_START: Duration = Duration::from_secs(10);

/// It lets the parts in `first` start before it: a new slot may owe a sweep, and one sweep then serves for all.
pub async fn run(turn: &Turn<'_>, first: &[Part]) -> Result {
    let waiting = Instant::now();
    while !first.iter().all(|part| turn.monitor.has_started(*part))
        && waiting.elapsed() < HEAD_START
    {
        tokio::time::sleep(PAUSES[0]).await;
    }
    let mut pause = PAUSES[0];
    loop {
        let started = Instant::now();
        let Drained { handled, written, .. } = turn.outbox.drain(BATCH).await?;
        turn.monitor.works(Part::Drain);
        turn.monitor.metrics.written.inc_by(written);
        if written > 0 {
            turn.written.notify_one();
        }
        if handled > 0 {
            turn.outbox.give_way(started).await;
            pause = PAUSES[0];
        } else {
            tokio::time::timeout(pause, turn.queued.notified()).await.ok();
            pause = (pause * 2).min(PAUSES[1]);
        }
    }
}
