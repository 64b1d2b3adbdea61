//! Windows, groups and other forms that the planner rewrites, beside the engine's own result for the same SQL.

use super::{case, ddl, write_at_once, writes};
use crate::stress::connection::{Connection, Drainer, Engine};
use eventpact_tests::Scratch;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Grouped by a column that is not unique, by a joined table's, and by a key.
const VIEWS: &str = "
    CREATE VIEW reply_total AS SELECT post_id AS id, count(*) AS replies, max(stars) AS stars FROM reply WHERE id > 2 GROUP BY post_id;
    CREATE VIEW tag_use AS SELECT pt.tag_id AS id, count(*) AS uses FROM post p JOIN post_tag pt ON pt.post_id = p.id GROUP BY 1 HAVING min(p.score) < 5;
    CREATE VIEW post_total AS SELECT p.id, p.title, count(r.id) AS replies, min(r.body) AS bodies FROM post p LEFT JOIN reply r ON r.post_id = p.id GROUP BY p.id;";

fn compare(dialect: &str, engine: Engine, url: &str) {
    let text = case("differential/lowered.txt");
    let lines = text.lines().filter(|line| match engine {
        Engine::Postgres => !line.starts_with(['#', '?']),
        Engine::Sqlite => !line.starts_with(['#', '!']),
        // MySQL lacks some of the syntax, and a derived table there cannot read the rows around it.
        Engine::Mysql => {
            !line.starts_with(['#', '!', '?'])
                && ["nulls ", "filter", ") d)"].iter().all(|it| !line.contains(it))
        }
    });
    let forms = Vec::from_iter(
        lines.map(|line| Vec::from_iter(line.trim_start_matches(['!', '?']).splitn(3, " | "))),
    );
    let project = crate::mappings::project(dialect, &(ddl(dialect) + VIEWS));
    project.edit(
        "eventpact.yaml",
        "database:",
        "defaults: {format: json, framing: none}\ndatabase:",
    );
    for (number, form) in forms.iter().enumerate() {
        let (name, source) =
            (format!("c{number}"), json!({"table": form[0], "select": {"f": form[2]}}));
        let contract = json!({"contract": name, "owner": "catalog", "topic": name, "key": ["id"], "fields": {"id": "int64", "f": form[1]}, "source": source});
        project.write(&format!("{name}.yaml"), format!("{contract:#}"));
    }
    let mut database = Connection::open(engine, url);
    database.run(&(ddl(dialect) + VIEWS + &writes::first_rows(&mut fastrand::Rng::with_seed(1))));
    project.run(&["lock"]).exits(0);
    project.run(&["db", "install", "--database", url]).exits(0);
    let (events, as_json) = match engine {
        Engine::Postgres => (
            "convert_from(event_key, 'UTF8'), convert_from(payload, 'UTF8') FROM eventpact.outbox",
            "to_jsonb(@)",
        ),
        Engine::Sqlite => ("event_key, payload FROM eventpact_outbox", "json_quote(@)"),
        Engine::Mysql => {
            ("event_key, payload FROM eventpact_outbox", "json_extract(json_array(@), '$[0]')")
        }
    };
    for seed in 0..4 {
        write_at_once(engine, url, seed);
        Drainer::open(engine, url).drain(1000).unwrap();
        for (number, form) in forms.iter().enumerate() {
            let mut sent = BTreeMap::new();
            for row in database
                .rows(&format!("SELECT {events} o WHERE topic = 'c{number}' ORDER BY o.position"))
            {
                match serde_json::from_str::<Value>(&row[1]) {
                    Ok(event) => sent.insert(row[0].clone(), event["f"].clone()),
                    Err(_) => sent.remove(&row[0]),
                };
            }
            // SQLite's JSON becomes text when it leaves a subquery.
            let is_json = engine == Engine::Sqlite && form[1].starts_with(['l', 'm']);
            let as_json = if is_json { "json(@)" } else { as_json };
            let rows = database.rows(&format!(
                "SELECT id, coalesce({}, 'null') FROM {}",
                as_json.replace('@', form[2]),
                form[0]
            ));
            let expected =
                rows.iter().map(|row| (row[0].clone(), serde_json::from_str(&row[1]).unwrap()));
            assert_eq!(sent, BTreeMap::from_iter(expected), "{}", form[2]);
            assert!(sent.len() > 1);
        }
    }
    project.run(&["db", "verify", "--database", url]).exits(0);
}

#[test]
fn on_sqlite() {
    let folder = Scratch::empty();
    compare(
        "sqlite",
        Engine::Sqlite,
        &format!("sqlite:{}?mode=rwc", folder.path("a.db").display()),
    );
}

mod on_all_engines {
    use super::{Engine, compare};
    use eventpact_tests::servers::{Mariadb, Mysql, Postgres};

    #[test]
    #[ignore = "needs PostgreSQL, MySQL and MariaDB: tests/run engines"]
    fn postgres() {
        compare("postgres", Engine::Postgres, &Postgres::fresh().url);
    }

    #[test]
    #[ignore = "needs PostgreSQL, MySQL and MariaDB: tests/run engines"]
    fn mysql() {
        compare("mysql", Engine::Mysql, &Mysql::fresh().url);
    }

    #[test]
    #[ignore = "needs PostgreSQL, MySQL and MariaDB: tests/run engines"]
    fn mariadb() {
        compare("mariadb", Engine::Mysql, &Mariadb::fresh().url);
    }
}
