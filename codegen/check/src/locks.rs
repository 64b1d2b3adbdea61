//! Decides which history counts, the project's lock files or its base's, and whether the files are up to date.

use super::{Base, rules};
use eventpact_model::diagnostic::{Diagnostic, Severity};
use eventpact_model::lock::{Lock, Locks};
use eventpact_model::resolve;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Contract, Format, Shape, Status};
use std::sync::Arc;

const RUN_LOCK: &str = "run `eventpact lock`, and commit the result";

/// The history that contracts are resolved on: the project's own lock where it continues the base's, else the base's.
/// A contract that the base never locked starts with its state there.
pub fn history(own: &Locks, base: Base) -> Locks {
    let unlocked = base.model.into_iter().flat_map(Model::own).filter(|it| it.lock.is_none());
    let mut locks = base.locks.clone();
    for entry in unlocked {
        let reference = entry.contract.reference();
        if base.entry(&reference).is_some() {
            locks.entry(reference).or_insert_with(|| Lock::extended(None, &entry.contract));
        }
    }
    let continued = own.iter().filter(|(reference, lock)| {
        base.locks.get(reference).is_none_or(|released| continues(lock, released))
    });
    locks.append(
        &mut continued.map(|(reference, lock)| (reference.clone(), lock.clone())).collect(),
    );
    locks
}

pub fn continues(lock: &Lock, released: &Lock) -> bool {
    Arc::ptr_eq(&lock.revisions, &released.revisions)
        || lock.revisions.starts_with(&released.revisions)
}

/// For the gate. `damaged` says that a lock file could not be read, which explains one that seems to be missing.
pub fn for_check(model: &Model, own: &Locks, base: Option<Base>, damaged: bool) -> Vec<Diagnostic> {
    let released = base.map(|base| base.locks);
    let mut found = Vec::new();
    for (reference, released) in released.into_iter().flatten() {
        let entry = model.get(reference);
        let (change, at) = match own.get(reference) {
            Some(lock) if continues(lock, released) => continue,
            Some(lock) => ("does not continue the base's", lock.origin.0.as_ref()),
            None if damaged || (entry.is_none() && released.newest().status != Status::Retired) => {
                continue;
            }
            None => (
                "was deleted",
                entry
                    .and_then(|entry| entry.contract.origin("contract"))
                    .or(released.origin.0.as_ref()),
            ),
        };
        let error = Diagnostic::error(
            rules::lock_rewritten::RULE.id,
            format!("the lock of `{reference}` {change}"),
        );
        found.push(
            error.at(at).contract(reference).help(
                "run `eventpact lock --against BASE`, which rebuilds it on the base's history",
            ),
        );
    }
    for lock in model
        .orphans
        .iter()
        .filter(|lock| base.is_some_and(|base| base.released(&lock.newest().reference()).is_none()))
    {
        let reference = lock.newest().reference();
        let error = Diagnostic::error(
            rules::lock_stale::RULE.id,
            format!("`{reference}` has a lock and no contract"),
        );
        found.push(
            error
                .at(&lock.origin)
                .contract(reference)
                .help("it was never released, so remove this file"),
        );
    }
    let judged = |entry: &&Entry| {
        let reference = entry.contract.reference();
        match (own.get(&reference), released.and_then(|locks| locks.get(&reference))) {
            (Some(lock), Some(released)) => continues(lock, released),
            (lock, released) => released.is_none() && (lock.is_some() || !damaged),
        }
    };
    let entries: Vec<(&Entry, Option<&Lock>)> = model
        .own()
        .filter(judged)
        .map(|entry| (entry, own.get(&entry.contract.reference())))
        .collect();
    found.extend(behind(model, &entries, own.is_empty(), Severity::Error));
    found
}

/// For a command whose output is usable, but provisional, without a current lock.
pub fn warnings(model: &Model) -> Vec<Diagnostic> {
    let entries: Vec<_> = model.own().map(|entry| (entry, entry.lock.as_ref())).collect();
    behind(model, &entries, entries.iter().all(|(_, lock)| lock.is_none()), Severity::Warning)
}

/// A program that is built may be shipped, so its Protobuf numbers must be final.
pub fn for_build(model: &Model, generated: &[&Entry]) -> Vec<Diagnostic> {
    let mut found = warnings(model);
    for entry in generated.iter().filter(|entry| {
        entry.contract.format == Format::Protobuf && entry.contract.status != Status::Draft
    }) {
        let history = entry.lock.as_ref().map_or(&[][..], |lock| &lock.revisions);
        if let Some((name, origin)) = resolve::unlocked_members(&entry.contract, history).first() {
            let message = format!(
                "`{name}` has no locked Protobuf number, so another branch could give its number another meaning"
            );
            let error = Diagnostic::error(rules::lock_stale::RULE.id, message)
                .at(*origin)
                .contract(entry.contract.reference());
            found.push(error.help(format!(
                "{RUN_LOCK}; or write `status: draft` while nobody reads the contract"
            )));
        }
    }
    found
}

fn behind(
    model: &Model,
    entries: &[(&Entry, Option<&Lock>)],
    never_locked: bool,
    severity: Severity,
) -> Vec<Diagnostic> {
    let mut promising = entries
        .iter()
        .filter(|(entry, _)| entry.complete && entry.contract.status != Status::Draft)
        .peekable();
    if never_locked {
        let warning = Diagnostic::warning(
            rules::lock_missing::RULE.id,
            "the project has no lock, so its Protobuf numbers are provisional",
        );
        return promising
            .peek()
            .map(|_| warning.at(&model.settings.span).help(RUN_LOCK))
            .into_iter()
            .collect();
    }
    let stale = |(entry, lock): &(&Entry, Option<&Lock>)| {
        let (contract, reference) = (&entry.contract, entry.contract.reference());
        // Every contract has a `.proto`, which a command that only warns goes on to write.
        let matters = contract.format == Format::Protobuf || severity == Severity::Warning;
        let provisional = if matters { ", so new Protobuf numbers are provisional" } else { "" };
        let (severity, message) = match lock.map(Lock::newest) {
            Some(locked) if locked == contract => return None,
            Some(locked) if undocumented(locked) == undocumented(contract) => {
                (Severity::Warning, format!("the lock of `{reference}` has older descriptions"))
            }
            Some(_) => {
                (severity, format!("`{reference}` has changed since it was locked{provisional}"))
            }
            None => (severity, format!("`{reference}` is not locked{provisional}")),
        };
        Some(
            Diagnostic::new(severity, rules::lock_stale::RULE.id, message)
                .at(contract.origin("contract"))
                .contract(reference)
                .help(RUN_LOCK),
        )
    };
    promising.filter_map(stale).collect()
}

fn undocumented(contract: &Contract) -> Contract {
    let mut contract = contract.clone();
    for definition in contract.types.values_mut() {
        definition.description = None;
        match &mut definition.shape {
            Shape::Record { fields } => {
                fields.iter_mut().for_each(|field| field.description = None)
            }
            Shape::Union { branches } => {
                branches.iter_mut().for_each(|branch| branch.description = None)
            }
            Shape::Enum { .. } => {}
        }
    }
    contract
}
