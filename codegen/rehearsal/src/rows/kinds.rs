//! The values that a type has: ordinary ones, which differ from row to row, and the few at its edges.

use super::schema::Column;
use super::value::{Number, Value};
use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use eventpact_model::database::{ColumnType, Dialect};
use fastrand::Rng;

/// A value that only some rows have, and what to call it.
pub type Variant = (String, Value);

/// One above the largest whole number that a float holds exactly.
const PAST_FLOATS: i128 = (1 << 53) + 1;
/// For text of any length.
const LONG: usize = 700;

pub fn moment(text: &str) -> Option<NaiveDateTime> {
    let day = text.get(..10).filter(|day| day.as_bytes()[4] == b'-')?.parse::<NaiveDate>().ok()?;
    let time = text.get(11..).unwrap_or_default().split(['Z', '+', '-']).next()?;
    Some(day.and_time(time.trim().parse().unwrap_or_default()))
}

#[derive(Clone, Copy)]
pub struct Kind<'a> {
    pub ty: &'a ColumnType,
    pub column: &'a Column,
    pub dialect: Dialect,
}

impl Kind<'_> {
    /// The least and the greatest number to make, in units of the scale that follows.
    pub fn range(self) -> Option<(i128, i128, u32)> {
        // SQLite computes in floats whatever a column is declared as.
        let (most_digits, most_whole) =
            if self.dialect == Dialect::Sqlite { (12, i32::MAX.into()) } else { (18, PAST_FLOATS) };
        let (most, scale, signed) = match *self.ty {
            _ if self.column.declared.starts_with("year") => return Some((1901, 2155, 0)),
            ColumnType::Integer { bits, signed } => {
                (((1 << (bits - u8::from(signed))) - 1).min(most_whole), 0, signed)
            }
            ColumnType::Decimal(Some((precision, scale))) => {
                let scale = scale.clamp(0, 10).unsigned_abs();
                (10i128.pow(precision.min(most_digits.max(scale + 2))) - 1, scale, true)
            }
            ColumnType::Decimal(None) | ColumnType::Float64 => (10i128.pow(12) - 1, 5, true),
            ColumnType::Float32 => (999_999, 3, true),
            _ => return None,
        };
        Some((
            if signed && !self.column.declared.contains("unsigned") { -most } else { 0 },
            most,
            scale,
        ))
    }

    fn max_length(self) -> usize {
        match self.ty {
            ColumnType::Text { max_length: Some(length), .. } => *length as usize,
            _ if self.column.declared.starts_with("tiny") => 255,
            _ => usize::MAX,
        }
    }

    /// A date, a time or a timestamp, with the digits that the type keeps.
    fn at(self, moment: NaiveDateTime) -> Value {
        let text = moment.format("%Y-%m-%d %H:%M:%S%.6f").to_string();
        let end = |digits: u8| if digits == 0 { 19 } else { 20 + usize::from(digits.min(6)) };
        let part = match *self.ty {
            ColumnType::Time { precision } => 11..end(precision),
            ColumnType::Timestamp { precision, .. } => 0..end(precision),
            _ => 0..10,
        };
        Value::Text(text.get(part).unwrap_or_default().into())
    }

    /// At full scale, and with no zero at its end, so that rounding shows. A key gets more digits.
    pub fn ordinary(self, random: &mut Rng, is_key: bool) -> Value {
        use ColumnType::*;
        if let Some((least, most, scale)) = self.range() {
            let scale = if matches!(self.ty, Decimal(None)) { 2 } else { scale };
            let usual = if is_key || least > 0 { 99_999 } else { 999 };
            let highest = most.min(usual * 10i128.pow(scale));
            let units = random.i128((highest / 10).max(least).max(1)..=highest);
            return Value::Number(Number::new(
                units - i128::from(units % 10 == 0 && highest > 200),
                scale,
            ));
        }
        Value::Text(match self.ty {
            Bool => return Value::Bool(random.bool()),
            Bytes { fixed_length } => {
                let declared =
                    self.column.declared.split(['(', ')']).nth(1).and_then(|it| it.parse().ok());
                let length = fixed_length.or(declared.map(|it: u32| it.min(16))).unwrap_or(16);
                return Value::Bytes((0..length).map(|_| random.u8(..)).collect());
            }
            Date | Time { .. } | Timestamp { .. } => {
                let micros = random.i64(1_300_000_000..1_700_000_000) * 1_000_000
                    + random.i64(10_000..99_999) * 10
                    + 7;
                return self.at(chrono::DateTime::UNIX_EPOCH.naive_utc() + TimeDelta::microseconds(micros));
            }
            Text { .. } => {
                let name = self.column.name.chars().filter(char::is_ascii_alphabetic).take(12);
                let name: String = name
                    .enumerate()
                    .map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c })
                    .collect();
                let text = format!("{}{name} {}", random.lowercase(), random.u32(1001..9999));
                match text.len() <= self.max_length() {
                    true => text,
                    false => (0..self.max_length()).map(|_| random.alphanumeric()).collect(),
                }
            }
            Uuid => uuid::Builder::from_random_bytes(random.u128(..).to_le_bytes())
                .into_uuid()
                .to_string(),
            Json => format!("{{\"n\": {}}}", random.u32(1001..9999)),
            Enum { labels, .. } => random.choice(labels).cloned().unwrap_or_default(),
            Array(element) => {
                array(&[(); 2].map(|()| Self { ty: element, ..self }.ordinary(random, false)))
            }
            _ => return self.other(random),
        })
    }

    /// Of the types that mappings can only cast to text.
    fn other(self, random: &mut Rng) -> Value {
        let (declared, n) = (&*self.column.declared, random.u32(11..250));
        let size = declared.split(['(', ')']).nth(1).and_then(|it| it.parse().ok()).unwrap_or(1);
        let point = format!("{n} {}", n % 80);
        Value::Text(match declared.split(['(', ' ']).next().unwrap_or_default() {
            _ if declared.ends_with("[]") => "{}".into(),
            "interval" => format!("{n} days 00:00:{}.5", n % 60),
            "inet" | "cidr" | "inet4" => format!("10.{}.{n}.0", random.u8(..)),
            "inet6" => format!("fd00::{n}"),
            "macaddr" | "macaddr8" => format!("02:00:00:00:{:02x}:{n:02x}", random.u8(..)),
            "time" | "timetz" => format!("10:{:02}:07+00", n % 60),
            "xml" => format!("<a>{n}</a>"),
            "hstore" => format!("a=>{n}"),
            "ltree" => format!("0.n{n}"),
            "int4range" | "int8range" | "numrange" => {
                format!("[{0},{0}]", random.u32(1..1_000_000))
            }
            "daterange" | "tsrange" | "tstzrange" => {
                format!("[{0}-{1:02}-01,{0}-{1:02}-02)", 1900 + n, 1 + n % 12)
            }
            "vector" | "halfvec" => format!("[{}]", vec![n.to_string(); size].join(",")),
            "bit" | "varbit" if self.dialect == Dialect::Postgres => {
                (0..size).map(|_| random.digit(2)).collect()
            }
            "bit" => return Value::whole((n % 2).into()),
            "set" => declared.split('\'').nth(1).unwrap_or_default().into(),
            "point" if self.dialect == Dialect::Postgres => format!("({n},1)"),
            "geometry" | "geography" if self.dialect == Dialect::Postgres => {
                format!("POINT({point})")
            }
            "geometry" | "point" => {
                return Value::Sql(format!("ST_GeomFromText('POINT({point})')"));
            }
            _ => format!("{n}{}", random.u8(..)),
        })
    }

    pub fn edges(self, random: &mut Rng) -> Vec<Variant> {
        use ColumnType::*;
        let named = |values: Vec<(&str, Value)>| {
            values.into_iter().map(|(name, it)| (name.to_owned(), it)).collect()
        };
        if let Some((least, most, scale)) = self.range() {
            let number = |units| Value::Number(Number::new(units, scale));
            let values = [
                ("zero", 0),
                ("the least step", 1),
                ("a negative number", -(most.min(12_345))),
                ("a very large number", most),
                ("a very low number", least),
            ];
            let fitting = values.into_iter().filter(|(_, units)| *units >= least);
            return named(fitting.map(|(name, units)| (name, number(units))).collect());
        }
        let text = |text: &str| Value::Text(text.chars().take(self.max_length()).collect());
        let at = |text: &str| self.at(moment(text).unwrap_or_default());
        match self.ty {
            Bool => [true, false].map(|it| (it.to_string(), Value::Bool(it))).into(),
            Enum { labels, .. } => labels
                .iter()
                .take(60)
                .map(|it| (format!("'{it}'"), Value::Text(it.clone())))
                .collect(),
            Text { .. } => named(vec![
                ("empty text", text("")),
                (
                    "long text",
                    text(
                        &"Long text, 1. "
                            .repeat(self.max_length().min(LONG).div_ceil(14))
                            .replace(". ", ".-"),
                    ),
                ),
                ("spaces around text", text(" a  B ")),
                ("letters beyond ASCII", text("Éß ø")),
                ("an emoji", text("😀 日本")),
                ("punctuation", text("'\"\\%_,;:/@<&>\t\n.")),
            ]),
            Bytes { fixed_length: None } => named(vec![("no bytes", Value::Bytes(Vec::new()))]),
            Date | Time { .. } | Timestamp { .. } => {
                let is_narrow =
                    self.dialect.is_mysql() && matches!(self.ty, Timestamp { instant: true, .. });
                let (early, late) =
                    if is_narrow { ("1971-01-01", "2037") } else { ("1903-01-01", "2097") };
                named(vec![
                    ("an early time", at(early)),
                    ("a late time", at(&format!("{late}-12-31 23:59:59.999999"))),
                ])
            }
            Json => named(vec![("an empty object", text("{}")), ("JSON's null", text("null"))]),
            Array(element) => {
                let [a, b] = [(); 2].map(|()| Self { ty: element, ..self }.ordinary(random, false));
                named(vec![
                    ("an empty array", text("{}")),
                    ("repeated elements", Value::Text(array(&[a.clone(), b, a]))),
                ])
            }
            _ => Vec::new(),
        }
    }

    /// The literal as a value of this type, and the values on both sides of it.
    pub fn around(self, literal: &Value) -> Vec<Value> {
        use ColumnType::*;
        let text = literal.to_string();
        if let Some((least, most, scale)) = self.range() {
            let widest =
                if matches!(self.ty, Integer { bits: 64, .. }) { i64::MAX.into() } else { most };
            let units = Number::parse(&text).map(|number| number.at(scale));
            let near = units
                .into_iter()
                .flat_map(|units| [0, -1, 1].map(|step| units.saturating_add(step)));
            return near
                .filter(|it| (least..=widest).contains(it))
                .map(|it| Value::Number(Number::new(it, scale)))
                .collect();
        }
        let count =
            Number::parse(&text).map(|it| it.at(0)).filter(|_| matches!(literal, Value::Number(_)));
        match self.ty {
            Text { .. } => {
                // A number beside text is most often a length.
                let lengths = count
                    .filter(|it| (1..=70_000).contains(it))
                    .into_iter()
                    .flat_map(|it| [it - 1, it, it + 1]);
                let lengths =
                    lengths.map(|length| "Ab3".chars().cycle().take(length as usize).collect());
                let near = [format!("a{text}b"), text.to_uppercase()]
                    .into_iter()
                    .filter(|_| count.is_none());
                let texts = [text.clone()].into_iter().chain(near).chain(lengths);
                texts
                    .filter(|it: &String| it.chars().count() <= self.max_length())
                    .map(Value::Text)
                    .collect()
            }
            Date | Timestamp { .. } | Time { .. } => {
                let whole = match (self.ty, count) {
                    (Time { .. }, _) => format!("2020-01-01 {text}"),
                    (_, Some(year)) => format!("{year}-01-01"),
                    _ => text,
                };
                let step =
                    if *self.ty == Date { TimeDelta::days(1) } else { TimeDelta::seconds(1) };
                moment(&whole)
                    .into_iter()
                    .flat_map(|at| [at, at - step, at + step])
                    .map(|at| self.at(at))
                    .collect()
            }
            Uuid => Vec::from_iter(
                uuid::Uuid::parse_str(&text).ok().map(|it| Value::Text(it.to_string())),
            ),
            Json if text.starts_with(['{', '['])
                && serde_json::from_str::<serde_json::Value>(&text).is_ok() =>
            {
                vec![Value::Text(text)]
            }
            Array(_) if text.starts_with('{') => vec![Value::Text(text)],
            Array(element) => Self { ty: element, ..self }
                .around(literal)
                .into_iter()
                .take(1)
                .map(|it| Value::Text(array(&[it])))
                .collect(),
            Other if count.is_none() => vec![Value::Text(text)],
            _ => Vec::new(),
        }
    }
}

/// As PostgreSQL reads it.
pub fn array(elements: &[Value]) -> String {
    let quoted = elements.iter().map(|element| match element {
        Value::Null => "NULL".into(),
        _ => format!("\"{}\"", element.to_string().replace('\\', "\\\\").replace('"', "\\\"")),
    });
    format!("{{{}}}", Vec::from_iter(quoted).join(","))
}
