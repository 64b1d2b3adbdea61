//! `docs/functions.md`: the compiler's tables, and what it makes of an example of each function.

use super::{accepted, add, case, project};
use eventpact_mapping::listed;
use eventpact_model::database::Dialect;
use eventpact_tests::{Scratch, assert_golden, repository};
use std::collections::BTreeMap;

const ENGINES: [(&str, &str, Dialect); 3] = [
    ("PostgreSQL", "postgres", Dialect::Postgres),
    ("MySQL", "mysql", Dialect::Mysql),
    ("SQLite", "sqlite", Dialect::Sqlite),
];

fn tables(dialect: &str) -> Scratch {
    let (local, instant) = match dialect {
        "postgres" => ("timestamp", "timestamptz"),
        _ => ("datetime", "timestamp"),
    };
    let options = if dialect == "mysql" { "COLLATE utf8mb4_bin" } else { "" };
    let ddl = format!(
        "CREATE TABLE brand (id bigint NOT NULL PRIMARY KEY);
        CREATE TABLE review (id bigint NOT NULL PRIMARY KEY, item_id bigint NOT NULL, stars int NOT NULL, body text NOT NULL);
        CREATE TABLE item (
          id bigint NOT NULL PRIMARY KEY, brand_id bigint NOT NULL, maker_id bigint, title text NOT NULL, note text NOT NULL,
          n int NOT NULL, price decimal(8, 2) NOT NULL, due {local} NOT NULL, changed {instant} NOT NULL, data json NOT NULL
        ) {options};"
    );
    project(dialect, &ddl)
}

/// The example, and the type and the value of a field that has it. An aggregate's line starts with its type.
fn field(line: &str) -> (&str, String, String) {
    match line.split_once(": ").filter(|(ty, _)| !ty.contains(' ')) {
        Some((ty, sql)) if ty.starts_with("map") => {
            (sql, ty.into(), format!("(select {sql} from review where item_id = item.id)"))
        }
        Some((ty, sql)) => (
            sql,
            format!("optional<{ty}>"),
            format!("(select {sql} from review where item_id = item.id)"),
        ),
        None => (line, "bool".into(), format!("({line}) is null")),
    }
}

/// For each of the fields, the joiners that can run it.
fn joiners(dialect: &str, fields: &[(&str, &str)]) -> Vec<Vec<&'static str>> {
    let scratch = tables(dialect);
    scratch.edit("eventpact.yaml", "database:", "joiners: [flink, ksqldb]\ndatabase:");
    for (at, (ty, sql)) in fields.iter().enumerate() {
        let source =
            serde_json::json!({"table": "item", "capture": "stream", "select": {"x": sql}});
        add(
            &scratch,
            &format!("c{at}"),
            &format!("fields: {{id: int64, x: {ty:?}}}\nsource: {source}"),
        );
    }
    let report = scratch.run(&["check", "--format", "json"]).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let limits = Vec::from_iter(findings.filter(|it| it["severity"] == "error"));
    assert!(limits.iter().all(|it| it["rule"] == "joiner-limit"), "{limits:#?}");
    let can = |at: usize, joiner: &str| {
        let says = |text: &serde_json::Value, part: String| text.as_str().unwrap().contains(&part);
        !limits.iter().any(|it| {
            says(&it["file"], format!("c{at}.yaml"))
                && says(&it["message"], format!("{joiner} cannot"))
        })
    };
    (0..fields.len())
        .map(|at| ["Flink", "ksqlDB"].into_iter().filter(|it| can(at, it)).collect())
        .collect()
}

#[test]
fn the_page_of_functions_is_up_to_date() {
    let examples = case("functions.txt");
    let all = Vec::from_iter(examples.lines().filter(|line| !line.starts_with('#')).map(field));
    let mut takers = BTreeMap::<&str, (Vec<_>, Vec<_>)>::new();
    for (engine, name, dialect) in ENGINES {
        let (mut fields, _) =
            accepted(&tables(name), all.iter().map(|(_, ty, sql)| (&**ty, &**sql)).collect());
        for function in listed(dialect).names {
            let calls = |sql: &str| {
                sql.contains(&format!("({function}(")) || sql.contains(&format!(" {function}("))
            };
            assert!(
                all.iter().any(|it| calls(&it.2)),
                "functions.txt has no example of `{function}`"
            );
        }
        fields.iter().for_each(|(_, sql)| takers.entry(sql).or_default().0.push(engine));
        // SQLite has no log to capture.
        fields.retain(|(_, sql)| takers[sql].0.len() == 1 && dialect != Dialect::Sqlite);
        for ((_, sql), joiners) in fields.iter().zip(joiners(name, &fields)) {
            takers.entry(sql).or_default().1 = joiners;
        }
    }
    let row = |line: &str| {
        if line.starts_with('#') {
            return format!("\n{line}\n\n| Example | Engines | Joiners |\n|---|---|---|\n");
        }
        let (example, _, sql) = field(line);
        let (engines, joiners) =
            takers.get(&*sql).unwrap_or_else(|| panic!("no engine takes {line}"));
        let engines =
            if engines.len() == ENGINES.len() { "all".into() } else { engines.join(", ") };
        format!("| `{}` | {engines} | {} |\n", example.replace('|', "\\|"), joiners.join(", "))
    };
    let signatures = listed(Dialect::Postgres).signatures;
    let signatures =
        signatures.iter().map(|(extension, line)| format!("| `{line}` | {extension} |\n"));
    let signatures =
        format!("\n| Signature | Extension |\n|---|---|\n{}", String::from_iter(signatures));
    let page =
        case("functions.md").replace("TABLES", &String::from_iter(examples.lines().map(row)));
    assert_golden(&repository("docs/functions.md"), &page.replace("SIGNATURES", &signatures));
}
