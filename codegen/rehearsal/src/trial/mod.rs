//! Rehearses one contract: loads rows, keeps each key's event, runs the migration, and compares.

mod blame;
pub mod commands;
pub mod compare;
mod coverage;
mod documents;
mod early;
mod functions;
mod history;
mod limits;
mod probes;
mod terms;
mod totals;
mod wishes;
mod witness;

use crate::events::{self, Events};
use crate::rows::{self, Limits, Loaded, Schema};
use crate::scratch::{Refusal, Server, Session};
use crate::script::{self, Failure, Log, Runner};
use compare::{Comparison, Focus};
use eventpact_check::mapping::{Difference, Outcome};
use eventpact_mapping::ddl::trace::{Trace, steps};
use eventpact_model::database::lineage::{ColumnId, Names, TableId};
use eventpact_model::diagnostic::{RowWitness, Span};
use eventpact_model::plan::Mapping;
use eventpact_project::{Question, Rehearsal, SEEDS_FILE};
use std::collections::{BTreeMap, BTreeSet};

/// Columns by identity, each with its table.
type Columns = BTreeMap<ColumnId, TableId>;

struct Trial<'a> {
    rehearsal: &'a Rehearsal<'a>,
    question: &'a Question<'a>,
    trace: &'a Trace,
    runner: Runner<'a>,
    /// Those that get rows.
    tables: &'a BTreeSet<TableId>,
    /// The first step that meets the rows.
    loaded_at: usize,
    /// The columns whose values can reach an event, and the steps that write them.
    flow: Columns,
    decisive: Vec<usize>,
    /// `None` where the steps are SQL that is run here.
    tools: Option<commands::Tools<'a>>,
}

/// A database with its rows, before any step has met them.
struct Stage {
    session: Session,
    loaded: Loaded,
    log: Log,
    seeded: bool,
    idle: Option<commands::Idle>,
}

/// Why an attempt gave no verdict.
enum Stop {
    /// A step failed on the rows.
    Rows(Failure, Box<Loaded>),
    Other(Outcome),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Other(Outcome::not_rehearsed(
            format!("the scratch database failed: {refusal}"),
            "run it again, or on another server",
        ))
    }
}

pub async fn answer(
    server: &mut Server,
    rehearsal: &Rehearsal<'_>,
    question: &Question<'_>,
) -> Outcome {
    let dialect = question.new.mapping.query.root().table.dialect;
    let trace = |from| Trace::new(dialect, rehearsal.applied, rehearsal.new, from);
    let late = trace(None);
    let mut run = async |trace: &Trace, loaded_at, focus: &Focus| {
        let tables = trace.tables_under(question.old.mapping, question.new.mapping);
        Trial::new(rehearsal, question, trace, &tables, loaded_at).run(server, focus).await
    };
    let Some(early) = early::find(question, &late, || trace(Some(0))) else {
        return run(&late, late.applied, &Focus::All).await;
    };
    let mut outcome = run(&trace(Some(early.at)), early.at, &Focus::All).await;
    let (at, copied) = (&late.steps[early.at].name, &early.copied);
    let note = format!(
        "the rows were loaded before {at}, which fills {copied}; later writes must keep that copy right"
    );
    add_note(&mut outcome, note);
    match (&outcome, &early.rest) {
        (Outcome::Equal { .. }, Some(focus)) => match run(&late, late.applied, focus).await {
            Outcome::Equal { .. } => outcome,
            other => other,
        },
        _ => outcome,
    }
}

fn add_note(outcome: &mut Outcome, note: String) {
    match outcome {
        Outcome::Different(difference) => difference.notes.push(note),
        Outcome::Equal { notes, .. } => notes.push(note),
        _ => {}
    }
}

/// The columns that a mapping reads.
fn reads(mapping: &Mapping, names: &Names) -> Columns {
    let of = |relation: &eventpact_model::plan::Relation| {
        let table = relation.table.id();
        Vec::from_iter(
            relation
                .reads
                .iter()
                .filter_map(|name| Some((names.column(&table, name)?.id, names.table(&table)?))),
        )
    };
    mapping.query.relations.iter().flat_map(of).collect()
}

/// Follows columns back through the steps. Returns all that they are made from, and the steps that write them.
fn follow(trace: &Trace, mut columns: Columns, from: usize) -> (Columns, Vec<usize>) {
    let mut writers = Vec::new();
    for (number, step) in trace.steps.iter().enumerate().skip(from).rev() {
        if columns.iter().any(|(column, table)| step.facts.writes.covers(*table, *column)) {
            columns.extend(&step.facts.columns);
            writers.insert(0, number);
        }
    }
    (columns, writers)
}

impl<'a> Trial<'a> {
    fn new(
        rehearsal: &'a Rehearsal,
        question: &'a Question,
        trace: &'a Trace,
        tables: &'a BTreeSet<TableId>,
        loaded_at: usize,
    ) -> Self {
        let mut read = reads(question.old.mapping, &trace.base);
        read.extend(reads(question.new.mapping, &trace.end));
        let (flow, decisive) = follow(trace, read, loaded_at);
        let runner =
            Runner::new(trace, tables, loaded_at, question.old.project.model.settings.outbox());
        Self { rehearsal, question, trace, runner, tables, loaded_at, flow, decisive, tools: None }
    }

