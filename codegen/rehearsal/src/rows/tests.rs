//! The rows that SQLite takes in memory.

use super::{Limits, Loaded, Schema, Trait, Wishes, load};
use crate::{Source, with_server};
use eventpact_model::database::Dialect;

/// Fills every table, and returns what a query then gives.
fn filled(ddl: &str, limits: impl Fn(&Schema) -> Limits, query: &str) -> (Loaded, Vec<String>) {
    let outcome = with_server(Dialect::Sqlite, Source::Forbidden, async |server| {
        let mut session = server.fresh().await.unwrap();
        session.execute(ddl).await.unwrap();
        let schema = Schema::read(&mut session).await.unwrap();
        let (wishes, limits) = (Wishes::for_every_table(&schema), limits(&schema));
        let loaded = load(&mut session, schema, wishes, &limits).await.unwrap();
        (loaded, session.rows(query).await.unwrap()[0].iter().map(|cell| cell.string()).collect())
    });
    outcome.unwrap().unwrap()
}

fn answers(ddl: &str, query: &str) -> Vec<String> {
    filled(ddl, |_| Limits::default(), query).1
}

#[test]
fn checks_are_met_up_to_their_bounds() {
    let ddl = "CREATE TABLE t (id integer PRIMARY KEY, stars integer NOT NULL CHECK (stars BETWEEN 1 AND 5),
        kind text NOT NULL CHECK (kind IN ('a', 'b')), code text NOT NULL CHECK (code LIKE 'X-%' AND length(code) < 12),
        net integer NOT NULL, tax integer NOT NULL, total integer NOT NULL, CHECK (total = net + tax))";
    assert_eq!(
        answers(ddl, "SELECT min(stars), max(stars), count(DISTINCT kind), count(*) > 20 FROM t"),
        ["1", "5", "2", "1"]
    );
}

#[test]
fn a_parent_has_no_children_one_or_many() {
    let ddl = "CREATE TABLE p (id integer PRIMARY KEY, name text); CREATE TABLE c (id integer PRIMARY KEY, p integer REFERENCES p, n integer)";
    let query = "SELECT max(n = 0), max(n = 1), max(n > 2), (SELECT max(p IS NULL) FROM c) FROM (SELECT (SELECT count(*) FROM c WHERE p = p.id) n FROM p)";
    assert_eq!(answers(ddl, query), ["1"; 4]);
}

#[test]
fn tables_that_need_each_other_are_filled() {
    let ddl = "CREATE TABLE a (id integer PRIMARY KEY, b integer NOT NULL UNIQUE REFERENCES b);
        CREATE TABLE b (id integer PRIMARY KEY, a integer NOT NULL REFERENCES a, boss integer NOT NULL REFERENCES b)";
    let query =
        "SELECT (SELECT count(*) > 4 FROM a), (SELECT count(*) FROM pragma_foreign_key_check)";
    assert_eq!(answers(ddl, query), ["1", "0"]);
}

#[test]
fn a_ban_leaves_out_one_kind_of_value_and_no_other() {
    let ddl = "CREATE TABLE t (id integer PRIMARY KEY, a text, b text)";
    let ban = |schema: &Schema| Limits {
        banned: [Trait::Value(schema.slot(0, "a").unwrap(), "null".into())].into(),
    };
    let (loaded, answers) =
        filled(ddl, ban, "SELECT max(a IS NULL), max(b IS NULL), max(a = '') FROM t");
    assert_eq!(answers, ["0", "1", "1"]);
    assert!(loaded.refusals.is_empty());
}
