//! The relay on PostgreSQL, where it reads two logical slots: one for the outbox, and one for `capture: log`.
//!
//! With a slot each, changes still become events while Kafka is away, and Debezium can take over the outbox's.

mod delivery;
mod log;
mod marks;
mod pgoutput;
mod position;
mod prune;
mod setup;
mod stream;

pub use delivery::deliver;
pub use log::follow_log;

use eventpact_outbox::operations::{Operations, Result};

/// The slots' names, which need no escapes, and the SQL that the relay shares with Debezium's scripts.
pub struct Slots {
    /// Of the outbox's slot and publication.
    pub name: String,
    /// Of the mapped tables'.
    pub log: String,
    /// A query for why the outbox's slot may lack events, or null.
    pub fault: String,
    /// The same for a reader which knows that nobody has moved the slot or made it again.
    pub damage: String,
    pub heartbeat_table: String,
    /// Records that the slot carries every event from now on.
    pub note: String,
    pub teardown: String,
}

pub async fn tear_down(outbox: &dyn Operations, slots: &Slots) -> Result {
    setup::await_slot(outbox.database(), &slots.name).await?;
    setup::await_slot(outbox.database(), &slots.log).await?;
    outbox.run_script(&slots.teardown).await?;
    setup::drop_slot(outbox.database(), &slots.log).await?;
    outbox.database().execute("DELETE FROM @schema@.positions WHERE true", &[]).await?;
    Ok(())
}
