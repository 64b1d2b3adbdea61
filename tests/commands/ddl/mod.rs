//! Tables from DDL: case files, the corpus, migration layouts, bad input, and the real engines.

mod corpus;
mod engines;
mod facts;
mod layouts;
mod migrate;
mod snapshots;
mod tools;
mod unsupported;

use eventpact_tests::{Outcome, Scratch, assert_golden, files_below, repository};
use std::path::PathBuf;

/// Those with a folder of cases.
const DIALECTS: [&str; 3] = ["postgres", "mariadb", "sqlite"];

/// A project whose `ddl` list, on line 4 of its settings, is `entries`.
fn project(dialect: &str, entries: &str) -> Scratch {
    let settings = format!("eventpact: 1\ndatabase:\n  dialect: {dialect}\n  ddl: [{entries}]\n");
    Scratch::with(&[("eventpact.yaml", &settings)])
}

/// Runs `eventpact tables` on one script.
fn tables(dialect: &str, script: impl AsRef<[u8]>, format: &str) -> Outcome {
    let project = project(dialect, "schema.sql");
    project.write("schema.sql", script);
    project.run(&["tables", "--format", format])
}

/// Each script of a dialect, with its path.
fn cases(dialect: &str) -> Vec<(PathBuf, String)> {
    let folder = repository("tests/cases/ddl").join(dialect);
    let paths = files_below(&folder).into_iter().map(|file| folder.join(file));
    let scripts = paths.filter(|path| path.extension().is_some_and(|extension| extension == "sql"));
    scripts.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn cases_give_their_expected_tables() {
    for dialect in DIALECTS {
        for (path, script) in cases(dialect) {
            assert_golden(
                &path.with_extension("txt"),
                &tables(dialect, script, "human").exits(0).text(),
            );
        }
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for dialect in DIALECTS {
        for (path, script) in cases(dialect) {
            let expected = std::fs::read_to_string(path.with_extension("txt")).unwrap();
            let windows = format!("\u{feff}{}", script.replace('\n', " \r\n"));
            let latin1_comment = [b"-- caf\xe9\n", script.replace('\n', "\r").as_bytes()].concat();
            for saved in [windows.into_bytes(), latin1_comment] {
                assert_eq!(tables(dialect, saved, "human").text(), expected, "{path:?}");
            }
        }
    }
}

#[test]
fn the_key_of_psql_guard_lines_is_no_part_of_the_result() {
    let dump = |key| {
        let table = "CREATE TABLE public.a (b text DEFAULT '\n\\restrict in a string', c int);";
        let script = format!("\\restrict {key}\n{table}\n\\unrestrict {key}\n");
        tables("postgres", script, "human").exits(0).text()
    };
    assert_eq!(dump("k3yOne"), "a\n  b  text\n  c  integer\n");
    assert_eq!(dump("k3yOne"), dump("Other9"));
}

#[test]
fn a_project_without_a_database_is_told_what_to_add() {
    Scratch::with(&[]).run(&["tables"]).exits(2).says("add `database`");
}
