//! Parses an expression within limits on its size, and maps its nodes back to positions in the contract.

use super::tokens::{self, is};
use crate::planner::{Refusal, refusal};
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::Span;
use eventpact_model::syntax::Text;
use sqlparser::ast::{self, Spanned};
use sqlparser::dialect::{GenericDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{self, Location, Token, TokenWithSpan, Tokenizer};
use std::ops::Range;

/// Operators in a row count too, as each holds the one before it.
pub const MAX_DEPTH: usize = 100;
pub const MAX_TOKENS: usize = 10_000;
/// In a query, on the way from its start to any one value.
const MAX_OPERATORS: usize = 300;
/// Checked first, since a token takes a hundred times the memory of its text.
const MAX_KB: usize = 256;

pub fn expression(text: &Text, dialect: Dialect) -> Result<ast::Expr, Refusal> {
    parse(text, dialect, false, |parser| parser.parse_expr())
}

pub fn view(text: &Text, dialect: Dialect) -> Result<Box<ast::Query>, Refusal> {
    parse(text, dialect, true, |parser| parser.parse_query())
}

pub fn ordering(text: &Text, dialect: Dialect) -> Result<ast::OrderByExpr, Refusal> {
    parse(text, dialect, false, |parser| parser.parse_order_by_expr())
}

pub fn too_large(text: &Text) -> Refusal {
    let message = format!(
        "this expression nests more than {MAX_DEPTH} levels deep, or has more than {MAX_TOKENS} parts or {MAX_KB} kB"
    );
    let help = "shorten it: replace a chain of `or` with `in (...)`, and a long `case` with a joined table";
    refusal("invalid-expression", message, help).at(&text.span).into()
}

/// The parser leaves closing brackets out of its spans, so they are added here.
pub fn span(text: &Text, node: &impl Spanned) -> Span {
    let tokenizer::Span { start, end } = node.span();
    if start.line == 0 {
        return text.span.clone();
    }
    let (start, mut end) = (offset(text, start), offset(text, end));
    let covered = text.get(start..end).unwrap_or_default();
    let open = covered.matches('(').count().saturating_sub(covered.matches(')').count());
    if let Some((close, _)) =
        open.checked_sub(1).and_then(|n| text[end..].match_indices(')').nth(n))
    {
        end += close + 1;
    }
    part(text, start..end)
}

/// In a value that YAML has folded or unescaped, a part is still found if it stands there only once.
fn part(text: &Text, bytes: Range<usize>) -> Span {
    let (written, wanted) = (text.span.text(), text.get(bytes.clone()).unwrap_or_default());
    match written.match_indices(wanted).take(2).collect::<Vec<_>>()[..] {
        [(at, _)] => {
            let start = text.span.range().start + at;
            text.span.file().span(start..start + wanted.len())
        }
        _ => text.part(bytes),
    }
}

fn offset(text: &str, at: Location) -> usize {
    let before = |n: u64| n.saturating_sub(1) as usize;
    let line: usize = text.split_inclusive('\n').take(before(at.line)).map(str::len).sum();
    text[line..].char_indices().nth(before(at.column)).map_or(text.len(), |(at, _)| line + at)
}

/// Every dialect shares PostgreSQL's grammar, and keeps its own quotes around names.
fn parse<T>(
    text: &Text,
    dialect: Dialect,
    is_ddl: bool,
    rule: impl FnOnce(&mut Parser) -> Result<T, ParserError>,
) -> Result<T, Refusal> {
    let invalid = |cause: &str, at: Option<Location>| -> Refusal {
        let at = at.map(|at| offset(text, at)).filter(|at| *at < text.len());
        let help = "write one SQL expression, with text in single quotes and unusual names in double quotes";
        refusal("invalid-expression", format!("this is not an SQL expression: {cause}"), help)
            .at(&at.map_or(text.span.clone(), |at| text.part(at..at + 1)))
            .into()
    };
    if text.len() > MAX_KB << 10 {
        return Err(too_large(text));
    }
    // SQLite's own SQL has no arrays, and quotes names with brackets.
    let has_arrays = text.contains(")[") || text.to_lowercase().contains("array[");
    let tokens = match dialect {
        Dialect::Sqlite if !has_arrays => {
            Tokenizer::new(&SQLiteDialect {}, text).tokenize_with_location()
        }
        _ if is_ddl && dialect.is_mysql() => {
            Tokenizer::new(&MySqlDialect {}, text).tokenize_with_location()
        }
        _ => Tokenizer::new(&GenericDialect {}, text).tokenize_with_location(),
    };
    let mut tokens = tokens.map_err(|e| invalid(&e.message.to_lowercase(), Some(e.location)))?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let tokens = if is_ddl { super::printed::mended(tokens, dialect) } else { tokens };
    if tokens.len() > MAX_TOKENS || tokens::operators_in_query(&tokens) > MAX_OPERATORS {
        return Err(too_large(text));
    }
    let mut parser = Parser::new(&PostgreSqlDialect {})
        .with_recursion_limit(MAX_DEPTH)
        .with_tokens_with_locations(tokens::prepared(tokens, dialect));
    let parsed = rule(&mut parser).and_then(|parsed| {
        // The parser takes a faulty `case` for a column of that name, and forgets the fault.
        if is(parser.get_current_token(), &[Keyword::CASE]) && parser.peek_token() != Token::EOF {
            parser.parse_case_expr()?;
        }
        Ok(parsed)
    });
    let parsed = parsed.map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_large(text),
        ParserError::ParserError(message) | ParserError::TokenizerError(message) => {
            let (cause, at) = message.rsplit_once(" at Line: ").unwrap_or((&message, ""));
            let at = at.split_once(", Column: ").and_then(|(line, column)| {
                Some(Location::new(line.parse().ok()?, column.parse().ok()?))
            });
            if cause.starts_with("No infix parser") {
                return invalid("a mapping has no such operator, or none with this operand", at);
            }
            let cause = cause.replacen("Expected:", "expected", 1).replacen("found:", "found", 1);
            invalid(&cause.replace("found EOF", "found its end"), at)
        }
    })?;
    match parser.peek_token() {
        TokenWithSpan { token: Token::EOF, .. } => Ok(parsed),
        rest => Err(invalid(&format!("did not expect `{}`", rest.token), Some(rest.span.start))),
    }
}
