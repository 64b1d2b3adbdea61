//! A typed consumer. A message that cannot be decoded is returned with its error, and is never silently skipped.

use super::replay::borrowed;
use super::{ClientConfig, acknowledged, enqueue, failed, ordered_producer, requiring};
use crate::{Decoder, Error, ErrorKind, Event, Received};
use eventpact_wire::Result;
use rdkafka::consumer::{CommitMode, Consumer as _, StreamConsumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{Header, Message as _, OwnedMessage};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{Offset, TopicPartitionList};

/// Reads one contract's topic in a consumer group, with at-least-once delivery. A message counts as handled when you
/// ask for the next one.
pub struct Consumer<E> {
    client: StreamConsumer,
    decoder: Decoder<E>,
    topic: String,
    subscribed: bool,
    dead_letters: Option<(FutureProducer, String)>,
    /// Taken from Kafka and not yet returned, because a registry failed or the future was dropped.
    held: Option<OwnedMessage>,
    /// The partition and offset of the message that was returned last.
    returned: Option<(i32, i64)>,
}

/// A message that a [`Consumer`] read: decoded, or not decodable.
// Closed, so that a program must decide about the second case.
#[derive(Debug)]
pub enum Delivery<E: Event> {
    /// An event or a tombstone.
    Decoded(Received<E>),
    /// A message that cannot be decoded. The consumer continues with the next one.
    Undecodable(Undecodable),
}

/// A message that cannot be decoded, and that a retry would not decode either.
#[non_exhaustive]
pub struct Undecodable {
    /// Why decoding failed.
    pub error: Error,
    /// The original Kafka message.
    pub message: OwnedMessage,
}

impl<E: Event> Consumer<E> {
    /// Creates a consumer of the contract's topic. `config` needs a `group.id`. A new group starts at the oldest
    /// message, unless `auto.offset.reset` is set.
    pub fn new(config: &ClientConfig, decoder: Decoder<E>) -> Result<Self> {
        let mut config = requiring(config, &[("enable.auto.offset.store", "false")])?;
        if config.get("group.id").is_none() {
            return Err(Error::invalid("a consumer needs the Kafka setting `group.id`"));
        }
        if config.get("auto.offset.reset").is_none() {
            config.set("auto.offset.reset", "earliest");
        }
        let (client, topic) = (config.create().map_err(failed)?, E::TOPIC.into());
        Ok(Self {
            client,
            decoder,
            topic,
            subscribed: false,
            dead_letters: None,
            held: None,
            returned: None,
        })
    }

    /// Sets this deployment's prefix for topic names, such as `staging.`.
    #[must_use]
    pub fn topic_prefix(self, prefix: &str) -> Self {
        Self { topic: format!("{prefix}{}", E::TOPIC), ..self }
    }

    /// Sets a dead-letter topic. The consumer copies each undecodable message there before returning it, and adds the
    /// headers `eventpact-error` and `eventpact-origin`. `config` configures the producer that sends the copies.
    pub fn dead_letters(self, config: &ClientConfig, topic: impl Into<String>) -> Result<Self> {
        Ok(Self { dead_letters: Some((ordered_producer(config)?, topic.into())), ..self })
    }

    /// Waits for the next message, and marks the previous one as handled. No message is lost if this returns an error
    /// or the future is dropped: call it again.
    #[allow(clippy::should_implement_trait, reason = "it is asynchronous")]
    pub async fn next(&mut self) -> Result<Delivery<E>> {
        self.mark_handled();
        if !self.subscribed {
            self.client.subscribe(&[&self.topic]).map_err(failed)?;
            self.subscribed = true;
        }
        let held = match &mut self.held {
            Some(held) => held,
            empty => empty.insert(self.client.recv().await.map_err(failed)?.detach()),
        };
        let delivery = match self.decoder.read_async(&borrowed(held)).await {
            Ok(received) => Delivery::Decoded(received),
            Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error),
            Err(error) => {
                if let Some((producer, topic)) = &self.dead_letters {
                    copy(producer, topic, held, &error).await?;
                }
                Delivery::Undecodable(Undecodable { error, message: held.clone() })
            }
        };
        self.returned = self.held.take().map(|message| (message.partition(), message.offset()));
        Ok(delivery)
    }

    /// Marks the last message as handled, and blocks until the offsets are committed. Without this call, offsets are
    /// committed in the background.
    pub fn commit(&mut self) -> Result {
        self.mark_handled();
        match self.client.commit_consumer_state(CommitMode::Sync) {
            Err(KafkaError::ConsumerCommit(RDKafkaErrorCode::NoOffset)) => Ok(()),
            other => other.map_err(failed),
        }
    }

    fn mark_handled(&mut self) {
        let Some((partition, offset)) = self.returned.take() else { return };
        let mut next = TopicPartitionList::new();
        // It fails where the partition has moved to another member, which then reads the message again.
        next.add_partition_offset(&self.topic, partition, Offset::Offset(offset + 1))
            .and_then(|()| self.client.store_offsets(&next))
            .ok();
    }
}

async fn copy(
    producer: &FutureProducer,
    topic: &str,
    message: &OwnedMessage,
    error: &Error,
) -> Result {
    let origin = format!("{}/{}/{}", message.topic(), message.partition(), message.offset());
    let headers = (message.headers().cloned().unwrap_or_default())
        .insert(Header { key: "eventpact-error", value: Some(&error.to_string()) })
        .insert(Header { key: "eventpact-origin", value: Some(&origin) });
    let record = FutureRecord::to(topic).headers(headers);
    let record = FutureRecord { key: message.key(), payload: message.payload(), ..record };
    acknowledged(enqueue(producer, record).await?).await.map(drop)
}

impl<E> std::fmt::Debug for Consumer<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Consumer").field("topic", &self.topic).finish_non_exhaustive()
    }
}

/// The bytes may hold personal data, so only the place is shown.
impl std::fmt::Debug for Undecodable {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { error, message } = self;
        write!(f, "{}/{}/{}: {error}", message.topic(), message.partition(), message.offset())
    }
}
