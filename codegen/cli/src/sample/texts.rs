//! Strings that suit their field's name and meet its constraints.

use super::dice::{Dice, Style};
use super::hints::{Hints, Name};
use super::patterns::Pattern;
use super::values::MAX_LENGTH;
use eventpact_model::schema::{Field, Type};
use std::sync::LazyLock;

static TEXTS: LazyLock<Hints> = LazyLock::new(|| Hints::new(include_str!("texts.txt")));

/// What is escaped, trimmed, normalised or measured wrongly somewhere.
const AWKWARD: [&str; 6] = [
    " ",
    "null",
    "\"a\", 'b' \\ <c> & %s",
    "two\nlines\tand a tab",
    "Ünïcödé e\u{301} 日本語 😀",
    "007",
];

pub fn text(dice: &mut Dice, name: &Name, field: &Field, pattern: Option<&Pattern>) -> String {
    let most = field.max_length.map(|most| most as usize);
    let fits = |text: &String| match pattern {
        Some(pattern) => pattern.allows(text),
        None => most.is_none_or(|most| text.chars().count() <= most),
    };
    let shortest = pattern.and_then(|it| it.shortest.as_deref()).unwrap_or_default();
    if dice.style == Style::Least && dice.spread == 0 {
        return shortest.into();
    }
    // `None` stands for the longest, which is made only if it is wanted.
    let edge =
        dice.edge(None, Some(shortest), &AWKWARD.map(Some)).map(|edge| match (edge, pattern) {
            (Some(text), _) => text.into(),
            (None, Some(pattern)) => pattern.longest(dice),
            (None, None) => {
                "aé日😀".chars().cycle().take(MAX_LENGTH.min(most.unwrap_or(300))).collect()
            }
        });
    if let Some(text) = edge.filter(fits) {
        return text;
    }
    let mut choices = plausible(dice, name, field);
    if let Some(place) = choices.iter().position(fits) {
        return choices.swap_remove(place);
    }
    match (pattern, most.unwrap_or(0)) {
        (Some(pattern), _) => pattern.any(dice, field.pii),
        // Part of an address could be a real one.
        (None, most) if dice.spread == 0 && !choices[0].contains(['@', '/']) => {
            String::from_iter(choices[0].chars().take(most)).trim_end().into()
        }
        (None, most) => (0..most.min(12)).map(|_| dice.rng.alphanumeric()).collect(),
    }
}

/// At least one. The first is a random choice, and the others stand in for it.
fn plausible(dice: &mut Dice, name: &Name, field: &Field) -> Vec<String> {
    let row = match name.spoken().as_str() {
        "name" if field.pii => TEXTS.row("person"),
        _ => TEXTS.find(name),
    };
    let mut choices = match row {
        Some(row) => {
            let mut row = row.to_vec();
            let start = dice.below(row.iter().filter(|it| !it.starts_with('~')).count());
            row.swap(0, start);
            row.iter().map(|it| expanded(dice, it.trim_start_matches('~'))).collect()
        }
        None => vec![format!("{} {}", name.spoken(), dice.rng.u8(1..100)).trim_start().to_owned()],
    };
    for text in choices.iter_mut().filter(|_| dice.spread > 0) {
        let digits = String::from_iter((0..dice.spread.min(12)).map(|_| dice.rng.digit(10)));
        match (text.find('@'), text.ends_with(".com")) {
            (Some(at), _) => text.insert_str(at, &digits),
            (None, true) => text.insert_str(0, &format!("n{digits}.")),
            (None, false) => text.push_str(&format!("-{digits}")),
        }
    }
    choices
}

pub fn map_key(dice: &mut Dice, field: &str) -> String {
    // The keys of `stock_by_store` are stores.
    let named = field.rsplit_once("by_").map(|(_, key)| Field::new(key, Type::String, 1));
    match (dice.edge(AWKWARD[4], "", &AWKWARD), named) {
        (Some(key), _) => key.into(),
        (None, Some(key)) => text(dice, &Name::new("", &key), &key, None),
        (None, None) => dice.pick(&["default", "primary", "secondary", "other"]).into(),
    }
}

fn expanded(dice: &mut Dice, template: &str) -> String {
    let (mut text, mut rest) = (String::new(), template);
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        let reference = rest.split_once('}').filter(|_| first == '{');
        match (first, reference.and_then(|(name, after)| Some((TEXTS.row(name)?, after)))) {
            ('#', _) => text.push(dice.rng.digit(10)),
            ('%', _) => text.push(dice.rng.digit(16)),
            (_, Some((row, after))) => {
                let choice = dice.pick(row);
                text += &expanded(dice, choice);
                rest = after;
            }
            _ => text.push(first),
        }
    }
    text
}
