//! Expressions in Flink's SQL, with the meaning that they have in PostgreSQL.
//!
//! Every integer is a `BIGINT`, bytes are hexadecimal text, and every time is a `TIMESTAMP(6)`: an instant in UTC, and
//! a time of day on 1970-01-01. Flink's own arithmetic wraps round or gives null where a value does not fit, so each
//! narrowing is checked.

use super::{floats, time};
use crate::joiner::{COMPUTE_EARLIER, OTHER_CAPTURE, Result, comparable, refuse};
use crate::names::quoted;
use crate::text::{call, case, list, parenthesised};
use eventpact_model::database::ColumnType;
use eventpact_model::database::ColumnType::*;
use eventpact_model::plan::{Aggregate, ColumnRef, Expr, ExprKind, Function, Operator};
use std::collections::HashMap;

/// A check repeats its operand, so nested ones multiply.
const MAX_LENGTH: usize = 50_000;
const MAX_DIGITS: u32 = 38;

pub struct Printer<'a> {
    pub columns: &'a HashMap<ColumnRef, String>,
    /// Each aggregate that a view has computed.
    pub aggregates: &'a [(&'a Expr, String)],
    pub stop: Stop,
}

/// Flink has no way to park a key, and a filter or a null would be a delete. So a violation stops the job.
#[derive(Clone)]
pub struct Stop {
    /// The contract and the field.
    pub place: String,
    /// SQL for the row's key. It also keeps the planner from evaluating the failure.
    pub row: String,
}

impl Stop {
    /// It must stand in a `CASE`: Flink computes every argument of `COALESCE`.
    pub fn because(&self, reason: &str, ty: &str) -> String {
        let message = string(&format!("eventpact: {}: {reason}, in the row", self.place));
        format!(
            "CAST(CAST(CAST(CONCAT_WS(' ', {message}, {}) AS INT) AS STRING) AS {ty})",
            self.row
        )
    }
}

pub fn string(text: &str) -> String {
    if text.chars().all(|c| (' '..='~').contains(&c) && c != '$') {
        return quoted(text);
    }
    let hex: String = text.bytes().map(|byte| format!("{byte:02X}")).collect();
    format!("DECODE(x'{hex}', 'UTF-8')")
}

pub fn type_name(ty: &ColumnType) -> Result {
    Ok(match ty {
        Bool => "BOOLEAN".into(),
        Integer { bits: 64, signed: false } => {
            return refuse("hold an unsigned 64-bit integer", COMPUTE_EARLIER);
        }
        Integer { .. } => "BIGINT".into(),
        Float32 => "FLOAT".into(),
        Float64 => "DOUBLE".into(),
        &Decimal(Some((p @ ..=MAX_DIGITS, s @ 0..))) if s as u32 <= p => {
            format!("DECIMAL({p}, {s})")
        }
        Decimal(_) => {
            return refuse(
                "hold a decimal of any size, or of more than 38 digits",
                "cast the column itself to `decimal(p, s)`",
            );
        }
        Text { .. } | Enum { .. } | Uuid | Json | Bytes { .. } => "STRING".into(),
        Date => "DATE".into(),
        Time { .. } | Timestamp { .. } => "TIMESTAMP(6)".into(),
        Interval => return refuse("compute with an interval", COMPUTE_EARLIER),
        Array(_) | Other => {
            return refuse("read an array, or a column of this type", COMPUTE_EARLIER);
        }
    })
}

/// From the text that Debezium or the JSON format gives a value. A decimal of any size stays text until it is cast.
pub fn parsed(text: &str, ty: &ColumnType) -> Result {
    let name = match ty {
        Decimal(None) => return Ok(text.into()),
        _ => type_name(ty)?,
    };
    Ok(match ty {
        Text { padded: true, .. } => format!("RTRIM({text})"),
        Bool => format!("({text} NOT IN ('false', '0'))"),
        Date => format!("CAST(REPLACE({text}, 'Z', '') AS DATE)"),
        Time { .. } => format!("CAST('1970-01-01 ' || REPLACE({text}, 'Z', '') AS {name})"),
        Timestamp { .. } => format!("CAST(TRANSLATE({text}, 'TZ', ' ') AS {name})"),
        _ if name == "STRING" => text.into(),
        _ => format!("CAST({text} AS {name})"),
    })
}

