//! Runs a history's statements as a migration tool would, and notes which of their conditions the rows meet.

use crate::scratch::{Refusal, Session};
use eventpact_mapping::ddl::trace::{Run, Step, Trace};
use eventpact_model::database::Dialect;
use eventpact_model::database::history::mentions;
use eventpact_model::database::lineage::TableId;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Of rows in the base's scripts. Reference data fits, and the rest of a full dump is not needed.
const ROWS_BYTES: usize = 4 << 20;

pub struct Runner<'a> {
    trace: &'a Trace,
    runs: Vec<Run>,
    /// A statement that fails is left out, unless it concerns one of these.
    tables: &'a BTreeSet<TableId>,
    names: BTreeSet<&'a str>,
    /// The first step that meets made-up rows.
    loaded_at: usize,
}

#[derive(Default)]
pub struct Log {
    /// By the text of a probe and its step: whether it was true of a row, and not true of a row.
    pub probes: BTreeMap<(usize, String), [bool; 2]>,
    /// How many rows each step wrote.
    pub written: BTreeMap<usize, u64>,
    pub left_out: BTreeMap<usize, String>,
}

#[derive(Debug)]
pub struct Failure {
    pub step: usize,
    pub refusal: Refusal,
}

impl<'a> Runner<'a> {
    pub fn new(
        trace: &'a Trace,
        tables: &'a BTreeSet<TableId>,
        loaded_at: usize,
        outbox: &str,
    ) -> Self {
        let mut size = 0;
        let run = |(number, step): (usize, &Step)| {
            let is_dumped = number < loaded_at && step.is_rows();
            size += if is_dumped { step.text().len() } else { 0 };
            let is_commanded = trace.commands.iter().any(|steps| steps.contains(&number));
            if is_commanded || is_dumped && size > ROWS_BYTES {
                Run::Skip
            } else {
                step.run(trace.home.as_deref(), outbox)
            }
        };
        let runs = trace.steps.iter().enumerate().map(run).collect();
        let named = [&trace.start, &trace.base, &trace.end].into_iter().flat_map(|names| &names.0);
        let names = named
            .filter(|(_, table)| tables.contains(&table.id))
            .map(|(name, _)| &*name.name)
            .collect();
        Self { trace, runs, tables, names, loaded_at }
    }

    pub fn needs_replica_role(&self) -> bool {
        self.runs
            .iter()
            .any(|run| matches!(run, Run::Sql(sql) if sql.contains("session_replication_role")))
    }

    pub async fn run(
        &self,
        session: &mut Session,
        steps: Range<usize>,
        log: &mut Log,
    ) -> Result<(), Failure> {
        let mut start = steps.start;
        for script in self.trace.steps[steps].chunk_by(|a, b| a.script == b.script) {
            let steps = start..start + script.len();
            start = steps.end;
            let first = steps.start;
            let lost = |refusal| Failure { step: first, refusal };
            let mut in_transaction = Ok(());
            if session.dialect == Dialect::Postgres {
                in_transaction = self.as_one(session, steps.clone(), log).await;
                match &in_transaction {
                    Ok(()) => continue,
                    Err(failure) if failure.refusal.is_fatal => return in_transaction,
                    Err(_) => _ = session.execute("ROLLBACK").await.map_err(lost)?,
                }
            }
            // Some statements refuse a transaction, and some may be left out.
            let alone = self.each(session, steps, false, log).await;
            session.execute(reset(session.dialect)).await.map_err(lost)?;
            if let Err(failure) = alone {
                return Err(in_transaction
                    .err()
                    .filter(|it| it.step > failure.step)
                    .unwrap_or(failure));
            }
        }
        Ok(())
    }

    async fn as_one(
        &self,
        session: &mut Session,
        steps: Range<usize>,
        log: &mut Log,
    ) -> Result<(), Failure> {
        let (first, last) = (steps.start, steps.end - 1);
        let plain =
            self.runs[steps.clone()].iter().filter(|run| **run != Run::Skip).map(|run| match run {
                Run::Sql(sql) => Some(&**sql),
                _ => None,
            });
        let end = format!("COMMIT; {}", reset(session.dialect));
        let failed = |step| move |refusal| Failure { step, refusal };
        if let Some(all) = plain.collect::<Option<Vec<_>>>().filter(|_| last < self.loaded_at) {
            let script = format!("BEGIN;\n{}\n;{end}", all.join("\n;"));
            return session.execute(script).await.map(drop).map_err(failed(first));
        }
        session.execute("BEGIN").await.map_err(failed(first))?;
        self.each(session, steps, true, log).await?;
        session.execute(end).await.map(drop).map_err(failed(last))
    }

