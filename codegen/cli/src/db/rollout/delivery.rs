//! Whether a version's events have reached Kafka, as far as the database knows.

use crate::db::output::printable;
use crate::db::session::Session;
use crate::db::status::delivery_problems;
use crate::invocation::Outcome;
use crate::rollout::{Inspection, Move, Name, Step, Writer};
use eventpact_sql::debezium;
use std::time::Duration;
use tokio::time::timeout;

/// Kafka Connect confirms what it has sent once a minute, by default.
const PATIENCE: Duration = Duration::from_secs(90);
const SILENCE: Duration = Duration::from_secs(5);

pub async fn check(change: &Move<'_>, session: &Session<'_>, found: &mut Inspection) -> Outcome {
    let name = &change.new.to_string();
    let (outbox, slots) = (session.outbox, session.slots().await?);
    let (slot, relay) = (slots.iter().find(|slot| slot.own), outbox.relay().await?);
    let needs_slot = debezium::slots(&session.model.settings).is_some() && slots.is_empty();
    // An application may send its events itself, which the topics can show.
    let needs_slot =
        needs_slot && !(change.reads_topics && change.new.writer == Writer::Application);
    let problem = delivery_problems(slot, relay.as_ref()).into_iter().next();
    if let Some(problem) = problem.or(needs_slot.then(|| outbox.why_delivery_is_unknown().into())) {
        let step = Step::new(
            "deliver",
            format!("make sure that the relay or the connector sends the events of {name}"),
        );
        found.problem(Name::Delivered, printable(&problem), step);
        return Ok(());
    } else if slot.is_none() && relay.is_none() {
        if !change.reads_topics {
            let summary = "no relay runs here, and the database cannot know what a connector or a forwarder has sent; \
                add `--kafka HOST:PORT` to read the topic";
            found.unknown(Name::Delivered, summary);
        }
        return Ok(());
    } else if found.remedy().is_some() {
        return Ok(());
    }

    let mut delivery = outbox.await_delivery(name, slot);
    let mut outcome = timeout(SILENCE, &mut delivery).await;
    if outcome.is_err() {
        anstream::eprintln!("waiting for the events of {name} to be confirmed");
        outcome = timeout(PATIENCE - SILENCE, delivery).await;
    }
    match outcome.ok().transpose()? {
        Some(()) => found.ok(
            Name::Delivered,
            match change.reads_topics {
                true => format!("the outbox's events of {name} are confirmed"),
                false => format!(
                    "the outbox's events of {name} are confirmed; the topic itself was not read"
                ),
            },
        ),
        None => found.problem(
            Name::Delivered,
            format!("events of {name} are not confirmed after {} seconds", PATIENCE.as_secs()),
            Step::new("deliver", "let the relay or the connector catch up"),
        ),
    }
    Ok(())
}
