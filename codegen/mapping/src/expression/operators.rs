//! Types operators. Their operands are converted here, so that no engine's implicit conversions play a part.

use super::cast::convert;
use super::functions::internal;
use super::{arrays, intervals, json, literal, patterns, refused, sqlite};
use crate::planner::{Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{Digits, INT32, TEXT, describe, is_number, is_text};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator, types};
use sqlparser::ast::BinaryOperator as Sql;

/// With whether its result is negated.
pub fn named(operator: &Sql) -> Result<(Operator, bool), Refusal> {
    use Operator::*;
    let negated = matches!(
        operator,
        Sql::PGRegexNotMatch | Sql::PGRegexNotIMatch | Sql::PGNotLikeMatch | Sql::PGNotILikeMatch
    );
    let operator = match operator {
        Sql::Plus => Add,
        Sql::Minus => Subtract,
        Sql::Multiply => Multiply,
        Sql::Divide => Divide,
        Sql::Modulo => Remainder,
        Sql::StringConcat => Concat,
        Sql::Eq => Equal,
        Sql::NotEq => NotEqual,
        Sql::Lt => Less,
        Sql::LtEq => LessOrEqual,
        Sql::Gt => Greater,
        Sql::GtEq => GreaterOrEqual,
        Sql::And => And,
        Sql::Or => Or,
        Sql::Arrow => JsonMember,
        Sql::LongArrow => JsonText,
        Sql::HashArrow => JsonPath,
        Sql::HashLongArrow => JsonPathText,
        Sql::Question => HasKey,
        Sql::AtArrow => Contains,
        Sql::PGOverlap => Overlaps,
        Sql::PGRegexMatch | Sql::PGRegexNotMatch => Matches,
        Sql::PGRegexIMatch | Sql::PGRegexNotIMatch => MatchesFolded,
        Sql::PGLikeMatch | Sql::PGNotLikeMatch => Like,
        Sql::PGILikeMatch | Sql::PGNotILikeMatch => ILike,
        Sql::BitwiseAnd => BitAnd,
        Sql::BitwiseOr => BitOr,
        other => {
            let what = format!("the operator `{other}`");
            return Err(refused::unsupported(&what, refused::GENERATED_COLUMN));
        }
    };
    Ok((operator, negated))
}

pub fn is_mysql(dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Mysql | Dialect::Mariadb)
}

pub fn mismatch(needs: &str, found: &Expr, help: &str) -> Refusal {
    refusal("type-mismatch", format!("{needs}, and this is {}", describe(&found.ty)), help)
}

/// MySQL and SQLite keep truth in integers.
pub fn truth(test: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    match test.ty {
        ColumnType::Bool => Ok(test),
        ColumnType::Integer { .. } if dialect != Dialect::Postgres => {
            Ok(convert(test, &ColumnType::Bool))
        }
        _ if test.is_untyped() => literal::adapt(test, &ColumnType::Bool),
        _ => Err(mismatch("a condition must be a bool", &test, "compare it with something")),
    }
}

pub fn number(value: Expr, needs: &str) -> Result<Expr, Refusal> {
    let value = literal::adapt(value, &INT32)?;
    if !is_number(&value.ty) {
        let help = "cast it to a number; to join text, use `||`";
        return Err(mismatch(&format!("{needs} needs a number"), &value, help));
    }
    let ty = types::widened(&value.ty);
    Ok(convert(value, &ty))
}

pub fn signed(value: Expr, minus: bool) -> Result<Expr, Refusal> {
    let value = number(value, "a sign")?;
    match value.literal() {
        _ if !minus => Ok(value),
        Some(text) => {
            literal::number(&text.strip_prefix('-').map_or(format!("-{text}"), Into::into))
        }
        None => Ok(Expr::strict(ExprKind::Negate(value.clone().into()), value.ty)),
    }
}

pub fn text(value: Expr, needs: &str) -> Result<Expr, Refusal> {
    match is_text(&value.ty) {
        true => Ok(operand(value, &TEXT)),
        false => Err(mismatch(&format!("{needs} needs text"), &value, "write `cast(... as text)`")),
    }
}

