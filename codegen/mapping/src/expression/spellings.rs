//! Functions that are other spellings of what mappings have: PostgreSQL's own, then MySQL's and SQLite's.

use super::functions::{Call, apply, arity};
use super::operators::{self, binary, is_mysql};
use super::times::{self, LOCAL};
use super::{Typer, arrays, convert, intervals, json, literal, patterns, refused, whole_cast};
use crate::planner::Refusal;
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{INT64, TEXT};
use eventpact_model::plan::{Expr, Function, Operator};
use sqlparser::ast;

/// Each with the least and the most arguments that it takes.
type Names = &'static [(&'static str, usize, usize)];

#[rustfmt::skip]
const EVERYWHERE: Names = &[
    ("date", 1, 1), ("date_part", 2, 2), ("date_trunc", 2, 2), ("format", 1, 100), ("json_extract_path", 2, 100),
    ("json_extract_path_text", 2, 100), ("jsonb_extract_path", 2, 100), ("jsonb_extract_path_text", 2, 100),
    ("make_interval", 1, 7), ("mod", 2, 2), ("regexp_like", 2, 2), ("regexp_substr", 2, 2), ("timezone", 2, 2),
    ("to_char", 2, 2),
];
#[rustfmt::skip]
const MYSQL: Names = &[
    ("date_add", 2, 2), ("date_format", 2, 2), ("date_sub", 2, 2), ("datediff", 2, 2), ("day", 1, 1), ("hour", 1, 1),
    ("if", 3, 3), ("instr", 2, 2), ("json_extract", 2, 2), ("json_unquote", 1, 1), ("locate", 2, 2), ("minute", 1, 1),
    ("month", 1, 1), ("quarter", 1, 1), ("sha2", 2, 2), ("timestampdiff", 3, 3), ("year", 1, 1),
];
#[rustfmt::skip]
const SQLITE: Names = &[
    ("iif", 3, 3), ("instr", 2, 2), ("json_extract", 2, 2), ("julianday", 1, 1), ("strftime", 2, 2), ("unixepoch", 1, 1),
];

pub fn of(dialect: Dialect) -> impl Iterator<Item = (&'static str, usize, usize)> {
    let own = match dialect {
        Dialect::Postgres => &[],
        Dialect::Mysql | Dialect::Mariadb => MYSQL,
        Dialect::Sqlite => SQLITE,
    };
    EVERYWHERE.iter().chain(own).copied()
}

