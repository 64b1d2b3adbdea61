//! The functions of MySQL and MariaDB that PostgreSQL lacks. Each gives what those engines give.

use super::functions::{apply, integer, internal};
use super::operators::{self, binary, mismatch};
use super::spellings::Names;
use super::times::{self, LOCAL};
use super::{convert, intervals, json, literal, refused, whole_cast};
use crate::planner::Refusal;
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{INT32, INT64, TEXT};
use eventpact_model::plan::{Expr, Function, Operator};

#[rustfmt::skip]
pub const NAMES: Names = &[
    ("adddate", 2, 2), ("convert_tz", 3, 3), ("crc32", 1, 1), ("date_add", 2, 2), ("date_format", 2, 2),
    ("date_sub", 2, 2), ("datediff", 2, 2), ("day", 1, 1), ("dayname", 1, 1), ("dayofmonth", 1, 1), ("dayofweek", 1, 1),
    ("dayofyear", 1, 1), ("div", 2, 2), ("find_in_set", 2, 2), ("hour", 1, 1), ("if", 3, 3), ("instr", 2, 2),
    ("json_extract", 2, 2), ("json_unquote", 1, 1), ("last_day", 1, 1), ("lcase", 1, 1), ("locate", 2, 2),
    ("microsecond", 1, 1), ("minute", 1, 1), ("month", 1, 1), ("monthname", 1, 1), ("quarter", 1, 1), ("second", 1, 1),
    ("sha2", 2, 2), ("soundex", 1, 1), ("subdate", 2, 2), ("substring_index", 3, 3), ("timestampadd", 3, 3),
    ("timestampdiff", 3, 3), ("truncate", 2, 2), ("ucase", 1, 1), ("unix_timestamp", 1, 1), ("week", 1, 2),
    ("weekday", 1, 1), ("weekofyear", 1, 1), ("year", 1, 1), ("yearweek", 1, 2),
];

pub fn lowered(
    name: &str,
    first: Expr,
    rest: Vec<Expr>,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    use {Function::*, Operator::*};
    let needs = &format!("`{name}`");
    let argument = |at: usize| rest.get(at - 1).cloned().unwrap_or_else(|| literal::int(0));
    let second = argument(1);
    let text = |value| operators::text(operators::loose_text(value, dialect), needs);
    let bytes = |value: Expr| match value.ty {
        ColumnType::Bytes { .. } => Ok(value),
        _ => whole_cast(text(value)?, &ColumnType::Bytes { fixed_length: None }, dialect),
    };
    let part = |unit, value| times::extract(unit, local(value, needs)?, dialect);
    let date = |value| whole_cast(value, &ColumnType::Date, dialect);
    let format = |value, format: &str| {
        Ok(internal(DateFormat, vec![value, literal::quoted_text(format)], TEXT))
    };
    // Under MySQL's usual collations a search ignores case.
    let searched = |pair: [Expr; 2]| -> Result<Vec<Expr>, Refusal> {
        let folds = |it: &Expr| matches!(it.ty, ColumnType::Text { case_insensitive: true, .. });
        let folds = pair.iter().any(folds);
        let each = |value| if folds { apply(Lower, vec![value], dialect) } else { text(value) };
        pair.into_iter().map(each).collect()
    };
    match name {
        "date_add" | "adddate" | "date_sub" | "subdate" => {
            let by = match second.ty {
                ColumnType::Integer { .. } => intervals::times(second, "day", dialect)?,
                _ => second,
            };
            binary(first, if name.contains("add") { Add } else { Subtract }, by, dialect)
        }
        "datediff" => binary(date(first)?, Subtract, date(second)?, dialect),
        "date_format" => {
            let constant = second.literal().filter(|it| !it.is_empty());
            let computed = || refused::unsupported("this format", "write one such as `'%Y-%m'`");
            let constant = constant.ok_or_else(computed)?;
            let of_a_day = constant
                .split('%')
                .skip(1)
                .all(|it| it.starts_with(|c| "fHhIiklprSsT".contains(c)));
            let is_time = of_a_day && matches!(first.ty, ColumnType::Time { .. });
            format(if is_time { first } else { local(first, needs)? }, constant)
        }
        "dayname" => format(local(first, needs)?, "%W"),
        "monthname" => format(local(first, needs)?, "%M"),
        "dayofmonth" => part("day", first),
        "dayofyear" => part("doy", first),
        "weekofyear" => part("week", first),
        "dayofweek" => binary(part("dow", first)?, Add, literal::int(1), dialect),
        "weekday" => binary(part("isodow", first)?, Subtract, literal::int(1), dialect),
        "microsecond" => {
            let micros = times::extract("microseconds", first, dialect)?;
            binary(micros, Remainder, literal::int(1_000_000), dialect)
        }
        "week" | "yearweek" => {
            let mode = apply(Coalesce, vec![integer(second, needs)?, literal::int(0)], dialect)?;
            let both = |mode| Ok(internal(YearWeek, vec![local(first, needs)?, mode], INT32));
            match name {
                "week" => binary(both(mode)?, Remainder, literal::int(100), dialect),
                _ => both(binary(mode, BitOr, literal::int(2), dialect)?),
            }
        }
        "last_day" => {
            let start = times::truncate(&literal::quoted_text("month"), local(first, needs)?)?;
            date(binary(start, Add, intervals::constant("1 month -1 day")?, dialect)?)
        }
        "convert_tz" => converted(local(first, needs)?, [second, argument(2)], dialect),
        "unix_timestamp" => match first.ty {
            ColumnType::Timestamp { instant: true, precision } => {
                let exact =
                    ColumnType::Decimal(Some((13 + u32::from(precision), precision.into())));
                let seconds = times::extract("epoch", first, dialect)?;
                Ok(convert(seconds, if precision == 0 { &INT64 } else { &exact }))
            }
            _ => Err(refused::zone_dependent(
                "`unix_timestamp` of anything but a `timestamp` column",
            )),
        },
        "div" => {
            let pair = [operators::number(first, needs)?, operators::number(second, needs)?];
            let is_whole = pair.iter().all(|it| matches!(it.ty, ColumnType::Integer { .. }));
            let [a, b] = if is_whole {
                pair
            } else {
                pair.map(|it| convert(it, &ColumnType::Decimal(None)))
            };
            // There, dividing integers drops the remainder.
            let quotient = binary(a, Divide, b, Dialect::Sqlite)?;
            Ok(if is_whole {
                quotient
            } else {
                convert(apply(Trunc, vec![quotient], dialect)?, &INT64)
            })
        }
        "format" => {
            if !matches!(first.ty, ColumnType::Integer { .. } | ColumnType::Decimal(_)) {
                return Err(mismatch(
                    "`format` needs an exact number",
                    &first,
                    "cast it to a decimal",
                ));
            }
            let number = convert(first, &ColumnType::Decimal(None));
            Ok(internal(Thousands, vec![number, integer(second, needs)?], TEXT))
        }
        "truncate" => apply(Trunc, vec![first, second], dialect),
        "lcase" => apply(Lower, vec![first], dialect),
        "ucase" => apply(Upper, vec![first], dialect),
        "instr" => apply(Position, searched([first, second])?, dialect),
        "locate" => apply(Position, searched([second, first])?, dialect),
        "find_in_set" => Ok(internal(FindInSet, searched([first, second])?, INT32)),
        "substring_index" => {
            let arguments = vec![text(first)?, text(second)?, integer(argument(2), needs)?];
            Ok(internal(SubstringIndex, arguments, TEXT))
        }
        "soundex" => Ok(internal(Soundex, vec![text(first)?], TEXT)),
        "crc32" => Ok(internal(Crc32, vec![bytes(first)?], INT64)),
        "sha2" => {
            let function = match second.literal() {
                Some("256" | "0") => Sha256,
                Some("512") => Sha512,
                _ => return Err(refused::unsupported("this length of `sha2`", "use 256 or 512")),
            };
            let digest = apply(function, vec![bytes(first)?], dialect)?;
            apply(Encode, vec![digest, literal::quoted_text("hex")], dialect)
        }
        "json_unquote" => json::operand(first, needs, dialect).map(json::unquoted),
        "json_extract" => json::followed(
            json::operand(first, needs, dialect)?,
            second.literal().unwrap_or_default(),
        ),
        unit => times::extract(unit, first, dialect),
    }
}

