//! `db tail`

mod decode;
mod lines;

#[cfg(feature = "relay")]
pub use decode::Decoder;

use super::follow::follow;
use super::output::note;
use super::session::Session;
use crate::invocation::{Failure, Outcome, find};
use crate::output::Format;
use anyhow::anyhow;
use eventpact_model::syntax::Cleanup;
use eventpact_outbox::operations::Tail;
use lines::Lines;

#[derive(clap::Args)]
pub struct Arguments {
    /// The contract, as NAME or NAME@VERSION [default: every contract]
    #[arg(value_parser = super::contract_name)]
    contract: Option<String>,
    /// How many of the latest events to print
    #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
    last: u32,
    /// Print every event in the outbox
    #[arg(long, conflicts_with = "last")]
    all: bool,
    /// Keep printing events as they commit, until SIGINT or SIGTERM
    #[arg(long, short)]
    follow: bool,
    /// Print the values of fields that are marked `pii`
    #[arg(long)]
    show_pii: bool,
}

impl Arguments {
    /// As `--all --follow`.
    #[cfg(feature = "relay")]
    pub fn everything(show_pii: bool) -> Self {
        Self { contract: None, last: 0, all: true, follow: true, show_pii }
    }
}

pub async fn run(arguments: &Arguments, session: &Session<'_>, format: Format) -> Outcome {
    let only = arguments.contract.as_deref().map(|name| find(session.model, name)).transpose()?;
    let only = only.map(|entry| entry.contract.reference().to_string());
    let installed = session.outbox.installed().await?;
    let cleanup = installed.into_iter().find_map(|one| one.stamp).map(|stamp| stamp.cleanup);
    if let Some(cleanup) = cleanup.filter(|cleanup| *cleanup != Cleanup::Keep) {
        return Err(anyhow!("under `cleanup: {cleanup}` no event stays in the outbox; read the topic, or install with `cleanup: keep`").into());
    }
    let mut lines = Lines::new(session.model, format, arguments.show_pii);
    let mut tail = Tail::new(session.outbox, only.as_deref(), arguments.follow).await?;
    let count = (!arguments.all).then_some(arguments.last);
    let is_read = tail.history(count, &mut |event| lines.print(&event)).await?.is_continue();
    if arguments.follow && is_read {
        let mut announced = false;
        follow(async || {
            if !std::mem::replace(&mut announced, true) {
                note("waiting for events");
            }
            Ok(tail.catch_up(&mut |event| lines.print(&event)).await?)
        })
        .await?;
    } else if lines.printed == 0 {
        note("no events");
    }
    match lines.error {
        Some(error) => Err(error.into()),
        None if lines.undecoded > 0 => Err(Failure::Findings),
        None => Ok(()),
    }
}
