//! The text that stored names are digests of: the stamp of a mapping, the routes of a queue and the names of mirrors.
//!
//! Installed databases and Kafka clusters hold those digests, so no text here may change, whatever the Rust names
//! become. Every match and pattern is complete, so that a new variant or field does not compile until it is written
//! here. Write a new field only where it differs from its default: mappings that do not use it then keep their stamps.

use super::{Collect, Limit, Relation, RelationId, Role, Routine, Subquery, Value};
use super::{ColumnRef, Expr, ExprKind, KeyField, Link, Mapping, Order, Query};
use crate::database::{ColumnType, TableName};
use crate::format::digest;
use crate::schema::Type;
use crate::syntax::{Capture, OnViolation};
use serde_json::Value as Json;

pub trait Canonical {
    fn canonical(&self) -> String;
}

impl Mapping {
    /// Changes with anything that can change an event. Positions, aliases and unread columns cannot.
    pub fn digest(&self) -> String {
        let Self { capture, on_violation, append_only, key, query, contract: _, origin: _ } = self;
        let Query { relations, value, lineage: _ } = query;
        let relations: Vec<String> = relations.iter().map(Relation::canonical).collect();
        let label = if *append_only { "AppendOnly" } else { "" };
        digest(&tuple(label, &[capture, on_violation, key, value, &relations]))
    }
}