/// A session sees a `timestamp` column in its own zone.
fn local(value: Expr, needs: &str) -> Result<Expr, Refusal> {
    let value = literal::adapt(value, &LOCAL)?;
    match value.ty {
        ColumnType::Date => Ok(convert(value, &LOCAL)),
        ColumnType::Timestamp { instant: false, .. } => Ok(value),
        ColumnType::Timestamp { .. } => {
            Err(refused::zone_dependent(&format!("{needs} of an instant")))
        }
        _ => Err(mismatch(&format!("{needs} needs a date or a datetime"), &value, "cast it")),
    }
}

fn converted(mut value: Expr, zones: [Expr; 2], dialect: Dialect) -> Result<Expr, Refusal> {
    let (ty, utc) = (value.ty.clone(), literal::quoted_text("UTC"));
    for (zone, operator) in zones.iter().zip([Operator::Subtract, Operator::Add]) {
        let offset = zone.literal().and_then(|it| it.strip_prefix(['+', '-'])?.split_once(':'));
        let offset = offset
            .and_then(|(hours, minutes)| hours.parse::<u8>().ok().zip(minutes.parse::<u8>().ok()));
        value = match (offset, zone.literal()) {
            (Some((..14, ..60) | (14, 0)), Some(text)) => {
                binary(value, operator, intervals::constant(text)?, dialect)?
            }
            _ if operator == Operator::Add => {
                times::at_time_zone(times::at_time_zone(value, &utc)?, zone)?
            }
            _ => times::at_time_zone(times::at_time_zone(value, zone)?, &utc)?,
        };
    }
    Ok(convert(value, &ty))
}

/// How many whole units lie between two times.
pub fn elapsed(unit: &str, from: Expr, to: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    let unit = unit.to_lowercase();
    let size = |sizes: &[(&str, i64)]| sizes.iter().find(|(own, _)| *own == unit).map(|it| it.1);
    let whole = |count, size| lowered("div", count, vec![literal::int(size)], dialect);
    if let Some(size) = size(&[("month", 1), ("quarter", 3), ("year", 12)]) {
        let pair = vec![local(from, "a count of months")?, local(to, "a count of months")?];
        return whole(internal(Function::MonthsBetween, pair, INT32), size);
    }
    let seconds =
        [("second", 1), ("minute", 60), ("hour", 3600), ("day", 86_400), ("week", 604_800)];
    let size = size(&seconds).map(|it| it * 1_000_000).or(size(&[("microsecond", 1)]));
    let help = "name one from `microsecond` to `year`";
    let size = size.ok_or_else(|| refused::unsupported("this unit", help))?;
    let [from, to] = [from, to].map(|it| match it.ty {
        ColumnType::Date => convert(it, &LOCAL),
        _ => it,
    });
    let seconds = times::extract("epoch", binary(to, Operator::Subtract, from, dialect)?, dialect)?;
    let micros = binary(seconds, Operator::Multiply, literal::int(1_000_000), dialect)?;
    whole(convert(micros, &INT64), size)
}
