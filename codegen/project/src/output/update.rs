//! One run's changes to a folder. It holds no file's text: what differs waits in a hidden folder until the run succeeds.

use super::compare::Comparison;
use super::{Changes, MANIFEST, Sink, absent, cannot_write, manifest, named, replace};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

/// With the id of the process after it.
const STAGING: &str = ".eventpact-staging-";

/// Dropping it without [`Update::finish`] leaves the folder as it was.
pub struct Update<'a> {
    folder: &'a Path,
    /// `None` if the run only compares.
    staging: Option<Staging<'a>>,
    files: BTreeMap<String, State>,
    fault: Option<Error>,
}

#[derive(PartialEq)]
enum State {
    Unchanged,
    Stale,
    /// Under this number.
    Staged(usize),
}

struct Staging<'a> {
    path: PathBuf,
    count: usize,
    /// The output folder and those above it that did not exist.
    created: Vec<&'a Path>,
    _turn: Option<File>,
}

impl<'a> Update<'a> {
    /// Finds what would change, and writes nothing.
    pub fn comparing(folder: &'a Path) -> Self {
        Self { folder, staging: None, files: BTreeMap::new(), fault: None }
    }

    pub fn writing(folder: &'a Path) -> Self {
        Self { staging: Some(Staging::new(folder)), ..Self::comparing(folder) }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    pub fn finish(mut self) -> Result<Changes> {
        self.fault.take().map_or(Ok(()), Err)?;
        let (folder, mut listed) = (self.folder, manifest(self.folder)?);
        let changed = self.files.iter().filter(|(_, state)| **state != State::Unchanged);
        let gone = listed.iter().filter(|it| !self.contains(it) && folder.join(it).is_file());
        let changes = Changes {
            files: self.files.len(),
            written: changed.map(|(name, _)| name.clone()).collect(),
            removed: gone.cloned().collect(),
        };
        let Some(staging) = &self.staging else { return Ok(changes) };
        let is_foreign = |name: &&String| !listed.contains(*name) && folder.join(name).exists();
        if let Some(name) = changes.written.iter().find(is_foreign) {
            let message = format!(
                "{} was not written by eventpact; move it, or choose another folder",
                folder.join(name).display()
            );
            return Err(Error::new(ErrorKind::AlreadyExists, message));
        }
        let list = |names: &mut dyn Iterator<Item = &String>| {
            let lines: String = names.map(|name| format!("{name}\n")).collect();
            replace(&folder.join(MANIFEST), &lines)
        };
        // The list comes first and shrinks last, so that an interrupted run leaves no file that the next one disowns.
        listed.extend(self.files.keys().cloned());
        list(&mut listed.iter())?;
        for (name, state) in &self.files {
            if let State::Staged(number) = state {
                staging.put(*number, &folder.join(name))?;
            }
        }
        for name in &changes.removed {
            let path = folder.join(name);
            fs::remove_file(&path).or_else(|error| absent(&path, error))?;
            // This fails, as it should, at the first folder that holds something else.
            let mut parents = path.ancestors().skip(1).take_while(|parent| *parent != folder);
            parents.try_for_each(fs::remove_dir).ok();
        }
        list(&mut self.files.keys())?;
        Ok(changes)
    }

    fn add(&mut self, path: &Path, parts: &mut dyn Iterator<Item = String>) -> Result<State> {
        let unreadable = |error| named(path, &error);
        let (mut old, mut differing) = (Comparison::open(path).map_err(unreadable)?, None);
        if let Some(old) = &mut old {
            for part in &mut *parts {
                if !old.continues(&part).map_err(unreadable)? {
                    differing = Some(part);
                    break;
                }
            }
            if differing.is_none() && old.has_ended().map_err(unreadable)? {
                return Ok(State::Unchanged);
            }
        }
        let Some(staging) = &mut self.staging else { return Ok(State::Stale) };
        let staged = staging.add(old, differing.into_iter().chain(parts));
        staged.map(State::Staged).map_err(|error| cannot_write(path, &error))
    }
}

impl Sink for Update<'_> {
    fn parts(&mut self, name: String, parts: &mut dyn Iterator<Item = String>) {
        if self.fault.is_none() {
            match self.add(&self.folder.join(&name), parts) {
                Ok(state) => drop(self.files.insert(name, state)),
                Err(fault) => self.fault = Some(fault),
            }
        }
        // Making a part can find an error in the project.
        parts.for_each(drop);
    }
}

impl<'a> Staging<'a> {
    fn new(folder: &'a Path) -> Self {
        let created = folder.ancestors().take_while(|it| !it.exists()).collect();
        // Runs take turns, so that none takes another's files for a stranger's. Where a folder cannot be locked, as on
        // Windows, each file is still whole.
        fs::create_dir_all(folder).ok();
        let turn = File::open(folder).and_then(|folder| folder.lock().map(|()| folder)).ok();
        // No other run is at work here, so these are what killed runs left.
        for entry in turn.iter().flat_map(|_| folder.read_dir()).flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING) {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        let path = folder.join(format!("{STAGING}{}", std::process::id()));
        Self { path, count: 0, created, _turn: turn }
    }

    /// Stages what matched of the `old` file and then `rest`, and returns the number.
    fn add(
        &mut self,
        old: Option<Comparison>,
        rest: impl Iterator<Item = String>,
    ) -> Result<usize> {
        if self.count == 0 {
            fs::create_dir_all(&self.path)?;
        }
        self.count += 1;
        let mut file = BufWriter::new(File::create(self.path.join(self.count.to_string()))?);
        old.map_or(Ok(()), |old| old.copy_matched(&mut file))?;
        for part in rest {
            file.write_all(part.as_bytes())?;
        }
        file.flush().map(|()| self.count)
    }

    fn put(&self, number: usize, path: &Path) -> Result<()> {
        let staged = self.path.join(number.to_string());
        let parent = fs::create_dir_all(path.parent().unwrap_or(path));
        match parent.and_then(|()| fs::rename(&staged, path)) {
            // A folder of the output can be a mount, or a link to another file system.
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                replace(path, &fs::read_to_string(staged)?).map(drop)
            }
            moved => moved.map_err(|error| cannot_write(path, &error)),
        }
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.path).ok();
        // After a run that succeeded they hold its files, and stay.
        self.created.iter().try_for_each(fs::remove_dir).ok();
    }
}
