//! Explicit casts, to a type as SQL or the contract names it.

use super::{Typer, literal, refused};
use crate::planner::{Planner, Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::types::{
    Digits, INT32, INT64, TEXT, column_type, describe, is_number, is_text,
};
use eventpact_model::plan::{Expr, ExprKind, Operator, Unit};
use eventpact_model::schema::{Shape, Type};
use sqlparser::ast;

/// A conversion that is known to be possible, in steps that every engine has.
pub fn convert(value: Expr, ty: &ColumnType) -> Expr {
    use ColumnType::*;
    let exact = match (value.digits(), Digits::of(ty)) {
        _ if value.literal().is_none() || !is_number(&value.ty) => false,
        (Some(own), Some(room)) if matches!(ty, Decimal(_)) => room.max(own) == room,
        _ => matches!((&value.ty, ty), (&INT32, &INT64) | (_, Float64)),
    };
    let value = match (&value.ty, ty) {
        _ if value.ty == *ty => return value,
        _ if exact || value.kind == ExprKind::Null => return Expr { ty: ty.clone(), ..value },
        (Integer { .. }, Bool) => {
            let zero = literal::of("0", value.ty.clone());
            return value.test(Operator::NotEqual, zero);
        }
        (Bool, _) if is_number(ty) && *ty != INT32 => convert(value, &INT32),
        (Enum { .. }, _) if *ty != TEXT => convert(value, &TEXT),
        _ => value,
    };
    Expr::strict(ExprKind::Cast(value.into()), ty.clone())
}

/// What `cast` does, or why it cannot.
pub fn whole_cast(value: Expr, ty: &ColumnType, dialect: Dialect) -> Result<Expr, Refusal> {
    use ColumnType::*;
    let value = literal::adapt(value, ty)?;
    let loose = dialect != Dialect::Postgres;
    let possible = match (&value.ty, ty) {
        (from, to) if from == to => true,
        (Other, _) if dialect == Dialect::Sqlite => true,
        (Bytes { .. }, Bytes { .. }) => true,
        (Bytes { .. }, Uuid) => loose,
        (Bytes { .. }, _) => false,
        (_, Text { .. }) => true,
        (Integer { .. }, Bool) | (Bool, Integer { .. }) => true,
        (from, to) if is_number(to) => is_number(from) || is_text(from),
        (from, Bool | Uuid) => is_text(from),
        (from, Date | Time { .. } | Timestamp { .. }) if is_text(from) && !loose => {
            return Err(refusal(
                "nondeterministic-expression",
                "how text is read as a date or a time depends on the session's settings",
                "store the value in a column of that type",
            ));
        }
        (from, Date | Time { .. } | Timestamp { .. }) if is_text(from) => true,
        (Date | Timestamp { .. }, Date | Timestamp { .. }) => true,
        (Time { .. } | Timestamp { .. }, Time { .. }) => true,
        _ => false,
    };
    if !possible {
        let help = match value.ty {
            Json => "take a member as text with `->>`, and cast that",
            Other => "cast it to text",
            _ => refused::GENERATED_COLUMN,
        };
        let message =
            format!("a value that is {} cannot become {}", describe(&value.ty), describe(ty));
        return Err(refusal("type-mismatch", message, help));
    }
    Ok(convert(value, ty))
}

impl Planner<'_> {
    fn is_money(&self, value: &Expr) -> bool {
        let ExprKind::Column(own) = &value.kind else { return false };
        let stored = self.relation(own.relation).table.column(&own.column, true);
        self.dialect() == Dialect::Postgres
            && stored.is_some_and(|it| it.ty == ColumnType::Other && it.declared == "money")
    }

    /// What a cast to `ty` starts from. PostgreSQL's `money` becomes a number only by way of `numeric`.
    pub fn cast_operand(&self, value: Expr, ty: &ColumnType) -> Result<Expr, Refusal> {
        match &value.kind {
            _ if !is_number(ty) => Ok(value),
            ExprKind::Cast(inner) if is_text(&value.ty) && self.is_money(inner) => Err(refusal(
                "type-mismatch",
                "the text of `money` has a currency sign, so it is never a number",
                "cast the column itself to the number",
            )),
            _ if self.is_money(&value) => Ok(convert(value, &ColumnType::Decimal(Some((19, 2))))),
            _ => Ok(value),
        }
    }
}

