//! A consumer reads older and newer revisions through a real registry, which `eventpact publish` has filled.

use crate::Toolchain;
use crate::cases::Cases;
use crate::project::Project;
use eventpact_tests::Scratch;
use eventpact_tests::servers::{fresh_name, provided};
use serde_json::{Value, json};
use std::sync::Mutex;

/// Apicurio can answer 409 to one of two new subjects that get the same schema at once.
static PUBLISHING: Mutex<()> = Mutex::new(());

/// Each contract's name, format and framing.
const CONTRACTS: [(&str, &str, &str); 4] = [
    ("by_id", "avro", "confluent"),
    ("by_fingerprint", "avro", "single_object"),
    ("in_protobuf", "protobuf", "confluent"),
    ("in_json", "json", "confluent"),
];

/// The fields that each revision adds, with their types and values. The consumer is generated from the second.
fn revisions() -> [Vec<(&'static str, &'static str, Value)>; 3] {
    [
        vec![
            ("id", "int64", json!(9_007_199_254_740_993_i64)),
            ("price", "'decimal(10, 2)'", json!("123.45")),
            ("at", "timestamp", json!("2024-01-15T12:00:00.000001Z")),
        ],
        vec![("note", "optional<string>", json!("café"))],
        vec![("stock", "optional<int32>", json!(5))],
    ]
}

pub fn are_read<T: Toolchain>() {
    let (url, prefix) = (provided("REGISTRY"), fresh_name());
    let settings =
        "eventpact: 1\nnamespace: com.example\nteams: {catalog: {contact: a@example.com}}\n";
    let producer = Scratch::with(&[("eventpact.yaml", settings)]);
    let (mut fields, mut event) = (String::new(), json!({}));
    let (mut cases, mut consumer) = (Cases::default(), None);
    for (revision, added) in (1..).zip(revisions()) {
        for (name, ty, value) in added {
            fields += &format!("  {name}: {ty}\n");
            event[name] = value;
        }
        for (name, format, framing) in CONTRACTS {
            let text = format!(
                "contract: {name}\nowner: catalog\ntopic: {name}\nformat: {format}\nframing: {framing}\n\
                 registry: {{subject: {prefix}-{name}}}\nkey: [id]\nfields:\n{fields}"
            );
            producer.write(&format!("{name}.yaml"), text);
        }
        producer.run(&["lock"]).exits(0);
        let turn = PUBLISHING.lock();
        let report = producer.run(&["publish", "--registry", &url, "--format", "json"]);
        drop(turn);
        let report = report.exits(0).json();
        for subject in report["subjects"].as_array().unwrap() {
            let (contract, id) = (subject["contract"].as_str().unwrap(), subject["id"].to_string());
            let words = ["encode", contract, "--schema-id", &id];
            let words = &words[..if contract == "by_fingerprint@1" { 2 } else { 4 }];
            let value = producer.pipe(words, event.to_string().as_bytes()).exits(0).stdout;
            cases.cases.push(json!({
                "name": format!("revision {revision}"),
                "contract": contract,
                "value": hex::encode(value),
                // Only the consumer's fields are compared, and one that is absent here must be null.
                "expected": {"event": event},
            }));
        }
        if revision == 2 {
            let folder = Project::folder(&format!("{}-published", T::LANGUAGE));
            consumer = Some(Project::generate(producer.root(), T::LANGUAGE, folder));
        }
    }
    assert_eq!(cases.cases.len(), 3 * CONTRACTS.len());
    let unknown = [("by_id@1", "007fffffff00"), ("by_fingerprint@1", "c301010203040506070800")];
    cases.cases.extend(unknown.map(|(contract, value)| {
        let expected = json!({"error": "unknown-schema"});
        json!({"name": "never published", "contract": contract, "value": value, "expected": expected})
    }));
    let consumer = consumer.unwrap();
    let mut driver = T::driver(&consumer);
    cases.judge(&consumer, &cases.run(&consumer, driver.env("EVENTPACT_REGISTRY_URL", &url)));
}
