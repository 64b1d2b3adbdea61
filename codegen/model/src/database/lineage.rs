//! Tables and columns by identity, which outlasts a rename and ends with a drop.

use super::{ColumnType, TableName};
use crate::diagnostic::Span;
use std::collections::{BTreeMap, BTreeSet};

pub type TableId = usize;
/// No two columns share one, even in different tables.
pub type ColumnId = usize;

/// What the tables and their columns are called between two statements.
#[derive(Clone, Debug, Default)]
pub struct Names(pub BTreeMap<TableName, NamedTable>);

#[derive(Clone, Debug)]
pub struct NamedTable {
    pub id: TableId,
    pub columns: Vec<NamedColumn>,
}

#[derive(Clone, Debug)]
pub struct NamedColumn {
    pub id: ColumnId,
    pub name: String,
    pub ty: ColumnType,
    /// The number of the statement that made it.
    pub born: usize,
    /// The database computes it, so no statement may give it a value.
    pub is_generated: bool,
}

impl Names {
    pub fn table(&self, name: &TableName) -> Option<TableId> {
        self.0.get(name).map(|table| table.id)
    }

    pub fn column(&self, table: &TableName, name: &str) -> Option<&NamedColumn> {
        self.0.get(table)?.columns.iter().find(|column| column.name == name)
    }

    pub fn table_name(&self, id: TableId) -> Option<&TableName> {
        self.0.iter().find(|(_, table)| table.id == id).map(|(name, _)| name)
    }

    /// The column with this identity, and its table.
    pub fn find(&self, id: ColumnId) -> Option<(&TableName, &NamedColumn)> {
        self.0.iter().find_map(|(name, table)| {
            table.columns.iter().find(|column| column.id == id).map(|column| (name, column))
        })
    }
}

/// What a statement can change, by itself or through cascades and triggers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Writes {
    /// It builds SQL at run time.
    pub anything: bool,
    /// Those that may gain or lose rows, or change in any column.
    pub tables: BTreeSet<TableId>,
    pub columns: BTreeSet<ColumnId>,
}

impl Writes {
    pub fn covers(&self, table: TableId, column: ColumnId) -> bool {
        self.anything || self.tables.contains(&table) || self.columns.contains(&column)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What a change's new migrations do to the base's tables.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    pub before: Names,
    pub after: Names,
    /// Of each statement that writes.
    pub writes: Vec<(Span, Writes)>,
}
