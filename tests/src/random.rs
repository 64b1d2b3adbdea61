//! Takes wire types and a seed, and returns valid events that lean to the edges, in canonical JSON.
//!
//! Canonical is what `eventpact decode` prints and [`readers`] return, with every float an `f64`.

pub mod canonical;
pub mod draft;
pub mod mutate;
pub mod readers;
mod strings;

use eventpact_model::format::Wire;
use eventpact_model::schema::{Field, Shape, Type};
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeMap;

/// Below this many records, lists and maps, recursion is brought to an end.
const DEEP: u32 = 5;
const DAY_MICROS: i128 = 86_400_000_000;
/// 0001-01-01 and 9999-12-31.
const DAYS: (i128, i128) = (-719_162, 2_932_896);

pub struct Events<'a> {
    wire: &'a Wire,
    rng: Rng,
    nul: bool,
    non_finite: bool,
}

impl<'a> Events<'a> {
    pub fn new(wire: &'a Wire, seed: u64) -> Self {
        Self { wire, rng: Rng::with_seed(seed), nul: true, non_finite: false }
    }

    /// Leaves U+0000 out of strings and map keys, since PostgreSQL cannot store it.
    pub fn without_nul(self) -> Self {
        Self { nul: false, ..self }
    }

    /// Adds `"NaN"`, `"Infinity"` and `"-Infinity"`, which a JSON topic refuses.
    pub fn with_non_finite(self) -> Self {
        Self { non_finite: true, ..self }
    }

    /// A value of one of the wire's records, such as `wire.value`.
    pub fn record(&mut self, record: &str) -> Value {
        self.named(record, 0)
    }

    fn named(&mut self, name: &str, depth: u32) -> Value {
        match &self.wire.types[name].shape {
            Shape::Enum { symbols, .. } => self.pick(symbols).name.into(),
            Shape::Record { fields } => {
                let member = |field: &Field| (field.name.clone(), self.field(field, depth + 1));
                fields.iter().map(member).collect()
            }
            Shape::Union { branches } => {
                let shallowest = branches.iter().min_by_key(|branch| self.height(&branch.ty, 8));
                let branch = match shallowest {
                    Some(branch) if depth >= DEEP => branch.clone(),
                    _ => self.pick(branches),
                };
                Value::from_iter([(branch.name, self.element(&branch.ty, depth))])
            }
        }
    }

