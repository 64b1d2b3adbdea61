//! The states through which new migrations take some tables, and which of those states other sessions can see.

use super::catalog::Id;
use super::read::cursor::Cursor;
use super::read::split::{Form, Splitter, Statement};
use super::read::tokens;
use super::script::Part;
use super::{Replay, Script, Tool};
use eventpact_model::database::replication::Moment;
use eventpact_model::database::{Dialect, TableName};
use std::collections::BTreeSet;

/// How sqlx, goose, dbmate, sql-migrate, Liquibase, tern and Atlas are told to open no transaction, in letters alone.
const NO_TRANSACTION: [&str; 4] = ["notransaction", "transactionfalse", "disabletx", "txmodenone"];

/// On PostgreSQL. The first is what `applied` leaves. Each has the named tables, and all that has been part of them.
pub fn moments(applied: &[Script], new: &[Script], tables: &[TableName]) -> Vec<Moment> {
    let mut replay = Replay::new(Dialect::Postgres);
    applied.iter().for_each(|script| replay.script(script, None));
    let watched = tables.iter().filter_map(|name| replay.catalog.holder(name)).collect();
    let mut recorder = Recorder { watched, ..Recorder::default() };
    recorder.record(&mut replay, BTreeSet::new());
    replay.recorder = Some(recorder);
    new.iter().for_each(|script| replay.script(script, None));
    let mut recorder = replay.recorder.unwrap_or_default();
    recorder.commit();
    recorder.moments
}

#[derive(Default)]
pub(super) struct Recorder {
    watched: BTreeSet<Id>,
    moments: Vec<Moment>,
    in_transaction: bool,
}

impl Recorder {
    /// A file is one transaction, and so is a changeset of Liquibase, unless it says otherwise or cannot be.
    pub fn begin(&mut self, script: &Script, parts: &[Part], index: usize) {
        let parts = match script.tool {
            Some(Tool::Liquibase) => &parts[index..=index],
            _ if index == 0 => parts,
            _ => return,
        };
        self.commit();
        let text = &script.file.text;
        // A marker stands ahead of the part that it is about, except for a changeset's.
        let start = if script.tool == Some(Tool::Liquibase) { parts[0].range.start } else { 0 };
        let end = parts.last().map_or(start, |part| part.range.end);
        let mut statements = parts
            .iter()
            .flat_map(|part| Splitter::of(text, part, Dialect::Postgres))
            .skip(script.skipped);
        self.in_transaction = !text[start..end].lines().any(forbids_transaction)
            && !statements.any(|it| refuses_transaction(&it, text));
    }

    /// After the statement has been replayed.
    pub fn statement(&mut self, replay: &mut Replay, statement: &Statement) {
        let text = &replay.at.file().text;
        match statement.head.first().map_or("", String::as_str) {
            "BEGIN" | "START" => self.in_transaction = true,
            "COMMIT" | "END" => {
                self.commit();
                self.in_transaction = statement.starts(&["COMMIT", "AND", "CHAIN"]);
            }
            "CREATE" | "ALTER" | "DROP" | "DO" => self.record(replay, BTreeSet::new()),
            "UPDATE" | "DELETE" | "MERGE" => {
                let tokens = tokens::tokenize(text, statement, Dialect::Postgres);
                let written =
                    written(replay, Cursor { tokens: &tokens, dialect: Dialect::Postgres });
                if !written.is_disjoint(&self.watched) {
                    self.record(replay, written);
                }
            }
            _ => {}
        }
    }

    fn record(&mut self, replay: &mut Replay, written: BTreeSet<Id>) {
        self.watched = self.watched.iter().flat_map(|id| replay.catalog.family(*id)).collect();
        self.moments.push(Moment {
            at: replay.at.clone(),
            tables: replay.tables_now(&self.watched),
            set: std::mem::take(&mut replay.catalog.identities_set),
            written,
            is_committed: !self.in_transaction,
        });
    }

    fn commit(&mut self) {
        self.moments.last_mut().into_iter().for_each(|last| last.is_committed = true);
    }
}

fn written(replay: &Replay, mut cursor: Cursor) -> BTreeSet<Id> {
    cursor.eat("UPDATE|DELETE FROM|MERGE INTO");
    let only = cursor.eat("ONLY");
    let target = cursor.qualified().and_then(|name| replay.catalog.require(&name)).ok();
    let reached = |id| if only { vec![id] } else { replay.catalog.family(id) };
    target.into_iter().flat_map(reached).collect()
}

fn forbids_transaction(line: &str) -> bool {
    let letters = || line.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    line.trim_start().starts_with("--") && NO_TRANSACTION.iter().any(|it| letters().contains(it))
}

/// PostgreSQL runs it in no transaction, so its file has none.
fn refuses_transaction(statement: &Statement, text: &str) -> bool {
    match statement.head.first().filter(|_| statement.form == Form::Sql).map(String::as_str) {
        Some("VACUUM") => true,
        Some("CREATE" | "ALTER" | "DROP" | "REINDEX") => {
            let tokens = tokens::tokenize(text, statement, Dialect::Postgres);
            Cursor { tokens: &tokens, dialect: Dialect::Postgres }.has("CONCURRENTLY")
        }
        _ => false,
    }
}
