//! Asks the database whether the rows reached both sides of every condition that has a part in the change. Equal events
//! mean nothing where no row went.

use super::compare::Focus;
use super::probes::{Kind, Placed, Probe, home, is_per_row, nested, overflows, probes};
use super::{Stage, Trial, terms, totals, wishes};
use crate::events::{self, Events};
use crate::rows::Loaded;
use crate::scratch::{Refusal, Session};
use eventpact_check::mapping::Outcome;
use eventpact_mapping::ddl::trace::Term;
use eventpact_model::plan::{Expr, ExprKind, Limit, Mapping, Relation, RelationId, Role, Value};
use eventpact_project::{Question, SEEDS_FILE};
use eventpact_sql::preview::Values;
use indexmap::IndexSet;
use serde_json::Value as Json;

/// One test of a mapping, and whether some row made it true, and some not true.
pub struct Reached {
    shown: String,
    term: Term,
    sides: [bool; 2],
    kind: Kind,
}

fn of_groups(shown: String) -> Reached {
    Reached { shown, term: Term::Null, sides: [false; 2], kind: Kind::Grouped }
}

pub fn is_in_doubt(question: &Question, path: &str) -> bool {
    let is_within = |outer: &str, inner: &str| {
        inner.strip_prefix(outer).is_some_and(|it| it.is_empty() || it.starts_with('.'))
    };
    question.doubt.fields.iter().any(|own| is_within(own, path) || is_within(path, own))
}

