//! Makes up the JSON that a list or a map is filled from. With any other, every row would be a violation.

use eventpact_model::plan::{Expr, ExprKind, Value};
use eventpact_model::schema::{Contract, Shape, Type};
use serde_json::{Value as Json, json};

/// Each value that is read as a list or a map, with two that fit.
pub fn samples<'a>(value: &'a Value, contract: &Contract) -> Vec<(&'a Expr, [Json; 2])> {
    match value {
        Value::Array { array: whole, .. } | Value::Object { object: whole, .. } => {
            // The planner turns JSON's null into SQL's.
            let whole = match &whole.kind {
                ExprKind::Case { arms, .. } => &arms[0].1,
                _ => whole,
            };
            vec![(whole, [11, 41].map(|mut next| sample(value, contract, &mut next)))]
        }
        _ => value.members().into_iter().flat_map(|(_, it)| samples(it, contract)).collect(),
    }
}

/// No two scalars are alike, so that a swap shows.
fn sample(value: &Value, contract: &Contract, next: &mut u32) -> Json {
    match value {
        Value::Array { element, .. } => (0..2).map(|_| sample(element, contract, next)).collect(),
        Value::Object { value, .. } => {
            ["a", "b"].into_iter().map(|key| (key, sample(value, contract, next))).collect()
        }
        Value::Record { fields, .. } => {
            fields.iter().map(|(name, it)| (name, sample(it, contract, next))).collect()
        }
        Value::Scalar { ty, .. } => {
            *next += 1;
            scalar(ty, contract, *next)
        }
        _ => Json::Null,
    }
}

fn scalar(ty: &Type, contract: &Contract, number: u32) -> Json {
    let day = format!("2024-01-{:02}", number % 28 + 1);
    match ty {
        Type::Bool => json!(number.is_multiple_of(2)),
        Type::String => json!(format!("Text {number}")),
        Type::Uuid => json!(format!("00000000-0000-4000-8000-{number:012}")),
        Type::Date => json!(day),
        Type::Time => json!(format!("12:{:02}:00", number % 60)),
        Type::Timestamp | Type::TimestampMillis => json!(day + "T12:00:00Z"),
        Type::LocalTimestamp => json!(day + "T12:00:00"),
        Type::Named(name) if let Shape::Enum { symbols, .. } = &contract.types[name].shape => {
            json!(symbols.iter().cycle().nth(number as usize).map(|it| &it.name))
        }
        _ => json!(number),
    }
}
