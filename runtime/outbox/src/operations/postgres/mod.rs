//! The operations on PostgreSQL, where the installed routines do the work.

mod current;
mod logged;
mod workers;

use super::status::any_index_serves;
use super::{
    Backfilled, Drift, EachCurrent, Erased, Erasure, Installed, LOOK_EVERY, Obstacle, Operations,
    Owner, Result, Server, Slot, Statistics, Sweep, Table, Verified,
};
use crate::database::{Access, Database, Row, Statement};
use crate::drain::catalog::Lookout;
use crate::drain::{self, Drained};
use async_trait::async_trait;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;
use workers::Workers;

/// How long one try of a script may keep writers waiting. The longest is below the usual `deadlock_timeout`, so that no
/// writer becomes the victim of a deadlock with it.
const FIRST_WAIT: Duration = Duration::from_millis(30);
const LONGEST_WAIT: Duration = Duration::from_millis(400);
/// Writers keep about 95% of their time.
const PAUSE_PER_WAIT: u32 = 20;
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Postgres(Database, Mutex<Lookout>, Workers);

impl Postgres {
    pub async fn open(database: Database, owner: Option<Owner>) -> Result<Self> {
        let outbox = Self(database, Mutex::default(), Workers::default());
        if let Some(guard) = owner.and_then(|owner| owner.guard) {
            outbox.run_script(&guard).await?;
        }
        Ok(outbox)
    }

    /// One call of `backfill`, and whether it has left a backlog to the workers.
    async fn sweep_step(
        &self,
        contract: &str,
        batch: u32,
        ahead: u32,
    ) -> Result<(Backfilled, bool)> {
        let sql = "SELECT b.resume, b.passed, b.written, current_setting('eventpact.backlog', true)
            FROM set_config('eventpact.ahead', $3::text, true) ahead,
            @schema@.backfill($1, CASE WHEN ahead IS NOT NULL THEN 'next' END, $2::integer) b";
        let row = self.0.row(sql, &[contract.into(), batch.into(), ahead.into()]).await?;
        let (resume, rows, written) = (row[0].text(), row[1].required()?, row[2].required()?);
        Ok((Backfilled { resume, rows, written }, row[3].string() == "on"))
    }
}

#[async_trait]
impl Operations for Postgres {
    fn database(&self) -> &Database {
        &self.0
    }

    async fn server(&self) -> Result<Server> {
        Ok(Server { product: "PostgreSQL", dialect: "postgres" })
    }

    fn always_queues(&self) -> bool {
        false
    }

    /// The script asks for its locks only briefly, since writers queue behind a request. The long pauses are taken here,
    /// outside any transaction, so that nothing goes on once this process has ended.
    async fn run_script(&self, script: &str) -> Result {
        let (started, mut wait) = (Instant::now(), FIRST_WAIT);
        loop {
            let limit = format!("SET LOCAL eventpact.lock_wait = {};\n", wait.as_millis());
            let mut connection = self.0.begin(Access::Write).await?;
            let result = connection.execute(Statement::script(limit + script)).await;
            match connection.finish(result).await.map_err(drain::Error::from) {
                Err(error) if error.is_lock_conflict() && started.elapsed() < PATIENCE => {}
                result => return Ok(result.map(drop)?),
            }
            tokio::time::sleep(wait * PAUSE_PER_WAIT).await;
            wait = (wait * 3 / 2).min(LONGEST_WAIT);
        }
    }

    async fn has_tables(&self) -> Result<bool> {
        let sql = "SELECT WHERE to_regclass('@schema@.installation') IS NOT NULL";
        Ok(!self.0.query(sql, &[]).await?.is_empty())
    }

    async fn contracts(&self) -> Result<Vec<Installed>> {
        let sql =
            "SELECT contract, capture, stamp, value_schema, key_schema, value_id, key_id, claim_uri
            FROM @schema@.contracts ORDER BY contract";
        Ok(self.0.query(sql, &[]).await?.iter().map(Installed::read).collect())
    }

    async fn bind(&self, contract: &str, digest: &str, id: u32) -> Result {
        let sql = "SELECT FROM @schema@.bind_schema($1, $2, $3::integer)";
        self.0.execute(sql, &[contract.into(), digest.into(), id.into()]).await?;
        Ok(())
    }

    fn use_workers(&self, count: u32) {
        self.2.set(count);
    }

