//! What a change to each column that a source reads can do to its contract's events.

use eventpact_model::plan::{ColumnRef, Expr, Query, Relation, RelationId, Role};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Effect {
    /// The paths of the fields whose values can change.
    pub fields: BTreeSet<String>,
    /// It can change which events there are, or their keys or times. That concerns every consumer.
    pub events: bool,
}

impl Effect {
    /// Returns whether anything was new.
    pub fn add(&mut self, other: &Self) -> bool {
        let before = (self.fields.len(), self.events);
        self.fields.extend(other.fields.iter().cloned());
        self.events |= other.events;
        before != (self.fields.len(), self.events)
    }

    /// Whether it concerns one who reads this path.
    pub fn touches(&self, path: &str) -> bool {
        self.fields.iter().any(|field| below(field, path).or(below(path, field)).is_some())
    }
}

/// What follows `outer` in `path`, with its dot, if `path` is that or is inside it.
pub fn below<'a>(path: &'a str, outer: &str) -> Option<&'a str> {
    path.strip_prefix(outer).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// `identifying` are the columns of an event's key or time.
pub fn of(query: &Query, mut identifying: Vec<ColumnRef>) -> BTreeMap<ColumnRef, Effect> {
    let mut effects = BTreeMap::<_, Effect>::new();
    for (path, columns) in &query.lineage {
        for column in with_joins(query, columns.clone()) {
            effects.entry(column).or_default().fields.insert(path.clone());
        }
    }
    let inner =
        query.lookups(RelationId::ROOT).filter(|it| it.role == Role::Lookup { optional: false });
    identifying.extend(inner.chain([query.root()]).flat_map(choosing));
    for column in with_joins(query, identifying) {
        effects.entry(column).or_default().events = true;
    }
    // What is read for any other reason is taken to concern everyone.
    for relation in &query.relations {
        for name in &relation.reads {
            let column = ColumnRef { relation: relation.id, column: name.clone() };
            let next = effects.range(&column..).next().map(|(next, _)| next);
            let is_explained = next
                .is_some_and(|it| it.relation == relation.id && below(&it.column, name).is_some());
            if !is_explained {
                effects.entry(column).or_default().events = true;
            }
        }
    }
    effects
}

/// The columns that choose a relation's rows.
fn choosing(relation: &Relation) -> Vec<ColumnRef> {
    let links = relation.linked_columns().into_iter().flat_map(<[_; 2]>::from);
    links.chain(relation.exprs().flat_map(Expr::columns).cloned()).collect()
}

/// The columns, and those of every join on the way to them.
fn with_joins(query: &Query, mut pending: Vec<ColumnRef>) -> BTreeSet<ColumnRef> {
    let (mut found, mut joined) = (BTreeSet::new(), BTreeSet::from([RelationId::ROOT]));
    while let Some(column) = pending.pop() {
        if joined.insert(column.relation) {
            pending.extend(choosing(&query[column.relation]));
        }
        found.insert(column);
    }
    found
}
