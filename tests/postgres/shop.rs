//! The reference project, from its contracts to its generated Rust.

use crate::harness::{Message, NOTHING, Outbox};
use eventpact_fixtures::shop::{cart, item, item_reviews};
use eventpact_runtime::{Decoder, Event};
use eventpact_tests::{Scratch, repository};

const ROWS: &str = "
    INSERT INTO brand VALUES (1, 'Acme'), (2, 'Zenith');
    INSERT INTO tax_status VALUES (1, 'reduced', 0.07);
    INSERT INTO tag VALUES (1, 'new'), (2, 'garden');
    INSERT INTO item (id, name, price, listed_on, brand_id, tax_status_id)
    VALUES (1, 'Rake', 12.5, '2024-01-15', 1, 1), (2, 'Hoe', 8, '2024-01-16', 1, NULL), (3, 'Lamp', 30, '2024-01-17', 2, NULL);
    INSERT INTO item_tag VALUES (1, 1), (1, 2);";

fn shop() -> Outbox {
    let mut shop = Outbox::installed(Scratch::copy_of(&repository("contracts")));
    for (contract, id) in [("item", "7"), ("cart@1", "8"), ("item_reviews", "9")] {
        shop.db(&["bind", contract, "--id", id]).exits(0);
    }
    shop.run(ROWS);
    shop
}

