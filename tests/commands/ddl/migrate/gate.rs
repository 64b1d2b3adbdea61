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

/// From the programs beside the suite's client. `as_owner` makes that client log in as the server's own user, who has no
/// password, so the port must be closed to it.
fn a_private_server_takes_the_command(dialect: &'static str, client: &str, as_owner: &str) {
    let app = Repository::shop(dialect);
    let programs = std::path::PathBuf::from(eventpact_tests::servers::provided(client));
    let path =
        format!("{}:{}", programs.parent().unwrap().display(), std::env::var("PATH").unwrap());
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
        let as_owner = "DATABASE_URL=postgresql://postgres@$PGHOST:$PGPORT/postgres";
        super::a_private_server_takes_the_command("postgres", "PSQL", as_owner);
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn procedural_ddl_reaches_the_snapshot_and_nothing_is_left() {
        let app = Repository::shop("postgres");
        let sql =
            "DO $$ BEGIN EXECUTE format('CREATE TABLE %I AS SELECT id FROM item', 'made'); END $$;
            ALTER TABLE item ALTER colour SET NOT NULL;
            CREATE EXTENSION IF NOT EXISTS pageinspect;";
        app.write("db/002.sql", sql);
        app.run(&["db", "snapshot"]).exits(2).says("permission denied");
        app.edit("contracts/eventpact.yaml", "    env:", "    extensions: [pageinspect]\n    env:");
        app.write("tool.sh", app.read("tool.sh") + "echo \"$PGDATABASE\" >\"$RUNS\"");
        app.snapshot().run(&["tables"]).exits(0).says("made").never_says("warning");
        // The second attempt starts from a copy of the base's database.
        app.check().exits(0).says("notice[rehearsed]").says("left out: null in `item.colour`");
        let left = format!(
            "SELECT count(*) FROM pg_database WHERE datname ~ '{}'",
            app.read("runs").trim()
        );
        eventpact_tests::servers::Postgres::fresh().psql(left).exits(0).says("0");

        app.merge();
        app.write("db/003.sql", "UPDATE item SET cents = 0 WHERE md5(name) = 'abc';");
        app.check().exits(1).says("no row makes `md5(name) = 'abc'` true");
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
    fn a_private_server_takes_the_command() {
        super::a_private_server_takes_the_command(
            "mysql",
            "MYSQL",
            "EVENTPACT_DB_USER=root EVENTPACT_DB_PASSWORD=",
        );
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
        app.write("db/002.sql", "UPDATE absent SET cents = 0;");
        unknown("no such table: absent");

        // As with a package that is installed from the work tree, the base's command runs the branch's migrations.
        std::fs::remove_file(app.path("db/002.sql")).unwrap();
        app.edit("tool.sh", "for file", "cd \"$EVENTPACT_WORK_FOLDER\"\nfor file");
        app.merge();
        app.write("db/002.sql", ROUND);
        unknown("changed nothing in the base's database");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn a_failure_on_the_users_rows_shows_no_personal_data() {
        let app = Repository::shop("sqlite");
        app.edit("contracts/item.yaml", "  name: string", "  name: {type: string, pii: true}");
        app.write("contracts/seeds.sql", "INSERT INTO visit VALUES (1, 'a private matter');");
        app.merge();
        app.write("db/002.sql", "SELECT 1;");
        let fails = "path=$(echo 'SELECT path FROM visit;' | sql); [ -z \"$path\" ] || { echo \"Error: $path\"; false; }";
        app.write("tool.sh", app.read("tool.sh") + fails);
        app.check().exits(1).says("its message may show the rows").never_says("private matter");
    }

    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn a_trigger_is_no_copy_of_older_rows() {
        let app = Repository::shop("sqlite");
        let expand = "ALTER TABLE item ADD COLUMN color varchar(30);
            CREATE TRIGGER copy AFTER INSERT ON item BEGIN UPDATE item SET color = NEW.colour WHERE id = NEW.id; END;";
        app.write("db/002.sql", expand);
        app.snapshot().merge();
        let folder = Scratch::copy_of(app.root());
        app.edit("contracts/item.yaml", "item.colour", "item.color");
        app.check().exits(1).says("error[data-changed]");
        app.run(&["check", "--against", folder.root().to_str().unwrap()])
            .exits(1)
            .says("fills the new column in new rows");
    }

    /// The tool runs the SQL that is kept in `doing`, where the gate does not look. So it has only the program to go by.
    #[test]
    #[ignore = "needs sqlite3: tests/run tools"]
    fn rows_reach_the_conditions_of_a_program() {
        let app = Repository::shop("sqlite");
        app.edit(
            "tool.sh",
            "cat \"$file\";",
            "cat \"$file\"; [ $file != db/002.sql ] || cat doing;",
        );
        app.merge();
        app.write("db/002.sql", "SELECT 1;");
        let brand = "note = 'old' AND cents > 5000 AND brand_id IN (SELECT id FROM brand WHERE name = 'Apex')";
        let (both, differs) = ("note = 'old' AND cost < -3", "error[data-changed]");
        for (file, program, condition, verdict) in [
            (
                "py",
                "OLD = ['old']\n\nItem.objects.filter(note__in=OLD, cents__gt=5_000, brand__name='Apex').update()",
                brand,
                differs,
            ),
            (
                "py",
                "op.execute('UPDATE item SET cents = 1 '\n  'WHERE note = \\'old\\' AND cost < -3')",
                both,
                differs,
            ),
            (
                "rb",
                "execute <<~SQL\n  UPDATE item SET cents = 1\n  WHERE note = 'old' AND cost < -3\nSQL\n",
                both,
                differs,
            ),
            (
                "rb",
                "Item.where(note: :old).where('cost < ?', -3).update_all(cents: 1)",
                both,
                differs,
            ),
            ("js", "// it's\nitems.filter(it => it.note === `old` && it.cost < -3)", both, differs),
            (
                "py",
                "Item.objects.filter(note=computed()).update()",
                both,
                "this code writes none of the rows",
            ),
            (
                "py",
                "Visit.objects.filter(path=computed()).update()",
                "false",
                "which branches of the migration code",
            ),
        ] {
            let file = format!("db/002.{file}");
            app.write(&file, program);
            app.write("doing", format!("UPDATE item SET cents = 1 WHERE {condition};"));
            app.check().says(verdict);
            std::fs::remove_file(app.path(&file)).unwrap();
        }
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
                ("db/004.sql", "ALTER TABLE item ADD COLUMN sold_on date;".into()),
            ] {
                app.write(file, sql);
                app.snapshot().merge();
            }
            app.edit("contracts/item.yaml", "item.colour", "item.color");
            app.check().exits(status).says(verdict).says("migrations that add `item.color`;");
            // No migration fills this one, but the application does.
            app.edit(
                "contracts/item.yaml",
                "item.published",
                "item.published and item.sold_on is null",
            );
            app.check().exits(1).says("error[data-changed]");
        }
    }
}
