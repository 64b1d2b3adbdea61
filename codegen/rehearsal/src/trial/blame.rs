//! Finds the statement that makes a key's event differ.

use super::compare::{Changed, differences};
use super::{Columns, Trial, early, follow, reads};
use crate::events::{self, Events};
use crate::rows::Limits;
use crate::scratch::Server;
use eventpact_model::database::Dialect;

/// `None` if no statement has a part in it, so that the mapping alone does.
pub async fn find(
    trial: &Trial<'_>,
    server: &mut Server,
    limits: &Limits,
    before: &Events,
    changed: &Changed,
) -> Option<usize> {
    let (question, trace) = (trial.question, trial.trace);
    let path = changed.differences.first().map(|(path, _)| path);
    let mut columns = Columns::new();
    for (side, names) in [(question.old, &trace.base), (question.new, &trace.end)] {
        let lineage = side.mapping.query.lineage.iter().filter(|(own, _)| Some(own) == path);
        let filling = Vec::from_iter(
            lineage
                .flat_map(|(_, it)| it)
                .filter_map(|it| early::identity(side.mapping, names, it)),
        );
        columns.extend(
            reads(side.mapping, names)
                .into_iter()
                .filter(|(column, _)| filling.is_empty() || filling.contains(column)),
        );
    }
    let mut writers = follow(trace, columns.clone(), trial.loaded_at).1;
    if writers.is_empty() && path.is_some() {
        writers.clone_from(&trial.decisive);
        writers.retain(|_| !question.doubt.statements.is_empty());
    }
    match writers[..] {
        [] => definition(trial, &columns),
        [only] => Some(only),
        [.., last] => {
            culprit(trial, server, limits, &writers, (before, changed)).await.or(Some(last))
        }
    }
}

/// The last new statement that names or makes one of the columns that only the new mapping reads.
fn definition(trial: &Trial, columns: &Columns) -> Option<usize> {
    let (mapping, trace) = (trial.question.new.mapping, trial.trace);
    let old = &reads(trial.question.old.mapping, &trace.base);
    let origins = mapping.query.relations.iter().flat_map(|relation| {
        let id = |name: &str| trace.end.column(&relation.table.id(), name).map(|it| it.id);
        let own = relation
            .table
            .columns
            .iter()
            .filter(move |it| id(&it.name).is_some_and(|id| columns.contains_key(&id)));
        own.map(move |column| {
            (id(&column.name).is_some_and(|id| old.contains_key(&id)), &column.origin)
        })
    });
    let step = |origin: &eventpact_model::diagnostic::Span| {
        let is_before = |it: &eventpact_mapping::ddl::trace::Step| {
            it.at.path() == origin.path() && it.at.range().start <= origin.range().start
        };
        trace.new_steps().iter().rposition(is_before).map(|number| number + trace.applied)
    };
    origins
        .filter_map(|(is_old, origin)| Some((!is_old, step(origin)?)))
        .max()
        .map(|(_, number)| number)
}

/// Runs it all again, and looks at the key after each writer. The culprit is the one after which it is last right by
/// the new mapping, or else first wrong by the old.
async fn culprit(
    trial: &Trial<'_>,
    server: &mut Server,
    limits: &Limits,
    writers: &[usize],
    (before, changed): (&Events, &Changed),
) -> Option<usize> {
    let (old, mut next) = (trial.question.old, trial.loaded_at);
    let mut stage = trial.stage(server, limits).await.ok()?;
    let was = before.get(&changed.key).and_then(|event| event.value.as_ref().ok());
    let (mut after_right, mut first_wrong) = (None, None);
    for (place, &writer) in writers.iter().enumerate() {
        stage = trial.advance(stage, next..writer + 1).await.ok()?;
        next = writer + 1;
        for (side, is_old) in [(old, true), (trial.question.new, false)] {
            let Ok(events) = events::of(&mut stage.session, side).await else { continue };
            let is_right =
                match (was, events.get(&changed.key).and_then(|event| event.value.as_ref().ok())) {
                    (Some(was), Some(now)) => {
                        differences([&old.entry.contract, &side.entry.contract], was, now)
                            .is_empty()
                    }
                    (was, now) => was == now,
                };
            match (is_old, is_right) {
                (true, false) => first_wrong = first_wrong.or(Some(writer)),
                (false, true) => after_right = writers.get(place + 1).copied(),
                _ => {}
            }
        }
    }
    after_right.or(first_wrong)
}

/// What the statement does that its text does not show.
pub fn note(trial: &Trial, step: usize) -> Option<String> {
    let step = &trial.trace.steps[step];
    let is_sqlite = trial.question.new.mapping.query.root().table.dialect == Dialect::Sqlite;
    if step.facts.writes.is_empty() {
        return Some("no statement writes this column's values".into())
            .filter(|_| !step.normalized().contains(" rename "));
    }
    (is_sqlite && step.normalized().starts_with("drop table")).then(|| {
        "where foreign keys are on, as most drivers have them, SQLite's DROP TABLE cascades: put `PRAGMA foreign_keys = OFF` before it".into()
    })
}
