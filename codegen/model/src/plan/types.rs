//! How a contract's types and SQL's meet.

use crate::database::ColumnType;
use crate::schema::Type;

pub const TEXT: ColumnType =
    ColumnType::Text { max_length: None, padded: false, case_insensitive: false };
pub const INT32: ColumnType = ColumnType::Integer { bits: 32, signed: true };
pub const INT64: ColumnType = ColumnType::Integer { bits: 64, signed: true };

/// The SQL type that holds a scalar type's values. A named type is taken for an enum.
pub fn column_type(ty: &Type) -> ColumnType {
    match ty {
        Type::Bool => ColumnType::Bool,
        Type::Int32 => INT32,
        Type::Int64 => INT64,
        Type::Float32 => ColumnType::Float32,
        Type::Float64 => ColumnType::Float64,
        Type::String | Type::Named(_) => TEXT,
        Type::Bytes | Type::Fixed(_) => ColumnType::Bytes { fixed_length: None },
        Type::Uuid => ColumnType::Uuid,
        Type::Date => ColumnType::Date,
        Type::Time => ColumnType::Time { precision: 6 },
        Type::Timestamp => ColumnType::Timestamp { instant: true, precision: 6 },
        Type::TimestampMillis => ColumnType::Timestamp { instant: true, precision: 3 },
        Type::LocalTimestamp => ColumnType::Timestamp { instant: false, precision: 6 },
        Type::Decimal { precision, scale } => {
            ColumnType::Decimal(Some(((*precision).into(), (*scale).into())))
        }
        Type::Optional(inner) => column_type(inner),
        Type::List(_) | Type::Map(_) => ColumnType::Other,
    }
}

/// For messages: the contract's name for the type where it has one that no reader would take for SQL's.
pub fn describe(ty: &ColumnType) -> String {
    use ColumnType::*;
    match ty {
        Bool => "bool".into(),
        Integer { bits, signed: true } => format!("int{bits}"),
        Integer { bits, signed: false } => format!("unsigned int{bits}"),
        Float32 => "float32".into(),
        Float64 => "float64".into(),
        Decimal(Some((precision, scale))) => format!("decimal({precision}, {scale})"),
        Decimal(None) => "a decimal of any size".into(),
        Text { .. } => "text".into(),
        Bytes { fixed_length: Some(length) } => format!("{length} bytes"),
        Bytes { .. } => "bytes".into(),
        Uuid => "uuid".into(),
        Date => "date".into(),
        Time { .. } => "time".into(),
        Timestamp { instant: true, .. } => "a timestamp with a time zone".into(),
        Timestamp { instant: false, .. } => "a timestamp without a time zone".into(),
        Interval => "an interval".into(),
        Json => "JSON".into(),
        Enum { .. } => "an enum".into(),
        Array(element) => format!("an array of {}", describe(element)),
        Other => "of a type that expressions cannot work with".into(),
    }
}

pub fn is_number(ty: &ColumnType) -> bool {
    use ColumnType::*;
    matches!(ty, Integer { .. } | Decimal(_) | Float32 | Float64)
}

pub fn is_text(ty: &ColumnType) -> bool {
    matches!(ty, ColumnType::Text { .. } | ColumnType::Enum { .. })
}

pub fn is_comparable(ty: &ColumnType) -> bool {
    !matches!(ty, ColumnType::Json | ColumnType::Array(_) | ColumnType::Other)
}

/// The digits of an exact number on each side of its point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Digits {
    pub whole: u32,
    pub fraction: u32,
}

impl Digits {
    /// PostgreSQL's limit for a declared precision.
    const MOST: u32 = 1000;

    pub fn of(ty: &ColumnType) -> Option<Self> {
        match *ty {
            ColumnType::Integer { bits, signed } => {
                let largest =
                    u128::MAX >> (128 - u32::from(bits.clamp(2, 128)) + u32::from(signed));
                Some(Self { whole: largest.ilog10() + 1, fraction: 0 })
            }
            ColumnType::Decimal(Some((precision, scale))) => Some(Self {
                whole: precision.saturating_add_signed(scale.saturating_neg()).min(2 * Self::MOST),
                fraction: scale.clamp(0, 2 * Self::MOST as i32).unsigned_abs(),
            }),
            _ => None,
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self { whole: self.whole.max(other.whole), fraction: self.fraction.max(other.fraction) }
    }

    pub fn decimal(digits: Option<Self>) -> ColumnType {
        let sized = digits.filter(|digits| digits.whole + digits.fraction <= Self::MOST);
        ColumnType::Decimal(sized.map(|d| ((d.whole + d.fraction).max(1), d.fraction as i32)))
    }
}

/// The smallest type that arithmetic is done in and that holds every value of an integer type.
pub fn widened(ty: &ColumnType) -> ColumnType {
    match *ty {
        ColumnType::Integer { bits, signed } => match u32::from(bits) + u32::from(!signed) {
            ..=32 => INT32,
            33..=64 => INT64,
            _ => Digits::decimal(Digits::of(ty)),
        },
        _ => ty.clone(),
    }
}

/// The type in which values of two types meet, if they do.
pub fn common(a: &ColumnType, b: &ColumnType) -> Option<ColumnType> {
    use ColumnType::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Integer { .. }, Integer { .. }) => match (widened(a), widened(b)) {
            (INT32, INT32) => INT32,
            (INT32 | INT64, INT32 | INT64) => INT64,
            (a, b) => common(&a, &b)?,
        },
        (Integer { .. } | Decimal(_), Integer { .. } | Decimal(_)) => {
            Digits::decimal(Digits::of(a).zip(Digits::of(b)).map(|(a, b)| a.max(b)))
        }
        _ if is_number(a) && is_number(b) => Float64,
        (Text { case_insensitive: a, .. }, Text { case_insensitive: b, .. }) => {
            Text { max_length: None, padded: false, case_insensitive: *a && *b }
        }
        _ if is_text(a) && is_text(b) => TEXT,
        (Bytes { .. }, Bytes { .. }) => Bytes { fixed_length: None },
        (Array(a), Array(b)) => Array(common(a, b)?.into()),
        (Time { precision: a }, Time { precision: b }) => Time { precision: *a.max(b) },
        (Timestamp { instant, precision: a }, Timestamp { instant: other, precision: b })
            if instant == other =>
        {
            Timestamp { instant: *instant, precision: *a.max(b) }
        }
        (Date, local @ Timestamp { instant: false, .. })
        | (local @ Timestamp { instant: false, .. }, Date) => local.clone(),
        _ => return None,
    })
}