    fn place(&self, step: usize) -> &Span {
        &self.trace.steps[step].at
    }

    async fn run(&self, server: &mut Server, focus: &Focus) -> Outcome {
        if self.runner.needs_replica_role() {
            server.allow_replica_role().await;
        }
        let mut search = limits::Search::default();
        loop {
            match self.attempt(server, &search.limits, focus).await {
                Err(Stop::Other(outcome)) => return search.emptied.unwrap_or(outcome),
                Ok(outcome) => return outcome,
                Err(Stop::Rows(failure, loaded)) => {
                    if let Err(outcome) = search.get_past(self, server, &failure, &loaded).await {
                        return outcome;
                    }
                }
            }
        }
    }

    /// A database with the tables that get the rows.
    async fn tables(&self, server: &mut Server) -> Result<(Session, Log), Stop> {
        if let Some(tools) = self.tools {
            return Ok((self.build(server, tools.builder).await?, Log::default()));
        }
        let no_database = |error: anyhow::Error| {
            let dialect = self.question.new.mapping.query.root().table.dialect;
            Stop::Other(Outcome::not_rehearsed(
                format!("{error:#}"),
                crate::how_to_get_a_server(dialect),
            ))
        };
        let (mut session, mut log) = (server.fresh().await.map_err(no_database)?, Log::default());
        if let Err(Failure { step, refusal }) =
            self.runner.run(&mut session, 0..self.loaded_at, &mut log).await
        {
            let mut why = format!("the base's DDL fails on the scratch server: {refusal}");
            why.extend(log.left_out.values().next().map(|first| format!("; before that: {first}")));
            let help = "use a scratch server with the version and the extensions of the real one";
            return Err(Stop::Other(Outcome::not_rehearsed(why, help).at(self.place(step))));
        }
        Ok((session, log))
    }

    async fn stage(&self, server: &mut Server, limits: &Limits) -> Result<Stage, Stop> {
        let (mut session, log) = self.tables(server).await?;
        let seeded = self.seed(&mut session).await?;
        let mut schema = Schema::read(&mut session).await?;
        let wishes = wishes::of(self, &mut schema);
        let loaded = rows::load(&mut session, schema, wishes, limits).await?;
        Ok(Stage { session, loaded, log, seeded, idle: None })
    }

    /// The branch may have rewritten its seeds for the new tables, and then the base's are the ones that fit.
    async fn seed(&self, session: &mut Session) -> Result<bool, Stop> {
        let (outbox, mut first) = (self.question.old.project.model.settings.outbox(), None);
        for seeds in &self.rehearsal.seeds {
            let steps = steps(seeds, session.dialect);
            let Err((step, refusal)) =
                script::file(session, &steps, self.trace.home.as_deref(), outbox).await
            else {
                return Ok(true);
            };
            let why = format!(
                "{SEEDS_FILE} does not fit the base's tables: {}",
                self.discreet(&refusal.message, true)
            );
            let outcome = Outcome::not_rehearsed(
                why,
                "write its rows for the tables as they are before this change",
            );
            first.get_or_insert(
                step.into_iter().fold(outcome, |outcome, step| outcome.at(&step.at)),
            );
        }
        // Seeds are not written for tables as they were some merges ago.
        first
            .filter(|_| self.loaded_at == self.trace.applied)
            .map_or(Ok(false), |outcome| Err(Stop::Other(outcome)))
    }

    /// A server's message, without what it quotes if that may be personal data.
    fn discreet(&self, message: &str, has_own_rows: bool) -> String {
        let is_personal = has_own_rows
            && self.question.new.project.model.own().any(|it| it.contract.has_personal_data());
        if is_personal { compare::without_quotes(message) } else { message.into() }
    }

    async fn advance(
        &self,
        mut stage: Stage,
        steps: std::ops::Range<usize>,
    ) -> Result<Stage, Stop> {
        let ran = async {
            let mut start = steps.start;
            let commands = self.trace.commands.iter().map(|own| own.end);
            for end in commands.filter(|end| steps.contains(&(end - 1))) {
                self.runner.run(&mut stage.session, start..end, &mut stage.log).await?;
                self.migrate(&mut stage, end - 1).await?;
                start = end;
            }
            self.runner.run(&mut stage.session, start..steps.end, &mut stage.log).await
        };
        match ran.await {
            Ok(()) => Ok(stage),
            Err(failure) if failure.refusal.is_fatal => Err(failure.refusal.into()),
            Err(failure) => Err(Stop::Rows(failure, stage.loaded.into())),
        }
    }

