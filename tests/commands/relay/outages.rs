//! The relay outlasts crashes of either side, and a transaction of a million rows.

mod on_outages {
    use crate::relay::rig::Rig;
    use crate::relay::workload::Load;
    use crate::stress::rounds::setting;
    use crate::stress::store::Database;
    use eventpact_tests::servers::{Crashable, Kafka, Mariadb, Mysql, Postgres};

    #[test]
    #[ignore = "needs Kafka: tests/run relay-outages"]
    fn a_broker_that_is_killed_loses_nothing() {
        let mut broker = Crashable::start("kafka");
        let postgres = || Database::Postgres(Postgres::fresh());
        let stores = [
            (postgres(), "commit"),
            (postgres(), "queue"),
            (postgres(), "log"),
            (Database::Mysql(Mysql::fresh()), "queue"),
            (Database::Mysql(Mariadb::fresh()), "queue"),
            (Database::sqlite(), "queue"),
        ];
        let rigs =
            stores.map(|(database, capture)| Rig::new(database, capture, "keep", broker.broker()));
        let mut all = rigs.each_ref().map(|rig| (rig.relay(), Load::new(rig)));
        for _ in 0..2 {
            all.iter_mut().for_each(|(_, load)| load.assert_kept("before the crash"));
            all.iter_mut().for_each(|(_, load)| load.round());
            broker.kill();
            for (relay, load) in &mut all {
                (0..3).for_each(|_| load.round());
                relay.health_is(503, "no Kafka broker can be reached");
                relay.metric_is("lag_seconds{stream=\"outbox\"}", |seconds| seconds > 0.0);
            }
            rigs[0].status_says("the relay reports: no Kafka broker can be reached");
            // One that starts during the outage waits too.
            all[2].0 = rigs[2].relay();
            broker.restart();
        }
        for (mut relay, mut load) in all {
            load.round();
            load.assert_kept("after the crashes");
            relay.health_is(200, "active");
            relay.stop();
        }
    }

    fn outlasts(server: &mut Crashable, databases: Vec<(Database, &str)>) {
        let rigs = Vec::from_iter(
            databases
                .into_iter()
                .map(|(it, capture)| Rig::new(it, capture, "keep", Kafka::address())),
        );
        let mut all = Vec::from_iter(rigs.iter().map(|rig| (rig.relay(), Load::new(rig))));
        for _ in 0..3 {
            all.iter_mut().for_each(|(_, load)| load.assert_kept("before the crash"));
            std::thread::scope(|scope| {
                for (_, load) in &mut all {
                    let writers = &mut load.writers;
                    scope.spawn(|| (0..3).for_each(|_| writers.round(&[])));
                }
            });
            server.kill();
            all.iter_mut().for_each(|(relay, _)| relay.health_is(503, "starting"));
            server.restart();
            all.iter_mut().for_each(|(_, load)| load.reconnect());
        }
        for (relay, mut load) in all {
            load.round();
            load.assert_kept("after the crashes");
            let log = relay.stop();
            assert!(
                !log.contains("every key"),
                "a crash is no reason to send everything again:\n{log}"
            );
        }
    }

    #[test]
    #[ignore = "needs Kafka: tests/run relay-outages"]
    fn a_killed_postgres_loses_nothing() {
        let mut server = Crashable::start("postgres");
        let databases = ["commit", "queue", "log"]
            .map(|capture| (Database::Postgres(server.postgres()), capture));
        outlasts(&mut server, databases.into());
    }

    #[test]
    #[ignore = "needs Kafka: tests/run relay-outages"]
    fn a_killed_mysql_or_mariadb_loses_nothing() {
        for suite in ["mysql", "mariadb"] {
            let mut server = Crashable::start(suite);
            let databases = vec![(Database::Mysql(server.mysql()), "queue")];
            outlasts(&mut server, databases);
        }
    }

    #[test]
    #[ignore = "needs Kafka: tests/run relay-outages"]
    fn slots_that_have_lost_their_wal_are_made_again() {
        let server = Crashable::start("postgres");
        let rig = Rig::new(Database::Postgres(server.postgres()), "log", "keep", Kafka::address());
        let (relay, mut load) = (rig.relay(), Load::new(&rig));
        load.assert_kept("at the start");
        relay.stop();
        load.round();
        rig.sql("ALTER SYSTEM SET max_slot_wal_keep_size = 0");
        rig.sql("SELECT pg_reload_conf()");
        crate::relay::eventually(|| {
            rig.sql("UPDATE brand SET name = 'unseen' WHERE id = 100; SELECT pg_switch_wal()");
            rig.sql("CHECKPOINT");
            Some(rig.value("SELECT count(*) FROM pg_replication_slots WHERE wal_status = 'lost'"))
                .filter(|it| it == "2")
                .ok_or("kept")
        });
        rig.status_says("has lost its WAL");
        let mut relay = rig.relay();
        relay.says("has lost its WAL; sending again");
        load.judge.allows_repeats = true;
        load.assert_kept("after the loss");
    }

    /// `EVENTPACT_STRESS_ROWS` sets another size. The relay is killed while it reads the transaction.
    #[test]
    #[ignore = "needs Kafka: tests/run relay-outages"]
    fn a_transaction_of_a_million_rows_arrives_whole() {
        let (rig, rows) = (Rig::postgres("log", "keep"), setting("ROWS", 1_000_000));
        let mut relay = rig.relay();
        rig.settle();
        rig.sql(&format!("INSERT INTO item (id, price, brand_id) SELECT 100 + n, 1, 1 FROM generate_series(1, {rows}) n"));
        relay.metric_is("log_changes_total", |changes| changes > 0.0);
        drop(relay);
        let relay = rig.relay();
        let mut keys = std::collections::HashSet::new();
        while (keys.len() as u64) < rows {
            let arrived = crate::relay::eventually(|| {
                Some(rig.topics.borrow_mut().read()).filter(|it| !it.is_empty()).ok_or(keys.len())
            });
            for record in arrived.iter().filter(|record| !record.is_repeat) {
                assert!(keys.insert(record.key()), "two events for {}", record.key());
                assert_eq!(record.header("eventpact-op"), "INSERT");
            }
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        assert!(rig.settle().iter().all(|record| record.is_repeat));
        assert!(!relay.stop().contains("every key"));
    }
}
