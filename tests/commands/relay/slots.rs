//! The outbox's slot: made by the first start, and mended when it may lack events.

mod on_kafka {
    use crate::relay::rig::Rig;
    use eventpact_tests::Outcome;

    const IDLE: &str =
        "SELECT count(*) FROM pg_replication_slots WHERE active AND slot_name LIKE '%SLOT'";

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn the_first_start_sends_the_table_and_then_an_idle_slot_advances() {
        let rig = Rig::postgres("commit", "keep");
        rig.run("db drain").exits(0);
        rig.sql(&format!(
            "UPDATE brand SET name = 'early'; {} {}",
            rig.click(1, "''"),
            rig.click(2, "NULL")
        ));
        // More than fit into one page.
        rig.sql(&rig.click(4, "repeat('x', 900000)::bytea").repeat(5));
        let mut slow = rig.store.connect();
        slow.run(&format!("BEGIN; {}", rig.click(3, "'slow'")));
        let mut relay = rig.relay();
        relay.says("once the open transactions have ended");
        rig.sql("UPDATE item SET price = 5 WHERE id = 1");
        rig.run("db prune --older-than 0s --by-age-alone").exits(2);
        slow.run("COMMIT");
        let records = rig.settle();
        let click = |key| {
            &records.iter().find(|it| it.topic == "clicked" && it.key() == key).unwrap().value
        };
        assert_eq!(["1", "2", "3"].map(click), [&Some(Vec::new()), &None, &Some(b"slow".into())]);
        assert_eq!(rig.topics.borrow().setting("item", "cleanup.policy"), "compact");

        rig.until("SELECT count(*) FROM eventpact.outbox", "0");
        rig.sql("CREATE TABLE other AS SELECT generate_series(1, 1000)");
        let end = rig.value("SELECT pg_current_wal_lsn()");
        rig.until(&format!("SELECT confirmed_flush_lsn >= '{end}' FROM pg_replication_slots WHERE slot_name = 'SLOT'"), "t");
        rig.run("db uninstall").exits(2).says("eventpact relay --teardown");
        assert!(!relay.stop().contains("every key"));
        rig.run("relay --teardown").exits(0);
        rig.run("db uninstall").exits(0);
        assert_eq!(
            rig.value(
                "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"
            ),
            "0"
        );
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn whatever_happens_to_the_slots_nothing_stays_missing() {
        let each = |action: &str| {
            format!("SELECT {action} FROM pg_replication_slots WHERE slot_name LIKE '%SLOT';")
        };
        let remake = "pg_drop_replication_slot(slot_name), pg_create_logical_replication_slot(slot_name, 'pgoutput')";
        let harms = [
            (String::new(), each("pg_drop_replication_slot(slot_name)")),
            (String::new(), each(remake)),
            (String::new(), each("pg_replication_slot_advance(slot_name, pg_current_wal_lsn())")),
            (
                "ALTER PUBLICATION SLOT DROP TABLE eventpact.outbox".into(),
                "ALTER PUBLICATION SLOT ADD TABLE eventpact.outbox".into(),
            ),
            ("DROP PUBLICATION SLOT; DROP PUBLICATION IF EXISTS LOG_SLOT".into(), String::new()),
        ];
        for (capture, cleanup) in [("log", "keep"), ("commit", "immediate")] {
            let rig = Rig::postgres(capture, cleanup);
            let (mut relay, mut judge) = (rig.relay(), rig.judge());
            judge.allows_repeats = true;
            rig.settle();
            for (index, (before, after)) in harms.iter().enumerate() {
                relay.stop();
                rig.until(IDLE, "0");
                rig.sql(before);
                rig.sql(&format!("UPDATE brand SET name = 'b{index}x'; DELETE FROM order_line WHERE order_id = {index}; DELETE FROM orders WHERE id = {index}"));
                match cleanup {
                    "keep" => rig.sql(&rig.click(1, &format!("'{index}'"))),
                    // These are gone for good, and their keys must be sent again.
                    _ => rig.sql("TRUNCATE written"),
                }
                rig.sql(after);
                relay = rig.relay();
                relay.says("sending again what may be missing");
                rig.settle();
                assert_eq!(
                    judge.behind().iter().filter(|(key, _)| key.0 != "clicked@1").count(),
                    0,
                    "{before}{after}"
                );
            }
        }
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn an_append_only_stream_is_sent_again_only_if_its_events_are_gone() {
        for (cleanup, expected) in [("keep", "4"), ("immediate", "1 2 3 4")] {
            let rig = Rig::postgres("commit", cleanup);
            let contract = "contract: tagged\nowner: catalog\ntopic: tagged\nkind: delta\nkey: [id]\nfields: {id: int64}\nsource: {table: tag}\n";
            rig.store.projects[0].write("tagged.yaml", contract);
            rig.run("lock").exits(0);
            rig.run("db install").exits(0);
            let tags = || {
                let records =
                    rig.settle().into_iter().filter(|it| it.topic == "tagged" && !it.is_repeat);
                let mut keys = Vec::from_iter(records.map(|it| it.key()));
                keys.sort();
                keys.join(" ")
            };
            let relay = rig.relay();
            assert_eq!(tags(), "1 2 3");
            relay.stop();
            rig.until(IDLE, "0");
            rig.sql("INSERT INTO tag VALUES (4, 't4')");
            rig.sql("SELECT pg_drop_replication_slot('SLOT')");
            rig.sql("TRUNCATE written");
            let mut relay = rig.relay();
            relay.says("is gone");
            rig.sql("INSERT INTO written SELECT id FROM eventpact.outbox");
            assert_eq!(tags(), expected);
        }
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn the_outboxs_owner_needs_only_replication() {
        let rig = Rig::postgres("log", "keep");
        rig.run("db uninstall").exits(0);
        let (role, crate::stress::store::Database::Postgres(server)) =
            (&rig.name, &rig.store.database)
        else {
            unreachable!()
        };
        let tables = rig.value("SELECT string_agg(format('ALTER TABLE %I OWNER TO @;', tablename), '') FROM pg_tables WHERE schemaname = 'public'");
        rig.sql(
            &format!(
                "CREATE ROLE @ LOGIN PASSWORD 'secret'; ALTER DATABASE {} OWNER TO @; {tables}",
                server.name
            )
            .replace('@', role),
        );
        let url = server.as_role(role).url;
        Outcome::of(rig.command("db install").env("DATABASE_URL", &url), b"").exits(0);
        let mut command = rig.relay_command("--create-topics");
        Outcome::of(command.env("DATABASE_URL", &url), b"")
            .exits(2)
            .says(&format!("ALTER ROLE {role} REPLICATION"));
        rig.sql(&format!("ALTER ROLE {role} REPLICATION"));
        let mut command = rig.relay_command("--create-topics");
        let relay = crate::relay::process::Relay::start(command.env("DATABASE_URL", &url));
        let mut judge = rig.judge();
        rig.settle();
        rig.sql("UPDATE brand SET name = 'owned'");
        crate::relay::eventually(|| Some(judge.behind()).filter(Vec::is_empty).ok_or("stale"));
        relay.stop();
        Outcome::of(rig.command("relay --teardown").env("DATABASE_URL", &url), b"").exits(0);
    }
}