/// Where MySQL and SQLite want text, they take a value's own, and no session changes that.
pub fn loose_text(value: Expr, dialect: Dialect) -> Expr {
    use ColumnType::*;
    let format =
        |function, value, text| internal(function, vec![value, literal::quoted_text(text)], TEXT);
    match value.ty {
        _ if dialect == Dialect::Postgres => value,
        Integer { .. } | Date | Uuid | Time { precision: 0 } => convert(value, &TEXT),
        Bool => convert(convert(value, &INT32), &TEXT),
        _ if let Some(own) = sqlite::text_format(&value) => format(Function::Strftime, value, own),
        // SQLite keeps neither a number's scale nor a time's form.
        _ if dialect == Dialect::Sqlite => value,
        Decimal(Some(_)) => convert(value, &TEXT),
        Timestamp { instant: false, precision: 0 } => {
            format(Function::DateFormat, value, "%Y-%m-%d %T")
        }
        _ => value,
    }
}

const FOLDED: ColumnType =
    ColumnType::Text { max_length: None, padded: false, case_insensitive: true };

/// `value collate name`, for the collations that the drain has.
pub fn collated(value: Expr, name: &str, dialect: Dialect) -> Result<Expr, Refusal> {
    let ty = match (dialect, name.trim_matches(['"', '`']).to_lowercase().as_str()) {
        (Dialect::Sqlite, "nocase") => FOLDED,
        (Dialect::Sqlite, "binary") => TEXT,
        _ => return Err(refused::unsupported("this `collate`", "set the collation on the column")),
    };
    match is_text(&value.ty) {
        true => Ok(Expr::strict(ExprKind::Cast(value.into()), ty)),
        false => Err(mismatch("`collate` needs text", &value, "leave it out")),
    }
}

/// Whether `collate nocase` is written, which outranks the other side's collation.
pub fn is_nocase(value: &Expr, dialect: Dialect) -> bool {
    let is_cast = |it: &Expr| !matches!(it.ty, ColumnType::Text { padded: true, .. });
    dialect == Dialect::Sqlite
        && value.ty == FOLDED
        && matches!(&value.kind, ExprKind::Cast(inner) if is_cast(inner))
}

/// A part of a concatenation: anything whose text is the same in every session.
pub fn piece(value: Expr, needs: &str) -> Result<Expr, Refusal> {
    use ColumnType::*;
    match value.ty {
        Integer { .. } | Decimal(_) | Uuid => Ok(convert(value, &TEXT)),
        Date | Time { .. } | Timestamp { .. } => Err(refusal(
            "nondeterministic-expression",
            format!("the text of {} depends on the session's settings", describe(&value.ty)),
            "write `cast(... as text)`, which gives ISO 8601",
        )),
        _ => text(value, needs),
    }
}

/// Converts `value` unless it is already of the kind of `ty`.
fn operand(value: Expr, ty: &ColumnType) -> Expr {
    use ColumnType::*;
    let alike = match (&value.ty, ty) {
        (Integer { .. }, Decimal(_)) => {
            let own = Digits::decimal(value.digits());
            return convert(value, &own);
        }
        (Text { padded, case_insensitive: a, .. }, Text { case_insensitive: b, .. }) => {
            !padded && a == b
        }
        (Decimal(_), Decimal(_)) | (Bytes { .. }, Bytes { .. }) => true,
        (Time { .. }, Time { .. }) | (Timestamp { .. }, Timestamp { .. }) => true,
        _ => false,
    };
    if alike { value } else { convert(value, ty) }
}

/// For alternative results. Text that is no label of an enum beside it makes the result text.
pub fn unify(values: Vec<Expr>, dialect: Dialect) -> Result<(Vec<Expr>, ColumnType), Refusal> {
    let ty = meeting_type(&values, dialect)?;
    let foreign = |labels: &[String]| {
        values.iter().filter_map(Expr::literal).any(|text| labels.iter().all(|label| label != text))
    };
    match &ty {
        ColumnType::Enum { labels, .. } if foreign(labels) => meet(values, &TEXT, dialect),
        _ => meet(values, &ty, dialect),
    }
}

pub fn comparable(values: Vec<Expr>, dialect: Dialect) -> Result<Vec<Expr>, Refusal> {
    if let Some(value) = values.iter().find(|value| !types::is_comparable(&value.ty)) {
        return Err(mismatch("only plain values can be compared", value, "cast it to text"));
    }
    let ty = meeting_type(&values, dialect)?;
    Ok(meet(values, &ty, dialect)?.0)
}

