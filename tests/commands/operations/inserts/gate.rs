//! What `check`, the gate and `eventpact test` make of such a mapping. SQLite stands for every engine here.

use super::site::{ACTED, TABLES, project};
use eventpact_tests::{Outcome, Scratch};

fn acted() -> Scratch {
    let project = project("sqlite", TABLES, &[("acted", ACTED)]);
    project.run(&["lock"]).exits(0);
    project
}

#[test]
fn what_cannot_keep_every_insert_is_refused() {
    let refusals = [
        (
            "acted.yaml",
            "  where:",
            "  capture: manual\n  where:",
            "`capture: manual` cannot fill an append-only stream",
        ),
        (
            "acted.yaml",
            "  where:",
            "  capture: stream\n  where:",
            "compacted mirrors, which lose a row",
        ),
        (
            "migrations/001_first.sql",
            "id bigint NOT NULL PRIMARY KEY, member",
            "id bigint UNIQUE, member",
            "`activity` has no primary key",
        ),
        (
            "acted.yaml",
            "    name:",
            "    member_id: {table: member, alias: m, match: m.id = activity.id, value: count(*)}\n    name:",
            "is not filled from the row",
        ),
    ];
    for (file, from, to, says) in refusals {
        let project = acted();
        project.edit(file, from, to);
        project.run(&["check"]).exits(1).says(says);
    }
    // Nothing follows a join back, so `member_id` needs no index.
    acted().run(&["check"]).exits(0).never_says("unindexed-join");
}

#[test]
fn explain_counts_only_inserts() {
    let project = acted();
    let figures = "tables: {activity: {rows: 9000, writes_per_day: 500}, member: {rows: 9, writes_per_day: 90000}}";
    project.edit("eventpact.yaml", "ddl:", &format!("{figures}, ddl:"));
    project.run(&["check"]).exits(0).never_says("hot-join");
    project
        .run(&["explain", "acted"])
        .exits(0)
        .says("Only an insert into the first table")
        .says("the joined row can be gone");
    let figures = project.run(&["explain", "acted", "--format", "json"]).json();
    assert_eq!(figures["events_per_day"], 500.0);
}

fn against(change: impl FnOnce(&Scratch)) -> Outcome {
    let (base, branch) = (acted(), acted());
    change(&branch);
    branch.run(&["check", "--against", base.root().to_str().unwrap()])
}

#[test]
fn a_rehearsal_compares_row_by_row() {
    let edited = |from, to| against(|it| it.edit("acted.yaml", from, to));
    let migrated = |sql| against(|it| it.write("migrations/002_next.sql", sql));
    (edited("<> 'ping'", "<> 'ping' and activity.points <> 7").exits(1))
        .says("data-changed")
        .says("vanish");
    (edited("<> 'ping'", "not in ('ping', 'ping')").exits(0))
        .says("its events stay the same")
        .says("no event will be sent again")
        .never_says("data-changed");
    // Rows that share the event's key are each compared.
    let shared = "INSERT INTO member VALUES (9001, 'Ann', 0);
        INSERT INTO activity VALUES (9001, 9001, 'post', 1, 'only this'), (9002, 9001, 'post', 1, NULL);";
    let outcome = against(|it| {
        it.write("seeds.sql", shared);
        it.write("migrations/002_next.sql", "UPDATE activity SET points = 2 WHERE id = 9001;");
    });
    outcome.exits(1).says("this changes `points` in `acted`");

    let again = "CREATE TABLE spare AS SELECT * FROM activity; DELETE FROM activity; INSERT INTO activity SELECT * FROM spare;";
    migrated(again).exits(1).says("not-rehearsed").says("each would be an event");
    let rebuilt = |key: &str| {
        format!(
            "CREATE TABLE next (id bigint NOT NULL, member_id bigint NOT NULL, action varchar(20) NOT NULL, points bigint NOT NULL,
               PRIMARY KEY ({key}));
             INSERT INTO next SELECT id, member_id, action, points FROM activity; DROP TABLE activity; ALTER TABLE next RENAME TO activity;"
        )
    };
    let (same, other) = (rebuilt("id"), rebuilt("member_id, id"));
    migrated(&same).exits(0);
    migrated(&other).exits(1).says("data-changed");
}

const TESTS: &str = "tests:
  rows that share a key:
    rows: &rows
      member: [{id: 1, name: Ann}]
      activity:
        - {id: 1, member_id: 1, action: post, points: 1}
        - {id: 2, member_id: 1, action: post, points: 1}
        - {id: 3, member_id: 1, action: ping, points: 3}
    events: [{points: 1}, {points: 1}]
  only inserts count:
    rows: *rows
    statements:
      - UPDATE activity SET action = 'like'
      - DELETE FROM activity WHERE id = 1
      - INSERT INTO activity VALUES (1, 1, 'brief', 4, NULL), (5, 9, 'orphan', 5, NULL)
      - DELETE FROM activity
    events: [{action: brief, name: Ann}, {violation: {id: 5}}]
";

#[test]
fn a_test_gets_the_events_of_inserts() {
    let project = acted();
    project.write("acted.test.yaml", TESTS);
    project.run(&["test"]).exits(0).says("2 passed");
    project.edit("acted.test.yaml", "[{points: 1}, {points: 1}]", "[{points: 1}]");
    project.run(&["test"]).exits(1).says("test-failed");
    for unclear in [
        "REPLACE INTO activity VALUES (1, 1, 'post', 1, NULL)",
        "UPDATE activity SET id = 7 WHERE id = 2",
    ] {
        project.write(
            "acted.test.yaml",
            TESTS.replace("UPDATE activity SET action = 'like'", unclear),
        );
        project.run(&["test"]).exits(1).says("cannot tell which rows this statement inserts");
    }
}
