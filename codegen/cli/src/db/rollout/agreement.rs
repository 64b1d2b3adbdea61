//! Compares the events that two versions give for the same rows, and judges a comparison.

use super::join::{Join, NO_ROOM, ROOM};
use super::rows::{Rows, Tally};
use crate::db::output::{Progress, counted, printable};
use crate::db::session::Session;
use crate::invocation::{Failure, Outcome};
use crate::rollout::fields::Pairing;
use crate::rollout::{Comparison, Inspection, Move, Name, Step, Writer};
use anyhow::Context;
use eventpact_model::diagnostic::quoted;
use eventpact_outbox::operations::Current;

pub async fn check(change: &Move<'_>, session: &Session<'_>, found: &mut Inspection) -> Outcome {
    let Some(pairing) = change.fields.pairing() else { return Ok(()) };
    match compare(change, pairing, session).await {
        Ok(comparison) => {
            // Rows that break the new version are left to the check that names them.
            let keys_differ =
                comparison.only_new.count > 0 || comparison.only_old.count > comparison.invalid_new;
            judge(change, &comparison, keys_differ, &[], found);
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

/// `unread` has the shared fields whose values were out of reach.
pub fn judge(
    change: &Move,
    comparison: &Comparison,
    keys_differ: bool,
    unread: &[&String],
    found: &mut Inspection,
) {
    let Move { old, new, ignored, .. } = change;
    let counts = |name: &&String| !ignored.contains(name);
    let differing =
        Vec::from_iter(comparison.differences.iter().map(|it| &it.field).filter(counts));
    let incomparable = change.fields.incomparable.iter().map(|it| &it.name);
    let skipped = Vec::from_iter(incomparable.chain(unread.iter().copied()).filter(counts));
    let flag = |names: &[&String]| Vec::from_iter(names.iter().map(|it| it.as_str())).join(",");
    let (unit, keys) = (comparison.unit(), counted(comparison.compared, comparison.unit()));
    if !differing.is_empty() {
        let summary =
            format!("{old} and {new} disagree on {}; {keys} compared", quoted(&differing));
        let step = reconcile(change, &format!("--ignore {}", flag(&differing)));
        found.problem(Name::Fields, summary, step);
    } else if keys_differ && !change.ignores_keys {
        let summary = format!("{old} and {new} have different {unit}s; {keys} compared");
        found.problem(Name::Fields, summary, reconcile(change, "--ignore-keys"));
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

/// `flag` accepts the difference.
pub fn reconcile(change: &Move, flag: &str) -> Step {
    let (new, since) = (change.new, change.since_hint());
    let what = match new.writer {
        Writer::Application => format!("what the application writes for {new}"),
        _ => format!("the `source` in {}", new.file()),
    };
    let text = format!("correct {what}, or add `{flag}` if the difference is intended{since}");
    Step::new("reconcile", text)
}

async fn compare(
    change: &Move<'_>,
    pairing: Pairing,
    session: &Session<'_>,
) -> Outcome<Comparison> {
    let (outbox, names) = (session.outbox, [change.old.to_string(), change.new.to_string()]);
    let (unique, rows) = (pairing.side, Rows::new(change, Some(pairing), Vec::new())?);
    let total =
        async { Ok(outbox.count_rows(&names[0]).await? + outbox.count_rows(&names[1]).await?) };
    let mut progress = Progress::new("comparing", "events", total).await?;
    let (mut join, mut invalid, mut seen) = (Join::new(), [0, 0], 0);
    let mut take = |side: usize, event: Option<Current>| {
        seen += 1;
        progress.reach(seen);
        invalid[side] += u64::from(event.is_none());
        let add = |event: Current| {
            let state = rows.readers[side].decode_state(&event.payload)?;
            join.add(side, &rows.row(side, &state, &event.bodies)?).context(NO_ROOM)
        };
        event.map_or(Ok(()), add).map_err(|error| format!("{error:#}"))
    };
    outbox.current(&[&names[0], &names[1]], &mut take).await?;

    let mut tally = Tally::new(&rows, "tables");
    join.pairs(unique, ROOM, |pair| tally.add(pair)).context(NO_ROOM)?;
    Ok(Comparison { invalid_old: invalid[0], invalid_new: invalid[1], ..tally.finish() })
}