impl Typer<'_, '_> {
    pub fn spelled(&mut self, call: &Call, node: &ast::Expr) -> Option<Expr> {
        let (name, dialect) = (call.name.as_str(), self.dialect());
        let (_, least, most) = of(dialect).find(|(own, ..)| *own == name)?;
        let result = match (name, &call.nodes[..]) {
            (_, nodes) if !(least..=most).contains(&nodes.len()) => {
                Err(refused::nondeterministic(name).unwrap_or_else(|| arity(name, least, most)))
            }
            ("if" | "iif", &[test, then, otherwise]) => {
                let arm = [ast::CaseWhen { condition: test.clone(), result: then.clone() }];
                return self.supposing(|this| this.case(None, &arm, Some(otherwise), node));
            }
            ("timestampdiff", &[unit, from, to]) => {
                elapsed(&unit.to_string(), self.expr(from)?, self.expr(to)?, dialect)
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
    let call = |function, arguments: [Expr; 2]| apply(function, arguments.into(), dialect);
    let date = |value| whole_cast(moment(value, dialect)?, &ColumnType::Date, dialect);
    let epoch = |value| times::extract("epoch", moment(value, dialect)?, dialect);
    let document = |value| json::operand(value, &format!("`{name}`"), dialect);
    // Under MySQL's usual collations a search ignores case.
    let position = |text: Expr, part: Expr| match text.ty {
        ColumnType::Text { case_insensitive: true, .. } if is_mysql(dialect) => {
            let lower = |value| apply(Function::Lower, vec![value], dialect);
            call(Function::Position, [lower(text)?, lower(part)?])
        }
        _ => call(Function::Position, [text, part]),
    };
    match name {
        "date" => date(first),
        "date_add" => binary(first, Add, second, dialect),
        "date_sub" => binary(first, Subtract, second, dialect),
        "datediff" => binary(date(first)?, Subtract, date(second)?, dialect),
        "date_part" => {
            times::extract(first.literal().unwrap_or("that is computed"), second, dialect)
        }
        "date_trunc" => times::truncate(&first, second),
        "timezone" => times::at_time_zone(second, &first),
        "to_char" | "date_format" => times::formatted(name, first, &second, dialect),
        "strftime" if first.literal() == Some("%s") => lowered("unixepoch", rest, dialect),
        "strftime" => times::formatted(name, moment(second, dialect)?, &first, dialect),
        "unixepoch" => Ok(convert(apply(Function::Floor, vec![epoch(first)?], dialect)?, &INT64)),
        "julianday" => {
            let seconds = convert(epoch(first)?, &ColumnType::Float64);
            let days = binary(seconds, Divide, literal::number("86400")?, dialect)?;
            binary(days, Add, literal::number("2440587.5")?, dialect)
        }
        "format" => formatted(&first, rest, dialect),
        "mod" => binary(first, Remainder, second, dialect),
        "instr" => position(first, second),
        "locate" => position(second, first),
        "regexp_like" => patterns::test(first, false, second, dialect),
        "regexp_substr" => {
            // `substring` gives the first group, and this the whole match.
            let help = "write `substring(text from pattern)`";
            let computed = || refused::unsupported("a computed pattern here", help);
            let whole = format!("({})", second.literal().ok_or_else(computed)?);
            call(Function::RegexpSubstring, [first, literal::of(whole, TEXT)])
        }
        "sha2" => {
            let function = match second.literal() {
                Some("256" | "0") => Function::Sha256,
                Some("512") => Function::Sha512,
                _ => return Err(refused::unsupported("this length of `sha2`", "use 256 or 512")),
            };
            let bytes = whole_cast(first, &ColumnType::Bytes { fixed_length: None }, dialect)?;
            call(
                Function::Encode,
                [apply(function, vec![bytes], dialect)?, literal::of("hex", TEXT)],
            )
        }
        "json_unquote" => document(first).map(json::unquoted),
        "json_extract" => {
            let found = json::followed(document(first)?, second.literal().unwrap_or_default())?;
            Ok(if dialect == Dialect::Sqlite { json::unquoted(found) } else { found })
        }
        _ if name.starts_with("json") => {
            let operator = if name.ends_with("text") { JsonPathText } else { JsonPath };
            binary(first, operator, arrays::built(rest, dialect)?, dialect)
        }
        unit => times::extract(unit, first, dialect),
    }
}

/// SQLite's times are text, whatever their column is called, and it has no zone but UTC.
fn moment(value: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    match value.ty {
        ColumnType::Text { .. } | ColumnType::Timestamp { instant: true, .. }
            if dialect == Dialect::Sqlite =>
        {
            whole_cast(value, &LOCAL, dialect)
        }
        _ => Ok(value),
    }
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

/// How many whole units lie between two times.
fn elapsed(unit: &str, from: Expr, to: Expr, dialect: Dialect) -> Result<Expr, Refusal> {
    let sizes = [("second", 1), ("minute", 60), ("hour", 3600), ("day", 86_400), ("week", 604_800)];
    let size = sizes.iter().find(|(own, _)| own.eq_ignore_ascii_case(unit));
    let help = "use `second`, `minute`, `hour`, `day` or `week`";
    let (_, size) = size.ok_or_else(|| refused::unsupported("this unit", help))?;
    let [from, to] = [from, to].map(|it| match it.ty {
        ColumnType::Date => convert(it, &LOCAL),
        _ => it,
    });
    let seconds = times::extract("epoch", binary(to, Operator::Subtract, from, dialect)?, dialect)?;
    let units = binary(seconds, Operator::Divide, literal::number(&size.to_string())?, dialect)?;
    Ok(convert(apply(Function::Trunc, vec![units], dialect)?, &INT64))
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
