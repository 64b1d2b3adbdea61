//! A sweep is a stored order to compare every key of a contract with the tables. Drains and `db backfill` share it.
//!
//! Its place moves in the transaction that writes a chunk's events. Whatever asks for another sweep starts it again.

use super::chunks::{self, Backfilled, Chunk};
use super::installed::{Contract, Installation, UNFINISHED};
use super::publish::publish;
use super::reading::NO_STATE;
use super::session::{Access, Cell, Row, Session, blob};
use super::{Error, Result, catalog, inserts};
use crate::database::Database;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A row of the table `backfills`. `install.sql` writes these too, so the serialised names are a stored format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stored {
    #[serde(skip)]
    pub cause: String,
    pub by: Sweeper,
    pub phase: Phase,
    pub started: bool,
    after: Option<String>,
    pub rows: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sweeper {
    #[default]
    Drain,
    /// It is held until `db backfill` starts it.
    Backfill,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// A resend first makes every published key stale.
    Forget,
    /// It then compares, like any sweep.
    Resend,
    #[default]
    Compare,
}

impl Stored {
    /// From its cause and its JSON. What cannot be read is a sweep from the start.
    pub fn parse(row: &[Cell]) -> Self {
        Self {
            cause: row[0].string(),
            ..serde_json::from_str(&row[1].string()).unwrap_or_default()
        }
    }

    pub(super) async fn read(session: &mut Session, contract: &Contract) -> Result<Option<Self>> {
        let (prefix, own) = (&session.prefix, &contract.own);
        let sql = format!("SELECT stamp, resume FROM {prefix}_backfills WHERE {own}");
        Ok(session.rows(sql).await?.first().map(|row| Self::parse(row)))
    }

    /// From the first key, in place of an earlier one. It stays held, and a resend that is owed stays owed.
    pub(super) fn anew(earlier: Option<&Self>, cause: &str, resend: bool) -> Self {
        let resend = resend || earlier.is_some_and(|it| it.phase == Phase::Forget);
        Self {
            cause: cause.into(),
            by: earlier.map(|it| it.by).unwrap_or_default(),
            phase: if resend { Phase::Forget } else { Phase::Compare },
            ..Self::default()
        }
    }

    pub(super) async fn save(&self, session: &mut Session, contract: &Contract) -> Result {
        let place = serde_json::to_string(self).map_err(|it| Error::refused(it.to_string()))?;
        let row = Row::from([&contract.name, &self.cause, &place].map(|it| it.as_str().into()));
        session.put("backfills", (&["contract"], &["stamp", "resume"]), vec![row]).await
    }

    /// Does the next chunk, and returns how many keys that took. The session must hold the installation's lock.
    pub(super) async fn advance(
        mut self,
        session: &mut Session,
        installation: &Installation,
        contract: &Contract,
        batch: u32,
    ) -> Result<(u64, Backfilled)> {
        self.started = true;
        if self.phase == Phase::Forget {
            let keys = self.forget(session, contract, batch).await?;
            if keys > 0 {
                self.save(session, contract).await?;
                return Ok((keys, Backfilled { resume: self.after, rows: 0, written: 0 }));
            }
            self.phase = Phase::Resend;
        }
        let Chunk { targets, rows, resume } =
            chunks::next(session, contract, self.after.as_deref(), batch).await?;
        let keys = targets.len() as u64;
        let written = match inserts::Stream::of(contract) {
            Some(stream) if rows > 0 => stream.catch_up(session, installation, targets).await?,
            Some(stream) => stream.review(session, installation, targets).await?,
            None => publish(session, installation, contract, targets).await?,
        };
        (self.after, self.rows) = (resume, self.rows + rows);
        match self.after {
            Some(_) => self.save(session, contract).await?,
            None => {
                let sql =
                    format!("DELETE FROM {}_backfills WHERE {}", session.prefix, contract.own);
                session.execute(sql).await?;
            }
        }
        Ok((keys, Backfilled { resume: self.after, rows, written }))
    }

    /// Deleted keys are made stale too, since a tombstone can be lost like any event.
    async fn forget(
        &mut self,
        session: &mut Session,
        contract: &Contract,
        batch: u32,
    ) -> Result<u64> {
        let (state, own) = (format!("{}_state", session.prefix), &contract.own);
        let later = match self.after.take().and_then(|hash| hex::decode(hash).ok()) {
            Some(hash) => format!("{own} AND key_hash > {}", blob(&hash)),
            None => own.clone(),
        };
        let sql =
            format!("SELECT key_hash FROM {state} WHERE {later} ORDER BY key_hash LIMIT {batch}");
        let keys = session.rows(sql).await?;
        if let Some(last) = keys.last().and_then(|row| row[0].bytes()) {
            let (none, end) = (blob(&NO_STATE), blob(last));
            let sql = format!(
                "UPDATE {state} SET hash = {none} WHERE {later} AND key_hash <= {end} AND `sequence` > 0"
            );
            session.execute(sql).await?;
            self.after = Some(hex::encode(last));
        }
        Ok(keys.len() as u64)
    }
}

/// Starts a sweep at the first key, in place of one that is owed or held.
pub async fn start(database: &Database, name: &str, resend: bool) -> Result {
    // What the catalog shows by now is covered by this sweep, and must not ask for another.
    catalog::look(database).await?;
    let mut session = Session::begin(database, Access::Write).await?;
    Installation::lock(&mut session).await?;
    let contract = Contract::read(&mut session, name).await?;
    let earlier = Stored::read(&mut session, &contract).await?;
    let cause = earlier.as_ref().map_or("a backfill began", |it| &it.cause);
    let sweep = Stored::anew(earlier.as_ref(), cause, resend);
    Stored { by: Sweeper::Drain, started: true, ..sweep }.save(&mut session, &contract).await?;
    session.commit().await
}

/// The next chunk, held or not. It takes turns with drains, so it is as correct as they are.
pub async fn advance(database: &Database, name: &str, batch: u32) -> Result<Backfilled> {
    loop {
        let mut session = Session::begin(database, Access::Write).await?;
        let installation = Installation::lock(&mut session).await?;
        if !installation.finished {
            if !Installation::is_running(&mut session).await? {
                return Err(Error::refused(UNFINISHED));
            }
            session.commit().await?;
            tokio::time::sleep(Duration::from_millis(250)).await;
            continue;
        }
        let contract = Contract::read(&mut session, name).await?;
        let done = match Stored::read(&mut session, &contract).await? {
            Some(sweep) if contract.bound && catalog::admits(&mut session, &contract).await? => {
                sweep.advance(&mut session, &installation, &contract, batch).await?.1
            }
            _ => Backfilled::default(),
        };
        session.commit().await?;
        return Ok(done);
    }
}
