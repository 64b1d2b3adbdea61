//! The only code that is generic over sqlx's drivers, which are slow to compile. Every statement goes through [`run`].

use super::{Cell, Parameter, Row};
use eventpact_wire::stored::Engine;
use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Either, Executor, Row as _, Transaction, TypeInfo, ValueRef};
use std::future::poll_fn;
use std::ops::ControlFlow;

/// A pool of one of the drivers whose feature is on. Each converts with `into()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Pool {
    /// PostgreSQL.
    #[cfg(feature = "sqlx-postgres")]
    Postgres(sqlx::PgPool),
    /// MySQL or MariaDB.
    #[cfg(feature = "sqlx-mysql")]
    MySql(sqlx::MySqlPool),
    /// SQLite.
    #[cfg(feature = "sqlx-sqlite")]
    Sqlite(sqlx::SqlitePool),
}

/// A connection that somebody else holds, such as that of an application's transaction.
pub enum Borrowed<'a> {
    #[cfg(feature = "sqlx-postgres")]
    Postgres(&'a mut sqlx::PgConnection),
    #[cfg(feature = "sqlx-mysql")]
    MySql(&'a mut sqlx::MySqlConnection),
    #[cfg(feature = "sqlx-sqlite")]
    Sqlite(&'a mut sqlx::SqliteConnection),
}

/// A connection, most often taken from a pool. Dropping it rolls back.
pub struct Connection(Taken);

enum Taken {
    #[cfg(feature = "sqlx-postgres")]
    Postgres(Held<sqlx::Postgres>),
    #[cfg(feature = "sqlx-mysql")]
    MySql(Held<sqlx::MySql>),
    #[cfg(feature = "sqlx-sqlite")]
    Sqlite(Held<sqlx::Sqlite>),
}

/// Matches an enum that has a variant for each driver. `$into` names another, whose same variant takes the result.
macro_rules! each_driver {
    ($value:expr, $from:ident($inner:pat) => $into:ident: $body:expr) => {
        match $value {
            #[cfg(feature = "sqlx-postgres")]
            $from::Postgres($inner) => $into::Postgres($body),
            #[cfg(feature = "sqlx-mysql")]
            $from::MySql($inner) => $into::MySql($body),
            #[cfg(feature = "sqlx-sqlite")]
            $from::Sqlite($inner) => $into::Sqlite($body),
        }
    };
    ($value:expr, $from:ident($inner:pat) => $body:expr) => {
        match $value {
            #[cfg(feature = "sqlx-postgres")]
            $from::Postgres($inner) => $body,
            #[cfg(feature = "sqlx-mysql")]
            $from::MySql($inner) => $body,
            #[cfg(feature = "sqlx-sqlite")]
            $from::Sqlite($inner) => $body,
        }
    };
}

macro_rules! conversions {
    ($feature:literal, $variant:ident, $connection:ident) => {
        #[cfg(feature = $feature)]
        impl From<sqlx::Pool<sqlx::$variant>> for Pool {
            fn from(pool: sqlx::Pool<sqlx::$variant>) -> Self {
                Self::$variant(pool)
            }
        }

        #[cfg(feature = $feature)]
        impl From<sqlx::$connection> for Connection {
            fn from(connection: sqlx::$connection) -> Self {
                Self(Taken::$variant(Held::Alone(connection)))
            }
        }
    };
}
conversions!("sqlx-postgres", Postgres, PgConnection);
conversions!("sqlx-mysql", MySql, MySqlConnection);
conversions!("sqlx-sqlite", Sqlite, SqliteConnection);

impl Pool {
    pub(super) fn engine(&self) -> Engine {
        match self {
            #[cfg(feature = "sqlx-postgres")]
            Self::Postgres(_) => Engine::Postgres,
            #[cfg(feature = "sqlx-mysql")]
            Self::MySql(_) => Engine::Mysql,
            #[cfg(feature = "sqlx-sqlite")]
            Self::Sqlite(_) => Engine::Sqlite,
        }
    }

    pub(super) async fn take(&self, start: Start) -> sqlx::Result<Connection> {
        Ok(Connection(each_driver!(self, Pool(pool) => Taken: Held::take(pool, start).await?)))
    }

    pub(super) async fn close(&self) {
        each_driver!(self, Pool(pool) => pool.close().await)
    }
}

/// How a connection is taken from its pool.
pub(super) enum Start {
    /// In a transaction that this SQL begins.
    Transaction(String),
    Autocommit,
    /// In autocommit, and never to be returned.
    Disposable,
}

enum Held<D: sqlx::Database> {
    Transaction(Transaction<'static, D>),
    Autocommit(PoolConnection<D>),
    Disposable(PoolConnection<D>),
    /// Of no pool.
    Alone(D::Connection),
}

impl<D: sqlx::Database> Held<D> {
    async fn take(pool: &sqlx::Pool<D>, start: Start) -> sqlx::Result<Self> {
        if let Start::Transaction(begin) = start {
            return Ok(Self::Transaction(pool.begin_with(AssertSqlSafe(begin)).await?));
        }
        let mut connection = pool.acquire().await?;
        if matches!(start, Start::Autocommit) {
            return Ok(Self::Autocommit(connection));
        }
        connection.close_on_drop();
        Ok(Self::Disposable(connection))
    }

    fn connection(&mut self) -> &mut D::Connection {
        match self {
            Self::Transaction(transaction) => transaction,
            Self::Autocommit(connection) | Self::Disposable(connection) => connection,
            Self::Alone(connection) => connection,
        }
    }

    async fn end(self, commit: bool) -> sqlx::Result<()> {
        match self {
            Self::Transaction(transaction) if commit => transaction.commit().await,
            Self::Transaction(transaction) => transaction.rollback().await,
            Self::Autocommit(_) => Ok(()),
            Self::Disposable(connection) => connection.close().await,
            Self::Alone(connection) => sqlx::Connection::close(connection).await,
        }
    }
}

impl Connection {
    /// Shows `each` the rows as they arrive, and returns how many rows the statement changed.
    pub async fn run(&mut self, statement: Statement<'_>, each: EachRow<'_>) -> sqlx::Result<u64> {
        run(self.borrowed(), statement, each).await
    }

    /// As [`Self::run`], and ignores the rows.
    pub async fn execute(&mut self, statement: Statement<'_>) -> sqlx::Result<u64> {
        self.borrowed().execute(statement).await
    }

    /// The rows of a script.
    pub async fn rows(&mut self, script: impl Into<String>) -> sqlx::Result<Vec<Row>> {
        let mut rows = Vec::new();
        let mut keep = |row| {
            rows.push(row);
            ControlFlow::Continue(())
        };
        self.run(Statement::script(script), &mut keep).await?;
        Ok(rows)
    }

    pub fn engine(&self) -> Engine {
        match self.0 {
            #[cfg(feature = "sqlx-postgres")]
            Taken::Postgres(_) => Engine::Postgres,
            #[cfg(feature = "sqlx-mysql")]
            Taken::MySql(_) => Engine::Mysql,
            #[cfg(feature = "sqlx-sqlite")]
            Taken::Sqlite(_) => Engine::Sqlite,
        }
    }

    pub async fn commit(self) -> sqlx::Result<()> {
        self.end(true).await
    }

    /// Commits after a success, and rolls back after a failure. A pooler throws away the server connection of a client
    /// that leaves inside a transaction.
    pub async fn finish<T, E: From<sqlx::Error>>(self, result: Result<T, E>) -> Result<T, E> {
        let ended = self.end(result.is_ok()).await;
        let value = result?;
        ended?;
        Ok(value)
    }

    async fn end(self, commit: bool) -> sqlx::Result<()> {
        each_driver!(self.0, Taken(held) => held.end(commit).await)
    }

    fn borrowed(&mut self) -> Borrowed<'_> {
        each_driver!(&mut self.0, Taken(held) => Borrowed: held.connection())
    }
}

impl Borrowed<'_> {
    /// Returns how many rows the statement changed.
    pub async fn execute(self, statement: Statement<'_>) -> sqlx::Result<u64> {
        run(self, statement, &mut |_| ControlFlow::Continue(())).await
    }
}

/// SQL in its engine's own spelling.
pub struct Statement<'a> {
    sql: String,
    /// `None` for a script.
    parameters: Option<&'a [Parameter<'a>]>,
    cached: bool,
}

