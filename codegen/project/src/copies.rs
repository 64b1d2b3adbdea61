//! The committed copies of other repositories, one file each. Only `sync` writes them, and all else reads them offline.
//!
//! A copy holds checked values and none of the other repository's file names. Its own name comes from its entry in
//! eventpact.yaml, so a changed URL, ref or path has no copy until the next sync.

use crate::Files;
use crate::files::Read;
use eventpact_model::diagnostic::{Diagnostic, SourceFile};
use eventpact_model::format::digest;
use eventpact_model::lock::Lock;
use eventpact_model::schema::{Provenance, Usage};
use eventpact_model::syntax::{Repository, yaml};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::path::{Path, PathBuf};

pub const COPY_FOLDER: &str = "synced";
pub(crate) const MAX_COPY_MB: u64 = 64;
/// The newest `eventpact_copy` that this release reads.
const FORMAT_VERSION: u64 = 1;
const SYNC: &str = "run `eventpact sync`, and commit the result";

/// What a project keeps of a repository.
pub(crate) trait Content: Sized {
    /// Starts the file's name.
    const KIND: &str;
    type Stored: Serialize + serde::de::DeserializeOwned;

    #[cfg(feature = "git")]
    fn store(&self) -> Self::Stored;
    fn restore(stored: Self::Stored, repository: &Repository) -> Read<Self>;
}

/// Of a producer: its locks.
pub(crate) struct Released(pub Vec<Lock>);

/// Of a consumer: who it says it is, and what it reads of this project's contracts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub name: String,
    pub team: String,
    pub consumes: Vec<Usage>,
}

impl Content for Released {
    const KIND: &str = "producer";
    type Stored = Vec<Box<RawValue>>;

    /// In the lock's own layout, so that a diff shows the fields that changed.
    #[cfg(feature = "git")]
    fn store(&self) -> Self::Stored {
        let text = |lock: &Lock| lock.to_text().trim_end().replace('\n', "\n    ");
        self.0.iter().map(|it| RawValue::from_string(text(it)).expect("a lock is JSON")).collect()
    }

    fn restore(stored: Self::Stored, repository: &Repository) -> Read<Self> {
        let origin = || (&repository.url.span).into();
        let lock = |text: &RawValue| Lock::parse(&SourceFile::new("", text.get()));
        let locks = stored.iter().map(|text| Ok(Lock { origin: origin(), ..lock(text)? }));
        locks.collect::<Read<_>>().map(Self)
    }
}

impl Content for Claim {
    const KIND: &str = "consumer";
    type Stored = Self;

    #[cfg(feature = "git")]
    fn store(&self) -> Self {
        self.clone()
    }

    fn restore(stored: Self, _: &Repository) -> Read<Self> {
        Ok(stored)
    }
}

/// The file, in the order of its lines.
#[derive(Serialize, Deserialize)]
struct Written<T> {
    eventpact_copy: u64,
    git: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    path: Option<String>,
    commit: String,
    confirmed: String,
    checksum: String,
    content: T,
}

/// Relative to the project.
pub(crate) fn path<T: Content>(repository: &Repository) -> PathBuf {
    let name = repository.name();
    let plain = name.chars().filter(|c| c.is_ascii_alphanumeric());
    let name = String::from_iter(plain.take(40)).to_lowercase();
    let identity = digest(&serde_json::json!(repository.identity()).to_string());
    Path::new(COPY_FOLDER).join(format!("{}-{name}-{identity}.json", T::KIND))
}

/// Over the values, so that line ends and indents do not matter. Like a lock's, it finds accidents; what finds a forged
/// copy is `sync --check`, and the comparison with the base.
fn checksum(mut file: Value) -> String {
    file["checksum"] = Value::Null;
    digest(&file.to_string())
}

#[cfg(feature = "git")]
pub(crate) fn text<T: Content>(
    repository: &Repository,
    (commit, today): (&str, &str),
    content: &T,
) -> Read<String> {
    let (git, reference, path) = repository.identity();
    let mut written = Written {
        eventpact_copy: FORMAT_VERSION,
        git,
        reference,
        path,
        commit: commit.into(),
        confirmed: today.into(),
        checksum: String::new(),
        content: content.store(),
    };
    let refuse = |why| Diagnostic::error("limit-exceeded", format!("its copy would be {why}"));
    let unwritable = |error: serde_json::Error| refuse(format!("unreadable: {error}"));
    written.checksum = checksum(serde_json::to_value(&written).map_err(unwritable)?);
    let text = serde_json::to_string_pretty(&written).map_err(unwritable)? + "\n";
    if text.len() as u64 > MAX_COPY_MB << 20 {
        return Err(refuse(format!("larger than the limit of {MAX_COPY_MB} MB")).into());
    }
    Ok(text)
}

/// The copy that the project in that folder has of a repository. Any doubt about it is an error.
pub(crate) fn read<T: Content>(
    files: &dyn Files,
    project: &Path,
    repository: &Repository,
) -> Read<(Provenance, T)> {
    let (path, listed) = (project.join(path::<T>(repository)), &repository.url.span);
    if !files.exists(&path) {
        let message = format!("there is no copy of {repository} in {COPY_FOLDER}/");
        return Err(Diagnostic::error("missing-copy", message).at(listed).help(SYNC).into());
    }
    let file = files.text(&path, MAX_COPY_MB)?;
    let invalid = |fault: &str| {
        let error = Diagnostic::error("invalid-copy", format!("{} {fault}", file.path));
        Box::new(error.at(listed).help(format!("restore it from version control, or {SYNC}")))
    };
    if yaml::conflict_marker(&file).is_some() {
        return Err(invalid("has a merge conflict"));
    }
    let damaged = |error: serde_json::Error| invalid(&format!("is damaged: {error}"));
    let whole: Value = serde_json::from_str(&file.text).map_err(damaged)?;
    if let Some(version) = whole["eventpact_copy"].as_u64().filter(|it| *it > FORMAT_VERSION) {
        let message = format!(
            "{} is in format {version}, and this eventpact reads format {FORMAT_VERSION}",
            file.path
        );
        let error = Diagnostic::error("newer-format", message).at(listed);
        return Err(error.help("upgrade eventpact").into());
    }
    let written: Written<T::Stored> = serde_json::from_str(&file.text).map_err(damaged)?;
    if !whole.is_object() || checksum(whole) != written.checksum {
        return Err(invalid("was edited: it does not match its checksum"));
    }
    let Written { git, reference, path, commit, confirmed, content, .. } = written;
    if (git, reference, path) != repository.identity() {
        return Err(invalid("is the copy of another repository, ref or path"));
    }
    let content = T::restore(content, repository).map_err(|error| {
        invalid(&format!("holds a lock that cannot be read: {}", error.message))
    })?;
    let (repository, listed) = (repository.to_string(), listed.clone());
    Ok((Provenance { repository, commit, confirmed, listed }, content))
}
