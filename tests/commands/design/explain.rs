//! `explain CONTRACT`

use super::*;
use serde_json::{Value, json};

fn explained(project: &Scratch, arguments: &[&str]) -> Value {
    project.run(&[&["explain", "--format", "json"], arguments].concat()).exits(0).json()
}

fn relation(report: &Value, table: &str) -> Value {
    report["relations"].as_array().unwrap().iter().rfind(|it| it["table"] == table).unwrap().clone()
}

#[test]
fn lineage_and_figures_come_from_the_mapping_and_the_settings() {
    let project = shop(&[]);
    let report = explained(&project, &["item"]);
    assert_eq!(report["lineage"]["brand_name"], json!([{"table": "brand", "column": "name"}]));
    assert_eq!(relation(&report, "brand")["fan_out"], 500.0);
    assert!(!relation(&report, "item")["columns"].to_string().contains("supplier_cost"));
    assert_eq!(
        [&report["events_per_day"], &relation(&report, "tag")["fan_out"]],
        [&Value::Null; 2]
    );
    project.run(&["explain", "item"]).exits(0).says("unknown, at least 21,000");
    // A review is read twice, and causes one event.
    assert_eq!(explained(&project, &["item_reviews"])["events_per_day"], 35_000.0);
    project.run(&["explain", "itme"]).exits(2).says("did you mean `item`?");
    project
        .run(&["explain", "enriched_item_click"])
        .exits(0)
        .says("item.brand_name")
        .says("no sequence header");
    project.edit(ITEM, "  where:", "  capture: stream\n  where:");
    project
        .run(&["explain", "item"])
        .exits(0)
        .says("intermediate states")
        .says("no transaction boundaries");
}

#[test]
fn advice_follows_cardinality_and_change() {
    #[rustfmt::skip]
    let cases: [(Edits, _, _, _, _); 8] = [
        (&[], "item", "brand", "one", "embed"),
        (INVENTORY, "item", "inventory", "one", "embed keys only"),
        (&[(SETTINGS, "    brand:", "    item_tag: {rows: 3000000}\n    brand:")], "item", "item_tag", "few", "embed"),
        (&[(SETTINGS, "    brand:", "    item_tag: {rows: 300000000}\n    brand:")], "item", "item_tag", "many", "publish a link stream"),
        (&[], "item_reviews", "review", "many", "claim check"),
        (&[("item_reviews.yaml", "      body: string\n", "")], "item_reviews", "review", "many", "embed keys only"),
        (&[(SETTINGS, "40000000", "4000000000")], "item_reviews", "review", "unbounded", "refer from the child"),
        (&[(SETTINGS, "15000", "15000000")], "item_reviews", "review", "many", "refer from the child"),
    ];
    for (edits, contract, table, cardinality, advice) in cases {
        let found = relation(&explained(&shop(edits), &[contract]), table);
        assert_eq!([&found["cardinality"], &found["advice"]], [cardinality, advice], "{edits:?}");
    }
}

#[test]
fn sqlite_gives_its_rows() {
    let project = Scratch::copy_of(&repository("examples/sqlite/contracts"));
    let url = format!("sqlite:{}", project.path("shop.db").display());
    let rows = "; INSERT INTO brand (id, name) VALUES (1, 'a'); INSERT INTO item VALUES (1, 'a', 1), (2, 'b', 1)";
    let script = sqlx::AssertSqlSafe(project.read("schema.sql") + rows);
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        sqlx::raw_sql(script)
            .execute(&sqlx::SqlitePool::connect(&format!("{url}?mode=rwc")).await.unwrap())
            .await
            .unwrap();
    });
    assert_eq!(
        relation(&explained(&project, &["item", "--database", &url]), "brand")["fan_out"],
        2.0
    );
}

mod on_postgres {
    use super::*;
    use eventpact_tests::servers::Postgres;

    const ROWS: &str = "
        INSERT INTO brand SELECT n, 'Brand ' || n FROM generate_series(1, 40) n;
        INSERT INTO tax_status SELECT n, 'Rate ' || n, 0.1 FROM generate_series(1, 5) n;
        INSERT INTO tag SELECT n, 'tag' || n FROM generate_series(1, 60) n;
        SELECT setseed(0.5);
        INSERT INTO item (id, name, description, price, published, brand_id, tax_status_id)
        SELECT n, 'Item ' || n, repeat('words ', n % 50), 5, n % 10 > 0, 1 + floor(random() ^ 2 * 40), 1 + n % 5 FROM generate_series(1, 2000) n;
        INSERT INTO item_tag SELECT n, 1 + floor(random() * 60) FROM generate_series(1, 2000) n, generate_series(1, 3) ON CONFLICT DO NOTHING;
        ANALYZE; SELECT pg_stat_force_next_flush();";
    /// Each statement is a transaction. Brands differ in size, a tenth of the items is hidden, and some writes change nothing public.
    const WORKLOAD: &str = "
        SELECT setseed(0.25);
        SELECT format(statement, 1 + floor(random() * size)) FROM (VALUES
          ('UPDATE item SET price = price + 1 WHERE id = %s', 2000, 500),
          ('UPDATE item SET supplier_cost = 1 WHERE id = %s', 2000, 150),
          ('UPDATE brand SET name = name || ''x'' WHERE id = %s', 40, 20),
          ('UPDATE tag SET name = name || ''x'' WHERE id = %s', 60, 8),
          ('UPDATE tax_status SET name = name || ''x'' WHERE id = %s', 5, 1),
          ('INSERT INTO item_tag VALUES (%s, 7) ON CONFLICT DO NOTHING', 2000, 200)
        ) kinds (statement, size, times), generate_series(1, times) \\gexec
        SELECT pg_stat_force_next_flush();";

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn estimates_are_within_a_factor_of_two_of_a_workload() {
        let (project, server) = (shop(&[]), Postgres::fresh());
        server.psql(project.read("schema.sql") + ROWS).exits(0);
        project.run(&["db", "install", "--database", &server.url]).exits(0);
        project.run(&["db", "bind", "item", "--id", "1", "--database", &server.url]).exits(0);
        server.psql(format!("SELECT pg_stat_reset(); {WORKLOAD}")).exits(0);
        let sums = "SELECT count(*)::float8, avg(length(payload))::float8 FROM eventpact.outbox WHERE topic = 'shop.item.v1'";
        let row = server.client().query_one(sums, &[]).unwrap();

        let report = explained(&project, &["item", "--database", &server.url]);
        let figure = |key: &str| report[key].as_f64().unwrap();
        let events = figure("events_per_day") * figure("observed_seconds") / 86_400.0;
        for (estimated, measured) in
            [(events, row.get::<_, f64>(0)), (figure("event_bytes"), row.get(1))]
        {
            println!("estimated {estimated:.0}, measured {measured:.0}");
            assert!((0.5..2.0).contains(&(estimated / measured)));
        }
        assert_eq!(
            explained(&project, &["item", "--database", &server.url, "--sample", "100ms"])["events_per_day"],
            0.0
        );
    }
}
