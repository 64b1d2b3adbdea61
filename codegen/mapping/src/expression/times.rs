//! Types the parts of dates and times, and their zones. What would depend on a session's zone is refused.

use super::functions::apply;
use super::operators::{self, mismatch};
use super::{convert, literal, refused};
use crate::planner::Refusal;
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::types::{INT32, TEXT};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator, Unit};
use eventpact_model::schema::Word;

pub const LOCAL: ColumnType = ColumnType::Timestamp { instant: false, precision: 6 };
/// What `date_trunc` makes of a date.
const MIDNIGHT: ColumnType = ColumnType::Timestamp { instant: false, precision: 0 };
const OF_A_DAY: [Unit; 5] =
    [Unit::Hour, Unit::Minute, Unit::Second, Unit::Millisecond, Unit::Microsecond];

fn unit(name: &str, known: impl Fn(&Unit) -> bool) -> Result<Unit, Refusal> {
    let name = name.trim_matches('\'').to_lowercase();
    let known = Vec::from_iter(Unit::ALL.iter().copied().filter(known));
    let singular = |name: &str| name.trim_end_matches('s').to_owned();
    known.iter().copied().find(|unit| singular(unit.word()) == singular(&name)).ok_or_else(|| {
        let message = format!("the unit `{name}` cannot be used here");
        let error = Diagnostic::error("unsupported-expression", message);
        error.suggest(&name, known.iter().map(|unit| unit.word())).into()
    })
}

pub fn extract(name: &str, value: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    use Unit::*;
    let unit = unit(name, |_| true)?;
    let has_it = match value.ty {
        ColumnType::Timestamp { instant: true, .. } if unit != Epoch => {
            return Err(refused::zone_dependent(&format!("the {unit} of an instant")));
        }
        ColumnType::Timestamp { .. } => true,
        ColumnType::Date => !OF_A_DAY.contains(&unit),
        ColumnType::Time { .. } => OF_A_DAY.contains(&unit) || unit == Epoch,
        ColumnType::Interval => {
            OF_A_DAY.contains(&unit) || [Year, Month, Day, Epoch].contains(&unit)
        }
        _ => false,
    };
    if !has_it {
        return Err(mismatch(&format!("`extract` needs a value with a {unit}"), &value, "cast it"));
    }
    let part = |unit, ty| Expr::strict(ExprKind::Extract(unit, value.into()), ty);
    match unit {
        Epoch => Ok(part(unit, ColumnType::Decimal(Some((19, 6))))),
        Millisecond => {
            let micros = convert(part(Microsecond, INT32), &ColumnType::Decimal(Some((8, 0))));
            operators::binary(micros, Operator::Multiply, literal::number("0.001")?, dialect)
        }
        _ => Ok(part(unit, INT32)),
    }
}

pub fn truncate(name: &Expr, value: Expr) -> Result<Expr, Refusal> {
    use Unit::*;
    let starts = [Year, Quarter, Month, Week, Day, Hour, Minute, Second, Millisecond];
    let unit = unit(name.literal().unwrap_or("that is computed"), |it| starts.contains(it))?;
    let value = if value.ty == ColumnType::Date { convert(value, &MIDNIGHT) } else { value };
    match value.ty {
        ColumnType::Timestamp { instant: true, .. } if !OF_A_DAY[1..].contains(&unit) => {
            Err(refused::zone_dependent(&format!("the start of an instant's {unit}")))
        }
        ColumnType::Timestamp { instant, .. } => {
            let precision = if unit == Millisecond { 3 } else { 0 };
            let ty = ColumnType::Timestamp { instant, precision };
            Ok(Expr::strict(ExprKind::Truncate(unit, value.into()), ty))
        }
        _ => {
            Err(mismatch("`date_trunc` needs a timestamp", &value, "cast it to `local_timestamp`"))
        }
    }
}

