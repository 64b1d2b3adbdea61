//! Plans a source that reads tables. A changelog's key must identify one root row, since each key has one state.

use super::unique::{column_of, keys};
use crate::planner::{Inputs, Planner, every};
use eventpact_model::database::{ColumnType, Database, Dialect};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Span, quoted};
use eventpact_model::plan::{ColumnRef, KeyField, Mapping, RelationId, Value};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Key, Stream};
use eventpact_model::syntax::{Capture, OnViolation, TableSource};

pub fn mapping(
    entry: &Entry,
    source: &TableSource,
    database: &Database,
    diagnostics: &mut Diagnostics,
) -> Option<Mapping> {
    let mut planner = Planner::new(entry, Inputs::Tables(database));
    let mapping = planner.mapping(source);
    planner.finish(mapping, diagnostics)
}

impl Planner<'_> {
    fn mapping(&mut self, source: &TableSource) -> Option<Mapping> {
        self.check_stream(&source.span);
        let (capture, on_violation) = self.capture(source);
        self.is_watched = capture.traces_changes();
        self.open_root(&source.table, &source.joins, source.filter.as_ref())?;
        let fields = self.fields(&self.contract.record, &source.select, &source.table.span);
        let append_only = self.contract.stream == Stream::AppendOnly;
        let key = match append_only {
            true => self.row_key(&fields, source),
            false => self.key(&fields, source),
        };
        Some(Mapping {
            contract: self.contract.reference(),
            capture,
            on_violation,
            append_only,
            query: self.query(fields, key.iter().flatten().map(|key| &key.value))?,
            key: key?,
            origin: source.span.clone(),
        })
    }

    /// A changelog's events replace and delete by key, which a generated key cannot do.
    fn check_stream(&mut self, source: &Span) {
        let contract = self.contract;
        if contract.stream == Stream::Changelog && contract.key == Key::Generated {
            self.report(
                Diagnostic::error("invalid-source", "a changelog with a generated key cannot be filled from tables")
                    .at(source)
                    .related(contract.origin("key"), "declared here")
                    .note("a table holds the latest state of each row, so its events replace and delete by key")
                    .help("make `key` the fields of the table's primary key, or write `stream: append_only` for one event for each inserted row"),
            );
        }
    }

    fn capture(&mut self, source: &TableSource) -> (Capture, OnViolation) {
        let postgres = self.dialect() == Dialect::Postgres;
        let default = if postgres { Capture::Commit } else { Capture::Queue };
        let capture = source.capture.as_ref().map_or(default, |capture| capture.value);
        if let Some(given) =
            source.capture.as_ref().filter(|_| capture.writes_at_commit() && !postgres)
        {
            self.report(
                Diagnostic::error("invalid-capture", "`capture: commit` needs PostgreSQL")
                    .at(&given.span)
                    .note("only a deferred trigger sees a whole transaction, and this database has none")
                    .help("write `capture: queue`, or leave it out"),
            );
        }
        if let Some(given) = source.capture.as_ref().filter(|_| capture.reads_log() && !postgres) {
            self.report(
                Diagnostic::error("invalid-capture", "`capture: log` needs PostgreSQL")
                    .at(&given.span)
                    .note("the relay reads no other database's log")
                    .help("write `capture: queue`, or leave it out"),
            );
        }
        // Outside PostgreSQL a drain also builds the events of the keys that the application names.
        let can_reject = match capture {
            Capture::Commit => true,
            Capture::Manual => postgres,
            Capture::Queue | Capture::Log | Capture::Stream => false,
        };
        if can_reject {
            return (
                capture,
                source.on_violation.as_ref().map_or(OnViolation::Reject, |on| on.value),
            );
        }
        if let Some(given) = source.on_violation.as_ref().filter(|_| !capture.uses_outbox()) {
            let message = "`capture: stream` can neither reject a transaction nor quarantine a key";
            let error = Diagnostic::error("invalid-capture", message).at(&given.span);
            self.report(error.note("a violation stops the job").help("remove `on_violation`"));
        } else if let Some(given) =
            source.on_violation.as_ref().filter(|on| on.value == OnViolation::Reject)
        {
            let choice = if postgres { ", or set `capture` to `commit` or `manual`" } else { "" };
            self.report(
                Diagnostic::error(
                    "invalid-capture",
                    format!("`capture: {capture}` cannot reject a transaction"),
                )
                .at(&given.span)
                .note("its events are built after the transaction has committed")
                .help(format!("write `on_violation: quarantine`{choice}")),
            );
        }
        (capture, OnViolation::Quarantine)
    }

    fn key(
        &mut self,
        fields: &[(String, Option<Value>)],
        source: &TableSource,
    ) -> Option<Vec<KeyField>> {
        let Key::Fields(names) = &self.contract.key else { return None };
        let key = every(names.iter().map(|name| {
            let value = fields.iter().find(|(field, _)| field == name)?.1.as_ref()?;
            if let Value::Scalar { value, .. } = value
                && let Some(column) = column_of(value).filter(|c| c.relation == RelationId::ROOT)
            {
                let is_timestamp = matches!(value.ty, ColumnType::Timestamp { .. });
                if let Some(capture) = source.capture.as_ref().filter(|it| it.value == Capture::Manual)
                    && is_timestamp && self.dialect() == Dialect::Sqlite
                {
                    let message = format!("on SQLite, `capture: manual` cannot find a row by the timestamp `{name}`");
                    let error = Diagnostic::error("invalid-capture", message).at(&capture.span);
                    return self.fail(error.note("SQLite may store the same timestamp in several text formats").help("write `capture: queue`"));
                }
                let column = column.column.clone();
                return Some(KeyField { field: name.clone(), column, value: value.clone() });
            }
            let root = &self.relation(RelationId::ROOT).alias;
            let selected = source.select.iter().find(|selection| selection.field.value == *name);
            self.fail(
                Diagnostic::error("invalid-key", format!("the key field `{name}` is not a column of `{root}`"))
                    .at(selected.map(|s| &s.field.span).or(self.contract.origin("key")))
                    .path(name)
                    .note("when a row is deleted, its key must be computed from that row alone, and must be unique")
                    .help(format!("map it to a column of `{root}`, with no cast that rounds, and no function but `encode(..., 'hex')`")),
            )
        }))?;
        let root = self.relation(RelationId::ROOT);
        let columns =
            key.iter().map(|key| ColumnRef { relation: root.id, column: key.column.clone() });
        // With a filter or join in doubt, it may be that which makes the key unique.
        if self.incomplete || self.identifies(root.id, columns.collect()) {
            return Some(key);
        }
        let table = root.table.id();
        let columns = quoted(key.iter().map(|key| &key.column));
        let help = match keys(&root.table) {
            Some(keys) => format!("map the key to {keys}, or add a unique constraint on {columns}"),
            None => format!("give `{table}` a primary key or a unique constraint on {columns}"),
        };
        self.fail(
            Diagnostic::error("key-not-unique", format!("rows of `{table}` can share the key {columns}"))
                .at(self.contract.origin("key"))
                .related(&root.origin, "each row of this table is one event")
                .note("their events would overwrite each other; partial and expression indexes do not count")
                .help(help),
        )
    }
}
