//! What a plain `check` refuses under `capture: log`, and what `explain` says of the rest.

use super::{TABLES, shop};
use eventpact_tests::Scratch;
use serde_json::json;

const VIRTUAL: &str = "ALTER TABLE line ADD size int GENERATED ALWAYS AS (length(word));";
const GENERATED: &str = "ALTER TABLE line DROP item_id, ADD item_id bigint NOT NULL GENERATED ALWAYS AS (id / 10) STORED;";
const OWN_INDEX: &str = "CREATE UNIQUE INDEX own ON line (id, item_id); ALTER TABLE line REPLICA IDENTITY USING INDEX own;";

/// More DDL, the error that it causes, and the DDL that mends it.
#[rustfmt::skip]
const REFUSED: &[(&str, &str, &str)] = &[
    ("ALTER TABLE line SET UNLOGGED;", "error[invalid-capture]: `line` is unlogged", "ALTER TABLE line SET LOGGED;"),
    ("CREATE UNLOGGED TABLE stock_top PARTITION OF stock DEFAULT;", "error[invalid-capture]: `stock_top` is unlogged", "ALTER TABLE stock DETACH PARTITION stock_top;"),
    (GENERATED, "error[invalid-capture]: `line.item_id` is generated", "ALTER TABLE line ALTER item_id DROP EXPRESSION;"),
    (GENERATED, "needs its old value", "ALTER TABLE line RENAME TO old; CREATE TABLE line (LIKE old INCLUDING ALL EXCLUDING GENERATED);"),
    (VIRTUAL, "CREATE UNIQUE INDEX \"line_id_item_id_identity\" ON \"line\" (\"id\", \"item_id\");", OWN_INDEX),
    (VIRTUAL, "error[replica-identity]: updates and deletes of `line` would fail", "ALTER TABLE line DROP size;"),
    ("CREATE PUBLICATION theirs FOR TABLE line (id, item_id);", "with all its columns listed in `theirs`", OWN_INDEX),
    ("ALTER PUBLICATION elsewhere ADD TABLE line (id, word);", "a column list in the publication `elsewhere`", "ALTER PUBLICATION elsewhere DROP TABLE line;"),
];

#[test]
fn a_table_that_the_log_cannot_serve_is_refused_until_it_is_mended() {
    for (ddl, error, mend) in REFUSED {
        let project = shop(ddl);
        project.run(&["check"]).exits(1).says(error).says("`capture: queue`");
        project.run(&["generate", "--out", "out"]).exits(1).says(error);
        let queued = Scratch::copy_of(project.root());
        queued.edit("item.yaml", "capture: log", "capture: queue");
        queued.run(&["check"]).exits(0);
        project.write(TABLES, project.read(TABLES) + mend);
        project.run(&["check"]).exits(0);
    }
}

#[test]
fn log_needs_postgresql_a_changelog_and_quarantine() {
    let project = |dialect: &str, top: &str, source: &str| {
        let settings =
            format!("{}database: {{dialect: {dialect}, ddl: [schema.sql]}}\n", Scratch::SETTINGS);
        let contract = format!(
            "contract: item\nowner: catalog\ntopic: item\nkey: [id]\n{top}fields: {{id: int64}}\n\
             source: {{table: item, capture: log{source}}}\n"
        );
        let ddl = "CREATE TABLE item (id bigint NOT NULL PRIMARY KEY);";
        Scratch::with(&[
            ("eventpact.yaml", &settings),
            ("item.yaml", &contract),
            ("schema.sql", ddl),
        ])
        .run(&["check"])
    };
    for dialect in ["mysql", "mariadb", "sqlite"] {
        project(dialect, "", "")
            .exits(1)
            .says("error[invalid-capture]: `capture: log` needs PostgreSQL");
    }
    project("postgres", "", ", on_violation: reject")
        .exits(1)
        .says("`capture: log` cannot reject a transaction");
    project("postgres", "stream: append_only\n", "")
        .exits(1)
        .says("`capture: log` cannot fill an append-only stream");
    project("postgres", "", ", on_violation: quarantine")
        .says("Checked")
        .never_says("invalid-capture");
}

#[test]
fn explain_gives_each_identity_and_what_is_cheaper_than_full() {
    let project = shop(
        "ALTER TABLE stock_low REPLICA IDENTITY FULL;
         ALTER TABLE tag DROP CONSTRAINT tag_pkey, ALTER item_id DROP NOT NULL;",
    );
    let identity =
        |table, needs, identity, index: Option<&str>, is_set, alternative: Option<&[&str]>| {
            json!({"table": table, "needs": [needs], "identity": identity, "index": index,
            "set_by_install": is_set, "alternative": alternative})
        };
    let create =
        "CREATE UNIQUE INDEX \"line_id_item_id_identity\" ON \"line\" (\"id\", \"item_id\");";
    let adopt = "ALTER TABLE \"line\" REPLICA IDENTITY USING INDEX \"line_id_item_id_identity\";";
    let existing = "ALTER TABLE \"stock_low\" REPLICA IDENTITY USING INDEX \"stock_low_pkey\";";
    let explained = project.run(&["explain", "item", "--format", "json"]).exits(0).json();
    assert_eq!(
        explained["replica_identities"],
        json!([
            identity("item", "id", "default", Some("item_pkey"), false, None),
            identity("line", "item_id", "full", None, true, Some(&[create, adopt])),
            identity("note", "item_id", "index", Some("note_identity"), false, None),
            identity("stock_high", "item_id", "default", Some("stock_high_pkey"), false, None),
            identity("stock_low", "item_id", "full", None, false, Some(&[existing])),
            identity("tag", "item_id", "full", None, true, None),
        ])
    );
    assert_eq!(
        (&explained["on_violation"], &explained["capture_advice"]),
        (&json!("quarantine"), &json!(null))
    );
    let page = project
        .run(&["explain", "item"])
        .exits(0)
        .says(create)
        .says("FULL, which the install sets");
    page.says("the index note_identity")
        .says("tag would need NOT NULL on `item_id`")
        .never_says("capture: queue");
    project.edit("item.yaml", "capture: log", "capture: queue");
    project.run(&["explain", "item"]).exits(0).never_says("identit");
}

#[test]
fn a_wide_fan_out_is_no_reason_to_leave_the_log() {
    let project = shop("ALTER TABLE item ADD audit_id bigint REFERENCES audit;");
    let figures = "ddl: [migrations]\n  tables: {item: {rows: 1000000}, audit: {rows: 10}}";
    project.edit("eventpact.yaml", "ddl: [migrations]", figures);
    let join = "  join: {audit: item.audit_id = audit.id}\n  select:\n    name: item.name\n";
    project.edit("item.yaml", "  select:\n", join);
    let page = project.run(&["explain", "item"]).exits(0);
    page.says("re-emits many keys, but no writer waits").never_says("capture: queue");
    project.run(&["check"]).exits(0).never_says("large-fan-out");
}
