//! `eventpact lock`

use crate::base::Committed;
use crate::gate::{self, Purpose};
use crate::invocation::{Failure, Invocation, Outcome, print};
use anyhow::Context;
use eventpact_check::rules;
use eventpact_model::diagnostic::terminal;
use eventpact_model::lock;
use eventpact_model::lock::{Lock, Locks};
use eventpact_model::schema::Status;
use eventpact_project::{LOCK_FOLDER, output};
use std::collections::HashSet;
use std::path::Path;

#[derive(clap::Args)]
pub struct Arguments {
    /// Rebuild the lock on top of this git revision or project folder. This resolves merge conflicts, and drops
    /// revisions that BASE does not have
    #[arg(long, value_name = "BASE")]
    against: Option<String>,
}

pub fn run(Arguments { against }: Arguments, invocation: &Invocation) -> Outcome {
    let (project, report) = gate::run(invocation, against.as_deref(), Purpose::Lock, None)?;
    anstream::eprint!("{}", terminal::render(&report.findings, true));
    let Some(project) = project.as_ref().filter(|_| !report.fails()) else {
        let breaks_history = report.findings.iter().any(|found| rules::find(found.rule).is_some());
        let hint =
            " If a locked revision was never merged, `eventpact lock --against BASE` drops it.";
        anstream::eprintln!(
            "Nothing was locked.{}",
            if against.is_none() && breaks_history { hint } else { "" }
        );
        return Err(Failure::Findings);
    };
    let folder = invocation.root()?.join(LOCK_FOLDER);
    let promising = project.model.own().filter(|entry| entry.contract.status != Status::Draft);
    let locks: Locks = promising
        .map(|entry| Lock::extended(entry.lock.as_ref(), &entry.contract))
        .chain(project.model.orphans.iter().cloned())
        .map(|lock| (lock.newest().reference(), lock))
        .collect();
    // Where the committed locks cannot be found, `check` says so, and has no use for a record.
    if against.is_some()
        && let Ok(committed) = Committed::read(invocation.root()?)
    {
        committed.replace_with(&locks)?;
    }
    let (mut names, mut changed) = (HashSet::new(), false);
    for (reference, lock) in &locks {
        let name = lock::file_name(reference);
        if output::replace(&folder.join(&name), &lock.to_text())? {
            print(format!("{reference}: revision {}\n", lock.revisions.len()))?;
            changed = true;
        }
        names.insert(name);
    }
    if against.is_some() && folder.is_dir() {
        changed |= remove_others(&folder, &names)?;
    }
    if !changed {
        anstream::eprintln!("The lock is up to date.");
    }
    Ok(())
}

/// The locks of contracts that the base never had, and that are now gone or drafts.
fn remove_others(folder: &Path, kept: &HashSet<String>) -> Outcome<bool> {
    let mut removed = false;
    for entry in std::fs::read_dir(folder)? {
        let (path, name) =
            entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        if name.ends_with(".json")
            && !kept.contains(&name)
            && std::fs::read_to_string(&path).is_ok_and(|text| text.contains("\"eventpact_lock\""))
        {
            std::fs::remove_file(&path)
                .with_context(|| format!("cannot remove {}", path.display()))?;
            print(format!("{name}: removed\n"))?;
            removed = true;
        }
    }
    Ok(removed)
}
