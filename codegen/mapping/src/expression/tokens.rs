//! Rewrites an expression's tokens so that PostgreSQL's grammar reads what any engine's user would write.

use eventpact_model::database::Dialect;
use sqlparser::ast;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

pub fn is(token: &TokenWithSpan, keywords: &[Keyword]) -> bool {
    matches!(&token.token, Token::Word(word) if keywords.contains(&word.keyword))
}

pub fn prepared(tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    let mut tokens = respelled(tokens);
    free_names(&mut tokens);
    join_type_names(own_operators(tokens, dialect))
}

/// `a div b` is read as `a / $div / b`: no other operator of its precedence is free.
const MARK: &str = "$div";

/// The operands of a `div`.
pub fn quotient(node: &ast::Expr) -> Option<Vec<&ast::Expr>> {
    let ast::Expr::BinaryOp { left, right: divisor, .. } = node else { return None };
    let ast::Expr::BinaryOp { left: dividend, right: mark, .. } = &**left else { return None };
    let ast::Expr::Value(mark) = &**mark else { return None };
    matches!(&mark.value, ast::Value::Placeholder(it) if it == MARK)
        .then(|| vec![&**dividend, divisor])
}

/// Whether an operator can come next.
fn ends_operand(tokens: &[TokenWithSpan]) -> bool {
    use Keyword::*;
    let leading = [
        AND, OR, NOT, CASE, WHEN, THEN, ELSE, SELECT, DISTINCT, FROM, JOIN, ON, WHERE, BY, HAVING,
        AS, LIKE, BETWEEN,
    ];
    tokens.last().is_some_and(|last| match last.token {
        Token::Word(_) => !is(last, &leading),
        Token::RParen | Token::RBracket | Token::Number(..) | Token::SingleQuotedString(_) => true,
        _ => false,
    })
}

/// MySQL's `div` and `mod`, and SQLite's `glob` and `is`.
fn own_operators(tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    use Keyword::*;
    let (mut done, mut rest) = (Vec::<TokenWithSpan>::new(), tokens.into_iter().peekable());
    while let Some(token) = rest.next() {
        let not = usize::from(done.last().is_some_and(|last| is(last, &[NOT])));
        let (before, word) = (&done[..done.len() - not], Token::make_keyword);
        let is_infix = |keyword| is(&token, &[keyword]) && ends_operand(before);
        let added = match dialect {
            Dialect::Postgres => vec![token.token],
            Dialect::Sqlite
                if before.last().is_some_and(|last| is(last, &[IS]))
                    && !is(&token, &[NOT, NULL, TRUE, FALSE, DISTINCT]) =>
            {
                done.truncate(done.len() - not);
                let words = ["NOT", "DISTINCT", "FROM"][not..].iter().map(|it| word(it));
                words.chain([token.token]).collect()
            }
            Dialect::Sqlite
                if is_infix(GLOB)
                    && let Some(Token::SingleQuotedString(pattern)) =
                        rest.peek_mut().map(|it| &mut it.token) =>
            {
                *pattern = super::patterns::glob(pattern);
                vec![word("REGEXP")]
            }
            Dialect::Sqlite => vec![token.token],
            _ if is_infix(DIV) => vec![Token::Div, Token::Placeholder(MARK.into()), Token::Div],
            _ if is_infix(MOD) => vec![Token::Mod],
            _ => vec![token.token],
        };
        done.extend(added.into_iter().map(|it| TokenWithSpan::new(it, token.span)));
    }
    done
}

/// The most operators above one value, if there is a query. The parser builds a row of them into a tree of that depth,
/// and a query's parts are copied before they are walked.
pub fn operators_in_query(tokens: &[TokenWithSpan]) -> usize {
    use Keyword::*;
    if !tokens.iter().any(|token| is(token, &[SELECT])) {
        return 0;
    }
    // For each open parenthesis: the operators so far, and the deepest group among them.
    let (mut open, mut most) = (vec![(0, 0)], 0);
    for token in tokens {
        let last = open.len() - 1;
        match &token.token {
            Token::LParen => open.push((0, 0)),
            Token::RParen if last > 0 => {
                let inner = open.pop().map_or(0, |(own, group)| own + group);
                open[last - 1].1 = open[last - 1].1.max(inner);
            }
            _ if *token == Token::Comma || is(token, &[WHEN, THEN, WHERE, ON]) => {
                open[last] = (0, 0)
            }
            Token::Period | Token::Number(..) | Token::SingleQuotedString(_) => {}
            _ if is(token, &[NoKeyword]) => {}
            _ => open[last].0 += 1,
        }
        most = most.max(open.iter().map(|(own, _)| own).sum::<usize>() + open[open.len() - 1].1);
    }
    most
}

