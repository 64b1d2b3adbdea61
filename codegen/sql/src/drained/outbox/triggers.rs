//! The triggers on the watched tables. They compute no event, and only add marks to the queue.

use super::{Scripts, inserts};
use crate::drained::watches::Watch;
use crate::drained::{Marks, SWEEP};
use crate::names::backticked;
use eventpact_model::database::{Database, Table};
use eventpact_model::format::digest;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Inserted,
    Updated,
    Deleted,
    Inserting,
    Updating,
    Deleting,
}

impl Event {
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Inserted => ("inserted", "AFTER INSERT"),
            Self::Updated => ("updated", "AFTER UPDATE"),
            Self::Deleted => ("deleted", "AFTER DELETE"),
            Self::Inserting => ("inserting", "BEFORE INSERT"),
            Self::Updating => ("updating", "BEFORE UPDATE"),
            Self::Deleting => ("deleting", "BEFORE DELETE"),
        }
    }

    /// The same in every release, since a script can drop a trigger only by its name. It leaves room for a twin's
    /// suffix within 64 characters, and needs no quotes.
    pub fn trigger_name(self, prefix: &str, table: &str) -> String {
        let room = 50 - prefix.len();
        let plain = |c: &char| c.is_ascii_lowercase() || c.is_ascii_digit() || *c == '_';
        let mut name: String =
            table.to_ascii_lowercase().chars().filter(plain).take(room).collect();
        if name != table {
            name.truncate(room - 9);
            name = format!("{name}_{}", &digest(table)[8..]);
        }
        format!("{prefix}__{name}_{}", self.words().0)
    }
}

pub struct Trigger<'a> {
    pub table: &'a Table,
    pub name: String,
    /// All that follows the name.
    pub definition: String,
    /// The contracts whose recently read keys it can have read again.
    pub sweeps: Vec<String>,
}

/// For a table and an event that is about to happen to it, the marks of the rows that it changes with no trigger.
pub type Untriggered<'a> = Box<dyn Fn(&'a Table, Event) -> Vec<Marks> + 'a>;

pub fn triggers<'a>(
    engine: &'static dyn Scripts,
    database: &'a Database,
    watches: &'a [Watch<'a>],
    prefix: &str,
) -> Vec<Trigger<'a>> {
    let untriggered = engine.untriggered(database, watches);
    let mut triggers = Vec::new();
    for table in &database.tables {
        let own = || watches.iter().filter(|watch| watch.table.id() == table.id());
        let of_row = |watch: &Watch, row| watch.marks(engine, row, String::new());
        let inserted =
            |watch| inserts::inserted(engine, watch).unwrap_or_else(|| of_row(watch, "NEW"));
        for event in engine.fixed().events {
            let marks: Vec<Marks> = match event {
                Event::Inserted => own().map(inserted).collect(),
                Event::Deleted => own().map(|watch| of_row(watch, "OLD")).collect(),
                Event::Updated => own().flat_map(|watch| updated(engine, watch)).collect(),
                Event::Inserting | Event::Updating | Event::Deleting => untriggered(table, event),
            };
            if !marks.is_empty() {
                let head =
                    format!("{} ON {} FOR EACH ROW", event.words().1, backticked(&table.name));
                let sweeps = marks.iter().filter(|marks| marks.route == SWEEP);
                let body = engine.trigger_body(prefix, &head, &marks);
                triggers.push(Trigger {
                    table,
                    name: event.trigger_name(prefix, &table.name),
                    definition: head + &body,
                    sweeps: sweeps.map(|marks| marks.contract.clone()).collect(),
                });
            }
        }
    }
    triggers
}

fn updated(engine: &'static dyn Scripts, watch: &Watch) -> Vec<Marks> {
    let from = engine.fixed().from_no_table;
    let when = |columns| format!("{from}WHERE {}", engine.changed(columns));
    if watch.image.is_some() {
        return vec![inserts::moved(engine, watch, when(&watch.columns))];
    }
    vec![
        watch.marks(engine, "OLD", when(&watch.columns)),
        watch.marks(engine, "NEW", when(&watch.reads)),
    ]
}

#[test]
fn a_triggers_name_fits_and_tells_tables_apart() {
    let name = |table: &str| Event::Inserting.trigger_name("eventpact", table);
    assert_eq!(name("item"), "eventpact__item_inserting");
    assert_ne!(name("Item"), name("item"));
    let [a, b] = ["a", "b"].map(|end| name(&("x".repeat(63) + end)));
    assert!(a != b && a.len() + "_2".len() <= 64, "{a} {b}");
}
