//! Which columns affect an event, and which feed each field. Triggers watch only these, so none may be missing.

use super::records::{Fields, complete};
use crate::planner::Planner;
use eventpact_model::plan::{ColumnRef, Expr, Query, Relation, RelationId, Value};
use indexmap::{IndexMap, IndexSet};

type Lineage = IndexMap<String, IndexSet<ColumnRef>>;

/// Every column that `value` depends on, without repeats.
pub fn inputs(value: &Value, relations: &[Relation]) -> IndexSet<ColumnRef> {
    let mut lineage = Lineage::new();
    trace(value, "", relations, &mut lineage);
    lineage.into_values().flatten().collect()
}

/// The columns that decide which rows a scope has.
pub fn selecting(scope: RelationId, relations: &[Relation]) -> Vec<ColumnRef> {
    let own = relations.iter().filter(|relation| relation.scope == scope);
    own.flat_map(|relation| {
        let links = relation.linked_columns().into_iter().flat_map(<[_; 2]>::from);
        links.chain(relation.exprs().flat_map(Expr::columns).cloned())
    })
    .collect()
}

/// A list's elements and a map's values share its path.
fn trace(value: &Value, path: &str, relations: &[Relation], lineage: &mut Lineage) {
    let columns = lineage.entry(path.into()).or_default();
    columns.extend(value.exprs().into_iter().flat_map(Expr::columns).cloned());
    columns.extend(value.rows().into_iter().flat_map(|rows| selecting(rows, relations)));
    if let Value::Copy(column) = value {
        columns.insert(column.clone());
    }
    for (name, member) in value.members() {
        let steps = [path].into_iter().chain(name).filter(|step| !step.is_empty());
        trace(member, &Vec::from_iter(steps).join("."), relations, lineage);
    }
}

impl Planner<'_> {
    /// `also` is read for a reason other than a field or a condition.
    pub fn query<'e>(
        &mut self,
        fields: Fields,
        also: impl IntoIterator<Item = &'e Expr>,
    ) -> Option<Query> {
        let value = Value::Record { present: None, fields: complete(fields)? };
        let mut relations = self.relations.clone();
        let mut lineage = Lineage::new();
        trace(&value, "", &relations, &mut lineage);
        lineage.shift_remove("");
        let mut read: IndexSet<ColumnRef> = lineage.values().flatten().cloned().collect();
        read.extend(relations.iter().flat_map(|relation| selecting(relation.id, &relations)));
        read.extend(also.into_iter().flat_map(Expr::columns).cloned());
        // Of a path into a stream's record, its first field counts.
        let streams = !self.streams.is_empty();
        let stored = |c: ColumnRef| match c.column.split_once('.').filter(|_| streams) {
            Some((field, _)) => ColumnRef { column: field.into(), ..c },
            None => c,
        };
        let read: IndexSet<ColumnRef> = read.into_iter().map(stored).collect();
        for relation in &mut relations {
            let names = relation.table.columns.iter().map(|column| column.name.clone());
            let is_read = |name: &String| {
                read.contains(&ColumnRef { relation: relation.id, column: name.clone() })
            };
            relation.reads = names.filter(is_read).collect();
        }
        let lineage =
            lineage.into_iter().map(|(path, columns)| (path, Vec::from_iter(columns))).collect();
        Some(Query { relations, value, lineage })
    }
}
