//! Cuts a program into words, strings, numbers and signs, in the ways that most languages share.

use crate::ddl::Script;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub enum Lexeme {
    Word(String),
    Text(String),
    Number(String),
    Sign(String),
}

impl Lexeme {
    /// The names that it may stand for, each [`plain`]. Django joins several with `__`.
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Word(text) | Self::Text(text) => text.split("__").map(plain).collect(),
            _ => Vec::new(),
        }
    }

    pub fn operator(&self) -> Option<&'static str> {
        let spelling = match self {
            Self::Word(word) => word.rsplit("__").next()?,
            Self::Sign(sign) => sign,
            _ => return None,
        };
        let all = [(">", "gt"), (">=", "gte"), ("<", "lt"), ("<=", "lte")];
        all.into_iter()
            .find(|(sign, word)| [*sign, *word].contains(&spelling))
            .map(|(sign, _)| sign)
    }
}

/// The same for `unit_price` and `unitPrice`.
pub fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

pub fn is_sql_file(script: &Script) -> bool {
    script.name.to_lowercase().ends_with(".sql")
}

/// Each lexeme with its place, which for a string is that of its content. Comments are left out.
pub fn lexemes(script: &Script) -> Vec<(Lexeme, Range<usize>)> {
    let text = &*script.file.text;
    let comments: &[&str] = match script.name.rsplit('.').next() {
        _ if is_sql_file(script) => &["--"],
        Some("py" | "rb" | "sh" | "exs" | "ini" | "toml" | "txt" | "yaml" | "yml") => &["#"],
        _ => &["//"],
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let until = |test: &dyn Fn(char) -> bool| at + rest.find(test).unwrap_or(rest.len());
        let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|it| rest.starts_with(it));
        // Ruby's `<<~SQL` runs to the line that has only its tag.
        let heredoc = rest.strip_prefix("<<~").or(rest.strip_prefix("<<-")).and_then(|after| {
            let tag = after.trim_start_matches(['\'', '"']).split(|c| !is_word(c)).next()?;
            let start = at + rest.find('\n')?;
            let lines = text[start..].split_inclusive('\n').take_while(|line| line.trim() != tag);
            Some(start..start + lines.map(str::len).sum::<usize>()).filter(|_| !tag.is_empty())
        });
        let (make, range, next): (fn(String) -> Lexeme, _, _) = if let Some(range) = heredoc {
            (Lexeme::Text, range.clone(), range.end)
        } else if let Some(quote) = quote {
            let (start, mut is_escaped) = (at + quote.len(), false);
            let end = text[start..].char_indices().find(|(offset, c)| {
                let ends = !is_escaped && text[start + offset..].starts_with(quote);
                is_escaped = !is_escaped && *c == '\\';
                ends
            });
            let end = end.map_or(text.len(), |(offset, _)| start + offset);
            (Lexeme::Text, start..end, text.len().min(end + quote.len()))
        } else if let Some(name) = rest.strip_prefix(':')
            && script.name.ends_with(".rb")
            && name.starts_with(char::is_alphabetic)
            && !text[..at].ends_with(|c| c == ':' || is_word(c))
        {
            // A symbol is stored as its name.
            let end = at + 1 + name.find(|c| !is_word(c)).unwrap_or(name.len());
            (Lexeme::Text, at + 1..end, end)
        } else if comments.iter().any(|it| rest.starts_with(it)) {
            at = until(&|c| c == '\n');
            continue;
        } else if first.is_whitespace() || first == ',' {
            at += first.len_utf8();
            continue;
        } else {
            let (make, end): (fn(String) -> Lexeme, _) = match first {
                '0'..='9' => {
                    (Lexeme::Number, until(&|c| !c.is_ascii_digit() && c != '.' && c != '_'))
                }
                '<' | '>' | '=' | '!' => (Lexeme::Sign, until(&|c| !"<>=!".contains(c))),
                _ if is_word(first) => (Lexeme::Word, until(&|c| !is_word(c))),
                _ => (Lexeme::Sign, at + first.len_utf8()),
            };
            (make, at..end, end)
        };
        found.push((make(text[range.clone()].replace('\r', "")), range));
        at = next;
    }
    found
}
