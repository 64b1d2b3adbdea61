//! What a change to a contract's mapping, or to the tables under it, means for its events.
//!
//! Reasoning can only show that events stay the same. Whatever it cannot show is a [`Doubt`], which a rehearsal settles
//! or the gate refuses.

mod columns;
mod compare;
mod deployment;
mod notice;
mod outcome;
pub(super) mod term;

pub use outcome::{Difference, Outcome, idle_waivers};

use columns::Migration;
use eventpact_model::database::lineage::Lineage;
use eventpact_model::diagnostic::Span;
use eventpact_model::plan::{Enrichment, Mapping, Plan};
use eventpact_model::resolve::Entry;
use eventpact_model::syntax::Capture;
use indexmap::IndexSet;

/// One difference between two mappings.
struct Change {
    what: String,
    effect: Effect,
    /// The fields that it concerns. With none, it concerns which rows have events.
    paths: Vec<String>,
}

/// What a change does to the events of the rows that already exist, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    None,
    /// The same values are read under other names.
    Renamed,
    /// Fields come or go, and the others keep their values.
    Reshaped,
    /// They may be different now.
    Doubtful,
}

#[derive(Clone, Copy)]
enum Producer<'a> {
    Application,
    Tables(&'a Mapping),
    Streams(&'a Enrichment),
    /// A source that has no plan: it is faulty, or its contract is retired.
    Unknown,
}

impl<'a> Producer<'a> {
    fn of((entry, plan): (&Entry, &'a Plan)) -> Self {
        let reference = entry.contract.reference();
        let without = if entry.source.is_some() { Self::Unknown } else { Self::Application };
        let tables = plan.mapping(&reference).map(Self::Tables);
        tables.or(plan.enrichment(&reference).map(Self::Streams)).unwrap_or(without)
    }
}

/// What reasoning leaves open about a mapping of tables.
#[derive(Debug, Default)]
pub struct Doubt {
    /// The paths of the fields that may change.
    pub fields: IndexSet<String>,
    /// Whether rows may gain or lose their events.
    pub rows: bool,
    /// The new statements that can write what the mapping reads.
    pub statements: Vec<Span>,
    /// One that can insert into an append-only stream's table. A row that it deletes and inserts again looks the same.
    pub insert: Option<Span>,
}

/// One contract on both sides of a change.
pub struct Assessment<'a> {
    old: (&'a Entry, &'a Plan),
    new: (&'a Entry, &'a Plan),
    changes: Vec<Change>,
    pub doubt: Doubt,
}

impl<'a> Assessment<'a> {
    /// `None` if no event is expected of the contract, or its source is at fault.
    pub fn new(
        old: (&'a Entry, &'a Plan),
        new: (&'a Entry, &'a Plan),
        lineage: Option<&Lineage>,
    ) -> Option<Self> {
        let only =
            |what: &str, effect| vec![Change { what: what.into(), effect, paths: Vec::new() }];
        let mut doubt = Doubt::default();
        let changes = match (Producer::of(old), Producer::of(new)) {
            _ if !new.0.is_published() => return None,
            (_, Producer::Unknown) | (Producer::Application, Producer::Application) => return None,
            (Producer::Tables(was), Producer::Tables(now)) => {
                let migration = Migration { before: &old.1.tables, after: &new.1.tables, lineage };
                lineage.into_iter().for_each(|lineage| doubt.add_writes(was, now, lineage));
                compare::tables(was, now, &new.0.contract, migration)
            }
            (Producer::Streams(was), Producer::Streams(now)) => {
                compare::streams(was, now, &new.0.contract)
            }
            (_, Producer::Application) => {
                only("the source is removed, so the application must send the events", Effect::None)
            }
            // A fault in the base must not block the change that mends it.
            (Producer::Unknown, _) => {
                only("the earlier source was not in working order", Effect::Reshaped)
            }
            (Producer::Application, _) => only("a source is added", Effect::Doubtful),
            (_, Producer::Tables(_)) => only("the source now reads tables", Effect::Doubtful),
            (_, Producer::Streams(_)) => only("the source now reads streams", Effect::Doubtful),
        };
        for change in changes.iter().filter(|change| change.effect == Effect::Doubtful) {
            doubt.rows |= change.paths.is_empty();
            doubt.fields.extend(change.paths.iter().cloned());
        }
        Some(Self { old, new, changes, doubt })
    }

    /// Whether consumers have had events, and may now get other ones.
    pub fn is_doubtful(&self) -> bool {
        self.old.0.is_published() && (self.doubt.rows || !self.doubt.fields.is_empty())
    }

    pub fn entries(&self) -> [&'a Entry; 2] {
        [self.old.0, self.new.0]
    }

    /// The base's and the branch's, if both read tables.
    pub fn mappings(&self) -> Option<[&'a Mapping; 2]> {
        match [self.old, self.new].map(Producer::of) {
            [Producer::Tables(was), Producer::Tables(now)] => Some([was, now]),
            _ => None,
        }
    }

    /// Why changes to the rows no longer become events, if so.
    pub fn why_events_stop(&self) -> Option<&'static str> {
        let is_manual = |side| matches!(Producer::of(side), Producer::Tables(it) if it.capture == Capture::Manual);
        match [self.old, self.new].map(Producer::of) {
            _ if !self.old.0.is_published() => None,
            [Producer::Application | Producer::Unknown, _] => None,
            [_, Producer::Application] => Some("its source is removed"),
            _ if is_manual(self.new) && !is_manual(self.old) => Some("`capture` is now `manual`"),
            _ => None,
        }
    }
}

impl Doubt {
    /// A column that only one of the mappings reads fills a field that only one has, or is in doubt already.
    fn add_writes(&mut self, old: &Mapping, new: &Mapping, lineage: &Lineage) {
        let identity = |names: &eventpact_model::database::lineage::Names, table, column: &str| {
            Some((names.table(&table)?, names.column(&table, column)?.id))
        };
        let read = new.query.relations.iter().flat_map(|relation| {
            relation
                .reads
                .iter()
                .filter_map(|name| identity(&lineage.after, relation.table.id(), name))
        });
        let read: IndexSet<_> = read.collect();
        let root = lineage.after.table(&new.query.root().table.id());
        let is_watched = |it: &_| lineage.before.table(&old.query.root().table.id()) == Some(*it);
        let root = root.filter(|it| new.append_only && is_watched(it));
        for (at, writes) in &lineage.writes {
            if root.is_some_and(|root| writes.anything || writes.tables.contains(&root)) {
                self.insert.get_or_insert_with(|| at.clone());
            }
            let mut touches = false;
            for relation in &old.query.relations {
                for name in &relation.reads {
                    let Some((table, column)) =
                        identity(&lineage.before, relation.table.id(), name)
                    else {
                        continue;
                    };
                    if !read.contains(&(table, column)) || !writes.covers(table, column) {
                        continue;
                    }
                    let is_it = |own: &eventpact_model::plan::ColumnRef| {
                        own.relation == relation.id && own.column == *name
                    };
                    let filled =
                        old.query.lineage.iter().filter(|(_, columns)| columns.iter().any(is_it));
                    let filled = Vec::from_iter(filled.map(|(path, _)| path.clone()));
                    let mut conditions = old.query.relations.iter().flat_map(|it| it.exprs());
                    self.rows |= filled.is_empty()
                        || conditions.any(|it| it.columns().into_iter().any(is_it));
                    self.fields.extend(filled);
                    touches = true;
                }
            }
            self.statements.extend(touches.then(|| at.clone()));
        }
    }
}
