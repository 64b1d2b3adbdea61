//! What the gate makes of a change to a command's migrations.

use super::Repository;
use eventpact_tests::{Outcome, Scratch};

const ROUND: &str = "UPDATE item SET cents = 0 WHERE note = 'free';";
const SWAP: &str = "ALTER TABLE item RENAME COLUMN sidebar TO x; ALTER TABLE item RENAME COLUMN description TO sidebar;
    ALTER TABLE item RENAME COLUMN x TO description;";

fn data_and_names_are_rehearsed(dialect: &'static str) {
    let app = Repository::shop(dialect);
    app.write("db/002.sql", ROUND);
    app.check().exits(1).says("error[data-changed]").says("db/002.sql:1").says("pricing");
    app.write("db/002.sql", SWAP);
    app.snapshot().check().exits(1).says("error[data-changed]").says("`sidebar`");
    app.edit("contracts/item.yaml", "description: item.description", "description: item.sidebar");
    app.edit("contracts/item.yaml", "sidebar: item.sidebar", "sidebar: item.description");
    app.check().exits(0).says("notice[rehearsed]");
}

/// From the programs beside the suite's client.
fn a_private_server_takes_the_command() {
    let app = Repository::shop("postgres");
    let programs = std::path::PathBuf::from(eventpact_tests::servers::provided("PSQL"));
    let path =
        format!("{}:{}", programs.parent().unwrap().display(), std::env::var("PATH").unwrap());
    // The server's own user has no password, so the port must be closed to it.
    let as_owner = "DATABASE_URL=\"postgresql://postgres@$PGHOST:$PGPORT/postgres\"";
    let attempt = format!("if echo 'SELECT 1' | ({as_owner}; sql); then exit 1; fi\n");
    app.write("tool.sh", app.read("tool.sh") + &attempt);
    let mut command = app.command(&["db", "snapshot", "--check", "--scratch", ""]);
    Outcome::of(command.env("PATH", path), b"").exits(0);
}

