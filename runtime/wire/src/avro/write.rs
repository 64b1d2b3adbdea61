//! Writes Avro's binary encoding. Nothing here fails, since callers check their values first.

use crate::scalar::{Primitive, Raw};
use uuid::Uuid;

#[inline]
pub fn boolean(out: &mut Vec<u8>, value: bool) {
    out.push(value.into());
}

/// Also an `int`, and the index of a symbol or a branch.
#[inline]
pub fn long(out: &mut Vec<u8>, value: i64) {
    varint(out, ((value << 1) ^ (value >> 63)) as u64);
}

#[inline]
pub(crate) fn varint(out: &mut Vec<u8>, mut rest: u64) {
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[inline]
pub fn float(out: &mut Vec<u8>, value: f32) {
    out.extend_from_slice(&value.to_le_bytes());
}

#[inline]
pub fn double(out: &mut Vec<u8>, value: f64) {
    out.extend_from_slice(&value.to_le_bytes());
}

/// Also a `string`.
#[inline]
pub fn bytes(out: &mut Vec<u8>, value: &[u8]) {
    long(out, value.len() as i64);
    out.extend_from_slice(value);
}

/// The shortest two's complement.
#[inline]
pub fn decimal(out: &mut Vec<u8>, unscaled: i128) {
    let spare = ((unscaled ^ (unscaled >> 127)).leading_zeros() as usize - 1) / 8;
    out.push(2 * (16 - spare) as u8);
    // A copy of a fixed size needs no call.
    out.extend_from_slice(&(unscaled << (8 * spare)).to_be_bytes());
    out.truncate(out.len() - spare);
}

#[inline]
pub fn uuid(out: &mut Vec<u8>, value: &Uuid) {
    bytes(out, value.hyphenated().encode_lower(&mut [0; 36]).as_bytes());
}

/// `null` is the index of null, 0 or 1.
#[inline]
pub fn optional<T>(
    out: &mut Vec<u8>,
    value: &Option<T>,
    null: i64,
    write: impl FnOnce(&mut Vec<u8>, &T),
) {
    match value {
        None => long(out, null),
        Some(value) => {
            long(out, 1 - null);
            write(out, value);
        }
    }
}

/// Null and the union's branches share one Avro union, in which they have these indexes.
#[inline]
pub fn optional_union<T: super::Union<N>, const N: usize>(
    out: &mut Vec<u8>,
    value: &Option<T>,
    null: i64,
    indexes: [i64; N],
) {
    match value {
        Some(value) => value.write(out, indexes),
        None => long(out, null),
    }
}

/// A list or a map, as one block. For a map, `item` writes the key and then the value.
#[inline]
pub fn block<I: ExactSizeIterator>(
    out: &mut Vec<u8>,
    items: I,
    mut item: impl FnMut(&mut Vec<u8>, I::Item),
) {
    if items.len() > 0 {
        long(out, items.len() as i64);
        items.for_each(|value| item(out, value));
    }
    out.push(0);
}

/// A value whose type is known only at run time.
pub(crate) fn raw(out: &mut Vec<u8>, primitive: Primitive, raw: Raw) {
    match (raw, primitive) {
        (Raw::Bool(value), _) => boolean(out, value),
        (Raw::Int(value), _) => long(out, value),
        (Raw::Float(value), Primitive::Float) => float(out, value as f32),
        (Raw::Float(value), _) => double(out, value),
        (Raw::Text(text), _) => bytes(out, text.as_bytes()),
        (Raw::Bytes(value), Primitive::Fixed(_)) => out.extend(value),
        (Raw::Bytes(value), _) => bytes(out, &value),
        (Raw::Unscaled(value), _) => decimal(out, value),
    }
}
