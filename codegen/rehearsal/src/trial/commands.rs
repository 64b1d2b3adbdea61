//! Rehearses a change whose migrations only the project's `migrate` command can run.
//!
//! The base's command builds the database in the base's own files, and the branch's command then meets the rows.

use super::compare::Focus;
use super::{Stage, Stop, Trial, early};
use crate::scratch::{Command, Refusal, Server, Session};
use crate::script::Failure;
use crate::snapshot;
use eventpact_check::mapping::Outcome;
use eventpact_mapping::ddl::trace::{Migrated, Trace, program};
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::Span;
use eventpact_project::migrate::{Commands, Migrations};
use eventpact_project::{Question, Rehearsal};

/// The commands of one trial.
#[derive(Clone, Copy)]
pub struct Tools<'a> {
    /// It makes the tables that get the rows.
    pub builder: &'a Command,
    /// One for each of the trace's commands.
    pub runs: &'a [&'a Command],
    pub migrations: &'a Migrations,
}

pub async fn answer(
    server: &mut Server,
    (rehearsal, commands): (&Rehearsal<'_>, &Commands<'_>),
    [base, branch]: [&Command; 2],
    question: &Question<'_>,
) -> Outcome {
    let (dialect, migrations, new) = (commands.dialect, commands.migrations, commands.new_step());
    let mut run = async |trace: &Trace, builder, runs: &[&Command], focus: &Focus| {
        let tables = trace.tables_under(question.old.mapping, question.new.mapping);
        let loaded_at = trace.commands.first().map_or(trace.applied, |steps| steps.start);
        let tools = Some(Tools { builder, runs, migrations });
        Trial { tools, ..Trial::new(rehearsal, question, trace, &tables, loaded_at) }
            .run(server, focus)
            .await
    };
    let late = Trace::of_commands(dialect, rehearsal.applied, None, new);
    let outcome = run(&late, base, &[branch], &Focus::All).await;
    let found = match (&outcome, commands.base) {
        (Outcome::Different(_), Some(merged)) => {
            early::in_history(question, &late, merged).map(|it| (it, merged))
        }
        _ => None,
    };
    let Some(((earlier, early), merged)) = found else { return outcome };
    let Some(then) = earlier.migrator() else { return outcome };
    let Ok(builder) = Command::new(then.files, then.settings) else { return outcome };
    let (builder, since) = (builder.beside(branch), then.until(merged));
    let step = Migrated {
        files: &since.new,
        snapshot: merged.snapshot,
        at: &merged.settings.command.span,
    };
    let trace = Trace::of_commands(dialect, std::slice::from_ref(then.snapshot), Some(step), new);
    let note = format!(
        "the rows were loaded before the merged migrations that add {}; later writes must keep that copy right",
        early.copied
    );
    let mut first = match run(&trace, &builder, &[base, branch], &Focus::All).await {
        Outcome::NotRehearsed { .. } => return outcome,
        first => first,
    };
    super::add_note(&mut first, note);
    match (&first, &early.rest) {
        (Outcome::Equal { .. }, Some(focus)) => match run(&late, base, &[branch], focus).await {
            Outcome::Equal { .. } => first,
            other => other,
        },
        _ => first,
    }
}

impl Trial<'_> {
    pub(super) async fn build(
        &self,
        server: &mut Server,
        builder: &Command,
    ) -> Result<Session, Stop> {
        server.built_by(builder).await.map_err(|failed| {
            let help = "make the command work in a checkout of the base, which has only the files that git holds";
            let outcome = Outcome::not_rehearsed(format!("in the base, {failed}"), help);
            Stop::Other(outcome.at(&builder.settings.command.span))
        })
    }

    /// Runs the command that a step stands for, if it stands for one.
    pub(super) async fn migrate(&self, stage: &mut Stage, step: usize) -> Result<(), Failure> {
        let place = self.trace.commands.iter().position(|steps| steps.end == step + 1);
        let Some((tools, place)) = self.tools.zip(place) else { return Ok(()) };
        let failure = |refusal| Failure { step, refusal };
        let is_watched = step >= self.trace.applied && tools.migrations.must_run;
        let before = if is_watched { contents(stage).await.map_err(failure)? } else { Vec::new() };
        let ran = stage.session.migrate(tools.runs[place]).await;
        ran.map_err(|failed| failure(Refusal::new(failed.why)))?;
        // A table that can no longer be read has changed.
        stage.is_untouched = is_watched && contents(stage).await.is_ok_and(|after| after == before);
        Ok(())
    }

    /// Equal events say nothing of a migration that did not run.
    pub(super) fn not_run(&self) -> Outcome {
        let why = "the `migrate` command changed nothing in the base's database, so the new migration has not run there";
        let help = "see that the tool finds the migration, and that the base's command loads no code from the work tree";
        Outcome::not_rehearsed(why, help).at(self.place(self.trace.steps.len() - 1))
    }

    /// The line of a new file that seems to concern a field. `None` if only the mapping has changed.
    pub(super) fn line_about(&self, tools: Tools, path: Option<&String>) -> Option<Span> {
        let sides = [self.question.old, self.question.new];
        let lineage = sides.iter().flat_map(|side| &side.mapping.query.lineage);
        let own = lineage.filter(|(own, _)| path.is_none_or(|path| own == path));
        let columns = Vec::from_iter(own.flat_map(|(_, columns)| columns).map(|it| &*it.column));
        let line = program::line_about(&tools.migrations.new, &columns);
        line.or_else(|| self.trace.new_steps().last().map(|step| step.at.clone()))
    }
}

/// The schema, then every row. A migration tool notes each migration that it runs in a table of its own.
async fn contents(stage: &mut Stage) -> Result<Vec<String>, Refusal> {
    let session = &mut stage.session;
    let mut contents = Vec::from_iter(snapshot::take(session).await?);
    let all = if session.dialect == Dialect::Postgres { "(t.*)::text" } else { "*" };
    for table in &stage.loaded.schema.tables {
        let rows =
            session.rows(format!("SELECT {all} FROM {} t", session.table(&table.name))).await?;
        let start = contents.len();
        contents.extend(rows.iter().map(|row| format!("{} {row:?}", table.name)));
        contents[start..].sort();
    }
    Ok(contents)
}
