//! `eventpact export`

mod asyncapi;
mod odcs;

use crate::adopt::scaffold::yaml;
use crate::invocation::{Invocation, Needs, Outcome, find, print};
use anyhow::anyhow;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Open Data Contract Standard 3.1
    Odcs,
    /// AsyncAPI 3.0
    Asyncapi,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The contracts to export [default: all of the project's own]
    #[arg(value_name = "CONTRACT")]
    contracts: Vec<String>,
    /// The standard to write, as YAML
    #[arg(long, default_value = "odcs", ignore_case = true)]
    format: Format,
}

pub fn run(Arguments { contracts, format }: Arguments, invocation: &Invocation) -> Outcome {
    let project = invocation.load(Needs::Contracts)?;
    let mut entries =
        contracts.iter().map(|name| find(&project.model, name)).collect::<Outcome<Vec<_>>>()?;
    if entries.is_empty() {
        entries = project.live().into_iter().filter(|entry| !entry.imported).collect();
    }
    // One contract is the document, and several are parts of their namespace.
    let (id, version) = match &entries[..] {
        [] => return Err(anyhow!("the project has no contract of its own").into()),
        [entry] => (
            entry.contract.package(),
            format!(
                "{}.{}.0",
                entry.contract.version,
                entry.lock.as_ref().map_or(0, |lock| lock.revisions.len() - 1)
            ),
        ),
        [first, ..] => (
            first.contract.namespace.clone(),
            format!(
                "1.{}.0",
                entries
                    .iter()
                    .flat_map(|entry| &entry.lock)
                    .map(|lock| lock.revisions.len())
                    .sum::<usize>()
            ),
        ),
    };
    let document = match format {
        Format::Odcs => odcs::document,
        Format::Asyncapi => asyncapi::document,
    };
    print(yaml(&document(&id, &version, &entries, &project.model.settings))?)
}
