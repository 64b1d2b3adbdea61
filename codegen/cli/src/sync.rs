//! `eventpact sync`

use crate::gate;
use crate::invocation::{Failure, Invocation, Outcome, print, report};
use anyhow::{Context, anyhow};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, terminal};
use eventpact_project::sync::{self, Failed, Fetched, Planned};
use eventpact_project::{COPY_FOLDER, Disk, output};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write nothing, and fail if a copy in synced/ is not up to date
    #[arg(long)]
    check: bool,
    /// The time limit for fetching each repository
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

pub fn run(Arguments { check, timeout }: Arguments, invocation: &Invocation) -> Outcome {
    let (root, today, mut found) = (invocation.root()?, gate::today(), Diagnostics::default());
    let settings = eventpact_project::checked_settings(&Disk::new(root), &mut found);
    // An entry that cannot be read would pass for one that is no longer listed.
    report(found)?;
    let plan = sync::plan(root, settings.ok_or(Failure::Findings)?, &today, timeout);
    let (mut is_stale, mut failed) = (false, 0);
    for copy in &plan.copies {
        match &copy.fetched {
            Ok(fetched) => {
                if let Some(text) = fetched.text.as_ref().filter(|_| !check) {
                    output::replace(&root.join(&copy.path), text)?;
                }
                let differs = copy.last.is_none() || !fetched.changes.is_empty();
                is_stale |= differs;
                print(described(copy, fetched, differs, check))?;
            }
            Err(failure) => {
                anstream::eprint!("{}", terminal::render(&[refusal(copy, failure, &today)], true));
                failed += 1;
            }
        }
    }
    // After a mistyped URL or ref, the copy that seems unlisted is the only one there is.
    if plan.copies.iter().all(|copy| copy.fetched.is_ok() || copy.last.is_some()) {
        for path in plan.unlisted.iter().map(|path| root.join(path)) {
            if !check {
                std::fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
            let verb = if check { "stale" } else { "removed" };
            print(format!("{verb}: {}, whose repository is not listed\n", path.display()))?;
            is_stale = true;
        }
    }
    if check && is_stale {
        anstream::eprintln!(
            "error: {COPY_FOLDER}/ is not up to date; run `eventpact sync`, and commit the result"
        );
        return Err(Failure::Findings);
    }
    if failed > 0 {
        return Err(
            anyhow!("{failed} of {} repositories could not be read", plan.copies.len()).into()
        );
    }
    if plan.copies.is_empty() {
        anstream::eprintln!("The project lists no git repository under `imports` or `consumers`.");
    }
    Ok(())
}

fn described(copy: &Planned, fetched: &Fetched, differs: bool, check: bool) -> String {
    let verb = match (differs, check) {
        (true, true) => "stale",
        (true, false) => "updated",
        (false, false) if fetched.text.is_some() => "confirmed",
        (false, _) => "up to date",
    };
    let changes = String::from_iter(fetched.changes.iter().map(|change| format!("  {change}\n")));
    format!("{verb}: {} (commit {:.7})\n{changes}", copy.repository, fetched.commit)
}

fn refusal(
    Planned { repository, last, .. }: &Planned,
    failure: &Failed,
    today: &str,
) -> Diagnostic {
    let error = match failure {
        Failed::Unreachable(why) => {
            let message = format!("cannot fetch {repository}: {why}");
            Diagnostic::error("unreachable-repository", message)
                .at(&repository.url.span)
                .help("make `git ls-remote` work with this URL and ref, without a prompt")
        }
        Failed::Unusable(fault) => {
            let message = format!("cannot use {repository}: {}", fault.message);
            let error = Diagnostic { message, ..(**fault).clone() };
            match &fault.at {
                Some(at) if at.path() != repository.url.span.path() => error.note(
                    "that repository's team must fix this; until then, you can set `ref` to an earlier commit",
                ),
                at => error.at(at.as_ref().unwrap_or(&repository.url.span)),
            }
        }
    };
    error.note(match last {
        Some(last) => format!("the last copy stays, and still counts: {}", last.state(Some(today))),
        None => "there is no usable copy of it, so the project fails to load until a sync succeeds"
            .into(),
    })
}
