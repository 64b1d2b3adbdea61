//! Keys under `key_format: text`: the text of the only field, or a JSON array of several.

use super::{Result, text};
use crate::Error;
use serde_json::Value;
use std::io::Write;

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Integer(i64),
    /// A string, a symbol, or the canonical text of a UUID, a date or a timestamp.
    Text(&'a str),
}

pub fn write(out: &mut Vec<u8>, parts: &[Part]) {
    let several = parts.len() > 1;
    for (index, part) in parts.iter().enumerate() {
        if several {
            out.push(if index == 0 { b'[' } else { b',' });
        }
        match part {
            Part::Integer(value) => write!(out, "{value}").expect("a `Vec` takes every write"),
            Part::Text(value) if several => text::quoted(out, value),
            Part::Text(value) => out.extend_from_slice(value.as_bytes()),
        }
    }
    if several {
        out.push(b']');
    }
}

/// The text of each of the key's `count` fields; an integer's is its digits.
pub fn read(key: &[u8], count: usize) -> Result<Vec<String>> {
    if count == 1 {
        let text = str::from_utf8(key).map_err(|_| Error::malformed("the key is not UTF-8"))?;
        return Ok(vec![text.to_owned()]);
    }
    let part = |value| match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.as_i64()?.to_string()),
        _ => None,
    };
    serde_json::from_slice::<Vec<Value>>(key)
        .ok()
        .filter(|parts| parts.len() == count)
        .and_then(|parts| parts.into_iter().map(part).collect())
        .ok_or_else(|| {
            Error::malformed(format!("the key is not a JSON array of {count} strings and integers"))
        })
}

pub fn parse_integer<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::malformed("not an integer in the field's range"))
}
