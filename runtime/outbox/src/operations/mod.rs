//! What operators do with an outbox.
//!
//! [`Operations`] holds what the engines do differently, and is implemented twice: PostgreSQL has routines for the work,
//! and on the other engines [`drain`](crate::drain) does it. The jobs that are built from those steps, such as a
//! [`Backfill`], are written once. A contract is named as `item@1`, and a key is spelled as in the outbox's tables.
//! Keys are returned in the clear, so the caller must hide those that are marked `pii`.

mod backfill;
mod drained;
mod fault;
mod installed;
mod postgres;
mod prune;
mod relay;
mod status;
mod tail;
#[cfg(test)]
mod tests;
mod verify;

pub use crate::drain::Drained;
pub use crate::drain::chunks::{Backfilled, Drift, Verified};
pub use crate::drain::current::{Current, EachCurrent};
pub use crate::drain::erase::{Erased, Erasure};
pub use backfill::Backfill;
pub use fault::Fault;
pub use installed::{Installed, OLD_LAYOUT};
pub use prune::Prune;
pub use relay::Relay;
pub use status::{Obstacle, Quarantine, Quarantined, Queue, Rival, Slot, Sweep};
pub use tail::{Event, Tail};
pub use verify::Verify;

use crate::database::{Database, Parameter};
use async_trait::async_trait;
use eventpact_wire::stored::Engine;
use std::time::{Duration, Instant};

pub type Result<T = ()> = std::result::Result<T, Fault>;

/// How long a job keeps trying a chunk after a deadlock or a lost connection.
const PATIENCE: Duration = Duration::from_secs(10);

/// Between two looks at how far events are delivered.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// The default for [`Operations::use_workers`].
pub const WORKERS: u32 = 2;

/// The project that an outbox must belong to.
#[derive(Clone)]
pub struct Owner {
    pub namespace: String,
    /// The names of its contracts, without versions.
    pub contracts: Vec<String>,
    /// SQL that fails on another project's outbox, where the compiler writes that for the engine.
    pub guard: Option<String>,
}

/// One of the application's tables.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub schema: Option<&'a str>,
    pub name: &'a str,
}

/// What a database's statistics say about a table.
#[derive(Default)]
pub struct Statistics {
    pub rows: f64,
    /// Inserts, updates and deletes, over the time of [`Operations::counting_for`].
    pub writes: f64,
    pub updates: f64,
    /// Each column's mean bytes.
    pub widths: Vec<(String, f64)>,
}

/// The program that answers.
pub struct Server {
    pub product: &'static str,
    /// The `dialect` that eventpact.yaml has for it.
    pub dialect: &'static str,
}

/// The outbox need not be installed. With an `owner`, another project's is refused.
pub async fn open(database: Database, owner: Option<Owner>) -> Result<Box<dyn Operations>> {
    Ok(match database.engine() {
        Engine::Postgres => Box::new(postgres::Postgres::open(database, owner).await?),
        Engine::Mysql | Engine::Sqlite => Box::new(drained::DrainedEngine::new(database, owner)),
    })
}

/// The steps that each kind of engine takes in its own way. A step that writes is safe to repeat.
///
/// Those with an `after` handle one chunk of about `batch` keys: call again with its `resume` until that is `None`.
#[async_trait]
pub trait Operations: Send + Sync {
    fn database(&self) -> &Database;

    async fn server(&self) -> Result<Server>;

    /// Whether no change becomes an event without a drain.
    fn always_queues(&self) -> bool;

    /// Runs `install.sql` or `uninstall.sql`. Where the engine can, that is one transaction, which the script must not end.
    async fn run_script(&self, script: &str) -> Result;

    /// Whether the outbox's tables are there. After a schema-only dump they are, and hold nothing.
    async fn has_tables(&self) -> Result<bool>;

    /// The outbox must be installed. `installed` checks that first.
    async fn contracts(&self) -> Result<Vec<Installed>>;

    /// Binds a registry id to the schema with this digest, whether that is installed now or later.
    async fn bind(&self, contract: &str, digest: &str, id: u32) -> Result;

    /// How many connections a drain or a sweep may use at once, where the engine can use several.
    fn use_workers(&self, _count: u32) {}

    /// One batch of each contract, or a few for each worker.
    async fn drain(&self, batch: u32) -> Result<Drained>;

    /// Waits until the relay has queued the changes that are in the log now, and returns whether it has. It does at once
    /// where no contract has `capture: log`.
    async fn await_log(&self) -> Result<bool>;

