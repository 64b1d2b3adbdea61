//! Compares the events that two versions give for the same rows. No value leaves this module, and no `pii` key.

use super::join::{Join, Row};
use super::values::Reader;
use crate::db::output::{Progress, counted, printable};
use crate::db::session::Session;
use crate::invocation::{Failure, Outcome};
use crate::rollout::checks::Difference;
use crate::rollout::fields::Pairing;
use crate::rollout::{Comparison, Inspection, Keys, Move, Name, Step};
use anyhow::Context;
use eventpact_model::diagnostic::quoted;
use eventpact_outbox::operations::Current;
use serde_json::Value;
use std::hash::{BuildHasher, RandomState};

/// How many keys of each kind are named.
const NAMED: usize = 3;
/// The bytes of a temporary file that are in memory at once.
const ROOM: u64 = 16 << 20;
const NO_ROOM: &str = "cannot use the folder for temporary files";

pub async fn check(change: &Move<'_>, session: &Session<'_>, found: &mut Inspection) -> Outcome {
    let Some(pairing) = change.fields.pairing() else { return Ok(()) };
    match compare(change, &pairing, session).await {
        Ok(comparison) => {
            judge(change, &comparison, found);
            found.comparison = Some(comparison);
        }
        // A role that may not read the tables can still make the other checks.
        Err(Failure::CouldNotRun(error)) => {
            found.unknown(Name::Fields, printable(&format!("the comparison failed: {error:#}")));
        }
        Err(failure) => return Err(failure),
    }
    Ok(())
}

/// Rows that break the new version are left to the check that names them.
fn judge(change: &Move, comparison: &Comparison, found: &mut Inspection) {
    let Move { old, new, ignored, .. } = change;
    let counts = |name: &&String| !ignored.contains(name);
    let differing =
        Vec::from_iter(comparison.differences.iter().map(|it| &it.field).filter(counts));
    let skipped =
        Vec::from_iter(change.fields.incomparable.iter().map(|it| &it.name).filter(counts));
    let flag = |names: &[&String]| Vec::from_iter(names.iter().map(|it| it.as_str())).join(",");
    let reconcile = |flag: &str| {
        let file = new.file();
        Step::new(
            "reconcile",
            format!(
                "correct the `source` in {file}, or add `{flag}` if the difference is intended"
            ),
        )
    };
    let keys_differ =
        comparison.only_new.count > 0 || comparison.only_old.count > comparison.invalid_new;
    let keys = counted(comparison.compared, "key");
    if !differing.is_empty() {
        let summary =
            format!("{old} and {new} disagree on {}; {keys} compared", quoted(&differing));
        found.problem(Name::Fields, summary, reconcile(&format!("--ignore {}", flag(&differing))));
    } else if keys_differ && !change.ignores_keys {
        let summary = format!("{old} and {new} have different keys; {keys} compared");
        found.problem(Name::Fields, summary, reconcile("--ignore-keys"));
    } else if !skipped.is_empty() {
        let summary = format!(
            "{} cannot be compared (add `--ignore {}` to accept that); the other fields agree in {keys}",
            quoted(&skipped),
            flag(&skipped)
        );
        found.unknown(Name::Fields, summary);
    } else {
        let ignores = !ignored.is_empty() || change.ignores_keys;
        let rest = if ignores { ", apart from what is ignored" } else { "" };
        found.ok(Name::Fields, format!("the shared fields agree in {keys}{rest}"));
    }
}

async fn compare(
    change: &Move<'_>,
    pairing: &Pairing,
    session: &Session<'_>,
) -> Outcome<Comparison> {
    let (Move { old, new, fields, .. }, outbox) = (change, session.outbox);
    let (pairs, names) = (&fields.records[0].pairs, [old.to_string(), new.to_string()]);
    let readers = [Reader::new(fields, 0, old.contract)?, Reader::new(fields, 1, new.contract)?];
    let key_pairs = || pairing.places.iter().map(|place| (&pairs[*place], *place));
    let is_personal = key_pairs().any(|(pair, _)| pair.members.iter().any(|member| member.pii));
    // Its key is random and stays in memory, so the temporary files reveal no value.
    let hasher = RandomState::new();
    let row = |side: usize, event: &Current| -> anyhow::Result<Row> {
        let (state, values) = readers[side].shared(event)?;
        let key = Vec::from_iter(key_pairs().map(|(_, place)| &values[place]));
        let shown = key_pairs().map(|(pair, _)| pair.members[side].name);
        let shown = Value::from_iter(shown.map(|name| (name, state[name].clone())));
        Ok(Row {
            id: [0, 1].map(|half| hasher.hash_one((half, &key))),
            digests: values.iter().map(|value| hasher.hash_one(value)).collect(),
            key: (!is_personal).then(|| printable(&shown.to_string())),
        })
    };

    let total =
        async { Ok(outbox.count_rows(&names[0]).await? + outbox.count_rows(&names[1]).await?) };
    let mut progress = Progress::new("comparing", "events", total).await?;
    let (mut join, mut invalid, mut seen) = (Join::new().context(NO_ROOM)?, [0, 0], 0);
    let mut take = |side: usize, event: Option<Current>| {
        seen += 1;
        progress.reach(seen);
        invalid[side] += u64::from(event.is_none());
        let add = |event| join.add(side, &row(side, &event)?).context(NO_ROOM);
        event.map_or(Ok(()), add).map_err(|error| format!("{error:#}"))
    };
    outbox.current(&[&names[0], &names[1]], &mut take).await?;

    let by = key_pairs().map(|(pair, _)| pair.members[1].name.into()).collect();
    let mut comparison = Comparison {
        by,
        invalid_old: invalid[0],
        invalid_new: invalid[1],
        ..Comparison::default()
    };
    let mut differing = vec![Keys::default(); pairs.len()];
    let tally = |rows: [Option<&Row>; 2]| match rows {
        [Some(old), Some(new)] => {
            comparison.compared += 1;
            let digests = old.digests.iter().zip(&new.digests).zip(&mut differing);
            digests.filter(|((old, new), _)| old != new).for_each(|(_, keys)| note(keys, new));
        }
        [Some(old), None] => note(&mut comparison.only_old, old),
        [None, new] => new.into_iter().for_each(|new| note(&mut comparison.only_new, new)),
    };
    join.finish(pairing.side, ROOM, tally).context(NO_ROOM)?;
    let differing = fields.shared.iter().zip(differing).filter(|(_, keys)| keys.count > 0);
    comparison.differences =
        differing.map(|(it, keys)| Difference { field: it.name.clone(), keys }).collect();
    Ok(comparison)
}

/// It keeps the lowest keys, so that every run names the same ones.
fn note(keys: &mut Keys, row: &Row) {
    keys.count += 1;
    keys.examples.extend(row.key.clone());
    keys.examples.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    keys.examples.dedup();
    keys.examples.truncate(NAMED);
}
