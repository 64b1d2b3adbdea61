//! What a base takes from its branch, so that a file which both have is only read a second time.
//!
//! A contract is resolved from its file, its lock, the settings and the shared types. Where all of those have the same
//! text, the base takes the branch's entry. Everything that follows is done for each side: joins, mappings, consumers
//! and checks. Nothing is kept from one run to the next.

use crate::files::Read;
use eventpact_model::diagnostic::{SourceFile, Span};
use eventpact_model::lock::{self, Lock, Locks};
use eventpact_model::resolve::{Declared, Entry, Model};
use foldhash::HashMap;
use std::sync::Arc;

/// By default there is nothing to take.
#[derive(Default)]
pub(crate) struct Unchanged<'a> {
    /// By the name of its file.
    locks: HashMap<String, &'a Lock>,
    /// By the text of its file.
    entries: HashMap<&'a str, &'a Entry>,
    surroundings: Surroundings,
}

/// The files that every contract is resolved with: the settings, and then the shared types.
#[derive(Clone, Default)]
pub(crate) struct Surroundings(Vec<Arc<SourceFile>>);

impl Surroundings {
    pub fn of(declared: &Declared) -> Self {
        let types = declared.shared_types.iter().map(|ty| &ty.name.span);
        let spans = [&declared.settings.span].into_iter().chain(types);
        let mut files = Vec::from_iter(spans.map(Span::file).cloned());
        files.dedup_by(|a, b| Arc::ptr_eq(a, b));
        Self(files)
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|file| &file.text)
    }
}

impl<'a> Unchanged<'a> {
    /// `model` was resolved on `locks` without an error, which the base would have to report too.
    pub fn of(model: &'a Model, locks: &'a Locks, surroundings: Surroundings) -> Self {
        let file =
            |entry: &'a Entry| Some((&*entry.contract.origin("contract")?.file().text, entry));
        Self {
            locks: locks.iter().map(|(reference, it)| (lock::file_name(reference), it)).collect(),
            entries: model.own().filter_map(file).collect(),
            surroundings,
        }
    }

    pub fn lock(&self, name: &str, file: &Arc<SourceFile>) -> Read<Lock> {
        let has_its_text = |at: &Span| at.file().text == file.text;
        match self.locks.get(name) {
            Some(&lock) if lock.origin.0.as_ref().is_some_and(has_its_text) => Ok(lock.clone()),
            _ => Lock::parse(file),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The branch's entry for a file with this text. It holds only if it [`fits`](Self::fits).
    pub fn entry(&self, file: &SourceFile) -> Option<&'a Entry> {
        self.entries.get(&*file.text).copied()
    }

    /// Whether the entries that were `taken` hold among these settings, shared types and locks.
    pub fn fits(&self, taken: &[Entry], declared: &Declared, locks: &Locks) -> bool {
        let has_its_lock =
            |it: &Entry| Lock::is_same(it.lock.as_ref(), locks.get(&it.contract.reference()));
        taken.is_empty()
            || self.surroundings.texts().eq(Surroundings::of(declared).texts())
                && taken.iter().all(has_its_lock)
    }
}
