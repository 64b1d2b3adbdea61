//! Keeps each key's newest state, although messages may be repeated or arrive late.

use super::{Change, changed_fields};
use crate::{Error, Event, Position, Received};
use std::collections::BTreeMap;
use std::fmt;
use uuid::Uuid;

/// The last state of every key, in memory.
///
/// Delivery is at least once, so the table ignores duplicate and stale messages. It applies a message only if its
/// sequence number is higher than the last one for that key, even if the key was deleted. Without sequence numbers, it
/// ignores a message if it has seen its `id`, or if its offset is not higher than the last one.
pub struct Table<E: Event> {
    keys: BTreeMap<E::Key, Slot<E::State>>,
    live: usize,
}

struct Slot<S> {
    /// `None` once deleted.
    state: Option<S>,
    sequence: Option<u64>,
    position: Option<Position>,
    /// Of the latest messages that had no sequence. A redelivered one has a new offset.
    ids: Vec<Uuid>,
}

/// How many of a key's ids are remembered. An older duplicate is followed by those after it, so the end is still right.
const IDS: usize = 16;

impl<S> Slot<S> {
    fn has_seen<E: Event>(&self, message: &Received<E>) -> bool {
        if let (Some(last), Some(own)) = (self.sequence, message.sequence) {
            return own <= last;
        }
        let behind = |(last, own): (Position, Position)| {
            last.partition == own.partition && own.offset <= last.offset
        };
        message.id.is_some_and(|id| self.ids.contains(&id))
            || self.position.zip(message.position).is_some_and(behind)
    }
}

impl<E: Event> Table<E> {
    /// Creates an empty table.
    pub fn new() -> Self {
        Self { keys: BTreeMap::new(), live: 0 }
    }

    /// Applies a message and returns the change, with the stored state as `before`.
    ///
    /// Returns `None` if nothing changed: the message is a duplicate, is stale, repeats the stored state, or deletes a
    /// key that the table does not have.
    pub fn apply(&mut self, message: Received<E>) -> Result<Option<Change<E::State>>, Error> {
        if self.keys.get(&message.key).is_some_and(|slot| slot.has_seen(&message)) {
            return Ok(None);
        }
        let Received { sequence, position, id, .. } = message;
        let (key, change) = message.into_change()?;
        let after = match change {
            Change::Insert(after) | Change::Update { after, .. } => Some(after),
            Change::Delete { .. } => None,
        };
        let empty = || Slot { state: None, sequence: None, position: None, ids: Vec::new() };
        let slot = self.keys.entry(key).or_insert_with(empty);
        (slot.sequence, slot.position) = (sequence.or(slot.sequence), position.or(slot.position));
        slot.ids.extend(id.filter(|_| sequence.is_none()));
        slot.ids.drain(..slot.ids.len().saturating_sub(IDS));

        let before = std::mem::replace(&mut slot.state, after.clone());
        self.live = self.live + usize::from(after.is_some()) - usize::from(before.is_some());
        Ok(match (before, after) {
            (None, None) => None,
            (None, Some(after)) => Some(Change::Insert(after)),
            (Some(before), Some(after)) if changed_fields(&before, &after).is_empty() => None,
            (before, Some(after)) => Some(Change::Update { before, after }),
            (before, None) => Some(Change::Delete { before }),
        })
    }

    /// The key's state, unless it is deleted or unknown.
    pub fn get(&self, key: &E::Key) -> Option<&E::State> {
        self.keys.get(key)?.state.as_ref()
    }

    /// Iterates over the keys and their states in key order, leaving out deleted keys.
    pub fn iter(&self) -> impl Iterator<Item = (&E::Key, &E::State)> {
        self.keys.iter().filter_map(|(key, slot)| Some((key, slot.state.as_ref()?)))
    }

    /// How many keys have a state.
    pub fn len(&self) -> usize {
        self.live
    }

    /// Whether no key has a state.
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// Forgets the keys for which `keep` is false, to bound memory. For a deleted key, `keep` gets `None` as the state.
    /// Once a key is forgotten, its next message counts as its first.
    pub fn retain(&mut self, mut keep: impl FnMut(&E::Key, Option<&E::State>) -> bool) {
        self.keys.retain(|key, slot| keep(key, slot.state.as_ref()));
        self.live = self.iter().count();
    }
}

impl<E: Event> Default for Table<E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E: Event> fmt::Debug for Table<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Table").field("len", &self.live).finish_non_exhaustive()
    }
}
