//! Changes that the contract's mode allows, and that the revision which a consumer is built on cannot read.

use super::*;

fn under(mode: &str) -> String {
    format!("compatibility: {mode}\nregistry: {{compatibility: none}}\n{ITEM}")
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_pinned_consumer_is_judged_across_revisions() {
    let (shop, pricing) = pair(&under("forward"), "{item@1: [size]}");
    shop.edit("item.yaml", "[S, M]", "[S, M], default: S");
    release(&shop);
    shop.edit("item.yaml", "[S, M]", "[S, M, L]");
    let report = shop.run(&["check", "--against", "main", "--format", "json"]).exits(1).json();
    let all = report["findings"].as_array().unwrap();
    let finding = all.iter().find(|it| it["rule"] == "consumer-behind").unwrap();
    assert_eq!(
        (&finding["path"], &finding["consumers"][0]["name"]),
        (&"size".into(), &"pricing".into())
    );
    assert_eq!(finding["witness"]["reader"], "revision 1");
    assert!(finding["witness"]["error"].is_string());

    shop.git("stash -q");
    merge_sync(&pricing);
    merge_sync(&shop);
    shop.git("stash pop -q");
    shop.run(&["lock"]).exits(0);
    assert!(found(&shop, &AGAINST).is_empty());
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn only_the_declared_fields_count() {
    for mode in ["backward", "none"] {
        let (shop, _pricing) = pair(&under(mode), "{item@1: [id, stock]}");
        shop.edit("item.yaml", "[S, M]", "[S, M, L]");
        release(&shop);
        shop.edit("item.yaml", "  size: Size\n", "");
        release(&shop);
        shop.edit("item.yaml", "stock: int32", "stock: int64");
        assert_eq!(found(&shop, &AGAINST), ["error consumer-behind", "error lock-stale"]);
        shop.edit("item.yaml", "  stock: int64\n", "");
        assert_eq!(found(&shop, &AGAINST), ["error lock-stale", "error used-field-removed"]);
    }
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_renamed_type_counts_even_if_it_is_first_met_in_a_claim_check_that_is_not_declared() {
    let claim = "  sizes: {type: list<Size>, claim_check: true}\n  size:";
    let (shop, _pricing) = pair(&under("none").replace("  size:", claim), "{item@1: [size]}");
    shop.write("item.yaml", shop.read("item.yaml").replace("Size", "Fit"));
    shop.run(&["lock"]).exits(1).says("consumer-behind").says("v1.Size` is now");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_field_is_followed_through_a_rename() {
    let (shop, _pricing) =
        pair(&format!("format: protobuf\n{}", under("full")), "{item@1: [colour]}");
    for (from, to) in [("colour: {", "shade: {aliases: [colour], "), ("aliases: [colour], ", "")] {
        shop.edit("item.yaml", from, to);
        release(&shop);
    }
    shop.edit("item.yaml", &COLOUR.replace("colour", "shade"), "");
    shop.run(&["lock"]).exits(1).says("consumer-behind").says("`colour` was removed");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn the_modes_own_finding_is_not_repeated() {
    let (shop, _pricing) = pair(ITEM, "{item@1: [stock]}");
    shop.edit("item.yaml", "stock: int32", "stock: int64");
    assert_eq!(found(&shop, &AGAINST), ["error lock-stale", "error type-changed"]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn harm_that_is_waived_blocks_no_later_change() {
    let (shop, _pricing) = pair(&under("backward"), "{item@1: [stock]}");
    shop.edit("item.yaml", "stock: int32", "stock: int64");
    shop.edit(
        "item.yaml",
        "",
        "waive: [{rule: consumer-behind, path: stock, revision: 2, reason: Agreed.}]\n",
    );
    release(&shop);
    shop.edit("item.yaml", COLOUR, "");
    shop.run(&["lock"]).exits(0);
    assert_eq!(found(&shop, &AGAINST), ["warning consumer-behind"]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_revision_that_was_never_merged_is_a_warning() {
    let shop = shop();
    shop.git("switch -qc trial");
    shop.edit("item.yaml", COLOUR, "");
    release(&shop);
    let pricing = consumer("pricing", &[&shop], "{item@1: [id]}");
    pricing.edit(SETTINGS, "ref: main", "ref: trial");
    merge_sync(&pricing);
    shop.git("switch -q main");
    list(&shop, &[&pricing]);
    assert_eq!(found(&shop, &AGAINST), ["warning unknown-revision"]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn locks_that_a_consumer_keeps_by_hand_pin_it_too() {
    let shop = shop();
    let pricing = consumer("pricing", &[], "{item: [price]}");
    let pinned = || {
        shop.run(&["explain", "item", "--format", "json"]).json()["consumers"][0]["repositories"][0]
            ["revision"]
            .clone()
    };
    redeclare(&pricing, "imports: []", "imports: [../shop/lock]");
    list(&shop, &[&pricing]);
    assert!(pinned().is_null());
    shop.run(&["explain", "item"]).says("pricing  search  price");
    pricing.overlay(&shop.path("lock"), "vendor");
    redeclare(&pricing, "../shop/lock", "./vendor");
    merge_sync(&shop);
    assert_eq!(pinned(), 1);
}
