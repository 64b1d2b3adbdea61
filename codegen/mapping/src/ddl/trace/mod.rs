//! Follows a history of scripts statement by statement: how to run each, what it can write, and what it tests.
//!
//! It errs on the side of writing. A statement that is said to write nothing is never rehearsed.

mod change;
mod clauses;
mod commands;
mod hooks;
mod lexemes;
mod names;
pub mod program;
mod runnable;
mod term;
mod writes;

pub use change::{Change, Edit};
pub use clauses::{Clause, Probe, Role};
pub use commands::Migrated;
pub use runnable::{Run, Step, steps};
pub use term::Term;

use super::catalog::Field;
use super::read::cursor::Cursor;
use super::read::split::Statement;
use super::read::tokens;
use super::{Replay, Script};
use eventpact_model::database::Dialect;
use eventpact_model::database::lineage::{ColumnId, Lineage, Names, TableId, Writes};
use eventpact_model::plan::Mapping;
use hooks::Hooks;
use names::{Piece, Scope};
use std::collections::{BTreeMap, BTreeSet};
use writes::{Columns, Reach};

/// Of a statement with rows, only this much is read.
const ROWS_BYTES: usize = 1 << 16;

pub struct Trace {
    pub steps: Vec<Step>,
    /// The number of the first new step.
    pub applied: usize,
    /// Before the first step that has its facts.
    pub start: Names,
    /// Before the first new step.
    pub base: Names,
    pub end: Names,
    /// What MySQL's DDL calls the database that holds the tables.
    pub home: Option<String>,
    /// The steps of each `migrate` command. The last stands for the command, and the others are the SQL in its files,
    /// which only the command runs.
    pub commands: Vec<std::ops::Range<usize>>,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub writes: Writes,
    /// Those that it, its routines and its triggers name.
    pub tables: BTreeSet<TableId>,
    pub columns: BTreeMap<ColumnId, TableId>,
    pub clauses: Vec<Clause>,
    /// It reads rows to decide what to write, and the engine says how many it wrote.
    pub counts_rows: bool,
    /// Those that it makes or alters, or writes a column of.
    pub changed: BTreeSet<TableId>,
}

impl Facts {
    /// Whether it can write or alter one of these tables.
    pub fn reaches(&self, tables: &BTreeSet<TableId>) -> bool {
        self.writes.anything
            || !self.writes.tables.is_disjoint(tables)
            || !self.changed.is_disjoint(tables)
    }
}

impl Trace {
    /// Steps have their facts from number `from` on, and the new ones always do.
    pub fn new(dialect: Dialect, applied: &[Script], new: &[Script], from: Option<usize>) -> Self {
        let mut replay = Replay::new(dialect);
        let mut tracer = Tracer { from, ..Tracer::default() };
        applied.iter().for_each(|script| tracer.follow(&mut replay, script));
        let (count, base) = (tracer.steps.len(), replay.names());
        tracer.from = Some(from.map_or(count, |from| from.min(count)));
        new.iter().for_each(|script| tracer.follow(&mut replay, script));
        let start = tracer.start.unwrap_or_else(|| base.clone());
        Self {
            steps: tracer.steps,
            applied: count,
            start,
            base,
            end: replay.names(),
            home: replay.home_database(),
            commands: Vec::new(),
        }
    }

    pub fn new_steps(&self) -> &[Step] {
        &self.steps[self.applied..]
    }

    /// The tables that two mappings read, before and after the new steps, and those from which steps fill them.
    pub fn tables_under(&self, old: &Mapping, new: &Mapping) -> BTreeSet<TableId> {
        let read =
            [(old, &self.base), (new, &self.end)].into_iter().flat_map(|(mapping, names)| {
                mapping
                    .query
                    .relations
                    .iter()
                    .filter_map(|relation| names.table(&relation.table.id()))
            });
        let mut tables: BTreeSet<_> = read.collect();
        for step in self.steps.iter().rev() {
            if step.facts.reaches(&tables) {
                tables.extend(&step.facts.tables);
            }
        }
        tables
    }

    pub fn lineage(&self) -> Lineage {
        let writing = self.new_steps().iter().filter(|step| !step.facts.writes.is_empty());
        Lineage {
            before: self.base.clone(),
            after: self.end.clone(),
            writes: writing.map(|step| (step.at.clone(), step.facts.writes.clone())).collect(),
        }
    }
}

