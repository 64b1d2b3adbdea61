//! The signatures in docs/sql.md are those that `install.sql` creates.

use eventpact_tests::{Scratch, repository};

/// The `text` blocks under one heading, as each routine's name and the text after its opening bracket.
fn documented(heading: &str) -> Vec<(String, String)> {
    let page = std::fs::read_to_string(repository("docs/sql.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let mut routines = Vec::new();
    for block in section.split("```text").skip(1) {
        let block = block.split("```").next().unwrap();
        for signature in block.split("\neventpact").skip(1) {
            let (name, rest) = signature.split_once('(').unwrap();
            routines.push((format!("eventpact{name}"), rest.to_owned()));
        }
    }
    assert!(routines.len() >= 3, "docs/sql.md has too few signatures under {heading}");
    routines
}

/// The name and type of each parameter, up to the bracket that closes the list.
fn parameters(text: &str) -> Vec<String> {
    let mut depth = 0;
    let end = text.find(|character: char| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth < 0
    });
    let name_and_type = |parameter: &str| {
        let words = parameter.split_whitespace();
        let count = if parameter.trim_start().starts_with("OUT ") { 3 } else { 2 };
        Vec::from_iter(words.take(count)).join(" ")
    };
    text[..end.unwrap()].split(',').map(name_and_type).collect()
}

fn install_script(project: &Scratch) -> String {
    let out = Scratch::empty();
    project.run(&["generate", "--out", out.root().to_str().unwrap()]).exits(0);
    out.read("sql/install.sql")
}

/// What follows the start of a definition.
fn after<'a>(script: &'a str, start: &str) -> &'a str {
    script.split_once(start).unwrap_or_else(|| panic!("install.sql lacks `{start}`")).1
}

fn drained_shop() -> Scratch {
    Scratch::copy_of(&repository("tests/commands/engines/shop"))
}

#[test]
fn postgres_has_the_documented_functions() {
    let script = install_script(&Scratch::copy_of(&repository("contracts")));
    for (name, rest) in documented("On PostgreSQL") {
        let created = after(&script, &format!("CREATE OR REPLACE FUNCTION {name}("));
        assert_eq!(parameters(&rest), parameters(created), "{name}");
    }
}

#[test]
fn mysql_has_the_documented_procedures() {
    let project = drained_shop();
    project.edit("eventpact.yaml", "dialect: sqlite", "dialect: mysql");
    let script = install_script(&project);
    for (name, rest) in documented("On MySQL") {
        let created = after(&script, &format!("PROCEDURE IF NOT EXISTS {name}("));
        assert_eq!(parameters(&rest), parameters(created), "{name}");
    }
}

#[test]
fn sqlite_has_the_documented_views() {
    let script = install_script(&drained_shop());
    for (name, rest) in documented("On SQLite") {
        let view = after(&script, &format!("CREATE VIEW {name} AS"));
        let columns = view.split(" WHERE ").next().unwrap().split(',');
        let names = Vec::from_iter(columns.filter_map(|column| column.split_whitespace().last()));
        assert_eq!(parameters(&rest), names, "{name}");
    }
}
