//! `db drain`

use super::follow::follow;
use super::output::{Progress, counted};
use super::session::Session;
use crate::invocation::Outcome;
use crate::output::Format;
use eventpact_outbox::operations::Drained;
use serde_json::json;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// How often a following drain looks for keys that are held back.
const LOOK_EVERY: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep running when the queue is empty, until SIGINT or SIGTERM
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    batch: super::Batch,
    #[command(flatten)]
    workers: super::backfill::Workers,
}

pub async fn run(arguments: &Arguments, session: &Session<'_>, format: Format) -> Outcome {
    let (outbox, batch) = (session.outbox, arguments.batch.size);
    outbox.installed().await?;
    outbox.use_workers(arguments.workers.count);
    let say = |written| {
        format
            .print(format!("wrote {}\n", counted(written, "event")), json!({ "written": written }))
    };
    if !arguments.follow {
        // If no relay reads the log, the warnings below say so.
        outbox.await_log().await?;
        // A role may have the right to drain the queue and none to read it.
        let queued =
            async { Ok(outbox.queues().await.iter().flatten().map(|it| it.changes).sum()) };
        let mut progress = Progress::new("drain", "changes", queued).await?;
        let (mut handled, mut written) = (0, 0);
        while let Drained { handled: more @ 1.., written: events, .. } =
            outbox.chunk(|| outbox.drain(batch)).await?
        {
            (handled, written) = (handled + more, written + events);
            progress.reach(handled);
        }
        drop(progress);
        say(written)?;
        anstream::eprint!("{}", session.left_undone().await?);
        return Ok(());
    }

    let (mut written, mut said, mut looked, mut shown) = (0, None, None, String::new());
    let is_due = |last: Option<Instant>| last.is_none_or(|last| last.elapsed() >= LOOK_EVERY);
    let round = async || {
        loop {
            let started = Instant::now();
            let Drained { handled, written: events, .. } = outbox.drain(batch).await?;
            written += events;
            // A busy queue is never empty, and must not be silent for that.
            if said.is_none() && handled == 0 || written > 0 && (handled == 0 || is_due(said)) {
                say(std::mem::take(&mut written))?;
                said = Some(Instant::now());
            }
            if is_due(looked) {
                let held = session.held_back().await?;
                if held != shown {
                    anstream::eprint!("{held}");
                }
                (shown, looked) = (held, Some(Instant::now()));
            }
            if handled == 0 {
                return Ok(ControlFlow::Continue(()));
            }
            outbox.give_way(started).await;
        }
    };
    follow(round).await?;
    if written > 0 { say(written) } else { Ok(()) }
}
