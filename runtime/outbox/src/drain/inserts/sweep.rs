//! What a sweep and `verify` do on an append-only stream. Only a row that has had no event is of interest to them.

use super::super::Result;
use super::super::chunks::{Drift, Verified};
use super::super::installed::Installation;
use super::super::reading::Target;
use super::super::session::Session;
use super::ledger::Ledger;
use super::{Insert, Stream};
use eventpact_wire::plan::inserts::{INSERTED, MOVED};
use std::collections::{BTreeSet, HashSet};

impl Stream<'_> {
    /// The marks among these that the queue is about to deal with. A row commits together with its mark, so ask after
    /// reading the row.
    async fn queued(self, session: &mut Session, sources: Vec<&String>) -> Result<HashSet<String>> {
        if sources.is_empty() {
            return Ok(HashSet::new());
        }
        let engine = session.engine;
        let key = engine.pick(
            "substring_index(value, ':', 1)",
            "substr(value, 1, instr(value || ':', ':') - 1)",
        );
        let sources = Vec::from_iter(sources.into_iter().map(|it| engine.text(it)));
        let sql = format!(
            "SELECT {key} FROM {}_queue WHERE {} AND route IN ('{INSERTED}', '{MOVED}') AND {key} IN ({})",
            session.prefix,
            self.contract.own,
            sources.join(", ")
        );
        Ok(session.texts(sql).await?.into_iter().collect())
    }

    /// Of these rows, those that nothing has dealt with or is about to, in order; and how many are in the queue.
    async fn unseen(
        self,
        session: &mut Session,
        ledger: &mut Ledger<'_>,
        mut targets: Vec<Target>,
    ) -> Result<(Vec<Insert>, u64)> {
        ledger.load(session, targets.iter().map(|it| it.key.clone()).collect()).await?;
        targets.retain(|it| !ledger.has_seen(&it.key));
        let sources = Vec::from_iter(targets.iter().flat_map(|it| it.sources.clone()));
        let mut present = self.present(session, &sources, true).await?;
        let queued = self.queued(session, present.values().map(|it| &it.source).collect()).await?;
        let insert = |Target { key, .. }| {
            let row = present.remove(&key).filter(|it| !queued.contains(&it.source))?;
            Some(Insert { key, source: row.source, image: row.image, ..Insert::default() })
        };
        Ok((targets.into_iter().filter_map(insert).collect(), queued.len() as u64))
    }

    /// Tries the parked inserts under these keys again: with `in_table` those whose row is still there, as it is now, and
    /// else the others, as they were. Those that an operator has taken out of the quarantine are dropped.
    async fn retry(
        self,
        session: &mut Session,
        installation: &Installation,
        ledger: &mut Ledger<'_>,
        keys: &[String],
        in_table: bool,
    ) -> Result {
        ledger.load(session, keys.into()).await?;
        let kept = Vec::from_iter(keys.iter().filter(|key| ledger.entry(key).has_kept));
        let sources =
            Vec::from_iter(kept.iter().filter_map(|key| ledger.entry(key).source.clone()));
        let mut present = self.present(session, &sources, true).await?;
        let queued = self.queued(session, sources.iter().collect()).await?;
        let (mut inserts, mut others) = (Vec::new(), Vec::new());
        for key in kept {
            let is_parked = ledger.entry(key).is_parked();
            // After a delete that is still in the queue, the key may be another row's.
            let row = present.remove(key).filter(|it| is_parked && !queued.contains(&it.source));
            if row.is_some() != in_table {
                continue;
            }
            let entry = ledger.change(key);
            match (row, entry.parked.last_mut()) {
                (Some(row), Some(own)) => own.image = row.image,
                _ => others.push((key, entry.hash.clone(), is_parked)),
            }
            inserts.append(&mut entry.parked);
        }
        self.publish(session, installation, ledger, inserts).await?;
        // Those inserts were of rows that are gone, and say nothing about the row that has the key now.
        for (key, hash, was_parked) in others {
            match ledger.entry(key).source.clone().filter(|_| was_parked) {
                Some(source) => ledger.see(key, &source),
                None => ledger.change(key).hash = hash,
            }
        }
        Ok(())
    }

    /// For rows of the table: publishes those that have had no event, and returns how many.
    pub async fn catch_up(
        self,
        session: &mut Session,
        installation: &Installation,
        targets: Vec<Target>,
    ) -> Result<u64> {
        let keys = Vec::from_iter(targets.iter().map(|it| it.key.clone()));
        let mut ledger = Ledger::open(session, self.contract).await?;
        self.retry(session, installation, &mut ledger, &keys, true).await?;
        let (inserts, _) = self.unseen(session, &mut ledger, targets).await?;
        self.publish(session, installation, &mut ledger, inserts).await?;
        ledger.write(session, installation).await
    }

    /// For keys of the table `state`: deals with the rows that are gone, and returns how many events that wrote.
    pub async fn review(
        self,
        session: &mut Session,
        installation: &Installation,
        targets: Vec<Target>,
    ) -> Result<u64> {
        let keys = Vec::from_iter(targets.into_iter().map(|it| it.key));
        let mut ledger = Ledger::open(session, self.contract).await?;
        self.retry(session, installation, &mut ledger, &keys, false).await?;
        let sources =
            Vec::from_iter(keys.iter().filter_map(|key| ledger.entry(key).source.clone()));
        let present = self.present(session, &sources, false).await?;
        let mut gone =
            BTreeSet::from_iter(keys.into_iter().filter(|key| !present.contains_key(key)));
        if !gone.is_empty() {
            // A row whose key was updated is not gone, and its new key has yet to take over.
            let (prefix, own) = (&session.prefix, &self.contract.own);
            let sql = format!("SELECT value FROM {prefix}_queue WHERE {own} AND route = '{MOVED}'");
            let moves = session.texts(sql).await?;
            for (old, _) in moves.iter().filter_map(|it| self.row_key(it.split_once(':')?.1)) {
                gone.remove(&old);
            }
        }
        gone.iter().for_each(|key| ledger.forget(key));
        ledger.write(session, installation).await
    }

    /// Adds the rows that should have had an event. What later became of a row is no part of the stream.
    pub async fn verify(
        self,
        session: &mut Session,
        targets: Vec<Target>,
        verified: &mut Verified,
    ) -> Result {
        let mut ledger = Ledger::open(session, self.contract).await?;
        let (inserts, queued) = self.unseen(session, &mut ledger, targets).await?;
        let largest = Installation::read(session).await?.map_or(usize::MAX, |it| it.largest_value);
        let states = self.states(session, largest, &inserts).await?;
        let missing =
            inserts.into_iter().zip(states).filter(|(_, state)| !matches!(state, Ok(None)));
        verified.drift.extend(missing.map(|(insert, _)| (insert.key, Drift::Missing)));
        verified.pending = queued;
        Ok(())
    }
}