impl<'a> Statement<'a> {
    /// One statement, which is prepared.
    pub fn new(sql: String, parameters: &'a [Parameter<'a>]) -> Self {
        Self { sql, parameters: Some(parameters), cached: true }
    }

    /// Any number of statements, which are sent as they are.
    pub fn script(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), parameters: None, cached: false }
    }

    /// Whether the connection keeps it prepared. On PostgreSQL it never does: a named statement would stay on a server
    /// connection that a pooler gives to others.
    pub fn cached(self, cached: bool) -> Self {
        Self { cached, ..self }
    }
}

pub type EachRow<'a> = &'a mut (dyn FnMut(Row) -> ControlFlow<()> + Send);

async fn run(
    connection: Borrowed<'_>,
    Statement { sql, parameters, cached }: Statement<'_>,
    each: EachRow<'_>,
) -> sqlx::Result<u64> {
    #[cfg(feature = "sqlx-postgres")]
    let cached = cached && !matches!(connection, Borrowed::Postgres(_));
    let (sql, mut changed) = (AssertSqlSafe(sql), 0);
    each_driver!(connection, Borrowed(connection) => {
        let mut stream = match parameters {
            None => connection.fetch_many(sqlx::raw_sql(sql)),
            Some(parameters) => {
                let query = sqlx::query(sql).persistent(cached);
                connection.fetch_many(parameters.iter().fold(query, |query, it| match *it {
                    Parameter::Text(text) => query.bind(text),
                    Parameter::Bytes(bytes) => query.bind(bytes),
                    Parameter::Integer(number) => query.bind(number),
                    Parameter::Real(number) => query.bind(number),
                }))
            }
        };
        while let Some(item) = poll_fn(|context| stream.as_mut().poll_next(context)).await {
            match item? {
                Either::Left(done) => changed += done.rows_affected(),
                Either::Right(row) => {
                    let cells = (0..row.len()).map(|index| row.cell(index, parameters.is_some()));
                    if each(cells.collect::<sqlx::Result<Row>>()?).is_break() {
                        break;
                    }
                }
            }
        }
    });
    Ok(changed)
}

