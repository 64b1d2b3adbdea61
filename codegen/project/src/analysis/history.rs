//! Decides which released revisions a project is resolved on and judged against.

use super::{Base, Options, Purpose, Unreadable, analyze_after};
use crate::parsed::Parsed;
use crate::project::Declarations;
use crate::{Files, Needs, Project, documents};
use eventpact_check as check;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity};
use eventpact_model::lock::Locks;
use std::path::Path;

#[derive(Default)]
pub struct History {
    /// The project's lock files.
    pub(super) own: Locks,
    /// One of them could not be read.
    pub(super) is_damaged: bool,
    /// The locks of the base, or the committed ones.
    released: Option<Locks>,
    /// The commit that they are from, where the caller named no base.
    pub(super) commit: Option<String>,
    pub(super) base: Option<Project>,
}

impl History {
    /// Also reads the project's YAML, before the base, which then parses only the files that differ.
    pub(super) fn read(
        files: &dyn Files,
        &Options { purpose, needs, base, .. }: &Options,
        mut parsed: Parsed,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Self, Option<Declarations>), Unreadable> {
        let is_rebuilt = purpose == Purpose::Lock && matches!(base, Base::Project(_) | Base::Empty);
        let mut history = Self::default();
        parsed.keeps = matches!(base, Base::Project(_));
        if !is_rebuilt && needs != Needs::Tables {
            history.own = documents::locks(files, Path::new(""), &parsed, diagnostics);
            history.is_damaged = diagnostics.errors() > 0;
        }
        let declarations = Declarations::read(files, needs, &parsed, diagnostics);
        if let Base::Project(base) = base {
            let LoadedBase { project, locks, warning } = load_base(base, needs, parsed)?;
            (history.base, history.released) = (project, Some(locks));
            diagnostics.extend(warning);
        }
        match base {
            Base::OwnLock | Base::Project(_) => {}
            Base::Empty => history.released = Some(Locks::new()),
            Base::Committed(committed) => {
                let committed = committed(&history.own);
                // A damaged lock is an error already.
                diagnostics.extend(committed.warning.filter(|_| !history.is_damaged));
                (history.released, history.commit) = committed.released.unzip();
            }
        }
        Ok((history, declarations))
    }

    /// `None` if each contract's own lock is what was released.
    pub(super) fn released(&self) -> Option<check::Base<'_>> {
        let model = self.base.as_ref().map(|base| &base.model);
        self.released.as_ref().map(|locks| check::Base { model, locks })
    }

    /// The revisions that give the contracts their numbers.
    pub(super) fn revisions(&self) -> Locks {
        match self.released() {
            Some(base) => check::locks::history(&self.own, base),
            None => self.own.clone(),
        }
    }
}

struct LoadedBase {
    project: Option<Project>,
    locks: Locks,
    warning: Option<Diagnostic>,
}

/// A fault in the base must not block the change that mends it, so it is only a warning while anything is left to
/// compare.
fn load_base(files: &dyn Files, needs: Needs, parsed: Parsed) -> Result<LoadedBase, Unreadable> {
    let options = Options { purpose: Purpose::Describe, needs, ..Options::default() };
    let (project, locks, found) = match analyze_after(files, options, parsed) {
        Ok(base) => (Some(base.project), base.history.own, base.diagnostics),
        Err(unreadable) => (None, crate::locks(files, &mut Default::default()), unreadable.into()),
    };
    let Some(first) = found.into_sorted().into_iter().find(|it| it.severity == Severity::Error)
    else {
        return Ok(LoadedBase { project, locks, warning: None });
    };
    if project.is_none() && locks.is_empty() {
        let message =
            format!("the base has a project, but nothing in it can be read: {}", first.message);
        return Err(Unreadable::Base(message));
    }
    let message = format!("the base has errors of its own, such as: {}", first.message);
    let warning = Diagnostic::warning("base-invalid", message)
        .at(first.at.as_ref())
        .help("a contract that cannot be read there is compared with its lock alone");
    Ok(LoadedBase { project, locks, warning: Some(warning) })
}
