//! What `docs --public` may show of a contract: nothing from a time when only its owner could read it.

use eventpact_model::format::Wire;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::Contract;
use std::collections::HashSet;

pub fn shows(revision: &Contract) -> bool {
    !revision.is_owner_only()
}

/// The contract without its lock and mapping. Protobuf reserves the names of removed members, so one that no public
/// revision had keeps only its number.
pub fn without_private_names(entry: &Entry) -> Entry {
    let locked = entry.lock.iter().flat_map(|lock| lock.revisions.iter());
    let types = locked.filter(|revision| shows(revision)).flat_map(|revision| &revision.types);
    let public: HashSet<_> = types
        .flat_map(|(name, definition)| definition.members().into_iter().map(move |it| (name, it)))
        .collect();
    let mut contract = entry.contract.clone();
    for (name, definition) in &mut contract.types {
        for removed in &mut definition.reserved {
            if !public.contains(&(name, (&removed.name, removed.number))) {
                removed.name = format!("removed_{}", removed.number);
            }
        }
    }
    Entry { wire: Wire::new(&contract), contract, lock: None, source: None, ..entry.clone() }
}
