//! What inserts, updates and deletes do.

use super::site::Site;
use crate::stress::connection::Engine;

pub fn each_insert_is_one_event_and_nothing_else_is(mut site: Site) {
    site.db("install").exits(0);
    // Equal rows are two events, and their order is that of the inserts.
    site.insert("(9, 1, 'login', 1), (8, 1, 'login', 1), (7, 2, 'post', 2), (6, 1, 'post', 3), (5, 1, 'ping', 4)");
    site.gives("Ann login 1, Ann login 1, Ann post 3, Bob post 2");

    site.run(
        "UPDATE activity SET points = 50, member_id = 2; UPDATE activity SET action = 'post' WHERE id = 5;
         UPDATE activity SET id = 19 WHERE id = 9; UPDATE member SET name = 'Anna' WHERE id = 1;
         DELETE FROM activity WHERE id = 8",
    );
    site.run("BEGIN; INSERT INTO activity VALUES (4, 1, 'undone', 0, NULL); ROLLBACK");
    site.db("backfill").exits(0);
    site.gives("");

    // An event has the row as it was inserted, and a key that is used again is another row's.
    site.run(
        "BEGIN; INSERT INTO activity VALUES (1, 1, 'brief', 1, NULL); DELETE FROM activity WHERE id = 1;
         INSERT INTO activity VALUES (1, 1, 'brief', 1, NULL); UPDATE activity SET points = 9 WHERE id = 1; COMMIT;
         DELETE FROM activity WHERE id = 1",
    );
    site.insert("(1, 1, 'again', 2), (8, 2, 'again', 3)");
    site.gives("Anna brief 1, Anna brief 1, Anna again 2, Bob again 3");

    // A drain that has read only the deletes so far must not forget the row that has moved on.
    site.run("DELETE FROM activity WHERE id IN (5, 6, 7)");
    site.insert("(5, 2, 'moving', 5)");
    site.run("UPDATE activity SET id = 15 WHERE id = 5");
    site.gives("Bob moving 5");

    site.run(match site.engine {
        Engine::Postgres => "INSERT INTO activity VALUES (1, 1, 'kept', 0, NULL) ON CONFLICT (id) DO UPDATE SET points = 7",
        Engine::Mysql => "INSERT INTO activity VALUES (1, 1, 'kept', 0, NULL) ON DUPLICATE KEY UPDATE points = 7",
        Engine::Sqlite => "INSERT OR IGNORE INTO activity VALUES (1, 1, 'kept', 0, NULL)",
    });
    site.gives("");
    if site.engine != Engine::Postgres {
        site.run("REPLACE INTO activity VALUES (1, 1, 'new', 4, NULL), (1, 1, 'new', 4, NULL)");
        site.gives("Anna new 4, Anna new 4");
    }
    site.is_settled();

    site.run("DELETE FROM activity");
    site.gives("");
    let left = format!("SELECT count(*) FROM {} WHERE contract = 'acted@1'", site.table("state"));
    assert_eq!(site.sql.number(&left), 0);
}

pub fn existing_rows_come_first_and_only_once(mut site: Site) {
    site.insert("(10, 1, 'old', 10), (2, 1, 'old', 2), (30, 1, 'old', 30), (4, 1, 'ping', 4), (5, 2, 'old', 5), (6, 2, 'old', 6)");
    site.db("install").exits(0);
    site.insert("(1, 1, 'new', 1), (40, 1, 'new', 40)");
    site.run(
        "UPDATE activity SET points = 0 WHERE id = 40; UPDATE activity SET id = 60 WHERE id = 6",
    );
    let found = site.db("verify --format json").exits(1).json()["contracts"][0].take();
    assert_eq!([&found["missing"], &found["pending"]], [4, 3]);
    site.gives("Ann old 2, Ann old 10, Ann old 30, Ann new 1, Ann new 40, Bob old 5, Bob old 6");
    site.is_settled();

    site.db("backfill --resend").exits(0).says("acted@1: skipped");
    site.db("backfill acted --resend --batch 2").exits(0);
    site.gives("Ann new 1, Ann old 2, Ann old 10, Ann old 30, Ann new 0, Bob old 5, Bob old 6");

    // A held sweep keeps no new row waiting.
    site.db("uninstall").exits(0);
    site.run("DELETE FROM activity WHERE id <> 2");
    site.db("install --no-backfill").exits(0);
    site.insert("(3, 1, 'new', 3)");
    site.gives("Ann new 3");
    site.db("status --check").exits(1).says("db backfill acted@1");
    site.db("backfill").exits(0);
    site.gives("Ann old 2");

    // One drain is enough, also where the first sweep finds no row.
    site.db("uninstall").exits(0);
    site.db("install").exits(0);
    site.insert("(4, 1, 'brief', 4)");
    site.run("DELETE FROM activity");
    site.gives("Ann brief 4");
}

