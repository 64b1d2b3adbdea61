//! What another repository's text can and cannot do to a producer.

use super::*;
use eventpact_tests::repository;

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_sync_changes_no_lock_and_no_generated_file() {
    let shop = Scratch::copy_of(&repository("contracts"));
    shop.git("init -q -b main");
    shop.commit("Start");
    // The name is that of another team's consumer group.
    let pricing = consumer("search", &[&shop], "{item@1: [price], cart@1: }");
    redeclare(&pricing, "team: search", "team: checkout");
    let out = Scratch::empty();
    let arguments = ["generate", "--out", out.root().to_str().unwrap(), "--check"];
    shop.run(&arguments[..3]).exits(0);
    list(&shop, &[&pricing]);
    shop.run(&["explain", "item"]).says("search (checkout)");
    shop.run(&arguments).exits(0);
    shop.run(&["lock"]).exits(0).says("up to date");

    redeclare(&shop, "ref: main", "ref: main, name: billing, team: discovery");
    shop.run(&["explain", "item"]).says("billing  discovery");
    shop.run(&arguments[..3]).exits(0);
    let acls: serde_json::Value = serde_json::from_str(&out.read("kafka/acls.json")).unwrap();
    let groups = acls["allow"].as_array().unwrap().iter().filter(|it| it["name"] == "billing");
    assert_eq!(Vec::from_iter(groups.map(|it| &it["principal"])), ["User:discovery"]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_consumer_that_is_named_as_its_repository_gets_that_group() {
    let (shop, host) = (Scratch::copy_of(&repository("contracts")), Scratch::empty());
    shop.git("init -q -b main");
    shop.commit("Start");
    // `search` is another team's consumer, and `connect` is not what the producer wrote.
    let entries = [("billing", "billing"), ("search", "search"), ("connect", "other")].map(
        |(name, folder)| {
            let project = consumer(name, &[&shop], "{item@1: [price]}");
            redeclare(&project, "team: search", "team: checkout");
            host.git(&format!("clone -q --bare {} {folder}.git", project.root().display()));
            format!("{{git: 'file://{}/{folder}.git'}}", host.root().display())
        },
    );
    shop.edit(SETTINGS, "", &format!("consumers: [{}]\n", entries.join(", ")));
    merge_sync(&shop);
    shop.run(&["generate", "--out", host.path("out").to_str().unwrap()]).exits(0);
    let acls: serde_json::Value = serde_json::from_str(&host.read("out/kafka/acls.json")).unwrap();
    let principals = |group: &str| {
        let allowed = acls["allow"].as_array().unwrap().iter().filter(|it| it["name"] == group);
        Vec::from_iter(allowed.map(|it| it["principal"].as_str().unwrap()))
    };
    let granted = ["billing", "search", "connect"].map(principals);
    assert_eq!(granted, [vec!["User:checkout"], vec!["User:discovery"], vec![]]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_team_that_may_not_read_is_no_consumer() {
    let (shop, _pricing) = pair(&format!("access: {{readers: []}}\n{ITEM}"), "{item@1: [colour]}");
    shop.run(&["explain", "item"]).exits(0).never_says("pricing");
    shop.edit("item.yaml", COLOUR, "");
    shop.run(&["lock"]).exits(0);
    assert_eq!(found(&shop, &AGAINST), ["warning access-denied"]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_producer_cannot_lose_a_consumer_by_shutting_its_team_out() {
    let (shop, _pricing) = pair(ITEM, "{item@1: [colour]}");
    shop.edit("item.yaml", "", "access: {readers: []}\n");
    shop.run(&["lock"]).exits(1).says("reader-removed").says("`pricing`");
    shop.git("reset -q --hard");
    shop.edit(SETTINGS, "  search:", "  finders:");
    assert_eq!(found(&shop, &[]), ["error unknown-team"]);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_bad_declaration_leaves_the_last_copy_and_blocks_no_merge() {
    let (shop, pricing) = pair(ITEM, "{item@1: [colour]}");
    let good = pricing.git("rev-parse HEAD");
    for (from, to, message) in [
        ("team: search", "team: admins", "this project has no such team"),
        ("consumes: {", "consumes: {{", "that repository's team must fix this"),
        ("consumer: ", "x-consumer: ", "there is no `consumer`"),
        ("eventpact: 1", "eventpact: 2", "format 2"),
        ("ref: main", "ref: other", "there is no copy of"),
    ] {
        pricing.git(&format!("reset -q --hard {good}"));
        redeclare(&pricing, from, to);
        shop.run(&["sync"]).exits(2).says(message).says("still counts");
        assert_eq!(shop.git("status --porcelain"), "");
    }
    assert!(found(&shop, &AGAINST).is_empty());
    shop.edit(SETTINGS, "ref: main", &format!("ref: '{good}'"));
    merge_sync(&shop);
    shop.run(&["sync", "--check"]).exits(0);
}
