//! Other services' contracts, as their owners last released them.

use crate::copies::{self, Released};
use crate::{Files, LOCK_FOLDER, SETTINGS_FILE, documents};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::format::Wire;
use eventpact_model::lock::Lock;
use eventpact_model::resolve;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::Provenance;
use eventpact_model::syntax::Settings;
use std::path::Path;

/// Also returns the copies that those from git were read from.
pub fn read(
    files: &dyn Files,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> (Vec<Entry>, Vec<Provenance>) {
    let (mut entries, mut sources) = (Vec::new(), Vec::new());
    for repository in &settings.git_imports {
        match copies::read(files, Path::new(""), repository) {
            Ok((source, Released(locks))) => {
                entries.extend(locks.into_iter().map(released));
                sources.push(source);
            }
            Err(error) => diagnostics.push(*error),
        }
    }
    for import in &settings.imports {
        let errors = diagnostics.errors();
        let found = one(files, Path::new(&import.value), diagnostics);
        if found.is_empty() && diagnostics.errors() == errors {
            diagnostics.push(
                Diagnostic::error("unreadable-file", format!("there is no contract or lock at {}", files.shown(Path::new(&import.value))))
                    .at(&import.span)
                    .help("name a project's folder, a folder of its lock files, or one of them, relative to this project"),
            );
        }
        entries.extend(found);
    }
    (entries, sources)
}

/// Of a project, of a folder of lock files, or of one such file.
pub fn locks_at(files: &dyn Files, path: &Path, diagnostics: &mut Diagnostics) -> Vec<Lock> {
    if files.is_file(path) {
        return documents::lock(files, path, diagnostics).into_iter().collect();
    }
    let inner = path.join(LOCK_FOLDER);
    let is_project = files.is_folder(&inner) || files.is_file(&path.join(SETTINGS_FILE));
    let folder = Some(if is_project { &inner } else { path }).filter(|it| files.is_folder(it));
    folder
        .into_iter()
        .flat_map(|it| {
            documents::locks_in(files, it, &Default::default(), diagnostics).into_values()
        })
        .collect()
}

fn one(files: &dyn Files, path: &Path, diagnostics: &mut Diagnostics) -> Vec<Entry> {
    if !files.is_file(&path.join(SETTINGS_FILE)) {
        return locks_at(files, path, diagnostics).into_iter().map(released).collect();
    }
    // Its DDL and its own imports are its own business.
    let locks = documents::locks(files, path, &Default::default(), diagnostics);
    let Some(settings) = documents::settings(files, path, diagnostics) else { return Vec::new() };
    let declared = documents::declared(files, path, settings, diagnostics);
    let model = resolve::resolve(declared, locks, Vec::new(), diagnostics);
    let imported = |mut entry: Entry| match entry.lock.take() {
        Some(lock) => released(lock),
        None => Entry { source: None, waivers: Vec::new(), imported: true, ..entry },
    };
    model.entries.into_iter().map(imported).chain(model.orphans.into_iter().map(released)).collect()
}

fn released(lock: Lock) -> Entry {
    let contract = lock.newest().clone();
    Entry {
        wire: Wire::new(&contract),
        contract,
        source: None,
        waivers: Vec::new(),
        lock: Some(lock),
        imported: true,
        uses: None,
        complete: true,
    }
}