#[derive(Default)]
pub(super) struct Tracer {
    steps: Vec<Step>,
    from: Option<usize>,
    start: Option<Names>,
    /// Counts the scripts.
    script: usize,
    outbox: std::ops::Range<usize>,
    hooks: Hooks,
    /// Of the table that the current statement alters.
    altered: Columns,
    /// The current statement, if it makes or alters a table.
    definition: Option<Piece>,
}

impl Tracer {
    fn follow(&mut self, replay: &mut Replay, script: &Script) {
        self.script += usize::from(!script.continues);
        self.outbox = script.outbox();
        replay.script(script, Some(self));
    }

    fn is_detailed(&mut self, replay: &Replay) -> bool {
        let is_detailed = self.from.is_some_and(|from| self.steps.len() >= from);
        if is_detailed {
            self.start.get_or_insert_with(|| replay.names());
        }
        is_detailed
    }

    /// Names are looked up before the statement is replayed.
    pub(super) fn before(&mut self, replay: &mut Replay, script: &Script, statement: &Statement) {
        let (catalog, dialect) = (&replay.catalog, replay.catalog.dialect);
        let is_outbox = self.outbox.contains(&statement.range.start);
        let mut step = Step::new(script, statement, is_outbox, dialect);
        step.script = self.script;
        let is_detailed = self.is_detailed(replay);
        self.altered.clear();
        if !is_outbox && (is_detailed || Hooks::may_change(statement)) {
            let mut range = statement.range.clone();
            if statement.starts(&["INSERT"]) {
                range.end =
                    script.file.text.floor_char_boundary(range.end.min(range.start + ROWS_BYTES));
            }
            let start = Statement { range, masks: statement.masks.clone(), ..Default::default() };
            let tokens = tokens::tokenize(&script.file.text, &start, dialect);
            let cursor = Cursor { tokens: &tokens, dialect };
            let own = Piece::all(&script.file.text, cursor);
            if is_detailed {
                let mut reach = Reach::new(catalog, &self.hooks);
                reach.statement(cursor, statement, &own);
                self.altered = reach.altered(cursor);
                step.facts.counts_rows = writes::counts_rows(cursor);
                let defines_code =
                    statement.is_routine() || cursor.sees("CREATE VIEW|CREATE OR REPLACE VIEW");
                let (writes, code) = reach.finish();
                let pieces = own.iter().filter(|_| !defines_code).map(|piece| (piece, None));
                for (piece, table) in pieces.chain(code) {
                    let scope = Scope::new(catalog, piece, table);
                    step.facts.tables.extend(scope.tables());
                    step.facts.columns.extend(scope.columns());
                    step.facts.clauses.extend(clauses::of(&scope, &self.hooks));
                }
                if cursor.sees("CREATE TABLE|ALTER TABLE") {
                    step.facts.clauses.retain(|clause| clause.role != Role::Check);
                    self.definition = Piece::all(&script.file.text, cursor).pop();
                }
                step.facts.writes = writes;
            }
            self.hooks.learn(catalog, cursor, own);
        }
        replay.catalog.step = self.steps.len();
        self.steps.push(step);
    }

    pub(super) fn after(&mut self, replay: &Replay) {
        let Some(step) = self.steps.last_mut() else { return };
        if self.start.is_none() {
            return;
        }
        let (catalog, facts) = (&replay.catalog, &mut step.facts);
        writes::retyped(catalog, &self.altered, facts);
        facts.changed.extend(&replay.subjects);
        if !facts.writes.columns.is_empty() {
            let is_written = |field: &Field| facts.writes.columns.contains(&field.id);
            let written = catalog.tables().filter(|(_, table)| table.fields.iter().any(is_written));
            facts.changed.extend(Vec::from_iter(written.map(|(id, _)| id)));
        }
        // A constraint names columns that the statement itself has just made.
        if let Some(definition) = self.definition.take() {
            let scope = Scope::new(catalog, &definition, None);
            let checks =
                clauses::of(&scope, &self.hooks).into_iter().filter(|it| it.role == Role::Check);
            facts.clauses.extend(checks);
        }
    }

    /// A migration in another language, which can write whatever it names.
    pub(super) fn program(&mut self, replay: &Replay, script: &Script) {
        let mut step = Step::program(script, replay.catalog.dialect);
        step.script = self.script;
        if self.is_detailed(replay) {
            let mut reach = Reach::new(&replay.catalog, &self.hooks);
            reach.named_in(&script.file.text.to_lowercase());
            step.facts.writes = reach.finish().0;
        }
        self.steps.push(step);
    }
}
