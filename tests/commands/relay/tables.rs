//! The engines whose outbox the relay reads as a table.

use super::process::Relay;
use super::rig::Rig;
use crate::stress::store::Database;
use eventpact_runtime::kafka::rdkafka::mocking::MockCluster;

#[test]
fn on_sqlite_it_deletes_what_it_has_sent_and_a_prune_nothing_that_waits() {
    let cluster = MockCluster::new(1).unwrap();
    let rig = Rig::new(Database::sqlite(), "queue", "keep", cluster.bootstrap_servers());
    ["item", "orders"]
        .into_iter()
        .for_each(|topic| cluster.create_topic(&format!("{}.{topic}", rig.name), 2, 1).unwrap());
    let mut relay = Relay::start(&mut rig.relay_command(""));
    relay.says("relaying");
    let mut second = Relay::start(&mut rig.relay_command(""));
    second.says("waiting");
    assert_eq!(rig.settle().len(), 6);
    rig.until("SELECT count(*) FROM eventpact.outbox", "0");
    rig.run("relay --teardown").exits(2).says("a relay is running");
    relay.stop();
    second.says("relaying");
    second.stop();

    rig.sql("UPDATE item SET price = 9 WHERE id = 1");
    rig.run("db drain").exits(0);
    rig.run("db status --check").exits(1).says("the relay is not running");
    rig.run("db prune --older-than 0s --by-age-alone").exits(0).says("deleted 0 events");
    rig.run("relay --teardown").exits(0);
    rig.run("db status --check").exits(0);
    assert_eq!(rig.value("SELECT count(*) FROM eventpact.outbox"), "1");
}

#[test]
fn what_cannot_work_is_refused_at_the_start() {
    let cluster = MockCluster::new(1).unwrap();
    let rig = Rig::new(Database::sqlite(), "queue", "immediate", cluster.bootstrap_servers());
    let relay =
        |options: &str| eventpact_tests::Outcome::of(&mut rig.relay_command(options), b"").exits(2);
    relay("").says("cleanup: keep");
    assert_eq!(
        rig.value("SELECT count(*) FROM written"),
        "0",
        "its drain has written events that nobody gets"
    );
    relay("--keep 1h").says("needs PostgreSQL");
    relay("--kafka-config absent").says("cannot read absent");
    relay("--listen nowhere").says("--listen");
    rig.run("relay --to stdout").exits(2).says("cleanup: keep");
    rig.run("relay --to kafka://ann:hunter2@localhost").exits(2).never_says("hunter2");
    rig.run("relay").exits(2).says("--to");
    rig.run("db uninstall").exits(0);
    relay("").says("is not installed");
}

#[test]
fn a_trial_on_stdout_is_healthy_and_logs_only_json() {
    let cluster = MockCluster::new(1).unwrap();
    let rig = Rig::new(Database::sqlite(), "queue", "keep", cluster.bootstrap_servers());
    let mut trial =
        Relay::start(&mut rig.command("relay --to stdout --format json --listen 127.0.0.1:0"));
    trial.says("waiting for events").says(r#""contract":"item@1""#);
    trial.health_is(200, r#""state":"active""#);
    trial.metric_is("healthy", |it| it == 1.0);
    rig.sql("ALTER TABLE eventpact_queue RENAME TO aside");
    trial.health_is(503, "eventpact_queue");
    rig.sql("ALTER TABLE aside RENAME TO eventpact_queue");
    trial.health_is(200, "active");
    for line in (trial.output() + &trial.stop()).lines() {
        assert!(line.parse::<serde_json::Value>().is_ok_and(|it| it.is_object()), "{line}");
    }
}

#[test]
fn a_users_table_is_not_taken_for_one_of_the_relays() {
    let store = crate::stress::store::Store::new(Database::sqlite(), "queue", "keep");
    let project = &store.projects[0];
    project
        .write("schema.sql", project.read("schema.sql") + "CREATE TABLE eventpact_held (id int);");
    project.run(&["check"]).exits(1).says("the outbox needs the name `eventpact_held`");
    project.edit("schema.sql", "(id int);", "(id int, created_ms int);");
    project.run(&["check"]).exits(0);
}

mod on_all_engines {
    use super::*;
    use eventpact_tests::servers::{Kafka, Mariadb, Mysql};

    #[test]
    #[ignore = "needs MySQL, MariaDB and Kafka: tests/run engines"]
    fn an_event_that_commits_late_is_sent_and_holds_up_no_other() {
        for server in [Mysql::fresh(), Mariadb::fresh()] {
            let rig = Rig::new(Database::Mysql(server), "queue", "keep", Kafka::address());
            let (mut relay, mut slow) = (rig.relay(), rig.store.connect());
            rig.settle();
            let mut second = rig.relay();
            second.health_is(200, "waiting");
            slow.run(&format!("BEGIN; {}", rig.click(1, "'slow'")));
            rig.sql(&rig.click(2, "'quick'"));
            assert_eq!(Vec::from_iter(rig.settle().iter().map(|it| it.text())), ["quick"]);
            rig.until("SELECT count(*) FROM eventpact.outbox", "0");
            relay.assert_running();
            drop(relay);
            slow.run("COMMIT");
            assert_eq!(Vec::from_iter(rig.await_delivery().iter().map(|it| it.text())), ["slow"]);
            rig.sql(&rig.click(3, "repeat('x', 900000)").repeat(5));
            assert_eq!(rig.await_delivery().iter().filter(|it| !it.is_repeat).count(), 5);
            second.stop();
        }
    }

    #[test]
    #[ignore = "needs MySQL and Kafka: tests/run engines"]
    fn on_mysql_a_refused_topic_waits_alone() {
        let rig = Rig::new(Database::Mysql(Mysql::fresh()), "queue", "keep", Kafka::address());
        crate::relay::refusals::a_refused_topic_waits_alone(&rig);
    }
}
