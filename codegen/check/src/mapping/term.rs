//! A normal form of typed expressions, in which two spellings of one expression are equal.

use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::holds;
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Function, Operator, RelationId};

pub enum Term<'a> {
    Column(&'a ColumnRef),
    /// A subquery's child, and what is taken from its rows.
    Rows(RelationId, Box<Term<'a>>),
    Apply {
        /// Stands for all that the result depends on, apart from the operands.
        operation: String,
        operands: Vec<Term<'a>>,
        /// Whether the order of the operands matters.
        ordered: bool,
    },
}

impl Term<'_> {
    pub fn apply(operation: impl ToString, operands: Vec<Self>, ordered: bool) -> Self {
        Self::Apply { operation: operation.to_string(), operands, ordered }
    }
}

/// Conditions that must all be true.
pub fn all<'a>(conditions: impl IntoIterator<Item = &'a Expr>) -> Term<'a> {
    chain(Operator::And, conditions.into_iter().map(term).collect())
}

/// How a child's rows are grouped, and which groups are kept.
pub fn groups(child: &eventpact_model::plan::Relation) -> Term<'_> {
    let parts = child.grouping.iter().flat_map(|it| {
        [Term::apply("keys", it.keys.iter().map(term).collect(), false), all(&it.having)]
    });
    Term::apply("groups", parts.collect(), true)
}

/// `a and (b and c)` as one operation on three operands.
fn chain(operator: Operator, terms: Vec<Term>) -> Term {
    let word = operator.to_string();
    let flat = terms.into_iter().flat_map(|term| match term {
        Term::Apply { operation, operands, .. } if operation == word => operands,
        other => vec![other],
    });
    Term::apply(&word, flat.collect(), false)
}

pub fn term(expr: &Expr) -> Term<'_> {
    use Operator::*;
    let mut operands: Vec<Term> = expr.operands().into_iter().map(term).collect();
    let operation = match &expr.kind {
        ExprKind::Column(column) => return Term::Column(column),
        // These come and go with the sizes of columns and fields.
        ExprKind::Cast(inner) if holds(&inner.ty, &expr.ty) => return operands.remove(0),
        ExprKind::Cast(inner) => format!("cast {:?} {:?}", scale(&inner.ty), expr.ty),
        ExprKind::Binary(_, operator @ (And | Or), _) => return chain(*operator, operands),
        ExprKind::Binary(_, operator @ (Add | Multiply | Equal | NotEqual | Distinct), _) => {
            return Term::apply(operator, operands, false);
        }
        ExprKind::Binary(_, operator @ (Greater | GreaterOrEqual), _) => {
            operands.reverse();
            if *operator == Greater { Less } else { LessOrEqual }.to_string()
        }
        ExprKind::Binary(_, Divide, _) if matches!(expr.ty, ColumnType::Integer { .. }) => {
            "whole quotient".into()
        }
        ExprKind::Binary(_, operator, _) => operator.to_string(),
        ExprKind::In(..) => {
            let list = Term::apply("list", operands.split_off(1), false);
            operands.push(list);
            "in".into()
        }
        ExprKind::Between { .. } => "between".into(),
        ExprKind::Call(function @ (Function::Greatest | Function::Least), _) => {
            return Term::apply(function, operands, false);
        }
        ExprKind::Call(function, _) => function.to_string(),
        ExprKind::Case { subject, .. } => format!("case {}", subject.is_some()),
        ExprKind::Literal(text) => format!("literal {text}"),
        ExprKind::Extract(unit, _) => format!("extract {unit}"),
        ExprKind::Truncate(unit, _) => format!("truncate {unit}"),
        ExprKind::AtTimeZone(_, zone) => format!("zone {zone}"),
        ExprKind::Aggregate { function, distinct, .. } => format!("{function} {distinct}"),
        ExprKind::Collect(all) => {
            let order =
                all.order.iter().map(|it| (it.descending, it.nulls_first && it.by.nullable));
            format!(
                "collect {:?}",
                (&all.separator, all.distinct, all.filter.is_some(), Vec::from_iter(order))
            )
        }
        ExprKind::Subquery(query) => {
            return Term::Rows(query.rows, Term::apply(query.take, operands, true).into());
        }
        ExprKind::Routine(routine, _) => format!("call {} {:?}", routine.name, routine.code),
        ExprKind::Grouped(group, _) => {
            operands.push(Term::Column(group));
            "of the group".into()
        }
        ExprKind::Element => "element".into(),
        ExprKind::Null => "null".into(),
        ExprKind::Not(_) => "not".into(),
        ExprKind::Negate(_) => "negate".into(),
        ExprKind::IsNull(_) => "is null".into(),
    };
    Term::apply(operation, operands, true)
}

/// A decimal's text shows its scale.
fn scale(ty: &ColumnType) -> Option<i32> {
    match ty {
        ColumnType::Decimal(size) => size.map(|(_, scale)| scale),
        _ => None,
    }
}
