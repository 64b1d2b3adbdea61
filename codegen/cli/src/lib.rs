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
// Only the comparison in a database reads all of it.
#[cfg_attr(not(feature = "db"), allow(dead_code))]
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
Start:  eventpact init --ddl schema.sql --table item    or    eventpact import item.avsc
Change: edit the contract, then eventpact lock, and in CI eventpact check --against origin/main

Exit status: 0 fine, 1 findings, 2 could not run.";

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
    /// Start a project or a contract, from nothing or from tables
    Init(adopt::init::Arguments),
    /// Add a contract from an Avro, Protobuf or ODCS file, or from a registry's subject
    Import(adopt::import::Arguments),
    /// Write the types, schemas and SQL
    Generate(generate::Arguments),
    /// Check contracts, mappings and compatibility: the merge gate
    Check(check::Arguments),
    /// Run mappings on example rows, and compare their events
    Test(test::Arguments),
    /// Record the contracts' current revisions
    Lock(lock::Arguments),
    /// Copy what the project needs from its producers' and consumers' git repositories
    Sync(sync::Arguments),
    /// Register the locked schemas in a schema registry
    Publish(publish::Arguments),
    /// Judge a change between plain Avro schemas
    Compat(compat::Arguments),
    /// Show a contract's lineage, cost and advice, or a rule's page
    Explain(explain::Arguments),
    /// Show where a move to a contract's next version stands, and the next step
    Rollout(rollout::Arguments),
    /// Show the tables that the DDL leaves
    Tables(tables::Arguments),
    /// Turn one JSON event on standard input into its bytes
    Encode(codec::Encode),
    /// Turn one event's bytes on standard input into JSON
    Decode(codec::Decode),
    /// Print made-up events that a contract accepts, as JSON lines
    Sample(sample::Arguments),
    /// Install and operate the outbox
    Db(db::Arguments),
    /// Send the outbox's events to Kafka, until SIGINT or SIGTERM
    Relay(relay::Arguments),
    /// Write the catalog, a static site
    Docs(catalog::Arguments),
    /// Print the contracts as ODCS or AsyncAPI
    Export(export::Arguments),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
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
