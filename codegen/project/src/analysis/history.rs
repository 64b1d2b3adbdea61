//! Decides which released revisions a project is resolved on and judged against.

use super::{Base, Options, Purpose, Unreadable, analyze_after};
use crate::project::{Declarations, Resolved};
use crate::unchanged::Unchanged;
use crate::{Files, Needs, Project, documents};
use eventpact_check as check;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity};
use eventpact_model::lock::{Lock, Locks};
use eventpact_model::parallel;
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
    /// Also resolves the project on that history.
    pub(super) fn read(
        files: &dyn Files,
        &Options { purpose, needs, base, .. }: &Options,
        unchanged: &Unchanged,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Self, Option<Resolved>), Unreadable> {
        let is_rebuilt = purpose == Purpose::Lock && matches!(base, Base::Project(_) | Base::Empty);
        let read_locks = || {
            let mut found = Diagnostics::default();
            let own = (!is_rebuilt && needs != Needs::Tables)
                .then(|| documents::locks(files, Path::new(""), unchanged, &mut found));
            (own.unwrap_or_default(), found)
        };
        let read_yaml = |unchanged| {
            let mut found = Diagnostics::default();
            (Declarations::read(files, needs, unchanged, &mut found), found)
        };
        let resolve = |(declarations, mut found): (Option<Declarations>, _), revisions| {
            (declarations.map(|it| it.resolve(revisions, &mut found)), found)
        };
        let nothing = Unchanged::default();
        let ((own, in_locks), mut yaml) = parallel::join(read_locks, || read_yaml(unchanged));
        if yaml.0.as_ref().is_some_and(|it| !it.holds(unchanged, &own)) {
            yaml = read_yaml(&nothing);
        }
        let mut history = Self { own, is_damaged: in_locks.errors() > 0, ..Self::default() };
        diagnostics.extend(in_locks);
        // A project's own locks nearly always continue its base's. So it is resolved on them first, and the base takes
        // what is unchanged from that.
        let mut unresolved = Some(yaml);
        let early = unresolved.take_if(|_| matches!(base, Base::Project(_)) && !is_rebuilt);
        let early = early.map(|yaml| resolve(yaml, history.own.clone()));
        match base {
            Base::OwnLock => {}
            Base::Empty => history.released = Some(Locks::new()),
            Base::Project(base) => {
                let sound = early
                    .as_ref()
                    .and_then(|(it, found)| it.as_ref().filter(|_| found.errors() == 0));
                let shared =
                    sound.map(|it| Unchanged::of(&it.model, &history.own, it.surroundings.clone()));
                let LoadedBase { project, locks, warning } = load_base(base, needs, shared)?;
                (history.base, history.released) = (project, Some(locks));
                diagnostics.extend(warning);
            }
            Base::Committed(committed) => {
                let committed = committed(&history.own);
                // A damaged lock is an error already.
                diagnostics.extend(committed.warning.filter(|_| !history.is_damaged));
                (history.released, history.commit) = committed.released.unzip();
            }
        }
        let other = history.other_revisions();
        let (resolved, found) = early.filter(|_| other.is_none()).unwrap_or_else(|| {
            let yaml = unresolved.unwrap_or_else(|| read_yaml(&nothing));
            resolve(yaml, other.unwrap_or_else(|| history.own.clone()))
        });
        diagnostics.extend(found);
        Ok((history, resolved))
    }

    /// `None` if each contract's own lock is what was released.
    pub(super) fn released(&self) -> Option<check::Base<'_>> {
        let model = self.base.as_ref().map(|base| &base.model);
        self.released.as_ref().map(|locks| check::Base { model, locks })
    }

    /// The revisions that give the contracts their numbers, unless they are just the project's own.
    fn other_revisions(&self) -> Option<Locks> {
        let revisions = check::locks::history(&self.own, self.released()?);
        let is_own = |(reference, lock)| Lock::is_same(self.own.get(reference), Some(lock));
        (!revisions.iter().all(is_own)).then_some(revisions)
    }
}

struct LoadedBase {
    project: Option<Project>,
    locks: Locks,
    warning: Option<Diagnostic>,
}

/// A fault in the base must not block the change that mends it, so it is only a warning while anything is left to
/// compare.
fn load_base(
    files: &dyn Files,
    needs: Needs,
    shared: Option<Unchanged>,
) -> Result<LoadedBase, Unreadable> {
    let options = Options { purpose: Purpose::Describe, needs, ..Options::default() };
    let (project, locks, found) =
        match analyze_after(files, options, shared.as_ref().unwrap_or(&Unchanged::default())) {
            Ok(base) => (Some(base.project), base.history.own, base.diagnostics),
            Err(unreadable) => {
                (None, crate::locks(files, &mut Default::default()), unreadable.into())
            }
        };
    let Some(first) = found.into_sorted().into_iter().find(|it| it.severity == Severity::Error)
    else {
        return Ok(LoadedBase { project, locks, warning: None });
    };
    // What is shared has the branch's positions, and this warning must have the base's.
    if shared.is_some() {
        return load_base(files, needs, None);
    }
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
