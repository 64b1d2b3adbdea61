//! `db snapshot` of live databases. The file must replay to the engine's own catalog, and make that catalog anew.

use super::facts::{Facts, assert_same, replayed};
use super::{cases, project};
use eventpact_model::database::history::mentions;
use eventpact_tests::servers::{Mariadb, Mysql, Postgres, sqlite3};
use eventpact_tests::{Outcome, Scratch, corpus, repository};

/// An empty database.
struct Live {
    url: String,
    client: Box<dyn Fn(&str) -> Outcome>,
}

impl Live {
    fn new(dialect: &str) -> Self {
        match dialect {
            "postgres" => {
                let database = Postgres::fresh();
                Self { url: database.url.clone(), client: Box::new(move |sql| database.psql(sql)) }
            }
            "sqlite" => {
                let folder = Scratch::empty();
                let url = format!("sqlite:{}", folder.path("db").display());
                let client = move |sql: &str| {
                    let mut shell = sqlite3();
                    shell
                        .args(["-bail", "-cmd", "PRAGMA synchronous = OFF"])
                        .arg(folder.path("db"));
                    Outcome::of(&mut shell, sql.as_bytes())
                };
                Self { url, client: Box::new(client) }
            }
            _ => {
                let database = if dialect == "mysql" { Mysql::fresh() } else { Mariadb::fresh() };
                Self { url: database.url.clone(), client: Box::new(move |sql| database.run(sql)) }
            }
        }
    }

    #[track_caller]
    fn run(&self, sql: &str) -> String {
        String::from_utf8((self.client)(sql).exits(0).stdout).unwrap()
    }

    fn facts(&self, dialect: &str) -> Facts {
        let catalog = match dialect {
            "postgres" => include_str!("catalog/postgres.sql"),
            "sqlite" => include_str!("catalog/sqlite.sql"),
            _ => include_str!("catalog/mariadb.sql"),
        };
        self.run(catalog).lines().map(str::to_owned).collect()
    }

    fn snapshot(&self, dialect: &str) -> String {
        let project = project(dialect, "schema.sql");
        project.run(&["db", "snapshot", "--database", &self.url]).exits(0).says("wrote schema.sql");
        project.read("schema.sql")
    }
}

/// Returns the snapshot, and a database that has run it.
fn round_trip(dialect: &str, name: &str, script: &str) -> (String, Live) {
    let (first, second) = (Live::new(dialect), Live::new(dialect));
    first.run(script);
    let (snapshot, facts) = (first.snapshot(dialect), first.facts(dialect));
    assert_same(&replayed(dialect, &snapshot), &facts, name);
    second.run(&snapshot);
    assert_same(&second.facts(dialect), &facts, (name, "run again"));
    (snapshot, second)
}

fn cases_survive(dialect: &str) {
    for (path, script) in cases(dialect) {
        round_trip(dialect, path.to_str().unwrap(), &script);
    }
}

fn corpus_survives(dialect: &str, schemas: &[&str]) {
    let spelling = if dialect == "mariadb" { "mysql" } else { dialect };
    for name in schemas {
        let script =
            std::fs::read_to_string(corpus(&format!("ddl/{name}/schema.{spelling}.sql"))).unwrap();
        // Pagila is written for PostgreSQL 18 with pgvector.
        let older = [
            ("uuidv7()", "gen_random_uuid()"),
            (") VIRTUAL", ") STORED"),
            ("public.vector(20)", "real[]"),
        ];
        let script = older.iter().fold(script, |script, (from, to)| script.replace(from, to));
        // Each script gets a database of the test's own.
        let is_own = |line: &&str| {
            let line = line.to_lowercase();
            let starts =
                ["use ", "drop schema", "create schema", "drop database", "create database", "\\c"];
            if line.contains("transaction_timeout")
                || mentions(&line, "vector")
                || mentions(&line, "hnsw")
            {
                return false;
            }
            dialect == "postgres" && line.starts_with("create schema")
                || !starts.iter().any(|it| line.starts_with(it))
        };
        round_trip(
            dialect,
            name,
            &Vec::from_iter(script.lines().filter(is_own)).join("\n").replace("sakila.", ""),
        );
    }
}

/// `tests/cases/snapshots` has objects that need each other, then after `-- probe` a script that uses them all, and
/// after `-- prints` its output.
fn every_kind_of_object_survives(dialect: &str) {
    let spelling = if dialect == "mariadb" { "mysql" } else { dialect };
    let text =
        std::fs::read_to_string(repository(&format!("tests/cases/snapshots/{spelling}.sql")))
            .unwrap();
    let (script, rest) = text.split_once("-- probe\n").unwrap();
    let (probe, expected) = rest.split_once("-- prints\n").unwrap();
    let (snapshot, copy) = round_trip(dialect, dialect, script);
    assert_eq!(copy.run(probe), expected.replace("-- ", ""));
    // It has another name, other object ids, and now rows. MySQL spells a column's collation out the second time.
    let plain = |text: &str| text.replace(" CHARACTER SET utf8mb4", "");
    assert_eq!(plain(&copy.snapshot(dialect)), plain(&snapshot));
    assert!(!snapshot.contains("DEFINER="), "{snapshot}");
}

