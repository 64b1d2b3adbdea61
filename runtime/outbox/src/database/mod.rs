//! The one layer through which SQL reaches an outbox, on any engine.
//!
//! On PostgreSQL every statement is unnamed, runs in a transaction and leaves nothing on its connection. Behind a
//! pooler such as PgBouncer, only a transaction keeps the server connection from preparing a statement to running it,
//! and the application may get that connection next.

mod cell;
mod driver;

pub use cell::{Cell, Parameter, Row};
pub use driver::{Borrowed, Connection, EachRow, Pool, Statement};

use driver::Start;
use eventpact_wire::stored::Engine;
use std::ops::ControlFlow;

/// Stands for the outbox's schema or prefix in a statement.
const SCHEMA: &str = "@schema@.";

/// A pool, and the name of an outbox in its database.
#[derive(Clone)]
pub struct Database {
    pool: Pool,
    schema: String,
    /// Whether transactions on PostgreSQL set `application_name`.
    announces: bool,
}

/// What a connection is taken for. The database's default isolation level never applies to a transaction.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// One statement, which commits by itself.
    Statement,
    /// A transaction that sees one moment, and blocks nobody.
    Snapshot,
    /// A transaction in which each statement sees all that has committed.
    Write,
    /// A script that may leave locks and settings behind, so the connection is closed afterwards.
    Disposable,
}

impl Database {
    /// `schema` is the project's `database.outbox.schema`.
    pub fn new(pool: impl Into<Pool>, schema: impl Into<String>) -> Self {
        Self { pool: pool.into(), schema: schema.into(), announces: false }
    }

    /// Shows as `eventpact` in PostgreSQL's `pg_stat_activity`. It is set for each transaction, since PgBouncer would
    /// pass a connection's own name on to the next client that has none.
    pub fn announced(self) -> Self {
        Self { announces: true, ..self }
    }

    /// Another outbox in the same database.
    pub fn with_schema(&self, schema: impl Into<String>) -> Self {
        Self { schema: schema.into(), ..self.clone() }
    }

    pub fn engine(&self) -> Engine {
        self.pool.engine()
    }

    pub fn schema(&self) -> &str {
        &self.schema
    }

    /// The one of three spellings that this engine takes.
    pub fn pick<T>(&self, postgres: T, mysql: T, sqlite: T) -> T {
        match self.engine() {
            Engine::Postgres => postgres,
            Engine::Mysql => mysql,
            Engine::Sqlite => sqlite,
        }
    }

    /// SQL for the time in UTC, as the outbox's tables hold it.
    pub fn now(&self) -> &'static str {
        let sqlite = "strftime('%Y-%m-%d %H:%M:%f', 'now')";
        self.pick("clock_timestamp() AT TIME ZONE 'UTC'", "utc_timestamp(6)", sqlite)
    }

    /// The full name of one of the outbox's tables or routines, as SQL.
    pub fn table(&self, name: &str) -> String {
        let schema = &*self.schema;
        let is_plain = schema.starts_with(|c: char| !c.is_ascii_digit())
            && schema.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match self.engine() {
            // Only the default is known to be no keyword.
            Engine::Postgres if schema == "eventpact" => format!("{schema}.{name}"),
            Engine::Postgres => format!("\"{}\".{name}", schema.replace('"', "\"\"")),
            Engine::Mysql | Engine::Sqlite if is_plain => format!("{schema}_{name}"),
            Engine::Mysql | Engine::Sqlite => format!("`{}_{name}`", schema.replace('`', "``")),
        }
    }

    pub async fn begin(&self, access: Access) -> sqlx::Result<Connection> {
        let postgres = |level| {
            let name =
                if self.announces { "; SET LOCAL application_name = 'eventpact'" } else { "" };
            // A client that stalls before it commits must not keep the application's writers waiting for its locks.
            format!(
                "BEGIN ISOLATION LEVEL {level}; SET LOCAL idle_in_transaction_session_timeout = '30s'{name}"
            )
        };
        let mysql = |level| format!("SET TRANSACTION ISOLATION LEVEL {level}; START TRANSACTION");
        let begin = match (self.engine(), access) {
            (_, Access::Disposable) => return self.pool.take(Start::Disposable).await,
            (Engine::Postgres, Access::Snapshot) => postgres("REPEATABLE READ READ ONLY"),
            (Engine::Postgres, Access::Statement | Access::Write) => postgres("READ COMMITTED"),
            (_, Access::Statement) => return self.pool.take(Start::Autocommit).await,
            (Engine::Mysql, Access::Snapshot) => mysql("REPEATABLE READ"),
            (Engine::Mysql, Access::Write) => mysql("READ COMMITTED"),
            (Engine::Sqlite, Access::Snapshot) => "BEGIN".into(),
            (Engine::Sqlite, Access::Write) => "BEGIN IMMEDIATE".into(),
        };
        self.pool.take(Start::Transaction(begin)).await
    }

    /// Runs one statement, shows `each` its rows as they arrive, and returns how many rows it changed.
    ///
    /// In `sql`, `@schema@.name` is a table or routine of the outbox. Unless it is for PostgreSQL alone, it must use
    /// `$1`, `$2` and so on once each, in that order.
    pub async fn run(
        &self,
        access: Access,
        sql: &str,
        parameters: &[Parameter<'_>],
        each: EachRow<'_>,
    ) -> sqlx::Result<u64> {
        let statement = Statement::new(self.spelled(sql, parameters.len()), parameters);
        let mut connection = self.begin(access).await?;
        let result = connection.run(statement, each).await;
        connection.finish(result).await
    }

    /// As [`Self::run`], and collects the rows.
    pub async fn rows(
        &self,
        access: Access,
        sql: &str,
        parameters: &[Parameter<'_>],
    ) -> sqlx::Result<Vec<Row>> {
        let mut rows = Vec::new();
        let mut keep = |row| {
            rows.push(row);
            ControlFlow::Continue(())
        };
        self.run(access, sql, parameters, &mut keep).await?;
        Ok(rows)
    }

    /// The rows of a statement that commits by itself.
    pub async fn query(&self, sql: &str, parameters: &[Parameter<'_>]) -> sqlx::Result<Vec<Row>> {
        self.rows(Access::Statement, sql, parameters).await
    }

    /// As [`Self::query`], for a statement that returns one row.
    pub async fn row(&self, sql: &str, parameters: &[Parameter<'_>]) -> sqlx::Result<Row> {
        self.query(sql, parameters).await?.pop().ok_or(sqlx::Error::RowNotFound)
    }

    /// As [`Self::query`], and returns how many rows the statement changed.
    pub async fn execute(&self, sql: &str, parameters: &[Parameter<'_>]) -> sqlx::Result<u64> {
        self.run(Access::Statement, sql, parameters, &mut |_| ControlFlow::Continue(())).await
    }

    pub async fn close(&self) {
        self.pool.close().await
    }

    /// SQL as [`Self::run`] takes it, in this engine's spelling.
    pub fn spelled(&self, sql: &str, parameters: usize) -> String {
        let unnumbered = self.pick(0, parameters, parameters);
        let sql =
            (1..=unnumbered).fold(sql.to_owned(), |sql, n| sql.replacen(&format!("${n}"), "?", 1));
        let mut pieces = sql.split(SCHEMA);
        let mut spelled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            spelled += &self.table(&piece[..piece.len() - rest.len()]);
            spelled += rest;
        }
        spelled
    }
}

/// A pool's own `Debug` shows its password.
impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}({})", self.engine(), self.schema)
    }
}
