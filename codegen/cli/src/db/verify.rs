//! `db verify`

use super::output::{Progress, counted, printable};
use super::session::Session;
use crate::invocation::{Failure, Outcome, print};
use crate::output::Format;
use eventpact_outbox::operations::{Drift, Installed, Verify};
use serde::Serialize;
use serde_json::json;

/// How many drifted keys of a contract are named.
const NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The contract, as NAME or NAME@VERSION [default: every contract that triggers keep current]
    #[arg(value_parser = super::contract_name)]
    contract: Option<String>,
    #[command(flatten)]
    batch: super::Batch,
    #[command(flatten)]
    keys: super::Keys,
}

#[derive(Default, Serialize)]
struct Comparison {
    contract: String,
    rows: u64,
    missing: u64,
    stale: u64,
    extra: u64,
    pending: u64,
    #[serde(skip)]
    unexplained: bool,
    /// Only whether each row has had its event is compared.
    #[serde(skip)]
    append_only: bool,
    quarantined: u64,
    keys: Vec<Drifted>,
}

#[derive(Serialize)]
struct Drifted {
    key: String,
    drift: &'static str,
}

pub async fn run(arguments: &Arguments, session: &Session<'_>, format: Format) -> Outcome {
    session.outbox.require_upgraded().await?;
    let mut results = Vec::new();
    for installed in session.mapped(arguments.contract.as_deref()).await? {
        let contract = &installed.contract;
        if arguments.contract.is_none() && installed.capture.as_deref() == Some("manual") {
            anstream::eprintln!(
                "{contract}: skipped, as the application decides when it is published (`capture: manual`); name it as an argument to compare it"
            );
            continue;
        }
        let comparison = compare(session, &installed, arguments).await?;
        if format == Format::Human {
            print(comparison.to_string())?;
        }
        results.push(comparison);
    }
    let drift = results.iter().any(|comparison| !comparison.keys.is_empty());
    let last = match (drift, results.is_empty()) {
        (true, _) => "run `eventpact db backfill` to repair the drift\n",
        (false, true) => "there is no contract to compare\n",
        (false, false) => "",
    };
    format.print(last, json!({ "drift": drift, "contracts": results }))?;
    match results.iter().find(|comparison| comparison.unexplained) {
        _ if drift => Err(Failure::Findings),
        Some(Comparison { contract, .. }) => Err(anyhow::anyhow!(
            "keys of {contract} differ from the tables, but that may not be drift: its queue is too long to tell, or no relay reads its log; drain it and verify again"
        )
        .into()),
        None => Ok(()),
    }
}

async fn compare(
    session: &Session<'_>,
    installed: &Installed,
    arguments: &Arguments,
) -> Outcome<Comparison> {
    let (contract, batch) = (&*installed.contract, arguments.batch.size);
    let mut progress = Progress::new(contract, "rows", session.outbox.count_rows(contract)).await?;
    let append_only = session.is_append_only(installed);
    let mut total = Comparison { contract: contract.into(), append_only, ..Comparison::default() };
    let mut verify = Verify::new(session.outbox, contract);
    while let Some(chunk) = verify.advance(batch).await? {
        for (key, drift) in chunk.drift {
            let (count, drift) = match drift {
                Drift::Missing => (&mut total.missing, "missing"),
                Drift::Stale => (&mut total.stale, "stale"),
                Drift::Extra => (&mut total.extra, "extra"),
            };
            *count += 1;
            if total.keys.len() < NAMED {
                let key = session.shown_key(installed, key, arguments.keys.show_pii);
                total.keys.push(Drifted { key, drift });
            }
        }
        (total.rows, total.pending) = (total.rows + chunk.rows, total.pending + chunk.pending);
        total.unexplained |= chunk.unexplained;
        progress.reach(total.rows);
    }
    total.quarantined = session.outbox.quarantine(contract, 1).await?.count;
    Ok(total)
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { contract, missing, stale, extra, pending, quarantined, keys, .. } = self;
        let (rows, drifted) = (counted(self.rows, "row"), missing + stale + extra);
        match drifted {
            0 => writeln!(f, "{contract}: no drift in {rows}")?,
            _ => writeln!(
                f,
                "{contract}: drift in {rows}: {missing} missing, {stale} stale, {extra} extra"
            )?,
        }
        for Drifted { key, drift } in keys {
            writeln!(f, "  {drift}: key {}", printable(key))?;
        }
        if drifted > NAMED as u64 {
            writeln!(f, "  and {} more", drifted - NAMED as u64)?;
        }
        if self.append_only {
            writeln!(
                f,
                "  not checked: the values, since an update makes no event on an append-only stream"
            )?;
        }
        if *pending > 0 {
            writeln!(
                f,
                "  not checked: {} with changes in the queue; drain it and verify again",
                counted(*pending, "key")
            )?;
        }
        if *quarantined > 0 {
            writeln!(
                f,
                "  not checked: {} in quarantine; see `eventpact db status`",
                counted(*quarantined, "key")
            )?;
        }
        Ok(())
    }
}