pub fn literal(text: &str, ty: &ColumnType) -> Result {
    match ty {
        Bool => Ok(text.to_uppercase()),
        Decimal(None) => Ok(text.into()),
        Integer { .. } if text.len() < 10 => Ok(format!("CAST({text} AS BIGINT)")),
        Text { .. } | Enum { .. } | Uuid | Json | Bytes { .. } => Ok(string(text)),
        _ => parsed(&string(text), ty),
    }
}

/// As the JSON format writes a value, without quotes.
pub fn as_text(value: &str, ty: &ColumnType) -> Result {
    // No fraction, or three digits, or six.
    let clock = |pattern: &str| {
        format!(
            r"REGEXP_REPLACE(DATE_FORMAT({value}, '{pattern}HH:mm:ss.SSSSSS'), '(\.000)?000$', '')"
        )
    };
    Ok(match ty {
        Text { .. } | Enum { .. } | Uuid | Json => value.into(),
        Bool => format!("LOWER(CAST({value} AS STRING))"),
        Integer { .. } | Decimal(Some(_)) | Date => format!("CAST({value} AS STRING)"),
        Time { .. } => clock(""),
        Timestamp { instant: false, .. } => clock("yyyy-MM-dd''T''"),
        Timestamp { .. } => format!("({} || 'Z')", clock("yyyy-MM-dd''T''")),
        _ => return refuse("write this value as the database's text", COMPUTE_EARLIER),
    })
}

/// The digits before and after the point that Flink gives a result.
fn digits(expr: &Expr) -> Option<(u32, u32)> {
    let widest = |operands: Vec<&Expr>| {
        let mut sizes =
            operands.into_iter().filter(|it| matches!(it.ty, Decimal(_) | Integer { .. }));
        sizes.try_fold((0, 0), |(w, s), it| {
            digits(it).map(|(whole, scale)| (whole.max(w), scale.max(s)))
        })
    };
    let found = match (&expr.kind, &expr.ty) {
        (ExprKind::Binary(a, Operator::Multiply, b), Decimal(_)) => {
            let (a, b) = (digits(a)?, digits(b)?);
            (a.0 + b.0 + 1, a.1 + b.1)
        }
        (
            ExprKind::Binary(..)
            | ExprKind::Call(Function::Round | Function::Ceil | Function::Floor, _),
            Decimal(_),
        ) => widest(expr.operands()).map(|(whole, scale)| (whole + 1, scale))?,
        (
            ExprKind::Aggregate { function: Aggregate::Sum, argument: Some(value), .. },
            Decimal(_),
        ) => digits(value).map(|(_, scale)| (MAX_DIGITS - scale, scale))?,
        (_, Integer { .. }) => (19, 0),
        (_, &Decimal(Some((precision, scale)))) => {
            (precision.checked_sub(scale.try_into().ok()?)?, scale as u32)
        }
        (ExprKind::Literal(text), _) => text
            .split_once('.')
            .map_or((text.len() as u32, 0), |(a, b)| (a.len() as u32, b.len() as u32)),
        (ExprKind::Column(_), _) => return None,
        _ => widest(expr.operands())?,
    };
    (found.0 + found.1 <= MAX_DIGITS).then_some(found)
}

