//! Types the operators on JSON.

use super::operators::{self, mismatch};
use super::spellings::Names;
use super::{arrays, convert, functions, literal, refused};
use crate::planner::{Refusal, refusal};
use eventpact_model::database::{ColumnType, Dialect, TableName};
use eventpact_model::plan::types::TEXT;
use eventpact_model::plan::{Expr, ExprKind, Operator, Routine};

/// PostgreSQL's functions that take values of any type.
#[rustfmt::skip]
pub const BUILDERS: Names = &[
    ("json_build_array", 0, 100), ("json_build_object", 0, 100), ("jsonb_build_array", 0, 100),
    ("jsonb_build_object", 0, 100), ("to_json", 1, 1), ("to_jsonb", 1, 1),
];

pub fn built(name: &str, values: Vec<Expr>) -> Result<Expr, Refusal> {
    use ColumnType::*;
    let is_key = |key: &Expr| key.kind != ExprKind::Null && !matches!(key.ty, Json | Array(_));
    if name.ends_with("object") && (values.len() % 2 == 1 || !values.iter().step_by(2).all(is_key))
    {
        let message = format!("`{name}` takes pairs of a key and a value");
        return Err(refusal("invalid-expression", message, "correct the call"));
    }
    let is_plain = |value: &&Expr| {
        let ty = if let Array(element) = &value.ty { element } else { &value.ty };
        !matches!(ty, Bytes { .. } | Interval | Other)
    };
    if let Some(value) = values.iter().find(|value| !is_plain(value)) {
        let needs = format!("`{name}` needs values whose text is the same in every session");
        return Err(mismatch(&needs, value, "turn it into text or a number"));
    }
    let nullable = name.starts_with("to_") && values[0].nullable;
    let routine = Routine { name: TableName { schema: None, name: name.into() }, code: None };
    Ok(Expr { kind: ExprKind::Routine(routine.into(), values), ty: Json, nullable })
}

/// MariaDB and SQLite keep JSON in text.
pub fn operand(value: Expr, needs: &str, dialect: Dialect) -> Result<Expr, Refusal> {
    let value = literal::adapt(value, &ColumnType::Json)?;
    match value.ty {
        ColumnType::Json => Ok(value),
        ColumnType::Text { .. } if dialect != Dialect::Postgres => {
            Ok(convert(value, &ColumnType::Json))
        }
        _ => Err(mismatch(&format!("{needs} needs JSON"), &value, "write `cast(... as jsonb)`")),
    }
}

pub fn member(json: Expr, key: Expr, as_text: bool) -> Expr {
    step(json, if as_text { Operator::JsonText } else { Operator::JsonMember }, key)
}

/// A string without its quotes, null for JSON's null, and any other value as it is written.
pub fn unquoted(mut json: Expr) -> Expr {
    match &mut json.kind {
        ExprKind::Binary(_, operator @ Operator::JsonMember, _) => *operator = Operator::JsonText,
        _ => return step(json, Operator::JsonPathText, arrays::listed(Vec::new(), &TEXT)),
    }
    Expr { ty: TEXT, ..json }
}

fn step(json: Expr, operator: Operator, key: Expr) -> Expr {
    let is_text = matches!(operator, Operator::JsonText | Operator::JsonPathText);
    let kind = ExprKind::Binary(json.into(), operator, key.into());
    Expr { kind, ty: if is_text { TEXT } else { ColumnType::Json }, nullable: true }
}

pub fn binary(
    left: Expr,
    operator: Operator,
    right: Expr,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    use Operator::*;
    let needs = format!("`{operator}`");
    let json = operand(left, &needs, dialect)?;
    Ok(match (operator, right.literal()) {
        (JsonMember | JsonText, Some(path))
            if dialect != Dialect::Postgres && path.starts_with('$') =>
        {
            let found = followed(json, path)?;
            if operator == JsonText { unquoted(found) } else { found }
        }
        (JsonMember | JsonText, _) => match right.ty {
            ColumnType::Integer { .. } => step(json, operator, functions::integer(right, &needs)?),
            _ => step(json, operator, operators::text(right, &needs)?),
        },
        (JsonPath | JsonPathText, _) => {
            let path = arrays::elements(&right).filter(|path| path.iter().all(|it| it.ty == TEXT));
            let help = "list its keys, as in `data #>> '{address,city}'`";
            let path = path.ok_or_else(|| refused::unsupported("this JSON path", help))?;
            step(json, operator, arrays::listed(path, &TEXT))
        }
        (HasKey, _) => json.test(operator, operators::text(right, &needs)?),
        _ => json.test(operator, operand(right, &needs, dialect)?),
    })
}

/// Along a path of MySQL's or SQLite's, such as `$.sizes[0]`.
pub fn followed(mut json: Expr, path: &str) -> Result<Expr, Refusal> {
    let other = || refused::unsupported("this JSON path", "name one value, as in `'$.sizes[0]'`");
    let mut rest = path.strip_prefix('$').filter(|it| it.len() < 200).ok_or_else(other)?;
    while !rest.is_empty() {
        let key;
        (key, rest) = if let Some(quoted) = rest.strip_prefix(".\"") {
            let (name, after) = quoted.split_once('"').ok_or_else(other)?;
            (Some(name).filter(|it| !it.contains('\\')).map(|it| literal::of(it, TEXT)), after)
        } else if let Some(dotted) = rest.strip_prefix('.') {
            let (name, after) = dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len()));
            let is_plain = !name.is_empty() && !name.contains(['*', ' ']);
            (is_plain.then(|| literal::of(name, TEXT)), after)
        } else {
            let (index, after) =
                rest.strip_prefix('[').and_then(|it| it.split_once(']')).ok_or_else(other)?;
            (index.parse::<u16>().ok().and_then(|_| literal::number(index).ok()), after)
        };
        json = member(json, key.ok_or_else(other)?, false);
    }
    Ok(json)
}
