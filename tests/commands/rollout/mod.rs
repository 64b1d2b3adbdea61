//! `eventpact rollout`. See docs/versions.md.

mod comparing;
mod files;
mod moving;
mod on_kafka;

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
