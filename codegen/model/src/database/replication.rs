//! What PostgreSQL's log says of a table's old rows, and when a publication makes its updates and deletes fail.

use super::lineage::TableId;
use super::{Dialect, Table, TableName};
use crate::diagnostic::{Span, quoted};
use std::collections::{BTreeMap, BTreeSet};

crate::words! {
    Identity { Default = "default", Index = "index", Full = "full", Nothing = "nothing" }
}

/// A table's settings as the DDL gives them. An install may have set `FULL` in the live database.
#[derive(Clone, Debug)]
pub struct Replication {
    pub identity: Identity,
    /// The index behind `DEFAULT` or `USING INDEX`. A table keeps either setting when that index is dropped.
    pub key: Option<IdentityKey>,
    /// Every index that `USING INDEX` would accept, with the primary key first.
    pub candidates: Vec<IdentityKey>,
    /// The columns that say `NOT NULL` themselves. A domain's does not count for an identity.
    pub required: Vec<String>,
    /// Stored or virtual.
    pub generated: Vec<String>,
    pub is_unlogged: bool,
    pub column_lists: Vec<ColumnList>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IdentityKey {
    pub name: String,
    pub columns: Vec<String>,
}

/// The columns to which a publication of updates or deletes limits a table.
#[derive(Clone, Debug)]
pub struct ColumnList {
    pub publication: String,
    pub columns: Vec<String>,
    pub origin: Span,
}

/// Some tables after one statement of a migration.
#[derive(Clone, Debug)]
pub struct Moment {
    pub at: Span,
    pub tables: BTreeMap<TableId, Table>,
    /// Those whose identity the statement sets, which undoes an install's `FULL`.
    pub set: BTreeSet<TableId>,
    /// Those in which it updates or deletes rows.
    pub written: BTreeSet<TableId>,
    /// Other sessions can see this state.
    pub is_committed: bool,
}

/// Why PostgreSQL refuses to update or delete the rows of a published table.
#[derive(Clone, Copy, Debug)]
pub enum Refusal<'a> {
    NoIdentity,
    /// A column list must hold the whole identity, and none counts as holding `FULL`.
    Listed(&'a ColumnList),
    /// `FULL` includes this column, which cannot be published.
    Virtual(&'a super::Column),
}

impl Default for Replication {
    fn default() -> Self {
        let (key, candidates, required, generated, is_unlogged, column_lists) = Default::default();
        let identity = Identity::Default;
        Self { identity, key, candidates, required, generated, is_unlogged, column_lists }
    }
}

impl Replication {
    /// Whether the log gives the old values of these columns. Otherwise an install sets `FULL`.
    pub fn gives(&self, needed: &[String]) -> bool {
        self.identity == Identity::Full || self.key.as_ref().is_some_and(|key| key.covers(needed))
    }
}

impl IdentityKey {
    fn covers(&self, needed: &[String]) -> bool {
        needed.iter().all(|name| self.columns.contains(name))
    }
}

impl Refusal<'_> {
    /// Completes "it ...".
    pub fn cause(self, is_full: bool) -> String {
        match self {
            Self::NoIdentity => "has no replica identity".into(),
            Self::Listed(list) if is_full => format!(
                "has REPLICA IDENTITY FULL beside a column list in the publication `{}`",
                list.publication
            ),
            Self::Listed(list) => format!(
                "has a replica identity with more columns than the publication `{}` lists",
                list.publication
            ),
            Self::Virtual(column) => {
                format!("has REPLICA IDENTITY FULL beside the virtual column `{}`", column.name)
            }
        }
    }
}

impl Table {
    /// `is_forced` says that an install has set `FULL`.
    pub fn refusal(&self, is_forced: bool) -> Option<Refusal<'_>> {
        let Replication { identity, key, column_lists, .. } = &self.replication;
        if is_forced || *identity == Identity::Full {
            let computed = self.columns.iter().find(|column| column.formula.is_some());
            return column_lists.first().map(Refusal::Listed).or(computed.map(Refusal::Virtual));
        }
        let Some(key) = key else { return Some(Refusal::NoIdentity) };
        let lacks = |list: &&ColumnList| key.columns.iter().any(|it| !list.columns.contains(it));
        column_lists.iter().find(lacks).map(Refusal::Listed)
    }

    /// The statements that make an index the identity, so that the log gives `needed` without `FULL`. The error says
    /// what the table lacks for that.
    pub fn identity_statements(&self, needed: &[String]) -> Result<Vec<String>, String> {
        let Replication { candidates, required, .. } = &self.replication;
        let nullable = Vec::from_iter(needed.iter().filter(|name| !required.contains(name)));
        if !nullable.is_empty() {
            return Err(format!("NOT NULL on {}", quoted(nullable)));
        }
        let quote = |name: &String| Dialect::Postgres.quoted(name);
        let schema = self.schema.iter().filter(|schema| *schema != "public");
        let table = Vec::from_iter(schema.chain([&self.name]).map(quote)).join(".");
        let adopt =
            |index| format!("ALTER TABLE {table} REPLICA IDENTITY USING INDEX {};", quote(index));
        if let Some(key) = candidates.iter().find(|key| key.covers(needed)) {
            return Ok(vec![adopt(&key.name)]);
        }
        let key = candidates.first().ok_or("a primary key that is not deferrable")?;
        let more = needed.iter().filter(|name| !key.columns.contains(name));
        let columns = Vec::from_iter(key.columns.iter().chain(more).cloned());
        // PostgreSQL cuts a name at 63 bytes.
        let stem = format!("{}_{}", self.name, columns.join("_"));
        let index = format!("{}_identity", &stem[..stem.floor_char_boundary(54)]);
        let columns = Vec::from_iter(columns.iter().map(quote)).join(", ");
        let create = format!("CREATE UNIQUE INDEX {} ON {table} ({columns});", quote(&index));
        Ok(vec![create, adopt(&index)])
    }

    /// The steps that replace `FULL` with an index, for a finding's help.
    pub fn identity_advice(&self, needed: &[String]) -> String {
        let statements = match self.identity_statements(needed) {
            Ok(statements) => statements.join("\n"),
            Err(lacking) => {
                let id = self.id();
                return format!("an index could be the identity instead if `{id}` had {lacking}");
            }
        };
        let lists = self.replication.column_lists.iter().map(|list| &list.publication);
        let lists = match quoted(lists) {
            names if names.is_empty() => names,
            names => format!(", with all its columns listed in {names}"),
        };
        format!("make an index the identity instead{lists}:\n{statements}")
    }
}

/// The tables that hold the rows of `id`: itself, its heirs and its leaf partitions. Each has an identity of its own.
pub fn holding_rows<'a>(
    tables: impl Iterator<Item = &'a Table> + Clone,
    id: &TableName,
) -> Vec<&'a Table> {
    let mut family = BTreeSet::from([id.clone()]);
    loop {
        let is_child = |table: &&Table| {
            table.partition_of.iter().chain(&table.inherits).any(|it| family.contains(it))
        };
        let (known, children) =
            (family.len(), Vec::from_iter(tables.clone().filter(is_child).map(Table::id)));
        family.extend(children);
        if family.len() == known {
            return tables.filter(|it| !it.partitioned && family.contains(&it.id())).collect();
        }
    }
}
