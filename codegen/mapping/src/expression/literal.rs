//! Checks constants, and gives each the type that its context needs.

use super::{arrays, intervals, refused};
use crate::planner::{Refusal, refusal};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use eventpact_model::database::ColumnType;
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::types::{Digits, INT32, INT64, TEXT, describe, is_number};
use eventpact_model::plan::{Expr, ExprKind, digits};
use sqlparser::ast;

pub fn of(text: impl Into<String>, ty: ColumnType) -> Expr {
    Expr { kind: ExprKind::Literal(text.into()), ty, nullable: false }
}

pub fn quoted_text(text: &str) -> Expr {
    of(text, TEXT)
}

pub fn int(number: i64) -> Expr {
    of(number.to_string(), if i32::try_from(number).is_ok() { INT32 } else { INT64 })
}

fn invalid(text: &str, ty: &str, help: &str) -> Refusal {
    refusal("invalid-literal", format!("`{text}` is not {ty}"), help)
}

pub fn written(value: &ast::Value) -> Result<Expr, Refusal> {
    use ast::Value::*;
    match value {
        Null => Ok(Expr::null()),
        Boolean(value) => Ok(of(value.to_string(), ColumnType::Bool)),
        Number(text, _) => number(text),
        SingleQuotedString(text) | EscapedStringLiteral(text) | NationalStringLiteral(text) => {
            match text.contains('\0') {
                true => Err(refused::unsupported("the character U+0000", "remove it")),
                false => Ok(of(text, TEXT)),
            }
        }
        HexStringLiteral(hex) if is_hex(hex) && hex.len() % 2 == 0 => {
            Ok(of(hex.to_lowercase(), ColumnType::Bytes { fixed_length: None }))
        }
        _ => Err(refused::unsupported(
            "this kind of constant",
            "write a number, `'text'`, `x'00ff'`, `true`, `false` or `null`",
        )),
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn number(text: &str) -> Result<Expr, Refusal> {
    let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(n), _) => Ok(int(n)),
        (_, Ok(n)) if n.is_finite() && plain => {
            let zero = if whole.is_empty() { "0" } else { "" };
            let text = format!("{sign}{zero}{}", unsigned.trim_end_matches('.'));
            let ty = Digits::decimal(Some(digits(&text)));
            Ok(of(text, ty))
        }
        // Rust prints a float without an exponent.
        (_, Ok(n)) if n.is_finite() => number(&n.to_string()),
        _ => Err(invalid(text, "a number", "write plain digits, such as `-12.5`")),
    }
}

/// Gives null or quoted text the kind of `ty`. A number or a time keeps all the digits that it has.
pub fn adapt(value: Expr, ty: &ColumnType) -> Result<Expr, Refusal> {
    use ColumnType::*;
    let text = match value.literal() {
        _ if !value.is_untyped() => return Ok(value),
        Some(text) => text,
        None => return Ok(Expr { ty: ty.clone(), ..value }),
    };
    let same = |valid: bool, what: &str, help: &str| match valid {
        true => Ok(of(text, ty.clone())),
        false => Err(invalid(text, what, help)),
    };
    match ty {
        Text { case_insensitive, .. } => Ok(of(
            text,
            Text { max_length: None, padded: false, case_insensitive: *case_insensitive },
        )),
        Enum { labels, .. } if labels.iter().any(|label| label == text) => Ok(of(text, ty.clone())),
        Enum { labels, .. } => {
            let message = format!("the enum has no label `{text}`");
            Err(Diagnostic::error("unknown-label", message).suggest(text, labels).into())
        }
        _ if is_number(ty) => number(text.trim()),
        Bool => match text.to_lowercase().as_str() {
            "true" | "t" => Ok(of("true", Bool)),
            "false" | "f" => Ok(of("false", Bool)),
            _ => Err(invalid(text, "a bool", "write `true` or `false`")),
        },
        Uuid if text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && text.split('-').all(is_hex) =>
        {
            Ok(of(text.to_lowercase(), Uuid))
        }
        Uuid => Err(invalid(text, "a UUID", "write 32 hexadecimal digits, grouped 8-4-4-4-12")),
        Date | Time { .. } | Timestamp { .. } => moment(text, ty),
        Json => {
            same(serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(), "JSON", "correct it")
        }
        Interval => intervals::constant(text),
        Array(element) => {
            let is_plain =
                |items: &Vec<Expr>| items.is_empty() || !matches!(**element, Enum { .. } | Json);
            let help = "write `array['a', 'b']`, or `'{}'` for an empty one";
            let items = arrays::items(text).filter(is_plain);
            let items = items.ok_or_else(|| invalid(text, "an array", help))?.into_iter();
            let items =
                items.map(|item| adapt(item, element).map(|it| super::convert(it, element)));
            Ok(arrays::listed(items.collect::<Result<_, _>>()?, element))
        }
        Bytes { .. } if text.is_empty() => Ok(of("", Bytes { fixed_length: None })),
        Bytes { .. } => Err(invalid(text, "bytes", "write them in hexadecimal, as in `x'00ff'`")),
        _ => Err(refusal(
            "type-mismatch",
            format!("the constant `{text}` cannot be used with a value {}", describe(ty)),
            "cast that value to text",
        )),
    }
}

