//! The operations on MySQL, MariaDB and SQLite, where triggers only queue changes and a drain does the work.

mod obstacles;
mod script;

use super::status::any_index_serves;
use super::{
    Backfilled, Drained, EachCurrent, Erased, Erasure, Fault, Installed, LOOK_EVERY, Obstacle,
    Operations, Owner, Result, Server, Slot, Statistics, Sweep, Table, Verified,
};
use crate::database::{Access, Database, Parameter, Row};
use crate::drain::catalog::{self, Lookout};
use crate::drain::installed::{self, Installation};
use crate::drain::session::Session;
use crate::drain::sweeps::{self, Phase, Stored, Sweeper};
use crate::drain::{self, chunks, current, erase, loans};
use async_trait::async_trait;
use eventpact_wire::stored::Engine;
use obstacles::Obstacles;
use tokio::sync::Mutex;

pub struct DrainedEngine {
    database: Database,
    /// Checked when the contracts are read. The scripts check it themselves, and may have to mend a half-finished
    /// install first.
    owner: Option<Owner>,
    lookout: Mutex<Lookout>,
}

impl DrainedEngine {
    pub fn new(database: Database, owner: Option<Owner>) -> Self {
        Self { database, owner, lookout: Mutex::default() }
    }

    fn is_mysql(&self) -> bool {
        self.database.engine() == Engine::Mysql
    }

    fn pick<T>(&self, mysql: T, sqlite: T) -> T {
        if self.is_mysql() { mysql } else { sqlite }
    }

    async fn texts(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<String>> {
        Ok(self.database.query(sql, parameters).await?.iter().map(|row| row[0].string()).collect())
    }

    /// Projects may share a namespace, so an outbox that has contracts must also have one of the owner's.
    async fn check(&self, owner: &Owner, contracts: &[Installed]) -> Result {
        let row = self.database.row("SELECT namespace FROM @schema@.installation", &[]).await?;
        let (namespace, names) =
            (row[0].string(), Vec::from_iter(contracts.iter().map(|it| &*it.contract)));
        let is_own =
            |name: &&str| owner.contracts.iter().any(|own| name.split('@').next() == Some(own));
        if namespace == owner.namespace && (names.is_empty() || names.iter().any(is_own)) {
            return Ok(());
        }
        Err(Fault::refused(format!(
            "the tables {}_* belong to another project (namespace {namespace}; contracts: {})",
            self.database.schema(),
            names.join(", ")
        )))
    }
}

#[async_trait]
impl Operations for DrainedEngine {
    fn database(&self) -> &Database {
        &self.database
    }

    async fn server(&self) -> Result<Server> {
        if !self.is_mysql() {
            return Ok(Server { product: "SQLite", dialect: "sqlite" });
        }
        Ok(match self.texts("SELECT version()", &[]).await?.concat().contains("MariaDB") {
            true => Server { product: "MariaDB", dialect: "mariadb" },
            false => Server { product: "MySQL", dialect: "mysql" },
        })
    }

    fn always_queues(&self) -> bool {
        true
    }

    async fn run_script(&self, script: &str) -> Result {
        if self.is_mysql() {
            script::run(&self.database, script).await?;
        } else {
            let mut session = Session::begin(&self.database, Access::Write).await?;
            session.execute(script.into()).await.map_err(drain::Error::of_script)?;
            session.commit().await?;
        }
        Ok(catalog::look(&self.database).await?)
    }

    async fn has_tables(&self) -> Result<bool> {
        let sql = self.pick(
            "SELECT 1 FROM information_schema.tables WHERE table_schema = database() AND table_name = '@schema@.installation'",
            "SELECT 1 FROM sqlite_master WHERE name = '@schema@.installation'",
        );
        Ok(!self.database.query(sql, &[]).await?.is_empty())
    }