impl Printer<'_> {
    /// The result needs no parentheses as an operand.
    pub fn expr(&self, expr: &Expr) -> Result {
        if let Some((_, computed)) =
            self.aggregates.iter().find(|(known, _)| std::ptr::eq(*known, expr))
        {
            return Ok(computed.clone());
        }
        let operands = expr.operands();
        match (&expr.kind, &expr.ty) {
            (ExprKind::Subquery(_), _) => {
                return refuse(
                    "run a subquery, unless its aggregate is a field's whole value",
                    OTHER_CAPTURE,
                );
            }
            (_, Interval | Array(_)) => return type_name(&expr.ty),
            _ => {}
        }
        let is_cast = matches!(expr.kind, ExprKind::Cast(_));
        let loose = |it: &&Expr| matches!(it.ty, Decimal(_)) && digits(it).is_none();
        if (!is_cast && operands.iter().any(loose)) || (!operands.is_empty() && loose(&expr)) {
            return refuse(
                "compute with a decimal of any size, or of more than 38 digits",
                "cast each operand to a `decimal(p, s)` of fewer digits",
            );
        }
        let sql: Vec<String> = operands.iter().map(|it| self.expr(it)).collect::<Result<_>>()?;
        if sql.iter().any(|operand| operand.len() > MAX_LENGTH) {
            return refuse("check an expression this large", COMPUTE_EARLIER);
        }
        if let Some(comparison) = floats::comparison(expr, &sql) {
            return Ok(comparison);
        }
        match &expr.kind {
            ExprKind::Column(column) => match self.columns.get(column) {
                Some(sql) => Ok(sql.clone()),
                None => refuse(
                    "let a nested source read the rows around it",
                    "use only its own tables, apart from its `match`",
                ),
            },
            ExprKind::Null => Ok(format!(
                "CAST(NULL AS {})",
                type_name(&expr.ty).unwrap_or("DECIMAL(1, 0)".into())
            )),
            ExprKind::Literal(text) => literal(text, &expr.ty),
            ExprKind::Cast(value) => self.cast(&sql[0], value, &expr.ty),
            ExprKind::Not(_) => Ok(format!("(NOT {})", sql[0])),
            ExprKind::IsNull(_) => Ok(format!("({} IS NULL)", sql[0])),
            ExprKind::Negate(_) => Ok(self.arithmetic("0", "-", &sql[0], &expr.ty)),
            ExprKind::In(..) => comparable(&operands, false)
                .map(|()| format!("({} IN ({}))", sql[0], list(&sql[1..]))),
            ExprKind::Between { .. } => comparable(&operands, true)
                .map(|()| format!("({} BETWEEN {} AND {})", sql[0], sql[1], sql[2])),
            ExprKind::Case { subject, .. } => {
                comparable(&Vec::from_iter(subject.as_deref()), false)?;
                let (subject, rest) =
                    if subject.is_some() { (&*sql[0], &sql[1..]) } else { ("", &sql[..]) };
                let arms: Vec<_> =
                    rest.chunks_exact(2).map(|arm| (arm[0].clone(), arm[1].clone())).collect();
                Ok(case(subject, &arms, &rest[rest.len() - 1]))
            }
            ExprKind::Binary(_, operator, _) => self.binary(expr, *operator, &sql[0], &sql[1]),
            ExprKind::Call(function, arguments) => function_call(*function, arguments, &sql),
            ExprKind::Extract(unit, _) => time::extracted(&sql[0], *unit),
            ExprKind::Truncate(unit, _) => time::truncated(&sql[0], *unit),
            ExprKind::AtTimeZone(..)
            | ExprKind::Element
            | ExprKind::Aggregate { .. }
            | ExprKind::Collect(_)
            | ExprKind::Grouped(..)
            | ExprKind::Subquery(_)
            | ExprKind::Routine(..) => {
                refuse("compute this expression as the database does", COMPUTE_EARLIER)
            }
        }
    }

    /// `value` is a whole decimal.
    pub fn integer(&self, value: &str, ty: &ColumnType) -> String {
        let &Integer { bits, signed } = ty else { return value.into() };
        let top = 1i128 << (bits - u8::from(signed));
        // Flink refuses a literal of this many digits.
        let bound = |number| format!("CAST('{number}' AS DECIMAL(38, 0))");
        let fits = format!(
            "{value} BETWEEN {} AND {}",
            bound(if signed { -top } else { 0 }),
            bound(top - 1)
        );
        let stop = self.stop.because("a number is out of range", "BIGINT");
        case(
            "",
            &[(fits, format!("CAST({value} AS BIGINT)")), (format!("{value} IS NOT NULL"), stop)],
            "",
        )
    }

    fn arithmetic(&self, a: &str, operator: &str, b: &str, ty: &ColumnType) -> String {
        match ty {
            Integer { .. } => {
                self.integer(&format!("(CAST({a} AS DECIMAL(19, 0)) {operator} {b})"), ty)
            }
            _ => format!("({a} {operator} {b})"),
        }
    }

    fn binary(&self, expr: &Expr, operator: Operator, a: &str, b: &str) -> Result {
        use Operator::*;
        let operands = expr.operands();
        let plain = || parenthesised(&format!("{a} {} {b}", operator.to_string().to_uppercase()));
        match (operator, &operands[0].ty, &operands[1].kind) {
            (And | Or | Concat, ..) => Ok(plain()),
            (Equal | NotEqual | Distinct, ..) => comparable(&operands, false).map(|()| plain()),
            (Less | LessOrEqual | Greater | GreaterOrEqual, ..) => {
                comparable(&operands, true).map(|()| plain())
            }
            (Add | Subtract | Multiply, Integer { .. } | Decimal(_) | Float32 | Float64, _)
                if expr.ty != Date =>
            {
                Ok(self.arithmetic(a, &operator.to_string(), b, &expr.ty))
            }
            // Both engines fail on a division of integers by zero.
            (Divide, Integer { .. }, _) => Ok(plain()),
            (Remainder, Integer { .. }, _) => Ok(call("MOD", [a, b])),
            (Like, _, ExprKind::Literal(pattern)) => {
                comparable(&operands, false).map(|()| like(a, pattern))
            }
            (
                Add | Subtract | Multiply | Divide | Remainder | Like | ILike | JsonMember
                | JsonText | JsonPath | JsonPathText | HasKey | Contains | Overlaps | Matches
                | MatchesFolded | BitAnd | BitOr,
                ..,
            ) => refuse(format!("compute this `{operator}` as the database does"), COMPUTE_EARLIER),
        }
    }

    pub fn cast(&self, sql: &str, value: &Expr, to: &ColumnType) -> Result {
        let checked = |name: &str, cast: String| {
            let stop = self.stop.because("a number is out of range", name);
            case(
                "",
                &[(format!("{cast} IS NOT NULL"), cast), (format!("{sql} IS NOT NULL"), stop)],
                "",
            )
        };
        let size = digits(value);
        if *to == Decimal(None) && size.is_some() {
            return Ok(sql.into());
        }
        let name = type_name(to)?;
        let plain = format!("CAST({sql} AS {name})");
        match (&value.ty, to) {
            (Integer { bits: from, signed: was }, Integer { bits, signed })
                if from < bits && was <= signed =>
            {
                Ok(sql.into())
            }
            (Integer { .. }, Integer { .. }) => Ok(self.integer(sql, to)),
            (Decimal(_), Integer { .. }) => Ok(self
                .integer(&checked("DECIMAL(38, 0)", format!("CAST({sql} AS DECIMAL(38, 0))")), to)),
            (Integer { .. } | Decimal(_), &Decimal(Some((p, s)))) => {
                let fits =
                    size.is_some_and(|(whole, scale)| whole + s as u32 <= p && scale <= s as u32);
                Ok(if fits { plain } else { checked(&name, plain) })
            }
            (Integer { .. } | Decimal(_) | Float32, Float64) | (Integer { .. }, Float32) => {
                Ok(plain)
            }
            (Bool, Integer { .. }) => Ok(plain),
            (Integer { .. }, Bool) => Ok(format!("({sql} <> 0)")),
            (from, &Text { max_length, padded: false, .. }) => {
                let text = as_text(sql, from)?;
                Ok(max_length.map_or(text.clone(), |length| format!("LEFT({text}, {length})")))
            }
            (Bytes { .. }, Bytes { fixed_length: None }) => Ok(sql.into()),
            (Date, Timestamp { .. }) => Ok(plain),
            (Timestamp { .. }, Date) => Ok(time::date_of(sql)),
            (Timestamp { precision: from, .. }, Timestamp { precision, .. })
            | (Time { precision: from }, Time { precision })
                if from <= precision || matches!(value.kind, ExprKind::Truncate(..)) =>
            {
                Ok(sql.into())
            }
            _ => refuse("make this cast as the database does", COMPUTE_EARLIER),
        }
    }
}

