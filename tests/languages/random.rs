//! A project of the test projects' contracts and of random pairs of revisions, with cases whose results are Rust's.

use crate::cases::Cases;
use crate::oracle::{Side, Written};
use crate::project::Project;
use eventpact_check::{Finding, Gate, rules};
use eventpact_model::diagnostic::Evidence;
use eventpact_model::lock::{self, Lock};
use eventpact_model::resolve::Model;
use eventpact_model::schema::{Contract, Format, Framing};
use eventpact_tests::random::draft::Draft;
use eventpact_tests::random::{Events, mutate};
use eventpact_tests::{compiled, repository};
use eventpact_wire::dynamic::Part;
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const IMPORTS: [&str; 4] = [
    "tests/projects/every_type",
    "tests/projects/awkward_names",
    "tests/projects/timed_keys",
    "contracts/lock",
];
const EVENTS: usize = 6;
/// Of each valid message.
const DAMAGED: usize = 2;

pub fn project(language: &str) -> (Project, Cases) {
    let folder = Project::folder(&format!("{language}-random"));
    let (contracts, mut cases) = (folder.join("contracts"), Cases::default());
    std::fs::create_dir_all(contracts.join("pairs")).unwrap();
    for (index, (seed, model)) in (0..).zip(pairs()) {
        for lock in pair_cases(&model, seed, 2 * index + 1, &mut cases) {
            let name = lock::file_name(&lock.newest().reference());
            std::fs::write(contracts.join("pairs").join(name), lock.to_text()).unwrap();
        }
    }
    let imports = Value::from_iter(
        IMPORTS.map(|it| json!(repository(it))).into_iter().chain([json!("pairs")]),
    );
    std::fs::write(contracts.join("eventpact.yaml"), format!("eventpact: 1\nimports: {imports}\n"))
        .unwrap();
    let project = Project::generate(&contracts, language, folder);
    for (id, entry) in (1_000_000..).zip(project.entries()) {
        own_cases(&Side::new(&entry.contract, id), id.into(), &mut cases);
    }
    (project, cases)
}

