//! What users stored with the first format still opens. See tests/frozen/README.md.

use crate::engines::session::{Database, Engine};
use eventpact_tests::servers::Postgres;
use eventpact_tests::{Scratch, repository};
use serde_json::{Value, json};

pub fn dump(dialect: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/frozen/1/{dialect}.sql"))).unwrap()
}

pub fn project(dialect: &str) -> Scratch {
    let project = Scratch::copy_of(&repository("tests/frozen/1/project"));
    project.edit("eventpact.yaml", "sqlite", dialect);
    project
}

#[test]
fn the_project_passes_and_its_lock_needs_no_change() {
    let project = project("postgres");
    project.run(&["check"]).exits(0).says("no findings");
    project.run(&["lock"]).exits(0).says("up to date");
}

/// `url` has the restored dump.
fn upgrade(dialect: &str, url: &str, write: impl Fn(&str)) {
    let project = project(dialect);
    let db = |arguments: &[&str]| {
        project.run(&[&["db"], arguments, &["--database", url]].concat()).exits(0)
    };
    for command in ["verify", "backfill", "status"] {
        project
            .run(&["db", command, "--database", url])
            .says("an earlier release installed the outbox");
    }
    db(&["install"]);
    // One for each contract, from the change that was queued.
    db(&["drain"]).says("wrote 3 events");
    db(&["verify"]);
    db(&["install"]);
    assert_eq!(db(&["backfill"]).text().matches("wrote 0 events").count(), 3);
    write("UPDATE item SET price = 3");
    db(&["drain"]);
    let lines = db(&["tail", "--format", "json", "--all"]).text();
    let events = Vec::from_iter(lines.lines().map(|line| line.parse::<Value>().unwrap()));
    let of = |topic: &str, pointer: &str| {
        Value::from_iter(
            events.iter().filter(|it| it["topic"] == topic).map(|it| it.pointer(pointer).cloned()),
        )
    };
    let sequences: Vec<u64> = serde_json::from_value(of("item", "/sequence")).unwrap();
    assert!(sequences[..2] == [1, 2] && sequences.is_sorted_by(|a, b| a < b), "{lines}");
    assert_eq!(of("item", "/value/brand"), json!(["Acme", "Acme", "Apex", "Apex"]));
    assert_eq!(of("item_json", "/value/price"), json!(["1.50", "2.50", "2.50", "3.00"]));
    assert_eq!(of("item_proto", "/value/before/brand"), json!([null, "Acme", "Acme", "Apex"]));
}

/// The same install that upgrades the outbox also gives the stored bytes another meaning.
fn upgrade_and_change(dialect: &str, url: &str, write: impl Fn(&str)) {
    let project = project(dialect);
    project.edit("item.yaml", "  note: {", "  remark: {aliases: [note], ");
    project.edit("item.yaml", "    note:", "    remark:");
    let waiver =
        "waive: [{rule: field-renamed, path: remark, revision: 3, reason: Nobody reads it.}]";
    project.edit("item.yaml", "fields:", &format!("{waiver}\nfields:"));
    project.run(&["lock"]).exits(0);
    write("UPDATE brand SET name = 'Acme'");
    for (command, said) in
        [("install", "installed"), ("drain", "wrote 1 event\n"), ("verify", "no drift")]
    {
        project.run(&["db", command, "--database", url]).exits(0).says(said);
    }
}

fn upgrade_queued(engine: Engine) {
    let dialect = format!("{engine:?}").to_lowercase();
    let restored = || {
        let database = Database::fresh(engine);
        match &database.server {
            Some(server) => drop(server.run(dump(&dialect)).exits(0)),
            None => drop(database.session().run(&dump(&dialect))),
        }
        database
    };
    let (first, second) = (restored(), restored());
    upgrade(&dialect, &first.url, |sql| drop(first.session().run(sql)));
    upgrade_and_change(&dialect, &second.url, |sql| drop(second.session().run(sql)));
}

#[test]
fn sqlite() {
    upgrade_queued(Engine::Sqlite);
}

mod on_postgres {
    use super::*;

    fn restored() -> Postgres {
        let server = Postgres::fresh();
        server.psql(dump("postgres")).exits(0);
        server
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn it_upgrades() {
        let (first, second) = (restored(), restored());
        upgrade("postgres", &first.url, |sql| drop(first.psql(sql).exits(0)));
        upgrade_and_change("postgres", &second.url, |sql| drop(second.psql(sql).exits(0)));
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn an_upgrade_keeps_the_right_to_prune_and_forgets_quoted_values() {
        let (server, role) = (restored(), eventpact_tests::servers::fresh_name());
        let before = format!(
            "CREATE ROLE {role}; GRANT SELECT, DELETE ON eventpact.outbox TO {role};
             INSERT INTO eventpact.quarantine (contract, key, reason) VALUES
               ('item@1', '8', 'invalid input syntax for type integer: \"ann\"'), ('item@1', '9', 'must be at least 1 (min)')"
        );
        server.psql(before).exits(0);
        let project = project("postgres");
        let db = |command| project.run(&["db", command, "--database", &server.url]).exits(0);
        db("status").never_says("ann");
        db("install");
        db("status").never_says("ann").says("key 9: must be at least 1");
        let may = format!(
            "SELECT has_function_privilege('{role}', oid, 'EXECUTE') FROM pg_proc WHERE proname = 'erase'"
        );
        assert_eq!(server.psql(may).exits(0).text(), "t\n");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn an_upgraded_add_event_checks_its_op_and_keeps_its_grants() {
        let (server, role, project) =
            (restored(), eventpact_tests::servers::fresh_name(), project("postgres"));
        let grants = format!(
            "CREATE ROLE {role}; GRANT USAGE ON SCHEMA eventpact TO {role}; GRANT EXECUTE ON FUNCTION eventpact.add_event TO {role}"
        );
        server.psql(grants).exits(0);
        project.write(
            "note.yaml",
            "contract: note\nowner: catalog\ntopic: note\nkey: [id]\nfields: {id: int64}\n",
        );
        project.run(&["lock"]).exits(0);
        project.run(&["db", "install", "--database", &server.url]).exits(0);
        let add = |op: &str| {
            let payload = if op == "DELETE" { "NULL" } else { "'1'" };
            server.psql(format!(
                "SET ROLE {role}; SELECT eventpact.add_event('note@1', '1', '1', NULL, {payload}, NULL, '{op}', NULL)"
            ))
        };
        add("DELETE").exits(0);
        add("UPSERT").exits(3).says("cannot add this event of note@1: op must be");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn it_uninstalls_without_an_upgrade() {
        let server = restored();
        project("postgres").run(&["db", "uninstall", "--database", &server.url]).exits(0);
        assert_eq!(server.psql("SELECT to_regnamespace('eventpact')").exits(0).text(), "\n");
    }
}

mod on_mysql {
    #[test]
    #[ignore = "needs MySQL: tests/run mysql"]
    fn it_upgrades() {
        super::upgrade_queued(super::Engine::Mysql);
    }
}

mod on_mariadb {
    #[test]
    #[ignore = "needs MariaDB: tests/run mariadb"]
    fn it_upgrades() {
        super::upgrade_queued(super::Engine::Mariadb);
    }
}
