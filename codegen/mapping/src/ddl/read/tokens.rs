//! The tokens of one statement. Each keeps its range in the file, for findings.

use super::split::Statement;
use eventpact_model::database::Dialect;
use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::tokenizer::{Token as Sql, Tokenizer};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Word,
    QuotedName,
    Text,
    /// A number or a symbol.
    Other,
    /// The rest of a statement that could not be tokenized.
    Broken,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// Without quotes and escapes.
    pub text: String,
    pub range: Range<usize>,
}

impl Token {
    /// Whether it is this keyword or symbol.
    pub fn is(&self, word: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Other)
            && self.text.eq_ignore_ascii_case(word)
    }
}

pub fn tokenize(file: &str, statement: &Statement, dialect: Dialect) -> Vec<Token> {
    let Range { start, end } = statement.range;
    let mut masked = file.as_bytes()[start..end].to_vec();
    for (range, mask) in statement.masks.iter().filter(|(range, _)| range.end <= end) {
        masked[range.start - start..range.end - start].fill(*mask);
    }
    let masked = String::from_utf8_lossy(&masked);
    let grammar: &dyn sqlparser::dialect::Dialect = match dialect {
        Dialect::Postgres => &PostgreSqlDialect {},
        Dialect::Mysql | Dialect::Mariadb => &MySqlDialect {},
        Dialect::Sqlite => &SQLiteDialect {},
    };
    let mut found = Vec::new();
    let outcome = Tokenizer::new(grammar, &masked).tokenize_with_location_into_buf(&mut found);

    // The tokenizer counts lines and characters; spans need bytes.
    let mut characters = masked.chars();
    let (mut place, mut at) = ((1, 1), start);
    let mut tokens = Vec::new();
    for token in found {
        let from = at;
        while place < (token.span.end.line, token.span.end.column)
            && let Some(c) = characters.next()
        {
            place = if c == '\n' { (place.0 + 1, 1) } else { (place.0, place.1 + 1) };
            at += c.len_utf8();
        }
        let written = || file.get(from..at).unwrap_or_default().to_owned();
        let (kind, text) = match token.token {
            Sql::Whitespace(_) => continue,
            Sql::Word(word) if word.quote_style.is_some() => (TokenKind::QuotedName, word.value),
            Sql::Word(_) => (TokenKind::Word, written()),
            Sql::DollarQuotedString(body) => (TokenKind::Text, body.value),
            Sql::SingleQuotedString(text)
            | Sql::DoubleQuotedString(text)
            | Sql::NationalStringLiteral(text)
            | Sql::EscapedStringLiteral(text)
            | Sql::UnicodeStringLiteral(text) => (TokenKind::Text, text),
            _ => (TokenKind::Other, written()),
        };
        tokens.push(Token { kind, text, range: from..at });
    }
    if outcome.is_err() {
        tokens.push(Token { kind: TokenKind::Broken, text: String::new(), range: at..end });
    }
    tokens
}
