//! The right to send an outbox's events, which one relay has at a time.
//!
//! It is a lock that ends with its connection or its process, so another relay takes over at once after a crash. The
//! server closes a connection that has been silent for 30 seconds, and its holder gives up after 10.

use crate::held::Held;
use crate::monitor::{Monitor, Part};
use crate::{Source, drain};
use eventpact_outbox::database::{Access, Connection, Database, Parameter, Statement};
use eventpact_outbox::operations::{Fault, Operations, Result, age};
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
            let is_changelog = |name: &str| source.append_only.iter().all(|it| it != name);
            drain::resend(source, outbox, "two relays at once", is_changelog).await?;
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
        let path = format!("{answer}-{schema}-forwarder");
        let file =
            File::create(&path).map_err(|error| Fault::refused(format!("{path}: {error}")))?;
        self.file = file.try_lock().is_ok().then_some(file);
        Ok(self.file.is_some())
    }

    async fn sign_on(&self) -> Result {
        let name =
            format!("{} (process {})", gethostname::gethostname().display(), std::process::id());
        let now = self.now();
        let values = format!(
            "INTO @schema@.relay (id, name, token, started_at, seen_at, held, problems)
             VALUES (1, $1, $2, {now}, {now}, (SELECT count(*) FROM @schema@.held), '')"
        );
        let upsert = format!(
            "INSERT {values} ON CONFLICT (id) DO UPDATE SET (name, token, started_at, seen_at, held, problems) =
             (excluded.name, excluded.token, excluded.started_at, excluded.seen_at, excluded.held, '')"
        );
        let replace = format!("REPLACE {values}");
        let sql = self.database.pick(&upsert, &replace, &replace);
        self.execute(sql, &[name.as_str().into(), self.token.as_str().into()]).await.map(drop)
    }

    /// Reports every second, and returns only once the lease may be lost.
    pub async fn keep(&self, monitor: &Monitor, held: &Held<'_>) -> Result {
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            let started = Instant::now();
            self.report(Some(&self.token), held, &monitor.problems().join("\n")).await?;
            self.renewed_at.set(started);
            monitor.works(Part::Database);
        }
    }

    pub async fn sign_off(&self, held: &Held<'_>, problem: &str) -> Result {
        self.report(None, held, problem).await
    }

    async fn report(&self, token: Option<&str>, held: &Held<'_>, problems: &str) -> Result {
        let sql = format!(
            "UPDATE @schema@.relay SET seen_at = {}, held = {}, problems = $1, token = $2 WHERE token = $3",
            self.now(),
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

    fn now(&self) -> &'static str {
        let sqlite = "strftime('%Y-%m-%d %H:%M:%f', 'now')";
        self.database.pick("clock_timestamp() AT TIME ZONE 'UTC'", "utc_timestamp(6)", sqlite)
    }
}
