//! Reads a topic from its first message, for a command that inspects it. It joins no group and commits no offset.

use super::Settings;
use super::producer::{Listener, UNREACHABLE};
use super::settings::refusal;
use eventpact_outbox::operations::{Fault, Result};
use eventpact_wire::header;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{Message, Offset, TopicPartitionList};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(15);

pub struct Reader {
    client: BaseConsumer<Listener>,
    topic: String,
    /// Where each partition goes on.
    offsets: BTreeMap<i32, Offset>,
}

pub struct Record<'a> {
    pub partition: i32,
    pub offset: i64,
    /// Since 1970.
    pub created_ms: i64,
    pub key: &'a [u8],
    /// `None` is a tombstone.
    pub payload: Option<&'a [u8]>,
    /// The header that a repeated message keeps.
    pub id: Option<&'a [u8]>,
}

impl ConsumerContext for Listener {}

impl Reader {
    /// `None` if there is no such topic.
    pub fn open(settings: &Settings, topic: &str) -> Result<Option<Self>> {
        let mut config = settings.0.clone();
        // librdkafka wants a group's name even for partitions that are assigned by hand.
        config.set("group.id", "eventpact-reader").set("enable.auto.commit", "false");
        // Where retention passes the reader, it goes on at the oldest message.
        config.set("auto.offset.reset", "earliest").set("enable.partition.eof", "true");
        config.set_log_level(RDKafkaLogLevel::Warning);
        let client: BaseConsumer<_> =
            config.create_with_context(Listener::default()).map_err(refusal)?;
        let metadata = client.fetch_metadata(Some(topic), PATIENCE).map_err(|error| {
            // The listener hears of a refused login only while the client is polled.
            while client.poll(Duration::from_millis(50)).is_some() {}
            let heard = Some(client.context().last_error()).filter(|it| !it.is_empty());
            Fault::passing(format!("{UNREACHABLE}: {}", heard.unwrap_or(error.to_string())))
        })?;
        let Some(found) = metadata.topics().first() else { return Ok(None) };
        match found.error().map(Code::from) {
            Some(Code::UnknownTopicOrPartition) => return Ok(None),
            Some(code) => return Err(unread(topic, code)),
            None => {}
        }
        let offsets = found.partitions().iter().map(|it| (it.id(), Offset::Beginning)).collect();
        Ok(Some(Self { client, topic: topic.into(), offsets }))
    }

    /// Shows `each` the messages that the topic has now and that no earlier call has shown, and returns their number.
    pub fn read<E: From<Fault>>(
        &mut self,
        mut each: impl FnMut(Record) -> std::result::Result<(), E>,
    ) -> std::result::Result<u64, E> {
        let mut ends = self.assign().map_err(|error| unread(&self.topic, error))?;
        let (mut count, mut heard_at) = (0, Instant::now());
        while !ends.is_empty() {
            match self.client.poll(Duration::from_millis(200)) {
                Some(Ok(message)) => {
                    let (partition, next) = (message.partition(), message.offset() + 1);
                    let Some(end) = ends.get(&partition).copied() else { continue };
                    each(record(&message))?;
                    self.offsets.insert(partition, Offset::Offset(next));
                    (count, heard_at) = (count + 1, Instant::now());
                    if next >= end {
                        ends.remove(&partition);
                    }
                }
                // A transaction's marker can be the last thing in a partition.
                Some(Err(KafkaError::PartitionEOF(partition))) => drop(ends.remove(&partition)),
                Some(Err(error)) if !is_harmless(&error) => {
                    return Err(unread(&self.topic, error).into());
                }
                _ if heard_at.elapsed() > PATIENCE => {
                    return Err(unread(&self.topic, "the broker stopped answering").into());
                }
                _ => {}
            }
        }
        Ok(count)
    }

    /// Starts on the partitions that have more, and returns where each ends.
    fn assign(&self) -> std::result::Result<BTreeMap<i32, i64>, KafkaError> {
        let (mut ends, mut assignment) = (BTreeMap::new(), TopicPartitionList::new());
        for (&partition, &offset) in &self.offsets {
            let (start, end) = self.client.fetch_watermarks(&self.topic, partition, PATIENCE)?;
            if start < end && offset != Offset::Offset(end) {
                assignment.add_partition_offset(&self.topic, partition, offset)?;
                ends.insert(partition, end);
            }
        }
        self.client.assign(&assignment)?;
        Ok(ends)
    }
}

/// The group is never used, and librdkafka connects again by itself.
fn is_harmless(error: &KafkaError) -> bool {
    matches!(
        error.rdkafka_error_code(),
        Some(
            Code::GroupAuthorizationFailed
                | Code::BrokerTransportFailure
                | Code::AllBrokersDown
                | Code::Resolve
        )
    )
}

fn unread(topic: &str, reason: impl std::fmt::Display) -> Fault {
    Fault::refused(format!("cannot read the topic {topic}: {reason}"))
}

fn record<'a>(message: &'a BorrowedMessage) -> Record<'a> {
    let mut headers = message.headers().into_iter().flat_map(Headers::iter);
    Record {
        partition: message.partition(),
        offset: message.offset(),
        // One with no time is never taken for an old one.
        created_ms: message.timestamp().to_millis().unwrap_or(i64::MAX),
        key: message.key().unwrap_or_default(),
        payload: message.payload(),
        id: headers.find(|it| it.key == header::ID).and_then(|it| it.value),
    }
}