/// Only ISO 8601 means the same in every session.
fn moment(text: &str, ty: &ColumnType) -> Result<Expr, Refusal> {
    if ["now", "today", "tomorrow", "yesterday"].contains(&text.trim().to_lowercase().as_str()) {
        return Err(refusal(
            "nondeterministic-expression",
            format!(
                "`'{text}'` depends on the clock, so no trigger could keep the event up to date"
            ),
            "store the value in a column, and map that column",
        ));
    }
    let iso = text.trim().replacen(' ', "T", 1);
    let date = iso.parse::<NaiveDate>().ok();
    let local = (iso.parse().ok())
        .or_else(|| NaiveDateTime::parse_from_str(&iso, "%Y-%m-%dT%H:%M").ok())
        .or(date.map(NaiveDateTime::from));
    let instant = DateTime::parse_from_str(&iso, "%Y-%m-%dT%H:%M:%S%.f%#z").ok();
    // With fewer digits in front, engines guess at the order of the parts.
    let dated = iso.find('-') == Some(4);
    let precision = |time: NaiveTime| match time.nanosecond() {
        0 => Some(0),
        nanos @ ..1_000_000_000 if nanos % 1_000_000 == 0 => Some(3),
        nanos @ ..1_000_000_000 if nanos % 1000 == 0 => Some(6),
        _ => None,
    };
    let stamp = |at: NaiveDateTime, instant: bool| {
        let text = format!("{}T{}{}", at.date(), at.time(), if instant { "Z" } else { "" });
        let ty = ColumnType::Timestamp { instant, precision: precision(at.time())? };
        (dated && (1..=9999).contains(&at.year())).then(|| of(text, ty))
    };
    let (found, what, example) = match ty {
        ColumnType::Date => (
            date.filter(|date| dated && date.year() > 0)
                .map(|date| of(date.to_string(), ty.clone())),
            "an ISO date",
            "2024-01-31",
        ),
        ColumnType::Time { .. } => (
            iso.parse::<NaiveTime>().ok().and_then(|time| {
                Some(of(time.to_string(), ColumnType::Time { precision: precision(time)? }))
            }),
            "an ISO time",
            "12:00:00",
        ),
        ColumnType::Timestamp { instant: true, .. } => match local.filter(|_| dated) {
            Some(local) => {
                let help = format!("add an offset: `'{}T{}Z'`", local.date(), local.time());
                return Err(refused::zone_dependent(&format!("`'{text}'`")).help(help).into());
            }
            None => (
                instant.and_then(|at| stamp(at.naive_utc(), true)),
                "an ISO timestamp",
                "2024-01-31T12:00:00Z",
            ),
        },
        _ => (
            local.and_then(|at| stamp(at, false)),
            "an ISO timestamp without a zone",
            "2024-01-31T12:00:00",
        ),
    };
    found.ok_or_else(|| invalid(text, what, &format!("write it as in `'{example}'`")))
}
