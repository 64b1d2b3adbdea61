//! Replays DDL scripts to learn the tables without a database.
//!
//! A statement that it cannot follow is recorded with the tables that it may touch, so that no mapping trusts them.

mod alter;
mod catalog;
mod code;
mod columns;
mod create;
mod dispatch;
mod finish;
mod functions;
mod keys;
mod moments;
mod query;
mod read;
mod replication;
mod script;
pub mod trace;
mod uncertain;
mod user_types;
mod views;

pub use functions::{UNSEEN, declare, signature};
pub use moments::moments;
pub use script::{Script, Tool};

use catalog::{Catalog, Id, TEMPORARY};
use eventpact_model::database::history::mentions;
use eventpact_model::database::{Database, Dialect, Procedural, TableName, Unsupported};
use eventpact_model::diagnostic::{SourceFile, Span};
use read::cursor::{Cursor, Fault, FaultKind, Outcome};
use read::split::{Form, Splitter, Statement};
use read::tokens;
use script::Part;
use std::collections::{BTreeSet, HashMap};
use trace::Tracer;

/// Of a statement other than one with rows.
const STATEMENT_MB: usize = 4;
/// Past this the input is not DDL of this dialect, and the rest is not read.
const MOST_UNSUPPORTED: usize = 1000;
const INCLUDES: &str = "it runs another file; list that file in `database.ddl` instead";
const UNDOES: &str = "it follows a comment that reads like a down marker, but that the file's migration tool may not take for one";

pub fn replay(dialect: Dialect, scripts: &[Script]) -> Database {
    let mut replay = Replay::new(dialect);
    scripts.iter().for_each(|script| replay.script(script, None));
    replay.finish()
}

fn first_line(statement: &Span) -> Span {
    let (text, start) = (statement.text(), statement.range().start);
    let most = text.floor_char_boundary(200);
    let line = text[..most].find(['\n', '\r']).unwrap_or(most);
    statement.file().span(start..start + line)
}

struct Replay {
    catalog: Catalog,
    /// The first line of the current statement.
    at: Span,
    /// The tables that it is about, once that is known.
    subjects: Vec<Id>,
    /// It may be about any table.
    everywhere: bool,
    unsupported: Vec<OpenUnsupported>,
    procedural: Vec<Procedural>,
    routines: HashMap<String, String>,
    views: HashMap<Id, views::Definition>,
    functions: Vec<functions::Definition>,
    extensions: Vec<TableName>,
    /// Those that MySQL's `USE` has named.
    databases: BTreeSet<String>,
    /// What `SET LOCAL` hides until the transaction ends.
    outer_search_path: Option<Vec<String>>,
    uncommitted: bool,
    /// Present while a new migration's states are wanted.
    recorder: Option<moments::Recorder>,
}

/// An unsupported statement whose tables may yet be renamed or dropped.
struct OpenUnsupported {
    unread: Unsupported,
    tables: Vec<Id>,
    /// What it did not find. A table of that name that comes later was meant, and the order is wrong.
    missing: Option<String>,
}

impl Replay {
    fn new(dialect: Dialect) -> Self {
        Self {
            catalog: Catalog::new(dialect),
            at: SourceFile::new("", "").span(0..0),
            subjects: Vec::new(),
            everywhere: false,
            unsupported: Vec::new(),
            procedural: Vec::new(),
            routines: HashMap::new(),
            views: HashMap::new(),
            functions: Vec::new(),
            extensions: Vec::new(),
            databases: BTreeSet::new(),
            outer_search_path: None,
            uncommitted: false,
            recorder: None,
        }
    }

    /// A script may run in a session of its own, so it inherits no search path and leaves no temporary table.
    fn script(&mut self, script: &Script, mut tracer: Option<&mut Tracer>) {
        let (file, dialect) = (&script.file, self.catalog.dialect);
        if script.is_code {
            self.program(file);
            return tracer.into_iter().for_each(|tracer| tracer.program(self, script));
        }
        if dialect == Dialect::Postgres && !script.continues {
            self.set_search_path(["public".into()]);
        }
        (self.outer_search_path, self.uncommitted) = (None, false);
        let mut skipped = 0..script.skipped;
        let parts = script.parts(dialect);
        for (index, part) in parts.iter().enumerate() {
            self.recorder.iter_mut().for_each(|recorder| recorder.begin(script, &parts, index));
            if let Some(cause) = &part.refusal {
                let whole = file.span(part.range.clone());
                self.begin(&whole);
                self.everywhere = true;
                self.record_unsupported(Fault::new(cause), whole);
                continue;
            }
            for statement in Splitter::of(&file.text, part, dialect) {
                if self.unsupported.len() > MOST_UNSUPPORTED {
                    return;
                }
                if skipped.next().is_some() {
                    continue;
                }
                let whole = file.span(statement.range.clone());
                self.begin(&whole);
                tracer.iter_mut().for_each(|tracer| tracer.before(self, script, &statement));
                let outcome = match self.unsupported.len() {
                    MOST_UNSUPPORTED => self.anywhere(&format!(
                        "reading stopped after {MOST_UNSUPPORTED} statements that were not understood"
                    )),
                    _ => self.run(&statement, whole.text(), part),
                };
                if let Err(fault) = outcome {
                    self.record_unsupported(fault, whole);
                }
                tracer.iter_mut().for_each(|tracer| tracer.after(self));
                if let Some(mut recorder) = self.recorder.take() {
                    recorder.statement(self, &statement);
                    self.recorder = Some(recorder);
                }
            }
        }
        self.catalog
            .in_schema(TEMPORARY)
            .into_iter()
            .for_each(|id| self.catalog.drop(id, &self.at));
    }

