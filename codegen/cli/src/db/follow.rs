//! Repeats a round of work across outages, until a signal says to stop.

use super::output::{note, warn};
use crate::invocation::{Failure, Outcome};
use eventpact_outbox::operations::Fault;
use std::ops::ControlFlow;
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAULT: Duration = Duration::from_millis(500);

/// A signal drops the round where it stands, so each of its steps must be a transaction.
pub async fn follow(mut round: impl AsyncFnMut() -> Outcome<ControlFlow<()>>) -> Outcome {
    let rounds = async {
        let mut failing = false;
        loop {
            match round().await {
                Ok(ControlFlow::Break(())) => return Ok(()),
                Ok(ControlFlow::Continue(())) if failing => {
                    note("the database answers again");
                    failing = false;
                }
                Ok(ControlFlow::Continue(())) => {}
                Err(failure) => {
                    let Some(fault) = transient(&failure) else { return Err(failure) };
                    if !failing {
                        warn(&format!("{fault}; trying again"));
                    }
                    failing = true;
                }
            }
            tokio::time::sleep(if failing { PAUSE_AFTER_FAULT } else { PAUSE }).await;
        }
    };
    // The handlers are in place before the first round can say that it runs.
    tokio::select! {
        biased;
        stopped = signal() => Ok(stopped?),
        outcome = rounds => outcome,
    }
}

/// The fault behind a failure, if trying again can help.
fn transient(failure: &Failure) -> Option<&Fault> {
    let Failure::CouldNotRun(error) = failure else { return None };
    error.downcast_ref::<Fault>().filter(|fault| fault.is_transient())
}

#[cfg(unix)]
pub async fn signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub async fn signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
