//! One version of a contract, with every decision made that does not depend on the language.

use eventpact_model::format::{Reading, Subjects, avro};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Format, Framing};
use std::collections::BTreeMap;

pub struct Module<'a> {
    reading: Reading<'a>,
    /// The value's subject, where a registry is searched for a fingerprint.
    pub subject: Option<String>,
}

impl<'a> std::ops::Deref for Module<'a> {
    type Target = Reading<'a>;

    fn deref(&self) -> &Reading<'a> {
        &self.reading
    }
}

/// A record that is decoded by itself: the value, the key or a claim check's body.
pub struct Root<'a> {
    /// In [`Reading::types`].
    pub record: &'a str,
    pub framing: Framing,
    pub encoding: Encoding,
}

pub enum Encoding {
    Avro(Avro),
    Protobuf,
    Json,
    /// A key under `key_format: text`.
    Text,
}

pub struct Avro {
    /// The schema of the record as it is read. It lacks the fields that the project does not consume.
    pub reader: serde_json::Value,
    /// The fingerprint of today's writer, which wrote any key and any message with no framing.
    pub current: u64,
    /// The schemas that need no registry, by fingerprint. They include today's.
    pub writers: BTreeMap<u64, String>,
}

impl<'a> Module<'a> {
    pub fn new(entry: &'a Entry) -> Self {
        let subject = Subjects::of(&entry.contract, &entry.wire).map(|subjects| subjects.value);
        Self { reading: Reading::new(entry), subject }
    }

    pub fn value(&self) -> Root<'_> {
        self.root(&self.wire.value, self.contract.framing)
    }

    pub fn key(&self) -> Root<'_> {
        match self.wire.key {
            Some(_) => self.root(&self.key, self.contract.framing),
            None => Root { record: &self.key, framing: Framing::None, encoding: Encoding::Text },
        }
    }

    /// In the order of the wire's `bodies`.
    pub fn bodies(&self) -> Vec<Root<'_>> {
        let is_avro = self.contract.format == Format::Avro;
        let framing = if is_avro { Framing::SingleObject } else { Framing::None };
        self.wire.bodies.iter().map(|body| self.root(&body.record, framing)).collect()
    }

    fn root<'r>(&self, record: &'r str, framing: Framing) -> Root<'r> {
        let encoding = match self.contract.format {
            Format::Protobuf => Encoding::Protobuf,
            Format::Json => Encoding::Json,
            Format::Avro => {
                let today = avro::schema(self.written, record);
                let current = avro::fingerprint(&today);
                let mut writers = self.earlier_writers(record, framing);
                writers.insert(current, today.to_string());
                Encoding::Avro(Avro { reader: avro::schema(&self.wire, record), current, writers })
            }
        };
        Root { record, framing, encoding }
    }
}
