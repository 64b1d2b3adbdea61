//! Sends the rows of SQLite's outbox to Kafka, since no connector reads them.

use super::{ClientConfig, acknowledged, enqueue, headers, ordered_producer};
use crate::outbox::Outgoing;
use crate::{Error, ErrorKind};
use eventpact_outbox::sqlite::{CREATED_MS, lock_path};
use eventpact_wire::Result;
use rdkafka::producer::{FutureProducer, FutureRecord};
use sqlx::{AssertSqlSafe, Row, SqlitePool};
use std::convert::Infallible;
use std::fs::File;
use std::time::Duration;

const BATCH: usize = 500;
const PAUSE: Duration = Duration::from_millis(100);

/// Sends an outbox's rows in `position` order, at least once, and deletes those that Kafka has acknowledged.
///
/// After a failure it starts again from the first row that failed, so the last message of each key is its newest.
pub struct Forwarder {
    pool: SqlitePool,
    producer: FutureProducer,
    schema: String,
    topic_prefix: String,
    /// Two forwarders could put a key's older message after its newer one.
    lock: Option<File>,
}

fn database(error: sqlx::Error) -> Error {
    let busy = |code: u32| matches!(code & 0xff, 5 | 6);
    let lasting = error
        .as_database_error()
        .and_then(|error| error.code()?.parse().ok())
        .is_some_and(|code| !busy(code));
    Error::new(
        if lasting { ErrorKind::Invalid } else { ErrorKind::Unavailable },
        format!("SQLite: {error}"),
    )
}

impl Forwarder {
    /// Creates a forwarder for the outbox in `pool`. `config` configures its Kafka producer.
    pub fn new(pool: SqlitePool, config: &ClientConfig) -> Result<Self> {
        let producer = ordered_producer(config)?;
        Ok(Self {
            pool,
            producer,
            schema: "eventpact".into(),
            topic_prefix: String::new(),
            lock: None,
        })
    }

    /// Sets the project's `database.outbox.schema`, if it is not `eventpact`.
    #[must_use]
    pub fn schema(self, schema: impl Into<String>) -> Self {
        Self { schema: schema.into(), ..self }
    }

    /// Sets this deployment's prefix for topic names, such as `staging.`.
    #[must_use]
    pub fn topic_prefix(self, prefix: impl Into<String>) -> Self {
        Self { topic_prefix: prefix.into(), ..self }
    }

    /// Forwards rows until the outbox is empty, and returns how many rows it sent.
    pub async fn once(&mut self) -> Result<u64> {
        self.prepare().await?;
        let mut sent = 0;
        while let count @ 1.. = self.batch().await? {
            sent += count;
        }
        Ok(sent)
    }

    /// Forwards until the future is dropped. On a transient error, such as a broker that is down or another running
    /// forwarder, it calls `report` and retries. It returns any other error.
    pub async fn follow(&mut self, mut report: impl FnMut(&Error)) -> Result<Infallible> {
        loop {
            match self.once().await {
                Ok(_) => tokio::time::sleep(PAUSE).await,
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    report(&error);
                    tokio::time::sleep(10 * PAUSE).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn table(&self, name: &str) -> String {
        format!("`{}_{name}`", self.schema.replace('`', "``"))
    }

    async fn prepare(&mut self) -> Result {
        let installation = self.table("installation");
        let sql = format!(
            "SELECT cleanup, (SELECT file FROM pragma_database_list WHERE name = 'main') FROM {installation}"
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).fetch_one(&self.pool);
        let (cleanup, file): (String, String) = query.await.map_err(database)?;
        if cleanup != "keep" {
            return Err(Error::invalid(
                "a forwarder needs `outbox.cleanup: keep`, or rows are gone before it reads them",
            ));
        }
        // A database in memory has no file, and no other process.
        if self.lock.is_none() && !file.is_empty() {
            let path = lock_path(&file, &self.schema);
            let lock =
                File::create(&path).map_err(|error| Error::invalid(format!("{path}: {error}")))?;
            lock.try_lock()
                .map_err(|_| Error::new(ErrorKind::Unavailable, "another forwarder is running"))?;
            self.lock = Some(lock);
        }
        Ok(())
    }

    async fn batch(&self) -> Result<u64> {
        let outbox = self.table("outbox");
        let sql = format!(
            "SELECT position, id, topic, event_key, payload, contract, sequence, op, traceparent, {CREATED_MS}
             FROM {outbox} o ORDER BY position LIMIT {BATCH}"
        );
        let rows = sqlx::query(AssertSqlSafe(sql)).fetch_all(&self.pool).await.map_err(database)?;
        let (mut sent, mut fault) = (Vec::new(), None);
        for row in &rows {
            let (position, topic, record) = read(row).map_err(database)?;
            let topic = format!("{}{topic}", self.topic_prefix);
            match enqueue(&self.producer, FutureRecord { topic: &topic, ..record }).await {
                Ok(delivery) => sent.push((position, delivery)),
                Err(error) => {
                    fault = Some((position, error));
                    break;
                }
            }
        }
        // Every delivery is awaited, so that none is still on its way when the rows are sent again.
        let mut done = Vec::new();
        for (position, delivery) in sent {
            let outcome = acknowledged(delivery).await;
            if fault.as_ref().is_none_or(|(first, _)| position < *first) {
                match outcome {
                    Ok(_) => done.push(position),
                    Err(error) => fault = Some((position, error)),
                }
            }
        }
        // With one writer at a time, no row can appear below one that was read.
        if let Some(last) = done.last() {
            let sql = format!("DELETE FROM {outbox} WHERE position <= {last}");
            sqlx::query(AssertSqlSafe(sql)).execute(&self.pool).await.map_err(database)?;
        }
        match fault {
            Some((position, error)) => {
                Err(Error::new(error.kind(), format!("the outbox's row {position}: {error}")))
            }
            None => Ok(done.len() as u64),
        }
    }
}

type Record<'a> = FutureRecord<'a, [u8], [u8]>;

/// The position, the topic and the message.
fn read(row: &sqlx::sqlite::SqliteRow) -> sqlx::Result<(i64, &str, Record<'_>)> {
    let message = Outgoing {
        key: row.try_get(3)?,
        payload: row.try_get(4)?,
        contract: row.try_get(5)?,
        op: row.try_get(7)?,
        traceparent: row.try_get(8)?,
    };
    let record = FutureRecord::to("").key(message.key).headers(headers(
        &message,
        row.try_get(1)?,
        row.try_get(6)?,
    ));
    let record = FutureRecord { payload: message.payload, timestamp: row.try_get(9)?, ..record };
    Ok((row.try_get(0)?, row.try_get(2)?, record))
}

impl std::fmt::Debug for Forwarder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Forwarder").field("schema", &self.schema).finish_non_exhaustive()
    }
}
