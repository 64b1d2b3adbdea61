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

#[test]
fn a_registry_refuses_a_type_that_a_body_has_too_whichever_comes_first() {
    let (claim, weight) = (
        "  history: {type: list<Line>, claim_check: true}\n",
        ("      sku:", "      weight: int32\n      sku:"),
    );
    let settings = "compatibility: none\nregistry: {compatibility: backward}\n";
    for (before, lines, refused) in [
        ("  lines:", "lines: list<Line>", Some("lines.weight")),
        ("  payment:", "lines: list<Line>", Some("lines.weight")),
        ("  lines:", "lines: int32", None),
    ] {
        let field = format!("{claim}{before}");
        let base = released(&[("", settings), (before, &field), ("lines: list<Line>", lines)]);
        let project = Scratch::copy_of(base.root());
        apply(&project, &[weight]);
        let found = findings(&check_against(&project, &base));
        let found = found.iter().map(|it| (it["rule"].as_str().unwrap(), it["path"].as_str()));
        let expected = refused.map(|path| ("registry-refusal", Some(path)));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "before {before}, {lines}");
    }
}

#[test]
fn a_body_may_be_renamed_with_its_field_or_its_holder_but_a_type_inside_it_may_not() {
    let base = released(&[
        ("lines: list<Line>", "lines: {type: list<Line>, claim_check: true}"),
        ("      sku:", "      scan: {type: bytes, claim_check: true}\n      sku:"),
        ("", "compatibility: backward\n"),
    ]);
    let revised = |edits: &[(&str, &str)]| revise(&Scratch::copy_of(base.root()), edits);
    revised(&[("lines: {", "rows: {aliases: [lines], ")]).exits(0);
    let (holder, list) = (("  Line:\n", "  Row:\n"), ("<Line>", "<Row>"));
    revised(&[holder, list]).exits(1).says("`com.example.order.v1.Line` is now");
    revised(&[holder, list, ("  Row:\n", "  Row:\n    wire_name: com.example.order.v1.Line\n")])
        .exits(0);
}

#[test]
fn a_witness_in_a_renamed_body_shows_the_misread_and_not_the_name() {
    let base = released(&[
        ("total: 'decimal(10, 2)'", "total: {type: 'decimal(10, 2)', claim_check: true}"),
        ("", "compatibility: backward\n"),
    ]);
    let project = Scratch::copy_of(base.root());
    apply(&project, &[("total: {", "sum: {aliases: [total], "), ("(10, 2)", "(11, 3)")]);
    let [finding] = &findings(&check_against(&project, &base).exits(1))[..] else { panic!() };
    assert_eq!(finding["rule"], "meaning-changed");
    assert!(finding["witness"]["read"]["value"].is_string(), "{finding}");
}
