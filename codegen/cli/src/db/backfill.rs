//! `db backfill`

use super::output::{Progress, counted, printable};
use super::session::Session;
use crate::invocation::{Outcome, print};
use crate::output::Format;
use anyhow::anyhow;
use eventpact_outbox::operations::{Backfill, WORKERS};
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The contract, as NAME or NAME@VERSION [default: every contract that is filled from tables]
    #[arg(value_parser = super::contract_name)]
    contract: Option<String>,
    /// Start from the first key, even if an earlier backfill was interrupted
    #[arg(long)]
    restart: bool,
    /// Publish every key again, changed or not, for a topic that has lost events
    #[arg(long)]
    resend: bool,
    #[command(flatten)]
    batch: super::Batch,
    #[command(flatten)]
    workers: Workers,
}

#[derive(clap::Args)]
pub struct Workers {
    /// How many connections write events at once, on PostgreSQL
    #[arg(long = "workers", value_name = "N", default_value_t = WORKERS, value_parser = clap::value_parser!(u32).range(1..=8))]
    pub count: u32,
}

pub async fn run(arguments: &Arguments, session: &Session<'_>, format: Format) -> Outcome {
    let outbox = session.outbox;
    outbox.require_upgraded().await?;
    outbox.use_workers(arguments.workers.count);
    let mut results = Vec::new();
    for installed in session.mapped(arguments.contract.as_deref()).await? {
        let contract = &installed.contract;
        // Its consumers would take a whole history for new events.
        if arguments.resend && arguments.contract.is_none() && session.is_append_only(&installed) {
            anstream::eprintln!(
                "{contract}: skipped, as it is append-only; name it as an argument to publish every row's event again"
            );
            continue;
        }
        let mut backfill =
            Backfill::new(outbox, contract, arguments.resend, arguments.restart).await?;
        if backfill.resumed {
            anstream::eprintln!("{contract}: resuming after {}", counted(backfill.rows, "row"));
        }
        let mut progress = Progress::new(contract, "rows", outbox.count_rows(contract)).await?;
        while backfill.advance(arguments.batch.size).await? {
            progress.reach(backfill.rows);
        }
        progress.reach(backfill.rows);
        drop(progress);
        if session.unswept().await.iter().any(|sweep| sweep.contract == *contract) {
            let mut obstacles = outbox.obstacles().await?.into_iter();
            if let Some(obstacle) = obstacles.find(|it| it.contract.as_ref() == Some(contract)) {
                return Err(anyhow!("{}", printable(&obstacle.problem)).into());
            }
        }
        let Backfill { rows, written, resumed, .. } = backfill;
        if format == Format::Human {
            print(format!("{contract}: wrote {}\n", counted(written, "event")))?;
        }
        results.push(
            json!({ "contract": contract, "rows": rows, "written": written, "resumed": resumed }),
        );
    }
    let nothing =
        if results.is_empty() { "no installed contract is filled from tables\n" } else { "" };
    format.print(nothing, json!({ "contracts": results }))?;
    anstream::eprint!("{}", session.left_undone().await?);
    Ok(())
}
