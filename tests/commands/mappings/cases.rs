//! What `check` reports for the cases in `tests/cases/mappings`, and for nothing beside them.

use super::{add, case, load, project, selecting, tables};
use eventpact_tests::{Scratch, assert_golden, repository};
use std::collections::BTreeSet;

/// File, line and rule.
type Finding = (String, usize, String);

/// The type, the expression and the expected rule on each line.
pub fn expressions(text: &str) -> Vec<(&str, &str, Option<&str>)> {
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines
        .map(|line| {
            let mut cells = line.split(" | ");
            (cells.next().unwrap(), cells.next().unwrap(), cells.next())
        })
        .collect()
}

#[track_caller]
fn assert_errors(scratch: &Scratch, expected: BTreeSet<Finding>) {
    let report = scratch.run(&["check", "--format", "json"]).exits(1).json();
    let mut missing = expected;
    let mut wrong = Vec::new();
    let line =
        |(file, line, _): &Finding| scratch.read(file).lines().nth(line - 1).unwrap().to_owned();
    let errors = report["findings"].as_array().unwrap().iter().filter(|f| f["severity"] == "error");
    // What a stream processor can run has tests of its own.
    for error in errors.filter(|f| f["rule"] != "joiner-limit") {
        let text = |key: &str| error[key].as_str().unwrap_or_default().to_owned();
        let found = (text("file"), error["line"].as_u64().unwrap() as usize, text("rule"));
        if !missing.remove(&found) || text("help").is_empty() {
            wrong.push(format!(
                "{}: {found:?}: {} / {}",
                line(&found),
                text("message"),
                text("help")
            ));
        }
    }
    wrong.extend(missing.iter().map(|finding| format!("{}: lacks {finding:?}", line(finding))));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn expressions_are_typed() {
    for dialect in ["postgres", "mysql", "sqlite"] {
        let (scratch, text) = (tables(dialect), case(&format!("{dialect}/expressions.txt")));
        let cases = expressions(&text);
        let fields: Vec<_> = cases.iter().map(|(ty, sql, _)| (*ty, *sql)).collect();
        add(&scratch, "typed", &selecting(&fields));
        let finding = |(line, (.., rule)): (usize, &(_, _, Option<&str>))| {
            Some(("typed.yaml".to_owned(), line, (*rule)?.to_owned()))
        };
        assert_errors(&scratch, (7..).zip(&cases).filter_map(finding).collect());
    }
}

#[test]
fn sources_are_checked() {
    let projects = [
        ("postgres", tables("postgres")),
        ("mysql", tables("mysql")),
        ("streams", Scratch::with(&[])),
    ];
    for (folder, scratch) in projects {
        let mut expected = BTreeSet::new();
        for (at, body) in case(&format!("{folder}/sources.txt")).split("\n---\n").enumerate() {
            add(&scratch, &format!("case{at}"), body);
            for (line, text) in (1..).zip(body.lines()) {
                let rule = text.split_once(" #~ ").map(|(_, rule)| rule.to_owned());
                expected.extend(rule.map(|rule| (format!("case{at}.yaml"), line, rule)));
            }
        }
        assert_errors(&scratch, expected);
    }
}

#[test]
fn the_cast_that_an_error_suggests_is_accepted() {
    for dialect in ["postgres", "mysql", "sqlite"] {
        let (scratch, text) = (tables(dialect), case(&format!("{dialect}/expressions.txt")));
        let fields: Vec<_> = expressions(&text).iter().map(|(ty, sql, _)| (*ty, *sql)).collect();
        add(&scratch, "typed", &selecting(&fields));
        let errors = load(&scratch).1;
        let casts = errors.iter().filter_map(|error| {
            let (_, sql) = error
                .help
                .as_ref()?
                .split_once("it, write `")
                .or(error.help.as_ref()?.split_once("that, write `"))?;
            Some((
                fields[error.path.as_ref()?[1..].parse::<usize>().ok()?].0,
                sql.strip_suffix('`')?,
            ))
        });
        let casts: Vec<_> = casts.collect();
        assert!(casts.len() > 3, "{casts:?}");
        add(&scratch, "typed", &selecting(&casts));
        super::plan(&scratch);
    }
}

#[test]
fn common_slips_are_named() {
    let scratch = tables("postgres");
    let slips = [
        ("'EUR'", "for text, write `\"'EUR'\"`"),
        ("sku || \"EUR\"", "for text, write `'EUR'`"),
        ("case when active then 'a' els 'b' end", "expected END, found els"),
        ("brand.name", "add `brand` under `join`"),
        ("{table: review, value: max(body)}", "`match: review.item_id = item.id`"),
    ];
    for (sql, advice) in slips {
        let body = format!(
            "fields: {{id: int64, x: string}}\nsource:\n  table: item\n  select:\n    x: {sql}"
        );
        add(&scratch, "slip", &body);
        scratch.run(&["check"]).exits(1).says(advice);
    }
}

#[test]
fn a_migration_is_blamed_beside_the_contract() {
    let scratch = Scratch::copy_of(&repository("contracts"));
    scratch.write("schema.sql", scratch.read("schema.sql") + &case("migration.sql"));
    scratch.edit("eventpact.yaml", "inventory:", "inventroy:");
    let report = scratch.run(&["check"]).exits(1).text();
    assert_golden(&repository("tests/cases/mappings/migration.txt"), &report);
}

#[test]
fn unreadable_ddl_counts_only_for_mapped_tables() {
    let ddl = "CREATE TABLE a (id bigint PRIMARY KEY);\nCREATE TABLE b (id bigint PRIMARY KEY);\n\
        ALTER TABLE b FROBNICATE name;\n";
    let scratch = project("postgres", ddl);
    add(&scratch, "c", "fields: {id: int64}\nsource: {table: a}");
    assert_eq!(super::plan(&scratch).mappings.len(), 1);
    add(&scratch, "c", "fields: {id: int64, name: string}\nsource: {table: b}");
    assert_errors(&scratch, [("schema.sql".into(), 3, "unreadable-ddl".into())].into());
}

#[test]
fn a_vector_becomes_an_array_by_way_of_reals() {
    let ddl = "CREATE TABLE item (id bigint PRIMARY KEY, embedding public.vector(3) NOT NULL);";
    let (scratch, dialect) =
        (project("postgres", ddl), eventpact_sql::postgres::Postgres::new("eventpact"));
    add(
        &scratch,
        "c",
        "fields: {id: int64, x: list<float64>}\nsource: {table: item, select: {x: 'embedding::float8[]'}}",
    );
    let query = super::plan(&scratch).mappings.remove(0).query;
    let eventpact_model::plan::Value::Array { array, .. } = super::field(&query, "x") else {
        panic!()
    };
    let sql = eventpact_sql::expression::Printer::new(&dialect, &query).expr(array);
    assert_eq!(sql, r#""item"."embedding"::real[]::float8[]"#);
}
