//! Splits a condition at its `and`s, and finds the equal columns by which tables can be linked.

use super::{bare, binary, parse};
use crate::planner::Planner;
use eventpact_model::database::ColumnType;
use eventpact_model::diagnostic::Span;
use eventpact_model::plan::{Expr, ExprKind, Function, Operator};
use eventpact_model::syntax::Text;
use sqlparser::ast;

/// One part of a condition between its `and`s.
pub struct Conjunct {
    pub test: Expr,
    /// The two columns, as they are stored, if it says no more than that they are equal.
    pub equates: Option<(Expr, Expr)>,
    pub span: Span,
}

impl Planner<'_> {
    /// A part that fails is `None`.
    pub fn conjuncts(&mut self, text: &Text) -> Vec<Option<Conjunct>> {
        let tree = match parse::expression(text, self.dialect()) {
            Ok(tree) => tree,
            Err(error) => return vec![self.fail(*error)],
        };
        let parts = between_ands(&tree).into_iter().map(|node| self.conjunct(node, None, text));
        let each = |parts: Option<Vec<Conjunct>>| match parts {
            Some(parts) => parts.into_iter().map(Some).collect(),
            None => vec![None],
        };
        parts.flat_map(each).collect()
    }

    /// `node`, or that it equals `equals`. An equality may need a further test, that a view has found its row.
    pub fn conjunct(
        &mut self,
        node: &ast::Expr,
        equals: Option<Expr>,
        text: &Text,
    ) -> Option<Vec<Conjunct>> {
        let mut typer = self.typer(text);
        let is_row = |side| matches!(bare(side), ast::Expr::Tuple(_));
        let (a, b) = match (equals, sides(node).filter(|(a, _)| !is_row(a))) {
            (Some(value), _) => (Some(value), typer.expr(node)),
            (None, Some((a, b))) => (typer.expr(a), typer.expr(b)),
            (None, None) => {
                let test = typer.filter(node)?;
                return Some(vec![Conjunct { test, equates: None, span: parse::span(text, node) }]);
            }
        };
        let (a, b, mut guards) = (a?, b?, Vec::new());
        let equates = linkable(&a, &mut guards).zip(linkable(&b, &mut guards));
        guards.retain(|_| equates.is_some());
        let (a, b) = equates.clone().filter(|_| !guards.is_empty()).unwrap_or((a, b));
        let test = typer.judge(node, binary(a, Operator::Equal, b, typer.dialect()))?;
        let span = parse::span(text, node);
        let guard = |it: Expr| Conjunct {
            test: it.null_test().negated(),
            equates: None,
            span: span.clone(),
        };
        let mut all = Vec::from_iter(guards.into_iter().map(guard));
        all.push(Conjunct { test, equates, span });
        Some(all)
    }
}

pub fn between_ands(condition: &ast::Expr) -> Vec<&ast::Expr> {
    let (mut pending, mut parts) = (vec![condition], Vec::new());
    while let Some(node) = pending.pop() {
        match bare(node) {
            ast::Expr::BinaryOp { left, op: ast::BinaryOperator::And, right } => {
                pending.extend([&**right, &**left]);
            }
            node => parts.push(node),
        }
    }
    parts
}

/// Of an equality.
pub fn sides(node: &ast::Expr) -> Option<(&ast::Expr, &ast::Expr)> {
    match bare(node) {
        ast::Expr::BinaryOp { left, op: ast::BinaryOperator::Eq, right } => Some((left, right)),
        _ => None,
    }
}

/// The column that the value is, where the `guards` that this adds are not null.
fn linkable(value: &Expr, guards: &mut Vec<Expr>) -> Option<Expr> {
    use ColumnType::Text;
    match (&value.kind, &value.ty) {
        (ExprKind::Column(_), _) => Some(value.clone()),
        (ExprKind::Call(Function::IfFound, arguments), _) => {
            guards.extend_from_slice(&arguments[1..]);
            linkable(&arguments[0], guards)
        }
        // PostgreSQL prints a comparison of two `varchar`s so.
        (ExprKind::Cast(inner), &eventpact_model::plan::types::TEXT)
            if matches!(inner.ty, Text { padded: false, case_insensitive: false, .. }) =>
        {
            linkable(inner, guards)
        }
        _ => None,
    }
}