/// Whether a cast keeps different values apart, so that a key is still a key after it.
pub fn is_one_to_one(from: &ColumnType, to: &ColumnType) -> bool {
    use ColumnType::*;
    match (from, to) {
        (_, Text { max_length, .. }) => max_length.is_none(),
        (Float32 | Float64 | Json | Array(_) | Other, _) => false,
        (Integer { .. } | Decimal(_), Integer { .. } | Decimal(_)) => match Digits::of(to) {
            Some(to) => Digits::of(from).is_some_and(|from| from.fraction <= to.fraction),
            None => true,
        },
        (_, Uuid | Bytes { .. }) | (Date, Date | Timestamp { .. }) | (Bool, Integer { .. }) => true,
        // SQLite has no other way to store a date.
        (Text { .. }, Date) => true,
        _ => false,
    }
}

/// Whether every value of `from` is the same value in `to`.
pub fn holds(from: &ColumnType, to: &ColumnType) -> bool {
    use ColumnType::*;
    match (from, to) {
        (Text { max_length: from_length, .. }, Text { max_length: Some(length), .. }) => {
            from_length.is_some_and(|from| from <= *length) && converts_exactly(from, to)
        }
        (Enum { .. }, Text { max_length: Some(_), .. }) => false,
        (Array(from), Array(to)) => holds(from, to),
        // A number that does not fit is a violation, never another number.
        _ => converts_exactly(from, to),
    }
}

/// Whether a migration from one column type to the other either keeps each value or fails.
pub fn converts_exactly(from: &ColumnType, to: &ColumnType) -> bool {
    use ColumnType::*;
    match (from, to) {
        (Integer { .. } | Decimal(_), Decimal(None)) | (Integer { .. }, Integer { .. }) => true,
        (Integer { .. }, Decimal(Some((_, scale)))) => *scale >= 0,
        (Decimal(Some((_, from))), Decimal(Some((_, to)))) => from <= to,
        (Time { precision: from }, Time { precision: to }) => from <= to,
        (Timestamp { instant, precision }, Timestamp { instant: to, precision: digits }) => {
            instant == to && precision <= digits
        }
        (
            Text { padded, case_insensitive, .. },
            Text { padded: to, case_insensitive: folds, .. },
        ) => (padded, case_insensitive) == (to, folds),
        (Enum { .. }, Text { padded, .. }) | (Text { padded, .. }, Enum { .. }) => !padded,
        // A label that is gone may have been renamed, and the order of labels is the order of values.
        (Enum { labels: from, .. }, Enum { labels: to, .. }) => {
            to.iter().filter(|label| from.contains(label)).eq(from)
        }
        (Array(from), Array(to)) => converts_exactly(from, to),
        _ => from == to,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ColumnType::*;

    #[test]
    fn numbers_meet_in_a_type_that_holds_both() {
        let unsigned = |bits| Integer { bits, signed: false };
        for (a, b, both) in [
            (unsigned(16), INT32, INT32),
            (unsigned(32), INT32, INT64),
            (unsigned(64), INT64, Decimal(Some((20, 0)))),
            (INT32, Decimal(Some((5, 2))), Decimal(Some((12, 2)))),
            (Decimal(Some((1000, 0))), Decimal(Some((5, 2))), Decimal(None)),
            (Float32, INT32, Float64),
        ] {
            assert_eq!([common(&a, &b), common(&b, &a)], [Some(both.clone()), Some(both)]);
        }
    }

    #[test]
    fn an_instant_meets_no_local_time() {
        let at = |instant| Timestamp { instant, precision: 6 };
        assert_eq!(common(&Date, &at(false)), Some(at(false)));
        assert_eq!([common(&at(true), &at(false)), common(&at(true), &Date)], [None, None]);
    }

    #[test]
    fn a_cast_that_rounds_or_cuts_can_merge_keys() {
        let short = Text { max_length: Some(3), padded: false, case_insensitive: false };
        assert!(is_one_to_one(&INT64, &TEXT) && is_one_to_one(&INT64, &Decimal(None)));
        for (from, to) in [(INT64, short), (Decimal(Some((5, 2))), INT64), (Float64, INT64)] {
            assert!(!is_one_to_one(&from, &to), "{from:?} {to:?}");
        }
    }
}
