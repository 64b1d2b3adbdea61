//! Expressions in ksqlDB's SQL, where they mean what they mean in the database.
//!
//! ksqlDB logs a failing expression and writes a null for it, so nothing that can fail or overflow is taken.

use crate::joiner::{COMPUTE_EARLIER, OTHER_CAPTURE, Result, comparable, refuse};
use crate::names::quoted;
use crate::text::{call, case, list};
use eventpact_model::database::ColumnType;
use eventpact_model::database::ColumnType::*;
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, Function, Operator};
use std::collections::HashMap;

/// Only the types of which ksqlDB can read every value. No statement can make it stop at a row that it cannot read:
/// that is a setting of the whole server.
pub fn type_name(ty: &ColumnType) -> Result<&'static str> {
    let what = match ty {
        Bool => return Ok("BOOLEAN"),
        // An INTEGER would wrap around once a migration widens the column.
        Integer { bits: ..64, .. } | Integer { signed: true, .. } => return Ok("BIGINT"),
        Text { padded: false, .. } | Enum { .. } | Uuid => return Ok("STRING"),
        Decimal(_) => "stop at a decimal that it cannot read, such as NaN: it skips the row",
        Date | Timestamp { .. } => {
            "stop at a date outside the years 1 to 9999, such as `infinity`: it publishes a wrong event"
        }
        Float32 | Float64 => "treat a float's NaN and negative zero as the database does",
        _ => "hold a value of this type",
    };
    refuse(what, OTHER_CAPTURE)
}

fn string(text: &str) -> Result {
    match text.contains("${") || text.contains(char::is_control) {
        true => refuse("hold this text as a constant", COMPUTE_EARLIER),
        false => Ok(quoted(text)),
    }
}

pub struct Printer<'a> {
    pub columns: &'a HashMap<ColumnRef, String>,
}

impl Printer<'_> {
    pub fn expr(&self, expr: &Expr) -> Result {
        let operands = expr.operands();
        let sql: Vec<String> = operands.iter().map(|it| self.expr(it)).collect::<Result<_>>()?;
        let name = type_name(&expr.ty)?;
        Ok(match (&expr.kind, &expr.ty) {
            (ExprKind::Column(column), _) if self.columns.contains_key(column) => {
                self.columns[column].clone()
            }
            (ExprKind::Null, _) => format!("CAST(NULL AS {name})"),
            (ExprKind::Literal(text), Bool) => text.to_uppercase(),
            (ExprKind::Literal(text), Integer { .. }) => {
                format!("CAST({} AS {name})", string(text)?)
            }
            (ExprKind::Literal(text), _) => string(text)?,
            (ExprKind::Cast(value), to) if widens(&value.ty, to) => {
                if type_name(&value.ty)? == name {
                    sql[0].clone()
                } else {
                    format!("CAST({} AS {name})", sql[0])
                }
            }
            (ExprKind::IsNull(_), _) => format!("({} IS NULL)", sql[0]),
            (ExprKind::Not(value), _) if !value.nullable => format!("(NOT {})", sql[0]),
            (ExprKind::Binary(_, operator, _), _) => binary(*operator, &operands, &sql)?,
            (ExprKind::In(_, items), _) if items.iter().all(|it| !it.nullable) => {
                comparable(&operands, false)?;
                unless_null(&operands, &sql, format!("({} IN ({}))", sql[0], list(&sql[1..])))
            }
            (ExprKind::Case { subject: None, arms, .. }, _) => {
                let arms = (0..arms.len())
                    .map(|arm| (is_true(&arms[arm].0, &sql[2 * arm]), sql[2 * arm + 1].clone()));
                case("", &Vec::from_iter(arms), &sql[sql.len() - 1])
            }
            (ExprKind::Call(function, _), _) => function_call(*function, &sql)?,
            _ => return inexact(),
        })
    }

    /// For a `WHERE`.
    pub fn condition(&self, expr: &Expr) -> Result {
        Ok(is_true(expr, &self.expr(expr)?))
    }
}

fn inexact() -> Result {
    refuse("compute this expression as the database does", COMPUTE_EARLIER)
}

fn binary(operator: Operator, operands: &[&Expr], sql: &[String]) -> Result {
    use Operator::*;
    // A comparison with null is false here, not unknown, which a `not` would turn into true.
    let compared = || unless_null(operands, sql, format!("({} {operator} {})", sql[0], sql[1]));
    let never_null = operands.iter().all(|it| !it.nullable);
    match operator {
        Concat if never_null => Ok(call("CONCAT", sql)),
        And | Or if never_null => {
            Ok(format!("({} {} {})", sql[0], operator.to_string().to_uppercase(), sql[1]))
        }
        Equal | NotEqual => comparable(operands, false).map(|()| compared()),
        Less | LessOrEqual | Greater | GreaterOrEqual => match operands[0].ty {
            Integer { .. } => Ok(compared()),
            // Booleans have no order here, and text has Java's.
            _ => inexact(),
        },
        Concat | And | Or | Add | Subtract | Multiply | Divide | Remainder | Distinct | Like
        | ILike | JsonMember | JsonText | JsonPath | JsonPathText | HasKey | Contains
        | Overlaps | Matches | MatchesFolded | BitAnd | BitOr => inexact(),
    }
}

fn function_call(function: Function, sql: &[String]) -> Result {
    // No other is the same here. UCASE, for one, follows the server's locale and makes `SS` of `ß`.
    if function == Function::Coalesce { Ok(call("COALESCE", sql)) } else { inexact() }
}

fn is_true(expr: &Expr, sql: &str) -> String {
    if expr.nullable { format!("COALESCE({sql}, FALSE)") } else { sql.into() }
}

fn unless_null(operands: &[&Expr], sql: &[String], test: String) -> String {
    let nullable = operands.iter().zip(sql).filter(|(it, _)| it.nullable);
    let known: Vec<_> = nullable.map(|(_, sql)| format!("{sql} IS NOT NULL")).collect();
    if known.is_empty() { test } else { case("", &[(known.join(" AND "), test)], "") }
}

fn widens(from: &ColumnType, to: &ColumnType) -> bool {
    match (from, to) {
        (Integer { bits: from, signed: was }, Integer { bits, signed }) => {
            from < bits && was <= signed
        }
        (Text { .. } | Enum { .. } | Uuid | Integer { .. }, Text { max_length: None, .. }) => true,
        _ => false,
    }
}
