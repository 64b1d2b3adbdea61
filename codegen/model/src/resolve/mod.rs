//! Resolves a project's declarations and locks into the [`Model`], reporting every error in one run.

mod adoption;
mod constraints;
mod contract;
mod model;
mod numbers;
mod ownership;
mod scalar;
mod structure;
#[cfg(test)]
pub(crate) mod tests;
mod types;
mod value;

pub use model::*;
pub use numbers::unlocked_members;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::lock::Locks;
use crate::schema::{Contract, Reference};
use crate::syntax::{DeclaredContract, DeclaredType, Settings};
use foldhash::{HashMap, HashMapExt};

/// A project's files, as written.
#[derive(Clone, Debug)]
pub struct Declared {
    pub settings: Settings,
    pub contracts: Vec<DeclaredContract>,
    pub shared_types: Vec<DeclaredType>,
    pub examples: Vec<crate::syntax::Examples>,
    /// False if a file could not be read at all, so that what seems to be missing may be in it.
    pub complete: bool,
}

/// `ready` needs no resolving: the imported contracts, and own ones that are left out of `declared`.
pub fn resolve(
    declared: Declared,
    mut locks: Locks,
    ready: Vec<Entry>,
    diagnostics: &mut Diagnostics,
) -> Model {
    let Declared { settings, contracts, shared_types, examples, complete } = declared;
    if settings.namespace.is_none() && !contracts.is_empty() {
        let error = Diagnostic::error("missing-key", "a project with contracts needs `namespace`")
            .at(&settings.span);
        diagnostics.push(error.help("add one, such as `namespace: com.example.shop`"));
    }
    let shared = types::resolve(&shared_types, None, diagnostics);
    let (mut entries, mut broken) = (ready, Vec::new());
    for entry in entries.iter().filter(|entry| !entry.imported) {
        locks.remove(&entry.contract.reference());
    }
    let reference = |declared: &DeclaredContract| Reference {
        name: declared.name.value.clone(),
        version: declared.version,
    };
    let own_locks = Vec::from_iter(contracts.iter().map(|it| locks.remove(&reference(it))));
    let resolved =
        crate::parallel::map(contracts.into_iter().zip(own_locks), |(declared, lock)| {
            let (reference, mut own) = (reference(&declared), Diagnostics::default());
            let entry = own.about(&reference, |found| {
                contract::resolve(declared, &settings, &shared, lock, found).map(Box::new)
            });
            (entry, reference.name, own)
        });
    entries.reserve_exact(resolved.len());
    for (entry, name, own) in resolved {
        diagnostics.extend(own.into_sorted());
        match entry {
            Some(entry) => entries.push(*entry),
            None => broken.push(name),
        }
    }
    entries.sort_by_cached_key(|entry| entry.contract.reference());
    entries.dedup_by(|second, first| {
        let twice = first.contract.reference() == second.contract.reference();
        if twice {
            let help = if first.imported && first.contract.namespace != second.contract.namespace {
                "list what the project reads under `consumes`, and put the namespace before this name"
            } else {
                "rename one, or give the newer one the next `version`"
            };
            diagnostics.push(
                clash(
                    first,
                    second,
                    "contract",
                    format!("`{}` is declared twice", first.contract.reference()),
                )
                .help(help),
            );
        }
        twice
    });
    check_distinct(&entries, diagnostics);
    let orphans = if complete { locks.into_values().collect() } else { Vec::new() };
    let (declarations, copies) = Default::default();
    Model { settings, entries, broken, complete, orphans, examples, declarations, copies }
}

fn clash(first: &Entry, second: &Entry, key: &str, message: String) -> Diagnostic {
    fn place<'a>(entry: &'a Entry, key: &str) -> Option<&'a crate::diagnostic::Span> {
        entry.contract.origin(key).or(entry.lock.as_ref().and_then(|lock| lock.origin.0.as_ref()))
    }
    Diagnostic::error("duplicate-name", message)
        .at(place(second, key))
        .related(place(first, key), "also here")
        .contract(second.contract.reference())
}

fn check_distinct(entries: &[Entry], diagnostics: &mut Diagnostics) {
    let mut claim = |key: &str,
                     name: &dyn Fn(&Contract) -> Option<String>,
                     what: &str,
                     help: &str| {
        let mut taken = HashMap::with_capacity(entries.len());
        for entry in entries {
            if let Some(first) = name(&entry.contract).and_then(|name| taken.insert(name, entry)) {
                let (a, b) = (first.contract.reference(), entry.contract.reference());
                diagnostics.push(
                    clash(first, entry, key, format!("`{a}` and `{b}` share {what}")).help(help),
                );
            }
        }
    };
    claim(
        "topic",
        // Kafka takes `.` and `_` for the same, and some file systems do so with letter case.
        &|contract| {
            Some(contract.topic.to_lowercase().replace('_', ".")).filter(|topic| !topic.is_empty())
        },
        "a topic",
        "give each a topic that differs in more than case, `.` and `_`; deltas that need a common order are branches of one union",
    );
    claim(
        "registry",
        &|contract| contract.registry.subject.clone(),
        "a subject",
        "give each its own subject",
    );
}
