//! `eventpact check`

use crate::gate::{self, Purpose};
use crate::invocation::{Failure, Invocation, Outcome};
use crate::publish;
use crate::report::{self, Format};
use crate::scratch;
use eventpact_model::diagnostic::Diagnostics;
use eventpact_project::Rehearsal;
use std::cell::OnceCell;

#[derive(clap::Args)]
pub struct Arguments {
    /// The git revision or project folder to compare with [default: the project's lock, and the one committed in git]
    #[arg(long, value_name = "BASE")]
    against: Option<String>,
    /// How to print the findings
    #[arg(long, default_value = "human", ignore_case = true)]
    format: Format,
    /// Also compare the contracts with the schemas in this registry
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
    #[command(flatten)]
    options: publish::Options,
    #[command(flatten)]
    scratch: scratch::Options,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let stopped = OnceCell::new();
    let rehearse = |rehearsal: &Rehearsal| {
        arguments
            .scratch
            .rehearse(rehearsal)
            .map_err(|error| stopped.set(error))
            .unwrap_or_default()
    };
    let (project, mut report) =
        gate::run(invocation, arguments.against.as_deref(), Purpose::Check, Some(&rehearse))?;
    stopped.into_inner().map_or(Ok(()), Err)?;
    if let Some((url, project)) = arguments.registry.zip(project.as_ref()) {
        let mut all = Diagnostics::default();
        all.extend(report.findings.into_iter().chain(publish::drift(
            &url,
            &arguments.options,
            &project.model,
        )?));
        report.findings = all.into_sorted();
    }
    report::show(&report, arguments.format)?;
    if report.fails() { Err(Failure::Findings) } else { Ok(()) }
}
