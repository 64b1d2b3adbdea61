//! Avro schemas with comments, and in several files.

use eventpact_tests::Scratch;
use eventpact_tests::servers::{FakeRegistry, Fault, Flavour};
use serde_json::{Value, json};

fn record(name: &str, fields: &[(&str, Value)]) -> Value {
    let fields = Vec::from_iter(fields.iter().map(|(name, ty)| json!({"name": name, "type": ty})));
    json!({"type": "record", "name": name, "fields": fields})
}

fn address(city: &str) -> Value {
    record("org.Address", &[("city", json!(city)), ("zone", json!("Zone"))])
}

fn zone() -> Value {
    json!({"type": "enum", "name": "Zone", "namespace": "org", "symbols": ["A", "B"]})
}

fn parcel() -> Value {
    record(
        "org.Parcel",
        &[
            ("to", json!("Address")),
            ("via", json!({"type": "array", "items": ["null", "org.Address"]})),
        ],
    )
}

/// The contract must write what a `parcel()` of the three definitions above does.
#[track_caller]
fn assert_is_parcel(folder: &Scratch) {
    let event = json!({"to": {"city": "x", "zone": "B"}, "via": [null]}).to_string();
    let bytes = folder.pipe(&["encode", "parcel", "--raw"], event.as_bytes()).exits(0).stdout;
    assert_eq!(hex::encode(bytes), "027802020000");
}

#[test]
fn comments_are_skipped_and_strings_are_left_alone() {
    let text = r#"/* A "licence"
        */ {"type": "record", // the "event
        "name": "Parcel", "doc": "See \"http://x/*y*/\" \\", "fields": [/**/ {"name": "id", "type": "long"}]} // end"#;
    let (folder, outcome) = super::import("a.avsc", text);
    outcome.exits(0);
    let contract: Value = serde_saphyr::from_str(&folder.read("contracts/parcel.yaml")).unwrap();
    assert_eq!(contract["description"], r#"See "http://x/*y*/" \"#);
    folder.write("b.avsc", text.replace("long", "string"));
    folder.run(&["compat", "a.avsc", "a.avsc"]).exits(0);
    folder.run(&["compat", "a.avsc", "b.avsc"]).exits(1).says("b.avsc:3:");
    super::import("a.avsc", &text.replace("]}", "}")).1.exits(1).says("line 3");
}

#[test]
fn a_name_is_found_beside_the_file_or_below_an_included_folder() {
    let folder = Scratch::empty();
    folder.write("avro/Parcel.avsc", parcel().to_string());
    folder.write("avro/Address.avsc", address("string").to_string());
    folder.write("avro/broken.avsc", "{");
    folder.write("common/v1/enums.avsc", json!([zone()]).to_string());
    folder
        .run(&["import", "avro/Parcel.avsc"])
        .exits(1)
        .says("`Zone` is not defined")
        .says("broken.avsc");
    folder.write("avro/Old.avsc", address("int").to_string());
    folder
        .run(&["import", "avro/Parcel.avsc", "-I", "common"])
        .exits(1)
        .says("Old.avsc")
        .says("Address.avsc");
    folder.run(&["import", "avro/Parcel.avsc", "-I", "common", "-I", "avro/Address.avsc"]).exits(0);
    assert_is_parcel(&folder);
}

#[test]
fn a_list_a_protocol_and_a_later_definition_give_the_same_event() {
    let types = json!([zone(), parcel(), address("string")]);
    let mut late = parcel();
    late["fields"][1]["type"]["items"][1] = address("string");
    late["fields"][1]["type"]["items"][1]["fields"][1]["type"] = zone();
    for (file, schema) in [
        ("a.avsc", &types),
        ("a.avpr", &json!({"protocol": "P", "types": types})),
        ("a.avsc", &late),
    ] {
        let (folder, outcome) = super::import(file, &schema.to_string());
        outcome.exits(0);
        assert_is_parcel(&folder);
    }
    let (folder, outcome) =
        super::import("a.avsc", &json!([record("A", &[]), zone(), address("string")]).to_string());
    outcome.exits(1).says("--message must name one of its records: `A`, `org.Address`");
    folder.run(&["import", "a.avsc", "--message", "Address"]).exits(0).says("a branch index");
    super::import("a.avdl", "protocol P {}").1.exits(1).says("avro-tools idl");
}

#[test]
fn compat_sees_a_change_in_another_file_and_never_shares_one_between_versions() {
    let folder = Scratch::empty();
    for (version, city) in [("old", "string"), ("new", "int")] {
        folder.write(&format!("{version}/Parcel.avsc"), parcel().to_string());
        folder.write(&format!("{version}/parts.avsc"), json!([zone(), address(city)]).to_string());
    }
    folder.run(&["compat", "old/Parcel.avsc", "new/Parcel.avsc"]).exits(1).says("to.city");
    folder.write("new/Former.avsc", parcel().to_string());
    folder
        .run(&["compat", "new/Former.avsc", "new/Parcel.avsc"])
        .exits(2)
        .says("a folder of their own");
}

#[test]
fn a_subjects_references_are_fetched_at_their_versions() {
    let (folder, registry) = (Scratch::empty(), FakeRegistry::start(Flavour::Karapace));
    let refers = |schema: Value, name: &str| {
        let references = [json!({"name": name, "subject": name, "version": 1})];
        Fault::Answer(
            200,
            json!({"version": 1, "schema": schema.to_string(), "references": references})
                .to_string(),
        )
    };
    registry.add("parcels-value", "{}");
    registry.fail("parcels-value/versions/latest", 1, refers(parcel(), "org.Address"));
    registry.fail("org.Address/versions/1", 1, refers(address("string"), "org.Zone"));
    registry.add("org.Zone", &zone().to_string());
    registry.add("org.Zone", &zone().to_string().replace("\"A\",", ""));
    folder
        .run(&["import", "parcels-value", "--registry", &registry.url])
        .exits(0)
        .says("the references");
    assert_is_parcel(&folder);
}

#[test]
fn deprecation_and_the_aliases_that_are_names_are_kept() {
    let mut schema = record("Parcel", &[("a", json!("int")), ("b", json!("int"))]);
    schema["fields"][0]["aliases"] = json!(["old", "b", "no name"]);
    schema["fields"][0]["deprecated"] = json!("Read b.");
    let (folder, outcome) = super::import("a.avsc", &schema.to_string());
    outcome.exits(0).says("the alias `b`").says("the alias `no name`").never_says("`deprecated`");
    let contract: Value = serde_saphyr::from_str(&folder.read("contracts/parcel.yaml")).unwrap();
    assert_eq!(
        contract["fields"]["a"],
        json!({"type": "int32", "aliases": ["old"], "deprecated": "Read b."})
    );
}

#[test]
fn a_record_without_a_namespace_may_hold_itself_in_a_union() {
    let schema = record("Parcel", &[("inside", json!(["null", "int", "Parcel"]))]);
    let (folder, outcome) = super::import("a.avsc", &schema.to_string());
    outcome.exits(0);
    let event = br#"{"inside": {"parcel": {"inside": null}}}"#;
    assert_eq!(folder.pipe(&["encode", "parcel", "--raw"], event).exits(0).stdout, [4, 0]);
}
