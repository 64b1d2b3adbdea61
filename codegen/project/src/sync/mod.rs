//! Works out what `eventpact sync` has to write. This is the compiler's only use of the network.
//!
//! A repository that cannot be read changes nothing: its last copy stays, and goes on counting.

mod consumer;
mod producer;

use crate::copies::{self, COPY_FOLDER, Claim, Content, MAX_COPY_MB, Released};
use crate::files::git::Remote;
use crate::files::{Read, has_extension};
use crate::{Disk, Files, SETTINGS_FILE, documents};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity};
use eventpact_model::lock::Locks;
use eventpact_model::resolve::Declared;
use eventpact_model::schema::Provenance;
use eventpact_model::syntax::{Repository, Settings};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A copy that is still right gets a new date and commit only this often, so that other commits do not churn it.
const CONFIRM_EVERY_DAYS: i64 = 7;
const FETCHES_AT_ONCE: usize = 8;

pub struct Plan {
    /// One for each listed repository.
    pub copies: Vec<Planned>,
    /// The copies of repositories that are no longer listed, relative to the project.
    pub unlisted: Vec<PathBuf>,
}

pub struct Planned {
    pub repository: Repository,
    /// Relative to the project.
    pub path: PathBuf,
    /// `None` if there is no sound copy yet.
    pub last: Option<Provenance>,
    pub fetched: Result<Fetched, Failed>,
}

pub struct Fetched {
    pub commit: String,
    /// A line for each difference that matters to this project.
    pub changes: Vec<String>,
    /// `None` if the file is to stay as it is.
    pub text: Option<String>,
}

pub enum Failed {
    Unreachable(String),
    /// It was fetched, and does not hold what is needed.
    Unusable(Box<Diagnostic>),
}

/// What matters of a copy: by subject, some words for people and a text that changes whenever the subject does.
type Summary = BTreeMap<String, (String, String)>;

/// The project whose copies these are.
struct Own<'a> {
    root: &'a Path,
    declared: Declared,
    locks: Locks,
    today: &'a str,
    timeout: Duration,
}

/// `today` is an ISO date, and `timeout` is for each repository.
pub fn plan(root: &Path, settings: Settings, today: &str, timeout: Duration) -> Plan {
    // A sync may be what mends the project's other faults.
    let (disk, ignored) = (Disk::new(root), &mut Diagnostics::default());
    let declared = documents::declared(&disk, Path::new(""), settings, ignored);
    let own = &Own { root, declared, locks: crate::locks(&disk, ignored), today, timeout };
    let Settings { git_imports, consumers, .. } = &own.declared.settings;
    let mut copies = at_once(git_imports, |repository| {
        let summary = |released: &Released| producer::summary(own, released);
        own.plan(repository, |remote| producer::read(remote, repository), summary)
    });
    copies.extend(at_once(consumers, |listed| {
        let read = |remote: &Remote| consumer::read(own, remote, listed);
        own.plan::<Claim>(&listed.repository, read, consumer::summary)
    }));
    let is_unlisted = |path: &PathBuf| {
        has_extension(path, &["json"])
            && copies.iter().all(|copy| copy.path != *path)
            && disk.text(path, MAX_COPY_MB).is_ok_and(|it| it.text.contains("\"eventpact_copy\""))
    };
    let present = disk.list(Path::new(COPY_FOLDER)).unwrap_or_default();
    let unlisted = present.into_iter().map(|it| it.path).filter(is_unlisted).collect();
    Plan { copies, unlisted }
}

/// Fetching is mostly waiting, so the number of cores does not matter.
fn at_once<T: Sync>(items: &[T], work: impl Fn(&T) -> Planned + Sync) -> Vec<Planned> {
    let some = |items: &[T]| {
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(items.iter().map(|item| scope.spawn(|| work(item))));
            let results = threads.into_iter().map(|thread| thread.join());
            Vec::from_iter(
                results.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            )
        })
    };
    items.chunks(FETCHES_AT_ONCE).flat_map(some).collect()
}

impl Own<'_> {
    fn plan<T: Content>(
        &self,
        repository: &Repository,
        read: impl Fn(&Remote) -> Read<T>,
        summary: impl Fn(&T) -> Summary,
    ) -> Planned {
        let last = copies::read::<T>(&Disk::new(self.root), Path::new(""), repository).ok();
        let fetch = || {
            let remote = Remote::fetch(repository, self.root, self.timeout)
                .map_err(|error| Failed::Unreachable(format!("{error:#}")))?;
            let content = read(&remote);
            if let Some(failure) = remote.failure() {
                return Err(Failed::Unreachable(failure.clone()));
            }
            let content = content.map_err(Failed::Unusable)?;
            let before = last.as_ref().map(|(_, content)| summary(content)).unwrap_or_default();
            let changes = changes(&before, &summary(&content));
            let age = last.as_ref().and_then(|(source, _)| source.age(self.today));
            // A day's lead comes from another machine's clock.
            let is_recent = age.is_some_and(|days| (-1..CONFIRM_EVERY_DAYS).contains(&days));
            let text = (!changes.is_empty() || !is_recent)
                .then(|| copies::text(repository, (&remote.commit, self.today), &content));
            Ok(Fetched {
                text: text.transpose().map_err(Failed::Unusable)?,
                commit: remote.commit,
                changes,
            })
        };
        let (fetched, path) = (fetch(), copies::path::<T>(repository));
        Planned { repository: repository.clone(), path, last: last.map(|it| it.0), fetched }
    }
}

fn changes(before: &Summary, after: &Summary) -> Vec<String> {
    let change = |subject| match (before.get(subject), after.get(subject)) {
        (Some(old), Some(new)) if old == new => None,
        (Some((old, _)), Some((new, _))) => Some(format!("{subject}: {new} (was {old})")),
        (None, Some((new, _))) => Some(format!("{subject}: {new}")),
        (_, None) => Some(format!("{subject}: gone")),
    };
    BTreeSet::from_iter(before.keys().chain(after.keys())).into_iter().filter_map(change).collect()
}

/// Where the entry's `path` leads. Without one, that is where the command line would look.
fn place(remote: &Remote, repository: &Repository) -> PathBuf {
    match &repository.path {
        Some(path) => path.into(),
        None if remote.exists(Path::new(SETTINGS_FILE)) => PathBuf::new(),
        None => "contracts".into(),
    }
}

/// What `step` gives, or the first error that it reports.
fn strictly<T>(step: impl FnOnce(&mut Diagnostics) -> T) -> Read<T> {
    let mut found = Diagnostics::default();
    let result = step(&mut found);
    found
        .into_iter()
        .find(|it| it.severity == Severity::Error)
        .map_or(Ok(result), |it| Err(it.into()))
}

fn not_there(what: &str, remote: &Remote, path: &Path, help: &str) -> Box<Diagnostic> {
    let message = format!("there is no {what} at {}", remote.shown(path));
    Diagnostic::error("unreadable-file", message).help(help).into()
}
