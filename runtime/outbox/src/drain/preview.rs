//! Computes every key's state as a drain would, from a plan that is not installed.

use super::event::state::{Fetched, Mapper};
use super::installed::Contract;
use super::session::{Cell, Engine};
use super::violation::Violation;
use super::{Error, Result};
use crate::database::Connection;
use eventpact_wire::stored;
use serde_json::Value;

pub struct Previewed {
    pub key: String,
    /// The texts of the root row's key columns.
    pub source: Vec<String>,
    /// The state, or why the row cannot become an event.
    pub value: std::result::Result<Value, String>,
}

/// It holds all rows in memory. Without `checks`, the contract's types and limits are not applied.
pub async fn preview(
    connection: &mut Connection,
    plan: &str,
    checks: bool,
) -> Result<Vec<Previewed>> {
    let is_sqlite = connection.engine() == stored::Engine::Sqlite;
    let plan = serde_json::from_str(plan).map_err(|error| Error::refused(error.to_string()))?;
    let contract = &Contract::bare(if is_sqlite { Engine::Sqlite } else { Engine::Mysql }, plan);
    let parts = contract.plan.relations.iter().map(|it| format!("{}1 = 1{}", it.rows.0, it.rows.1));
    let fetched =
        Fetched::new(contract, connection.rows(Vec::from_iter(parts).join("\nUNION ALL ")).await?);
    let mapper = Mapper { contract, fetched: &fetched, reason: contract.reason(None) };
    let checked = |state: Value| {
        if checks { contract.build(state.clone()).map(|_| state) } else { Ok(state) }
    };
    let described = |Violation { field, reason }| {
        if field.is_empty() { reason } else { format!("`{field}`: {reason}") }
    };
    let previewed = fetched.roots().iter().filter_map(|row| {
        let value = mapper.state(row).transpose()?.and_then(checked).map_err(described);
        let source = row[..contract.plan.key.len()].iter().map(Cell::string).collect();
        Some(Previewed { key: contract.key_of(row), source, value })
    });
    Ok(previewed.collect())
}
