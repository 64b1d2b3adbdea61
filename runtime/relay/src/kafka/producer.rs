//! Sends batches of messages as Debezium would, and tells when Kafka has them or why it does not.

use super::settings::refusal;
use crate::Destination;
use crate::message::Message;
use crate::monitor::{Monitor, Part};
use eventpact_outbox::operations::{Fault, Result};
use eventpact_wire::header;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{DeliveryResult, Header, Message as _, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer as _, ProducerContext, ThreadedProducer};
use rdkafka::{ClientContext, Statistics};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use tokio::sync::Notify;

pub const UNREACHABLE: &str = "no Kafka broker can be reached";

/// It is of no use after a failure.
pub struct Producer {
    client: ThreadedProducer<Listener>,
    prefix: String,
}

pub enum Failure {
    /// The topic is without the deployment's prefix.
    Refused { topic: String, reason: String },
    /// No topic is to blame.
    Broken(String),
}

/// For one batch.
pub struct Receipt {
    batch: Arc<Batch>,
    count: usize,
}

#[derive(Default)]
pub struct Batch {
    unanswered: AtomicUsize,
    has_failed: AtomicBool,
    answered: Notify,
}

/// Hears librdkafka, on its thread.
#[derive(Default)]
pub struct Listener {
    monitor: Option<Arc<Monitor>>,
    /// The first topic that was refused, and why.
    refusal: OnceLock<(String, Code)>,
    has_failed: AtomicBool,
    last_error: Mutex<String>,
    was_cut_off: AtomicBool,
}

impl Receipt {
    /// Waits until settling would not have to. It may be cancelled.
    pub async fn answered(&self) {
        while self.batch.unanswered.load(SeqCst) > 0 && !self.batch.has_failed.load(SeqCst) {
            self.batch.answered.notified().await;
        }
    }
}

impl Producer {
    /// With a monitor, it reports its lag and the state of its connections there.
    pub fn new(destination: &Destination, monitor: Option<&Arc<Monitor>>) -> Result<Self> {
        let mut config = destination.kafka.0.clone();
        config.set("statistics.interval.ms", if monitor.is_some() { "2000" } else { "0" });
        config.set_log_level(RDKafkaLogLevel::Warning);
        let listener = Listener { monitor: monitor.cloned(), ..Listener::default() };
        let client = config.create_with_context(listener).map_err(refusal)?;
        monitor.inspect(|monitor| monitor.forget_batches());
        Ok(Self { client, prefix: destination.topic_prefix.clone() })
    }

    /// Fails if no broker answers.
    pub async fn cluster_id(&self) -> Result<String> {
        let client = self.client.clone();
        let asking = tokio::task::spawn_blocking(move || {
            let found = client.client().fetch_cluster_id(Duration::from_secs(3));
            let failure = |reason| Fault::passing(format!("{UNREACHABLE}: {reason}"));
            found.ok_or_else(|| failure(client.context().last_error()))
        });
        asking.await.map_err(|error| Fault::passing(error.to_string()))?
    }

    pub async fn deliver(&self, messages: &[Message]) -> std::result::Result<(), Failure> {
        self.settle(self.send(messages).await).await
    }

