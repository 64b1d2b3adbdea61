//! What is written, in which order, and when nothing is.

use super::{ITEM, add_field, project, publish};
use eventpact_tests::servers::{FakeRegistry, Fault, Flavour};
use serde_json::json;

const REGISTER: &str = "POST /subjects/item-value/versions";
const SET_LEVEL: &str = "PUT /config/item-value";

#[test]
fn revisions_are_registered_in_order_and_once() {
    for flavour in [Flavour::Confluent, Flavour::Karapace] {
        let (registry, project) = (FakeRegistry::start(flavour), project(""));
        add_field(&project, "email: {type: string, optional: true, pii: true}");
        let plan = publish(&project, &registry.url, &["--dry-run"]).exits(0);
        plan.says("item-value: would register revision 1, would set the level full_transitive, would register revision 2");
        assert_eq!(registry.writes(), [""; 0]);

        let result = publish(&project, &registry.url, &["--format", "json"]).exits(0).json();
        assert_eq!(registry.writes(), [REGISTER, SET_LEVEL, REGISTER]);
        let expected = json!({
            "subject": "item-value", "contract": "item@1", "id": 2, "version": 2, "level": "full_transitive",
            "sets_level": true, "registers": [1, 2],
        });
        assert_eq!(result["subjects"], json!([expected]));
        publish(&project, &registry.url, &[]).exits(0).says("item-value: up to date, id 2");
        project.run(&["check", "--registry", &registry.url]).exits(0).never_says("[registry-");
        assert_eq!(registry.writes().len(), 3);
    }
}

#[test]
fn owner_and_pii_follow_the_contract_where_they_are_kept() {
    for (flavour, versions) in [(Flavour::Confluent, 3), (Flavour::Karapace, 2)] {
        let (registry, project) = (FakeRegistry::start(flavour), project("key_format: schema\n"));
        add_field(&project, "email: {type: string, optional: true, pii: true}");
        publish(&project, &registry.url, &[]).exits(0);
        project.edit("item.yaml", "owner: catalog", "owner: search");
        project.run(&["lock"]).exits(0);
        publish(&project, &registry.url, &[]).exits(0);
        publish(&project, &registry.url, &[]).exits(0).never_says("registered");
        project.run(&["check", "--registry", &registry.url]).exits(0).never_says("drift");
        let state = registry.state();
        assert_eq!(
            [state.subjects["item-value"].len(), state.subjects["item-key"].len()],
            [versions, 1]
        );
        if flavour == Flavour::Confluent {
            assert_eq!(
                state.schemas[3].1,
                json!({"properties": {"owner": "search", "pii": "Item.email"}})
            );
        }
    }
    let registry = FakeRegistry::start(Flavour::Confluent);
    publish(&project(""), &registry.url, &["--no-metadata"]).exits(0);
    assert!(registry.state().schemas[0].1.is_null());
}

#[test]
fn a_registry_that_cannot_parse_metadata_gets_the_schemas_without_it() {
    let (registry, project) = (FakeRegistry::start(Flavour::Redpanda), project(""));
    let first = publish(&project, &registry.url, &[]).exits(0);
    first.says("registered revision 1 as id 1").says("this registry does not accept metadata");
    // Now the subject is asked whether it would take the revision.
    add_field(&project, "email: {type: string, optional: true, pii: true}");
    publish(&project, &registry.url, &["--dry-run"]).exits(0).says("would register revision 2");
    publish(&project, &registry.url, &["--env"]).exits(0).says("export ITEM_V1_VALUE_ID=2");
    let writes = registry.writes();
    publish(&project, &registry.url, &[]).exits(0).says("up to date, id 2");
    project.run(&["check", "--registry", &registry.url]).exits(0).never_says("[registry-");
    assert_eq!(registry.writes(), writes);
    let state = registry.state();
    assert_eq!(
        (&state.subjects["item-value"], &state.levels["item-value"]),
        (&vec![1, 2], &json!("FULL_TRANSITIVE"))
    );
}

#[test]
fn a_request_that_is_invalid_is_no_incompatibility_and_keeps_its_metadata() {
    // Confluent's code for an invalid schema, and then Redpanda's.
    for (code, attempts) in [(42201, 1), (422, 2)] {
        let (registry, project) = (FakeRegistry::start(Flavour::Confluent), project(""));
        let answer = json!({"error_code": code, "message": "Invalid schema"}).to_string();
        registry.fail(REGISTER, attempts, Fault::Answer(422, answer));
        let refused = publish(&project, &registry.url, &[]).exits(1).says("Invalid schema");
        refused.says("not a compatibility error").never_says("make the contract compatible");
        assert!(registry.state().schemas.is_empty());
    }
}

#[test]
fn a_schema_that_was_published_before_it_was_escaped_gets_one_new_version() {
    let settings = "description: 'In C:\\users'\ncompatibility: backward\n";
    let project = project(settings);
    add_field(&project, "a: optional<string>");
    let (today, registry) =
        (FakeRegistry::start(Flavour::Karapace), FakeRegistry::start(Flavour::Karapace));
    publish(&project, &today.url, &[]).exits(0);
    for (schema, _) in &today.state().schemas {
        registry.add("item-value", &schema.as_str().unwrap().replace(r"\\\\u", r"\\u"));
    }
    let check = || project.run(&["check", "--registry", &registry.url]).exits(0);
    check().says("is not in `item-value` yet");
    let result = publish(&project, &registry.url, &["--format", "json"]).exits(0).json();
    assert_eq!(
        (&result["subjects"][0]["registers"], &result["subjects"][0]["id"]),
        (&json!([2]), &json!(3))
    );
    check().never_says("[registry-");
}

