//! Random schemas, mappings and refactors, half of them with one planted fault.
//!
//! What is right is decided by rows of this test's own, and by plain SQL in place of the mapping. `EVENTPACT_REFACTORS`
//! sets how many are tried on each engine, and `EVENTPACT_REFACTORS_SEED` the first seed.

mod judge;
mod refactors;
mod world;

use super::{Change, settings};
use eventpact_tests::Scratch;
use fastrand::Rng;
use judge::Judge;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

pub fn run(dialect: &'static str) {
    let count = setting("EVENTPACT_REFACTORS", if dialect == "sqlite" { 50 } else { 8 });
    let (mut judge, mut seeds) = (Judge::new(dialect), setting("EVENTPACT_REFACTORS_SEED", 0)..);
    let (mut right, mut refused, mut faulty, mut unsettled, mut missed) =
        (0, Vec::new(), 0, 0, Vec::new());
    while right + faulty < count {
        let seed = seeds.next().unwrap();
        let random = &mut Rng::with_seed(seed);
        let world = world::World::new(random, dialect);
        let has_fault = seed % 2 == 1;
        let Some(refactor) = refactors::make(&world, has_fault, random) else { continue };
        let differs = judge.differs(&world, &refactor, random);
        assert!(has_fault || !differs, "seed {seed} is no right refactor:\n{refactor}");
        // Some faults do no harm in their schema.
        if has_fault && !differs {
            continue;
        }
        let change = Change { base: Scratch::empty(), branch: Scratch::empty(), dialect };
        change
            .merged("eventpact.yaml", &settings(dialect, "migrations"))
            .merged("migrations/001_tables.sql", &world.ddl());
        change.base.write("item.yaml", world.mapping.contract());
        change.branch.write("item.yaml", refactor.mapping.contract());
        change
            .merged("migrations/002_merged.sql", &refactor.merged.concat())
            .migration(&refactor.new.concat());
        let outcome = change.check();
        let report = outcome.text();
        let story = || {
            format!("seed {seed}:\n{}{}{refactor}{report}", world.ddl(), world.mapping.contract())
        };
        let is_of_data = |line: &str| {
            line.starts_with("error[data-changed]") || line.starts_with("error[not-rehearsed]")
        };
        assert!(
            !report.contains("base-invalid")
                && report.lines().all(|it| !it.starts_with("error") || is_of_data(it)),
            "{}",
            story()
        );
        match (has_fault, outcome.status) {
            (true, Some(1)) => unsettled += u64::from(report.contains("error[not-rehearsed]")),
            (true, _) => missed.push(story()),
            (false, Some(0)) => {}
            (false, _) => refused.push(story()),
        }
        *(if has_fault { &mut faulty } else { &mut right }) += 1;
    }
    println!("{}", refused.join("\n"));
    println!(
        "{dialect}: {} of {faulty} faulty refactors pass, and {unsettled} fail as not rehearsed; {} of {right} right ones pass",
        missed.len(),
        right - refused.len() as u64
    );
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    assert!(refused.len() as u64 * 50 <= right);
}
