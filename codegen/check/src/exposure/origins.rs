//! Names the data that an expression reads in a way that is the same in every contract of a project.

use eventpact_model::database::{ColumnType, Table, TableName};
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Function, Operator, Query};
use eventpact_model::schema::Reference;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Table(TableName),
    /// By its name alone, since its versions hold the same data.
    Contract(String),
}

/// A column and then members of the JSON in it, or a path of fields.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub holder: Holder,
    /// Never empty.
    pub steps: Vec<String>,
}

pub type Tables<'a> = BTreeMap<TableName, &'a Table>;

impl Origin {
    pub fn field(contract: &str, path: &str) -> Self {
        Self {
            holder: Holder::Contract(contract.into()),
            steps: path.split('.').map(String::from).collect(),
        }
    }

    /// A partition's or an heir's column is its parent's.
    pub fn column(mut table: TableName, column: &str, tables: &Tables) -> Self {
        let has_it = |parent: &&TableName| {
            tables.get(parent).is_some_and(|it| it.columns.iter().any(|own| own.name == column))
        };
        for _ in 0..tables.len() {
            let parents = tables.get(&table).map(|it| it.partition_of.iter().chain(&it.inherits));
            let Some(parent) = parents.into_iter().flatten().find(has_it) else { break };
            table = parent.clone();
        }
        Self { holder: Holder::Table(table), steps: vec![column.into()] }
    }

    /// Whether `other` is this, or a part of it.
    pub fn holds(&self, other: &Self) -> bool {
        self.holder == other.holder && other.steps.starts_with(&self.steps)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.holds(other) || other.holds(self)
    }

    /// Only a column can be missing.
    pub fn is_missing_from(&self, tables: &Tables) -> bool {
        let Holder::Table(table) = &self.holder else { return false };
        tables.get(table).is_none_or(|it| it.columns.iter().all(|own| own.name != self.steps[0]))
    }

    pub fn inside(mut self, steps: &[String]) -> Self {
        self.steps.extend_from_slice(steps);
        self
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Holder::Table(TableName { name, .. }) | Holder::Contract(name)) = &self.holder;
        write!(f, "{name}.{}", self.steps.join("."))
    }
}

/// A column that an expression reads, and the members of it that the expression picks.
pub type Read<'a> = (&'a ColumnRef, Vec<String>);

/// Everything that the result tells something about.
pub fn reads(expr: &Expr) -> Vec<Read<'_>> {
    match member(expr) {
        Some(read) => vec![read],
        None => expr.operands().into_iter().flat_map(reads).collect(),
    }
}

/// What the result is made of. In `case when active then email end` that is `email`: a condition only chooses, unless
/// it chooses among constants.
pub fn ingredients(expr: &Expr) -> Vec<Read<'_>> {
    if let Some(read) = member(expr) {
        return vec![read];
    }
    let parts = match &expr.kind {
        ExprKind::Case { arms, otherwise, .. } => {
            arms.iter().map(|(_, then)| then).chain([&**otherwise]).collect()
        }
        ExprKind::Collect(all) => vec![&all.value],
        ExprKind::Call(Function::NullIf | Function::IfFound, arguments) => {
            arguments.iter().take(1).collect()
        }
        _ => expr.operands(),
    };
    let found = Vec::from_iter(parts.into_iter().flat_map(ingredients));
    if found.is_empty() { reads(expr) } else { found }
}

fn member(expr: &Expr) -> Option<Read<'_>> {
    match &expr.kind {
        ExprKind::Column(column) => Some((column, Vec::new())),
        ExprKind::Cast(inner) => member(inner),
        ExprKind::Call(Function::IfFound, arguments) => member(&arguments[0]),
        ExprKind::Binary(
            json,
            Operator::JsonMember | Operator::JsonText | Operator::JsonPath | Operator::JsonPathText,
            key,
        ) => {
            let (column, mut steps) = member(json)?;
            let keys = match &key.kind {
                ExprKind::Call(Function::Array, path) => &path[..],
                ExprKind::Literal(_) if matches!(key.ty, ColumnType::Array(_)) => &[],
                _ => std::slice::from_ref(&**key),
            };
            for key in keys {
                // All the elements of an array are the same kind of data.
                steps.push(
                    key.literal()
                        .map(|key| if key.parse::<i64>().is_ok() { "*" } else { key })?
                        .into(),
                );
            }
            Some((column, steps))
        }
        _ => None,
    }
}

/// One contract's source.
pub struct SourceQuery<'a> {
    pub query: &'a Query,
    /// The contract behind each relation, if it reads streams.
    pub inputs: &'a [Reference],
    pub tables: &'a Tables<'a>,
}

impl SourceQuery<'_> {
    pub fn origin(&self, ColumnRef { relation, column }: &ColumnRef) -> Origin {
        match self.inputs.get(relation.0) {
            Some(input) => Origin::field(&input.name, column),
            None => Origin::column(self.query[*relation].table.id(), column, self.tables),
        }
    }

    /// The column, those that this source's joins make equal to it, and those that any of them refers to.
    pub fn equals(&self, column: &ColumnRef) -> BTreeSet<Origin> {
        let links = Vec::from_iter(self.query.relations.iter().flat_map(|it| it.linked_columns()));
        let joined = reachable([column.clone()], |column| {
            let both_ways = links.iter().flat_map(|(a, b)| [(a, b), (b, a)]);
            both_ways.filter(|(from, _)| *from == column).map(|(_, to)| to.clone()).collect()
        });
        reachable(joined.iter().map(|column| self.origin(column)), |origin| self.referred(origin))
    }

    /// Not the reverse: that a person's `country_code` is personal says nothing about the table of countries.
    fn referred(&self, Origin { holder, steps }: &Origin) -> Vec<Origin> {
        let Holder::Table(table) = holder else { return Vec::new() };
        let keys = self.tables.get(table).into_iter().flat_map(|table| &table.foreign_keys);
        keys.filter_map(|key| {
            let place = key.columns.iter().position(|column| *column == steps[0])?;
            Some(Origin::column(key.table.clone(), key.references.get(place)?, self.tables))
        })
        .collect()
    }
}

fn reachable<T: Ord>(
    start: impl IntoIterator<Item = T>,
    next: impl Fn(&T) -> Vec<T>,
) -> BTreeSet<T> {
    let (mut pending, mut seen) = (Vec::from_iter(start), BTreeSet::new());
    while let Some(item) = pending.pop() {
        if !seen.contains(&item) {
            pending.extend(next(&item));
            seen.insert(item);
        }
    }
    seen
}
