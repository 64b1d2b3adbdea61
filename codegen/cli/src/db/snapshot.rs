//! `eventpact db snapshot`

use crate::invocation::{self, Failure, Invocation, Outcome};
use crate::output::Format;
use crate::scratch;
use anyhow::{Context, anyhow};
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, SourceFile};
use eventpact_model::syntax::DatabaseSettings;
use eventpact_project::migrate::{is_snapshot, stale, unmatched};
use eventpact_project::{Disk, Files, output};
use eventpact_rehearsal::snapshot;
use serde_json::json;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to write [default: the one that `database.ddl` lists]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write nothing, and exit 1 if the file is stale
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    scratch: scratch::Options,
}

/// `named` is the database of `--database`. That of DATABASE_URL counts only where the project has no command.
pub fn run(
    arguments: &Arguments,
    [named, ambient]: [Option<&str>; 2],
    format: Format,
    invocation: &Invocation,
) -> Outcome {
    let (files, mut found) = (Disk::new(invocation.root()?), Diagnostics::default());
    // The tables and the contracts may well be at fault until the snapshot is written.
    let settings = eventpact_project::checked_settings(&files, &mut found);
    let database = settings.and_then(|it| it.database);
    let migrate = database.as_ref().and_then(|it| it.migrate.as_ref()).filter(|_| named.is_none());
    found.extend(migrate.into_iter().flat_map(|it| unmatched(&files, it)));
    invocation::report(found)?;
    let database = database
        .as_ref()
        .context("the project has no database; add `database` to eventpact.yaml")?;

    let path = arguments.out.clone().map_or_else(|| listed(&files, database), Ok)?;
    let shown = path.display().to_string();
    let old = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        bytes => {
            String::from_utf8_lossy(&bytes.with_context(|| format!("cannot read {shown}"))?).into()
        }
    };
    if !arguments.check && !old.trim().is_empty() && !is_snapshot(&old) {
        return Err(anyhow!("{shown} was not written by this command; remove it first, or name another file with --out").into());
    }
    let fresh = match migrate {
        Some(migrate) => {
            snapshot::of_migrations(database.dialect, &files, migrate, arguments.scratch.source()?)?
        }
        None => {
            let url = named.or(ambient).map(str::trim).filter(|url| !url.is_empty()).context(
                "name the database with `--database URL` or DATABASE_URL, or add `database.migrate` to eventpact.yaml",
            )?;
            read_schema(database.dialect, url)?
        }
    };

    let error = stale(&SourceFile::new(&shown, old.trim_start_matches('\u{feff}')), &fresh);
    let is_written = error.is_some() && !arguments.check;
    let json =
        json!({"file": shown, "stale": error.is_some() && arguments.check, "written": is_written});
    match error {
        None => format.print(format!("{shown} is up to date\n"), json),
        Some(_) if is_written => {
            output::replace(&path, &fresh)?;
            format.print(format!("wrote {shown}\n"), json)
        }
        Some(error) => {
            format.print("", json)?;
            let mut found = Diagnostics::default();
            found.push(match old.is_empty() {
                true => Diagnostic {
                    message: format!("{shown} is missing or empty"),
                    at: None,
                    notes: Vec::new(),
                    ..error
                },
                false => error,
            });
            invocation::report(found).and(Err(Failure::Findings))
        }
    }
}

/// A snapshot of a live database. Call it before any output, as [`super::prepare`] requires.
pub fn read_schema(dialect: Dialect, url: &str) -> Outcome<String> {
    super::prepare(Some(url))?;
    Ok(snapshot::of_database(dialect, url)?)
}

/// Beside other entries, a snapshot would repeat what those make.
fn listed(files: &Disk, database: &DatabaseSettings) -> anyhow::Result<PathBuf> {
    match &database.ddl[..] {
        [entry] if !files.is_folder(Path::new(entry.as_str())) => {
            Ok(files.shown(Path::new(entry.as_str())).into())
        }
        _ => Err(anyhow!(
            "`database.ddl` does not list just one file; write `ddl: [schema.sql]` there, or name the file with --out"
        )),
    }
}
