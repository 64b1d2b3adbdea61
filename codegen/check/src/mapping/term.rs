//! A normal form of typed expressions, in which two spellings of one expression are equal.

use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::holds;
use eventpact_model::plan::{
    Aggregate, ColumnRef, Expr, ExprKind, Function, Operator, RelationId, Take,
};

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
    match plainer(expr) {
        Some((other, true)) => return term(other),
        Some((other, false)) => return negated(term(other)),
        None => {}
    }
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
        ExprKind::In(..) => return among(operands),
        // PostgreSQL keeps a view's `in` and `between` in these two forms.
        ExprKind::Call(Function::IsAny, arguments) if let Some(items) = items(&arguments[1]) => {
            operands.truncate(1);
            operands.extend(items.iter().map(term));
            return among(operands);
        }
        ExprKind::Between { value, low, high } if !value.parts().into_iter().any(is_range) => {
            let ordered = |a, b| Term::apply(LessOrEqual, vec![term(a), term(b)], true);
            return chain(And, vec![ordered(low, value), ordered(value, high)]);
        }
        ExprKind::Between { .. } => "between".into(),
        ExprKind::Call(function @ (Function::Greatest | Function::Least), _) => {
            return Term::apply(function, operands, false);
        }
        ExprKind::Call(Function::Round, arguments)
            if let [value, digits] = &arguments[..]
                && matches!(value.ty, ColumnType::Decimal(_))
                && digits.literal() == Some("0") =>
        {
            operands.pop();
            Function::Round.to_string()
        }
        ExprKind::Call(function, _) => function.to_string(),
        ExprKind::Case { subject, .. } => format!("case {}", subject.is_some()),
        ExprKind::Literal(text) => format!("literal {text}"),
        ExprKind::Extract(unit, _) => format!("extract {unit}"),
        ExprKind::Truncate(unit, _) => format!("truncate {unit}"),
        ExprKind::AtTimeZone(_, zone) => format!("zone {zone}"),
        ExprKind::Aggregate {
            function: Aggregate::Count,
            argument: Some(constant),
            distinct: false,
        } if constant.literal().is_some() => {
            operands.clear();
            format!("{} false", Aggregate::Count)
        }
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
        ExprKind::Not(_) => return negated(operands.remove(0)),
        ExprKind::Negate(_) => "negate".into(),
        ExprKind::IsNull(_) => "is null".into(),
    };
    Term::apply(operation, operands, true)
}

/// The condition that this only repeats, and whether it affirms it. MySQL prints `a` as `a <> 0`, and `not exists` as
/// `exists is false`.
fn plainer(expr: &Expr) -> Option<(&Expr, bool)> {
    match &expr.kind {
        ExprKind::Binary(a, operator @ (Operator::Equal | Operator::NotEqual), b) => {
            [(&**a, &**b), (b, a)].into_iter().find_map(|(value, constant)| {
                let (value, truth) = match (&value.kind, constant.literal()?) {
                    (ExprKind::Cast(inner), "0")
                        if matches!(value.ty, ColumnType::Integer { .. }) =>
                    {
                        (&**inner, false)
                    }
                    (_, word) => (value, word.parse().ok()?),
                };
                (value.ty == ColumnType::Bool)
                    .then_some((value, truth == (*operator == Operator::Equal)))
            })
        }
        ExprKind::Call(Function::Coalesce, arguments) => {
            let first = arguments.first()?;
            let test = if let ExprKind::Not(inner) = &first.kind { inner } else { first };
            matches!(&test.kind, ExprKind::Subquery(it) if it.take == Take::Exists)
                .then_some((first, true))
        }
        _ => None,
    }
}

/// With the `not` as far inside as it goes, where servers put it when they keep a view.
fn negated(term: Term) -> Term {
    use Operator::*;
    let Term::Apply { operation, mut operands, ordered } = term else {
        return Term::apply("not", vec![term], true);
    };
    let pairs = [(And, Or), (Equal, NotEqual), (Less, LessOrEqual)];
    let mut pairs = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    match pairs.find(|(own, _)| own.to_string() == operation) {
        Some((_, other @ (And | Or))) => chain(other, operands.into_iter().map(negated).collect()),
        Some((_, other)) => {
            operands.reverse();
            Term::apply(other, operands, ordered)
        }
        None if operation == "not" => operands.remove(0),
        None => Term::apply("not", vec![Term::Apply { operation, operands, ordered }], true),
    }
}

/// That the first operand is one of the others.
fn among(mut operands: Vec<Term>) -> Term {
    if operands.len() == 2 {
        return Term::apply(Operator::Equal, operands, false);
    }
    let list = Term::apply("list", operands.split_off(1), false);
    operands.push(list);
    Term::apply("in", operands, true)
}

/// Those of an array that is written out, and not empty.
fn items(array: &Expr) -> Option<&[Expr]> {
    match &array.kind {
        ExprKind::Call(Function::Array, items) if !items.is_empty() => Some(items),
        ExprKind::Cast(inner) if holds(&inner.ty, &array.ty) => items(inner),
        _ => None,
    }
}

fn is_range(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Between { .. })
}

/// A decimal's text shows its scale.
fn scale(ty: &ColumnType) -> Option<i32> {
    match ty {
        ColumnType::Decimal(size) => size.map(|(_, scale)| scale),
        _ => None,
    }
}
