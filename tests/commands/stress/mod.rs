//! The outbox's promise on every engine, under a random workload and under `kill -9`. See docs/guarantees.md.

mod blame;
pub mod connection;
pub mod judge;
mod kills;
pub mod log;
mod migrations;
mod naive;
pub mod rounds;
mod steps;
pub mod store;
mod upgrade;
mod workload;

use eventpact_tests::servers::{Crashable, Mariadb, Mysql, Postgres};
use kills::{kill_backfill, kill_drain, kill_server};
use rounds::{fails_naive_triggers, keeps_the_promise};
use store::{Database, Store};

/// Tests with an attribute in common, each a scenario on a store with its `capture` and `cleanup`.
macro_rules! scenarios {
    (#[$needs:meta] $database:expr; $($name:ident: $scenario:ident($capture:literal, $cleanup:literal),)*) => {$(
        #[test]
        #[$needs]
        fn $name() {
            $scenario(&Store::new($database, $capture, $cleanup));
        }
    )*};
}

mod on_postgres {
    use super::*;

    scenarios! {
        #[ignore = "needs PostgreSQL: tests/run postgres"]
        Database::Postgres(Postgres::fresh());
        random_writes_at_commit: keeps_the_promise("commit", "keep"),
        random_writes_through_the_queue: keeps_the_promise("queue", "immediate"),
        random_writes_fail_naive_triggers: fails_naive_triggers("queue", "keep"),
        a_killed_drain_loses_nothing: kill_drain("queue", "immediate"),
        a_killed_backfill_loses_nothing: kill_backfill("commit", "keep"),
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn random_migrations_at_commit() {
        migrations::do_no_harm("commit", "keep");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn random_migrations_through_the_queue() {
        migrations::do_no_harm("queue", "immediate");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn random_migrations_from_the_log() {
        migrations::do_no_harm("log", "keep");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn an_upgrade_under_load_loses_and_repeats_nothing() {
        upgrade::under_load();
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_killed_server_loses_nothing() {
        let mut server = Crashable::start("postgres");
        for (capture, cleanup) in [("commit", "keep"), ("queue", "immediate")] {
            let store = Store::new(Database::Postgres(server.postgres()), capture, cleanup);
            kill_server(&mut server, &store);
        }
    }
}

mod on_mysql {
    use super::*;

    scenarios! {
        #[ignore = "needs MySQL: tests/run mysql"]
        Database::Mysql(Mysql::fresh());
        random_writes_into_a_table: keeps_the_promise("queue", "immediate"),
        random_writes_into_a_blackhole: keeps_the_promise("queue", "blackhole"),
        random_writes_fail_naive_triggers: fails_naive_triggers("queue", "keep"),
        a_killed_drain_loses_nothing: kill_drain("queue", "blackhole"),
        a_killed_backfill_loses_nothing: kill_backfill("queue", "keep"),
    }

    #[test]
    #[ignore = "needs MySQL: tests/run mysql"]
    fn a_killed_server_loses_nothing() {
        kill_mysql_server("mysql");
    }
}

mod on_mariadb {
    use super::*;

    scenarios! {
        #[ignore = "needs MariaDB: tests/run mariadb"]
        Database::Mysql(Mariadb::fresh());
        random_writes_into_a_table: keeps_the_promise("queue", "keep"),
        random_writes_into_a_blackhole: keeps_the_promise("queue", "blackhole"),
        random_writes_fail_naive_triggers: fails_naive_triggers("queue", "keep"),
        a_killed_drain_loses_nothing: kill_drain("queue", "immediate"),
        a_killed_backfill_loses_nothing: kill_backfill("queue", "blackhole"),
    }

    #[test]
    #[ignore = "needs MariaDB: tests/run mariadb"]
    fn a_killed_server_loses_nothing() {
        kill_mysql_server("mariadb");
    }
}

fn kill_mysql_server(suite: &'static str) {
    let mut server = Crashable::start(suite);
    for cleanup in ["keep", "blackhole"] {
        let store = Store::new(Database::Mysql(server.mysql()), "queue", cleanup);
        kill_server(&mut server, &store);
    }
}

mod on_sqlite {
    use super::*;

    scenarios! {
        #[cfg(test)]
        Database::sqlite();
        random_writes_into_a_table: keeps_the_promise("queue", "keep"),
        random_writes_fail_naive_triggers: fails_naive_triggers("queue", "keep"),
        a_killed_drain_loses_nothing: kill_drain("queue", "keep"),
        a_killed_backfill_loses_nothing: kill_backfill("queue", "keep"),
    }
}
