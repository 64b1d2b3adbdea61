//! Append-only streams from a table, on every engine. See docs/append-only.md.

mod changes;
mod gate;
mod rows;
mod shapes;
pub mod site;
mod workload;

use crate::stress::store::Database;
use eventpact_tests::servers::{Mariadb, Mysql, Postgres};

macro_rules! scenarios {
    ($database:expr, $capture:literal $(, #[$needs:meta])?;) => {};
    ($database:expr, $capture:literal $(, #[$needs:meta])?; $module:ident::$name:ident, $($rest:tt)*) => {
        #[test]
        $(#[$needs])?
        fn $name() {
            $module::$name(site::Site::new($database, $capture));
        }
        scenarios! { $database, $capture $(, #[$needs])?; $($rest)* }
    };
}

macro_rules! on_every_engine {
    ($($head:tt)*) => {
        scenarios! {
            $($head)*;
            rows::each_insert_is_one_event_and_nothing_else_is,
            rows::existing_rows_come_first_and_only_once,
            rows::a_parked_insert_is_kept_until_a_backfill_can_publish_it,
            changes::a_changed_mapping_sends_nothing_again,
            changes::rows_that_no_trigger_saw_are_found,
            shapes::an_insert_has_the_bytes_of_the_same_row_in_a_changelog,
            shapes::keys_may_be_generated_or_joined_and_bodies_are_pruned,
            workload::concurrent_inserts_arrive_once_and_in_order,
        }
    };
}

mod on_sqlite {
    use super::*;

    on_every_engine!(Database::sqlite(), "queue");
}

mod on_postgres {
    use super::*;

    on_every_engine!(Database::Postgres(Postgres::fresh()), "queue", #[ignore = "needs PostgreSQL: tests/run postgres"]);

    mod at_commit {
        use super::*;

        scenarios! {
            Database::Postgres(Postgres::fresh()), "commit", #[ignore = "needs PostgreSQL: tests/run postgres"];
            rows::each_insert_is_one_event_and_nothing_else_is,
            rows::existing_rows_come_first_and_only_once,
            rows::a_commit_passes_no_queued_row_and_rejects_only_its_own,
            changes::migrations_and_restores_repeat_nothing,
            workload::concurrent_inserts_arrive_once_and_in_order,
        }
    }
}

mod on_mysql {
    use super::*;

    on_every_engine!(Database::Mysql(Mysql::fresh()), "queue", #[ignore = "needs MySQL: tests/run mysql"]);
    scenarios! {
        Database::Mysql(Mysql::fresh()), "queue", #[ignore = "needs MySQL: tests/run mysql"];
        changes::twin_triggers_cascades_and_restores_repeat_nothing,
    }
}

mod on_mariadb {
    use super::*;

    on_every_engine!(Database::Mysql(Mariadb::fresh()), "queue", #[ignore = "needs MariaDB: tests/run mariadb"]);
    scenarios! {
        Database::Mysql(Mariadb::fresh()), "queue", #[ignore = "needs MariaDB: tests/run mariadb"];
        changes::twin_triggers_cascades_and_restores_repeat_nothing,
    }
}