/// Two revisions each. By default, those that show a rule for the first time in their format, and a few that pass.
fn pairs() -> Vec<(u64, Model)> {
    let chosen = std::env::var("EVENTPACT_LANGUAGE_SEEDS").ok().map(|range| {
        let (first, end) = range.split_once("..").expect("FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (mut pairs, mut seen) = (Vec::new(), BTreeSet::new());
    for seed in chosen.clone().unwrap_or(0..600) {
        let (rng, format) =
            (&mut Rng::with_seed(seed), ["avro", "protobuf", "json"][seed as usize % 3]);
        let valid = |draft: Draft, before| Some((compiled(&draft.yaml(), before)?, draft));
        let (old, draft) = (0..).find_map(|_| valid(Draft::random(rng, format), None)).unwrap();
        let changed = |_| valid(mutate::mutated(rng, &draft, &draft), Some(&old));
        let (new, _) = (0..).find_map(changed).unwrap();
        let mut shown = Vec::from_iter(witnesses(&new).into_iter().map(|(rule, _)| rule));
        if shown.is_empty() {
            shown.push(format!("passes {}", seed / 3 % 2));
        }
        let known = seen.len();
        seen.extend(shown.into_iter().map(|rule| (rule, format)));
        if seen.len() > known || chosen.is_some() {
            pairs.push((seed, new));
        }
    }
    for rule in rules::RULES.iter().filter(|rule| rule.category.is_directed() && chosen.is_none()) {
        assert!(seen.iter().any(|(id, _)| id == rule.id), "{} has no witness", rule.id);
    }
    println!("{} pairs of revisions show {} of rule and format", pairs.len(), seen.len());
    pairs
}

/// The gate's witnesses for its reading rules, and the writer's record if one is a claim check's body.
fn witnesses(
    model: &Model,
) -> Vec<(String, (eventpact_model::diagnostic::Witness, Option<String>))> {
    let findings = Gate { model, base: None, today: None }.judge().findings;
    let body = |it: &Finding| Some(it.example.as_ref()?.1.body.as_ref()?.0.clone());
    let bodies = Vec::from_iter(findings.iter().map(body));
    let of = |(found, body): (eventpact_model::diagnostic::Diagnostic, _)| {
        rules::find(found.rule).filter(|rule| rule.category.is_directed())?;
        let Evidence::Codec(witness) = *found.witness? else { return None };
        Some((found.rule.to_string(), (witness, body)))
    };
    crate::witness::attach(findings).zip(bodies).filter_map(of).collect()
}

/// Each revision reads the other. Returns their locks, as two versions of the contract that start at `version`.
fn pair_cases(model: &Model, seed: u64, version: u32, cases: &mut Cases) -> [Lock; 2] {
    let entry = &model.entries[0];
    let (old, new) = (entry.lock.as_ref().unwrap().newest(), &entry.contract);
    let is_fingerprinted = new.format == Format::Avro && seed.is_multiple_of(2);
    [("forward", version, new, old), ("backward", version + 1, old, new)].map(
        |(direction, version, from, to)| {
            let [writer, reader] = [(from, 0), (to, 1)].map(|(contract, id)| {
                let framing =
                    if is_fingerprinted { Framing::SingleObject } else { contract.framing };
                let topic = format!("subject.v{version}");
                Side::new(
                    &Contract { version, topic, framing, ..contract.clone() },
                    2 * version + id,
                )
            });
            writer.register(&mut cases.registry);
            let events = &mut events(&writer, seed);
            for _ in 0..EVENTS {
                let name = format!("seed {seed}, {direction}");
                cases.cases.push(reader.case(&name, &writer, &writer.random(events, None)));
            }
            for (rule, (witness, body)) in witnesses(model) {
                let bytes = hex::decode(&witness.bytes).unwrap();
                let written = match body {
                    _ if witness.direction != direction => continue,
                    None => Written::of(bytes),
                    Some(record) => (0..100)
                        .map(|_| writer.random(events, Some((&record, &bytes))))
                        .find(|written| written.has_body(&bytes))
                        .expect("an event with that body"),
                };
                cases.cases.push(reader.case(
                    &format!("seed {seed}, witness of {rule}"),
                    &writer,
                    &written,
                ));
            }
            let earlier = (direction == "backward").then(|| Lock::extended(None, &writer.contract));
            Lock::extended(earlier.as_ref(), &reader.contract)
        },
    )
}

fn events(side: &Side, seed: u64) -> Events<'_> {
    let events = Events::new(&side.wire, seed);
    if side.contract.format == Format::Json { events } else { events.with_non_finite() }
}

/// A revision reads its own events and keys, and those events with a byte changed or their end cut off.
fn own_cases(side: &Side, seed: u64, cases: &mut Cases) {
    side.register(&mut cases.registry);
    let (events, rng) = (&mut events(side, seed), &mut Rng::with_seed(seed));
    for _ in 0..EVENTS {
        let written = side.random(events, None);
        cases.cases.push(side.case("its own event", side, &written));
        for _ in (0..DAMAGED).filter(|_| !written.value.is_empty()) {
            let (mut value, at) = (written.value.clone(), rng.usize(..written.value.len()));
            match rng.u8(..4) {
                0 => value.truncate(at),
                _ => value[at] = rng.u8(..),
            }
            let mut case = side.case("damaged bytes", side, &Written::of(value));
            case["damaged"] = true.into();
            cases.cases.push(case);
        }
    }
    let state = events.record(&side.wire.state);
    let key = match &side.contract.key_fields()[..] {
        [] => json!({"id": "0189f7e2-5b1c-7d3a-9e4f-0123456789ab"}),
        fields => fields.iter().map(|field| (&field.name, state[&field.name].clone())).collect(),
    };
    let bytes = side.framed(Part::Key, &side.codec.encode(Part::Key, &key).unwrap());
    let contract = side.contract.reference().to_string();
    let case = json!({"name": "its key", "contract": contract, "key": hex::encode(bytes), "expected": {"key": key}});
    cases.cases.push(case);
}