/// As a regular expression, since Flink's own `LIKE` has no escape by default and its `_` takes no line break.
fn like(value: &str, pattern: &str) -> String {
    let (mut regex, mut characters) = (String::from(r"(?s)\A"), pattern.chars());
    while let Some(c) = characters.next() {
        match (c, if c == '\\' { characters.next().unwrap_or(c) } else { c }) {
            ('%', _) => regex += ".*",
            ('_', _) => regex += ".",
            (_, c) if c.is_ascii_alphanumeric() => regex.push(c),
            (_, c) => regex += &format!(r"\x{{{:x}}}", u32::from(c)),
        }
    }
    call("REGEXP", [value, &string(&(regex + r"\z"))])
}

fn function_call(function: Function, arguments: &[Expr], sql: &[String]) -> Result {
    use Function::*;
    let inexact =
        || refuse(format!("compute this `{function}` as the database does"), COMPUTE_EARLIER);
    let constant = |it: &Expr| match &it.kind {
        ExprKind::Literal(text) => Some(text.clone()),
        _ => None,
    };
    // The engines differ on positions and lengths below one.
    let counts: Option<Vec<u16>> =
        arguments.iter().skip(1).map(|it| constant(it)?.parse().ok()).collect();
    let with_counts = |name, counts: &[u16]| {
        call(name, [sql[0].clone()].into_iter().chain(counts.iter().map(u16::to_string)))
    };
    let name = function.to_string().to_uppercase();
    let first = &arguments[0].ty;
    let (is_text, is_decimal) = (matches!(first, Text { .. }), matches!(first, Decimal(_)));
    let plain_if = |exact: bool| exact.then(|| call(&name, sql));
    // `None` where Flink's result can differ.
    let exact = match function {
        Coalesce | ConcatWith => plain_if(true),
        NullIf => Some(comparable(&Vec::from_iter(arguments), false).map(|()| call(&name, sql))?),
        Lower | Upper | Trim | TrimStart | TrimEnd | Md5 => plain_if(is_text),
        Length => plain_if(is_text).map(|length| format!("CAST({length} AS BIGINT)")),
        Abs => plain_if(is_decimal || matches!(first, Float32 | Float64)),
        Floor | Ceil => plain_if(is_decimal || *first == Float64),
        Round => counts.filter(|_| is_decimal).map(|counts| with_counts(&name, &counts)),
        Substring | Left | Right => {
            let counts = counts.filter(|counts| is_text && !counts.contains(&0));
            counts.map(|counts| with_counts(&name, &counts))
        }
        Replace => plain_if(constant(&arguments[1]).is_some_and(|text| !text.is_empty())),
        Concat => Some(call("CONCAT", sql.iter().map(|part| format!("COALESCE({part}, '')")))),
        IfFound => {
            let found = sql[1..].iter().map(|column| format!("{column} IS NOT NULL"));
            Some(case("", &[(Vec::from_iter(found).join(" AND "), sql[0].clone())], ""))
        }
        Greatest
        | Least
        | ByteLength
        | PadStart
        | PadEnd
        | SplitPart
        | Trunc
        | Position
        | StartsWith
        | InitCap
        | Repeat
        | Reverse
        | Translate
        | Ascii
        | Sha256
        | Sha512
        | Encode
        | ConvertTo
        | RegexpReplace
        | RegexpSubstring
        | JsonType
        | JsonLength
        | Cardinality
        | ArrayToString
        | StringToArray
        | Function::Array
        | Subscript
        | IsAny
        | IsObject
        | SubstringIndex
        | FindInSet
        | Crc32
        | Soundex
        | Thousands
        | YearWeek
        | MonthsBetween
        | DateFormat
        | Modified
        | Strftime
        | Printed => None,
    };
    exact.map_or_else(inexact, Ok)
}
