//! The parts of a relay's work, and how each goes on after a fault.

use crate::held::Held;
use crate::lease::Lease;
use crate::monitor::{Monitor, Part, sample};
use crate::{Destination, Source, Stop, drain, postgres, resend, table};
use eventpact_outbox::database::Database;
use eventpact_outbox::operations::{Operations, Result};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::Notify;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// What all parts share.
pub struct Turn<'a> {
    pub source: &'a Source,
    pub outbox: &'a (dyn Operations + 'static),
    pub database: &'a Database,
    pub monitor: &'a Arc<Monitor>,
    pub stop: &'a Stop,
    /// Tells the drain that there are marks.
    pub queued: Notify,
    /// Tells a reader of the table that there are events.
    pub written: Notify,
}

impl<'a> Turn<'a> {
    pub fn new(
        source: &'a Source,
        outbox: &'a (dyn Operations + 'static),
        monitor: &'a Arc<Monitor>,
        stop: &'a Stop,
    ) -> Self {
        let (queued, written) = (Notify::new(), Notify::new());
        Self { source, outbox, database: outbox.database(), monitor, stop, queued, written }
    }

    /// Ends when the lease is lost, or once it has been told to stop and has stored how far it came.
    pub async fn run(&self, lease: &Lease<'_>, destination: &Destination) -> Result {
        let held = Held::load(self, destination).await?;
        let deliver = async || {
            let sender = held.sender()?;
            let preparing = resend::prepare_topics(self, destination, &sender.producer);
            if self.stop.unless(preparing).await?.is_none() {
                return Ok(());
            }
            match &self.source.slots {
                Some(slots) => postgres::deliver(self, slots, destination, &sender).await,
                None => table::deliver(self, lease, &sender).await,
            }
        };
        let others = async {
            tokio::try_join!(
                self.persist(Part::Log, async || postgres::follow_log(self, true).await),
                self.persist(Part::Drain, async || drain::run(self, &[Part::Log, Part::Delivery])
                    .await),
                self.persist(Part::Retries, async || held.retry().await),
                self.persist(Part::Figures, async || sample(self, false).await),
            )?;
            std::future::pending().await
        };
        let outcome = tokio::select! {
            outcome = self.persist(Part::Delivery, deliver) => outcome,
            outcome = others => outcome,
            lost = lease.keep(self.monitor, &held) => return lost,
        };
        if let Err(fault) = &outcome {
            self.monitor.fail(Part::Database);
            lease.sign_off(&held, &fault.to_string()).await.ok();
        } else if let Err(fault) = lease.sign_off(&held, "").await {
            tracing::warn!("could not record in the database that the relay has stopped: {fault}");
        }
        outcome
    }

    pub async fn run_without_sending(&self) -> Result {
        // Whoever reads the table does the delivering.
        self.monitor.works(Part::Delivery);
        self.monitor.begin_turn();
        tokio::try_join!(
            self.persist(Part::Log, async || postgres::follow_log(self, false).await),
            self.persist(Part::Drain, async || drain::run(self, &[Part::Log]).await),
            self.persist(Part::Figures, async || sample(self, true).await),
        )?;
        Ok(())
    }

    pub async fn persist(&self, part: Part, work: impl AsyncFn() -> Result) -> Result {
        persist(self.monitor, self.stop, part, work).await
    }
}

/// Does `work` again after each fault. It gives up only on a lasting fault in a part that is needed and has never worked,
/// since that is a mistake in the set-up, and somebody is watching.
pub async fn persist(
    monitor: &Monitor,
    stop: &Stop,
    part: Part,
    work: impl AsyncFn() -> Result,
) -> Result {
    let mut pause = FIRST_PAUSE;
    loop {
        let started = Instant::now();
        match work().await {
            Ok(()) => return Ok(()),
            Err(fault) if !fault.is_transient() && monitor.must_work(part) => return Err(fault),
            Err(fault) => monitor.report(part, fault.to_string()),
        }
        if started.elapsed() > 2 * LONGEST_PAUSE {
            pause = FIRST_PAUSE;
        }
        tokio::select! {
            () = tokio::time::sleep(pause) => pause = (pause * 2).min(LONGEST_PAUSE),
            () = stop.requested() => return Ok(()),
        }
    }
}
