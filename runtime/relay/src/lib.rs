//! The relay: it drains an outbox, and sends its events to Kafka at least once and in order for each key.
//!
//! One relay at a time holds the [lease](lease) and has its *turn*. A turn runs several parts side by side, and starts
//! each again after a fault, from what the database has stored. So a fault, a restart and a takeover are one case.
//!
//! No compatibility promise covers this crate: use the command `eventpact relay`.

mod drain;
mod held;
pub mod kafka;
mod lease;
mod message;
pub mod monitor;
mod postgres;
mod resend;
mod table;
mod turn;

use eventpact_outbox::connect::Address;
use eventpact_outbox::operations::{self, Fault, Operations, Owner, Result};
use eventpact_wire::slot::Slots;
use lease::Lease;
use monitor::{Monitor, Part};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use turn::Turn;

/// How long a relay that is told to stop waits for the broker's last acknowledgements.
const GRACE: Duration = Duration::from_secs(8);

/// An outbox, with what only its project knows.
pub struct Source {
    pub address: Address,
    /// The project's `database.outbox.schema`.
    pub schema: String,
    pub owner: Owner,
    /// `None` unless it is on PostgreSQL.
    pub slots: Option<Slots>,
    /// The contracts for which sending every key again would repeat a whole history.
    pub append_only: Vec<String>,
}

/// Where the events go.
pub struct Destination {
    pub kafka: kafka::Settings,
    pub topic_prefix: String,
    /// To create, if they are missing.
    pub topics: Vec<kafka::Topic>,
    /// How long delivered events stay in the outbox, on PostgreSQL.
    pub keep: Duration,
}

/// Becomes true when the relay is to stop.
#[derive(Clone)]
pub struct Stop(pub watch::Receiver<bool>);

impl Stop {
    async fn requested(&self) {
        self.0.clone().wait_for(|stop| *stop).await.ok();
    }

    /// `None` if the relay is told to stop first.
    async fn unless<T>(&self, work: impl Future<Output = Result<T>>) -> Result<Option<T>> {
        tokio::select! {
            outcome = work => outcome.map(Some),
            () = self.requested() => Ok(None),
        }
    }
}

impl Source {
    fn is_changelog(&self, contract: &str) -> bool {
        self.append_only.iter().all(|it| it != contract)
    }

    /// Each turn has its own connections, since those of the last may hang on a server that is gone.
    async fn open(&self) -> Result<Box<dyn Operations>> {
        let database = self.address.clone().connect(&self.schema).await;
        let database = database.map_err(|error| Fault::passing(format!("{error:#}")))?;
        let outbox = operations::open(database, Some(self.owner.clone())).await?;
        outbox.require_upgraded().await?;
        Ok(outbox)
    }
}

/// Works until it is told to stop. It fails only on a fault that waiting cannot mend, in a part that has yet to work.
pub async fn run(
    source: &Source,
    destination: &Destination,
    monitor: &Arc<Monitor>,
    stop: &Stop,
) -> Result {
    let last_turn = lease::LastTurn::default();
    let turn = async || {
        let Some(outbox) = stop.unless(lease::in_time(source.open())).await? else { return Ok(()) };
        let waiting = Lease::wait_for(source, &*outbox, &last_turn, monitor);
        let Some(lease) = stop.unless(waiting).await? else { return Ok(()) };
        let turn = Turn::new(source, &*outbox, monitor, stop);
        let outcome = turn.run(&lease, destination).await;
        last_turn.ended(&lease, monitor.has_sent_since(lease.renewed_at()));
        monitor.end_turn();
        outcome
    };
    let overdue = async {
        stop.requested().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        outcome = turn::persist(monitor, stop, Part::Database, turn) => outcome,
        () = overdue => {
            tracing::warn!("stopped without waiting longer for an answer; the next relay sends the last messages again");
            Ok(())
        }
    }
}

/// Writes events as a relay would, for a reader of the table. It takes no lease, and moves no relay's position.
pub async fn write_events(source: &Source, monitor: &Arc<Monitor>, stop: &Stop) -> Result {
    let outbox = source.open().await?;
    Turn::new(source, &*outbox, monitor, stop).run_without_sending().await
}

/// Removes the slots and what the database knows of the relay. Events that are in the outbox stay there.
pub async fn tear_down(source: &Source) -> Result {
    let outbox = source.open().await?;
    let database = outbox.database();
    let _lease = Lease::try_take(database).await?.ok_or_else(|| {
        Fault::refused("a relay is running, or the database is read-only; stop every relay first")
    })?;
    if let held @ 1.. = held::count(database).await? {
        return Err(Fault::refused(format!(
            "the relay still holds {held} message(s) that Kafka has refused; let it send them, or delete them from {}",
            database.table("held")
        )));
    }
    if let Some(slots) = &source.slots {
        postgres::tear_down(&*outbox, slots).await?;
    }
    database.execute("DELETE FROM @schema@.relay WHERE true", &[]).await?;
    Ok(())
}
