//! The text by which the outbox's tables know a key: a field's own if there is one, and else a JSON array of them.

use super::expression::{Datum, Scope, cast};
use super::installed::Contract;
use super::marks;
use super::plan::{Expr, KeyField, Operation, Type};
use super::session::{Cell, Engine, blob};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub fn join(texts: Vec<String>) -> String {
    match <[String; 1]>::try_from(texts) {
        Ok([only]) => only,
        Err(several) => Value::from(several).to_string(),
    }
}

impl Contract {
    /// A value that does not fit its field is shown as it is stored, so that quarantine can name it.
    pub fn key_of(&self, cells: &[Cell]) -> String {
        let scope = Scope::of(self.engine, cells);
        let text = |(key, cell): (&KeyField, &Cell)| {
            let text = scope.eval(&key.value).and_then(|value| value.text(&key.value.ty));
            text.unwrap_or_else(|_| match cell {
                Cell::Blob(bytes) => blob(bytes),
                Cell::Text(bytes) if key.column.ty == Type::Bytes => blob(bytes),
                _ => cell.string(),
            })
        };
        join(self.plan.key.iter().zip(cells).map(text).collect())
    }

    /// What the tables of the outbox index a key by.
    pub fn key_hash(&self, key: &str) -> Vec<u8> {
        match self.engine {
            Engine::Mysql => Sha256::digest(key).to_vec(),
            Engine::Sqlite => key.into(),
        }
    }

    fn key_texts(&self, key: &str) -> Vec<String> {
        match self.plan.key.len() {
            1 => vec![key.into()],
            _ => serde_json::from_str(key).unwrap_or_default(),
        }
    }

    /// An object of the key's fields.
    pub fn key_fields(&self, key: &str) -> Value {
        let member = |(key, text): (&KeyField, String)| match (&key.value.ty, text.parse::<i64>()) {
            (Type::Integer { .. }, Ok(number)) => (key.field.clone(), Value::from(number)),
            _ => (key.field.clone(), text.into()),
        };
        self.plan.key.iter().zip(self.key_texts(key)).map(member).collect()
    }

    /// The marks that a row with this key is likely to have. There are several ways to store a UUID.
    pub fn likely_marks(&self, key: &str) -> Vec<String> {
        let texts = self.key_texts(key);
        let mark = |form| {
            let cells =
                self.plan.key.iter().zip(&texts).map(|(key, text)| self.stored(key, text, form));
            Some(marks::print(&cells.collect::<Option<Vec<_>>>()?))
        };
        let mut marks: Vec<String> =
            [Form::Plain, Form::Capitals, Form::Bytes].into_iter().filter_map(mark).collect();
        marks.dedup();
        marks
    }

    fn stored(&self, key: &KeyField, text: &str, form: Form) -> Option<Cell> {
        let (column, sqlite) = (&key.column.ty, self.engine == Engine::Sqlite);
        let is_uuid = key.value.ty == Type::Uuid || *column == Type::Uuid;
        if is_hex(&key.value) {
            return hex::decode(text).ok().map(Cell::from);
        }
        let ty = match &key.value.ty {
            _ if is_uuid => &Type::Uuid,
            own @ (Type::Instant(_) | Type::Local(_)) => own,
            _ => column,
        };
        Some(match cast(Datum::Text(text.into()), ty, ty) {
            Ok(Datum::Uuid(id)) if *column == Type::Bytes || sqlite && form == Form::Bytes => {
                id.as_bytes().to_vec().into()
            }
            Ok(Datum::Uuid(id)) if form == Form::Capitals => {
                (*id.to_string().to_uppercase()).into()
            }
            Ok(Datum::Uuid(id)) => (*id.to_string()).into(),
            Ok(Datum::Integer(number)) if sqlite => Cell::Integer(number.try_into().ok()?),
            Ok(Datum::Bool(number)) => (*number.to_string()).into(),
            Ok(Datum::Moment(at)) if !sqlite && matches!(column, Type::Instant(_)) => {
                let at = at.and_utc();
                (*format!("{}.{:06}", at.timestamp(), at.timestamp_subsec_micros())).into()
            }
            Ok(Datum::Moment(at)) if form == Form::Plain => (*at.to_string()).into(),
            Ok(_) => text.into(),
            Err(_) => return None,
        })
    }
}

/// `encode(column, 'hex')` is the only call that a key can hold.
fn is_hex(value: &Expr) -> bool {
    matches!(value.operation, Operation::Function(_)) || value.operands.iter().any(is_hex)
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Capitals,
    Bytes,
}