mod on_postgres {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn data_and_names_are_rehearsed() {
        super::data_and_names_are_rehearsed("postgres");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_private_server_takes_the_command() {
        super::a_private_server_takes_the_command();
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn procedural_ddl_reaches_the_snapshot_and_nothing_is_left() {
        let app = Repository::shop("postgres");
        let sql =
            "DO $$ BEGIN EXECUTE format('CREATE TABLE %I AS SELECT id FROM item', 'made'); END $$;
            CREATE EXTENSION IF NOT EXISTS pageinspect;";
        app.write("db/002.sql", sql);
        app.run(&["db", "snapshot"]).exits(2).says("permission denied");
        app.edit("contracts/eventpact.yaml", "    env:", "    extensions: [pageinspect]\n    env:");
        app.write("tool.sh", app.read("tool.sh") + "echo \"$PGDATABASE\" >\"$RUNS\"");
        app.snapshot().run(&["tables"]).exits(0).says("made").never_says("warning");
        app.check().exits(0).says("notice[rehearsed]");
        let left = format!(
            "SELECT count(*) FROM pg_database WHERE datname ~ '{}'",
            app.read("runs").trim()
        );
        eventpact_tests::servers::Postgres::fresh().psql(left).exits(0).says("0");
    }
}

mod on_mariadb {
    #[test]
    #[ignore = "needs MariaDB: tests/run mariadb"]
    fn data_and_names_are_rehearsed() {
        super::data_and_names_are_rehearsed("mariadb");
    }
}

mod on_mysql {
    #[test]
    #[ignore = "needs MySQL: tests/run mysql"]
    fn data_and_names_are_rehearsed() {
        super::data_and_names_are_rehearsed("mysql");
    }
}

mod with_tools {
    use super::*;

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn data_and_names_are_rehearsed() {
        super::data_and_names_are_rehearsed("sqlite");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn only_a_change_under_against_starts_the_command() {
        let app = Repository::shop("sqlite");
        assert!(app.has_run());
        app.write("db/README.md", "How to write a migration.");
        app.write(
            "db/001_tables.sql",
            format!("-- The shop.\r\n{}", app.read("db/001_tables.sql").replace('\n', "\r\n")),
        );
        app.edit(
            "contracts/item.yaml",
            "  tax: optional<string>",
            "  tax: {type: optional<string>, description: A rate.}",
        );
        app.check().exits(0).never_says("rehearsed");
        app.write("db/002.sql", ROUND);
        for words in [
            &["check"][..],
            &["lock", "--against", "main"],
            &["generate", "--out", "out"],
            &["tables"],
        ] {
            app.run(words).exits(0);
        }
        assert!(!app.has_run());
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn a_stale_snapshot_does_not_pass() {
        let app = Repository::shop("sqlite");
        let merged = app.read("contracts/schema.sql");
        app.write("db/002.sql", "ALTER TABLE visit ADD COLUMN seconds integer;");
        app.check().exits(1).says("error[stale-snapshot]").says("seconds").never_says("rehearsed");
        let empty = Scratch::empty();
        app.run(&["check", "--against", empty.root().to_str().unwrap()])
            .exits(1)
            .says("error[stale-snapshot]");
        // The same schema in other words is not stale.
        app.snapshot().edit("contracts/schema.sql", "CREATE TABLE visit", "create  table visit");
        app.check().exits(0).says("notice[rehearsed]");
        std::fs::remove_file(app.path("db/002.sql")).unwrap();
        app.write("contracts/schema.sql", merged.replace("path varchar(200)", "path text"));
        app.check().exits(1).says("error[stale-snapshot]");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn a_migration_that_does_not_meet_the_rows_does_not_pass() {
        let app = Repository::shop("sqlite");
        let unknown = |why: &str| drop(app.check().exits(1).says("error[not-rehearsed]").says(why));
        let first = app.read("db/001_tables.sql");
        app.write("db/001_tables.sql", first.clone() + ROUND);
        unknown("edited after it was merged");
        app.write("db/001_tables.sql", first);
        app.write("db/002.sql", "UPDATE item SET cents = 0 WHERE hex(name) = '4B6574746C65';");
        unknown("no row makes");
        app.write("db/002.sql", "UPDATE nothing SET cents = 0;");
        unknown("no such table: nothing");

        // As with a package that is installed from the work tree, the base's command runs the branch's migrations.
        std::fs::remove_file(app.path("db/002.sql")).unwrap();
        app.edit("tool.sh", "for file", "cd \"$EVENTPACT_WORK_FOLDER\"\nfor file");
        app.merge();
        app.write("db/002.sql", ROUND);
        unknown("changed nothing in the base's database");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn a_folder_is_a_base_only_with_migrations_of_its_own() {
        let app = Repository::shop("sqlite");
        let whole = Scratch::copy_of(app.root());
        app.overlay(&app.path("contracts"), "before");
        app.write("db/002.sql", ROUND);
        app.run(&["check", "--against", whole.root().to_str().unwrap()])
            .exits(1)
            .says("error[data-changed]");
        app.run(&["check", "--against", "./before"]).exits(1).says("no copy of its own");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn the_command_comes_and_goes_in_a_change_of_its_own() {
        let app = Repository::shop("sqlite");
        let with = app.read("contracts/eventpact.yaml");
        app.write("contracts/eventpact.yaml", crate::rehearsal::settings("sqlite", "../db"));
        app.write("db/002.sql", ROUND);
        app.check().exits(1).says("the branch has no `migrate` command");
        app.merge();
        app.write("contracts/eventpact.yaml", with);
        app.check().exits(0);
        app.write("db/003.sql", "UPDATE item SET cents = 1;");
        app.check().exits(1).says("the base has no `migrate` command");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn a_waiver_is_for_one_migration() {
        let app = Repository::shop("sqlite");
        app.write("db/002.sql", ROUND);
        let report = app.check().exits(1).text();
        let digest = report.split("digest: \"").nth(1).unwrap().split('"').next().unwrap();
        let waiver =
            format!("waive:\n  - {{rule: data-changed, digest: \"{digest}\", reason: Agreed.}}\n");
        app.write("contracts/item.yaml", app.read("contracts/item.yaml") + &waiver);
        app.check().exits(0).says("waived: Agreed.");
        app.write("db/002.sql", ROUND.replace("= 0", "= 1"));
        app.check().exits(1).says("is for another change");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn a_copy_of_an_earlier_merge_is_found_in_the_history() {
        for (copy, status, verdict) in
            [("colour", 0, "notice[rehearsed]"), ("upper(colour)", 1, "error[data-changed]")]
        {
            let app = Repository::shop("sqlite");
            for (file, sql) in [
                ("db/002.sql", "ALTER TABLE item ADD COLUMN color varchar(30);".into()),
                ("db/003.sql", format!("UPDATE item SET color = {copy};")),
                ("db/004.sql", "ALTER TABLE visit ADD COLUMN seconds integer;".into()),
            ] {
                app.write(file, sql);
                app.snapshot().merge();
            }
            app.write("db/005.sql", "ALTER TABLE item DROP COLUMN colour;");
            app.edit("contracts/item.yaml", "item.colour", "item.color");
            app.snapshot()
                .check()
                .exits(status)
                .says(verdict)
                .says("migrations that add `item.color`");
        }
    }
}
