//! Finds or verifies one chunk of a contract's keys on MySQL, MariaDB or SQLite, in one transaction.
//!
//! First come the keys that were published (`s:` and a key's hash), then the rows of the table (`t:` and a mark).

use super::installed::{self, Contract, Installation};
use super::reading::{Reader, Target};
use super::session::{Access, Engine, Session, blob};
use super::{Error, Result, catalog, inserts, marks, queue, routes};
use crate::database::Database;
use std::collections::{HashMap, HashSet};

/// With a longer queue, any difference counts as pending.
const MARKS_FOLLOWED: u32 = 10_000;

/// The position that passes over the published keys.
pub(super) const FIRST_ROW: &str = "t:";

/// One chunk of a backfill. Call again with `resume` until that is `None`.
#[derive(Debug, Default)]
pub struct Backfilled {
    pub resume: Option<String>,
    /// Rows of the root table that this chunk passed.
    pub rows: u64,
    pub written: u64,
}

/// One chunk of a comparison. Call again with `resume` until that is `None`.
#[derive(Debug, Default)]
pub struct Verified {
    pub resume: Option<String>,
    /// Rows of the root table that this chunk passed.
    pub rows: u64,
    pub drift: Vec<(String, Drift)>,
    /// Keys that differ while the queue holds changes that may explain it.
    pub pending: u64,
    /// The queue leads to too many keys to tell, so any difference counted as pending.
    pub unexplained: bool,
    /// Keys that are in quarantine, and so are not compared. PostgreSQL leaves them out uncounted.
    pub quarantined: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    /// The tables have the key, and the stream does not.
    Missing,
    /// The last event differs from the tables.
    Stale,
    /// The stream has the key, and the tables do not.
    Extra,
}

pub(super) struct Chunk {
    pub targets: Vec<Target>,
    /// Zero for published keys.
    pub rows: u64,
    pub resume: Option<String>,
}

pub(super) async fn next(
    session: &mut Session,
    contract: &Contract,
    after: Option<&str>,
    batch: u32,
) -> Result<Chunk> {
    let invalid =
        || Error::refused(format!("that is not a position among the keys of {}", contract.name));
    let after = match after.unwrap_or("s:").split_at_checked(2) {
        Some(("s:", hash)) => {
            let hash = hex::decode(hash).map_err(|_| invalid())?;
            let chunk = published(session, contract, after.map(|_| &hash[..]), batch).await?;
            if !chunk.targets.is_empty() {
                return Ok(chunk);
            }
            None
        }
        Some(("t:", mark)) => Some(mark).filter(|mark| !mark.is_empty()),
        _ => return Err(invalid()),
    };
    let (root, columns) = (&contract.plan.root, contract.plan.key_columns());
    let (condition, order) = marks::after(session.engine, &columns, after).ok_or_else(invalid)?;
    // SQLite's mark of a misplaced real lacks digits, so it would be no position.
    let selected = session.engine.pick(&root.mark, &order);
    let sql = format!("SELECT {selected} {}{condition} ORDER BY {order} LIMIT {batch}", root.rows);
    let found: Vec<String> = match session.engine {
        Engine::Mysql => session.texts(sql).await?,
        Engine::Sqlite => session.rows(sql).await?.iter().map(|row| marks::print(row)).collect(),
    };
    let mut targets: Vec<Target> = Vec::new();
    let mut places = HashMap::new();
    for mark in &found {
        let key = contract.key_of(&marks::parse(mark).ok_or_else(invalid)?);
        let place = *places.entry(key.clone()).or_insert(targets.len());
        if place == targets.len() {
            targets.push(Target { key, ..Target::default() });
        }
        targets[place].sources.insert(mark.clone());
    }
    let resume = found.get(batch as usize - 1).map(|last| format!("t:{last}"));
    Ok(Chunk { targets, rows: found.len() as u64, resume })
}

