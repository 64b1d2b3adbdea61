//! Takes a store, runs short rounds of random transactions, and judges the log after each: later writes would repair a
//! hot key and hide a race. `EVENTPACT_STRESS_TRANSACTIONS` and `EVENTPACT_STRESS_SEED` make other runs.

use super::connection::{Drainer, Engine};
use super::judge::{Fault, Judge};
use super::naive;
use super::store::Store;
use super::workload::{WRITERS, Writer};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{ScopedJoinHandle, scope, sleep};
use std::time::Duration;

/// What an operator runs meanwhile, in turn. The install is always of the other project.
const OPERATIONS: [&[&str]; 3] =
    [&["install"], &["backfill", "--batch", "2"], &["drain", "--batch", "2"]];
/// Rounds between two operations. Most must be free of backfills, which repair keys.
const REST: usize = 8;

/// Widens the moment between a publisher's reads and its commit, which is where PostgreSQL's races lie.
const DAWDLE: &str = "
    CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN PERFORM pg_sleep(greatest(random() - 0.3, 0) / 100); RETURN NULL; END $$;
    CREATE TRIGGER dawdle AFTER INSERT ON eventpact.outbox EXECUTE FUNCTION dawdle()";

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(format!("EVENTPACT_STRESS_{name}")).map_or(default, |text| text.parse().unwrap())
}

pub struct Writers {
    all: Vec<Writer>,
    rounds: usize,
}

impl Writers {
    pub fn new(store: &Store) -> Self {
        let first = setting("SEED", 0) * WRITERS;
        let all = (first..first + WRITERS).map(|seed| Writer::new(store.connect(), seed));
        Self { all: all.collect(), rounds: 0 }
    }

    pub fn committed(&self) -> usize {
        self.all.iter().map(|writer| writer.committed).sum()
    }

    fn wants_more(&self) -> bool {
        (self.committed() as u64) < setting("TRANSACTIONS", 400)
    }

    /// Beside the drains, every connection runs two transactions of any kind, or in every other round one of a race.
    pub fn round(&mut self, drainers: &[Drainer]) {
        self.rounds += 1;
        let race = self.rounds.is_multiple_of(2).then_some(self.rounds / 2);
        let is_over = AtomicBool::new(false);
        scope(|scope| {
            for (drainer, batch) in drainers.iter().zip([2, 1000]) {
                let is_over = &is_over;
                scope.spawn(move || {
                    while !is_over.load(Ordering::Relaxed) {
                        drainer.drain(batch).unwrap();
                        sleep(Duration::from_millis(5));
                    }
                });
            }
            let writing = self.all.iter_mut().map(|writer| {
                scope.spawn(move || {
                    writer.history.clear();
                    for _ in 0..if race.is_some() { 1 } else { 2 } {
                        writer
                            .transact(race)
                            .unwrap_or_else(|error| panic!("{error:?}\n{}", writer.history));
                    }
                })
            });
            let outcomes: Vec<_> =
                writing.collect::<Vec<_>>().into_iter().map(|thread| thread.join()).collect();
            is_over.store(true, Ordering::Relaxed);
            assert!(outcomes.iter().all(Result::is_ok), "a writer failed");
        });
    }

    pub fn history(&self) -> String {
        self.all.iter().map(|writer| writer.history.as_str()).collect()
    }

    pub fn report(&self, store: &Store, outbox: &str, judge: &Judge) {
        let conflicts: usize = self.all.iter().map(|writer| writer.conflicts).sum();
        let faults = [Fault::Stale, Fault::HalfDone, Fault::Sequence, Fault::Needless]
            .map(|fault| format!("{fault:?} {}", judge.count(fault)));
        let (dialect, committed, events) = (store.dialect, self.committed(), judge.events);
        println!(
            "{dialect}, {outbox}: {committed} commits, {conflicts} conflicts, {events} events; {}",
            faults.join(", ")
        );
    }
}

pub fn keeps_the_promise(store: &Store) {
    let mut judge = Judge::new(store);
    store.db(0, &["install"]);
    store.db(0, &["backfill"]);
    judge.assert_kept("after the first backfill");
    if store.engine == Engine::Postgres {
        store.connect().run(DAWDLE);
    }
    let (mut writers, drainers) = (Writers::new(store), [store.drainer(), store.drainer()]);
    let (mut begun, mut project, mut rested) = (0, 0, 0);
    scope(|scope| {
        let mut operation: Option<ScopedJoinHandle<()>> = None;
        for round in 0.. {
            if let Some(finished) = operation.take_if(|operation| operation.is_finished()) {
                finished.join().unwrap();
            }
            if operation.is_none() {
                if begun >= OPERATIONS.len() && !writers.wants_more() {
                    break;
                }
                rested += 1;
            }
            if rested == REST {
                let arguments = OPERATIONS[begun % OPERATIONS.len()];
                project ^= usize::from(arguments == ["install"]);
                operation = Some(scope.spawn(move || store.db(project, arguments)));
                (begun, rested) = (begun + 1, 0);
            }
            // In every third round, marks pile up.
            writers.round(&drainers[..round % 3]);
            drainers[0].drain(1000).unwrap();
            let beside = operation.as_ref().map(|_| OPERATIONS[(begun - 1) % OPERATIONS.len()]);
            judge.assert_kept(&format!(
                "in round {round}, beside {beside:?}:\n{}",
                writers.history()
            ));
        }
    });
    writers.report(store, &format!("{} with {begun} operations", store.settings), &judge);
    assert!(judge.events > writers.committed() / 4, "the workload changed too little");
}

pub fn fails_naive_triggers(store: &Store) {
    let mut judge = Judge::new(store);
    naive::install(store);
    judge.assert_kept("before any write");
    let mut writers = Writers::new(store);
    // With one writer at a time, nothing races.
    let expected: &[Fault] = match store.engine {
        Engine::Sqlite => &[Fault::HalfDone, Fault::Needless],
        _ => &[Fault::HalfDone, Fault::Needless, Fault::Stale, Fault::Sequence],
    };
    while writers.wants_more() || expected.iter().any(|fault| judge.count(*fault) == 0) {
        assert!(
            writers.wants_more() || writers.committed() < 5000,
            "not all of {expected:?} were found"
        );
        writers.round(&[]);
        judge.check();
    }
    writers.report(store, "naive triggers", &judge);
    assert!(
        store.engine != Engine::Sqlite || judge.count(Fault::Stale) == 0,
        "{:#?}",
        judge.faults
    );
}
