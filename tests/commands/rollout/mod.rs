//! `eventpact rollout`. See docs/versions.md.

mod comparing;
mod files;
mod moving;

use crate::operations::shop::Shop;
use crate::stress::store::Database;
use eventpact_tests::servers::{Mariadb, Mysql, Postgres};
use eventpact_tests::{Outcome, Scratch};
use serde_json::Value;

fn rollout(project: &Scratch, arguments: &str) -> Outcome {
    project.run(&Vec::from_iter(["rollout"].into_iter().chain(arguments.split_whitespace())))
}

#[track_caller]
fn report(project: &Scratch, arguments: &str) -> Value {
    rollout(project, &format!("{arguments} --format json")).exits(0).json()
}

/// The verdict of one check.
#[track_caller]
fn verdict<'a>(report: &'a Value, name: &str) -> &'a str {
    let check = report["checks"].as_array().unwrap().iter().find(|it| it["name"] == name);
    check.unwrap()["verdict"].as_str().unwrap()
}

macro_rules! on_every_engine {
    ($database:expr $(, #[$needs:meta])?) => {
        use super::*;

        #[test]
        $(#[$needs])?
        fn the_next_steps_lead_through_a_whole_move() {
            moving::the_next_steps_lead_through_a_whole_move(&mut Shop::new($database));
        }

        #[test]
        $(#[$needs])?
        fn values_are_compared_across_keys_types_and_formats() {
            comparing::values_are_compared_across_keys_types_and_formats(&mut Shop::new($database));
        }
    };
}

mod on_sqlite {
    on_every_engine!(Database::sqlite());

    #[test]
    fn what_the_database_cannot_show_is_unknown() {
        comparing::what_the_database_cannot_show_is_unknown(&mut Shop::new(Database::sqlite()));
    }
}

mod on_postgres {
    on_every_engine!(Database::Postgres(Postgres::fresh()), #[ignore = "needs PostgreSQL: tests/run postgres"]);
}

mod on_mysql {
    on_every_engine!(Database::Mysql(Mysql::fresh()), #[ignore = "needs MySQL: tests/run mysql"]);
}

mod on_mariadb {
    on_every_engine!(Database::Mysql(Mariadb::fresh()), #[ignore = "needs MariaDB: tests/run mariadb"]);
}

mod on_kafka {
    use super::*;
    use crate::relay::process::Relay;
    use eventpact_tests::eventpact;
    use eventpact_tests::servers::{Kafka, fresh_name};

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn a_version_is_ready_once_the_relay_has_sent_it() {
        let mut shop = Shop::new(Database::sqlite());
        shop.add_items(1..=20);
        shop.install(7);
        shop.project.write("item2.yaml", moving::NEXT.replace("item.price + 1", "item.price"));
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
}
