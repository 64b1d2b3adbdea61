//! One made-up value, and its spelling in SQL.

use super::schema::Column;
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_outbox::database::Cell;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Null,
    Bool(bool),
    Number(Number),
    /// Also dates, times, JSON and whatever else an engine reads from a string.
    Text(String),
    Bytes(Vec<u8>),
    /// An expression, for a type that no string gives.
    Sql(String),
}

/// `units` divided by ten to the power of `scale`, with no zeros at the end of its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Number {
    units: i128,
    pub scale: u32,
}

impl Number {
    pub fn new(mut units: i128, mut scale: u32) -> Self {
        while scale > 0 && units % 10 == 0 {
            (units, scale) = (units / 10, scale - 1);
        }
        Self { units, scale }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
        let units = format!("{whole}{fraction}")
            .parse()
            .ok()
            .filter(|_| whole.len() + fraction.len() <= 30)?;
        Some(Self::new(units, fraction.len() as u32))
    }

    pub fn near(number: f64) -> Option<Self> {
        Self::parse(&format!("{number:.8}"))
    }

    /// In units of this scale, rounded down.
    pub fn at(self, scale: u32) -> i128 {
        match scale.checked_sub(self.scale) {
            Some(more) => self.units.saturating_mul(10i128.saturating_pow(more)),
            None => self.units.div_euclid(10i128.saturating_pow(self.scale - scale)),
        }
    }

    pub fn float(self) -> f64 {
        self.units as f64 / 10f64.powi(self.scale as i32)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = format!("{:01$}", self.units.unsigned_abs(), self.scale as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - self.scale as usize);
        let (sign, point) =
            (if self.units < 0 { "-" } else { "" }, if self.scale > 0 { "." } else { "" });
        write!(f, "{sign}{whole}{point}{fraction}")
    }
}

impl Value {
    pub fn whole(number: i128) -> Self {
        Self::Number(Number::new(number, 0))
    }

    /// A value that a query of [`Self::selected`] has returned.
    pub fn read(cell: Cell, column: &Column) -> Self {
        match (cell, &column.ty) {
            (Cell::Null, _) => Self::Null,
            (Cell::Text(bytes), ColumnType::Bytes { .. }) | (Cell::Blob(bytes), _) => {
                Self::Bytes(bytes)
            }
            (cell, ty) => Self::Text(cell.string()).converted(ty),
        }
    }

    pub fn selected(column: &Column, dialect: Dialect) -> String {
        let is_cast =
            dialect == Dialect::Postgres && !matches!(column.ty, ColumnType::Bytes { .. });
        dialect.quoted(&column.name) + if is_cast { "::text" } else { "" }
    }

    /// The same value in the form that a column of this type has, so that equal values compare equal.
    pub fn converted(self, ty: &ColumnType) -> Self {
        use ColumnType::*;
        match (&self, ty) {
            (Self::Text(text), Bool) => Self::Bool(!["0", "f", "false"].contains(&&**text)),
            (Self::Text(text), Integer { .. } | Decimal(_) | Float32 | Float64) => {
                Number::parse(text).map_or(self, Self::Number)
            }
            (Self::Number(number), Text { .. }) => Self::Text(number.to_string()),
            _ => self,
        }
    }

    /// Whether an engine may print it so.
    pub fn is_spelled(&self, text: &str) -> bool {
        let moment = super::kinds::moment;
        match self {
            Self::Number(number) => Number::parse(text) == Some(*number),
            Self::Text(own) if moment(own).is_some() => moment(own) == moment(text),
            Self::Bytes(bytes) if String::from_utf8_lossy(bytes) == text => true,
            _ => self.to_string() == text,
        }
    }

    pub fn sql(&self, dialect: Dialect) -> String {
        match (self, dialect) {
            (Self::Null, _) => "NULL".into(),
            (Self::Sql(sql), _) => sql.clone(),
            // Without a type, it suits a domain too.
            (Self::Bool(_) | Self::Number(_), Dialect::Postgres) => format!("'{self}'"),
            (Self::Bool(value), _) => u8::from(*value).to_string(),
            (Self::Number(number), _) => number.to_string(),
            (Self::Bytes(bytes), Dialect::Postgres) => {
                format!("decode('{}', 'hex')", hex::encode(bytes))
            }
            (Self::Bytes(bytes), _) => format!("x'{}'", hex::encode(bytes)),
            (Self::Text(text), Dialect::Postgres) => {
                format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
            }
            (Self::Text(text), Dialect::Mysql | Dialect::Mariadb) if text.contains('\\') => {
                format!("_utf8mb4 x'{}'", hex::encode(text))
            }
            (Self::Text(text), _) => format!("'{}'", text.replace('\'', "''")),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Number(number)
                if number.scale == 0
                    && let Ok(whole) = i64::try_from(number.units) =>
            {
                whole.into()
            }
            other => other.to_string().into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) | Self::Sql(text) => f.write_str(text),
            Self::Bytes(bytes) => write!(f, "\\x{}", hex::encode(bytes)),
        }
    }
}

#[test]
fn a_number_keeps_its_digits_and_has_neighbours() {
    let number = |text| Number::parse(text).unwrap();
    assert_eq!(["-0.050", "12", ".5"].map(|text| number(text).to_string()), ["-0.05", "12", "0.5"]);
    assert_eq!([number("1.25").at(1), number("-1.25").at(1), number("7").at(2)], [12, -13, 700]);
    assert_eq!(Number::parse("1e3"), None);
}
