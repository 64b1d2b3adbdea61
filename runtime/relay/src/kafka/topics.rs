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
    contract: String,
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

/// A topic that the broker will not create is left to be refused, so that it holds up no other. Returns the
/// contracts of those that it has created.
pub async fn create_topics<'a>(
    destination: &'a Destination,
    monitor: &Monitor,
) -> Result<Vec<&'a str>> {
    let missing = destination.topics.iter().filter(|topic| !topic.exists.load(Ordering::Relaxed));
    let missing = Vec::from_iter(missing);
    if missing.is_empty() {
        return Ok(Vec::new());
    }
    let admin: AdminClient<Listener> =
        destination.kafka.0.create_with_context(Listener::default()).map_err(refusal)?;
    let requests = Vec::from_iter(missing.iter().map(|topic| {
        let partitions = topic.partitions.map_or(DEFAULT, |count| count as i32);
        let new = NewTopic::new(&topic.name, partitions, TopicReplication::Fixed(DEFAULT));
        topic.settings.iter().fold(new, |new, (name, value)| new.set(name, value))
    }));
    let options = AdminOptions::new().request_timeout(Some(Duration::from_secs(10)));
    let options = options.operation_timeout(Some(Duration::from_secs(8)));
    let results = admin
        .create_topics(&requests, &options)
        .await
        .map_err(|error| Fault::passing(format!("cannot create the topics: {error}")))?;
    let mut created = Vec::new();
    for (topic, result) in missing.into_iter().zip(results) {
        match result {
            Ok(name) => {
                tracing::info!(topic = name, "created a topic");
                created.push(&*topic.contract);
            }
            Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
            Err((topic, code)) => {
                monitor.metrics.faults.inc();
                tracing::warn!(topic, "cannot create a topic: {code}");
                continue;
            }
        }
        topic.exists.store(true, Ordering::Relaxed);
    }
    Ok(created)
}
