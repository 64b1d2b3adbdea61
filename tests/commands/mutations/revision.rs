//! Takes a contract's YAML and the revision before it, and returns it compiled, without touching the disk.

use super::reader;
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_model::format::{Wire, descriptor};
use eventpact_model::lock::Lock;
use eventpact_model::resolve::{Declared, Model, resolve};
use eventpact_model::schema::Contract;
use eventpact_model::syntax;
use eventpact_model::syntax::{Document, Settings, yaml};
use eventpact_tests::Scratch;
use eventpact_wire::dynamic::{Codec, Part};
use serde_json::Value;
use std::cell::OnceCell;
use std::sync::LazyLock;

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let (file, found) = (SourceFile::new("", Scratch::SETTINGS), &mut Diagnostics::default());
    syntax::settings(&yaml::parse(&file, found).unwrap(), found).unwrap()
});

pub struct Revision {
    pub yaml: String,
    pub model: Model,
    pub schemas: reader::Schemas,
    codec: OnceCell<Codec>,
}

impl Revision {
    /// `None` if the contract is invalid, or has the types of the one before.
    pub fn new(yaml: String, before: Option<&Self>) -> Option<Self> {
        let found = &mut Diagnostics::default();
        let root = yaml::parse(&SourceFile::new("subject.yaml", &yaml), found)?;
        let Document::Contract(contract) = syntax::document(&root, found)? else { return None };
        let declared = Declared {
            settings: SETTINGS.clone(),
            contracts: vec![*contract],
            shared_types: Vec::new(),
            examples: Vec::new(),
            complete: true,
        };
        let lock = before.map(|before| {
            let earlier = before.model.entries[0].lock.as_ref();
            (before.contract().reference(), Lock::extended(earlier, before.contract()))
        });
        let model = resolve(declared, lock.into_iter().collect(), Vec::new(), found);
        let revision = Self { yaml, model, schemas: Default::default(), codec: OnceCell::new() };
        let is_new = |before: &Self| before.contract().types != revision.contract().types;
        (found.errors() == 0 && before.is_none_or(is_new)).then_some(revision)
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
