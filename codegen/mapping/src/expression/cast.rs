//! Explicit casts, to a type as SQL or the contract names it.

use super::{Typer, arrays, intervals, json, literal, refused};
use crate::planner::{Inputs, Planner, Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::types::{
    Digits, INT32, INT64, TEXT, column_type, describe, is_number, is_text,
};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator, Unit};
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
        (Interval, Text { .. }) if let Some(column) = stored_interval(&value) => column.clone(),
        (Array(_), Array(element)) if let Some(items) = arrays::elements(&value) => {
            let items = items.into_iter().map(|item| convert(item, element));
            return arrays::listed(items.collect(), element);
        }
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

/// The column, if the value is one of intervals. Only those have a text: ISO 8601.
fn stored_interval(value: &Expr) -> Option<&Expr> {
    match &value.kind {
        ExprKind::Cast(column) if column.ty == ColumnType::Other => Some(column),
        _ => None,
    }
}

/// What `cast` does, or why it cannot.
pub fn whole_cast(value: Expr, ty: &ColumnType, dialect: Dialect) -> Result<Expr, Refusal> {
    use ColumnType::*;
    if *ty == Interval {
        return intervals::cast(value, dialect);
    }
    let (loose, is_bytes) = (dialect != Dialect::Postgres, matches!(ty, Bytes { .. }));
    let is_plain = value.literal().is_some_and(|text| !text.contains('\\'));
    // PostgreSQL reads backslashes in the text as escapes.
    if is_bytes && is_text(&value.ty) && (loose || is_plain) {
        let arguments = vec![convert(value, &TEXT), literal::quoted_text("UTF8")];
        return Ok(Expr::strict(ExprKind::Call(Function::ConvertTo, arguments), ty.clone()));
    }
    let value = literal::adapt(value, ty)?;
    let possible = match (&value.ty, ty) {
        (from, to) if from == to => true,
        (Json, Integer { .. }) => {
            return Ok(convert(convert(json::unquoted(value), &Decimal(None)), ty));
        }
        (Json, to) if is_number(to) || *to == Bool => {
            return Ok(convert(json::unquoted(value), ty));
        }
        (Text { .. }, Json | Bytes { .. }) => true,
        (Array(from), Array(to)) => {
            let element = Expr { kind: ExprKind::Element, ty: (**from).clone(), nullable: true };
            let is_plain = |ty: &ColumnType| is_number(ty) || is_text(ty) || *ty == Uuid;
            is_plain(from) && is_plain(to) && whole_cast(element, to, dialect).is_ok()
        }
        (Array(_), _) if loose => false,
        (Interval, _) => is_text(ty) && stored_interval(&value).is_some(),
        (Other, _) if dialect == Dialect::Sqlite => true,
        (Bytes { .. }, Bytes { .. }) => true,
        (Bytes { .. }, Uuid) => loose,
        (Bytes { .. }, _) => false,
        (_, Text { .. }) => true,
        (Integer { .. }, Bool) | (Bool, Integer { .. }) => true,
        (from, to) if is_number(to) => is_number(from) || is_text(from),
        (from, Bool | Uuid) => is_text(from),
        (from, Date | Time { .. } | Timestamp { .. }) if is_text(from) => true,
        (Date | Timestamp { .. }, Date | Timestamp { .. }) => true,
        (Time { .. } | Timestamp { .. }, Time { .. }) => true,
        _ => false,
    };
    if !possible {
        let help = match value.ty {
            Json => "take a member as text with `->>`, and cast that",
            Other => "cast it to text",
            Interval => "take its seconds with `extract(epoch from ...)`",
            _ => refused::GENERATED_COLUMN,
        };
        let message =
            format!("a value that is {} cannot become {}", describe(&value.ty), describe(ty));
        return Err(refusal("type-mismatch", message, help));
    }
    Ok(convert(value, ty))
}

impl<'a> Planner<'a> {
    /// An enum or a domain of the DDL's, by a column that has it.
    fn stored_type(&self, name: &str) -> Option<&'a ColumnType> {
        let Inputs::Tables(database) = self.inputs else { return None };
        let mut columns = database.tables.iter().flat_map(|table| &table.columns);
        let is_named = |declared: &str| {
            declared
                .rsplit('.')
                .next()
                .is_some_and(|own| super::same_name(own.trim_matches('"'), name))
        };
        let is_own = named_type(&name.to_lowercase(), false).is_none()
            && !self.contract.types.contains_key(name);
        columns.find(|column| is_own && is_named(&column.declared)).map(|column| &column.ty)
    }

    /// The name of a column's type, where only PostgreSQL knows more of it.
    fn foreign_type(&self, value: &Expr) -> Option<&str> {
        let ExprKind::Column(own) = &value.kind else { return None };
        let stored = self.relation(own.relation).table.column(&own.column, true)?;
        let name = stored.declared.split('(').next()?.rsplit('.').next();
        name.filter(|_| self.dialect() == Dialect::Postgres && stored.ty == ColumnType::Other)
    }

    fn is_money(&self, value: &Expr) -> bool {
        self.foreign_type(value) == Some("money")
    }

    /// What a cast to `ty` starts from. PostgreSQL's `money` becomes a number only by way of `numeric`,
    /// and pgvector's types become an array only by way of `real[]`.
    pub fn cast_operand(&self, value: Expr, ty: &ColumnType) -> Result<Expr, Refusal> {
        match &value.kind {
            _ if matches!(ty, ColumnType::Array(_))
                && matches!(self.foreign_type(&value), Some("vector" | "halfvec")) =>
            {
                Ok(convert(value, &arrays::of(&ColumnType::Float32)))
            }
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
            let stored = self.planner.stored_type(name);
            // A dump casts each label to its enum, and the value beside it says as much.
            if matches!(stored, Some(ColumnType::Enum { .. }))
                && (value.is_untyped() || stored == Some(&value.ty))
            {
                return Some(value);
            }
            let domain =
                stored.filter(|ty| !matches!(ty, ColumnType::Enum { .. } | ColumnType::Other));
            (self.cast_type(name).or_else(|error| domain.cloned().ok_or(error)))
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
    if let Some(element) = name.strip_suffix("[]") {
        return named_type(element, instant)
            .filter(|it| !matches!(it, Array(_)))
            .map(|it| arrays::of(&it));
    }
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
        ("unsigned" | "unsigned integer" | "unsigned int", []) => INT64,
        ("text" | "varchar" | "character varying" | "char" | "bpchar", []) => TEXT,
        ("json" | "jsonb", []) => Json,
        ("interval", []) => Interval,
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
