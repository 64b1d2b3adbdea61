//! Mutates random contracts. Where the gate passes, random events must survive under an independent reader; where it
//! finds a change unreadable or misread, the witness must do harm under that reader.
//!
//! `EVENTPACT_MUTATIONS=100000` sets the count, and `--nocapture` shows the figures.

pub mod reader;
mod resolution;
pub mod revision;
mod survival;
mod trial;
// The command line's own module, since a process for each mutation would take hours.
#[path = "../../../codegen/cli/src/witness.rs"]
mod witness;

use eventpact_check::Gate;
use eventpact_check::rules::RULES;
use eventpact_tests::Scratch;
use eventpact_tests::random::draft::Draft;
use eventpact_tests::random::mutate;
use fastrand::Rng;
use revision::Revision;
use serde_json::{Value, json};
use trial::{Tally, Trial};

/// How many mutations share a first revision.
const PER_SEED: u64 = 10;

/// Returns the findings on the last revision of a history.
type Check = fn(&[&Revision]) -> Vec<Value>;

fn in_process(history: &[&Revision]) -> Vec<Value> {
    let gate = Gate { model: &history[history.len() - 1].model, base: None, today: None };
    let found = witness::attach(gate.judge().findings);
    found.map(|it| json!({"rule": it.rule, "message": it.message, "witness": it.witness})).collect()
}

fn by_command(history: &[&Revision]) -> Vec<Value> {
    let (project, (last, locked)) = (Scratch::with(&[]), history.split_last().unwrap());
    for revision in locked {
        project.write("subject.yaml", &revision.yaml);
        project.run(&["lock"]).exits(0);
    }
    project.write("subject.yaml", &last.yaml);
    project.run(&["check", "--format", "json"]).json()["findings"].as_array().unwrap().clone()
}

fn valid(before: Option<&Revision>, mut draft: impl FnMut() -> Draft) -> (Draft, Revision) {
    let attempt = |_| {
        let draft = draft();
        Revision::new(draft.yaml(), before).map(|revision| (draft, revision))
    };
    (0..1000).find_map(attempt).expect("a valid contract")
}

/// A mutation that passes may be locked, so that the following ones make histories of three revisions.
fn explore(seed: u64, check: Check, tally: &mut Tally) {
    let rng = &mut Rng::with_seed(seed);
    let format = ["avro", "protobuf", "json"][seed as usize % 3];
    let mut locked = vec![valid(None, || Draft::random(rng, format))];
    for _ in 0..PER_SEED {
        let (first, last) = (&locked[0], &locked[locked.len() - 1]);
        let next = valid(Some(&last.1), || mutate::mutated(rng, &last.0, &first.0));
        let history: Vec<&Revision> = locked.iter().chain([&next]).map(|(_, it)| it).collect();
        tally.count(format!("histories of {}", history.len()), 1);
        let passed = Trial { history: &history, seed, tally }.run(&check(&history));
        if passed && locked.len() == 1 && rng.bool() {
            locked.push(next);
        }
    }
}

fn run(mutations: u64, check: Check) -> Tally {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |first: usize| {
        let (mut tally, seeds) = (Tally::default(), first as u64..mutations / PER_SEED);
        seeds.step_by(threads).for_each(|seed| explore(seed, check, &mut tally));
        tally
    };
    let mut all = Tally::default();
    std::thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|first| scope.spawn(move || share(first))).collect();
        for Tally { counts, faults } in running.into_iter().map(|thread| thread.join().unwrap()) {
            counts.into_iter().for_each(|(what, times)| all.count(what, times));
            faults.into_iter().for_each(|(kind, account)| all.keep(kind, account));
        }
    });
    all.counts.iter().for_each(|(what, times)| println!("{times:>8}  {what}"));
    all.faults.iter().for_each(|(kind, account)| println!("\n== {kind}\n{account}"));
    assert!(all.faults.is_empty(), "{:#?}", all.faults.keys());
    all
}

#[test]
fn what_passes_survives_and_what_fails_has_a_witness() {
    let count = std::env::var("EVENTPACT_MUTATIONS").map_or(600, |count| count.parse().unwrap());
    let Tally { counts, .. } = run(count, in_process);
    for rule in RULES.iter().filter(|rule| rule.category.is_directed()) {
        assert!(counts.contains_key(&format!("rule {}", rule.id)), "{} never fired", rule.id);
    }
    assert!(counts["events that survived"] > count as usize);
}

/// Defaults that differ and read alike, enums of one symbol, and a number that two records share.
#[test]
fn rare_shapes_raise_no_false_alarm() {
    let mut tally = Tally::default();
    for seed in [2089, 3282, 3364, 3436, 3778, 3787, 3965, 6115, 7368, 7452, 8531] {
        explore(seed, in_process, &mut tally);
    }
    assert!(tally.faults.is_empty(), "{:#?}", tally.faults);
}

#[test]
fn the_witnesses_that_check_prints_reproduce() {
    let Tally { counts, .. } = run(60, by_command);
    assert!(counts.keys().any(|what| what.starts_with("rule ")));
}
