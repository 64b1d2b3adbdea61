//! Finds what an entry of `migrate.migrations` names. `*` matches within one name, and `**` any number of folders.

use super::{Files, Listed};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The files and folders that match, starting from `root`.
pub fn expand(files: &dyn Files, root: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![root.to_owned()];
    for part in pattern.split('/').filter(|part| !["", "."].contains(part)) {
        paths = Vec::from_iter(paths.into_iter().flat_map(|path| match part {
            "**" => folders_from(files, path),
            _ if !part.contains('*') => vec![path.join(part)],
            _ => own(files, &path).filter(|it| matches(part, &it.name)).map(|it| it.path).collect(),
        }));
    }
    paths.retain(|path| files.exists(path));
    paths
}

/// The file itself, or those below the folder.
pub fn files_at(files: &dyn Files, path: PathBuf) -> Vec<PathBuf> {
    if files.is_file(&path) {
        return vec![path];
    }
    let folders = folders_from(files, path);
    let below = folders.iter().flat_map(|folder| own(files, folder)).map(|it| it.path);
    below.filter(|path| files.is_file(path)).collect()
}

/// What a folder holds, without installed packages and caches. Those have migrations that git does not.
fn own(files: &dyn Files, folder: &Path) -> impl Iterator<Item = Listed> {
    let is_foreign = |it: &Listed| {
        ["node_modules", "__pycache__", "site-packages"].contains(&&*it.name)
            || it.is_folder
                && ["pyvenv.cfg", "CACHEDIR.TAG"]
                    .iter()
                    .any(|mark| files.exists(&it.path.join(mark)))
    };
    files.list(folder).unwrap_or_default().into_iter().filter(move |it| !is_foreign(it))
}

fn folders_from(files: &dyn Files, top: PathBuf) -> Vec<PathBuf> {
    let (mut folders, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![top]);
    while let Some(folder) = pending.pop() {
        // Symbolic links can form a loop.
        if seen.insert(files.canonical(&folder)) {
            pending.extend(own(files, &folder).filter(|it| it.is_folder).map(|it| it.path));
            folders.push(folder);
        }
    }
    folders
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, more)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|end| matches(more, end))
    })
}
