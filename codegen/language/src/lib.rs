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

use eventpact_model::resolve::Entry;
use eventpact_model::schema::Contract;

/// A module for each contract, made only when its turn comes, since a large project's do not all fit in memory.
pub type Modules<'a, 'm> = dyn Iterator<Item = Module<'m>> + 'a;
/// Takes a file's path and its text.
pub type Output<'a> = dyn FnMut(String, String) + 'a;

pub struct Language {
    /// Its word in `--lang`, and its folder in the output.
    pub name: &'static str,
    pub title: &'static str,
    /// Writes the files below that folder. The contracts are in the order of their names and versions, and there is at least one.
    pub files: fn(&[&Contract], &mut Modules, &mut Output),
    /// A few lines that decode one message, for the catalog.
    pub snippet: fn(&Module) -> String,
}

impl Language {
    /// Writes its folder, or nothing if there is no contract.
    pub fn generate(&self, entries: &[&Entry], out: &mut Output) {
        if !entries.is_empty() {
            (self.files)(
                &Vec::from_iter(entries.iter().map(|entry| &entry.contract)),
                &mut entries.iter().map(|entry| Module::new(entry)),
                &mut |path, text| out(format!("{}/{path}", self.name), text),
            );
        }
    }
}
