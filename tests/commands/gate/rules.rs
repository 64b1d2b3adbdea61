//! For each rule, a change that it finds and a near miss on which the whole gate is silent.

use super::*;
use eventpact_check::rules::{Category, RULES, find};

const PROTOBUF: (&str, &str) = ("", "format: protobuf\n");
const JSON: (&str, &str) = ("", "format: json\n");
const BACKWARD: (&str, &str) = ("", "compatibility: backward\n");
const FORWARD: (&str, &str) = ("", "compatibility: forward\n");
const UNREGISTERED: (&str, &str) = ("", "framing: none\n");
const SEARCH: (&str, &str) =
    ("", "consumers: {index: {team: search, uses: [id, note, lines.sku]}}\n");
const NOTE: &str = "  note: {type: string, optional: true}\n";
const COUNT: &str = "  count: {type: int32, default: 1}\n";
const TOTAL: &str = "decimal(10, 2)";
const ID: &str = "  id: int64\n";

/// The rule, the base, the change that it finds, that finding's path, and the near miss.
#[rustfmt::skip]
const CASES: &[(&str, Edits, Edits, &str, Edits)] = &[
    ("field-missing", &[], &[(ID, "  id: int64\n  paid: bool\n")], "paid", &[(ID, "  id: int64\n  paid: {type: bool, default: false}\n")]),
    ("field-missing", &[], &[("      sku: string\n", "")], "lines.sku", &[(COUNT, "")]),
    ("field-missing", &[JSON], &[(ID, "  id: int64\n  paid: bool\n")], "paid", &[(ID, "  id: int64\n  paid: optional<bool>\n")]),
    ("field-missing", &[PROTOBUF], &[(ID, "  id: int64\n  buyer: uuid\n")], "buyer", &[(ID, "  id: int64\n  paid: bool\n")]),
    ("field-missing", &[BACKWARD], &[("sku:", "code:")], "lines.code", &[("sku: string", "code: {type: string, aliases: [sku]}")]),
    ("type-changed", &[BACKWARD], &[("quantity: int32", "quantity: string")], "lines.quantity", &[("quantity: int32", "quantity: int64")]),
    ("type-changed", &[PROTOBUF], &[("sku: string", "sku: list<int32>")], "lines.sku", &[("  Line:", "  Line:\n    description: One line.")]),
    ("type-changed", &[], &[("lines: list<Line>", "lines: {type: list<Line>, claim_check: true}")], "lines", &[("lines: list<Line>", "lines: {type: list<Line>, pii: true}")]),
    ("type-renamed", &[], &[("  Line:", "  Row:"), ("<Line>", "<Row>")], "lines", &[("  Line:", "  Row:\n    wire_name: com.example.order.v1.Line"), ("<Line>", "<Row>")]),
    ("avro-form-changed", &[("quantity: int32", "quantity: {type: int32, avro: {logical_type: time-millis}}")], &[("time-millis", "days")], "lines.quantity", &[("optional: true}", "optional: true, avro: {null_at: 1}}")]),
    ("field-missing", &[], &[(ID, "  id: int64\n  paid: {type: optional<bool>, avro: {null_at: 1}}\n")], "paid", &[(ID, "  id: int64\n  paid: {type: optional<bool>, avro: {null_at: 0}}\n")]),
    ("null-refused", &[BACKWARD], &[("optional: true", "default: x")], "note", &[("sku: string", "sku: optional<string>")]),
    ("value-refused", &[BACKWARD], &[(TOTAL, "decimal(4, 2)")], "total", &[(TOTAL, "decimal(12, 2)")]),
    ("value-refused", &[], &[(TOTAL, "decimal(12, 2)")], "total", &[("'decimal(10, 2)'", "{type: 'decimal(12, 2)', min: -99999999.99, max: 99999999.99}")]),
    ("value-refused", &[BACKWARD, ("card: string", "card: uuid")], &[("sku: string", "sku: uuid")], "lines.sku", &[("card: uuid", "card: string")]),
    ("symbol-unknown", &[("    default: NEW\n", "")], &[("REFUNDED", "REFUNDED, LOST")], "status", &[("NEW, PAID", "PAID, NEW")]),
    ("branch-unknown", &[], &[("      card:", "      cash: bool\n      card:")], "payment.cash", &[("      card: string\n      points: int64\n", "      points: int64\n      card: string\n")]),
    ("branch-unknown", &[JSON, UNREGISTERED, BACKWARD], &[("card:", "iban:")], "payment.card", &[("      card:", "      cash: bool\n      card:")]),
    ("meaning-changed", &[], &[(TOTAL, "decimal(10, 4)")], "total", &[(TOTAL, "Decimal( 10,2 )")]),
    ("meaning-changed", &[(ID, "  id: int64\n  at: timestamp_millis\n")], &[("timestamp_millis", "timestamp")], "at", &[("at: timestamp_millis", "at: {type: timestamp_millis, description: When.}")]),
    ("meaning-changed", &[JSON, UNREGISTERED, BACKWARD, ("sku: string", "sku: bytes")], &[("sku: bytes", "sku: string")], "lines.sku", &[(TOTAL, "decimal(12, 4)")]),
    ("meaning-changed", &[PROTOBUF, BACKWARD], &[("points: int64", "points: bool")], "payment.points", &[("quantity: int32", "quantity: int64")]),
    ("meaning-changed", &[("lines: list<Line>", "lines: {type: list<Line>, claim_check: true}"), ("quantity: int32", "quantity: date")], &[("quantity: date", "quantity: int32")], "lines.quantity", &[("quantity: date", "quantity: date\n      gift: optional<bool>")]),
    ("lossy-promotion", &[BACKWARD], &[("quantity: int32", "quantity: float32")], "lines.quantity", &[("quantity: int32", "quantity: float64")]),
    ("lossy-promotion", &[PROTOBUF], &[("quantity: int32", "quantity: int64")], "lines.quantity", &[("quantity: int32", "quantity: {type: int64, min: -2147483648, max: 2147483647}")]),
    ("field-renamed", &[BACKWARD], &[("count:", "amount:")], "amount", &[("count: {", "amount: {aliases: [count], ")]),
    ("field-renamed", &[], &[("count: {", "amount: {aliases: [count], ")], "amount", &[(COUNT, "  gift: {type: bool, default: false}\n")]),
    ("field-renamed", &[PROTOBUF], &[("sku:", "code:")], "lines.code", &[("sku: string", "code: {type: string, aliases: [sku]}")]),
    ("symbol-removed", &[], &[(", REFUNDED", "")], "status", &[("REFUNDED", "REFUNDED, LOST")]),
    ("symbol-removed", &[PROTOBUF], &[(", PAID", "")], "status", &[("NEW, PAID", "LOST, PAID, NEW")]),
    ("default-changed", &[], &[("default: 1", "default: 2")], "count", &[(", default: 1", "")]),
    ("default-changed", &[PROTOBUF], &[("default: 1", "default: 2")], "count", &[("quantity: int32", "quantity: {type: int32, default: 5}")]),
    ("presence-changed", &[PROTOBUF, BACKWARD, UNREGISTERED], &[("quantity: int32", "quantity: optional<int32>")], "lines.quantity", &[("status: Status", "status: optional<Status>")]),
    ("number-changed", &[PROTOBUF], &[("sku: string", "sku: {type: string, number: 9}")], "lines.sku", &[("sku: string", "sku: {type: string, number: 1}")]),
    ("number-reused", &[PROTOBUF], &[("quantity: int32", "price: {type: int32, number: 2}")], "lines.price", &[("quantity: int32", "amount: {type: int32, number: 2, aliases: [quantity]}")]),
    ("constraint-changed", &[BACKWARD, ("default: 1", "default: 1, max: 9")], &[("max: 9", "max: 5")], "count", &[("max: 9", "max: 99")]),
    ("constraint-changed", &[FORWARD, ("optional: true", "optional: true, max_length: 9")], &[("max_length: 9", "max_length: 10")], "note", &[("max_length: 9", "max_length: 8")]),
    ("constraint-changed", &[BACKWARD, ("optional: true", "optional: true, pattern: '^[a-f]+$'")], &[("a-f", "a-e")], "note", &[("[a-f]", "\\w")]),
    ("constraint-changed", &[BACKWARD, ("lines: list<Line>", "lines: {type: list<Line>, max_items: 3}")], &[("max_items: 3", "max_items: 2")], "lines", &[(", max_items: 3", "")]),
    ("registry-refusal", &[JSON], &[(NOTE, "")], "note", &[(NOTE, ""), ("", "registry: {compatibility: none}\n")]),
    ("registry-refusal", &[BACKWARD, ("", "registry: {compatibility: full}\n")], &[("quantity: int32", "quantity: int64")], "lines.quantity", &[("quantity: int32", "quantity: int64"), ("compatibility: full", "compatibility: backward")]),
    ("key-changed", &[], &[("key: [id]", "key: [id, status]")], "", &[("key: [id]", "key: id")]),
    ("key-changed", &[BACKWARD, ("", "key_format: schema\n"), (ID, "  id: int32\n")], &[("id: int32", "id: int64")], "", &[("id: int32", "id: {type: int32, description: The order.}")]),
    ("key-format-changed", &[], &[("", "key_format: schema\n")], "", &[("", "key_format: text\n")]),
    ("format-changed", &[], &[JSON], "", &[("", "format: AVRO\n")]),
    ("framing-changed", &[], &[("", "framing: single_object\n")], "", &[("", "framing: confluent\n")]),
    ("envelope-changed", &[], &[("", "envelope: changelog\n")], "", &[("", "envelope: none\n")]),
    ("unframed-avro-changed", &[UNREGISTERED], &[(ID, "  id: int64\n  gift: optional<bool>\n")], "", &[("", "description: An order.\n")]),
    ("topic-changed", &[], &[("topic: orders", "topic: sales")], "", &[("topic: orders", "topic: 'orders'")]),
    ("kind-changed", &[("", "stream: append_only\n")], &[("", "kind: delta\n")], "", &[("", "kind: fact\n")]),
    ("stream-changed", &[], &[("", "stream: append_only\n")], "", &[("", "stream: changelog\n")]),
    ("partitions-changed", &[("", "partitions: 6\n")], &[("partitions: 6", "partitions: 12")], "", &[("partitions: 6\n", "")]),
    ("retention-shortened", &[("", "retention: 7d\n")], &[("7d", "167h")], "", &[("7d", "168h")]),
    ("used-field-removed", &[SEARCH], &[(NOTE, ""), ("note, ", "")], "note", &[(COUNT, "")]),
    ("used-field-removed", &[SEARCH, BACKWARD], &[("      sku: string\n", "")], "lines.sku", &[("      quantity: int32\n", "")]),
    ("used-field-removed", &[("", "consumers: {audit: {team: search}}\n")], &[(COUNT, ""), ("consumers: {audit: {team: search}}\n", "")], "count", &[("consumers: {audit: {team: search}}\n", "")]),
    ("used-field-deprecated", &[SEARCH], &[("note: {", "note: {deprecated: true, ")], "note", &[("count: {", "count: {deprecated: Count the lines., ")]),
    ("compatibility-weakened", &[BACKWARD], &[("backward", "forward")], "", &[("backward", "FULL")]),
    ("draft-again", &[], &[("", "status: draft\n")], "", &[("", "status: deprecated\nsunset: 2999-01-01\n")]),
    ("retired-early", &[], &[("", "status: retired\n")], "", &[("", "status: active\n")]),
    ("retired-early", &[("", "status: deprecated\nsunset: 2999-01-01\n")], &[("deprecated", "retired")], "", &[("2999-01", "2999-02")]),
    ("retired-early", &[("", "status: deprecated\nsunset: 2020-06-01\n")], &[("2020-06", "2020-01")], "", &[("deprecated", "retired")]),
    ("reader-removed", &[SEARCH, ("", "access: {readers: [search]}\n")], &[("[search]", "[catalog]"), (SEARCH.1, "")], "", &[(SEARCH.1, "")]),
    ("access-widened", &[("note: {", "note: {pii: true, "), ("", "access: {readers: []}\n")], &[("readers: []", "readers: [search]")], "", &[("readers: []", "readers: [catalog]")]),
    ("pii-dropped", &[("note: {", "note: {pii: true, ")], &[("pii: true, ", "")], "note", &[("count: {", "count: {pii: true, ")]),
    ("owner-changed", &[], &[("owner: catalog", "owner: search")], "", &[("", "access: {readers: [search]}\n")]),
    ("waiver-unused", &[], &[("", "waive: [{rule: default-changed, path: count, revision: 2, reason: Agreed.}]\n")], "", &[("", "waive: []\n")]),
    ("waiver-invalid", &[], &[("", "waive: [{rule: field-missing, path: x, revision: 2, reason: Agreed.}]\n")], "", &[("", "x-waive: [{rule: field-missing}]\n")]),
];

