//! Decides for each contract whether its data stays the same: by reasoning where that is enough, and else by the
//! caller's rehearsal. A doubt that nothing settles is an error.

use super::Analysis;
use super::commands::{Commanded, snapshot_error};
use super::migration::Migration;
use super::options::Base;
use crate::migrate::{Commands, Freshness};
use crate::{Files, Project, ddl};
use eventpact_check::mapping::{self, Assessment, Doubt, Outcome};
use eventpact_check::rules;
use eventpact_mapping::ddl::Script;
use eventpact_mapping::ddl::trace::Trace;
use eventpact_model::diagnostic::{Diagnostics, Severity};
use eventpact_model::plan::Mapping;
use eventpact_model::resolve::Entry;

/// Why nothing was run, and the remedy.
pub(super) const NO_DATABASE: (&str, &str) =
    ("this program cannot run a database", "install eventpact with the feature `db`");

/// One contract on one side of a change.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub project: &'a Project,
    pub entry: &'a Entry,
    pub mapping: &'a Mapping,
}

pub struct Question<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub doubt: &'a Doubt,
}

/// What a rehearsal is asked. It answers each question, in order.
pub struct Rehearsal<'a> {
    /// The base's scripts.
    pub applied: &'a [Script],
    pub new: &'a [Script],
    /// The branch's `seeds.sql`, then the base's.
    pub seeds: Vec<Script>,
    pub questions: Vec<Question<'a>>,
    /// Where the branch has a `migrate` command, there may be no question.
    pub commands: Option<&'a Commands<'a>>,
}

impl Analysis<'_> {
    /// This comes last, since a mapping with an error has no plan to compare.
    pub(super) fn judge_data(&self, files: &dyn Files, found: &mut Diagnostics) {
        let (project, base) = (&self.project, self.history.base.as_ref());
        let in_error: Vec<Option<String>> = found
            .iter()
            .filter(|found| found.severity == Severity::Error && rules::find(found.rule).is_none())
            .map(|found| found.contract.clone())
            .collect();
        let compared = self.history.released().zip(base).filter(|_| !in_error.contains(&None));
        let base_files =
            if let Base::Project(files) = self.options.base { Some(files) } else { None };
        // Only a comparison with a base may run the branch's code.
        let is_merge = matches!(self.options.base, Base::Project(_) | Base::Empty);
        let (errors, is_judged) = (found.errors(), is_merge && !in_error.contains(&None));
        let commanded =
            is_judged.then(|| Commanded::between(base.zip(base_files), (project, files), found));
        let (commanded, is_unreadable) = (commanded.flatten(), found.errors() > errors);
        let commands = commanded.as_ref().and_then(Commanded::commands).filter(|_| !is_unreadable);
        let Some((released, base)) = compared.filter(|_| !is_unreadable) else {
            let (seeds, questions, commands) = (Vec::new(), Vec::new(), commands.as_ref());
            self.ask(&Rehearsal { applied: &[], new: &[], seeds, questions, commands }, found);
            return found.extend(mapping::idle_waivers(&project.model, None, &[]));
        };
        let migration = Migration::between(base, project, commands.as_ref());
        let lineage = migration.trace.as_ref().map(Trace::lineage);
        let assess = |entry: &'_ Entry| {
            let reference = entry.contract.reference();
            let entry = project
                .model
                .get(&reference)
                .filter(|_| !in_error.contains(&Some(reference.to_string())))?;
            Assessment::new(
                (released.entry(&reference)?, &base.plan),
                (entry, &project.plan),
                lineage.as_ref(),
            )
        };
        let mut assessed =
            Vec::from_iter(project.model.own().filter(|it| it.complete).filter_map(assess));
        // Names are all that tie the columns of two snapshots together, and they prove nothing.
        if let Some(trace) = migration.trace.as_ref().filter(|it| !it.commands.is_empty()) {
            for it in assessed.iter_mut().filter(|it| it.mappings().is_some()) {
                it.doubt.rows = true;
                it.doubt.statements =
                    Vec::from_iter(trace.steps.last().map(|step| step.at.clone()));
            }
        }
        let mut outcomes = Vec::from_iter(assessed.iter().map(|it| {
            migration.settle(it, base, project).or_else(|| commanded.as_ref()?.settle(it))
        }));

        let open = assessed
            .iter()
            .zip(&mut outcomes)
            .filter(|(it, outcome)| it.is_doubtful() && outcome.is_none());
        let (questions, answers): (Vec<_>, Vec<_>) = open
            .filter_map(|(assessment, outcome)| {
                let (entries, mappings) = (assessment.entries(), assessment.mappings()?);
                let side = |project, index: usize| Side {
                    project,
                    entry: entries[index],
                    mapping: mappings[index],
                };
                Some((
                    Question {
                        old: side(base, 0),
                        new: side(project, 1),
                        doubt: &assessment.doubt,
                    },
                    outcome,
                ))
            })
            .unzip();
        let dialect = questions.first().map(|it| it.new.mapping.query.root().table.dialect);
        let sources = [files].into_iter().chain(base_files);
        let seeds = sources.filter_map(|files| ddl::seeds(files, dialect?, found)).collect();
        let (applied, new, commands) = (&*base.scripts, &*migration.change.new, commands.as_ref());
        let given = self.ask(&Rehearsal { applied, new, seeds, questions, commands }, found);
        answers.into_iter().zip(given).for_each(|(answer, outcome)| *answer = Some(outcome));
        // The plans rest on the snapshot, so with a stale one its error is all that can be said.
        if commands.is_some_and(|it| matches!(it.freshness.get(), Some(Freshness::Stale(_)))) {
            return found.extend(mapping::idle_waivers(&project.model, None, &[]));
        }

        let (settings, mut digests) = ([&project.model.settings, &base.model.settings], Vec::new());
        for (assessment, outcome) in assessed.iter().zip(outcomes) {
            found.extend(assessment.notice(outcome.as_ref()));
            if let Some(outcome) = outcome {
                let mut text = migration.text_for(assessment, base);
                text.extend(commanded.iter().flat_map(Commanded::text));
                let digest = assessment.digest(&text.join("\n"));
                found.push(assessment.finding(outcome, &digest, &settings));
                digests.push((assessment.entries()[1].contract.reference().to_string(), digest));
            }
        }
        let base = Some(&base.model).filter(|_| in_error.is_empty());
        found.extend(mapping::idle_waivers(&project.model, base, &digests));
    }

    /// An outcome for each question. Nothing is started unless there is one, or the snapshot may have become stale.
    fn ask(&self, rehearsal: &Rehearsal, found: &mut Diagnostics) -> Vec<Outcome> {
        let count = rehearsal.questions.len();
        if count == 0 && !rehearsal.commands.is_some_and(|it| it.is_changed) {
            return Vec::new();
        }
        let mut given = self.options.rehearse.map(|run| run(rehearsal)).unwrap_or_default();
        given.resize(count, Outcome::not_rehearsed(NO_DATABASE.0, NO_DATABASE.1));
        found.extend(rehearsal.commands.and_then(|it| snapshot_error(it, count > 0)));
        given
    }
}
