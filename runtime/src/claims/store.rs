//! What each kind of store can do.

use crate::claim_check::stored::Name;
use eventpact_wire::Result;
use std::time::SystemTime;

/// What was stored before this time is old.
#[derive(Clone, Copy, Debug)]
pub struct Cutoff(pub SystemTime);

#[derive(Clone, Debug)]
pub enum Store {
    #[cfg(feature = "object-store")]
    Objects(super::objects::Objects),
    #[cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]
    Database(super::database::Database),
}

/// Both kinds have these methods.
macro_rules! either {
    ($store:expr, $method:ident($($argument:expr),*)) => {
        match $store {
            #[cfg(feature = "object-store")]
            Store::Objects(store) => store.$method($($argument),*).await,
            #[cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]
            Store::Database(store) => store.$method($($argument),*).await,
        }
    };
}

impl Store {
    /// As a reader. It takes no more than `limit` bytes and one.
    pub async fn get(&self, name: &Name, limit: u64) -> Result<Option<Vec<u8>>> {
        either!(self, get(name, limit))
    }

    /// As the store's owner.
    pub async fn get_own(&self, name: &Name) -> Result<Option<Vec<u8>>> {
        either!(self, get_own(name))
    }

    /// All of a contract's, or those that were last stored before a time.
    pub async fn list(&self, prefix: &'static str, old: Option<Cutoff>) -> Result<Vec<Name>> {
        either!(self, list(prefix, old))
    }

    /// Shows `each` the events that are written and may not be in their topic yet.
    pub async fn unsent(
        &self,
        prefix: &'static str,
        each: &mut (dyn FnMut(&[u8]) + Send),
    ) -> Result {
        either!(self, unsent(prefix, each))
    }

    /// Removes a body unless it was stored again since, and says whether it is gone.
    pub async fn remove(&self, name: &Name, cutoff: Cutoff) -> Result<bool> {
        either!(self, remove(name, cutoff))
    }
}
