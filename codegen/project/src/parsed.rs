//! Parses a file once where a project and its base have the same text at the same path.
//!
//! What a text parses to depends on nothing else, and is handed on with the base's own positions. A text with any
//! finding is parsed again, so that the finding names the right file. Nothing is kept from one run to the next.

use crate::files::Read;
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_model::lock::Lock;
use eventpact_model::syntax::yaml::{self, Node};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// By default it keeps nothing.
#[derive(Default)]
pub(crate) struct Parsed {
    /// Whether a base is still to be read.
    pub keeps: bool,
    trees: Kept<Node>,
    locks: Kept<Lock>,
}

type Kept<T> = Mutex<HashMap<PathBuf, (Arc<SourceFile>, T)>>;

impl Parsed {
    pub fn yaml(
        &self,
        path: &Path,
        file: &Arc<SourceFile>,
        found: &mut Diagnostics,
    ) -> Option<Node> {
        if let Some(mut root) = self.take(&self.trees, path, file) {
            root.move_to(file);
            return Some(root);
        }
        let before = found.iter().count();
        let root = yaml::parse(file, found)?;
        if found.iter().count() == before {
            self.keep(&self.trees, path, file, &root);
        }
        Some(root)
    }

    pub fn lock(&self, path: &Path, file: &Arc<SourceFile>) -> Read<Lock> {
        if let Some(lock) = self.take(&self.locks, path, file) {
            return Ok(lock.in_file(file));
        }
        Lock::parse(file).inspect(|lock| self.keep(&self.locks, path, file, lock))
    }

    fn keep<T: Clone>(&self, kept: &Kept<T>, path: &Path, file: &Arc<SourceFile>, value: &T) {
        if self.keeps
            && let Ok(mut kept) = kept.lock()
        {
            kept.insert(path.into(), (file.clone(), value.clone()));
        }
    }

    fn take<T>(&self, kept: &Kept<T>, path: &Path, file: &SourceFile) -> Option<T> {
        let (first, value) = kept.lock().ok()?.remove(path)?;
        (first.text == file.text).then_some(value)
    }
}
