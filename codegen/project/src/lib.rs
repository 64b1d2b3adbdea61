//! Joins the compiler's stages: [`analyze`] reads a project through [`Files`] and runs every check, and the
//! [`targets`] generate from the result. Only [`files`] reads a project, and only [`output`] writes.
//!
//! No compatibility promise covers this crate: use `eventpact-codegen`.

mod analysis;
mod consumes;
mod copies;
#[cfg(feature = "sql")]
mod ddl;
mod declarations;
mod documents;
pub mod files;
mod imports;
#[cfg(feature = "sql")]
pub mod migrate;
pub mod output;
mod project;
#[cfg(feature = "git")]
pub mod sync;
pub mod targets;
mod unchanged;

pub use analysis::{Analysis, Base, Committed, Options, Purpose, Unreadable, analyze};
#[cfg(feature = "sql")]
pub use analysis::{Question, Rehearsal, Rehearse, Side};
pub use copies::COPY_FOLDER;
pub use documents::{LOCK_FOLDER, SEEDS_FILE, SETTINGS_FILE};
pub use files::{Disk, Files, Memory};
pub use project::{Needs, Project};

use eventpact_model::diagnostic::Diagnostics;
use eventpact_model::lock::Locks;
use eventpact_model::syntax::Settings;
use std::path::Path;

/// As much of a project's settings as can be read, with no word on its faults.
pub fn settings(files: &dyn Files) -> Option<Settings> {
    checked_settings(files, &mut Diagnostics::default())
}

/// A project's settings, which need none of its other files.
pub fn checked_settings(files: &dyn Files, diagnostics: &mut Diagnostics) -> Option<Settings> {
    documents::settings(files, Path::new(""), diagnostics)
}

/// A project's locks, which need none of its other files.
pub fn locks(files: &dyn Files, diagnostics: &mut Diagnostics) -> Locks {
    documents::locks(files, Path::new(""), &Default::default(), diagnostics)
}
