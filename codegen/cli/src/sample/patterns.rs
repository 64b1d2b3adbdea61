//! Text that matches a `pattern`, made by walking the pattern and checked by the gate's automaton.

use super::dice::{Dice, Style};
use eventpact_model::format::Wire;
use eventpact_model::schema::Field;
use eventpact_model::schema::pattern::{self, Language, Search};
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};
use std::collections::HashMap;

/// A walk can miss, since it heeds neither `max_length` nor an anchor in the middle.
const WALKS: u32 = 24;
/// Open repetitions inside each other multiply. Past this many bytes each takes its least count.
const LONG: usize = 1000;

/// By the pattern and the `max_length`.
pub struct Patterns<'a>(HashMap<(&'a str, Option<u32>), Pattern>);

pub struct Pattern {
    tree: Hir,
    language: Language,
    /// `None` if no text is known to match.
    pub shortest: Option<String>,
}

impl<'a> Patterns<'a> {
    pub fn new(wire: &'a Wire) -> Self {
        let mut patterns = HashMap::new();
        for field in wire.types.values().flat_map(|definition| definition.fields()) {
            if let Some(text) = field.pattern.as_deref() {
                let new = || Pattern::new(text, field.max_length);
                patterns.entry((text, field.max_length)).or_insert_with(new);
            }
        }
        Self(patterns)
    }

    pub fn of<'f>(&'f self, field: &'f Field) -> Option<&'f Pattern> {
        self.0.get(&(field.pattern.as_deref()?, field.max_length))
    }

    pub fn allow_any(&self, field: &Field) -> bool {
        self.of(field).is_none_or(|pattern| pattern.shortest.is_some())
    }
}

impl Pattern {
    fn new(text: &str, max_length: Option<u32>) -> Self {
        let tree = pattern::parse(text).unwrap_or_else(|_| Hir::fail());
        let mut new =
            Self { tree, language: Language::new(Some(text), max_length), shortest: None };
        new.shortest = match new.language.shortest(0) {
            Search::Found(text) => Some(text),
            Search::NoneExists => None,
            Search::GaveUp => {
                let dice = &mut Dice { rng: Rng::with_seed(0), style: Style::Least, spread: 0 };
                new.search(Walk { dice, extra: 0, is_longest: false, zeros: false })
            }
        };
        new
    }

    pub fn allows(&self, text: &str) -> bool {
        self.language.contains(text)
    }

    /// Personal data gets zeros for digits, so that it is nobody's number.
    pub fn any(&self, dice: &mut Dice, is_personal: bool) -> String {
        let zeros = is_personal && dice.spread == 0;
        self.search(Walk { dice, extra: 8, is_longest: false, zeros }).unwrap_or_default()
    }

    pub fn longest(&self, dice: &mut Dice) -> String {
        self.search(Walk { dice, extra: 255, is_longest: true, zeros: false }).unwrap_or_default()
    }

    fn search(&self, mut walk: Walk) -> Option<String> {
        let attempt = |number: u32| {
            let mut text = String::new();
            walk.write(&self.tree, &mut text);
            walk.extra >>= number % 2;
            self.allows(&text).then_some(text)
        };
        (0..WALKS).find_map(attempt).or_else(|| self.shortest.clone())
    }
}

struct Walk<'a> {
    dice: &'a mut Dice,
    /// How far a repetition may exceed its least count.
    extra: u32,
    is_longest: bool,
    zeros: bool,
}

impl Walk<'_> {
    fn write(&mut self, tree: &Hir, text: &mut String) {
        match tree.kind() {
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
            HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
            HirKind::Capture(capture) => self.write(&capture.sub, text),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.write(part, text)),
            HirKind::Alternation(parts) => {
                let part = &parts[self.dice.below(parts.len())];
                self.write(part, text);
            }
            HirKind::Class(Class::Unicode(class)) => {
                let ranges = Vec::from_iter(class.iter().map(|it| it.start()..=it.end()));
                let has = |c: &char| ranges.iter().any(|range| range.contains(c));
                let readable =
                    Vec::from_iter(('0'..='z').filter(char::is_ascii_alphanumeric).filter(has));
                text.push(match readable[..] {
                    [first @ '0'..='9', .., '0'..='9'] if self.zeros => first,
                    [] => (' '..='~').find(has).unwrap_or_else(|| {
                        let range = self.dice.pick(&ranges);
                        self.dice.rng.char(range)
                    }),
                    _ => self.dice.pick(&readable),
                });
            }
            HirKind::Repetition(repeat) => {
                let most =
                    repeat.max.unwrap_or(u32::MAX).min(repeat.min.saturating_add(self.extra));
                let count =
                    if self.is_longest { most } else { self.dice.rng.u32(repeat.min..=most) };
                for done in 0..count {
                    let before = text.len();
                    self.write(&repeat.sub, text);
                    if done + 1 >= repeat.min && (text.len() > LONG || text.len() == before) {
                        break;
                    }
                }
            }
        }
    }
}
