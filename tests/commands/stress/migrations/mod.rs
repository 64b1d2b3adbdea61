//! Random migrations, installs and restores on PostgreSQL, beside the random workload. No statement may fail because of
//! the outbox, no event may be wrong, and no key may be stale once `db status --check` passes.
//!
//! There is one operation for each 20 of `EVENTPACT_STRESS_TRANSACTIONS`. `EVENTPACT_STRESS_KIND` keeps to the kinds
//! whose names contain it.

mod kinds;
mod operator;
mod reader;
mod stage;

use super::judge::Fault;
use super::rounds::setting;
use super::store::{Database, Store};
use eventpact_tests::servers::{Postgres, fresh_name};
use fastrand::Rng;
use kinds::{KINDS, Kind};
use stage::Stage;
use std::collections::BTreeMap;

const TRANSACTIONS_PER_OPERATION: usize = 20;

/// Every kind comes once before any comes again. By default each `capture` gets its own half of them.
fn deal(rng: &mut Rng, capture: &str) -> Vec<Kind> {
    let wanted = std::env::var("EVENTPACT_STRESS_KIND").unwrap_or_default();
    let mut kinds = Vec::from_iter(KINDS.iter().copied().filter(|kind| kind.0.contains(&wanted)));
    assert!(!kinds.is_empty(), "no kind is named {wanted}");
    let half = kinds.len().div_ceil(2) * TRANSACTIONS_PER_OPERATION;
    let count =
        (setting("TRANSACTIONS", half as u64) as usize).div_ceil(TRANSACTIONS_PER_OPERATION);
    let mut deck = Vec::new();
    while deck.len() < count {
        rng.shuffle(&mut kinds);
        if capture == "queue" {
            kinds.reverse();
        }
        deck.extend(&kinds);
    }
    deck.truncate(count);
    deck
}

pub fn do_no_harm(capture: &str, cleanup: &str) {
    let mut rng = Rng::with_seed(setting("SEED", 0));
    let deck = deal(&mut rng, capture);
    let (mut done, mut committed, mut events) = (0, 0, 0);
    let (mut faults, mut steps) = (BTreeMap::<(Fault, &str), usize>::new(), BTreeMap::new());
    // After a fault the run goes on in a new database, so that each is laid to the operation that caused it.
    while done < deck.len() {
        let store = Store::in_namespace(
            Database::Postgres(Postgres::fresh()),
            capture,
            cleanup,
            &fresh_name(),
        );
        let mut stage = Stage::new(&store, rng.fork());
        while done < deck.len() && stage.judge.faults.is_empty() {
            let (name, operation) = deck[done];
            done += 1;
            stage.perform(operation, (done * TRANSACTIONS_PER_OPERATION).saturating_sub(committed));
            for step in stage.steps.drain(..) {
                *steps.entry(step).or_insert(0) += 1;
            }
            for (fault, _) in &stage.judge.faults {
                *faults.entry((*fault, name)).or_default() += 1;
            }
            if !stage.judge.faults.is_empty() {
                println!("\n{capture}, operation {done}, {name}:\n{}", stage.explain());
            }
        }
        (committed, events) = (committed + stage.committed(), events + stage.judge.events);
    }
    println!(
        "{capture}, {cleanup}: {done} operations, {committed} commits, {events} events; status named {steps:?}"
    );
    let line = |((fault, kind), count)| format!("{fault:?} {count}: {kind}\n");
    assert!(faults.is_empty(), "{}", String::from_iter(faults.into_iter().map(line)));
    assert!(events > committed / 8, "the workload changed too little");
}
