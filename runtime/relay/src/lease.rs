//! The right to send an outbox's events, which one relay has at a time.
//!
//! It is a lock that ends with its connection or its process, so another relay takes over at once after a crash. The
//! server closes a connection that has been silent for 30 seconds, and its holder gives up after 10.

use crate::Source;
use crate::held::Held;
use crate::monitor::{Monitor, STARTING};
use crate::resend::resend;
use eventpact_outbox::database::{Access, Connection, Database, Parameter, Statement};
use eventpact_outbox::operations::{Fault, Operations, Result, age};
use eventpact_outbox::sqlite;
use eventpact_wire::stored::Engine;
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

const RENEW_EVERY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);
const ASK_EVERY: Duration = Duration::from_millis(200);

pub struct Lease<'a> {
    database: &'a Database,
    /// Whatever runs here runs while the lock is held.
    pub connection: Mutex<Connection>,
    /// SQLite's lock, which `kafka::Forwarder` takes too.
    file: Option<File>,
    token: String,
    renewed_at: Cell<Instant>,
}

/// A turn that ended with messages on their way. If another relay had taken over by then, as after this process was
/// frozen, they may have reached Kafka behind that relay's newer ones.
#[derive(Default)]
pub struct LastTurn(RefCell<Option<(String, Instant)>>);

impl LastTurn {
    pub fn ended(&self, lease: &Lease, was_sending: bool) {
        self.0.replace(was_sending.then(|| (lease.token.clone(), Instant::now())));
    }

    async fn mend_overlap(&self, source: &Source, outbox: &(dyn Operations + 'static)) -> Result {
        let Some((token, ended)) = self.0.borrow().clone() else { return Ok(()) };
        let sql = format!(
            "SELECT {} FROM @schema@.relay r WHERE coalesce(r.token, '') <> $1",
            age(outbox.database(), "r.started_at")
        );
        let since_the_end = ended.elapsed().as_secs_f64();
        let other = outbox.database().query(&sql, &[token.as_str().into()]).await?;
        if other.iter().any(|row| row[0].number().is_some_and(|age: f64| age > since_the_end)) {
            resend(source, outbox, "two relays at once", |name| source.is_changelog(name)).await?;
        }
        self.0.take();
        Ok(())
    }
}

/// A server that has vanished answers nothing, not even with an error.
pub async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Fault::passing("the database has not answered for 10 seconds");
    tokio::time::timeout(PATIENCE, work).await.map_err(late)?
}

/// Through a pooler in transaction mode, the lock and the settings would pass to the application's connections.
async fn refuse_pooler(database: &Database, own: &mut Connection) -> Result {
    let (mut other, mut servers) =
        (database.begin(Access::Disposable).await?, [Vec::new(), Vec::new()]);
    for side in [0, 1, 1, 0, 0] {
        let connection = if side == 0 { &mut *own } else { &mut other };
        servers[side].extend(connection.rows("SELECT pg_backend_pid()::text").await?);
    }
    other.commit().await?;
    servers.iter_mut().for_each(Vec::dedup);
    match &servers {
        [own, other] if own.len() + other.len() == 2 && own != other => Ok(()),
        _ => Err(Fault::refused(
            "the relay must connect to PostgreSQL itself, not through a pooler such as PgBouncer",
        )),
    }
}

