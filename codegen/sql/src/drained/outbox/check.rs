//! Why an outbox cannot be installed on a drained engine.

use super::DrainedOutbox;
use super::triggers::triggers;
use crate::drained::watches::watches;
use eventpact_model::database::Database;
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::Plan;
use eventpact_model::syntax::Cleanup;

/// The tables that an upgrade from layout 1 adds, each with a column that tells it from a user's. The script itself
/// refuses a name that is taken only on a first install.
const ADDED: [(&str, &str); 4] =
    [("epochs", "since"), ("facts", "fact"), ("relay", "sends_to"), ("held", "created_ms")];

impl DrainedOutbox<'_> {
    /// What these engines cannot do of what the project asks.
    pub(crate) fn check(&self, database: &Database, plan: &Plan) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mappings = self.mappings(plan);
        let watches = watches(mappings.iter().map(|(_, mapping)| *mapping));
        let triggers = triggers(self.engine, database, &watches, self.prefix());
        let mut tables = triggers.iter().map(|trigger| trigger.table);
        if let Some(first) = tables.next()
            && let Some(other) = tables.find(|table| table.schema != first.schema)
        {
            let message =
                format!("`{}` and `{}` are in different databases", first.id(), other.id());
            found.push(
                Diagnostic::error("unsupported-dialect", message)
                    .at(&other.origin)
                    .note("their triggers must reach one queue, and a script cannot know its database's name")
                    .help("keep the mapped tables, and those that cascade to them, in one database"),
            );
        }
        for (suffix, column) in ADDED {
            let name = format!("{}_{suffix}", self.prefix());
            let named =
                database.tables.iter().filter(|table| table.name.eq_ignore_ascii_case(&name));
            let foreign = named.filter(|table| table.columns.iter().all(|it| it.name != column));
            found.extend(foreign.map(|table| {
                Diagnostic::error("duplicate-name", format!("the outbox needs the name `{name}`"))
                    .at(&table.origin)
                    .note("an install would write to this table, and an uninstall would drop it")
                    .help("rename the table, or set another `database.outbox.schema`")
            }));
        }
        if !self.engine.fixed().has_log && self.settings.cleanup == Cleanup::Immediate {
            found.push(
                Diagnostic::warning(
                    "unsupported-dialect",
                    "SQLite has no log that keeps a deleted event",
                )
                .at(&self.settings.span)
                .note("under `cleanup: immediate` only a trigger or a hook of your own sees events")
                .help("write `cleanup: keep`, and prune what has been read"),
            );
        }
        found
    }
}
