//! Reads the dumps and migration folders that `database.ddl` lists, in order, for the replay.

mod drizzle;
mod flyway;
mod folder;
mod migrations;
mod names;

use crate::files::{Files, Read, has_extension};
use eventpact_mapping::ddl::Script;
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, SourceFile};
use eventpact_model::syntax::DatabaseSettings;
use std::path::Path;
use std::sync::Arc;

/// Room for a dump with its rows.
pub const FILE_MB: u64 = 1024;

/// `None` if a file could not be read, which is then reported.
pub fn read(
    files: &dyn Files,
    settings: &DatabaseSettings,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Script>> {
    let errors = diagnostics.errors();
    let mut scripts = Vec::new();
    let listed: Vec<&Path> = settings.ddl.iter().map(|entry| Path::new(entry.as_str())).collect();
    for (entry, path) in settings.ddl.iter().zip(&listed) {
        let mut found = Vec::new();
        if settings.migrate.is_some() && !files.is_file(path) {
            let message = format!("there is no snapshot in {}", files.shown(path));
            let help = "with `migrate`, `ddl` names the file that `eventpact db snapshot` writes; run that";
            found.push(Diagnostic::error("unreadable-file", message).help(help));
        } else if files.is_folder(path) {
            scripts.extend(migrations::in_order(
                files,
                path,
                &listed,
                settings.dialect,
                &mut found,
            ));
        } else if let Some(error) = changelog(files, path) {
            found.push(error);
        } else {
            match text(files, path) {
                Ok(script) if script.text.trim().is_empty() => found.push(
                    Diagnostic::error("empty-ddl", format!("{} is empty", script.path))
                        .help("write the dump again; the command that made it may have failed"),
                ),
                Ok(script) => scripts
                    .push(Script { is_listed: true, ..Script::sql(script, settings.dialect) }),
                Err(mut error) => {
                    error.help.get_or_insert(
                        "name a dump file or a migration folder, relative to eventpact.yaml".into(),
                    );
                    found.push(*error);
                }
            }
        }
        diagnostics.extend(found.into_iter().map(|problem| problem.at(&entry.span)));
    }
    for script in &mut scripts {
        script.name = script.name.strip_prefix(files.shown_root()).unwrap_or(&script.name).into();
    }
    (diagnostics.errors() == errors).then_some(scripts)
}

pub fn seeds(files: &dyn Files, dialect: Dialect, diagnostics: &mut Diagnostics) -> Option<Script> {
    let path = Some(Path::new(crate::SEEDS_FILE)).filter(|path| files.exists(path))?;
    let file = text(files, path).map_err(|error| diagnostics.push(*error)).ok()?;
    Some(Script { tool: None, ..Script::sql(file, dialect) })
}

/// The error for a Liquibase changelog in XML, YAML or JSON. It can order, filter and change tables in ways of its own.
fn changelog(files: &dyn Files, path: &Path) -> Option<Diagnostic> {
    if !has_extension(path, &["xml", "yaml", "yml", "json"]) {
        return None;
    }
    let file = text(files, path).ok().filter(|file| file.text.contains("databaseChangeLog"))?;
    let message =
        format!("{} is a Liquibase changelog that is not SQL, and it decides what runs", file.path);
    Some(Diagnostic::error("unreadable-ddl", message).help(
        "list a schema dump in `database.ddl`; or, if the changelog only includes SQL files, list those in its order",
    ))
}

/// Rows and comments in a dump may be in any encoding. The replay refuses a name or a label that is not UTF-8.
fn text(files: &dyn Files, path: &Path) -> Read<Arc<SourceFile>> {
    let (bytes, shown) = (files.bytes(path, FILE_MB)?, files.shown(path));
    if bytes.contains(&0) {
        return Err(Diagnostic::error("unreadable-file", format!("{shown} is not UTF-8 text"))
            .help("save it as UTF-8, not UTF-16; a dump must be plain SQL, with no NUL byte")
            .into());
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(SourceFile::new(shown, text.trim_start_matches('\u{feff}')))
}
