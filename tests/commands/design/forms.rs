//! Costs, lineage and personal data through subqueries, limits, multiplying joins and views.

use eventpact_tests::Scratch;
use serde_json::Value;

const TABLES: &str = "
CREATE TABLE person (id int PRIMARY KEY, email text NOT NULL, nick text NOT NULL, profile jsonb NOT NULL);
CREATE TABLE post (id int PRIMARY KEY, author_id int NOT NULL REFERENCES person);
CREATE TABLE reply (id int PRIMARY KEY, post_id int NOT NULL REFERENCES post, person_id int NOT NULL REFERENCES person);
CREATE TABLE vote (id int PRIMARY KEY, reply_id int NOT NULL REFERENCES reply, kind text NOT NULL);
CREATE VIEW signed AS SELECT r.id, r.post_id, lower(p.email) AS address, p.nick FROM reply r JOIN person p ON p.id = r.person_id;";
const PERSON: &str = "contract: person\nowner: catalog\ntopic: person\nkey: [id]
fields: {id: int32, email: {type: string, pii: true}, phone: {type: optional<string>, pii: true}}
source: {table: person, select: {phone: \"profile -> 'phones' ->> 0\"}}\n";

/// A post with one more field. It has 20 replies, and each of those 5 votes.
fn project(ty: &str, source: &str) -> Scratch {
    let tables =
        "{post: {rows: 1000}, reply: {rows: 20000}, vote: {rows: 100000}, person: {rows: 100}}";
    let settings = format!(
        "{}database: {{dialect: postgres, ddl: [schema.sql], tables: {tables}}}\n",
        Scratch::SETTINGS
    );
    let post = format!(
        "contract: post\nowner: catalog\ntopic: post\nkey: [id]\nfields: {{id: int32, n: {ty}}}\nsource:\n  table: post\n  select:\n    n: {source}\n"
    );
    Scratch::with(&[
        ("eventpact.yaml", &settings),
        ("schema.sql", TABLES),
        ("post.yaml", &post),
        ("person.yaml", PERSON),
    ])
}

fn explained(ty: &str, source: &str) -> Value {
    project(ty, source).run(&["explain", "post", "--format", "json"]).exits(0).json()
}

#[test]
fn every_form_counts_the_rows_that_it_reads() {
    let replies = "table: reply, match: reply.post_id = post.id";
    let votes =
        format!("{replies}, join: {{vote: {{match: vote.reply_id = reply.id, many: true}}}}");
    for (ty, source, rows) in [
        ("bool", "exists (select 1 from reply where post_id = post.id and person_id > 5)".into(), 21.0),
        ("optional<int32>", "(select id from reply where post_id = post.id order by id desc limit 1)".into(), 2.0),
        ("int64", "(select count(*) from reply r join vote v on v.reply_id = r.id where r.post_id = post.id)".into(), 121.0),
        ("list<int32>", format!("{{{replies}, value: reply.id, order_by: [reply.id], limit: 3}}"), 4.0),
        ("list<int32>", format!("{{{replies}, value: reply.id, order_by: [reply.id], limit: 50}}"), 21.0),
        ("map<int64>", format!("{{{votes}, key: vote.kind, value: count(*)}}"), 121.0),
        ("list<int32>", format!("{{{votes}, value: vote.id, order_by: [reply.id], limit: 3}}"), 7.0),
        ("list<string>", "{table: signed, match: signed.post_id = post.id, value: signed.nick}".into(), 41.0),
    ] {
        let report = explained(ty, &source);
        assert_eq!(report["rows_read"], rows, "{source}");
        assert_eq!(report["relations"][1]["field"], "n", "{source}");
    }
}

#[test]
fn lineage_names_the_tables_under_a_view() {
    let source = "(select address from signed where post_id = post.id order by id limit 1)";
    let lineage = explained("optional<string>", source)["lineage"].to_string();
    assert!(lineage.contains("email") && lineage.contains("person_id"), "{lineage}");
    assert!(!lineage.contains("signed") && !lineage.contains("nick"), "{lineage}");
}

#[test]
fn personal_data_is_followed_through_every_form() {
    let signed = "table: signed, match: signed.post_id = post.id";
    for (ty, source) in [
        ("optional<string>", "(select email from person where id = post.author_id)".to_owned()),
        (
            "optional<string>",
            "(select address from signed where post_id = post.id order by id limit 1)".into(),
        ),
        (
            "optional<string>",
            "(select string_agg(address, ',' order by id) from signed where post_id = post.id)"
                .into(),
        ),
        (
            "list<string>",
            "array(select address from signed where post_id = post.id order by id)".into(),
        ),
        (
            "list<string>",
            format!("{{{signed}, value: signed.address, order_by: [signed.id], limit: 2}}"),
        ),
        ("map<int64>", format!("{{{signed}, key: signed.address, value: count(*)}}")),
        ("map<string>", format!("{{{signed}, key: signed.nick, value: max(signed.address)}}")),
        (
            "optional<list<string>>",
            "(select profile -> 'phones' from person where id = post.author_id)".into(),
        ),
    ] {
        let marked = project(ty, &source);
        marked.run(&["lock"]);
        marked.run(&["check"]).says("pii-unmarked");
        let harmless =
            source.replace("email", "nick").replace("address", "nick").replace("phones", "hobbies");
        let plain = project(ty, &harmless);
        plain.run(&["lock"]).exits(0);
        plain.run(&["check"]).exits(0).never_says("pii-unmarked");
    }
}
