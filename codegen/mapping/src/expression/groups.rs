//! Types a value over a group of rows. It is made of aggregates, and of what all rows of the group share.

use super::{Aggregation, Typer, aggregates};
use crate::planner::{Planner, refusal};
use eventpact_model::plan::types::is_comparable;
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, RelationId};
use sqlparser::ast;

impl Planner<'_> {
    /// `None` unless the child's rows are grouped.
    pub fn group_of(&self, rows: RelationId) -> Option<Aggregation> {
        self.relation(rows).grouping.as_ref()?;
        Some(Aggregation { rows, facts: Vec::new(), has_rows: true, is_group: true })
    }

    pub fn grouped(&self, value: Expr, rows: RelationId) -> Expr {
        let column = self.relation(rows).links[0].column.clone();
        let ty = value.ty.clone();
        Expr::strict(ExprKind::Grouped(ColumnRef { relation: rows, column }, value.into()), ty)
    }
}

impl Typer<'_, '_> {
    pub(super) fn of_group(&mut self, node: &ast::Expr, over: &Aggregation) -> Option<Expr> {
        // A constant keeps taking its type from its surroundings.
        if matches!(node, ast::Expr::Value(_)) || aggregates::is_in(node) {
            return self.node(node);
        }
        let written = node.to_string();
        if let Some(place) =
            self.planner.written_keys[&over.rows].iter().position(|it| *it == written)
        {
            let key = self.planner.relation(over.rows).grouping.as_ref()?.keys[place].clone();
            return Some(self.planner.grouped(key, over.rows));
        }
        let (known, only_truth) = (self.planner.relations.len(), self.only_truth);
        let group = self.aggregation.take();
        let value = self.node(node);
        self.aggregation = group;
        let (value, planner) = (value?, &*self.planner);
        if value.outer_columns().iter().all(|it| planner.relation(it.relation).scope != over.rows) {
            return Some(value);
        }
        let keys =
            Vec::from_iter(planner.relation(over.rows).grouping.iter().flat_map(|it| &it.keys));
        if !planner.follows_from(&value, &keys, over.rows) {
            let message = "this can differ between the rows of a group";
            let help = "add it to `group by`, or put it inside an aggregate such as `max`";
            return self.judge(node, Err(refusal("misplaced-aggregate", message, help)));
        }
        if is_comparable(&value.ty) {
            return Some(planner.grouped(value, over.rows));
        }
        // No engine groups by such a value, so it is built from its parts.
        self.planner.relations.truncate(known);
        self.only_truth = only_truth;
        self.node(node)
    }
}
