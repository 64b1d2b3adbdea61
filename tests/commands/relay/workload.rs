//! The random workload, judged by what a broker holds, while the relay is killed again and again.
//!
//! `EVENTPACT_STRESS_KILLS` sets how often.

use super::rig::Rig;
use crate::stress::judge::Judge;
use crate::stress::rounds::{Writers, setting};
use crate::stress::store::Database;
use eventpact_tests::servers::{Kafka, Mariadb, Mysql};
use std::thread::{scope, sleep};
use std::time::Duration;

const KILLS_PER_VERDICT: u64 = 4;

/// The writers, and beside them changes to keys that nothing else touches, so that no later write mends a lost one.
pub struct Load<'a> {
    rig: &'a Rig,
    pub writers: Writers,
    pub judge: Judge<'a>,
    cold: u32,
}

impl<'a> Load<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        rig.sql(
            "INSERT INTO country VALUES (100, 'cold'); INSERT INTO brand VALUES (100, 'cold', 100)",
        );
        Self { rig, writers: Writers::new(&rig.store), judge: rig.judge(), cold: 1000 }
    }

    pub fn round(&mut self) {
        self.cold += 1;
        self.rig
            .sql(&format!("INSERT INTO item (id, price, brand_id) VALUES ({}, 1, 100)", self.cold));
        self.writers.round(&[]);
    }

    /// After the database has restarted.
    pub fn reconnect(&mut self) {
        self.writers = Writers::new(&self.rig.store);
        self.judge.reconnect();
    }

    #[track_caller]
    pub fn assert_kept(&mut self, circumstances: &str) {
        self.rig.settle();
        self.judge.assert_kept(&format!("{circumstances}:\n{}", self.writers.history()));
    }
}

fn survives_kills(rig: &Rig) {
    let (mut load, mut rng) = (Load::new(rig), fastrand::Rng::with_seed(setting("SEED", 0)));
    let (kills, mut relay) = (setting("KILLS", 4), rig.relay());
    load.assert_kept("after the first sweep");
    for done in (0..kills).step_by(KILLS_PER_VERDICT as usize) {
        let mut command = rig.relay_command("");
        let rng = &mut rng;
        relay = scope(|scope| {
            let killer = scope.spawn(move || {
                for _ in done..kills.min(done + KILLS_PER_VERDICT) {
                    relay.says("relaying");
                    sleep(Duration::from_millis(rng.u64(..450)));
                    relay.assert_running();
                    // A sweep would mend what the relay has lost.
                    assert!(
                        !relay.log().contains("again what") && !relay.log().contains("every key"),
                        "{}",
                        relay.log()
                    );
                    drop(relay);
                    relay = super::process::Relay::start(&mut command);
                }
                relay
            });
            while !killer.is_finished() {
                load.round();
                sleep(Duration::from_millis(30));
            }
            killer.join().unwrap()
        });
        relay.says("relaying");
        load.assert_kept(&format!("after {done} kills and some more"));
    }
    load.round();
    load.assert_kept("at the end");
    relay.stop();
    let mut topics = rig.topics.borrow_mut();
    topics.read();
    assert_eq!(topics.stepped_back(), 0);
    let outbox =
        format!("{} with {kills} kills and {} repeats", rig.store.settings, topics.repeats);
    load.writers.report(&rig.store, &outbox, &load.judge);
    assert!(load.judge.events > load.writers.committed() / 20, "the workload changed too little");
}

mod on_kafka {
    use super::*;

    macro_rules! rigs {
        ($($name:ident: $rig:expr,)*) => {$(
            #[test]
            #[ignore = "needs Kafka: tests/run kafka"]
            fn $name() {
                survives_kills(&$rig);
            }
        )*};
    }

    rigs! {
        kills_at_commit: Rig::postgres("commit", "keep"),
        kills_through_the_queue: Rig::postgres("queue", "immediate"),
        kills_from_the_log: Rig::postgres("log", "keep"),
        kills_on_sqlite: Rig::new(Database::sqlite(), "queue", "keep", Kafka::address()),
    }
}

mod on_all_engines {
    use super::*;

    #[test]
    #[ignore = "needs MySQL and Kafka: tests/run engines"]
    fn kills_on_mysql() {
        survives_kills(&Rig::new(
            Database::Mysql(Mysql::fresh()),
            "queue",
            "keep",
            Kafka::address(),
        ));
    }

    #[test]
    #[ignore = "needs MariaDB and Kafka: tests/run engines"]
    fn kills_on_mariadb() {
        survives_kills(&Rig::new(
            Database::Mysql(Mariadb::fresh()),
            "queue",
            "keep",
            Kafka::address(),
        ));
    }
}
