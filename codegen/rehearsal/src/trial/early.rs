//! Finds a copy that an earlier merge made, and that the mapping now starts to read. The rows must be there before it.

use super::compare::Focus;
use super::{Columns, follow, reads};
use eventpact_mapping::ddl::trace::Trace;
use eventpact_model::database::history::mentions;
use eventpact_model::database::lineage::{ColumnId, Names};
use eventpact_model::diagnostic::quoted;
use eventpact_model::plan::{ColumnRef, Mapping};
use eventpact_project::Question;
use std::collections::BTreeSet;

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

/// `is_later` tells the columns in which rows that are loaded so early have no values.
pub fn described(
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
