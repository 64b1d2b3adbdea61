//! For each design rule, a change to the shop that it finds, and a further one after which all rules are silent.

use super::*;
use eventpact_check::rules::{Category, RULES};

const CART: &str = "cart.yaml";
const REVIEWS: &str = "item_reviews.yaml";
const CLICK: &str = "item_click.yaml";
const ADDED: &str = "item_added_to_cart.yaml";
const DDL: &str = "schema.sql";
const SEARCH: &str = "consumers: {search: {team: discovery}, pricing: {team: checkout}}\n";
const WARN_OF_UNUSED: (&str, &str, &str) = (SETTINGS, "", "rules: {unused-field: warn}\n");

/// The rule, the change that it finds, that finding's path, and the near miss.
#[rustfmt::skip]
const CASES: &[(&str, Edits, &str, Edits)] = &[
    ("hot-join", INVENTORY, "on_hand", &[(SETTINGS, "5000000", "150000")]),
    ("large-fan-out", &[(SETTINGS, "rows: 2000,", "rows: 50,")], "brand_name", &[(ITEM, "  where:", "  capture: queue\n  where:")]),
    ("large-embedding", &[(REVIEWS, "claim_check: true", "pii: false")], "reviews", &[(SETTINGS, "40000000", "4000000")]),
    ("large-embedding", &[(REVIEWS, "claim_check: true", "pii: false"), (SETTINGS, "rows: 40000000, ", "")], "reviews", &[(REVIEWS, "pii: false", "max_items: 5")]),
    ("large-embedding", &[(SETTINGS, "    brand:", "    item_tag: {rows: 2000000000}\n    brand:")], "tags", &[(SETTINGS, "2000000000", "50000000")]),
    ("oversized-event", &[(CLICK, "session_id: string", "session_id: {type: string, max_length: 2000000}")], "", &[(CLICK, "2000000", "900000")]),
    ("oversized-event", &[(CLICK, "", "max_event_bytes: 2000000\n")], "", &[(CLICK, "2000000", "1048576")]),
    ("mirrored-table", &[(CART, "  lines: list<CartLine>\n", ""), (CART, "  select:\n    lines:\n      table: cart_line\n      match: cart_line.cart_id = cart.id\n      order_by: [cart_line.item_id]\n", "")], "", &[(CART, "  created_at: timestamp\n", "")]),
    ("exposed-foreign-key", &[(REVIEWS, "  review_count: int64", "  review_count: int64\n  brand_id: int64")], "brand_id", &[(REVIEWS, "  brand_id: int64", "  brand_id: int64\n  brand: string"), (REVIEWS, "  select:\n", "  join: {brand: item.brand_id = brand.id}\n  select:\n    brand: brand.name\n")]),
    ("streams-read-together", &[(REVIEWS, "", SEARCH)], "item_reviews", &[(REVIEWS, "pricing:", "billing:")]),
    ("unused-field", &[WARN_OF_UNUSED, (ITEM, "brand_name, tags]", "brand_name, listed_on]")], "tags", &[(ITEM, "tags: list<string>", "tags: {type: list<string>, deprecated: true}")]),
    ("unused-field", &[WARN_OF_UNUSED, (ITEM, "tags]", "tags, listed_on]"), (CART, "", "consumers: {a: {team: checkout, uses: [customer_email, status, discount_code, created_at, lines.item_id, lines.quantity]}}\n")], "lines.unit_price", &[(CART, "lines.quantity", "lines")]),
    ("external-delta", &[(ADDED, "scope: internal", "scope: external")], "", &[(ADDED, "kind: delta", "stream: append_only")]),
    ("composite-reason", &[(REVIEWS, "", "kind: composite\nreasons: [ADDED]\n")], "", &[(REVIEWS, "", "scope: internal\n")]),
    ("large-before-after", &[(CART, "lines: list<CartLine>", "lines: {type: list<CartLine>, max_items: 1000}")], "", &[(CART, "before_after", "changelog")]),
    ("enum-without-default", &[(CART, "    default: UNKNOWN\n", "")], "status", &[(CART, "ABANDONED]", "ABANDONED]\n    default: OPEN")]),
    ("float-money", &[(CLICK, "  item_id:", "  totalAmount: float64\n  item_id:")], "totalAmount", &[(CLICK, "totalAmount", "tax_rate")]),
    ("java-name-clash", &[(CLICK, "  session_id:", "  itemId: int64\n  session_id:")], "itemId", &[(CLICK, "itemId", "itemID")]),
    ("pii-in-key", &[(CART, "  id: uuid", "  id: {type: uuid, pii: true}")], "id", &[(CART, "uuid, pii: true", "uuid")]),
    ("pii-in-public", &[(CART, "confidential", "public")], "customer_email", &[(CART, "public", "internal")]),
    ("pii-in-public", &[(CART, "  readers: [checkout, discovery]\n", "")], "customer_email", &[(CART, "", "scope: internal\n")]),
    ("expiring-changelog", &[(ITEM, "", "retention: 30d\n")], "", &[(ITEM, "30d", "forever")]),
    ("unindexed-join", &[(DDL, "item (brand_id)", "item (name, brand_id)")], "brand_name", &[(DDL, "(name, brand_id)", "(brand_id, name)")]),
];

