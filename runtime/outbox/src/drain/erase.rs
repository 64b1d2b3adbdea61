//! Removes what deleted rows have left behind: their claim-check bodies, and their keys where those are marked `pii`.

use super::installed::{Contract, Installation};
use super::session::{Access, Row, Session, blob};
use super::{Error, Result};
use crate::database::Database;

/// Which of a contract's keys to erase.
#[derive(Clone, Copy, Debug)]
pub struct Erasure {
    /// Only those whose last event has a lower sequence.
    pub below: i64,
    /// On PostgreSQL, only those whose last event precedes this transaction.
    pub horizon: Option<i64>,
    /// The keys go too, and not only their bodies.
    pub keys: bool,
    /// The contract is not installed any more, so keys that were never deleted count too.
    pub retired: bool,
}

/// One chunk of an erasure. Call again with `resume` until that is `None`.
#[derive(Debug, Default)]
pub struct Erased {
    pub resume: Option<String>,
    pub keys: u64,
    pub bodies: u64,
}

pub async fn erase(
    database: &Database,
    name: &str,
    what: Erasure,
    after: Option<&str>,
    batch: u32,
) -> Result<Erased> {
    let mut session = Session::begin(database, Access::Write).await?;
    Installation::lock(&mut session).await?;
    let (prefix, engine) = (database.schema(), session.engine);
    let own = format!("contract = {}", engine.text(name));
    let gone = match what.retired {
        true => format!("NOT EXISTS (SELECT 1 FROM {prefix}_contracts WHERE {own})"),
        false => "hash IS NULL".into(),
    };
    let later = match after.map(hex::decode).transpose() {
        Ok(after) => after.map_or("1 = 1".into(), |hash| format!("key_hash > {}", blob(&hash))),
        Err(_) => {
            return Err(Error::refused(format!("that is not a position among the keys of {name}")));
        }
    };
    let hash = |row: &Row| row[0].bytes().unwrap_or_default().to_vec();
    let sql = format!(
        "SELECT key_hash FROM {prefix}_state WHERE {own} AND {later} AND {gone} ORDER BY key_hash LIMIT {batch}"
    );
    let chunk = Vec::from_iter(session.rows(sql).await?.iter().map(hash));
    let resume = chunk.get(batch as usize - 1).map(hex::encode);
    let mut erased = Erased { resume, ..Erased::default() };

    // A row that is locked belongs to an application which is writing that key, and must not wait for this.
    let unlocked = engine.pick("FOR UPDATE SKIP LOCKED", "");
    let listed = |hashes: &[Vec<u8>]| {
        hashes.iter().fold("key_hash IN (NULL".to_owned(), |list, it| list + ", " + &blob(it)) + ")"
    };
    // A key with a `source` still has a row, which a filter leaves out or which is in quarantine.
    let sql = format!(
        "SELECT key_hash, source IS NULL FROM {prefix}_state \
         WHERE {own} AND {} AND {gone} AND `sequence` < {} {unlocked}",
        listed(&chunk),
        what.below
    );
    let rows = session.rows(sql).await?;
    let sql = format!(
        "SELECT key_hash, uri FROM {prefix}_claim_bodies WHERE {own} AND {} AND uri NOT LIKE '%.avsc' {unlocked}",
        listed(&Vec::from_iter(rows.iter().map(hash)))
    );
    for body in session.rows(sql).await? {
        let of_key = format!("key_hash = {}", blob(&hash(&body)));
        session.delete("claim_bodies", &of_key, "uri", &[engine.text(&body[1].string())]).await?;
        erased.bodies += 1;
    }
    // An append-only stream has no delete to send again.
    let is_needless = what.keys
        || Contract::find(&mut session, name).await?.is_some_and(|it| it.inserts.is_some());
    let keys = rows.iter().filter(|row| what.retired || is_needless && row[1].number() == Some(1));
    let keys = Vec::from_iter(keys.map(|row| blob(&hash(row))));
    session.delete("state", &own, "key_hash", &keys).await?;
    erased.keys = keys.len() as u64;
    session.commit().await?;
    Ok(erased)
}
