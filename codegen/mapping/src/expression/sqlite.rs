//! The functions of SQLite that PostgreSQL lacks. Each gives what SQLite gives.

use super::functions::{apply, internal};
use super::operators::{self, binary, mismatch};
use super::spellings::Names;
use super::times::{self, LOCAL};
use super::{convert, intervals, json, literal, patterns, refused, whole_cast};
use crate::planner::{Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect::Sqlite};
use eventpact_model::plan::types::{INT64, TEXT, is_number};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator};

#[rustfmt::skip]
pub const NAMES: Names = &[
    ("date", 1, 20), ("datetime", 1, 20), ("glob", 2, 2), ("iif", 3, 3), ("instr", 2, 2), ("json_extract", 2, 2),
    ("julianday", 1, 20), ("printf", 1, 100), ("strftime", 2, 20), ("time", 1, 20), ("unixepoch", 1, 20),
];

pub fn lowered(name: &str, first: Expr, mut rest: Vec<Expr>) -> Result<Expr, Refusal> {
    use Operator::*;
    let has_fraction = rest.iter().any(|it| is_word(it, &["subsec", "subsecond"]));
    let shown = |at| match has_fraction {
        true => times::truncate(&literal::quoted_text("milliseconds"), at),
        false => times::truncate(&literal::quoted_text("second"), at),
    };
    match name {
        "date" => Ok(convert(modified(first, rest)?, &ColumnType::Date)),
        "datetime" => shown(modified(first, rest)?),
        "time" => {
            let precision = if has_fraction { 3 } else { 0 };
            Ok(convert(shown(modified(first, rest)?)?, &ColumnType::Time { precision }))
        }
        "unixepoch" => {
            let seconds = times::extract("epoch", shown(modified(first, rest)?)?, Sqlite)?;
            Ok(convert(seconds, if has_fraction { &ColumnType::Float64 } else { &INT64 }))
        }
        // In SQLite's steps, so that the float is rounded once.
        "julianday" => {
            let seconds = times::extract("epoch", modified(first, rest)?, Sqlite)?;
            let millis = binary(seconds, Multiply, literal::int(1000), Sqlite)?;
            let millis = binary(millis, Add, literal::int(210_866_760_000_000), Sqlite)?;
            binary(convert(millis, &ColumnType::Float64), Divide, literal::int(86_400_000), Sqlite)
        }
        "strftime" if first.literal() == Some("%s") => lowered("unixepoch", rest.remove(0), rest),
        "strftime" => {
            let is_known = |it: &str| it.starts_with(|c| "defFGgHIjklmMpPRsSTUuVwWY".contains(c));
            let is_valid = |text: &&str| text.replace("%%", "").split('%').skip(1).all(is_known);
            let help = "give it a constant format, such as `'%Y-%m'`; for `%J`, write `julianday`";
            let format = first.literal().filter(is_valid).map(literal::quoted_text);
            let format = format.ok_or_else(|| refused::unsupported("this format", help))?;
            Ok(internal(Function::Strftime, vec![modified(rest.remove(0), rest)?, format], TEXT))
        }
        "glob" => {
            let computed = || refused::unsupported("a computed pattern", "write it as `'a*'`");
            let regex = patterns::glob(first.literal().ok_or_else(computed)?);
            patterns::test(rest.remove(0), false, literal::quoted_text(&regex), Sqlite)
        }
        "instr" => apply(Function::Position, vec![first, rest.remove(0)], Sqlite),
        "json_extract" => {
            let document = json::operand(first, "`json_extract`", Sqlite)?;
            json::followed(document, rest[0].literal().unwrap_or_default()).map(json::unquoted)
        }
        _ => printed(&first, rest),
    }
}

fn is_word(value: &Expr, words: &[&str]) -> bool {
    value.literal().is_some_and(|text| words.contains(&&*text.to_lowercase()))
}

/// SQLite's times are text, whatever their column is called, and it has no zone but UTC.
fn modified(value: Expr, mut modifiers: Vec<Expr>) -> Result<Expr, Refusal> {
    use ColumnType::*;
    modifiers.retain(|it| !is_word(it, &["subsec", "subsecond"]));
    let value = match value.ty {
        Integer { .. } if modifiers.first().is_some_and(|it| is_word(it, &["unixepoch"])) => {
            modifiers.remove(0);
            let start = literal::adapt(literal::quoted_text("1970-01-01"), &LOCAL)?;
            binary(start, Operator::Add, intervals::times(value, "second", Sqlite)?, Sqlite)?
        }
        Text { .. } | Other => whole_cast(value, &LOCAL, Sqlite)?,
        Date | Time { .. } | Timestamp { .. } => value,
        _ => {
            return Err(mismatch(
                "a date is needed",
                &value,
                "after whole seconds, write `'unixepoch'`",
            ));
        }
    };
    let is_computed = modifiers.iter().any(|it| it.literal().is_none());
    let mut arguments = vec![value];
    for modifier in modifiers {
        modifier.literal().map(|it| check_modifier(&it.to_lowercase())).transpose()?;
        arguments.push(operators::text(modifier, "a modifier")?);
    }
    let moment =
        internal(Function::Modified, arguments, Timestamp { instant: false, precision: 3 });
    Ok(Expr { nullable: moment.nullable || is_computed, ..moment })
}

