//! Finds and parses a project's settings, contracts and locks. A file is read once, however many links lead to it.

use crate::files::{Files, Listed, has_extension, is_yaml};
use crate::output::MANIFEST;
use crate::parsed::Parsed;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::lock::{Lock, Locks};
use eventpact_model::resolve::Declared;
use eventpact_model::syntax::{Document, Settings, yaml};
use eventpact_model::{lock, parallel, syntax};
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

pub const SETTINGS_FILE: &str = "eventpact.yaml";
/// The user's own rows for rehearsals.
pub const SEEDS_FILE: &str = "seeds.sql";
pub const LOCK_FOLDER: &str = "lock";
const MAX_YAML_MB: u64 = 4;
const MAX_LOCK_MB: u64 = 64;

fn yaml(
    files: &dyn Files,
    path: &Path,
    parsed: &Parsed,
    diagnostics: &mut Diagnostics,
) -> Option<yaml::Node> {
    let file = files.text(path, MAX_YAML_MB).map_err(|error| diagnostics.push(*error)).ok()?;
    parsed.yaml(path, &file, diagnostics)
}

pub fn settings(
    files: &dyn Files,
    project: &Path,
    diagnostics: &mut Diagnostics,
) -> Option<Settings> {
    let root = yaml(files, &project.join(SETTINGS_FILE), &Parsed::default(), diagnostics)?;
    syntax::settings(&root, diagnostics)
}

pub fn declared(
    files: &dyn Files,
    project: &Path,
    settings: Settings,
    parsed: &Parsed,
    diagnostics: &mut Diagnostics,
) -> Declared {
    let errors = diagnostics.errors();
    let paths = yaml_files(files, project, &settings, diagnostics);
    let mut declared = Declared {
        settings,
        contracts: Vec::with_capacity(paths.len()),
        shared_types: Vec::new(),
        examples: Vec::new(),
        complete: diagnostics.errors() == errors,
    };
    let read = |path: PathBuf| {
        let mut found = Diagnostics::default();
        let root = yaml(files, &path, parsed, &mut found);
        (root.and_then(|root| syntax::document(&root, &mut found)), found)
    };
    for (document, found) in parallel::map(paths, read) {
        diagnostics.extend(found);
        match document {
            Some(Document::Contract(contract)) => declared.contracts.push(*contract),
            Some(Document::Types(types)) => declared.shared_types.extend(types),
            Some(Document::Examples(examples)) => declared.examples.push(examples),
            None => declared.complete = false,
        }
    }
    declared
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
    let mut passed: HashSet<PathBuf> = elsewhere
        .map(|path| path.as_str())
        .chain(["", SETTINGS_FILE])
        .filter_map(|path| files.canonical(&project.join(path)))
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
            if !wanted || real().is_some_and(|real| !passed.insert(real)) {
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
    parsed: &Parsed,
    diagnostics: &mut Diagnostics,
) -> Locks {
    let folder = project.join(LOCK_FOLDER);
    if files.is_folder(&folder) {
        locks_in(files, &folder, parsed, diagnostics)
    } else {
        Locks::new()
    }
}

pub fn locks_in(
    files: &dyn Files,
    folder: &Path,
    parsed: &Parsed,
    diagnostics: &mut Diagnostics,
) -> Locks {
    let mut locks = Locks::new();
    let listed = files.list(folder).map_err(|error| diagnostics.push(*error)).unwrap_or_default();
    let json = listed.into_iter().filter(|file| has_extension(&file.path, &["json"]));
    let read = |Listed { name, path, .. }| {
        (name, files.text(&path, MAX_LOCK_MB).and_then(|file| parsed.lock(&path, &file)))
    };
    for (name, lock) in parallel::map(json.collect(), read) {
        let Ok(lock) = lock.map_err(|error| diagnostics.push(*error)) else { continue };
        let reference = lock.newest().reference();
        if name == lock::file_name(&reference) {
            locks.insert(reference, lock);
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
    locks
}

pub fn lock(files: &dyn Files, path: &Path, diagnostics: &mut Diagnostics) -> Option<Lock> {
    files
        .text(path, MAX_LOCK_MB)
        .and_then(|file| Lock::parse(&file))
        .map_err(|error| diagnostics.push(*error))
        .ok()
}
