//! Shows one changed key: its rows as they were loaded, and its event before and after.

use super::compare::{Changed, HIDDEN, hide_personal};
use super::{Trial, early, wishes};
use crate::events::Events;
use crate::rows::{Loaded, Row, Value};
use eventpact_model::diagnostic::{RowWitness, TableRow};
use eventpact_model::plan::{ColumnRef, RelationId};
use eventpact_model::schema::{Contract, Type};
use serde_json::Value as Json;

/// Of one table, how many rows that refer to another are shown.
const CHILDREN: usize = 2;
const ROWS: usize = 8;

fn cell<'a>(loaded: &Loaded, row: &'a Row, slot: usize) -> &'a Value {
    &row.values[slot - loaded.schema.tables[loaded.schema.columns[slot].table].slots.start]
}

/// The key's root row and the rows around it, each with its table. Empty if the migration made the root row.
fn rows<'a>(trial: &Trial, loaded: &'a Loaded, source: &[String]) -> Vec<(usize, &'a Row)> {
    let (schema, mapping) = (&loaded.schema, trial.question.old.mapping);
    let slot = |name: &String| {
        let column = ColumnRef { relation: RelationId::ROOT, column: name.clone() };
        wishes::slot(trial, schema, early::identity(mapping, &trial.trace.base, &column)?)
    };
    let Some(key) = mapping.key.iter().map(|key| slot(&key.column)).collect::<Option<Vec<_>>>()
    else {
        return Vec::new();
    };
    let Some(root) = key.first().map(|slot| schema.columns[*slot].table) else { return Vec::new() };
    let is_root = |row: &&Row| {
        key.iter().zip(source).all(|(slot, text)| cell(loaded, row, *slot).is_spelled(text))
    };
    let mut found = Vec::from_iter(loaded.rows[root].iter().find(is_root).map(|row| (root, row)));
    let (mut next, mut seen) = (0, vec![root]);
    while let Some(&(table, row)) = found.get(next) {
        for &other in &loaded.wanted().tables {
            let up = schema.tables[table]
                .edges
                .iter()
                .filter(|it| it.parent == other)
                .map(|it| (&it.slots, &it.references));
            let down = schema.tables[other]
                .edges
                .iter()
                .filter(|it| it.parent == table && !seen.contains(&other));
            for (own, theirs) in
                Vec::from_iter(up.chain(down.map(|it| (&it.references, &it.slots))))
            {
                let is_linked = |it: &&Row| {
                    own.iter().zip(theirs).all(|(a, b)| {
                        cell(loaded, row, *a).to_string() == cell(loaded, it, *b).to_string()
                    })
                };
                let is_new = |it: &&Row| found.iter().all(|(_, known)| !std::ptr::eq(*known, *it));
                let linked = Vec::from_iter(
                    loaded.rows[other].iter().filter(is_linked).filter(is_new).take(CHILDREN),
                );
                found.extend(linked.into_iter().map(|it| (other, it)));
                seen.extend(found.iter().map(|(table, _)| *table));
            }
        }
        next += 1;
    }
    found
}

pub fn is_made_up(
    trial: &Trial,
    loaded: &Loaded,
    before: &Events,
    after: &Events,
    key: &str,
) -> bool {
    let rows = before
        .get(key)
        .or(after.get(key))
        .map(|event| rows(trial, loaded, &event.source))
        .unwrap_or_default();
    !rows.is_empty() && rows.iter().all(|(_, row)| row.is_made_up)
}

pub fn of(
    trial: &Trial,
    loaded: &Loaded,
    (before, after): (&Events, &Events),
    changed: &Changed,
) -> RowWitness {
    let [was, now] = [before, after].map(|events| events.get(&changed.key));
    let (old, new, schema) =
        (&trial.question.old.entry.contract, &trial.question.new.entry.contract, &loaded.schema);
    let rows = was.or(now).map(|event| rows(trial, loaded, &event.source)).unwrap_or_default();
    let shown = |(table, row): &(usize, &Row)| {
        let own = &schema.tables[*table];
        let is_shown = |slot: &usize| {
            loaded.wanted().columns.contains(slot)
                || own.keys.first().is_some_and(|key| key.contains(slot))
        };
        let slots =
            own.slots.clone().filter(is_shown).filter(|slot| !schema.columns[*slot].is_generated);
        let values =
            slots.map(|slot| (schema.columns[slot].name.clone(), cell(loaded, row, slot).json()));
        TableRow { table: own.name.to_string(), values: values.collect() }
    };
    let event = |event: Option<&eventpact_outbox::drain::preview::Previewed>| {
        event.and_then(|it| it.value.clone().ok())
    };
    let mut witness = RowWitness {
        key: Json::Null,
        rows: rows.iter().take(ROWS).map(shown).collect(),
        before: event(was),
        after: event(now),
        error: now.and_then(|it| it.value.clone().err()),
        difference: changed.differences.first().map(|(_, altered)| altered.clone()),
        statement: None,
    };
    if loaded.rows.iter().flatten().any(|row| !row.is_made_up)
        && (old.has_personal_data() || new.has_personal_data())
    {
        hide(
            &mut witness,
            [old, new],
            !rows.is_empty() && rows.iter().all(|(_, row)| row.is_made_up),
        );
    }
    let (contract, event) =
        witness.before.as_ref().map_or((new, witness.after.as_ref()), |event| (old, Some(event)));
    let field = |field: &&eventpact_model::schema::Field| {
        Some((field.name.clone(), event?[&field.name].clone()))
    };
    witness.key = contract.key_fields().iter().filter_map(field).collect();
    witness
}

/// The user's rows may be real ones, and the fault at hand may move personal data to any field.
fn hide(witness: &mut RowWitness, contracts: [&Contract; 2], is_made_up: bool) {
    for (contract, event) in contracts.into_iter().zip([&mut witness.before, &mut witness.after]) {
        match event {
            Some(event) if is_made_up => {
                hide_personal(contract, &Type::Named(contract.record.clone()), event)
            }
            Some(Json::Object(members)) => {
                members.values_mut().filter(|it| !it.is_null()).for_each(|it| *it = HIDDEN.into())
            }
            _ => {}
        }
    }
    if let Some(altered) = &mut witness.difference {
        let at = |event: &Option<Json>| {
            event
                .as_ref()
                .and_then(|it| it.pointer(&altered.pointer))
                .cloned()
                .unwrap_or(HIDDEN.into())
        };
        (altered.written, altered.read) = (Some(at(&witness.before)), at(&witness.after));
        // The key of a map is data too.
        if altered.read == HIDDEN {
            altered.pointer = altered.pointer.split('/').take(2).collect::<Vec<_>>().join("/");
        }
    }
    witness.rows.retain(|_| is_made_up);
    witness.error = witness.error.as_deref().map(super::compare::without_quotes);
}