trait Cells {
    fn cell(&self, index: usize, prepared: bool) -> sqlx::Result<Cell>;
}

/// A column of any other type must be cast to text, since the driver receives its binary form.
#[cfg(feature = "sqlx-postgres")]
impl Cells for sqlx::postgres::PgRow {
    fn cell(&self, index: usize, _: bool) -> sqlx::Result<Cell> {
        let value = self.try_get_raw(index)?;
        Ok(match value.type_info().name() {
            _ if value.is_null() => Cell::Null,
            "BOOL" => Cell::Integer(self.try_get_unchecked::<bool, _>(index)?.into()),
            "INT2" | "INT4" | "INT8" => Cell::Integer(self.try_get_unchecked(index)?),
            "FLOAT8" => Cell::Real(self.try_get_unchecked(index)?),
            "BYTEA" => Cell::Blob(self.try_get_unchecked(index)?),
            _ => Cell::Text(value.as_bytes().map_err(sqlx::Error::Decode)?.into()),
        })
    }
}

/// Only a prepared statement has binary numbers. The driver cannot tell text with a binary collation from bytes.
#[cfg(feature = "sqlx-mysql")]
impl Cells for sqlx::mysql::MySqlRow {
    fn cell(&self, index: usize, prepared: bool) -> sqlx::Result<Cell> {
        if prepared {
            let value = self.try_get_raw(index)?;
            match value.type_info().name() {
                _ if value.is_null() => return Ok(Cell::Null),
                "DOUBLE" => return self.try_get_unchecked(index).map(Cell::Real),
                name if name.ends_with("INT UNSIGNED") => {
                    let number: u64 = self.try_get_unchecked(index)?;
                    return Ok(Cell::from(&*number.to_string()));
                }
                name if name.ends_with("INT") || name == "BOOLEAN" => {
                    return self.try_get_unchecked(index).map(Cell::Integer);
                }
                _ => {}
            }
        }
        Ok(self.try_get_unchecked::<Option<Vec<u8>>, _>(index)?.map_or(Cell::Null, Cell::Text))
    }
}

#[cfg(feature = "sqlx-sqlite")]
impl Cells for sqlx::sqlite::SqliteRow {
    fn cell(&self, index: usize, _: bool) -> sqlx::Result<Cell> {
        let value = self.try_get_raw(index)?;
        // Of a value that is not null, this is the stored type and not the declared one.
        Ok(match value.type_info().name() {
            _ if value.is_null() => Cell::Null,
            "INTEGER" => Cell::Integer(self.try_get_unchecked(index)?),
            "REAL" => Cell::Real(self.try_get_unchecked(index)?),
            "TEXT" => Cell::Text(self.try_get_unchecked(index)?),
            _ => Cell::Blob(self.try_get_unchecked(index)?),
        })
    }
}