/// Mends the operators that the tokenizer cuts in other places than PostgreSQL, and MySQL's forms of text.
fn respelled(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let (mut done, mut rest) = (Vec::new(), tokens.into_iter().peekable());
    while let Some(mut token) = rest.next() {
        let next = rest.peek().map_or(Token::EOF, |next| next.token.clone());
        let is_text = matches!(next, Token::SingleQuotedString(_));
        let joined = match (&mut token.token, &next) {
            (Token::Word(word), Token::Gt | Token::ShiftRight)
                if word.quote_style.is_none() && word.value.ends_with(['#', '@']) =>
            {
                let operator = match (word.value.pop(), &next) {
                    (Some('@'), _) => Token::AtArrow,
                    (_, Token::Gt) => Token::HashArrow,
                    _ => Token::HashLongArrow,
                };
                done.push(token.clone());
                Some(operator)
            }
            (Token::Placeholder(mark), Token::Pipe) if mark == "?" => Some(Token::QuestionPipe),
            (Token::Placeholder(mark), Token::Ampersand) if mark == "?" => Some(Token::QuestionAnd),
            _ => None,
        };
        token.token = match token.token {
            _ if let Some(operator) = joined => rest.next().map_or(Token::EOF, |_| operator),
            Token::Placeholder(mark) if mark == "?" => Token::Question,
            Token::DoubleQuotedString(text) => Token::SingleQuotedString(text),
            Token::Word(word) if is_text && word.value.starts_with("_utf8") => continue,
            // `group_concat`'s separator. No other clause of a call takes a value.
            Token::Word(word) if is_text && word.keyword == Keyword::SEPARATOR => {
                Token::make_keyword("LIMIT")
            }
            other => other,
        };
        done.push(token);
    }
    done
}

/// Where the count of MySQL's `interval film.days + 1 day` ends. The parser reads only `interval '1' day` by itself.
fn unit_after(tokens: &[TokenWithSpan]) -> Option<usize> {
    use Keyword::*;
    let is_quoted = matches!(tokens.first()?.token, Token::SingleQuotedString(_));
    let units = [QUARTER, WEEK, MICROSECOND, YEAR, MONTH, DAY, HOUR, MINUTE, SECOND];
    let mut depth = 0u32;
    for (at, token) in tokens.iter().enumerate().take(if is_quoted { 2 } else { usize::MAX }) {
        match token.token {
            Token::LParen => depth += 1,
            Token::RParen => depth = depth.checked_sub(1)?,
            _ if depth > 0 => {}
            Token::Comma => break,
            _ if is(token, &[AND, OR, THEN, WHEN, ELSE, END, AS, LIKE, FROM, INTERVAL]) => break,
            _ if is(token, &units[..if is_quoted { 3 } else { 9 }])
                && ends_operand(&tokens[..at]) =>
            {
                return Some(at);
            }
            _ => {}
        }
    }
    None
}

/// Lets reserved words name tables and columns: `user.id`, `plan.interval`, `interval + 1`.
fn free_names(tokens: &mut Vec<TokenWithSpan>) {
    use Keyword::*;
    for at in (0..tokens.len()).rev() {
        let next = tokens.get(at + 1).map(|next| &next.token);
        let mut is_name = next == Some(&Token::Period) || at > 0 && tokens[at - 1] == Token::Period;
        if !is_name && is(&tokens[at], &[INTERVAL]) {
            is_name = !matches!(
                next,
                Some(Token::SingleQuotedString(_) | Token::Number(..) | Token::LParen)
            );
            if let Some(unit) = unit_after(&tokens[at + 1..]).map(|count| at + 1 + count) {
                let (span, name) = (tokens[at].span, tokens[unit].token.to_string());
                tokens[unit].token = Token::RParen;
                let label = Token::make_word(&name, Some('"'));
                let start =
                    [Token::make_word("make_interval", None), Token::LParen, label, Token::RArrow];
                tokens.splice(at..=at, start.map(|it| TokenWithSpan::new(it, span)));
            }
        }
        if let Token::Word(word) = &mut tokens[at].token
            && is_name
        {
            word.keyword = NoKeyword;
        }
    }
}

/// Makes one name of the type in each cast, so that SQL's types and the contract's are read by one rule.
fn join_type_names(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    use Keyword::*;
    const CONTINUES: [Keyword; 8] = [PRECISION, VARYING, WITH, WITHOUT, TIME, ZONE, INTEGER, INT];
    let is_word = |token: &TokenWithSpan| matches!(token.token, Token::Word(_));
    // For each open parenthesis, whether it is a cast's.
    let (mut joined, mut casts) = (Vec::<TokenWithSpan>::new(), Vec::new());
    let mut rest = tokens.into_iter().peekable();
    while let Some(token) = rest.next() {
        match token.token {
            Token::LParen => casts.push(joined.last().is_some_and(|it| is(it, &[CAST]))),
            Token::RParen => drop(casts.pop()),
            _ => {}
        }
        let introduces =
            token == Token::DoubleColon || is(&token, &[AS]) && casts.last() == Some(&true);
        joined.push(token);
        let Some(mut first) = rest.next_if(|next| introduces && is_word(next)) else { continue };
        while rest.next_if(|next| *next == Token::Period).is_some() {
            first = rest.next_if(is_word).unwrap_or(first);
        }
        let Token::Word(word) = first.token else { continue };
        let (mut name, mut span, mut open) = (word.value, first.span, false);
        let continues = |next: &TokenWithSpan| {
            matches!(next.token, Token::LParen | Token::LBracket) || is(next, &CONTINUES)
        };
        while let Some(next) = rest.next_if(|next| open || continues(next)) {
            open =
                (open || !is_word(&next)) && !matches!(next.token, Token::RParen | Token::RBracket);
            name += if is_word(&next) { " " } else { "" };
            name += &next.token.to_string();
            span = span.union(&next.span);
        }
        // MySQL prints `cast(a as char charset utf8mb4)`.
        if rest.next_if(|next| is(next, &[CHARSET])).is_some() {
            rest.next();
        }
        joined.push(TokenWithSpan::new(Token::make_word(&name, Some('"')), span));
    }
    joined
}