    async fn attempt(
        &self,
        server: &mut Server,
        limits: &Limits,
        focus: &Focus,
    ) -> Result<Outcome, Stop> {
        let (Question { old, new, .. }, trace) = (self.question, self.trace);
        let stage = self.stage(server, limits).await?;
        let mut stage = self.advance(stage, self.loaded_at..trace.applied).await?;
        let before = events::of(&mut stage.session, *old).await.map_err(|refusal| {
            let why = format!("the base's mapping does not run on the base's tables: {refusal}");
            Stop::Other(Outcome::not_rehearsed(why, "fix the base first, in a separate change"))
        })?;
        let mut tests = coverage::of_mapping(self, &mut stage.session, true).await?;
        let mut stage = self.advance(stage, trace.applied..trace.steps.len()).await?;
        let not_reached = self.not_reached(&stage);
        if let Some(outcome) =
            not_reached.clone().filter(|_| stage.idle == Some(commands::Idle::Wholly))
        {
            return Ok(outcome);
        }
        let after = match events::of(&mut stage.session, *new).await {
            Err(refusal) if !refusal.is_fatal => return Ok(self.broken(&stage, &before, &refusal)),
            after => after?,
        };
        let comparison = Comparison::new(self.question, &before, &after, focus);
        let mut notes = self.notes(&stage, limits);
        let Some(smallest) = comparison
            .smallest(|key| witness::is_made_up(self, &stage.loaded, &before, &after, key))
        else {
            not_reached.map_or(Ok(()), |outcome| Err(Stop::Other(outcome)))?;
            tests.extend(coverage::of_mapping(self, &mut stage.session, false).await?);
            let conditions =
                coverage::judge(self, &stage, &before, &tests, focus).map_err(Stop::Other)?;
            functions::doubt(self, &stage).map_or(Ok(()), |outcome| Err(Stop::Other(outcome)))?;
            let (rows, tables) = (
                stage.loaded.rows.iter().map(Vec::len),
                stage.loaded.rows.iter().filter(|it| !it.is_empty()),
            );
            let mut covered = format!(
                "{} events from {} rows in {}",
                comparison.compared,
                rows.sum::<usize>(),
                counted(tables.count(), "table")
            );
            covered.extend(
                (conditions > 0)
                    .then(|| format!(", on both sides of {}", counted(conditions, "condition"))),
            );
            notes.extend(stage.seeded.then(|| format!("the rows include those of {SEEDS_FILE}")));
            notes.extend(self.caveat());
            stage.session.close().await;
            return Ok(Outcome::Equal { covered, notes });
        };
        let mut witness = witness::of(self, &stage.loaded, (&before, &after), smallest);
        stage.session.close().await;
        let blame = match self.tools {
            Some(tools) => {
                self.line_about(tools, smallest.differences.first().map(|(path, _)| path))
            }
            None => {
                let blame = blame::find(self, server, limits, &before, smallest).await;
                witness.statement = blame.map(|step| self.statement(step));
                notes.extend(blame.and_then(|step| blame::note(self, step)));
                blame.map(|step| self.place(step).clone())
            }
        };
        let (summary, fields) = (comparison.summary(), comparison.fields());
        Ok(Outcome::Different(Difference { summary, fields, witness, blame, notes }.into()))
    }

    /// Its first line, which a report shows anyway.
    fn statement(&self, step: usize) -> String {
        self.place(step).text().into()
    }

    /// Procedural code has taken away something that the mapping reads.
    fn broken(&self, stage: &Stage, before: &Events, refusal: &Refusal) -> Outcome {
        let events = before.iter().filter(|(_, event)| event.value.is_ok());
        let changed =
            events.map(|(key, _)| compare::Changed { key: key.clone(), differences: Vec::new() });
        let smallest = changed
            .min_by_key(|it| !witness::is_made_up(self, &stage.loaded, before, before, &it.key));
        let witness =
            smallest.map(|it| witness::of(self, &stage.loaded, (before, &Events::new()), &it));
        let blame = self.decisive.last().copied();
        let statement = blame.filter(|_| self.tools.is_none()).map(|step| self.statement(step));
        let witness = RowWitness {
            error: Some(refusal.message.clone()),
            statement,
            ..witness.unwrap_or_default()
        };
        let (summary, blame) =
            ("the mapping no longer runs".into(), blame.map(|step| self.place(step).clone()));
        Outcome::Different(
            Difference { summary, fields: Vec::new(), witness, blame, notes: Vec::new() }.into(),
        )
    }

    fn notes(&self, stage: &Stage, limits: &Limits) -> Vec<String> {
        let mut notes = Vec::new();
        if !limits.banned.is_empty() {
            let traits =
                Vec::from_iter(limits.banned.iter().map(|it| it.described(&stage.loaded.schema)));
            notes.push(format!(
                "the migration fails on these rows, which were left out: {}",
                traits.join("; ")
            ));
        }
        if let Some((step, message)) = stage.log.left_out.first_key_value() {
            let (at, count) = (self.place(*step), counted(stage.log.left_out.len(), "statement"));
            let message = self.discreet(message, true);
            notes.push(format!(
                "{count} on other objects failed there, first at {}:{}: {message}",
                at.path(),
                at.line_and_column().0
            ));
        }
        notes
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
