//! The producer, the consumer and SQLite's forwarder.

use crate::{block_on, item, message};
use eventpact_fixtures::application::clicked::v1::{Clicked, ClickedKey};
use eventpact_fixtures::application::wish::v1::{Op, WishEnvelope, WishKey};
use eventpact_fixtures::shop::item::v1::Item;
use eventpact_runtime::changelog::Change;
use eventpact_runtime::kafka::{self, ClientConfig, Consumer, Delivery, Forwarder, Producer};
use eventpact_runtime::outbox::Row;
use eventpact_runtime::registry::SchemaIds;
use eventpact_runtime::{Decoder, ErrorKind, Event, Received};

const IDS: SchemaIds = SchemaIds { value: Some(7), key: None };

#[test]
fn settings_that_break_the_order_are_refused_and_secrets_stay_out() {
    let with =
        |name, value| message(Producer::<Item>::new(ClientConfig::new().set(name, value), IDS));
    assert!(with("partitioner", "consistent_random").contains("partitioner=murmur2_random"));
    assert!(with("enable.idempotence", "false").contains("enable.idempotence=true"));
    assert!(!with("sasl.pasword", "hunter2").contains("hunter2"));
    assert!(
        message(Producer::<Item>::new(&ClientConfig::new(), SchemaIds::default()))
            .contains("registry id")
    );
}

mod on_kafka {
    use super::*;
    use eventpact_runtime::registry::Registry;
    use eventpact_tests::servers::{FakeRegistry, Fault, Flavour, Kafka, fresh_name};
    use eventpact_tests::{Outcome, Scratch, repository};
    use kafka::rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
    use std::time::Duration;

    fn config() -> ClientConfig {
        ClientConfig::new().set("bootstrap.servers", Kafka::address()).clone()
    }

    async fn create(topic: &str, partitions: i32) {
        let admin: AdminClient<_> = config().create().unwrap();
        let topic = NewTopic::new(topic, partitions, TopicReplication::Fixed(1));
        admin.create_topics([&topic], &AdminOptions::new()).await.unwrap().remove(0).unwrap();
    }

    fn replayed<E: Event>(prefix: &str) -> Vec<Received<E>> {
        let (mut all, decoder) = (Vec::new(), Decoder::new().schema_ids([7]));
        kafka::replay(&config(), &format!("{prefix}{}", E::TOPIC), |message| {
            decoder.read(&message).map(|it| all.push(it))
        })
        .unwrap();
        all
    }

