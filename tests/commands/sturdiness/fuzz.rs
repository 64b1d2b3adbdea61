//! Damages the shop's contracts, types and locks, and takes whatever still loads through the gate and the emitters.
//! DDL and expressions have their own, in `ddl` and `mappings`.

use eventpact_check::design::estimate;
use eventpact_check::{Gate, design};
use eventpact_model::diagnostic::{Diagnostics, terminal};
use eventpact_model::schema::Type;
use eventpact_project::{Analysis, Disk, Options, Purpose, analyze, targets};
use eventpact_tests::{Scratch, files_below, repository};
use fastrand::Rng;

fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("EVENTPACT_FUZZ_FACTOR").map_or(1, |factor| factor.parse().unwrap()) * usual
}

#[test]
fn a_type_is_refused_or_reads_back_as_it_prints() {
    let parts = [
        "list<",
        "map<",
        "optional<",
        ">",
        ">",
        "decimal(",
        "fixed(",
        ")",
        ",",
        " ",
        "0",
        "2",
        "38",
        "99999999999",
        "-",
        "int32",
        "Item",
        "é",
        "LIST",
    ];
    let mut valid = 0;
    for mut rng in rounds(20_000).map(Rng::with_seed) {
        let text: String = (0..rng.usize(1..7)).map(|_| rng.choice(parts).unwrap()).collect();
        if let Ok(ty) = text.parse::<Type>() {
            assert_eq!(ty.to_string().parse(), Ok(ty), "{text}");
            valid += 1;
        }
    }
    assert!(valid > 100);
}

/// Swaps, drops or replaces words, so that most results still parse.
fn damage(text: &str, rng: &mut Rng) -> String {
    let mut words = Vec::from_iter(
        text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
            .flat_map(|word| {
                <[_; 2]>::from(
                    word.split_at(word.trim_end_matches(|c: char| !c.is_alphanumeric()).len()),
                )
            })
            .filter(|word| !word.is_empty()),
    );
    let names = Vec::from_iter(
        (0..words.len()).filter(|place| words[*place].starts_with(char::is_alphanumeric)),
    );
    for _ in 0..rng.usize(1..3) {
        let (place, other) = (*rng.choice(&names).unwrap(), *rng.choice(&names).unwrap());
        words[place] = match rng.u8(..4) {
            0 => rng
                .choice([
                    "",
                    "0",
                    "-1",
                    "4294967295",
                    "null",
                    "é",
                    "[]",
                    "{}",
                    "Item",
                    "Cart",
                    "CartLine",
                    "optional<bytes>",
                    "*a",
                ])
                .unwrap(),
            _ => words[other],
        };
    }
    words.concat()
}

#[test]
fn damaged_contracts_and_locks_never_panic() {
    let project = Scratch::copy_of(&repository("contracts"));
    let files = Vec::from_iter(
        files_below(project.root())
            .iter()
            .map(|file| file.display().to_string())
            .filter(|file| !file.ends_with(".sql")),
    );
    let mut valid = 0;
    for seed in rounds(400) {
        let rng = &mut Rng::with_seed(seed);
        let file = rng.choice(&files).unwrap();
        let (clean, mut diagnostics) = (project.read(file), Diagnostics::default());
        project.write(file, damage(&clean, rng));
        let run = std::panic::AssertUnwindSafe(|| {
            let options = Options { purpose: Purpose::Describe, ..Options::default() };
            let Ok(Analysis { project: loaded, diagnostics: found, .. }) =
                analyze(&Disk::new(project.root()), options)
            else {
                return;
            };
            diagnostics.extend(found);
            let model = &loaded.model;
            diagnostics.extend(
                Gate { model, base: None, today: None }
                    .judge()
                    .findings
                    .into_iter()
                    .map(|it| it.diagnostic),
            );
            diagnostics.extend(design::findings(model, |entry| {
                estimate::profile(entry, &loaded.plan, &Default::default())
            }));
            if diagnostics.errors() == 0 {
                valid += 1;
                let own = Vec::from_iter(
                    loaded
                        .live()
                        .into_iter()
                        .filter(|entry| file.contains(&entry.contract.name))
                        .take(1),
                );
                targets::LANGUAGES
                    .iter()
                    .for_each(|language| language.generate(&own, &mut |_, _| {}));
                let outbox = model.settings.outbox().into();
                let rust = eventpact_rust::Options { outbox, ..Default::default() };
                drop((
                    targets::schemas(&own),
                    eventpact_rust::module(&own, &rust, &mut diagnostics).count(),
                ));
                assert_eq!(diagnostics.errors(), 0);
            }
            terminal::render(&diagnostics.into_sorted(), false);
        });
        assert!(
            std::panic::catch_unwind(run).is_ok(),
            "seed {seed}, {file}:\n{}",
            project.read(file)
        );
        project.write(file, clean);
    }
    assert!(valid > 5, "{valid}");
}
