//! The HTTP look-up that a decoder takes from the environment, on a registry in this process.

use crate::cases::Cases;
use crate::project::Project;
use eventpact_tests::servers::{FakeRegistry, Fault, Flavour};
use serde_json::{Value, json};
use std::process::Command;

const PASSWORD: &str = "s3cret/pa:ss";

pub fn is_asked(project: &Project, driver: &mut Command) {
    let (vectors, registry) = (Cases::vectors(), FakeRegistry::start(Flavour::Confluent));
    let newer = |contract: &str| {
        let is_wanted = |it: &&Value| {
            it["contract"] == contract
                && it["name"] == "a newer writer: an unknown symbol, with a default"
        };
        vectors.cases.iter().find(is_wanted).unwrap().clone()
    };
    let (by_id, by_fingerprint) = (newer("ledger_avro@1"), newer("ledger_single@1"));
    let bytes = |case: &Value| hex::decode(case["value"].as_str().unwrap()).unwrap();
    let (framed, marked) = (bytes(&by_id), bytes(&by_fingerprint));
    let schema = |key: String| vectors.registry[&key].as_str().unwrap();
    let known = u32::from_be_bytes(framed[1..5].try_into().unwrap());
    let print = u64::from_le_bytes(marked[2..10].try_into().unwrap());
    assert_eq!(registry.add("ledger_avro-value", schema(format!("id:{known}"))), 1);
    registry.add("ledger_single-value", r#""string""#);
    registry.add("ledger_single-value", schema(format!("fingerprint:{print:016x}")));
    registry.fail("ids/8", usize::MAX, Fault::Answer(503, "down".into()));
    registry.fail("ids/9", usize::MAX, Fault::Answer(200, "<html>".into()));

    let case = |name: &str, framing: &[u8], error: Option<&str>| {
        let mut case = by_id.clone();
        (case["name"], case["hidden"]) = (name.into(), PASSWORD.into());
        case["value"] = hex::encode([framing, &framed[5..]].concat()).into();
        error.into_iter().for_each(|kind| case["expected"] = json!({"error": kind}));
        case
    };
    let cases = vec![
        case("an id", &[0, 0, 0, 0, 1], None),
        case("that id again", &[0, 0, 0, 0, 1], None),
        case("a GUID", &[&[1][..], &1u128.to_be_bytes()].concat(), None),
        by_fingerprint,
        case("an unknown id", &[0, 0, 0, 0, 7], Some("unknown-schema")),
        case("that unknown id again", &[0, 0, 0, 0, 7], Some("unknown-schema")),
        case("a registry that is down", &[0, 0, 0, 0, 8], Some("unavailable")),
        case("an answer that is no JSON", &[0, 0, 0, 0, 9], Some("unavailable")),
    ];
    driver.env("EVENTPACT_REGISTRY_URL", &registry.url).env("EVENTPACT_REGISTRY_USER", "reader");
    let cases = Cases { cases, ..Cases::default() };
    cases.judge(project, &cases.run(project, driver.env("EVENTPACT_REGISTRY_PASSWORD", PASSWORD)));

    let state = registry.state();
    for id in ["ids/1", "ids/7"] {
        let asked = state.requests.iter().filter(|request| request.contains(id));
        assert_eq!(asked.count(), 1, "{:#?}", state.requests);
    }
    let login = "authorization: Basic cmVhZGVyOnMzY3JldC9wYTpzcw==";
    assert!(state.headers.iter().any(|header| header.trim() == login), "{:#?}", state.headers);
}
