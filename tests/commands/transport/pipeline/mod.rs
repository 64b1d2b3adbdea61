//! From the shop's tables to a consumer of its generated types, through Debezium, Kafka Connect and a broker.
//!
//! Connect and the consumer have only the rights of the generated ACLs and set-up SQL.

mod consumer;
mod database;
mod flink;
mod handover;
mod on_joiners;
mod scenario;
mod worker;

use database::Database;
use eventpact_tests::servers::{Mariadb, Mysql, Postgres};
use std::time::{Duration, Instant};

/// Polls until `reached` returns `Ok`. The deadline only ends a test that hangs.
#[track_caller]
fn eventually(mut reached: impl FnMut() -> Result<(), String>) {
    let deadline = Instant::now() + Duration::from_secs(240);
    while let Err(state) = reached() {
        assert!(Instant::now() < deadline, "{state}");
        std::thread::sleep(Duration::from_millis(300));
    }
}

mod on_kafka {
    use super::*;

    #[test]
    #[ignore = "needs Kafka: tests/run kafka"]
    fn postgres() {
        scenario::run(&Database::Postgres(Postgres::fresh()), "keep");
    }
}

mod on_kafka_engines {
    use super::*;

    macro_rules! scenarios {
        ($($name:ident: $database:expr, $cleanup:literal;)*) => {$(
            #[test]
            #[ignore = "needs Kafka: tests/run kafka-engines"]
            fn $name() {
                scenario::run(&$database, $cleanup);
            }
        )*};
    }

    scenarios! {
        postgres_immediate: Database::Postgres(Postgres::fresh()), "immediate";
        mysql_keep: Database::Mysql(Mysql::fresh()), "keep";
        mysql_immediate: Database::Mysql(Mysql::fresh()), "immediate";
        mysql_blackhole: Database::Mysql(Mysql::fresh()), "blackhole";
        mariadb_keep: Database::Mysql(Mariadb::fresh()), "keep";
        mariadb_blackhole: Database::Mysql(Mariadb::fresh()), "blackhole";
    }
}
