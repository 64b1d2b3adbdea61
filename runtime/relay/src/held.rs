//! Topics that Kafka refuses. Their messages wait in a table, in order, so that other topics go on and none is lost.
//!
//! A refusal stops the producer before any later message can pass the refused one. Delivery then starts again from its
//! stored position, and this time the topic's messages go to the table. They are never merged there: a stretch that is
//! repeated must end with its newest message again.

use crate::Destination;
use crate::kafka::{Failure, Producer, Receipt};
use crate::message::Message;
use crate::monitor::Part;
use crate::table::Pages;
use crate::turn::Turn;
use eventpact_outbox::database::{Access, Database, Parameter, Statement};
use eventpact_outbox::operations::{Fault, Result};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

const RETRY_EVERY: Duration = Duration::from_secs(3);
/// How long a topic stays held with no message in the table. The refused one is on its way there.
const EMPTY_FOR: Duration = Duration::from_secs(10);

pub struct Held<'a> {
    turn: &'a Turn<'a>,
    destination: &'a Destination,
    /// With the time since when. Whoever adds to the table or lets a topic go holds the lock.
    topics: Mutex<BTreeMap<String, Instant>>,
}

/// A producer that passes over the held topics.
pub struct Sender<'a> {
    held: &'a Held<'a>,
    pub producer: Producer,
}

pub async fn count(database: &Database) -> Result<u64> {
    Ok(database.row("SELECT count(*) FROM @schema@.held", &[]).await?[0].required()?)
}

impl<'a> Held<'a> {
    pub async fn load(turn: &'a Turn<'a>, destination: &'a Destination) -> Result<Self> {
        let (mut topics, mut count) = (BTreeMap::new(), 0);
        let sql = "SELECT h.topic, count(*) FROM @schema@.held h GROUP BY h.topic";
        for row in turn.database.query(sql, &[]).await? {
            count += row[1].required::<u64>()?;
            topics.insert(row[0].string(), Instant::now());
        }
        let held = Self { turn, destination, topics: Mutex::new(topics) };
        held.set_count(count);
        for topic in held.topics.lock().await.keys() {
            held.report(topic, "it did so under an earlier relay");
        }
        Ok(held)
    }

    pub fn count(&self) -> u64 {
        self.turn.monitor.metrics.held.get() as u64
    }

    fn set_count(&self, count: u64) {
        self.turn.monitor.metrics.held.set(count as i64);
    }

