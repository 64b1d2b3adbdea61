//! Creates the topics that are missing. One that exists is left as it is.

use super::producer::Listener;
use super::settings::refusal;
use crate::Destination;
use crate::monitor::Monitor;
use eventpact_outbox::operations::{Fault, Result};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::error::RDKafkaErrorCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Stands for the broker's own number of partitions or replicas.
const DEFAULT: i32 = -1;

pub struct Topic {
    /// With the deployment's prefix.
    name: String,
    pub(crate) contract: String,
    partitions: Option<u32>,
    settings: Vec<(String, String)>,
    /// It is asked for once, so that no topic is made again while the relay runs.
    exists: AtomicBool,
}

impl Topic {
    pub fn new(
        name: String,
        contract: String,
        partitions: Option<u32>,
        settings: Vec<(String, String)>,
    ) -> Self {
        Self { name, contract, partitions, settings, exists: AtomicBool::new(false) }
    }
}

/// The topics that the broker lacks and would create. This creates none.
pub async fn missing_topics<'a>(
    destination: &'a Destination,
    monitor: &Monitor,
) -> Result<Vec<&'a Topic>> {
    let unseen = destination.topics.iter().filter(|topic| !topic.exists.load(Ordering::Relaxed));
    ask_for(unseen.collect(), true, destination, monitor).await
}

pub async fn create_topics(
    missing: Vec<&Topic>,
    destination: &Destination,
    monitor: &Monitor,
) -> Result {
    for topic in ask_for(missing, false, destination, monitor).await? {
        tracing::info!(topic = topic.name, "created a topic");
        topic.exists.store(true, Ordering::Relaxed);
    }
    Ok(())
}

/// Returns those that the broker creates, or on a `dry_run` would. One that it will not create is left to be refused,
/// so that it holds up no other.
async fn ask_for<'a>(
    topics: Vec<&'a Topic>,
    dry_run: bool,
    destination: &Destination,
    monitor: &Monitor,
) -> Result<Vec<&'a Topic>> {
    if topics.is_empty() {
        return Ok(topics);
    }
    let admin: AdminClient<Listener> =
        destination.kafka.0.create_with_context(Listener::default()).map_err(refusal)?;
    let requests = Vec::from_iter(topics.iter().map(|topic| {
        let partitions = topic.partitions.map_or(DEFAULT, |count| count as i32);
        let new = NewTopic::new(&topic.name, partitions, TopicReplication::Fixed(DEFAULT));
        topic.settings.iter().fold(new, |new, (name, value)| new.set(name, value))
    }));
    let options = AdminOptions::new().request_timeout(Some(Duration::from_secs(10)));
    let options = options.operation_timeout(Some(Duration::from_secs(8))).validate_only(dry_run);
    let results = admin
        .create_topics(&requests, &options)
        .await
        .map_err(|error| Fault::passing(format!("cannot create the topics: {error}")))?;
    let mut granted = Vec::new();
    for (topic, result) in topics.into_iter().zip(results) {
        match result {
            Ok(_) => granted.push(topic),
            Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {
                topic.exists.store(true, Ordering::Relaxed);
            }
            Err((topic, code)) => {
                monitor.metrics.faults.inc();
                tracing::warn!(topic, "cannot create a topic: {code}");
            }
        }
    }
    Ok(granted)
}
