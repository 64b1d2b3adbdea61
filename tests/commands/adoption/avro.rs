//! `import` of Avro schemas, from files and from a registry.

use super::import;
use eventpact_model::format::avro::canonical_form;
use eventpact_tests::servers::{FakeRegistry, Flavour};
use eventpact_tests::{Scratch, corpus, files_below};
use serde_json::{Value, json};

fn generated(folder: &Scratch) -> Value {
    folder.run(&["check"]).exits(0);
    folder.run(&["generate", "--out", "out"]).exits(0);
    serde_json::from_str(
        &folder.read(&format!("out/avro/{}", files_below(&folder.path("out/avro"))[0].display())),
    )
    .unwrap()
}

/// In the order of the text, each with its precision and scale.
fn logical_types(schema: &Value) -> Vec<Value> {
    let own = schema
        .get("logicalType")
        .map(|name| json!([name, schema["precision"], schema["scale"].as_u64().unwrap_or(0)]));
    let inner = ["type", "fields", "items", "values"].iter().filter_map(|key| schema.get(key));
    own.into_iter()
        .chain(inner.chain(schema.as_array().into_iter().flatten()).flat_map(logical_types))
        .collect()
}

fn assert_kept(text: &str) -> (Scratch, Value) {
    let (folder, outcome) = import("schema.avsc", text);
    outcome.exits(0).says("placeholder: `key: generated`");
    let (theirs, ours) = (serde_json::from_str(text).unwrap(), generated(&folder));
    assert_eq!(
        (canonical_form(&ours), logical_types(&ours)),
        (canonical_form(&theirs), logical_types(&theirs))
    );
    apache_avro::Schema::parse_str(&ours.to_string()).unwrap();
    (folder, ours)
}

fn record(fields: Value) -> String {
    json!({"type": "record", "name": "a.b.Event", "fields": fields}).to_string()
}

