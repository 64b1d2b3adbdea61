//! Rewrites a file of an edition as proto2, since the parser knows no editions. Every line keeps its number.
//!
//! The two features that decide a field's bytes stay as options, for the importer to read.

use anyhow::{Result, ensure};
use std::ops::Range;

/// In each of these a field has presence and a message has a length, unless a feature says otherwise.
const EDITIONS: [&str; 3] = ["2023", "2024", "2026"];
const FEATURES: [&str; 2] = ["field_presence", "message_encoding"];
/// First words of a message's statements that are no singular field.
const NO_FIELD: [&str; 4] = ["option", "reserved", "extensions", "repeated"];

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
}

impl Token<'_> {
    fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// Words, strings and single signs.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let mut escaped = false;
        let length = match first {
            _ if rest.starts_with("//") => rest.find('\n'),
            _ if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
            '"' | '\'' => {
                let closes = |c| {
                    !std::mem::replace(&mut escaped, false) && {
                        escaped = c == '\\';
                        c == first
                    }
                };
                rest[1..].find(closes).map(|end| end + 2)
            }
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let text = &rest[..length.unwrap_or(rest.len())];
        if !(first.is_whitespace() || text.starts_with("//") || text.starts_with("/*")) {
            tokens.push(Token { text, start });
        }
        start += text.len();
    }
    tokens
}

/// How deep the file's braces go.
pub fn depth(text: &str) -> usize {
    let step = |depth: &mut usize, token: Token| {
        *depth = (*depth + usize::from(token.text == "{"))
            .saturating_sub(usize::from(token.text == "}"));
        Some(*depth)
    };
    tokens(text).into_iter().scan(0, step).max().unwrap_or(0)
}

/// The tokens up to and with the first of `ends` that is not inside an option's value.
fn take<'t, 'a>(tokens: &mut &'t [Token<'a>], ends: &[&str]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        let is_end = depth == 0 && ends.contains(&token.text);
        depth += i32::from(["[", "{"].contains(&token.text))
            - i32::from(["]", "}"].contains(&token.text));
        is_end
    });
    let (taken, rest) = tokens.split_at(end.map_or(tokens.len(), |end| end + 1));
    *tokens = rest;
    taken
}

/// Such as `features.(pb.cpp).string_type = VIEW`, which changes no byte and which the parser's descriptors may lack.
fn is_other_feature(option: &[Token]) -> bool {
    matches!(option, [first, dot, name, ..] if first.text == "features" && dot.text == "." && !FEATURES.contains(&name.text))
}

#[derive(Default)]
struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    fn blank(&mut self, tokens: &[Token]) {
        self.0.extend(tokens.iter().map(|token| (token.range(), " ".repeat(token.text.len()))));
    }

    /// Of a field, or of an enum's value.
    fn options(&mut self, statement: &[Token]) {
        let Some(open) = statement.iter().position(|token| token.text == "[") else { return };
        let (mut rest, mut before, mut is_first) =
            (&statement[open + 1..], &statement[open..=open], true);
        while let [option @ .., end] = take(&mut rest, &[",", "]"]) {
            if is_other_feature(option) {
                self.blank(before);
                self.blank(option);
            } else if std::mem::take(&mut is_first) {
                self.0.push((before[0].range(), "[".into()));
            }
            before = std::slice::from_ref(end);
            if end.text == "]" {
                return self.blank(if is_first { before } else { &[] });
            }
        }
    }
}

/// Any other file stays as it is.
pub fn as_proto2(text: &str) -> Result<String> {
    let tokens = tokens(text);
    let [first, _, edition, ..] = tokens[..] else { return Ok(text.into()) };
    if first.text != "edition" {
        return Ok(text.into());
    }
    let number = edition.text.trim_matches(['"', '\'']);
    ensure!(
        EDITIONS.contains(&number),
        "edition {number} is not known; these are: {}",
        EDITIONS.join(", ")
    );
    let mut edits =
        Edits(vec![(first.range(), "syntax".into()), (edition.range(), "\"proto2\"".into())]);
    let (mut rest, mut blocks) = (&tokens[..], Vec::new());
    while let Some(first) = rest.first() {
        let mut statement =
            take(&mut rest, if first.text == "option" { &[";"] } else { &[";", "{", "}"] });
        let words = Vec::from_iter(statement.iter().map(|token| token.text));
        match words[..] {
            [.., "}"] => drop(blocks.pop()),
            [.., "{"] => {
                if ["export", "local"].contains(&first.text) {
                    edits.blank(&statement[..1]);
                    statement = &statement[1..];
                }
                blocks.push(statement[0].text);
            }
            ["import", "option", ..] => edits.blank(&statement[1..2]),
            ["option", ..] if is_other_feature(&statement[1..]) => edits.blank(statement),
            ["reserved", name, ..] if name.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                let names = statement[1..].iter().filter(|token| ![",", ";"].contains(&token.text));
                edits.0.extend(names.map(|name| (name.range(), format!("\"{}\"", name.text))));
            }
            ["option", ..] | [";"] => {}
            _ => {
                let has_labels =
                    blocks.last().is_some_and(|block| ["message", "extend"].contains(block));
                if has_labels
                    && !NO_FIELD.contains(&first.text)
                    && !words.starts_with(&["map", "<"])
                {
                    edits.0.push((first.start..first.start, "optional ".into()));
                }
                edits.options(statement);
            }
        }
    }
    edits.0.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut rewritten, mut at) = (String::new(), 0);
    for (range, with) in edits.0 {
        rewritten.extend([text.get(at..range.start).unwrap_or_default(), &with]);
        at = range.end;
    }
    Ok(rewritten + &text[at..])
}
