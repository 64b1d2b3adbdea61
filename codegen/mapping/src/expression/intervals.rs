//! Types intervals, and the arithmetic of timestamps. An instant moves by days and months of UTC.

use super::operators::{self, mismatch};
use super::times::LOCAL;
use super::{Typer, convert, literal, refused, unify};
use crate::planner::{Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::is_number;
use eventpact_model::plan::{Expr, ExprKind, Operator};
use sqlparser::ast;

const SECOND: f64 = 1e6;
/// The spellings of each unit, and how many months, days or microseconds it is.
const UNITS: [(&str, usize, f64); 10] = [
    ("year years yr yrs y", 0, 12.0),
    ("quarter quarters", 0, 3.0),
    ("month months mon mons", 0, 1.0),
    ("week weeks w", 1, 7.0),
    ("day days d", 1, 1.0),
    ("hour hours hr hrs h", 2, 3600.0 * SECOND),
    ("minute minutes min mins m", 2, 60.0 * SECOND),
    ("second seconds sec secs s", 2, SECOND),
    ("millisecond milliseconds ms", 2, 1e3),
    ("microsecond microseconds us", 2, 1.0),
];

/// Months, days and microseconds.
fn parts(text: &str) -> Option<[i64; 3]> {
    let (mut total, text) = ([0.0; 3], text.to_lowercase());
    let mut words = text.split_whitespace().peekable();
    words.peek()?;
    while let Some(word) = words.next() {
        let (number, unit) = word.split_at(word.find(char::is_alphabetic).unwrap_or(word.len()));
        if number.contains(':') && unit.is_empty() {
            let sign = if number.starts_with('-') { -1.0 } else { 1.0 };
            let mut sizes = UNITS[5..8].iter();
            for part in number.split(':') {
                total[2] += sign * part.parse::<f64>().ok()?.abs() * sizes.next()?.2;
            }
            continue;
        }
        let unit = if unit.is_empty() { words.next()? } else { unit };
        let (_, place, size) = UNITS.iter().find(|it| it.0.split(' ').any(|own| own == unit))?;
        total[*place] += number.parse::<f64>().ok()? * size;
    }
    let is_whole = total[..2].iter().all(|it| it.fract() == 0.0 && it.abs() < 1e9);
    (is_whole && total[2].abs() < 9e15).then(|| total.map(|part| part.round() as i64))
}

pub fn constant(text: &str) -> Result<Expr, Refusal> {
    let [months, days, micros] = parts(text).ok_or_else(|| {
        let help = "write numbers and units, as in `'1 day 12 hours'`, with whole days and months";
        refusal("invalid-literal", format!("`{text}` is not an interval"), help)
    })?;
    let (sign, micros) = (if micros < 0 { "-" } else { "" }, micros.abs());
    let text = format!("P{months}M{days}DT{sign}{}.{:06}S", micros / 1_000_000, micros % 1_000_000);
    Ok(literal::of(text, ColumnType::Interval))
}

/// So many of a unit.
pub fn times(count: Expr, unit: &str, dialect: Dialect) -> Result<Expr, Refusal> {
    match count.literal() {
        Some(count) => constant(&format!("{count} {unit}")),
        None => {
            operators::binary(count, Operator::Multiply, constant(&format!("1 {unit}"))?, dialect)
        }
    }
}

/// A cast to an interval. Of computed text, only `count || ' days'` is known to parse.
pub fn cast(value: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    if let ExprKind::Binary(count, Operator::Concat, unit) = &value.kind
        && let (ExprKind::Cast(count), Some(unit)) = (&count.kind, unit.literal())
    {
        return times((**count).clone(), unit, dialect);
    }
    let value = literal::adapt(value, &ColumnType::Interval)?;
    match value.ty {
        ColumnType::Interval => Ok(value),
        _ => Err(mismatch("an interval is needed", &value, "write `count * interval '1 day'`")),
    }
}

/// Whether arithmetic on the two is this module's.
pub fn concerns(left: &Expr, right: &Expr) -> bool {
    use ColumnType::*;
    [left, right].iter().any(|it| matches!(it.ty, Interval | Timestamp { .. } | Time { .. }))
}

/// On MySQL, a date that moves by these stays a date.
fn is_whole_days(interval: &Expr) -> bool {
    match &interval.kind {
        ExprKind::Binary(unit, Operator::Multiply, _) => is_whole_days(unit),
        _ => interval.literal().is_some_and(|text| text.ends_with("T0.000000S")),
    }
}

pub fn arithmetic(
    left: Expr,
    operator: Operator,
    right: Expr,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    use {ColumnType::*, Operator::*};
    let is_span = right.is_untyped() && right.literal().is_none_or(|text| parts(text).is_some());
    let is_sum = matches!(operator, Add | Subtract);
    let right = if is_span && is_sum { literal::adapt(right, &Interval)? } else { right };
    let (left, right, ty) = match (&left.ty, operator, &right.ty) {
        (Interval, Add, Date | Timestamp { .. }) => return arithmetic(right, Add, left, dialect),
        (count, Multiply, Interval) if is_number(count) => {
            return arithmetic(right, Multiply, left, dialect);
        }
        (Date, Add | Subtract, Interval) if dialect.is_mysql() && is_whole_days(&right) => {
            return Ok(convert(
                arithmetic(convert(left, &LOCAL), operator, right, dialect)?,
                &Date,
            ));
        }
        (Date, Add | Subtract, Interval) => (convert(left, &LOCAL), right, LOCAL),
        (&Timestamp { instant, .. }, Add | Subtract, Interval) => {
            (left, right, Timestamp { instant, precision: 6 })
        }
        (Interval, Add | Subtract, Interval) | (Interval, Multiply, Integer { .. }) => {
            (left, right, Interval)
        }
        (Interval, Multiply | Divide, count) if is_number(count) => {
            if dialect != Dialect::Postgres {
                let help = "compute with `extract(epoch from ...)`";
                return Err(refused::only_postgres("a fraction of an interval", help));
            }
            (left, convert(right, &Float64), Interval)
        }
        (Date | Timestamp { .. } | Time { .. }, Subtract, other)
            if *other != Interval && !is_number(other) =>
        {
            let (mut pair, _) = unify(vec![left, right], dialect)?;
            (pair.remove(0), pair.remove(0), Interval)
        }
        _ => {
            let is_time = matches!(left.ty, Interval | Timestamp { .. } | Time { .. });
            let help = "add an interval to a timestamp, as in `+ interval '1 day'`, or subtract two timestamps";
            let needs = format!("`{operator}` needs other operands");
            return Err(mismatch(&needs, if is_time { &left } else { &right }, help));
        }
    };
    Ok(Expr::strict(ExprKind::Binary(left.into(), operator, right.into()), ty))
}

impl Typer<'_, '_> {
    /// `interval '2 days'`, `interval '2' day`, or MySQL's `interval count day`.
    pub fn interval(&mut self, interval: &ast::Interval, node: &ast::Expr) -> Option<Expr> {
        let value = self.expr(&interval.value)?;
        let result = match (&interval.leading_field, &interval.last_field) {
            (None, _) => cast(value, self.dialect()),
            (Some(unit), None) => times(value, &unit.to_string(), self.dialect()),
            _ => {
                Err(refused::unsupported("this interval", "write it as `interval '1 day 2 hours'`"))
            }
        };
        self.judge(node, result)
    }
}

#[test]
fn intervals_are_read_as_postgres_reads_them() {
    let read = |text| constant(text).ok().and_then(|it| it.literal().map(String::from));
    assert_eq!(read("1 Year -2 mons 1w 1.5h").unwrap(), "P10M7DT5400.000000S");
    assert_eq!(read("3 days -00:00:01.5").unwrap(), "P0M3DT-1.500000S");
    assert_eq!(["", "1", "0.5 days", "1 fortnight", "1:2:3:4"].map(read), [const { None }; 5]);
}
