//! The outbox on SQLite, where a script is one transaction and a table holds the writer's reason and trace.

mod replaced;
mod syntax;

use crate::drained::outbox::triggers::{Event, Untriggered};
use crate::drained::outbox::{Fixed, Install, Parts, Scripts, drop_trigger};
use crate::drained::watches::Watch;
use crate::drained::{Marks, Syntax};
use crate::outbox::added::Call;
use eventpact_model::database::Database;
use replaced::{known, replaced};
use std::collections::BTreeMap;

pub struct Sqlite;

const FIXED: Fixed = Fixed {
    begin: include_str!("begin.sql"),
    end: include_str!("end.sql"),
    install: include_str!("install.sql"),
    uninstall: include_str!("uninstall.sql"),
    tables: include_str!("tables.sql"),
    losses: include_str!("losses.sql"),
    empty: include_str!("empty.sql"),
    sweeper: "iif(EXISTS (SELECT 1 FROM sqlite_temp_master WHERE name = 'eventpact_no_backfill'), 'backfill', 'drain')",
    revision: "json_extract(c.digest, '$.contract')",
    lacks_tables: &[],
    events: [Event::Inserted, Event::Updated, Event::Deleted, Event::Updating, Event::Inserting],
    from_no_table: "",
    insert_if_absent: "INSERT OR IGNORE",
    has_log: false,
};

/// In microseconds since 1970.
const NOW: &str = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000";

impl Scripts for Sqlite {
    fn fixed(&self) -> &'static Fixed {
        &FIXED
    }

    /// The scripts say why their semicolons lead.
    fn statement(&self, sql: String) -> String {
        format!(";{sql}")
    }

    fn concat(&self, texts: &[String]) -> String {
        texts.join(" || ")
    }

    fn untriggered<'a>(&self, _: &'a Database, watches: &'a [Watch<'a>]) -> Untriggered<'a> {
        Box::new(move |table, event| {
            let own = watches.iter().filter(|watch| watch.table.id() == table.id());
            own.flat_map(|watch| replaced(watch, event == Event::Updating)).collect()
        })
    }

    fn known(&self, _: &Database, watches: &[Watch]) -> Vec<(String, Vec<String>)> {
        let tables = watches.iter().map(|watch| (watch.table.name.clone(), known(watch.table)));
        BTreeMap::from_iter(tables).into_iter().collect()
    }

    fn trigger_body(&self, prefix: &str, _: &str, marks: &[Marks]) -> String {
        let insert =
            format!("INSERT INTO {prefix}_queue (contract, route, value, reason, traceparent)");
        let context = format!(
            "(SELECT reason FROM {prefix}_context), (SELECT traceparent FROM {prefix}_context)"
        );
        let statement = |marks: &Marks| {
            let select =
                format!("SELECT {},\n    {context}\n  {}", marks.values(&Self), marks.rows);
            format!("  {insert}\n  {};\n", select.trim_end())
        };
        format!(" BEGIN\n{}END", String::from_iter(marks.iter().map(statement)))
    }

    fn install(&self, install: &Install) -> Parts {
        let Install { outbox, triggers, .. } = *install;
        let names = Vec::from_iter(triggers.iter().map(|trigger| trigger.name.as_str()));
        let replacements = triggers.iter().flat_map(|it| {
            [drop_trigger(&it.name), format!("CREATE TRIGGER {} {}", it.name, it.definition)]
        });
        let start = |bytes: &str, count| format!("lower(hex(substr({bytes}, 1, {count})))");
        let call = Call::new(outbox.model, install.plan, "NEW.contract", "NEW.", start);
        let refusals = call.faults().into_iter().map(|(test, fault)| {
            let message = self.string(&format!("eventpact: cannot add this event: {fault}"));
            format!("SELECT RAISE(ABORT, {message})\nWHERE {test};")
        });
        let constants = [
            ("bytes", hex::encode(Vec::from_iter(0..=u8::MAX))),
            ("now", NOW.into()),
            ("event_faults", Vec::from_iter(refusals).join("\n")),
            ("event_op", call.op("s.hash IS NOT NULL")),
        ];
        vec![
            ("probes", outbox.statements(install.probes())),
            ("triggers", outbox.statements(replacements)),
            ("trigger_names", self.string(&names.join(" "))),
            ("application", outbox.fill(include_str!("application.sql"), &constants)),
        ]
    }

    fn installed_as(&self, trigger: String) -> Vec<String> {
        vec![trigger]
    }
}
