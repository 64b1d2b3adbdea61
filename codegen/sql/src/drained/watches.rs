//! Which change to a table queues which mark. The triggers are written from this, and miss no change to an event.
//!
//! A mark's *route* says how it leads to events. Its name is a digest of that path, so a mark that was queued before
//! an upgrade is either followed the same way after it, or known to be foreign.

use super::{Engine, Marks, of_row};
use crate::edges::{Edges, column};
use crate::outbox::inserts;
use eventpact_model::database::{Column, Table};
use eventpact_model::format::digest;
use eventpact_model::plan::{Canonical, Mapping, Relation};

/// One use of a table by a contract.
pub struct Watch<'a> {
    pub table: &'a Table,
    pub contract: String,
    pub route: String,
    /// Their values are the mark.
    pub columns: Vec<&'a Column>,
    /// A change to any other column cannot affect an event.
    pub reads: Vec<&'a Column>,
    /// For an append-only stream, the columns that are kept of an inserted row. Its other marks only say which rows exist.
    pub image: Option<Vec<&'a Column>>,
}

impl Watch<'_> {
    /// The marks of the rows that `rows` calls `row`.
    pub fn marks(&self, engine: Engine, row: &str, rows: String) -> Marks {
        let value = engine.mark(&of_row(row, &self.columns));
        Marks { contract: self.contract.clone(), route: self.route.clone(), value, rows }
    }
}

/// Uses that leave the same mark are merged.
pub fn watches<'a>(mappings: impl IntoIterator<Item = &'a Mapping>) -> Vec<Watch<'a>> {
    let mut watches: Vec<Watch> = Vec::new();
    for mapping in mappings {
        let edges = Edges::new(mapping);
        for relation in &mapping.query.relations {
            let marked = edges.target(relation).columns;
            let columns: Vec<&Column> = marked.iter().map(|c| column(relation, &c.name)).collect();
            let (contract, route) = (mapping.contract.to_string(), route(&edges, relation));
            if mapping.append_only {
                let (table, reads, image) =
                    (&relation.table, columns.clone(), Some(inserts::kept(mapping)));
                watches.push(Watch { table, contract, route, columns, reads, image });
                break;
            }
            let same = |other: &Watch| {
                (&other.contract, &other.route, &other.table.name)
                    == (&contract, &route, &relation.table.name)
                    && names(&other.columns) == names(&columns)
            };
            let place = watches.iter().position(same).unwrap_or_else(|| {
                let (table, reads) = (&relation.table, columns.clone());
                watches.push(Watch { table, contract, route, columns, reads, image: None });
                watches.len() - 1
            });
            let reads = &mut watches[place].reads;
            for name in &relation.reads {
                if !names(reads).contains(&name.as_str()) {
                    reads.push(column(relation, name));
                }
            }
        }
    }
    watches
}

pub fn names<'a>(columns: &[&'a Column]) -> Vec<&'a str> {
    columns.iter().map(|column| column.name.as_str()).collect()
}

/// The route of the marks that a change to the relation leaves.
pub fn route(edges: &Edges, relation: &Relation) -> String {
    let target = edges.target(relation);
    // The text of a value is the same for every width of its type.
    let families =
        Vec::from_iter(target.columns.iter().map(|column| column.ty.family())).canonical();
    let (label, path) = match target.edge {
        None => ("root", families),
        Some(edge) => {
            let parent = edge.parent.table.name.canonical();
            let columns = names(&edge.parent_columns()).canonical();
            ("join", format!("{families} {parent} {columns} {}", route(edges, edge.parent)))
        }
    };
    format!("{label} {}", &digest(&path)[4..])
}
