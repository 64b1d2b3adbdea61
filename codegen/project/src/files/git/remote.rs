//! One commit of another repository, fetched into a temporary folder without its history, and without the files that
//! nobody reads where the server allows that.
//!
//! Nothing is checked out, and no link is followed, so no name in that repository reaches this machine's disk.

use super::scratch::Scratch;
use crate::files::{FileType, Files, has_extension};
use anyhow::Result;
use eventpact_model::syntax::Repository;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

/// By name, the type and the object's id.
type Folder = BTreeMap<String, (FileType, String)>;

pub struct Remote {
    pub commit: String,
    shown_root: String,
    clone: Scratch,
    /// By their objects' ids.
    folders: Mutex<HashMap<String, Arc<Folder>>>,
    failure: OnceLock<String>,
    /// Held by a read, since two fetches into one clone would collide.
    reading: Mutex<()>,
}

impl Remote {
    /// `project` is where a relative path starts. `timeout` covers every later read too.
    pub fn fetch(repository: &Repository, project: &Path, timeout: Duration) -> Result<Self> {
        let clone = Scratch::fetch(repository, project, timeout)?;
        let commit = clone.git(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"], "")?;
        let commit = String::from_utf8(commit)?.trim().to_owned();
        let (shown_root, folders, failure) =
            (format!("{commit:.7}:"), Mutex::default(), OnceLock::new());
        Ok(Self { commit, shown_root, clone, folders, failure, reading: Mutex::default() })
    }

    /// Why git failed during a read. What seemed to be missing since then may well be there.
    pub fn failure(&self) -> Option<&String> {
        self.failure.get()
    }

    fn noted<T>(&self, result: Result<T>) -> io::Result<T> {
        result.map_err(|error| {
            io::Error::other(self.failure.get_or_init(|| format!("{error:#}")).clone())
        })
    }

    fn folder(&self, id: &str) -> io::Result<Arc<Folder>> {
        let mut known = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(id) {
            let entry = |record: &str| {
                let (about, name) = record.split_once('\t')?;
                let kind = match about.split(' ').next()? {
                    "040000" => FileType::Folder,
                    "120000" | "160000" => FileType::Other,
                    _ => FileType::File,
                };
                let is_plain = Path::new(name).file_name().is_some_and(|it| it == name);
                is_plain.then_some((name.into(), (kind, about.rsplit(' ').next()?.into())))
            };
            let listed = self.noted(self.clone.git(&["ls-tree", "-z", id], ""))?;
            let entries = String::from_utf8_lossy(&listed).split('\0').filter_map(entry).collect();
            known.insert(id.into(), Arc::new(entries));
        }
        Ok(Arc::clone(&known[id]))
    }

    fn find(&self, path: &Path) -> io::Result<(FileType, String)> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "the commit has no such file");
        let mut found = (FileType::Folder, self.commit.clone());
        for name in &inside(path).ok_or_else(missing)? {
            let folder = (found.0 == FileType::Folder).then(|| self.folder(&found.1));
            let folder = folder.ok_or_else(missing)??;
            found = folder.get(&*name.to_string_lossy()).ok_or_else(missing)?.clone();
        }
        Ok(found)
    }
}

/// Without dots. `None` if it leads out of the repository.
fn inside(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) => plain.push(name),
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain)
}

impl Files for Remote {
    fn shown_root(&self) -> &str {
        &self.shown_root
    }

    fn file_type(&self, path: &Path) -> Option<FileType> {
        Some(self.find(path).ok()?.0)
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        inside(path).filter(|path| self.exists(path))
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let _turn = self.reading.lock();
        let (FileType::File, id) = self.find(path)? else {
            return Err(io::Error::other("it is a folder, a symbolic link or a submodule"));
        };
        // Locks are read a folder at a time, and one request for all of them saves a connection for each.
        let mut wanted = vec![id.clone()];
        if let Some(parent) = path.parent().filter(|_| has_extension(path, &["json"])) {
            let siblings = self.folder(&self.find(parent)?.1)?;
            let locks = siblings
                .iter()
                .filter(|(name, (kind, _))| *kind == FileType::File && name.ends_with(".json"));
            wanted.extend(locks.map(|(_, (_, id))| id.clone()));
        }
        self.noted(self.clone.fetch_files(wanted))?;
        let bytes = self.noted(self.clone.git(&["cat-file", "blob", &id], ""))?;
        Ok((bytes.len() as u64 <= limit).then_some(bytes))
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        match self.find(folder)? {
            (FileType::Folder, id) => Ok(self.folder(&id)?.keys().map(OsString::from).collect()),
            _ => Err(io::ErrorKind::NotADirectory.into()),
        }
    }
}
