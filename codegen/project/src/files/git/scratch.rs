//! Runs git in a temporary bare repository whose `origin` is somebody else's, within limits of time and size.

use super::repository::LOCATION;
use anyhow::{Context, Result, bail, ensure};
use eventpact_model::diagnostic::{masked, terminal::visible};
use eventpact_model::syntax::{PROTOCOLS, Repository};
use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A server that cannot filter sends every file of the commit.
const MAX_FETCH_MB: u64 = 1024;
const MAX_OUTPUT_MB: u64 = 64;
const BLOBLESS: &str = "--filter=blob:none";

pub struct Scratch {
    folder: tempfile::TempDir,
    start: Instant,
    timeout: Duration,
    /// The URL's `user:password@`, which SSH repeats without the rest.
    credentials: Option<String>,
    reference: String,
    /// The ids of the files that have been asked for.
    requested: Mutex<HashSet<String>>,
}

impl Scratch {
    /// The commit and its folders, as `FETCH_HEAD`.
    pub fn fetch(repository: &Repository, project: &Path, timeout: Duration) -> Result<Self> {
        let url = match repository.is_path() {
            true => std::path::absolute(project.join(&repository.url.value))?.display().to_string(),
            false => repository.url.value.clone(),
        };
        let authority = url.split_once("://").and_then(|(_, rest)| rest.split('/').next());
        let credentials = authority.and_then(|it| Some(it[..=it.rfind('@')?].to_owned()));
        let reference = repository.reference.clone().unwrap_or("HEAD".into());
        let (folder, start, requested) = (tempfile::tempdir()?, Instant::now(), Mutex::default());
        let scratch = Self { folder, start, timeout, credentials, reference, requested };
        scratch.git(&["init", "--bare", "--template="], "")?;
        scratch.git(&["remote", "add", "--", "origin", &url], "")?;
        scratch.request(&[BLOBLESS, "--depth=1", "--", "origin", &scratch.reference], "")?;
        Ok(scratch)
    }

    /// Git connects only if it lacks one of them.
    pub fn fetch_files(&self, mut ids: Vec<String>) -> Result<()> {
        let mut requested = self.requested.lock().unwrap_or_else(PoisonError::into_inner);
        ids.retain(|id| requested.insert(id.clone()));
        if ids.is_empty() {
            return Ok(());
        }
        // Under git's first protocol, a server may filter and yet refuse to send single files.
        let whole = ["--no-filter", "--refetch", "--depth=1", "--", "origin", &self.reference];
        self.request(&[BLOBLESS, "--stdin", "origin"], &ids.join("\n"))
            .or_else(|error| self.request(&whole, "").map_err(|_| error))
    }

    fn request(&self, args: &[&str], input: &str) -> Result<()> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        self.git(&[&fetch[..], args].concat(), input).map(drop)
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
    pub fn git(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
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
            let said = String::from_utf8_lossy(&fs::read(stderr)?).into_owned();
            let said = self.credentials.iter().fold(said, |said, it| said.replace(it, ""));
            bail!("git says: {}", complaint(&said));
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
        ensure!(
            !outputs.iter().any(is_large),
            "a file in it is larger than the limit of {MAX_OUTPUT_MB} MB"
        );
        Ok(())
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
