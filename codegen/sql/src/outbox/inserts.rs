//! What every engine's outbox derives from the mapping of an append-only stream.

use crate::edges::column;
use eventpact_model::database::Column;
use eventpact_model::format::digest;
use eventpact_model::plan::types::TEXT;
use eventpact_model::plan::{
    ColumnRef, Expr, ExprKind, Mapping, Operator, Query, Relation, RelationId, Role, Value,
};
use eventpact_model::schema::{Contract, Type};

/// The columns of the image that a trigger keeps of an inserted row.
pub fn kept(mapping: &Mapping) -> Vec<&Column> {
    let root = mapping.query.root();
    root.reads.iter().map(|name| column(root, name)).collect()
}

/// What an image calls a column. A mapping that reads it as another kind of type must not find the old value.
pub fn label(column: &Column) -> String {
    digest(&format!("{} {}", column.ty.family(), column.name))[8..].into()
}

/// The values of the event's key, in its order.
pub fn event_key<'a>(contract: &Contract, mapping: &'a Mapping) -> Vec<&'a Expr> {
    let Value::Record { fields, .. } = &mapping.query.value else { return Vec::new() };
    let value = |name: &String| match fields.iter().find(|(own, _)| own == name)? {
        (_, Value::Scalar { value, .. }) => Some(value),
        _ => None,
    };
    contract.key_fields().iter().filter_map(|field| value(&field.name)).collect()
}

/// Whether the table's key, by which the outbox lists a row, fills a field that is marked `pii`.
pub fn has_personal_rows(contract: &Contract, mapping: &Mapping) -> bool {
    let is_key = |it: &ColumnRef| {
        it.relation == RelationId::ROOT && mapping.key.iter().any(|key| key.column == it.column)
    };
    let is_marked = |(holder, name, _): (&str, &str, _)| {
        contract.types[holder].field(name).is_some_and(|field| field.pii)
    };
    let mut paths = mapping.query.lineage.iter().filter(|(_, columns)| columns.iter().any(is_key));
    paths.any(|(path, _)| contract.follow(path).unwrap_or_default().into_iter().any(is_marked))
}

/// A query whose value is the alias of the first required join that a root row refers to in vain, or null. `None` if no
/// join is required.
///
/// Joins are read after the insert, and their row may have been deleted in between. That must not pass for a filter.
pub fn unmatched(query: &Query) -> Option<Query> {
    let is_required = |it: &&Relation| it.role == Role::Lookup { optional: false };
    let is_of_root = |it: &Expr| it.columns().iter().all(|it| it.relation == RelationId::ROOT);
    let is_null = |of: ColumnRef| {
        let ty = column(&query[of.relation], &of.column).ty.clone();
        Expr { kind: ExprKind::Column(of), ty, nullable: true }.null_test()
    };
    let (mut probe, mut arms) = (query.clone(), Vec::new());
    probe.relations[0].conditions.retain(is_of_root);
    for join in query.lookups(RelationId::ROOT).filter(is_required) {
        let (filters, others) = join.conditions.iter().cloned().partition::<Vec<_>, _>(is_of_root);
        probe.relations[0].conditions.extend(filters);
        let is_linked = |name: &String| join.links.iter().any(|link| link.column == *name);
        let mut keys = [&join.table.primary_key].into_iter().chain(&join.table.unique_keys);
        // Where the links alone find the row, the other conditions only choose whether it is wanted.
        let is_found = keys.any(|key| !key.is_empty() && key.iter().all(is_linked));
        let own = &mut probe.relations[join.id.0];
        own.conditions = if is_found { Vec::new() } else { others };
        own.role = Role::Lookup { optional: true };

        let tests = join.linked_columns().into_iter();
        let tests = tests.flat_map(|(from, to)| [is_null(from).negated(), is_null(to)]);
        let alias = Expr::strict(ExprKind::Literal(join.alias.clone()), TEXT);
        arms.push((tests.reduce(|all, next| all.test(Operator::And, next))?, alias));
    }
    (!arms.is_empty()).then(|| {
        let kind = ExprKind::Case { subject: None, arms, otherwise: Expr::null().into() };
        let value = Expr { kind, ty: TEXT, nullable: true };
        Query { value: Value::Scalar { value, ty: Type::String }, ..probe }
    })
}
