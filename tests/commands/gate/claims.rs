//! Changes that concern the bodies of claim checks.

use super::*;
use serde_json::json;

const CLAIM: (&str, &str) = ("note: {", "note: {claim_check: true, ");

fn in_another_namespace(base: &Scratch) -> Scratch {
    let project = Scratch::copy_of(base.root());
    project.edit("eventpact.yaml", "com.example", "org.example");
    project
}

#[test]
fn a_new_namespace_fails_and_names_those_who_fetch_bodies() {
    let consumers = "consumers:\n  index: {team: search, uses: [note]}\n  books: {team: catalog, uses: [total]}\n";
    for (format, mode) in [("avro", "backward"), ("protobuf", "forward"), ("json", "none")] {
        let settings = format!("format: {format}\ncompatibility: {mode}\n");
        let base = released(&[CLAIM, ("", consumers), ("", &settings)]);
        let project = in_another_namespace(&base);
        project
            .run(&["lock"])
            .exits(1)
            .says("`eventpact://com.example.order.v1/` to `eventpact://org");
        let outcome = check_against(&project, &base).exits(1);
        assert_eq!(rules_of(&outcome), ["claim-uri-changed"]);
        let finding = &findings(&outcome)[0];
        let index = json!({"name": "index", "team": "search", "contact": "search@example.com"});
        assert_eq!(finding["consumers"], json!([index]));

        waive(&project, FILE, finding);
        project.run(&["lock"]).exits(0);
        revise(&project, &[("      sku:", "      gift: optional<bool>\n      sku:")]).exits(0);
        check_against(&project, &base).exits(0);
    }
}

#[test]
fn a_new_namespace_passes_until_a_claim_check_comes_back() {
    let field =
        ("  id: int64\n", "  id: int64\n  scan: {type: optional<bytes>, claim_check: true}\n");
    let project = in_another_namespace(&released(&[]));
    revise(&project, &[field]).exits(0);

    let base = released(&[field]);
    revise(&base, &[(field.1, field.0)]).exits(0);
    let project = in_another_namespace(&base);
    project.run(&["lock"]).exits(0);
    revise(&project, &[field]).exits(1).says("claim-uri-changed");
}
