//! An outbox's database as a store of bodies.

use super::store::Cutoff;
use crate::claim_check::stored::{Name, unavailable};
use crate::outbox::Pool;
use eventpact_outbox::{bodies, database};
use eventpact_wire::Result;
use std::time::Duration;

#[derive(Clone)]
pub struct Database(database::Database);

fn age(cutoff: Cutoff) -> Duration {
    cutoff.0.elapsed().unwrap_or_default()
}

impl Database {
    pub fn new(pool: Pool, schema: &str) -> Self {
        Self(database::Database::new(pool, schema))
    }

    pub async fn get(&self, name: &Name, limit: u64) -> Result<Option<Vec<u8>>> {
        bodies::read(&self.0, &name.to_string(), limit.saturating_add(1)).await.map_err(unavailable)
    }

    pub async fn get_own(&self, name: &Name) -> Result<Option<Vec<u8>>> {
        bodies::read_as_owner(&self.0, &name.to_string()).await.map_err(unavailable)
    }

    pub async fn list(&self, prefix: &'static str, old: Option<Cutoff>) -> Result<Vec<Name>> {
        let uris = bodies::list(&self.0, prefix, old.map(age)).await.map_err(unavailable)?;
        Ok(uris.iter().filter_map(|uri| Name::parse(prefix, uri.strip_prefix(prefix)?)).collect())
    }

    pub async fn unsent(
        &self,
        prefix: &'static str,
        each: &mut (dyn FnMut(&[u8]) + Send),
    ) -> Result {
        bodies::unsent(&self.0, prefix, each).await.map_err(unavailable)
    }

    pub async fn remove(&self, name: &Name, cutoff: Cutoff) -> Result<bool> {
        bodies::remove(&self.0, &name.to_string(), age(cutoff)).await.map_err(unavailable)
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
