//! What the DDL did on its way to the final tables. It explains why a table or a column is missing, or cannot be trusted.

use super::lookup::same_letters;
use super::{Database, Table, TableName};
use crate::diagnostic::{Diagnostic, Severity, Span, quoted};

const NEEDS_A_DATABASE: &str =
    "procedural migrations (`DO`, `CALL`, functions) cannot be replayed without a database";
const USE_A_DUMP: &str = "point `database.ddl` at a schema dump of the migrated database";

/// A name that a table or a column once had.
#[derive(Clone, Debug)]
pub struct Former<N> {
    pub name: N,
    /// What it is called at the end of the DDL, unless it was dropped.
    pub now: Option<N>,
    /// The statement that dropped it, or else the one that took the name away.
    pub at: Span,
}

/// A statement that runs code, which may have changed any table.
#[derive(Clone, Debug)]
pub struct Procedural {
    pub at: Span,
    /// Its text and that of the routine it calls, in lower case.
    pub code: String,
    /// The statements in that text which drop, rename or retype something.
    harmful: String,
}

/// A statement that may have changed tables, and was not replayed in full.
#[derive(Clone, Debug)]
pub struct Unsupported {
    pub statement: Span,
    /// Its first line.
    pub at: Span,
    /// Where reading it failed.
    pub detail: Option<Span>,
    /// The tables that it may touch, under their last names. `None` if that could be any.
    pub tables: Option<Vec<TableName>>,
    pub cause: String,
}

impl Unsupported {
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let message = match self.tables.as_deref() {
            Some([table]) => {
                format!("cannot tell what this does to table `{table}`: {}", self.cause)
            }
            _ => format!("cannot replay this statement: {}", self.cause),
        };
        Diagnostic::new(severity, "unreadable-ddl", message)
            .at(&self.at)
            .related(self.detail.as_ref(), "not understood from here")
            .help(format!("check the statement and `database.dialect`, or {USE_A_DUMP}"))
    }
}

impl Procedural {
    pub fn new(at: Span, code: String) -> Self {
        let harms = ["drop ", "rename ", " type ", "modify ", "change "];
        let harmful = code.split(';').filter_map(|part| {
            let part = &part[part.find("alter table").or(part.find("drop table"))?..];
            let rest = part.replace("drop default", "");
            harms.iter().any(|harm| rest.contains(harm)).then_some(part)
        });
        let harmful = harmful.collect::<Vec<_>>().join(";");
        // A statement that is put together at run time can take its table's name from anywhere in the code.
        let dynamic = !harmful.is_empty() && mentions(&code, "execute");
        Self { at, harmful: if dynamic { code.clone() } else { harmful }, code }
    }
}

impl Database {
    /// The statements that may have left `table` other than it is shown.
    pub fn unsupported_on<'a>(
        &'a self,
        table: &Table,
    ) -> impl Iterator<Item = &'a Unsupported> + use<'a> {
        let id = table.id();
        self.unsupported
            .iter()
            .filter(move |unread| unread.tables.as_ref().is_none_or(|own| own.contains(&id)))
    }

    /// Warnings about code that may have taken something from `table`, which no missing name would reveal.
    pub fn procedural_warnings(&self, table: &Table) -> Vec<Diagnostic> {
        let later = self.procedural[table.procedural_before..].iter();
        let warning = |code: &Procedural| {
            let message =
                format!("this code may change table `{}`, and was not replayed", table.id());
            Diagnostic::warning("procedural-ddl", message)
                .at(&code.at)
                .note(NEEDS_A_DATABASE)
                .help(USE_A_DUMP)
        };
        later.filter(|code| mentions(&code.harmful, &table.name)).map(warning).collect()
    }

    /// Adds the likely cause and its remedy to an error about a name that [`Self::table`] lacks.
    pub fn explain_missing_table(
        &self,
        error: Diagnostic,
        schema: Option<&str>,
        name: &str,
    ) -> Diagnostic {
        let named = |id: &TableName| {
            same_letters(&id.name, name)
                && schema.zip(id.schema.as_deref()).is_none_or(|(a, b)| same_letters(a, b))
        };
        let alike: Vec<TableName> = self.tables.iter().map(Table::id).filter(named).collect();
        if alike.len() > 1 {
            return error.help(format!("say which one you mean: {}", quoted(alike)));
        }
        if self.views.iter().any(|view| named(&view.name)) {
            return error.note(format!("`{name}` is a view")).help("name a table that it reads");
        }
        let views = self.views.iter().map(|view| view.name.to_string());
        let error =
            error.suggest(name, self.tables.iter().map(|it| it.id().to_string()).chain(views));
        let unread = self
            .unsupported
            .iter()
            .find(|unread| mentions(&unread.statement.text().to_lowercase(), name));
        let unread = unread.or(self.unsupported.iter().find(|unread| unread.tables.is_none()));
        match (self.former_tables.iter().rfind(|former| named(&former.name)), unread) {
            (Some(former), _) => former.explain(error),
            (None, Some(unread)) => error
                .related(&unread.at, format!("this was not understood: {}", unread.cause))
                .help(format!("correct that statement, or {USE_A_DUMP}")),
            (None, None) => blame(error, &self.procedural, name),
        }
    }

    /// Adds the likely cause and its remedy to an error about a name that [`Table::column`] lacks.
    pub fn explain_missing_column(
        &self,
        error: Diagnostic,
        table: &Table,
        name: &str,
    ) -> Diagnostic {
        let error = error.suggest(name, table.columns.iter().map(|column| &column.name));
        match table.former_columns.iter().rfind(|former| same_letters(&former.name, name)) {
            Some(former) => former.explain(error),
            None => blame(error, &self.procedural[table.procedural_before..], name),
        }
    }
}

impl<N: std::fmt::Display> Former<N> {
    fn explain(&self, error: Diagnostic) -> Diagnostic {
        let name = &self.name;
        match &self.now {
            Some(now) => error.related(&self.at, format!("`{name}` was renamed here")).help(
                format!("it is now `{now}`: use that name in `source`; events stay the same"),
            ),
            None => error
                .related(&self.at, format!("`{name}` was dropped here"))
                .help("keep it, or take the value from somewhere else in `source`"),
        }
    }
}

/// Points at the code most likely to have made `name`: the last that mentions it, else the last.
fn blame(mut error: Diagnostic, candidates: &[Procedural], name: &str) -> Diagnostic {
    let mention = candidates.iter().rfind(|candidate| mentions(&candidate.code, name));
    let Some(culprit) = mention.or(candidates.last()) else { return error };
    let remedy = format!("if that code makes `{name}`, {USE_A_DUMP}");
    let guess = error.help.take().filter(|_| mention.is_none());
    error
        .related(&culprit.at, "this runs procedural code")
        .note(NEEDS_A_DATABASE)
        .help(guess.map_or(remedy.clone(), |guess| format!("{guess}\n{remedy}")))
}

/// Whether `text`, which is in lower case, has `name` as a whole word.
pub fn mentions(text: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(&name)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + name.len()..].starts_with(joins))
}
