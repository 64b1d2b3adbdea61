//! The `db` commands on every engine, as an operator runs them. See docs/operations.md.

mod added;
mod backfill;
mod claims;
mod connecting;
mod drain;
mod epochs;
mod evolution;
mod forms;
mod inserts;
mod install;
mod managed;
mod pooling;
mod privacy;
mod progress;
mod prune;
mod restores;
mod rollbacks;
pub mod shop;
mod status;
mod tail;
mod topic;
mod verify;

use crate::stress::store::Database;
use eventpact_tests::servers::{Crashable, Mariadb, Mysql, Postgres};
use shop::Shop;

/// A test for each scenario, on a fresh shop.
macro_rules! scenarios {
    ($database:expr $(, #[$needs:meta])?;) => {};
    ($database:expr $(, #[$needs:meta])?; $module:ident::$name:ident, $($rest:tt)*) => {
        #[test]
        $(#[$needs])?
        fn $name() {
            $module::$name(&mut Shop::new($database));
        }
        scenarios! { $database $(, #[$needs])?; $($rest)* }
    };
}

macro_rules! on_every_engine {
    ($database:expr $(, #[$needs:meta])?; $($more:tt)*) => {
        scenarios! {
            $database $(, #[$needs])?;
            status::status_follows_an_outbox_through_its_life,
            install::upgrades_under_load_lose_nothing,
            install::uninstall_leaves_the_database_as_it_was,
            drain::a_fan_out_drains_in_bounded_chunks,
            drain::a_bad_row_is_named_and_holds_up_no_other,
            backfill::a_backfill_resumes_restarts_and_resends,
            verify::verify_finds_drift_and_a_backfill_mends_it,
            verify::a_queue_too_long_to_follow_hides_no_drift,
            verify::live_writes_are_no_drift,
            tail::tail_decodes_every_revision_and_hides_pii,
            tail::followers_keep_up_and_stop_on_a_signal,
            prune::without_a_slot_prune_needs_consent,
            $($more)*
        }
    };
}

/// What changes under an installed outbox. A pooler has no bearing on most of it.
macro_rules! changes {
    ($database:expr $(, #[$needs:meta])?) => {
        scenarios! {
            $database $(, #[$needs])?;
            epochs::a_symbol_that_takes_anothers_place_is_a_change,
            epochs::a_field_that_takes_anothers_place_is_a_change,
            epochs::changes_that_keep_the_meaning_send_nothing,
            epochs::a_new_topic_gets_every_key_and_the_old_one_its_deletes,
            epochs::a_corrected_id_replaces_the_events_that_carry_it,
            epochs::a_corrected_key_id_deletes_the_old_keys,
            epochs::a_time_under_another_writer_voids_every_hash,
            restores::sequences_rise_after_a_restore,
            restores::sequences_rise_after_a_new_install,
            restores::sequences_rise_when_the_clock_is_behind,
            claims::a_claim_checks_body_is_refused_until_its_schema_is_installed,
            rollbacks::an_older_checkout_removes_no_contract,
            rollbacks::an_older_checkout_downgrades_no_revision,
            rollbacks::a_changed_schema_gets_no_second_outbox,
            privacy::no_message_quotes_a_marked_key_or_value,
            privacy::status_notices_that_a_role_may_no_longer_read_bodies,
            privacy::a_prune_erases_what_a_deleted_row_left,
            privacy::an_unmarked_key_stays_so_that_its_delete_can_be_sent_again,
        }

        #[test]
        $(#[$needs])?
        fn any_change_that_the_gate_passes_converges() {
            evolution::any_change_that_the_gate_passes_converges(|| $database);
        }
    };
}

mod on_sqlite {
    use super::*;

    changes! { Database::sqlite() }

    on_every_engine! {
        Database::sqlite();
        added::an_event_that_does_not_fit_its_contract_is_refused,
        tail::tail_pages_and_says_what_it_cannot_show,
    }
}

mod with_tools {
    use super::*;

    scenarios! {
        Database::sqlite(),
        #[ignore = "needs `script`: tests/run tools"];
        progress::a_terminal_gets_a_bar_beside_clean_json,
    }
}

mod on_postgres {
    use super::*;

    changes! { Database::Postgres(Postgres::fresh()), #[ignore = "needs PostgreSQL: tests/run postgres"] }

    on_every_engine! {
        Database::Postgres(Postgres::fresh()),
        #[ignore = "needs PostgreSQL: tests/run postgres"];
        connecting::tls_is_verified_and_passwords_stay_secret,
        connecting::a_client_certificate_is_presented,
        managed::each_demand_for_a_verified_server_is_met,
        progress::a_terminal_gets_a_bar_beside_clean_json,
        tail::tail_shows_an_event_that_commits_late,
        prune::prune_stays_behind_the_slot,
        added::an_event_that_does_not_fit_its_contract_is_refused,
        prune::other_slots_neither_allow_nor_hold_a_prune,
        prune::a_slot_that_was_not_set_up_delivers_nothing,
        prune::a_break_in_delivery_stops_a_prune_until_it_is_mended,
        status::the_documented_grants_suffice,
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn followers_outlast_a_restart() {
        let mut server = Crashable::start("postgres");
        let mut shop = Shop::new(Database::Postgres(server.postgres()));
        tail::followers_outlast_a_restart(&mut shop, &mut server);
    }
}

mod on_pgbouncer {
    use super::*;

    on_every_engine! {
        Database::Postgres(Postgres::fresh().through("PGBOUNCER")),
        #[ignore = "needs PgBouncer: tests/run pgbouncer"];
        epochs::a_corrected_id_replaces_the_events_that_carry_it,
        privacy::a_prune_erases_what_a_deleted_row_left,
        rollbacks::an_older_checkout_downgrades_no_revision,
        prune::prune_stays_behind_the_slot,
    }

    #[test]
    #[ignore = "needs PgBouncer: tests/run pgbouncer"]
    fn nothing_is_left_in_the_pool() {
        pooling::nothing_is_left_in_the_pool(Postgres::fresh());
    }
}

mod on_mariadb {
    use super::*;

    changes! { Database::Mysql(Mariadb::fresh()), #[ignore = "needs MariaDB: tests/run mariadb"] }

    #[test]
    #[ignore = "needs MariaDB: tests/run mariadb"]
    fn a_claim_checks_writer_keeps_its_grant_and_waits_for_nobody() {
        claims::a_claim_checks_writer_keeps_its_grant_and_waits_for_nobody(Mariadb::fresh());
    }

    on_every_engine! {
        Database::Mysql(Mariadb::fresh()),
        #[ignore = "needs MariaDB: tests/run mariadb"];
        connecting::tls_is_verified_and_passwords_stay_secret,
        connecting::a_client_certificate_is_presented,
        managed::each_demand_for_a_verified_server_is_met,
        progress::a_terminal_gets_a_bar_beside_clean_json,
        tail::tail_shows_an_event_that_commits_late,
    }

    #[test]
    #[ignore = "needs MariaDB: tests/run mariadb"]
    fn followers_outlast_a_restart() {
        let mut server = Crashable::start("mariadb");
        let mut shop = Shop::new(Database::Mysql(server.mysql()));
        tail::followers_outlast_a_restart(&mut shop, &mut server);
    }
}

mod on_mysql {
    use super::*;

    changes! { Database::Mysql(Mysql::fresh()), #[ignore = "needs MySQL: tests/run mysql"] }

    #[test]
    #[ignore = "needs MySQL: tests/run mysql"]
    fn a_claim_checks_writer_keeps_its_grant_and_waits_for_nobody() {
        claims::a_claim_checks_writer_keeps_its_grant_and_waits_for_nobody(Mysql::fresh());
    }

    on_every_engine! {
        Database::Mysql(Mysql::fresh()),
        #[ignore = "needs MySQL: tests/run mysql"];
        connecting::tls_is_verified_and_passwords_stay_secret,
        connecting::a_client_certificate_is_presented,
        managed::each_demand_for_a_verified_server_is_met,
        progress::a_terminal_gets_a_bar_beside_clean_json,
        tail::tail_shows_an_event_that_commits_late,
    }
}
