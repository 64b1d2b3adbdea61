//! The files below a migration folder.

use crate::files::{Files, Listed, Read};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Migrations in these languages exist in goose, Flyway and others, and cannot be replayed.
const CODE: &str = "go|java|kt|scala|groovy|py|rb|js|mjs|cjs|ts|rs|php|cs|sh|bash|ps1|bat|cmd";

pub struct File {
    pub path: PathBuf,
    /// Of the folders between the migration folder and the file.
    pub folders: Vec<String>,
    pub stem: String,
    /// In lower case.
    pub extension: String,
}

impl File {
    pub fn is_code(&self) -> bool {
        CODE.split('|').any(|extension| extension == self.extension)
    }

    /// golang-migrate takes any extension after `.up`.
    pub fn is_sql(&self) -> bool {
        self.extension == "sql" || (self.stem.ends_with(".up") && !self.is_code())
    }
}

pub fn files_below(files: &dyn Files, root: &Path) -> Read<Vec<File>> {
    let (mut below, mut visited) = (Vec::new(), BTreeSet::new());
    let mut waiting = std::collections::VecDeque::from([(root.to_owned(), Vec::new())]);
    while let Some((folder, folders)) = waiting.pop_front() {
        // Symbolic links can form a loop.
        if !visited.insert(files.canonical(&folder).unwrap_or(folder.clone())) {
            continue;
        }
        for Listed { name, path, is_folder, .. } in files.list(&folder)? {
            if is_folder {
                waiting.push_back((path, [folders.clone(), vec![name]].concat()));
            } else if let Some((stem, extension)) = name.rsplit_once('.') {
                let (stem, extension) = (stem.into(), extension.to_ascii_lowercase());
                below.push(File { path, folders: folders.clone(), stem, extension });
            }
        }
    }
    Ok(below)
}
