//! Mends the spellings in which a server prints a view, and in which no person writes one.

use super::tokens::is;
use eventpact_model::database::Dialect;
use sqlparser::keywords::Keyword::{self, *};
use sqlparser::tokenizer::{Token, TokenWithSpan};

const FIELDS: [Keyword; 7] = [YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, TO];

pub fn mended(tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    let (mut done, mut rest) = (Vec::<TokenWithSpan>::new(), tokens.into_iter().peekable());
    // The depths at which a `!` ends. It binds more tightly than `not`.
    let (mut depth, mut negations, mysql) = (0usize, Vec::new(), dialect.is_mysql());
    while let Some(token) = rest.next() {
        let next = rest.peek().cloned().unwrap_or_else(TokenWithSpan::new_eof);
        let (is_call, previous) = (next == Token::LParen, done.last().map(|it| &it.token));
        let word = match &token.token {
            Token::Word(word) if previous != Some(&Token::Period) => word.value.to_lowercase(),
            _ => String::new(),
        };
        let mended = match (&token.token, &*word) {
            (Token::LParen, _) => {
                depth += 1;
                vec![Token::LParen]
            }
            (Token::RParen, _) => {
                depth = depth.saturating_sub(1);
                vec![Token::RParen; 1 + negations.pop_if(|at| *at == depth).iter().len()]
            }
            (Token::ExclamationMark, _) if mysql && (is_call || is(&next, &[EXISTS])) => {
                negations.push(depth);
                vec![Token::LParen, Token::make_keyword("NOT")]
            }
            (_, "ucase") if mysql && is_call => vec![Token::make_keyword("upper")],
            (_, "lcase") if mysql && is_call => vec![Token::make_keyword("lower")],
            (_, "substring") if is_call => vec![Token::make_keyword("substring")],
            _ if mysql && is(&token, &[MOD]) && previous.is_some_and(ends_value) => {
                vec![Token::Mod]
            }
            // MariaDB prints the number that it is, and a `tinyint(1)` can hold others.
            _ if mysql
                && is(&token, &[TRUE])
                && matches!(previous, Some(Token::Eq | Token::Neq)) =>
            {
                vec![Token::Number("1".into(), false)]
            }
            // The text has only these fields already.
            _ if is(&token, &FIELDS) && is_interval(&done) => Vec::new(),
            _ => vec![token.token.clone()],
        };
        done.extend(mended.into_iter().map(|own| TokenWithSpan { token: own, span: token.span }));
    }
    done
}

/// A server quotes every name.
fn ends_value(token: &Token) -> bool {
    match token {
        Token::Word(word) => word.quote_style.is_some(),
        _ => matches!(token, Token::RParen | Token::Number(..)),
    }
}

/// Whether they end in `'1 day'::interval`, with a unit in the text.
fn is_interval(tokens: &[TokenWithSpan]) -> bool {
    let [.., text, cast, ty] = tokens else { return false };
    let has_unit = |text: &str| text.contains([' ', ':']);
    matches!(&text.token, Token::SingleQuotedString(text) if has_unit(text))
        && *cast == Token::DoubleColon
        && is(ty, &[INTERVAL])
}
