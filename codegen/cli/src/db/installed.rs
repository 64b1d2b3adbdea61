//! Installed contracts as the commands name and show them. Keys that are marked `pii` are hidden here.

use super::output::{HIDDEN, counted, printable};
use super::session::Session;
use crate::invocation::{Outcome, find};
use anyhow::{Context, anyhow};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::Stream;
use eventpact_outbox::operations::{Installed, OLD_LAYOUT, Quarantine, Quarantined, Sweep};

/// What to do, if a contract's keys wait for a registry id. An application's own events need not pass through the outbox.
pub fn waiting(installed: &Installed) -> Option<String> {
    let Installed { contract, capture, unbound, .. } = installed;
    (capture.is_some() && !unbound.is_empty()).then(|| {
        let command = bind_command(installed);
        format!("{contract} waits for a registry id, and its changes stay queued until you bind one: {command}")
    })
}

pub fn bind_command(Installed { contract, unbound, .. }: &Installed) -> String {
    let flags = unbound.iter().map(|name| format!(" --{} N", name.replace('_', "-")));
    format!("eventpact db bind {contract}{}", String::from_iter(flags))
}

pub fn owed(Sweep { contract, cause, held, started, rows, .. }: &Sweep) -> String {
    match (held, started) {
        (true, _) => {
            format!(
                "keys of {contract} may be stale after {cause}; run `eventpact db backfill {contract}`"
            )
        }
        (false, false) => {
            format!(
                "keys of {contract} may be stale after {cause}; `eventpact db drain` sweeps them"
            )
        }
        (false, true) => format!(
            "a sweep of {contract} after {cause} has passed {}; `eventpact db drain` finishes it",
            counted(*rows, "row")
        ),
    }
}

pub fn describe(Quarantined { key, field, reason }: &Quarantined) -> String {
    let field = field.as_ref().map(|field| format!(", field {field}")).unwrap_or_default();
    printable(&format!("key {key}{field}: {reason}"))
}

impl Session<'_> {
    /// A key as messages may show it. It may be marked `pii` in this checkout alone, or in the installed revision alone.
    pub fn shown_key(&self, installed: &Installed, key: String, show_pii: bool) -> String {
        let marked = installed.stamp.as_ref().is_none_or(|stamp| stamp.pii_key)
            || self.model.find(&installed.contract).is_ok_and(|entry| entry.contract.has_pii_key());
        if marked && !show_pii { HIDDEN.into() } else { key }
    }

    pub fn is_append_only(&self, installed: &Installed) -> bool {
        self.model
            .find(&installed.contract)
            .is_ok_and(|it| it.contract.stream == Stream::AppendOnly)
    }

    /// The contract that the user names, or else all that are filled from tables.
    pub async fn mapped(&self, reference: Option<&str>) -> Outcome<Vec<Installed>> {
        let mut contracts = self.outbox.installed().await?;
        let Some(reference) = reference else {
            contracts.retain(|one| one.capture.is_some());
            return Ok(contracts);
        };
        let name = published(self.model, reference)?.contract.reference().to_string();
        let found = contracts.into_iter().find(|one| one.contract == name);
        let found = found
            .with_context(|| format!("{name} is not installed; run `eventpact db install`"))?;
        found.capture.as_ref().with_context(|| format!("{name} is not filled from tables"))?;
        Ok(vec![found])
    }

    /// How many of a contract's keys are in quarantine, and the latest of them.
    pub async fn quarantine(
        &self,
        installed: &Installed,
        latest: u32,
        show_pii: bool,
    ) -> Outcome<Quarantine> {
        let mut quarantine = self.outbox.quarantine(&installed.contract, latest).await?;
        for one in &mut quarantine.latest {
            one.key = self.shown_key(installed, std::mem::take(&mut one.key), show_pii);
        }
        Ok(quarantine)
    }

    /// For warnings only: a role may have the right to drain, and none to ask for sweeps or obstacles.
    pub async fn unswept(&self) -> Vec<Sweep> {
        self.outbox.sweeps().await.unwrap_or_default()
    }

    /// The warnings of a drain or a backfill that has done all that it can.
    pub async fn left_undone(&self) -> Outcome<String> {
        let held = self.held_back().await?;
        let waits = |Sweep { contract, .. }: &Sweep| {
            format!(
                "warning: a sweep of {contract} waits for open transactions to end; drain again once they have\n"
            )
        };
        Ok(if held.is_empty() { self.unswept().await.iter().map(waits).collect() } else { held })
    }

    /// A warning for each reason why keys are not being published.
    pub async fn held_back(&self) -> Outcome<String> {
        // Its reasons may quote values.
        if self.outbox.has_old_layout().await? {
            return Ok(format!("warning: {OLD_LAYOUT}\n"));
        }
        let mut text = String::new();
        for installed in self.mapped(None).await? {
            let contract = &installed.contract;
            let Quarantine { count, latest } = self.quarantine(&installed, 1, false).await?;
            let keys = counted(count, "key");
            let parked =
                |key| format!("{contract} has {keys} in quarantine, such as {}", describe(key));
            for line in latest.iter().map(parked).chain(waiting(&installed)) {
                text += &format!("warning: {line}\n");
            }
        }
        let obstacles = self.outbox.obstacles().await.unwrap_or_default();
        let sweeps = self.unswept().await;
        let held = sweeps.iter().filter(|sweep| sweep.held).map(owed);
        for line in obstacles.into_iter().map(|obstacle| obstacle.problem).chain(held) {
            text += &format!("warning: {}\n", printable(&line));
        }
        Ok(text)
    }
}

/// The contract that the user names, if this project publishes it.
pub fn published<'a>(model: &'a Model, reference: &str) -> Outcome<&'a Entry> {
    let entry = find(model, reference)?;
    if entry.is_published() {
        return Ok(entry);
    }
    let why = if entry.imported { "imported".into() } else { entry.contract.status.to_string() };
    Err(anyhow!("`{}` is not published from here: it is {why}", entry.contract.reference()).into())
}
