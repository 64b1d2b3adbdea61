//! Made-up rows for schemas that others wrote.

use super::{server, settings};
use eventpact_model::diagnostic::Diagnostics;
use eventpact_project::{Disk, Needs, Project};
use eventpact_rehearsal::Source;
use eventpact_tests::{Scratch, corpus};

fn fills(dialect: &str, schemas: &[&str]) {
    for schema in schemas {
        let file = format!("ddl/{schema}/schema.{}.sql", dialect.replace("mariadb", "mysql"));
        let scratch = Scratch::with(&[("eventpact.yaml", &settings(dialect, "schema.sql"))]);
        scratch.write("schema.sql", std::fs::read(corpus(&file)).unwrap());
        let project =
            Project::load(&Disk::new(scratch.root()), Needs::Tables, &mut Diagnostics::default());
        let tables =
            eventpact_rehearsal::fill(&project.unwrap(), Source::Url(&server(dialect))).unwrap();
        let empty = Vec::from_iter(tables.iter().filter(|(_, rows)| rows.is_err()));
        println!(
            "{schema} on {dialect}: {} of {} tables have rows",
            tables.len() - empty.len(),
            tables.len()
        );
        assert!(tables.len() > 10 && empty.len() * 20 < tables.len(), "{schema}: {empty:#?}");
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs the corpus")]
fn the_tables_are_filled_on_sqlite() {
    fills("sqlite", &["chinook", "sakila"]);
}

mod on_postgres {
    #[test]
    #[ignore = "needs PostgreSQL and the corpus: tests/run postgres"]
    fn the_tables_are_filled() {
        super::fills("postgres", &["chinook", "sakila"]);
    }

    #[test]
    #[ignore = "needs PostgreSQL 18 and the corpus: tests/run postgres-newest"]
    fn pagila_is_filled_on_version_18() {
        super::fills("postgres", &["pagila"]);
    }
}

mod on_mysql {
    #[test]
    #[ignore = "needs MySQL and the corpus: tests/run mysql"]
    fn the_tables_are_filled() {
        super::fills("mysql", &["chinook", "sakila"]);
    }
}

mod on_mariadb {
    #[test]
    #[ignore = "needs MariaDB and the corpus: tests/run mariadb"]
    fn the_tables_are_filled() {
        super::fills("mariadb", &["chinook", "sakila"]);
    }
}
