//! A mapping's expressions as terms, and where each of them is evaluated.

use super::early::identity;
use eventpact_mapping::ddl::trace::Term;
use eventpact_model::database::ColumnType;
use eventpact_model::database::lineage::Names;
use eventpact_model::plan::types::is_number;
use eventpact_model::plan::{
    Expr, ExprKind, Function, Mapping, Operator, Relation, RelationId, Subquery, Value,
};
use eventpact_model::schema::{Contract, Field, Shape, Type};

/// Its columns are identities among `names`.
pub fn of(expr: &Expr, mapping: &Mapping, names: &Names) -> Term {
    let mut operands = Vec::from_iter(expr.operands().into_iter().map(|it| of(it, mapping, names)));
    let name = match &expr.kind {
        ExprKind::Column(column) => {
            return identity(mapping, names, column)
                .map_or(Term::call(Term::UNKNOWN, []), Term::Column);
        }
        ExprKind::Null => return Term::Null,
        ExprKind::Literal(text) if expr.ty == ColumnType::Bool => {
            return Term::Bool(text == "true");
        }
        ExprKind::Literal(text) if is_number(&expr.ty) => return Term::Number(text.clone()),
        ExprKind::Literal(text) => return Term::Text(text.clone()),
        ExprKind::Cast(_) => return Term::Cast(operands.remove(0).into(), expr.ty.clone()),
        ExprKind::Case { subject, .. } => {
            if let Some(subject) = subject.as_ref().map(|_| operands.remove(0)) {
                operands
                    .chunks_exact_mut(2)
                    .for_each(|arm| arm[0] = Term::call("=", [subject.clone(), arm[0].clone()]));
            }
            "case".into()
        }
        ExprKind::Negate(_) => {
            return Term::call("-", [Term::Number("0".into()), operands.remove(0)]);
        }
        ExprKind::Not(_) => "not".into(),
        ExprKind::IsNull(_) => "is null".into(),
        ExprKind::Binary(_, Operator::Distinct, _) => "distinct".into(),
        ExprKind::Binary(_, operator, _) => operator.to_string(),
        ExprKind::In(..) => "in".into(),
        ExprKind::Between { .. } => "between".into(),
        ExprKind::Call(Function::IfFound, _) | ExprKind::Grouped(..) => return operands.remove(0),
        ExprKind::Call(function, _) => function.to_string(),
        ExprKind::Subquery(query) => {
            operands.extend(
                query
                    .selecting
                    .iter()
                    .filter_map(|it| identity(mapping, names, it))
                    .map(Term::Column),
            );
            return opaque(&query.take.to_string(), operands);
        }
        ExprKind::Aggregate { function, distinct, .. } => {
            return opaque(&format!("{function} {distinct}"), operands);
        }
        ExprKind::Routine(routine, _) => {
            return opaque(&format!("{} {:?}", routine.name, routine.code), operands);
        }
        _ => Term::UNKNOWN.into(),
    };
    Term::call(&name, operands)
}

/// What only the database can compute. The label tells two of these apart.
fn opaque(label: &str, operands: Vec<Term>) -> Term {
    Term::call(Term::UNKNOWN, operands.into_iter().chain([Term::call(&format!("#{label}"), [])]))
}

/// An expression that helps to fill a field.
pub struct Filler<'a> {
    pub path: String,
    /// The root or the child for each of whose rows it is evaluated.
    pub scope: RelationId,
    pub expr: &'a Expr,
    /// The field whose value it is, if it is one.
    pub field: Option<&'a Field>,
    /// Its aggregates are over the rows of one entry of a grouped map.
    pub is_grouped: bool,
}

pub fn fillers<'a>(mapping: &'a Mapping, contract: &'a Contract) -> Vec<Filler<'a>> {
    let (mut found, mut pending) =
        (Vec::new(), vec![(&mapping.query.value, String::new(), RelationId::ROOT)]);
    let mut grouped = Vec::new();
    while let Some((value, path, scope)) = pending.pop() {
        let steps = contract.follow(&path).unwrap_or_default();
        let field = steps.last().and_then(|(holder, name, _)| contract.types[*holder].field(name));
        let (scope, field) = (
            value.rows().unwrap_or(scope),
            field.filter(|_| matches!(value, Value::Scalar { .. })),
        );
        grouped.extend(matches!(value, Value::Groups { .. }).then_some(scope));
        let mut exprs = Vec::from_iter(value.exprs().into_iter().map(|expr| (expr, scope, field)));
        while let Some((expr, scope, field)) = exprs.pop() {
            let is_grouped = grouped.contains(&scope);
            found.push(Filler { path: path.clone(), scope, expr, field, is_grouped });
            exprs.extend(
                subqueries(expr)
                    .into_iter()
                    .filter_map(|it| Some((it.value.as_ref()?, it.rows, None))),
            );
        }
        // An element of an array is no row, so nothing is evaluated for it.
        let members = value.members().into_iter();
        for (name, member) in
            members.filter(|_| !matches!(value, Value::Array { .. } | Value::Object { .. }))
        {
            let steps = [&*path].into_iter().chain(name).filter(|step| !step.is_empty());
            pending.push((member, Vec::from_iter(steps).join("."), scope));
        }
    }
    found
}

/// The conditions of a relation, and the values of their subqueries, each with its scope.
pub fn conditions(relation: &Relation) -> Vec<(RelationId, &Expr)> {
    let groups = relation.grouping.iter().flat_map(|it| it.keys.iter().chain(&it.having));
    let own = relation.conditions.iter().chain(groups).map(|it| (relation.scope, it));
    let inner =
        relation.conditions.iter().flat_map(Expr::parts).filter_map(|part| match &part.kind {
            ExprKind::Subquery(query) => Some((query.rows, query.value.as_ref()?)),
            _ => None,
        });
    own.chain(inner).collect()
}

/// The outermost ones.
pub fn subqueries(expr: &Expr) -> Vec<&Subquery> {
    match &expr.kind {
        ExprKind::Subquery(query) => vec![query],
        _ => expr.operands().into_iter().flat_map(subqueries).collect(),
    }
}

/// What a value must meet to be published in this field.
pub fn constraints(value: &Term, field: &Field, contract: &Contract) -> Vec<Term> {
    let number = |json: &serde_json::Value| {
        Term::Number(json.as_str().map_or_else(|| json.to_string(), Into::into))
    };
    let test = |name: &str, other: Term| Term::call(name, [value.clone(), other]);
    let mut tests = Vec::from_iter(field.min.iter().map(|min| test(">=", number(min))));
    tests.extend(field.max.iter().map(|max| test("<=", number(max))));
    tests.extend(field.pattern.iter().map(|pattern| test("~", Term::Text(pattern.clone()))));
    let length = |most: u32| {
        Term::call("<=", [Term::call("length", [value.clone()]), Term::Number(most.to_string())])
    };
    tests.extend(field.max_length.map(length));
    if let Some(Shape::Enum { symbols, .. }) =
        Type::named(&field.ty).map(|name| &contract.types[name].shape)
    {
        let symbols = symbols.iter().map(|symbol| Term::Text(symbol.name.clone()));
        tests.push(Term::call("in", [value.clone()].into_iter().chain(symbols)));
    }
    tests
}
