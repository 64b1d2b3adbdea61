//! The violations that `explain` lists on each engine. `tests/postgres` holds them against a real outbox.

use super::{ITEM, shop};
use eventpact_tests::Scratch;
use serde_json::{Value, json};

fn explained(project: &Scratch, contract: &str) -> Value {
    project.run(&["explain", contract, "--format", "json"]).exits(0).json()
}

/// Each case is a column `c`, a field, what fills it, and the checks that are listed.
#[track_caller]
fn assert_listed(dialect: &str, cases: &[(&str, &str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(column, field, value, expected)| {
        let settings = format!("{}database: {{dialect: {dialect}, ddl: [schema.sql]}}", Scratch::SETTINGS);
        let contract = format!(
            "contract: t\nowner: catalog\ntopic: t\nkey: [id]\ntypes: {{Kind: {{symbols: [A, B]}}}}\n\
             fields:\n  id: int64\n  kind: Kind\n  f: {field}\n\
             source:\n  table: t\n  select:\n    kind: \"'A'\"\n    f: {value}\n"
        );
        let ddl = format!("CREATE TABLE t (id bigint NOT NULL PRIMARY KEY, c {column} NOT NULL);");
        let project =
            Scratch::with(&[("eventpact.yaml", &settings), ("schema.sql", &ddl), ("t.yaml", &contract)]);
        let report = explained(&project, "t");
        let checks = report["violations"].as_array().unwrap().iter().map(|it| it["check"].as_str().unwrap());
        let found = Vec::from_iter(checks).join(" ");
        (found != *expected).then(|| format!("{value} of {column} as {field}: {found}"))
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

#[test]
fn mysql_has_no_nan_but_zero_dates_and_long_times() {
    for dialect in ["mysql", "mariadb"] {
        assert_listed(
            dialect,
            &[
                ("decimal(5, 2)", "decimal(5, 2)", "c", ""),
                ("int unsigned", "{type: int64, min: 0}", "c", ""),
                ("bigint unsigned", "int64", "cast(c as int64)", "overflow"),
                ("bool", "{type: int32, max: 1}", "c", "max"),
                ("date", "date", "c", "year"),
                ("timestamp", "timestamp", "c", "year"),
                ("time", "time", "c", "time_of_day"),
                ("enum('A', 'B')", "Kind", "c", "symbol"),
                ("enum('A', 'B')", "Kind", "case c when 'A' then 'A' else 'B' end", ""),
                ("binary(16)", "uuid", "c", ""),
                ("binary(4)", "fixed(4)", "c", ""),
                ("char(36)", "uuid", "c", "cast"),
                ("longtext", "string", "md5(c)", "engine_limit"),
                ("longtext", "string", "c", "max_event_bytes"),
            ],
        );
    }
}

#[test]
fn sqlite_enforces_no_type() {
    assert_listed(
        "sqlite",
        &[
            ("integer", "int64", "c", "stored_type"),
            ("decimal(5, 2)", "decimal(5, 2)", "c", "overflow stored_type"),
            ("varchar(3)", "{type: string, max_length: 3}", "c", "max_length stored_type"),
            ("date", "date", "c", "year stored_type"),
            ("text", "date", "c", "cast stored_type"),
        ],
    );
}

#[test]
fn the_report_names_the_setting_and_the_columns() {
    let project = shop(&[]);
    let report = explained(&project, "item");
    let price = json!({
        "field": "price", "check": "not_finite", "reason": "can be NaN",
        "columns": [{"table": "item", "column": "price"}],
    });
    assert_eq!(report["on_violation"], "reject");
    assert!(report["violations"].as_array().unwrap().contains(&price), "{report}");

    let manual = std::fs::read_to_string(eventpact_tests::repository("docs/design.md")).unwrap();
    let page = project.run(&["explain", "item"]).exits(0).text();
    let section = page.split("\n\n").find(|it| it.starts_with("What `reject` can refuse")).unwrap();
    assert!(manual.contains(section), "docs/design.md lacks\n{section}");

    project.edit(ITEM, "  where:", "  capture: queue\n  where:");
    project.run(&["explain", "item"]).exits(0).says("What `quarantine` can hold back");
    project.edit(ITEM, "capture: queue", "capture: stream");
    for contract in ["item", "item_click"] {
        let report = explained(&project, contract);
        assert_eq!([&report["on_violation"], &report["violations"]], [&Value::Null; 2]);
    }
}
