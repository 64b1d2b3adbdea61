//! Whether a driver printed the expected values. It may spell them as its language does, but exactly.

use chrono::{DateTime, NaiveDateTime, NaiveTime};
use eventpact_model::format::Reading;
use eventpact_model::schema::{Shape, Type};
use serde_json::Value;

type Verdict = Result<(), String>;

pub fn outcome(reading: &Reading, expected: &Value, got: &Value) -> Verdict {
    let record =
        |name: &String, expected, got| same(reading, &Type::Named(name.clone()), expected, got);
    let part = |name: &str| got.get(name).ok_or_else(|| format!("no `{name}` in {got}"));
    if let Some(event) = expected.get("event") {
        let ty = Type::Named(reading.wire.value.clone()).optional();
        return same(reading, &ty, event, part("event")?);
    }
    if let Some(key) = expected.get("key") {
        return record(&reading.key, key, part("key")?);
    }
    equal(&expected["changes"], part("changes")?)?;
    let (wanted, rows) = (items(&expected["rows"])?, items(part("rows")?)?);
    equal(&wanted.len().into(), &rows.len().into())?;
    wanted.iter().try_for_each(|wanted| {
        let row = rows.iter().find(|row| record(&reading.key, &wanted[0], &row[0]).is_ok());
        record(&reading.wire.state, &wanted[1], &row.ok_or(format!("no row {}", wanted[0]))?[1])
    })
}

fn equal(expected: &Value, got: &Value) -> Verdict {
    if expected == got { Ok(()) } else { Err(format!("expected {expected}, got {got}")) }
}

fn items(value: &Value) -> Result<&[Value], String> {
    value.as_array().map(Vec::as_slice).ok_or_else(|| format!("{value} is no list"))
}

/// A record's values in order. A driver prints them as a list, since its language has other names for them.
fn members(value: &Value) -> Result<Vec<&Value>, String> {
    value
        .as_object()
        .map_or_else(|| Ok(items(value)?.iter().collect()), |it| Ok(it.values().collect()))
}

fn same(reading: &Reading, ty: &Type, expected: &Value, got: &Value) -> Verdict {
    let alike = |is_same: bool| if is_same { Ok(()) } else { equal(expected, got) };
    fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
        value.as_str().map_or(value.to_string(), str::to_owned).parse().ok()
    }
    fn agree<T: std::str::FromStr + PartialEq>(expected: &Value, got: &Value) -> bool {
        parsed::<T>(expected).is_some_and(|it| Some(it) == parsed(got))
    }
    match ty {
        Type::Optional(_) if expected.is_null() => equal(expected, got),
        Type::Optional(inner) => same(reading, inner, expected, got),
        Type::List(item) => {
            let (wanted, all) = (items(expected)?, items(got)?);
            alike(wanted.len() == all.len())?;
            wanted.iter().zip(all).try_for_each(|(a, b)| same(reading, item, a, b))
        }
        Type::Map(item) => {
            let wanted = expected.as_object().unwrap();
            alike(got.as_object().is_some_and(|all| {
                all.len() == wanted.len() && all.keys().all(|key| wanted.contains_key(key))
            }))?;
            wanted.iter().try_for_each(|(key, value)| same(reading, item, value, &got[key]))
        }
        Type::Named(name) => named(reading, name, expected, got),
        Type::Int32 | Type::Int64 => alike(agree::<i64>(expected, got)),
        Type::Float32 => alike(agree::<f32>(expected, got)),
        Type::Float64 => alike(agree::<f64>(expected, got)),
        Type::Time => alike(agree::<NaiveTime>(expected, got)),
        Type::LocalTimestamp => alike(agree::<NaiveDateTime>(expected, got)),
        Type::Timestamp | Type::TimestampMillis => {
            alike(agree::<DateTime<chrono::Utc>>(expected, got))
        }
        _ => equal(expected, got),
    }
}

fn named(reading: &Reading, name: &str, expected: &Value, got: &Value) -> Verdict {
    match &reading.types[name].shape {
        Shape::Enum { .. } => equal(expected, got),
        Shape::Union { branches } => {
            let branch = branches.iter().find(|it| expected.get(&it.name).is_some()).unwrap();
            match got.get(&branch.name) {
                Some(value) => same(reading, &branch.ty, &expected[&branch.name], value),
                None => equal(expected, got),
            }
        }
        Shape::Record { fields } => {
            let values = members(got)?;
            if values.len() != fields.len() {
                return Err(format!("`{name}` has {} fields, got {got}", fields.len()));
            }
            fields.iter().zip(values).try_for_each(|(field, got)| {
                let expected = &expected[&field.name];
                let body = reading.wire.body_of(name, &field.name);
                match body.filter(|_| !expected.is_null()) {
                    Some(body) => claim(reading, body, expected, got),
                    None if field.claim_check => equal(expected, got),
                    None => same(reading, &field.ty, expected, got),
                }
                .map_err(|fault| format!("{}: {fault}", field.name))
            })
        }
    }
}

/// Its URI, hash and size, and then its body if the case has that.
fn claim(reading: &Reading, body: &str, expected: &Value, got: &Value) -> Verdict {
    let (wanted, parts) = (members(expected)?, members(got)?);
    equal(&wanted.len().into(), &parts.len().into())?;
    let types = [Type::String, Type::String, Type::Int64, Type::Named(body.into())];
    types.iter().zip(wanted.iter().zip(parts)).try_for_each(|(ty, (a, b))| same(reading, ty, a, b))
}
