//! Guesses whether a row meets a condition, to steer the search for rows. Only the database's answer counts as coverage.

use super::schema::Slot;
use super::value::{Number, Value};
use eventpact_mapping::ddl::trace::Term;
use eventpact_model::database::ColumnType;
use regex_lite::Regex;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::HashMap;

/// A column's value, unless it is not known.
pub type Cells<'a> = &'a dyn Fn(Slot) -> Option<Value>;

thread_local! {
    static PATTERNS: RefCell<HashMap<String, Option<Regex>>> = RefCell::default();
}

/// How many of its tests keep the term from being `wanted`. With `or_null`, null is as good. What is not known counts
/// as met.
pub fn distance(term: &Term, wanted: bool, or_null: bool, cells: Cells) -> u32 {
    let each = term.operands().iter().map(|operand| distance(operand, wanted, or_null, cells));
    match (term.name(), wanted) {
        ("not", _) => distance(&term.operands()[0], !wanted, or_null, cells),
        ("and", true) | ("or", false) => each.sum(),
        ("and" | "or", _) => each.min().unwrap_or(0),
        _ => value(term, cells)
            .map_or(0, |value| u32::from(truth(&value).map_or(!or_null, |it| it != wanted))),
    }
}

pub fn truth(value: &Value) -> Option<bool> {
    match value {
        Value::Null => None,
        Value::Bool(value) => Some(*value),
        other => Some(number(other).is_some_and(|number| number != 0.0)),
    }
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => Some(number.float()),
        Value::Bool(value) => Some(f64::from(*value)),
        Value::Text(text) => text.parse().ok(),
        _ => None,
    }
}

fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => {
            Some(match (super::kinds::moment(a), super::kinds::moment(b)) {
                (Some(a), Some(b)) => a.cmp(&b),
                _ => a.cmp(b),
            })
        }
        (Value::Number(a), Value::Number(b)) => {
            Some(a.at(a.scale.max(b.scale)).cmp(&b.at(a.scale.max(b.scale))))
        }
        (Value::Bool(_), Value::Text(text)) => {
            compare(a, &Value::Text(text.clone()).converted(&ColumnType::Bool))
        }
        _ => number(a)?.partial_cmp(&number(b)?),
    }
}

/// The regular expression that a pattern of `like`, `ilike` or `~` stands for.
pub fn expression(operator: &str, pattern: &str) -> String {
    if operator == "~" {
        return pattern.into();
    }
    let (mut expression, mut characters) = (String::from("^"), pattern.chars());
    while let Some(c) = characters.next() {
        expression += &match c {
            '%' => ".*".into(),
            '_' => ".".into(),
            '\\' => regex_lite::escape(&String::from_iter(characters.next())),
            _ => regex_lite::escape(&c.to_string()),
        };
    }
    expression + "$"
}

/// The keys of `column -> 'a' ->> 'b'` or of `json_extract(column, '$.a.b')`, and that column.
pub fn json_path(term: &Term) -> Option<(Slot, Vec<String>)> {
    match (term.bare(), term.bare().operands()) {
        (Term::Column(slot), _) => Some((*slot, Vec::new())),
        (call, [inner]) if call.name() == "json_unquote" => json_path(inner),
        (call, [inner, path]) if call.name().starts_with("#>") && path.bare().name() == "array" => {
            let (slot, mut keys) = json_path(inner)?;
            for key in path.bare().operands() {
                let Term::Text(key) = key.bare() else { return None };
                keys.push(key.clone());
            }
            Some((slot, keys))
        }
        (call, [inner, key])
            if ["->", "->>", "#>", "#>>", "json_extract", "json_value"].contains(&call.name()) =>
        {
            let (Term::Text(key), (slot, mut path)) = (key.bare(), json_path(inner)?) else {
                return None;
            };
            match key
                .strip_prefix("$.")
                .or(key.strip_prefix('{').filter(|_| call.name().starts_with("#>")))
            {
                Some(keys) => {
                    path.extend(keys.split(['.', ',']).map(|it| it.trim_matches(['"', '}']).into()))
                }
                None => path.push(key.clone()),
            }
            Some((slot, path))
        }
        _ => None,
    }
}

