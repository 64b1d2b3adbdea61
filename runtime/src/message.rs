//! A Kafka message from any client, before and after decoding.

use crate::changelog::Op;
use crate::{Decoded, Error, Event};
use eventpact_wire::header;
use std::fmt;
use uuid::Uuid;

/// A message's partition and offset in its topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The partition.
    pub partition: i32,
    /// The offset within the partition.
    pub offset: i64,
}

/// The bytes of a Kafka message, borrowed from whichever client read it.
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct Message<'a> {
    pub(crate) key: Option<&'a [u8]>,
    pub(crate) value: Option<&'a [u8]>,
    pub(crate) key_schema: Option<&'a [u8]>,
    pub(crate) value_schema: Option<&'a [u8]>,
    id: Option<&'a [u8]>,
    sequence: Option<&'a [u8]>,
    op: Option<&'a [u8]>,
    traceparent: Option<&'a [u8]>,
    position: Option<Position>,
}

impl<'a> Message<'a> {
    /// Creates a message from its key and value. Pass `None` for a null key or value.
    pub fn new(key: Option<&'a [u8]>, value: Option<&'a [u8]>) -> Self {
        Self { key, value, ..Self::default() }
    }

    /// Adds a header. Call this for every header, in order. Unknown headers are ignored, and the last value of a
    /// repeated header wins.
    pub fn header(mut self, name: &str, value: Option<&'a [u8]>) -> Self {
        match name {
            "__key_schema_id" => self.key_schema = value,
            "__value_schema_id" => self.value_schema = value,
            header::ID => self.id = value,
            header::SEQUENCE => self.sequence = value,
            header::OP => self.op = value,
            header::TRACEPARENT => self.traceparent = value,
            _ => {}
        }
        self
    }

    /// The key's bytes, or `None` if the key is null.
    pub fn key(&self) -> Option<&'a [u8]> {
        self.key
    }

    /// The value's bytes, or `None` for a tombstone.
    pub fn value(&self) -> Option<&'a [u8]> {
        self.value
    }

    /// Sets the message's partition and offset. A [`Table`](crate::changelog::Table) uses them to order events that
    /// have no sequence number.
    pub fn at(self, partition: i32, offset: i64) -> Self {
        Self { position: Some(Position { partition, offset }), ..self }
    }

    pub(crate) fn with<E: Event>(
        &self,
        key: E::Key,
        value: Decoded<E>,
    ) -> Result<Received<E>, Error> {
        let text = |value: Option<&'a [u8]>| str::from_utf8(value?).ok();
        // An event whose order is unknown must not pass for one that has none.
        let sequence = self.sequence.map(|_| {
            let number = text(self.sequence).and_then(|text| text.parse().ok());
            number
                .ok_or_else(|| Error::malformed("the header `eventpact-sequence` is not a number"))
        });
        Ok(Received {
            key,
            value,
            sequence: sequence.transpose()?,
            op: text(self.op).and_then(Op::parse),
            id: text(self.id).and_then(|text| text.parse().ok()),
            traceparent: text(self.traceparent).map(String::from),
            position: self.position,
        })
    }
}

/// The bytes may hold personal data, so only the position is shown.
impl fmt::Debug for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Message").field("position", &self.position).finish_non_exhaustive()
    }
}

/// A decoded message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Received<E: Event> {
    /// The decoded key.
    pub key: E::Key,
    /// The decoded event, or a tombstone.
    pub value: Decoded<E>,
    /// The sequence number, which increases with each message of the same key. Only messages from an outbox have one.
    pub sequence: Option<u64>,
    /// The message's id, if it has one. A redelivered message keeps its id, so you can use it to detect duplicates.
    pub id: Option<Uuid>,
    /// The W3C trace context of the transaction that caused the event.
    pub traceparent: Option<String>,
    /// The partition and offset, if they were set with [`Message::at`].
    pub position: Option<Position>,
    pub(crate) op: Option<Op>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_a_repeated_header_counts_even_if_it_is_null() {
        let message = Message::new(None, None)
            .header("eventpact-sequence", Some(b"1"))
            .header("eventpact-op", Some(b"INSERT"))
            .header("eventpact-sequence", Some(b"2"))
            .header("eventpact-op", None);
        assert_eq!((message.sequence, message.op), (Some(&b"2"[..]), None));
    }
}
