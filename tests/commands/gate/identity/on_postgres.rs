//! The gate's verdicts against PostgreSQL's own. The publication and the identities are made by hand, as an install would.

use super::cases::{self, Case};
use super::{TABLES, migrated, shop};
use eventpact_tests::servers::{Postgres, provided};
use eventpact_tests::{Outcome, Scratch, eventpact, repository};
use postgres::Client;
use postgres::error::SqlState;
use std::collections::BTreeSet;

/// The mapped tables and their needs, by number, since a migration may rename them.
const NEEDS: &str = "CREATE TEMP TABLE need AS SELECT attrelid, attnum FROM pg_attribute
    WHERE (attrelid::regclass::text, attname) IN
        (('item', 'id'), ('tag', 'item_id'), ('line', 'item_id'), ('note', 'item_id'), ('stock', 'item_id'))";

/// What an install does, and a drain again.
const PUBLISH: &str = "DO $$ DECLARE t record; BEGIN
    FOR t IN WITH RECURSIVE family AS (
        SELECT attrelid, attname FROM need JOIN pg_attribute USING (attrelid, attnum)
        UNION SELECT inhrelid, attname FROM family JOIN pg_inherits ON inhparent = attrelid
    ) SELECT c.oid::regclass AS name, c.relreplident AS kind, a.attnum
        FROM family JOIN pg_attribute a USING (attrelid, attname) JOIN pg_class c ON c.oid = attrelid AND relkind = 'r'
    LOOP
        IF NOT EXISTS (SELECT FROM pg_index WHERE indrelid = t.name AND indimmediate AND t.attnum = ANY (indkey)
            AND CASE t.kind WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)
        THEN EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', t.name); END IF;
        BEGIN EXECUTE format('ALTER PUBLICATION outbox ADD TABLE ONLY %s', t.name);
        EXCEPTION WHEN duplicate_object THEN NULL; END;
    END LOOP; END $$";

fn version(client: &mut Client) -> i32 {
    client
        .query_one("SELECT current_setting('server_version_num')::int / 10000", &[])
        .unwrap()
        .get(0)
}

fn install(client: &mut Client, ddl: &str) {
    // PostgreSQL 18 also refuses FULL beside a stored column that the publication leaves out.
    let options =
        if version(client) >= 18 { "WITH (publish_generated_columns = stored)" } else { "" };
    let reset = "DROP PUBLICATION IF EXISTS outbox, theirs, ours; DROP SCHEMA public CASCADE; CREATE SCHEMA public; DISCARD TEMP";
    let sql = format!("{reset}; {ddl}; {NEEDS}; CREATE PUBLICATION outbox {options}; {PUBLISH}");
    client.batch_execute(&sql).unwrap();
}

/// The table that the statement was refused for. Any other error is the test's.
fn refused(client: &mut Client, sql: &str) -> Option<String> {
    let error = client.batch_execute(sql).err()?;
    let error = error.as_db_error().unwrap();
    let codes = [SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE, SqlState::INVALID_COLUMN_REFERENCE];
    let is_write = ["cannot update table", "cannot delete from table"]
        .iter()
        .any(|it| error.message().starts_with(it));
    assert!(codes.contains(error.code()) && is_write, "{sql}: {error}");
    error.message().split('"').nth(1).map(String::from)
}

/// The tables in which an update or a delete fails now.
fn failing(client: &mut Client) -> Vec<String> {
    let writes = "SELECT format('UPDATE ONLY %s SET %I = %2$I; DELETE FROM ONLY %1$s', c.oid::regclass, attname)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum = 1
        WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace";
    client
        .query(writes, &[])
        .unwrap()
        .iter()
        .filter_map(|row| refused(client, row.get(0)))
        .collect()
}