fn meet(
    values: Vec<Expr>,
    kind: &ColumnType,
    dialect: Dialect,
) -> Result<(Vec<Expr>, ColumnType), Refusal> {
    let values: Vec<Expr> =
        values.into_iter().map(|value| literal::adapt(value, kind)).collect::<Result<_, _>>()?;
    // A constant may have brought more digits.
    let ty = if *kind == TEXT { TEXT } else { meeting_type(&values, dialect)? };
    Ok((values.into_iter().map(|value| operand(value, &ty)).collect(), ty))
}

fn meeting_type(values: &[Expr], dialect: Dialect) -> Result<ColumnType, Refusal> {
    use ColumnType::*;
    let has = |test: fn(&ColumnType) -> bool| values.iter().any(|value| test(&value.ty));
    let (decimal, float) = (has(|ty| matches!(ty, Decimal(_))), has(|ty| *ty == Float32));
    let mut types = values.iter().filter(|value| !value.is_untyped()).map(|value| match value.ty {
        Integer { .. } | Decimal(_) if float && value.literal().is_some() => Float32,
        Integer { .. } if decimal => Digits::decimal(value.digits()),
        Text { .. } if values.iter().any(|it| is_nocase(it, dialect)) => FOLDED,
        Text { case_insensitive, .. } => Text { max_length: None, padded: false, case_insensitive },
        _ => value.ty.clone(),
    });
    let first = types.next().unwrap_or(TEXT);
    types.try_fold(first, |a, b| match (types::common(&a, &b), &a, &b) {
        (Some(ty), ..) => Ok(ty),
        (_, Bool, n @ Integer { .. }) | (_, n @ Integer { .. }, Bool)
            if dialect != Dialect::Postgres =>
        {
            Ok(types::widened(n))
        }
        (_, Date | Timestamp { .. }, Date | Timestamp { .. }) => Err(refused::zone_dependent(
            &format!("how {} relates to {}", describe(&a), describe(&b)),
        )),
        _ => Err(refusal(
            "type-mismatch",
            format!(
                "these values have no type in common: one is {}, another {}",
                describe(&a),
                describe(&b)
            ),
            "cast one of them",
        )),
    })
}

fn pair(mut values: Vec<Expr>) -> (Expr, Expr) {
    (values.remove(0), values.remove(0))
}

pub fn binary(
    left: Expr,
    operator: Operator,
    right: Expr,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    use Operator::*;
    let needs = format!("`{operator}`");
    let ((left, right), ty) = match operator {
        And | Or => ((truth(left, dialect)?, truth(right, dialect)?), ColumnType::Bool),
        Concat if is_nocase(&left, dialect) || is_nocase(&right, dialect) => {
            let [left, right] =
                [left, right].map(|it| if it.ty == FOLDED { convert(it, &TEXT) } else { it });
            return Ok(convert(binary(left, Concat, right, dialect)?, &FOLDED));
        }
        Concat => {
            let piece = |value| piece(loose_text(value, dialect), &needs);
            ((piece(left)?, piece(right)?), TEXT)
        }
        Like | ILike => {
            let keep = |value: Expr| match value.ty {
                ColumnType::Text { .. } => Ok(value),
                _ => text(loose_text(value, dialect), &needs),
            };
            (pair(comparable(vec![keep(left)?, keep(right)?], dialect)?), ColumnType::Bool)
        }
        Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Distinct => {
            if operator != Distinct && [&left, &right].iter().any(|v| v.kind == ExprKind::Null) {
                let message = "a comparison with null is never true";
                return Err(refusal(
                    "invalid-expression",
                    message,
                    "write `is null` or `is not null`",
                ));
            }
            (pair(comparable(vec![left, right], dialect)?), ColumnType::Bool)
        }
        Matches | MatchesFolded => {
            return patterns::test(left, operator == MatchesFolded, right, dialect);
        }
        Contains if [&left, &right].iter().all(|it| !matches!(it.ty, ColumnType::Array(_))) => {
            return json::binary(left, operator, right, dialect);
        }
        Contains | Overlaps => (arrays::alike(left, right, &needs)?, ColumnType::Bool),
        JsonMember | JsonText | JsonPath | JsonPathText | HasKey => {
            return json::binary(left, operator, right, dialect);
        }
        BitAnd | BitOr => {
            match unify(vec![number(left, &needs)?, number(right, &needs)?], dialect)? {
                (values, ty @ ColumnType::Integer { .. }) => (pair(values), ty),
                (values, _) => {
                    return Err(mismatch(
                        &format!("{needs} needs integers"),
                        &values[0],
                        "cast it",
                    ));
                }
            }
        }
        Add | Subtract | Multiply | Divide if intervals::concerns(&left, &right) => {
            return intervals::arithmetic(left, operator, right, dialect);
        }
        Add | Subtract if left.ty == ColumnType::Date => {
            let right = literal::adapt(right, &ColumnType::Date)?;
            match types::widened(&right.ty) {
                ColumnType::Date if operator == Subtract => ((left, right), INT32),
                INT32 => ((left, convert(right, &INT32)), ColumnType::Date),
                _ => {
                    return Err(mismatch(
                        "only an int32 number of days can be added to or subtracted from a date",
                        &right,
                        "cast it",
                    ));
                }
            }
        }
        Add | Subtract | Multiply | Divide | Remainder => {
            arithmetic(number(left, &needs)?, operator, number(right, &needs)?, dialect)?
        }
    };
    let mut result = Expr::strict(ExprKind::Binary(left.into(), operator, right.into()), ty);
    result.nullable &= operator != Distinct;
    Ok(result)
}

