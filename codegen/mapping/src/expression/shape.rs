//! Which queries are plain: they select, project and join, so that each of their rows can be traced to rows of tables.

use sqlparser::ast;
use sqlparser::dialect::GenericDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

/// Words that stand before a parenthesis and call nothing.
const SYNTAX: &str = "all and any array as between by case cast distinct else exists filter for from ilike in interval \
    is like not on or over rlike regexp row some then to when where zone";

pub struct Plain<'q> {
    pub select: &'q ast::Select,
    pub order: &'q [ast::OrderByExpr],
    pub limit: Option<u32>,
    pub distinct: bool,
}

/// The error completes "it ...".
pub fn plain(query: &ast::Query) -> Result<Plain<'_>, &'static str> {
    const OTHER: &str = "has a clause that mappings do not know";
    let order = match query.order_by.as_ref().map(|order| &order.kind) {
        None => &[][..],
        Some(ast::OrderByKind::Expressions(order)) => order,
        Some(_) => return Err(OTHER),
    };
    let limit = limit(query)?;
    let select = match &*query.body {
        _ if query.with.is_some() => return Err("has a `with` clause"),
        _ if !query.locks.is_empty() || query.for_clause.is_some() => return Err(OTHER),
        ast::SetExpr::Query(inner) if order.is_empty() && limit.is_none() => return plain(inner),
        ast::SetExpr::Select(select) => select,
        ast::SetExpr::SetOperation { .. } => return Err("combines several queries"),
        _ => return Err(OTHER),
    };
    let is_ungrouped =
        matches!(&select.group_by, ast::GroupByExpr::Expressions(by, _) if by.is_empty());
    match &select.distinct {
        _ if !is_ungrouped || select.having.is_some() => Err("groups its rows"),
        _ if select.from.is_empty() => Err("reads no table"),
        _ if select.into.is_some() || select.top.is_some() || select.qualify.is_some() => {
            Err(OTHER)
        }
        Some(ast::Distinct::On(_)) => Err("has `distinct on`"),
        distinct => {
            Ok(Plain { select, order, limit, distinct: *distinct == Some(ast::Distinct::Distinct) })
        }
    }
}

fn limit(query: &ast::Query) -> Result<Option<u32>, &'static str> {
    let count = match (&query.limit_clause, &query.fetch) {
        (None, None) => return Ok(None),
        (Some(ast::LimitClause::LimitOffset { limit, offset: None, .. }), None) => match limit {
            Some(count) => count,
            None => return Ok(None),
        },
        (None, Some(ast::Fetch { with_ties: false, percent: false, quantity })) => match quantity {
            Some(count) => count,
            None => return Ok(Some(1)),
        },
        _ => return Err("skips rows, or keeps ties"),
    };
    let count = count.to_string().parse().ok().filter(|count| *count > 0);
    count.map(Some).ok_or("has a `limit` that is no positive number")
}

/// The names of the functions that it calls, in lower case, outside its subqueries and without window functions.
pub fn calls(node: &impl std::fmt::Display) -> Vec<String> {
    let mut tokens =
        Tokenizer::new(&GenericDialect {}, &node.to_string()).tokenize().unwrap_or_default();
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    let word = |at: usize| match tokens.get(at) {
        Some(Token::Word(word)) => word.value.to_lowercase(),
        _ => String::new(),
    };
    let after_group = |open: usize| {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen);
            depth == 0
        };
        tokens[open..].iter().position(closes).map_or(tokens.len(), |at| open + at + 1)
    };
    let (mut found, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let (name, is_open) = (word(at.wrapping_sub(1)), tokens[at] == Token::LParen);
        if is_open && word(at + 1) == "select" {
            at = after_group(at);
            continue;
        }
        let is_call = is_open && !name.is_empty() && !SYNTAX.split(' ').any(|own| own == name);
        found.extend((is_call && word(after_group(at)) != "over").then_some(name));
        at += 1;
    }
    found
}

/// The name that PostgreSQL gives a column that has no alias.
pub fn column_name(node: &ast::Expr) -> String {
    use ast::Expr as Sql;
    match node {
        Sql::Identifier(name) => name.value.clone(),
        Sql::CompoundIdentifier(names) => names[names.len() - 1].value.clone(),
        Sql::Nested(inner) | Sql::Cast { expr: inner, .. } => column_name(inner),
        Sql::Function(call) => call
            .name
            .0
            .last()
            .and_then(|it| it.as_ident())
            .map(|it| &*it.value)
            .unwrap_or("")
            .into(),
        Sql::Case { .. } => "case".into(),
        Sql::Exists { .. } => "exists".into(),
        _ => "?column?".into(),
    }
}

#[test]
fn calls_inside_subqueries_and_over_windows_are_left_out() {
    let sql = "f(a) + (select sum(b) from t) + s.G(cast(c as int)) + rank() over (order by h(d))";
    assert_eq!(calls(&sql), ["f", "g", "h"]);
}