pub fn a_parked_insert_is_kept_until_a_backfill_can_publish_it(mut site: Site) {
    site.db("install").exits(0);
    site.insert("(1, 1, 'wrong', -1), (2, 1, 'fine', 2), (3, 1, 'gone', -3), (4, 7, 'orphan', 4), (5, 7, 'ping', 5), (6, 1, 'junk', -6)");
    site.run("DELETE FROM activity WHERE id = 3");
    site.insert("(3, 1, 'gone', -4)");
    site.run("DELETE FROM activity WHERE id = 3");
    site.insert("(3, 1, 'next', 3)");
    site.gives("Ann fine 2, Ann next 3");
    assert_eq!(site.count("quarantine"), 4);
    (site.db("status --check").exits(1))
        .says("key 1, field points: must be at least 0")
        .says("key 4: the join `member` finds no row; correct the row or the contract, and run `eventpact db backfill acted@1`");

    site.run("UPDATE activity SET points = 1 WHERE id = 1; INSERT INTO member (id, name) VALUES (7, 'Cy')");
    let discard = format!(
        "DELETE FROM {} WHERE contract = 'acted@1' AND {} = '6'",
        site.table("quarantine"),
        match site.engine {
            Engine::Postgres => "key",
            _ => "`key`",
        }
    );
    site.run(&discard);
    site.gives("");
    site.db("backfill").exits(0);
    site.gives("Ann wrong 1, Cy orphan 4");
    assert_eq!(site.count("quarantine"), 1);

    // The deleted rows are still there to be published once the contract allows them.
    std::fs::remove_dir_all(site.project.path("lock")).unwrap();
    site.project.edit("acted.yaml", "min: 0", "min: -9");
    site.project.run(&["lock"]).exits(0);
    site.db("install --allow acted").exits(0);
    site.gives("Ann gone -3, Ann gone -4");
    site.is_settled();

    // Rows that are released together keep the order of the table, and one that is given up leaves no value behind.
    let rows = Vec::from_iter((8..=13).map(|id| format!("({id}, 9, 'late', {id})")));
    site.insert(&format!("{}, (14, 8, 'junk', 0)", rows.join(", ")));
    site.run("DELETE FROM activity WHERE id = 14");
    site.gives("");
    site.run(&discard.replace("'6'", "'14'"));
    site.run("INSERT INTO member (id, name) VALUES (9, 'Di')");
    site.db("backfill --batch 4").exits(0);
    site.gives(&Vec::from_iter((8..=13).map(|id| format!("Di late {id}"))).join(", "));
    let kept = format!("SELECT count(kept) FROM {}", site.table("state"));
    assert_eq!([site.sql.number(&kept), site.count("quarantine")], [0, 0]);
}

pub fn a_commit_passes_no_queued_row_and_rejects_only_its_own(mut site: Site) {
    site.db("install").exits(0);
    site.run(
        "BEGIN ISOLATION LEVEL REPEATABLE READ;
         INSERT INTO activity VALUES (1, 1, 'first', 1, NULL), (2, 1, 'wrong', -2, NULL); COMMIT",
    );
    assert_eq!(site.count("outbox"), 0);
    site.insert("(3, 1, 'second', 3)");
    assert_eq!([site.count("outbox"), site.count("quarantine"), site.count("queue")], [2, 1, 0]);
    site.gives("Ann first 1, Ann second 3");

    let error =
        site.sql.execute("INSERT INTO activity VALUES (4, 1, 'wrong', -4, NULL)").unwrap_err();
    assert!(error.to_string().contains("key 4, field points: must be at least 0"), "{error}");
    // Joins are read at the commit.
    site.run("BEGIN; INSERT INTO activity VALUES (5, 3, 'early', 5, NULL); INSERT INTO member VALUES (3, 'Cy'); COMMIT");
    assert_eq!(site.count("outbox"), 1);
    site.gives("Cy early 5");
    let error =
        site.sql.execute("SELECT eventpact.emit('acted@1', '[1]', NULL, NULL)").unwrap_err();
    assert!(error.to_string().contains("only an insert makes an event"), "{error}");
}
