//! What the command is given, and what becomes of it.

use super::Repository;
use eventpact_tests::Outcome;

/// Its command writes its environment to `runs`, and makes no table.
fn spy(dialect: &'static str) -> Repository {
    let app = Repository::new(dialect, "env >\"$RUNS\"", "../db");
    app.write("db/001.sql", "SELECT 1;");
    app
}

fn it_learns_only_of_the_scratch_database(dialect: &'static str, password: &str) {
    let (app, own) = (spy(dialect), "sqlite:the-users-own.db");
    app.edit("contracts/eventpact.yaml", "[RUNS]", "[RUNS, FLAVOUR]");
    let snapshot = |flavour: &str| {
        let mut command = app.command(&["db", "snapshot"]);
        command.env("DATABASE_URL", own).env("DIRECT_URL", own).env("PGPASSWORD", password);
        Outcome::of(command.env("FLAVOUR", flavour), b"").exits(2)
    };
    snapshot("plain").says("made no table in the scratch database");
    let seen = app.read("runs");
    let url = seen.lines().find(|line| line.starts_with("DATABASE_URL=")).unwrap();
    assert!(url.contains("eventpact_scratch_") && seen.contains("FLAVOUR=plain"), "{seen}");
    assert!(!seen.contains("the-users-own") && !seen.contains(password), "{seen}");
    assert!(app.has_run());
    for secret in [own, password] {
        snapshot(secret).says("FLAVOUR holds a database's URL or password").never_says(secret);
        assert!(!app.has_run());
    }
}

#[test]
#[cfg(unix)]
fn the_users_database_and_password_stay_out() {
    it_learns_only_of_the_scratch_database("sqlite", "the-users-password");
}

mod on_postgres {
    use super::*;
    use eventpact_tests::servers::{Postgres, fresh_name};

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn the_servers_password_stays_out() {
        let server = crate::rehearsal::server("postgres");
        it_learns_only_of_the_scratch_database(
            "postgres",
            server.split([':', '@']).nth(2).unwrap(),
        );

        let app = Repository::new(
            "postgres",
            "echo \"error at $DATABASE_URL\"; echo \"$PGPASSWORD\" >\"$RUNS\"; false",
            ".",
        );
        app.run(&["db", "snapshot"])
            .exits(2)
            .says("error at postgresql://")
            .never_says(app.read("runs").trim());

        let (app, database, role) = (spy("postgres"), Postgres::fresh(), fresh_name());
        database.psql(format!("CREATE ROLE {role} LOGIN CREATEDB PASSWORD 'secret'")).exits(0);
        app.run(&["db", "snapshot", "--scratch", &database.as_role(&role).url])
            .exits(2)
            .says("an account of its own");
        assert!(!app.has_run());
    }
}

#[test]
#[cfg(unix)]
fn what_it_starts_ends_with_it() {
    // The reader of a pipe sees its end only when every writer is gone.
    for (rest, is_killed) in [("false", false), ("wait", true)] {
        let app = Repository::new("sqlite", &format!("exec 4>\"$RUNS\"; sleep 600 & {rest}"), ".");
        Outcome::of(std::process::Command::new("mkfifo").arg(app.path("runs")), b"").exits(0);
        let mut command = app.command(&["db", "snapshot"]);
        let mut child =
            command.env("TMPDIR", app.root()).stderr(std::process::Stdio::null()).spawn().unwrap();
        let pipe = std::fs::File::open(app.path("runs")).unwrap();
        if is_killed {
            child.kill().unwrap();
        }
        assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
        assert!(!child.wait().unwrap().success());
    }
}

#[test]
fn settings_that_would_hide_a_change_are_refused() {
    for (from, to, message) in [
        ("[../db]", "[../bd]", "`../bd` matches no file"),
        ("[../db]", "[]", "`migrations` is empty"),
        ("    migrations: [../db]\n", "", "needs `migrations`"),
        ("folder: ..", "folder: /srv/shop", "this path is absolute"),
        ("[RUNS]", "[PGHOST]", "another database"),
        ("[RUNS]", "[A=b]", "not the name of a variable"),
        ("[schema.sql]", "[schema.sql, ../db]", "must list one file"),
        ("    env:", "    extensions: [postgis]\n    env:", "only PostgreSQL"),
    ] {
        let app = spy("sqlite");
        app.edit("contracts/eventpact.yaml", from, to);
        app.run(&["db", "snapshot"]).exits(1).says(message);
        assert!(!app.has_run());
    }
    let app = spy("sqlite");
    app.run(&["check"]).exits(1).says("eventpact db snapshot");
    app.write(
        "contracts/eventpact.yaml",
        crate::rehearsal::settings("sqlite", "schema.sql") + "  migrate: make\n",
    );
    app.run(&["check"]).exits(1).says("`migrations: [FOLDER]`");
}
