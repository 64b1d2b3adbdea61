//! Takes an empty database, and returns it with a small shop's tables and a project of two contracts over them.

use super::connection::{Connection, Drainer, Engine};
use eventpact_tests::servers::{Mysql, Postgres};
use eventpact_tests::{Outcome, Scratch, eventpact};
use std::process::Command;

pub enum Database {
    Postgres(Postgres),
    Mysql(Mysql),
    Sqlite(Scratch),
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = Scratch::empty();
        folder.write("store.db", "");
        Self::Sqlite(folder)
    }
}

/// The command line in a project's folder. `EVENTPACT_STRESS_PROGRAM` names another build to judge.
pub fn program(project: &Scratch) -> Command {
    let mut command =
        std::env::var_os("EVENTPACT_STRESS_PROGRAM").map_or_else(eventpact, Command::new);
    command.current_dir(project.root());
    command
}

pub struct Store {
    pub database: Database,
    pub engine: Engine,
    pub dialect: &'static str,
    /// Its `capture` and `cleanup`.
    pub settings: String,
    pub url: String,
    /// They differ in how a filter is spelled, so to install one over the other is an upgrade that changes no event.
    pub projects: [Scratch; 2],
}

impl Store {
    /// The outbox is not installed yet.
    pub fn new(database: Database, capture: &str, cleanup: &str) -> Self {
        Self::in_namespace(database, capture, cleanup, "com.example")
    }

    /// A slot is named after the namespace, and its name holds for the whole server.
    pub fn in_namespace(database: Database, capture: &str, cleanup: &str, namespace: &str) -> Self {
        let (engine, dialect, url) = match &database {
            Database::Postgres(server) => (Engine::Postgres, "postgres", server.url.clone()),
            Database::Mysql(server) => (Engine::Mysql, server.dialect, server.url.clone()),
            Database::Sqlite(folder) => (
                Engine::Sqlite,
                "sqlite",
                format!("sqlite://{}", folder.path("store.db").display()),
            ),
        };
        let settings = format!(
            "{}defaults: {{format: json, framing: none}}\n\
             database: {{dialect: {dialect}, ddl: [schema.sql], outbox: {{cleanup: {cleanup}}}}}\n",
            Scratch::SETTINGS.replace("com.example", namespace)
        );
        let projects = ["item.price > 0", "item.price >= 1"].map(|filter| {
            let capturing = |contract: &str| format!("{contract}  capture: {capture}\n");
            let project = Scratch::with(&[
                ("eventpact.yaml", &settings),
                ("schema.sql", include_str!("schema.sql")),
                ("item.yaml", &capturing(include_str!("item.yaml"))),
                ("orders.yaml", &capturing(include_str!("orders.yaml"))),
            ]);
            project.edit("item.yaml", "item.price > 0", filter);
            Outcome::of(program(&project).arg("lock"), b"").exits(0);
            project
        });
        let settings = format!("{capture}, {cleanup}");
        let store = Self { database, engine, dialect, settings, url, projects };
        store.create_tables();
        store
    }

    fn create_tables(&self) {
        let mut connection = self.connect();
        if self.engine == Engine::Sqlite {
            connection.run("PRAGMA journal_mode = WAL");
        }
        connection.run(include_str!("schema.sql"));
        connection.run(include_str!("rows.sql"));
    }

    /// Each contract, with a query of its keys and states that was written by hand.
    pub fn documents(&self) -> [(&'static str, String); 2] {
        let [object, array, json] = match self.engine {
            Engine::Postgres => ["json_build_object(", "json_agg(", "to_json("],
            Engine::Mysql => ["json_object(", "json_arrayagg(", "json_merge_preserve('[]', "],
            Engine::Sqlite => ["json_object(", "json_group_array(", "json("],
        };
        let spell = |sql: &str| {
            sql.replace("to_object(", object).replace("to_array(", array).replace("as_json(", json)
        };
        [("item", spell(include_str!("item.sql"))), ("orders", spell(include_str!("orders.sql")))]
    }

    pub fn connect(&self) -> Connection {
        Connection::open(self.engine, &self.url)
    }

    pub fn drainer(&self) -> Drainer {
        Drainer::open(self.engine, &self.url)
    }

    /// One of the outbox's tables.
    pub fn table(&self, name: &str) -> String {
        format!("eventpact{}{name}", if self.engine == Engine::Postgres { '.' } else { '_' })
    }

    /// `eventpact db`, in one of the two projects.
    pub fn command(&self, project: usize, arguments: &[&str]) -> Command {
        let mut command = program(&self.projects[project]);
        command.env("DATABASE_URL", &self.url).arg("db").args(arguments);
        command
    }

    #[track_caller]
    pub fn db(&self, project: usize, arguments: &[&str]) {
        Outcome::of(&mut self.command(project, arguments), b"").exits(0);
    }
}
