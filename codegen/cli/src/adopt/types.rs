//! The type of the field that a column fills in a first draft, and the cast that it needs for that.

use eventpact_model::database::{Column, ColumnType, Dialect};
use eventpact_model::plan::types::Digits;
use eventpact_model::schema::Type;

pub struct Choice {
    pub ty: Type,
    /// Innermost first.
    casts: Vec<String>,
    is_hex: bool,
    /// What the field cannot hold. It completes "not kept: in `column`, ...".
    pub loss: Option<&'static str>,
}

impl Choice {
    pub fn plain(ty: Type) -> Self {
        Self { ty, casts: Vec::new(), is_hex: false, loss: None }
    }

    fn cast(ty: Type) -> Self {
        Self { casts: vec![ty.to_string()], ..Self::plain(ty) }
    }

    fn text() -> Self {
        Self { casts: vec!["text".into()], ..Self::plain(Type::String) }
    }

    pub fn value(&self, column: &str) -> String {
        let column = if self.is_hex { format!("encode({column}, 'hex')") } else { column.into() };
        self.casts.iter().fold(column, |value, ty| format!("cast({value} as {ty})"))
    }
}

/// For a column that is no key and refers to none. `None` if no type holds every value.
pub fn of_value(column: &Column, dialect: Dialect) -> Option<Choice> {
    match &column.ty {
        ColumnType::Enum { .. } | ColumnType::Json => Some(Choice::text()),
        ColumnType::Other if dialect == Dialect::Postgres && column.declared == "money" => {
            Some(Choice {
                loss: Some("amounts in a currency that does not have two decimal places"),
                ..Choice::cast(Type::Decimal { precision: 19, scale: 2 })
            })
        }
        ty => exact(ty).map(Choice::plain),
    }
}

/// For a column of the events' key, whose fields are strings, integers, UUIDs, dates, timestamps or enums.
pub fn of_key(column: &Column, dialect: Dialect) -> Choice {
    match (of_id(column, dialect), &column.ty) {
        (Some(choice), _) => choice,
        (_, ColumnType::Bytes { .. }) => Choice { is_hex: true, ..Choice::plain(Type::String) },
        // MySQL's and SQLite's hold other numbers than 0 and 1.
        (_, ColumnType::Bool) => Choice::cast(Type::Int32),
        // PostgreSQL's outbox keeps a key without its trailing zeros. A wider decimal gives them back.
        (_, &ColumnType::Decimal(Some((precision @ ..1000, scale @ 1..))))
            if dialect == Dialect::Postgres =>
        {
            let wider = format!("decimal({}, {scale})", (precision + 1).max(scale.unsigned_abs()));
            Choice { casts: vec![wider, "text".into()], ..Choice::text() }
        }
        (_, ty) => match exact(ty) {
            Some(ty @ (Type::String | Type::Int32 | Type::Int64 | Type::Uuid | Type::Date)) => {
                Choice::plain(ty)
            }
            Some(ty @ (Type::Timestamp | Type::LocalTimestamp)) => Choice::plain(ty),
            _ => Choice::text(),
        },
    }
}

/// For the types in which ORMs keep an integer or a UUID. A reference gets the type of the key that it refers to.
pub fn of_id(column: &Column, dialect: Dialect) -> Option<Choice> {
    let whole =
        Digits::of(&column.ty).filter(|digits| digits.fraction == 0).map(|digits| digits.whole);
    Some(match (&column.ty, whole) {
        (ColumnType::Decimal(_), Some(..=18)) => Choice::plain(Type::Int64),
        (ColumnType::Decimal(_), Some(19 | 20))
        | (ColumnType::Integer { bits: 64, signed: false }, _) => Choice {
            loss: Some("values that do not fit an `int64`, which are violations"),
            ..Choice::cast(Type::Int64)
        },
        (ColumnType::Bytes { fixed_length: Some(16) }, _) if dialect.is_mysql() => {
            Choice::plain(Type::Uuid)
        }
        (ColumnType::Bytes { .. }, _) if dialect == Dialect::Sqlite => Choice {
            loss: Some("values that are not the 16 bytes of a UUID, which are violations"),
            ..Choice::plain(Type::Uuid)
        },
        _ => return None,
    })
}

/// What to add to `fields` and `select` for a column that has no exact type.
pub fn remedy(column: &Column, value: &str) -> String {
    match column.ty {
        ColumnType::Decimal(_) => {
            format!("choose a precision and a scale, as in `cast({value} as decimal(20, 4))`")
        }
        _ => format!("a `string` takes `cast({value} as text)`"),
    }
}

/// The type that holds every value of a column.
fn exact(ty: &ColumnType) -> Option<Type> {
    Some(match *ty {
        ColumnType::Bool => Type::Bool,
        ColumnType::Integer { bits, signed } => match bits + u8::from(!signed) {
            ..=32 => Type::Int32,
            33..=64 => Type::Int64,
            _ => Type::Decimal { precision: 20, scale: 0 },
        },
        ColumnType::Float32 => Type::Float32,
        ColumnType::Float64 => Type::Float64,
        ColumnType::Decimal(_) => {
            let Digits { whole, fraction } = Digits::of(ty)?;
            format!("decimal({}, {fraction})", whole + fraction).parse().ok()?
        }
        ColumnType::Text { .. } | ColumnType::Enum { .. } => Type::String,
        ColumnType::Bytes { .. } => Type::Bytes,
        ColumnType::Uuid => Type::Uuid,
        ColumnType::Date => Type::Date,
        ColumnType::Time { .. } => Type::Time,
        ColumnType::Timestamp { instant: true, .. } => Type::Timestamp,
        ColumnType::Timestamp { instant: false, .. } => Type::LocalTimestamp,
        ColumnType::Array(ref element) if !matches!(**element, ColumnType::Array(_)) => {
            Type::List(exact(element)?.into())
        }
        _ => return None,
    })
}