/// The tests of one side's mapping that are in doubt, and how the rows come out in them now.
pub async fn of_mapping(
    trial: &Trial<'_>,
    session: &mut Session,
    is_old: bool,
) -> Result<Vec<Reached>, Refusal> {
    let (question, trace) = (trial.question, trial.trace);
    let sides = [(question.old, &trace.base), (question.new, &trace.end)];
    let ((side, names), (other, others)) =
        (sides[usize::from(!is_old)], sides[usize::from(is_old)]);
    let conditions = |mapping: &'_ Mapping| {
        let mut found = Vec::new();
        for relation in &mapping.query.relations {
            let subject = format!("the rows of `{}`", relation.alias);
            for (scope, condition) in terms::conditions(relation) {
                found.extend(probes(condition).into_iter().map(|it| (scope, subject.clone(), it)));
            }
        }
        found
    };
    let shared = Vec::from_iter(
        conditions(other.mapping).iter().map(|(.., it)| terms::of(&it.test, other.mapping, others)),
    );
    let mut found = conditions(side.mapping);
    found.retain(|(.., it)| !shared.contains(&terms::of(&it.test, side.mapping, names)));
    let unchanged = terms::fillers(other.mapping, &other.entry.contract);
    let mut reached = Vec::new();
    for filler in terms::fillers(side.mapping, &side.entry.contract) {
        if !is_in_doubt(question, &filler.path) {
            continue;
        }
        let term = terms::of(filler.expr, side.mapping, names);
        let is_changed = unchanged
            .iter()
            .all(|it| it.path != filler.path || terms::of(it.expr, other.mapping, others) != term);
        for probe in probes(filler.expr).into_iter().filter(|it| is_changed || !it.is_bound) {
            if filler.is_grouped && probe.test.has_aggregate() {
                reached.push(of_groups(format!("`{}`", filler.path)));
            } else {
                found.push((filler.scope, format!("`{}`", filler.path), probe));
            }
        }
    }
    let query = &side.mapping.query;
    let on_groups = found.extract_if(.., |(scope, _, Probe { test, .. })| {
        let is_of_group =
            |it: &&Expr| matches!(&it.kind, ExprKind::Grouped(own, _) if own.relation <= *scope);
        test.parts().iter().any(is_of_group)
            || query[*scope].grouping.is_some() && test.has_aggregate()
    });
    reached.extend(on_groups.map(|(_, subject, _)| of_groups(subject)));
    // Even an unchanged `having` may have left out the groups that would differ.
    for child in query
        .relations
        .iter()
        .filter(|it| it.grouping.as_ref().is_some_and(|it| !it.having.is_empty()))
    {
        let mut fed = query
            .lineage
            .iter()
            .filter(|(_, columns)| columns.iter().any(|it| it.relation == child.id));
        if question.doubt.rows || fed.any(|(path, _)| is_in_doubt(question, path)) {
            reached.push(of_groups(format!("the `having` of `{}`", child.alias)));
        }
    }
    let placed = |(scope, subject, Probe { test, is_bound })| {
        let kind = if is_bound { Kind::Bound } else { Kind::Test };
        match test.has_aggregate() {
            true => (
                home(side.mapping, scope),
                (subject, kind),
                totals::over(test, scope, side.mapping),
            ),
            false => (scope, (subject, kind), test),
        }
    };
    let mut all = Vec::from_iter(found.into_iter().map(placed));
    let limit = |relation: &'_ Relation, mapping, names| {
        let Limit { count, order } = relation.limit.as_ref()?;
        let order = order
            .iter()
            .map(|it| (terms::of(&it.by, mapping, names), it.descending, it.nulls_first));
        Some((*count, Vec::from_iter(order)))
    };
    let kept = Vec::from_iter(
        other.mapping.query.relations.iter().map(|it| limit(it, other.mapping, others)),
    );
    for child in &side.mapping.query.relations {
        let own =
            child.limit.as_ref().filter(|_| !kept.contains(&limit(child, side.mapping, names)));
        all.extend(own.map(|own| overflows(side.mapping, child, own)));
    }
    all.retain(|(.., test)| is_per_row(test) && !test.columns().is_empty());
    if all.is_empty() {
        return Ok(reached);
    }

    // Rows that a condition leaves out must show too. A subquery's result needs its conditions, so it has a probe of its own.
    let inside = |(_, (_, kind), test): &Placed| {
        (
            Vec::from_iter(terms::subqueries(test).into_iter().map(|it| it.rows)),
            *kind == Kind::Overflow,
        )
    };
    let mut rows = Vec::new();
    for group in IndexSet::<_>::from_iter(all.iter().map(inside)) {
        let (whole, is_counted) = &group;
        let mut probe = side.mapping.clone();
        let own = Vec::from_iter(all.iter().enumerate().filter(|(_, it)| inside(it) == group));
        let is_kept = |scope| {
            let outer = |scope: &RelationId| {
                (*scope != RelationId::ROOT).then(|| home(side.mapping, *scope))
            };
            std::iter::successors(Some(scope), outer).any(|scope| whole.contains(&scope))
        };
        probe.query.value = nested(side.mapping, &own, RelationId::ROOT).unwrap_or(Value::Null);
        for relation in &mut probe.query.relations {
            match &mut relation.role {
                _ if is_kept(relation.scope) => {
                    relation.limit.take_if(|_| *is_counted && *whole == [relation.id]);
                }
                Role::Lookup { optional } => *optional = true,
                Role::Root | Role::Child => {
                    (relation.conditions, relation.grouping, relation.limit) = Default::default()
                }
            }
        }
        rows.extend(events::values(session, side, &probe, Values::Raw).await?);
    }
    let (mut pending, mut sides) =
        (Vec::from_iter(rows.iter().flat_map(|row| &row.value)), vec![[false; 2]; all.len()]);
    while let Some(value) = pending.pop() {
        for (name, member) in value.as_object().into_iter().flatten() {
            match name.parse::<usize>() {
                Ok(index) => sides[index][usize::from(*member != Json::Bool(true))] = true,
                Err(_) => pending.extend(member.as_array().into_iter().flatten()),
            }
        }
    }
    reached.extend(all.iter().zip(sides).map(|((_, (subject, kind), test), sides)| {
        let columns = test
            .columns()
            .into_iter()
            .map(|it| format!("{}.{}", side.mapping.query[it.relation].alias, it.column));
        let columns = eventpact_model::diagnostic::quoted(IndexSet::<_>::from_iter(columns));
        let shown = format!(
            "the test of {columns} for {subject} in the {} mapping",
            if is_old { "old" } else { "new" }
        );
        Reached { shown, term: terms::of(test, side.mapping, names), sides, kind: *kind }
    }));
    Ok(reached)
}

/// Whether it is no fault of the rows that none made the test come out so.
fn is_excused(trial: &Trial, loaded: &Loaded, test: &Term, outcome: bool) -> bool {
    let slot = |column| wishes::slot(trial, &loaded.schema, column);
    // Every column that can be null is so in some row, and every join has rows that match and rows that do not.
    let is_link = wishes::is_link(test, |column| trial.flow.get(&column).copied());
    if test.atoms().iter().all(|it| it.name() == "is null") || is_link && !outcome {
        return true;
    }
    if test.columns().into_iter().all(|column| slot(column).is_some()) {
        return loaded.rules_out(
            &test.with_columns(&|it| slot(it).map_or(Term::Null, Term::Column)),
            outcome,
        );
    }
    // Every column was given these words, so if the migration could copy one to its new column, it would have.
    let is_words = |test: &&Term| {
        let is_plain = |operand: &Term| {
            matches!(operand.bare(), Term::Column(_) | Term::Text(_) | Term::Bool(_))
        };
        ["", "=", "<>", "in", "distinct"].contains(&test.name())
            && test.operands().iter().all(is_plain)
    };
    !is_link && test.atoms().iter().all(is_words)
}

