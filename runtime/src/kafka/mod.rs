//! A typed producer and consumer on `rdkafka`, and a forwarder for SQLite's outbox.
//!
//! Each takes rdkafka's own [`ClientConfig`], so you can use librdkafka's settings.

mod consumer;
#[cfg(feature = "sqlx-sqlite")]
mod forwarder;
mod producer;
mod replay;

pub use consumer::{Consumer, Delivery, Undecodable};
#[cfg(feature = "sqlx-sqlite")]
pub use forwarder::Forwarder;
pub use producer::Producer;
pub use rdkafka::{self, ClientConfig};
pub use replay::replay;

use crate::outbox::Outgoing;
use crate::{Error, ErrorKind, Position};
use eventpact_wire::{Result, header};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord};
use std::time::Duration;

fn failed(error: KafkaError) -> Error {
    match &error {
        // The error would quote the value, which may be a password.
        KafkaError::ClientConfig(_, _, name, _) => {
            Error::invalid(format!("librdkafka refuses the setting `{name}` or its value"))
        }
        KafkaError::ClientCreation(_) => Error::invalid(error.to_string()),
        KafkaError::MessageProduction(RDKafkaErrorCode::MessageSizeTooLarge) => {
            Error::new(ErrorKind::TooLarge, format!("Kafka: {error}"))
        }
        _ => Error::new(ErrorKind::Unavailable, format!("Kafka: {error}")),
    }
}

/// `config` with these settings. One that says otherwise is refused, since it would break the order of a key.
fn requiring(config: &ClientConfig, settings: &[(&str, &str)]) -> Result<ClientConfig> {
    let mut config = config.clone();
    for (name, value) in settings {
        if config.get(name).is_some_and(|given| !given.eq_ignore_ascii_case(value)) {
            return Err(Error::invalid(format!(
                "eventpact needs the Kafka setting `{name}={value}`"
            )));
        }
        config.set(*name, *value);
    }
    Ok(config)
}

/// librdkafka's default hash is not Java's, and without idempotence a retry can reorder.
fn ordered_producer(config: &ClientConfig) -> Result<FutureProducer> {
    let settings = [("partitioner", "murmur2_random"), ("enable.idempotence", "true")];
    requiring(config, &settings)?.create().map_err(failed)
}

/// The headers that Debezium gives an outbox's row.
fn headers(message: &Outgoing, id: &str, sequence: Option<i64>) -> OwnedHeaders {
    let sequence = sequence.map(|number| number.to_string());
    let all = [
        (header::ID, Some(id)),
        (header::CONTRACT, Some(message.contract)),
        (header::SEQUENCE, sequence.as_deref()),
        (header::OP, message.op),
        (header::TRACEPARENT, message.traceparent),
    ];
    let given = all.into_iter().filter(|(_, value)| value.is_some());
    given.fold(OwnedHeaders::new(), |headers, (key, value)| headers.insert(Header { key, value }))
}

/// Puts a message into the producer's queue, behind those before it, and waits while that is full.
async fn enqueue(
    producer: &FutureProducer,
    mut record: FutureRecord<'_, [u8], [u8]>,
) -> Result<DeliveryFuture> {
    loop {
        match producer.send_result(record) {
            Ok(delivery) => return Ok(delivery),
            Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), same)) => {
                record = same
            }
            Err((error, _)) => return Err(failed(error)),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn acknowledged(delivery: DeliveryFuture) -> Result<Position> {
    let outcome = delivery.await.map_err(|_| failed(KafkaError::Canceled))?;
    let delivery = outcome.map_err(|(error, _)| failed(error))?;
    Ok(Position { partition: delivery.partition, offset: delivery.offset })
}
