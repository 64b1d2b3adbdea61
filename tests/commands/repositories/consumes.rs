//! What `consumes` may name.

use super::{COLOUR, ITEM, SETTINGS, found, generate, rust};
use eventpact_tests::Scratch;

/// A consumer with a locked producer in `shop`.
fn consumer(item: &str, keys: &str) -> Scratch {
    let project =
        Scratch::with(&[("shop/item.yaml", item), ("shop/eventpact.yaml", Scratch::SETTINGS)]);
    project.run(&["-C", "shop", "lock"]).exits(0);
    project.write(SETTINGS, format!("eventpact: 1\nimports: [shop/lock]\n{keys}\n"));
    project
}

#[test]
fn what_does_not_exist_yet_is_pending() {
    let project = consumer(ITEM, "consumes: {item@1: [id, prize, size.x], item@2: [id], iten: }");
    let expected = [["error pending-contract"; 2], ["error pending-field"; 2]].concat();
    assert_eq!(found(&project, &[]), expected);
    let outcome =
        generate(&project).exits(1).says("`prize` is pending").says("did you mean `price`?");
    outcome.says("there is `item@1`").says("did you mean `item`?").says("eventpact sync");
}

#[test]
fn a_removed_field_is_not_pending() {
    let project = consumer(ITEM, "consumes: {item: [colour]}");
    project.edit("shop/item.yaml", COLOUR, "");
    project.run(&["-C", "shop", "lock"]).exits(0);
    generate(&project).exits(1).says("`colour` was removed from `item@1` in revision 2");
}

#[test]
fn repeats_former_names_and_deprecated_fields_are_reported() {
    let item = ITEM
        .replace("price: {", "price: {aliases: [cost], ")
        .replace("colour: {", "colour: {deprecated: Read size., ");
    let project = consumer(&item, "consumes: {item@1: [id, id, cost, colour]}");
    let outcome = generate(&project).exits(0).says("`id` is listed twice").says("write `price`");
    outcome.says("`colour` is deprecated").says("Read size.");
    assert!(rust(&project).contains("pub price:"));
    project.edit(SETTINGS, "{item@1", "{item: [id], item@1");
    generate(&project).exits(1).says("`item@1` is listed twice");
}

#[test]
fn a_contracts_standing_is_reported() {
    let keys = "consumer: {name: pricing, team: search}\nconsumes: {item@1: [id]}";
    for (setting, finding) in [
        ("status: deprecated\nsunset: 2999-01-01", "warning deprecated-contract"),
        ("status: retired", "error retired-contract"),
        ("access: {readers: []}", "warning access-denied"),
    ] {
        assert_eq!(found(&consumer(&format!("{setting}\n{ITEM}"), keys), &[]), [finding]);
    }
}

#[test]
fn an_empty_consumes_gives_no_types() {
    for (keys, findings) in [("consumes:", 1), ("consumes: {}", 0)] {
        let project = consumer(ITEM, keys);
        assert_eq!(found(&project, &[]).len(), findings);
        assert!(!rust(&project).contains("pub mod item"));
    }
}

#[test]
fn a_project_does_not_consume_its_own_contract() {
    let project = Scratch::with(&[("item.yaml", ITEM)]);
    project.edit(SETTINGS, "", "consumes: {item@1: [id]}\n");
    generate(&project).exits(1).says("this project's own contract");
}

#[test]
fn a_consumer_declares_what_its_joiners_read() {
    let keys = "consumer: {name: counter, team: search}\nconsumes: {item@1: [id]}\n";
    let project = consumer(ITEM, "");
    let header = "owner: search\nkind: delta\nkey: generated\n";
    project.write(
        "click.yaml",
        format!("contract: click\ntopic: click\n{header}fields: {{item_id: int64}}\n"),
    );
    let source = "source: {contract: click, join: {item: item.id = click.item_id}, select: {stock: item.stock}}";
    project.write(
        "seen.yaml",
        format!("contract: seen\ntopic: seen\n{header}fields: {{stock: int32}}\n{source}\n"),
    );
    project.write(SETTINGS, format!("{}imports: [shop/lock]\n{keys}", Scratch::SETTINGS));
    generate(&project).exits(1).says("the source of `seen@1` reads `stock` of `item@1`");
    project.edit(SETTINGS, "[id]", "[id, stock]");
    generate(&project).exits(0);
}
