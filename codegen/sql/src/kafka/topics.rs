//! `kafka/topics.json` and `kafka/topics.sh`. Every setting that a contract's promise rests on is stated.

use super::shell;
use crate::Deployment;
use crate::debezium::{Connector, Mirror};
use crate::text::json_file;
use eventpact_model::Generated;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::plan::Plan;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Contract, Reference, Retention, Stream};
use serde_json::json;
use std::collections::BTreeMap;

const PURPOSE: &str =
    "# Creates this project's topics, and corrects the settings of those that exist.\n";
const COMPACTION_LAG: &str = "min.compaction.lag.ms";

type Settings = BTreeMap<&'static str, String>;

pub struct Topic<'a> {
    pub name: String,
    /// `None` for a connector's own, and for a mirrored table's.
    pub contract: Option<&'a Contract>,
    pub partitions: Option<u32>,
    pub settings: Settings,
}

/// An event with room for its key and headers. The default `max_event_bytes` gives Kafka's own default.
pub fn message_bytes(contract: &Contract) -> u32 {
    contract.max_event_bytes.saturating_add(48_588).min(i32::MAX.unsigned_abs())
}

/// The topics of the contracts that the project publishes.
pub fn published<'a>(model: &'a Model, plan: &Plan, deployment: &Deployment) -> Vec<Topic<'a>> {
    with_history(model, deployment, &joined_history(model, plan, &mut Diagnostics::default()))
}

fn with_history<'a>(
    model: &'a Model,
    deployment: &Deployment,
    history: &BTreeMap<Reference, Retention>,
) -> Vec<Topic<'a>> {
    let of_contract = |Entry { contract, .. }: &'_ Entry| {
        let mut settings = retention_settings(contract.stream, contract.effective_retention());
        settings.insert("max.message.bytes", message_bytes(contract).to_string());
        // Joins go by the time at which the outbox wrote an event, not by its arrival.
        settings.insert("message.timestamp.type", "CreateTime".into());
        settings.extend(history.get(&contract.reference()).copied().map(compaction_lag));
        settings
    };
    let topics = model.own().filter(|entry| entry.is_published()).map(|entry| Topic {
        name: deployment.topic(&entry.contract),
        contract: Some(&entry.contract),
        partitions: entry.contract.partitions,
        settings: of_contract(entry),
    });
    topics.collect()
}

pub(super) fn files(
    model: &Model,
    plan: &Plan,
    deployment: &Deployment,
    connector: Option<&Connector>,
    mirrors: &[Mirror],
    diagnostics: &mut Diagnostics,
) -> Generated {
    let history = joined_history(model, plan, diagnostics);
    let connectors = connector.into_iter().chain(mirrors.iter().map(|mirror| &mirror.connector));
    let own = connectors.flat_map(Connector::topics).map(|(name, retention)| Topic {
        name,
        contract: None,
        partitions: Some(1),
        settings: retention_settings(Stream::AppendOnly, retention),
    });
    let changes =
        mirrors.iter().flat_map(|mirror| mirror.tables.keys().map(|table| mirror.topic(table)));
    let changes = changes.map(|name| Topic {
        name,
        contract: None,
        partitions: model.settings.defaults.partitions,
        settings: retention_settings(Stream::Changelog, Retention::Forever),
    });
    let topics: Vec<Topic> =
        with_history(model, deployment, &history).into_iter().chain(own).chain(changes).collect();
    let imported = history.iter().filter_map(|(fact, &kept)| {
        let Entry { contract, .. } = model.get(fact).filter(|entry| entry.imported)?;
        Some(Topic {
            name: deployment.topic(contract),
            contract: Some(contract),
            partitions: contract.partitions,
            settings: Settings::from([compaction_lag(kept)]),
        })
    });
    let imported: Vec<Topic> = imported.collect();
    let data = json!({
        "topics": Vec::from_iter(topics.iter().map(data)),
        "needed_of_other_projects": Vec::from_iter(imported.iter().map(data)),
    });
    Generated::from([
        ("kafka/topics.json".into(), json_file(&data)),
        ("kafka/topics.sh".into(), script(&topics, &imported)),
    ])
}