    async fn drain(&self, batch: u32) -> Result<Drained> {
        let lookout = &mut *self.1.lock().await;
        let (mut total, backlog) =
            drain::postgres::step(&self.0, batch, self.2.ahead(), lookout).await?;
        if !backlog {
            return Ok(total);
        }
        let call = "SELECT handled, written FROM @schema@.drain(CASE WHEN worker = 'on' THEN $1::integer END)";
        let round = self.2.round(&self.0, call, &[batch.min(i32::MAX as u32).into()]).await;
        total += round.done;
        if round.failed {
            total += drain::step(&self.0, batch, lookout).await?;
        }
        Ok(total)
    }

    async fn await_log(&self) -> Result<bool> {
        logged::await_log(&self.0).await
    }

    async fn count_rows(&self, contract: &str) -> Result<u64> {
        Ok(self.0.row("SELECT @schema@.count_rows($1)", &[contract.into()]).await?[0].required()?)
    }

    async fn sweeps(&self) -> Result<Vec<Sweep>> {
        let sql = include_str!("sweeps.sql");
        let sweep = |row: &Row| {
            let [held, started, resend] = [2, 3, 4].map(|column| row[column].number() == Some(1));
            let (contract, cause) = (row[0].string(), row[1].string());
            Ok(Sweep { contract, cause, held, started, resend, rows: row[5].required()? })
        };
        self.0.query(sql, &[]).await?.iter().map(sweep).collect()
    }

    async fn start_sweep(&self, contract: &str, resend: bool) -> Result {
        let sql = match resend {
            true => "SELECT @schema@.forget($1, NULL, 0) FROM @schema@.backfill($1, NULL, 0)",
            false => "SELECT FROM @schema@.backfill($1, NULL, 0)",
        };
        self.0.execute(sql, &[contract.into()]).await?;
        Ok(())
    }

    async fn sweep(&self, contract: &str, batch: u32) -> Result<Backfilled> {
        let (mut total, backlog) = self.sweep_step(contract, batch, self.2.ahead()).await?;
        if !backlog {
            return Ok(total);
        }
        let call = "SELECT passed, written FROM @schema@.backfill($1, CASE WHEN worker = 'on' THEN 'next' END, $2::integer)";
        let round = self.2.round(&self.0, call, &[contract.into(), batch.into()]).await;
        total.written += round.done.written;
        if round.failed {
            let (alone, _) = self.sweep_step(contract, batch, 0).await?;
            total.rows += alone.rows;
            total.written += alone.written;
        }
        Ok(total)
    }

    async fn verify(&self, contract: &str, after: Option<&str>, batch: u32) -> Result<Verified> {
        let sql = "SELECT resume, passed, keys::text, (extract(epoch FROM now()) * 1e6)::bigint
            FROM @schema@.verify($1, $2, $3::integer)";
        let parameters = [contract.into(), after.into(), batch.into()];
        let compare = async || self.0.rows(Access::Snapshot, sql, &parameters).await;
        let rows = match compare().await.map_err(drain::Error::from) {
            Err(error) if error.is_unlinked() => {
                self.0.execute("SELECT @schema@.relink($1)", &[contract.into()]).await?;
                compare().await?
            }
            rows => rows?,
        };
        let mut chunk = Verified::default();
        for row in rows {
            (chunk.resume, chunk.rows) = (row[0].text(), row[1].required()?);
            let mut verdicts = serde_json::from_str(&row[2].string())?;
            logged::judge_unknown(&self.0, contract, row[3].required()?, &mut verdicts).await?;
            for (key, drift) in verdicts {
                match &*drift {
                    "pending" => chunk.pending += 1,
                    "unknown" => (chunk.pending, chunk.unexplained) = (chunk.pending + 1, true),
                    "missing" => chunk.drift.push((key, Drift::Missing)),
                    "extra" => chunk.drift.push((key, Drift::Extra)),
                    _ => chunk.drift.push((key, Drift::Stale)),
                }
            }
        }
        Ok(chunk)
    }

    async fn current(&self, contracts: &[&str], each: EachCurrent<'_>) -> Result {
        Ok(current::walk(&self.0, contracts, each).await?)
    }

    async fn erase(
        &self,
        contract: &str,
        what: Erasure,
        after: Option<&str>,
        batch: u32,
    ) -> Result<Erased> {
        let sql =
            "SELECT resume, keys, bodies FROM @schema@.erase($1, $2, $3::xid, $4, $5::integer)";
        let horizon = what.horizon.map(|id| id.to_string());
        let parameters = [
            contract.into(),
            what.below.into(),
            horizon.as_deref().into(),
            after.into(),
            batch.into(),
        ];
        let row = self.0.row(sql, &parameters).await?;
        Ok(Erased { resume: row[0].text(), keys: row[1].required()?, bodies: row[2].required()? })
    }

