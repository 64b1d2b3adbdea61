//! Messages that the broker refuses wait, in order, and hold up no other contract.

use super::process::Relay;
use super::rig::Rig;
use super::topics::Record;

fn clicks(records: &[Record]) -> Vec<usize> {
    let clicks = records.iter().filter(|it| it.topic == "clicked" && !it.is_repeat);
    clicks.map(|it| it.text().len()).collect()
}

/// Waits for an event of `item`, and returns all that has arrived.
fn items_go_on(rig: &Rig, price: u32) -> Vec<Record> {
    rig.sql(&format!("UPDATE item SET price = {price} WHERE id = 1"));
    let mut records = Vec::new();
    super::eventually(|| {
        records.append(&mut rig.topics.borrow_mut().read());
        records
            .iter()
            .find(|it| it.text().contains(&format!(":{price},")))
            .map(drop)
            .ok_or("no event")
    });
    records
}

pub fn a_refused_topic_waits_alone(rig: &Rig) {
    let click = |length: usize| rig.click(1, &format!("'{}'", "x".repeat(length)));
    ["item", "orders"].into_iter().for_each(|topic| rig.topics.borrow().create(topic));
    let start = || Relay::start(&mut rig.relay_command("--listen 127.0.0.1:0"));
    let mut relay = start();
    rig.settle();

    rig.sql(&(click(1) + &click(2)));
    relay.health_is(503, "it does not exist");
    items_go_on(rig, 71);
    rig.status_says(&format!("Kafka refuses the topic {}.clicked", rig.name));
    relay.metric_is("held_messages", |count| count >= 2.0);
    relay.stop();
    rig.status_says("which only a relay can send");
    rig.run("relay --teardown").exits(2).says("still holds");
    let mut relay = start();
    rig.sql(&click(3));
    rig.topics.borrow().create("clicked");
    assert_eq!(clicks(&rig.settle()), [1, 2, 3]);

    // The small ones behind it would be taken, and must not pass it.
    rig.topics.borrow().limit("clicked", 2000);
    relay.stop();
    rig.sql(&[60_000, 4, 5].map(click).concat());
    relay = start();
    relay.health_is(503, "max.message.bytes");
    rig.sql(&click(6));
    assert_eq!(clicks(&items_go_on(rig, 72)), [0; 0]);
    rig.topics.borrow().limit("clicked", 100_000);
    assert_eq!(clicks(&rig.settle()), [60_000, 4, 5, 6]);
    relay.health_is(200, "active");
    assert_eq!(rig.value("SELECT count(*) FROM eventpact.held"), "0");
    assert!(!relay.stop().contains("xxx"));
}

mod on_kafka {
    use super::*;
    use crate::stress::store::Database;
    use eventpact_tests::servers::{Kafka, certificate_authority};

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn on_postgres_a_refused_topic_waits_alone() {
        a_refused_topic_waits_alone(&Rig::postgres("commit", "immediate"));
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn on_sqlite_a_refused_topic_waits_alone() {
        a_refused_topic_waits_alone(&Rig::new(
            Database::sqlite(),
            "queue",
            "keep",
            Kafka::address(),
        ));
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn tls_and_a_login_work_on_both_sides_with_only_the_rights_that_are_given() {
        let (rig, (address, password)) = (Rig::postgres("log", "keep"), Kafka::encrypted());
        let (project, authority) =
            (&rig.store.projects[0], certificate_authority().display().to_string());
        project.write(
            "kafka.properties",
            format!(
                "security.protocol=SASL_SSL\r\nsasl.mechanism=SCRAM-SHA-512\r\nsasl.username=connect\r\n\
                 ssl.ca.location={authority}\r\ncompression.type=zstd\r\n"
            ),
        );
        let start = |password: &str| {
            let words = format!(
                "relay --to kafka://{address} --topic-prefix {}. --kafka-config kafka.properties --listen 127.0.0.1:0 --format json",
                rig.name
            );
            let url = format!("{}?sslmode=verify-full&sslrootcert={authority}", rig.store.url);
            Relay::start(
                rig.command(&words)
                    .env("DATABASE_URL", url)
                    .env("EVENTPACT_KAFKA_SASL_PASSWORD", password),
            )
        };
        ["item", "orders"].into_iter().for_each(|topic| rig.topics.borrow().create(topic));
        let mut relay = start("hunter2");
        relay.health_is(503, "uthentication");
        assert!(!(relay.log() + &rig.run("db status").text()).contains("hunter2"));
        drop(relay);

        let mut relay = start(&password);
        relay.health_is(503, "may not write to it");
        let allow = format!(
            "--add --allow-principal User:connect --operation Write --resource-pattern-type prefixed --topic {}.",
            rig.name
        );
        Kafka::as_admin(Kafka::program("kafka-acls").args(allow.split(' '))).exits(0);
        rig.settle();
        rig.judge().assert_kept("over TLS");
        let walsenders = "SELECT count(*) FROM pg_stat_ssl JOIN pg_replication_slots ON pid = active_pid WHERE ssl AND slot_name LIKE '%SLOT'";
        assert_eq!(rig.value(walsenders), "2");
        let log = relay.stop();
        assert!(!log.contains(&password));
        let lines = Vec::from_iter(
            log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()),
        );
        assert!(
            lines.iter().any(|line| line["level"] == "ERROR" && line["topic"] == "item"),
            "{log}"
        );
    }
}
