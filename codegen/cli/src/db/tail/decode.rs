//! Decodes keys and values into JSON with the revision that wrote them, and hides fields that are marked `pii`.

use crate::db::output::HIDDEN;
use anyhow::{Context, Result, bail};
use eventpact_model::format::{SchemaDigests, Wire, descriptor};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Field, Format, Shape, Type};
use eventpact_wire::dynamic::avro::RecordNames;
use eventpact_wire::dynamic::{Codec, Part};
use serde_json::Value;

/// Every revision of one contract.
pub struct Decoder<'a> {
    /// The contract as it is now, then its lock from the newest back.
    revisions: Vec<Revision<'a>>,
    show_pii: bool,
}

struct Revision<'a> {
    contract: &'a Contract,
    wire: Wire,
    codec: Codec,
    digest: Option<String>,
}

impl<'a> Decoder<'a> {
    pub fn new(entry: &'a Entry, show_pii: bool) -> Result<Self> {
        let locked = entry.lock.iter().flat_map(|lock| lock.revisions.iter().rev());
        let revision = |contract| {
            let wire = Wire::new(contract);
            let codec = Codec::new(&descriptor(contract, &wire))?;
            Ok(Revision { digest: SchemaDigests::of(contract, &wire).value, contract, wire, codec })
        };
        let all = [&entry.contract].into_iter().chain(locked.filter(|old| **old != entry.contract));
        Ok(Self { revisions: all.map(revision).collect::<Result<_>>()?, show_pii })
    }

    /// No revision may change the key.
    pub fn key(&self, message: &[u8]) -> Result<Value> {
        let Revision { codec, contract, .. } = &self.revisions[0];
        let mut key = codec.decode(Part::Key, codec.unframe(Part::Key, message)?.1)?;
        for field in contract.key_fields().into_iter().filter(|field| field.pii && !self.show_pii) {
            key[&field.name] = HIDDEN.into();
        }
        Ok(key)
    }

    /// As a consumer of today's revision reads it, or else as it was written. `bound` has the schemas' registry ids.
    pub fn value(&self, message: &[u8], bound: &[(String, i64)]) -> Result<Value> {
        let (writers, body) = self.writers(message, bound)?;
        let as_written = |writer: &&'_ Revision| {
            let event = writer.codec.decode(Part::Value, body).ok()?;
            Some(self.shown(writer, event))
        };
        match self.resolved(writers[0], body) {
            Ok(event) => Ok(self.shown(&self.revisions[0], event)),
            Err(error) => writers.iter().find_map(as_written).context(error),
        }
    }

    /// Only as a consumer of today's revision reads it, and with nothing hidden.
    #[cfg(feature = "relay")]
    pub fn read(&self, message: &[u8], bound: &[(String, i64)]) -> Option<Value> {
        let (writers, body) = self.writers(message, bound).ok()?;
        self.resolved(writers[0], body).ok()
    }

    /// Checks today's constraints.
    #[cfg(feature = "relay")]
    pub fn validate(&self, event: &Value) -> eventpact_wire::Result {
        self.revisions[0].codec.validate(Part::Value, event)
    }

    /// `None` unless the contract's framing has one, and the value has that framing.
    pub fn registry_id(&self, message: &[u8]) -> Option<i64> {
        let [0, a, b, c, d, ..] = *message else { return None };
        let id = u32::from_be_bytes([a, b, c, d]).into();
        self.revisions[0].codec.needs_schema_id(Part::Value).then_some(id)
    }

    fn resolved(&self, writer: &Revision, body: &[u8]) -> eventpact_wire::Result<Value> {
        let written = (&writer.codec, Part::Value);
        self.revisions[0].codec.decode_from(Part::Value, written, RecordNames::Ignored, body)
    }

    /// The revisions that may have written a value, of which there is at least one, and its bytes after the framing.
    fn writers<'m>(
        &self,
        message: &'m [u8],
        bound: &[(String, i64)],
    ) -> Result<(Vec<&Revision<'a>>, &'m [u8])> {
        let now = &self.revisions[0];
        let (fingerprint, body) = now.codec.unframe(Part::Value, message)?;
        let id = self.registry_id(message);
        let wrote = |revision: &&Revision| match (fingerprint, id) {
            (Some(_), _) => revision.codec.fingerprint(Part::Value) == fingerprint,
            // The other formats name their fields, so any revision can try them.
            _ if now.contract.format != Format::Avro => true,
            _ if !now.codec.needs_schema_id(Part::Value) => true,
            _ => bound.iter().any(|(digest, known)| {
                Some(*known) == id && revision.digest.as_ref() == Some(digest)
            }),
        };
        let writers: Vec<&Revision> = self.revisions.iter().filter(wrote).collect();
        if writers.is_empty() {
            let schema = match (id, fingerprint) {
                (Some(id), _) => format!("registry id {id}"),
                (_, Some(fingerprint)) => format!("fingerprint {fingerprint:016x}"),
                _ => "schema of that GUID".into(),
            };
            bail!("no revision in this project's lock has the {schema}; update the checkout");
        }
        Ok((writers, body))
    }

    fn shown(&self, revision: &Revision, mut event: Value) -> Value {
        if !self.show_pii {
            self.hide(revision, &Type::Named(revision.wire.value.clone()), &mut event);
        }
        event
    }

    fn hide(&self, revision: &Revision, ty: &Type, value: &mut Value) {
        match (ty, value) {
            (Type::Optional(ty), value) => self.hide(revision, ty, value),
            (Type::List(ty), Value::Array(items)) => {
                items.iter_mut().for_each(|item| self.hide(revision, ty, item))
            }
            (Type::Map(ty), Value::Object(map)) => {
                map.values_mut().for_each(|item| self.hide(revision, ty, item))
            }
            (Type::Named(name), Value::Object(members)) => match &revision.wire.types[name].shape {
                Shape::Record { fields } => {
                    for field in fields {
                        match members.get_mut(&field.name) {
                            Some(member) if self.is_pii(revision, field) => *member = HIDDEN.into(),
                            Some(member) => self.hide(revision, &field.ty, member),
                            None => {}
                        }
                    }
                }
                Shape::Union { branches } => {
                    for branch in branches {
                        if let Some(member) = members.get_mut(&branch.name) {
                            self.hide(revision, &branch.ty, member);
                        }
                    }
                }
                Shape::Enum { .. } => {}
            },
            _ => {}
        }
    }

    /// A field of an old revision may have been marked since, under any name of its record.
    fn is_pii(&self, revision: &Revision, field: &Field) -> bool {
        let later = self.revisions.iter().take_while(|later| !std::ptr::eq(*later, revision));
        let mut fields =
            later.flat_map(|later| later.wire.types.values()).flat_map(|ty| ty.fields());
        field.pii
            || fields
                .any(|it| it.pii && (it.name == field.name || it.aliases.contains(&field.name)))
    }
}
