//! What a database says is installed: its layout, its contracts and their registry ids.

use super::{Fault, Operations, Result};
use crate::database::Row;
use eventpact_wire::stored::{LAYOUT, Stamp};
use serde::Serialize;
use std::collections::HashMap;

pub const OLD_LAYOUT: &str = "an earlier release installed the outbox; run `eventpact db install`";

/// One installed contract.
#[derive(Clone, Default, Serialize)]
pub struct Installed {
    /// `name@version`
    pub contract: String,
    /// `None` unless it is filled from tables.
    pub capture: Option<String>,
    pub id: Option<i64>,
    pub key_id: Option<i64>,
    /// Which of `id` and `key_id` its framing needs and lacks.
    pub unbound: Vec<&'static str>,
    /// `None` if this release cannot read it.
    #[serde(skip)]
    pub stamp: Option<Stamp>,
    /// The digests that the ids are bound to.
    #[serde(skip)]
    pub value_schema: Option<String>,
    #[serde(skip)]
    pub key_schema: Option<String>,
    #[serde(skip)]
    pub has_bodies: bool,
}

impl Installed {
    /// From the name, capture, stamp, the two schemas, their ids and the claim checks' URI.
    pub(super) fn read(row: &Row) -> Self {
        let (value_schema, key_schema) = (row[3].text(), row[4].text());
        let (id, key_id) = (row[5].number(), row[6].number());
        let ids = [("id", &value_schema, id), ("key_id", &key_schema, key_id)];
        let lacking = ids.into_iter().filter(|(_, schema, id)| schema.is_some() && id.is_none());
        Self {
            contract: row[0].string(),
            capture: row[1].text(),
            id,
            key_id,
            unbound: lacking.map(|(name, ..)| name).collect(),
            stamp: serde_json::from_str(&row[2].string()).ok(),
            value_schema,
            key_schema,
            has_bodies: row[7].bytes().is_some(),
        }
    }
}

impl dyn Operations {
    pub async fn is_installed(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM @schema@.installation";
        Ok(self.has_tables().await? && !self.database().query(sql, &[]).await?.is_empty())
    }

    /// Fails unless the owner's outbox is installed.
    pub async fn installed(&self) -> Result<Vec<Installed>> {
        if !self.is_installed().await? {
            return Err(Fault::refused(
                "the outbox is not installed in this database; run `eventpact db install`",
            ));
        }
        self.contracts().await
    }

    /// Whether an earlier release installed the outbox, which must be installed.
    pub async fn has_old_layout(&self) -> Result<bool> {
        let row = self.database().row("SELECT i.layout FROM @schema@.installation i", &[]).await?;
        Ok(row[0].required::<i64>()? < LAYOUT)
    }

    /// Fails unless the owner's outbox is installed, in this release's layout.
    pub async fn require_upgraded(&self) -> Result {
        self.installed().await?;
        if self.has_old_layout().await? { Err(Fault::refused(OLD_LAYOUT)) } else { Ok(()) }
    }

    /// By contract, each schema's digest with its registry id.
    pub async fn bindings(&self) -> Result<HashMap<String, Vec<(String, i64)>>> {
        let sql = "SELECT b.contract, b.schema, b.id FROM @schema@.bindings b";
        let mut bindings = HashMap::<_, Vec<_>>::new();
        for row in self.database().query(sql, &[]).await? {
            let binding = (row[1].string(), row[2].required()?);
            bindings.entry(row[0].string()).or_default().push(binding);
        }
        Ok(bindings)
    }

    /// Binds each id to the schema with its digest, and returns whether that replaced another id.
    pub async fn bind_all(&self, contract: &str, ids: &[(String, u32)]) -> Result<bool> {
        // A borrowed id was never this schema's, so its own corrects nothing.
        let is_own = if self.has_old_layout().await? { "" } else { "AND b.lender IS NULL" };
        let sql = format!(
            "SELECT 1 FROM @schema@.bindings b WHERE b.contract = $1 AND b.schema = $2 AND b.id <> $3 {is_own}"
        );
        let mut replaces = false;
        for (digest, id) in ids {
            let parameters = [contract.into(), digest.as_str().into(), (*id).into()];
            replaces |= !self.database().query(&sql, &parameters).await?.is_empty();
        }
        if replaces {
            // The first layout does not record which id its events carry.
            self.require_upgraded().await?;
        }
        for (digest, id) in ids {
            self.bind(contract, digest, *id).await?;
        }
        Ok(replaces)
    }

    /// Each contract for which `expression`, over its row `c` of the table `contracts`, is not null, with that value.
    pub async fn evaluate(&self, expression: &str) -> Result<Vec<(String, String)>> {
        let sql = format!(
            "SELECT c.contract, {expression} FROM @schema@.contracts c ORDER BY c.contract"
        );
        let rows = self.database().query(&sql, &[]).await?;
        Ok(rows.iter().filter_map(|row| Some((row[0].string(), row[1].text()?))).collect())
    }
}
