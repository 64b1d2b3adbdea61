//! What the test binaries share: scratch projects, and running the command line on them.

mod compiled;
pub mod random;
mod sequences;
pub mod servers;

pub use compiled::compiled;
pub use sequences::Sequences;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A path inside the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A path inside the outside test data. Mark the test `#[cfg_attr(not(corpus), ignore = "needs the corpus")]`.
pub fn corpus(path: &str) -> PathBuf {
    repository("../shared/corpus").join(path)
}

/// The command line, which Cargo puts one folder above the test binaries.
pub fn eventpact() -> Command {
    let test = std::env::current_exe().unwrap();
    let mut command = Command::new(test.ancestors().nth(2).unwrap().join("eventpact-under-test"));
    // A test that wants a server names one.
    command.env_remove("DATABASE_URL").env("EVENTPACT_SCRATCH_URL", "none").env("NO_COLOR", "1");
    command
}

/// A project in a temporary folder.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// An `eventpact.yaml` with the teams `catalog` and `search`, and nothing else.
    pub const SETTINGS: &str = "eventpact: 1\nnamespace: com.example\nteams:\n  catalog:\n    contact: catalog@example.com\n  search:\n    contact: search@example.com\n";

    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The given files, with [`Self::SETTINGS`] unless they bring their own.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::empty();
        scratch.write("eventpact.yaml", Self::SETTINGS);
        for (path, text) in files {
            scratch.write(path, text);
        }
        scratch
    }

    pub fn copy_of(folder: &Path) -> Self {
        let scratch = Self::empty();
        scratch.overlay(folder, "");
        scratch
    }

    /// Copies the files below `folder` to `to`, over those already there.
    pub fn overlay(&self, folder: &Path, to: &str) {
        for file in files_below(folder) {
            let path = Path::new(to).join(&file);
            self.write(path.to_str().unwrap(), std::fs::read(folder.join(file)).unwrap());
        }
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|e| panic!("{path}: {e}"))
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// Replaces the first `from` in a file, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from:?}:\n{text}");
        self.write(path, text.replacen(from, to, 1));
    }

    /// Runs the command line in this folder.
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.pipe(args, b"")
    }

    pub fn pipe(&self, args: &[&str], stdin: &[u8]) -> Outcome {
        Outcome::of(eventpact().current_dir(self.root()).args(args), stdin)
    }
}

/// The files below a folder, relative to it and sorted.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap_or_else(|e| panic!("{folder:?}: {e}")) {
        let entry = entry.unwrap();
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(files_below(&entry.path()).into_iter().map(|file| name.join(file)));
        } else {
            files.push(name);
        }
    }
    files.sort();
    files
}

/// Compares `actual` with a committed file. `EVENTPACT_BLESS=1` rewrites the file instead.
#[track_caller]
pub fn assert_golden(path: &Path, actual: &str) {
    if std::env::var_os("EVENTPACT_BLESS").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, actual).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap_or_default();
    assert!(
        expected == actual,
        "{path:?} is stale (EVENTPACT_BLESS=1 rewrites it). Now:\n{actual}"
    );
}

/// How a process ended.
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|e| panic!("{command:?}: {e}"));
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A process may end without reading its input.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self { status: output.status.code(), stdout: output.stdout, stderr }
    }

    /// Standard output, then standard error.
    pub fn text(&self) -> String {
        format!("{}{}", String::from_utf8_lossy(&self.stdout), self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|e| panic!("{e}:\n{}", self.text()))
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(self.text().contains(part), "expected {part:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert!(!self.text().contains(part), "did not expect {part:?} in:\n{}", self.text());
        self
    }
}
