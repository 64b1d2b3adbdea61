//! The rule `column-in-use`: migrations that an engine cannot run beside the installed outbox.

use super::super::session::Engine;
use super::super::site::{Site, project};
use eventpact_tests::{Outcome, Scratch};

const TABLE: &str = "CREATE TABLE t (id int NOT NULL PRIMARY KEY, n int NOT NULL, m int NOT NULL, code int, spare int);
CREATE UNIQUE INDEX by_code ON t (code);";
const DROP: &str = "ALTER TABLE t DROP COLUMN n;";

/// With the field `n` read from this column.
fn at(engine: Engine, ddl: &str, column: &str) -> Scratch {
    let source = format!("source: {{table: t, select: {{n: {column}}}}}");
    let contract = format!("key: [id]\nfields: {{id: int64, n: int64}}\n{source}");
    let project = project(engine, ddl, &[("t", &contract)]);
    project.run(&["lock"]).exits(0);
    project
}

fn check(base: &Scratch, project: &Scratch) -> Outcome {
    project.run(&["check", "--against", base.root().to_str().unwrap()])
}

/// Most of these migrations also change the data, which is another rule's matter.
#[track_caller]
fn engine_bears(outcome: Outcome) {
    outcome.says("Checked 1 contract").never_says("column-in-use");
}

#[test]
fn on_sqlite_the_gate_fails_exactly_the_migrations_that_the_engine_refuses() {
    let rebuild = "CREATE TABLE copy (id int NOT NULL PRIMARY KEY, m int NOT NULL);
        DROP TABLE t; ALTER TABLE copy RENAME TO t;";
    for (installed, migration, then, passes) in [
        ("n", DROP, "m", false),
        ("n", "ALTER TABLE t RENAME COLUMN n TO k; ALTER TABLE t DROP COLUMN k;", "m", false),
        ("n", "DROP INDEX by_code; ALTER TABLE t DROP COLUMN code;", "n", false),
        ("m", DROP, "m", true),
        ("n", "ALTER TABLE t DROP COLUMN spare;", "n", true),
        ("n", "ALTER TABLE t RENAME COLUMN n TO k;", "k", true),
        ("n", rebuild, "m", true),
    ] {
        let site = Site::of(Engine::Sqlite, at(Engine::Sqlite, TABLE, installed));
        let outcome =
            check(&site.project, &at(Engine::Sqlite, &format!("{TABLE}{migration}"), then));
        assert_eq!(site.session.attempt(migration).is_ok(), passes, "{migration}");
        match passes {
            true => engine_bears(outcome),
            false => {
                outcome.exits(1).says("column-in-use").says("3. drop the column in a later");
            }
        }
    }
}

#[test]
fn a_dump_shows_a_drop_and_a_rename() {
    let base = at(Engine::Sqlite, TABLE, "n");
    let dump =
        |column: &str, then| at(Engine::Sqlite, &TABLE.replace(" n int NOT NULL,", column), then);
    check(&base, &dump("", "m")).exits(1).says("`t.n` is dropped");
    engine_bears(check(&base, &dump(" k int NOT NULL,", "k")));
}

#[test]
fn on_mysql_only_a_column_that_is_dropped_and_added_fails() {
    let again = format!("{DROP} ALTER TABLE t ADD COLUMN n int NOT NULL AFTER id;");
    let renamed = format!("{DROP} ALTER TABLE t RENAME COLUMN m TO n;");
    for engine in [Engine::Mysql, Engine::Mariadb] {
        let after = |migration: &str, then| at(engine, &format!("{TABLE}{migration}"), then);
        let base = after("", "n");
        check(&base, &after(&again, "n"))
            .exits(1)
            .says("column-in-use")
            .says("before it is filled");
        engine_bears(check(&base, &after(DROP, "m")));
        engine_bears(check(&base, &after(&renamed, "n")));
        check(&after("", "m"), &after(&again, "m")).exits(0);
        check(&after(&again, "n"), &after(&again, "n")).exits(0);
    }
}
