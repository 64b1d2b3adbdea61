//! Takes an event as it was written and as it was read, and says whether it still means the same.

use base64::prelude::{BASE64_STANDARD, Engine};
use eventpact_model::format::Wire;
use eventpact_model::schema::{Field, Format, Shape, Type};
use eventpact_tests::random::draft::stem;
use jsonschema::Validator;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::HashMap;

type Typed<'a> = (&'a Type, &'a Value);
type Verdict = Result<(), String>;

pub struct Survival<'a> {
    pub writer: &'a Wire,
    pub reader: &'a Wire,
    pub format: Format,
    /// The writer is the newer side.
    pub forward: bool,
    /// No revision lies between the two.
    pub adjacent: bool,
    /// A changed default counts too, whatever the event holds.
    pub with_defaults: bool,
    /// The writer's and the reader's record for each claim check that was met.
    pub bodies: Vec<(&'a str, &'a str)>,
}

impl<'a> Survival<'a> {
    pub fn record(
        &mut self,
        (from, written): (&str, &Value),
        (to, read): (&str, &Value),
    ) -> Verdict {
        let wanted = self.reader.types[to].fields();
        let given = self.writer.types[from].fields();
        let twins = self.twins(given, wanted);
        for (field, twin) in wanted.iter().zip(twins) {
            let got = &read[&field.name];
            let is_stranger = |other: &Field| {
                other.number == field.number
                    && stem(&other.name) != stem(&field.name)
                    && !written[&other.name].is_null()
            };
            let verdict = match twin {
                _ if self.format == Format::Protobuf && given.iter().any(is_stranger) => {
                    Err("it gets another field's value".into())
                }
                Some(twin) if twin.claim_check != field.claim_check => {
                    Err("a claim check on one side only".into())
                }
                Some(twin) => {
                    let bodies = body(self.writer, from, twin).zip(body(self.reader, to, field));
                    self.bodies.extend(bodies.filter(|pair| !self.bodies.contains(pair)));
                    self.value((&twin.ty, &written[&twin.name]), (&field.ty, got))
                        .and_then(|()| self.defaults(twin, field))
                }
                None if !self.is_fallback(field, got) => Err(format!("{got} was never written")),
                // Removing a field is no misread, whatever old readers get in its place.
                None if self.forward => continue,
                None => Ok(()),
            };
            let verdict = verdict.and_then(|()| meets_constraints(field, got));
            verdict.map_err(|harm| format!("{}: {harm}", field.name))?;
        }
        Ok(())
    }

    /// A record's default may gain fields, so only those without records are compared.
    fn defaults(&mut self, written: &Field, wanted: &Field) -> Verdict {
        let is_flat = shape(self.reader, wanted.ty.innermost())
            .is_none_or(|it| matches!(it, Shape::Enum { .. }));
        match (&written.default, &wanted.default) {
            (Some(own), Some(other)) if self.with_defaults && is_flat => {
                self.value((&written.ty, own), (&wanted.ty, other))
            }
            _ => Ok(()),
        }
    }

    /// A field that goes and one of the same type that comes count as a rename.
    fn twins(&self, written: &'a [Field], wanted: &[Field]) -> Vec<Option<&'a Field>> {
        let same = |a: &Field, b: &Field| stem(&a.name) == stem(&b.name);
        let mut gone: Vec<&Field> = written
            .iter()
            .filter(|a| self.adjacent && !wanted.iter().any(|b| same(a, b)))
            .collect();
        let twin = |field: &Field| {
            written.iter().find(|other| same(other, field)).or_else(|| {
                let at = gone.iter().position(|other| other.ty.required() == field.ty.required());
                at.map(|at| gone.remove(at))
            })
        };
        wanted.iter().map(twin).collect()
    }

    fn is_fallback(&self, field: &Field, got: &Value) -> bool {
        let zeros = [json!(0), json!(0.0), json!(false), json!(""), json!([]), json!({})];
        let is_zero = match shape(self.reader, &field.ty) {
            Some(Shape::Enum { default, .. }) => got.as_str() == default.as_deref(),
            _ => zeros.contains(got),
        };
        got.is_null()
            || field.default.as_ref() == Some(got)
            || (self.format == Format::Protobuf && is_zero)
    }

    fn value(&mut self, (from, written): Typed, (to, read): Typed) -> Verdict {
        let changed = || Err(format!("{written} ({from}) became {read} ({to})"));
        if written.is_null() || read.is_null() {
            return if written == read { Ok(()) } else { changed() };
        }
        let (from, to) = (from.required(), to.required());
        let shapes = (shape(self.writer, from), shape(self.reader, to));
        match (branch(shapes.0, written), branch(shapes.1, read)) {
            (Some((own, written)), Some((other, read))) => {
                // Avro does not write a branch's name, so a new name for it changes nothing.
                let renamed = self.format == Format::Avro
                    && !has_member(self.reader, to, own)
                    && !has_member(self.writer, from, other);
                return if own == other || renamed { self.value(written, read) } else { changed() };
            }
            (Some((_, written)), None) => return self.value(written, (to, read)),
            (None, Some((_, read))) => return self.value((from, written), read),
            (None, None) => {}
        }
        match (from, to, written, read) {
            (Type::List(from), Type::List(to), Value::Array(a), Value::Array(b))
                if a.len() == b.len() =>
            {
                a.iter().zip(b).try_for_each(|(a, b)| self.value((from, a), (to, b)))
            }
            (Type::Map(from), Type::Map(to), Value::Object(a), Value::Object(b))
                if a.len() == b.len() && a.keys().all(|key| b.contains_key(key)) =>
            {
                a.iter().try_for_each(|(key, a)| self.value((from, a), (to, &b[key])))
            }
            (Type::Named(from), Type::Named(to), Value::Object(_), Value::Object(_)) => {
                self.record((from, written), (to, read))
            }
            (Type::Named(_), _, Value::String(symbol), _)
                if self.forward
                    && !has_member(self.reader, to, symbol)
                    && matches!(shapes.1, Some(Shape::Enum { default, .. }) if default.as_deref() == read.as_str()) =>
            {
                Ok(())
            }
            _ => {
                let meant = meanings(from, written);
                let kept = meanings(to, read).iter().any(|meaning| meant.contains(meaning));
                if kept { Ok(()) } else { changed() }
            }
        }
    }
}

pub fn body<'a>(wire: &'a Wire, holder: &str, field: &Field) -> Option<&'a str> {
    let body = wire.bodies.iter().find(|body| body.holder == holder && body.field == field.name);
    body.map(|body| body.record.as_str())
}

