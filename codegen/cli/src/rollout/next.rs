//! The one next step of a move, in the order that the gate allows.

use super::checks::Verdict;
use super::readers::{Kind, Reader};
use super::{Inspection, Move, Step, Version, Writer};
use eventpact_model::diagnostic::quoted;
use eventpact_model::schema::Status;
use std::time::SystemTime;

const LOCK: &str = "then run `eventpact lock`";

pub fn without_a_move(only: Version) -> Step {
    let text = match (only.writer, only.contract.status) {
        (Writer::Elsewhere, _) => format!("nothing: no later version than {only} is imported"),
        (_, Status::Retired) => format!("nothing: {only} is retired, and no version follows it"),
        (_, Status::Draft) => format!("nothing: {only} is a draft, and can change freely"),
        _ => format!(
            "to start a move, copy {} to a new file with a higher `version`, its own `topic` and `status: draft`",
            only.file()
        ),
    };
    Step::new("none", text)
}

pub fn step(change: &Move, found: &Inspection, readers: &[Reader]) -> Step {
    let Move { old, new, .. } = change;
    if new.writer == Writer::Elsewhere {
        return imported(change, readers);
    } else if new.is(Status::Draft) {
        let text = format!("once {new} is final, set `status: active` in {}, {LOCK}", new.file());
        return Step::new("activate", text);
    } else if let Some(step) = found.remedy() {
        return step.clone();
    }
    let mut step = match (old.contract.status, found.old_is_installed) {
        (Status::Active, _) => Step::new(
            "deprecate",
            format!(
                "set `status: deprecated` and a `sunset` in the future in {}, {LOCK}",
                old.file()
            ),
        ),
        _ if !readers.is_empty() => move_readers(change, readers),
        (Status::Retired, None) if change.project.model.settings.database.is_some() => {
            let command = format!("eventpact rollout {old} --database URL");
            return Step::run(
                "check",
                "the contract files need no more changes; check the database",
                command,
            );
        }
        (Status::Retired, None) => {
            let text = format!(
                "the contract files need no more changes; confirm that {new} gets events and {old} does not"
            );
            return Step::new("check", text);
        }
        (Status::Retired, Some(true)) => {
            Step::run("uninstall", format!("stop writing {old}"), "eventpact db install")
        }
        (Status::Retired, Some(false)) => {
            let file = old.entry.map(|_| format!("{} and ", old.file())).unwrap_or_default();
            let topic = &old.contract.topic;
            let text = format!(
                "the move is done; you may delete {file}the topic {topic}, but keep the lock"
            );
            Step::new("done", text)
        }
        _ => retire(*old),
    };
    let unknown = found.checks.iter().filter(|check| check.verdict == Verdict::Unknown);
    let unknown = Vec::from_iter(unknown.map(|check| check.name.to_string())).join(", ");
    if !unknown.is_empty() {
        let is_asked_for =
            |option: &&str| found.checks.iter().any(|it| it.summary.contains(option));
        let options = ["`--database URL`", "`--kafka HOST:PORT`", "`--registry URL`"];
        let how = match Vec::from_iter(options.into_iter().filter(is_asked_for)).join(" and ") {
            options if options.is_empty() => options,
            options => format!(", with {options}"),
        };
        step.text = format!("confirm what was not checked ({unknown}){how}; then {}", step.text);
    }
    step
}

fn retire(old: Version) -> Step {
    let today = chrono::DateTime::<chrono::Utc>::from(SystemTime::now()).date_naive().to_string();
    match old.contract.sunset.as_ref().filter(|sunset| **sunset > today) {
        Some(sunset) => Step::new("wait", format!("wait for the sunset of {old}, on {sunset}")),
        None => Step::new(
            "retire",
            format!("in a separate merge, set `status: retired` in {}, {LOCK}", old.file()),
        ),
    }
}

/// Those of the first kind that there is, so that it is one step.
fn move_readers(Move { old, new, .. }: &Move, readers: &[Reader]) -> Step {
    let kind = readers[0].kind;
    let names = quoted(readers.iter().filter(|it| it.kind == kind).map(|it| &it.name));
    let text = match kind {
        Kind::Project => {
            format!("read {new}, and name it in place of {old} under `consumes` in eventpact.yaml")
        }
        Kind::Contract => {
            format!(
                "name {new} in place of {old} in the `source` of {names}, or retire each of those"
            )
        }
        Kind::Consumer => format!(
            "have {names} read {new}, and move each from the `consumers` of {} to those of {}, {LOCK}; \
             a consumer with its own repository changes its `consumes` instead",
            old.file(),
            new.file()
        ),
    };
    Step::new("move_readers", text)
}

/// This project can only move its own readers.
fn imported(change: &Move, readers: &[Reader]) -> Step {
    let Move { old, new, .. } = change;
    let owner = &new.contract.owner;
    if new.is(Status::Draft) {
        return Step::new("wait", format!("wait for the team {owner} to publish {new}"));
    } else if readers.first().is_none_or(|reader| reader.kind == Kind::Consumer) {
        let text = format!(
            "nothing here declares that it reads {old}; the remaining steps are up to the team {owner}"
        );
        return Step::new("none", text);
    }
    let step = move_readers(change, readers);
    Step {
        text: format!("ask the team {owner} whether {new} is ready; then {}", step.text),
        ..step
    }
}
