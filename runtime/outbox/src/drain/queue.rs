//! Turns one batch of marks from the queue of MySQL, MariaDB or SQLite into events.
//!
//! Drains take turns, and each reads a key after it has seen the key's mark. So a key's last event follows its last
//! change: one that a drain cannot see yet has a mark that it cannot see either, and does not delete.

use super::catalog::{self, Lookout};
use super::installed::{self, BOUND, Contract, Installation};
use super::publish::publish;
use super::reading::Context;
use super::routes::{self, Mark, Overflow};
use super::session::{Access, Row, Session};
use super::sweeps::{Stored, Sweeper};
use super::{Drained, Result, inserts};
use crate::database::Database;

/// One batch of each contract: its marks, and then a chunk of its sweep if no more marks are waiting.
pub async fn step(database: &Database, batch: u32, lookout: &mut Lookout) -> Result<Drained> {
    lookout.look_if_due(database).await?;
    let mut drained = Drained::default();
    for name in waiting(database).await? {
        if lookout.stuck.contains(&name) {
            continue;
        }
        let mut session = Session::begin(database, Access::Write).await?;
        let installation = Installation::lock(&mut session).await?;
        let Some(contract) = Contract::find(&mut session, &name).await?.filter(|c| c.bound) else {
            continue;
        };
        if !catalog::admits(&mut session, &contract).await? {
            lookout.stuck.insert(name);
        } else if take(&mut session, &installation, &contract, batch, &mut drained).await?
            && installation.finished
            && let Some(sweep) = Stored::read(&mut session, &contract).await?
            && sweep.by == Sweeper::Drain
        {
            let (keys, done) = sweep.advance(&mut session, &installation, &contract, batch).await?;
            drained.handled += keys;
            drained.written += done.written;
        }
        session.commit().await?;
    }
    Ok(drained)
}

/// Handles one batch of marks, and returns whether those were all.
async fn take(
    session: &mut Session,
    installation: &Installation,
    contract: &Contract,
    batch: u32,
    drained: &mut Drained,
) -> Result<bool> {
    if let Some(stream) = inserts::Stream::of(contract) {
        return stream.take(session, installation, batch, drained).await;
    }
    let known: Vec<String> =
        routes::known(contract).iter().map(|route| session.engine.text(route)).collect();
    let is_known = format!("route IN ({})", known.join(", "));
    // During an upgrade, other routes are those of the plan that is about to be stored.
    let wanted = if installation.finished { "1 = 1" } else { &is_known };
    let marks = marks(session, contract, wanted, batch).await?;
    if marks.is_empty() {
        return Ok(true);
    }
    let reached = routes::follow(session, contract, &marks, batch as usize).await?;
    let is_all = marks.len() < batch as usize && reached.overflows.is_empty();
    drained.handled += remove(session, contract, marks).await?;
    // One pass over every key serves all the marks that ask for it.
    let mut merging = reached.everything;
    while merging {
        let marks = self::marks(session, contract, &format!("NOT {is_known}"), 10_000).await?;
        merging = marks.len() == 10_000;
        drained.handled += remove(session, contract, marks).await?;
    }
    for overflow in &reached.overflows {
        add(session, contract, overflow).await?;
    }
    drained.written += publish(session, installation, contract, reached.targets).await?;
    // The epoch that this may have started is not among the contract's, so a sweep must read it again first.
    Ok(is_all && contract.is_in_last_epoch())
}

/// The contracts that have their ids, and marks or a sweep. An idle drain takes no lock.
async fn waiting(database: &Database) -> Result<Vec<String>> {
    let mut session = Session::begin(database, Access::Snapshot).await?;
    let (prefix, from) = (database.schema(), installed::with_ids(database.schema()));
    let sql = format!(
        "SELECT s.stamp, s.resume, c.contract, c.capture IS NOT NULL AND {BOUND}, \
         (SELECT 1 FROM {prefix}_queue q WHERE q.contract = c.contract LIMIT 1), \
         (SELECT count(installed_at) FROM {prefix}_installation) \
         {from} LEFT JOIN {prefix}_backfills s ON s.contract = c.contract ORDER BY c.contract"
    );
    let rows = match session.rows(sql).await {
        Err(error) if error.is_missing_table() => Vec::new(),
        rows => rows?,
    };
    // A dump of the schema alone has the tables, with nothing in them.
    if rows.is_empty() && Installation::read(&mut session).await?.is_none() {
        return Err(installed::absent(&session));
    }
    session.commit().await?;
    let is_due = |row: &&Row| {
        let [is_ready, has_marks, finished] = [3, 4, 5].map(|cell| row[cell].number() == Some(1));
        let sweeps = row[0].bytes().is_some() && Stored::parse(row).by == Sweeper::Drain;
        is_ready && (has_marks || sweeps && finished)
    };
    Ok(rows.iter().filter(is_due).map(|row| row[2].string()).collect())
}

/// The oldest that meet a condition.
pub async fn marks(
    session: &mut Session,
    contract: &Contract,
    wanted: &str,
    limit: u32,
) -> Result<Vec<Mark>> {
    let sql = format!(
        "SELECT id, route, value, reason, traceparent, marked_at FROM {}_queue \
         WHERE {} AND {wanted} ORDER BY id LIMIT {limit}",
        session.prefix, contract.own
    );
    let mark = |row: Row| Mark {
        id: row[0].string(),
        route: row[1].string(),
        value: row[2].text(),
        context: Context {
            reason: row[3].text().filter(|reason| !reason.is_empty()),
            traceparent: row[4].text(),
        },
        marked_at: row[5].string(),
    };
    Ok(session.rows(sql).await?.into_iter().map(mark).collect())
}

/// By exact id: a lower one can still commit.
pub async fn remove(session: &mut Session, contract: &Contract, marks: Vec<Mark>) -> Result<u64> {
    let ids: Vec<String> = marks.into_iter().map(|mark| mark.id).collect();
    session.delete("queue", &contract.own, "id", &ids).await?;
    Ok(ids.len() as u64)
}

async fn add(session: &mut Session, contract: &Contract, overflow: &Overflow) -> Result {
    let (engine, Overflow { route, values, context }) = (session.engine, overflow);
    let text =
        |text: &Option<String>| text.as_ref().map_or("NULL".into(), |text| engine.text(text));
    let sql = format!(
        "INSERT INTO {}_queue (id, contract, route, value, reason, traceparent) \
         SELECT {}, {}, {}, v, {}, {} FROM ({values}) found",
        session.prefix,
        engine.pick("uuid_short()", "NULL"),
        engine.text(&contract.name),
        engine.text(route),
        text(&context.reason),
        text(&context.traceparent),
    );
    session.execute(sql).await
}
