//! A consumer's project with its generated code. It stays in Cargo's `tmp` folder, where a failure can be looked into.

use eventpact_language::Module;
use eventpact_model::diagnostic::Diagnostics;
use eventpact_model::resolve::{Entry, Model};
use eventpact_project::{Disk, Needs};
use eventpact_tests::{Outcome, eventpact, repository};
use std::path::{Path, PathBuf};

pub struct Project {
    folder: PathBuf,
    model: Model,
}

impl Project {
    /// An empty folder of this name.
    pub fn folder(name: &str) -> PathBuf {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("languages").join(name);
        std::fs::remove_dir_all(&folder).ok();
        std::fs::create_dir_all(&folder).unwrap();
        folder
    }

    pub fn of_vectors(language: &str) -> Self {
        let folder = Self::folder(&format!("{language}-vectors"));
        Self::generate(&repository("tests/vectors/consumer"), language, folder)
    }

    /// Generates into `generated` below `folder`.
    pub fn generate(contracts: &Path, language: &str, folder: PathBuf) -> Self {
        let mut command = eventpact();
        command.arg("-C").arg(contracts).args(["generate", "--lang", language, "--out"]);
        Outcome::of(command.arg(folder.join("generated")), b"").exits(0);
        let (files, found) = (Disk::new(contracts), &mut Diagnostics::default());
        let project = eventpact_project::Project::load(&files, Needs::Contracts, found).unwrap();
        Self { folder, model: project.model }
    }

    /// A path in its folder, such as `generated/go`.
    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.join(path)
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    pub fn entries(&self) -> &[Entry] {
        &self.model.entries
    }

    /// As the language's back end gets them.
    pub fn modules(&self) -> Vec<Module<'_>> {
        self.entries().iter().map(Module::new).collect()
    }

    pub fn entry(&self, reference: &str) -> &Entry {
        self.model.find(reference).unwrap()
    }
}
