//! Append-only streams on MySQL, MariaDB and SQLite: one event for each mark of an inserted row, in the queue's order.
//!
//! `images` builds events from what the trigger kept, `ledger` notes which rows have had theirs, and `sweep` finds the
//! rows that left no mark.

mod images;
mod ledger;
mod sweep;

use super::installed::{Contract, Installation};
use super::plan::Plan;
use super::reading::{Context, Target};
use super::routes::Mark;
use super::session::{Engine, Row, Session};
use super::sweeps::{Phase, Stored, Sweeper};
use super::{Drained, Result, marks, queue};
use eventpact_wire::dynamic::Codec;
use eventpact_wire::plan::inserts::{self, INSERTED, MOVED};
use ledger::Ledger;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The bytes of marks that one batch may hold.
const BATCH_BYTES: usize = 32 << 20;

/// The routes that say nothing about which rows exist: a key that an application names, and a cascade's precaution.
const IDLE: [&str; 3] = ["emit", "key", "sweep"];

/// What an append-only stream has besides its plan.
pub struct Inserts {
    stored: inserts::Inserts<Codec>,
    /// Its value names a required join that finds no row.
    unmatched: Option<Contract>,
}

impl Inserts {
    /// Reads the stored plan of either kind of stream.
    pub fn parse(engine: Engine, json: &str) -> serde_json::Result<(Plan, Option<Box<Self>>)> {
        if !json.starts_with(inserts::START) {
            return Ok((serde_json::from_str(json)?, None));
        }
        let inserts::Stored::<Codec> { inserts: mut stored, plan } = serde_json::from_str(json)?;
        let unmatched = stored.unmatched.take().map(|plan| Contract::bare(engine, *plan));
        Ok((plan, Some(Self { stored, unmatched }.into())))
    }
}

/// One inserted row. The quarantine stores these as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Insert {
    /// The text of its key in the table, and the mark of that.
    key: String,
    source: String,
    image: Option<String>,
    reason: Option<String>,
    traceparent: Option<String>,
    /// When its statement began, if a trigger has seen it.
    marked_at: String,
}

#[derive(Clone, Copy)]
pub struct Stream<'a> {
    contract: &'a Contract,
    inserts: &'a Inserts,
}

/// A row's key: its text and its mark.
type RowKey = (String, String);

/// What a batch of marks says.
#[derive(Default)]
struct Batch {
    inserts: Vec<Insert>,
    /// The old key and the new.
    moves: Vec<(RowKey, RowKey)>,
    /// Keys whose last mark says that their row may be gone.
    left: HashMap<String, String>,
    /// A trigger could not say what has changed.
    is_blind: bool,
}

impl<'a> Stream<'a> {
    /// `None` for a changelog.
    pub fn of(contract: &'a Contract) -> Option<Self> {
        contract.inserts.as_deref().map(|inserts| Self { contract, inserts })
    }

    fn row_key(self, mark: &str) -> Option<RowKey> {
        Some((self.contract.key_of(&marks::parse(mark)?), mark.into()))
    }

    /// Handles one batch of marks, and returns whether a sweep may go on.
    pub async fn take(
        self,
        session: &mut Session,
        installation: &Installation,
        batch: u32,
        drained: &mut Drained,
    ) -> Result<bool> {
        let contract = self.contract;
        let sweep = Stored::read(session, contract).await?;
        let mut ledger = Ledger::open(session, contract).await?;
        // New rows wait while a sweep publishes the older ones: the first, and a resend. Later sweeps seldom find a row,
        // and would hold up a large table's events for long.
        let is_ahead = |it: &Stored| {
            it.by == Sweeper::Drain && (!ledger.is_live || it.phase != Phase::Compare)
        };
        if sweep.as_ref().is_some_and(is_ahead) {
            // Its last chunk may be empty, and the drain must still come back for the marks.
            drained.handled += u64::from(installation.finished);
            return Ok(true);
        }
        let (marks, is_all) = self.oldest(session, installation, batch).await?;
        if marks.is_empty() {
            return Ok(true);
        }
        let named = marks.iter().flat_map(|mark| {
            let parts = mark.value.as_deref().unwrap_or_default().split(':');
            parts.take(if mark.route == MOVED { 2 } else { 1 }).filter_map(|it| self.row_key(it))
        });
        ledger.load(session, named.map(|(key, _)| key).collect()).await?;
        let Batch { inserts, moves, left, is_blind } = self.sort(&marks, &mut ledger);
        drained.handled += queue::remove(session, contract, marks).await?;

        ledger.is_live = true;
        self.publish(session, installation, &mut ledger, inserts).await?;
        // Such a row has had no event, and a sweep passes over one that the queue names.
        let mut passed = Vec::new();
        for ((old, _), (key, source)) in moves {
            match ledger.has_seen(&old) {
                true => ledger.see(&key, &source),
                false => passed.push(Target { key, sources: [source].into(), ..Target::default() }),
            }
        }
        let present = self.present(session, left.values(), false).await?;
        for (key, source) in &left {
            if !present.contains_key(key) {
                ledger.forget(key);
            } else if contract.engine == Engine::Mysql && sweep.is_none() && !ledger.has_seen(key) {
                // A cascade has given a row this key.
                ledger.see(key, source);
            }
        }
        drained.written += ledger.write(session, installation).await?;
        if !passed.is_empty() && sweep.as_ref().is_none_or(|it| it.by == Sweeper::Drain) {
            // The epoch that this batch may have started is not among the contract's.
            let contract = Contract::read(session, &contract.name).await?;
            if let Some(stream) = Stream::of(&contract) {
                drained.written += stream.catch_up(session, installation, passed).await?;
            }
        }
        if is_blind {
            let cause = "a change that its triggers could not follow";
            Stored::anew(sweep.as_ref(), cause, false).save(session, contract).await?;
        }
        Ok(is_all && contract.is_in_last_epoch())
    }

