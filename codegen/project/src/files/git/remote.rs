//! One commit of another repository, fetched into a temporary folder without its history, and without the files that
//! nobody reads where the server allows that.
//!
//! Nothing is checked out, and no link is followed, so no name in that repository reaches this machine's disk.

use super::repository::LOCATION;
use crate::files::{FileType, Files, has_extension};
use anyhow::{Context, Result, anyhow, bail, ensure};
use eventpact_model::diagnostic::{masked, terminal::visible};
use eventpact_model::syntax::{PROTOCOLS, Repository};
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// A server that cannot filter sends every file of the commit.
const MAX_FETCH_MB: u64 = 1024;
const MAX_OUTPUT_MB: u64 = 64;

/// By name, the type and the object's id.
type Folder = BTreeMap<String, (FileType, String)>;

pub struct Remote {
    pub commit: String,
    shown_root: String,
    clone: Scratch,
    /// By their objects' ids.
    folders: Mutex<HashMap<String, Arc<Folder>>>,
    failure: OnceLock<String>,
}

impl Remote {
    /// `project` is where a relative path starts. `timeout` covers every later read too.
    pub fn fetch(repository: &Repository, project: &Path, timeout: Duration) -> Result<Self> {
        let clone = Scratch { folder: tempfile::tempdir()?, start: Instant::now(), timeout };
        let url = match repository.is_path() {
            true => std::path::absolute(project.join(&repository.url.value))?.display().to_string(),
            false => repository.url.value.clone(),
        };
        clone.git(&["init", "--bare", "--template="], "")?;
        clone.git(&["remote", "add", "--", "origin", &url], "")?;
        let reference = repository.reference.as_deref().unwrap_or("HEAD");
        clone.fetch(&["--depth=1", "--", "origin", reference], "")?;
        let commit = clone.git(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"], "")?;
        let commit = String::from_utf8(commit)?.trim().to_owned();
        let (shown_root, folders, failure) =
            (format!("{commit:.7}:"), Mutex::default(), OnceLock::new());
        Ok(Self { commit, shown_root, clone, folders, failure })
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
        let (FileType::File, id) = self.find(path)? else {
            return Err(io::Error::other("it is a folder, a symbolic link or a submodule"));
        };
        // Locks are read a folder at a time, and one request for all of them saves a connection for each.
        let mut wanted = format!("{id}\n");
        if let Some(parent) = path.parent().filter(|_| has_extension(path, &["json"])) {
            let siblings = self.folder(&self.find(parent)?.1)?;
            let locks = siblings.iter().filter(|(name, (kind, other))| {
                *kind == FileType::File && *other != id && name.ends_with(".json")
            });
            wanted.extend(locks.map(|(_, (_, id))| format!("{id}\n")));
        }
        self.noted(self.clone.fetch(&["--stdin", "origin"], &wanted))?;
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

/// A bare repository, and the time that git has in it.
struct Scratch {
    folder: tempfile::TempDir,
    start: Instant,
    timeout: Duration,
}

impl Scratch {
    /// Git connects only for objects that it lacks.
    fn fetch(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        let fetch =
            ["fetch", "--quiet", "--filter=blob:none", "--no-tags", "--no-recurse-submodules"];
        self.git(&[&fetch[..], args].concat(), input)
    }

    /// It keeps the user's credential helpers and SSH settings, and asks nobody anything.
    fn command(&self) -> Command {
        let mut git = Command::new("git");
        for name in LOCATION {
            git.env_remove(name);
        }
        git.current_dir(self.folder.path()).env("GIT_DIR", self.folder.path().join("git"));
        git.env("GIT_ALLOW_PROTOCOL", PROTOCOLS.join(":")).envs([
            ("LC_ALL", "C"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GCM_INTERACTIVE", "never"),
            ("SSH_ASKPASS_REQUIRE", "force"),
            ("SSH_ASKPASS", "false"),
            ("GIT_HTTP_LOW_SPEED_LIMIT", "1"),
        ]);
        // The HTTP helper outlives a git that is killed, and must give up by itself.
        git.env("GIT_HTTP_LOW_SPEED_TIME", self.timeout.as_secs().clamp(1, 3600).to_string());
        let settings = [
            "core.hooksPath=/dev/null",
            "maintenance.auto=false",
            "gc.auto=0",
            "fetch.negotiationAlgorithm=noop",
            // Packed, a small download cannot grow on the disk.
            "fetch.unpackLimit=1",
        ];
        git.args(settings.iter().flat_map(|setting| ["-c", setting]));
        git
    }

    /// Its streams are files, so that nothing waits on a pipe that one of its children holds.
    fn git(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        let [stdin, stdout, stderr] = ["in", "out", "err"].map(|it| self.folder.path().join(it));
        fs::write(&stdin, input)?;
        let mut git = self.command();
        git.args(args).stdin(File::open(stdin)?);
        git.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let mut child = git.spawn().context("cannot run git")?;
        let mut pause = Duration::from_micros(500);
        let status = loop {
            std::thread::sleep(pause);
            pause = (pause + pause / 4).min(Duration::from_millis(50));
            let status = child.try_wait()?;
            if let Err(error) = self.check_limits([&stdout, &stderr]) {
                child.kill().and_then(|()| child.wait()).ok();
                return Err(error);
            }
            if let Some(status) = status {
                break status;
            }
        };
        if !status.success() {
            bail!("git says: {}", complaint(&String::from_utf8_lossy(&fs::read(stderr)?)));
        }
        Ok(fs::read(stdout)?)
    }

    fn check_limits(&self, outputs: [&Path; 2]) -> Result<()> {
        let timeout = self.timeout;
        ensure!(self.start.elapsed() < timeout, "it took longer than the timeout of {timeout:?}");
        let packs = fs::read_dir(self.folder.path().join("git/objects/pack")).into_iter().flatten();
        let fetched: u64 = packs.filter_map(|it| Some(it.ok()?.metadata().ok()?.len())).sum();
        ensure!(fetched <= MAX_FETCH_MB << 20, "it sends more than the limit of {MAX_FETCH_MB} MB");
        let is_large =
            |path: &&Path| fs::metadata(path).is_ok_and(|it| it.len() > MAX_OUTPUT_MB << 20);
        match outputs.iter().any(is_large) {
            true => Err(anyhow!("a file in it is larger than the limit of {MAX_OUTPUT_MB} MB")),
            false => Ok(()),
        }
    }
}

/// The lines up to the first fatal one, of which a server writes some. What follows is general advice.
fn complaint(said: &str) -> String {
    let mut lines = Vec::new();
    for line in
        said.lines().filter(|it| !it.trim().is_empty() && !it.starts_with("warning:")).take(5)
    {
        lines.push(line.trim().trim_start_matches("fatal: "));
        if line.starts_with("fatal: ") {
            break;
        }
    }
    format!("{:.1000}", visible(&masked(lines.join("; "))))
}
