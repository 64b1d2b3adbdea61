//! Finds a copy that an earlier merge made, and that the mapping now starts to read. The rows must be there before it.

use super::compare::Focus;
use super::{Columns, follow, reads};
use eventpact_mapping::ddl::trace::Trace;
use eventpact_model::database::history::mentions;
use eventpact_model::database::lineage::{ColumnId, Names};
use eventpact_model::diagnostic::quoted;
use eventpact_model::plan::{ColumnRef, Mapping};
use eventpact_project::Question;
use eventpact_project::migrate::{Earlier, Migrator};
use std::collections::BTreeSet;

/// How many changes of the snapshot are looked back through.
const MOST_REVISIONS: usize = 100;

pub struct Early {
    /// The step before which rows are loaded.
    pub at: usize,
    /// The columns that it fills, for a note.
    pub copied: String,
    /// What rests on columns that came later. Early rows have no values in those, so it needs late rows too.
    pub rest: Option<Focus>,
}

/// `whole` traces every step, which is seldom needed.
pub fn find(question: &Question, late: &Trace, whole: impl FnOnce() -> Trace) -> Option<Early> {
    let (old, new) =
        (reads(question.old.mapping, &late.base), reads(question.new.mapping, &late.end));
    let is_written = |(column, table): (&ColumnId, &usize)| {
        late.new_steps().iter().any(|it| it.facts.writes.covers(*table, *column))
    };
    let given_up = Columns::from_iter(
        old.iter().filter(|it| !new.contains_key(it.0) || is_written(*it)).map(|(a, b)| (*a, *b)),
    );
    let mut taken = follow(late, new.clone(), late.applied).0;
    taken.retain(|column, _| {
        !old.contains_key(column) && late.base.find(*column).is_some_and(|(_, it)| !it.is_generated)
    });
    if given_up.is_empty() || taken.is_empty() {
        return None;
    }

    let whole = whole();
    let named = |column: &ColumnId| late.base.find(*column).map(|(_, it)| it);
    let (mut copied, mut at) = (BTreeSet::new(), None::<usize>);
    for (number, step) in
        whole.steps[..whole.applied].iter().enumerate().filter(|(_, step)| !step.is_rows())
    {
        // A trigger copies new rows, which is all the more reason to look at the old ones.
        let code = step.text().to_lowercase();
        let has = |column: &ColumnId| named(column).is_some_and(|it| mentions(&code, &it.name));
        let is_code = code.starts_with("create") && taken.keys().any(has) && step.defines_code();
        let exists = |column: &&ColumnId| named(column).is_some_and(|it| it.born < number);
        let sources = given_up
            .keys()
            .filter(exists)
            .filter(|it| step.facts.columns.contains_key(it) || is_code && has(it));
        let Some(youngest) = sources.filter_map(named).map(|it| it.born).max() else { continue };
        let is_filled = |column: &&ColumnId| {
            if is_code { has(column) } else { step.facts.writes.covers(taken[*column], **column) }
        };
        let filled = taken.keys().filter(exists).filter(is_filled);
        // A trigger that names two columns of one age is no copy.
        for column in filled.filter(|it| !is_code || named(it).is_some_and(|it| it.born > youngest))
        {
            let born = named(column)?.born.max(youngest + 1);
            let script =
                whole.steps.iter().position(|step| step.script == whole.steps[born].script)?;
            let own = if script > youngest { script } else { born };
            at = Some(at.map_or(own, |at| at.min(own)));
            copied.insert(*column);
        }
    }
    let at = at?;
    let is_later = |column: ColumnId| {
        !copied.contains(&column) && named(&column).is_some_and(|it| it.born >= at)
    };
    Some(described(question, late, at, &copied, &is_later))
}

/// The same where a command runs the migrations, so that only git's history can go back. Returns the last revision of the
/// project that has the columns which the mapping gives up, and lacks the most of those which it takes.
pub fn in_history(question: &Question, late: &Trace, base: Migrator) -> Option<(Earlier, Early)> {
    let (old, new) =
        (reads(question.old.mapping, &late.base), reads(question.new.mapping, &late.end));
    let given_up = Vec::from_iter(old.keys().copied().filter(|it| !new.contains_key(it)));
    let taken =
        new.keys().copied().filter(|it| !old.contains_key(it) && late.base.find(*it).is_some());
    let taken = Vec::from_iter(taken.filter(|_| !given_up.is_empty()));
    let lacks = |earlier: &Earlier, column: ColumnId| {
        late.base.find(column).is_some_and(|(table, own)| {
            let table = earlier.project.database.as_ref().and_then(|it| it.by_id(table));
            table.is_none_or(|it| it.column(&own.name, true).is_none())
        })
    };
    let (mut found, mut copied) = (None, BTreeSet::new());
    let mut next = Some(base).filter(|_| !taken.is_empty()).and_then(Migrator::earlier);
    for _ in 0..MOST_REVISIONS {
        let has_sources =
            |it: &Earlier| it.migrator().is_some() && !given_up.iter().any(|own| lacks(it, *own));
        let Some(earlier) = next.take().filter(has_sources) else { break };
        let lacking = BTreeSet::from_iter(taken.iter().copied().filter(|it| lacks(&earlier, *it)));
        next =
            earlier.migrator().filter(|_| lacking.len() < taken.len()).and_then(Migrator::earlier);
        if lacking.len() > copied.len() {
            (found, copied) = (Some(earlier), lacking);
        }
    }
    let earlier = found?;
    let is_later = |column: ColumnId| !copied.contains(&column) && lacks(&earlier, column);
    // Early rows have no values in a later column, so they would not show what a new migration does with one.
    if late.new_steps().iter().flat_map(|step| step.facts.columns.keys()).any(|it| is_later(*it)) {
        return None;
    }
    let early = described(question, late, 0, &copied, &is_later);
    Some((earlier, early))
}

fn described(
    question: &Question,
    late: &Trace,
    at: usize,
    copied: &BTreeSet<ColumnId>,
    is_later: &dyn Fn(ColumnId) -> bool,
) -> Early {
    let (mut fields, mut rows) = (BTreeSet::new(), false);
    for (mapping, names) in [(question.old.mapping, &late.base), (question.new.mapping, &late.end)]
    {
        let id = |column: &ColumnRef| identity(mapping, names, column);
        let later = mapping
            .query
            .lineage
            .iter()
            .filter(|(_, columns)| columns.iter().filter_map(id).any(is_later));
        fields.extend(later.map(|(path, _)| path.clone()));
        for relation in &mapping.query.relations {
            let links = relation.linked_columns().into_iter().flat_map(|(a, b)| [a, b]);
            let tested =
                relation.conditions.iter().flat_map(|it| it.columns()).cloned().chain(links);
            rows |= tested.filter_map(|it| id(&it)).any(is_later);
        }
    }
    let labels = copied
        .iter()
        .filter_map(|it| late.base.find(*it))
        .map(|(table, it)| format!("{table}.{}", it.name));
    let rest = (rows || !fields.is_empty()).then_some(Focus::Only { fields, rows });
    Early { at, copied: quoted(labels), rest }
}

pub fn identity(mapping: &Mapping, names: &Names, column: &ColumnRef) -> Option<ColumnId> {
    names.column(&mapping.query[column.relation].table.id(), &column.column).map(|it| it.id)
}
