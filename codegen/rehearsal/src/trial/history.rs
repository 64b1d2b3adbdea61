//! Finds a copy that an earlier merge made, where a command runs the migrations. Only git's history can go back before
//! that merge, and only running it shows what it fills.

use super::early::{Early, described};
use super::reads;
use crate::scratch::{Refusal, Session};
use eventpact_mapping::ddl::trace::{Step, Trace};
use eventpact_model::database::history::mentions;
use eventpact_model::database::lineage::ColumnId;
use eventpact_model::diagnostic::{Span, quoted};
use eventpact_project::Question;
use eventpact_project::migrate::{Earlier, Migrator};
use std::cell::RefCell;
use std::collections::BTreeSet;

/// How many changes of the snapshot are looked back through.
const MOST_REVISIONS: usize = 100;

pub struct History<'a> {
    /// The last revision that has the columns which the mapping gives up, and lacks the most of those which it takes.
    pub earlier: Earlier,
    late: &'a Trace,
    /// The taken columns that it lacks, and those of them that the merged migrations fill.
    added: BTreeSet<ColumnId>,
    filled: RefCell<BTreeSet<ColumnId>>,
}

fn lacks(earlier: &Earlier, late: &Trace, column: ColumnId) -> bool {
    late.base.find(column).is_some_and(|(table, own)| {
        let table = earlier.project.database.as_ref().and_then(|it| it.by_id(table));
        table.is_none_or(|it| it.column(&own.name, true).is_none())
    })
}

/// The base's columns that the mapping stops reading, and those that it starts to.
pub struct Switch {
    given_up: Vec<ColumnId>,
    taken: Vec<ColumnId>,
}

impl Switch {
    /// `differs` says that late rows give other events. A column that is gone may then have been renamed into place.
    pub fn of(question: &Question, late: &Trace, differs: bool) -> Option<Self> {
        let old = reads(question.old.mapping, &late.base);
        let new = reads(question.new.mapping, &late.end);
        let mut given_up = Vec::from_iter(old.keys().copied().filter(|it| !new.contains_key(it)));
        let mut taken = Vec::from_iter(new.keys().copied());
        if differs {
            let named = late.new_steps().iter().flat_map(|step| step.facts.columns.keys().copied());
            let (gone, kept): (Vec<_>, Vec<_>) = named.partition(|it| late.end.find(*it).is_none());
            given_up.extend(kept.into_iter().filter(|it| !gone.is_empty() && old.contains_key(it)));
            taken.extend(gone);
        }
        taken.sort();
        taken.dedup();
        taken.retain(|it| !old.contains_key(it) && late.base.find(*it).is_some());
        (!given_up.is_empty() && !taken.is_empty()).then_some(Self { given_up, taken })
    }

    /// Stored code that may fill a taken column in new rows, and so in every made-up one.
    pub fn copier<'a>(&self, late: &'a Trace) -> Option<&'a Span> {
        let is_copier = |step: &&Step| {
            let code = step.text().to_lowercase();
            let has = |id: &ColumnId| {
                late.base.find(*id).is_some_and(|(_, it)| mentions(&code, &it.name))
            };
            self.taken.iter().any(has) && self.given_up.iter().any(has) && step.defines_code()
        };
        late.steps[..late.applied].iter().find(is_copier).map(|step| &step.at)
    }
}

impl<'a> History<'a> {
    pub fn find(
        Switch { given_up, taken }: &Switch,
        late: &'a Trace,
        base: Migrator,
    ) -> Option<Self> {
        let has_sources = |it: &Earlier| {
            it.migrator().is_some() && !given_up.iter().any(|own| lacks(it, late, *own))
        };
        let (mut found, mut added, mut next) = (None, BTreeSet::new(), base.earlier());
        for _ in 0..MOST_REVISIONS {
            let Some(earlier) = next.take().filter(has_sources) else { break };
            let lacking =
                BTreeSet::from_iter(taken.iter().copied().filter(|it| lacks(&earlier, late, *it)));
            next = earlier
                .migrator()
                .filter(|_| lacking.len() < taken.len())
                .and_then(Migrator::earlier);
            if lacking.len() > added.len() {
                (found, added) = (Some(earlier), lacking);
            }
        }
        Some(Self { earlier: found?, late, added, filled: RefCell::default() })
    }

    /// After the merged migrations have met the rows. A column with one value in all of them is no copy.
    pub async fn observe(&self, session: &mut Session) -> Result<(), Refusal> {
        let mut filled = BTreeSet::new();
        for (table, column) in self.added.iter().filter_map(|it| self.late.base.find(*it)) {
            let (name, table) = (session.dialect.quoted(&column.name), session.table(table));
            let rows = session.rows(format!("SELECT {name} FROM {table}")).await?;
            filled.extend(rows.iter().any(|row| *row != rows[0]).then_some(column.id));
        }
        self.filled.replace(filled);
        Ok(())
    }

    pub fn note(&self) -> String {
        let added = self.added.iter().filter_map(|it| self.late.base.find(*it));
        format!(
            "the rows were loaded before the merged migrations that add {}; later writes must keep that copy right",
            quoted(added.map(|(table, column)| format!("{table}.{}", column.name)))
        )
    }

    /// What was copied, and what the early rows leave open. `None` if they cannot stand for late ones.
    pub fn observed(&self, question: &Question) -> Option<Early> {
        let filled = self.filled.borrow();
        let is_later =
            |column| !filled.contains(&column) && lacks(&self.earlier, self.late, column);
        // Early rows have no values in a later column, so they would not show what a new migration does with one.
        let mut named = self.late.new_steps().iter().flat_map(|step| step.facts.columns.keys());
        (!filled.is_empty() && !named.any(|it| is_later(*it)))
            .then(|| described(question, self.late, 0, &filled, &is_later))
    }
}