pub fn at_time_zone(value: Expr, zone: &Expr) -> Result<Expr, Refusal> {
    let ColumnType::Timestamp { instant, precision } = value.ty else {
        let help = "cast it to `local_timestamp`";
        return Err(mismatch("`at time zone` needs a timestamp", &value, help));
    };
    // To PostgreSQL it is an instant, at the session's midnight.
    if let ExprKind::Truncate(_, start) = &value.kind
        && matches!((&start.kind, &start.ty), (ExprKind::Cast(it), &MIDNIGHT) if it.ty == ColumnType::Date)
    {
        let error = refused::zone_dependent("`date_trunc` of a date");
        return Err(error.help("cast the date to `local_timestamp` first").into());
    }
    // Abbreviations are a session setting, and engines disagree on the sign of an offset.
    let named = |zone: &&str| {
        let plain = zone.chars().all(|c| c.is_ascii_alphanumeric() || "/_+-".contains(c));
        zone.eq_ignore_ascii_case("UTC") || plain && zone.contains('/')
    };
    let zone = zone.literal().filter(named).ok_or_else(|| {
        refused::unsupported("this time zone", "write `'UTC'` or a name such as `'Europe/Berlin'`")
    })?;
    let ty = ColumnType::Timestamp { instant: !instant, precision };
    Ok(Expr::strict(ExprKind::AtTimeZone(value.into(), zone.into()), ty))
}

/// Each code of `to_char` with its unit and its digits. A code comes before any that it starts with.
#[rustfmt::skip]
const CODES: [(&str, &str, i64); 10] = [
    ("YYYY", "year", 4), ("IYYY", "isoyear", 4), ("Q", "quarter", 1), ("MM", "month", 2), ("IW", "week", 2),
    ("DDD", "doy", 3), ("DD", "day", 2), ("HH24", "hour", 2), ("MI", "minute", 2), ("SS", "second", 2),
];

/// `to_char` of a date or a local time, as digits.
pub fn formatted(value: Expr, format: &Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    let other = || {
        let known = CODES.map(|(code, ..)| code).join(", ");
        let help = match dialect {
            Dialect::Postgres => "give it a number, a date or a local time, and a constant format with no code that depends on a locale or a time zone".into(),
            _ => format!("give it a date or a time, and a constant format of {known}"),
        };
        refused::unsupported("this form of `to_char`", &help)
    };
    let value = match value.ty {
        ColumnType::Date => convert(value, &LOCAL),
        ColumnType::Timestamp { .. } | ColumnType::Time { .. } => value,
        _ => return Err(other()),
    };
    let mut rest = format.literal().filter(|text| text.len() < 50).ok_or_else(other)?;
    let (mut text, mut has_code) = (None, false);
    while let Some(c) = rest.chars().next() {
        let is_next =
            |code: &str| rest.get(..code.len()).is_some_and(|it| it.eq_ignore_ascii_case(code));
        let piece;
        (piece, rest) = match CODES.iter().find(|(code, ..)| is_next(code)) {
            // `SSSS` is the seconds since midnight.
            Some((code, unit, digits)) if !is_next("SSSS") => {
                has_code = true;
                let number = convert(extract(unit, value.clone(), dialect)?, &TEXT);
                let arguments = vec![number, literal::int(*digits), literal::of("0", TEXT)];
                (apply(Function::PadStart, arguments, dialect)?, &rest[code.len()..])
            }
            _ if c == '"' => {
                let (quoted, after) = rest[1..].split_once('"').ok_or_else(other)?;
                (literal::of(quoted, TEXT), after)
            }
            _ if c == '\\' || c.is_alphabetic() => return Err(other()),
            _ => (literal::of(c, TEXT), &rest[c.len_utf8()..]),
        };
        text = Some(match text {
            Some(text) => operators::binary(text, Operator::Concat, piece, dialect)?,
            None => piece,
        });
    }
    // Only a code passes a null on.
    text.filter(|_| has_code).ok_or_else(other)
}
