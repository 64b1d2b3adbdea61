//! Turns `value in (select ...)` into joins, where only that test links a child's tables to the rows around them.

use super::from::{Tables, Test, column};
use crate::expression::bare;
use crate::planner::{Columns, Planner, refusal};
use eventpact_model::diagnostic::Span;
use eventpact_model::plan::{ColumnRef, RelationId};
use sqlparser::ast;

/// The value and the subquery of such a test.
pub fn among(node: &ast::Expr) -> Option<(&ast::Expr, &ast::Query)> {
    match bare(node) {
        ast::Expr::In { expr, target: ast::InTarget::Subquery(query), negated: false, .. } => {
            Some((expr, query))
        }
        _ => None,
    }
}

impl Test {
    pub fn is_among(&self) -> bool {
        self.group == 0
            && self.context.is_none()
            && self.equals.is_none()
            && among(&self.node).is_some()
    }
}

impl Planner<'_> {
    /// Returns the place of the binding that stands for the subquery.
    pub fn join_among(&mut self, test: &Test, tables: &mut Tables) -> Option<usize> {
        let ((value, query), known) = (among(&test.node)?, self.relations.len());
        let name = format!("#in{known}");
        (tables.may_limit, tables.may_group) = (false, false);
        let inlined = self.inlined(query, &test.text, std::slice::from_ref(&name), 0, tables)?;
        if inlined.columns.len() != 1 || known + inlined.found_by.len() != self.relations.len() {
            return self
                .untraceable("selects several columns, or has a left join", &test.text.span);
        }
        let (left, right) = (value.clone().into(), column(&name, &name).into());
        tables.require(
            &ast::Expr::BinaryOp { left, op: ast::BinaryOperator::Eq, right },
            &test.text,
            0,
        );
        self.bindings.push(inlined.bound(name, tables.scope));
        Some(self.bindings.len() - 1)
    }

    /// Refuses those joins unless they find each row at most once, as `in` does.
    pub fn check_among(&mut self, binding: usize, scope: RelationId, at: &Span) -> Option<()> {
        let Columns::Inlined(view) = self.bindings.remove(binding).columns else { return None };
        let own =
            self.relations.iter().filter(|it| it.scope == scope && !view.found_by.contains(&it.id));
        let fixed = Vec::from_iter(own.flat_map(|relation| {
            relation
                .table
                .columns
                .iter()
                .map(|it| ColumnRef { relation: relation.id, column: it.name.clone() })
        }));
        if view.found_by.iter().all(|id| self.identifies(*id, fixed.clone())) {
            return Some(());
        }
        let message = "only this `in` links the rows to those around them, and its subquery can repeat a value";
        let help = "join its tables, and use `distinct` or `group by`; or make its column unique";
        self.fail(refusal("invalid-match", message, help).at(at))
    }
}
