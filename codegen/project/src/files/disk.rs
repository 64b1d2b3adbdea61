//! A project on disk. It remembers what was read, so that a build script can declare it to Cargo.

use super::{FileType, Files, not_a_file, slashes};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

#[derive(Debug)]
pub struct Disk {
    root: PathBuf,
    shown_root: String,
    seen: Mutex<Vec<PathBuf>>,
}

impl Disk {
    pub fn new(root: &Path) -> Self {
        let shown: PathBuf = root.components().filter(|part| *part != Component::CurDir).collect();
        Self { root: root.into(), shown_root: slashes(&shown.join("")), seen: Mutex::default() }
    }

    /// Every file that a read was tried on, and every folder that was listed.
    pub fn seen(&self) -> BTreeSet<PathBuf> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    fn remember(&self, path: PathBuf) {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).push(path);
    }
}

impl Files for Disk {
    fn shown_root(&self) -> &str {
        &self.shown_root
    }

    fn file_type(&self, path: &Path) -> Option<FileType> {
        Some(match fs::metadata(self.root.join(path)).ok()? {
            found if found.is_file() => FileType::File,
            found if found.is_dir() => FileType::Folder,
            _ => FileType::Other,
        })
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.root.join(path).canonicalize().ok()
    }

    fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        self.canonical(path)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let file = self.root.join(path);
        self.remember(file.clone());
        let metadata = fs::metadata(&file)?;
        if !metadata.is_file() {
            return Err(not_a_file());
        }
        // `fs::read` would ask for the size again, and once more for the end.
        let read = || {
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            fs::File::open(&file)?.take(metadata.len()).read_to_end(&mut bytes).map(|_| bytes)
        };
        (metadata.len() <= limit).then(read).transpose()
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(self.entries(folder)?.into_iter().map(|(name, _)| name).collect())
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<(OsString, Option<FileType>)>> {
        let folder = self.root.join(folder);
        let entry = |entry: fs::DirEntry| {
            let is_file = entry.file_type().is_ok_and(|it| it.is_file());
            (entry.file_name(), is_file.then_some(FileType::File))
        };
        let entries = fs::read_dir(&folder)?.map(|it| it.map(entry)).collect();
        self.remember(folder);
        entries
    }
}