    fn begin(&mut self, statement: &Span) {
        self.at = first_line(statement);
        (self.subjects, self.everywhere) = (Vec::new(), false);
    }

    fn run(&mut self, statement: &Statement, text: &str, part: &Part) -> Outcome {
        match statement.form {
            Form::Unclosed(what) => {
                return self.anywhere(&format!("a {what} in it is never closed"));
            }
            Form::Client => return self.client_line(text),
            Form::Sql | Form::Generator => {}
        }
        let start = &text[..text.floor_char_boundary(2)];
        if uncertain::placeholder(start, part.bare_placeholders) == Some(0) {
            return self.anywhere("a placeholder or a template decides what it does");
        }
        if statement.swallows {
            return Err(Fault::new("it runs into the next statement; a `;` is missing"));
        }
        let first = statement.head.first().map_or("", String::as_str);
        if dispatch::HARMLESS.split('|').any(|word| word == first) {
            return self.catalog_edit(statement, text);
        }
        if text.len() > STATEMENT_MB << 20 {
            return Err(Fault::new(format!("it is longer than the limit of {STATEMENT_MB} MB")));
        }
        let tokens = tokens::tokenize(&self.at.file().text, statement, self.catalog.dialect);
        let cursor = Cursor { tokens: &tokens, dialect: self.catalog.dialect };
        if statement.form == Form::Generator {
            self.ran_code(cursor);
            return Ok(());
        }
        self.require_known_target(cursor, part.bare_placeholders)?;
        match part.condition.as_deref().or(statement.undoes.then_some(UNDOES)) {
            Some(cause) => self.conditional(cursor, text, cause)?,
            None => self.statement(cursor)?,
        }
        self.require_known_names(cursor, text, part.bare_placeholders)
    }

    fn client_line(&mut self, line: &str) -> Outcome {
        match line.split_whitespace().next().unwrap_or_default() {
            "\\i" | "\\ir" | "\\include" | "\\include_relative" | ".read" => {
                self.anywhere(INCLUDES)
            }
            "\\." if self.catalog.dialect.is_mysql() => self.anywhere(INCLUDES),
            "\\if" => self.anywhere("psql decides which of the next statements run"),
            "\\c" | "\\connect" => {
                self.set_search_path(["public".into()]);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Some migrations write to the engine's own catalog, most often to remove an enum's label.
    fn catalog_edit(&mut self, statement: &Statement, text: &str) -> Outcome {
        let catalogs = [
            "PG_ENUM",
            "PG_ATTRIBUTE",
            "PG_CONSTRAINT",
            "PG_TYPE",
            "SQLITE_MASTER",
            "SQLITE_SCHEMA",
        ];
        let mut words = statement
            .head
            .iter()
            .map(String::as_str)
            .filter(|word| !["FROM", "INTO", "PG_CATALOG"].contains(word));
        match (words.next(), words.next()) {
            // That is how sqlite3 dumps a virtual table.
            (Some("INSERT"), _) if self.catalog.dialect == Dialect::Sqlite => Ok(()),
            (Some("INSERT" | "UPDATE" | "DELETE"), Some(table)) if catalogs.contains(&table) => {
                self.concern_types_in(&text.to_lowercase());
                Err(Fault::new("it edits the system catalog"))
            }
            _ => Ok(()),
        }
    }

    fn anywhere(&mut self, cause: &str) -> Outcome {
        self.everywhere = true;
        Err(Fault::new(cause))
    }

    fn record_unsupported(&mut self, fault: Fault, statement: Span) {
        let mut tables = std::mem::take(&mut self.subjects);
        // What is missing may be the work of code or of an unsupported statement. It stays missing, and
        // a mapping that needs it gets that explanation.
        let explained = match tables.first() {
            Some(&id) => {
                self.code_ran_since(id)
                    || self.unsupported.iter().any(|earlier| earlier.tables.contains(&id))
            }
            None => self
                .procedural
                .iter()
                .any(|code| fault.name.as_ref().is_some_and(|name| mentions(&code.code, name))),
        };
        let repeated = self.unsupported.iter().any(|earlier| {
            fault.at.is_none()
                && !tables.is_empty()
                && earlier.tables == tables
                && earlier.unread.cause == fault.cause
        });
        if repeated || (fault.kind == FaultKind::Missing && explained) {
            return;
        }
        if tables.is_empty() && !self.everywhere {
            let text = statement.text().to_lowercase();
            let named = |name: &str| match &fault.name {
                Some(missing) if missing.contains("${") => mentions(&missing.to_lowercase(), name),
                Some(missing) => missing.eq_ignore_ascii_case(name),
                None => mentions(&text, name),
            };
            tables.extend(
                self.catalog
                    .tables()
                    .filter(|(_, table)| named(&table.name.name))
                    .map(|(id, _)| id),
            );
        }
        let unread = Unsupported {
            at: self.at.clone(),
            detail: fault
                .at
                .filter(|range| range.start > statement.range().start)
                .map(|range| statement.file().span(range)),
            statement,
            tables: (!self.everywhere).then(Vec::new),
            cause: fault.cause,
        };
        self.unsupported.push(OpenUnsupported {
            unread,
            missing: fault.name.filter(|_| tables.is_empty()),
            tables,
        });
    }
}
