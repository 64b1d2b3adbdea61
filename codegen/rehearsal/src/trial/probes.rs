//! The tests of a mapping, as expressions that the database can evaluate for each row.

use super::totals;
use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::INT64;
use eventpact_model::plan::{
    Aggregate, Expr, ExprKind, Function, Limit, Mapping, Operator, Relation, RelationId, Role,
    Value,
};
use eventpact_model::schema::Type;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Test,
    /// That a total equals what it is compared with. No row needs to make it false.
    Bound,
    /// That a child has more rows than its limit keeps.
    Overflow,
    /// A test on groups of rows, which no probe can ask.
    Grouped,
}

/// A test with its scope and its subject.
pub type Placed = (RelationId, (String, Kind), Expr);

pub struct Probe {
    pub test: Expr,
    pub is_bound: bool,
}

pub fn probes(expr: &Expr) -> Vec<Probe> {
    let mut own = Vec::new();
    tests(expr, &mut own);
    let bounds = totals::thresholds(expr).into_iter().map(|(total, bound)| Probe {
        test: total.clone().test(Operator::Equal, bound.clone()),
        is_bound: true,
    });
    own.into_iter().map(|test| Probe { test, is_bound: false }).chain(bounds).collect()
}

/// The comparisons within an expression, wherever they stand.
fn tests(expr: &Expr, found: &mut Vec<Expr>) {
    match &expr.kind {
        ExprKind::Not(_)
        | ExprKind::Binary(_, Operator::And | Operator::Or, _)
        | ExprKind::IsNull(_) => {}
        // It is false only for null, and otherwise a violation.
        ExprKind::Call(Function::IsObject, _) => return,
        ExprKind::Case { subject: Some(subject), arms, .. } => {
            found.extend(arms.iter().map(|(when, _)| Expr {
                kind: ExprKind::Binary(subject.clone(), Operator::Equal, when.clone().into()),
                ty: ColumnType::Bool,
                nullable: true,
            }))
        }
        _ if expr.ty == ColumnType::Bool => found.push(expr.clone()),
        _ => {}
    }
    // A subquery's own tests are of other rows.
    if !matches!(expr.kind, ExprKind::Subquery(_)) {
        expr.operands().into_iter().for_each(|operand| tests(operand, found));
    }
}

pub fn is_per_row(expr: &Expr) -> bool {
    // Nor does a row have to hold JSON's null, for which the planner tests each list and map.
    let is_type = |part: &Expr| matches!(part.kind, ExprKind::Call(Function::JsonType, _));
    let is_guard = matches!(&expr.kind, ExprKind::Binary(a, Operator::NotEqual, b) if is_type(a) && b.literal() == Some("null"));
    !is_guard && expr.parts().iter().all(|part| part.kind != ExprKind::Element)
}

/// That a child has more rows than its limit keeps, once the limit is taken away.
pub fn overflows(mapping: &Mapping, child: &Relation, limit: &Limit) -> Placed {
    let count = ExprKind::Aggregate { function: Aggregate::Count, argument: None, distinct: false };
    let most = Expr::strict(ExprKind::Literal(limit.count.to_string()), INT64);
    let test = Expr::strict(count, INT64).test(Operator::Greater, most);
    let subject = format!("more rows than the `limit` of `{}`", child.alias);
    (home(mapping, child.id), (subject, Kind::Overflow), totals::over(test, child.id, mapping))
}

/// The innermost scope that a child reads.
pub fn home(mapping: &Mapping, child: RelationId) -> RelationId {
    let query = &mapping.query;
    let own = query.relations.iter().filter(|it| it.scope == child);
    let read = own.flat_map(|it| {
        it.exprs().flat_map(Expr::outer_columns).map(|it| it.relation).chain(it.parent)
    });
    let values = query
        .exprs()
        .into_iter()
        .filter(|it| matches!(&it.kind, ExprKind::Subquery(own) if own.rows == child));
    let read = read.chain(values.flat_map(Expr::outer_columns).map(|it| it.relation));
    read.map(|id| query[id].scope).filter(|scope| *scope < child).max().unwrap_or(RelationId::ROOT)
}

/// A record of the scope's tests by their numbers, and of a list for each child that has any.
pub fn nested(mapping: &Mapping, tests: &[(usize, &Placed)], scope: RelationId) -> Option<Value> {
    let own = tests.iter().filter(|(_, (own, ..))| *own == scope);
    let own = own.map(|(index, (.., test))| {
        (index.to_string(), Value::Scalar { value: test.clone(), ty: Type::Bool })
    });
    let children = mapping.query.relations.iter().filter(|it| it.role == Role::Child);
    let children = children.filter(|it| home(mapping, it.id) == scope).filter_map(|child| {
        let element = nested(mapping, tests, child.id)?.into();
        Some((
            format!("r{}", child.id.0),
            Value::List { rows: child.id, order: Vec::new(), element },
        ))
    });
    let fields = Vec::from_iter(own.chain(children));
    (!fields.is_empty()).then_some(Value::Record { present: None, fields })
}
