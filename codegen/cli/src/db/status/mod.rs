//! `db status`: how the database differs from the project, and what is waiting.

mod indexes;
mod text;
mod views;

pub use text::{delivery_problems, outdated};

use super::losses::{self, Threatened};
use super::session::Session;
use crate::invocation::{Failure, Outcome};
use crate::output::Format;
use eventpact_model::resolve::Entry;
use eventpact_outbox::operations::{Installed, Obstacle, Quarantined, Relay, Slot, Sweep};
use eventpact_project::Project;
use eventpact_sql::outbox::{Stamp, installed_mapping};
use indexes::MissingIndex;
use serde::Serialize;

/// How many quarantined keys of a contract are named.
const NAMED: u32 = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Exit 1 if there is a problem
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    keys: super::Keys,
}

#[derive(Default, Serialize)]
struct Status {
    installed: bool,
    #[serde(skip)]
    old_layout: bool,
    #[serde(skip)]
    rivals: Vec<String>,
    #[serde(skip)]
    obstacles: Vec<Obstacle>,
    contracts: Vec<ContractStatus>,
    slots: Vec<Slot>,
    relay: Option<Relay>,
    missing_indexes: Vec<MissingIndex>,
    missing_triggers: Vec<String>,
    /// Each with its remedy.
    problems: Vec<String>,
}

#[derive(Serialize)]
struct ContractStatus {
    #[serde(flatten)]
    installed: Installed,
    state: State,
    /// Which of `contract`, `mapping`, `readers` and `cleanup` differ from the project's.
    changed: Vec<&'static str>,
    queued: u64,
    oldest_queued_seconds: Option<f64>,
    quarantined: u64,
    quarantined_keys: Vec<Quarantined>,
    backfill_unfinished: bool,
    sweep: Option<Sweep>,
    /// No update releases its rows from quarantine.
    #[serde(skip)]
    append_only: bool,
    /// Why an install from this checkout would be refused.
    #[serde(skip)]
    threatened: Option<Threatened>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Current,
    Outdated,
    NotInstalled,
    /// Installed, and not published by the project any more.
    Removed,
}

pub async fn run(
    arguments: &Arguments,
    project: &Project,
    session: &Session<'_>,
    format: Format,
) -> Outcome {
    let mut status =
        Status { installed: session.outbox.is_installed().await?, ..Status::default() };
    let installed = if status.installed { session.outbox.installed().await? } else { Vec::new() };
    status.contracts = compare(project, session, installed);
    if status.installed {
        status.old_layout = session.outbox.has_old_layout().await?;
        for contract in &mut status.contracts {
            contract.append_only = session.is_append_only(&contract.installed);
            let quarantine =
                session.quarantine(&contract.installed, NAMED, arguments.keys.show_pii).await?;
            (contract.quarantined, contract.quarantined_keys) =
                (quarantine.count, quarantine.latest);
            // Its reasons may quote values.
            contract.quarantined_keys.retain(|_| !status.old_layout);
        }
        for threatened in losses::threatened(project, session).await? {
            if let Some(contract) = status.contract(&threatened.contract) {
                contract.threatened = Some(threatened);
            }
        }
        status.read_queue(session).await?;
        if !status.old_layout {
            status.read_debts(session).await?;
            status.relay = session.outbox.relay().await?;
        }
    }
    status.rivals = losses::rivals(session).await?;
    status.slots = session.slots().await?;
    status.missing_indexes = indexes::missing(project, session).await?;
    status.problems = text::problems(&status);
    status.problems.extend(views::problems(project, session).await?);
    format.print(text::report(&status), serde_json::to_value(&status)?)?;
    if arguments.check && !status.problems.is_empty() { Err(Failure::Findings) } else { Ok(()) }
}

/// Every contract that is installed or should be.
fn compare(
    project: &Project,
    session: &Session<'_>,
    mut installed: Vec<Installed>,
) -> Vec<ContractStatus> {
    let mut contracts = Vec::new();
    for entry in project.model.own().filter(|entry| entry.is_published()) {
        let contract = entry.contract.reference().to_string();
        let Some(index) = installed.iter().position(|one| one.contract == contract) else {
            let absent = Installed { contract, ..Installed::default() };
            contracts.push(ContractStatus::new(absent, State::NotInstalled, Vec::new()));
            continue;
        };
        let found = installed.remove(index);
        let changed = changes(found.stamp.as_ref(), &stamp(project, session, entry));
        let state = if changed.is_empty() { State::Current } else { State::Outdated };
        contracts.push(ContractStatus::new(found, state, changed));
    }
    let removed = |one| ContractStatus::new(one, State::Removed, Vec::new());
    contracts.into_iter().chain(installed.into_iter().map(removed)).collect()
}

pub fn stamp(project: &Project, session: &Session<'_>, entry: &Entry) -> Stamp {
    eventpact_sql::outbox::stamp(
        &project.model,
        entry,
        installed_mapping(&project.plan, entry),
        session.settings.cleanup,
    )
}

pub fn changes(installed: Option<&Stamp>, now: &Stamp) -> Vec<&'static str> {
    let Some(was) = installed else { return vec!["contract"] };
    let parts = [
        ("contract", was.contract != now.contract),
        ("mapping", was.mapping != now.mapping),
        ("readers", was.readers != now.readers),
        ("cleanup", was.cleanup != now.cleanup),
    ];
    parts.into_iter().filter_map(|(part, differs)| differs.then_some(part)).collect()
}

impl ContractStatus {
    fn new(installed: Installed, state: State, changed: Vec<&'static str>) -> Self {
        Self {
            installed,
            state,
            changed,
            queued: 0,
            oldest_queued_seconds: None,
            quarantined: 0,
            quarantined_keys: Vec::new(),
            backfill_unfinished: false,
            sweep: None,
            append_only: false,
            threatened: None,
        }
    }
}

impl Status {
    fn contract(&mut self, name: &str) -> Option<&mut ContractStatus> {
        self.contracts.iter_mut().find(|one| one.installed.contract == name)
    }

    async fn read_queue(&mut self, session: &Session<'_>) -> Outcome {
        for queue in session.outbox.queues().await? {
            if let Some(contract) = self.contract(&queue.contract) {
                contract.queued = queue.changes;
                contract.oldest_queued_seconds =
                    Some((queue.oldest_seconds * 1000.0).round() / 1000.0);
            }
        }
        Ok(())
    }

    /// A drain turns an obstacle into a sweep, so reading them in this order misses neither.
    async fn read_debts(&mut self, session: &Session<'_>) -> Outcome {
        self.missing_triggers = session.outbox.missing_triggers().await?;
        self.obstacles = session.outbox.obstacles().await?;
        for sweep in session.outbox.sweeps().await? {
            if let Some(contract) = self.contract(&sweep.contract) {
                (contract.backfill_unfinished, contract.sweep) = (true, Some(sweep));
            }
        }
        Ok(())
    }
}
