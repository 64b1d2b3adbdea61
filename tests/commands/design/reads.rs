//! The rows that an event reads, and the advice to queue.

use eventpact_tests::Scratch;
use serde_json::{Value, json};

const TABLES: &str = "
CREATE TABLE author (id int PRIMARY KEY);
CREATE TABLE post (id int PRIMARY KEY, author_id int NOT NULL REFERENCES author);
CREATE TABLE reply (id int PRIMARY KEY, post_id int NOT NULL REFERENCES post);
CREATE TABLE vote (id int PRIMARY KEY, post_id int REFERENCES post, reply_id int REFERENCES reply);";
const VOTES: &str = "{table: vote, match: vote.post_id = post.id, value: count(*)}";

/// For a post with one more field, among 1,000 posts.
fn project(ty: &str, source: &str, figures: &str) -> Scratch {
    let tables = format!("{{post: {{rows: 1000}}, {figures}}}");
    let settings = format!(
        "{}database: {{dialect: postgres, ddl: [schema.sql], tables: {tables}}}\n",
        Scratch::SETTINGS
    );
    let post = format!(
        "contract: post\nowner: catalog\ntopic: post\nkey: [id]\nfields: {{id: int32, n: {ty}}}\nsource:\n  table: post\n  select: {{n: {source}}}\n"
    );
    Scratch::with(&[("eventpact.yaml", &settings), ("schema.sql", TABLES), ("post.yaml", &post)])
}

/// The rows that an event reads, the last relation's advice, and whether a queue is suggested.
fn advice(project: &Scratch) -> Value {
    let report = project.run(&["explain", "post", "--format", "json"]).exits(0).json();
    let last = report["relations"].as_array().unwrap().last().unwrap();
    json!([report["rows_read"], last["advice"], report["capture_advice"].is_string()])
}

#[test]
fn an_aggregate_of_many_rows_belongs_in_a_queue() {
    assert_eq!(advice(&project("int64", VOTES, "")), json!([null, "embed", false]));
    assert_eq!(
        advice(&project("int64", VOTES, "vote: {rows: 20000}")),
        json!([21.0, "embed", false])
    );
    let busy = project("int64", VOTES, "vote: {rows: 50000000}");
    assert_eq!(advice(&busy), json!([50_001.0, "queue", true]));
    busy.run(&["explain", "post"]).exits(0).says(
        "about 50,000 rows before it commits, most of them of `vote`; write `capture: queue`",
    );
    busy.edit("post.yaml", "  select:", "  capture: queue\n  select:");
    assert_eq!(advice(&busy), json!([50_001.0, "embed", false]));
}

#[test]
fn rows_multiply_through_lists_and_through_the_keys_of_one_write() {
    let nested = "{table: reply, match: reply.post_id = post.id, value: {table: vote, match: vote.reply_id = reply.id, value: count(*)}}";
    let replies = project("list<int64>", nested, "reply: {rows: 50000}, vote: {rows: 2500000}");
    assert_eq!(advice(&replies), json!([2551.0, "queue", true]));
    // A new post changes the count in each of its author's 100 posts.
    let siblings =
        "{table: post, alias: other, match: other.author_id = post.author_id, value: count(*)}";
    assert_eq!(
        advice(&project("int64", siblings, "author: {rows: 10}")),
        json!([101.0, "queue", true])
    );
    let list =
        project("list<int32>", &VOTES.replace("count(*)", "vote.id"), "vote: {rows: 5000000}");
    assert_eq!(advice(&list), json!([5001.0, "refer from the child", true]));
}
