//! `init` on a live database, and the options that let its contract be installed with no edit.

use eventpact_tests::{Outcome, Scratch, eventpact};
use sqlx::{Connection, SqliteConnection};

fn with_sqlite() -> Scratch {
    let folder = Scratch::empty();
    let url = format!("sqlite:{}?mode=rwc", folder.path("shop.db").display());
    let tables = "CREATE TABLE brand (id integer PRIMARY KEY, name text NOT NULL);
        CREATE TABLE tag (id integer PRIMARY KEY); INSERT INTO brand VALUES (1, 'Acme')";
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut connection = SqliteConnection::connect(&url).await.unwrap();
        sqlx::raw_sql(tables).execute(&mut connection).await.unwrap();
    });
    folder
}

fn run(folder: &Scratch, url: &str, line: &str) -> Outcome {
    let mut command = eventpact();
    Outcome::of(
        command.current_dir(folder.root()).env("DATABASE_URL", url).args(line.split(' ')),
        b"",
    )
}

/// The events of the rows that exist.
fn first_events(folder: &Scratch, url: &str, table: &str) -> Outcome {
    run(folder, url, &format!("init --table {table} --active --no-registry")).exits(0);
    for line in ["lock", "db install", "db drain"] {
        run(folder, url, line).exits(0);
    }
    run(folder, url, "db tail --all").exits(0)
}

#[test]
fn the_url_gives_the_dialect_and_the_tables() {
    let folder = with_sqlite();
    first_events(&folder, "sqlite:shop.db", "brand").says(r#"{"id":1,"name":"Acme"}"#);
    run(&folder, "sqlite:shop.db", "db snapshot --check").exits(0);
}

#[test]
fn without_the_options_it_is_a_draft_in_avro() {
    let folder = with_sqlite();
    folder.run(&["init", "--database", " SQLite:shop.db", "--table", "brand"]).exits(0);
    let text = folder.read("contracts/brand.yaml");
    assert!(text.contains("status: draft") && !text.contains("format"), "{text}");
}

#[test]
fn the_variable_counts_only_where_nothing_else_names_the_tables() {
    let (folder, absent) = (Scratch::empty(), "sqlite:absent.db");
    run(&folder, absent, "init").exits(0);
    run(&folder, absent, "init --table brand").exits(0);
    run(&folder, absent, "-C other init --ddl contracts/schema.sql --table brand").exits(0);
    assert!(folder.read("other/eventpact.yaml").contains("dialect: postgres"));
    run(&folder, "", "init --table item --database sqlite:absent.db").exits(2).says("db snapshot");
}

#[test]
fn a_failure_leaves_nothing_behind_and_replaces_nothing() {
    let folder = with_sqlite();
    run(&folder, " ", "init --table brand").exits(2).says("DATABASE_URL");
    run(&folder, "sqlite:absent.db", "init --table brand").exits(2);
    run(&folder, "oracle://me:hunter2@/x", "init --table brand").exits(2).never_says("hunter2");
    run(&folder, "sqlite:shop.db", "init --table brnd").exits(2).says("did you mean");
    run(&folder, "", "init --database sqlite:shop.db").exits(2).says("`brand`, `tag`");
    assert!(!folder.path("contracts").exists() && !folder.path("absent.db").exists());
    folder.write("contracts/schema.sql", "-- mine");
    run(&folder, "sqlite:shop.db", "init --table brand").exits(2).says("--ddl");
    assert_eq!(folder.read("contracts/schema.sql"), "-- mine");
    assert!(!folder.path("contracts/eventpact.yaml").exists());
}

mod on_postgres {
    use super::*;
    use eventpact_tests::corpus;
    use eventpact_tests::servers::Postgres;

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn an_unreviewed_contract_refuses_no_write_and_shows_no_personal_data() {
        let (folder, database) = (Scratch::empty(), Postgres::fresh());
        let tables = "CREATE TABLE bill (id int PRIMARY KEY, total numeric(6, 2), email text);
            INSERT INTO bill VALUES (1, 5, 'someone@example.com')";
        database.psql(tables).exits(0);
        first_events(&folder, &database.url, "bill").says("5.00").never_says("someone");
        database.psql("UPDATE bill SET total = 'NaN'").exits(0);
        run(&folder, &database.url, "db status --check").exits(1).says("field total");
        assert!(!folder.read("contracts/eventpact.yaml").contains(&database.name));
    }

    #[test]
    #[ignore = "needs PostgreSQL and the corpus: tests/run postgres"]
    fn a_corpus_table_gives_its_events() {
        let (folder, database) = (Scratch::empty(), Postgres::fresh());
        for file in ["schema", "data"] {
            let script = corpus(&format!("ddl/chinook/{file}.postgres.sql"));
            let script = std::fs::read_to_string(script).unwrap();
            // The schema starts by creating a database of its own.
            database.psql(script.rsplit("\\c chinook;").next().unwrap()).exits(0);
        }
        first_events(&folder, &database.url, "album").says(r#""artist_name":"#);
        run(&folder, &database.url, "db verify").exits(0);
    }
}
