//! Reads every message that a topic holds, from its first offset.

use super::{ClientConfig, failed};
use crate::{Error, ErrorKind, Message};
use eventpact_wire::Result;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::KafkaError;
use rdkafka::message::Headers;
use rdkafka::{Offset, TopicPartitionList};
use std::collections::HashSet;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(30);

/// Calls `each` for every message of every partition, from the oldest to the end, and blocks until it is done. It
/// commits no offsets.
///
/// Use it to rebuild a [`Table`](crate::changelog::Table), or to pass a whole topic to a garbage collection of claim
/// checks.
pub fn replay(
    config: &ClientConfig,
    topic: &str,
    mut each: impl FnMut(Message) -> Result,
) -> Result {
    let mut config = config.clone();
    config.set("enable.auto.commit", "false").set("enable.partition.eof", "true");
    // Where retention passes the reader, it goes on at the oldest message. The default would skip to the end.
    config.set("auto.offset.reset", "earliest");
    if config.get("group.id").is_none() {
        config.set("group.id", "eventpact-replay");
    }
    let client: BaseConsumer = config.create().map_err(failed)?;
    let metadata = client.fetch_metadata(Some(topic), PATIENCE).map_err(failed)?;
    let partitions = metadata.topics().iter().flat_map(|topic| topic.partitions());
    let mut open: HashSet<i32> = partitions.map(|partition| partition.id()).collect();
    let unavailable =
        |why| Error::new(ErrorKind::Unavailable, format!("the topic `{topic}` {why}"));
    if open.is_empty() {
        return Err(unavailable("does not exist, or may not be read"));
    }
    let mut assignment = TopicPartitionList::new();
    for partition in &open {
        assignment.add_partition_offset(topic, *partition, Offset::Beginning).map_err(failed)?;
    }
    client.assign(&assignment).map_err(failed)?;
    while !open.is_empty() {
        match client.poll(PATIENCE).ok_or_else(|| unavailable("stopped before its end"))? {
            Ok(message) => each(borrowed(&message))?,
            Err(KafkaError::PartitionEOF(partition)) => drop(open.remove(&partition)),
            Err(error) => return Err(failed(error)),
        }
    }
    Ok(())
}

pub(super) fn borrowed<M: rdkafka::Message>(message: &M) -> Message<'_> {
    let bare =
        Message::new(message.key(), message.payload()).at(message.partition(), message.offset());
    let headers = message.headers().into_iter().flat_map(Headers::iter);
    headers.fold(bare, |message, header| message.header(header.key, header.value))
}
