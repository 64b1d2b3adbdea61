//! The outbox on MySQL and MariaDB.
//!
//! DDL is not transactional there, so a trigger has a twin while it is replaced, and no change goes unnoticed. A
//! script needs no `DELIMITER`, which migration tools do not know.

mod body;
mod cascades;
mod claims;
mod sequences;
mod syntax;

use crate::drained::outbox::triggers::{Event, Untriggered};
use crate::drained::outbox::{Fixed, Install, Parts, Scripts, drop_trigger, list_or_null};
use crate::drained::watches::Watch;
use crate::drained::{Marks, Syntax};
use cascades::Cascades;
use eventpact_model::database::Database;
use eventpact_model::syntax::Cleanup;
use eventpact_wire::plan::catalog;
use eventpact_wire::stored::Engine;
use indexmap::IndexSet;

/// MariaDB too.
pub struct Mysql;

const FIXED: Fixed = Fixed {
    begin: include_str!("begin.sql"),
    end: include_str!("end.sql"),
    install: include_str!("install.sql"),
    uninstall: include_str!("uninstall.sql"),
    tables: include_str!("tables.sql"),
    losses: include_str!("losses.sql"),
    empty: include_str!("empty.sql"),
    sweeper: "IF(@eventpact_backfill <=> 'off', 'backfill', 'drain')",
    revision: "json_value(c.digest, '$.contract')",
    lacks_tables: &["context"],
    events: [Event::Inserted, Event::Updated, Event::Deleted, Event::Updating, Event::Deleting],
    from_no_table: "FROM DUAL ",
    insert_if_absent: "INSERT IGNORE",
    has_log: true,
};

impl Scripts for Mysql {
    fn fixed(&self) -> &'static Fixed {
        &FIXED
    }

    fn statement(&self, sql: String) -> String {
        sql + ";"
    }

    fn concat(&self, texts: &[String]) -> String {
        format!("concat({})", texts.join(", "))
    }

    fn untriggered<'a>(&self, database: &'a Database, watches: &'a [Watch<'a>]) -> Untriggered<'a> {
        let cascades = Cascades::new(database, watches);
        Box::new(move |table, event| match event {
            Event::Deleting => cascades.before_delete(table),
            _ => cascades.before_update(table),
        })
    }

    fn known(&self, database: &Database, watches: &[Watch]) -> Vec<(String, Vec<String>)> {
        Cascades::new(database, watches).known()
    }

    fn trigger_body(&self, prefix: &str, head: &str, marks: &[Marks]) -> String {
        body::queueing(prefix, head, marks)
    }

    fn install(&self, install: &Install) -> Parts {
        let Install { outbox, triggers, application_writes, .. } = *install;
        let prefix = outbox.prefix();
        let lifts = application_writes.then(|| sequences::triggers(prefix));
        let guard = application_writes.then(|| claims::trigger(prefix));
        let birth = birth(prefix);
        let own = lifts.iter().flatten().chain(&guard).chain([&birth]);
        let own = own.map(|(name, definition)| (name, definition));
        let all = Vec::from_iter(triggers.iter().map(|t| (&t.name, &t.definition)).chain(own));
        let names = Vec::from_iter(all.iter().map(|(name, _)| name.as_str()));
        let twins = all.iter().map(|(name, definition)| {
            format!("CREATE TRIGGER IF NOT EXISTS {} {definition}", twin(name))
        });
        let replacements = all.iter().flat_map(|(name, definition)| {
            let create = format!("CREATE TRIGGER {name} {definition}");
            [drop_trigger(name), create, drop_trigger(&twin(name))]
        });
        let probe = |rows| format!("DO (SELECT count(*) FROM ({rows}) probe)");
        let read = install.relations.iter().map(|relation| &relation.table);
        let sources = read.chain(triggers.iter().map(|trigger| trigger.table));
        let sources: IndexSet<String> = sources.map(|table| self.string(&table.name)).collect();
        let is_blackhole = outbox.settings.cleanup == Cleanup::Blackhole;
        vec![
            ("storage", if is_blackhole { "BLACKHOLE" } else { "InnoDB" }.into()),
            ("sources", list_or_null(sources)),
            ("probes", outbox.statements(install.probes().into_iter().map(probe))),
            ("twins", outbox.statements(twins)),
            ("triggers", outbox.statements(replacements)),
            ("birth", catalog::triggers(Engine::Mysql, prefix, &self.string(&birth.0))),
            ("trigger_names", self.string(&names.join(" "))),
            ("application", outbox.fill(&procedures(application_writes), &[])),
        ]
    }

    fn installed_as(&self, trigger: String) -> Vec<String> {
        vec![twin(&trigger), trigger]
    }
}

/// A trigger that does nothing. If it was made at another time than the install noted, a dump has been restored.
fn birth(prefix: &str) -> (String, String) {
    let head = format!("BEFORE DELETE ON `{prefix}_installation` FOR EACH ROW");
    (format!("{prefix}_birth"), format!("{head}{}", body::block(&head, &["DO 0".into()])))
}

fn twin(trigger: &str) -> String {
    format!("{trigger}_2")
}

/// What an application calls. A procedure that exists is kept, since dropping it revokes its grants, so a changed one
/// needs a new name.
fn procedures(application_writes: bool) -> String {
    let mut files = vec![include_str!("emit.sql"), include_str!("bodies.sql")];
    files.extend(application_writes.then_some(include_str!("add_event.sql")));
    files.join("\n")
}
