//! A project as a commit has it. What the project can read is fetched at once, so a clone that lacks part of it fails
//! before anything is compared.
//!
//! Files keep the absolute paths that they would have in the work tree, so `..` and links lead where they do there.
//! What git does not hold, such as a submodule, an ignored dump or a folder beside the repository, is read from the
//! disk as it is now.

use super::repository::{Git, Kind, Object, Tree, below};
use crate::files::{Disk, FileType, Files, Memory, has_extension, is_yaml, pattern, slashes};
use crate::output::MANIFEST;
use crate::{COPY_FOLDER, LOCK_FOLDER, settings};
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

/// As on Linux.
const MAX_LINKS: usize = 40;

pub struct Revision {
    project: PathBuf,
    shown_root: String,
    /// A link and a path on disk each have an empty file here, so that their folders list them.
    fetched: Memory,
    /// Where each finally leads. One in a loop leads to a link.
    links: BTreeMap<PathBuf, PathBuf>,
    on_disk: BTreeSet<PathBuf>,
    disk: Disk,
    git: Git,
    /// `None` where only the lock is read.
    commit: Option<String>,
}

impl Revision {
    /// `name` is the revision's in messages, and `project` the folder that the project has in `tree`. The migrations
    /// of `later`, which is the same project afterwards, are looked for too.
    pub fn of_project(
        git: &Git,
        (commit, tree): (&str, &Tree),
        name: &str,
        project: &Path,
        later: &dyn Files,
    ) -> Result<Self> {
        let mut fetch = Fetch::new(git, tree, name, project, true);
        fetch.all(vec![(project.into(), Wanted::ContractsAndLocks)])?;
        // Whoever analyses the project reports the faults of its settings.
        if let Some(settings) = settings(&fetch.revision) {
            let ddl = settings.database.iter().flat_map(|database| &database.ddl);
            let ddl = ddl.map(|path| (path, Wanted::Everything));
            let imports = settings.imports.iter().map(|path| (path, Wanted::ContractsAndLocks));
            let named =
                ddl.chain(imports).map(|(path, wanted)| (project.join(&path.value), wanted));
            fetch.all(named.collect())?;
        }
        let migrate = [&fetch.revision, later].map(|files| settings(files)?.database?.migrate);
        let patterns = Vec::from_iter(migrate.iter().flatten().flat_map(|it| &it.migrations));
        if !patterns.is_empty() {
            let names = Memory::from_iter(tree.keys().map(|path| (path, "")));
            // A path without a wildcard may lead through a link.
            let paths = patterns.iter().flat_map(|entry| match entry.contains('*') {
                true => pattern::expand(&names, project, entry),
                false => vec![project.join(&entry.value)],
            });
            // A folder that is new on the disk is not the base's.
            fetch.may_use_disk = false;
            fetch.all(paths.map(|path| (path, Wanted::Everything)).collect())?;
        }
        Ok(Self { commit: Some(commit.into()), ..fetch.revision })
    }

    /// Only the lock, and nothing from the disk: a lock that git does not hold was never committed.
    pub fn of_lock(git: &Git, tree: &Tree, name: &str, project: &Path) -> Result<Self> {
        let mut fetch = Fetch::new(git, tree, name, project, false);
        fetch.all(vec![(project.join(LOCK_FOLDER), Wanted::ContractsAndLocks)])?;
        Ok(fetch.revision)
    }

    /// What holds `path`, and its absolute path there.
    fn locate(&self, path: &Path) -> io::Result<(&dyn Files, PathBuf)> {
        if path.is_absolute() {
            return Ok((&self.disk, path.into()));
        }
        let whole = self.project.join(path);
        if self.links.is_empty() && self.on_disk.is_empty() {
            return Ok((&self.fetched, whole));
        }
        let (mut real, mut parts) = (PathBuf::new(), whole.components());
        while let Some(part) = parts.next() {
            match part {
                Component::ParentDir => _ = real.pop(),
                _ => real.push(part),
            }
            if let Some(end) = self.links.get(&real) {
                if end.ancestors().any(|it| self.links.contains_key(it)) {
                    return Err(io::Error::other("its symbolic links form a loop"));
                }
                real.clone_from(end);
            }
            if self.on_disk.iter().any(|top| real.starts_with(top)) {
                real.extend(parts);
                return Ok((&self.disk, real));
            }
        }
        Ok((&self.fetched, real))
    }
}

impl Files for Revision {
    fn shown_root(&self) -> &str {
        &self.shown_root
    }

    fn file_type(&self, path: &Path) -> Option<FileType> {
        self.locate(path).ok().and_then(|(files, path)| files.file_type(&path))
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.locate(path).ok().and_then(|(files, path)| files.canonical(&path))
    }

    fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        self.locate(path).ok().and_then(|(files, path)| files.on_disk(&path))
    }

    fn check_out(&self, folder: &Path, spare: &Path) -> io::Result<PathBuf> {
        let commit = self.commit.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        let tree = self.git.export(commit, spare).map_err(io::Error::other)?;
        let folder = tree.join(self.git.relative(&self.project)).join(folder).canonicalize();
        let inside = folder.ok().filter(|folder| folder.starts_with(&tree));
        inside.ok_or_else(|| io::Error::other("git does not hold that folder"))
    }

    fn before_change(&self, path: &Path) -> Option<Box<dyn Files>> {
        let file = format!(":(literal){}", slashes(&self.git.relative(&self.project).join(path)));
        let last = self
            .git
            .line(&["rev-list", "-1", "--first-parent", self.commit.as_ref()?, "--", &file])
            .ok()?;
        let commit = self.git.line(&["rev-parse", "--verify", &format!("{last}^1")]).ok()?;
        let tree = self.git.tree(&commit).ok()?;
        let earlier =
            Self::of_project(&self.git, (&commit, &tree), commit.get(..7)?, &self.project, self)
                .ok()?;
        tree.contains_key(&self.project.join(crate::SETTINGS_FILE)).then(|| Box::new(earlier) as _)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
        self.locate(path).and_then(|(files, path)| files.read(&path, limit))
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.locate(folder).and_then(|(files, folder)| files.names(&folder))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wanted {
    ContractsAndLocks,
    Everything,
}

/// A revision while it is being filled.
struct Fetch<'a> {
    git: &'a Git,
    tree: &'a Tree,
    may_use_disk: bool,
    revision: Revision,
}

impl<'a> Fetch<'a> {
    fn new(git: &'a Git, tree: &'a Tree, name: &str, project: &Path, may_use_disk: bool) -> Self {
        let revision = Revision {
            project: project.into(),
            shown_root: format!("{name}:{}", slashes(&git.relative(project).join(""))),
            fetched: Memory::default(),
            links: BTreeMap::new(),
            on_disk: BTreeSet::new(),
            disk: Disk::new(Path::new("")),
            git: git.clone(),
            commit: None,
        };
        Self { git, tree, may_use_disk, revision }
    }

    fn all(&mut self, mut pending: Vec<(PathBuf, Wanted)>) -> Result<()> {
        let (mut done, mut files) = (BTreeSet::new(), BTreeMap::new());
        while let Some((path, wanted)) = pending.pop() {
            let top = self.follow(&path, 0)?;
            if !done.insert((top.clone(), wanted)) {
                continue;
            }
            if below(self.tree, &top).next().is_none() {
                self.use_disk(&top);
            }
            for (path, object) in below(self.tree, &top) {
                let inside = path.strip_prefix(&top)?;
                match object.kind {
                    _ if is_hidden(inside) => {}
                    Kind::Link => pending.push((path.into(), wanted)),
                    Kind::Submodule => self.use_disk(path),
                    Kind::File if wanted == Wanted::Everything || is_read(inside) => {
                        files.insert(path, object);
                    }
                    Kind::File => {}
                }
            }
        }
        let files: Vec<(&Path, &Object)> = files.into_iter().collect();
        self.git.contents(&files, |path, bytes| self.revision.fetched.insert(path, bytes))
    }

    fn use_disk(&mut self, path: &Path) {
        if self.may_use_disk && self.revision.disk.exists(path) {
            self.revision.fetched.insert(path, "");
            self.revision.on_disk.insert(path.into());
        }
    }

    /// Where `path` leads in the commit. It notes the links on the way.
    fn follow(&mut self, path: &Path, depth: usize) -> Result<PathBuf> {
        let mut real = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            let link = real.join(part);
            real = match self.tree.get(&link).filter(|object| object.kind == Kind::Link) {
                None => link,
                Some(_) if self.revision.links.contains_key(&link) => {
                    self.revision.links[&link].clone()
                }
                Some(object) => {
                    let shown = self.git.relative(&link).display();
                    ensure!(depth < MAX_LINKS, "{shown} leads through over {MAX_LINKS} links");
                    // Until its end is known it leads to itself, which ends a loop.
                    self.revision.links.insert(link.clone(), link.clone());
                    self.revision.fetched.insert(&link, "");
                    let target = real.join(&*String::from_utf8_lossy(&self.git.blob(object)?));
                    let end = self.follow(&target, depth + 1)?;
                    self.revision.links.insert(link, end.clone());
                    end
                }
            };
        }
        Ok(real)
    }
}

fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name != MANIFEST && name.as_encoded_bytes().starts_with(b"."))
}

/// Whether loading a project or an import looks at this file, given from the folder that was named.
fn is_read(file: &Path) -> bool {
    let Some(folder) = file.parent() else { return true };
    let is_lock = has_extension(file, &["json"])
        && ["", LOCK_FOLDER, COPY_FOLDER].map(Path::new).contains(&folder);
    is_lock
        || is_yaml(file)
        || file == Path::new(crate::SEEDS_FILE)
        || file.ends_with(MANIFEST)
        || file.ends_with("CACHEDIR.TAG")
}
