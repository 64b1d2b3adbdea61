//! The one list of what is checked, for the build script and every command.

#[cfg(feature = "sql")]
mod commands;
#[cfg(feature = "sql")]
mod data;
mod history;
#[cfg(feature = "sql")]
mod identity;
#[cfg(feature = "sql")]
mod migration;
mod options;
#[cfg(feature = "sql")]
mod reordered;
#[cfg(feature = "sql")]
mod review;

#[cfg(feature = "sql")]
pub use data::{Question, Rehearsal, Side};
#[cfg(feature = "sql")]
pub use options::Rehearse;
pub use options::{Base, Committed, Options, Purpose};

use crate::output::Sink;
use crate::targets::{TARGETS, Target};
use crate::unchanged::Unchanged;
use crate::{Files, Project};
use eventpact_check as check;
use eventpact_check::{Gate, Judgement};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::resolve::Entry;
use history::History;

pub struct Analysis<'a> {
    pub project: Project,
    pub diagnostics: Diagnostics,
    /// What changed without a finding: a contract as `name@version`, and a sentence.
    pub safe_changes: Vec<(String, String)>,
    /// What the project was compared with. A program that ends soon can save the time of freeing it.
    pub history: History,
    pub(crate) options: Options<'a>,
}

/// Why there is no analysis. Any lesser fault is among an analysis's diagnostics.
#[derive(Debug)]
pub enum Unreadable {
    /// The project's settings. These include an error that says why.
    Settings(Diagnostics),
    /// The base has a project, and nothing in it to compare with.
    Base(String),
}

impl From<Unreadable> for Diagnostics {
    fn from(unreadable: Unreadable) -> Self {
        match unreadable {
            Unreadable::Settings(diagnostics) => diagnostics,
            Unreadable::Base(message) => {
                let mut diagnostics = Self::default();
                diagnostics.push(Diagnostic::error("base-unreadable", message));
                diagnostics
            }
        }
    }
}

pub fn analyze<'a>(files: &dyn Files, options: Options<'a>) -> Result<Analysis<'a>, Unreadable> {
    analyze_after(files, options, &Unchanged::default())
}

/// `unchanged` holds what another project made of files that this one may have too.
fn analyze_after<'a>(
    files: &dyn Files,
    options: Options<'a>,
    unchanged: &Unchanged,
) -> Result<Analysis<'a>, Unreadable> {
    let mut diagnostics = Diagnostics::default();
    let (history, Some(resolved)) = History::read(files, &options, unchanged, &mut diagnostics)?
    else {
        return Err(Unreadable::Settings(diagnostics));
    };
    let project = resolved.into_project(files, &mut diagnostics);
    let mut analysis =
        Analysis { project, diagnostics, safe_changes: Vec::new(), history, options };
    // The checks read the analysis while they add to its diagnostics.
    let mut found = std::mem::take(&mut analysis.diagnostics);
    analysis.safe_changes = analysis.check(&mut found);
    #[cfg(feature = "sql")]
    if analysis.options.purpose == Purpose::Check {
        analysis.judge_data(files, &mut found);
    }
    analysis.diagnostics = found;
    Ok(analysis)
}

impl Analysis<'_> {
    /// Gives `out` the files of the wanted targets. Returns false if there is any error, of the analysis or of a
    /// target. What `out` has got by then must not be used.
    #[must_use]
    pub fn emit(&mut self, wanted: impl Fn(&Target) -> bool, out: &mut dyn Sink) -> bool {
        if self.diagnostics.errors() > 0 {
            return false;
        }
        let mut found = Diagnostics::default();
        for target in TARGETS.iter().filter(|target| wanted(target)) {
            (target.emit)(self, &mut found, out);
        }
        self.diagnostics.extend(found);
        self.diagnostics.errors() == 0
    }

    /// The contracts that get types and schemas.
    pub(crate) fn chosen(&self) -> Vec<&Entry> {
        let Some(references) = self.options.output.contracts else {
            let mut live = self.project.live();
            live.retain(|entry| {
                !entry.imported || crate::consumes::wants(&self.project.model, entry)
            });
            return live;
        };
        let mut chosen =
            Vec::from_iter(references.iter().flat_map(|it| self.project.model.find(it)));
        chosen.sort_by_key(|entry| entry.contract.reference());
        chosen.dedup_by_key(|entry| entry.contract.reference());
        chosen
    }

    /// Returns the safe changes.
    fn check(&self, found: &mut Diagnostics) -> Vec<(String, String)> {
        let model = &self.project.model;
        let references = self.options.output.contracts.into_iter().flatten();
        found.extend(references.filter_map(|it| model.find(it).err()).map(|error| *error));
        found.extend(crate::consumes::undeclared(&self.project, &self.chosen()));
        let gate = Gate { model, base: self.history.released(), today: self.options.today };
        match self.options.purpose {
            Purpose::Use | Purpose::Describe => self.check_targets(found),
            Purpose::Build => {
                self.check_targets(found);
                check::for_build(model, &self.chosen(), found);
            }
            Purpose::Generate => {
                self.check_targets(found);
                // These say that the output is provisional, which means nothing if there is none.
                if found.errors() == 0 {
                    found.extend(check::locks::warnings(model));
                }
            }
            Purpose::Lock => return self.record(gate.judge(), found),
            #[cfg(feature = "sql")]
            Purpose::Check => {
                let rest = || {
                    self.check_targets(found);
                    review::findings(&self.project, &self.history, found);
                };
                let (judgement, ()) = eventpact_model::parallel::join(|| gate.judge(), rest);
                return self.record(judgement, found);
            }
        }
        Vec::new()
    }

    fn check_targets(&self, found: &mut Diagnostics) {
        let checked = TARGETS.iter().filter(|target| self.options.purpose.checks(target.group));
        found.extend(checked.flat_map(|target| (target.check)(self)));
    }

    /// Adds the gate's findings, and returns its safe changes.
    fn record(&self, judgement: Judgement, found: &mut Diagnostics) -> Vec<(String, String)> {
        match self.options.witnesses {
            Some(attach) => found.extend(attach(judgement.findings)),
            None => found.extend(judgement.findings.into_iter().map(|it| it.diagnostic)),
        }
        judgement.safe_changes
    }
}