    /// How many records deep the smallest value of `ty` is, counted up to `limit`.
    fn height(&self, ty: &Type, limit: u32) -> u32 {
        let (Type::Named(name), 1..) = (ty, limit) else { return 0 };
        let definition = &self.wire.types[name];
        let heights = definition.member_types().into_iter().map(|ty| self.height(ty, limit - 1));
        let is_union = matches!(definition.shape, Shape::Union { .. });
        1 + if is_union { heights.min() } else { heights.max() }.unwrap_or(0)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn element(&mut self, ty: &Type, depth: u32) -> Value {
        self.field(&Field::new("", ty.clone(), 1), depth)
    }

    fn field(&mut self, field: &Field, depth: u32) -> Value {
        if field.ty.is_optional() && (depth >= DEEP || self.rng.u8(..4) == 0) {
            return Value::Null;
        }
        let most = if depth >= DEEP { 0 } else { field.max_items.unwrap_or(u32::MAX) };
        let count = self.pick(&[0, 1, 1, 2, 3]).min(most);
        match field.ty.required() {
            Type::Named(name) => self.named(name, depth),
            Type::List(ty) => (0..count).map(|_| self.element(ty, depth + 1)).collect(),
            Type::Map(ty) => {
                let entry =
                    |_| (strings::any(&mut self.rng, self.nul), self.element(ty, depth + 1));
                (0..count).map(entry).collect::<BTreeMap<_, _>>().into_iter().collect()
            }
            Type::Bool => self.rng.bool().into(),
            Type::String => strings::valid(&mut self.rng, self.nul, field).into(),
            Type::Uuid => {
                let any = self.rng.u128(..);
                canonical::uuid(self.pick(&[0, u128::MAX, any, any, any, any]))
            }
            Type::Fixed(size) => self.bytes(*size),
            Type::Bytes => {
                let size = self.pick(&[0, 1, 2, 3, 63, 64, 200]);
                self.bytes(size.min(field.max_length.unwrap_or(size)))
            }
            Type::Float32 | Type::Float64 => self.float(field),
            ty => canonical::counted(ty, self.count(field)),
        }
    }

    fn bytes(&mut self, size: u32) -> Value {
        let bytes = (0..size).map(|_| [0, 0xff, self.rng.u8(..)][self.rng.usize(..3)]);
        canonical::bytes(&bytes.collect::<Vec<_>>())
    }

    /// An integer, an unscaled decimal, or days or units of time.
    fn count(&mut self, field: &Field) -> i128 {
        let ty = field.ty.required();
        let (low, high) = match ty {
            Type::Int32 => (i32::MIN.into(), i32::MAX.into()),
            Type::Int64 => (i64::MIN.into(), i64::MAX.into()),
            Type::Decimal { precision, .. } => {
                let largest = 10i128.pow((*precision).into()) - 1;
                (-largest, largest)
            }
            Type::Date => DAYS,
            Type::Time => (0, DAY_MICROS - 1),
            _ => {
                let day = DAY_MICROS / if *ty == Type::TimestampMillis { 1000 } else { 1 };
                (DAYS.0 * day, (DAYS.1 + 1) * day - 1)
            }
        };
        let bound = |limit: &Option<Value>| limit.as_ref().map(canonical::count);
        let (low, high) = (bound(&field.min).unwrap_or(low), bound(&field.max).unwrap_or(high));
        let sign = self.pick(&[1, -1]);
        let wanted = match self.rng.u8(..6) {
            0 => self.pick(&[low, high]),
            1 => sign * self.pick(&[0, 0, 1, 63, 64, 127, 128, 129, 255, 256, 1000, 1_500_000]),
            // Where an encoding takes one more byte.
            2 => sign * ((1 << self.rng.u32(..127)) + self.rng.i128(-1..=1)),
            3 => sign * self.rng.i128(0..1000) * 10i128.pow(self.rng.u32(..13)),
            _ => self.rng.i128(low..=high),
        };
        if (low..=high).contains(&wanted) { wanted } else { self.rng.i128(low..=high) }
    }

    fn float(&mut self, field: &Field) -> Value {
        const AWKWARD: [f64; 16] = [
            0.0,
            1.0,
            0.1,
            0.30000000000000004,
            1e-7,
            1e-6,
            1e15,
            1e20,
            1e21,
            1e23,
            16_777_217.0,
            9_007_199_254_740_993.0,
            5e-324,
            1e-45,
            f32::MAX as f64,
            f64::MAX,
        ];
        let is_single = *field.ty.required() == Type::Float32;
        let [low, high] = [&field.min, &field.max].map(|limit| limit.as_ref()?.as_f64());
        let is_free = self.non_finite && low.or(high).is_none();
        loop {
            let value = match self.rng.u8(..8) {
                0 if is_free => self.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]),
                0..4 => self.pick(&AWKWARD) * self.pick(&[1.0, -1.0]),
                4 | 5 => f64::from(self.rng.i32(-100_000..100_000)) / 100.0,
                _ if is_single => f32::from_bits(self.rng.u32(..)).into(),
                _ => f64::from_bits(self.rng.u64(..)),
            };
            let value = low.map_or(value, |low| value.max(low));
            let value = high.map_or(value, |high| value.min(high));
            let value =
                if is_single { canonical::single(value as f32) } else { canonical::double(value) };
            if is_free || value.is_number() {
                return value;
            }
        }
    }
}
