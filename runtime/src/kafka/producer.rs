//! A typed producer, for events that go straight to their topic without an outbox.

use super::{ClientConfig, acknowledged, enqueue, headers, ordered_producer};
use crate::outbox::Row;
use crate::registry::SchemaIds;
use crate::{Error, Event, Keyed, Position};
use eventpact_wire::Result;
use rdkafka::producer::{FutureProducer, FutureRecord};
use std::marker::PhantomData;

/// Sends one contract's events, with Java's partitioner and with idempotence.
///
/// Use it for events that do not depend on a database transaction. If an event must commit with one, use the
/// [outbox](crate::outbox).
pub struct Producer<E> {
    client: FutureProducer,
    topic: String,
    ids: SchemaIds,
    event: PhantomData<fn(E)>,
}

impl<E: Event> Producer<E> {
    /// Creates a producer. Get `ids` from [`Registry::schema_ids`](crate::registry::Registry::schema_ids), or pass
    /// `SchemaIds::default()` if the contract's framing has no registry ids.
    pub fn new(config: &ClientConfig, ids: SchemaIds) -> Result<Self> {
        let lacks = |digest: Option<_>, id: Option<_>| digest.is_some() && id.is_none();
        if lacks(E::ROUTE.value_schema, ids.value) || lacks(E::ROUTE.key_schema, ids.key) {
            return Err(Error::invalid("`confluent` framing needs the schema's registry id"));
        }
        Ok(Self {
            client: ordered_producer(config)?,
            topic: E::TOPIC.into(),
            ids,
            event: PhantomData,
        })
    }

    /// Sets this deployment's prefix for topic names, such as `staging.`.
    #[must_use]
    pub fn topic_prefix(self, prefix: &str) -> Self {
        Self { topic: format!("{prefix}{}", E::TOPIC), ..self }
    }

    /// Sends an event that contains its key's fields. Returns its position once Kafka has acknowledged it.
    pub async fn send(&self, event: &E) -> Result<Position>
    where
        E: Keyed<Key = <E as Event>::Key>,
    {
        self.send_row(&Row::event(event)?).await
    }

    /// Sends a message that [`Self::send`] cannot: an event with a generated key or a trace context, a delete, a
    /// correction or a retraction. Returns its position once Kafka has acknowledged it.
    pub async fn send_row(&self, row: &Row) -> Result<Position> {
        let own = format!("{}@{}", E::CONTRACT, E::VERSION);
        let messages = row.outgoing().filter(|messages| messages[0].contract == own);
        let messages = messages
            .ok_or_else(|| Error::invalid(format!("the row is not a message of `{own}`")))?;
        let mut first = None;
        // A tombstone is sent only once its enveloped delete has arrived.
        for message in messages {
            let key = with_id(message.key, E::ROUTE.key_schema.and(self.ids.key));
            let payload = message
                .payload
                .map(|bytes| with_id(bytes, E::ROUTE.value_schema.and(self.ids.value)));
            let id = uuid::Uuid::new_v4().to_string();
            let record =
                FutureRecord::to(&self.topic).key(&key[..]).headers(headers(&message, &id, None));
            let delivery =
                enqueue(&self.client, FutureRecord { payload: payload.as_deref(), ..record })
                    .await?;
            first = first.or(Some(acknowledged(delivery).await?));
        }
        first.ok_or_else(|| Error::invalid("the row holds no message"))
    }
}

/// A row leaves room for the id after the magic byte.
fn with_id(bytes: &[u8], id: Option<u32>) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    id.inspect(|id| bytes[1..5].copy_from_slice(&id.to_be_bytes()));
    bytes
}

impl<E> Clone for Producer<E> {
    fn clone(&self) -> Self {
        Self {
            client: self.client.clone(),
            topic: self.topic.clone(),
            ids: self.ids,
            event: PhantomData,
        }
    }
}

impl<E> std::fmt::Debug for Producer<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Producer").field("topic", &self.topic).finish_non_exhaustive()
    }
}