    async fn next(
        consumer: &mut Consumer<Item>,
    ) -> Result<Delivery<Item>, eventpact_runtime::Error> {
        tokio::time::timeout(Duration::from_secs(120), consumer.next()).await.unwrap()
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn keys_land_where_a_java_producer_puts_them() {
        let (prefix, ids) = (fresh_name(), || (-3..60).map(|n: i64| n.pow(5)));
        let topic = format!("{prefix}{}", Item::TOPIC);
        let ours = block_on(async {
            create(&topic, 12).await;
            let (producer, mut ours) =
                (Producer::new(&config(), IDS).unwrap().topic_prefix(&prefix), String::new());
            for id in ids() {
                ours += &format!("{}\n", producer.send(&item(id, "a")).await.unwrap().partition);
            }
            ours
        });
        let keys: String = ids().map(|id| hex::encode(id.to_string()) + "\n").collect();
        let theirs = Outcome::of(
            Kafka::program("peer").args(["produce", &Kafka::address(), &topic]),
            keys.as_bytes(),
        );
        assert_eq!(String::from_utf8(theirs.exits(0).stdout).unwrap(), ours);
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn deletes_corrections_and_retractions_arrive_typed() {
        let (prefix, key) = (fresh_name(), ClickedKey::generate());
        block_on(async {
            create(&format!("{prefix}clicked"), 2).await;
            create(&format!("{prefix}wish"), 2).await;
            let clicks = Producer::<Clicked>::new(&config(), SchemaIds::default())
                .unwrap()
                .topic_prefix(&prefix);
            for row in [
                Row::keyed(&key, &Clicked { item_id: 1 }),
                Row::correct(&key, &Clicked { item_id: 2 }),
                Row::retract::<Clicked>(&key),
            ] {
                clicks.send_row(&row.unwrap()).await.unwrap();
            }
            let gone =
                Row::keyed(&WishKey { id: 3 }, &WishEnvelope { op: Op::Delete, after: None })
                    .unwrap();
            assert!(message(clicks.send_row(&gone).await).contains("not a message of `clicked@1`"));
            Producer::<WishEnvelope>::new(&config(), IDS)
                .unwrap()
                .topic_prefix(&prefix)
                .send_row(&gone)
                .await
                .unwrap();
        });
        let changes: Vec<_> = replayed::<Clicked>(&prefix)
            .into_iter()
            .map(|it| it.into_change().unwrap().1)
            .collect();
        let corrected = Change::Update { before: None, after: Clicked { item_id: 2 } };
        assert_eq!(
            changes,
            [Change::Insert(Clicked { item_id: 1 }), corrected, Change::Delete { before: None }]
        );
        assert!(
            replayed::<WishEnvelope>(&prefix)
                .into_iter()
                .map(|it| it.value.event().is_some())
                .eq([true, false])
        );
        assert!(message(kafka::replay(&config(), "absent", |_| Ok(()))).contains("does not exist"));
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn a_consumer_passes_a_bad_message_waits_out_its_registry_and_resumes() {
        let (prefix, server) = (fresh_name(), FakeRegistry::start(Flavour::Confluent));
        let id = server.add("any", Item::SCHEMA);
        let decoder =
            Decoder::new().registry(Registry::builder(&server.url).retries(0).build().unwrap());
        let join = || {
            let consumer =
                Consumer::new(config().set("group.id", &prefix), decoder.clone()).unwrap();
            consumer.topic_prefix(&prefix).dead_letters(&config(), format!("{prefix}dead")).unwrap()
        };
        let key = |delivery| match delivery {
            Ok(Delivery::Decoded(Received::<Item> { key, .. })) => key.id,
            other => panic!("{other:?}"),
        };
        block_on(async {
            create(&format!("{prefix}{}", Item::TOPIC), 1).await;
            create(&format!("{prefix}dead"), 1).await;
            for (number, id) in (1..).zip([id, 404, id, id]) {
                let producer =
                    Producer::new(&config(), SchemaIds { value: Some(id), key: None }).unwrap();
                producer.topic_prefix(&prefix).send(&item(number, "a")).await.unwrap();
            }
            let mut consumer = join();
            server.fail("GET", 1, Fault::Answer(503, String::new()));
            assert_eq!(next(&mut consumer).await.unwrap_err().kind(), ErrorKind::Unavailable);
            assert_eq!(key(next(&mut consumer).await), 1);
            let Ok(Delivery::Undecodable(bad)) = next(&mut consumer).await else { panic!() };
            assert_eq!(bad.error.kind(), ErrorKind::UnknownSchema);
            assert_eq!(key(next(&mut consumer).await), 3);
            // The third was returned and never confirmed.
            drop(consumer);
            let mut consumer = join();
            assert_eq!(key(next(&mut consumer).await), 3);
            consumer.commit().unwrap();
            drop(consumer);
            assert_eq!(key(next(&mut join()).await), 4);
        });
        let mut dead = Vec::new();
        kafka::replay(&config(), &format!("{prefix}dead"), |message| {
            dead.push(message.value().unwrap()[..5].to_vec());
            Ok(())
        })
        .unwrap();
        assert_eq!(dead, [[0, 0, 0, 1, 148]]);
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn the_forwarder_removes_only_what_kafka_took_and_keeps_the_order() {
        let (prefix, project) =
            (fresh_name(), Scratch::copy_of(&repository("tests/projects/application")));
        project.edit("eventpact.yaml", "postgres", "sqlite");
        project.write("db", "");
        let url = format!("sqlite:{}", project.path("db").display());
        block_on(async {
            let pool = sqlx::SqlitePool::connect(&url).await.unwrap();
            sqlx::raw_sql(sqlx::AssertSqlSafe(project.read("schema.sql")))
                .execute(&pool)
                .await
                .unwrap();
            project.run(&["db", "install", "--database", &url]).exits(0);
            let wish =
                |op| Row::keyed(&WishKey { id: 3 }, &WishEnvelope { op, after: None }).unwrap();
            let click = Row::keyed(&ClickedKey::generate(), &Clicked { item_id: 1 }).unwrap();
            let mut transaction = pool.begin().await.unwrap();
            for row in [wish(Op::Insert), click, wish(Op::Delete)] {
                row.add_to(&mut transaction).await.unwrap();
            }
            transaction.commit().await.unwrap();
            let waiting = async || {
                sqlx::query_scalar::<_, i64>("SELECT position FROM events_outbox")
                    .fetch_all(&pool)
                    .await
                    .unwrap()
            };

            // The second row's topic does not exist yet.
            create(&format!("{prefix}wish"), 3).await;
            let forwarder = || {
                let config = config().set("topic.metadata.propagation.max.ms", "1500").clone();
                Forwarder::new(pool.clone(), &config)
                    .unwrap()
                    .schema("events")
                    .topic_prefix(&prefix)
            };
            let mut first = forwarder();
            assert!(message(first.once().await).starts_with("the outbox's row 2: Kafka"));
            assert_eq!(waiting().await, [2, 3, 4]);
            assert!(message(forwarder().once().await).contains("another forwarder"));
            create(&format!("{prefix}clicked"), 1).await;
            drop(first);
            assert_eq!(forwarder().once().await, Ok(3));
            assert_eq!(waiting().await, [0; 0]);
        });
        let wishes = replayed::<WishEnvelope>(&prefix);
        let sequences = Vec::from_iter(wishes.iter().map(|it| it.sequence.unwrap()));
        assert!(sequences[..3].is_sorted_by(|a, b| a < b), "{wishes:?}");
        assert_eq!(sequences[3..], sequences[1..3]);
        assert!(wishes[1].id.is_some() && wishes[1].id == wishes[3].id);
        assert_eq!(replayed::<Clicked>(&prefix).len(), 1);
    }
}
