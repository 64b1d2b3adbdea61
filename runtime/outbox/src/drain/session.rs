//! One transaction of a drain on MySQL, MariaDB or SQLite, and the statements that those engines spell differently.

pub use crate::database::{Access, Cell, Row};

use super::{Error, Result};
use crate::database::{Connection, Database, Parameter, Statement};
use eventpact_wire::stored;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// The engines whose events are built here. PostgreSQL builds its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    /// MariaDB too.
    Mysql,
    Sqlite,
}

impl Engine {
    /// A literal that means the same in every session.
    pub fn text(self, text: &str) -> String {
        match self {
            Self::Mysql => format!("_utf8mb4 x'{}'", hex::encode(text)),
            Self::Sqlite if text.contains('\0') => {
                format!("CAST(x'{}' AS TEXT)", hex::encode(text))
            }
            Self::Sqlite => format!("'{}'", text.replace('\'', "''")),
        }
    }

    pub fn pick<T>(self, mysql: T, sqlite: T) -> T {
        if self == Self::Mysql { mysql } else { sqlite }
    }
}

pub fn blob(bytes: &[u8]) -> String {
    format!("x'{}'", hex::encode(bytes))
}

/// Dropping it rolls back.
pub struct Session {
    connection: Connection,
    pub engine: Engine,
    /// What the names of the outbox's tables start with.
    pub prefix: String,
    now: &'static str,
    writing_since: Option<Instant>,
}

impl Session {
    pub async fn begin(database: &Database, access: Access) -> Result<Self> {
        let prefix = database.schema().to_owned();
        if !prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Error::refused(format!(
                "`{prefix}` is not the name of an outbox's schema"
            )));
        }
        let engine = match database.engine() {
            stored::Engine::Postgres => return Err(Error::refused("PostgreSQL does this in SQL")),
            stored::Engine::Mysql => Engine::Mysql,
            stored::Engine::Sqlite => Engine::Sqlite,
        };
        let connection = database.begin(access).await?;
        let locks_file = access == Access::Write && engine == Engine::Sqlite;
        let writing_since = locks_file.then(Instant::now);
        Ok(Self { connection, engine, prefix, now: database.now(), writing_since })
    }

    pub async fn commit(self) -> Result {
        self.connection.commit().await?;
        // SQLite's other writers poll for the lock, so batches with no gap between them would starve them.
        let held = self.writing_since.map(|since| since.elapsed()).unwrap_or_default();
        if held > Duration::from_millis(10) {
            tokio::time::sleep(held / 4).await;
        }
        Ok(())
    }

    pub async fn execute(&mut self, sql: String) -> Result {
        self.rows(sql).await.map(drop)
    }

    pub async fn rows(&mut self, sql: String) -> Result<Vec<Row>> {
        Ok(self.rows_within(sql, usize::MAX).await?.unwrap_or_default())
    }

    /// The first cell of each row.
    pub async fn texts(&mut self, sql: String) -> Result<Vec<String>> {
        Ok(self.rows(sql).await?.iter().filter_map(|row| row[0].text()).collect())
    }

    /// The first cell, or 0 if that is null.
    pub async fn number(&mut self, sql: String) -> Result<i64> {
        Ok(self.rows(sql).await?.first().and_then(|row| row[0].number()).unwrap_or(0))
    }

    /// `None` if the rows take more bytes than `room`.
    pub async fn rows_within(&mut self, sql: String, room: usize) -> Result<Option<Vec<Row>>> {
        self.fetch(Statement::script(sql), room).await
    }

    /// The same for any statement.
    pub async fn fetch(
        &mut self,
        statement: Statement<'_>,
        room: usize,
    ) -> Result<Option<Vec<Row>>> {
        let (mut rows, mut size) = (Vec::new(), 0);
        let mut keep = |row: Row| {
            size += row.iter().map(Cell::size).sum::<usize>();
            rows.push(row);
            if size > room { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.connection.run(statement, &mut keep).await?;
        Ok((size <= room).then_some(rows))
    }

    /// Adds rows to one of the outbox's tables, in order. Where a row has the `key` of another, `updated` replace its
    /// columns. A last column `created_at` has no cell: it is the database's time.
    pub async fn put(
        &mut self,
        table: &str,
        (key, updated): (&[&str], &[&str]),
        mut rows: Vec<Row>,
    ) -> Result {
        const BYTES: usize = 1 << 19;
        let quoted = |names: &[&str]| format!("`{}`", names.join("`, `"));
        let engine = self.engine;
        let set = |name: &&str| {
            engine.pick(
                format!("`{name}` = VALUES(`{name}`)"),
                format!("`{name}` = excluded.`{name}`"),
            )
        };
        let set = updated.iter().map(set).collect::<Vec<_>>().join(", ");
        let conflict = match engine {
            _ if key.is_empty() => String::new(),
            Engine::Mysql => format!("ON DUPLICATE KEY UPDATE {set}"),
            Engine::Sqlite => format!("ON CONFLICT ({}) DO UPDATE SET {set}", quoted(key)),
        };
        let columns = [key, updated].concat();
        let head = format!("INSERT INTO {}_{table} ({}) VALUES", self.prefix, quoted(&columns));
        let marks = columns.iter().map(|name| if *name == "created_at" { self.now } else { "?" });
        let marks = format!("({})", marks.collect::<Vec<_>>().join(", "));
        while !rows.is_empty() {
            let mut size = 0;
            let fits = |row: &&Row| {
                size += row.iter().map(Cell::size).sum::<usize>();
                size <= BYTES
            };
            let count = rows.iter().take(250).take_while(fits).count().max(1);
            let sql = format!("{head} {} {conflict}", vec![&*marks; count].join(", "));
            let cells: Row = rows.drain(..count).flatten().collect();
            let parameters = Vec::from_iter(cells.iter().map(parameter));
            let statement = Statement::new(sql, &parameters).cached(count == 1);
            self.connection.execute(statement).await?;
        }
        Ok(())
    }

    /// Deletes the rows that meet `scope` and have one of these literals in `column`, which completes a primary key.
    pub async fn delete(
        &mut self,
        table: &str,
        scope: &str,
        column: &str,
        values: &[String],
    ) -> Result {
        let head = format!("DELETE FROM {}_{table} WHERE {scope} AND `{column}`", self.prefix);
        for values in values.chunks(500) {
            // For a list InnoDB may scan, and then wait for rows that other transactions have not committed.
            let each = |value: &String| format!("{head} = {value}");
            let sql = match self.engine {
                Engine::Mysql => values.iter().map(each).collect::<Vec<_>>().join(";"),
                Engine::Sqlite => format!("{head} IN ({})", values.join(", ")),
            };
            self.execute(sql).await?;
        }
        Ok(())
    }
}

fn parameter(cell: &Cell) -> Parameter<'_> {
    match cell {
        Cell::Null => Parameter::Text(None),
        Cell::Real(number) => Parameter::Real(*number),
        Cell::Integer(number) => Parameter::Integer(*number),
        Cell::Text(bytes) => {
            str::from_utf8(bytes).map_or(Parameter::Bytes(Some(bytes)), Into::into)
        }
        Cell::Blob(bytes) => Parameter::Bytes(Some(bytes)),
    }
}
