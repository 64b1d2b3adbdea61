//! Rust identifiers for a contract's names, distinct within their scope.
//!
//! Case is converted first and keywords are escaped last, because conversion can make one: `Type` becomes `r#type`.

use super::code::Ident;
use eventpact_model::schema::{Definition, Shape};
use heck::{ToSnakeCase, ToUpperCamelCase};
use std::collections::{HashMap, HashSet};

/// Of every edition, reserved ones included, in alphabetical order.
const KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// These cannot be raw identifiers.
const PATH_KEYWORDS: [&str; 5] = ["self", "Self", "super", "crate", "_"];

pub(crate) fn is_keyword(word: &str) -> bool {
    KEYWORDS.binary_search(&word).is_ok()
}

#[derive(Default)]
struct Scope(HashSet<String>);

impl Scope {
    /// `wanted`, with `suffix` after it as often as it takes to be new.
    fn claim(&mut self, mut wanted: String, suffix: &str) -> Ident {
        if wanted.starts_with(|c: char| c.is_ascii_digit()) {
            wanted.insert(0, '_');
        } else if PATH_KEYWORDS.contains(&wanted.as_str()) {
            wanted.push('_');
        }
        while !self.0.insert(wanted.clone()) {
            wanted = format!("{}{suffix}", wanted.trim_end_matches('_'));
        }
        Ident::new(if is_keyword(&wanted) { format!("r#{wanted}") } else { wanted })
    }
}

/// A name of underscores alone has no words to convert.
fn words(name: &str) -> &str {
    if name.bytes().all(|byte| byte == b'_') { "unnamed" } else { name }
}

/// Most fields need no converting, which is slow in a build script.
fn snake_case(name: &str) -> String {
    let mut in_word = false;
    let is_snake = name.bytes().all(|byte| {
        let follows_word = std::mem::replace(&mut in_word, byte != b'_');
        matches!(byte, b'a'..=b'z' | b'0'..=b'9') || byte == b'_' && follows_word
    });
    if is_snake && in_word { name.into() } else { words(name).to_snake_case() }
}

/// Contract names are lower snake case already.
pub fn modules<'a>(contracts: impl Iterator<Item = &'a str>) -> Vec<Ident> {
    let mut scope = Scope::default();
    // The module that includes these must still reach both crates.
    let spare = |name| if matches!(name, "std" | "eventpact_runtime") { "_" } else { "" };
    contracts.map(|name| scope.claim(format!("{name}{}", spare(name)), "_2")).collect()
}

/// The contract's record keeps its name, and so does each type that Rust can spell as it is written.
pub fn types<'a>(
    sources: impl Iterator<Item = &'a String>,
    record: &str,
) -> HashMap<String, Ident> {
    let wanted = |source: &'a String| {
        let fine = source.starts_with(|c: char| c.is_ascii_uppercase()) && !source.contains('_');
        let name = if fine { source.clone() } else { words(source).to_upper_camel_case() };
        (source != record, !fine, source, name)
    };
    let mut wanted: Vec<_> = sources.map(wanted).collect();
    wanted.sort();
    let mut scope = Scope::default();
    wanted.into_iter().map(|(.., source, name)| (source.clone(), scope.claim(name, "2"))).collect()
}

/// A record's fields or an enum's or union's variants, in the contract's order.
pub fn members(definition: &Definition) -> Vec<Ident> {
    let mut scope = Scope::default();
    definition.identifiers(|name, number| match definition.shape {
        Shape::Record { .. } => scope.claim(snake_case(name), &format!("_{number}")),
        _ => scope.claim(words(name).to_upper_camel_case(), &number.to_string()),
    })
}
