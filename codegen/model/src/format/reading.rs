//! One contract as a consumer's code sees it, in any language: the types that it defines, and the schemas that it knows.

use super::{Wire, avro};
use crate::resolve::Entry;
use crate::schema::{Contract, Definition, Framing, Shape, Types};
use std::borrow::Cow;
use std::collections::BTreeMap;

pub struct Reading<'a> {
    pub contract: &'a Contract,
    /// What the contract's writers send today.
    pub written: &'a Wire,
    /// What is read of that: all of it, unless the project `consumes` only some fields.
    pub wire: Cow<'a, Wire>,
    /// The types to define: those of `wire` without the claim check, which is generic, and always with a key record.
    pub types: Types,
    /// The key's record in `types`. It is in `wire` only under `key_format: schema`.
    pub key: String,
    locked: &'a [Contract],
}

impl<'a> Reading<'a> {
    pub fn new(entry: &'a Entry) -> Self {
        let Entry { contract, wire: written, .. } = entry;
        let narrowed = entry.uses.as_ref().and_then(|paths| written.narrowed(contract, paths));
        let wire = narrowed.map_or(Cow::Borrowed(written), Cow::Owned);
        let mut types = wire.types.clone();
        if let Some(check) = wire.claim_check() {
            types.shift_remove(check);
        }
        let (key, record) = key_record(contract, written);
        types.insert(key.clone(), record);
        let locked = entry.lock.as_ref().map_or(&[][..], |lock| &lock.revisions);
        Self { contract, written, wire, types, key, locked }
    }

    /// Whether some field is left out. Such types can be read and never written.
    pub fn is_narrowed(&self) -> bool {
        matches!(self.wire, Cow::Owned(_))
    }

    /// The lock's other Avro schemas of `record`, by fingerprint, where a message with that framing can name one.
    ///
    /// Only a fingerprint can be looked up in the lock, since each registry has its own ids. A key's schema never changes.
    pub fn earlier_writers(&self, record: &str, framing: Framing) -> BTreeMap<u64, String> {
        let mut writers = BTreeMap::new();
        if framing != Framing::SingleObject || record == self.key {
            return writers;
        }
        let is_value = record == self.wire.value;
        for revision in self.locked {
            let wire = Wire::new(revision);
            // A body's record is renamed with its field, so any earlier body may be this one's.
            let bodies = wire.bodies.iter().map(|body| &body.record).filter(|_| !is_value);
            for record in bodies.chain(is_value.then_some(&wire.value)) {
                let schema = avro::schema(&wire, record);
                writers.insert(avro::fingerprint(&schema), schema.to_string());
            }
        }
        writers.remove(&avro::fingerprint(&avro::schema(self.written, record)));
        writers
    }
}

/// The record of `key_format: schema` serves for text keys too. Its enums are strings, which suits a key: two unknown
/// symbols must not become one default.
fn key_record(contract: &Contract, wire: &Wire) -> (String, Definition) {
    let (name, mut record) = match &wire.key {
        Some(name) => (name.clone(), wire.types[name].clone()),
        None => wire.key_record(contract),
    };
    record.description = Some(format!("The key of the messages of `{}`.", contract.name));
    if let Shape::Record { fields } = &mut record.shape {
        for (field, source) in fields.iter_mut().zip(contract.key_fields()) {
            (field.pii, field.description) = (source.pii, source.description.clone());
        }
    }
    (name, record)
}
