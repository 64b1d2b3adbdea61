//! Writes the events of the keys that triggers have queued.
//!
//! `sql/install.sql` stores all that a drain must know in the database, so it always matches the installed triggers.

pub mod catalog;
pub mod chunks;
pub mod current;
mod epochs;
pub mod erase;
mod error;
mod event;
mod expression;
mod inserts;
pub(crate) mod installed;
mod keys;
pub(crate) mod loans;
mod marks;
mod plan;
pub(crate) mod postgres;
pub mod preview;
mod publish;
mod queue;
mod reading;
mod routes;
pub(crate) mod session;
pub mod sweeps;
mod violation;

pub use crate::Pool;
pub use error::Error;

use crate::database::Database;
use catalog::Lookout;
use eventpact_wire::stored::Engine;
use std::convert::Infallible;
use std::time::Duration;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// How long [`Drain::follow`] waits when the queue is empty.
const PAUSE: Duration = Duration::from_millis(100);

/// Drains one project's queue. You may run several drains: the database lets only one work at a time.
///
/// Each batch is one transaction, so dropping a future or killing the process loses and repeats nothing.
#[derive(Clone, Debug)]
pub struct Drain {
    database: Database,
    batch: u32,
}

/// What a drain did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Drained {
    /// Rows taken from the queue, and keys that a sweep has compared.
    pub handled: u64,
    /// Events written to the outbox.
    pub written: u64,
}

impl std::ops::AddAssign for Drained {
    fn add_assign(&mut self, more: Self) {
        self.handled += more.handled;
        self.written += more.written;
    }
}

impl Drain {
    /// Creates a drain from a `PgPool`, a `MySqlPool` or a `SqlitePool`. It uses one connection at a time.
    pub fn new(pool: impl Into<Pool>) -> Self {
        Self { database: Database::new(pool, "eventpact"), batch: 1000 }
    }

    /// Sets the project's `database.outbox.schema`, if it is not `eventpact`.
    pub fn schema(self, schema: impl Into<String>) -> Self {
        Self { database: self.database.with_schema(schema), ..self }
    }

    /// Sets how many keys of a contract each transaction handles. The default is 1,000.
    pub fn batch(self, keys: u32) -> Self {
        Self { batch: keys.max(1), ..self }
    }

    /// Drains until no queued change and no sweep is left. Work that is blocked stays behind, and `eventpact db status`
    /// says how to unblock it.
    pub async fn once(&self) -> Result<Drained> {
        self.until_idle(&mut Lookout::default()).await
    }

    async fn until_idle(&self, lookout: &mut Lookout) -> Result<Drained> {
        let mut total = Drained::default();
        loop {
            let done = step(&self.database, self.batch, lookout).await?;
            if done.handled == 0 {
                return Ok(total);
            }
            total += done;
        }
    }

    /// Drains until the future is dropped. It retries after [transient](Error::is_transient) errors, and returns any
    /// other error.
    pub async fn follow(&self) -> Result<Infallible> {
        let mut lookout = Lookout::default();
        loop {
            match self.until_idle(&mut lookout).await {
                Err(error) if !error.is_transient() => return Err(error),
                _ => tokio::time::sleep(PAUSE).await,
            }
        }
    }
}

/// One batch of each contract.
pub(crate) async fn step(
    database: &Database,
    batch: u32,
    lookout: &mut Lookout,
) -> Result<Drained> {
    match database.engine() {
        Engine::Postgres => Ok(postgres::step(database, batch, 0, lookout).await?.0),
        Engine::Mysql | Engine::Sqlite => queue::step(database, batch, lookout).await,
    }
}
