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
use eventpact_wire::slot::Slots;

pub async fn tear_down(outbox: &dyn Operations, slots: &Slots) -> Result {
    setup::await_slot(outbox.database(), &slots.name).await?;
    setup::await_slot(outbox.database(), &slots.log).await?;
    outbox.run_script(&slots.teardown).await?;
    setup::drop_slot(outbox.database(), &slots.log).await?;
    outbox.database().execute("DELETE FROM @schema@.positions WHERE true", &[]).await?;
    Ok(())
}
