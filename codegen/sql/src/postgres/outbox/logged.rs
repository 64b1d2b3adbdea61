//! For each table under `capture: log`, the routine that turns the values which the relay read into marks.
//!
//! It takes texts and names no table, so no migration can break it. A changed link needs no mark and a value no bucket:
//! the relay passes on only what has committed, and a row that is pointed elsewhere has its own entry in the log.

use super::Mapped;
use super::marks::{self, uses};
use super::script::Script;
use crate::postgres::key;
use crate::text::hang;
use eventpact_model::database::{Column, ColumnType, TableName};
use eventpact_model::plan::Relation;
use indexmap::IndexSet;

/// The columns whose values the routine takes, in order.
pub fn placing<'a>(contract: &'a Mapped, table: &TableName) -> IndexSet<&'a str> {
    let targets = uses(contract, table).into_iter().map(|relation| contract.edges.target(relation));
    targets.flat_map(|target| target.columns).map(|column| &*column.name).collect()
}

/// It shares its name with the routine that takes whole rows.
pub fn add(contract: &Mapped, script: &mut Script) {
    let tables = marks::routines(contract).into_iter();
    for (table, name) in tables.filter(|_| contract.mapping.capture.reads_log()) {
        let placing = placing(contract, &table);
        let query = |relation: &Relation| {
            let target = contract.edges.target(relation);
            let value = |column: &&Column| {
                let place = placing.get_index_of(&*column.name).unwrap_or_default();
                read(&format!("(r ->> {place})"), column)
            };
            let types = target.columns.iter().map(|column| &column.ty);
            let key = key::text(&Vec::from_iter(target.columns.iter().map(value).zip(types)));
            let edge = target.edge.map_or(0, |edge| edge.number).to_string();
            let mark = contract.pg.call("new_mark", [&contract.name(), &edge, "0", "k.key", "-1"]);
            format!(
                "RETURN QUERY SELECT m.*\nFROM (\n  SELECT DISTINCT ({}) COLLATE \"C\" AS key FROM jsonb_array_elements(rows) r\n) k, {mark} m\nWHERE k.key IS NOT NULL;",
                hang(&key)
            )
        };
        script.procedure(
            &format!("The marks of rows of `{table}` that have changed in the log."),
            &name,
            &format!("(rows jsonb) RETURNS SETOF {}.mark", contract.pg.schema),
            &Vec::from_iter(uses(contract, &table).into_iter().map(query)).join("\n"),
        );
    }
}

/// The log keeps the spaces that fill a `char(n)`, and a key does not.
fn read(text: &str, column: &Column) -> String {
    match column.ty {
        ColumnType::Text { padded: true, .. } => format!("{text}::bpchar"),
        _ => key::read(text, &column.ty),
    }
}
