//! What a consumer copies of a producer's repository: its locks, which are all that it has released.

use super::{Own, Summary, not_there, place, strictly};
use crate::copies::Released;
use crate::files::Read;
use crate::files::git::Remote;
use crate::imports;
use eventpact_model::lock::Lock;
use eventpact_model::resolve::Declared;
use eventpact_model::syntax::{Repository, Source};
use std::collections::HashSet;

pub fn read(remote: &Remote, repository: &Repository) -> Read<Released> {
    let path = place(remote, repository);
    let locks = strictly(|found| imports::locks_at(remote, &path, found))?;
    if locks.is_empty() {
        let help = "give the producer's project as `path`; it must have run `eventpact lock`, and committed the result";
        return Err(not_there("lock", remote, &path, help));
    }
    Ok(Released(locks))
}

/// Under `consumes`, only the contracts that the project reads matter. The others are there for when it names them.
pub fn summary(own: &Own, Released(locks): &Released) -> Summary {
    let (consumes, joined) = (&own.declared.settings.consumes, joined(&own.declared));
    let matters = |lock: &&Lock| {
        let contract = lock.newest();
        joined.contains(contract.name.as_str())
            || consumes.as_ref().is_none_or(|all| all.iter().any(|it| it.names(contract)))
    };
    let line = |lock: &Lock| {
        let words = format!("revision {}", lock.revisions.len());
        (lock.newest().reference().to_string(), (words, lock.to_text()))
    };
    locks.iter().filter(matters).map(line).collect()
}

/// The names of the contracts that the project's sources read as streams.
fn joined(declared: &Declared) -> HashSet<&str> {
    let mut names = HashSet::new();
    for contract in &declared.contracts {
        let Some(Source::Streams(source)) = &contract.source else { continue };
        let joins = source.joins.iter().map(|join| join.target.as_ref().unwrap_or(&join.alias));
        names.extend(joins.chain([&source.contract]).filter_map(|it| it.split('@').next()));
    }
    names
}