fn found(project: &Scratch) -> Vec<(String, String)> {
    let report = project.run(&["check", "--format", "json"]).json();
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "notice");
    findings.map(|it| (text(&it["rule"]), text(&it["path"]))).collect()
}

#[test]
fn each_rule_finds_its_case_and_none_finds_the_near_miss() {
    let rules = RULES.iter().filter(|rule| rule.category == Category::Design);
    rules.for_each(|rule| assert!(CASES.iter().any(|case| case.0 == rule.id), "{}", rule.id));
    for (rule, change, path, near_miss) in CASES {
        assert_eq!(found(&shop(change)), [(rule.to_string(), path.to_string())], "{change:?}");
        assert_eq!(found(&shop([*change, *near_miss].concat().leak())), [], "{rule} {near_miss:?}");
    }
}

#[test]
fn the_shop_is_clean_and_inventory_in_its_item_is_flagged_with_the_volume() {
    shop(&[]).run(&["check"]).exits(0).says("no findings");
    shop(INVENTORY)
        .run(&["check"])
        .exits(0)
        .says("5,000,000 events a day")
        .says("at least 600 MB")
        .says("the root causes 20,000");
}

#[test]
fn a_level_or_a_waiver_settles_a_finding() {
    let project = shop(INVENTORY);
    project.edit(SETTINGS, "", "rules: {hot-join: deny}\n");
    project.run(&["check"]).exits(1).says("error[hot-join]");
    project.run(&["generate", "--out", "out"]).exits(0);
    project.edit(ITEM, "", "waive:\n  - {rule: hot-join, path: name, reason: Measured.}\n");
    project.run(&["check"]).exits(1).says("waiver-unused");
    project.edit(ITEM, "path: name", "path: on_hand");
    assert_eq!(found(&project), []);

    let project = shop(INVENTORY);
    project.edit(SETTINGS, "", "rules: {hot-join: allow, hot-jion: warn}\n");
    project.run(&["check"]).exits(0).never_says("[hot-join]").says("did you mean `hot-join`?");
}

#[test]
fn unused_fields_are_one_line_of_explain_and_their_waivers_still_open() {
    let project = shop(&[(ITEM, "brand_name, tags]", "brand_name]")]);
    project.run(&["check"]).exits(0).says("no findings");
    project
        .run(&["explain", "item"])
        .exits(0)
        .says("\nNo declared consumer uses: listed_on, tags\n");
    project.run(&["explain", "cart"]).exits(0).never_says("No declared consumer");
    project.edit(ITEM, "", "waive: [{rule: unused-field, path: tags, reason: Search will.}]\n");
    project.run(&["check"]).exits(0).says("no findings");
    project.edit(SETTINGS, "", "rules: {unused-field: warn}\n");
    assert_eq!(found(&project), [("unused-field".into(), "listed_on".into())]);
}
