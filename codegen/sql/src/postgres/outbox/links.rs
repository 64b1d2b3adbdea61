//! What a contract's routines assume of each mapped column. The database relinks them by itself while that holds.

use super::triggers::watcher;
use super::{Mapped, logged, marks};
use crate::edges;
use crate::postgres::placeholder;
use eventpact_model::database::{Column, ColumnType};
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Mapping, RelationId, Value};
use eventpact_model::schema::Type;
use serde::Serialize;
use std::collections::BTreeMap;

/// A row of the table `links`.
#[derive(Serialize)]
pub struct Link<'a> {
    placeholder: String,
    source: String,
    watcher: Option<String>,
    marker: Option<String>,
    schema_name: &'a str,
    table_name: &'a str,
    column_name: &'a str,
    kinds: Option<Vec<String>>,
    digits: Option<i32>,
    log_place: Option<usize>,
}

pub fn of<'a>(contract: &Mapped<'a>) -> Vec<Link<'a>> {
    let mapping = contract.mapping;
    let (fills, markers) = (fills(mapping), marks::routines(contract));
    let mut links = BTreeMap::<String, Link>::new();
    for relation in &mapping.query.relations {
        let table = relation.table.id();
        let has_triggers = markers.contains_key(&table) && mapping.capture.has_triggers();
        let placing = mapping.capture.reads_log().then(|| logged::placing(contract, &table));
        for name in &relation.reads {
            let column = edges::column(relation, name);
            let reference = ColumnRef { relation: relation.id, column: name.clone() };
            let uses = fills.iter().filter(|(used, _)| *used == reference);
            let digits = uses.filter_map(|(_, field)| most_digits(column, *field)).min();
            let link = links.entry(placeholder(&table, Some(name))).or_insert(Link {
                placeholder: placeholder(&table, Some(name)),
                source: placeholder(&table, None),
                watcher: has_triggers.then(|| watcher(&table)),
                marker: markers.get(&table).cloned(),
                schema_name: relation.table.schema.as_deref().unwrap_or("public"),
                table_name: &relation.table.name,
                column_name: name,
                kinds: kinds(&column.ty),
                digits,
                log_place: placing
                    .as_ref()
                    .map(|all| all.get_index_of(&**name).map_or(0, |at| at + 1)),
            });
            link.digits = link.digits.into_iter().chain(digits).min();
        }
    }
    links.into_values().collect()
}

/// The types, as `base_type` names them, on which the routines compute the same.
fn kinds(ty: &ColumnType) -> Option<Vec<String>> {
    let names = match ty {
        ColumnType::Bool => "bool",
        ColumnType::Integer { .. } => "int2 int4 int8",
        ColumnType::Float32 | ColumnType::Float64 => "float4 float8",
        ColumnType::Decimal(_) => "numeric",
        ColumnType::Text { padded: true, .. } => "bpchar",
        ColumnType::Text { case_insensitive: true, .. } => "text varchar name citext",
        ColumnType::Text { .. } => "text varchar name",
        ColumnType::Bytes { .. } => "bytea",
        ColumnType::Uuid => "uuid",
        ColumnType::Date => "date",
        ColumnType::Time { .. } => "time",
        ColumnType::Timestamp { instant: true, .. } => "timestamptz",
        ColumnType::Timestamp { .. } => "timestamp",
        ColumnType::Interval => "interval",
        ColumnType::Json => "json jsonb",
        ColumnType::Enum { .. } => "enum",
        ColumnType::Array(element) => {
            return Some(kinds(element)?.iter().map(|name| format!("{name}[]")).collect());
        }
        ColumnType::Other => return None,
    };
    Some(names.split(' ').map(String::from).collect())
}

/// How many digits, as `base_type` counts them, a column may come to have before a cast would round them away. `field`
/// is the one that it fills as it is. A value that is merely too large needs no limit: it is a violation.
fn most_digits(column: &Column, field: Option<&Type>) -> Option<i32> {
    let ty = match &column.ty {
        ColumnType::Array(element) => element,
        ty => ty,
    };
    let (own, kept) = match (ty, field) {
        (ColumnType::Integer { bits, .. }, Some(Type::Float32 | Type::Float64)) => {
            (i32::from(*bits), 0)
        }
        (ColumnType::Float32, Some(Type::Float64)) | (ColumnType::Float64, _) => return None,
        (ColumnType::Float32, _) => (32, 0),
        (&ColumnType::Decimal(Some((_, own))), Some(&Type::Decimal { scale, .. })) => {
            (own, scale as i32)
        }
        (&ColumnType::Decimal(Some((_, own))), _) => (own, 0),
        (ColumnType::Time { precision } | ColumnType::Timestamp { precision, .. }, _) => {
            let kept = match field {
                Some(Type::Time | Type::Timestamp | Type::LocalTimestamp) => 6,
                Some(Type::TimestampMillis) => 3,
                _ => 0,
            };
            (i32::from(*precision), kept)
        }
        _ => return None,
    };
    Some(own.max(kept))
}

/// Each use of a column in a value, with the field's type where it is the whole value.
fn fills(mapping: &Mapping) -> Vec<(ColumnRef, Option<&Type>)> {
    // A key is also read back from its text, as the type that it had.
    let key = |column: &String| ColumnRef { relation: RelationId::ROOT, column: column.clone() };
    let mut found = Vec::from_iter(mapping.key.iter().map(|field| (key(&field.column), None)));
    let mut pending = vec![&mapping.query.value];
    while let Some(value) = pending.pop() {
        pending.extend(value.members().into_iter().map(|(_, member)| member));
        let field = match value {
            Value::Scalar { value, ty } => {
                let inner = match &value.kind {
                    ExprKind::Cast(inner) => inner,
                    _ => value,
                };
                matches!(inner.kind, ExprKind::Column(_)).then_some(ty)
            }
            // These only choose and order.
            Value::Record { .. } | Value::List { .. } => continue,
            _ => None,
        };
        let parts = value.exprs().into_iter().flat_map(Expr::parts);
        found.extend(parts.filter_map(|part| match &part.kind {
            ExprKind::Column(column) => Some((column.clone(), field)),
            _ => None,
        }));
    }
    found
}