    /// The rows of a contract's root table.
    async fn count_rows(&self, contract: &str) -> Result<u64>;

    /// At most one for each contract.
    async fn sweeps(&self) -> Result<Vec<Sweep>>;

    /// Starts a sweep at the first key, in place of those that are owed or held. With `resend` it first makes every key
    /// that was ever published stale. Deleted keys are among them, since a tombstone can be lost too.
    async fn start_sweep(&self, contract: &str, resend: bool) -> Result;

    /// The next chunk of the contract's sweep. Its `resume` is `None` once no more can be done.
    async fn sweep(&self, contract: &str, batch: u32) -> Result<Backfilled>;

    /// Compares the last event of each key with the tables, as of one moment.
    async fn verify(&self, contract: &str, after: Option<&str>, batch: u32) -> Result<Verified>;

    /// Builds the event that each row of these changelogs would give now, all as of one moment, and writes none.
    async fn current(&self, contracts: &[&str], each: EachCurrent<'_>) -> Result;

    /// Removes the claim-check bodies and the `pii` keys of deleted rows.
    async fn erase(
        &self,
        contract: &str,
        what: Erasure,
        after: Option<&str>,
        batch: u32,
    ) -> Result<Erased>;

    /// What keeps changes from becoming events, as the catalog shows it now. It writes nothing.
    async fn obstacles(&self) -> Result<Vec<Obstacle>>;

    /// The triggers that were installed, and are now gone or disabled.
    async fn missing_triggers(&self) -> Result<Vec<String>>;

    /// The database's logical replication slots. `own` names the project's, and `fault` is a query for why that may
    /// not carry every event that is in the outbox: words that follow its name, or null.
    async fn slots(&self, own: &str, fault: &str) -> Result<Vec<Slot>>;

    /// Waits until the events that a contract has now are delivered: until the project's `slot` has confirmed them, or
    /// on an engine with no slots, until the relay has deleted them.
    async fn await_delivery(&self, contract: &str, slot: Option<&Slot>) -> Result;

    /// Why nothing shows which events were delivered, where the project has no slot.
    fn why_delivery_is_unknown(&self) -> &'static str;

    /// The schema or prefix of every outbox that this user can read.
    async fn outboxes(&self) -> Result<Vec<String>>;

    /// Whether a search by these columns can use an index.
    async fn has_index(&self, table: Table<'_>, columns: &[String]) -> Result<bool>;

    /// The statement that would make a view as it is now. `None` if this user sees no such view.
    async fn view(&self, view: Table<'_>) -> Result<Option<String>>;

    /// `None` if there is no such table. It reads no row, except on SQLite.
    async fn statistics(&self, table: Table<'_>) -> Result<Option<Statistics>>;

    /// Whether [`Statistics`] has writes at all.
    fn counts_writes(&self) -> bool;

    /// The seconds since the counts of writes were reset, if that is known.
    async fn counting_for(&self) -> Result<Option<f64>>;
}

impl dyn Operations {
    /// Does one chunk of a long job, which must be safe to repeat, and tries again after a transient fault.
    pub async fn chunk<T>(&self, work: impl AsyncFn() -> Result<T>) -> Result<T> {
        let mut failing_since = None;
        loop {
            let started = Instant::now();
            match work().await {
                Err(fault)
                    if fault.is_transient()
                        && failing_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE =>
                {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
                outcome => {
                    self.give_way(started).await;
                    return outcome;
                }
            }
        }
    }

    /// One statement as a [chunk](Self::chunk).
    async fn write(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result {
        self.chunk(async || Ok(self.database().execute(sql, parameters).await?)).await.map(drop)
    }

    /// SQLite's writers do not queue for its one lock, so they get it only if it is left free after each chunk.
    pub async fn give_way(&self, started: Instant) {
        if self.database().engine() == Engine::Sqlite {
            tokio::time::sleep((started.elapsed() / 2).min(Duration::from_millis(110))).await;
        }
    }
}

/// SQL for the seconds since a time in UTC, by the database's own clock.
pub fn age(database: &Database, time: &str) -> String {
    database.pick(
        format!("extract(epoch FROM (clock_timestamp() AT TIME ZONE 'UTC') - {time})::float8"),
        format!("timestampdiff(microsecond, {time}, utc_timestamp(6)) / 1e6"),
        format!("(julianday('now') - julianday({time})) * 86400"),
    )
}
