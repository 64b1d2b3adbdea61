//! Rehearses a change whose migrations only the project's `migrate` command can run.
//!
//! The base's command builds the database in the base's own files, and the branch's command then meets the rows.

use super::compare::Focus;
use super::early::Early;
use super::history::{History, Switch};
use super::{Stage, Stop, Trial};
use crate::scratch::{Command, Refusal, Server, Session};
use crate::script::Failure;
use crate::snapshot;
use eventpact_check::mapping::Outcome;
use eventpact_mapping::ddl::trace::{Migrated, Trace, program};
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::Span;
use eventpact_project::migrate::{Commands, Migrations};
use eventpact_project::{Question, Rehearsal, SEEDS_FILE};

/// The commands of one trial.
#[derive(Clone, Copy)]
pub struct Tools<'a> {
    /// It makes the tables that get the rows.
    pub builder: &'a Command,
    /// One for each of the trace's commands.
    pub runs: &'a [&'a Command],
    pub migrations: &'a Migrations,
    /// Where the rows are loaded before merged migrations.
    pub history: Option<&'a History<'a>>,
}

/// How little the branch's command has done to the database.
#[derive(Clone, Copy, PartialEq)]
pub enum Idle {
    /// It has not even noted that it ran a migration.
    Wholly,
    /// No table with made-up rows has changed.
    OnRows,
}

pub async fn answer(
    server: &mut Server,
    (rehearsal, commands): (&Rehearsal<'_>, &Commands<'_>),
    [base, branch]: [&Command; 2],
    question: &Question<'_>,
) -> Outcome {
    let (dialect, migrations, new) = (commands.dialect, commands.migrations, commands.new_step());
    let mut run = async |trace: &Trace,
                         builder,
                         runs: &[&Command],
                         history: Option<&History>,
                         focus: &Focus| {
        let tables = trace.tables_under(question.old.mapping, question.new.mapping);
        let loaded_at = trace.commands.first().map_or(trace.applied, |steps| steps.start);
        let tools = Some(Tools { builder, runs, migrations, history });
        Trial { tools, ..Trial::new(rehearsal, question, trace, &tables, loaded_at) }
            .run(server, focus)
            .await
    };
    let late = Trace::of_commands(dialect, rehearsal.applied, None, new);
    let outcome = run(&late, base, &[branch], None, &Focus::All).await;
    let differs = matches!(outcome, Outcome::Different(_));
    let switch = Switch::of(question, &late, differs)
        .filter(|_| !matches!(outcome, Outcome::NotRehearsed { .. }));
    let Some((switch, merged)) = switch.zip(commands.base) else { return outcome };
    // Where the rows cannot be loaded earlier, a difference stands, and a trigger may explain that there is none.
    let unsettled = match switch.copier(&late).filter(|_| !differs) {
        Some(at) => Outcome::not_rehearsed(
            "this code fills the new column in new rows, but the history does not show how it was filled in existing rows",
            "give --against a git revision, in a clone that has the commit before that column",
        )
        .at(at),
        None => outcome.clone(),
    };
    let Some(history) = History::find(&switch, &late, merged) else { return unsettled };
    let Some(then) = history.earlier.migrator() else { return unsettled };
    let Ok(builder) = Command::new(then.files, then.settings) else { return unsettled };
    let (builder, since) = (builder.beside(branch), then.until(merged));
    let step = Migrated {
        files: &since.new,
        snapshot: merged.snapshot,
        at: &merged.settings.command.span,
    };
    let trace = Trace::of_commands(dialect, std::slice::from_ref(then.snapshot), Some(step), new);
    let mut first = run(&trace, &builder, &[base, branch], Some(&history), &Focus::All).await;
    super::add_note(&mut first, history.note());
    match (&first, history.observed(question)) {
        (Outcome::NotRehearsed { .. }, _) => unsettled,
        (Outcome::Equal { .. }, None) => outcome,
        (Outcome::Equal { .. }, Some(Early { rest: Some(focus), .. })) if differs => {
            match run(&late, base, &[branch], None, &focus).await {
                Outcome::Equal { .. } => first,
                other => other,
            }
        }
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
        let (is_new, mut before) = (step >= self.trace.applied, Vec::new());
        if is_new && tools.migrations.must_run {
            before = contents(stage).await.map_err(failure)?;
        }
        let ran = stage.session.migrate(tools.runs[place]).await;
        // A program's message may hold a seed's personal data anywhere, and not only in quotes.
        let is_personal = stage.seeded
            && self.question.new.project.model.own().any(|it| it.contract.has_personal_data());
        let hidden = format!(
            "the `migrate` command fails, and its message may show the rows of {SEEDS_FILE}"
        );
        ran.map_err(|failed| failure(Refusal::new(if is_personal { hidden } else { failed.why })))?;
        if let Some(history) = tools.history.filter(|_| !is_new) {
            history.observe(&mut stage.session).await.map_err(failure)?;
        }
        // A table that can no longer be read has changed.
        if !before.is_empty()
            && let Ok(after) = contents(stage).await
        {
            let is_same = Vec::from_iter(before.iter().zip(&after).map(|(was, now)| was == now));
            let mut tables = stage.loaded.rows.iter().zip(&is_same);
            stage.idle = match tables
                .all(|(rows, is_same)| *is_same || rows.iter().all(|row| !row.is_made_up))
            {
                true if is_same.contains(&false) => Some(Idle::OnRows),
                true => Some(Idle::Wholly),
                false => None,
            };
        }
        Ok(())
    }

    /// Why equal events say nothing of the new migrations, if so.
    pub(super) fn not_reached(&self, stage: &Stage) -> Option<Outcome> {
        let files = &self.tools?.migrations.new;
        if stage.idle? == Idle::Wholly {
            let why = "the `migrate` command changed nothing in the base's database, so the new migration has not run there";
            let help = "check that the tool finds the migration, and that the base's command loads no code from the work tree";
            return Some(Outcome::not_rehearsed(why, help).at(&self.trace.steps.last()?.at));
        }
        let relations = &self.question.old.mapping.query.relations;
        let line = files.iter().find_map(|script| {
            let reading = program::read(script, stage.session.dialect);
            let is_named = relations.iter().any(|it| reading.names_table(&it.table.name));
            program::line_that_writes(script).filter(|_| is_named)
        })?;
        let help = format!("add such a row to {SEEDS_FILE}, beside eventpact.yaml");
        Some(Outcome::not_rehearsed("this code writes none of the rows", help).at(&line))
    }

    /// What a rehearsal of a program has not shown.
    pub(super) fn caveat(&self) -> Option<String> {
        self.tools?.migrations.new.iter().any(|script| !script.name.ends_with(".sql")).then(|| {
            format!("the made-up rows include the constants in the new migrations, but which branches of the migration code they reach is not known; add rows to {SEEDS_FILE} to cover more")
        })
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

/// The rows of each table, and last the schema. A migration tool notes each migration that it runs in a table of its own.
async fn contents(stage: &mut Stage) -> Result<Vec<Vec<String>>, Refusal> {
    let (session, mut contents) = (&mut stage.session, Vec::new());
    let all = if session.dialect == Dialect::Postgres { "(t.*)::text" } else { "*" };
    for table in &stage.loaded.schema.tables {
        let rows =
            session.rows(format!("SELECT {all} FROM {} t", session.table(&table.name))).await?;
        let mut rows = Vec::from_iter(rows.iter().map(|row| format!("{row:?}")));
        rows.sort();
        contents.push(rows);
    }
    contents.push(Vec::from_iter(snapshot::take(session).await?));
    Ok(contents)
}
