//! Streams the outbox's slot to Kafka. A position is confirmed only after the broker has everything before it.

use super::pgoutput::{Change, Relation, Value};
use super::stream::{Item, Stream, unix_ms};
use super::{Slots, position, prune, setup};
use crate::Destination;
use crate::held::Sender;
use crate::kafka::Receipt;
use crate::message::{BATCH_BYTES, Message};
use crate::monitor::Part;
use crate::turn::Turn;
use bytes::Bytes;
use eventpact_outbox::operations::{Fault, Result};
use std::collections::VecDeque;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::Instant;

/// What may await the broker. Beyond that the relay stops reading, and the server keeps its log.
const WINDOW_BYTES: usize = 8 << 20;
/// How often the position is stored: after messages, which bounds what a crash repeats, and on an idle slot.
const STORE_EVERY: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(2)];

pub async fn deliver(
    turn: &Turn<'_>,
    slots: &Slots,
    destination: &Destination,
    sender: &Sender<'_>,
) -> Result {
    let opening = async {
        let from = setup::prepare(turn, slots, sender).await?;
        Stream::open(turn.source, [&slots.name; 2].map(String::as_str), from, true, None).await
    };
    let Some(stream) = turn.stop.unless(opening).await? else { return Ok(()) };
    turn.monitor.works(Part::Delivery);
    let (stored, watched) = watch::channel(stream.reached);
    let pruning = async {
        turn.persist(Part::Prune, async || {
            prune::run(turn, slots, watched.clone(), destination.keep).await
        })
        .await?;
        std::future::pending().await
    };
    let mut pump = Pump {
        turn,
        slots,
        sender,
        window: VecDeque::new(),
        weight: 0,
        delivered: stream.reached,
        has_news: false,
        stream,
        stored,
    };
    tokio::select! {
        outcome = pump.run() => outcome,
        outcome = pruning => outcome,
    }
}

struct Pump<'a> {
    turn: &'a Turn<'a>,
    slots: &'a Slots,
    sender: &'a Sender<'a>,
    stream: Stream,
    /// The batches that await the broker, each with its weight and the position that it completes.
    window: VecDeque<(Receipt, usize, u64)>,
    weight: usize,
    delivered: u64,
    /// Messages were delivered since the position was stored.
    has_news: bool,
    stored: watch::Sender<u64>,
}

impl Pump<'_> {
    async fn run(&mut self) -> Result {
        let (mut stored_at, mut checked_at) = (Instant::now(), Instant::now());
        let stop = self.turn.stop.requested();
        tokio::pin!(stop);
        loop {
            let due = stored_at + STORE_EVERY[usize::from(!self.has_news)];
            let oldest = async { self.window[0].0.answered().await };
            tokio::select! {
                biased;
                () = &mut stop => return self.finish().await,
                () = oldest, if !self.window.is_empty() => self.settle().await?,
                () = tokio::time::sleep_until(due) => {
                    // The stream gives no sign when the outbox leaves its publication.
                    if checked_at.elapsed() >= STORE_EVERY[1] {
                        self.require_published().await?;
                        checked_at = Instant::now();
                    }
                    self.store().await?;
                    stored_at = Instant::now();
                }
                item = self.stream.next(), if self.weight < WINDOW_BYTES => self.send(item?).await?,
            }
        }
    }

    /// Sends one item, and those that have arrived behind it.
    async fn send(&mut self, first: Item) -> Result {
        let (mut messages, mut weight, mut item) = (Vec::new(), 0, Some(first));
        while let Some(next) = item {
            if let Item::Change(relation, Change::Insert(row)) = next
                && relation.name == "outbox"
            {
                let message = message(&relation, row).ok_or_else(|| {
                    Fault::refused(
                        "the outbox in the log does not have the columns of this release's",
                    )
                })?;
                weight += message.weight();
                messages.push(message);
            }
            item = if weight < BATCH_BYTES { self.stream.next_if_there()? } else { None };
        }
        let reached = self.stream.reached;
        match self.window.back_mut() {
            _ if !messages.is_empty() => {
                self.window.push_back((self.sender.send(messages).await?, weight, reached));
                self.weight += weight;
            }
            Some((.., completes)) => *completes = reached,
            None => self.delivered = reached,
        }
        Ok(())
    }

    async fn settle(&mut self) -> Result {
        if let Some((receipt, weight, completes)) = self.window.pop_front() {
            self.sender.settle(receipt).await?;
            (self.weight, self.delivered, self.has_news) = (self.weight - weight, completes, true);
        }
        Ok(())
    }

    async fn require_published(&self) -> Result {
        match self.turn.database.row(&self.slots.damage, &[]).await?[0].text() {
            Some(fault) => Err(Fault::passing(format!("the slot {} {fault}", self.slots.name))),
            None => Ok(()),
        }
    }

    async fn store(&mut self) -> Result {
        let database = self.turn.database;
        if self.delivered > *self.stored.borrow() {
            position::store(
                database,
                position::begin(database).await?,
                &self.slots.name,
                self.delivered,
            )
            .await?;
            self.stream.confirm(self.delivered);
            self.stored.send_replace(self.delivered);
        }
        self.has_news = false;
        Ok(())
    }

    /// Leaves the slot where the next reader, relay or Debezium, repeats nothing but a transaction that was cut short.
    async fn finish(&mut self) -> Result {
        while !self.window.is_empty() {
            self.settle().await?;
        }
        self.store().await?;
        let sql = format!(
            "SELECT FROM pg_replication_slots s WHERE s.slot_name = $1 AND s.confirmed_flush_lsn - '0/0' < {}",
            self.delivered
        );
        while !self.turn.database.query(&sql, &[self.slots.name.as_str().into()]).await?.is_empty()
        {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }
}

/// From a row in the binary format.
fn message(relation: &Relation, row: Vec<Value>) -> Option<Message> {
    let number = |bytes: Bytes| Some(i64::from_be_bytes((*bytes).try_into().ok()?));
    let (mut message, mut found) = (Message::default(), 0);
    for (column, value) in relation.columns.iter().zip(row) {
        let value = if let Value::Given(bytes) = value { Some(bytes) } else { None };
        match &*column.name {
            "id" => message.id = uuid::Uuid::from_slice(&value?).ok()?.to_string(),
            "topic" => message.topic = str::from_utf8(&value?).ok()?.into(),
            "event_key" => message.key = value?,
            "payload" => message.payload = value,
            "contract" => message.contract = value?,
            "sequence" => message.sequence = value.and_then(number),
            "op" => message.op = value,
            "traceparent" => message.traceparent = value,
            "created_at" => message.created_ms = unix_ms(number(value?)?),
            _ => continue,
        }
        found += 1;
    }
    (found == 9).then_some(message)
}
