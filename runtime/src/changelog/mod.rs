//! Reads messages as inserts, updates and deletes, whatever the contract's envelope.
//!
//! [`Received::into_change`] converts one message. A [`Table`] also keeps each key's last state, and drops duplicates.

mod table;

pub use table::Table;

use crate::{Decoded, Error, Event, Received};

/// A contract's record, without its envelope: the state of one key.
///
/// Only generated code implements this trait, so it may gain items.
pub trait State: Clone + PartialEq {
    /// Each field's name, and whether it differs.
    #[doc(hidden)]
    fn unequal(&self, other: &Self) -> Vec<(&'static str, bool)>;
}

/// The names of the fields whose values differ, in the contract's order. A NaN equals a NaN.
pub fn changed_fields<S: State>(before: &S, after: &S) -> Vec<&'static str> {
    let fields = before.unequal(after).into_iter();
    fields.filter_map(|(name, unequal)| unequal.then_some(name)).collect()
}

/// What happened to a key, whatever the contract's envelope.
// Closed, like `Decoded`: a wildcard arm is where deletes would get lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change<S> {
    /// The key is new.
    Insert(S),
    /// The key's state changed. For a generated key, this corrects its event.
    Update {
        /// The previous state. It is known under `envelope: before_after`, or if the change comes from a [`Table`].
        before: Option<S>,
        /// The new state.
        after: S,
    },
    /// The key was deleted. For a generated key, this retracts its event.
    Delete {
        /// The previous state. It is known under `envelope: before_after`, or if the change comes from a [`Table`].
        before: Option<S>,
    },
}

impl<S: State> Change<S> {
    /// The key's previous state, or `None` if it is unknown or this is an insert.
    pub fn before(&self) -> Option<&S> {
        match self {
            Self::Insert(_) => None,
            Self::Update { before, .. } | Self::Delete { before } => before.as_ref(),
        }
    }

    /// The key's new state, or `None` for a delete.
    pub fn after(&self) -> Option<&S> {
        match self {
            Self::Insert(after) | Self::Update { after, .. } => Some(after),
            Self::Delete { .. } => None,
        }
    }

    /// Returns the [`changed_fields`] of an update whose `before` is known. Otherwise returns `None`, which means that
    /// any field may have changed.
    pub fn changed_fields(&self) -> Option<Vec<&'static str>> {
        Some(changed_fields(self.before()?, self.after()?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    Insert,
    Update,
    Delete,
}

impl Op {
    pub fn parse(word: &str) -> Option<Self> {
        match word {
            "INSERT" => Some(Self::Insert),
            "UPDATE" => Some(Self::Update),
            "DELETE" => Some(Self::Delete),
            _ => None,
        }
    }
}

impl<E: Event> Received<E> {
    /// Returns the key, and the change that the message describes.
    ///
    /// With no envelope and no `eventpact-op` header, an event is an insert on an append-only stream and an update on a
    /// changelog. The tombstone that follows an enveloped delete is a second delete; a [`Table`] drops it.
    pub fn into_change(self) -> Result<(E::Key, Change<E::State>), Error> {
        let Decoded::Event(event) = self.value else {
            return Ok((self.key, Change::Delete { before: None }));
        };
        let assumed = if E::ROUTE.changelog { Op::Update } else { Op::Insert };
        let header = self.op.filter(|op| *op != Op::Delete);
        let op = event.op().and_then(Op::parse).or(header).unwrap_or(assumed);
        let change = match (op, event.into_states()) {
            (Op::Delete, (before, _)) => Change::Delete { before },
            (Op::Insert, (_, Some(after))) => Change::Insert(after),
            (Op::Update, (before, Some(after))) => Change::Update { before, after },
            (_, (_, None)) => {
                return Err(Error::malformed("`after` is null, and `op` is not `DELETE`"));
            }
        };
        Ok((self.key, change))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl State for (i32, i32) {
        fn unequal(&self, other: &Self) -> Vec<(&'static str, bool)> {
            vec![("a", self.0 != other.0), ("b", self.1 != other.1)]
        }
    }

    #[test]
    fn changed_fields_are_known_only_with_both_states() {
        let update = |before| Change::Update { before, after: (1, 3) };
        assert_eq!(update(Some((1, 2))).changed_fields(), Some(vec!["b"]));
        assert_eq!(update(None).changed_fields(), None);
        assert_eq!(Change::Delete { before: Some((1, 2)) }.changed_fields(), None);
    }
}
