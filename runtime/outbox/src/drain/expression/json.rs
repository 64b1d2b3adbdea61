//! PostgreSQL's operations on JSON. A document stays text, so that its numbers keep every digit.

use super::text::at;
use super::{Checked, Datum, Violation, cast, ill_typed};
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// Of a document that is searched for another.
const MAX_DEPTH: usize = 128;

enum Node<'a> {
    Object(BTreeMap<String, &'a RawValue>),
    Array(Vec<&'a RawValue>),
    Scalar(&'a str),
}

fn parsed<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Checked<T> {
    serde_json::from_str(json).map_err(|_| Violation::new("the value is not JSON"))
}

fn text(json: &Datum) -> Checked<&str> {
    let Datum::Text(json) = json else { return Err(ill_typed()) };
    parsed::<&RawValue>(json).map(RawValue::get)
}

fn node(json: &str) -> Checked<Node<'_>> {
    match json.as_bytes().first() {
        Some(b'{') => parsed(json).map(Node::Object),
        Some(b'[') => parsed(json).map(Node::Array),
        _ => Ok(Node::Scalar(json)),
    }
}

fn datum(json: &RawValue) -> Datum {
    Datum::Text(json.get().into())
}

pub fn elements(json: &Datum) -> Checked<Vec<Datum>> {
    let Node::Array(items) = node(text(json)?)? else {
        return Err(Violation::new("the JSON is not an array"));
    };
    Ok(items.into_iter().map(datum).collect())
}

/// In the order of their keys.
pub fn members(json: &Datum) -> Checked<Vec<(String, Datum)>> {
    let Node::Object(all) = node(text(json)?)? else { return Err(not_an_object()) };
    Ok(all.into_iter().map(|(key, value)| (key, datum(value))).collect())
}

fn not_an_object() -> Violation {
    Violation::new("the JSON is not an object")
}

pub fn kind(json: &Datum) -> Checked<&'static str> {
    Ok(match text(json)?.as_bytes().first() {
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    })
}

pub fn is_object(json: &Datum) -> Checked<bool> {
    match if json.is_null() { "null" } else { kind(json)? } {
        "object" => Ok(true),
        "null" => Ok(false),
        _ => Err(not_an_object()),
    }
}

/// `->` for a key or an index, and `#>` for a list of texts. With `unquoted`, `->>` and `#>>`.
pub fn member(json: &Datum, key: &Datum, unquoted: bool) -> Checked<Datum> {
    let (path, is_path) = match key {
        Datum::List(path) => (&path[..], true),
        _ => (std::slice::from_ref(key), false),
    };
    let mut json = text(json)?;
    for step in path {
        let found = match (node(json)?, step) {
            (Node::Object(mut members), Datum::Text(key)) => members.remove(key),
            (Node::Array(items), Datum::Integer(index)) => at(&items, *index),
            (Node::Array(items), Datum::Text(index)) if is_path => {
                index.parse().ok().and_then(|it| at(&items, it))
            }
            _ => None,
        };
        let Some(found) = found else { return Ok(Datum::Null) };
        json = found.get();
    }
    Ok(match json {
        "null" if unquoted => Datum::Null,
        _ if unquoted && json.starts_with('"') => Datum::Text(parsed(json)?),
        _ => Datum::Text(json.into()),
    })
}

/// `?`: a key of an object, or a string that stands alone or in an array.
pub fn has_key(json: &Datum, key: &Datum) -> Checked<bool> {
    let Datum::Text(key) = key else { return Err(ill_typed()) };
    let is_it = |json: &str| parsed::<String>(json).is_ok_and(|own| own == *key);
    Ok(match node(text(json)?)? {
        Node::Object(members) => members.contains_key(key),
        Node::Array(items) => items.iter().any(|item| is_it(item.get())),
        Node::Scalar(json) => is_it(json),
    })
}

pub fn contains(whole: &Datum, part: &Datum) -> Checked<bool> {
    let (whole, part) = (text(whole)?, text(part)?);
    // Only at the top does an array contain a scalar.
    match (node(whole)?, node(part)?) {
        (Node::Array(_), Node::Scalar(_)) => holds(whole, &format!("[{part}]"), 0),
        _ => holds(whole, part, 0),
    }
}

fn holds(whole: &str, part: &str, depth: usize) -> Checked<bool> {
    if depth == MAX_DEPTH {
        return Err(Violation::new(format!("the JSON nests more than {MAX_DEPTH} levels")));
    }
    let any = |items: &[&RawValue], part: &RawValue| -> Checked<bool> {
        items
            .iter()
            .try_fold(false, |found, item| Ok(found || holds(item.get(), part.get(), depth + 1)?))
    };
    match (node(whole)?, node(part)?) {
        (Node::Object(own), Node::Object(wanted)) => {
            wanted.iter().try_fold(true, |all, (key, part)| {
                Ok(all && any(own.get(key).copied().as_slice(), part)?)
            })
        }
        (Node::Array(own), Node::Array(wanted)) => {
            wanted.iter().try_fold(true, |all, part| Ok(all && any(&own, part)?))
        }
        (Node::Scalar(a), Node::Scalar(b)) if a.starts_with('"') && b.starts_with('"') => {
            Ok(parsed::<String>(a)? == parsed::<String>(b)?)
        }
        (Node::Scalar(a), Node::Scalar(b)) => {
            Ok(a == b || cast::decimal(a).is_some_and(|a| Some(a) == cast::decimal(b)))
        }
        _ => Ok(false),
    }
}
