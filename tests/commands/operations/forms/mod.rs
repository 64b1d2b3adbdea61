//! Installed outboxes whose mappings have views, functions and subqueries, or a timestamp or bytes in the key.

mod functions;
mod inserts;
mod keys;
mod views;

use super::inserts::site::Site;
use crate::stress::connection::Engine;
use crate::stress::store::Database;
use eventpact_tests::servers::{Mariadb, Mysql, Postgres};

/// Drains, and takes each message out of the outbox as `KEY PAYLOAD`, or `KEY deleted`. A key's are in their order.
fn messages(site: &mut Site) -> Vec<String> {
    site.db("drain").exits(0);
    let hex = |column: &str| match site.engine {
        Engine::Postgres => format!("coalesce(encode({column}, 'hex'), '')"),
        _ => format!("coalesce(hex({column}), '')"),
    };
    let (outbox, key, payload) = (site.table("outbox"), hex("event_key"), hex("payload"));
    let rows =
        site.sql.rows(&format!("SELECT {key}, {payload} FROM {outbox} o ORDER BY 1, o.position"));
    site.run(&format!("DELETE FROM {outbox}"));
    let text = |digits: &String| match String::from_utf8(hex::decode(digits).unwrap()).unwrap() {
        text if text.is_empty() => "deleted".into(),
        text => text,
    };
    rows.iter().map(|row| format!("{} {}", text(&row[0]), text(&row[1]))).collect()
}

macro_rules! on_engine {
    ($module:ident, $database:expr $(, #[$needs:meta])?) => {
        mod $module {
            use super::*;

            #[test]
            $(#[$needs])?
            fn a_view_is_read_from_a_snapshot_and_watched_by_status() {
                views::from_a_snapshot(Site::new($database, "queue"));
            }

            #[test]
            $(#[$needs])?
            fn an_append_only_stream_takes_views_and_subqueries() {
                inserts::through_a_view(Site::new($database, "queue"));
            }

            #[test]
            $(#[$needs])?
            fn a_key_can_hold_a_timestamp_and_bytes() {
                keys::round_trip(Site::new($database, "queue"));
                keys::of_an_append_only_stream(Site::new($database, "queue"));
            }
        }
    };
}

on_engine!(on_sqlite, Database::sqlite());
on_engine!(on_postgres, Database::Postgres(Postgres::fresh()), #[ignore = "needs PostgreSQL: tests/run postgres"]);
on_engine!(on_mysql, Database::Mysql(Mysql::fresh()), #[ignore = "needs MySQL: tests/run mysql"]);
on_engine!(on_mariadb, Database::Mysql(Mariadb::fresh()), #[ignore = "needs MariaDB: tests/run mariadb"]);
