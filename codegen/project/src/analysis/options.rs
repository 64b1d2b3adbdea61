//! What a caller asks of an analysis.

use crate::targets::{self, Group};
use crate::{Files, Needs};
use eventpact_check::Finding;
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::lock::Locks;

#[derive(Default)]
pub struct Options<'a> {
    pub purpose: Purpose,
    pub needs: Needs,
    pub base: Base<'a>,
    /// An ISO date, for sunsets. A build has no clock.
    pub today: Option<&'a str>,
    /// Turns the gate's findings into diagnostics with witnesses. That takes the codecs, which a build script lacks.
    pub witnesses: Option<fn(Vec<Finding>) -> Vec<Diagnostic>>,
    /// Runs rehearsals, which take a database. Without it, every doubt about data is an error.
    #[cfg(feature = "sql")]
    pub rehearse: Option<Rehearse<'a>>,
    pub output: targets::Options<'a>,
}

#[cfg(feature = "sql")]
pub type Rehearse<'a> = &'a dyn Fn(&super::Rehearsal) -> Vec<eventpact_check::mapping::Outcome>;

/// It decides which checks run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    /// To encode an event or to operate the outbox. A stream processor's limits must not stand in the way of that.
    #[default]
    Use,
    /// To show how contracts are filled, which is wrong where no engine can fill them so.
    Describe,
    /// A build script fails on a contract that breaks its lock, and leaves advice to the gate.
    Build,
    Generate,
    /// The lock files are about to be written, so it does not matter that they are behind. With a base they are
    /// rebuilt, so nothing in them matters.
    Lock,
    /// The merge gate, with every rule.
    #[cfg(feature = "sql")]
    Check,
}

impl Purpose {
    /// Whether the targets of this group are checked.
    pub(super) fn checks(self, group: Group) -> bool {
        match self {
            Self::Use => group == Group::Outbox,
            Self::Lock => false,
            Self::Describe | Self::Build => group != Group::Deployment,
            Self::Generate => true,
            #[cfg(feature = "sql")]
            Self::Check => true,
        }
    }
}

/// What was released before.
#[derive(Clone, Copy, Default)]
pub enum Base<'a> {
    /// Each contract's own lock.
    #[default]
    OwnLock,
    /// Like that, and the lock must continue the one in version control. The function gets the project's own locks,
    /// once its files have been read, so that it can wait for work that began earlier.
    Committed(&'a dyn Fn(&Locks) -> Committed),
    /// The project as the branch that is merged into has it.
    Project(&'a dyn Files),
    /// That branch has no project yet.
    Empty,
}

/// What version control holds of a project's lock.
#[derive(Default)]
pub struct Committed {
    /// The locks to continue, and the name of their commit. `None` if they add nothing to the project's own.
    pub released: Option<(Locks, String)>,
    /// What could not be compared.
    pub warning: Option<Diagnostic>,
}
