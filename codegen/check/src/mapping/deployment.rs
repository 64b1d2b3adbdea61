//! The order in which to deploy a migration and a changed mapping so that events do not pause.

use super::columns::{find, renamed};
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::quoted;
use eventpact_model::plan::{Mapping, Plan};
use indexmap::IndexSet;

const INSTALL: &str = "run the new install.sql";

/// Empty unless the installed SQL reads something that no mapping reads any more.
pub fn order(old: &Mapping, new: &Plan) -> Vec<String> {
    let relations = || new.mappings.iter().flat_map(|mapping| &mapping.query.relations);
    let (mut unread, mut renames) = (IndexSet::new(), IndexSet::new());
    for relation in &old.query.relations {
        let id = relation.table.id();
        let readers: Vec<_> = relations().filter(|other| other.table.id() == id).collect();
        if readers.is_empty() {
            unread.insert(format!("the table `{id}`"));
            continue;
        }
        for column in &relation.reads {
            if readers.iter().any(|reader| reader.reads.contains(column)) {
                continue;
            }
            if find(&new.tables, &id).and_then(|table| renamed(table, column)).is_some() {
                renames.insert(format!("{id}.{column}"));
            } else {
                unread.insert(format!("`{id}.{column}`"));
            }
        }
    }
    if old.query.root().table.dialect == Dialect::Postgres && old.capture.uses_outbox() {
        return on_postgres(old, unread, renames);
    }
    let deploy = if old.capture.uses_outbox() { INSTALL } else { "deploy the new joiner" };
    let mut notes = Vec::new();
    if !unread.is_empty() || !renames.is_empty() {
        let old = unread.into_iter().chain(renames.iter().map(|name| format!("`{name}`")));
        notes.push(format!("deploy in this order:\n{}", steps(deploy, old)));
    }
    if !renames.is_empty() {
        notes.push(format!(
            "a rename expands and drops at once: in place of renaming {}, add a column and drop the old one later",
            quoted(renames)
        ));
    }
    notes
}

/// What an install does to the database when a mapping starts to read a table from the log.
pub fn for_log(old: Option<&Mapping>, new: &Mapping, before: &Plan, plan: &Plan) -> Vec<String> {
    let mut notes = Vec::new();
    if !new.capture.reads_log() {
        return notes;
    }
    if !old.is_some_and(|old| old.capture.reads_log()) {
        notes.push(
            "its events then need `wal_level = logical` and a running `eventpact relay`".into(),
        );
    }
    let forced = |plan: &Plan| {
        let own = plan.logged(|mapping| mapping.contract == new.contract);
        IndexSet::<_>::from_iter(own.iter().filter(|it| it.is_forced()).map(|it| it.table.id()))
    };
    let tables = &forced(plan) - &forced(before);
    if !tables.is_empty() {
        notes.push(format!(
            "the install sets REPLICA IDENTITY FULL on {}; `eventpact explain {}` shows what avoids that",
            quoted(tables),
            new.contract.name
        ));
    }
    notes
}

/// There the outbox follows a rename, and queues changes while a column is missing, so no order fails a write.
fn on_postgres(old: &Mapping, unread: IndexSet<String>, renames: IndexSet<String>) -> Vec<String> {
    let mut notes = Vec::new();
    if !unread.is_empty() {
        let harm = match old.capture.reads_log() {
            true => "fails no write unless it takes the table's replica identity",
            false => "fails no write",
        };
        notes.push(format!(
            "to avoid a pause in the events, deploy in this order:\n{}\n\
             an earlier drop {harm}, but the changes of `{}` then wait in the queue until the install",
            steps(INSTALL, unread),
            old.contract.name
        ));
    }
    if !renames.is_empty() {
        notes.push(format!(
            "events go on when you rename {}, so the install can follow later",
            quoted(renames)
        ));
    }
    notes
}

fn steps(deploy: &str, unread: impl IntoIterator<Item = String>) -> String {
    let unread = Vec::from_iter(unread).join(", ");
    format!(
        "1. expand the tables\n2. {deploy}\n3. only then drop what it no longer reads: {unread}"
    )
}
