//! `eventpact db`: its arguments and reports. `eventpact-outbox` does the work, and knows the engines.

mod backfill;
mod bind;
mod drain;
mod follow;
mod install;
mod installed;
mod losses;
mod output;
mod prune;
#[cfg(feature = "relay")]
pub mod relay;
mod rollout;
mod session;
mod snapshot;
mod statistics;
mod status;
mod tail;
pub mod trust;
mod verify;

#[cfg(feature = "publish")]
pub use bind::bind_all;
pub use rollout::inspect;
pub use snapshot::read_schema;
pub use statistics::measure;

use crate::examples;
use crate::invocation::{Invocation, Needs, Outcome};
use crate::output::Format;
use crate::secrets::contract_name;
use eventpact_outbox::connect;
use eventpact_sql::outbox::statements::uninstall_needs_tables;
use session::with_session;

#[derive(clap::Args)]
pub struct Arguments {
    /// The database: postgres://user@host/name, mysql://user@host/name or sqlite:FILE [env: DATABASE_URL]
    #[arg(long, global = true, value_name = "URL")]
    database: Option<String>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value = "human")]
    format: Format,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write the schema file, from the project's `migrate` command or from a database
    #[command(after_help = examples(&["db snapshot", "db snapshot --check"]))]
    Snapshot(snapshot::Arguments),
    #[command(flatten)]
    Outbox(Operation),
}

#[derive(clap::Subcommand)]
enum Operation {
    /// Install or upgrade the outbox
    #[command(after_help = examples(&["db install --database postgres://localhost/shop"]))]
    Install(install::Arguments),
    /// Remove the outbox, with every event that is still in it
    Uninstall,
    /// Compare what is installed with the project, and show queued changes and problems
    #[command(after_help = examples(&["db status --check"]))]
    Status(status::Arguments),
    /// Store a contract's schema registry id in the outbox, for use in its events
    #[command(after_help = examples(&["db bind item --id 42"]))]
    Bind(bind::Arguments),
    /// Write the events of queued keys, and run pending sweeps (comparisons of every key with the tables)
    #[command(after_help = examples(&["db drain --follow"]))]
    Drain(drain::Arguments),
    /// Write events now for all rows whose last event is missing or stale
    #[command(after_help = examples(&["db backfill item"]))]
    Backfill(backfill::Arguments),
    /// Compare the last event of each key with the tables, and exit 1 on drift
    #[command(after_help = examples(&["db verify item"]))]
    Verify(verify::Arguments),
    /// Print the latest events, decoded
    #[command(after_help = examples(&["db tail item --last 10 --follow"]))]
    Tail(tail::Arguments),
    /// Delete old events from the outbox, except those that the project's replication slot has not confirmed
    #[command(after_help = examples(&["db prune --older-than 7d"]))]
    Prune(prune::Arguments),
}

#[derive(clap::Args)]
struct Batch {
    /// About how many keys or events to handle in one transaction
    #[arg(long = "batch", value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    size: u32,
}

#[derive(clap::Args)]
struct Keys {
    /// Print keys that are marked `pii`
    #[arg(long)]
    show_pii: bool,
}

/// A command that may connect calls this before any output, since it can start the program again.
pub fn prepare(url: Option<&str>) -> Outcome {
    Ok(trust::trust_only_its_authority(url)?)
}

pub fn run(Arguments { database, format, command }: Arguments, invocation: &Invocation) -> Outcome {
    // The parser would not tell the variable from the option, and a snapshot must.
    let ambient = std::env::var("DATABASE_URL").ok();
    let urls @ [named, ambient] = [database.as_deref(), ambient.as_deref()];
    match command {
        Command::Snapshot(arguments) => snapshot::run(&arguments, urls, format, invocation),
        Command::Outbox(command) => operate(command, named.or(ambient), format, invocation),
    }
}

fn operate(
    command: Operation,
    url: Option<&str>,
    format: Format,
    invocation: &Invocation,
) -> Outcome {
    prepare(url)?;
    let needs = match command {
        Operation::Install(_) | Operation::Status(_) => Needs::Everything,
        // A broken mapping must not stand in the way where the script does not need it.
        Operation::Uninstall
            if url.and_then(connect::engine).is_none_or(uninstall_needs_tables) =>
        {
            Needs::Everything
        }
        _ => Needs::Contracts,
    };
    let project = invocation.load(needs)?;
    let model = &project.model;
    match &command {
        Operation::Install(arguments) => install::install(arguments, &project, url, format),
        Operation::Uninstall => {
            with_session(model, url, async |s| install::uninstall(&project, s, format).await)
        }
        Operation::Status(arguments) => {
            with_session(model, url, async |s| status::run(arguments, &project, s, format).await)
        }
        Operation::Tail(arguments) => {
            with_session(model, url, async |s| tail::run(arguments, s, format).await)
        }
        Operation::Prune(arguments) => {
            with_session(model, url, async |s| prune::run(arguments, s, format).await)
        }
        Operation::Bind(arguments) => bind::run(arguments, model, url, format),
        Operation::Drain(arguments) => {
            with_session(model, url, async |s| drain::run(arguments, s, format).await)
        }
        Operation::Backfill(arguments) => {
            with_session(model, url, async |s| backfill::run(arguments, s, format).await)
        }
        Operation::Verify(arguments) => {
            with_session(model, url, async |s| verify::run(arguments, s, format).await)
        }
    }
}
