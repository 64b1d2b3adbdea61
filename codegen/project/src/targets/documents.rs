//! The files under `avro/` and `jsonschema/`.

use crate::output::Sink;
use eventpact_model::format::{Wire, avro, documents, json};
use eventpact_model::parallel::batched;
use eventpact_model::resolve::Entry;
use serde_json::Value;

pub fn avro(entries: &[&Entry], out: &mut dyn Sink) {
    for (name, text) in all(entries, avro::schema) {
        out.file(format!("avro/{name}.avsc"), text);
    }
}

pub fn json_schema(entries: &[&Entry], out: &mut dyn Sink) {
    for (name, text) in all(entries, json::schema) {
        out.file(format!("jsonschema/{name}.json"), text);
    }
}

fn all(
    entries: &[&Entry],
    schema: fn(&Wire, &str) -> Value,
) -> impl Iterator<Item = (String, String)> {
    batched(entries.iter(), move |entry| documents(&entry.contract, &entry.wire, schema)).flatten()
}
