//! Sending every key again, for topics that may lack events which the outbox no longer has.

use crate::kafka::{Producer, create_topics, missing_topics};
use crate::turn::Turn;
use crate::{Destination, Source};
use eventpact_outbox::database::Database;
use eventpact_outbox::operations::{Operations, Result};

/// Has every key sent again, by a sweep that the database remembers. `only` limits that to some contracts.
pub async fn resend(
    source: &Source,
    outbox: &(dyn Operations + 'static),
    cause: &str,
    only: impl Fn(&str) -> bool,
) -> Result {
    for installed in outbox.installed().await? {
        let contract = &*installed.contract;
        if installed.capture.is_none_or(|capture| capture == "manual") || !only(contract) {
            continue;
        }
        tracing::warn!(contract, cause, "sending every key again");
        if source.slots.is_some() {
            // Unlike a backfill, this also works while the contract waits for an install.
            let sql = "SELECT FROM @schema@.owe_sweep($1, $2, resend => true)";
            outbox.database().execute(sql, &[contract.into(), cause.into()]).await?;
        } else {
            outbox.start_sweep(contract, true).await?;
        }
    }
    Ok(())
}

/// The contracts with keys of which no event is left in the outbox. A key's events leave it from the oldest on.
pub async fn missed(database: &Database) -> Result<Vec<String>> {
    let sql = "SELECT s.contract FROM (
            SELECT s.contract, count(*) AS n FROM @schema@.state s WHERE s.sequence > 0 GROUP BY s.contract
        ) s LEFT JOIN (
            SELECT o.contract, count(DISTINCT o.event_key) AS n FROM @schema@.outbox o GROUP BY o.contract
        ) o ON o.contract = s.contract WHERE s.n > coalesce(o.n, 0)";
    Ok(database.query(sql, &[]).await?.iter().map(|row| row[0].string()).collect())
}

/// Before anything is sent. The outbox forgets what it has delivered, so after a trial with another prefix or cluster,
/// or when a topic has to be made again, the topics lack keys. A resend is recorded before its topic is created, since
/// nothing shows the loss afterwards.
pub async fn prepare_topics(
    turn: &Turn<'_>,
    destination: &Destination,
    producer: &Producer,
) -> Result {
    let cluster = producer.cluster_id().await?;
    let (database, now) = (turn.database, format!("{cluster} {}", destination.topic_prefix));
    let before = database.row("SELECT r.sends_to FROM @schema@.relay r", &[]).await?[0].text();
    let missing = missing_topics(destination, turn.monitor).await?;
    let lacks_topic = |contract: &str| missing.iter().any(|topic| topic.contract == contract);
    let (source, outbox) = (turn.source, turn.outbox);
    match &before {
        Some(before) if *before != now => {
            resend(source, outbox, "a change of the relay's topics", |it| source.is_changelog(it))
                .await?;
        }
        Some(_) => {
            let is_new = |it: &str| source.is_changelog(it) && lacks_topic(it);
            resend(source, outbox, "the loss of its topic", is_new).await?;
        }
        // On PostgreSQL the slot tells whether Debezium has delivered them.
        None if source.slots.is_some() && missing.is_empty() => {}
        None => {
            let missed = missed(database).await?;
            let is_due = |it: &str| {
                let is_new = source.slots.is_none() || lacks_topic(it);
                is_new && source.is_changelog(it) && missed.iter().any(|name| name == it)
            };
            resend(source, outbox, "the relay's first start", is_due).await?;
        }
    }
    create_topics(missing, destination, turn.monitor).await?;
    if before.as_ref() != Some(&now) {
        let sql = "UPDATE @schema@.relay SET sends_to = $1 WHERE id = 1";
        database.execute(sql, &[now.as_str().into()]).await?;
    }
    Ok(())
}
