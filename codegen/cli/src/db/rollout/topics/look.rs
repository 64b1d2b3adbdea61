//! One look at both topics, as far as they have been read.
//!
//! Two topics cannot be read as of one moment, so a live write makes them differ for a while. A difference therefore
//! counts only if every look so far has seen it.

use super::topic::{Contents, Topic};
use crate::db::rollout::join::{Entry, Id, Join, NO_ROOM, ROOM};
use crate::db::rollout::rows::{Row, Rows, Tally, note};
use crate::invocation::Outcome;
use crate::rollout::Comparison;
use anyhow::Context;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// More differences than this are not those of live writes.
const MOST_SUSPECTS: usize = 200_000;

#[derive(Default)]
pub struct Look {
    pub old: Contents,
    pub new: Contents,
    pub comparison: Option<Comparison>,
    /// On append-only streams, the places of the shared fields that keep events from pairing, if that can be told.
    pub culprits: Vec<usize>,
    suspects: HashSet<Id>,
}

/// The events of append-only streams that have the same values.
#[derive(Serialize, Deserialize)]
struct Alike {
    row: Row,
    /// By side: those from `--since` on, which need a counterpart, and all that can be one.
    due: [u64; 2],
    all: [u64; 2],
}

impl Entry for Alike {
    fn id(&self) -> Id {
        self.row.id
    }

    fn absorb(&mut self, later: Self) {
        for side in [0, 1] {
            self.due[side] += later.due[side];
            self.all[side] += later.all[side];
        }
    }
}

impl Look {
    pub fn take(
        rows: &Rows,
        old: Option<&mut Topic>,
        new: &mut Topic,
        earlier: Option<&Self>,
    ) -> Outcome<Self> {
        let mut look = Self::default();
        match (old, &rows.pairing) {
            (None, _) => look.new = new.walk(|_, _| Ok(()))?,
            (Some(old), Some(pairing)) => {
                let mut join = Join::new();
                look.old = old.walk(|row, _| join.add(0, row))?;
                look.new = new.walk(|row, _| join.add(1, row))?;
                look.compare_keys(rows, join, pairing.side, earlier)?;
            }
            (Some(old), None) => {
                let mut join = Join::new();
                let mut add = |side: usize, row: &Row, is_due: bool| {
                    let all = [0, 1].map(|own| u64::from(own == side));
                    let due = if is_due { all } else { [0, 0] };
                    join.add(0, &Alike { row: row.clone(), due, all })
                };
                look.old = old.walk(|row, is_due| add(0, row, is_due))?;
                look.new = new.walk(|row, is_due| add(1, row, is_due))?;
                look.compare_events(rows, join, earlier)?;
            }
        }
        Ok(look)
    }

    /// Whether events that are on their way could change the verdict.
    pub fn may_improve(&self) -> bool {
        let differs = !self.suspects.is_empty() || self.new.stale > Some(0);
        differs && !self.is_full() && self.old.bad + self.new.bad == 0
    }

    fn counts(&mut self, id: Id, earlier: Option<&Self>) -> bool {
        let counts = earlier.is_none_or(|it| it.suspects.contains(&id) || it.is_full());
        if counts && !self.is_full() {
            self.suspects.insert(id);
        }
        counts
    }

    fn is_full(&self) -> bool {
        self.suspects.len() >= MOST_SUSPECTS
    }

    fn compare_keys(
        &mut self,
        rows: &Rows,
        mut join: Join<Row>,
        unique: usize,
        earlier: Option<&Self>,
    ) -> Outcome {
        let (change, mut tally) = (rows.change, Tally::new(rows, "topics"));
        let is_heeded = Vec::from_iter(
            change.fields.shared.iter().map(|it| !change.ignored.contains(&it.name)),
        );
        let take = |pair: [Option<&Row>; 2]| {
            let suspect = match pair {
                [Some(old), Some(new)] => {
                    let mut digests = old.digests.iter().zip(&new.digests).zip(&is_heeded);
                    digests.any(|((old, new), is_heeded)| *is_heeded && old != new).then_some(new)
                }
                [old, new] => old.or(new).filter(|_| !change.ignores_keys),
            };
            if suspect.is_none_or(|row| self.counts(row.id, earlier)) {
                tally.add(pair);
            }
        };
        join.pairs(unique, ROOM, take).context(NO_ROOM)?;
        self.comparison = Some(tally.finish());
        Ok(())
    }

    fn compare_events(
        &mut self,
        rows: &Rows,
        mut join: Join<Alike>,
        earlier: Option<&Self>,
    ) -> Outcome {
        let mut comparison = Tally::new(rows, "topics").finish();
        // By field, the digests of the old version's unpaired events less those of the new one's.
        let mut balances = vec![0u64; rows.change.fields.shared.len()];
        let take = |[alike, _]: [Option<&Alike>; 2]| {
            let Some(Alike { row, due, all }) = alike else { return };
            comparison.compared += due[0].min(all[1]);
            let [lacking, extra] = [0, 1].map(|side| due[side].saturating_sub(all[1 - side]));
            if lacking + extra > 0 && self.counts(row.id, earlier) {
                let side =
                    if lacking > 0 { &mut comparison.only_old } else { &mut comparison.only_new };
                note(side, lacking + extra, row);
                for (balance, digest) in balances.iter_mut().zip(&row.digests) {
                    *balance =
                        balance.wrapping_add(digest.wrapping_mul(lacking.wrapping_sub(extra)));
                }
            }
        };
        join.pairs(0, ROOM, take).context(NO_ROOM)?;
        if comparison.only_old.count == comparison.only_new.count {
            self.culprits = (0..balances.len()).filter(|place| balances[*place] != 0).collect();
        }
        self.comparison = Some(comparison);
        Ok(())
    }
}
