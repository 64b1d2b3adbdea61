//! Reads every topic with a prefix to its end, and manages such topics.

use super::eventually;
use eventpact_runtime::kafka::rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, NewTopic, ResourceSpecifier, TopicReplication,
};
use eventpact_runtime::kafka::rdkafka::client::DefaultClientContext;
use eventpact_runtime::kafka::rdkafka::consumer::{BaseConsumer, Consumer};
use eventpact_runtime::kafka::rdkafka::error::KafkaResult;
use eventpact_runtime::kafka::rdkafka::message::Headers;
use eventpact_runtime::kafka::rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Without the prefix.
    pub topic: String,
    pub partition: i32,
    pub timestamp: Option<i64>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
    /// An earlier one has its id.
    pub is_repeat: bool,
}

impl Record {
    pub fn header(&self, name: &str) -> String {
        let (_, value) = self.headers.iter().find(|it| it.0 == name).unwrap();
        String::from_utf8(value.clone().unwrap_or_default()).unwrap()
    }

    pub fn key(&self) -> String {
        String::from_utf8_lossy(self.key.as_deref().unwrap()).into()
    }

    /// Empty for a tombstone.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.value.as_deref().unwrap_or_default()).into()
    }
}

pub struct Topics {
    config: ClientConfig,
    consumer: BaseConsumer,
    prefix: String,
    /// The next offset of each partition.
    offsets: BTreeMap<(String, i32), i64>,
    pub ids: HashSet<String>,
    pub repeats: usize,
    /// By topic and key, the ids of the newest message and of the last one, which differ during a replay.
    ends: HashMap<(String, Option<Vec<u8>>), [String; 2]>,
}

impl Topics {
    pub fn new(brokers: &str, prefix: &str) -> Self {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", brokers).set("reconnect.backoff.max.ms", "500");
        let consumer = (config.clone().set("group.id", "none").set("enable.auto.commit", "false"))
            .set("fetch.wait.max.ms", "50")
            .set("fetch.queue.backoff.ms", "10")
            .create();
        let (offsets, ids, ends) = Default::default();
        Self {
            config,
            consumer: consumer.unwrap(),
            prefix: prefix.into(),
            offsets,
            ids,
            repeats: 0,
            ends,
        }
    }

    /// Where each partition ends now.
    fn ends(&mut self) -> KafkaResult<BTreeMap<(String, i32), i64>> {
        let (metadata, mut ends) = (self.consumer.fetch_metadata(None, TIMEOUT)?, BTreeMap::new());
        for topic in metadata.topics().iter().filter(|it| it.name().starts_with(&self.prefix)) {
            for partition in topic.partitions() {
                let place = (topic.name().to_owned(), partition.id());
                ends.insert(
                    place.clone(),
                    self.consumer.fetch_watermarks(&place.0, place.1, TIMEOUT)?.1,
                );
                if !self.offsets.contains_key(&place) {
                    let mut list = TopicPartitionList::new();
                    list.add_partition_offset(&place.0, place.1, Offset::Offset(0))?;
                    self.consumer.incremental_assign(&list)?;
                    self.offsets.insert(place, 0);
                }
            }
        }
        Ok(ends)
    }

    /// What has arrived since the last call.
    pub fn read(&mut self) -> Vec<Record> {
        let (ends, mut records) = (eventually(|| self.ends()), Vec::new());
        eventually(|| {
            while ends.iter().any(|(place, end)| self.offsets[place] < *end) {
                let message = self
                    .consumer
                    .poll(TIMEOUT)
                    .ok_or("no message")?
                    .map_err(|error| error.to_string())?;
                self.offsets
                    .insert((message.topic().into(), message.partition()), message.offset() + 1);
                let headers = message
                    .headers()
                    .unwrap()
                    .iter()
                    .map(|it| (it.key.into(), it.value.map(Vec::from)));
                let mut record = Record {
                    topic: message.topic()[self.prefix.len()..].into(),
                    partition: message.partition(),
                    timestamp: message.timestamp().to_millis(),
                    key: message.key().map(Vec::from),
                    value: message.payload().map(Vec::from),
                    headers: headers.collect(),
                    is_repeat: false,
                };
                let id = record.header("id");
                record.is_repeat = !self.ids.insert(id.clone());
                self.repeats += usize::from(record.is_repeat);
                let [newest, last] =
                    self.ends.entry((record.topic.clone(), record.key.clone())).or_default();
                if !record.is_repeat {
                    newest.clone_from(&id);
                }
                *last = id;
                records.push(record);
            }
            Ok::<_, String>(())
        });
        records
    }

    /// The keys for which compaction would keep a message that is not their newest.
    pub fn stepped_back(&self) -> usize {
        self.ends.values().filter(|[newest, last]| newest != last).count()
    }

    fn administer<T>(&self, work: impl AsyncFnOnce(&AdminClient<DefaultClientContext>) -> T) -> T {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(work(&self.config.create().unwrap()))
    }

    /// With three partitions.
    pub fn create(&self, topic: &str) {
        let name = format!("{}{topic}", self.prefix);
        let new = NewTopic::new(&name, 3, TopicReplication::Fixed(1)).set("retention.ms", "-1");
        let new = new.set("message.timestamp.type", "CreateTime");
        let results =
            self.administer(async |admin| admin.create_topics([&new], &AdminOptions::new()).await);
        results.unwrap().remove(0).unwrap();
    }

    pub fn delete(&self, topic: &str) {
        let name = format!("{}{topic}", self.prefix);
        let results = self
            .administer(async |admin| admin.delete_topics(&[&name], &AdminOptions::new()).await);
        results.unwrap().remove(0).unwrap();
    }

    pub fn limit(&self, topic: &str, bytes: u32) {
        let (name, bytes) = (format!("{}{topic}", self.prefix), bytes.to_string());
        let change =
            AlterConfig::new(ResourceSpecifier::Topic(&name)).set("max.message.bytes", &bytes);
        let change = change.set("retention.ms", "-1");
        let results = self
            .administer(async |admin| admin.alter_configs([&change], &AdminOptions::new()).await);
        results.unwrap().remove(0).unwrap();
        eventually(|| {
            Some(self.setting(topic, "max.message.bytes")).filter(|now| *now == bytes).ok_or(())
        });
    }

    pub fn setting(&self, topic: &str, setting: &str) -> String {
        let name = format!("{}{topic}", self.prefix);
        let topic = ResourceSpecifier::Topic(&name);
        let results = self
            .administer(async |admin| admin.describe_configs([&topic], &AdminOptions::new()).await);
        results
            .unwrap()
            .remove(0)
            .unwrap()
            .get(setting)
            .and_then(|it| it.value.clone())
            .unwrap_or_default()
    }
}
