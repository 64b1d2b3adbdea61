//! The digests by which a database knows a contract's schemas and revisions.
//!
//! Installed databases hold them, so the text that is hashed must not change, whatever the Rust names or the lock's
//! format become. Every pattern here is complete, so that a new field does not compile until it is written or left out.

use super::Wire;
use crate::schema::{Access, AvroForm, Branch, Contract, Definition, Extras, Field, Framing, Key};
use crate::schema::{Reserved, Shape, Symbol, Types};
use serde_json::{Value, json};

/// The names under which a database binds registry ids to schemas. Any change to a schema gives another digest.
pub struct SchemaDigests {
    /// `None` unless the framing has an id.
    pub value: Option<String>,
    pub key: Option<String>,
}

impl SchemaDigests {
    pub fn of(contract: &Contract, wire: &Wire) -> Self {
        let of = |types: Value| {
            let framed = contract.framing == Framing::Confluent;
            framed.then(|| digest(&format!("{} {types}", contract.format)))
        };
        let key = wire.key.as_ref().and_then(|key| of(definition(&wire.types[key])));
        Self { value: of(types(&wire.types)), key }
    }
}

impl Contract {
    /// A digest of all that shapes this revision's messages.
    pub fn digest(&self, wire: &Wire) -> String {
        #[rustfmt::skip]
        let Self {
            topic, kind, stream, key, key_format, format, framing, max_event_bytes,
            owner, scope, access: Access { readers, classification: _ },
            // These show in the wire types.
            namespace: _, name: _, version: _, envelope: _, record: _, types: _,
            // These change no message.
            status: _, sunset: _, compatibility: _, registry: _, partitions: _, retention: _, consumers: _, origins: _,
        } = self;
        let key = match key {
            Key::Generated => json!("generated"),
            Key::Fields(names) => json!({"fields": names}),
        };
        let messages = json!([
            (topic, kind, stream, key, key_format),
            (format, framing, max_event_bytes, types(&wire.types)),
            (!wire.bodies.is_empty()).then_some((owner, scope, readers)),
        ]);
        digest(&messages.to_string())
    }
}

/// FNV-1a, as hexadecimal digits. Installed databases and lock files hold these, so it must not change.
pub fn digest(text: &str) -> String {
    let mut digest = Digest::default();
    text.bytes().for_each(|byte| digest.add(byte));
    digest.finish()
}

/// A [`digest`] of text that comes byte by byte.
pub(crate) struct Digest(u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    pub fn add(&mut self, byte: u8) {
        self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }

    pub fn finish(self) -> String {
        format!("{:016x}", self.0)
    }
}

/// Leaves out the members that are `None`.
fn object<const N: usize>(members: [(&str, Option<Value>); N]) -> Value {
    members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn always(value: impl serde::Serialize) -> Option<Value> {
    Some(json!(value))
}

/// So a new field changes no digest of a contract that does not use it.
fn if_set<T: Default + PartialEq + serde::Serialize>(value: &T) -> Option<Value> {
    (*value != T::default()).then(|| json!(value))
}

fn types(types: &Types) -> Value {
    types.iter().map(|(name, own)| (name, definition(own))).collect()
}

fn definition(own: &Definition) -> Value {
    let Definition { wire_name, description, shape, reserved, origin: _ } = own;
    let (is, label, members, default) = match shape {
        Shape::Record { fields } => ("record", "fields", fields.iter().map(field).collect(), None),
        Shape::Enum { symbols, default } => {
            let symbol = |Symbol { name, number, origin: _ }: &Symbol| numbered(name, *number);
            ("enum", "symbols", symbols.iter().map(symbol).collect(), if_set(default))
        }
        Shape::Union { branches } => {
            ("union", "branches", branches.iter().map(branch).collect(), None)
        }
    };
    let reserved = reserved.iter().map(|Reserved { name, number }| numbered(name, *number));
    object([
        ("wire_name", if_set(wire_name)),
        ("description", if_set(description)),
        ("is", always(is)),
        (label, Some(members)),
        ("default", default),
        ("reserved", if_set(&Vec::from_iter(reserved))),
    ])
}

fn numbered(name: &str, number: u32) -> Value {
    json!({"name": name, "number": number})
}

fn field(field: &Field) -> Value {
    let Field { name, ty, number, presence, pii, claim_check, description, extras, origin: _ } =
        field;
    let Extras { default, aliases, deprecated, min, max, max_length, max_items, pattern, avro } =
        &**extras;
    object([
        ("name", always(name)),
        ("type", always(ty.to_string())),
        ("number", always(number)),
        ("presence", if_set(presence)),
        ("default", if_set(default)),
        ("aliases", if_set(aliases)),
        ("deprecated", if_set(deprecated)),
        ("pii", if_set(pii)),
        ("claim_check", if_set(claim_check)),
        ("min", if_set(min)),
        ("max", if_set(max)),
        ("max_length", if_set(max_length)),
        ("max_items", if_set(max_items)),
        ("pattern", if_set(pattern)),
        ("avro", avro_form(avro)),
        ("description", if_set(description)),
    ])
}

fn branch(Branch { name, ty, number, avro, description, origin: _ }: &Branch) -> Value {
    object([
        ("name", always(name)),
        ("type", always(ty.to_string())),
        ("number", always(number)),
        ("avro", avro_form(avro)),
        ("description", if_set(description)),
    ])
}

fn avro_form(form: &AvroForm) -> Option<Value> {
    let AvroForm { null_at, fixed_name, logical_type, precision, scale } = form;
    (*form != AvroForm::default()).then(|| {
        object([
            ("null_at", if_set(null_at)),
            ("fixed_name", if_set(fixed_name)),
            ("logical_type", if_set(logical_type)),
            ("precision", if_set(precision)),
            ("scale", if_set(scale)),
        ])
    })
}

#[test]
fn digests_are_those_of_fnv_1a() {
    assert_eq!(digest("a"), "af63dc4c8601ec8c");
}
