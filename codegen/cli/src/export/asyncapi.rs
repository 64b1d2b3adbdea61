//! Contracts as an AsyncAPI 3 document of the service that sends them.

use crate::adopt::draft::{Keys, keys};
use eventpact_model::format::{avro, json, schema_text};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Format, Framing, Retention, Stream};
use eventpact_model::syntax::Settings;
use serde_json::{Value, json};

pub fn document(id: &str, version: &str, entries: &[&Entry], settings: &Settings) -> Value {
    let (mut channels, mut operations) = (Keys::new(), Keys::new());
    for Entry { contract, wire, .. } in entries {
        let name = format!("{}_v{}", contract.name, contract.version);
        let (content_type, schema_format, schema) = match contract.format {
            Format::Avro => (
                "application/avro",
                "application/vnd.apache.avro+json;version=1.9.0",
                avro::schema(wire, &wire.value),
            ),
            Format::Json => (
                "application/json",
                "application/schema+json;version=draft-07",
                json::schema(wire, &wire.value),
            ),
            Format::Protobuf => (
                "application/x-protobuf",
                "application/vnd.google.protobuf;version=3",
                json!(schema_text(Format::Protobuf, wire, &wire.value)),
            ),
        };
        let key = Vec::from_iter(contract.key_fields().iter().map(|field| field.name.as_str()))
            .join(", ");
        let is_framed = contract.framing == Framing::Confluent;
        let binding = keys(json!({
            "key": wire.key.is_none().then(|| json!({"type": "string", "description": if key.is_empty() { "A UUID for each event" } else { &key }})),
            "schemaIdLocation": is_framed.then_some("payload"),
            "schemaIdPayloadEncoding": is_framed.then_some("confluent"),
        }));
        let (policy, retention) = match (contract.stream, contract.effective_retention()) {
            (Stream::Changelog, Retention::Forever) => (json!(["compact"]), json!(-1)),
            (Stream::Changelog, Retention::Millis(millis)) => {
                (json!(["compact", "delete"]), json!(millis))
            }
            (Stream::AppendOnly, Retention::Forever) => (json!(["delete"]), json!(-1)),
            (Stream::AppendOnly, Retention::Millis(millis)) => (json!(["delete"]), json!(millis)),
        };
        let channel = json!({
            "address": contract.topic,
            "description": contract.root().description,
            "messages": {&name: {
                "name": wire.full_name(&wire.value),
                "contentType": content_type,
                "payload": {"schemaFormat": schema_format, "schema": schema},
                "bindings": {"kafka": binding},
            }},
            "bindings": {"kafka": keys(json!({"partitions": contract.partitions, "topicConfiguration": {"cleanup.policy": policy, "retention.ms": retention}}))},
            "x-owner": contract.owner,
            "x-contact": settings.teams.get(&contract.owner).map(|team| &team.contact),
            "x-status": contract.status,
            "x-consumers": *contract.consumers,
        });
        operations.insert(
            format!("send_{name}"),
            json!({"action": "send", "channel": {"$ref": format!("#/channels/{name}")}}),
        );
        channels.insert(name, keys(channel).into());
    }
    json!({"asyncapi": "3.0.0", "info": {"title": id, "version": version}, "channels": channels, "operations": operations})
}
