//! What an operator does with relays: a second one, a stop, a first try, and a registry.

mod on_kafka {
    use crate::relay::process::Relay;
    use crate::relay::rig::Rig;
    use crate::relay::workload::Load;
    use crate::stress::store::Database;
    use eventpact_tests::Outcome;
    use eventpact_tests::servers::{FakeRegistry, Fault, Flavour, Kafka};

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn a_second_relay_waits_and_after_a_clean_stop_repeats_nothing() {
        let rig = Rig::postgres("log", "keep");
        let (mut first, mut load) = (rig.relay(), Load::new(&rig));
        load.assert_kept("at the start");
        let mut second = rig.relay();
        second.health_is(200, "waiting");
        second.metric_is("active", |it| it == 0.0);
        first.metric_is("messages_total", |sent| sent >= 6.0);
        first.metric_is("lag_bytes{stream=\"log\"}", |bytes| bytes >= 0.0);
        assert_eq!(first.get("/").0, 404);
        let status = rig.run("db status --format json").json();
        assert_eq!(
            (&status["relay"]["running"], &status["relay"]["held"]),
            (&true.into(), &0.into())
        );

        load.assert_kept("beside the second");
        let repeats = rig.topics.borrow().repeats;
        (0..3).for_each(|_| load.round());
        assert!(first.stop().contains("stopped"));
        (0..3).for_each(|_| load.round());
        second.health_is(200, "active");
        load.assert_kept("after the takeover");
        assert_eq!(rig.topics.borrow().repeats, repeats);

        rig.sql("ALTER TABLE promo ALTER name DROP NOT NULL; UPDATE item SET brand_id = 100, price = 1; ALTER TABLE brand ALTER name DROP NOT NULL");
        rig.sql("UPDATE brand SET name = NULL WHERE id = 100");
        second.metric_is("quarantined_keys{contract=\"item@1\"}", |keys| keys > 0.0);
        second.says("item@1 has keys in quarantine");
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn after_a_trial_with_other_topics_or_the_loss_of_one_every_key_arrives() {
        let sqlite = Rig::new(Database::sqlite(), "queue", "keep", Kafka::address());
        for rig in [Rig::postgres("commit", "keep"), sqlite] {
            let trial = format!(
                "relay --to kafka://{} --topic-prefix trial{}. --create-topics",
                rig.brokers, rig.name
            );
            let mut relay = Relay::start(&mut rig.command(&trial));
            relay.says("created a topic");
            rig.until("SELECT count(*) FROM written", "6");
            rig.until("SELECT count(*) FROM eventpact.outbox", "0");
            for cause in ["a change of the relay's topics", "the loss of its topic"] {
                relay.stop();
                if cause.contains("loss") {
                    rig.topics.borrow().delete("item");
                }
                relay = rig.relay();
                relay.says(cause);
                let mut judge = rig.judge();
                crate::relay::eventually(|| {
                    Some(judge.behind()).filter(Vec::is_empty).ok_or(cause)
                });
            }
        }
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn a_relay_that_fails_while_it_replaces_a_lost_topic_forgets_no_key() {
        let rig = Rig::new(Database::sqlite(), "queue", "keep", Kafka::address());
        let relay = rig.relay();
        rig.settle();
        rig.until("SELECT count(*) FROM eventpact.outbox", "0");
        relay.stop();
        rig.topics.borrow().delete("item");

        rig.sql("CREATE TRIGGER fault BEFORE INSERT ON eventpact.backfills BEGIN SELECT RAISE(ABORT, 'no room'); END");
        Outcome::of(&mut rig.relay_command("--create-topics"), b"").exits(2).says("no room");
        rig.sql("DROP TRIGGER fault");

        let mut relay = rig.relay();
        relay.health_is(200, "");
        assert!(relay.log().contains("the loss of its topic"));
        let mut judge = rig.judge();
        crate::relay::eventually(|| Some(judge.behind()).filter(Vec::is_empty).ok_or("behind"));
    }

    /// Its producer wakes with it, and may put old messages behind the other relay's.
    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn a_relay_that_was_frozen_while_another_took_over_has_every_key_sent_again() {
        let rig = Rig::postgres("commit", "keep");
        let mut first = Relay::start(
            rig.relay_command("--create-topics --listen 127.0.0.1:0")
                .env("EVENTPACT_KAFKA_LINGER_MS", "2500"),
        );
        rig.settle();
        let mut second = rig.relay();
        second.says("waiting");
        rig.sql("UPDATE item SET price = 11 WHERE id = 1");
        first.metric_is("lag_seconds{stream=\"outbox\"}", |seconds| seconds > 0.0);
        first.signal("STOP");
        rig.sql("UPDATE eventpact.relay SET seen_at = seen_at - interval '20 s'");
        rig.status_says("the relay is not running");
        // As the server does after half a minute of silence.
        rig.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid IN (
               SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted UNION SELECT active_pid FROM pg_replication_slots)",
        );
        rig.sql("UPDATE item SET price = 12 WHERE id = 1");
        second.says("relaying");
        rig.settle();
        first.signal("CONT");
        first.says("two relays at once").says("waiting");
        let records = rig.settle();
        assert!(
            records
                .iter()
                .rfind(|it| it.topic == "item" && it.key() == "1")
                .unwrap()
                .text()
                .contains(":12,")
        );
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn stdout_prints_decoded_events_and_takes_nothing_from_a_relay() {
        let rig = Rig::postgres("log", "keep");
        let slots = "SELECT coalesce(string_agg(concat(slot_name, confirmed_flush_lsn), ' ' ORDER BY slot_name), 'none')
            FROM pg_replication_slots WHERE database = current_database()";
        for name in ["first", "again"] {
            let before = rig.value(slots);
            rig.sql(&format!("UPDATE brand SET name = '{name} before' WHERE id = 1"));
            let mut trial = Relay::start(&mut rig.command("relay --to stdout"));
            trial.says(&format!(r#""brand":"{name} before""#));
            rig.sql(&format!("UPDATE brand SET name = '{name} during' WHERE id = 1"));
            trial.says(&format!(r#""brand":"{name} during""#));
            assert!(trial.output().contains(r#"item@1 UPDATE {"id":1}"#));
            trial.stop();
            rig.until(slots, &before);
            let relay = rig.relay();
            assert!(rig.settle().iter().any(|it| it.text().contains(&format!("{name} before"))));
            relay.stop();
            rig.until("SELECT count(*) FROM pg_replication_slots WHERE database = current_database() AND active", "0");
        }
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn with_a_registry_one_command_publishes_binds_and_sends() {
        let (rig, registry) =
            (Rig::postgres("commit", "keep"), FakeRegistry::start(Flavour::Karapace));
        let contract = "contract: label\nowner: catalog\ntopic: label\nkey: [id]\nformat: avro\nframing: confluent\n\
            fields: {id: int64, name: string}\nsource: {table: tag}\n";
        rig.store.projects[0].write("label.yaml", contract);
        rig.run("lock").exits(0);
        rig.run("db install").exits(0);
        let options = format!("--create-topics --retries 0 --registry {}", registry.url);
        let refuse = || registry.fail("GET", usize::MAX, Fault::Answer(503, String::new()));
        let relay = Relay::start(&mut rig.relay_command(&options));
        let labels = Vec::from_iter(rig.settle().into_iter().filter(|it| it.topic == "label"));
        assert_eq!(labels.len(), 3);
        assert!(labels.iter().all(|it| it.value.as_ref().unwrap().starts_with(&[0, 0, 0, 0, 1])));
        assert!(registry.state().subjects.contains_key(&format!("{}.label-value", rig.name)));
        relay.stop();

        refuse();
        Relay::start(&mut rig.relay_command(&options))
            .says("going on with the ids that are bound")
            .says("relaying");
        rig.sql("DELETE FROM eventpact.bindings; UPDATE eventpact.contracts SET value_id = NULL");
        eventpact_tests::Outcome::of(&mut rig.relay_command(&options), b"").exits(2).says("503");
    }
}

mod on_pgbouncer {
    use crate::stress::store::{Database, Store, program};
    use eventpact_runtime::kafka::rdkafka::mocking::MockCluster;
    use eventpact_tests::Outcome;
    use eventpact_tests::servers::Postgres;

    #[test]
    #[ignore = "needs PgBouncer: tests/run pgbouncer"]
    fn a_pooler_is_refused_before_a_lock_or_a_setting_reaches_it() {
        let (server, broker) = (Postgres::fresh(), MockCluster::new(1).unwrap());
        let pooled = server.through("PGBOUNCER");
        let store = Store::new(Database::Postgres(server), "commit", "keep");
        store.db(0, &["install"]);
        let before = pooled.pooled_sessions();
        let to = format!("kafka://{}", broker.bootstrap_servers());
        let mut relay = program(&store.projects[0]);
        Outcome::of(relay.args(["relay", "--database", &pooled.url, "--to", &to]), b"")
            .exits(2)
            .says("not through a pooler");
        assert_eq!(pooled.pooled_sessions(), before);
    }
}
