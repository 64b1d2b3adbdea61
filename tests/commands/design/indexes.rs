//! `unindexed-join` and `db status` agree on which partial indexes serve a join.

use crate::stress::connection::{Connection, Engine};
use eventpact_tests::Scratch;

const TABLES: &str = "
CREATE TABLE brand (shop int NOT NULL, id int NOT NULL, name text NOT NULL, PRIMARY KEY (shop, id));
CREATE TABLE item (id int NOT NULL PRIMARY KEY, shop int, brand_id int, price int);";
const ITEM: &str = "contract: item\nowner: catalog\ntopic: item\nkey: [id]\nfields: {id: int64, name: string}
source: {table: item, join: {brand: item.shop = brand.shop and item.brand_id = brand.id}, select: {name: brand.name}}\n";

/// An index, and whether it serves.
const CASES: [(&str, bool); 8] = [
    ("(brand_id) WHERE brand_id IS NOT NULL", true),
    ("(shop, brand_id, price) where (\"brand_id\" is not null)", true),
    ("(brand_id, shop) WHERE ((shop NOTNULL) AND (BRAND_ID IS NOT NULL))", true),
    ("(shop, brand_id, price) WHERE price IS NOT NULL", false),
    ("(shop, brand_id) WHERE brand_id IS NOT NULL AND price > 0", false),
    ("(shop, brand_id) WHERE NOT brand_id IS NOT NULL", false),
    ("(shop, brand_id) WHERE brand_id IS NULL", false),
    ("(price, brand_id) WHERE brand_id IS NOT NULL", false),
];

fn both_judge_each_index(engine: Engine, dialect: &str, url: &str) {
    let settings =
        format!("{}database: {{dialect: {dialect}, ddl: [schema.sql]}}\n", Scratch::SETTINGS);
    let project = Scratch::with(&[
        ("eventpact.yaml", &settings),
        ("schema.sql", TABLES),
        ("item.yaml", ITEM),
    ]);
    project.run(&["lock"]).exits(0);
    let mut sql = Connection::open(engine, url);
    sql.run(TABLES);
    for (index, serves) in CASES {
        let create = format!("CREATE INDEX item_where ON item {index};");
        project.write("schema.sql", format!("{TABLES}{create}"));
        sql.run(&format!("DROP INDEX IF EXISTS item_where; {create}"));
        let warns = project.run(&["check"]).exits(0).text().contains("unindexed-join");
        let status = project.run(&["db", "status", "--format", "json", "--database", url]).json();
        assert_eq!(
            [!warns, status["missing_indexes"].as_array().unwrap().is_empty()],
            [serves; 2],
            "{index}"
        );
    }
}

#[test]
fn an_index_may_leave_out_the_nulls_of_searched_columns() {
    let folder = Scratch::with(&[("shop.db", "")]);
    both_judge_each_index(
        Engine::Sqlite,
        "sqlite",
        &format!("sqlite:{}", folder.path("shop.db").display()),
    );
}

mod on_postgres {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn an_index_may_leave_out_the_nulls_of_searched_columns() {
        both_judge_each_index(
            Engine::Postgres,
            "postgres",
            &eventpact_tests::servers::Postgres::fresh().url,
        );
    }
}
