//! Which files make a project, and the ways in which people save them.

use super::*;
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_model::syntax::{editor, yaml};
use eventpact_tests::{assert_golden, files_below, repository};

const REST: &str = "  name:\n    type: string\n    description: |\n      Café.\n      Two lines.\nformat: json\nstream: append_only\nretention: 7d\npartitions: 6\n";

#[test]
fn a_file_as_people_save_it_gives_the_clean_files_result() {
    let clean = project(REST);
    let (text, expected) = (clean.read(FILE), locked(&clean));
    for saved in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        format!("%YAML 1.2\n---\n# A comment\n\n{text}\n\n...\n"),
        format!("---\n{text}---\n"),
        text.replace("int64\n", "int64 \t\n\n").replace("key: [id]", "key:\n- id"),
        text.replace("json", "JSON")
            .replace("append_only", "Append-Only")
            .replace("7d", "1 week")
            .replace("string", "String"),
        text.replace("6\n", "'6'\n").replace("int64", "\"int64\"").trim_end().into(),
        format!(
            "x-team-notes: {{any: thing}}\n{}",
            text.replace("    type:", "    x-unit: none\n    type:")
        ),
    ] {
        assert_eq!(locked(&Scratch::with(&[(FILE, &saved)])), expected, "{saved:?}");
    }
}

#[test]
fn another_encoding_is_named() {
    let project = project(REST);
    let text = project.read(FILE);
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for bytes in
        [utf16(&format!("\u{feff}{text}")), utf16(&text), text.chars().map(|c| c as u8).collect()]
    {
        project.write(FILE, bytes);
        project.run(&["check"]).exits(1).says("item.yaml is not UTF-8").says("save it as UTF-8");
    }
}

#[test]
fn hidden_generated_and_nested_folders_are_not_part_of_the_project() {
    let project = project("format: protobuf\n");
    project.run(&["generate", "--out", "out"]).exits(0);
    project.write(".github/ci.yaml", "on: push");
    project.write("other/eventpact.yaml", "eventpact: 1");
    project.write("other/item.yaml", project.read(FILE));
    std::os::unix::fs::symlink(project.root(), project.path("loop")).unwrap();
    project.run(&["check"]).exits(0);
    project.write("with spaces/compose.YML", "services: {}");
    project.run(&["check"]).exits(1).says("unknown-file").says("with spaces/compose.YML");
}

#[test]
fn the_project_is_this_folder_or_contracts_or_the_one_named() {
    let folder = Scratch::empty();
    folder.run(&["check"]).exits(2).says("-C");
    folder.overlay(project("  a: strng\n").root(), "contracts");
    folder.run(&["check"]).exits(1).says("--> contracts/item.yaml:7:6");
    folder.run(&["-C", "missing", "check"]).exits(2).says("missing has no eventpact.yaml");
}

#[test]
fn a_consumer_needs_only_the_lock_files() {
    let generated = |import: &str| {
        let folder = Scratch::empty();
        folder.overlay(&repository("contracts"), "shop");
        std::fs::remove_file(folder.path("shop/schema.sql")).unwrap();
        folder.write("contracts/eventpact.yaml", format!("eventpact: 1\nimports: [../{import}]\n"));
        folder.run(&["generate", "--out", "out"]).exits(0);
        folder.run(&["lock"]).exits(0);
        assert!(!folder.path("contracts/lock").exists() && folder.path("out/avro").exists());
        folder.read("out/rust/mod.rs")
    };
    let shop = Scratch::copy_of(&repository("contracts"));
    shop.run(&["generate", "--out", "out"]).exits(0);
    assert_eq!(generated("shop/lock"), shop.read("out/rust/mod.rs"));
    assert_eq!(generated("shop"), shop.read("out/rust/mod.rs"));
    assert!(!generated("shop/lock/item.v1.json").contains("pub mod cart"));
    Scratch::with(&[("eventpact.yaml", "eventpact: 1\nimports: [nowhere]")])
        .run(&["check"])
        .exits(1)
        .says("no contract or lock");
}

/// As an editor reads it, where a plain scalar has a type.
fn as_json(node: &yaml::Node) -> Value {
    match &node.value {
        yaml::Value::Scalar { text, plain } => {
            text.parse().ok().filter(|_| *plain).unwrap_or(text.as_str().into())
        }
        yaml::Value::List(items) => items.iter().map(as_json).collect(),
        yaml::Value::Map(entries) => {
            entries.iter().map(|(key, node)| (key.as_str(), as_json(node))).collect()
        }
    }
}

#[test]
fn the_editors_schemas_are_current_and_judge_the_shop() {
    let schemas = [("project", editor::project_schema()), ("contract", editor::contract_schema())];
    let [project, contract] = schemas.map(|(name, schema)| {
        assert_golden(
            &repository(&format!("docs/editor/{name}.schema.json")),
            &format!("{schema:#}\n"),
        );
        jsonschema::validator_for(&schema).unwrap()
    });
    let shop = repository("contracts");
    for file in files_below(&shop).iter().filter(|file| file.extension().unwrap() == "yaml") {
        let text = SourceFile::new("", std::fs::read_to_string(shop.join(file)).unwrap());
        let mut document = as_json(&yaml::parse(&text, &mut Diagnostics::default()).unwrap());
        let schema = if file.ends_with("eventpact.yaml") { &project } else { &contract };
        schema.validate(&document).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        document["tpoic"] = "x".into();
        assert!(!schema.is_valid(&document));
    }
}