    async fn contracts(&self) -> Result<Vec<Installed>> {
        let sql = format!(
            "SELECT c.contract, c.capture, c.digest, c.value_schema, c.key_schema, v.id, k.id, c.claim_uri {} \
             ORDER BY c.contract",
            installed::with_ids(self.database.schema())
        );
        let contracts =
            Vec::from_iter(self.database.query(&sql, &[]).await?.iter().map(Installed::read));
        if let Some(owner) = &self.owner {
            self.check(owner, &contracts).await?;
        }
        Ok(contracts)
    }

    async fn bind(&self, contract: &str, digest: &str, id: u32) -> Result {
        let mut session = Session::begin(&self.database, Access::Write).await?;
        let lends = Installation::lock_any_layout(&mut session).await?.current().is_ok();
        let [prefix, own, schema] =
            [session.prefix.clone(), session.engine.text(contract), session.engine.text(digest)];
        // A replaced row has no lender.
        let sql = format!(
            "REPLACE INTO {prefix}_bindings (contract, `schema`, id) VALUES ({own}, {schema}, {id})"
        );
        session.execute(sql).await?;
        if lends {
            loans::follow(&mut session).await?;
        }
        session.commit().await?;
        Ok(catalog::look(&self.database).await?)
    }

    async fn await_log(&self) -> Result<bool> {
        Ok(true)
    }

    async fn count_rows(&self, contract: &str) -> Result<u64> {
        Ok(chunks::count_rows(&self.database, contract).await?)
    }

    async fn drain(&self, batch: u32) -> Result<Drained> {
        Ok(drain::step(&self.database, batch, &mut *self.lookout.lock().await).await?)
    }

    async fn sweeps(&self) -> Result<Vec<Sweep>> {
        let sql = "SELECT stamp, resume, contract FROM @schema@.backfills ORDER BY contract";
        let sweep = |row: &Row| {
            let Stored { cause, by, phase, started, rows, .. } = Stored::parse(row);
            let (held, resend) = (by == Sweeper::Backfill, phase != Phase::Compare);
            Sweep { contract: row[2].string(), cause, held, started, resend, rows }
        };
        Ok(self.database.query(sql, &[]).await?.iter().map(sweep).collect())
    }

    async fn start_sweep(&self, contract: &str, resend: bool) -> Result {
        Ok(sweeps::start(&self.database, contract, resend).await?)
    }

    async fn sweep(&self, contract: &str, batch: u32) -> Result<Backfilled> {
        Ok(sweeps::advance(&self.database, contract, batch).await?)
    }

    async fn verify(&self, contract: &str, after: Option<&str>, batch: u32) -> Result<Verified> {
        if after.is_none() {
            let mut blocking = obstacles::find(&self.database).await?.blocking.into_iter();
            let applies = |it: &Obstacle| it.contract.as_ref().is_none_or(|own| own == contract);
            if let Some(obstacle) = blocking.find(applies) {
                return Err(Fault::refused(obstacle.problem));
            }
        }
        Ok(chunks::verify(&self.database, contract, after, batch).await?)
    }

    async fn current(&self, contracts: &[&str], each: EachCurrent<'_>) -> Result {
        Ok(current::walk(&self.database, contracts, each).await?)
    }

    async fn erase(
        &self,
        contract: &str,
        what: Erasure,
        after: Option<&str>,
        batch: u32,
    ) -> Result<Erased> {
        Ok(erase::erase(&self.database, contract, what, after, batch).await?)
    }

    async fn obstacles(&self) -> Result<Vec<Obstacle>> {
        let Obstacles { blocking, others, .. } = obstacles::find(&self.database).await?;
        Ok(blocking.into_iter().chain(others).collect())
    }

    async fn missing_triggers(&self) -> Result<Vec<String>> {
        Ok(obstacles::find(&self.database).await?.missing_triggers)
    }

    async fn slots(&self, _: &str, _: &str) -> Result<Vec<Slot>> {
        Ok(Vec::new())
    }

