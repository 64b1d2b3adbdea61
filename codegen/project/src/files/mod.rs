//! The compiler reads a project only through [`Files`], so the disk, a git revision and memory are analysed alike.

mod disk;
#[cfg(feature = "git")]
pub mod git;
mod memory;
pub mod pattern;

pub use disk::Disk;
pub use memory::Memory;

use eventpact_model::diagnostic::{Diagnostic, SourceFile};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Read<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileType {
    File,
    Folder,
    /// Such as a pipe, which a read could wait on for ever.
    Other,
}

/// One thing in a folder.
pub struct Listed {
    pub name: String,
    pub path: PathBuf,
    pub is_folder: bool,
    /// If not, its real path is its name in its folder's.
    pub may_be_link: bool,
}

/// Paths are relative to the project's folder and may lead out of it. Every method follows symbolic links.
pub trait Files: Sync {
    /// What stands before a relative path in messages.
    fn shown_root(&self) -> &str;

    /// `None` if nothing is there.
    fn file_type(&self, path: &Path) -> Option<FileType>;

    /// The same for any two paths that lead to the same thing.
    fn canonical(&self, path: &Path) -> Option<PathBuf>;

    /// `None` if the file has more than `limit` bytes.
    fn read(&self, path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>>;

    /// In any order.
    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// The names, each with its type where the listing itself tells that and it is no link.
    fn entries(&self, folder: &Path) -> io::Result<Vec<(OsString, Option<FileType>)>> {
        Ok(self.names(folder)?.into_iter().map(|name| (name, None)).collect())
    }

    /// The real path of the file on this machine's disk that is read for this one.
    fn on_disk(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Where a program finds this folder, among all the other files. What is not on disk is written below `spare`.
    fn check_out(&self, folder: &Path, _spare: &Path) -> io::Result<PathBuf> {
        let found = self.on_disk(folder).filter(|it| it.is_dir());
        found.ok_or_else(|| io::Error::other("there is no such folder"))
    }

    /// The project as it was before the last commit that changed this file.
    fn before_change(&self, _path: &Path) -> Option<Box<dyn Files>> {
        None
    }

    fn shown(&self, path: &Path) -> String {
        let root = if path.is_absolute() { "" } else { self.shown_root() };
        [root, &slashes(path)].concat()
    }

    fn exists(&self, path: &Path) -> bool {
        self.file_type(path).is_some()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.file_type(path) == Some(FileType::File)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.file_type(path) == Some(FileType::Folder)
    }

    /// A file of at most `limit_mb` megabytes, as UTF-8.
    fn text(&self, path: &Path, limit_mb: u64) -> Read<Arc<SourceFile>> {
        let bytes = self.bytes(path, limit_mb)?;
        let shown = self.shown(path);
        match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(SourceFile::new(
                shown,
                text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text),
            )),
            other => {
                let bytes = other.map_or_else(|error| error.into_bytes(), String::into_bytes);
                let text = String::from_utf8_lossy(&bytes);
                let at = text.find(['\0', char::REPLACEMENT_CHARACTER]).unwrap_or_default();
                Err(Diagnostic::error("unreadable-file", format!("{shown} is not UTF-8 text"))
                    .at(&SourceFile::new(shown, text).span(at..at + 1))
                    .help("save it as UTF-8, not as UTF-16 or in a code page such as Windows-1252")
                    .into())
            }
        }
    }

    fn bytes(&self, path: &Path, limit_mb: u64) -> Read<Vec<u8>> {
        let bytes = self.read(path, limit_mb << 20);
        bytes.map_err(|error| unreadable(&self.shown(path), &error))?.ok_or_else(|| {
            let message = format!("{} is larger than the limit of {limit_mb} MB", self.shown(path));
            Diagnostic::error("limit-exceeded", message).into()
        })
    }

    /// What a folder holds, by name, without hidden entries.
    fn list(&self, folder: &Path) -> Read<Vec<Listed>> {
        let all = self.entries(folder).map_err(|error| unreadable(&self.shown(folder), &error))?;
        let visible =
            all.into_iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"."));
        let mut listed = Vec::from_iter(visible.map(|(name, known)| {
            let path = folder.join(&name);
            let is_folder = known.or_else(|| self.file_type(&path)) == Some(FileType::Folder);
            let name = name.into_string().unwrap_or_else(|odd| odd.to_string_lossy().into());
            Listed { name, path, is_folder, may_be_link: known.is_none() }
        }));
        listed.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(listed)
    }
}

fn unreadable(shown: &str, cause: &io::Error) -> Box<Diagnostic> {
    Diagnostic::error("unreadable-file", format!("cannot read {shown}: {cause}")).into()
}

fn not_a_file() -> io::Error {
    io::Error::other("it is not a file")
}

/// With `/` between folders on every system.
pub fn slashes(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into() }
}

pub fn is_yaml(path: &Path) -> bool {
    has_extension(path, &["yaml", "yml"])
}

/// In any letter case.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| {
        extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
    })
}
