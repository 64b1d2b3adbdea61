//! `eventpact compat`

use crate::adopt::avsc::{self, Library};
use crate::invocation::{Failure, Outcome};
use crate::report::{self, Format, Report};
use crate::witness;
use anyhow::{Context, anyhow};
use eventpact_check as check;
use eventpact_check::{Finding, TypeGraph};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Evidence, SourceFile, Witness, quoted};
use eventpact_model::schema::{Compatibility, Word};
use eventpact_project::{Disk, Files};
use eventpact_wire::avro::schema::{Document, Schema};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_SCHEMA_MB: u64 = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// The old .avsc file, then the new one. A transitive mode takes all earlier versions, oldest first
    #[arg(num_args = 2.., required = true, value_names = ["OLD", "NEW"])]
    schemas: Vec<PathBuf>,
    /// The compatibility mode: backward, forward or full, each also with _transitive, or none
    #[arg(long, default_value = "full_transitive", value_parser = mode)]
    mode: Compatibility,
    /// Which findings to report
    #[arg(long, default_value = "all", ignore_case = true)]
    rules: Rules,
    /// How to print the findings
    #[arg(long, default_value = "human", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rules {
    /// Every change that makes a reader fail or misread an event
    All,
    /// Only changes that a schema registry refuses
    Registry,
}

fn mode(typed: &str) -> Result<Compatibility, String> {
    let word = typed.to_lowercase().replace('-', "_");
    Compatibility::ALL
        .iter()
        .copied()
        .find(|mode| mode.word() == word)
        .ok_or_else(|| format!("expected one of {}", quoted(Compatibility::ALL)))
}

struct Version {
    file: Arc<SourceFile>,
    graph: TypeGraph,
    schema: Schema,
    /// Whether `schema` has every logical type of the file, so that it can give witnesses.
    is_exact: bool,
}

fn read(path: &Path, all: &[PathBuf]) -> anyhow::Result<Version> {
    let file = Disk::new(Path::new(""))
        .text(path, MAX_SCHEMA_MB)
        .map_err(|error| anyhow!(error.message))?;
    let json = avsc::json(&file.text).with_context(|| format!("{} is not JSON", file.path))?;
    // Versions in one folder would share the files beside them, and a change to those would go unseen.
    let folder = |path: &Path| Some(path.canonicalize().ok()?.parent()?.to_owned());
    let is_alone = all.iter().filter(|other| folder(other) == folder(path)).count() == 1;
    let library = Library { file: is_alone.then(|| path.into()), ..Library::default() };
    let json = library.complete(&json).map_err(|error| {
        let hint = if is_alone {
            ""
        } else {
            "; if it is in another file, give each version's files a folder of their own"
        };
        anyhow!("{}: {error}{hint}", file.path)
    })?;
    let document = Document::parse(&json).with_context(|| file.path.clone())?;
    let (graph, is_exact) =
        (TypeGraph::of_avsc(&document, &file), document.check_supported().is_ok());
    Ok(Version { file, graph, schema: document.schema, is_exact })
}

impl Version {
    fn default_errors(&mut self) -> Vec<Diagnostic> {
        let error = |(record, name)| {
            let message =
                format!("the default of `{name}` in `{record}` is not a valid value of its type");
            let at = self.graph.field_mut(record, name).and_then(|it| it.origin.0.clone());
            Diagnostic::error("invalid-default", message)
                .at(&at.unwrap_or(self.file.span(0..1)))
                .path(name)
                .help("correct it: readers refuse the schema, or fail on every event that lacks the field")
        };
        self.schema.invalid_defaults().into_iter().map(error).collect()
    }

    /// An earlier version cannot be mended. Its readers have no value for such a field.
    fn forget_invalid_defaults(&mut self) {
        for (record, name) in self.schema.invalid_defaults() {
            if let Some(member) = self.graph.field_mut(record, name) {
                (member.has_fallback, member.field.default) = (false, None);
            }
        }
    }
}

/// The runtime holds no decimal of more than 38 digits, and takes `duration` and `big-decimal` for plain bytes.
fn shows_harm(witness: &Witness) -> bool {
    witness.error.is_some() || witness.read.as_ref() != Some(&witness.event)
}

pub fn run(Arguments { schemas, mode, rules, format }: Arguments) -> Outcome {
    let mut versions =
        schemas.iter().map(|path| read(path, &schemas)).collect::<anyhow::Result<Vec<_>>>()?;
    let Some((new, earlier)) = versions.split_last_mut() else { return Ok(()) };
    let (mut diagnostics, mut seen) = (Diagnostics::default(), HashSet::new());
    // A registry does not look at a default's value.
    if rules == Rules::All && mode != Compatibility::None {
        diagnostics.extend(new.default_errors());
        earlier.iter_mut().for_each(Version::forget_invalid_defaults);
    }
    for (age, old) in
        earlier.iter().rev().enumerate().take(if mode.transitive() { usize::MAX } else { 1 })
    {
        for Finding { mut diagnostic, example, .. } in
            check::schemas(&old.graph, &new.graph, mode, age == 0, rules == Rules::Registry)
        {
            diagnostic.at.get_or_insert_with(|| new.file.span(0..1));
            let example = example.filter(|_| old.is_exact && new.is_exact);
            diagnostic.witness = example.and_then(|(direction, example)| {
                let (writer, reader) = direction.sides(
                    (old.file.path.as_str(), &old.schema),
                    (new.file.path.as_str(), &new.schema),
                );
                witness::trial(direction, &example, writer, reader)
                    .filter(shows_harm)
                    .map(|it| Evidence::Codec(it).into())
            });
            diagnostics.extend(
                seen.insert((diagnostic.rule, diagnostic.path.clone())).then_some(diagnostic),
            );
        }
    }
    let base = earlier.last().map(|old| old.file.path.clone());
    let report = Report {
        findings: diagnostics.into_sorted(),
        contracts: vec![new.file.path.clone()],
        ..Report::new(base)
    };
    report::show(&report, format)?;
    if report.fails() { Err(Failure::Findings) } else { Ok(()) }
}