    async fn obstacles(&self) -> Result<Vec<Obstacle>> {
        let rows = self.0.query("SELECT contract, problem FROM @schema@.obstacles()", &[]).await?;
        Ok(rows
            .iter()
            .map(|row| Obstacle { contract: row[0].text(), problem: row[1].string() })
            .collect())
    }

    async fn missing_triggers(&self) -> Result<Vec<String>> {
        let sql = "SELECT missing FROM @schema@.obstacles() WHERE missing IS NOT NULL";
        Ok(self.0.query(sql, &[]).await?.iter().map(|row| row[0].string()).collect())
    }

    async fn slots(&self, own: &str, fault: &str) -> Result<Vec<Slot>> {
        let slot = |row: &Row| {
            let own = row[1].number() == Some(1);
            let fault = row[3].text().filter(|_| own);
            Slot {
                name: row[0].string(),
                own,
                active: row[2].number() == Some(1),
                read_by_relay: row[6].number() == Some(1),
                delivers: own && fault.is_none(),
                lag_bytes: row[4].number(),
                horizon: row[5].number(),
                fault,
            }
        };
        let sql = include_str!("slots.sql").replace("@fault@", fault);
        Ok(self.0.query(&sql, &[own.into()]).await?.iter().map(slot).collect())
    }

    async fn await_delivery(&self, _: &str, slot: Option<&Slot>) -> Result {
        let sql = "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END::text";
        let end = self.0.row(sql, &[]).await?[0].string();
        let sql = "SELECT FROM pg_replication_slots WHERE slot_name = $1 AND confirmed_flush_lsn >= $2::pg_lsn";
        let parameters = [slot.map(|slot| &*slot.name).into(), end.as_str().into()];
        while self.0.query(sql, &parameters).await?.is_empty() {
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Ok(())
    }

    fn why_delivery_is_unknown(&self) -> &'static str {
        "the project has no replication slot, so its events may not have been sent; `eventpact relay` or debezium/setup.sql makes one"
    }

    async fn outboxes(&self) -> Result<Vec<String>> {
        // An outbox is known by the column `claim_uri` of its table `contracts`.
        let sql = "SELECT n.nspname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'claim_uri'
            WHERE c.relname = 'contracts' AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')";
        Ok(self.0.query(sql, &[]).await?.iter().map(|row| row[0].string()).collect())
    }

    async fn has_index(&self, table: Table<'_>, columns: &[String]) -> Result<bool> {
        let named = [table.name.into(), table.schema.into()];
        let rows = self.0.query(include_str!("indexes.sql"), &named).await?;
        Ok(any_index_serves(&rows, columns, str::eq))
    }

    async fn view(&self, view: Table<'_>) -> Result<Option<String>> {
        let sql = "SELECT format('CREATE OR REPLACE VIEW %I.%I AS %s', n.nspname, c.relname, pg_get_viewdef(c.oid))
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind = 'v' AND c.relname = $1 AND n.nspname = $2";
        let rows = self.0.query(sql, &[view.name.into(), view.schema.into()]).await?;
        Ok(rows.first().map(|row| row[0].string()))
    }

    async fn statistics(&self, table: Table<'_>) -> Result<Option<Statistics>> {
        let named = [table.name.into(), table.schema.into()];
        let row = self.0.row(include_str!("counters.sql"), &named).await?;
        let Some(rows) = row[0].number() else { return Ok(None) };
        let sql = "SELECT attname::text, (avg_width * (1 - null_frac))::float8 FROM pg_stats
            WHERE tablename = $1 AND schemaname = $2";
        let width = |row: &Row| Ok((row[0].string(), row[1].required()?));
        let widths = self.0.query(sql, &named).await?.iter().map(width).collect::<Result<_>>()?;
        Ok(Some(Statistics {
            rows,
            writes: row[1].required()?,
            updates: row[2].required()?,
            widths,
        }))
    }

    fn counts_writes(&self) -> bool {
        true
    }

    async fn counting_for(&self) -> Result<Option<f64>> {
        let sql = "SELECT extract(epoch FROM now() - stats_reset)::float8 FROM pg_stat_database
            WHERE datname = current_database()";
        Ok(self.0.row(sql, &[]).await?[0].number())
    }
}