impl<'a> Lease<'a> {
    pub async fn wait_for(
        source: &Source,
        outbox: &'a (dyn Operations + 'static),
        last_turn: &LastTurn,
        monitor: &Monitor,
    ) -> Result<Self> {
        last_turn.mend_overlap(source, outbox).await?;
        let mut lease = in_time(Self::connect(outbox.database())).await?;
        while !in_time(lease.lock()).await? {
            monitor.wait();
            tokio::time::sleep(ASK_EVERY).await;
        }
        in_time(lease.sign_on()).await?;
        monitor.begin_turn();
        Ok(lease)
    }

    /// It gives the server a second to notice that a relay has gone.
    pub async fn try_take(database: &'a Database) -> Result<Option<Self>> {
        let mut lease = Self::connect(database).await?;
        for _ in 0..5 {
            if lease.lock().await? {
                return Ok(Some(lease));
            }
            tokio::time::sleep(ASK_EVERY).await;
        }
        Ok(None)
    }

    async fn connect(database: &'a Database) -> Result<Self> {
        let mut connection = database.begin(Access::Disposable).await?;
        if database.engine() == Engine::Postgres {
            refuse_pooler(database, &mut connection).await?;
        }
        // A missing synchronous standby must not cost the lease.
        let postgres = "SET idle_session_timeout = '30s'; SET synchronous_commit = local;
            SET default_transaction_isolation = 'read committed'; SET application_name = 'eventpact relay'";
        connection.rows(database.pick(postgres, "SET wait_timeout = 30", "SELECT 1")).await?;
        Ok(Self {
            database,
            connection: Mutex::new(connection),
            file: None,
            token: uuid::Uuid::new_v4().to_string(),
            renewed_at: Cell::new(Instant::now()),
        })
    }

    /// A standby gives no lock, so a relay beside one waits for its promotion.
    async fn lock(&mut self) -> Result<bool> {
        // A schema's name needs no escapes.
        let schema = self.database.schema();
        let sql = self.database.pick(
            format!("SELECT CASE WHEN pg_is_in_recovery() THEN 0 ELSE pg_try_advisory_lock(hashtext('relay {schema}'), 0)::integer END"),
            format!("SELECT IF(concat(@@read_only) NOT IN ('0', 'OFF'), 0, get_lock(left(sha2(concat('eventpact relay ', database(), '.{schema}'), 256), 60), 0))"),
            "SELECT file FROM pragma_database_list WHERE name = 'main'".into(),
        );
        let answer = self.connection.get_mut().rows(sql).await?.concat().remove(0).string();
        if self.database.engine() != Engine::Sqlite {
            return Ok(answer == "1");
        }
        let path = sqlite::lock_path(&answer, schema);
        let file =
            File::create(&path).map_err(|error| Fault::refused(format!("{path}: {error}")))?;
        self.file = file.try_lock().is_ok().then_some(file);
        Ok(self.file.is_some())
    }

    async fn sign_on(&self) -> Result {
        let name =
            format!("{} (process {})", gethostname::gethostname().display(), std::process::id());
        let now = self.database.now();
        let parameters = [&*name, &*self.token, STARTING].map(Parameter::from);
        let update = format!(
            "UPDATE @schema@.relay SET name = $1, token = $2, problems = $3, started_at = {now}, seen_at = {now} WHERE id = 1"
        );
        if self.execute(&update, &parameters).await? == 0 {
            let insert = format!(
                "INSERT INTO @schema@.relay (id, name, token, problems, started_at, seen_at, held) VALUES (1, $1, $2, $3, {now}, {now}, 0)"
            );
            self.execute(&insert, &parameters).await?;
        }
        Ok(())
    }

    /// Reports every second and when its problems change, and returns only once the lease may be lost.
    pub async fn keep(&self, monitor: &Monitor, held: &Held<'_>) -> Result {
        let mut reported = STARTING.to_owned();
        loop {
            tokio::time::sleep(RENEW_EVERY / 10).await;
            let (started, problems) = (Instant::now(), monitor.problems().join("\n"));
            if problems != reported || self.renewed_at().elapsed() >= RENEW_EVERY {
                self.report(Some(&self.token), held, &problems).await?;
                self.renewed_at.set(started);
                reported = problems;
            }
        }
    }

    pub async fn sign_off(&self, held: &Held<'_>, problem: &str) -> Result {
        self.report(None, held, problem).await
    }

    async fn report(&self, token: Option<&str>, held: &Held<'_>, problems: &str) -> Result {
        let sql = format!(
            "UPDATE @schema@.relay SET seen_at = {}, held = {}, problems = $1, token = $2 WHERE token = $3",
            self.database.now(),
            held.count()
        );
        let parameters = [problems.into(), token.into(), self.token.as_str().into()];
        match in_time(self.execute(&sql, &parameters)).await? {
            0 => Err(Fault::passing("the database no longer has this relay's record")),
            _ => Ok(()),
        }
    }

    /// When it was last known to be held.
    pub fn renewed_at(&self) -> Instant {
        self.renewed_at.get()
    }

    async fn execute(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<u64> {
        let statement = Statement::new(self.database.spelled(sql, parameters.len()), parameters);
        Ok(self.connection.lock().await.execute(statement.cached(false)).await?)
    }
}
