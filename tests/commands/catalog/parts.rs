//! What a contract's page holds.

use super::*;
use eventpact_project::targets::LANGUAGES;
use eventpact_project::{Disk, Needs, Project};
use serde_json::Value;

#[test]
fn a_page_has_its_parts_and_every_link_leads_somewhere() {
    let project = catalog(&[]);
    let page = project.read("site/item.v1.html");
    for part in
        ["catalog@example.com", "from brand.name", "every team", "Added Item.colour", MARKUP]
    {
        assert!(text(&page).contains(part), "{part}");
    }
    assert!(!page.contains("<script"));
    assert_eq!(project.read("site/index.html").matches("<script").count(), 2);
    assert_eq!(
        rows(&page, "id=\"consumers\"")[1],
        "pricing | checkout checkout@example.com | id, price, tax_status"
    );
    assert_eq!(text(between(&page, "class=\"legend\"", "</ul>")).trim(), "table contract consumer");
    assert_every_link_leads_somewhere(&project);
}

#[test]
fn each_schema_says_what_it_describes() {
    let item = "contract: api_key\nowner: catalog\ntopic: keys\nkey: [id]\nkey_format: schema\nformat: protobuf\n\
        fields: {id: int64, notes: {type: string, claim_check: true}}";
    let page = built(Scratch::with(&[("it.yaml", item)]), &[]).read("site/api_key.v1.html");
    assert_eq!(
        rows(&page, "id=\"schemas\"")[..5],
        [
            "Protobuf in use | The value | api_key.proto",
            "Protobuf in use | The key | api_key_key.proto",
            "Avro | The value | keys-value.avsc",
            "Avro | The key | keys-key.avsc",
            "Avro | A claim check's body | keys-ApiKeyNotesBody.avsc",
        ]
    );
}

#[test]
fn every_sample_passes_its_own_schema_and_encode() {
    for folder in [
        "contracts",
        "tests/projects/every_type",
        "tests/projects/awkward_names",
        "tests/projects/known_faults",
    ] {
        let project = Scratch::copy_of(&repository(folder));
        project.run(&["docs", "--out", "site"]).exits(0);
        let loaded = Project::load(
            &Disk::new(&repository(folder)),
            Needs::Contracts,
            &mut Default::default(),
        );
        for entry in loaded.unwrap().model.own() {
            let (contract, name) = (&entry.contract, entry.contract.reference().to_string());
            let slug = format!("{}.v{}", contract.name, contract.version);
            let page = project.read(&format!("site/{slug}.html"));
            let sample =
                text(between(between(&page, "id=\"sample\"", "</section>"), "<pre", "</pre>"));
            project.pipe(&["encode", &name, "--raw"], sample.as_bytes()).exits(0);
            let schema =
                project.read(&format!("site/schemas/{slug}/{}-value.json", contract.topic));
            let (schema, sample): (Value, Value) =
                (schema.parse().unwrap(), sample.parse().unwrap());
            jsonschema::validate(&schema, &sample)
                .unwrap_or_else(|error| panic!("{name}: {error}"));

            let module = eventpact_language::Module::new(entry);
            for language in LANGUAGES {
                let details =
                    between(&page, &format!("id=\"code-{}\"", language.name), "</details>");
                assert!(details.contains(language.title));
                assert_eq!(text(between(details, "<pre", "</pre>")), (language.snippet)(&module));
            }
        }
    }
}

#[test]
fn the_rust_snippet_names_the_generated_type() {
    let keyword = "contract: type\nowner: catalog\ntopic: type\nkey: [id]\nformat: json\nenvelope: changelog\nfields: {id: int64}";
    let project = built(Scratch::with(&[("it.yaml", keyword)]), &[]);
    let snippet =
        text(between(&project.read("site/type.v1.html"), "id=\"code-rust\"", "</details>"));
    assert!(snippet.contains("Decoder::<r#type::v1::TypeEnvelope>::new();"), "{snippet}");
    project.run(&["generate", "--out", "out"]).exits(0);
    let generated = project.read("out/rust/mod.rs");
    assert!(
        generated.contains("pub mod r#type")
            && generated.contains("impl Event for super::TypeEnvelope")
    );
}

#[test]
fn a_contract_with_no_event_still_has_a_page() {
    let item = "contract: it\nowner: catalog\ntopic: it\nkey: [id]\nmax_event_bytes: 20\nfields: {id: uuid}";
    let page = built(Scratch::with(&[("it.yaml", item)]), &[]).read("site/it.v1.html");
    assert!(page.contains("No valid event could be made"));
}

#[test]
fn an_imported_contract_has_a_page_unless_it_is_its_owners_alone() {
    let project = Scratch::with(&[]);
    project.edit(
        "eventpact.yaml",
        "teams:",
        &format!("imports: [{:?}]\nteams:", repository("contracts/lock")),
    );
    let project = built(project, &[]);
    assert!(project.read("site/item.v1.html").contains(">imported<"));
    assert!(project.path("site/schemas/item.v1/shop.item.v1-value.avsc").exists());
    assert!(!project.read("site/index.html").contains("item_added_to_cart"));
    assert!(!built(project, &["--public"]).read("site/index.html").contains("item"));
}