/// `None` if it is not known.
pub fn value(term: &Term, cells: Cells) -> Option<Value> {
    let (name, operands) = match term {
        Term::Column(slot) => return cells(*slot),
        Term::Null => return Some(Value::Null),
        Term::Bool(value) => return Some(Value::Bool(*value)),
        Term::Number(digits) => return Number::parse(digits).map(Value::Number),
        Term::Text(text) => return Some(Value::Text(text.clone())),
        Term::Cast(inner, ty) => return value(inner, cells).map(|value| value.converted(ty)),
        Term::Call(name, operands) => (name.as_str(), operands),
    };
    if let Some((slot, path)) = json_path(term) {
        let Value::Text(text) = cells(slot)? else { return Some(Value::Null) };
        let json: serde_json::Value = serde_json::from_str(&text).ok()?;
        let member = path.iter().fold(&json, |json, key| &json[key]);
        let text = member.as_str().map_or_else(|| member.to_string(), Into::into);
        return Some(if member.is_null() { Value::Null } else { Value::Text(text) });
    }
    if name == "case" {
        let mut arms = operands.chunks(2);
        return arms.find_map(|arm| match arm {
            [when, then] => value(when, cells)
                .map_or(Some(None), |it| (truth(&it) == Some(true)).then(|| value(then, cells))),
            _ => Some(value(&arm[0], cells)),
        })?;
    }
    let values =
        operands.iter().map(|operand| value(operand, cells)).collect::<Option<Vec<_>>>()?;
    let is_null = |value: &Value| *value == Value::Null;
    let is_equal = |a: &Value, b: &Value| a == b || compare(a, b) == Some(Ordering::Equal);
    let truths = || values.iter().map(truth);
    Some(match (name, &values[..]) {
        ("and" | "or", _) if truths().any(|it| it == Some(name == "or")) => {
            Value::Bool(name == "or")
        }
        ("is null", [value]) => Value::Bool(is_null(value)),
        ("distinct", [a, b]) => Value::Bool(!is_equal(a, b)),
        ("coalesce" | "ifnull", _) => {
            values.iter().find(|it| !is_null(it)).cloned().unwrap_or(Value::Null)
        }
        ("nullif", [a, b]) => {
            if is_equal(a, b) {
                Value::Null
            } else {
                a.clone()
            }
        }
        ("num_nonnulls", _) => {
            Value::whole(values.iter().filter(|it| !is_null(it)).count() as i128)
        }
        (Term::UNKNOWN | "among" | "concat" | "greatest" | "least", _) | (_, []) => return None,
        _ if values.iter().any(is_null) => Value::Null,
        ("and" | "or", _) => Value::Bool(name == "and"),
        ("not", [value]) => Value::Bool(!truth(value)?),
        ("in", [value, list @ ..]) => Value::Bool(list.iter().any(|item| is_equal(value, item))),
        ("between", [value, low, high]) => {
            Value::Bool(compare(value, low)?.is_ge() && compare(value, high)?.is_le())
        }
        ("=" | "<>", [a, b]) => Value::Bool(is_equal(a, b) == (name == "=")),
        ("<" | ">=", [a, b]) => Value::Bool(compare(a, b)?.is_lt() == (name == "<")),
        (">" | "<=", [a, b]) => Value::Bool(compare(a, b)?.is_gt() == (name == ">")),
        ("like" | "ilike" | "~", [Value::Text(text), Value::Text(pattern), ..]) => {
            let pattern = format!(
                "(?s{}){}",
                if name == "ilike" { "i" } else { "" },
                expression(name, pattern)
            );
            Value::Bool(PATTERNS.with_borrow_mut(|known| {
                known
                    .entry(pattern)
                    .or_insert_with_key(|it| Regex::new(it).ok())
                    .as_ref()
                    .map(|it| it.is_match(text))
            })?)
        }
        (_, [Value::Text(text), rest @ ..]) if let Some(result) = of_text(name, text, rest) => {
            result
        }
        _ => Value::Number(Number::near(of_numbers(
            name,
            &values.iter().map(number).collect::<Option<Vec<_>>>()?,
        )?)?),
    })
}

fn of_text(name: &str, text: &str, rest: &[Value]) -> Option<Value> {
    let count = |value: &Value| number(value).map(|number| number as usize);
    Some(Value::Text(match (name, rest) {
        ("length" | "char_length" | "character_length", []) => {
            return Some(Value::whole(text.chars().count() as i128));
        }
        ("lower", []) => text.to_lowercase(),
        ("upper", []) => text.to_uppercase(),
        ("trim" | "btrim", []) => text.trim_matches(' ').into(),
        ("left", [length]) => text.chars().take(count(length)?).collect(),
        ("substr" | "substring", [from, length]) => {
            text.chars().skip(count(from)?.saturating_sub(1)).take(count(length)?).collect()
        }
        ("replace", [Value::Text(from), Value::Text(to)]) => text.replace(from, to),
        _ => return None,
    }))
}

fn of_numbers(name: &str, numbers: &[f64]) -> Option<f64> {
    Some(match (name, numbers) {
        ("+", [a, b]) => a + b,
        ("-", [a, b]) => a - b,
        ("*", [a, b]) => a * b,
        ("/", [a, b]) => a / b,
        ("%" | "mod", [a, b]) => a % b,
        ("abs", [a]) => a.abs(),
        ("round", [a]) => a.round(),
        ("round", [a, digits]) => (a * 10f64.powf(*digits)).round() / 10f64.powf(*digits),
        _ => return None,
    })
}