impl Typer<'_, '_> {
    pub fn cast(&mut self, value: Expr, name: &str, node: &ast::Expr) -> Option<Expr> {
        let dialect = self.dialect();
        let cast = if name.eq_ignore_ascii_case("timestamp_millis") {
            // Every producer cuts an instant to its millisecond, where SQL's `timestamptz(3)` rounds.
            whole_cast(value, &column_type(&Type::Timestamp), dialect).map(|instant| {
                let kind = ExprKind::Truncate(Unit::Millisecond, instant.into());
                Expr::strict(kind, column_type(&Type::TimestampMillis))
            })
        } else {
            self.cast_type(name)
                .and_then(|ty| whole_cast(self.planner.cast_operand(value, &ty)?, &ty, dialect))
        };
        self.judge(node, cast)
    }

    fn cast_type(&self, name: &str) -> Result<ColumnType, Refusal> {
        let declared = self.planner.contract.types.get(name).map(|definition| &definition.shape);
        if let Some(Shape::Enum { .. }) = declared {
            return Ok(TEXT);
        }
        // `timestamp` is an instant in a contract and local in SQL, so the field decides.
        let instant = matches!(self.wanted, Some(Type::Timestamp | Type::TimestampMillis));
        named_type(&name.to_lowercase(), instant).ok_or_else(|| {
            let known = Type::built_in().filter(|name| !["list", "map", "optional"].contains(name));
            let sql = ["text", "integer", "bigint", "numeric", "boolean", "timestamptz"];
            let error = Diagnostic::error("unknown-type", format!("cannot cast to `{name}`"));
            match name.split_once('(') {
                Some(_) => {
                    error.help("write sizes as in `decimal(10, 2)`, `varchar(20)` or `time(3)`")
                }
                None => error.suggest(name, known.chain(sql)),
            }
            .into()
        })
    }
}

fn named_type(name: &str, instant: bool) -> Option<ColumnType> {
    use ColumnType::*;
    let (words, sizes) = match name.split_once('(') {
        Some((before, rest)) => {
            let (sizes, after) = rest.split_once(')')?;
            let sizes = sizes.split(',').map(|size| size.trim().parse().ok());
            (format!("{before}{after}"), sizes.collect::<Option<Vec<u32>>>()?)
        }
        None => (name.into(), Vec::new()),
    };
    let precision = match sizes[..] {
        [] => Some(6),
        [digits @ 0..=6] => Some(digits as u8),
        _ => None,
    };
    let stamp = |instant| Some(Timestamp { instant, precision: precision? });
    Some(match (words.as_str(), &sizes[..]) {
        ("boolean", []) => Bool,
        ("smallint" | "int2", []) => Integer { bits: 16, signed: true },
        ("int" | "integer" | "int4", []) => INT32,
        ("bigint" | "int8" | "signed" | "signed integer" | "signed int", []) => INT64,
        ("real" | "float4", []) => Float32,
        ("float" | "float8" | "double" | "double precision", []) => Float64,
        ("numeric" | "decimal", []) => Decimal(None),
        ("numeric" | "decimal", &[whole @ 1..=1000]) => Decimal(Some((whole, 0))),
        ("numeric" | "decimal", &[precision @ 1..=1000, scale]) if scale <= precision => {
            Decimal(Some((precision, scale as i32)))
        }
        ("text" | "varchar" | "character varying" | "char", []) => TEXT,
        ("varchar" | "character varying" | "char" | "character", &[length @ 1..=10_485_760]) => {
            Text { max_length: Some(length), padded: false, case_insensitive: false }
        }
        ("bytea" | "blob" | "binary", []) => Bytes { fixed_length: None },
        ("time" | "time without time zone", _) => Time { precision: precision? },
        ("timestamp", _) => stamp(instant)?,
        ("timestamptz" | "timestamp with time zone", _) => stamp(true)?,
        ("datetime" | "timestamp without time zone", _) => stamp(false)?,
        _ => match name.parse().ok()? {
            Type::Named(_) | Type::List(_) | Type::Map(_) | Type::Optional(_) => return None,
            scalar => column_type(&scalar),
        },
    })
}
