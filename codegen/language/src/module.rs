//! One version of a contract, with every decision made that does not depend on the language.

use eventpact_model::format::protobuf::{File, Package};
use eventpact_model::format::{Reading, Subjects, avro};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Format, Framing};
use prost::Message;
use protox::file::{FileResolver, GoogleFileResolver};
use std::collections::BTreeMap;

pub struct Module<'a> {
    reading: Reading<'a>,
    /// Present if the format is Protobuf.
    pub protobuf: Option<Protobuf>,
    /// The value's subject, where a registry is searched for a fingerprint.
    pub subject: Option<String>,
}

impl<'a> std::ops::Deref for Module<'a> {
    type Target = Reading<'a>;

    fn deref(&self) -> &Reading<'a> {
        &self.reading
    }
}

pub struct Protobuf {
    /// The messages of the types that are read.
    pub package: Package,
    /// Its files as a `FileDescriptorSet`, each after those that it imports. They include `timestamp.proto` if it is used.
    pub descriptors: Vec<u8>,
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
    /// The message's full name.
    Protobuf(String),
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
    pub fn new(entry: &'a Entry) -> Result<Self, Box<protox::Error>> {
        let reading = Reading::new(entry);
        let package =
            (entry.contract.format == Format::Protobuf).then(|| Package::new(&reading.wire));
        let subject = Subjects::of(&entry.contract, &entry.wire).map(|subjects| subjects.value);
        Ok(Self { protobuf: package.map(Protobuf::new).transpose()?, subject, reading })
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

    /// The record that a `claim_check` field stands for.
    pub fn body_of(&self, holder: &str, field: &str) -> Option<&str> {
        let body = self.wire.bodies.iter().find(|it| it.holder == holder && it.field == field)?;
        Some(&body.record)
    }

    fn root<'r>(&self, record: &'r str, framing: Framing) -> Root<'r> {
        let encoding = match &self.protobuf {
            Some(Protobuf { package, .. }) => {
                Encoding::Protobuf(package.full_name(package.type_name(record)))
            }
            None if self.contract.format == Format::Json => Encoding::Json,
            None => {
                let today = avro::schema(self.written, record);
                let current = avro::fingerprint(&today);
                // A registry has its own ids, so only a fingerprint can be looked up in the lock.
                let writers = match framing == Framing::SingleObject && record != self.key {
                    true => self.writers(record),
                    false => BTreeMap::from([(current, today.to_string())]),
                };
                Encoding::Avro(Avro { reader: avro::schema(&self.wire, record), current, writers })
            }
        };
        Root { record, framing, encoding }
    }
}

impl Protobuf {
    fn new(package: Package) -> Result<Self, Box<protox::Error>> {
        let mut compiler =
            protox::Compiler::with_file_resolver(InMemory(package.files().cloned().collect()));
        compiler.include_imports(true).open_files(package.files().map(|file| &file.path))?;
        Ok(Self { descriptors: compiler.file_descriptor_set().encode_to_vec(), package })
    }
}

struct InMemory(Vec<File>);

impl FileResolver for InMemory {
    fn open_file(&self, name: &str) -> Result<protox::file::File, protox::Error> {
        match self.0.iter().find(|file| file.path == name) {
            Some(file) => protox::file::File::from_source(name, &file.text),
            None => GoogleFileResolver::new().open_file(name),
        }
    }
}
