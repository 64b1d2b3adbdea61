//! Which queries are plain: they select, project and join, so that each of their rows can be traced to rows of tables.

use sqlparser::ast;
use sqlparser::dialect::GenericDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

/// Words that stand before a parenthesis and call nothing.
const SYNTAX: &str = "all and any array as between by case cast distinct else exists filter for from group ilike in interval \
    is like not on or over rlike regexp row some then to when where zone";

pub struct Plain<'q> {
    pub select: &'q ast::Select,
    /// With the selected value in place of its alias or its position.
    pub order: Vec<ast::OrderByExpr>,
    pub limit: Option<u32>,
    pub distinct: bool,
    /// Of `group by`.
    pub keys: &'q [ast::Expr],
}

/// The selected value that an alias or a position stands for.
pub fn selected<'q>(select: &'q ast::Select, node: &ast::Expr) -> Option<&'q ast::Expr> {
    use ast::SelectItem::{ExprWithAlias, UnnamedExpr};
    let item = match node {
        ast::Expr::Identifier(name) => select.projection.iter().find(
            |item| matches!(item, ExprWithAlias { alias, .. } if super::same_name(&alias.value, &name.value)),
        ),
        ast::Expr::Value(value) => {
            let place = value.to_string().parse::<usize>().ok()?;
            let before = select.projection.get(..place)?;
            before.last().filter(|_| before.iter().all(|it| matches!(it, UnnamedExpr(_) | ExprWithAlias { .. })))
        }
        _ => None,
    };
    match item? {
        UnnamedExpr(expr) | ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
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
    let keys = match &select.group_by {
        ast::GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => &keys[..],
        _ => return Err(OTHER),
    };
    let order = order.iter().map(|order| ast::OrderByExpr {
        expr: selected(select, &order.expr).unwrap_or(&order.expr).clone(),
        ..order.clone()
    });
    let order = order.collect();
    let is_position = |key: &&ast::Expr| key.to_string().parse::<usize>().is_ok();
    match &select.distinct {
        _ if keys.iter().filter(is_position).any(|key| selected(select, key).is_none()) => {
            Err("groups by a position that it does not select")
        }
        _ if keys.is_empty() && select.having.is_some() => Err("has `having` and no `group by`"),
        Some(ast::Distinct::Distinct) if !keys.is_empty() => {
            Err("has both `distinct` and `group by`")
        }
        _ if select.from.is_empty() => Err("reads no table"),
        _ if select.into.is_some() || select.top.is_some() || select.qualify.is_some() => {
            Err(OTHER)
        }
        Some(ast::Distinct::On(_)) => Err("has `distinct on`"),
        distinct => Ok(Plain {
            select,
            order,
            limit,
            keys,
            distinct: *distinct == Some(ast::Distinct::Distinct),
        }),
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
    count.map(Some).ok_or("has a `limit` that is not a positive number")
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
        let mut end = if is_call { after_group(at) } else { at };
        if is_call && word(end) == "filter" && end + 1 < tokens.len() {
            end = after_group(end + 1);
        }
        found.extend((is_call && word(end) != "over").then_some(name));
        at += 1;
    }
    found
}

/// Whether one of the `names` occurs in it, as whatever.
pub fn mentions(node: &ast::Expr, names: &[&str]) -> bool {
    let text = node.to_string().to_lowercase();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    names.iter().any(|name| {
        let name = name.to_lowercase();
        text.split(|c| !is_word(c)).any(|word| word == name)
            || !name.chars().all(is_word) && text.contains(&name)
    })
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
