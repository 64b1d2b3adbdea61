//! What an append-only stream asks of its source. Many rows may share an event's key, so the table's own key tells
//! which rows have had their event.

use super::unique::unique_keys;
use crate::planner::Planner;
use eventpact_model::database::ColumnType;
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::{ColumnRef, KeyField, RelationId, Value};
use eventpact_model::syntax::TableSource;

impl Planner<'_> {
    /// The root's primary key, or else its first unique key that holds no null.
    pub fn row_key(
        &mut self,
        fields: &[(String, Option<Value>)],
        source: &TableSource,
    ) -> Option<Vec<KeyField>> {
        self.check_inserts_are_seen(source);
        self.check_event_key(fields, source);
        self.check_links_from_root();
        let root = self.relation(RelationId::ROOT);
        let is_required =
            |name: &String| root.table.column(name, true).is_some_and(|it| !it.nullable);
        // SQLite lets a primary key be null unless it says otherwise, which hardly any does.
        let is_usable =
            |key: &&Vec<String>| **key == root.table.primary_key || key.iter().all(is_required);
        let Some(names) = unique_keys(&root.table).find(is_usable) else {
            let table = root.table.id();
            return self.fail(
                Diagnostic::error("key-not-unique", format!("`{table}` has no primary key"))
                    .at(&source.table.span)
                    .note("an append-only stream uses the primary key to track which rows have had their event")
                    .help(format!("give `{table}` a primary key, or a unique constraint on columns that are `not null`")),
            );
        };
        let field = |name: &String| {
            let value = self.column(ColumnRef { relation: root.id, column: name.clone() })?;
            Some(KeyField { field: name.clone(), column: name.clone(), value })
        };
        names.iter().map(field).collect()
    }

    fn check_inserts_are_seen(&mut self, source: &TableSource) {
        let Some(capture) = source.capture.as_ref().filter(|it| !it.value.has_triggers()) else {
            return;
        };
        let why = match capture.value.uses_outbox() {
            true if capture.value.reads_log() => {
                "the relay may read part of the log twice, which would repeat its events"
            }
            true => "the application reports only a key, which does not say which row is new",
            false => {
                "a stream processor reads compacted mirrors, which lose a row that is deleted again"
            }
        };
        let message = format!("`capture: {}` cannot fill an append-only stream", capture.value);
        self.report(
            Diagnostic::error("invalid-capture", message)
                .at(&capture.span)
                .note(why)
                .help("leave `capture` out, or write `capture: queue`"),
        );
    }

    fn check_event_key(&mut self, fields: &[(String, Option<Value>)], source: &TableSource) {
        for field in self.contract.key_fields() {
            let name = &field.name;
            let value = fields.iter().find(|(own, _)| own == name).and_then(|(_, it)| it.as_ref());
            if value.is_some_and(|value| !matches!(value, Value::Scalar { .. })) {
                let selected = source.select.iter().find(|it| it.field.value == *name);
                self.report(
                    Diagnostic::error("invalid-key", format!("the key field `{name}` is not filled from the row"))
                        .at(selected.map(|it| &it.field.span).or(self.contract.origin("key")))
                        .path(name)
                        .help("map it to a column of the table or of a join, or to an expression over those"),
                );
            }
        }
    }

    /// The drain joins from the values that a trigger has kept, and on MySQL these have no exact literal.
    fn check_links_from_root(&mut self) {
        let root = self.relation(RelationId::ROOT);
        let is_inexact = |name: &&String| {
            root.table.column(name, true).is_some_and(|it| {
                matches!(it.ty, ColumnType::Timestamp { instant: true, .. } | ColumnType::Other)
                    || it.declared.starts_with("bit")
            })
        };
        let joined = self.relations.iter().filter(|it| it.parent == Some(root.id));
        let refusals = Vec::from_iter(joined.filter(|_| self.dialect().is_mysql()).filter_map(|it| {
            let name = it.links.iter().map(|link| &link.parent_column).find(is_inexact)?;
            let message = format!("on this engine an append-only stream cannot join by `{}.{name}`", root.alias);
            let error = Diagnostic::error("unsupported-dialect", message).at(&it.origin);
            Some(error.note("the row's values are kept until a drain runs, and one of this type may then compare differently").help("join by a column of another type"))
        }));
        refusals.into_iter().for_each(|refusal| self.report(refusal));
    }
}
