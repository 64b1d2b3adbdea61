//! Moves on a real broker, which are ready only once the relay or the topics say so.

use super::{report, rollout, verdict};
use crate::operations::shop::{Shop, assert_has};
use crate::relay::process::Relay;
use crate::relay::topics::Topics;
use crate::stress::store::Database;
use eventpact_runtime::kafka::rdkafka::ClientConfig;
use eventpact_runtime::kafka::rdkafka::message::{Header, OwnedHeaders};
use eventpact_runtime::kafka::rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use eventpact_tests::servers::{FakeRegistry, Flavour, Kafka, fresh_name};
use eventpact_tests::{Scratch, eventpact};
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

const JSON: &str = "format: json\nframing: none";

struct Broker {
    prefix: String,
    producer: BaseProducer,
}

impl Broker {
    fn with(topics: &[&str]) -> Self {
        let (prefix, address) = (fresh_name() + ".", Kafka::address());
        let admin = Topics::new(&address, &prefix);
        topics.iter().for_each(|topic| admin.create(topic));
        let producer = ClientConfig::new().set("bootstrap.servers", address).create().unwrap();
        Self { prefix, producer }
    }

    fn options(&self) -> String {
        format!("--kafka {} --topic-prefix {}", Kafka::address(), self.prefix)
    }

    fn send_at(&self, topic: &str, key: &[u8], payload: Option<&[u8]>, id: &str, age_seconds: i64) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
        let (topic, id) =
            (format!("{}{topic}", self.prefix), Header { key: "id", value: Some(id) });
        let record = BaseRecord::to(&topic).key(key).headers(OwnedHeaders::new().insert(id));
        let record = BaseRecord { payload, ..record.timestamp(now - 1000 * age_seconds) };
        self.producer.send(record).unwrap();
        self.producer.flush(Duration::from_secs(60)).unwrap();
    }

    /// An empty payload is a tombstone.
    fn send(&self, topic: &str, key: u32, payload: &str) {
        let payload = Some(payload.as_bytes()).filter(|it| !it.is_empty());
        self.send_at(topic, key.to_string().as_bytes(), payload, &fresh_name(), 0);
    }

    /// As a connector would, without the database learning of it. The database's clock is an hour ahead.
    fn forward(&self, shop: &mut Shop, condition: &str) {
        let sql = format!(
            "SELECT topic, hex(event_key), coalesce(hex(payload), ''), id FROM eventpact_outbox WHERE {condition} ORDER BY position"
        );
        for row in shop.sql.rows(&sql) {
            let [key, payload] = [&row[1], &row[2]].map(|it| hex::decode(it).unwrap());
            self.send_at(
                &row[0],
                &key,
                Some(&*payload).filter(|it| !it.is_empty()),
                &row[3],
                -3600,
            );
        }
    }
}

/// The contract `note`, with the topics `n1` and `n2`.
fn write(project: &Scratch, versions: [&str; 2]) {
    for (n, rest) in (1..).zip(versions) {
        let head = format!("contract: note\nversion: {n}\nowner: catalog\ntopic: n{n}");
        project.write(&format!("note{n}.yaml"), format!("{head}\n{rest}\n"));
    }
    project.run(&["lock"]).exits(0);
}