fn corpus_schemas() -> impl Iterator<Item = std::path::PathBuf> {
    let files =
        files_below(&corpus("avsc")).into_iter().filter(|file| file.extension().unwrap() == "avsc");
    files.map(|file| corpus("avsc").join(file)).chain([corpus("avro/weather.avsc")])
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs the corpus")]
fn every_corpus_schema_keeps_its_form() {
    assert_eq!(
        corpus_schemas()
            .inspect(|file| _ = assert_kept(&std::fs::read_to_string(file).unwrap()))
            .count(),
        19
    );
}

#[test]
fn union_order_fixed_names_and_other_logical_types_are_kept() {
    let (folder, _) = assert_kept(&record(json!([
        {"name": "late", "type": ["string", "null"]},
        {"name": "deep", "type": ["null", {"type": "array", "items": [{"type": "map", "values": ["null", "int"]}, "null"]}]},
        {"name": "mid", "type": ["int", "null", {"type": "array", "items": ["long", "null"]}]},
        {"name": "hash", "type": [{"type": "fixed", "name": "x.MD5", "size": 2}, {"type": "fixed", "name": "Other", "size": 2}]},
        {"name": "money", "type": {"type": "fixed", "name": "Money", "size": 2, "logicalType": "decimal", "precision": 4, "scale": 1}},
        {"name": "again", "type": ["null", "Money"]},
        {"name": "at", "type": {"type": "int", "logicalType": "time-millis"}},
        {"name": "alone", "type": ["boolean"]},
        {"name": "string", "type": {"type": "record", "name": "x.Event", "fields": [{"name": "up", "type": ["a.b.Event", "null"]}]}},
        {"name": "date", "type": {"type": "enum", "name": "date", "symbols": ["NULL", "on", "N"]}},
    ])));
    let event = json!({
        "late": null, "deep": [null, {"k": null}], "mid": {"list": [null]}, "hash": {"other": "AQI="}, "money": "AAE=", "again": null,
        "at": 1, "alone": {"bool": true}, "string": {"up": null}, "date": "N",
    });
    let bytes =
        folder.pipe(&["encode", "event", "--raw"], event.to_string().as_bytes()).exits(0).stdout;
    assert_eq!(
        hex::encode(&bytes),
        concat!(
            "02",
            "0204020002026b000000",
            "04020200",
            "020102",
            "0001",
            "00",
            "02",
            "0001",
            "02",
            "04"
        )
    );
    assert_eq!(folder.pipe(&["decode", "event", "--raw"], &bytes).exits(0).json(), event);
}

#[test]
fn defaults_keep_their_values() {
    let logical = |base, name| json!({"type": base, "logicalType": name});
    let cases = [
        (json!("string"), json!("null")),
        (json!("string"), json!(" a: #b\n\n")),
        (json!("string"), json!("")),
        (json!(["string", "null"]), json!("010")),
        (json!(["long", "null", "string"]), json!(i64::MIN)),
        (json!("double"), json!(-1.5e300)),
        (json!("bytes"), json!("\u{ff}\u{0}")),
        (
            json!({"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 3}),
            json!("\u{fb}"),
        ),
        (logical("int", "date"), json!(-1)),
        (logical("long", "time-micros"), json!(1_000_001)),
        (logical("long", "timestamp-millis"), json!(1500)),
        (logical("long", "local-timestamp-micros"), json!(7)),
        (json!({"type": "map", "values": ["null", "int"]}), json!({"a": null})),
        (json!({"type": "array", "items": "int"}), json!([])),
        (
            json!({"type": "record", "name": "R", "fields": [{"name": "n", "type": "int"}]}),
            json!({"n": 3}),
        ),
    ];
    let fields = cases
        .iter()
        .enumerate()
        .map(|(n, (ty, default))| json!({"name": format!("f{n}"), "type": ty, "default": default}));
    let (_, schema) = assert_kept(&record(fields.collect()));
    assert!(
        schema["fields"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["default"])
            .eq(cases.iter().map(|it| &it.1)),
        "{schema}"
    );
}

#[test]
fn what_is_not_kept_is_listed() {
    let fields =
        json!([{"name": "a", "type": ["null", "string"], "default": "x", "order": "ignore"}]);
    import("a.avsc", &format!("\u{feff}{}", record(fields)))
        .1
        .exits(0)
        .says("the default of `a.b.Event.a`")
        .says("the attribute `order`");
}

#[test]
fn a_schema_that_cannot_be_kept_leaves_nothing() {
    let cases = [
        (record(json!([{"name": "a", "type": "null"}])), "only be null"),
        (record(json!([{"name": "a", "type": "Elsewhere"}])), "`Elsewhere` is not defined"),
        (record(json!([{"name": "a-b", "type": "int"}])), "cannot name a field"),
        (r#"["null", "int"]"#.into(), "an event is a record"),
        ("{".into(), "not JSON"),
    ];
    for (text, reason) in cases {
        let (folder, outcome) = import("a.avsc", &text);
        outcome.exits(1).says(reason);
        assert!(!folder.path("contracts").exists());
    }
}

#[test]
fn a_subject_joins_an_existing_project_and_takes_its_next_revision() {
    let (project, registry) = (Scratch::with(&[]), FakeRegistry::start(Flavour::Karapace));
    registry.add("orders-value", &record(json!([{"name": "id", "type": "long"}])));
    let import =
        ["import", "orders-value", "--registry", &registry.url, "--key", "id", "--owner", "search"];
    project.run(&import).exits(0).never_says("placeholder");
    assert!(project.read("event.yaml").contains("topic: orders\n"));
    project.run(&["lock"]).exits(0);
    project.run(&["publish", "--registry", &registry.url]).exits(0).says("orders-value");
    project.run(&import).exits(2).says("exists already");
    assert!(project.path("lock/event.v1.json").exists());
}

#[test]
fn the_avro_keys_are_checked() {
    let cases = [
        ("{type: int32, avro: {null_at: 1}}", "has 0 optionals"),
        ("{type: optional<int32>, avro: {null_at: 2}}", "past the end"),
        ("{type: optional<int32>, default: 1, avro: {null_at: 0}}", "which is null"),
        ("{type: int32, avro: {fixed_name: X}}", "no `fixed` to name"),
        ("{type: int32, avro: {logical_type: date}}", "a type of its own"),
        (
            "{type: fixed(2), avro: {fixed_name: X}}, b: {type: fixed(3), avro: {fixed_name: X}}",
            "two different types",
        ),
    ];
    for (field, message) in cases {
        let text = format!(
            "contract: a\nowner: catalog\ntopic: a\nkey: generated\nfields: {{a: {field}}}\n"
        );
        Scratch::with(&[("a.yaml", &text)]).run(&["lock"]).exits(1).says(message);
    }
}

mod with_peers {
    use super::*;
    use eventpact_tests::{Outcome, repository};

    #[test]
    #[ignore = "compiles a crate: tests/run peers"]
    fn the_corpus_generates_rust_that_compiles() {
        let folder = Scratch::empty();
        for (number, file) in corpus_schemas().enumerate() {
            folder
                .run(&["import", file.to_str().unwrap(), "--name", &format!("event_{number}")])
                .exits(0);
        }
        folder.run(&["generate", "--out", "out"]).exits(0);
        let manifest = "[package]\nname = 'imported'\nedition = '2024'\n[lib]\npath = 'out/rust/mod.rs'\n[dependencies.eventpact-runtime]\npath = ";
        folder.write("Cargo.toml", format!("{manifest}{:?}\n", repository("runtime")));
        let mut cargo = std::process::Command::new(env!("CARGO"));
        cargo.current_dir(folder.root()).args([
            "check",
            "--offline",
            "--target-dir",
            env!("CARGO_TARGET_TMPDIR"),
        ]);
        Outcome::of(&mut cargo, b"").exits(0).never_says("warning");
    }
}