/// Every value is stated, since a broker's defaults may promise less than the contract does.
fn retention_settings(stream: Stream, retention: Retention) -> Settings {
    let (policy, millis) = match (stream, retention) {
        (Stream::Changelog, Retention::Forever) => ("compact", "-1".into()),
        (Stream::Changelog, Retention::Millis(millis)) => ("compact,delete", millis.to_string()),
        (Stream::AppendOnly, Retention::Forever) => ("delete", "-1".into()),
        (Stream::AppendOnly, Retention::Millis(millis)) => ("delete", millis.to_string()),
    };
    Settings::from([
        ("cleanup.policy", policy.into()),
        ("retention.ms", millis),
        ("retention.bytes", "-1".into()),
    ])
}

fn compaction_lag(kept: Retention) -> (&'static str, String) {
    match kept {
        Retention::Millis(millis) => (COMPACTION_LAG, millis.to_string()),
        Retention::Forever => (COMPACTION_LAG, i64::MAX.to_string()),
    }
}

/// For each fact that a published contract joins, how far back a replay asks for its earlier states.
fn joined_history(
    model: &Model,
    plan: &Plan,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<Reference, Retention> {
    let mut history = BTreeMap::new();
    for enrichment in &plan.enrichments {
        let Some(joiner) = model.get(&enrichment.contract).filter(|entry| entry.is_published())
        else {
            continue;
        };
        let mut inputs = enrichment.inputs.iter().filter_map(|input| model.get(input));
        let Some(Entry { contract: driver, .. }) = inputs.next() else { continue };
        let needed = driver.effective_retention();
        for Entry { contract: fact, .. } in inputs {
            let longest = history.entry(fact.reference()).or_insert(needed);
            *longest = needed.max(*longest);
            if fact.effective_retention() < needed {
                diagnostics.push(short_history(&joiner.contract, driver, fact));
            }
        }
    }
    history
}

fn short_history(joiner: &Contract, driver: &Contract, fact: &Contract) -> Diagnostic {
    let (needed, kept) = (driver.effective_retention(), fact.effective_retention());
    let message = format!(
        "`{}` has a retention of {kept} and `{}` of {needed}, so a replay of this join misses older facts",
        fact.name, driver.name
    );
    Diagnostic::warning("short-fact-history", message)
        .at(joiner.origin("source"))
        .contract(joiner.reference())
        .help(format!("keep `{}` at least as long as `{}`", fact.name, driver.name))
}

fn data(topic: &Topic) -> serde_json::Value {
    json!({
        "name": topic.name,
        "contract": topic.contract.map(|contract| contract.reference().to_string()),
        "owner": topic.contract.map(|contract| &contract.owner),
        "classification": topic.contract.map(|contract| contract.access.classification),
        "partitions": topic.partitions,
        "config": topic.settings,
    })
}

fn script(topics: &[Topic], imported: &[Topic]) -> String {
    let names: Vec<String> = topics.iter().map(|topic| topic.name.replace('.', "[.]")).collect();
    let mut body = format!(
        "{}\nstatus=0\nexisting=$(kafka topics \"$@\" --describe --if-exists {})\n\n",
        include_str!("scripts/topic.sh"),
        shell::quoted(&format!("--topic={}", names.join("|")))
    );
    for Topic { name, partitions, settings, .. } in topics {
        let partitions = partitions.map(|count| count.to_string()).unwrap_or_default();
        let settings = Vec::from_iter(settings.iter().map(|(key, value)| format!("{key}={value}")));
        let [name, partitions, settings] =
            [name, &partitions, &settings.join("\n  ")].map(|word| shell::quoted(word));
        body += &format!("topic {name} {partitions} \\\n {settings} \"$@\"\n");
    }
    for Topic { name, settings, .. } in imported {
        body += &shell::note(&format!(
            "{name} is joined here, so its owner must set {COMPACTION_LAG} to at least {}",
            settings[COMPACTION_LAG]
        ));
    }
    shell::script(PURPOSE, &(body + "exit \"$status\"\n"))
}
