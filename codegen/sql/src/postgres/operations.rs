//! Operators and functions as PostgreSQL spells them, and the routines through which a project's own functions run.

use super::{Postgres, identifier, string, type_name, typed};
use crate::Dialect;
use crate::text::{call, case, enclose, infix, list, only_if, parenthesised};
use eventpact_model::database::ColumnType;
use eventpact_model::format::digest;
use eventpact_model::plan::{Expr, ExprKind, Function, Operator, Query, Routine, Unit};
use std::collections::BTreeMap;

/// With JSON and arrays too. An enum's or an extension's type has a name that only the database knows.
fn full_name(ty: &ColumnType) -> Option<String> {
    match ty {
        ColumnType::Json => Some("jsonb".into()),
        ColumnType::Array(element) => full_name(element).map(|name| name + "[]"),
        _ => type_name(ty),
    }
}

/// So that no other overload is chosen, also after a column has been widened.
pub fn exactly(value: &str, ty: &ColumnType) -> String {
    full_name(ty).map_or(value.into(), |name| format!("{value}::{name}"))
}

/// Spoils text that is not ISO 8601. PostgreSQL would also read `today`, which depends on the clock.
pub fn only_iso(text: &str, ty: &ColumnType) -> String {
    let (date, time) = ("[0-9]{4}-[0-9]{2}-[0-9]{2}", "[0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?");
    let valid = match ty {
        ColumnType::Date => date.into(),
        ColumnType::Time { .. } => time.into(),
        ColumnType::Timestamp { instant: false, .. } => format!("{date}([T ]{time})?"),
        _ => format!("{date}([T ]{time}(Z| ?[+-][0-9]{{2}}(:?[0-9]{{2}})?)?)?"),
    };
    call("regexp_replace", [text, &string(&format!("^(?!{valid}$).*")), "'not ISO 8601'"])
}

pub fn spell(pg: &Postgres, expr: &Expr, sql: &[String]) -> String {
    let operands = expr.operands();
    let exact = || Vec::from_iter(sql.iter().zip(&operands).map(|(sql, it)| exactly(sql, &it.ty)));
    match &expr.kind {
        ExprKind::Binary(left, operator, _) => match operator {
            // Migration tools take a `?` for a parameter.
            Operator::HasKey => call("jsonb_exists", exact()),
            Operator::Contains | Operator::Overlaps => {
                parenthesised(&infix(&operator.to_string(), exact()))
            }
            _ if left.ty == ColumnType::Json && left.literal().is_some() => {
                parenthesised(&infix(&operator.to_string(), exact()))
            }
            _ => parenthesised(&infix(&operator.to_string().to_uppercase(), sql)),
        },
        ExprKind::Call(function, _) => match function {
            Function::Array => parenthesised(&enclose("ARRAY[", &list(sql), "]")),
            Function::Subscript => format!("(({})[{}])", sql[0], sql[1]),
            Function::IsAny => parenthesised(&format!("{} = {}", sql[0], call("ANY", [&sql[1]]))),
            Function::JsonType | Function::JsonLength => call(&function.to_string(), exact()),
            Function::IfFound => {
                let found = sql[1..].iter().map(|column| format!("{column} IS NOT NULL"));
                only_if(infix("AND", found), sql[0].clone())
            }
            Function::IsObject => {
                let kind = call("coalesce", [&call("jsonb_typeof", exact()), "'null'"]);
                let arms =
                    [("'object'", "true"), ("'null'", "false")].map(|(a, b)| (a.into(), b.into()));
                let refusal = pg.call("refuse", ["''", "'the JSON is not an object'"]);
                case(&kind, &arms, &format!("{refusal} IS NULL"))
            }
            _ => call(&function.to_string(), sql),
        },
        ExprKind::Routine(routine, _) if routine.name.schema.is_none() => {
            call(&format!("pg_catalog.{}", identifier(&routine.name.name)), exact())
        }
        ExprKind::Routine(routine, _) => pg.call(&wrapper(pg, expr, routine).name, exact()),
        ExprKind::Extract(unit, of) => {
            let part = call("extract", [format!("{unit} FROM {}", sql[0])]);
            let whole = if of.ty == ColumnType::Interval { "trunc" } else { "floor" };
            typed(&if *unit == Unit::Epoch { part } else { call(whole, [part]) }, &expr.ty)
        }
        ExprKind::Truncate(unit, _) => call("date_trunc", [&string(&unit.to_string()), &sql[0]]),
        ExprKind::AtTimeZone(_, zone) => call("timezone", [&string(zone), &sql[0]]),
        _ => unreachable!("the printer spells every other kind"),
    }
}

/// Calls a function of the project or of an extension. The outbox's own search path would not find what that calls, and
/// an exception that it raises for a row must be that row's violation.
pub struct Wrapper {
    pub name: String,
    /// From the parameters' parenthesis to the last option.
    pub head: String,
    pub body: String,
}

fn wrapper(pg: &Postgres, expr: &Expr, routine: &Routine) -> Wrapper {
    let name = |ty| full_name(ty).unwrap_or("anyelement".into());
    let operands = expr.operands();
    let parameters = Vec::from_iter(operands.iter().map(|operand| name(&operand.ty))).join(", ");
    let schema = identifier(routine.name.schema.as_deref().unwrap_or("public"));
    let head = format!(
        "({parameters}) RETURNS {} STABLE SET search_path = pg_catalog, {schema}, public, pg_temp",
        name(&expr.ty)
    );
    let target =
        call(&pg.qualified(&routine.name), (1..=operands.len()).map(|at| format!("${at}")));
    let refusal = pg
        .call("refuse", ["''".into(), string(&format!("`{}` raised an exception", routine.name))]);
    let body = format!(
        "RETURN {target};\nEXCEPTION WHEN plpgsql_error OR external_routine_invocation_exception THEN\nPERFORM {refusal};"
    );
    Wrapper { name: format!("call_{}", digest(&(head.clone() + &target))), head, body }
}

pub fn wrappers(pg: &Postgres, query: &Query) -> Vec<Wrapper> {
    let all = query.exprs().into_iter().filter_map(|expr| match &expr.kind {
        ExprKind::Routine(routine, _) if routine.name.schema.is_some() => {
            Some(wrapper(pg, expr, routine))
        }
        _ => None,
    });
    BTreeMap::from_iter(all.map(|wrapper| (wrapper.name.clone(), wrapper))).into_values().collect()
}