fn shape<'a>(wire: &'a Wire, ty: &Type) -> Option<&'a Shape> {
    if let Type::Named(name) = ty { Some(&wire.types[name].shape) } else { None }
}

fn has_member(wire: &Wire, ty: &Type, member: &str) -> bool {
    ty.named().is_some_and(|name| wire.types[name].members().iter().any(|(it, _)| *it == member))
}

fn branch<'a>(shape: Option<&'a Shape>, value: &'a Value) -> Option<(&'a str, Typed<'a>)> {
    let Shape::Union { branches } = shape? else { return None };
    branches.iter().find_map(|it| Some((it.name.as_str(), (&it.ty, value.get(&it.name)?))))
}

#[derive(PartialEq)]
enum Meaning {
    Truth(bool),
    Digits(String),
    /// Text is its UTF-8.
    Bytes(Vec<u8>),
}

/// A decimal is both a number and its text, and a float both its exact value and its shortest digits.
fn meanings(ty: &Type, value: &Value) -> Vec<Meaning> {
    let digits = |text: &str| {
        let plain = if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.')
        } else {
            text
        };
        Meaning::Digits(if plain == "-0" { "0" } else { plain }.into())
    };
    match (ty, value) {
        (_, Value::Bool(value)) => vec![Meaning::Truth(*value)],
        (Type::Float32 | Type::Float64, Value::Number(number)) => {
            let shortest = number.as_f64().unwrap();
            let exact = match ty {
                Type::Float32 => shortest.to_string().parse::<f32>().unwrap().into(),
                _ => shortest,
            };
            let whole = (exact.fract() == 0.0).then(|| format!("{exact:.0}"));
            let spellings = [shortest.to_string(), exact.to_string()].into_iter().chain(whole);
            spellings.map(|text| digits(&text)).collect()
        }
        (_, Value::Number(number)) => vec![digits(&number.to_string())],
        (Type::Bytes | Type::Fixed(_), Value::String(text)) => {
            vec![Meaning::Bytes(BASE64_STANDARD.decode(text).unwrap())]
        }
        (Type::Decimal { .. }, Value::String(text)) => {
            vec![digits(text), Meaning::Bytes(text.clone().into())]
        }
        (_, Value::String(text)) => vec![Meaning::Bytes(text.clone().into())],
        _ => Vec::new(),
    }
}

fn meets_constraints(field: &Field, value: &Value) -> Verdict {
    // Bounds are small whole numbers, so an `f64` orders them rightly.
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let bound = |bound: &Option<Value>| number(bound.as_ref()?).zip(number(value));
    let length = match (field.ty.required(), value) {
        (Type::Bytes, Value::String(text)) => BASE64_STANDARD.decode(text).unwrap().len(),
        (_, Value::String(text)) => text.chars().count(),
        (_, Value::Array(items)) => items.len(),
        (_, Value::Object(map)) => map.len(),
        _ => 0,
    };
    thread_local!(static PATTERNS: RefCell<HashMap<String, Validator>> = RefCell::default());
    let matches = |pattern: &String| {
        let compile = || jsonschema::validator_for(&json!({"pattern": pattern})).unwrap();
        PATTERNS.with_borrow_mut(|all| {
            all.entry(pattern.clone()).or_insert_with(compile).is_valid(value)
        })
    };
    let meets = bound(&field.min).is_none_or(|(min, value)| value >= min)
        && bound(&field.max).is_none_or(|(max, value)| value <= max)
        && field.max_length.or(field.max_items).is_none_or(|most| length <= most as usize)
        && field.pattern.as_ref().is_none_or(matches);
    if meets { Ok(()) } else { Err(format!("{value} breaks a constraint")) }
}