#[test]
#[ignore = "needs Kafka: tests/run kafka"]
fn an_applications_changelogs_are_compared_by_their_last_events() {
    let (project, broker) = (Scratch::with(&[]), Broker::with(&["n1", "n2"]));
    let old =
        format!("key: [id]\n{JSON}\nfields: {{id: int64, text: {{type: string, pii: true}}}}");
    let new = old.replace("text: {", "body: {aliases: [text], max_length: 6, ");
    write(&project, [&old, &new]);
    let arguments = format!("note --check {}", broker.options());
    let check = || rollout(&project, &arguments).never_says("sesame");
    let both = |id: u32, text: &str| {
        broker.send("n1", id, &json!({"id": id, "text": text}).to_string());
        broker.send("n2", id, &json!({"id": id, "body": text}).to_string());
    };
    rollout(&project, "note --check").exits(1).says("add `--kafka HOST:PORT`");
    rollout(&project, &format!("{arguments}x")).exits(1).says("Kafka has no topic");
    rollout(&project, &format!("{arguments} --since 1h")).exits(2).says("is a changelog");
    check().exits(1).says("neither topic has an event");

    both(1, "a");
    broker.send("n1", 2, r#"{"id":2,"text":"b"}"#);
    check()
        .exits(1)
        .says("n2 lacks 1 key of note@1")
        .says(r#"such as {"id":2}"#)
        .says("have the application write");
    rollout(&project, &format!("{arguments} --ignore-keys")).exits(0);
    broker.send("n2", 2, r#"{"id":2,"body":"sesame"}"#);
    check().exits(1).says("disagree on `body`");
    for (payload, why) in [
        (r#"{"id":2,"body":"sesame!"}"#, "breaks a constraint of `body`"),
        (r#"{"id":1,"body":"a"}"#, "whose key differs"),
        ("sesame", "whose value cannot be decoded"),
    ] {
        broker.send("n2", 2, payload);
        check().exits(1).says("problem  valid").says(why);
    }
    both(2, "b");
    both(3, "c");
    broker.send("n1", 3, "");
    check().exits(1).says("keys that only the new version has: 1");
    broker.send("n2", 3, "");
    let found = report(&project, &arguments);
    assert_has(&found["comparison"], json!({"source": "topics", "by": ["id"], "compared": 2}));

    // The new topic is always a few keys behind.
    let stop = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        broker.send("n1", 10, r#"{"id":10,"text":"d"}"#);
        scope.spawn(|| {
            for id in (10..).take_while(|_| !stop.load(Ordering::Relaxed)) {
                broker.send("n1", id + 1, &json!({"id": id + 1, "text": "d"}).to_string());
                broker.send("n2", id, &json!({"id": id, "body": "d"}).to_string());
            }
        });
        let outcome = rollout(&project, &arguments);
        stop.store(true, Ordering::Relaxed);
        outcome
    });
    outcome.exits(0);
}

#[test]
#[ignore = "needs Kafka: tests/run kafka"]
fn append_only_events_are_counted_once_each_from_a_time_on() {
    let (project, broker) = (Scratch::with(&[]), Broker::with(&["n1", "n2"]));
    let old =
        format!("kind: delta\nkey: [id]\n{JSON}\nfields: {{id: int64, n: int32, size: int32}}");
    write(&project, [&old, &old.replace("n: int32", "n: int64")]);
    let send = |topic: &str, n: u32, id: &str, age: i64| {
        let event = json!({"id": 1, "n": n, "size": 0}).to_string();
        broker.send_at(topic, b"1", Some(event.as_bytes()), id, age);
    };
    let check =
        |more: &str| rollout(&project, &format!("note --check {} {more}", broker.options()));
    send("n1", 5, "history", 7200);
    send("n1", 5, "a", 60);
    // Delivered twice.
    send("n2", 5, "b", 60);
    send("n2", 5, "b", 60);
    check("").exits(1).says("n2 lacks 1 event of note@1").says("add `--since TIME`");
    check("--since 1h").exits(0).says("the shared fields agree in 1 event");
    check("--since 2999-01-01T00:00:00Z").exits(1).says("neither topic has an event");
    check("--since yesterday").exits(2).says("write an age");

    send("n1", 6, "c", 30);
    send("n2", 7, "d", 30);
    check("--since 1h --ignore-keys").exits(1).says("disagree on `n`;");
    check("--since 1h --ignore n").exits(0);
}

#[test]
#[ignore = "needs Kafka: tests/run kafka"]
fn a_schema_id_must_be_known_and_a_claim_check_is_not_compared() {
    let (project, broker) = (Scratch::with(&[]), Broker::with(&["n1", "n2"]));
    let old =
        "key: [id]\nfields: {id: int64, text: {type: string, optional: true, claim_check: true}}";
    write(&project, [old, &format!("{old}\nformat: protobuf")]);
    let registry = FakeRegistry::start(Flavour::Karapace);
    let publish =
        ["publish", "--env", "--registry", &registry.url, "--topic-prefix", &broker.prefix];
    let exports = String::from_utf8(project.run(&publish).exits(0).stdout).unwrap();
    let ids = Vec::from_iter(exports.lines().map(|line| line.split_once('=').unwrap().1));
    let send = |n: usize, id: &str| {
        let encode = ["encode", &format!("note@{n}"), "--schema-id", id];
        let payload = project.pipe(&encode, br#"{"id":1}"#).exits(0).stdout;
        broker.send_at(&format!("n{n}"), b"1", Some(&payload), "a", 0);
    };
    send(1, ids[0]);
    send(2, "99");
    let arguments = format!("note --check {}", broker.options());
    rollout(&project, &arguments).exits(1).says("unknown  valid").says("add `--registry URL`");
    let arguments = format!("{arguments} --registry {}", registry.url);
    rollout(&project, &arguments).exits(1).says("problem  valid").says("the registry id 99");
    send(2, ids[1]);
    rollout(&project, &arguments).exits(1).says("`text` cannot be compared");
    rollout(&project, &format!("{arguments} --ignore text")).exits(0);
}

#[test]
#[ignore = "needs Kafka: tests/run kafka"]
fn without_a_relay_the_topic_shows_what_was_delivered() {
    let (mut shop, broker) =
        (Shop::new(Database::sqlite()), Broker::with(&["item", "item.v2", "n1", "n2"]));
    let next = super::moving::NEXT.replace("item.price + 1", "item.price");
    shop.project.write("item2.yaml", next.replace("status: draft", "status: active"));
    let logged = "kind: delta\nkey: [id]\nframing: single_object\nfields: {id: int64, price: int64}\nsource: {table: item}";
    write(&shop.project, [logged, &logged.replace("framing: single_object", JSON)]);
    shop.db("install").exits(0);
    shop.db("bind item@1 --id 7").exits(0);
    shop.db("bind item@2 --id 8").exits(0);
    shop.add_items(1..=3);
    shop.db("drain").exits(0);
    let options = format!("--database {} {}", shop.url, broker.options());
    let check =
        |shop: &Shop, name: &str| rollout(&shop.project, &format!("{name} --check {options}"));

    broker.forward(&mut shop, "CAST(event_key AS TEXT) <> '3'");
    check(&shop, "item").exits(1).says("item.v2 differs from the tables in 1 key");
    // The two topics agree, and both are behind.
    check(&shop, "note")
        .exits(1)
        .says("ok       fields")
        .says("n2 lacks the outbox's newest event");
    broker.forward(&mut shop, "true");
    check(&shop, "item").exits(0).says("item.v2 has what the tables give");
    check(&shop, "note").exits(0).says("the shared fields agree in 3 events");

    shop.sql.run(
        "DELETE FROM eventpact_outbox; DELETE FROM item WHERE id = 1; UPDATE item SET price = 6",
    );
    shop.db("drain").exits(0);
    check(&shop, "item").exits(1).says("item.v2 differs from the tables in 3 keys");
    broker.forward(&mut shop, "true");
    check(&shop, "item").exits(0);
    let found = report(&shop.project, &format!("note {options}"));
    assert_eq!(verdict(&found, "delivered"), "ok");
}

#[test]
#[ignore = "needs Kafka: tests/run kafka"]
fn a_reader_needs_only_the_right_to_read_the_topics() {
    let (project, broker) = (Scratch::with(&[]), Broker::with(&["n1", "n2"]));
    write(&project, [&format!("key: [id]\n{JSON}\nfields: {{id: int64}}"); 2].map(String::as_str));
    ["n1", "n2"].into_iter().for_each(|topic| broker.send(topic, 1, r#"{"id":1}"#));
    let login = Kafka::login("stranger");
    let password = login["sasl.jaas.config"].split('"').nth(3).unwrap();
    let settings = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=stranger";
    project.write("kafka.properties", format!("{settings}\nsasl.password={password}\n"));
    let (brokers, prefix) = (&login["bootstrap.servers"], &broker.prefix);
    let arguments = format!(
        "note --check --kafka {brokers} --topic-prefix {prefix} --kafka-config kafka.properties"
    );
    rollout(&project, &arguments).exits(2).says("cannot read the topic").says("authorization");
    let grant = format!(
        "--add --allow-principal User:stranger --operation Read --resource-pattern-type prefixed --topic {prefix}"
    );
    Kafka::as_admin(Kafka::program("kafka-acls").args(grant.split(' '))).exits(0);
    rollout(&project, &arguments).exits(0);
}

#[test]
#[ignore = "needs Kafka: tests/run kafka"]
fn a_version_is_ready_once_the_relay_has_sent_it() {
    let mut shop = Shop::new(Database::sqlite());
    shop.add_items(1..=20);
    shop.install(7);
    shop.project.write("item2.yaml", super::moving::NEXT.replace("item.price + 1", "item.price"));
    shop.project.edit("item2.yaml", "status: draft", "status: active");
    shop.project.run(&["lock"]).exits(0);
    for command in ["install", "bind item@2 --id 8", "drain"] {
        shop.db(command).exits(0);
    }
    let check = format!("item --check --database {}", shop.url);
    rollout(&shop.project, &check).exits(1).says("unknown  delivered");

    let words = format!(
        "relay --to kafka://{} --topic-prefix {}. --create-topics",
        Kafka::address(),
        fresh_name()
    );
    let mut command = eventpact();
    command.current_dir(shop.project.root()).env("DATABASE_URL", &shop.url);
    let relay = Relay::start(command.args(words.split(' ')));
    crate::relay::eventually(|| {
        let outcome = rollout(&shop.project, &check);
        if outcome.status == Some(0) { Ok(()) } else { Err(outcome.text()) }
    });
    assert_eq!(shop.count("outbox"), 0);
    relay.stop();
    rollout(&shop.project, &check).exits(1).says("the relay is not running");
}
