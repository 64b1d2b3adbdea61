//! Traces a change to any table of a mapping back to the keys of its events, for every engine alike.
//!
//! An edge is a join, seen from the joined table: it leads from a changed value to the rows that refer to it.

pub use eventpact_model::plan::equal_as_written;

use eventpact_model::database::Column;
use eventpact_model::plan::{Mapping, Relation, RelationId};

pub struct Edges<'a> {
    mapping: &'a Mapping,
    /// Deepest first, so that following one only ever leads to a later one or to the root.
    pub edges: Vec<Edge<'a>>,
}

pub struct Edge<'a> {
    /// From 1.
    pub number: usize,
    pub joined: &'a Relation,
    pub parent: &'a Relation,
}

/// Where a change to a row is noted, and by the values of which of its columns.
pub struct Target<'a> {
    /// `None` is the root: the columns give an event's key.
    pub edge: Option<&'a Edge<'a>>,
    pub columns: Vec<&'a Column>,
}

impl<'a> Edges<'a> {
    pub fn new(mapping: &'a Mapping) -> Self {
        let query = &mapping.query;
        // A relation that holds the event's key needs no edge.
        let joined = query.relations.iter().rev().filter(|r| mapping.key_columns(r).is_none());
        let edges = (1..)
            .zip(joined)
            .filter_map(|(number, joined)| {
                Some(Edge { number, joined, parent: &query[joined.parent?] })
            })
            .collect();
        Self { mapping, edges }
    }

    /// Where a change to the relation's [`reads`](Relation::reads) is noted.
    pub fn target(&'a self, relation: &'a Relation) -> Target<'a> {
        let edge = self.edges.iter().find(|edge| edge.joined.id == relation.id);
        Target { edge, columns: self.mapping.traced_columns(relation) }
    }

    /// The edges on which a row of the relation refers to a value.
    pub fn leaving(&self, relation: RelationId) -> impl Iterator<Item = &Edge<'a>> {
        self.edges.iter().filter(move |edge| edge.parent.id == relation)
    }
}

impl<'a> Edge<'a> {
    /// Of the joined table.
    pub fn columns(&self) -> Vec<&'a Column> {
        self.joined.links.iter().map(|link| column(self.joined, &link.column)).collect()
    }

    pub fn parent_columns(&self) -> Vec<&'a Column> {
        self.joined.links.iter().map(|link| column(self.parent, &link.parent_column)).collect()
    }
}

pub fn column<'a>(relation: &'a Relation, name: &str) -> &'a Column {
    relation.column(name)
}
