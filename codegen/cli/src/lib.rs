//! The `eventpact` command line. Its interface is its commands; this library exists for the project's own tests.

mod adopt;
mod base;
#[cfg(any(feature = "db", feature = "publish"))]
mod binding;
mod catalog;
mod check;
mod codec;
mod compat;
#[cfg(feature = "db")]
mod db;
mod explain;
mod export;
mod gate;
mod generate;
mod invocation;
#[cfg(not(all(feature = "relay", feature = "publish")))]
mod left_out;
mod lock;
mod output;
#[cfg(feature = "publish")]
mod publish;
mod registry;
mod report;
// Only the comparisons of tables and topics read all of it.
#[cfg_attr(not(feature = "relay"), allow(dead_code))]
mod rollout;
mod sample;
mod scratch;
mod secrets;
mod sync;
mod tables;
#[cfg(feature = "db")]
mod test;
mod witness;

use clap::{CommandFactory, Parser};
#[cfg(feature = "relay")]
use db::relay;
use invocation::{Failure, Invocation};
#[cfg(not(feature = "publish"))]
use left_out::publish;
#[cfg(not(feature = "relay"))]
use left_out::relay;
#[cfg(not(feature = "db"))]
use left_out::{db, test};
use std::path::PathBuf;
use std::process::ExitCode;

const AFTER_HELP: &str = "\
To start, create a contract from a table or from a schema:
  eventpact init --ddl schema.sql --table item
  eventpact import item.avsc

After you edit a contract, record the revision. In CI, check it against your main branch:
  eventpact lock
  eventpact check --against origin/main

Exit status: 0 on success, 1 if it found problems, 2 if it could not run.";

const REGISTRY_VARIABLES: &str = "
Credentials and certificates come from the environment variables EVENTPACT_REGISTRY_USER, _PASSWORD, _TOKEN,
_CA, _CERT and _KEY.";

/// The end of a command's help.
fn examples(commands: &[&str]) -> String {
    let lines = commands.iter().map(|command| format!("  eventpact {command}\n"));
    format!("Examples:\n{}", String::from_iter(lines))
}

