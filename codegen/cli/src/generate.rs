//! `eventpact generate`

use crate::base::paths;
use crate::invocation::{Failure, Invocation, Outcome, print, report};
use anyhow::anyhow;
use clap::builder::PossibleValuesParser;
use eventpact_model::diagnostic::Span;
use eventpact_project::output::{Changes, Update};
use eventpact_project::targets::{self, Repository};
use eventpact_project::{
    Disk, LOCK_FOLDER, Options, Project, Purpose, SETTINGS_FILE, analyze, output,
};
use eventpact_sql::{Deployment, joiner, kafka};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The output folder. eventpact replaces or removes only the files that it wrote there
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The languages to generate types for, separated by commas [default: the project's `languages`, or rust]
    #[arg(long, value_name = "LANGUAGES", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(targets::language_names()))]
    lang: Option<Vec<String>>,
    /// Write nothing, and fail if the folder is not up to date
    #[arg(long)]
    check: bool,
    /// The path from the repository's root to the project, used in CODEOWNERS [default: its path in git, or contracts]
    #[arg(long, value_name = "PATH")]
    repository_path: Option<String>,
    /// A prefix for every topic and consumer group in debezium/ and kafka/, such as `staging.`
    #[arg(long, value_name = "TEXT")]
    topic_prefix: Option<kafka::TopicPrefix>,
    /// The Kafka principal that Kafka Connect logs in as, such as `User:connect`. The generated ACLs let it write to the outbox's topics
    #[arg(long, value_name = "PRINCIPAL")]
    connect_principal: Option<kafka::Principal>,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let Arguments { out, lang, check, repository_path, topic_prefix, connect_principal } =
        arguments;
    if out.join(SETTINGS_FILE).exists() {
        return Err(anyhow!(
            "{} is a project's folder; give the output one of its own",
            out.display()
        )
        .into());
    }
    let deployment =
        Deployment { topic_prefix: topic_prefix.unwrap_or_default(), connect_principal };
    let output = targets::Options { languages: lang.as_deref(), deployment, ..Default::default() };
    let changes = generate(invocation.root()?, repository_path, output, &out, check)?;
    if !check {
        let (written, removed) = (changes.written.len(), changes.removed.len());
        anstream::eprintln!(
            "{} files in {}: {written} written, {removed} removed",
            changes.files,
            out.display()
        );
        return Ok(());
    }
    let stale: String = changes
        .written
        .iter()
        .chain(&changes.removed)
        .map(|name| format!("stale: {}\n", out.join(name).display()))
        .collect();
    if stale.is_empty() {
        return Ok(());
    }
    print(stale)?;
    anstream::eprintln!(
        "error: {0} is not up to date; run `eventpact generate --out {0}`",
        out.display()
    );
    Err(Failure::Findings)
}

/// Shows what is wrong with the project, and fails if that includes an error.
fn generate(
    root: &Path,
    repository_path: Option<String>,
    output: targets::Options,
    out: &Path,
    check: bool,
) -> Outcome<Changes> {
    let known = repository_path.or_else(|| paths::in_repository(root));
    // Outside a repository, such as in a source archive, the usual place stands in for the folder's own name, which
    // differs from machine to machine.
    let folder = known.as_deref().unwrap_or("contracts").split(['/', '\\']);
    let folder: String =
        folder.filter(|part| !matches!(*part, "" | ".")).map(|part| format!("{part}/")).collect();
    let file_of = |at: &Span| match paths::below(root, at.path().as_ref()) {
        Some(file) => Some(format!("{folder}{file}")),
        None => paths::in_repository(at.path().as_ref()),
    };
    let lock_folder = &format!("{folder}{LOCK_FOLDER}");
    let repository = Some(Repository { lock_folder, file_of: &file_of });
    let output = targets::Options { repository, ..output };
    let options = Options { purpose: Purpose::Generate, output, ..Options::default() };
    let mut analysis = match analyze(&Disk::new(root), options) {
        Ok(analysis) => analysis,
        Err(unreadable) => return report(unreadable.into()).and(Err(Failure::Findings)),
    };
    let mut update = if check { Update::comparing(out) } else { Update::writing(out) };
    let is_whole = analysis.emit(|_| true, &mut update);
    if report(analysis.diagnostics).is_err() || !is_whole {
        if !check {
            remove_refused_jobs(&analysis.project, out)?;
        }
        return Err(Failure::Findings);
    }
    if known.is_none() && update.contains("CODEOWNERS") {
        anstream::eprintln!(
            "note: with no repository here, CODEOWNERS takes the project to be in /{folder}; --repository-path says otherwise"
        );
    }
    Ok(update.finish()?)
}

/// A run that fails writes nothing, but it must not leave a job that is now known to give wrong events.
fn remove_refused_jobs(Project { model, plan, .. }: &Project, out: &Path) -> Outcome {
    for name in output::remove(out, joiner::refused_files(model, plan))? {
        anstream::eprintln!("removed {}, which its engine cannot run", out.join(name).display());
    }
    Ok(())
}