    pub fn sender(&'a self) -> Result<Sender<'a>> {
        Ok(Sender {
            held: self,
            producer: Producer::new(self.destination, Some(self.turn.monitor))?,
        })
    }

    fn report(&self, topic: &str, reason: &str) {
        let (prefix, table) = (&self.destination.topic_prefix, self.turn.database.table("held"));
        let problem = format!(
            "Kafka refuses the topic {prefix}{topic}, whose messages wait in {table}: {reason}"
        );
        self.turn.monitor.refused(topic, Some(problem));
    }

    async fn add(&self, messages: &[Message]) -> Result {
        let database = self.turn.database;
        let mut connection = database.begin(Access::Write).await?;
        for chunk in messages.chunks(100) {
            let (mut rows, mut parameters) = (Vec::new(), Vec::<Parameter>::new());
            for message in chunk {
                let texts =
                    [Some(&message.contract), message.op.as_ref(), message.traceparent.as_ref()];
                let texts =
                    texts.map(|text| Parameter::Text(text.and_then(|it| str::from_utf8(it).ok())));
                let first = parameters.len() + 1;
                parameters.extend([&*message.id, &*message.topic].map(Parameter::from));
                parameters.extend(
                    [Some(&*message.key), message.payload.as_deref()].map(Parameter::Bytes),
                );
                parameters.extend(texts);
                let mark = |n| database.pick(format!("${n}"), "?".into(), "?".into());
                let marks = Vec::from_iter((first..=parameters.len()).map(mark)).join(", ");
                let sequence = message.sequence.map_or("NULL".into(), |it| it.to_string());
                rows.push(format!("({marks}, {sequence}, {})", message.created_ms));
            }
            let sql = format!(
                "INSERT INTO {} (id, topic, event_key, payload, contract, op, traceparent, sequence, created_ms) VALUES {}",
                database.table("held"),
                rows.join(", ")
            );
            connection.execute(Statement::new(sql, &parameters).cached(false)).await?;
        }
        connection.commit().await?;
        self.set_count(self.count() + messages.len() as u64);
        Ok(())
    }

    /// Tries each held topic every few seconds, with a producer of its own, since a refusal ends a producer.
    pub async fn retry(&self) -> Result {
        loop {
            let topics = self.topics.lock().await.clone();
            for (topic, since) in &topics {
                self.send_again(topic, *since).await?;
            }
            if !topics.is_empty() {
                let _adding = self.topics.lock().await;
                self.set_count(count(self.turn.database).await?);
            }
            self.turn.monitor.works(Part::Retries);
            tokio::time::sleep(RETRY_EVERY).await;
        }
    }

    async fn send_again(&self, topic: &str, since: Instant) -> Result {
        let database = self.turn.database;
        let (producer, mut pages) =
            (Producer::new(self.destination, None)?, Pages::of_held(database));
        let (mut is_taken, mut closing) = (since.elapsed() > EMPTY_FOR, None);
        loop {
            let mut connection = database.begin(Access::Statement).await?;
            let page = pages.read(&mut connection, "o.topic = $1", &[topic.into()]).await?;
            connection.commit().await?;
            if page.messages.is_empty() {
                match &mut closing {
                    None if !is_taken => return Ok(()),
                    None => closing = Some(self.topics.lock().await),
                    Some(topics) => {
                        topics.remove(topic);
                        self.turn.monitor.refused(topic, None);
                        return Ok(());
                    }
                }
                continue;
            }
            match producer.deliver(&page.messages).await {
                Ok(()) => self.turn.monitor.metrics.sent.inc_by(page.messages.len() as u64),
                Err(Failure::Refused { reason, .. }) => {
                    self.report(topic, &reason);
                    return Ok(());
                }
                Err(Failure::Broken(reason)) => return Err(Fault::passing(reason)),
            };
            let mut connection = database.begin(Access::Statement).await?;
            pages.delete(&mut connection, &page.positions).await?;
            connection.commit().await?;
            is_taken = true;
            // Under steady traffic the table is never empty, unless delivery waits for the last few rows.
            if page.is_last && closing.is_none() {
                closing = Some(self.topics.lock().await);
            }
        }
    }
}

impl Sender<'_> {
    /// Hands messages on in their order. They are safe once the receipt has [settled](Self::settle).
    pub async fn send(&self, mut messages: Vec<Message>) -> Result<Receipt> {
        let topics = self.held.topics.lock().await;
        let waiting = Vec::from_iter(messages.extract_if(.., |it| topics.contains_key(&it.topic)));
        if !waiting.is_empty() {
            self.held.add(&waiting).await?;
        }
        drop(topics);
        Ok(self.producer.send(&messages).await)
    }

    /// Receipts must settle in the order in which they were given.
    pub async fn settle(&self, receipt: Receipt) -> Result {
        match self.producer.settle(receipt).await {
            Ok(()) => Ok(()),
            Err(Failure::Broken(reason)) => Err(Fault::passing(reason)),
            Err(Failure::Refused { topic, reason }) => {
                self.held.report(&topic, &reason);
                self.held.topics.lock().await.insert(topic, Instant::now());
                Err(Fault::passing("starting again without a topic that Kafka refuses"))
            }
        }
    }

    pub async fn deliver(&self, messages: Vec<Message>) -> Result {
        self.settle(self.send(messages).await?).await
    }
}
