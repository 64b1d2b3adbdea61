//! What installs, migrations and restores do.

use super::site::Site;
use crate::stress::connection::Engine;
use crate::stress::store::Database;

pub fn a_changed_mapping_sends_nothing_again(mut site: Site) {
    site.db("install").exits(0);
    site.run("INSERT INTO activity VALUES (1, 1, 'post', 1, 'a'), (2, 1, 'ping', 2, 'b')");
    site.gives("Ann post 1");
    site.run("INSERT INTO activity VALUES (3, 1, 'post', 3, 'c'), (4, 1, 'post', 4, 'd'); DELETE FROM activity WHERE id = 4");

    site.project.edit("acted.yaml", "  where: activity.action <> 'ping'\n", "");
    site.change("source:", "  note: {type: optional<string>, default: null}\nsource:");
    site.run(
        "INSERT INTO activity VALUES (5, 1, 'ping', 5, 'e'); DELETE FROM activity WHERE id = 5",
    );
    site.gives("Ann post 3 c, Ann ping 5 e");
    site.db("status --check").exits(1).says("key 4: the row was changed or deleted before");

    site.change("  select:", "  select:\n    note: null");
    site.gives("Ann post 4");
    site.is_settled();
}

pub fn rows_that_no_trigger_saw_are_found(mut site: Site) {
    site.db("install").exits(0);
    site.insert("(1, 1, 'seen', 1)");
    site.gives("Ann seen 1");
    site.run(match site.engine {
        Engine::Postgres => "ALTER TABLE activity DISABLE TRIGGER USER",
        _ => "DROP TRIGGER eventpact__activity_inserted",
    });
    site.insert("(3, 1, 'unseen', 3), (2, 1, 'unseen', 2)");
    site.db("status --check").exits(1).says("eventpact db install");
    site.db("install").exits(0);
    site.db("verify").exits(1).says("2 missing");
    site.gives("Ann unseen 2, Ann unseen 3");

    site.run(if site.engine == Engine::Sqlite {
        "DELETE FROM activity"
    } else {
        "TRUNCATE activity"
    });
    site.insert("(1, 2, 'anew', 1)");
    site.gives("Bob anew 1");
    site.is_settled();
}

pub fn migrations_and_restores_repeat_nothing(mut site: Site) {
    site.db("install").exits(0);
    site.insert("(1, 1, 'post', 1)");
    site.run(
        "BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO activity VALUES (2, 1, 'queued', 2); COMMIT;
         ALTER TABLE activity RENAME points TO score; ALTER TABLE activity ALTER action TYPE text;
         INSERT INTO activity VALUES (3, 1, 'longer than twenty letters', 3)",
    );
    site.gives("Ann post 1, Ann queued 2, Ann longer than twenty letters 3");

    site.run("SELECT eventpact.detach(); INSERT INTO activity VALUES (4, 1, 'loaded', 4)");
    site.gives("Ann loaded 4");

    site.run(
        "ALTER TABLE activity RENAME TO earlier; CREATE TABLE activity (LIKE earlier INCLUDING ALL);
         INSERT INTO activity VALUES (5, 1, 'rotated', 5)",
    );
    site.gives("Ann rotated 5");

    let Database::Postgres(server) = &site.database else { unreachable!() };
    let backup = server.pg_dump(&[]).exits(0).stdout;
    server
        .psql("DROP SCHEMA eventpact CASCADE; DROP TABLE activity, earlier, member, item, brand")
        .exits(0);
    server.psql(backup).exits(0);
    site.run("INSERT INTO activity VALUES (6, 1, 'restored', 6)");
    site.gives("Ann restored 6");
    site.is_settled();

    // Uninstalling leaves none of these routines behind.
    site.db("uninstall").exits(0);
    assert_eq!(site.sql.number("SELECT count(*) FROM pg_namespace WHERE nspname = 'eventpact'"), 0);
}

pub fn twin_triggers_cascades_and_restores_repeat_nothing(mut site: Site) {
    let key = "ALTER TABLE activity ADD FOREIGN KEY (member_id) REFERENCES member (id) ON DELETE CASCADE;";
    site.run(key);
    site.project.write("migrations/002_key.sql", key);
    site.db("install").exits(0);
    // An install that is interrupted leaves both triggers.
    let body = site.sql.rows(
        "SELECT action_statement FROM information_schema.triggers
         WHERE trigger_schema = database() AND trigger_name = 'eventpact__activity_inserted'",
    );
    site.run(&format!(
        "CREATE TRIGGER eventpact__activity_inserted_2 AFTER INSERT ON activity FOR EACH ROW {}",
        body[0][0]
    ));
    site.insert("(1, 1, 'post', 1), (2, 1, 'post', 1), (3, 2, 'post', 3)");
    site.run("REPLACE INTO activity VALUES (1, 1, 'new', 4, NULL), (1, 1, 'new', 4, NULL)");
    site.gives("Ann post 1, Ann post 1, Ann new 4, Ann new 4, Bob post 3");
    site.db("install").exits(0);

    site.insert("(4, 2, 'last', 4)");
    site.run("DELETE FROM member WHERE id = 2");
    site.gives("");
    site.db("status --check").exits(1).says("key 4: the join `member` finds no row");
    site.project.edit("acted.yaml", "name: member.name", "name: coalesce(member.name, 'nobody')");
    site.change(
        "activity.member_id = member.id",
        "{match: activity.member_id = member.id, optional: true}",
    );
    site.gives("nobody last 4");

    let Database::Mysql(server) = &site.database else { unreachable!() };
    server.run(server.dump(&["--routines", "--skip-add-locks"]).exits(0).stdout).exits(0);
    site.insert("(5, 1, 'restored', 5)");
    site.gives("Ann restored 5");
    site.is_settled();
}
