//! Everything that is generated for a database, a stream processor or Kafka, with a folder for each.
//!
//! | Output | Entry | Engines |
//! |---|---|---|
//! | `sql/` | [`outbox`] | [`postgres`] builds an event's bytes itself; `mysql` and `sqlite` leave that to a drain, and share `drained` |
//! | `flink/`, `ksqldb/` | [`joiner`] | `flink`, `ksqldb` |
//! | `debezium/` | [`debezium`] | |
//! | `kafka/` | [`kafka`] | |
//!
//! `edges` decides which change leads to which event, and [`expression`] prints rows and expressions. Neither knows an
//! engine: a [`Dialect`] spells what engines spell differently.
//!
//! No compatibility promise covers this crate: use `eventpact-codegen`.

pub mod debezium;
mod deployment;
mod drained;
mod edges;
pub mod expression;
mod flink;
pub mod joiner;
pub mod kafka;
mod ksqldb;
mod mysql;
mod names;
pub mod outbox;
pub mod postgres;
pub mod preview;
mod sqlite;
mod template;
mod text;

pub use deployment::Deployment;

use eventpact_model::database::{ColumnType, TableName};
use eventpact_model::plan::{Expr, Order};

/// Each method takes SQL that needs no parentheses as an operand, and returns the same.
pub trait Dialect {
    fn identifier(&self, name: &str) -> String;

    /// `text` is that of an [`ExprKind::Literal`](eventpact_model::plan::ExprKind::Literal), and `None` is null.
    fn literal(&self, text: Option<&str>, ty: &ColumnType) -> String;

    fn cast(&self, value: &str, from: &ColumnType, to: &ColumnType) -> String;

    /// An operator, a function or a part of a time, over its [operands](Expr::operands).
    fn operation(&self, expr: &Expr, operands: &[String]) -> String;

    /// One item of an `ORDER BY`.
    fn order(&self, value: &str, order: &Order) -> String;

    fn column(&self, _table: &TableName, name: &str) -> String {
        self.identifier(name)
    }

    fn table(&self, table: &TableName) -> String {
        self.qualified(table)
    }

    /// A table's own name, after its schema's.
    fn qualified(&self, table: &TableName) -> String {
        let parts: Vec<String> =
            table.schema.iter().chain([&table.name]).map(|part| self.identifier(part)).collect();
        parts.join(".")
    }
}
