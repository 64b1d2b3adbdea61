//! `eventpact sample`: made-up events that the contract accepts.

mod dice;
mod events;
mod hints;
mod numbers;
mod patterns;
mod texts;
mod values;
mod weights;

pub use events::Events;

use crate::invocation::{Failure, Invocation, Needs, Outcome, find, report};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_wire::dynamic;
use std::io::{BufWriter, ErrorKind, Write};

/// Every key is remembered, so that none is repeated.
const MAX_COUNT: i64 = 10_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The contract, as NAME or NAME@VERSION
    contract: String,
    /// How many events to print, one on each line
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=MAX_COUNT))]
    count: u32,
    /// The random seed. The same seed gives the same events
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Use values at the limits of their types and constraints: the highest, the lowest, then mixtures
    #[arg(long)]
    edge_cases: bool,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let Arguments { contract, count, seed, edge_cases } = arguments;
    let project = invocation.load(Needs::Contracts)?;
    let entry = find(&project.model, &contract)?;
    let failure = |error: Box<Diagnostic>| {
        let mut found = Diagnostics::default();
        found.push(error.contract(entry.contract.reference()));
        report(found).err().unwrap_or(Failure::Findings)
    };
    let mut events = Events::new(entry, seed, edge_cases).map_err(failure)?;
    let (mut out, mut written) = (BufWriter::new(std::io::stdout().lock()), Ok(()));
    for _ in 0..count {
        let event = events.make().map_err(failure)?;
        written = out.write_all(&dynamic::print(&event)).and_then(|()| out.write_all(b"\n"));
        if written.is_err() {
            break;
        }
    }
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    if let Some(keys) = events.exhausted_keys() {
        anstream::eprintln!("warning: only {keys} different key(s) were found, so keys repeat");
    }
    Ok(())
}