/// Writes after each commit of the case's migrations.
fn run(client: &mut Client, case: &Case, drains: bool) -> Vec<String> {
    let tables =
        std::fs::read_to_string(repository("tests/cases/identity/shop").join(TABLES)).unwrap();
    install(client, &(tables + &case.merged));
    assert_eq!(failing(client), [""; 0], "{}", case.name);
    let mut failed = Vec::new();
    for (sql, is_whole) in &case.files {
        let mut is_open = false;
        for statement in if *is_whole { vec![&**sql] } else { sql.split_inclusive(';').collect() } {
            if let Some(table) = refused(client, statement) {
                return vec![table];
            }
            is_open = statement.trim() == "BEGIN;" || is_open && statement.trim() != "COMMIT;";
            if !is_open {
                failed.extend(failing(client));
            }
            if !is_open && drains {
                client.batch_execute(PUBLISH).unwrap();
                failed.extend(failing(client));
            }
        }
    }
    failed
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn writes_fail_exactly_when_the_gate_says_so() {
    let database = Postgres::fresh();
    let (client, mut wrong) = (&mut database.client(), Vec::new());
    let version = version(client);
    for case in cases::all().iter().filter(|case| case.since <= version) {
        let failed =
            BTreeSet::from_iter([false, true].into_iter().flat_map(|it| run(client, case, it)));
        let objections = case.objections("queue");
        if failed.first() != objections.first() {
            wrong.push(format!("{}: {failed:?} fail, and the gate says {objections:?}", case.name));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn the_statements_that_explain_gives_spare_a_table_full() {
    let (database, project) =
        (Postgres::fresh(), shop("CREATE TABLE \"Old line\" (PRIMARY KEY (id)) INHERITS (line);"));
    let explained = project.run(&["explain", "item", "--format", "json"]).exits(0).json();
    let tables = explained["replica_identities"].as_array().unwrap();
    let statements = tables.iter().filter_map(|it| it["alternative"].as_array()).flatten();
    let sql = String::from_iter(statements.map(|it| it.as_str().unwrap()));
    let full = "SELECT count(*) FROM pg_class WHERE relreplident = 'f'";
    let client = &mut database.client();
    for (more, count) in [("", 2), (&*sql, 0)] {
        install(client, &(project.read(TABLES) + more));
        assert_eq!(client.query_one(full, &[]).unwrap().get::<_, i64>(0), count);
    }
    migrated(&project, &sql).run(&["explain", "item"]).exits(0).never_says("FULL");
}

#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn a_dump_and_a_snapshot_keep_the_identities() {
    let (database, project) =
        (Postgres::fresh(), shop("CREATE PUBLICATION theirs FOR TABLE tag (item_id, rank);"));
    let identities = |project: &Scratch| {
        project.run(&["explain", "item", "--format", "json"]).exits(0).json()["replica_identities"]
            .clone()
    };
    let expected = identities(&project);
    database.psql(project.read(TABLES)).exits(0);
    project.edit("eventpact.yaml", "[migrations]", "[schema.sql]");
    project.run(&["db", "snapshot", "--database", &database.url]).exits(0);
    assert_eq!(identities(&project), expected);
    let snapshot = project.read("schema.sql");
    Postgres::fresh().psql(&snapshot).exits(0);

    database.psql("ALTER TABLE line REPLICA IDENTITY FULL").exits(0);
    project.run(&["db", "snapshot", "--database", &database.url]).exits(0);
    assert_eq!(project.read("schema.sql"), snapshot, "an install's FULL is no part of the schema");

    database.psql("ALTER TABLE line REPLICA IDENTITY DEFAULT").exits(0);
    project.write("schema.sql", database.pg_dump(&["--schema-only"]).exits(0).stdout);
    assert_eq!(identities(&project), expected);
    database.psql("ALTER TABLE tag REPLICA IDENTITY FULL").exits(0);
    project.write("schema.sql", database.pg_dump(&["--schema-only"]).exits(0).stdout);
    project.run(&["check"]).exits(1).says("a column list in the publication `theirs`");
}

/// With no `--scratch`, the gate starts a server of its own, which has the default `wal_level`.
#[test]
#[ignore = "needs PostgreSQL: tests/run postgres"]
fn a_log_contract_is_rehearsed_without_logical_decoding() {
    let base = shop("CREATE PUBLICATION theirs FOR TABLE tag (item_id, rank);");
    let guard = "DO $$ BEGIN ASSERT current_setting('wal_level') <> 'logical'; END $$;";
    let programs = std::path::PathBuf::from(provided("PG_DUMP"));
    let path =
        format!("{}:{}", programs.parent().unwrap().display(), std::env::var("PATH").unwrap());
    for (value, verdict) in
        [("word || ''", "notice[rehearsed]"), ("word || '!'", "error[data-changed]")]
    {
        let project = migrated(&base, &format!("{guard} UPDATE note SET word = {value};"));
        let mut check = eventpact();
        check.env_remove("EVENTPACT_SCRATCH_URL");
        check
            .current_dir(project.root())
            .env("PATH", &path)
            .args(["check", "--against"])
            .arg(base.root());
        Outcome::of(&mut check, b"").says(verdict);
    }
}
