//! What is known of all the values that a column or an expression can have.

use super::interval::Interval;
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{Digits, INT64, is_number, is_text};

#[derive(Clone)]
pub struct Values {
    pub range: Interval,
    /// NaN or an infinity is among them.
    pub not_finite: bool,
    /// So is a year outside 1 to 9999, or the time 24:00.
    pub off_calendar: bool,
    /// The most bytes of a binary value, or characters of any other as text.
    pub length: Option<u64>,
    /// Every binary value has that length.
    pub is_fixed: bool,
    /// Every text, where the planner knows them too. It has then matched them with the symbols of their field.
    pub texts: Option<Vec<String>>,
    /// A pattern that every value matches as text.
    pub shape: Option<&'static str>,
}

impl Values {
    pub const ANY: Self = Self {
        range: Interval::ALL,
        not_finite: false,
        off_calendar: false,
        length: None,
        is_fixed: false,
        texts: None,
        shape: None,
    };

    /// Those of a computed value, of which only the type is known.
    pub fn typed(ty: &ColumnType) -> Self {
        use ColumnType::*;
        let (length, shape) = match ty {
            Bool => (Some(5), None),
            Integer { .. } | Decimal(_) => {
                // A sign, a point and a zero before it; or NaN.
                let marks = if matches!(ty, Decimal(_)) { 3 } else { 1 };
                let length = Digits::of(ty).map(|it| it.whole + it.fraction + marks);
                (length, matches!(ty, Integer { .. }).then_some("^-?[0-9]+$"))
            }
            Float32 | Float64 => (Some(26), None),
            Text { max_length, .. } => (*max_length, None),
            Bytes { fixed_length } => (*fixed_length, None),
            Uuid => (Some(36), Some("^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")),
            Date => (Some(10), None),
            Time { .. } => (Some(15), None),
            Timestamp { .. } => (Some(27), None),
            Enum { labels, .. } => return Self::among(labels.clone()),
            ColumnType::Interval | Json | Array(_) | Other => (None, None),
        };
        let is_fixed = matches!(ty, Bytes { fixed_length: Some(_) });
        let range = if *ty == Bool { self::Interval::whole(0, 1) } else { self::Interval::of(ty) };
        Self { range, length: length.map(Into::into), is_fixed, shape, ..Self::ANY }
    }

    /// Those of a column. The dates of MySQL and SQLite are checked as they are read, so none gets further.
    pub fn of(ty: &ColumnType, dialect: Dialect) -> Self {
        use {ColumnType::*, Dialect::*};
        let typed = Self::typed(ty);
        match (dialect, ty) {
            (Postgres, Decimal(_) | Float32 | Float64) | (Sqlite, Float64) => {
                Self { not_finite: true, ..typed }
            }
            (Postgres, Date | Time { .. } | Timestamp { .. }) => {
                Self { off_calendar: true, ..typed }
            }
            (Mysql | Mariadb, Bool) => Self { range: self::Interval::whole(-128, 127), ..typed },
            // Outside strict mode, an unknown label is stored as empty text.
            (Mysql | Mariadb, Enum { labels, .. }) => {
                Self::among(labels.iter().cloned().chain([String::new()]).collect())
            }
            (Sqlite, Bool) => Self { range: self::Interval::of(&INT64), ..typed },
            // Nothing enforces a declared precision.
            (Sqlite, Decimal(_)) => Self::ANY,
            _ => typed,
        }
    }

    pub fn literal(text: &str, ty: &ColumnType) -> Self {
        match ty {
            ColumnType::Bytes { .. } => {
                Self { length: Some(text.len() as u64 / 2), is_fixed: true, ..Self::ANY }
            }
            ColumnType::Json => Self::text(Some(2 * text.len() as u64)),
            _ if is_text(ty) => Self::among(vec![text.into()]),
            _ if is_number(ty) => Self {
                range: Interval::parse(text).unwrap_or(Interval::of(ty)),
                not_finite: text.parse().is_ok_and(|number: f64| !number.is_finite()),
                ..Self::typed(ty)
            },
            _ => Self::typed(ty),
        }
    }

    pub fn text(length: Option<u64>) -> Self {
        Self { length, ..Self::ANY }
    }

    pub fn among(texts: Vec<String>) -> Self {
        let length = texts.iter().map(|text| text.chars().count() as u64).max().unwrap_or(0);
        Self { texts: Some(texts), ..Self::text(Some(length)) }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            range: self.range.or(other.range),
            not_finite: self.not_finite || other.not_finite,
            off_calendar: self.off_calendar || other.off_calendar,
            length: self.length.zip(other.length).map(|(a, b)| a.max(b)),
            is_fixed: self.is_fixed && other.is_fixed && self.length == other.length,
            texts: self.texts.zip(other.texts).map(|(a, b)| [a, b].concat()),
            shape: self.shape.filter(|_| self.shape == other.shape),
        }
    }

    pub fn has_length(&self, bytes: u32) -> bool {
        self.is_fixed && self.length == Some(bytes.into())
    }
}
