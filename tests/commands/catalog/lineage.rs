//! Who depends on a table, a column or a contract.

use super::*;

/// The rows of both lists, without their teams.
fn reached(project: &Scratch, page: &str) -> Vec<String> {
    let page = project.read(&format!("site/{page}.html"));
    let all =
        ["id=\"reached-contracts\"", "id=\"reached-consumers\""].map(|mark| rows(&page, mark));
    let without_team = |row: &String| {
        let cells = Vec::from_iter(row.split(" | "));
        [&cells[..1], &cells[2..]].concat().join(" | ")
    };
    all.concat().iter().map(without_team).collect()
}

fn with_tables(ddl: &str, contracts: &[(&str, &str)]) -> Scratch {
    let project = Scratch::with(&[("schema.sql", ddl)]);
    project.edit(
        "eventpact.yaml",
        "teams:",
        "joiners: [flink]\ndatabase: {dialect: postgres, ddl: [schema.sql]}\nteams:",
    );
    for (name, rest) in contracts {
        project.write(
            &format!("{name}.yaml"),
            format!("contract: {name}\nowner: catalog\ntopic: {name}\n{rest}\n"),
        );
    }
    built(project, &[])
}

/// More contracts than a picture takes, all of which read `brand.name`.
pub fn many_contracts() -> Scratch {
    let rest = "key: [id]\nfields: {id: int64, name: string}\nsource: {table: brand}\nconsumers: {search: {team: search}}";
    let names = Vec::from_iter((0..70).map(|number| format!("brand_{number}")));
    let contracts = Vec::from_iter(names.iter().map(|name| (name.as_str(), rest)));
    with_tables("CREATE TABLE brand (id bigint PRIMARY KEY, name text NOT NULL);", &contracts)
}

#[test]
fn a_column_reaches_those_who_read_what_it_fills() {
    let shop = catalog(&[]);
    assert_eq!(
        reached(&shop, "column-brand.name"),
        [
            "item@1 | directly | brand_name",
            "enriched_item_click@1 | through item@1 | brand_name",
            "search | item@1 | brand_name",
            "ranking | enriched_item_click@1 | brand_name",
        ]
    );
    assert_eq!(
        reached(&shop, "column-item.price"),
        ["item@1 | directly | price", "pricing | item@1 | price"]
    );
    assert!(shop.read("site/table-brand.html").contains("It reaches 2 contracts and 3 consumers."));
    assert!(shop.read("site/table-inventory.html").contains("It reaches no contract."));
    assert_eq!(
        reached(&shop, "item.v1"),
        [
            "enriched_item_click@1 | directly | brand_name, item_name",
            "ranking | enriched_item_click@1 | brand_name"
        ]
    );
}

#[test]
fn a_join_reaches_its_fields_and_a_filter_everyone() {
    let shop = catalog(&[]);
    assert_eq!(
        reached(&shop, "column-item.tax_status_id"),
        ["item@1 | directly | tax_status", "pricing | item@1 | tax_status"]
    );
    assert_eq!(
        reached(&shop, "column-item_tag.tag_id"),
        ["item@1 | directly | tags", "search | item@1 | tags"]
    );
    // The join of the clicks is optional, so they go on, and `sessions` sees no change.
    assert_eq!(
        reached(&shop, "column-item.published"),
        [
            "item@1 | directly | the whole event",
            "enriched_item_click@1 | through item@1 | brand_name, item_name",
            "search | item@1 | the whole event",
            "pricing | item@1 | the whole event",
            "ranking | enriched_item_click@1 | brand_name",
        ]
    );
    assert_eq!(reached(&shop, "column-item.brand_id")[3], "pricing | item@1 | the whole event");
}

#[test]
fn a_column_is_followed_into_records_and_through_two_steps() {
    let head = "key: generated\nstream: append_only\nformat: json";
    let visit = format!(
        "{head}\ntypes: {{Place: {{fields: {{city: {{type: string, aliases: [spot]}}, zip: string}}}}}}
fields: {{place: Place, city: string, zip: string}}
source: {{table: visit, select: {{place: {{select: {{city: visit.city, zip: visit.zip}}}}}}}}
consumers: {{maps: {{team: search, uses: [place.spot]}}, post: {{team: search, uses: [place]}}}}"
    );
    let flat = format!(
        "{head}\nfields: {{city: string, zip: string}}
source: {{contract: visit}}"
    );
    let last = format!(
        "{head}\nfields: {{town: string}}\nconsumers: {{all: {{team: search}}}}
source: {{contract: flat, where: \"flat.zip <> ''\", select: {{town: flat.city}}}}"
    );
    let project = with_tables(
        "CREATE TABLE visit (id bigint PRIMARY KEY, city text NOT NULL, zip text NOT NULL);",
        &[("visit", &visit), ("flat", &flat), ("last", &last)],
    );
    assert_eq!(
        reached(&project, "column-visit.city"),
        [
            "visit@1 | directly | city, place.city",
            "flat@1 | through visit@1 | city",
            "last@1 | through flat@1 | town",
            "maps | visit@1 | place.city",
            "post | visit@1 | place",
            "all | last@1 | town",
        ]
    );
    assert_eq!(
        reached(&project, "column-visit.zip")[2..],
        [
            "last@1 | through flat@1 | the whole event",
            "post | visit@1 | place",
            "all | last@1 | the whole event"
        ]
    );
    assert_eq!(reached(&project, "visit.v1")[1], "last@1 | through flat@1 | town the whole event");
    assert_every_link_leads_somewhere(&project);
}

#[test]
fn views_and_partitions_lead_to_their_tables() {
    let project = with_tables(
        "CREATE TABLE sale (id bigint PRIMARY KEY, cents int NOT NULL, note text) PARTITION BY RANGE (id);
         CREATE TABLE sale_1 PARTITION OF sale FOR VALUES FROM (0) TO (9);
         CREATE VIEW sold AS SELECT id, cents AS total FROM sale;",
        &[("sold", "key: [id]\nfields: {id: int64, total: int32}\nsource: {table: sold}")],
    );
    for table in ["sale", "sale_1"] {
        assert_eq!(
            reached(&project, &format!("column-{table}.cents")),
            ["sold@1 | directly | total"]
        );
        assert!(reached(&project, &format!("column-{table}.note")).is_empty());
    }
}

#[test]
fn every_table_and_column_has_a_file_of_its_own_whatever_its_name() {
    let project = with_tables(
        r#"CREATE SCHEMA a; CREATE TABLE a.b (c int); CREATE TABLE "a.b" (c int); CREATE TABLE a ("b.c" int);
           CREATE TABLE "A" (c int, "C" int, "../</script>#?%" int, "日本" int, "中国" int);"#,
        &[],
    );
    let files = files_below(&project.path("site"));
    let names = std::collections::BTreeSet::from_iter(
        files.iter().map(|it| it.to_str().unwrap().to_lowercase()),
    );
    let count = |start: &str| names.iter().filter(|name| name.starts_with(start)).count();
    assert_eq!([count("table-"), count("column-")], [4, 8]);
    assert_eq!(project.read("site/index.html").matches("</script>").count(), 2);
    assert_every_link_leads_somewhere(&project);
}

#[test]
fn the_lists_are_whole_where_there_is_no_picture() {
    let project = many_contracts();
    assert_eq!(reached(&project, "column-brand.name").len(), 140);
    for (page, is_pictured) in
        [("index", false), ("column-brand.name", false), ("brand_7.v1", true)]
    {
        assert_eq!(project.read(&format!("site/{page}.html")).contains("<svg"), is_pictured);
    }
}