    pub async fn send(&self, messages: &[Message]) -> Receipt {
        let batch = Arc::new(Batch { unanswered: messages.len().into(), ..Batch::default() });
        let (listener, mut topic) = (self.client.context(), self.prefix.clone());
        if let Some((monitor, first)) = listener.monitor.as_ref().zip(messages.first()) {
            monitor.sending(first.created_ms);
        }
        for message in messages {
            topic.replace_range(self.prefix.len().., &message.topic);
            let mut record = record(message, &topic, batch.clone());
            // A topic that appears just now must not get the messages behind one that it has refused.
            while !listener.has_failed.load(SeqCst) {
                match self.client.send(record) {
                    Ok(()) => break,
                    Err((KafkaError::MessageProduction(Code::QueueFull), same)) => record = same,
                    Err((error, _)) => {
                        listener.fail(&topic, &error);
                        break;
                    }
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            if listener.has_failed.load(SeqCst) {
                batch.has_failed.store(true, SeqCst);
                break;
            }
        }
        Receipt { batch, count: messages.len() }
    }

    pub async fn settle(&self, receipt: Receipt) -> std::result::Result<(), Failure> {
        receipt.answered().await;
        let listener = self.client.context();
        if !receipt.batch.has_failed.load(SeqCst) {
            if let Some(monitor) = listener.monitor.as_ref().filter(|_| receipt.count > 0) {
                monitor.acknowledged(receipt.count);
            }
            return Ok(());
        }
        // The messages that were thrown away because of a refusal may be reported before it.
        if listener.refusal.get().is_none() {
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
        Err(match listener.refusal.get() {
            Some((topic, code)) => Failure::Refused {
                topic: topic[self.prefix.len()..].into(),
                reason: explained(*code),
            },
            None => {
                let reason = self.client.client().fatal_error().map(|(_, reason)| reason);
                Failure::Broken(format!(
                    "Kafka: {}",
                    reason.unwrap_or_else(|| listener.last_error())
                ))
            }
        })
    }
}

/// Debezium's headers, in its order. It sends one whose column is null with no value.
fn record<'a>(
    message: &'a Message,
    topic: &'a str,
    batch: Arc<Batch>,
) -> BaseRecord<'a, [u8], [u8], Arc<Batch>> {
    let sequence = message.sequence.map(|number| number.to_string());
    let headers = [
        (header::ID, Some(message.id.as_bytes())),
        (header::CONTRACT, Some(&*message.contract)),
        (header::SEQUENCE, sequence.as_ref().map(String::as_bytes)),
        (header::OP, message.op.as_deref()),
        (header::TRACEPARENT, message.traceparent.as_deref()),
    ];
    let all = OwnedHeaders::new_with_capacity(headers.len());
    let headers =
        headers.into_iter().fold(all, |all, (key, value)| all.insert(Header { key, value }));
    let record = BaseRecord::with_opaque_to(topic, batch).key(&*message.key).headers(headers);
    BaseRecord { payload: message.payload.as_deref(), ..record.timestamp(message.created_ms) }
}

fn explained(code: Code) -> String {
    match code {
        Code::UnknownTopic | Code::UnknownTopicOrPartition => {
            "it does not exist; run kafka/topics.sh, or start the relay with `--create-topics`"
                .into()
        }
        Code::TopicAuthorizationFailed => "the relay may not write to it; run kafka/acls.sh".into(),
        Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => {
            "a message is above its `max.message.bytes`; run kafka/topics.sh".into()
        }
        _ => code.to_string(),
    }
}

impl Listener {
    fn fail(&self, topic: &str, error: &KafkaError) {
        let code = error.rdkafka_error_code().unwrap_or(Code::Unknown);
        if !matches!(
            code,
            Code::PurgeQueue | Code::PurgeInflight | Code::Fatal | Code::GaplessGuarantee
        ) {
            self.refusal.get_or_init(|| (topic.into(), code));
        }
        self.has_failed.store(true, SeqCst);
    }

    pub fn last_error(&self) -> String {
        self.last_error.lock().map(|reason| reason.clone()).unwrap_or_default()
    }
}

impl ClientContext for Listener {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(facility, "{message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() != Some(Code::AllBrokersDown)
            && let Ok(mut last) = self.last_error.lock()
        {
            // librdkafka adds times and counts, which would make each report a new one.
            reason.split(" (after ").next().unwrap_or_default().clone_into(&mut last);
        }
    }

    /// A broker closes an idle connection, so only two looks in a row count.
    fn stats(&self, statistics: Statistics) {
        let Some(monitor) = &self.monitor else { return };
        let is_cut_off =
            statistics.brokers.values().all(|it| it.state != "UP" || it.source == "internal");
        if self.was_cut_off.swap(is_cut_off, SeqCst) && is_cut_off {
            monitor.report(Part::Kafka, format!("{UNREACHABLE}: {}", self.last_error()));
        } else if !is_cut_off {
            monitor.works(Part::Kafka);
        }
    }
}

impl ProducerContext for Listener {
    type DeliveryOpaque = Arc<Batch>;

    fn delivery(&self, result: &DeliveryResult<'_>, batch: Arc<Batch>) {
        if let Err((error, message)) = result {
            self.fail(message.topic(), error);
            batch.has_failed.store(true, SeqCst);
        }
        if batch.unanswered.fetch_sub(1, SeqCst) == 1 || result.is_err() {
            batch.answered.notify_one();
        }
    }
}
