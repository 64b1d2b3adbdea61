//! What the gate says when a subquery, a limit, an aggregate, a document, a view or a function changes.
//!
//! A case of `tests/cases/rehearsal/forms.txt` fills one field of a post, and has lines of these kinds:
//!
//! | Line | Means |
//! |---|---|
//! | `type:`, `was:`, `now:` | The field's type, and what fills it in the base and in the branch |
//! | `where: FROM => TO` | The source's filter on both sides |
//! | `merged: SQL`, `sql: SQL`, `edit: FROM => TO` | The base's migration, the new one, and an edit of the first |
//! | `declare: SIGNATURE` | An entry of `database.functions` |
//! | `is:` | The gate's rule, or `same` if it passes with no database |
//! | `on: ENGINE...`, `says: TEXT` | Where it is rehearsed, if not on SQLite; what the report holds |

use super::{Change, server, settings};
use eventpact_tests::{Scratch, repository};

const TABLES: &str = "
CREATE TABLE post (id integer NOT NULL PRIMARY KEY, title text NOT NULL, views integer NOT NULL, doc json NOT NULL);
CREATE TABLE voter (id integer NOT NULL PRIMARY KEY, age integer NOT NULL);
CREATE TABLE vote (
  id integer NOT NULL PRIMARY KEY, post_id integer NOT NULL REFERENCES post, score integer NOT NULL,
  kind text NOT NULL, reason text NOT NULL, voter_id integer NOT NULL REFERENCES voter
);
CREATE TABLE flag (id integer NOT NULL PRIMARY KEY, vote_id integer NOT NULL REFERENCES vote);
";

fn contract(ty: &str, value: &str, filter: Option<&str>) -> String {
    let types = if ty.contains("Size") {
        "types: {Size: {fields: {width: int32, unit: string}}}\n"
    } else {
        ""
    };
    let filter = filter.map(|it| format!("  where: {it}\n")).unwrap_or_default();
    format!(
        "contract: post\nowner: catalog\ntopic: post\nkey: [id]\nfields:\n  id: int64\n  n: {ty}\n{types}source:\n  table: post\n{filter}  select:\n    n: {value}\n"
    )
}

/// `is_wanted` takes a case's verdict and its engines.
fn run(dialect: &'static str, server: &str, is_wanted: fn(&str, &str) -> bool) {
    let text = std::fs::read_to_string(repository("tests/cases/rehearsal/forms.txt")).unwrap();
    let mut faults = Vec::new();
    for case in text.split("\n== ").skip(1) {
        let lines = |key: &'static str| case.lines().filter_map(move |line| line.strip_prefix(key));
        let line = |key| lines(key).next();
        let (name, verdict, ty) =
            (case.lines().next().unwrap(), line("is: ").unwrap(), line("type: ").unwrap());
        if !is_wanted(verdict, line("on: ").unwrap_or("sqlite")) {
            continue;
        }
        let change = Change { base: Scratch::empty(), branch: Scratch::empty(), dialect };
        let declared =
            String::from_iter(lines("declare: ").map(|it| format!("  functions: [{it}]\n")));
        let (was, filters) =
            (line("was: ").unwrap(), line("where: ").and_then(|it| it.split_once(" => ")));
        change
            .merged("eventpact.yaml", &(settings(dialect, "migrations") + &declared))
            .merged(
                "migrations/001_first.sql",
                &(TABLES.to_owned() + &String::from_iter(lines("merged: "))),
            )
            .merged("post.yaml", &contract(ty, was, filters.map(|it| it.0)));
        let locked = change.base.run(&["lock"]);
        if locked.status != Some(0) {
            faults.push(format!("== {name}\n{}", locked.text()));
            continue;
        }
        change.branch.overlay(&change.base.path("lock"), "lock");
        change
            .branch
            .write("post.yaml", contract(ty, line("now: ").unwrap_or(was), filters.map(|it| it.1)));
        lines("sql: ").for_each(|sql| _ = change.migration(sql));
        for (from, to) in lines("edit: ").filter_map(|it| it.split_once(" => ")) {
            change.branch.edit("migrations/001_first.sql", from, to);
        }
        let outcome = change.check_on(server, &[]);
        let report = outcome.text();
        let is_right = ["data-changed", "not-rehearsed", "rehearsed"]
            .iter()
            .all(|rule| report.contains(&format!("[{rule}]")) == (*rule == verdict))
            && outcome.status == Some(verdict.contains('-').into())
            && lines("says: ").all(|it| report.contains(it));
        faults.extend((!is_right).then(|| format!("== {name}\n{report}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_respelling_needs_no_database() {
    run("postgres", "none", |verdict, _| verdict == "same");
}

#[test]
fn a_change_is_rehearsed_on_sqlite() {
    run("sqlite", "none", |verdict, on| verdict != "same" && on.contains("sqlite"));
}

mod on_postgres {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_change_is_rehearsed() {
        run("postgres", &server("postgres"), |verdict, on| {
            verdict != "same" && on.contains("postgres")
        });
    }
}

#[test]
fn a_declared_function_needs_a_signature_and_postgresql() {
    let project = |dialect: &str, signature: &str| {
        let settings = format!("{}  functions: ['{signature}']\n", settings(dialect, "schema.sql"));
        let post = contract("string", "util.pad(post.title, post.views)", None);
        Scratch::with(&[
            ("eventpact.yaml", &settings),
            ("schema.sql", TABLES),
            ("post.yaml", &post),
        ])
        .run(&["explain", "post"])
    };
    project("postgres", "util.pad(text, width integer) RETURNS varchar(20)").exits(0);
    project("postgres", "util.pad(text) returns text").exits(1).says("does not take");
    for wrong in ["", "pad", "pad(text)", "pad(text) returns setof text", "pad(text returns"] {
        project("postgres", wrong).exits(1).says("eventpact.yaml");
    }
    project("sqlite", "pad(text) returns text").says("only on PostgreSQL");
}
