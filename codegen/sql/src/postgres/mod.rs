//! Names, values and operations as PostgreSQL spells them. No session's settings change their meaning.

mod encoding;
mod key;
mod operations;
pub(crate) mod outbox;
mod walk;

use super::Dialect;
use crate::text::{call, enclose, list, words};
use eventpact_model::database::{ColumnType, TableName};
use eventpact_model::format::digest;
use eventpact_model::plan::{Expr, Order};

pub struct Postgres {
    /// The outbox's schema, as SQL.
    pub(crate) schema: String,
    /// Whether tables and columns are written as [`placeholder`]s.
    late: bool,
}

impl Postgres {
    pub fn new(schema: &str) -> Self {
        // Only the default is known to be no keyword.
        Self {
            schema: if schema == "eventpact" { schema.into() } else { identifier(schema) },
            late: false,
        }
    }

    pub(crate) fn late_bound(schema: &str) -> Self {
        Self { late: true, ..Self::new(schema) }
    }

    /// A call of one of the outbox's routines.
    pub(crate) fn call<S: AsRef<str>>(
        &self,
        routine: &str,
        arguments: impl IntoIterator<Item = S>,
    ) -> String {
        call(&format!("{}.{routine}", self.schema), arguments)
    }

    /// A date, a time or a timestamp, if the wire formats can hold it. Other values are returned as they are.
    pub(crate) fn valid_moment(&self, value: &str, ty: &ColumnType, field: &str) -> String {
        match ty {
            ColumnType::Time { .. } => self.call("valid_time", [value, &string(field)]),
            _ if is_moment(ty) => self.call("valid_year", [value, &string(field)]),
            _ => value.into(),
        }
    }
}

fn is_moment(ty: &ColumnType) -> bool {
    matches!(ty, ColumnType::Date | ColumnType::Time { .. } | ColumnType::Timestamp { .. })
}

/// A dollar sign could end the quoted body that the SQL stands in, or start a migration tool's placeholder.
fn needs_escape(c: char) -> bool {
    c.is_control() || c == '$'
}

pub(crate) fn identifier(name: &str) -> String {
    let quoted = name.replace('"', "\"\"");
    if !name.contains(needs_escape) {
        return format!("\"{quoted}\"");
    }
    let escape =
        |c| if needs_escape(c) || c == '\\' { format!("\\{:04X}", c as u32) } else { c.into() };
    format!("U&\"{}\"", quoted.chars().map(escape).collect::<String>())
}

/// What follows `"$` in a template, up to the next quote, where the database puts the present name of a table or of its
/// column. No user's text can look like that, since its dollar signs are escaped.
fn placeholder(table: &TableName, column: Option<&str>) -> String {
    let parts = table.schema.as_deref().into_iter().chain([&*table.name]).chain(column);
    let plain = |name: &str| {
        let kept = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "");
        if kept == name { kept } else { format!("{kept}-{}", digest(name)) }
    };
    Vec::from_iter(parts.map(plain)).join(".")
}

/// A literal in ASCII, which neither `client_encoding` nor `standard_conforming_strings` can change.
pub(crate) fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' => "''".into(),
        '\\' => "\\\\".into(),
        '\u{10000}'.. => format!("\\U{:08X}", c as u32),
        _ if needs_escape(c) || !c.is_ascii() => format!("\\u{:04X}", c as u32),
        _ => String::from(c),
    };
    let escaped: String = text.chars().map(escape).collect();
    format!("{}'{escaped}'", if escaped.contains('\\') { "E" } else { "" })
}

/// A table's name as a literal. `regclass` reads quotes, and no escapes.
pub(crate) fn regclass(table: &TableName) -> String {
    let parts = table.schema.iter().chain([&table.name]);
    let quoted: Vec<String> =
        parts.map(|part| format!("\"{}\"", part.replace('"', "\"\""))).collect();
    string(&quoted.join("."))
}

pub(crate) fn bytes(bytes: &[u8]) -> String {
    hex_bytes(&hex::encode(bytes))
}

fn hex_bytes(hex: &str) -> String {
    if hex.is_empty() { "''::bytea".into() } else { format!("E'\\\\x{hex}'::bytea") }
}

pub(crate) fn array<S: AsRef<str>>(items: impl IntoIterator<Item = S>, ty: &str) -> String {
    format!("{}::{ty}[]", enclose("ARRAY[", &list(items), "]"))
}

