//! One row of the outbox on its way to Kafka.

use bytes::Bytes;

/// What a batch of messages may weigh before it is closed. With one more message it stays below MySQL's packet limit.
pub const BATCH_BYTES: usize = 1 << 20;

/// Its parts share the buffer that they were read into.
#[derive(Default)]
pub struct Message {
    pub id: String,
    /// Without the deployment's prefix.
    pub topic: String,
    pub key: Bytes,
    /// `None` is a tombstone.
    pub payload: Option<Bytes>,
    pub contract: Bytes,
    pub sequence: Option<i64>,
    pub op: Option<Bytes>,
    pub traceparent: Option<Bytes>,
    /// Since 1970.
    pub created_ms: i64,
}

impl Message {
    /// About the memory that it takes, here and in the producer.
    pub fn weight(&self) -> usize {
        500 + self.key.len() + self.payload.as_ref().map_or(0, Bytes::len)
    }
}
