//! What the back ends besides Rust's share. A [`Module`] decides what a consumer's code must read, and a [`Language`]
//! only spells it.
//!
//! No compatibility promise covers this crate: use the `eventpact` command.

pub mod docs;
mod module;
pub mod names;
mod template;

pub use module::{Avro, Encoding, Module, Root};
pub use template::Template;

use eventpact_model::Generated;
use eventpact_model::resolve::Entry;

pub struct Language {
    /// Its word in `--lang`, and its folder in the output.
    pub name: &'static str,
    pub title: &'static str,
    /// The files below that folder. The modules are in the order of their names and versions, and there is at least one.
    pub files: fn(&[Module]) -> Generated,
    /// A few lines that decode one message, for the catalog.
    pub snippet: fn(&Module) -> String,
}

impl Language {
    /// Its folder, or nothing if there is no contract.
    pub fn generate(&self, entries: &[&Entry]) -> Generated {
        if entries.is_empty() {
            return Generated::new();
        }
        let files = (self.files)(&Vec::from_iter(entries.iter().map(|entry| Module::new(entry))));
        files.into_iter().map(|(path, text)| (format!("{}/{path}", self.name), text)).collect()
    }
}
