//! Functions that are other spellings of what mappings have. MySQL's and SQLite's own have their modules.

use super::functions::{Call, apply, arity};
use super::operators::{self, binary};
use super::{
    Typer, arrays, convert, intervals, json, literal, mysql, patterns, refused, sqlite, times,
    whole_cast,
};
use crate::planner::Refusal;
use eventpact_model::database::{ColumnType, Dialect, TableName};
use eventpact_model::plan::types::{TEXT, is_number};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator, Routine};
use sqlparser::ast;

/// Each with the least and the most arguments that it takes.
pub type Names = &'static [(&'static str, usize, usize)];

#[rustfmt::skip]
const EVERYWHERE: Names = &[
    ("date", 1, 1), ("date_part", 2, 2), ("date_trunc", 2, 2), ("format", 1, 100), ("json_extract_path", 2, 100),
    ("json_extract_path_text", 2, 100), ("jsonb_extract_path", 2, 100), ("jsonb_extract_path_text", 2, 100),
    ("make_interval", 1, 7), ("mod", 2, 2), ("regexp_like", 2, 2), ("regexp_substr", 2, 2), ("timezone", 2, 2),
    ("to_char", 2, 2),
];

fn own(dialect: Dialect) -> Names {
    match dialect {
        Dialect::Postgres => json::BUILDERS,
        Dialect::Mysql | Dialect::Mariadb => mysql::NAMES,
        Dialect::Sqlite => sqlite::NAMES,
    }
}

/// An engine's own come first, since they hide the others.
pub fn of(dialect: Dialect) -> impl Iterator<Item = (&'static str, usize, usize)> {
    own(dialect).iter().chain(EVERYWHERE).copied()
}

impl Typer<'_, '_> {
    pub fn spelled(&mut self, call: &Call, node: &ast::Expr) -> Option<Expr> {
        let (name, dialect) = (call.name.as_str(), self.dialect());
        let (_, least, most) = of(dialect).find(|(own, ..)| *own == name)?;
        let result = match (name, &call.nodes[..]) {
            (_, nodes) if !(least..=most).contains(&nodes.len()) => {
                let is_now = nodes.is_empty() && ["date", "time", "datetime"].contains(&name);
                let clock = refused::nondeterministic(if is_now { "now" } else { name });
                Err(clock.unwrap_or_else(|| arity(name, least, most)))
            }
            ("if" | "iif", &[test, then, otherwise]) => {
                let arm = [ast::CaseWhen { condition: test.clone(), result: then.clone() }];
                return self.supposing(|this| this.case(None, &arm, Some(otherwise), node));
            }
            ("timestampdiff", &[unit, from, to]) => {
                mysql::elapsed(&unit.to_string(), self.expr(from)?, self.expr(to)?, dialect)
            }
            ("timestampadd", &[unit, count, to]) => {
                let (by, to) = (
                    intervals::times(self.expr(count)?, &unit.to_string(), dialect),
                    self.expr(to)?,
                );
                by.and_then(|by| binary(to, Operator::Add, by, dialect))
            }
            (_, nodes) if json::BUILDERS.iter().any(|own| own.0 == name) => {
                json::built(name, self.exprs(nodes.iter().copied())?)
            }
            ("make_interval", nodes) => {
                made_interval(&call.labels, self.exprs(nodes.iter().copied())?, dialect)
            }
            (_, nodes) => lowered(name, self.exprs(nodes.iter().copied())?, dialect),
        };
        self.judge(node, result)
    }
}