#[test]
fn a_run_that_is_cut_at_any_write_can_be_repeated() {
    for write in [REGISTER, SET_LEVEL] {
        for fault in [Fault::Cut, Fault::Answer(500, "down".into())] {
            let (registry, project) = (FakeRegistry::start(Flavour::Karapace), project(""));
            add_field(&project, "a: optional<string>");
            registry.fail(write, 1, fault);
            publish(&project, &registry.url, &["--retries", "0"]).exits(2);
            publish(&project, &registry.url, &[]).exits(0);
            let state = registry.state();
            assert_eq!(
                (&state.subjects["item-value"], &state.levels["item-value"]),
                (&vec![1, 2], &json!("FULL_TRANSITIVE"))
            );
        }
    }
}

#[test]
fn a_revert_takes_its_old_id_and_drafts_are_left_out() {
    let (registry, project) = (FakeRegistry::start(Flavour::Confluent), project(""));
    add_field(&project, "a: optional<string>");
    project.write("item.yaml", ITEM);
    project.write("idea.yaml", format!("status: draft\n{}", ITEM.replace("item", "idea")));
    project.write("bare.yaml", format!("framing: single_object\n{}", ITEM.replace("item", "bare")));
    project.run(&["lock"]).exits(0);
    let result = publish(&project, &registry.url, &["--format", "json"]).exits(0).json();
    assert_eq!(
        (result["subjects"].as_array().unwrap().len(), &result["subjects"][0]["id"]),
        (1, &json!(1))
    );
    publish(&project, &registry.url, &[]).exits(0).says("up to date, id 1");
}

#[test]
fn subjects_follow_the_strategy_the_prefix_and_the_context() {
    for (settings, expected) in [
        ("", ["t.item-key", "t.item-value"]),
        (
            "registry: {strategy: record}\n",
            ["com.example.item.v1.Item", "com.example.item.v1.ItemKey"],
        ),
        (
            "registry: {strategy: topic_record}\n",
            ["t.item-com.example.item.v1.Item", "t.item-com.example.item.v1.ItemKey"],
        ),
        ("registry: {subject: \"a/b c?-value\"}\n", ["a/b c?-key", "a/b c?-value"]),
    ] {
        let (registry, project) = (
            FakeRegistry::start(Flavour::Confluent),
            project(&format!("key_format: schema\n{settings}")),
        );
        publish(&project, &registry.url, &["--topic-prefix", "t.", "--context", "staging"])
            .exits(0);
        assert!(
            registry.state().subjects.keys().eq(&expected.map(|name| format!(":.staging:{name}")))
        );
    }
}

#[test]
fn nothing_is_written_unless_the_gate_and_every_subject_agree() {
    let (registry, project) = (FakeRegistry::start(Flavour::Confluent), project(""));
    project.write("zone.yaml", format!("format: json\n{}", ITEM.replace("item", "zone")));
    publish(&project, &registry.url, &[]).exits(1).says("lock");
    project.run(&["lock"]).exits(0);

    registry.add("zone-value", "{}");
    let refusal = json!({"is_compatible": false, "messages": ["PROPERTY_ADDED at #/id"]});
    registry.fail("/compatibility/subjects/zone-value", 2, Fault::Answer(200, refusal.to_string()));
    publish(&project, &registry.url, &[])
        .exits(1)
        .says("incompatible with version 1: PROPERTY_ADDED at #/id");
    project.run(&["check", "--registry", &registry.url]).exits(1).says("registry-refusal");

    registry.fail("/mode/zone-value", 1, Fault::Answer(200, r#"{"mode": "READONLY"}"#.into()));
    publish(&project, &registry.url, &[]).exits(1).says("its mode is READONLY");

    project.edit("zone.yaml", "format: json", "format: json\nregistry: {subject: item-value}");
    project.run(&["lock"]).exits(0);
    publish(&project, &registry.url, &[]).exits(2).says("share the subject `item-value`");
    assert_eq!(registry.writes(), [""; 0]);
}

#[test]
fn an_adopted_avro_subject_is_judged_here_too() {
    let theirs = |fields| json!({"type": "record", "name": "Item", "fields": fields}).to_string();
    let (registry, project) = (FakeRegistry::start(Flavour::Confluent), project(""));
    registry.add("item-value", &theirs(json!([{"name": "id", "type": "string"}])));
    publish(&project, &registry.url, &[]).exits(1).says("refuses revision 1: against version 1");
    assert_eq!(registry.writes(), [""; 0]);

    let registry = FakeRegistry::start(Flavour::Confluent);
    registry.add(
        "item-value",
        &theirs(
            json!([{"name": "id", "type": {"type": "long", "logicalType": "timestamp-millis"}}]),
        ),
    );
    publish(&project, &registry.url, &[])
        .exits(0)
        .says("warning[registry-drift]: against version 1");
    project.run(&["check", "--registry", &registry.url]).exits(0).says("no findings");
}

#[test]
fn drift_is_reported_and_an_old_checkout_changes_nothing() {
    let (registry, project) = (FakeRegistry::start(Flavour::Confluent), project(""));
    let check = || project.run(&["check", "--registry", &registry.url]);
    check().exits(0).says("is not in `item-value` yet");
    publish(&project, &registry.url, &[]).exits(0);
    registry.state().levels.insert("item-value".into(), "NONE".into());
    check().exits(0).says("has the level `none`, and the contract asks for `full_transitive`");
    registry.add("item-value", "\"string\"");
    check().exits(1).says("error[registry-drift]: version 2 of `item-value` matches no revision");
    publish(&project, &registry.url, &[]).exits(0).says("up to date");
    assert_eq!(registry.state().levels["item-value"], "NONE");
}