/// These need more than an edit of one contract, and have their cases beside this file or with the migrations.
const TESTED_ELSEWHERE: &[&str] = &[
    "data-changed",
    "not-rehearsed",
    "rehearsed",
    "claim-uri-changed",
    "column-in-use",
    "consumer-behind",
    "contract-deleted",
    "lock-invalid",
    "lock-missing",
    "lock-rewritten",
    "lock-stale",
    "mapping-changed",
    "pii-spread",
    "pii-unmarked",
    "principal-added",
    "registry-drift",
    "replica-identity",
];

#[test]
fn every_rule_has_a_case() {
    // Design rules have their cases in `design`.
    for rule in RULES.iter().filter(|rule| rule.category != Category::Design) {
        assert!(
            CASES.iter().any(|case| case.0 == rule.id) != TESTED_ELSEWHERE.contains(&rule.id),
            "{}",
            rule.id
        );
    }
}

#[test]
fn each_rule_finds_its_change_and_nothing_else_does() {
    let mut wrong = Vec::new();
    for (rule, base, change, path, _) in CASES {
        let base = released(base);
        let project = Scratch::copy_of(base.root());
        apply(&project, change);
        let outcome = check_against(&project, &base);
        let (found, category) = (findings(&outcome), find(rule).unwrap().category);
        let right = |finding: &Value| {
            finding["rule"] == *rule
                && finding["path"].as_str().unwrap_or_default() == *path
                && finding["line"].is_u64()
                && finding["witness"].is_object() == category.is_directed()
                && (category != Category::Unreadable
                    || *rule == "type-changed"
                    || finding["witness"]["error"].is_string())
        };
        if found.len() != 1 || !right(&found[0]) {
            wrong.push(format!("{rule} {change:?}:\n{}", outcome.text()));
        } else if found[0]["severity"] == "error" {
            let lock = project.read("lock/order.v1.json");
            project.run(&["lock"]).exits(1).says(rule);
            assert_eq!(project.read("lock/order.v1.json"), lock);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_near_miss_locks_and_passes_in_silence() {
    let mut wrong = Vec::new();
    for (rule, base, _, _, near_miss) in CASES {
        let base = released(base);
        let project = Scratch::copy_of(base.root());
        apply(&project, near_miss);
        project.run(&["lock"]);
        let outcome = check_against(&project, &base);
        if outcome.status != Some(0) || !findings(&outcome).is_empty() {
            wrong.push(format!("{rule} {near_miss:?}:\n{}", outcome.text()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn reordering_documenting_and_adding_an_optional_field_pass_in_every_format() {
    for format in ["avro", "protobuf", "json"] {
        let base = released(&[("", &format!("format: {format}\n"))]);
        let project = Scratch::copy_of(base.root());
        apply(
            &project,
            &[
                (ID, ""),
                (COUNT, &format!("{COUNT}{ID}  gift: optional<Line>\n")),
                ("", "description: An order.\n"),
            ],
        );
        project.run(&["lock"]).exits(0).says("order@1: revision 2");
        assert_eq!(rules_of(&check_against(&project, &base).exits(0)), [""; 0]);
        let comment = project.run(&[
            "check",
            "--format",
            "markdown",
            "--against",
            base.root().to_str().unwrap(),
        ]);
        comment.says("`gift` was added").says("reordered").says("the description changed");
    }
}

#[test]
fn a_finding_names_the_consumers_that_it_hurts() {
    let base = released(&[(
        "",
        "consumers:\n  index: {team: search, uses: [lines]}\n  books: {team: catalog, uses: [total]}\n",
    )]);
    let affected = |edit| {
        let project = Scratch::copy_of(base.root());
        apply(&project, &[edit]);
        findings(&check_against(&project, &base).exits(1))[0]["consumers"].clone()
    };
    let index =
        serde_json::json!({"name": "index", "team": "search", "contact": "search@example.com"});
    let books =
        serde_json::json!({"name": "books", "team": "catalog", "contact": "catalog@example.com"});
    assert_eq!(affected(("quantity: int32", "quantity: date")), serde_json::json!([index]));
    assert_eq!(affected((TOTAL, "decimal(10, 4)")), serde_json::json!([books]));
    assert_eq!(
        affected(("quantity: int32", "quantity: string")),
        serde_json::json!([index, books])
    );
}

#[test]
fn a_changed_scale_is_shown_with_its_bytes() {
    let base = released(&[]);
    let project = Scratch::copy_of(base.root());
    apply(&project, &[(TOTAL, "decimal(10, 4)")]);
    let witness = &findings(&check_against(&project, &base))[0]["witness"];
    assert_eq!(
        (&witness["event"]["total"], &witness["read"]["total"]),
        (&"123.45".into(), &"1.2345".into())
    );
    let bytes = base
        .pipe(&["encode", "order", "--raw"], witness["event"].to_string().as_bytes())
        .exits(0)
        .stdout;
    assert_eq!(
        witness["bytes"],
        bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    );
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs the corpus")]
fn the_corpus_protobuf_hazards_that_a_contract_can_express_fail() {
    let pair = "types: {I: {fields: {a: int32, b: int32}}}\n";
    let expressed = [
        (
            "number reused, same type",
            "",
            "price: {type: int64, number: 1}",
            "quantity: {type: int64, number: 1}",
        ),
        (
            "two fields swap numbers",
            "",
            "payer: string, payee: string",
            "payer: {type: string, number: 2}, payee: {type: string, number: 1}",
        ),
        ("field renumbered", "", "amount: int64", "amount: {type: int64, number: 2}"),
        ("int64->int32", "", "v: int64", "v: int32"),
        ("int64->bool", "", "v: int64", "v: bool"),
        ("bytes->string", "", "v: bytes", "v: string"),
        ("repeated int32->int32", "", "v: list<int32>", "v: int32"),
        ("repeated string->string", "", "v: list<string>", "v: string"),
        ("repeated message->message", pair, "v: list<I>", "v: I"),
        (
            "message type renamed",
            "types: {I: {fields: {a: int32}}, J: {fields: {a: int32}}}\n",
            "v: I",
            "v: J",
        ),
    ];
    // A contract has no unsigned or zigzag types and cannot number its symbols. Reserved numbers need a history.
    let others = [
        "int32->uint32",
        "fixed32->sfixed32",
        "int32->sint32",
        "enum values swapped",
        "reserved number reused",
    ];
    for line in
        std::fs::read_to_string(eventpact_tests::corpus("protobuf/hazards.jsonl")).unwrap().lines()
    {
        let name = serde_json::from_str::<Value>(line).unwrap()["name"].clone();
        let Some((_, types, old, new)) = expressed.iter().find(|case| name == case.0) else {
            assert!(others.iter().any(|other| name == *other), "{name}");
            continue;
        };
        let project = |fields| {
            let head = "contract: m\nowner: catalog\ntopic: m\nkey: generated\nformat: protobuf\ncompatibility: backward\n";
            Scratch::with(&[("m.yaml", &format!("{head}{types}fields: {{{fields}}}\n"))])
        };
        let rules = rules_of(&check_against(&project(new), &project(old)).exits(1));
        assert!(rules.iter().all(|rule| find(rule).is_some()), "{name}: {rules:?}");
    }
}