fn lowered(name: &str, mut rest: Vec<Expr>, dialect: Dialect) -> Result<Expr, Refusal> {
    use Operator::*;
    let first = rest.remove(0);
    let second = rest.first().cloned().unwrap_or_else(Expr::null);
    let is_own = own(dialect).iter().any(|own| own.0 == name)
        || name == "format"
            && match dialect {
                Dialect::Postgres => false,
                Dialect::Sqlite => first.literal().is_some_and(|it| !it.contains("$s")),
                _ => is_number(&first.ty) && rest.len() == 1,
            };
    match name {
        _ if is_own && dialect == Dialect::Sqlite => sqlite::lowered(name, first, rest),
        _ if is_own => mysql::lowered(name, first, rest, dialect),
        "date" => whole_cast(first, &ColumnType::Date, dialect),
        "date_part" => {
            times::extract(first.literal().unwrap_or("that is computed"), second, dialect)
        }
        "date_trunc" => times::truncate(&first, second),
        "timezone" => times::at_time_zone(second, &first),
        "to_char" => match times::formatted(first.clone(), &second, dialect) {
            Err(error) if dialect == Dialect::Postgres => printed(first, second).ok_or(error),
            portable => portable,
        },
        "format" => formatted(&first, rest, dialect),
        "mod" => binary(first, Remainder, second, dialect),
        "regexp_like" => patterns::test(first, false, second, dialect),
        "regexp_substr" => {
            // `substring` gives the first group, and this the whole match.
            let help = "write `substring(text from pattern)`";
            let computed = || refused::unsupported("a computed pattern here", help);
            let whole = format!("({})", second.literal().ok_or_else(computed)?);
            apply(Function::RegexpSubstring, vec![first, literal::of(whole, TEXT)], dialect)
        }
        _ => {
            let operator = if name.ends_with("text") { JsonPathText } else { JsonPath };
            binary(first, operator, arrays::built(rest, dialect)?, dialect)
        }
    }
}

/// PostgreSQL's own `to_char`, if the format has no code that follows the session's locale or zone.
fn printed(value: Expr, format: Expr) -> Option<Expr> {
    let text = format.literal().filter(|text| !text.is_empty() && !text.contains('\\'))?;
    let codes = String::from_iter(text.split('"').step_by(2)).to_uppercase();
    let (value, local) = match value.ty {
        ColumnType::Date => (convert(value, &times::LOCAL), &["TM", "TZ", "OF"][..]),
        ColumnType::Timestamp { instant: false, .. } => (value, &["TM", "TZ", "OF"][..]),
        ref ty if is_number(ty) => (value, &["D", "G", "L", "S"][..]),
        _ => return None,
    };
    let value = if is_number(&value.ty) { operators::number(value, "").ok()? } else { value };
    let routine = Routine { name: TableName { schema: None, name: "to_char".into() }, code: None };
    let kind = ExprKind::Routine(routine.into(), vec![value, format]);
    local.iter().all(|code| !codes.contains(code)).then(|| Expr::strict(kind, TEXT))
}

/// `format`, with a constant template of `%s`, `%2$s` and `%%`.
fn formatted(template: &Expr, values: Vec<Expr>, dialect: Dialect) -> Result<Expr, Refusal> {
    let help = "give it a constant template with `%s`, and a value for each";
    let other = || refused::unsupported("this form of `format`", help);
    let mut rest = template.literal().filter(|_| template.ty == TEXT).ok_or_else(other)?;
    let (mut pieces, mut next) = (Vec::new(), 0);
    while let Some((before, after)) = rest.split_once('%').filter(|_| pieces.len() < 200) {
        pieces.push(literal::of(before, TEXT));
        if let Some(after) = after.strip_prefix('%') {
            pieces.push(literal::of("%", TEXT));
            rest = after;
            continue;
        }
        let place;
        (place, rest) = after.split_once('s').ok_or_else(other)?;
        if !place.is_empty() {
            let number = place.strip_suffix('$').and_then(|it| it.parse::<usize>().ok());
            next = number.and_then(|it| it.checked_sub(1)).ok_or_else(other)?;
        }
        pieces.push(operators::piece(values.get(next).ok_or_else(other)?.clone(), "`format`")?);
        next += 1;
    }
    pieces.push(literal::of(rest, TEXT));
    pieces.retain(|piece| piece.literal() != Some(""));
    // Unlike MySQL's `concat`, this skips nulls everywhere.
    apply(Function::ConcatWith, [vec![literal::of("", TEXT)], pieces].concat(), dialect)
}

fn made_interval(
    labels: &[Option<String>],
    counts: Vec<Expr>,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    let units = ["years", "months", "weeks", "days", "hours", "mins", "secs"];
    let mut parts = (counts.into_iter().zip(labels).zip(units)).map(|((count, label), unit)| {
        intervals::times(count, label.as_deref().unwrap_or(unit), dialect)
    });
    let first = parts.next().unwrap_or_else(|| Err(arity("make_interval", 1, 7)))?;
    parts.try_fold(first, |sum, part| binary(sum, Operator::Add, part?, dialect))
}
