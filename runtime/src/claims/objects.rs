//! Bodies in an object store, at `<package>/<hash>`.
//!
//! These stores cannot delete on a condition, and a writer may store an old body again at any moment. So a collection
//! first moves a body aside, where readers still find it, and only a later one deletes it.

use super::store::Cutoff;
use crate::claim_check::stored::{Name, unavailable};
use eventpact_wire::Result;
use futures_util::TryStreamExt;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

#[derive(Clone)]
pub struct Objects(pub Arc<dyn ObjectStore>);

fn folder(prefix: &str) -> &str {
    prefix.trim_start_matches("eventpact://")
}

/// Its place, and its place aside.
fn paths(name: &Name) -> [Path; 2] {
    ["", "collected/"].map(|aside| format!("{}{aside}{}", folder(name.prefix), name.rest).into())
}

fn unless_absent<T>(outcome: object_store::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        other => other.map(Some).map_err(unavailable),
    }
}

impl Objects {
    /// It overwrites, which renews the body's time.
    pub async fn put(&self, name: &Name, bytes: Vec<u8>) -> Result {
        self.0.put(&paths(name)[0], bytes.into()).await.map(drop).map_err(unavailable)
    }

    pub async fn put_once(&self, name: &Name, bytes: Vec<u8>) -> Result {
        if self.has(name).await? { Ok(()) } else { self.put(name, bytes).await }
    }

    pub async fn has(&self, name: &Name) -> Result<bool> {
        Ok(self.stored_at(&paths(name)[0]).await?.is_some())
    }

    pub async fn get(&self, name: &Name, limit: u64) -> Result<Option<Vec<u8>>> {
        for path in paths(name) {
            let Some(object) = unless_absent(self.0.get(&path).await)? else { continue };
            // No bytes fail the hash just as well, and the rest is never downloaded.
            let fits = object.meta.size <= limit;
            return Ok(Some(if fits {
                object.bytes().await.map_err(unavailable)?.into()
            } else {
                Vec::new()
            }));
        }
        Ok(None)
    }

    pub async fn get_own(&self, name: &Name) -> Result<Option<Vec<u8>>> {
        self.get(name, u64::MAX).await
    }

    /// A body that is in both places has the time of the one in its own, or of its move if it is only aside.
    pub async fn list(&self, prefix: &'static str, old: Option<Cutoff>) -> Result<Vec<Name>> {
        let mut times = BTreeMap::new();
        let mut listing = self.0.list(Some(&folder(prefix).into()));
        while let Some(object) = listing.try_next().await.map_err(unavailable)? {
            let Some(name) = object.location.filename().and_then(|file| Name::parse(prefix, file))
            else {
                continue;
            };
            let (time, [own, aside]) = (SystemTime::from(object.last_modified), paths(&name));
            if object.location == own {
                times.insert(name.rest, time);
            } else if object.location == aside {
                times.entry(name.rest).or_insert(time);
            }
        }
        let wanted =
            times.into_iter().filter(|(_, time)| old.is_none_or(|cutoff| *time < cutoff.0));
        Ok(wanted.map(|(rest, _)| Name { prefix, rest }).collect())
    }

    pub async fn unsent(&self, _: &str, _: &mut (dyn FnMut(&[u8]) + Send)) -> Result {
        Ok(())
    }

    pub async fn remove(&self, name: &Name, cutoff: Cutoff) -> Result<bool> {
        let [own, aside] = paths(name);
        match self.stored_at(&own).await? {
            Some(time) if time >= cutoff.0 => Ok(false),
            // A copy would keep the old time in a folder.
            Some(_) => {
                let Some(bytes) = self.get_own(name).await? else { return Ok(false) };
                self.0.put(&aside, bytes.into()).await.map_err(unavailable)?;
                unless_absent(self.0.delete(&own).await).map(|_| false)
            }
            None if self.stored_at(&aside).await?.is_some_and(|time| time < cutoff.0) => {
                unless_absent(self.0.delete(&aside).await).map(|_| true)
            }
            None => Ok(false),
        }
    }

    async fn stored_at(&self, path: &Path) -> Result<Option<SystemTime>> {
        Ok(unless_absent(self.0.head(path).await)?.map(|object| object.last_modified.into()))
    }
}

/// A store's own `Debug` can show its credentials.
impl std::fmt::Debug for Objects {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.0)
    }
}
