//! Turns events into rows of hashes, and counts where the two versions' rows differ. No value leaves this module, and no
//! `pii` key.

use super::join::{Entry, Id};
use super::values::Reader;
use crate::db::output::printable;
use crate::rollout::checks::Difference;
use crate::rollout::fields::{Pair, Pairing};
use crate::rollout::{Comparison, Keys, Move};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::hash::{BuildHasher, Hash, RandomState};

/// How many keys of each kind are named.
const NAMED: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    /// A hash of what it is paired by.
    pub id: Id,
    /// Of its shared fields.
    pub digests: Vec<u64>,
    /// As it may be shown.
    pub key: Option<String>,
}

impl Entry for Row {
    fn id(&self) -> Id {
        self.id
    }
}

pub struct Rows<'a> {
    pub change: &'a Move<'a>,
    pub readers: [Reader<'a>; 2],
    /// `None` pairs events by all that is compared.
    pub pairing: Option<Pairing>,
    /// The places of the shared fields that are not compared.
    skipped: Vec<usize>,
    /// Its key is random and stays in memory, so the temporary files reveal no value.
    hasher: RandomState,
}

impl<'a> Rows<'a> {
    pub fn new(change: &'a Move, pairing: Option<Pairing>, skipped: Vec<usize>) -> Result<Self> {
        let Move { old, new, fields, .. } = change;
        let readers =
            [Reader::new(fields, 0, old.contract)?, Reader::new(fields, 1, new.contract)?];
        Ok(Self { change, readers, pairing, skipped, hasher: RandomState::new() })
    }

    pub fn id(&self, value: impl Hash) -> Id {
        [0, 1].map(|half| self.hasher.hash_one((half, &value)))
    }

    pub fn row(&self, side: usize, state: &Value, bodies: &[Vec<u8>]) -> Result<Row> {
        let values = self.readers[side].shared(state, bodies, &self.skipped)?;
        let digests = values.iter().map(|value| self.hasher.hash_one(value)).collect();
        let Some(Pairing { places, .. }) = &self.pairing else {
            return Ok(Row { id: self.id(&values), digests, key: None });
        };
        let id = self.id(Vec::from_iter(places.iter().map(|place| &values[*place])));
        let names = self.key_pairs().map(|pair| pair.members[side].name);
        let key = Value::from_iter(names.map(|name| (name, state[name].clone())));
        Ok(Row { id, digests, key: self.shown(side, &key) })
    }

    /// `None` if either version marks one of its fields `pii`.
    pub fn shown(&self, side: usize, key: &Value) -> Option<String> {
        let Move { old, new, fields, .. } = self.change;
        let has = |name: &str| key.get(name).is_some();
        let mut own = [old, new][side].contract.fields().iter();
        let mut pairs = fields.records[0].pairs.iter().filter(|it| has(it.members[side].name));
        let is_personal = own.any(|field| field.pii && has(&field.name))
            || pairs.any(|pair| pair.members[1 - side].pii);
        (!is_personal).then(|| printable(&key.to_string()))
    }

    fn key_pairs(&self) -> impl Iterator<Item = &Pair<'a>> {
        let places = self.pairing.iter().flat_map(|pairing| &pairing.places);
        places.map(|place| &self.change.fields.records[0].pairs[*place])
    }
}

/// A comparison that is under way.
pub struct Tally {
    comparison: Comparison,
}

impl Tally {
    pub fn new(rows: &Rows, source: &'static str) -> Self {
        let by = rows.key_pairs().map(|pair| pair.members[1].name.into()).collect();
        let fields = rows.change.fields.shared.iter();
        let differences =
            fields.map(|it| Difference { field: it.name.clone(), keys: Keys::default() }).collect();
        Self { comparison: Comparison { source, by, differences, ..Comparison::default() } }
    }

    pub fn add(&mut self, rows: [Option<&Row>; 2]) {
        let comparison = &mut self.comparison;
        match rows {
            [Some(old), Some(new)] => {
                comparison.compared += 1;
                let digests = old.digests.iter().zip(&new.digests).zip(&mut comparison.differences);
                let differing = digests.filter(|((old, new), _)| old != new);
                differing.for_each(|(_, it)| note(&mut it.keys, 1, new));
            }
            [Some(old), None] => note(&mut comparison.only_old, 1, old),
            [None, new] => new.into_iter().for_each(|new| note(&mut comparison.only_new, 1, new)),
        }
    }

    pub fn finish(mut self) -> Comparison {
        self.comparison.differences.retain(|it| it.keys.count > 0);
        self.comparison
    }
}

/// It keeps the lowest keys, so that every run names the same ones.
pub fn note(keys: &mut Keys, count: u64, row: &Row) {
    keys.count += count;
    keys.examples.extend(row.key.clone());
    keys.examples.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    keys.examples.dedup();
    keys.examples.truncate(NAMED);
}