fn the_outbox_is_left_out_and_a_change_is_seen(dialect: &str) {
    let (live, project) =
        (Live::new(dialect), Scratch::copy_of(&repository("tests/cases/rehearsal/shop")));
    live.run(
        &(project.read("migrations/001_tables.sql") + "CREATE TABLE shop_notes (id integer);"),
    );
    let settings = crate::rehearsal::settings(dialect, "schema.sql");
    project.write("eventpact.yaml", settings + "  outbox: {schema: shop}\n");
    let db = |words: &[&str]| project.run(&[&["db", "--database", &live.url], words].concat());
    db(&["snapshot", "--check"]).exits(1).says("schema.sql is missing");
    db(&["snapshot"]).exits(0);
    let before = project.read("schema.sql");
    assert!(before.contains("shop_notes"), "{before}");
    project.run(&["lock"]).exits(0);
    db(&["install"]).exits(0);
    project.write("schema.sql", format!("\u{feff}{}", before.replace('\n', "\r\n")));
    db(&["snapshot", "--check"]).exits(0).says("is up to date");

    live.run("ALTER TABLE visit ADD COLUMN seconds integer;");
    project.write("schema.sql", &before);
    db(&["snapshot", "--check"]).exits(1).says("error[stale-snapshot]").says("seconds");
    assert_eq!(project.read("schema.sql"), before);
    assert_eq!(db(&["snapshot", "--format", "json"]).exits(0).json()["written"], true);
    project.run(&["tables"]).exits(0).says("seconds");
}

/// With no command to run, a snapshot is all that the gate has.
fn names_alone_do_not_pass(dialect: &str) {
    let [base, branch] =
        [(); 2].map(|()| Scratch::copy_of(&repository("tests/cases/rehearsal/shop")));
    let live = Live::new(dialect);
    live.run(&base.read("migrations/001_tables.sql"));
    for side in [&base, &branch] {
        side.write("eventpact.yaml", crate::rehearsal::settings(dialect, "schema.sql"));
        side.write("schema.sql", live.snapshot(dialect));
    }
    let check = |sql: &[&str]| {
        live.run(&String::from_iter(sql.iter().map(|it| format!("ALTER TABLE item {it};"))));
        branch.write("schema.sql", live.snapshot(dialect));
        branch.run(&["check", "--against", base.root().to_str().unwrap()])
    };
    check(&["ADD COLUMN weight integer", "RENAME COLUMN note TO remark", "DROP COLUMN cost"])
        .exits(0);
    let swap = [
        "RENAME COLUMN sidebar TO x",
        "RENAME COLUMN description TO sidebar",
        "RENAME COLUMN x TO description",
    ];
    check(&swap).exits(1).says("error[not-rehearsed]").says("`item.sidebar` has another place");
    check(&swap).exits(0);
    branch.edit("item.yaml", "item.colour", "item.color");
    check(&["RENAME COLUMN colour TO color"])
        .exits(1)
        .says("error[not-rehearsed]")
        .says("database.migrate");
}

macro_rules! on_engine {
    ($module:ident, $dialect:literal, $needs:literal, $corpus:expr; $($test:ident),*) => {
        mod $module {
            $(#[test]
            #[ignore = $needs]
            fn $test() {
                super::$test($dialect);
            })*

            #[test]
            #[ignore = $needs]
            fn the_corpus_survives() {
                super::corpus_survives($dialect, $corpus);
            }
        }
    };
}

on_engine!(on_postgres, "postgres", "needs PostgreSQL: tests/run postgres", &["chinook", "pagila", "sakila"];
    cases_survive, every_kind_of_object_survives, the_outbox_is_left_out_and_a_change_is_seen, names_alone_do_not_pass);
on_engine!(on_mariadb, "mariadb", "needs MariaDB: tests/run mariadb", &["chinook", "sakila"];
    cases_survive, every_kind_of_object_survives, the_outbox_is_left_out_and_a_change_is_seen);
on_engine!(on_mysql, "mysql", "needs MySQL: tests/run mysql", &["chinook", "sakila"];
    every_kind_of_object_survives, the_outbox_is_left_out_and_a_change_is_seen);
on_engine!(with_tools, "sqlite", "needs sqlite3: tests/run tools", &["chinook", "sakila"];
    cases_survive, every_kind_of_object_survives, the_outbox_is_left_out_and_a_change_is_seen, names_alone_do_not_pass);

#[test]
fn no_file_of_the_users_is_replaced() {
    let snapshot = |project: &Scratch| {
        project.run(&["db", "snapshot", "--database", "sqlite:empty.db"]).exits(2)
    };
    let own = project("sqlite", "schema.sql");
    own.write("empty.db", "");
    snapshot(&own).says("the database has no tables");
    assert!(!own.path("schema.sql").exists());
    own.write("schema.sql", "CREATE TABLE mine (id integer);");
    snapshot(&own).says("was not written by this command");
    assert_eq!(own.read("schema.sql"), "CREATE TABLE mine (id integer);");
    snapshot(&project("sqlite", "baseline.sql, migrations")).says("--out");
    project("sqlite", "schema.sql").run(&["db", "snapshot"]).exits(2).says("database.migrate");
}