    async fn await_delivery(&self, contract: &str, _: Option<&Slot>) -> Result {
        let sql = "SELECT coalesce(max(o.position), 0) FROM @schema@.outbox o";
        let last: i64 = self.database.row(sql, &[]).await?[0].required()?;
        let sql =
            "SELECT 1 FROM @schema@.outbox o WHERE o.contract = $1 AND o.position <= $2 LIMIT 1";
        while !self.database.query(sql, &[contract.into(), last.into()]).await?.is_empty() {
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Ok(())
    }

    fn why_delivery_is_unknown(&self) -> &'static str {
        self.pick(
            "this server does not know how far a connector has read, and one that has never run needs these rows",
            "SQLite does not know which events have been read",
        )
    }

    async fn outboxes(&self) -> Result<Vec<String>> {
        // An outbox is known by the column `claim_uri` of its table `contracts`.
        let sql = self.pick(
            "SELECT left(table_name, char_length(table_name) - 10) FROM information_schema.columns
             WHERE table_schema = database() AND column_name = 'claim_uri' AND right(table_name, 10) = '_contracts'",
            "SELECT substr(name, 1, length(name) - 10) FROM sqlite_master
             WHERE type = 'table' AND name GLOB '*_contracts' AND instr(sql, 'claim_uri')",
        );
        self.texts(sql, &[]).await
    }

    async fn has_index(&self, table: Table<'_>, columns: &[String]) -> Result<bool> {
        let sql = self.pick(
            "SELECT index_name, column_name, NULL FROM information_schema.statistics
             WHERE table_schema = database() AND table_name = $1 AND index_type IN ('BTREE', 'HASH')
             ORDER BY index_name, seq_in_index",
            // An INTEGER PRIMARY KEY is in no list of indexes.
            "WITH t (name) AS (SELECT $1)
             SELECT l.name, c.name, (SELECT m.sql FROM sqlite_master m
               WHERE l.partial AND m.type = 'index' AND m.name = l.name), c.seqno
             FROM t, pragma_index_list(t.name) l, pragma_index_info(l.name) c
             UNION ALL SELECT '', c.name, NULL, c.pk FROM t, pragma_table_info(t.name) c WHERE c.pk > 0 ORDER BY 1, 4",
        );
        let rows = self.database.query(sql, &[table.name.into()]).await?;
        Ok(any_index_serves(&rows, columns, str::eq_ignore_ascii_case))
    }

    async fn view(&self, view: Table<'_>) -> Result<Option<String>> {
        let sql = self.pick(
            "SELECT table_name FROM information_schema.views
             WHERE table_schema = database() AND table_name = $1 AND view_definition <> ''",
            "SELECT sql FROM sqlite_master WHERE type = 'view' AND name = $1 COLLATE NOCASE",
        );
        match self.texts(sql, &[view.name.into()]).await?.pop() {
            // MySQL's catalog lacks the names that a view gives its columns.
            Some(name) if self.is_mysql() => {
                let show = format!("SHOW CREATE VIEW `{}`", name.replace('`', "``"));
                Ok(Some(self.database.row(&show, &[]).await?[1].string()))
            }
            found => Ok(found),
        }
    }

    async fn statistics(&self, table: Table<'_>) -> Result<Option<Statistics>> {
        let row = if self.is_mysql() {
            let sql = "SELECT CAST(max(table_rows) AS SIGNED) FROM information_schema.tables
                WHERE table_schema = database() AND table_name = $1";
            self.database.row(sql, &[table.name.into()]).await?
        } else {
            let sql = format!("SELECT count(*) FROM \"{}\"", table.name.replace('"', "\"\""));
            self.database.row(&sql, &[]).await?
        };
        Ok(row[0].number().map(|rows| Statistics { rows, ..Statistics::default() }))
    }

    fn counts_writes(&self) -> bool {
        false
    }

    async fn counting_for(&self) -> Result<Option<f64>> {
        Ok(None)
    }
}
