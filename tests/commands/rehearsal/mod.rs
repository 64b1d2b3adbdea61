//! Changes to `tests/cases/rehearsal/shop`, and what the gate says of its data.
//!
//! A case in the `.txt` files there starts with `== name`, and has lines of these kinds:
//!
//! | Line | Means |
//! |---|---|
//! | `on: ENGINE...` | It runs on these engines only |
//! | `merged: SQL`, `sql: SQL` | A statement of a migration that the base has, or of the new one |
//! | `edit: FROM => TO` | A change to the contract, where `\n` is a line end |
//! | `use: move` | `price` is read from a new table `item_price`, which the case must fill |
//! | `says: TEXT`, `never: TEXT` | What the report holds, or does not |

mod corpus;
mod examples;
mod forms;
mod histories;
mod random;
mod reports;
mod servers;
mod waivers;

use eventpact_tests::servers::provided;
use eventpact_tests::{Outcome, Scratch, repository};

/// A base, and a branch that starts as its copy.
pub struct Change {
    pub base: Scratch,
    pub branch: Scratch,
    pub dialect: &'static str,
}

/// The URL of the suite's server. SQLite needs none.
pub fn server(dialect: &str) -> String {
    match dialect {
        "sqlite" => "none".into(),
        "postgres" => provided("POSTGRES"),
        _ => provided(&format!("{}_URL", dialect.to_uppercase())),
    }
}

pub fn settings(dialect: &str, ddl: &str) -> String {
    let rules = "rules: {unindexed-join: allow, large-embedding: allow}";
    format!("{}{rules}\ndatabase:\n  dialect: {dialect}\n  ddl: [{ddl}]\n", Scratch::SETTINGS)
}

impl Change {
    pub fn of_shop(dialect: &'static str) -> Self {
        let [base, branch] =
            [(); 2].map(|()| Scratch::copy_of(&repository("tests/cases/rehearsal/shop")));
        let change = Self { base, branch, dialect };
        change.merged("eventpact.yaml", &settings(dialect, "migrations"));
        change
    }

    pub fn merged(&self, path: &str, text: &str) -> &Self {
        [&self.base, &self.branch].iter().for_each(|side| side.write(path, text));
        self
    }

    pub fn migration(&self, sql: &str) -> &Self {
        self.branch.write("migrations/003_change.sql", sql);
        self
    }

    pub fn edit(&self, from: &str, to: &str) -> &Self {
        self.branch.edit("item.yaml", from, to);
        self
    }

    pub fn check_on(&self, server: &str, more: &[&str]) -> Outcome {
        let base = self.base.root().to_str().unwrap();
        self.branch.run(&[&["check", "--against", base, "--scratch", server], more].concat())
    }

    pub fn check(&self) -> Outcome {
        self.check_on(&server(self.dialect), &[])
    }
}

/// Runs the cases of a file. Each must say `verdict` and no other.
fn run_cases(file: &str, dialect: &'static str, server: &str, verdict: &str) {
    const VERDICTS: [&str; 3] =
        ["error[data-changed]", "error[not-rehearsed]", "notice[rehearsed]"];
    let text = std::fs::read_to_string(repository("tests/cases/rehearsal").join(file)).unwrap();
    let mut faults = Vec::new();
    for case in text.split("\n== ").skip(1) {
        let lines = |key: &'static str| case.lines().filter_map(move |line| line.strip_prefix(key));
        let name = case.lines().next().unwrap();
        let is_wanted =
            std::env::var("EVENTPACT_CASE").map_or(true, |wanted| name.contains(&wanted));
        if !is_wanted || lines("on: ").any(|engines| !engines.contains(dialect)) {
            continue;
        }
        let (change, mut sql) = (Change::of_shop(dialect), Vec::from_iter(lines("sql: ")));
        if lines("use: ").any(|it| it == "move") {
            sql.insert(0, "CREATE TABLE item_price (item_id integer NOT NULL PRIMARY KEY, amount decimal(10, 2) NOT NULL);");
            change
                .edit("join:", "join:\n    item_price: item_price.item_id = item.id")
                .edit("item.price", "item_price.amount");
        }
        if lines("merged: ").next().is_some() {
            change
                .merged("migrations/002_merged.sql", &Vec::from_iter(lines("merged: ")).join("\n"));
        }
        if !sql.is_empty() {
            change.migration(&sql.join("\n"));
        }
        for (from, to) in lines("edit: ").map(|edit| edit.split_once(" => ").unwrap()) {
            change.edit(&from.replace("\\n", "\n"), &to.replace("\\n", "\n"));
        }
        let outcome = change.check_on(server, &[]);
        let report = outcome.text();
        let is_right = VERDICTS.iter().all(|own| report.contains(own) == (*own == verdict))
            && outcome.status == Some(verdict.starts_with("error").into())
            && lines("says: ").all(|it| report.contains(it))
            && !lines("never: ").any(|it| report.contains(it));
        let findings = report.split("\n\n").filter(|finding| !finding.starts_with("warning"));
        faults.extend(
            (!is_right).then(|| format!("== {name}\n{}", Vec::from_iter(findings).join("\n"))),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn what_reasoning_finds_equal_needs_no_server() {
    for dialect in ["postgres", "mysql", "mariadb", "sqlite"] {
        run_cases("silent.txt", dialect, "none", "");
    }
}

macro_rules! on_engine {
    ($module:ident, $dialect:literal $(, $needs:meta)?) => {
        mod $module {
            use super::{run_cases, server};

            #[test]
            $(#[$needs])?
            fn a_wrong_refactor_fails() {
                run_cases("wrong.txt", $dialect, &server($dialect), "error[data-changed]");
            }

            #[test]
            $(#[$needs])?
            fn a_right_refactor_passes() {
                run_cases("right.txt", $dialect, &server($dialect), "notice[rehearsed]");
            }

            #[test]
            $(#[$needs])?
            fn what_no_row_covers_does_not_pass() {
                run_cases("unknown.txt", $dialect, &server($dialect), "error[not-rehearsed]");
            }

            #[test]
            $(#[$needs])?
            fn random_refactors_are_told_apart() {
                super::random::run($dialect);
            }

            #[test]
            $(#[$needs])?
            fn examples_run_and_are_updated() {
                super::examples::round_trip($dialect);
            }
        }
    };
}

on_engine!(sqlite, "sqlite");
on_engine!(on_postgres, "postgres", ignore = "needs PostgreSQL: tests/run postgres");
on_engine!(on_mysql, "mysql", ignore = "needs MySQL: tests/run mysql");
on_engine!(on_mariadb, "mariadb", ignore = "needs MariaDB: tests/run mariadb");