async fn published(
    session: &mut Session,
    contract: &Contract,
    after: Option<&[u8]>,
    batch: u32,
) -> Result<Chunk> {
    let later = after.map_or("1 = 1".into(), |hash| format!("key_hash > {}", blob(hash)));
    let sql = format!(
        "SELECT `key` FROM {}_state WHERE {} AND {later} \
         AND (source IS NOT NULL OR hash IS NOT NULL OR {}) ORDER BY key_hash LIMIT {batch}",
        session.prefix,
        contract.own,
        contract.has_detour()
    );
    let keys = session.texts(sql).await?;
    let last = keys.get(batch as usize - 1);
    let resume =
        last.map_or(FIRST_ROW.into(), |last| format!("s:{}", hex::encode(contract.key_hash(last))));
    Ok(Chunk {
        targets: routes::of_keys(session, contract, keys).await?,
        rows: 0,
        resume: Some(resume),
    })
}

async fn snapshot(database: &Database, name: &str) -> Result<(Session, Contract)> {
    let mut session = Session::begin(database, Access::Snapshot).await?;
    let contract = readable(&mut session, name).await?;
    Ok((session, contract))
}

/// Fails unless the tables still fit the contract.
pub(super) async fn readable(session: &mut Session, name: &str) -> Result<Contract> {
    Installation::read(session).await?.ok_or_else(|| installed::absent(session))?.current()?;
    let contract = Contract::read(session, name).await?;
    match catalog::stuck(session, &contract).await? {
        Some(stuck) => Err(Error::refused(stuck.problem(name))),
        None => Ok(contract),
    }
}

/// The rows of a contract's root table.
pub async fn count_rows(database: &Database, name: &str) -> Result<u64> {
    let (mut session, contract) = snapshot(database, name).await?;
    let rows = session.rows(format!("SELECT count(*) {}1 = 1", contract.plan.root.rows)).await?;
    Ok(rows.first().and_then(|row| row[0].number()).unwrap_or(0))
}

/// The tables, the published states and the queue are read as of one moment.
pub async fn verify(
    database: &Database,
    name: &str,
    after: Option<&str>,
    batch: u32,
) -> Result<Verified> {
    let (mut session, contract) = snapshot(database, name).await?;
    let Chunk { targets, rows, resume } = next(&mut session, &contract, after, batch).await?;
    let mut verified = Verified { resume, rows, ..Verified::default() };
    if let Some(stream) = inserts::Stream::of(&contract) {
        if rows > 0 {
            stream.verify(&mut session, targets, &mut verified).await?;
        }
        session.commit().await?;
        return Ok(verified);
    }
    let mut reader = Reader::new(&contract, targets);
    while let Some(readings) = reader.next(&mut session).await? {
        // A published key that still has a row is compared among the rows.
        for reading in readings.into_iter().filter(|reading| rows > 0 || reading.source.is_none()) {
            let drift = match (&reading.now, &reading.was.hash) {
                (Ok(None), _) => Drift::Extra,
                (_, None) => Drift::Missing,
                _ => Drift::Stale,
            };
            if reading.was.quarantined {
                verified.quarantined += 1;
            } else if !reading.is_current() {
                verified.drift.push((reading.target.key, drift));
            }
        }
    }
    if !verified.drift.is_empty() {
        let marks = queue::marks(&mut session, &contract, "1 = 1", MARKS_FOLLOWED).await?;
        let reached =
            routes::follow(&mut session, &contract, &marks, MARKS_FOLLOWED as usize).await?;
        let complete = marks.len() < MARKS_FOLLOWED as usize && reached.overflows.is_empty();
        let queued: HashSet<String> =
            reached.targets.into_iter().map(|target| target.key).collect();
        let differing = verified.drift.len();
        verified.drift.retain(|(key, _)| complete && !queued.contains(key));
        verified.pending = (differing - verified.drift.len()) as u64;
        verified.unexplained = !complete;
    }
    session.commit().await?;
    Ok(verified)
}
