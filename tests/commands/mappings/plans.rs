//! The plan of the example shop.

use super::plan;
use eventpact_model::plan::{ColumnRef, Query};
use eventpact_model::syntax::{Capture, OnViolation};
use eventpact_tests::{Scratch, repository};

fn column(query: &Query, column: &ColumnRef) -> String {
    format!("{}.{}", query[column.relation].alias, column.column)
}

/// Each relation, how a change in it is traced, and what it reads.
fn relations(query: &Query) -> Vec<String> {
    let lines = query.relations.iter().map(|relation| {
        let links = relation.linked_columns().into_iter();
        let links: Vec<_> = links
            .map(|(parent, own)| format!("{}={}", column(query, &parent), own.column))
            .collect();
        format!("{} [{}] {}", relation.alias, links.join(" "), relation.reads.join(" "))
    });
    lines.collect()
}

#[test]
fn the_shop_reads_only_what_it_publishes() {
    let plan = plan(&Scratch::copy_of(&repository("contracts")));
    let settings: Vec<_> =
        plan.mappings.iter().map(|m| (&*m.contract.name, m.capture, m.on_violation)).collect();
    assert_eq!(
        settings,
        [
            ("cart", Capture::Commit, OnViolation::Reject),
            ("item", Capture::Commit, OnViolation::Reject),
            ("item_reviews", Capture::Queue, OnViolation::Quarantine),
        ]
    );
    let item = &plan.mappings[1].query;
    assert_eq!(
        relations(item),
        [
            "item [] id name description price published listed_on brand_id tax_status_id",
            "brand [item.brand_id=id] id name",
            "tax_status [item.tax_status_id=id] id name",
            "item_tag [item.id=item_id] item_id tag_id",
            "tag [item_tag.tag_id=id] id name",
        ]
    );
    let (_, behind) = item.lineage.iter().find(|(path, _)| path == "brand_name").unwrap();
    assert_eq!(behind.iter().map(|own| column(item, own)).collect::<Vec<_>>(), ["brand.name"]);
    let reviews = &plan.mappings[2];
    assert_eq!((&*reviews.key[0].field, &*reviews.key[0].column), ("item_id", "id"));
    assert_eq!(relations(&reviews.query)[1], "review [item.id=item_id] item_id");

    let clicks = &plan.enrichments[0];
    assert_eq!(
        clicks.inputs.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["item_click@1", "item@1"]
    );
    assert_eq!(relations(&clicks.query)[1], "item [item_click.item_id=id] id name brand_name");
}

#[test]
fn a_virtual_column_is_read_through_its_expression() {
    let table = "CREATE TABLE box (id bigint PRIMARY KEY, a int, b int, c int, size int GENERATED ALWAYS AS (a * 2));";
    let swap = "ALTER TABLE box RENAME a TO t; ALTER TABLE box RENAME b TO a; ALTER TABLE box RENAME t TO b;";
    let reads = |ddl: &str, capture: &str| {
        let scratch = super::project("postgres", ddl);
        let body = format!(
            "fields: {{id: int64, size: optional<int32>}}\nsource: {{table: box, capture: {capture}}}"
        );
        super::add(&scratch, "box", &body);
        super::plan(&scratch).mappings[0].query.root().reads.join(" ")
    };
    assert_eq!(reads(table, "commit"), "id a");
    assert_eq!(reads(&format!("{table} {swap}"), "queue"), "id b");
    assert_eq!(
        reads(&format!("{table} ALTER TABLE box ALTER size SET EXPRESSION AS (c + 1);"), "commit"),
        "id c"
    );
    assert_eq!(
        reads(
            &format!(
                "{} CREATE TABLE box (LIKE old INCLUDING INDEXES);",
                table.replace("box", "old")
            ),
            "commit"
        ),
        "id size"
    );
    assert_eq!(reads(table, "manual"), "id size");
    assert_eq!(reads(&table.replace("(a * 2)", "(a * 2) STORED"), "commit"), "id size");
}
