//! The columns by which a changed row leads to its events' keys. Under `capture: log`, the log must give their old values.

use super::{Mapping, Plan, Relation};
use crate::database::replication::holding_rows;
use crate::database::{Column, ColumnType, Table, TableName};
use std::collections::BTreeMap;

/// A table that an install publishes for `capture: log`.
pub struct Logged<'a> {
    pub table: &'a Table,
    /// What all its readers need, in the table's order.
    pub needed: Vec<String>,
    /// At least one. A relation's own table may be a parent of this one.
    pub readers: Vec<(&'a Mapping, &'a Relation)>,
}

impl Logged<'_> {
    /// Whether an install sets `REPLICA IDENTITY FULL`.
    pub fn is_forced(&self) -> bool {
        !self.table.replication.gives(&self.needed)
    }
}

impl Plan {
    /// The tables of the `log` mappings that pass the test, by name.
    pub fn logged(&self, counts: impl Fn(&Mapping) -> bool) -> Vec<Logged<'_>> {
        let mut logged = BTreeMap::<TableName, Logged>::new();
        for mapping in self.mappings.iter().filter(|it| it.capture.reads_log() && counts(it)) {
            for relation in &mapping.query.relations {
                for table in holding_rows(self.tables.iter(), &relation.table.id()) {
                    let new = || Logged { table, needed: Vec::new(), readers: Vec::new() };
                    let Logged { needed, readers, .. } =
                        logged.entry(table.id()).or_insert_with(new);
                    readers.push((mapping, relation));
                    needed
                        .extend(mapping.traced_columns(relation).iter().map(|it| it.name.clone()));
                    needed.sort_by_key(|name| table.columns.iter().position(|it| it.name == *name));
                    needed.dedup();
                }
            }
        }
        logged.into_values().collect()
    }
}

impl Mapping {
    /// The event's key if the relation holds it, and else the relation's own side of its join.
    pub fn traced_columns<'a>(&'a self, relation: &'a Relation) -> Vec<&'a Column> {
        let own_side = || relation.links.iter().map(|link| relation.column(&link.column)).collect();
        self.key_columns(relation).unwrap_or_else(own_side)
    }

    /// The relation's columns that hold the event's key, if it has them.
    pub fn key_columns<'a>(&'a self, relation: &'a Relation) -> Option<Vec<&'a Column>> {
        let root = self.query.root();
        let holder = |key: &'a Column| {
            let Some(parent) = relation.parent else { return Some(key) };
            let link = relation.links.iter().find(|link| link.parent_column == key.name)?;
            let own = relation.column(&link.column);
            let same_kind = std::mem::discriminant(&own.ty) == std::mem::discriminant(&key.ty);
            (parent == root.id && same_kind && equal_as_written(&own.ty, &key.ty)).then_some(own)
        };
        self.key.iter().map(|key| holder(root.column(&key.column))).collect()
    }
}

impl Relation {
    /// The plan names only columns that exist, and spells them as the table does.
    pub fn column(&self, name: &str) -> &Column {
        let found = self.table.columns.iter().find(|column| column.name == name);
        found.expect("the plan names a column of the table")
    }
}

/// Whether values of these two types are equal exactly when they are written alike. Text is not: it has collations.
pub fn equal_as_written(a: &ColumnType, b: &ColumnType) -> bool {
    use ColumnType::*;
    matches!(
        (a, b),
        (Integer { .. } | Decimal(_), Integer { .. } | Decimal(_)) | (Uuid, Uuid) | (Date, Date)
    )
}
