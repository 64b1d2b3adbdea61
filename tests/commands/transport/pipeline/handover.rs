//! A slot and its topics pass from Debezium to the relay and back.

mod on_kafka {
    use crate::relay::process::Relay;
    use crate::relay::topics::{Record, Topics};
    use crate::transport::notes::Notes;
    use crate::transport::pipeline::Database;
    use crate::transport::pipeline::worker::{PASSWORD, Worker};
    use crate::transport::{apply, generated};
    use eventpact_tests::eventpact;
    use eventpact_tests::servers::{Kafka, Postgres, fresh_name};
    use std::collections::BTreeMap;

    const TRACE: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn nothing_is_lost_and_the_messages_of_both_are_equal() {
        let name = fresh_name();
        let (notes, prefix) = (Notes::new(&name, "keep"), format!("{name}."));
        notes.project.edit("note.yaml", "key:", "partitions: 7\nkey:");
        notes.project.run(&["lock"]).exits(0);
        notes.db("install").exits(0);
        let out = generated(
            &notes.project,
            &["--topic-prefix", &prefix, "--connect-principal", "User:connect"],
        );
        notes.run("debezium/setup").exits(0);
        notes.query(&format!("ALTER ROLE SLOT PASSWORD '{PASSWORD}'"));
        apply(&out, "topics").exits(0);
        apply(&out, "acls").exits(0);

        let database = Database::Postgres(Postgres {
            name: notes.database.name.clone(),
            url: notes.database.url.clone(),
        });
        let connect = || Worker::start(&out, &database, &["debezium/connector.json"]);
        let relay = |prefix: &str| {
            let words = format!(
                "relay --to kafka://{} --topic-prefix {prefix} --keep 1h --create-topics",
                Kafka::address()
            );
            Relay::start(
                eventpact()
                    .current_dir(notes.project.root())
                    .env("DATABASE_URL", database.url())
                    .args(words.split(' ')),
            )
        };
        let write = |turn: u32| {
            notes.query(&format!(
                "INSERT INTO note SELECT n, 'é{turn}' FROM generate_series(1, 40) n ON CONFLICT (id) DO UPDATE SET body = excluded.body;
                 SET eventpact.traceparent = '{TRACE}'; DELETE FROM note WHERE id = {turn} + 1;"
            ))
        };
        let read = |topics: &mut Topics, records: &mut Vec<Record>| {
            let written: usize =
                notes.query(r#"SELECT count(*) FROM "order".outbox"#).parse().unwrap();
            crate::relay::eventually(|| {
                records.append(&mut topics.read());
                if topics.ids.len() == written && topics.stepped_back() == 0 {
                    Ok(())
                } else {
                    Err(out.read("worker.log"))
                }
            });
        };
        let (mut topics, mut records) = (Topics::new(&Kafka::address(), &prefix), Vec::new());

        write(0);
        let worker = connect();
        read(&mut topics, &mut records);
        let mut waiting = relay(&prefix);
        waiting.says("which another process is reading");
        drop(worker);
        write(1);
        read(&mut topics, &mut records);
        write(2);
        read(&mut topics, &mut records);
        assert!(!waiting.stop().contains("every key"));

        write(3);
        std::fs::remove_file(out.path("offsets")).ok();
        let (repeats, worker) = (topics.repeats, connect());
        read(&mut topics, &mut records);
        assert_eq!(topics.repeats, repeats, "after a clean stop of the relay");
        crate::relay::eventually(|| {
            let status = notes.db("status --check");
            if status.status == Some(0) { Ok(()) } else { Err(status.text()) }
        });
        // The relay must take the connector's progress for that, and not for a slot that somebody has moved.
        let moved = r#"SELECT s.confirmed_flush_lsn > p.position FROM pg_replication_slots s JOIN "order".positions p ON p.slot = s.slot_name"#;
        crate::relay::eventually(|| {
            Some(notes.query(moved)).filter(|it| it == "t").ok_or("not moved")
        });
        drop(worker);
        write(4);
        let again = relay(&prefix);
        read(&mut topics, &mut records);
        assert!(!again.stop().contains("every key"));

        // A first start sends the whole table, here to other topics.
        notes.project.run(&["relay", "--teardown", "--database", database.url()]).exits(0);
        let (other, mut copies) = (format!("{name}_copy."), Vec::new());
        let _relay = relay(&other);
        read(&mut Topics::new(&Kafka::address(), &other), &mut copies);
        let copies = BTreeMap::from_iter(copies.iter().map(|it| (it.header("id"), it)));
        for record in &records {
            assert_eq!(
                &Record { is_repeat: false, ..record.clone() },
                &Record { is_repeat: false, ..copies[&record.header("id")].clone() }
            );
        }
        assert!(records.iter().any(|it| it.value.is_none() && it.header("traceparent") == TRACE));
        assert!((0..7).all(|partition| records.iter().any(|it| it.partition == partition)));
    }
}