/// The event, which generated Rust must also write exactly so.
fn decoded<E: Event>(message: &Message, id: u32) -> E {
    let event = Decoder::<E>::new()
        .schema_ids([id])
        .decode(message.payload.as_deref())
        .unwrap()
        .event()
        .unwrap();
    let mut bytes = Vec::new();
    event.encode(Some(id), &mut bytes).unwrap();
    assert_eq!(Some(bytes), message.payload);
    event
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn renaming_a_brand_writes_one_event_for_each_of_its_items() {
    let mut shop = shop();
    assert_eq!(shop.take().len(), 3);
    shop.run("UPDATE brand SET name = 'Apex' WHERE id = 1");
    let messages = shop.take();
    let heads: Vec<_> =
        messages.iter().map(|m| (m.key.as_slice(), m.sequence, m.op.as_str())).collect();
    assert_eq!(heads, [(b"1".as_slice(), 2, "UPDATE"), (b"2", 2, "UPDATE")]);
    assert_eq!(
        serde_json::json!(decoded::<item::v1::Item>(&messages[0], 7)),
        serde_json::json!({
            "id": 1, "name": "Rake", "description": null, "price": "12.50", "listed_on": "2024-01-15",
            "brand_name": "Apex", "tax_status": "reduced", "tags": ["garden", "new"],
        })
    );
    assert_eq!(
        shop.after("UPDATE item SET supplier_cost = 1; UPDATE tax_status SET rate = 0.1"),
        NOTHING
    );
    assert_eq!(
        shop.after("UPDATE item SET published = false WHERE id = 3"),
        ["DELETE 3 tombstone"]
    );
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn a_cart_shows_its_state_before_and_after() {
    let mut shop = shop();
    shop.take();
    let id = "0189f7e2-5b1c-7d3a-9e4f-0123456789ab";
    shop.run(&format!("INSERT INTO cart VALUES ('{id}', 'a@example.com'); INSERT INTO cart_line VALUES ('{id}', 1, 2, 12.5)"));
    shop.run("UPDATE cart SET status = 'CHECKED_OUT'");
    shop.run("DELETE FROM cart");
    let messages = shop.take();
    let heads: Vec<_> =
        messages.iter().map(|m| (m.sequence, m.op.as_str(), m.payload.is_some())).collect();
    assert_eq!(
        heads,
        [(1, "INSERT", true), (2, "UPDATE", true), (3, "DELETE", true), (4, "DELETE", false)]
    );
    assert!(messages.iter().all(|message| message.key == id.as_bytes()));

    let [insert, update, delete] =
        [0, 1, 2].map(|index| decoded::<cart::v1::CartEnvelope>(&messages[index], 8));
    assert_eq!(
        (&insert.before, &update.before, &delete.before),
        (&None, &insert.after, &update.after)
    );
    assert_eq!(delete.after, None);
    let cart = update.after.unwrap();
    assert_eq!((cart.status, cart.lines[0].quantity), (cart::v1::CartStatus::CheckedOut, 2));
    assert_eq!(shop.run("SELECT kept FROM eventpact.state WHERE contract = 'cart@1'"), ["null"]);
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn reviews_wait_for_a_drain_and_travel_as_a_claim_check() {
    let mut shop = shop();
    shop.run("INSERT INTO review VALUES (2, 1, 3, 'Fine'), (1, 1, 5, 'Great')");
    assert!(shop.take().iter().all(|message| message.contract == "item@1"));
    shop.db(&["drain"]).exits(0).says("wrote 3 events");
    let event = decoded::<item_reviews::v1::ItemReviews>(&shop.take()[0], 9);
    assert_eq!(event.review_count, 2);
    let row = shop.client.query_one("SELECT eventpact.claim_body($1)", &[&event.reviews.uri()]);
    let row = row.unwrap();
    let fetch = event.reviews.fetch_with(|_| std::future::ready(row.try_get(0)));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let reviews = runtime.block_on(fetch).unwrap().value;
    assert_eq!(
        reviews.iter().map(|review| review.body.as_str()).collect::<Vec<_>>(),
        ["Great", "Fine"]
    );
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn two_versions_are_published_side_by_side() {
    let mut shop = shop();
    let next = shop
        .project
        .read("item.yaml")
        .replace("topic: shop.item.v1", "version: 2\ntopic: shop.item.v2");
    shop.project.write("item_2.yaml", next + "framing: single_object\n");
    shop.project.edit("enriched_item_click.yaml", "source:", "x-source:");
    shop.install();
    shop.run("UPDATE brand SET name = 'Apex' WHERE id = 2");
    let latest = "SELECT contract, op FROM eventpact.outbox WHERE position > 3 ORDER BY position";
    assert_eq!(shop.run(latest), ["item@1|UPDATE", "item@2|INSERT"]);
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn keys_wait_until_the_installed_schema_has_its_own_id() {
    let mut shop = Outbox::installed(Scratch::copy_of(&repository("contracts")));
    shop.install().says("eventpact db bind item@1 --id N").never_says("bind item_click");
    assert_eq!(shop.after(ROWS), NOTHING);
    shop.db(&["drain"]).exits(0).says("wrote 0 events").says("item@1 waits for a registry id");
    shop.db(&["bind", "item", "--id", "7"]).exits(0).says("eventpact db drain");
    shop.install().never_says("bind item@1");
    shop.db(&["drain"]).exits(0).says("wrote 3 events");

    let ids = "SELECT DISTINCT encode(substr(payload, 1, 5), 'hex') FROM (
        SELECT *, rank() OVER (PARTITION BY contract, event_key ORDER BY sequence) FROM eventpact.outbox) o WHERE rank = ";
    let evolve = |shop: &Outbox, field: &str| {
        shop.project.edit(
            "item.yaml",
            "  tags: list<string>\n",
            &format!("  tags: list<string>\n  {field}\n"),
        );
        shop.project.run(&["lock"]).exits(0);
    };
    evolve(&shop, "supplier_cost: optional<decimal(10, 2)>");
    shop.install().says("eventpact db bind item@1 --id N");
    shop.run("UPDATE brand SET name = 'Apex'");
    assert_eq!(shop.run(&format!("{ids} 2")), NOTHING);
    shop.run("SELECT eventpact.bind('item@1', 258)");
    shop.db(&["drain"]).exits(0);
    assert_eq!(shop.run(&format!("{ids} 2")), ["0000000102"]);

    // An id that is bound ahead of its revision leaves the installed one alone.
    evolve(&shop, "published: optional<bool>");
    shop.db(&["bind", "item", "--id", "259"]).exits(0).says("not installed");
    shop.run("UPDATE brand SET name = 'Old'");
    shop.install().never_says("bind item@1");
    shop.run("UPDATE brand SET name = 'New'");
    assert_eq!(
        [3, 4].map(|n| shop.run(&format!("{ids} {n}")).concat()),
        ["0000000102", "0000000103"]
    );
}