fn check_modifier(text: &str) -> Result<(), Refusal> {
    let units = ["second", "minute", "hour", "day", "month", "year"];
    let is_valid = match text.split_once(' ') {
        None if ["localtime", "utc"].contains(&text) => {
            return Err(refused::zone_dependent(&format!("`'{text}'`")));
        }
        Some(("start", unit)) => ["of day", "of month", "of year"].contains(&unit),
        Some(("weekday", day)) => day.parse::<u8>().is_ok_and(|day| day < 7),
        Some((count, unit)) => {
            count.parse().is_ok_and(f64::is_finite)
                && units.contains(&unit.strip_suffix('s').unwrap_or(unit).trim_start())
        }
        None => false,
    };
    let help = "write one such as `'+3 days'`, `'start of month'` or `'weekday 0'`";
    let message = format!("`{text}` is not a modifier that a mapping can use");
    is_valid.then_some(()).ok_or_else(|| refusal("invalid-literal", message, help))
}

/// The format in which SQLite gives the value, if `datetime` has made it.
pub fn text_format(value: &Expr) -> Option<&'static str> {
    let ExprKind::Truncate(_, inner) = &value.kind else { return None };
    let is_whole = matches!(value.ty, ColumnType::Timestamp { precision: 0, .. });
    matches!(inner.kind, ExprKind::Call(Function::Modified, _)).then_some(if is_whole {
        "%F %T"
    } else {
        "%F %R:%f"
    })
}

/// `printf`, which takes null for zero or for no text.
fn printed(template: &Expr, values: Vec<Expr>) -> Result<Expr, Refusal> {
    let help = "give it a constant format of `%d`, `%f`, `%s`, `%x` and `%o`, and a value for each";
    let other = || refused::unsupported("this form of `printf`", help);
    let mut rest = template.literal().filter(|_| template.ty == TEXT).ok_or_else(other)?;
    let (mut pieces, mut values) = (vec![literal::quoted_text("")], values.into_iter());
    while let Some((before, after)) = rest.split_once('%') {
        pieces.push(literal::quoted_text(before));
        let (sizes, after) =
            after.split_at(after.find(|c| !"-+ ,!.0123456789".contains(c)).ok_or_else(other)?);
        let mut after = after.trim_start_matches('l').chars();
        let letter = after.next().ok_or_else(other)?;
        rest = after.as_str();
        if letter == '%' && sizes.is_empty() {
            pieces.push(literal::quoted_text("%"));
            continue;
        }
        let (flags, sizes) =
            sizes.split_at(sizes.find(|c| ".123456789".contains(c)).unwrap_or(sizes.len()));
        let size =
            |text: &str| format!("0{text}").parse::<u16>().map(i64::from).map_err(|_| other());
        let (width, precision) = match sizes.split_once('.') {
            Some((width, precision)) => (size(width)?, size(precision)?),
            None => (size(sizes)?, -1),
        };
        let value = values.next().ok_or_else(other)?;
        let (value, default) = match letter {
            's' => (
                operators::text(operators::loose_text(value, Sqlite), "`%s`")?,
                literal::quoted_text(""),
            ),
            'd' | 'i' => (whole(value)?, literal::int(0)),
            'x' | 'X' | 'o' if !flags.contains(',') => (whole(value)?, literal::int(0)),
            'f' if !flags.contains('!') => {
                (convert(operators::number(value, "`%f`")?, &ColumnType::Float64), literal::int(0))
            }
            _ => return Err(other()),
        };
        let value = apply(Function::Coalesce, vec![value, default], Sqlite)?;
        let style = literal::quoted_text(&format!("{flags}{letter}"));
        pieces.push(internal(
            Function::Printed,
            vec![value, style, literal::int(width), literal::int(precision)],
            TEXT,
        ));
    }
    pieces.push(literal::quoted_text(rest));
    apply(Function::ConcatWith, pieces, Sqlite).map_err(|_| other())
}

fn whole(value: Expr) -> Result<Expr, Refusal> {
    let value = match value.ty {
        ColumnType::Bool => value,
        ref ty if is_number(ty) => apply(Function::Trunc, vec![value], Sqlite)?,
        _ => operators::number(value, "`%d`")?,
    };
    Ok(convert(value, &INT64))
}
