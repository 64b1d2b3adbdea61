//! A status in words: what is so, and what to do.

use super::{ContractStatus, State, Status};
use crate::db::installed::{describe, owed, waiting};
use crate::db::output::{counted, printable};
use eventpact_outbox::operations::{OLD_LAYOUT, Relay, Slot};
use indicatif::HumanBytes;
use std::time::Duration;

/// A queue whose oldest change has waited this long is taken to have no drain.
const STALLED_SECONDS: f64 = 60.0;

pub fn report(status: &Status) -> String {
    let mut lines = Vec::new();
    if status.installed {
        let head = ["contract", "state", "capture", "id", "queued", "oldest", "quarantined"]
            .map(String::from);
        let rows: Vec<_> = [head].into_iter().chain(status.contracts.iter().map(row)).collect();
        let width =
            |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or_default();
        let cell = |(column, text)| format!("{text:0$}  ", width(column));
        lines.extend(rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>()));
        lines.push(String::new());
    }
    for slot in &status.slots {
        let reader = if slot.active { "being read" } else { "not being read" };
        let lag =
            slot.lag_bytes.map(|bytes| format!(", {} behind", HumanBytes(bytes.unsigned_abs())));
        lines.push(format!("slot {}: {reader}{}", slot.name, lag.unwrap_or_default()));
    }
    lines.extend(status.relay.iter().map(|relay| {
        let seen = duration(relay.seen_seconds_ago);
        let state = if relay.running { "running".into() } else { format!("last seen {seen} ago") };
        printable(&format!("relay {}: {state}", relay.name))
    }));
    lines.extend(status.problems.iter().map(|problem| format!("problem: {problem}")));
    if status.problems.is_empty() {
        lines.push("no problems".into());
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn row(contract: &ContractStatus) -> [String; 7] {
    let installed = &contract.installed;
    let state = match contract.state {
        State::Current => "current",
        State::Outdated => "outdated",
        State::NotInstalled => "not installed",
        State::Removed => "removed",
    };
    let id = if installed.unbound.is_empty() {
        installed.id.map(|id| id.to_string())
    } else {
        Some("unbound".into())
    };
    [
        Some(installed.contract.clone()),
        Some(state.into()),
        installed.capture.clone(),
        id,
        Some(contract.queued.to_string()),
        contract.oldest_queued_seconds.map(duration),
        Some(contract.quarantined.to_string()),
    ]
    .map(|cell| cell.unwrap_or("-".into()))
}

fn duration(seconds: f64) -> String {
    humantime::format_duration(Duration::from_secs(seconds as u64)).to_string()
}

pub fn problems(status: &Status) -> Vec<String> {
    let mut problems = Vec::new();
    if status.installed {
        problems.extend(status.obstacles.iter().map(|obstacle| obstacle.problem.clone()));
        for contract in &status.contracts {
            let name = &contract.installed.contract;
            let mut blocked = status.obstacles.iter().map(|obstacle| obstacle.contract.as_ref());
            problems.extend(contract_problems(
                contract,
                blocked.any(|it| it.is_none_or(|it| it == name)),
            ));
        }
    } else {
        problems.push("the outbox is not installed; run `eventpact db install`".into());
    }
    problems.extend(status.old_layout.then(|| OLD_LAYOUT.into()));
    problems.extend(status.rivals.iter().cloned());
    let slot = status.slots.iter().find(|slot| slot.own);
    problems.extend(delivery_problems(slot, status.relay.as_ref()));
    problems.extend(status.missing_indexes.iter().map(|index| {
        format!(
            "{} ({}) has no index, so joins of {} scan the table; create one",
            index.table,
            index.columns.join(", "),
            index.contracts.join(", ")
        )
    }));
    problems.iter().map(|problem| printable(problem)).collect()
}

/// Why events may not be reaching Kafka. The slot is the project's own.
pub fn delivery_problems(slot: Option<&Slot>, relay: Option<&Relay>) -> Vec<String> {
    let mut problems = Vec::new();
    if let Some(relay) = relay.filter(|relay| relay.running) {
        problems
            .extend(relay.problems.iter().map(|problem| format!("the relay reports: {problem}")));
        let starting = slot.filter(|slot| problems.is_empty() && !(slot.delivers && slot.active));
        problems.extend(
            starting.map(|slot| {
                format!("the relay has not started reading the slot {} yet", slot.name)
            }),
        );
        return problems;
    }
    problems.extend(relay.filter(|relay| relay.held > 0).map(|relay| {
        format!(
            "Kafka has refused {}, which only a relay can send; start `eventpact relay`",
            counted(relay.held, "message")
        )
    }));
    problems.extend(match (slot, relay) {
        (Some(slot), _) if !slot.delivers => Some(slot.cannot_deliver()),
        // Debezium has taken over. A relay that hangs still holds the slot.
        (Some(slot), _) if slot.active && !slot.read_by_relay => None,
        (Some(slot), None) => Some(format!("nothing reads the slot {}, so WAL piles up; start the connector or the relay", slot.name)),
        (_, Some(relay)) => Some(format!(
            "the relay is not running{}; start `eventpact relay`, or run it with `--teardown` if it is no longer used",
            relay.problems.first().map(|last| format!(" (its last problem: {last})")).unwrap_or_default()
        )),
        (None, None) => None,
    });
    problems
}

/// Words that follow a contract's name.
pub fn outdated(changed: &[&str]) -> String {
    let parts = changed.join(" and ").replace("readers", "set of readers");
    format!("is installed with a different {parts}")
}

/// While an obstacle has it `blocked`, asking for a drain would name a step that does nothing.
fn contract_problems(contract: &ContractStatus, blocked: bool) -> Vec<String> {
    let name = &contract.installed.contract;
    let difference = match contract.state {
        State::Current => None,
        State::Outdated => Some(outdated(&contract.changed)),
        State::NotInstalled => Some("is not installed".into()),
        State::Removed => Some("is installed, but the project does not publish it".into()),
    };
    let difference = difference.map(|it| format!("{name} {it}; run `eventpact db install`"));
    let mut problems =
        Vec::from_iter(contract.threatened.as_ref().map(ToString::to_string).or(difference));
    let stalled =
        contract.oldest_queued_seconds.filter(|seconds| *seconds >= STALLED_SECONDS && !blocked);
    problems.extend(waiting(&contract.installed).or(stalled.map(|seconds| {
        format!(
            "{name} has had changes queued for {}; run `eventpact db drain --follow`",
            duration(seconds)
        )
    })));
    let can_sweep = !blocked && contract.installed.unbound.is_empty();
    problems.extend(contract.sweep.as_ref().filter(|_| can_sweep).map(owed));
    let named = &contract.quarantined_keys;
    let retry = match contract.append_only {
        true => format!(" or the contract, and run `eventpact db backfill {name}`"),
        false => String::new(),
    };
    problems.extend(
        named
            .iter()
            .map(|key| format!("{name} has quarantined {}; correct the row{retry}", describe(key))),
    );
    if let more @ 1.. = contract.quarantined - named.len() as u64 {
        problems.push(format!("{name} has quarantined {}", counted(more, "more key")));
    }
    problems
}
