//! Runs git in the repository that holds a folder. No command here changes the repository.

use crate::files::slashes;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::collections::BTreeMap;
use std::io::{BufRead, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output};

/// A hook inherits these. They hold only for the folder that git started it in, and may name another repository.
pub(super) const LOCATION: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];

#[derive(Clone)]
pub struct Git {
    /// The real path of the work tree.
    pub root: PathBuf,
    /// Set where only the environment ties the work tree to its repository.
    detached: Option<PathBuf>,
}

/// A commit's files, by the absolute paths that they would have in the work tree.
pub type Tree = BTreeMap<PathBuf, Object>;

pub struct Object {
    pub(super) kind: Kind,
    id: String,
}

#[derive(PartialEq)]
pub(super) enum Kind {
    File,
    Link,
    Submodule,
}

impl Git {
    pub fn holding(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize()?;
        let from_here = Self { root: folder.clone(), detached: None };
        let found = from_here
            .line(&["rev-parse", "--show-toplevel"])
            .and_then(|root| Ok(Self { root: Path::new(&root).canonicalize()?, detached: None }));
        found
            .or_else(|error| Self::from_environment(&folder).ok_or(error))
            .context("no git revision can be read")
    }

    fn from_environment(folder: &Path) -> Option<Self> {
        let real = |name| Path::new(&std::env::var_os(name)?).canonicalize().ok();
        let git = Self { root: real("GIT_WORK_TREE")?, detached: Some(real("GIT_DIR")?) };
        folder.starts_with(&git.root).then_some(git)
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// A file in git's own folder for this work tree.
    pub fn own_file(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(self.line(&["rev-parse", "--git-path", name])?))
    }

    pub fn ignores(&self, folder: &Path) -> Result<bool> {
        let path = format!("./{}\0", slashes(self.relative(folder)));
        Ok(self.attempt(&["check-ignore", "--stdin", "-z"], path.as_bytes())?.status.success())
    }

    /// Its messages are in English.
    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.root).args(args).env("LC_ALL", "C");
        for name in LOCATION {
            git.env_remove(name);
        }
        if let Some(repository) = &self.detached {
            git.env("GIT_DIR", repository).env("GIT_WORK_TREE", &self.root);
        }
        git
    }

    /// Writes a commit's files to `spare/tree`, through an index of its own, and returns that folder.
    pub(super) fn export(&self, commit: &str, spare: &Path) -> Result<PathBuf> {
        let (tree, index) =
            (spare.canonicalize()?.join("tree"), spare.canonicalize()?.join("index"));
        let prefix = format!("--prefix={}/", slashes(&tree));
        // These would leave files out, write to the repository or run its hooks.
        let plain =
            ["sparseCheckout=false", "splitIndex=false", "fsmonitor=false", "hooksPath=/dev/null"];
        for args in [
            &["read-tree", "--no-recurse-submodules", commit][..],
            &["checkout-index", "--all", &prefix],
        ] {
            let mut git = self.command(&[]);
            git.args(plain.iter().flat_map(|it| ["-c".into(), format!("core.{it}")])).args(args);
            let output = git.env("GIT_INDEX_FILE", &index).output()?;
            ensure!(
                output.status.success(),
                "git says: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
        }
        Ok(tree)
    }

    /// However it ends.
    pub fn attempt(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        let mut git = self.command(args);
        if !input.is_empty() {
            // A pipe would fill while git waits for its output to be read.
            let mut file = tempfile::tempfile()?;
            file.write_all(input)?;
            file.rewind()?;
            git.stdin(file);
        }
        git.output().map_err(|error| {
            anyhow!("cannot run git: {error}\nhelp: install git, or name a project's folder")
        })
    }

    fn bytes(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.attempt(args, input)?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "git says: {}\nhelp: run this in a clone, and `git fetch` the base first",
            said.trim().trim_start_matches("fatal: ")
        );
        Ok(output.stdout)
    }

    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, b"")?).trim_end_matches('\n').into())
    }

    /// For a command with `-z`.
    pub fn records(&self, args: &[&str], input: &[u8]) -> Result<Vec<String>> {
        let bytes = self.bytes(args, input)?;
        Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn tree(&self, commit: &str) -> Result<Tree> {
        let entry = |record: &String| {
            let (about, path) = record.split_once('\t')?;
            let kind = match about.split(' ').next()? {
                "120000" => Kind::Link,
                "160000" => Kind::Submodule,
                _ => Kind::File,
            };
            let object = Object { kind, id: about.rsplit(' ').next()?.into() };
            // Git checks out no other path either.
            let plain = Path::new(path).components().all(|c| matches!(c, Component::Normal(_)));
            plain.then(|| (self.root.join(path), object))
        };
        Ok(self.records(&["ls-tree", "-r", "-z", commit], b"")?.iter().filter_map(entry).collect())
    }

    /// As stored, which no attribute changes.
    pub(super) fn blob(&self, object: &Object) -> Result<Vec<u8>> {
        self.bytes(&["cat-file", "blob", &object.id], b"")
    }

    /// Gives each file's content to `receive`: as stored, unless a filter such as Git LFS stands for it.
    pub fn contents(
        &self,
        files: &[(&Path, &Object)],
        mut receive: impl FnMut(&Path, &[u8]),
    ) -> Result<()> {
        let name = |path| slashes(self.relative(path));
        let names: String = files.iter().map(|(path, _)| name(path) + "\0").collect();
        let filters = self.records(&["check-attr", "--stdin", "-z", "filter"], names.as_bytes())?;
        let ids: String = files.iter().map(|(_, object)| format!("{}\n", object.id)).collect();
        let batch = self.bytes(&["cat-file", "--batch"], ids.as_bytes())?;
        let mut rest = batch.as_slice();
        // Each attribute comes as a path, a name and a value.
        for ((path, object), filter) in files.iter().zip(filters.chunks_exact(3)) {
            let mut header = String::new();
            rest.read_line(&mut header)?;
            let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
            let Some((stored, [b'\n', after @ ..])) = size.and_then(|n| rest.split_at_checked(n))
            else {
                bail!("this clone lacks {}\nhelp: run `git fetch --refetch`", name(path));
            };
            rest = after;
            if filter[2] == "unspecified" {
                receive(path, stored);
            } else {
                let args = ["cat-file", "--filters", &format!("--path={}", name(path)), &object.id];
                receive(path, &self.bytes(&args, b"")?);
            }
        }
        Ok(())
    }
}

/// What the tree has at `path` or below it.
pub fn below<'a>(tree: &'a Tree, path: &Path) -> impl Iterator<Item = (&'a Path, &'a Object)> {
    let from = tree.range(path.to_owned()..).map(|(found, object)| (found.as_path(), object));
    from.take_while(move |(found, _)| found.starts_with(path))
}
