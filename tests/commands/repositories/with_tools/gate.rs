//! The producer's gate, with consumers that only their own repositories declare.

use super::*;

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_field_stays_until_its_last_consumer_has_dropped_it() {
    let shop = shop();
    let pricing = consumer("pricing", &[&shop], "{item@1: [id, price, colour]}");
    let finder = consumer("finder", &[&shop], "{item@1: [id, size]}");
    list(&shop, &[&pricing, &finder]);
    assert!(rust(&pricing).contains("pub colour:") && !rust(&finder).contains("pub colour:"));

    shop.edit("item.yaml", COLOUR, "");
    let refused = || {
        for outcome in [gate(&shop), shop.run(&["check"]), shop.run(&["lock"])] {
            let outcome = outcome.exits(1).says("used-field-removed").never_says("finder");
            outcome.says("pricing (team search, search@example.com)").says("confirmed on");
        }
    };
    refused();
    while_down(&pricing, || {
        shop.run(&["sync"]).exits(2).says("cannot fetch").says("the last copy stays");
        shop.run(&["sync", "--check"]).exits(2).says("1 of 2 repositories");
        refused();
    });

    shop.git("stash -q");
    pricing.edit(SETTINGS, ", colour", "");
    merge_sync(&pricing);
    assert!(!rust(&pricing).contains("pub colour:"));
    shop.run(&["sync", "--check"]).exits(1).says("id, price of revision 1 (was colour, id, price");
    merge_sync(&shop);
    shop.git("stash pop -q");
    shop.run(&["lock"]).exits(0);
    gate(&shop).exits(0).says("`colour` was removed");
    shop.commit("Remove");
    merge_sync(&pricing);
    generate(&pricing).exits(0);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_branch_cannot_drop_a_consumer_and_its_field_at_once() {
    // One that lists no fields must count as fully as one that does.
    for consumes in ["{item@1: [colour]}", "{item: }"] {
        let (shop, pricing) = pair(ITEM, consumes);
        let refused = || {
            shop.edit("item.yaml", COLOUR, "");
            shop.run(&["lock"]).exits(0);
            gate(&shop).exits(1).says("used-field-removed").says("the base's copy");
            shop.git("reset -q --hard");
        };
        shop.edit("item.yaml", COLOUR, "");
        shop.run(&["lock"]).exits(1).says("used-field-removed");
        shop.git("reset -q --hard");

        shop.edit(SETTINGS, &listing(&[&pricing]), "");
        shop.run(&["sync"]).exits(0).says("removed: ");
        gate(&shop).exits(0).says("the consumers in other repositories changed");
        refused();
        forge(&shop, |file| file["content"]["consumes"] = serde_json::json!([]));
        shop.run(&["sync", "--check"]).exits(1);
        refused();
        redeclare(&pricing, consumes, "{item@1: [id]}");
        shop.run(&["sync"]).exits(0);
        refused();
    }
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_base_with_a_broken_contract_keeps_its_consumers() {
    let (shop, pricing) = pair(ITEM, "{item@1: [colour]}");
    shop.write("item.yaml", "contract: [");
    shop.commit("Break");
    shop.write("item.yaml", ITEM.replace(COLOUR, ""));
    shop.edit(SETTINGS, &listing(&[&pricing]), "");
    gate(&shop).exits(1).says("used-field-removed");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_waiver_is_the_way_past_a_consumer_that_stays() {
    let (shop, _pricing) = pair(ITEM, "{item@1: [colour, weight]}");
    shop.edit(
        "item.yaml",
        COLOUR,
        "waive: [{rule: used-field-removed, path: colour, revision: 2, reason: Agreed.}]\n",
    );
    shop.run(&["lock"]).exits(0);
    gate(&shop).exits(0).says("waived: Agreed.");
    shop.commit("Remove");
    gate(&shop).exits(0).says("`pricing` uses `colour`, which `item@1` no longer has");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn what_is_pending_fails_only_the_consumer_until_it_is_released() {
    let (shop, pricing) = pair(ITEM, "{item@1: [id, weight], item@2: [id]}");
    assert_eq!(found(&shop, &AGAINST), ["notice pending-contract", "notice pending-field"]);
    generate(&shop).exits(0).never_says("pending");
    assert_eq!(found(&pricing, &[]), ["error pending-contract", "error pending-field"]);

    shop.edit("item.yaml", "fields:\n", "fields:\n  weight: {type: int32, optional: true}\n");
    shop.write("item.v2.yaml", format!("version: 2\n{}", ITEM.replace("shop.item", "shop.item2")));
    release(&shop);
    assert!(found(&shop, &AGAINST).is_empty());
    pricing.run(&["sync", "--check"]).exits(1).says("item@1: revision 2 (was revision 1)");
    merge_sync(&pricing);
    assert!(rust(&pricing).contains("pub weight:"));
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_contract_with_a_consumer_is_not_retired() {
    let item = format!("status: deprecated\nsunset: 2020-01-01\n{ITEM}");
    let (shop, _pricing) = pair(&item, "{item@1: [id]}");
    shop.edit("item.yaml", "deprecated", "retired");
    assert_eq!(found(&shop, &AGAINST), ["error lock-stale", "error retired-early"]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_producer_takes_only_what_is_about_its_own_contracts() {
    let (shop, depot) = (shop(), producer("com.depot", &ITEM.replace("shop.item", "depot.item")));
    depot.write(
        "bin.yaml",
        "contract: bin\nowner: catalog\ntopic: bin\nkey: [id]\nfields: {id: int64}\n",
    );
    release(&depot);
    let pricing = consumer("pricing", &[&shop, &depot], "{item@1: [colour], bin@1: [id]}");
    generate(&pricing).exits(1).says("put the namespace before this name");
    redeclare(&pricing, "item@1", "com.depot.item@1");
    assert!(rust(&pricing).contains("depot.item") && !rust(&pricing).contains("shop.item"));
    for project in [&shop, &depot] {
        list(project, &[&pricing]);
        project.edit("item.yaml", COLOUR, "");
    }
    assert!(!shop.read(&copy(&shop)).contains("\"contract\""));
    shop.run(&["lock"]).exits(0).never_says("pricing");
    depot.run(&["lock"]).exits(1).says("used-field-removed");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn one_name_in_two_places_is_one_consumer_unless_the_teams_differ() {
    for (team, expected) in [
        ("search", serde_json::json!([["pricing", ["price", "colour"]]])),
        ("catalog", serde_json::json!([["pricing", ["price"]], ["pricing (search)", ["colour"]]])),
    ] {
        let item = format!("consumers: {{pricing: {{team: {team}, uses: [price]}}}}\n{ITEM}");
        let (shop, _pricing) = pair(&item, "{item@1: [colour]}");
        let explained = shop.run(&["explain", "item", "--format", "json"]).json();
        let consumers = explained["consumers"].as_array().unwrap().iter();
        let shown = serde_json::Value::from_iter(
            consumers.map(|it| serde_json::json!([it["name"], it["uses"]])),
        );
        assert_eq!(shown, expected);
        assert!(found(&shop, &AGAINST).is_empty());
        shop.edit("item.yaml", COLOUR, "");
        gate(&shop).exits(1).says("(team search, ").never_says("(team catalog, ");
    }
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn explain_the_catalog_and_export_show_the_consumer() {
    let (shop, pricing) = pair(ITEM, "{item@1: [id, price]}");
    let outcome = shop.run(&["explain", "item"]).exits(0).says("pricing  search  id, price");
    outcome
        .says("on revision 1")
        .says(&pricing.git("rev-parse --short=7 HEAD"))
        .says("uses: stock, size");
    for format in ["odcs", "asyncapi"] {
        shop.run(&["export", "--format", format]).exits(0).says("pricing");
    }
    shop.run(&["docs", "--out", "out"]).exits(0);
    let pages = files_below(&shop.path("out")).into_iter();
    assert!(
        pages
            .map(|page| shop.read(&format!("out/{}", page.display())))
            .any(|it| it.contains("pricing"))
    );
}
