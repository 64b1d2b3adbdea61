//! `capture: log`

mod on_kafka {
    use crate::relay::process::Relay;
    use crate::relay::rig::Rig;
    use crate::relay::workload::Load;
    use crate::stress::store::Database;
    use eventpact_tests::servers::{Crashable, Kafka};

    const TRIGGERS: &str = "SELECT count(*) FROM pg_trigger g JOIN pg_class c ON c.oid = g.tgrelid
        WHERE NOT g.tgisinternal AND c.relnamespace = 'public'::regnamespace";

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn a_commit_that_is_logged_before_it_is_visible_leaves_no_stale_key() {
        // The setting holds for a whole server.
        let server = Crashable::start("postgres");
        let rig = Rig::new(Database::Postgres(server.postgres()), "log", "keep", Kafka::address());
        rig.sql("ALTER SYSTEM SET synchronous_commit = local");
        rig.sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
        rig.sql("SELECT pg_reload_conf()");
        let (mut relay, mut judge) = (rig.relay(), rig.judge());
        rig.settle();
        let mut writer = rig.store.connect();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                writer.run("SET synchronous_commit = on; UPDATE brand SET name = 'late'")
            });
            rig.until("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'", "1");
            relay.metric_is("lag_seconds{stream=\"log\"}", |seconds| seconds > 1.0);
            assert_eq!(rig.value("SELECT count(*) FROM brand WHERE name = 'late'"), "0");
            rig.sql(
                "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
            );
        });
        assert!(rig.settle().iter().any(|record| record.text().contains("late")));
        judge.assert_kept("after the commit became visible");
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn switching_to_it_and_back_beside_writers_loses_nothing() {
        let rig = Rig::postgres("commit", "keep");
        let (mut relay, mut load) = (Some(rig.relay()), Load::new(&rig));
        let steps = [
            ("commit", "log", true),
            ("log", "queue", true),
            ("queue", "log", false),
            ("log", "commit", false),
        ];
        for (from, to, keeps_running) in steps {
            load.assert_kept(&format!("under {from}"));
            relay.take_if(|_| !keeps_running);
            load.round();
            for file in ["item.yaml", "orders.yaml"] {
                rig.store.projects[0].edit(
                    file,
                    &format!("capture: {from}"),
                    &format!("capture: {to}"),
                );
            }
            std::thread::scope(|scope| {
                let mut command = rig.command("db install");
                let install =
                    scope.spawn(move || eventpact_tests::Outcome::of(&mut command, b"").exits(0));
                while !install.is_finished() {
                    load.round();
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
            });
            load.round();
            relay.get_or_insert_with(|| rig.relay());
            load.assert_kept(&format!("from {from} to {to}"));
            // A trigger whose table was in use has stayed, idle.
            rig.run("db install").exits(0);
            assert_eq!(rig.value(TRIGGERS) == "0", to == "log");
        }
        assert_eq!(
            rig.value("SELECT count(*) FROM pg_publication_tables WHERE pubname = 'LOG_SLOT'"),
            "0"
        );
        assert_eq!(
            rig.value("SELECT count(*) FROM pg_replication_slots WHERE slot_name = 'LOG_SLOT'"),
            "0"
        );
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn verify_and_status_call_nothing_safe_that_is_still_in_the_log() {
        let rig = Rig::postgres("log", "keep");
        rig.run("db status --check").exits(1).says("run `eventpact relay`");
        let (relay, mut load) = (rig.relay(), Load::new(&rig));
        load.assert_kept("at the start");
        std::thread::scope(|scope| {
            let mut command = rig.command("db verify");
            let verify = scope.spawn(move || {
                (0..3).for_each(|_| drop(eventpact_tests::Outcome::of(&mut command, b"").exits(0)))
            });
            while !verify.is_finished() {
                load.round();
            }
        });
        load.assert_kept("after the writes");
        rig.sql("UPDATE eventpact.state SET hash = 'x' WHERE contract = 'item@1' AND key = '1001'");
        rig.run("db verify").exits(1).says("1001");
        rig.run("db backfill").exits(0);
        relay.stop();
        rig.sql("UPDATE item SET price = 77 WHERE id = 1001");
        rig.run("db drain").exits(0).says("nothing looks for changes");
        rig.run("db verify").exits(2).says("no relay reads its log");
    }

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn keys_and_joins_of_every_kind_are_found_under_any_settings() {
        let rig = Rig::postgres("log", "keep");
        let project = &rig.store.projects[0];
        let ddl = r#"CREATE TYPE mood AS ENUM ('calm', 'it''s "odd"');
            CREATE TABLE "Od d" (code char(4), day date, at timestamptz, rate numeric(6, 2), is_on bool, mood mood, label text NOT NULL,
              PRIMARY KEY (code, day, at, rate, is_on, mood));
            CREATE TABLE thing (code text, day date, fixed char(4) NOT NULL, at timestamptz NOT NULL, rate numeric NOT NULL,
              is_on bool NOT NULL, mood mood NOT NULL, essay text, PRIMARY KEY (code, day));
            CREATE INDEX ON thing (fixed, day, at, rate, is_on, mood);
            CREATE TABLE part (code text NOT NULL, day date NOT NULL, n int NOT NULL, UNIQUE (code, day, n));"#;
        project.write("schema.sql", project.read("schema.sql") + ddl);
        project.write(
            "thing.yaml",
            r#"contract: thing
owner: catalog
topic: thing
key: [code, day]
fields: {code: string, day: date, label: string, parts: list<int32>}
source:
  table: thing
  capture: log
  join:
    odd:
      table: '"Od d"'
      match: odd.code = thing.fixed and odd.day = thing.day and odd.at = thing.at and odd.rate = thing.rate and odd.is_on = thing.is_on and odd.mood = thing.mood
  select:
    label: odd.label
    parts: {table: part, match: part.code = thing.code and part.day = thing.day, value: part.n}
"#,
        );
        rig.sql(ddl);
        rig.run("lock").exits(0);
        rig.run("db install").exits(0);
        let database = rig.value("SELECT current_database()");
        let (values, long) = (
            r#"'2024-02-01', '2024-02-01 10:00:00.123456+05', 1.50, true, 'it''s "odd"'"#,
            "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 900) n)",
        );
        let mut writer = rig.store.connect();
        rig.sql(&format!("ALTER DATABASE {database} SET DateStyle = 'SQL, DMY'; ALTER DATABASE {database} SET TimeZone = 'Asia/Kolkata'"));
        let relay = Relay::start(&mut rig.relay_command("--create-topics"));
        rig.settle();
        let mut events = |sql: &str| {
            writer.run(sql);
            Vec::from_iter(rig.settle().iter().filter(|it| !it.is_repeat).map(|it| it.text()))
        };
        let thing = |label: &str, parts: &str| {
            format!(r#"{{"code":"é\"\\","day":"2024-02-01","label":"{label}","parts":[{parts}]}}"#)
        };
        let insert = format!(
            r#"INSERT INTO "Od d" VALUES ('a', {values}, 'one'); INSERT INTO thing (code, fixed, day, at, rate, is_on, mood, essay) VALUES ('é"\', 'a', {values}, {long})"#
        );
        assert_eq!(events(&insert), [thing("one", "")]);
        assert_eq!(events(r#"UPDATE "Od d" SET label = 'two'"#), [thing("two", "")]);
        assert_eq!(events("INSERT INTO part SELECT code, day, 1 FROM thing"), [thing("two", "1")]);
        assert_eq!(events("UPDATE part SET code = 'other'"), [thing("two", "")]);
        assert_eq!(events("UPDATE thing SET rate = 1.500"), [""; 0]);
        assert_eq!(events(r#"DELETE FROM "Od d""#), [""]);
        assert_eq!(rig.value("SELECT count(*) FROM eventpact.quarantine"), "0");
        relay.stop();
    }
}
