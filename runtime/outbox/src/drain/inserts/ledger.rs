//! Which rows have had their event, and the inserts that are in quarantine. The session must hold the installation's lock.
//!
//! A row is in the table `state` under its own key. Its hash starts with [`SEEN`] or [`PARKED`], and the rest tells its
//! insert from the next. A deleted row has no hash, and `kept` holds the parked inserts.

use super::super::Result;
use super::super::installed::{Contract, Installation};
use super::super::publish::{Changes, check_size, message};
use super::super::reading::NO_STATE;
use super::super::session::{Cell, Session, blob};
use super::super::violation::{Checked, Violation};
use super::Insert;
use super::images::State;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;

const SEEN: u8 = 1;
/// The last of its parked inserts is the row's own.
const PARKED: u8 = 2;

/// The key of the rows whose primary key is null.
pub const NO_KEY: &str = "(null)";

#[derive(Default)]
pub struct Entry {
    pub source: Option<String>,
    pub hash: Option<Vec<u8>>,
    /// Empty unless the quarantine lists the key.
    pub parked: Vec<Insert>,
    /// The table `state` has parked inserts, listed or not.
    pub has_kept: bool,
    was_listed: bool,
    violation: Option<Violation>,
    has_changed: bool,
}

impl Entry {
    pub fn is_parked(&self) -> bool {
        self.hash.as_ref().is_some_and(|hash| hash[0] == PARKED) && !self.parked.is_empty()
    }
}

fn hash(kind: u8, marked_at: &str) -> Option<Vec<u8>> {
    Some([&[kind], &Sha256::digest(marked_at)[1..]].concat())
}

pub struct Ledger<'a> {
    contract: &'a Contract,
    entries: BTreeMap<String, Entry>,
    changes: Changes,
    /// The stream's last sequence. One count serves all keys, since drains take turns.
    sequence: i64,
    /// Whether a trigger's mark was ever handled.
    pub is_live: bool,
}

impl<'a> Ledger<'a> {
    pub async fn open(session: &mut Session, contract: &'a Contract) -> Result<Self> {
        let own = session.engine.text(&format!("{}#", contract.name));
        let sql =
            format!("SELECT `sequence`, hash FROM {}_state WHERE contract = {own}", session.prefix);
        let row = session.rows(sql).await?.pop();
        Ok(Self {
            contract,
            entries: BTreeMap::new(),
            changes: Changes::default(),
            sequence: row.as_ref().and_then(|row| row[0].number()).unwrap_or(0),
            is_live: row.is_some_and(|row| row[1] != Cell::Null),
        })
    }

    /// Every other method needs its key loaded first.
    pub async fn load(&mut self, session: &mut Session, mut keys: Vec<String>) -> Result {
        keys.retain(|key| !self.entries.contains_key(key));
        for keys in keys.chunks(500) {
            let hashes = Vec::from_iter(keys.iter().map(|key| blob(&self.contract.key_hash(key))));
            let sql = format!(
                "SELECT s.`key`, s.source, s.hash, s.kept, q.contract FROM {0}_state s \
                 LEFT JOIN {0}_quarantine q ON q.contract = s.contract AND q.key_hash = s.key_hash \
                 WHERE s.{1} AND s.key_hash IN ({2})",
                session.prefix,
                self.contract.own,
                hashes.join(", ")
            );
            self.entries.extend(keys.iter().map(|key| (key.clone(), Entry::default())));
            for row in session.rows(sql).await? {
                let (kept, was_listed) = (row[3].bytes(), row[4] != Cell::Null);
                let parked =
                    kept.filter(|_| was_listed).and_then(|it| serde_json::from_slice(it).ok());
                let entry = Entry {
                    source: row[1].text(),
                    hash: row[2].bytes().filter(|it| !it.is_empty()).map(Vec::from),
                    parked: parked.unwrap_or_default(),
                    has_kept: kept.is_some(),
                    was_listed,
                    ..Entry::default()
                };
                self.entries.insert(row[0].string(), entry);
            }
        }
        Ok(())
    }

    pub fn entry(&self, key: &str) -> &Entry {
        &self.entries[key]
    }

    pub fn change(&mut self, key: &str) -> &mut Entry {
        let entry = self.entries.entry(key.into()).or_default();
        entry.has_changed = true;
        entry
    }

    pub fn has_seen(&self, key: &str) -> bool {
        self.entry(key).hash.as_ref().is_some_and(|hash| *hash != NO_STATE)
    }

    /// Whether the row's insert was by the statement that began at this time.
    pub fn has_insert(&self, key: &str, marked_at: &str) -> bool {
        [SEEN, PARKED].iter().any(|kind| self.entry(key).hash == hash(*kind, marked_at))
    }

