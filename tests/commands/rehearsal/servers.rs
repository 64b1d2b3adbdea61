//! Where a rehearsal runs, and that it leaves nothing there.

use super::{Change, server};
use eventpact_tests::{Outcome, Scratch, eventpact};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const SAME: &str = "UPDATE item SET cents = cents;";

fn command(change: &Change, server: &str) -> Command {
    let mut command = eventpact();
    command.current_dir(change.branch.root()).env("EVENTPACT_SCRATCH_URL", server);
    command.args(["check", "--against"]).arg(change.base.root());
    command
}

#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(started.elapsed() < Duration::from_secs(120), "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Starts a server from the programs beside the suite's client, also when the command is killed.
#[cfg(unix)]
fn a_private_server_leaves_nothing(dialect: &'static str, client: &str, sleep: &str) {
    use std::os::unix::fs::PermissionsExt;
    let (change, temporary) = (Change::of_shop(dialect), Scratch::empty());
    std::fs::set_permissions(temporary.root(), std::fs::Permissions::from_mode(0o1777)).unwrap();
    let programs = std::path::PathBuf::from(eventpact_tests::servers::provided(client));
    let path =
        format!("{}:{}", programs.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let private = || {
        let mut command = command(&change, "");
        command.env("PATH", &path).env("TMPDIR", temporary.root());
        command
    };
    let left = || {
        Vec::from_iter(std::fs::read_dir(temporary.root()).unwrap().map(|it| it.unwrap().path()))
    };
    temporary.write("eventpact-scratch-abandoned/lock", "");
    change.migration(&format!("{SAME} {sleep}"));
    let mut child = spawn(&mut private());
    let pid = eventually(|| {
        left().iter().find_map(|it| {
            std::fs::read_to_string(it.join("pid")).ok().filter(|it| it.ends_with('\n'))
        })
    });
    child.kill().unwrap();
    child.wait().unwrap();
    eventually(|| left().is_empty().then_some(()));
    assert!(!std::path::Path::new("/proc").join(pid.trim()).exists());

    change.migration(SAME);
    Outcome::of(&mut private(), b"").exits(0).says("notice[rehearsed]");
    assert_eq!(left(), [""; 0].map(std::path::PathBuf::from));
}

/// `busy` finds the database in which `sleep` runs, and `count` what is left under a name.
fn a_killed_run_is_cleaned_up(
    dialect: &'static str,
    sleep: &str,
    busy: impl Fn() -> String,
    count: impl Fn(&str) -> String,
) {
    let change = Change::of_shop(dialect);
    for is_asked in [true, false] {
        change.migration(&format!("{SAME} {sleep}"));
        let mut child = spawn(&mut command(&change, &server(dialect)));
        let name = eventually(|| Some(busy().trim().to_owned()).filter(|name| !name.is_empty()));
        change.migration(SAME).check().exits(0);
        assert_eq!(count(&name).trim(), "2", "another run took a live one's database");
        if is_asked {
            Command::new("kill").arg(child.id().to_string()).status().unwrap();
            assert_eq!(child.wait().unwrap().code(), Some(2));
        } else {
            child.kill().unwrap();
            child.wait().unwrap();
            eventually(|| change.check().exits(0).status.filter(|_| count(&name).trim() == "0"));
        }
        assert_eq!(count(&name).trim(), "0");
    }
}

mod on_postgres {
    use super::*;
    use eventpact_tests::servers::{Postgres, fresh_name};

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_private_server_is_started_and_removed() {
        a_private_server_leaves_nothing("postgres", "PSQL", "SELECT pg_sleep(100);");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_stopped_run_leaves_nothing() {
        let database = Postgres::fresh();
        let busy = || {
            database
                .psql("SELECT datname FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(99)'")
                .text()
        };
        let count = |name: &str| {
            let all = "SELECT datname FROM pg_database UNION ALL SELECT rolname FROM pg_roles";
            database
                .psql(format!("SELECT count(*) FROM ({all}) own WHERE datname = '{name}'"))
                .text()
        };
        a_killed_run_is_cleaned_up("postgres", "SELECT pg_sleep(99);", busy, count);
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_migration_reaches_nothing_outside_its_database() {
        let (change, database, role) =
            (Change::of_shop("postgres"), Postgres::fresh(), fresh_name());
        let name = &database.name;
        let dump = format!(
            "CREATE EXTENSION pg_buffercache; CREATE ROLE {role}; ALTER TABLE item OWNER TO {role}; GRANT SELECT ON item TO {role};
             DROP DATABASE {name}; ALTER TABLE item ENABLE ROW LEVEL SECURITY;\n\\connect {name}\n\
             COPY tax (id, name) FROM stdin;\n1\tIt's\\tlow\n\\.\n"
        );
        change.merged("migrations/002_merged.sql", &dump);
        let quiet = format!(
            "SET session_replication_role = replica; ALTER TABLE item DISABLE TRIGGER ALL; {SAME}"
        );
        change
            .migration(&quiet)
            .check()
            .exits(0)
            .says("notice[rehearsed]")
            .never_says("failed there");
        change
            .migration("UPDATE tax SET name = 'x' WHERE id = 1;")
            .check()
            .exits(1)
            .says("was \"It's\\tlow\"");
        change
            .migration(&format!("DO $$ BEGIN EXECUTE 'CREATE ROLE {role}'; END $$;"))
            .check()
            .exits(1)
            .says("permission denied");
        let roles =
            database.psql(format!("SELECT count(*) FROM pg_roles WHERE rolname = '{role}'"));
        assert_eq!(roles.exits(0).text(), "0\n");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_user_needs_only_to_create_databases() {
        let (change, database, role) =
            (Change::of_shop("postgres"), Postgres::fresh(), fresh_name());
        database.psql(format!("CREATE ROLE {role} LOGIN PASSWORD 'secret'")).exits(0);
        let url = database.as_role(&role).url;
        change
            .migration(SAME)
            .check_on(&url, &[])
            .exits(1)
            .says("cannot create a database")
            .never_says("secret");
        database.psql(format!("ALTER ROLE {role} CREATEDB")).exits(0);
        change.check_on(&url, &[]).exits(0).says("notice[rehearsed]");
    }
}

macro_rules! mysql_family {
    ($module:ident, $dialect:literal, $fresh:ident, $client:literal, $needs:meta) => {
        mod $module {
            use super::*;
            use eventpact_tests::servers::$fresh;

            #[test]
            #[$needs]
            fn a_stopped_run_leaves_nothing() {
                let database = $fresh::fresh();
                let busy = || database.run("SELECT db FROM information_schema.processlist WHERE info = 'SELECT sleep(99)'").text();
                let count = |name: &str| {
                    let all = "SELECT CAST(schema_name AS BINARY) AS name FROM information_schema.schemata UNION ALL SELECT CAST(user AS BINARY) FROM mysql.user";
                    database.run(format!("SELECT count(*) FROM ({all}) own WHERE name = '{name}'")).text()
                };
                a_killed_run_is_cleaned_up($dialect, "SELECT sleep(99);", busy, count);
            }

            #[test]
            #[$needs]
            fn the_ddls_own_database_is_never_the_one_that_runs() {
                let (change, database) = (Change::of_shop($dialect), $fresh::fresh());
                database.run("CREATE TABLE item (cents integer); INSERT INTO item VALUES (100)").exits(0);
                let (name, tables) = (&database.name, change.base.read("migrations/001_tables.sql"));
                change.merged("migrations/001_tables.sql", &format!("DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}; USE {name};\n{tables}"));
                change.migration(&format!("UPDATE {name}.item SET cents = 0;")).check().exits(1).says("error[data-changed]");
                assert_eq!(database.run("SELECT cents FROM item").text(), "100\n");
            }

            #[test]
            #[$needs]
            fn a_private_server_is_started_and_removed() {
                a_private_server_leaves_nothing($dialect, $client, "SELECT sleep(100);");
            }
        }
    };
}

mysql_family!(on_mysql, "mysql", Mysql, "MYSQL", ignore = "needs MySQL: tests/run mysql");
mysql_family!(
    on_mariadb,
    "mariadb",
    Mariadb,
    "MARIADB",
    ignore = "needs MariaDB: tests/run mariadb"
);
