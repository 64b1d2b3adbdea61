//! Estimates the bytes of an event. A list of unknown length makes the estimate a lower bound.

use super::profile::Estimate;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Envelope, Field, Format, Framing, Shape, Type};
use std::cell::Cell;
use std::collections::HashMap;

/// Text and bytes whose length no statistic gives.
const USUAL_TEXT: f64 = 24.0;
const CLAIM_CHECK: f64 = 170.0;
/// Types that hold each other twice would take for ever to add up.
const MAX_STEPS: usize = 100_000;

/// By path.
#[derive(Default)]
pub struct Known {
    pub items: HashMap<String, f64>,
    pub lengths: HashMap<String, f64>,
}

pub struct Sizes<'a> {
    entry: &'a Entry,
    known: &'a Known,
    /// Takes each declared limit as reached.
    at_bounds: bool,
    steps: Cell<usize>,
}

impl<'a> Sizes<'a> {
    pub fn new(entry: &'a Entry, known: &'a Known, at_bounds: bool) -> Self {
        Self { entry, known, at_bounds, steps: Cell::new(0) }
    }

    pub fn event(&self) -> Estimate {
        let contract = &self.entry.contract;
        let state = self.named(&contract.record, "", &mut Vec::new());
        let states = if contract.envelope == Envelope::BeforeAfter { 2.0 } else { 1.0 };
        let framing = match contract.framing {
            Framing::Confluent => 5.0,
            Framing::SingleObject => 10.0,
            Framing::None => 0.0,
        };
        [state.times(states.into()), framing.into()].into_iter().sum()
    }

    /// The field's own value, even if a claim check stands for it.
    #[cfg(feature = "sql")]
    pub fn value(&self, field: &Field, path: &str) -> Estimate {
        self.of(&field.ty, field, path, &mut Vec::new())
    }

    fn named(&self, name: &str, path: &str, within: &mut Vec<String>) -> Estimate {
        let contract = &self.entry.contract;
        self.steps.set(self.steps.get() + 1);
        if within.iter().any(|outer| outer == name) || self.steps.get() > MAX_STEPS {
            return None.into();
        }
        within.push(name.into());
        let mut member = |field: &Field| {
            let path =
                if path.is_empty() { &field.name } else { &format!("{path}.{}", field.name) };
            let label = match contract.format {
                Format::Avro => 0,
                Format::Protobuf => 1,
                Format::Json => field.name.len() + 4,
            };
            let value = if field.claim_check {
                CLAIM_CHECK.into()
            } else {
                self.of(&field.ty, field, path, within)
            };
            [value, (label as f64).into()].into_iter().sum::<Estimate>()
        };
        let size = match &contract.types[name].shape {
            Shape::Record { fields } => fields.iter().map(member).sum(),
            Shape::Enum { .. } => if contract.format == Format::Json { 10.0 } else { 1.0 }.into(),
            Shape::Union { branches } => {
                let sizes = branches.iter().map(|branch| member(&branch.as_field()));
                sizes.max_by(|a, b| a.at_least.total_cmp(&b.at_least)).unwrap_or(0.0.into())
            }
        };
        within.pop();
        size
    }

    fn of(&self, ty: &Type, field: &Field, path: &str, within: &mut Vec<String>) -> Estimate {
        let bound = |limit: Option<u32>| limit.map(f64::from).filter(|_| self.at_bounds);
        let (binary, text) = match ty {
            Type::Optional(inner) => return self.of(inner, field, path, within),
            Type::Named(name) => return self.named(name, path, within),
            Type::List(inner) | Type::Map(inner) => {
                let outermost = ty == field.ty.required();
                let count = bound(field.max_items)
                    .or(self.known.items.get(path).copied())
                    .filter(|_| outermost);
                let key = if matches!(ty, Type::Map(_)) { 8.0 } else { 0.0 };
                let item: Estimate =
                    [self.of(inner, field, path, within), key.into()].into_iter().sum();
                return [item.times(count.into()), 2.0.into()].into_iter().sum();
            }
            Type::String | Type::Bytes => {
                let usual = field.max_length.map_or(USUAL_TEXT, |most| USUAL_TEXT.min(most.into()));
                let length = bound(field.max_length)
                    .or(self.known.lengths.get(path).copied())
                    .unwrap_or(usual);
                (length + 1.0, length + 2.0)
            }
            Type::Fixed(size) => ((*size).into(), f64::from(*size) * 4.0 / 3.0),
            Type::Bool => (1.0, 5.0),
            Type::Int32 => (2.0, 3.0),
            Type::Int64 | Type::Decimal { .. } => (4.0, 7.0),
            Type::Float32 => (4.0, 8.0),
            Type::Float64 => (8.0, 14.0),
            Type::Uuid => (37.0, 38.0),
            Type::Date => (3.0, 12.0),
            Type::Time => (6.0, 14.0),
            Type::Timestamp | Type::TimestampMillis | Type::LocalTimestamp => (8.0, 28.0),
        };
        if self.entry.contract.format == Format::Json { text } else { binary }.into()
    }
}
