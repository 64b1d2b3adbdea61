//! Fills a contract's types with values, in the form that the JSON format gives them.

use super::dice::{Dice, Style};
use super::hints::Name;
use super::patterns::Patterns;
use super::weights::Weights;
use super::{numbers, texts};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Field, Format, Parts, Shape, Symbol, Type};
use eventpact_wire::scalar::{Raw, Scalar};
use eventpact_wire::{Uuid, text};
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Beyond this weight or this many records deep, an event gets only what is required.
const BUDGET: u64 = 2000;
const MAX_NESTING: usize = 12;
/// Edge cases reach a `max_items` and a `max_length` up to these.
const MAX_ITEMS: usize = 200;
pub const MAX_LENGTH: usize = 65_536;
/// 2025-01-01, in seconds. No clock is read, so that a seed always gives the same.
const START: i64 = 1_735_689_600;

pub struct Values<'a> {
    pub dice: Dice,
    entry: &'a Entry,
    patterns: Patterns<'a>,
    weights: Weights<'a>,
    /// When the event happens, in seconds. Its dates and times are near that.
    now: i64,
    within: Vec<&'a str>,
    spent: u64,
}

impl<'a> Values<'a> {
    pub fn new(entry: &'a Entry, seed: u64) -> Result<Self, Box<Diagnostic>> {
        let patterns = Patterns::new(&entry.wire);
        let mut rng = Rng::with_seed(seed);
        Ok(Self {
            weights: Weights::new(entry, &patterns)?,
            now: START + rng.i64(0..365 * 86_400),
            dice: Dice { rng, style: Style::Full, spread: 0 },
            within: Vec::new(),
            spent: 0,
            entry,
            patterns,
        })
    }

    /// The record of the contract's fields.
    pub fn state(&mut self, style: Style) -> Value {
        (self.dice.style, self.spent) = (style, 0);
        self.now += self.dice.rng.i64(1..60);
        self.named(&self.entry.wire.state)
    }

    /// Another value for a field of the state.
    pub fn anew(&mut self, field: &Field) -> Value {
        let wire = &self.entry.wire;
        (self.within, self.spent) = (vec![wire.state.as_str()], 0);
        let on_the_wire = wire.types[&wire.state].field(&field.name).unwrap_or(field);
        let value = self.value(&on_the_wire.ty, on_the_wire);
        self.within.clear();
        value
    }

    fn named(&mut self, name: &str) -> Value {
        let types = &self.entry.wire.types;
        let (name, definition) = types.get_key_value(name).expect("a named type is defined");
        self.within.push(name);
        let value = match &definition.shape {
            Shape::Enum { symbols, .. } => self.symbol(symbols).into(),
            Shape::Record { fields } => {
                fields.iter().map(|field| (&field.name, self.value(&field.ty, field))).collect()
            }
            Shape::Union { branches } => {
                let mut open = Vec::from_iter(branches.iter().filter(|it| self.has_room(&it.ty)));
                if open.is_empty() {
                    open.extend(branches.iter().min_by_key(|it| self.weights.of(&it.ty)));
                }
                let branch = self.dice.pick(&open).as_field();
                json!({&branch.name: self.value(&branch.ty, &branch)})
            }
        };
        self.within.pop();
        value
    }

    /// Whether a value that could be left out may be made. A type holds itself once at most.
    fn has_room(&self, ty: &Type) -> bool {
        !matches!(self.dice.style, Style::Lowest | Style::Bare | Style::Least)
            && self.spent.saturating_add(self.weights.of(ty)) <= BUDGET
            && ty.named().is_none_or(|name| {
                self.within.len() < MAX_NESTING
                    && self.within.iter().filter(|it| **it == name).count() < 2
            })
    }

    fn value(&mut self, ty: &Type, field: &Field) -> Value {
        self.spent += 1;
        // Constraints do not reach inside a list or map, but the name still says what is there.
        let element = || Field { pii: field.pii, ..Field::new(&field.name, ty.clone(), 1) };
        match ty.parts() {
            Parts::Optional(inner) => {
                let may_be_null = matches!(self.dice.style, Style::Usual | Style::Edges);
                let is_null = may_be_null && self.dice.below(4) == 0;
                match !is_null && self.has_room(inner) && self.patterns.allow_any(field) {
                    true => self.value(inner, field),
                    false => Value::Null,
                }
            }
            Parts::List(inner) => {
                let mut items = self.items(inner, field, &element());
                if matches!(self.dice.style, Style::Full | Style::Usual) {
                    items.dedup();
                }
                items.into()
            }
            Parts::Map(inner) => {
                let mut entries = BTreeMap::new();
                for value in self.items(inner, field, &element()) {
                    let mut key = texts::map_key(&mut self.dice, &field.name);
                    while entries.contains_key(&key) {
                        key += &entries.len().to_string();
                    }
                    entries.insert(key, value);
                }
                entries.into_iter().collect()
            }
            Parts::Named(_) if field.claim_check => self.claim_check(),
            Parts::Named(name) => self.named(name),
            // What has no canonical form is null, which the codec refuses by the field's name.
            Parts::Scalar(scalar) => {
                scalar.canonical(self.scalar(scalar, field)).unwrap_or_default()
            }
        }
    }

