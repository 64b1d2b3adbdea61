//! A field's type, and its one spelling in contracts and locks, such as `list<decimal(10, 2)>`.

use eventpact_wire::decimal::MAX_PRECISION;
use eventpact_wire::scalar::{Scalar, Unit};
use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(into = "String")]
pub enum Type {
    Bool,
    Int32,
    Int64,
    Float32,
    Float64,
    String,
    Bytes,
    Fixed(u32),
    Uuid,
    Date,
    Time,
    Timestamp,
    TimestampMillis,
    LocalTimestamp,
    Decimal {
        precision: u8,
        scale: u8,
    },
    List(Box<Type>),
    Map(Box<Type>),
    /// Never directly inside another.
    Optional(Box<Type>),
    /// A key of the contract's [`Types`](super::Types).
    Named(String),
}

/// A [`Type`] with all its scalars in one variant, for code that reads what it needs of them from the scalar table.
#[derive(Clone, Copy)]
pub enum Parts<'a> {
    Scalar(Scalar),
    List(&'a Type),
    Map(&'a Type),
    Optional(&'a Type),
    Named(&'a str),
}

/// The scalars that take no arguments.
static SIMPLE: [Type; 13] = {
    use Type::*;
    [
        Bool,
        Int32,
        Int64,
        Float32,
        Float64,
        String,
        Bytes,
        Uuid,
        Date,
        Time,
        Timestamp,
        TimestampMillis,
        LocalTimestamp,
    ]
};
static SIMPLE_NAMES: LazyLock<Vec<&str>> =
    LazyLock::new(|| Type::simple_scalars().map(|scalar| scalar.row().name).collect());
const WITH_ARGUMENTS: [&str; 5] = ["fixed", "decimal", "list", "map", "optional"];

impl Type {
    const MAX_DEPTH: usize = 16;
    const MAX_FIXED: u32 = 65_536;

    /// The words that no named type may take.
    pub fn built_in() -> impl Iterator<Item = &'static str> {
        SIMPLE_NAMES.iter().copied().chain(WITH_ARGUMENTS)
    }

    pub(super) fn simple_scalars() -> impl Iterator<Item = Scalar> {
        SIMPLE.iter().filter_map(Self::scalar)
    }

    /// `None` for a scalar that only plain Avro schemas have.
    pub fn of_scalar(scalar: Scalar) -> Option<Self> {
        scalar.to_string().parse().ok().filter(|ty: &Self| ty.scalar() == Some(scalar))
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self.parts() {
            Parts::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn parts(&self) -> Parts<'_> {
        Parts::Scalar(match self {
            Self::List(inner) => return Parts::List(inner),
            Self::Map(inner) => return Parts::Map(inner),
            Self::Optional(inner) => return Parts::Optional(inner),
            Self::Named(name) => return Parts::Named(name),
            Self::Bool => Scalar::Bool,
            Self::Int32 => Scalar::Int32,
            Self::Int64 => Scalar::Int64,
            Self::Float32 => Scalar::Float32,
            Self::Float64 => Scalar::Float64,
            Self::String => Scalar::String,
            Self::Bytes => Scalar::Bytes,
            Self::Fixed(size) => Scalar::Fixed(*size as usize),
            Self::Uuid => Scalar::Uuid,
            Self::Date => Scalar::Date,
            Self::Time => Scalar::Time(Unit::Micros),
            Self::Timestamp => Scalar::Timestamp(Unit::Micros),
            Self::TimestampMillis => Scalar::Timestamp(Unit::Millis),
            Self::LocalTimestamp => Scalar::LocalTimestamp(Unit::Micros),
            &Self::Decimal { precision, scale } => Scalar::Decimal { precision, scale },
        })
    }

    pub fn optional(self) -> Self {
        if self.is_optional() { self } else { Self::Optional(Box::new(self)) }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Optional(_))
    }

    /// The type without an outer `optional`.
    pub fn required(&self) -> &Self {
        match self {
            Self::Optional(inner) => inner,
            other => other,
        }
    }

    /// The type inside every list, map and optional.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Optional(inner) => inner.innermost(),
            other => other,
        }
    }

    /// How many optionals it has, at any depth.
    pub fn optionals(&self) -> usize {
        match self {
            Self::List(inner) | Self::Map(inner) => inner.optionals(),
            Self::Optional(inner) => 1 + inner.optionals(),
            _ => 0,
        }
    }

    /// The named type that this one holds, at any depth.
    pub fn named(&self) -> Option<&str> {
        match self.innermost() {
            Self::Named(name) => Some(name),
            _ => None,
        }
    }

    fn parse(text: &str, depth: usize) -> Result<Self, String> {
        if depth > Self::MAX_DEPTH {
            return Err(format!("it nests more than {} levels deep", Self::MAX_DEPTH));
        }
        let text = text.trim();
        if let Some(index) = SIMPLE_NAMES.iter().position(|name| *name == text) {
            return Ok(SIMPLE[index].clone());
        }
        let (name, rest) = text
            .split_at(text.bytes().position(|it| it == b'<' || it == b'(').unwrap_or(text.len()));
        // A bare word keeps its case, since it may be the user's name for a type.
        let keeps = rest.is_empty() || WITH_ARGUMENTS.contains(&name);
        let name = if keeps { name } else { &name.trim_end().to_ascii_lowercase() };
        let inner = || match rest.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
            Some(inner)
                if name == "map"
                    && inner.split(['(', '<']).next().is_some_and(|s| s.contains(',')) =>
            {
                Err("map keys are always strings, so write only the value's type: `map<T>`".into())
            }
            Some(inner) => Self::parse(inner, depth + 1).map(Box::new),
            None => Err(format!("write `{name}<T>`, such as `{name}<string>`")),
        };
        let numbers = || -> Option<Vec<u32>> {
            let list = rest.strip_prefix('(')?.strip_suffix(')')?;
            list.split(',').map(|number| number.trim().parse().ok()).collect()
        };
        match name {
            "list" => inner().map(Self::List),
            "map" => inner().map(Self::Map),
            "optional" => match inner()? {
                inner if inner.is_optional() => {
                    Err("a value is optional once; drop one `optional`".into())
                }
                inner => Ok(Self::Optional(inner)),
            },
            "fixed" => match numbers().as_deref() {
                Some(&[size @ 1..=Self::MAX_FIXED]) => Ok(Self::Fixed(size)),
                _ => Err(format!("write `fixed(n)` with 1 to {} bytes", Self::MAX_FIXED)),
            },
            "decimal" => match numbers().as_deref() {
                Some(&[p, s]) if (1..=MAX_PRECISION.into()).contains(&p) && s <= p => {
                    Ok(Self::Decimal { precision: p as u8, scale: s as u8 })
                }
                _ => Err(format!(
                    "write `decimal(precision, scale)` with 1 to {} digits and a scale no greater than the precision",
                    MAX_PRECISION
                )),
            },
            "" => Err("write a type, such as `string`".into()),
            _ if !rest.is_empty() => Err(format!(
                "only `list<T>`, `map<T>`, `optional<T>`, `decimal(p, s)` and `fixed(n)` take arguments, not `{name}`"
            )),
            _ => Ok(Self::Named(name.into())),
        }
    }
}

impl std::str::FromStr for Type {
    /// The remedy.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, 0)
    }
}

impl<'de> serde::Deserialize<'de> for Type {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(transparent)]
        struct Spelling<'a>(#[serde(borrow)] Cow<'a, str>);
        Spelling::deserialize(deserializer)?.0.parse().map_err(serde::de::Error::custom)
    }
}

impl From<Type> for String {
    fn from(ty: Type) -> Self {
        ty.to_string()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.parts() {
            Parts::Scalar(scalar) => scalar.fmt(f),
            Parts::List(inner) => write!(f, "list<{inner}>"),
            Parts::Map(inner) => write!(f, "map<{inner}>"),
            Parts::Optional(inner) => write!(f, "optional<{inner}>"),
            Parts::Named(name) => f.write_str(name),
        }
    }
}