/// Compiles event data contracts, and fails the merge that would break a consumer.
#[derive(Parser)]
#[command(
    name = "eventpact",
    version,
    after_help = AFTER_HELP
)]
struct Arguments {
    /// The project's folder [default: this folder if it has an eventpact.yaml, else ./contracts]
    #[arg(short = 'C', global = true, value_name = "PROJECT")]
    project: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create a project or a contract, from an example or from your tables
    #[command(after_help = examples(&["init", "init --ddl schema.sql --table item"]))]
    Init(adopt::init::Arguments),
    /// Add a contract from an Avro, Protobuf or ODCS file, or from a registry's subject
    #[command(after_help = examples(&["import item.avsc --key id"]))]
    Import(adopt::import::Arguments),
    /// Generate types, schemas and SQL from the contracts
    #[command(after_help = examples(&[
        "generate --out generated",
        "generate --out generated --lang python,typescript",
    ]))]
    Generate(generate::Arguments),
    /// Check contracts, mappings and compatibility. Run it in CI as the merge gate
    #[command(after_help = examples(&["check", "check --against origin/main --format github"]))]
    Check(check::Arguments),
    /// Run mappings on example rows, and compare the events with the expected ones
    #[command(after_help = examples(&["test", "test item --update"]))]
    Test(test::Arguments),
    /// Record the contracts' current revisions in the lock
    #[command(after_help = examples(&["lock", "lock --against origin/main"]))]
    Lock(lock::Arguments),
    /// Fetch imported contracts and consumers' declarations from their git repositories
    #[command(after_help = examples(&["sync", "sync --check"]))]
    Sync(sync::Arguments),
    /// Register the locked schemas in a schema registry
    #[command(after_help = examples(&[
        "publish --registry http://localhost:8081 --dry-run",
        "publish --registry http://localhost:8081 --database postgres://localhost/shop",
    ]) + REGISTRY_VARIABLES)]
    Publish(publish::Arguments),
    /// Check compatibility between Avro schema files, without a project
    #[command(after_help = examples(&["compat old.avsc new.avsc --mode backward"]))]
    Compat(compat::Arguments),
    /// Show a contract's lineage, cost and advice, or explain a rule
    #[command(after_help = examples(&["explain item", "explain field-missing"]))]
    Explain(explain::Arguments),
    /// Show the progress of a move to a contract's next version, and the next step
    #[command(after_help = examples(&["rollout item --database postgres://localhost/shop", "rollout item_click --kafka localhost:9092 --since 1h --check"]))]
    Rollout(rollout::Arguments),
    /// Show the tables that eventpact reads from the project's DDL
    Tables(tables::Arguments),
    /// Encode one JSON event from standard input in the contract's wire format
    #[command(after_help = examples(&["encode item --schema-id 42 < event.json > event.bin"]))]
    Encode(codec::Encode),
    /// Decode one event from standard input, and print it as JSON
    #[command(after_help = examples(&["decode item < event.bin"]))]
    Decode(codec::Decode),
    /// Print made-up events that are valid for a contract, as JSON lines
    #[command(after_help = examples(&["sample item --count 10"]))]
    Sample(sample::Arguments),
    /// Install and operate the outbox
    #[command(after_help = examples(&[
        "db install --database postgres://localhost/shop",
        "db status --check",
        "db tail item --follow",
    ]))]
    Db(db::Arguments),
    /// Send the outbox's events to Kafka, until SIGINT or SIGTERM
    #[command(after_help = examples(&[
        "relay --to stdout --database postgres://localhost/shop",
        "relay --to kafka://localhost:9092 --create-topics",
    ]))]
    Relay(relay::Arguments),
    /// Write the catalog of contracts as a static website
    #[command(after_help = examples(&["docs --out site"]))]
    Docs(catalog::Arguments),
    /// Print the contracts as ODCS or AsyncAPI
    #[command(after_help = examples(&["export item --format asyncapi"]))]
    Export(export::Arguments),
    /// Print the completion script for a shell
    Completions {
        /// The shell to print the script for
        shell: clap_complete::Shell,
    },
}

#[doc(hidden)]
pub fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(secrets::exit_without_secrets);
    let invocation = Invocation::new(arguments.project);
    let outcome = match arguments.command {
        Command::Generate(arguments) => generate::run(arguments, &invocation),
        Command::Check(arguments) => check::run(arguments, &invocation),
        Command::Test(arguments) => test::run(arguments, &invocation),
        Command::Lock(arguments) => lock::run(arguments, &invocation),
        Command::Sync(arguments) => sync::run(arguments, &invocation),
        Command::Publish(arguments) => publish::run(arguments, &invocation),
        Command::Compat(arguments) => compat::run(arguments),
        Command::Explain(arguments) => explain::run(arguments, &invocation),
        Command::Rollout(arguments) => rollout::run(arguments, &invocation),
        Command::Init(arguments) => adopt::init::run(arguments, &invocation),
        Command::Import(arguments) => adopt::import::run(arguments, &invocation),
        Command::Docs(arguments) => catalog::run(arguments, &invocation),
        Command::Export(arguments) => export::run(arguments, &invocation),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "eventpact", &mut script);
            invocation::print(script)
        }
        Command::Tables(arguments) => tables::run(arguments, &invocation),
        Command::Encode(arguments) => codec::encode(arguments, &invocation),
        Command::Decode(arguments) => codec::decode(arguments, &invocation),
        Command::Sample(arguments) => sample::run(arguments, &invocation),
        Command::Db(arguments) => db::run(arguments, &invocation),
        Command::Relay(arguments) => relay::run(arguments, &invocation),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Findings) => ExitCode::from(1),
        Err(Failure::CouldNotRun(error)) => {
            anstream::eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
