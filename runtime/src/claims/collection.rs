//! Garbage collection: removes the bodies that no event in the topic refers to.
//!
//! Only the topic knows what it retains: compaction and retention both run late, by no fixed time.

use super::store::{Cutoff, Store};
use crate::Error;
use crate::claim_check::stored::{Hash, Name, is_digit};
use eventpact_wire::Result;
use std::collections::HashSet;
use std::time::{Duration, SystemTime};

/// A garbage collection in progress. Call [`keep`](Self::keep) for every message in the topic, from its first offset,
/// and then call [`finish`](Self::finish).
#[must_use]
pub struct Collection {
    stores: Vec<Store>,
    prefix: &'static str,
    cutoff: Cutoff,
    named: HashSet<Hash>,
    shown: bool,
}

/// The result of a garbage collection, summed over all stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collected {
    /// The number of bodies that were removed.
    pub removed: u64,
    /// The number of bodies that can still be fetched.
    pub kept: u64,
}

/// Every format writes a URI's hash as plain text, so this needs no schema, and reads events of any revision.
fn hashes(bytes: &[u8]) -> impl Iterator<Item = Hash> {
    let after_slash = bytes.windows(65).filter(|window| window[0] == b'/');
    after_slash
        .filter(|window| window[1..].iter().all(is_digit))
        .filter_map(|window| window[1..].try_into().ok())
}

impl Collection {
    pub(super) async fn start(
        stores: Vec<Store>,
        prefix: &'static str,
        grace: Duration,
    ) -> Result<Self> {
        let cutoff = SystemTime::now().checked_sub(grace).unwrap_or(SystemTime::UNIX_EPOCH);
        let mut named = HashSet::new();
        // Before the topic is read, so that an event on its way there is seen in one of the two.
        for store in &stores {
            store.unsent(prefix, &mut |payload| named.extend(hashes(payload))).await?;
        }
        Ok(Self { stores, prefix, cutoff: Cutoff(cutoff), named, shown: false })
    }

    /// Keeps the bodies that this message's value refers to.
    pub fn keep(&mut self, value: Option<&[u8]>) {
        self.shown = true;
        self.named.extend(hashes(value.unwrap_or_default()));
    }

    /// Removes the bodies that no message refers to and that are older than the grace period.
    ///
    /// Fails if [`keep`](Self::keep) was never called, so reading the wrong topic cannot delete every body.
    pub async fn finish(mut self) -> Result<Collected> {
        if !self.shown {
            return Err(Error::invalid(
                "the collection got no message from `keep()`, so nothing was removed; check that you read the right topic",
            ));
        }
        let mut old = Vec::new();
        let mut collected = Collected::default();
        for store in &self.stores {
            let bodies =
                |names: Vec<Name>| names.into_iter().filter_map(|name| Some((name.hash()?, name)));
            let all = store.list(self.prefix, None).await?;
            let own: Vec<_> = bodies(store.list(self.prefix, Some(self.cutoff)).await?).collect();
            let is_old: HashSet<Hash> = own.iter().map(|(hash, _)| *hash).collect();
            for (hash, _) in bodies(all) {
                collected.kept += 1;
                self.named.extend(Some(hash).filter(|hash| !is_old.contains(hash)));
            }
            old.extend(own.into_iter().map(|(hash, name)| (store, hash, name)));
        }
        if old.iter().any(|(_, hash, _)| !self.named.contains(hash)) {
            self.named = self.with_nested().await?;
        }
        for (store, _, name) in old.iter().filter(|(_, hash, _)| !self.named.contains(hash)) {
            collected.removed += u64::from(store.remove(name, self.cutoff).await?);
        }
        Ok(Collected { kept: collected.kept.saturating_sub(collected.removed), ..collected })
    }

    /// A body can hold claim checks of its own.
    async fn with_nested(&self) -> Result<HashSet<Hash>> {
        let (mut named, mut pending) =
            (self.named.clone(), Vec::from_iter(self.named.iter().copied()));
        while let Some(hash) = pending.pop() {
            let name = Name::body(self.prefix, &String::from_utf8_lossy(&hash))?;
            for store in &self.stores {
                if let Some(body) = store.get_own(&name).await? {
                    pending.extend(hashes(&body).filter(|inner| named.insert(*inner)));
                    break;
                }
            }
        }
        Ok(named)
    }
}

impl std::fmt::Debug for Collection {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Collection").field("named", &self.named.len()).finish_non_exhaustive()
    }
}
