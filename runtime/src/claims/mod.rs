//! Stores and fetches the bodies of claim checks, in object stores and in an outbox's database.
//!
//! A body is looked up by its contract and its hash, and only in the stores that your program configured. The URI in an
//! event is never used as an address.

mod collection;
#[cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]
mod database;
#[cfg(feature = "object-store")]
mod objects;
mod store;

pub use collection::{Collected, Collection};
#[cfg(feature = "object-store")]
pub use object_store;

use crate::claim_check::stored::Name;
use crate::revisions::Revisions;
use crate::{ClaimBody, ClaimCheck, Error, ErrorKind, Event};
use eventpact_wire::Result;
use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use store::Store;

/// The most that an Avro body's schema may take.
const MAX_SCHEMA_BYTES: u64 = 16 << 20;

/// A client for the stores that hold the bodies of claim checks. Clones share the stores.
#[derive(Clone, Debug)]
pub struct Claims {
    stores: Vec<Store>,
    max_bytes: u64,
    revisions: Arc<Mutex<HashMap<TypeId, Arc<Revisions>>>>,
}

impl Claims {
    /// Creates a client with no stores. Add at least one before you use it.
    pub fn new() -> Self {
        Self { stores: Vec::new(), max_bytes: 256 << 20, revisions: Arc::default() }
    }

    /// Adds an object store, such as a folder or a bucket. Stores are searched in the order that they were added.
    #[cfg(feature = "object-store")]
    #[must_use]
    pub fn objects(mut self, store: Arc<dyn object_store::ObjectStore>) -> Self {
        self.stores.push(Store::Objects(objects::Objects(store)));
        self
    }

    /// Adds an outbox's database. `schema` is its `database.outbox.schema`, which is `eventpact` by default.
    #[cfg(any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite"))]
    #[must_use]
    pub fn database(mut self, pool: impl Into<crate::outbox::Pool>, schema: &str) -> Self {
        self.stores.push(Store::Database(database::Database::new(pool.into(), schema)));
        self
    }

    /// Sets the maximum size of a body to store or fetch, in bytes. The default is 256 MiB.
    #[must_use]
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Validates a body and puts it into the first object store. Await this before you send its event.
    ///
    /// To store a body in a database instead, add a [`Row::body`](crate::outbox::Row::body) in the event's transaction.
    #[cfg(feature = "object-store")]
    pub async fn store<B: ClaimBody>(&self, body: &B) -> Result<ClaimCheck<B>> {
        let (objects, mut bytes) = (self.first_objects()?, Vec::new());
        let check = ClaimCheck::encode_body(body, &mut bytes)?;
        self.allowed_size(&check)?;
        if let Some((name, schema)) = crate::claim_check::stored::schema_of::<B>() {
            objects.put_once(&name, schema.into()).await?;
        }
        objects.put(&Name::body(B::URI_PREFIX, check.sha256())?, bytes).await?;
        Ok(check)
    }

    /// Fetches and decodes the body as it was when the event was written, from the first store that has an intact copy.
    pub async fn fetch<B: ClaimBody + 'static>(&self, check: &ClaimCheck<B>) -> Result<B> {
        let (name, size) = (Name::body(B::URI_PREFIX, check.sha256())?, self.allowed_size(check)?);
        let mut fault = None;
        for store in &self.stores {
            let found = match store.get(&name, size).await {
                Ok(Some(bytes)) => self.decode(check, &bytes, store).await,
                Ok(None) => continue,
                Err(error) => Err(error),
            };
            match found {
                // An outage is what to report, since a second try can mend it.
                Err(error) if fault.is_none() || error.kind() == ErrorKind::Unavailable => {
                    fault = Some(error)
                }
                Err(_) => {}
                body => return body,
            }
        }
        Err(fault.unwrap_or_else(|| {
            let message =
                format!("no store has {name}, or this account is not among `access.readers`");
            Error::new(ErrorKind::MissingBody, message)
        }))
    }

    /// Copies the bodies of `E` from each database to the first object store, skipping those that are already there.
    /// Returns the number of bodies copied.
    #[cfg(all(
        feature = "object-store",
        any(feature = "sqlx-postgres", feature = "sqlx-mysql", feature = "sqlx-sqlite")
    ))]
    pub async fn copy_to_objects<E: Event>(&self) -> Result<u64> {
        let (objects, prefix, mut copied) = (self.first_objects()?, claim_uri::<E>()?, 0);
        for store in &self.stores {
            let Store::Database(database) = store else { continue };
            let mut names = database.list(prefix, None).await?;
            // A body is of no use before its schema is there.
            names.sort_by_key(|name| name.hash().is_some());
            for name in names {
                if !objects.has(&name).await?
                    && let Some(bytes) = database.get_own(&name).await?
                {
                    objects.put(&name, bytes).await?;
                    copied += u64::from(name.hash().is_some());
                }
            }
        }
        Ok(copied)
    }

    /// Starts a garbage collection of the bodies of `E` that no event refers to.
    ///
    /// Bodies that were stored within the last `grace` are kept. Make `grace` longer than the longest time that an
    /// event can take to get from its writer to the topic.
    pub async fn collection<E: Event>(&self, grace: Duration) -> Result<Collection> {
        Collection::start(self.stores.clone(), claim_uri::<E>()?, grace).await
    }

    async fn decode<B: ClaimBody + 'static>(
        &self,
        check: &ClaimCheck<B>,
        bytes: &[u8],
        store: &Store,
    ) -> Result<B> {
        let revisions = {
            let mut all = self.revisions.lock().unwrap_or_else(PoisonError::into_inner);
            all.entry(TypeId::of::<B>()).or_default().clone()
        };
        let schema = |name| async move { store.get(&name, MAX_SCHEMA_BYTES).await };
        check.decode_stored(bytes, &revisions, schema).await
    }

    fn allowed_size<B>(&self, check: &ClaimCheck<B>) -> Result<u64> {
        u64::try_from(check.size()).ok().filter(|size| *size <= self.max_bytes).ok_or_else(|| {
            let message = format!(
                "the body has {} bytes, and `max_bytes` is {}",
                check.size(),
                self.max_bytes
            );
            Error::new(ErrorKind::TooLarge, message)
        })
    }

    #[cfg(feature = "object-store")]
    fn first_objects(&self) -> Result<&objects::Objects> {
        let objects = self.stores.iter().find_map(|store| match store {
            Store::Objects(objects) => Some(objects),
            #[allow(unreachable_patterns, reason = "a database needs its feature")]
            _ => None,
        });
        objects.ok_or_else(|| Error::invalid("no object store is configured"))
    }
}

impl Default for Claims {
    fn default() -> Self {
        Self::new()
    }
}

fn claim_uri<E: Event>() -> Result<&'static str> {
    E::ROUTE.claim_uri.ok_or_else(|| Error::invalid("the contract has no claim check"))
}
