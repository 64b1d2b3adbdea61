//! What the back ends besides Rust's share. A [`Module`] decides what a consumer's code must read, and a [`Language`]
//! only spells it.
//!
//! No compatibility promise covers this crate: use the `eventpact` command.

pub mod docs;
mod module;
pub mod names;
mod template;

pub use module::{Avro, Encoding, Module, Protobuf, Root};
pub use template::Template;

use eventpact_model::Generated;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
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

pub fn files(languages: &[&Language], entries: &[&Entry], found: &mut Diagnostics) -> Generated {
    let mut modules = Vec::new();
    for entry in entries.iter().filter(|_| !languages.is_empty()) {
        match Module::new(entry) {
            Ok(module) => modules.push(module),
            Err(error) => {
                let message = format!("cannot describe `{}`: {error}", entry.contract.reference());
                let error = Diagnostic::error("internal-error", message);
                found.push(error.help("this is a fault in eventpact"));
            }
        }
    }
    let of = |language: &&Language| {
        let (folder, files) = (language.name, (language.files)(&modules).into_iter());
        files.map(move |(path, text)| (format!("{folder}/{path}"), text))
    };
    languages.iter().filter(|_| !modules.is_empty()).flat_map(of).collect()
}