    /// The row may be gone, so the next insert is another, even within the same statement.
    pub fn end_insert(&mut self, key: &str) {
        if self.has_seen(key) {
            let entry = self.change(key);
            entry.hash = hash(if entry.is_parked() { PARKED } else { SEEN }, "");
        }
    }

    pub fn see(&mut self, key: &str, source: &str) {
        let entry = self.change(key);
        (entry.source, entry.hash) = (Some(source.into()), hash(SEEN, ""));
    }

    pub fn forget(&mut self, key: &str) {
        let entry = self.entry(key);
        if entry.hash.is_some() || entry.source.is_some() && entry.parked.is_empty() {
            self.change(key).hash = None;
        }
    }

    /// Adds the insert's event, or parks it. `key` names the fields of the event's key.
    pub fn add(&mut self, insert: Insert, key: &[String], state: State, largest: usize) {
        let outcome = state.and_then(|state| match state {
            Some(state) => self.event(&insert, key, state, largest),
            None => Ok(()),
        });
        let entry = self.change(&insert.key);
        entry.source = Some(insert.source.clone());
        entry.hash = hash(if outcome.is_ok() { SEEN } else { PARKED }, &insert.marked_at);
        if let Err(violation) = outcome {
            entry.violation = Some(violation);
            entry.parked.push(insert);
        }
    }

    fn event(
        &mut self,
        insert: &Insert,
        names: &[String],
        state: Value,
        largest: usize,
    ) -> Checked<()> {
        let contract = self.contract;
        let key = match names {
            [] => json!({"id": uuid::Uuid::new_v4().to_string()}),
            _ => names.iter().map(|name| (name.clone(), state[name].clone())).collect(),
        };
        let built = contract.build(state)?;
        let mut event = contract.event(&key, Some(&built), false, None)?;
        event.kept = None;
        check_size(contract, &event, Some(&built), largest)?;
        // It is numbered when it is written. A generated key has no sequence.
        let sequence = (!names.is_empty()).then_some(0);
        let parts = (event.key, event.payloads.pop().flatten(), event.op);
        self.changes.messages.push(message(
            contract,
            parts,
            sequence,
            insert.traceparent.as_deref(),
        ));
        let (name, key_hash) = (&*contract.name, contract.key_hash(&insert.key));
        for (uri, _, body) in built.bodies {
            self.changes.bodies.push(vec![
                (*uri).into(),
                key_hash.clone().into(),
                name.into(),
                body.into(),
            ]);
        }
        Ok(())
    }

    /// Returns how many events it wrote.
    pub async fn write(self, session: &mut Session, installation: &Installation) -> Result<u64> {
        let Self { contract, entries, mut changes, sequence, is_live } = self;
        let mut sequence = sequence.max(contract.enter_epoch(session).await? - 1);
        for cell in
            changes.messages.iter_mut().flatten().filter(|it| matches!(it, Cell::Integer(_)))
        {
            sequence += 1;
            *cell = Cell::Integer(sequence);
        }
        let named = |name: &str, key: &str| {
            vec![Cell::from(name), contract.key_hash(key).into(), key.into()]
        };
        let mut gone = Vec::new();
        for (key, entry) in entries.into_iter().filter(|(_, entry)| entry.has_changed) {
            let (key_hash, is_listed) = (blob(&contract.key_hash(&key)), !entry.parked.is_empty());
            if let Some(Violation { field, reason }) =
                entry.violation.as_ref().filter(|_| is_listed)
            {
                let field = Some(&**field).filter(|field| !field.is_empty());
                changes.parked.push(
                    [named(&contract.name, &key), vec![field.into(), (**reason).into()]].concat(),
                );
            }
            changes.released.extend((entry.was_listed && !is_listed).then(|| key_hash.clone()));
            let is_gone = entry.hash.is_none() && !is_listed;
            // A deleted row's claim checks stay until a prune, which finds them by this row.
            if is_gone && contract.plan.bodies.is_empty() {
                gone.push(key_hash);
                continue;
            }
            // A sequence of 0 keeps a resend from forgetting that it is parked.
            let sequence = if entry.is_parked() { 0 } else { sequence };
            let kept = is_listed.then(|| json!(entry.parked).to_string().into_bytes());
            let source = entry.source.as_deref().filter(|_| !is_gone);
            let rest = vec![source.into(), Cell::Integer(sequence), entry.hash.into(), kept.into()];
            changes.states.push([named(&contract.name, &key), rest].concat());
        }
        let own = vec![
            "".into(),
            Cell::Integer(sequence),
            hash(SEEN, "").filter(|_| is_live).into(),
            Cell::Null,
        ];
        changes.states.push([named(&format!("{}#", contract.name), "last"), own].concat());
        session.delete("state", &contract.own, "key_hash", &gone).await?;
        let written = changes.messages.len() as u64;
        changes.write(session, installation, contract).await?;
        Ok(written)
    }
}