/// Whether PostgreSQL holds this integer in a `numeric`, so that its `/` keeps the fraction, as MySQL's always does.
fn is_numeric(value: &Expr) -> bool {
    use eventpact_model::plan::{Aggregate, Function::*};
    match &value.kind {
        ExprKind::Extract(..) => true,
        ExprKind::Aggregate { function: Aggregate::Sum, argument: Some(value), .. }
            if value.ty == types::INT64 =>
        {
            true
        }
        ExprKind::Case { arms, otherwise, .. } => {
            arms.iter().map(|(_, then)| then).chain([&**otherwise]).any(is_numeric)
        }
        ExprKind::Cast(inner) => {
            (&inner.ty, &value.ty) == (&INT32, &types::INT64) && is_numeric(inner)
        }
        ExprKind::Aggregate { function: Aggregate::Count, .. } => false,
        ExprKind::Binary(..)
        | ExprKind::Negate(_)
        | ExprKind::Aggregate { .. }
        | ExprKind::Subquery(_)
        | ExprKind::Call(Coalesce | NullIf | Greatest | Least | Abs | IfFound, _) => {
            value.operands().into_iter().any(is_numeric)
        }
        _ => false,
    }
}

fn arithmetic(
    left: Expr,
    operator: Operator,
    right: Expr,
    dialect: Dialect,
) -> Result<((Expr, Expr), ColumnType), Refusal> {
    let divides = matches!(operator, Operator::Divide | Operator::Remainder);
    if divides && right.literal().is_some_and(|text| text.parse() == Ok(0.0)) {
        return Err(refusal("invalid-expression", "this divides by zero", "change the divisor"));
    }
    let keeps_fraction = match dialect {
        Dialect::Postgres => is_numeric(&left) || is_numeric(&right),
        _ => is_mysql(dialect),
    };
    let (values, mut ty) = unify(vec![left, right], dialect)?;
    if keeps_fraction && operator == Operator::Divide && matches!(ty, ColumnType::Integer { .. }) {
        ty = ColumnType::Decimal(None);
    }
    let (left, right) = pair(values.into_iter().map(|value| operand(value, &ty)).collect());
    match ty {
        ColumnType::Float32 | ColumnType::Float64 if operator == Operator::Remainder => {
            return Err(mismatch("`%` needs exact numbers", &left, "cast it to a decimal"));
        }
        ColumnType::Decimal(_) => {
            ty = Digits::decimal(left.digits().zip(right.digits()).and_then(
                |(a, b)| match operator {
                    Operator::Divide => None,
                    Operator::Multiply => {
                        Some(Digits { whole: a.whole + b.whole, fraction: a.fraction + b.fraction })
                    }
                    _ => Some(Digits { whole: a.max(b).whole + 1, ..a.max(b) }),
                },
            ));
        }
        _ => {}
    }
    Ok(((left, right), ty))
}
