//! Other services' contracts, as their owners last released them.

use crate::{Files, LOCK_FOLDER, SETTINGS_FILE, documents};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::format::Wire;
use eventpact_model::lock::Lock;
use eventpact_model::resolve;
use eventpact_model::resolve::Entry;
use eventpact_model::syntax::Text;
use std::path::Path;

pub fn read(files: &dyn Files, imports: &[Text], diagnostics: &mut Diagnostics) -> Vec<Entry> {
    let mut entries = Vec::new();
    for import in imports {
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
    entries
}

fn one(files: &dyn Files, path: &Path, diagnostics: &mut Diagnostics) -> Vec<Entry> {
    if files.is_file(path) {
        return documents::lock(files, path, diagnostics).map(released).into_iter().collect();
    }
    if !files.is_folder(path) {
        return Vec::new();
    }
    if !files.is_file(&path.join(SETTINGS_FILE)) {
        let inner = path.join(LOCK_FOLDER);
        let folder = if files.is_folder(&inner) { inner } else { path.into() };
        return documents::locks_in(files, &folder, diagnostics)
            .into_values()
            .map(released)
            .collect();
    }
    // Its DDL and its own imports are its own business.
    let locks = documents::locks(files, path, diagnostics);
    let Some(settings) = documents::settings(files, path, diagnostics) else { return Vec::new() };
    let model = resolve::resolve(
        documents::declared(files, path, settings, diagnostics),
        locks,
        Vec::new(),
        diagnostics,
    );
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
