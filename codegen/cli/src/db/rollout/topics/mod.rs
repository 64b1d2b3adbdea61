//! What the topics say about a move: the only evidence for events that no mapping in the database can build again.

mod look;
mod topic;
mod verdicts;

use super::rows::Rows;
use crate::db::relay::{brokers, kafka_settings};
use crate::db::session::{Session, with_session};
use crate::db::tail::Decoder;
use crate::invocation::Outcome;
use crate::publish;
use crate::rollout::{Inspection, Kafka, Move, Name, Step, Version, Writer};
use eventpact_model::schema::Stream;
use eventpact_outbox::operations::{Current, Tail};
use eventpact_relay::kafka::Reader;
use look::Look;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::Duration;
use topic::{Messages, Topic};

/// The seconds that it waits before each further look, as long as messages arrive.
const PAUSES: [u64; 3] = [2, 4, 8];

/// The registry ids of each contract's schemas, by digest.
type Ids = HashMap<String, Vec<(String, i64)>>;

/// It adds to what the database has shown, and overrules that where a topic is wrong.
pub fn inspect(change: &Move, kafka: &Kafka, url: Option<&str>, found: &mut Inspection) -> Outcome {
    let Move { project, old, new, .. } = *change;
    let Some(address) = &kafka.brokers else { return Ok(()) };
    let (config, model) = (kafka.config.as_deref(), &project.model);
    let settings = kafka_settings(&brokers(address, "--kafka")?, config, model)?;
    let compares = found.comparison.is_none() && change.why_incomparable().is_none();
    let (rows, unread) = rows(change)?;
    let mut ids = ids(change, kafka, url)?;

    let mut topics = Vec::new();
    for (side, version) in [(1, new), (0, old)].into_iter().take(1 + usize::from(compares)) {
        let prefix = kafka.options.prefix();
        let name = format!("{prefix}{}", version.contract.topic);
        let Some((reader, entry)) = Reader::open(&settings, &name)?.zip(version.entry) else {
            missing(change, version, &name, found);
            return Ok(());
        };
        let (decoder, ids) = (Decoder::new(entry, true)?, ids.remove(&version.to_string()));
        let messages =
            Messages { rows: &rows, side, version, decoder, ids: ids.unwrap_or_default() };
        topics.push(Topic::new(name, reader, messages));
    }
    let mut topics = topics.into_iter();
    let (Some(mut own), mut other) = (topics.next(), topics.next()) else { return Ok(()) };
    if url.is_some() && change.uses_outbox() {
        with_session(model, url, async |session| expect(new, session, &mut own).await)?;
    }
    let awaits = own.awaited.is_some();

    let read = |own: &mut Topic, other: &mut Option<Topic>| -> Outcome<u64> {
        Ok(other.as_mut().map_or(Ok(0), Topic::read)? + own.read()?)
    };
    read(&mut own, &mut other)?;
    let mut look = Look::take(&rows, other.as_mut(), &mut own, None)?;
    for pause in PAUSES {
        if !look.may_improve() && (own.awaited.is_none() || found.is_ok(Name::Delivered)) {
            break;
        }
        std::thread::sleep(Duration::from_secs(pause));
        if read(&mut own, &mut other)? == 0 {
            break;
        }
        look = Look::take(&rows, other.as_mut(), &mut own, Some(&look))?;
    }
    let evidence = verdicts::Evidence {
        change,
        topic: &own.name,
        unread,
        asked_registry: kafka.registry.is_some(),
        asked_outbox: url.is_some(),
        has_last_event: awaits.then_some(own.awaited.is_none()),
    };
    evidence.judge(look, found);
    Ok(())
}

/// Also returns the shared fields with claim checks, whose bodies are not on a topic.
fn rows<'a>(change: &'a Move) -> Outcome<(Rows<'a>, Vec<&'a String>)> {
    let (fields, is_changelog) = (&change.fields, change.new.contract.stream == Stream::Changelog);
    let places = || 0..fields.shared.len();
    let name = |place: usize| &fields.shared[place].name;
    let unread = places().filter(|place| fields.has_claim_check(*place)).map(name).collect();
    // Append-only events pair by their values, so an ignored field must have none.
    let is_ignored = |place| !is_changelog && change.ignored.contains(name(place));
    let skipped = places().filter(|place| fields.has_claim_check(*place) || is_ignored(*place));
    Ok((Rows::new(change, fields.pairing().filter(|_| is_changelog), skipped.collect())?, unread))
}

fn ids(change: &Move, kafka: &Kafka, url: Option<&str>) -> Outcome<Ids> {
    let (model, mut ids) = (&change.project.model, Ids::new());
    if url.is_some() {
        ids = with_session(model, url, async |Session { outbox, .. }| {
            Ok(if outbox.is_installed().await? { outbox.bindings().await? } else { Ids::new() })
        })?;
    }
    if let Some(registry) = &kafka.registry {
        for found in publish::ids(registry, &kafka.options, model, &change.new.contract.name)? {
            let known = found.ids.into_iter().map(|(digest, id)| (digest, id.into()));
            ids.entry(found.contract).or_default().extend(known);
        }
    }
    Ok(ids)
}

/// Tells the new topic what the database has written for it.
async fn expect(new: Version<'_>, session: &Session<'_>, topic: &mut Topic<'_>) -> Outcome {
    let (name, outbox) = (new.to_string(), session.outbox);
    if new.writer == Writer::Tables && new.contract.stream == Stream::Changelog {
        topic.read()?;
        let mut expect = topic.expect();
        let mut take = |_, event: Option<Current>| {
            event.map_or(Ok(()), |it| expect(&it.payload)).map_err(|error| format!("{error:#}"))
        };
        return Ok(outbox.current(&[&name], &mut take).await?);
    }
    let mut tail = Tail::new(outbox, Some(&name), false).await?;
    let last = tail
        .history(Some(1), &mut |event| {
            topic.awaited = event.id;
            ControlFlow::Continue(())
        })
        .await;
    Ok(last.map(drop)?)
}

fn missing(change: &Move, version: Version, topic: &str, found: &mut Inspection) {
    let name = match version.number() == change.new.number() {
        true if change.uses_outbox() => Name::Delivered,
        true => Name::Filled,
        false => Name::Fields,
    };
    let text = "create the topic with kafka/topics.sh, or name this deployment's `--topic-prefix`";
    found.problem(name, format!("Kafka has no topic {topic}"), Step::new("deliver", text));
}
