//! What `check` and `lock` share: the analysis of a project against its base, and the report of it.

use crate::base::{self, Committed};
use crate::invocation::{Invocation, Needs, Outcome};
use crate::report::Report;
use crate::witness;
use anyhow::anyhow;
use eventpact_check::rules;
use eventpact_model::diagnostic::Severity;
use eventpact_model::lock::Locks;
use eventpact_model::parallel;
pub use eventpact_project::Purpose;
use eventpact_project::{Base, Disk, Options, Project, Rehearse, Unreadable, analyze};
use std::cell::OnceCell;
use std::mem::{ManuallyDrop, forget};
use std::sync::LazyLock;
use std::time::SystemTime;

/// The command ends soon after, and freeing a large project piece by piece would take a tenth of its time.
pub type Loaded = ManuallyDrop<Option<Project>>;

pub fn run(
    invocation: &Invocation,
    against: Option<&str>,
    purpose: Purpose,
    rehearse: Option<Rehearse>,
) -> Outcome<(Loaded, Report)> {
    let root = invocation.root()?;
    let opened = ManuallyDrop::new(against.map(|against| base::open(against, root)).transpose()?);
    let asks_git = opened.is_none() && purpose == Purpose::Check;
    // Another thread starts on it at once, and the analysis waits for it only when it has read the project.
    let committed = ManuallyDrop::new(LazyLock::new(|| asks_git.then(|| Committed::read(root))));
    let commit = OnceCell::new();
    let released = |own: &Locks| {
        let Some(Ok(committed)) = &**committed else { return Default::default() };
        let released = committed.released(own);
        commit.get_or_init(|| released.as_ref().map(|(_, name)| format!("the lock in {name}")));
        eventpact_project::Committed { released, warning: committed.warning.clone() }
    };
    let today = today();
    let options = Options {
        purpose,
        needs: if purpose == Purpose::Check { Needs::Everything } else { Needs::Contracts },
        base: match &*opened {
            Some(base) => base.files.as_deref().map_or(Base::Empty, Base::Project),
            None => Base::Committed(&released),
        },
        today: Some(&today),
        witnesses: Some(|findings| witness::attach(findings).collect()),
        rehearse,
        ..Options::default()
    };
    let disk = ManuallyDrop::new(Disk::new(root));
    let analysis = std::thread::scope(|scope| {
        // If no thread can be had, the analysis asks git itself.
        _ = asks_git.then(|| {
            std::thread::Builder::new()
                .stack_size(parallel::STACK)
                .spawn_scoped(scope, || &**committed)
        });
        analyze(&*disk, options)
    });
    if let Some(Err(error)) = &**committed {
        return Err(anyhow!("{error:#}").into());
    }

    let label = opened.as_ref().map(|base| match base.files {
        Some(_) => base.label.clone(),
        None => format!("{}, which has no project yet", base.label),
    });
    let mut report = Report::new(label.or(commit.get().cloned().flatten()));
    let (project, diagnostics) = match analysis {
        Ok(analysis) => {
            let own = analysis.project.model.own();
            report.contracts = own.map(|entry| entry.contract.reference().to_string()).collect();
            report.safe_changes = analysis.safe_changes;
            forget(analysis.history);
            (Some(analysis.project), analysis.diagnostics)
        }
        Err(Unreadable::Settings(diagnostics)) => (None, diagnostics),
        Err(Unreadable::Base(message)) => return Err(anyhow!(message).into()),
    };
    report.findings = diagnostics.into_sorted();
    Ok((ManuallyDrop::new(project), report))
}

/// An ISO date, in UTC.
pub fn today() -> String {
    chrono::DateTime::<chrono::Utc>::from(SystemTime::now()).date_naive().to_string()
}

impl Report {
    pub fn new(base: Option<String>) -> Self {
        let rules =
            rules::RULES.iter().map(|rule| (rule.id, rule.summary(), rule.page())).collect();
        Self {
            findings: Vec::new(),
            safe_changes: Vec::new(),
            contracts: Vec::new(),
            base,
            summary: None,
            rules,
        }
    }

    pub fn fails(&self) -> bool {
        self.findings.iter().any(|found| found.severity == Severity::Error)
    }
}
