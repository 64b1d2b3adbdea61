//! The violations that a mapping can meet: what `reject` can refuse, and what `quarantine` would park.
//!
//! Each column is taken to hold every value of its type. A check is left out only where the types prove that it passes.

mod casts;
mod expressions;
mod fields;
mod functions;
mod interval;
mod size;
mod values;

use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::{ColumnRef, Expr, Mapping, Query, Relation, Role};
use eventpact_model::resolve::Entry;
use eventpact_model::syntax::OnViolation;
use indexmap::IndexSet;
use serde::Serialize;
use values::Values;

/// PostgreSQL's outbox indexes a key by its text.
const KEY_BYTES: u64 = 2048;

#[derive(Debug, Serialize)]
pub struct Violation {
    /// Such as `lines.quantity`. `None` for a condition, the key or the whole event.
    pub field: Option<String>,
    pub check: Check,
    pub columns: Vec<Column>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Column {
    pub table: String,
    pub column: String,
}

/// The JSON report has these names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Min,
    Max,
    MaxLength,
    MaxItems,
    Pattern,
    Symbol,
    FixedSize,
    NotFinite,
    Year,
    TimeOfDay,
    NullElement,
    Dimensions,
    Cast,
    Overflow,
    Division,
    Argument,
    StoredType,
    KeySize,
    MaxEventBytes,
    EngineLimit,
    Join,
}

/// In the order of the fields. `None` unless the outbox builds the contract's events.
pub fn possible(entry: &Entry, mapping: &Mapping) -> Option<Vec<Violation>> {
    mapping.capture.uses_outbox().then(|| {
        let query = &mapping.query;
        let dialect = query.root().table.dialect;
        let mut search =
            Search { entry, query, dialect, path: None, array: None, found: Vec::new() };
        let state = search.state();
        query.relations.iter().for_each(|relation| search.rows(relation));
        search.key(mapping);
        search.joins(mapping);
        search.event(state);
        search.finish()
    })
}

struct Search<'a> {
    entry: &'a Entry,
    query: &'a Query,
    dialect: Dialect,
    /// The field that is being filled.
    path: Option<String>,
    /// The array whose elements are being read.
    array: Option<&'a Expr>,
    found: Vec<Violation>,
}

impl Search<'_> {
    fn is_drained(&self) -> bool {
        self.dialect != Dialect::Postgres
    }

    fn column(&self, column: &ColumnRef) -> Column {
        let table = self.query[column.relation].table.id().to_string();
        Column { table, column: column.column.clone() }
    }

    fn columns(&self, value: &Expr) -> Vec<Column> {
        let read = self.array.into_iter().chain([value]).flat_map(Expr::columns);
        read.map(|column| self.column(column)).collect()
    }

    fn columns_of<'n>(
        &self,
        relation: &Relation,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Vec<Column> {
        let column = |name: &String| ColumnRef { relation: relation.id, column: name.clone() };
        names.into_iter().map(|name| self.column(&column(name))).collect()
    }

    /// The columns by which the rows of a nested source are found.
    fn links(&self, relation: &Relation) -> Vec<Column> {
        self.columns_of(relation, relation.links.iter().map(|link| &link.column))
    }

    fn report(&mut self, check: Check, value: &Expr, reason: impl Into<String>) {
        self.report_columns(check, self.columns(value), reason);
    }

    fn report_columns(&mut self, check: Check, columns: Vec<Column>, reason: impl Into<String>) {
        let columns = Vec::from_iter(IndexSet::<Column>::from_iter(columns));
        let is_same =
            |it: &Violation| (&it.field, it.check, &it.columns) == (&self.path, check, &columns);
        if !self.found.iter().any(is_same) {
            let (field, reason) = (self.path.clone(), reason.into());
            self.found.push(Violation { field, check, columns, reason });
        }
    }

    /// What can fail while a relation's rows are read and chosen.
    fn rows(&mut self, relation: &Relation) {
        for condition in relation.exprs() {
            self.values(condition);
        }
        if self.dialect == Dialect::Sqlite {
            let reason = "unless the table is STRICT, SQLite can store a value of another type";
            let columns = self.columns_of(relation, &relation.reads);
            self.report_columns(Check::StoredType, columns, reason);
        }
        if self.is_drained() {
            let is_unbounded = |name: &&String| {
                let column = relation.table.column(name, true);
                column.is_none_or(|it| Values::of(&it.ty, self.dialect).length.is_none())
            };
            let mut columns = self.columns_of(relation, relation.reads.iter().filter(is_unbounded));
            if relation.role == Role::Child || relation.multiplies {
                columns.extend(self.links(relation));
            }
            let reason = "the rows of one key can be more than a drain may hold";
            self.report_columns(Check::EngineLimit, columns, reason);
        }
    }

    /// An append-only stream parks an insert that a required join finds no row for, and never rejects it.
    fn joins(&mut self, mapping: &Mapping) {
        let parks = mapping.append_only && mapping.on_violation == OnViolation::Quarantine;
        for join in self.query.lookups(self.query.root().id).filter(|_| parks) {
            if join.role == (Role::Lookup { optional: false }) {
                let reason = "the joined row can be gone when the event is built";
                self.report_columns(Check::Join, self.links(join), reason);
            }
        }
    }

    fn key(&mut self, mapping: &Mapping) {
        let root = self.query.root();
        let names = || mapping.key.iter().map(|key| &key.column);
        // Several values are a JSON array, where an escape takes six bytes.
        let (character, marks) = if mapping.key.len() > 1 { (6, 4) } else { (4, 0) };
        let bytes = |name: &String| {
            let ty = &root.table.column(name, true)?.ty;
            let is_ascii = !matches!(ty, ColumnType::Text { .. } | ColumnType::Enum { .. });
            let length = Values::of(ty, self.dialect).length?;
            Some(marks + length * if is_ascii { 1 } else { character })
        };
        let most = names().map(bytes).sum::<Option<u64>>();
        if !self.is_drained() && most.is_none_or(|most| most > KEY_BYTES) {
            let reason = format!("the key can take more than {KEY_BYTES} bytes");
            self.report_columns(Check::KeySize, self.columns_of(root, names()), reason);
        }
    }

    /// An engine's limit is far away, so it is named only for a column that nothing else lists.
    fn finish(self) -> Vec<Violation> {
        let is_limit = |it: &Violation| it.check == Check::EngineLimit;
        let nearer = self.found.iter().filter(|it| !is_limit(it));
        let listed = IndexSet::<Column>::from_iter(nearer.flat_map(|it| it.columns.clone()));
        let mut found = self.found;
        found.retain_mut(|it| {
            !is_limit(it) || {
                it.columns.retain(|column| !listed.contains(column));
                !it.columns.is_empty()
            }
        });
        found
    }
}
