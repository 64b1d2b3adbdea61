//! The merge gate: what a change to released contracts breaks, and for whom.
//!
//! Two revisions become a `graph` each, `diff` lists their differences, and `rules` judge those. `history` says which
//! revisions meet, and `waivers` which findings are accepted.

mod consumers;
mod declarations;
pub mod design;
mod diff;
#[cfg(feature = "sql")]
pub mod exposure;
mod graph;
mod history;
#[cfg(feature = "sql")]
pub mod identity;
mod judge;
pub mod locks;
#[cfg(feature = "sql")]
pub mod mapping;
#[cfg(feature = "sql")]
pub mod migration;
pub mod registry;
pub mod rules;
#[cfg(test)]
mod tests;
pub mod validity;
#[cfg(feature = "sql")]
pub mod violations;
mod waivers;

pub use diff::{Direction, Example};
pub use graph::TypeGraph;
pub use judge::{Finding, schemas};

use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity};
use eventpact_model::lock::Locks;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Contract, Status};
use eventpact_model::syntax::Settings;
use rules::Affects;

/// The project as the branch that is merged into has it.
#[derive(Clone, Copy)]
pub struct Base<'a> {
    /// `None` if the base has no project, or not even its settings can be read.
    pub model: Option<&'a Model>,
    pub locks: &'a Locks,
}

#[derive(Clone, Copy)]
pub struct Gate<'a> {
    /// Resolved on [`locks::history`], if there is a base.
    pub model: &'a Model,
    /// Without one, each contract's own lock is what was released.
    pub base: Option<Base<'a>>,
    /// An ISO date. A build has no clock.
    pub today: Option<&'a str>,
}

#[derive(Default)]
pub struct Judgement<'a> {
    pub findings: Vec<Finding<'a>>,
    /// A contract as `name@version`, and a sentence.
    pub safe_changes: Vec<(String, String)>,
}

impl<'a> Gate<'a> {
    pub fn judge(self) -> Judgement<'a> {
        let mut judgement = Judgement::default();
        let entries = Vec::from_iter(self.model.own().filter(|entry| entry.complete));
        let judged =
            eventpact_model::parallel::map(entries, |entry| (entry, history::judge(self, entry)));
        for (entry, (mut findings, safe_changes)) in judged {
            let reference = entry.contract.reference().to_string();
            findings.extend(
                consumers::deprecated_in_use(&entry.contract, &self.model.settings)
                    .into_iter()
                    .map(Finding::from),
            );
            findings
                .iter_mut()
                .for_each(|finding| finding.diagnostic.contract = Some(reference.clone()));
            judgement.findings.extend(findings);
            judgement
                .safe_changes
                .extend(safe_changes.into_iter().map(|change| (reference.clone(), change)));
        }
        judgement.findings.extend(self.deleted().map(Finding::from));
        judgement.findings.extend(declarations::advice(self).into_iter().map(Finding::from));
        judgement
    }

    fn deleted(self) -> impl Iterator<Item = Diagnostic> {
        let released = self.model.orphans.iter().filter_map(move |lock| match self.base {
            None => Some((lock, lock.newest())),
            Some(base) => Some((lock, base.released(&lock.newest().reference())?)),
        });
        released.filter(|(_, contract)| contract.status != Status::Retired).map(move |(lock, contract)| {
            let message = format!("`{}` was released, and its file is gone", contract.reference());
            let error = Diagnostic::error(rules::contract_deleted::RULE.id, message)
                .at(lock.origin.0.as_ref().or(contract.origin("contract")))
                .contract(contract.reference())
                .help("restore it; a new version goes in a file of its own, and an old one ends as `deprecated`, then `retired`");
            Diagnostic { consumers: consumers::affected(&Affects::Everyone, contract, &contract.consumers, &self.settings()), ..error }
        })
    }

    /// A team that the change removes still has its contact in the base.
    fn settings(self) -> Vec<&'a Settings> {
        [self.model]
            .into_iter()
            .chain(self.base.and_then(|base| base.model))
            .map(|model| &model.settings)
            .collect()
    }
}

impl<'a> Base<'a> {
    pub fn entry(self, reference: &eventpact_model::schema::Reference) -> Option<&'a Entry> {
        self.model?.get(reference).filter(|entry| {
            !entry.imported && entry.complete && entry.contract.status != Status::Draft
        })
    }

    /// The contract as the base's consumers know it.
    fn released(self, reference: &eventpact_model::schema::Reference) -> Option<&'a Contract> {
        self.entry(reference)
            .map(|entry| &entry.contract)
            .or(self.locks.get(reference).map(|lock| lock.newest()))
    }
}

/// What a build script enforces. It fails on a contract that breaks its lock, and leaves advice to `check`.
pub fn for_build(model: &Model, generated: &[&Entry], diagnostics: &mut Diagnostics) {
    let found = Gate { model, base: None, today: None }
        .judge()
        .findings
        .into_iter()
        .map(|finding| finding.diagnostic);
    diagnostics.extend(found.filter(|found| found.severity == Severity::Error));
    diagnostics.extend(locks::for_build(model, generated));
}