impl Canonical for Relation {
    fn canonical(&self) -> String {
        #[rustfmt::skip]
        let Self { table, role, parent, links, conditions, multiplies, grouping, limit, id: _, alias: _, scope: _, reads: _, origin: _ } = self;
        let text = tuple(
            if *multiplies { "Many" } else { "" },
            &[&table.id(), role, parent, links, conditions],
        );
        let text = grouping.iter().fold(text, |text, super::Grouping { keys, having }| {
            text + &tuple("Grouping", &[keys, having])
        });
        limit
            .iter()
            .fold(text, |text, Limit { count, order }| text + &tuple("Limit", &[count, order]))
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

fn tuple(label: &str, parts: &[&dyn Canonical]) -> String {
    format!("{label}({})", joined(parts.iter().map(|part| part.canonical())))
}

fn record(label: &str, members: &[(&str, &dyn Canonical)]) -> String {
    let members = members.iter().map(|(name, value)| format!("{name}: {}", value.canonical()));
    format!("{label} {{ {} }}", joined(members))
}

impl Canonical for str {
    fn canonical(&self) -> String {
        let mut text = String::from('"');
        for c in self.chars() {
            match c {
                '"' | '\\' => text.extend(['\\', c]),
                ' '..='~' => text.push(c),
                // Control characters, combining marks and what Unicode has not assigned become escapes.
                _ => text.extend(c.escape_debug()),
            }
        }
        text + "\""
    }
}

impl Canonical for String {
    fn canonical(&self) -> String {
        self.as_str().canonical()
    }
}

macro_rules! displayed {
    ($($ty:ty),+) => {$(
        impl Canonical for $ty {
            fn canonical(&self) -> String {
                self.to_string()
            }
        }
    )+};
}
displayed!(bool, u8, u32, i32, usize, serde_json::Number);

impl<T: Canonical + ?Sized> Canonical for &T {
    fn canonical(&self) -> String {
        T::canonical(self)
    }
}

impl<T: Canonical> Canonical for Box<T> {
    fn canonical(&self) -> String {
        T::canonical(self)
    }
}

impl<T: Canonical> Canonical for Option<T> {
    fn canonical(&self) -> String {
        self.as_ref().map_or("None".into(), |value| tuple("Some", &[value]))
    }
}

impl<A: Canonical, B: Canonical> Canonical for (A, B) {
    fn canonical(&self) -> String {
        tuple("", &[&self.0, &self.1])
    }
}

impl<T: Canonical> Canonical for [T] {
    fn canonical(&self) -> String {
        format!("[{}]", joined(self.iter().map(T::canonical)))
    }
}

impl<T: Canonical> Canonical for Vec<T> {
    fn canonical(&self) -> String {
        self.as_slice().canonical()
    }
}

impl<T: Canonical> Canonical for std::collections::BTreeSet<T> {
    fn canonical(&self) -> String {
        format!("{{{}}}", joined(self.iter().map(T::canonical)))
    }
}

/// Text that is written without quotes.
struct Label(&'static str);

impl Canonical for Label {
    fn canonical(&self) -> String {
        self.0.into()
    }
}

impl Canonical for Json {
    fn canonical(&self) -> String {
        match self {
            Self::Null => "Null".into(),
            Self::Bool(value) => tuple("Bool", &[value]),
            Self::Number(number) => tuple("Number", &[number]),
            Self::String(text) => tuple("String", &[text]),
            Self::Array(items) => format!("Array {}", items.canonical()),
            Self::Object(members) => {
                let member = |(name, value): (&String, &Json)| {
                    format!("{}: {}", name.canonical(), value.canonical())
                };
                format!("Object {{{}}}", joined(members.iter().map(member)))
            }
        }
    }
}

impl Canonical for Capture {
    fn canonical(&self) -> String {
        String::from(match self {
            Self::Commit => "Commit",
            Self::Queue => "Queue",
            Self::Log => "Log",
            Self::Manual => "Manual",
            Self::Stream => "Stream",
        })
    }
}

impl Canonical for OnViolation {
    fn canonical(&self) -> String {
        String::from(match self {
            Self::Reject => "Reject",
            Self::Quarantine => "Quarantine",
        })
    }
}

impl Canonical for TableName {
    fn canonical(&self) -> String {
        let Self { schema, name } = self;
        record("TableName", &[("schema", schema), ("name", name)])
    }
}

impl Canonical for RelationId {
    fn canonical(&self) -> String {
        let Self(index) = self;
        tuple("RelationId", &[index])
    }
}

impl Canonical for Role {
    fn canonical(&self) -> String {
        match self {
            Self::Root => "Root".into(),
            Self::Lookup { optional } => record("Lookup", &[("optional", optional)]),
            Self::Child => "Child".into(),
        }
    }
}

impl Canonical for Link {
    fn canonical(&self) -> String {
        let Self { parent_column, column, ty } = self;
        record("Link", &[("parent_column", parent_column), ("column", column), ("ty", ty)])
    }
}

impl Canonical for KeyField {
    fn canonical(&self) -> String {
        let Self { field, column, value } = self;
        record("KeyField", &[("field", field), ("column", column), ("value", value)])
    }
}

impl Canonical for ColumnRef {
    fn canonical(&self) -> String {
        let Self { relation, column } = self;
        record("ColumnRef", &[("relation", relation), ("column", column)])
    }
}

impl Canonical for Order {
    fn canonical(&self) -> String {
        let Self { by, descending, nulls_first } = self;
        record("Order", &[("by", by), ("descending", descending), ("nulls_first", nulls_first)])
    }
}

impl Canonical for Value {
    fn canonical(&self) -> String {
        match self {
            Self::Scalar { value, ty } => record("Scalar", &[("value", value), ("ty", ty)]),
            Self::Record { present, fields } => {
                record("Record", &[("present", present), ("fields", fields)])
            }
            Self::List { rows, order, element } => {
                record("List", &[("rows", rows), ("order", order), ("element", element)])
            }
            Self::Map { rows, key, value } => {
                record("Map", &[("rows", rows), ("key", key), ("value", value)])
            }
            Self::Groups { rows, key, value } => tuple("Groups", &[rows, key, value]),
            Self::Row { rows, value } => tuple("Row", &[rows, value]),
            Self::Object { object, value } => tuple("Object", &[object, value]),
            Self::Array { array, element } => {
                record("Array", &[("array", array), ("element", element)])
            }
            Self::Aggregate { rows, value, ty } => {
                record("Aggregate", &[("rows", rows), ("value", value), ("ty", ty)])
            }
            Self::Union { branches } => record("Union", &[("branches", branches)]),
            Self::Constant(json) => tuple("Constant", &[json]),
            Self::Null => "Null".into(),
            Self::Reason => "Reason".into(),
            Self::Copy(column) => tuple("Copy", &[column]),
        }
    }
}

impl Canonical for Expr {
    fn canonical(&self) -> String {
        let Self { kind, ty, nullable } = self;
        record("Expr", &[("kind", kind), ("ty", ty), ("nullable", nullable)])
    }
}

impl Canonical for ExprKind {
    fn canonical(&self) -> String {
        match self {
            Self::Column(column) => tuple("Column", &[column]),
            Self::Element => "Element".into(),
            Self::Null => "Null".into(),
            Self::Literal(text) => tuple("Literal", &[text]),
            Self::Cast(value) => tuple("Cast", &[value]),
            Self::Not(value) => tuple("Not", &[value]),
            Self::Negate(value) => tuple("Negate", &[value]),
            Self::IsNull(value) => tuple("IsNull", &[value]),
            Self::Binary(a, operator, b) => tuple("Binary", &[a, &Label(operator.label()), b]),
            Self::In(value, list) => tuple("In", &[value, list]),
            Self::Between { value, low, high } => {
                record("Between", &[("value", value), ("low", low), ("high", high)])
            }
            Self::Case { subject, arms, otherwise } => {
                record("Case", &[("subject", subject), ("arms", arms), ("otherwise", otherwise)])
            }
            Self::Call(function, arguments) => {
                tuple("Call", &[&Label(function.label()), arguments])
            }
            Self::Extract(unit, value) => tuple("Extract", &[&Label(unit.label()), value]),
            Self::Truncate(unit, value) => tuple("Truncate", &[&Label(unit.label()), value]),
            Self::AtTimeZone(value, zone) => tuple("AtTimeZone", &[value, zone]),
            Self::Collect(all) => {
                let Collect { value, separator, distinct, filter, order } = &**all;
                tuple("Collect", &[value, separator, distinct, filter, order])
            }
            Self::Subquery(query) => {
                let Subquery { rows, take, value, selecting: _ } = &**query;
                tuple("Subquery", &[rows, &Label(take.label()), value])
            }
            Self::Grouped(group, value) => tuple("Grouped", &[group, value]),
            Self::Routine(routine, arguments) => {
                let Routine { name, code } = &**routine;
                tuple("Routine", &[name, code, arguments])
            }
            Self::Aggregate { function, argument, distinct } => {
                let function = &Label(function.label());
                record(
                    "Aggregate",
                    &[("function", function), ("argument", argument), ("distinct", distinct)],
                )
            }
        }
    }
}

impl ColumnType {
    /// The stored name of the type without its sizes.
    pub fn family(&self) -> &'static str {
        match self {
            Self::Bool => "Bool",
            Self::Integer { .. } => "Integer",
            Self::Float32 | Self::Float64 => "Float",
            Self::Decimal(_) => "Decimal",
            Self::Text { .. } => "Text",
            Self::Bytes { .. } => "Bytes",
            Self::Uuid => "Uuid",
            Self::Date => "Date",
            Self::Time { .. } => "Time",
            Self::Timestamp { .. } => "Timestamp",
            Self::Interval => "Interval",
            Self::Json => "Json",
            Self::Enum { .. } => "Enum",
            Self::Array(_) => "Array",
            Self::Other => "Other",
        }
    }
}

impl Canonical for ColumnType {
    fn canonical(&self) -> String {
        let family = self.family();
        match self {
            Self::Bool | Self::Uuid | Self::Date | Self::Interval | Self::Json | Self::Other => {
                family.into()
            }
            Self::Integer { bits, signed } => record(family, &[("bits", bits), ("signed", signed)]),
            Self::Float32 => "Float32".into(),
            Self::Float64 => "Float64".into(),
            Self::Decimal(digits) => tuple(family, &[digits]),
            Self::Text { max_length, padded, case_insensitive: loose } => record(
                family,
                &[("max_length", max_length), ("padded", padded), ("case_insensitive", loose)],
            ),
            Self::Bytes { fixed_length } => record(family, &[("fixed_length", fixed_length)]),
            Self::Time { precision } => record(family, &[("precision", precision)]),
            Self::Timestamp { instant, precision } => {
                record(family, &[("instant", instant), ("precision", precision)])
            }
            Self::Enum { name, labels } => record(family, &[("name", name), ("labels", labels)]),
            Self::Array(element) => tuple(family, &[element]),
        }
    }
}

impl Canonical for Type {
    fn canonical(&self) -> String {
        match self {
            Self::Bool => "Bool".into(),
            Self::Int32 => "Int32".into(),
            Self::Int64 => "Int64".into(),
            Self::Float32 => "Float32".into(),
            Self::Float64 => "Float64".into(),
            Self::String => "String".into(),
            Self::Bytes => "Bytes".into(),
            Self::Fixed(size) => tuple("Fixed", &[size]),
            Self::Uuid => "Uuid".into(),
            Self::Date => "Date".into(),
            Self::Time => "Time".into(),
            Self::Timestamp => "Timestamp".into(),
            Self::TimestampMillis => "TimestampMillis".into(),
            Self::LocalTimestamp => "LocalTimestamp".into(),
            Self::Decimal { precision, scale } => {
                record("Decimal", &[("precision", precision), ("scale", scale)])
            }
            Self::List(inner) => tuple("List", &[inner]),
            Self::Map(inner) => tuple("Map", &[inner]),
            Self::Optional(inner) => tuple("Optional", &[inner]),
            Self::Named(name) => tuple("Named", &[name]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `tests/cases/stored` freezes the rest, through whole projects.
    #[test]
    fn what_no_installed_mapping_holds_yet_has_a_frozen_text_too() {
        let copy = Value::Copy(ColumnRef { relation: RelationId(1), column: "a.b".into() });
        assert_eq!(
            copy.canonical(),
            r#"Copy(ColumnRef { relation: RelationId(1), column: "a.b" })"#
        );
        let nested: Type = "list<map<optional<bool>>>".parse().unwrap();
        assert_eq!((Capture::Stream, nested).canonical(), "(Stream, List(Map(Optional(Bool))))");
    }

    #[test]
    fn text_keeps_its_stored_escapes() {
        assert_eq!(
            "it's \"é\" \\ \n\t\r\0\u{7f} e\u{301} \u{a0}\u{200b}日😀".canonical(),
            r#""it's \"é\" \\ \n\t\r\0\u{7f} e\u{301} \u{a0}\u{200b}日😀""#
        );
    }
}