/// Returns how many conditions had rows on both sides.
pub fn judge(
    trial: &Trial,
    stage: &Stage,
    before: &Events,
    tests: &[Reached],
    focus: &Focus,
) -> Result<usize, Outcome> {
    let help = format!("add such a row to {SEEDS_FILE}, beside eventpact.yaml");
    let uncovered = |why: String| Outcome::not_rehearsed(why, &help);
    let never = |shown: &str, outcome: bool| {
        uncovered(format!("no row makes {shown} {}", if outcome { "true" } else { "false" }))
    };
    let (loaded, mut covered) = (&stage.loaded, 0);
    let refused = loaded.refusals.iter().next().map(|(table, message)| {
        format!(
            "; `{}` rejects every made-up row: {}",
            loaded.schema.tables[*table].name,
            trial.discreet(message, true)
        )
    });
    let events = Vec::from_iter(before.values().flat_map(|event| &event.value));
    if events.is_empty() {
        let violation = before
            .values()
            .find_map(|it| it.value.as_ref().err())
            .map(|it| format!("; {}", trial.discreet(it, true)));
        return Err(uncovered(format!(
            "no row has an event{}",
            refused.or(violation).unwrap_or_default()
        )));
    }
    let doubt = trial.question.doubt;
    for (path, columns) in &trial.question.old.mapping.query.lineage {
        let is_wanted =
            (doubt.rows || doubt.fields.contains(path)) && !columns.is_empty() && focus.has(path);
        // Rows that were loaded early have no values in later columns, and a second trial sees to those.
        let is_loaded = |it| {
            super::early::identity(trial.question.old.mapping, &trial.trace.base, it)
                .is_some_and(|id| trial.trace.start.find(id).is_some())
        };
        if is_wanted
            && columns.iter().all(is_loaded)
            && !events.iter().any(|event| has_value(event, path))
        {
            return Err(uncovered(format!(
                "no event has a value in `{path}`{}",
                refused.unwrap_or_default()
            )));
        }
    }
    for test in tests {
        match (test.kind, test.sides[0]) {
            (Kind::Grouped, _) => {
                let why = format!(
                    "no row differs, but {} tests the totals of groups, which the rows may have missed",
                    test.shown
                );
                return Err(Outcome::not_rehearsed(
                    why,
                    "compare the old and the new result on your own rows",
                ));
            }
            (Kind::Bound, true) => continue,
            (Kind::Bound, false) => {
                return Err(uncovered(format!(
                    "no rows have a total that is exactly at the bound of {}",
                    test.shown
                )));
            }
            (Kind::Test | Kind::Overflow, _) => {}
        }
        covered += usize::from(test.sides == [true; 2]);
        let missing = [true, false]
            .into_iter()
            .zip(test.sides)
            .find(|(it, seen)| !seen && !is_excused(trial, loaded, &test.term, *it));
        missing.map_or(Ok(()), |(outcome, _)| Err(never(&test.shown, outcome)))?;
    }
    for &number in &trial.decisive {
        let (step, mut has_excuse) = (&trial.trace.steps[number], false);
        let mut missing = Vec::new();
        for probe in step.facts.clauses.iter().flat_map(|clause| &clause.probes) {
            let Some(sides) = stage.log.probes.get(&(number, probe.sql.clone())) else { continue };
            let is_compound = probe.term.atoms().len() > 1;
            covered += usize::from(*sides == [true; 2] && !is_compound);
            for (outcome, _) in [true, false]
                .into_iter()
                .zip(sides)
                .filter(|(outcome, seen)| !**seen && (*outcome || !is_compound))
            {
                match is_excused(trial, loaded, &probe.term, outcome) {
                    true => has_excuse |= outcome,
                    false => {
                        missing.push((is_compound, never(&format!("`{}`", probe.shown), outcome)))
                    }
                }
            }
        }
        if step.facts.counts_rows && stage.log.written.get(&number) == Some(&0) {
            missing.push((true, uncovered("this statement writes none of the rows".into())));
        }
        // A whole cannot be true if one of its parts cannot.
        if let Some((_, outcome)) =
            missing.into_iter().find(|(is_whole, _)| !(*is_whole && has_excuse))
        {
            return Err(outcome.at(&step.at));
        }
    }
    Ok(covered)
}

fn has_value(value: &Json, path: &str) -> bool {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Json::Null => false,
        Json::Array(items) => items.iter().any(|item| has_value(item, path)),
        Json::Object(members) if path.is_empty() => !members.is_empty(),
        // The keys of a map are no part of a path.
        Json::Object(members) => members.get(first).map_or_else(
            || members.values().any(|it| has_value(it, path)),
            |it| has_value(it, rest),
        ),
        _ => path.is_empty(),
    }
}