/// The built-in type that holds these values. An enum's or an extension's has a name that only the database knows.
pub(crate) fn type_name(ty: &ColumnType) -> Option<String> {
    let digits =
        |precision: &u8| if *precision < 6 { format!("({precision})") } else { String::new() };
    Some(match ty {
        ColumnType::Bool => "boolean".into(),
        ColumnType::Integer { bits: ..=16, .. } => "smallint".into(),
        ColumnType::Integer { bits: ..=32, .. } => "integer".into(),
        ColumnType::Integer { .. } => "bigint".into(),
        ColumnType::Float32 => "real".into(),
        ColumnType::Float64 => "float8".into(),
        ColumnType::Decimal(None) => "numeric".into(),
        ColumnType::Decimal(Some((precision, scale))) => format!("numeric({precision}, {scale})"),
        ColumnType::Text { case_insensitive: true, .. } => return None,
        ColumnType::Text { padded: true, max_length: Some(n), .. } => format!("char({n})"),
        ColumnType::Text { padded: true, .. } => "bpchar".into(),
        ColumnType::Text { max_length: Some(n), .. } => format!("varchar({n})"),
        ColumnType::Text { .. } => "text".into(),
        ColumnType::Bytes { .. } => "bytea".into(),
        ColumnType::Uuid => "uuid".into(),
        ColumnType::Date => "date".into(),
        ColumnType::Time { precision } => format!("time{}", digits(precision)),
        ColumnType::Timestamp { instant: true, precision } => {
            format!("timestamptz{}", digits(precision))
        }
        ColumnType::Timestamp { precision, .. } => format!("timestamp{}", digits(precision)),
        ColumnType::Interval => "interval".into(),
        ColumnType::Json | ColumnType::Enum { .. } | ColumnType::Array(_) | ColumnType::Other => {
            return None;
        }
    })
}

fn typed(value: &str, ty: &ColumnType) -> String {
    type_name(ty).map_or_else(|| value.into(), |name| format!("{value}::{name}"))
}

impl Dialect for Postgres {
    fn identifier(&self, name: &str) -> String {
        identifier(name)
    }

    fn table(&self, table: &TableName) -> String {
        match self.late {
            true => format!("\"${}\"", placeholder(table, None)),
            false => self.qualified(table),
        }
    }

    fn column(&self, table: &TableName, name: &str) -> String {
        if self.late {
            format!("\"${}\"", placeholder(table, Some(name)))
        } else {
            identifier(name)
        }
    }

    fn literal(&self, text: Option<&str>, ty: &ColumnType) -> String {
        match (text, ty) {
            (None, _) => typed("NULL", ty),
            (Some(text), ColumnType::Bool) => text.into(),
            (Some(text), ColumnType::Integer { bits: 32, .. }) if !text.starts_with('-') => {
                text.into()
            }
            (Some(hex), ColumnType::Bytes { .. }) => hex_bytes(hex),
            // A length would cut the text.
            (Some(text), &ColumnType::Text { padded, case_insensitive, .. }) => typed(
                &string(text),
                &ColumnType::Text { max_length: None, padded, case_insensitive },
            ),
            (Some(text), _) => typed(&string(text), ty),
        }
    }

    /// Casts between text, instants and local times rely on the settings that the outbox's routines fix.
    fn cast(&self, value: &str, from: &ColumnType, to: &ColumnType) -> String {
        match (from, to) {
            (_, ColumnType::Text { .. }) if is_moment(from) => {
                typed(&self.call("iso", [self.valid_moment(value, from, "")]), to)
            }
            (ColumnType::Text { .. }, _) if is_moment(to) => {
                typed(&operations::only_iso(value, to), to)
            }
            (ColumnType::Text { .. }, ColumnType::Json)
            | (ColumnType::Array(_) | ColumnType::Other, ColumnType::Array(_)) => {
                operations::exactly(value, to)
            }
            (ColumnType::Bool, ColumnType::Integer { .. }) => {
                typed(&format!("{value}::integer"), to)
            }
            (ColumnType::Integer { .. }, ColumnType::Bool) => format!("({value} <> 0)"),
            _ => typed(value, to),
        }
    }

    fn operation(&self, expr: &Expr, operands: &[String]) -> String {
        operations::spell(self, expr, operands)
    }

    fn order(&self, value: &str, order: &Order) -> String {
        let nulls = match (order.descending, order.nulls_first) {
            (false, true) => "NULLS FIRST",
            (true, false) => "NULLS LAST",
            _ => "",
        };
        words([value, if order.descending { "DESC" } else { "" }, nulls])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_a_quoted_body_or_a_line() {
        assert_eq!(string("it's"), "'it''s'");
        assert_eq!(string("$install$\\\né"), r"E'\u0024install\u0024\\\u000A\u00E9'");
        assert_eq!(identifier("a\"b"), r#""a""b""#);
        assert_eq!(identifier("$$\\"), r#"U&"\0024\0024\005C""#);
    }
}
