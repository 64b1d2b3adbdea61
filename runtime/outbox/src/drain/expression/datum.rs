//! A value inside an expression: how it compares, and what it is as text and in an event.

use super::super::plan::Type;
use super::super::session::Engine;
use super::intervals::Interval;
use super::{Checked, Violation, ill_typed};
use bigdecimal::BigDecimal;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use eventpact_wire::{check, text};
use serde_json::Value;
use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub enum Datum {
    Null,
    /// Any but zero is true. A `tinyint(1)` keeps its number for a field that is an integer.
    Bool(i128),
    Integer(i128),
    Float(f64),
    Decimal(BigDecimal),
    /// Also a label of an enum, and JSON.
    Text(String),
    Bytes(Vec<u8>),
    Uuid(uuid::Uuid),
    Date(NaiveDate),
    Time(NaiveTime),
    /// An instant is in UTC.
    Moment(NaiveDateTime),
    Interval(Interval),
    List(Vec<Datum>),
}

impl From<Option<bool>> for Datum {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Null, |truth| Self::Bool(truth.into()))
    }
}

impl Datum {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn truth(&self) -> Option<bool> {
        if let Self::Bool(number) = self { Some(*number != 0) } else { None }
    }

    /// `None` if either is null. Both are of the type `ty`.
    pub fn compare(&self, other: &Self, ty: &Type, engine: Engine) -> Option<Ordering> {
        Some(match (self, other, ty) {
            (Self::Null, ..) | (_, Self::Null, _) => return None,
            (Self::Interval(a), Self::Interval(b), _) => a.length().cmp(&b.length()),
            (Self::Bool(_), ..) => self.truth().cmp(&other.truth()),
            (Self::Float(a), Self::Float(b), _) => {
                a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
            }
            (Self::Text(a), Self::Text(b), Type::Enum(labels)) => {
                let place = |text| labels.iter().position(|label| label == text);
                (place(a), a).cmp(&(place(b), b))
            }
            (Self::Text(a), Self::Text(b), Type::Text { folds: true, .. }) => {
                let fold =
                    engine.pick::<fn(&str) -> String>(str::to_lowercase, str::to_ascii_lowercase);
                fold(a).cmp(&fold(b))
            }
            _ => return self.partial_cmp(other),
        })
    }

    /// Refuses a date that the formats cannot hold. MySQL's zero date is among them: it can only be compared.
    pub fn in_calendar(&self) -> Checked<&Self> {
        match self {
            Self::Date(date) => check::year(date)?,
            Self::Moment(at) => check::year(at)?,
            _ => {}
        }
        Ok(self)
    }

    /// As a cast to text gives it.
    pub fn text(&self, ty: &Type) -> Checked<String> {
        Ok(match self.in_calendar()? {
            Self::Null => return Err(Violation::new("a required value is null")),
            Self::Bool(number) => (*number != 0).to_string(),
            Self::Integer(number) => number.to_string(),
            Self::Float(number) => float_text(*number, *ty == Type::Float32),
            Self::Decimal(number) => number.to_plain_string(),
            Self::Text(text) => text.clone(),
            Self::Bytes(_) => return Err(Violation::new("bytes cannot become text")),
            Self::Interval(_) | Self::List(_) => return Err(ill_typed()),
            Self::Uuid(id) => id.to_string(),
            Self::Date(date) => text::date(*date).to_string(),
            Self::Time(time) => text::time(*time).to_string(),
            Self::Moment(at) if matches!(ty, Type::Instant(_)) => {
                text::timestamp(at.and_utc()).to_string()
            }
            Self::Moment(at) => text::local_timestamp(*at).to_string(),
        })
    }

    /// As the codec takes it.
    pub fn json(self, ty: &Type) -> Checked<Value> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(number) => (number != 0).into(),
            Self::Integer(number) => {
                i64::try_from(number).map_err(|_| super::numbers::out_of_range())?.into()
            }
            Self::Float(number) if number.is_finite() && number != 0.0 && *ty == Type::Float32 => {
                text::float32(number as f32).parse().unwrap_or(number).into()
            }
            Self::Float(number) if number.is_finite() => number.into(),
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => text::base64(&bytes).into(),
            _ => self.text(ty)?.into(),
        })
    }
}

/// The shortest digits, with an exponent where PostgreSQL has one.
fn float_text(number: f64, single: bool) -> String {
    let (plain, scientific, limit) = match single {
        true => (format!("{}", number as f32), format!("{:e}", number as f32), 6),
        false => (format!("{number}"), format!("{number:e}"), 15),
    };
    match scientific
        .split_once('e')
        .map(|(digits, exponent)| (digits, exponent.parse().unwrap_or(0)))
    {
        Some((digits, exponent)) if !(-4..limit).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => plain.replace("inf", "Infinity"),
    }
}
