//! Conversions between SQL types, rounded as PostgreSQL rounds them. A value that does not fit or parse is a violation.

use super::super::plan::Type;
use super::{Checked, Datum, Violation, numbers, times};
use bigdecimal::{BigDecimal, FromPrimitive, RoundingMode, ToPrimitive};
use chrono::{NaiveTime, SubsecRound};

pub fn literal(text: &str, ty: &Type) -> Checked<Datum> {
    match ty {
        Type::Bytes => hex::decode(text).map(Datum::Bytes).map_err(|_| super::ill_typed()),
        Type::Text { .. } | Type::Enum(_) | Type::Json => Ok(Datum::Text(text.into())),
        Type::Array(_) => Ok(Datum::List(Vec::new())),
        Type::Interval => super::intervals::Interval::parse(text)
            .map(Datum::Interval)
            .ok_or_else(super::ill_typed),
        _ => parse(text, ty),
    }
}

pub fn cast(value: Datum, from: &Type, to: &Type) -> Checked<Datum> {
    use Datum::*;
    value.in_calendar()?;
    Ok(match (value, to) {
        (Null, _) => Null,
        (List(items), Type::Array(to)) if let Type::Array(from) = from => {
            List(items.into_iter().map(|item| cast(item, from, to)).collect::<Checked<_>>()?)
        }
        (value, Type::Text { max_length, .. }) => {
            let mut text = if let Text(text) = value { text } else { value.text(from)? };
            if let Some((end, _)) = max_length.and_then(|length| text.char_indices().nth(length)) {
                text.truncate(end);
            }
            Text(text)
        }
        (value @ Text(_), Type::Enum(_) | Type::Json) | (value, Type::Other) => value,
        (Text(text), _) => cast(parse(&text, to)?, to, to)?,
        (Bool(number) | Integer(number), Type::Bool) => Bool(number),
        (Bool(number) | Integer(number), Type::Integer { .. }) => {
            numbers::integer(Some(number), to)?
        }
        (Float(number), Type::Integer { .. }) => {
            numbers::integer(i128::from_f64(number.round_ties_even()), to)?
        }
        (Decimal(number), Type::Integer { .. }) => {
            numbers::integer(number.with_scale_round(0, RoundingMode::HalfUp).to_i128(), to)?
        }
        (Bool(number) | Integer(number), Type::Decimal(_)) => {
            cast(Decimal(number.into()), from, to)?
        }
        (Float(number), Type::Decimal(_)) => {
            // The digits that the float is sure of.
            let places = if *from == Type::Float32 { 5 } else { 14 };
            let digits =
                decimal(&format!("{number:.places$e}")).ok_or_else(|| not(to))?.normalized();
            cast(Decimal(digits.with_scale(digits.fractional_digit_count().max(0))), from, to)?
        }
        (Decimal(number), Type::Decimal(None)) => Decimal(number),
        (Decimal(number), &Type::Decimal(Some((precision, scale)))) => {
            let rounded = number.with_scale_round(scale, RoundingMode::HalfUp);
            if rounded.digits() as i64 > precision {
                return Err(Violation::new(format!(
                    "the number does not fit decimal({precision}, {scale})"
                )));
            }
            Decimal(rounded)
        }
        (Float(number), Type::Float32 | Type::Float64) => numbers::float(number, &[number], to)?,
        (Integer(number), Type::Float32 | Type::Float64) if is_rounded(number, from, to) => {
            return Err(numbers::out_of_range());
        }
        (number @ (Integer(_) | Decimal(_)), Type::Float32 | Type::Float64) => {
            parse(&number.text(from)?, to)?
        }
        (value @ Bytes(_), Type::Bytes)
        | (value @ Interval(_), Type::Interval)
        | (value @ Uuid(_), Type::Uuid)
        | (value @ Date(_), Type::Date) => value,
        (Bytes(bytes), Type::Uuid) => Uuid(uuid::Uuid::from_slice(&bytes).map_err(|_| not(to))?),
        (Date(date), Type::Instant(_) | Type::Local(_)) => Moment(date.and_time(NaiveTime::MIN)),
        (Moment(at), Type::Date) => Date(at.date()),
        (Moment(at), Type::Time(_)) => cast(Time(at.time()), from, to)?,
        (Moment(at), Type::Instant(digits) | Type::Local(digits)) => {
            Moment(at.round_subsecs(*digits))
        }
        (Time(time), Type::Time(digits)) => match time.round_subsecs(*digits) {
            rounded if rounded < time.trunc_subsecs(0) => {
                return Err(Violation::new("a time must be before 24:00"));
            }
            rounded => Time(rounded),
        },
        _ => return Err(not(to)),
    })
}

/// A column that was widened after the install may hold an integer that the mapping never agreed to round.
fn is_rounded(number: i128, from: &Type, to: &Type) -> bool {
    let float = if *to == Type::Float32 { f64::from(number as f32) } else { number as f64 };
    numbers::integer(Some(number), from).is_err() && float as i128 != number
}

fn parse(text: &str, ty: &Type) -> Checked<Datum> {
    let text = text.trim_ascii();
    let value = match ty {
        Type::Bool => {
            let word = text.to_ascii_lowercase();
            let starts =
                |words: [&str; 3]| !word.is_empty() && words.iter().any(|w| w.starts_with(&word));
            let yes = starts(["true", "yes", "1"]) || word == "on";
            let no = starts(["false", "no", "0"]) || word == "of" || word == "off";
            (yes || no).then(|| Some(yes).into())
        }
        Type::Integer { .. } => text.parse().ok().map(Datum::Integer),
        Type::Decimal(_) => decimal(text).map(Datum::Decimal),
        Type::Float32 | Type::Float64 => {
            let number = if *ty == Type::Float32 {
                text.parse::<f32>().map(f64::from)
            } else {
                text.parse()
            };
            let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
            let has_size = mantissa.contains(|digit| ('1'..='9').contains(&digit));
            number.ok().filter(|n| !has_size || n.is_finite() && *n != 0.0).map(Datum::Float)
        }
        Type::Uuid => uuid::Uuid::try_parse(text).ok().map(Datum::Uuid),
        _ => times::parse(text, ty),
    };
    value.ok_or_else(|| not(ty))
}

/// An exponent could ask for more digits than there is memory, so it has a limit.
pub fn decimal(text: &str) -> Option<BigDecimal> {
    const DIGITS: i64 = 16_383;
    let plain =
        text.len() <= DIGITS as usize && text.bytes().all(|b| b"0123456789+-.eE".contains(&b));
    let number: BigDecimal = plain.then(|| text.parse().ok())??;
    let scale = number.fractional_digit_count();
    (-DIGITS..=DIGITS).contains(&scale).then(|| number.with_scale(scale.max(0)))
}

fn not(ty: &Type) -> Violation {
    Violation::new(format!("the value is not {}", describe(ty)))
}

pub fn describe(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "a bool",
        Type::Integer { .. } => "an integer",
        Type::Float32 | Type::Float64 => "a float",
        Type::Decimal(_) => "a decimal",
        Type::Text { .. } | Type::Enum(_) | Type::Other => "text",
        Type::Bytes => "bytes",
        Type::Uuid => "a UUID",
        Type::Date => "an ISO date",
        Type::Time(_) => "a time of day",
        Type::Instant(_) | Type::Local(_) => "an ISO timestamp",
        Type::Json => "JSON",
        Type::Interval => "an interval",
        Type::Array(_) => "an array",
    }
}