    async fn each(
        &self,
        session: &mut Session,
        steps: Range<usize>,
        in_transaction: bool,
        log: &mut Log,
    ) -> Result<(), Failure> {
        for number in steps {
            let step = &self.trace.steps[number];
            let failed = |refusal| Failure { step: number, refusal };
            if number >= self.loaded_at && step.facts.reaches(self.tables) {
                probe(session, number, step, in_transaction, log).await.map_err(failed)?;
            }
            match statement(session, step, &self.runs[number], in_transaction).await {
                Ok(rows) => _ = log.written.insert(number, rows),
                Err(refusal) if !in_transaction && !refusal.is_fatal && self.may_fail(number) => {
                    log.left_out.insert(number, refusal.message);
                }
                Err(refusal) => return Err(failed(refusal)),
            }
        }
        Ok(())
    }

    fn may_fail(&self, number: usize) -> bool {
        let step = &self.trace.steps[number];
        let text = step.text().to_lowercase();
        let words = Vec::from_iter(text.split_whitespace().take(4));
        let is_named = self.names.iter().any(|name| mentions(&text, name));
        match &words[..] {
            ["set", ..] => number < self.loaded_at,
            _ if number >= self.loaded_at => !is_named && !step.facts.reaches(self.tables),
            ["create", ..] if words.contains(&"view") || words.get(1) == Some(&"index") => true,
            ["create" | "alter" | "drop" | "do" | "rename", ..] => !is_named,
            _ => true,
        }
    }
}

/// Each script may run in a session of its own.
fn reset(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Postgres => "RESET ALL; DISCARD TEMP",
        Dialect::Mysql | Dialect::Mariadb => {
            "SET foreign_key_checks = 1, unique_checks = 1, sql_mode = DEFAULT, time_zone = '+00:00'; SET NAMES utf8mb4"
        }
        Dialect::Sqlite => "PRAGMA foreign_keys = ON; PRAGMA legacy_alter_table = OFF",
    }
}

async fn probe(
    session: &mut Session,
    number: usize,
    step: &Step,
    in_transaction: bool,
    log: &mut Log,
) -> Result<(), Refusal> {
    for probe in step.facts.clauses.iter().flat_map(|clause| &clause.probes) {
        let sql = if in_transaction {
            format!("SAVEPOINT probe; {}", probe.sql)
        } else {
            probe.sql.clone()
        };
        match session.rows(sql).await {
            Ok(rows) => {
                let sides =
                    [0, 1].map(|side| rows.first().is_some_and(|row| row[side].string() == "1"));
                log.probes.insert((number, probe.sql.clone()), sides);
            }
            Err(refusal) if refusal.is_fatal => return Err(refusal),
            // It uses a variable, or a table that its statement makes.
            Err(_) if in_transaction => _ = session.execute("ROLLBACK TO probe").await?,
            Err(_) => {}
        }
    }
    Ok(())
}

/// Runs one statement, and returns how many rows it wrote.
pub async fn statement(
    session: &mut Session,
    step: &Step,
    run: &Run,
    in_transaction: bool,
) -> Result<u64, Refusal> {
    let sql = match run {
        Run::Skip => return Ok(0),
        Run::Never(why) => return Err(Refusal::new(*why)),
        Run::Sql(sql) => sql,
        Run::Generator(query) => {
            let rows = session.rows(query).await?;
            return session
                .execute(
                    Vec::from_iter(rows.iter().flatten().filter_map(|it| it.text())).join("\n;"),
                )
                .await;
        }
    };
    if let Some(other) = session.other_database(sql) {
        return Err(Refusal::new(format!("it names the database `{other}`")));
    }
    match session.execute(sql).await {
        Err(refusal) if refusal.is_fatal || in_transaction => Err(refusal),
        // Foreign keys are off by default, and a table that others refer to can be rebuilt only so.
        Err(_)
            if session.dialect == Dialect::Sqlite && !step.facts.counts_rows && !step.is_rows() =>
        {
            session.execute(format!("PRAGMA foreign_keys = OFF; {sql}")).await
        }
        Err(refusal) => session.elevate(sql, refusal).await,
        written => written,
    }
}

/// Runs a file of the user's whole or not at all. A failure names its statement.
pub async fn file<'s>(
    session: &mut Session,
    steps: &'s [Step],
    home: Option<&str>,
    outbox: &str,
) -> Result<(), (Option<&'s Step>, Refusal)> {
    session.execute("BEGIN").await.map_err(|refusal| (None, refusal))?;
    let mut outcome = Ok(());
    for step in steps {
        if let Err(refusal) = statement(session, step, &step.run(home, outbox), true).await {
            outcome = Err((Some(step), refusal));
            break;
        }
    }
    if outcome.is_ok() {
        outcome =
            session.execute("COMMIT").await.map(drop).map_err(|refusal| (steps.last(), refusal));
    }
    if outcome.is_err() {
        session.execute("ROLLBACK").await.ok();
    }
    session.execute(reset(session.dialect)).await.ok();
    outcome
}
