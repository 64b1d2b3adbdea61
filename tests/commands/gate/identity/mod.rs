//! `replica-identity`, and what else `capture: log` asks of the tables in `tests/cases/identity`.

mod cases;
mod limits;
mod on_postgres;

use eventpact_tests::{Outcome, Scratch, repository};

const TABLES: &str = "migrations/001_tables.sql";

/// The shop with more statements in its first migration, locked.
fn shop(merged: &str) -> Scratch {
    let project = Scratch::copy_of(&repository("tests/cases/identity/shop"));
    project.run(&["lock"]).exits(0);
    project.write(TABLES, project.read(TABLES) + merged);
    project
}

fn against(project: &Scratch, base: &Scratch) -> Outcome {
    project.run(&["check", "--against", base.root().to_str().unwrap()])
}

fn migrated(base: &Scratch, sql: &str) -> Scratch {
    let project = Scratch::copy_of(base.root());
    project.write("migrations/002_change.sql", sql);
    project
}

/// A primary key also orders a list, so its loss asks for a rehearsal, which these tests do not run.
#[track_caller]
fn passes(outcome: Outcome) {
    outcome.says("error[not-rehearsed]").says(": 1 error").never_says("replica-identity");
}

const DROP_KEY: &str = "ALTER TABLE tag DROP CONSTRAINT tag_pkey;\n";
const ADD_KEY: &str = "ALTER TABLE tag ADD PRIMARY KEY (item_id, word);\n";

#[test]
fn the_finding_names_the_statement_the_table_and_the_order() {
    let base = shop("");
    let project = migrated(&base, &format!("\n{DROP_KEY}ALTER TABLE tag ADD colour text;"));
    project.run(&["check"]).exits(0);
    against(&project, &base)
        .exits(1)
        .says("error[replica-identity]: updates and deletes of `tag` would fail: it has no replica identity")
        .says("002_change.sql:2:1")
        .says("with `item_id` among them")
        .says("3. only then drop the old key or index");
    against(&migrated(&base, &format!("{DROP_KEY}{ADD_KEY}")), &base)
        .never_says("replica-identity");
}

#[test]
fn only_an_installed_log_contract_counts() {
    for (from, to) in [("capture: log", "capture: queue"), ("", "status: draft\n")] {
        let base = Scratch::copy_of(&repository("tests/cases/identity/shop"));
        base.edit("item.yaml", from, to);
        base.run(&["lock"]).exits(0);
        against(&migrated(&base, "ALTER TABLE tag REPLICA IDENTITY NOTHING;"), &base).exits(0);
    }
}

#[test]
fn the_needs_of_all_contracts_add_up() {
    let base = shop("");
    let by_word = "contract: word\nowner: catalog\ntopic: word\nkey: [word]\nfields: {word: string}\n\
        source: {table: tag, capture: log}\n";
    base.write(TABLES, base.read(TABLES) + "CREATE UNIQUE INDEX ON tag (word);");
    against(&migrated(&base, DROP_KEY), &base).exits(1).says("replica-identity");
    base.write("word.yaml", by_word);
    base.run(&["lock"]).exits(0);
    passes(against(&migrated(&base, DROP_KEY), &base));
}

#[test]
fn each_changeset_of_liquibase_is_a_transaction() {
    let base = shop("");
    base.edit(TABLES, "", "--liquibase formatted sql\n--changeset a:1\n");
    let judged = |header: &str, between: &str| {
        let sql = format!(
            "--liquibase formatted sql\n--changeset a:2{header}\n{DROP_KEY}{between}{ADD_KEY}"
        );
        against(&migrated(&base, &sql), &base)
    };
    judged("", "").never_says("replica-identity");
    judged("", "--changeset a:3\n").says("error[replica-identity]");
    judged(" runInTransaction:false", "").says("error[replica-identity]");
}

#[test]
fn two_dumps_are_compared_by_their_tables() {
    let base = shop("");
    base.edit("eventpact.yaml", "[migrations]", &format!("[{TABLES}]"));
    let index =
        "CREATE UNIQUE INDEX note_identity ON public.note USING btree (id, item_id, shard);\n";
    let identity = "ALTER TABLE ONLY public.note REPLICA IDENTITY USING INDEX note_identity;\n";
    let judged = |from: &str, to: &str| {
        let project = Scratch::copy_of(base.root());
        project.edit(TABLES, from, to);
        against(&project, &base)
    };
    judged(", PRIMARY KEY (item_id, rank)", "").exits(1).says("of `tag` would fail");
    judged(&format!("{index}{identity}"), "")
        .exits(1)
        .says("of `note` would fail")
        .says("a merge of its own");
    judged(identity, "").exits(0);
    passes(judged("line (id bigint PRIMARY KEY", "line (id bigint NOT NULL"));
}

#[test]
fn a_move_to_the_log_says_what_the_install_does() {
    let (base, project) = (shop(""), shop(""));
    base.edit("item.yaml", "capture: log", "capture: queue");
    against(&project, &base)
        .exits(0)
        .says("no event will be sent again: `capture` is `log` instead of `queue`")
        .says("a running `eventpact relay`")
        .says("sets REPLICA IDENTITY FULL on `line`;");
    against(&base, &project).exits(0).says("`queue` instead of `log`").never_says("relay");
}