    fn items(&mut self, ty: &Type, field: &Field, element: &Field) -> Vec<Value> {
        let most = field.max_items.map(|most| MAX_ITEMS.min(most as usize));
        let usual = if self.dice.style == Style::Full { 2 } else { 1 + self.dice.below(3) };
        let count = self.dice.edge(most.unwrap_or(5), 0, &[1]).unwrap_or(usual);
        (0..count.min(most.unwrap_or(count)))
            .map_while(|_| self.has_room(ty).then(|| self.value(ty, element)))
            .collect()
    }

    fn symbol(&mut self, symbols: &'a [Symbol]) -> &'a str {
        let all = Vec::from_iter(symbols.iter().map(|it| it.name.as_str()));
        let mut telling = all.clone();
        telling.retain(|name| {
            !["UNKNOWN", "UNSPECIFIED"].iter().any(|end| name.to_uppercase().ends_with(end))
        });
        match self.dice.edge(all[all.len() - 1], all[0], &all) {
            Some(symbol) => symbol,
            None if telling.is_empty() || self.dice.spread > 0 => self.dice.pick(&all),
            None if self.dice.style == Style::Least => {
                all.into_iter().min_by_key(|name| name.len()).unwrap_or_default()
            }
            None => self.dice.pick(&telling),
        }
    }

    /// It stands for no stored body.
    fn claim_check(&mut self) -> Value {
        let hash = hex::encode(self.dice.bytes(32));
        let size = if self.dice.style == Style::Least { 9 } else { self.dice.rng.u32(200..50_000) };
        json!({"uri": self.entry.contract.claim_uri() + &hash, "sha256": hash, "size": size})
    }

    fn scalar(&mut self, scalar: Scalar, field: &Field) -> Raw {
        let (dice, name) = (&mut self.dice, Name::new(self.within.last().unwrap_or(&""), field));
        match scalar {
            Scalar::Bool => {
                let usual = dice.rng.bool();
                Raw::Bool(
                    dice.edge(true, false, &[]).unwrap_or(usual && dice.style != Style::Least),
                )
            }
            Scalar::String => Raw::Text(texts::text(dice, &name, field, self.patterns.of(field))),
            Scalar::Uuid => {
                // With the version and variant of a random UUID.
                let random =
                    (dice.rng.u128(..) & !((0xf << 76) | (3 << 62))) | (4 << 76) | (2 << 62);
                let bits = dice.edge(u128::MAX, 0, &[]).unwrap_or(random);
                Raw::Text(text::uuid(&Uuid::from_u128(bits)).to_string())
            }
            Scalar::Fixed(size) => Raw::Bytes(
                dice.edge(0xff, 0, &[]).map_or_else(|| dice.bytes(size), |it| vec![it; size]),
            ),
            Scalar::Bytes => {
                let most = field.max_length.map_or(256, |most| MAX_LENGTH.min(most as usize));
                let usual = if dice.style == Style::Least { 0 } else { 12 };
                let size = dice.edge(most, 0, &[1]).unwrap_or(usual);
                Raw::Bytes(dice.bytes(size.min(most)))
            }
            Scalar::Float32 | Scalar::Float64 => {
                let is_json = self.entry.contract.format == Format::Json;
                Raw::Float(numbers::float(dice, scalar, &name, field, is_json))
            }
            Scalar::Decimal { .. } => Raw::Unscaled(numbers::exact(dice, scalar, &name, field)),
            Scalar::Int32 | Scalar::Int64 => {
                Raw::Int(numbers::exact(dice, scalar, &name, field) as i64)
            }
            Scalar::Date | Scalar::Time(_) | Scalar::Timestamp(_) | Scalar::LocalTimestamp(_) => {
                Raw::Int(numbers::time(dice, scalar, &name, self.now) as i64)
            }
        }
    }
}
