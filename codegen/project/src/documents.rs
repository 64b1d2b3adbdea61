//! Finds and parses a project's settings, contracts and locks. A file is read once, however many links lead to it.

use crate::files::{Files, Listed, has_extension, is_yaml};
use crate::output::MANIFEST;
use crate::unchanged::Unchanged;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, SourceFile};
use eventpact_model::lock::{Lock, Locks};
use eventpact_model::resolve::{Declared, Entry};
use eventpact_model::syntax::{Document, Settings, yaml};
use eventpact_model::{lock, parallel, syntax};
use foldhash::HashSet;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const SETTINGS_FILE: &str = "eventpact.yaml";
/// The user's own rows for rehearsals.
pub const SEEDS_FILE: &str = "seeds.sql";
pub const LOCK_FOLDER: &str = "lock";
const MAX_YAML_MB: u64 = 4;
const MAX_LOCK_MB: u64 = 64;

fn yaml_text(
    files: &dyn Files,
    path: &Path,
    diagnostics: &mut Diagnostics,
) -> Option<Arc<SourceFile>> {
    files.text(path, MAX_YAML_MB).map_err(|error| diagnostics.push(*error)).ok()
}

pub fn settings(
    files: &dyn Files,
    project: &Path,
    diagnostics: &mut Diagnostics,
) -> Option<Settings> {
    let file = yaml_text(files, &project.join(SETTINGS_FILE), diagnostics)?;
    syntax::settings(&yaml::parse(&file, diagnostics)?, diagnostics)
}

pub fn declared(
    files: &dyn Files,
    project: &Path,
    settings: Settings,
    diagnostics: &mut Diagnostics,
) -> Declared {
    declared_beside(files, project, settings, &Unchanged::default(), diagnostics).0
}

/// A file for which `unchanged` has an entry is not parsed. Those entries are returned too.
pub fn declared_beside(
    files: &dyn Files,
    project: &Path,
    settings: Settings,
    unchanged: &Unchanged,
    diagnostics: &mut Diagnostics,
) -> (Declared, Vec<Entry>) {
    let errors = diagnostics.errors();
    let paths = yaml_files(files, project, &settings, diagnostics);
    let mut entries = Vec::with_capacity(unchanged.len().min(paths.len()));
    let mut declared = Declared {
        settings,
        contracts: Vec::with_capacity(paths.len()),
        shared_types: Vec::new(),
        examples: Vec::new(),
        complete: diagnostics.errors() == errors,
    };
    let read = |path: PathBuf| {
        let mut found = Diagnostics::default();
        let file = yaml_text(files, &path, &mut found);
        let entry = file.as_deref().and_then(|file| unchanged.entry(file)).cloned().map(Box::new);
        let root = file.filter(|_| entry.is_none()).and_then(|it| yaml::parse(&it, &mut found));
        (entry, root.and_then(|root| syntax::document(&root, &mut found)), found)
    };
    for (entry, document, found) in parallel::map(paths, read) {
        diagnostics.extend(found);
        match (entry, document) {
            (Some(entry), _) => entries.push(*entry),
            (_, Some(Document::Contract(contract))) => declared.contracts.push(*contract),
            (_, Some(Document::Types(types))) => declared.shared_types.extend(types),
            (_, Some(Document::Examples(examples))) => declared.examples.push(examples),
            (None, None) => declared.complete = false,
        }
    }
    (declared, entries)
}

/// The project's contracts, shared types and tests.
fn yaml_files(
    files: &dyn Files,
    project: &Path,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> Vec<PathBuf> {
    let elsewhere =
        settings.database.iter().flat_map(|database| &database.ddl).chain(&settings.imports);
    // By their real paths, so that a link neither loops nor has a file read twice.
    let mut passed: HashSet<OsString> = elsewhere
        .map(|path| path.as_str())
        .chain(["", SETTINGS_FILE])
        .filter_map(|path| files.canonical(&project.join(path)).map(Into::into))
        .collect();
    let (mut paths, mut folders) = (Vec::new(), VecDeque::from([project.to_owned()]));
    while let Some(folder) = folders.pop_front() {
        let listed = files.list(&folder).map_err(|error| diagnostics.push(*error));
        let real_folder = files.canonical(&folder);
        for Listed { path, is_folder, may_be_link, .. } in listed.unwrap_or_default() {
            // Nested projects, generated output, and build folders such as Cargo's.
            let foreign = || {
                [SETTINGS_FILE, MANIFEST, "CACHEDIR.TAG"]
                    .iter()
                    .any(|name| files.exists(&path.join(name)))
            };
            let real = || match real_folder.as_ref().zip(path.file_name()) {
                Some((folder, name)) if !may_be_link => Some(folder.join(name)),
                _ => files.canonical(&path),
            };
            let wanted = if is_folder { !foreign() } else { is_yaml(&path) };
            if !wanted || real().is_some_and(|real| !passed.insert(real.into())) {
                continue;
            }
            if is_folder { folders.push_back(path) } else { paths.push(path) }
        }
    }
    paths
}

/// The locks of the project in that folder.
pub fn locks(
    files: &dyn Files,
    project: &Path,
    unchanged: &Unchanged,
    diagnostics: &mut Diagnostics,
) -> Locks {
    let folder = project.join(LOCK_FOLDER);
    if files.is_folder(&folder) {
        locks_in(files, &folder, unchanged, diagnostics)
    } else {
        Locks::new()
    }
}

pub fn locks_in(
    files: &dyn Files,
    folder: &Path,
    unchanged: &Unchanged,
    diagnostics: &mut Diagnostics,
) -> Locks {
    let mut locks = Vec::new();
    let listed = files.list(folder).map_err(|error| diagnostics.push(*error)).unwrap_or_default();
    let json = listed.into_iter().filter(|file| has_extension(&file.path, &["json"]));
    let read = |Listed { name, path, .. }: Listed| {
        let lock = files.text(&path, MAX_LOCK_MB).and_then(|file| unchanged.lock(&name, &file));
        (name, lock)
    };
    for (name, lock) in parallel::map(Vec::from_iter(json), read) {
        let Ok(lock) = lock.map_err(|error| diagnostics.push(*error)) else { continue };
        let reference = lock.newest().reference();
        if name == lock::file_name(&reference) {
            locks.push((reference, lock));
        } else {
            let error = Diagnostic::error(
                "lock-invalid",
                format!("this is the lock of `{reference}` under another name"),
            );
            diagnostics.push(error.at(&lock.origin).help(format!(
                "rename it to {}, or remove it if it is a copy",
                lock::file_name(&reference)
            )));
        }
    }
    Locks::from_iter(locks)
}

pub fn lock(files: &dyn Files, path: &Path, diagnostics: &mut Diagnostics) -> Option<Lock> {
    files
        .text(path, MAX_LOCK_MB)
        .and_then(|file| Lock::parse(&file))
        .map_err(|error| diagnostics.push(*error))
        .ok()
}
