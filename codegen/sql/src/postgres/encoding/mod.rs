//! The SQL for the bytes of checked values in each format, as `docs/wire-formats.md` gives them.
//!
//! A null value gives null bytes, until [`Encoding::place`] writes the null of an optional.

mod avro;
mod json;
mod protobuf;

pub use json::Json;

use super::Postgres;
use crate::text::{call, clause, parenthesised, words};
use eventpact_model::format::avro::Order;
use eventpact_model::schema::{Branch, Field, Format, Symbol, Type, Types};

pub fn of<'a>(format: Format, pg: &'a Postgres, types: &'a Types) -> Box<dyn Encoding + 'a> {
    match format {
        Format::Avro => Box::new(avro::Avro { pg, types }),
        Format::Protobuf => Box::new(protobuf::Protobuf { pg, types }),
        Format::Json => Box::new(Json { pg, kept: false }),
    }
}

pub trait Encoding {
    /// The SQL type of encoded values.
    fn sql_type(&self) -> &'static str {
        "bytea"
    }

    fn scalar(&self, ty: &Type, value: &str, path: &str) -> String;

    /// `position` counts from 1.
    fn symbol(&self, symbols: &[Symbol], position: &str) -> String;

    /// A record as a whole message, from its placed fields.
    fn record(&self, fields: Vec<(&Field, String)>) -> String;

    /// A record, or a union's chosen branch, inside another value.
    fn nested(&self, message: String) -> String {
        message
    }

    /// One branch of the union at `slot`.
    fn branch(&self, slot: Slot, branch: &Branch, value: String) -> String;

    /// A map's entry, from its key's text and its placed value.
    fn entry(&self, key: &str, value: String) -> String;

    /// The list or map at `slot`, from its placed elements or its entries.
    fn collection(&self, slot: Slot, rows: &Rows, item: String) -> String;

    /// A value where it stands: with its tag or name, and with the null of an optional written out.
    fn place(&self, slot: Slot, value: String) -> String;
}

/// A value's declared type and where it stands.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub ty: &'a Type,
    pub place: Place<'a>,
    pub order: Order<'a>,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Field(&'a Field),
    /// Of a list.
    Element,
    /// A map's value.
    Entry,
    Branch,
}

impl<'a> Slot<'a> {
    pub fn of(field: &'a Field) -> Self {
        Self { ty: &field.ty, place: Place::Field(field), order: Order::of(field) }
    }

    pub fn field(self) -> Option<&'a Field> {
        match self.place {
            Place::Field(field) => Some(field),
            _ => None,
        }
    }
}

/// The rows that a list or a map is made of.
pub struct Rows {
    /// From `FROM` on.
    pub clauses: String,
    pub order: String,
    /// Whether the index that finds the rows also has them in that order.
    pub indexed: bool,
    /// A check on `count(*)`.
    pub limit: Option<String>,
}

impl Rows {
    pub fn new(clauses: String, order: String) -> Self {
        Self { clauses, order, indexed: false, limit: None }
    }

    /// The query for `whole`, which gets the items joined in order, or null if there are none.
    fn select(&self, item: &str, separator: &str, whole: impl Fn(String) -> String) -> String {
        let order = clause("ORDER BY", &self.order);
        let (joined, from) = if self.indexed {
            // Before PostgreSQL 16, an aggregate with an order of its own sorts even rows that have it.
            let items = parenthesised(&words([&clause("SELECT", item), &self.clauses, &order]));
            let from = clause("FROM", &format!("{items} AS \"#items\"(item)"));
            (call("string_agg", ["\"#items\".item", separator]), from)
        } else {
            (call("string_agg", [item, &words([separator, &order])]), self.clauses.clone())
        };
        let limit = self.limit.iter().map(|check| clause("HAVING", check));
        parenthesised(&words([clause("SELECT", &whole(joined)), from].into_iter().chain(limit)))
    }
}

fn varint(mut n: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while n > 127 {
        bytes.push(n as u8 | 128);
        n >>= 7;
    }
    bytes.push(n as u8);
    bytes
}

/// The bytes that Avro and Protobuf agree on.
fn bool_or_float(pg: &Postgres, ty: &Type, value: &str) -> String {
    match ty {
        Type::Bool => call("boolsend", [value]),
        Type::Float32 => pg.call("little_endian", [call("float4send", [value])]),
        _ => pg.call("little_endian", [call("float8send", [value])]),
    }
}

/// The text that JSON and Protobuf give to a type that they lack.
pub fn as_text(pg: &Postgres, ty: &Type, value: &str) -> String {
    match ty {
        Type::Date
        | Type::Time
        | Type::Timestamp
        | Type::TimestampMillis
        | Type::LocalTimestamp => pg.call("iso", [value]),
        Type::String => value.into(),
        _ => format!("{value}::text"),
    }
}