    /// The oldest marks, and whether those are all.
    async fn oldest(
        self,
        session: &mut Session,
        installation: &Installation,
        batch: u32,
    ) -> Result<(Vec<Mark>, bool)> {
        let contract = self.contract;
        let known = [INSERTED, MOVED, &contract.plan.root.route].map(|it| session.engine.text(it));
        let is_known = format!("route IN ({})", known.join(", "));
        // During an upgrade, other routes are those of the plan that is about to be stored.
        let wanted = if installation.finished { "1 = 1" } else { &is_known };
        let sql = format!(
            "SELECT coalesce(length(value), 0) FROM {}_queue WHERE {} AND {wanted} ORDER BY id LIMIT {batch}",
            session.prefix, contract.own
        );
        let (sizes, mut total) = (session.rows(sql).await?, 0);
        let has_room = |size: &&Row| {
            let before = total;
            total += size[0].number::<usize>().unwrap_or(0);
            before < BATCH_BYTES
        };
        let count = sizes.iter().take_while(has_room).count();
        let marks = queue::marks(session, contract, wanted, count as u32).await?;
        Ok((marks, count == sizes.len() && count < batch as usize))
    }

    fn sort(self, marks: &[Mark], ledger: &mut Ledger) -> Batch {
        let mut batch = Batch::default();
        // By key, the place of the insert whose row has not been deleted since.
        let mut last = HashMap::<String, usize>::new();
        for Mark { route, value, context, marked_at, .. } in marks {
            let value = value.as_deref().unwrap_or_default();
            let (first, rest) = value.split_once(':').map_or((value, None), |(a, b)| (a, Some(b)));
            let mut leaving = None;
            match (&**route, self.row_key(first)) {
                (INSERTED, Some((key, source))) => {
                    batch.left.remove(&key);
                    let earlier = last.get(&key).map(|place| &mut batch.inserts[*place]);
                    let image = rest.map(String::from);
                    // While an install replaces a trigger on MySQL, its twin marks the same insert, perhaps with more columns.
                    let has_twins = self.contract.engine == Engine::Mysql;
                    match earlier {
                        Some(twin) if has_twins && twin.marked_at == *marked_at => {
                            if self.cells(twin.image.as_deref()).is_none() {
                                twin.image = image;
                            }
                        }
                        None if has_twins && ledger.has_insert(&key, marked_at) => {}
                        _ => {
                            let (Context { reason, traceparent }, marked_at) =
                                (context.clone(), marked_at.clone());
                            last.insert(key.clone(), batch.inserts.len());
                            batch.inserts.push(Insert {
                                key,
                                source,
                                image,
                                reason,
                                traceparent,
                                marked_at,
                            });
                        }
                    }
                }
                (MOVED, Some(new)) => {
                    batch.left.remove(&new.0);
                    leaving = rest.and_then(|old| self.row_key(old));
                    batch.moves.extend(leaving.clone().map(|old| (old, new)));
                }
                (route, key) if route == self.contract.plan.root.route => leaving = key,
                // SQLite lets a primary key be null, and then nothing tells the row from another.
                (INSERTED, None) => {
                    let (key, source, image) =
                        (ledger::NO_KEY.into(), first.into(), rest.map(String::from));
                    let Context { reason, traceparent } = context.clone();
                    batch.inserts.push(Insert {
                        key,
                        source,
                        image,
                        reason,
                        traceparent,
                        ..Insert::default()
                    });
                }
                (route, _) => batch.is_blind |= route != MOVED && !IDLE.contains(&route),
            }
            if let Some((key, source)) = leaving {
                if let Some(place) = last.remove(&key) {
                    batch.inserts[place].marked_at.clear();
                }
                ledger.end_insert(&key);
                batch.left.insert(key, source);
            }
        }
        batch
    }

    async fn publish(
        self,
        session: &mut Session,
        installation: &Installation,
        ledger: &mut Ledger<'_>,
        mut inserts: Vec<Insert>,
    ) -> Result {
        ledger.load(session, inserts.iter().map(|it| it.key.clone()).collect()).await?;
        self.complete(session, &mut inserts).await?;
        let states = self.states(session, installation.largest_value, &inserts).await?;
        for (insert, state) in inserts.into_iter().zip(states) {
            ledger.add(insert, &self.inserts.stored.key, state, installation.largest_value);
        }
        Ok(())
    }
}
