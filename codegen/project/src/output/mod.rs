//! Brings a folder up to date with generated files. It never replaces or removes a file that it did not write.

mod compare;
mod update;

pub use update::Update;

use compare::Comparison;
use eventpact_model::Generated;
use std::collections::BTreeSet;
use std::io::{Error, ErrorKind, Result};
use std::path::{Component, Path};

/// Lists what was written, so that nothing else is ever replaced or removed. It also marks the folder as generated.
pub const MANIFEST: &str = ".eventpact-generated";

/// Takes generated files one at a time. A file replaces an earlier one of its name.
pub trait Sink {
    /// Takes all of `parts`, of which each but the last ends a line.
    fn parts(&mut self, name: String, parts: &mut dyn Iterator<Item = String>);

    fn file(&mut self, name: String, text: String) {
        self.parts(name, &mut std::iter::once(text));
    }

    fn files(&mut self, files: Generated) {
        files.into_iter().for_each(|(name, text)| self.file(name, text));
    }
}

impl Sink for Generated {
    fn parts(&mut self, name: String, parts: &mut dyn Iterator<Item = String>) {
        self.insert(name, parts.collect());
    }
}

/// What writing did, or would do.
#[derive(Debug, Default)]
pub struct Changes {
    /// How many were generated.
    pub files: usize,
    pub written: Vec<String>,
    pub removed: Vec<String>,
}

pub fn write(folder: &Path, files: &Generated) -> Result<Changes> {
    let mut update = Update::writing(folder);
    files.iter().for_each(|(name, text)| update.file(name.clone(), text.clone()));
    update.finish()
}

/// Removes those of `names` that eventpact wrote, and returns them.
pub fn remove(folder: &Path, mut names: Vec<String>) -> Result<Vec<String>> {
    let listed = manifest(folder)?;
    names.retain(|name| listed.contains(name) && folder.join(name).is_file());
    names.iter().try_for_each(|name| std::fs::remove_file(folder.join(name)))?;
    Ok(names)
}

/// Writes a file whole or not at all. Returns false, and leaves it alone, if it has that text.
pub fn replace(path: &Path, text: &str) -> Result<bool> {
    if holds(path, text).map_err(|error| named(path, &error))? {
        return Ok(false);
    }
    let partial = path.with_file_name(format!(".eventpact-{}.partial", std::process::id()));
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(&partial, text))
        .and_then(|()| std::fs::rename(&partial, path))
        .map(|()| true)
        .map_err(|error| {
            std::fs::remove_file(&partial).ok();
            cannot_write(path, &error)
        })
}

fn holds(path: &Path, text: &str) -> Result<bool> {
    let Some(mut file) = Comparison::open(path)? else { return Ok(false) };
    Ok(file.continues(text)? && file.has_ended()?)
}

fn manifest(folder: &Path) -> Result<BTreeSet<String>> {
    let inside = |name: &&str| {
        !name.is_empty()
            && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    Ok(read(&folder.join(MANIFEST))?
        .unwrap_or_default()
        .lines()
        .filter(inside)
        .map(str::to_owned)
        .collect())
}

fn read(path: &Path) -> Result<Option<String>> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) => absent(path, error).map(|()| None),
    }
}

fn absent(path: &Path, error: Error) -> Result<()> {
    match error.kind() {
        ErrorKind::NotFound => Ok(()),
        _ => Err(named(path, &error)),
    }
}

fn named(path: &Path, error: &Error) -> Error {
    Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn cannot_write(path: &Path, error: &Error) -> Error {
    Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}
