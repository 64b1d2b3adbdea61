//! Tests on aggregates. Rows on both sides of `count(*) > 5` say nothing of `count(*) > 6`, so a changed test needs a
//! total that lies exactly on its bound.

use eventpact_mapping::ddl::trace::Term;
use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::Digits;
use eventpact_model::plan::{
    Aggregate, Expr, ExprKind, Function, Mapping, Operator, Relation, RelationId, Role, Subquery,
    Take, Value,
};

/// A value that is made of aggregates, and one that it is compared with.
pub type Threshold<'a> = (&'a Expr, &'a Expr);

fn is_total(expr: &Expr) -> bool {
    expr.ty != ColumnType::Bool && expr.parts().into_iter().any(Expr::has_aggregate)
}

/// Whether one of a child's rows can change with no effect, because of its siblings. A list shows each row, and so does
/// a count or a sum that is not tested.
pub fn hides_rows(mapping: &Mapping, child: &Relation) -> bool {
    let hides = |part: &Expr| match part.kind {
        ExprKind::Aggregate { function, distinct, .. } => {
            distinct || !matches!(function, Aggregate::Count | Aggregate::Sum)
        }
        ExprKind::Collect(ref all) => all.distinct,
        _ => !thresholds(part).is_empty(),
    };
    let (mut values, mut shows) = (vec![&mapping.query.value], false);
    while let Some(value) = values.pop() {
        values.extend(value.members().into_iter().map(|(_, member)| member));
        shows |= match value {
            _ if value.rows() != Some(child.id) => false,
            Value::Aggregate { value, .. } => !value.parts().into_iter().any(hides),
            other => matches!(other, Value::List { .. } | Value::Map { .. } | Value::Row { .. }),
        };
    }
    child.role == Role::Child && (!shows || child.limit.is_some() || child.grouping.is_some())
}

/// Outside its subqueries.
pub fn thresholds(expr: &Expr) -> Vec<Threshold<'_>> {
    use Operator::*;
    let operands = expr.operands();
    let compared = match &expr.kind {
        ExprKind::Subquery(_) => return Vec::new(),
        ExprKind::Binary(_, Equal | NotEqual | Distinct, _)
        | ExprKind::Binary(_, Less | LessOrEqual | Greater | GreaterOrEqual, _)
        | ExprKind::Call(Function::Least | Function::Greatest | Function::NullIf, _)
        | ExprKind::Between { .. }
        | ExprKind::In(..) => Vec::from_iter(operands[1..].iter().map(|it| (operands[0], *it))),
        ExprKind::Case { subject: Some(subject), arms, .. } => {
            arms.iter().map(|(when, _)| (&**subject, when)).collect()
        }
        _ => Vec::new(),
    };
    let own = compared.into_iter().map(|(a, b)| if is_total(a) { (a, b) } else { (b, a) });
    let own = own.filter(|(total, bound)| is_total(total) && bound.kind != ExprKind::Null);
    own.chain(operands.into_iter().flat_map(thresholds)).collect()
}

/// A test on the aggregates of a child's rows, as one that a row around them can answer.
pub fn over(test: Expr, rows: RelationId, mapping: &Mapping) -> Expr {
    let selecting = mapping.query[rows].linked_columns().into_iter().map(|(_, own)| own).collect();
    let query = Subquery { rows, take: Take::Total, value: Some(test), selecting };
    Expr { kind: ExprKind::Subquery(query.into()), ty: ColumnType::Bool, nullable: true }
}

/// Sets of a child's rows whose total lies on a constant bound or beside it: the child, how many rows, and what each
/// must meet. `scope` is that of an aggregate outside subqueries.
pub fn crowds(
    (total, bound): Threshold,
    scope: RelationId,
    term: &dyn Fn(&Expr) -> Term,
) -> Vec<(RelationId, usize, Option<Term>)> {
    let rows = super::terms::subqueries(total).first().map_or(scope, |query| query.rows);
    let aggregate = total.parts().into_iter().find_map(|part| match &part.kind {
        ExprKind::Aggregate { function, argument, .. } => Some((*function, argument.as_deref())),
        _ => None,
    });
    let bound = term(bound);
    let number =
        if let Term::Number(text) = bound.bare() { text.parse::<f64>().ok() } else { None };
    match (aggregate, number) {
        (Some((Aggregate::Count, argument)), Some(count)) => {
            let counts = argument.map(|it| Term::call("is null", [term(it)]).negated());
            let sizes = [count - 1.0, count, count + 1.0].into_iter().filter(|size| *size >= 1.0);
            sizes.map(|size| (rows, size as usize, counts.clone())).collect()
        }
        (Some((_, Some(argument))), _) => {
            let scale =
                Digits::of(&argument.ty).map_or(2, |digits| digits.fraction.min(6)) as usize;
            let step = 0.1f64.powi(scale as i32);
            let beside = number.into_iter().flat_map(|it| [it - step, it + step]);
            let values = beside.map(|it| Term::Number(format!("{it:.scale$}"))).chain([bound]);
            // A filter's `case` is never equal where it is null.
            values.map(|it| (rows, 1, Some(Term::call("=", [term(argument), it])))).collect()
        }
        _ => Vec::new(),
    }
}
