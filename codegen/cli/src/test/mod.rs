//! `eventpact test`: runs a mapping on the rows in a file beside its contract, and compares the events.

mod expected;
mod update;

use crate::invocation::{self, Failure, Invocation, Needs, Outcome};
use crate::report::{self, Format, Report};
use crate::scratch;
use anyhow::anyhow;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::syntax::{Example, Examples};
use eventpact_project::{Project, Purpose, Side};
use eventpact_rehearsal::{examples, how_to_get_a_server};
use std::path::Path;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the tests of these contracts [default: all]
    #[arg(value_name = "CONTRACT")]
    contracts: Vec<String>,
    /// Replace the expected events of each failing test with those that the mapping gives
    #[arg(long)]
    update: bool,
    /// How to print the failures
    #[arg(long, default_value = "human", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    scratch: scratch::Options,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let source = arguments.scratch.source()?;
    let project = invocation.load_for(Purpose::Describe, Needs::Everything)?;
    let wanted = arguments
        .contracts
        .iter()
        .map(|name| invocation::find(&project.model, name))
        .collect::<Outcome<Vec<_>>>()?;
    let (mut found, mut tests) = (Diagnostics::default(), Vec::<(Side, &Example)>::new());
    for file in &project.model.examples {
        match subject(&project, file) {
            Ok(side)
                if wanted.is_empty() || wanted.iter().any(|it| std::ptr::eq(*it, side.entry)) =>
            {
                tests.extend(file.examples.iter().map(|example| (side, example)));
            }
            Ok(_) => {}
            Err(error) => found.push(*error),
        }
    }
    if tests.is_empty() && found.errors() == 0 {
        let name = wanted.first().map_or("CONTRACT", |entry| &entry.contract.name);
        return Err(anyhow!(
            "there are no tests\nhelp: write {name}.test.yaml beside the contract, as below, and run `eventpact test --update`\n\n\
             tests:\n  a first row:\n    rows:\n      TABLE:\n        - {{COLUMN: VALUE}}"
        ).into());
    }
    let outcomes = examples::run(&tests, source)?.map_err(|error| {
        let dialect = tests[0].0.mapping.query.root().table.dialect;
        anyhow!("{error:#}\nhelp: {}", how_to_get_a_server(dialect))
    })?;

    let (mut passed, mut edits) = (0, Vec::new());
    for ((side, example), outcome) in tests.iter().zip(outcomes) {
        let contract = &side.entry.contract;
        let failure = match outcome {
            Err(error) => *error,
            Ok(sent) => match expected::failure(contract, example, &sent) {
                None => {
                    passed += 1;
                    continue;
                }
                Some(_) if arguments.update => match update::edit(contract, example, &sent) {
                    Ok(edit) => {
                        edits.push(edit);
                        continue;
                    }
                    Err(error) => *error,
                },
                Some(failure) => failure,
            },
        };
        found.push(failure.contract(contract.reference()));
    }
    let (updated, failed) = (edits.len(), found.errors());
    update::write(edits)?;

    let mut report = Report::new(None);
    report.contracts =
        Vec::from_iter(tests.iter().map(|(side, _)| side.entry.contract.reference().to_string()));
    report.contracts.dedup();
    report.findings = found.into_sorted();
    let counts = [(passed, "passed"), (updated, "updated"), (failed, "failed")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    report.summary = Some(format!(
        "Tests: {}.",
        Vec::from_iter(counts.map(|(count, word)| format!("{count} {word}"))).join(", ")
    ));
    report::show(&report, arguments.format)?;
    if report.fails() { Err(Failure::Findings) } else { Ok(()) }
}

/// The contract that a file tests.
fn subject<'a>(project: &'a Project, file: &Examples) -> Result<Side<'a>, Box<Diagnostic>> {
    let stem = |path: &str| {
        let stem = Path::new(path).with_extension("");
        let is_marked = stem.extension().is_some_and(|it| it.eq_ignore_ascii_case("test"));
        if is_marked { stem.with_extension("") } else { stem }
    };
    let own = stem(file.span.path());
    let is_beside = |entry: &&eventpact_model::resolve::Entry| {
        entry.contract.origin("contract").is_some_and(|at| stem(at.path()) == own)
    };
    let entry = match (&file.contract, project.model.own().find(is_beside)) {
        (Some(name), _) => project.model.find(name).map_err(|error| error.at(&name.span))?,
        (None, Some(entry)) => entry,
        (None, None) => project.model.find(&own.file_name().unwrap_or_default().to_string_lossy()).map_err(|error| {
            error.at(&file.span).help("name the file after its contract's, as item.test.yaml, or add `contract: NAME`")
        })?,
    };
    let mapping = project.plan.mapping(&entry.contract.reference()).ok_or_else(|| {
        let message = format!(
            "`{}` is not filled from tables, so there is no mapping to test",
            entry.contract.name
        );
        Diagnostic::error("invalid-test", message).at(&file.span)
    })?;
    Ok(Side { project, entry, mapping })
}
