//! One revision of a contract, with the codec that writes it and the schemas that other readers take.

use super::reader;
use eventpact_model::format::{Wire, descriptor};
use eventpact_model::resolve::Model;
use eventpact_model::schema::Contract;
use eventpact_tests::compiled;
use eventpact_wire::dynamic::{Codec, Part};
use serde_json::Value;
use std::cell::OnceCell;

pub struct Revision {
    pub yaml: String,
    pub model: Model,
    pub schemas: reader::Schemas,
    codec: OnceCell<Codec>,
}

impl Revision {
    /// `None` if the contract is invalid, or has the types of the one before.
    pub fn new(yaml: String, before: Option<&Self>) -> Option<Self> {
        let model = compiled(&yaml, before.map(|before| &before.model))?;
        Some(Self { yaml, model, schemas: Default::default(), codec: OnceCell::new() })
    }

    pub fn contract(&self) -> &Contract {
        &self.model.entries[0].contract
    }

    pub fn wire(&self) -> &Wire {
        &self.model.entries[0].wire
    }

    /// `record` is the message's value, or a claim check's body.
    pub fn encode(&self, record: &str, event: &Value) -> Vec<u8> {
        let codec = || Codec::new(&descriptor(self.contract(), self.wire())).unwrap();
        let part = if record == self.wire().value { Part::Value } else { Part::Body(record) };
        let bytes = self.codec.get_or_init(codec).encode(part, event);
        bytes.unwrap_or_else(|error| panic!("{error}: {event}\n{}", self.yaml))
    }
}
