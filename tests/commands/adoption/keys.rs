//! `init` on every type of key and column. The contracts must pass `check`, and then publish the right keys.

use crate::stress::connection::{Connection, Engine};
use eventpact_tests::servers::{Mariadb, Mysql, Postgres};
use eventpact_tests::{Outcome, Scratch, corpus};
use serde_json::{Value, json};

/// A column's type, a value of it in SQL, and that value in the event's key as JSON.
type Case = (&'static str, &'static str, &'static str);

const UUID: &str = r#""00112233-4455-6677-8899-aabbccddeeff""#;
const POSTGRES: &[Case] = &[
    ("numeric(19, 0)", "9007199254740993", "9007199254740993"),
    ("numeric(30, 0)", "123456789012345678901234567890", r#""123456789012345678901234567890""#),
    ("numeric(6, 2)", "1.5", r#""1.50""#),
    ("numeric", "12", r#""12""#),
    ("boolean", "true", "1"),
    ("timestamptz", "'2024-01-15 13:00:00.25+01'", r#""2024-01-15T12:00:00.250Z""#),
    ("timestamp(0)", "'2024-01-15 12:00'", r#""2024-01-15T12:00:00""#),
    ("bytea", "'\\x00ff'", r#""00ff""#),
    ("time", "'12:30'", r#""12:30:00""#),
    ("real", "1.1", r#""1.1""#),
    ("inet", "'10.0.0.1'", r#""10.0.0.1/32""#),
    ("daterange", "'[2024-01-01,2024-02-01)'", r#""[2024-01-01,2024-02-01)""#),
    ("interval", "'90 minutes'", r#""PT1H30M""#),
    ("int[]", "'{1,2}'", r#""{1,2}""#),
    ("jsonb", "'[1]'", r#""[1]""#),
];
const MYSQL: &[Case] = &[
    ("bigint unsigned", "9007199254740993", "9007199254740993"),
    ("binary(16)", "x'00112233445566778899aabbccddeeff'", UUID),
    ("decimal(6, 2)", "1.5", r#""1.50""#),
    ("tinyint(1)", "2", "2"),
    ("datetime(3)", "'2024-01-15 12:00:00.25'", r#""2024-01-15T12:00:00.250""#),
    ("time", "'12:30'", r#""12:30:00""#),
    ("varbinary(8)", "x'00ff'", r#""00ff""#),
    ("year", "2024", "2024"),
    ("double", "1.1", r#""1.1""#),
    ("float", "1.1", r#""1.1""#),
    ("bit(8)", "5", r#""5""#),
    ("enum('a b', 'c')", "'a b'", r#""a b""#),
];
const SQLITE: &[Case] = &[
    ("", "7", r#""7""#),
    ("STRING", "'a'", r#""a""#),
    ("NUMERIC", "7", r#""7""#),
    ("REAL", "1.1", r#""1.1""#),
    ("BOOLEAN", "1", "1"),
    ("DATETIME", "'2024-01-15 12:00:00'", r#""2024-01-15T12:00:00""#),
    ("BLOB", "x'00112233445566778899aabbccddeeff'", UUID),
    ("UUID", "'00112233-4455-6677-8899-aabbccddeeff'", UUID),
];

fn init(folder: &Scratch, dialect: &str, table: &str) -> Outcome {
    match folder.path("contracts").exists() {
        true => folder.run(&["init", "--table", table]),
        false => {
            folder.run(&["init", "--ddl", "schema.sql", "--dialect", dialect, "--table", table])
        }
    }
}

fn with_schema(ddl: &str) -> Scratch {
    let folder = Scratch::empty();
    folder.write("schema.sql", ddl);
    folder
}

/// Types that the cases above lack, with `|` between them.
const OTHERS: [(&str, &[Case], &str); 4] = [
    (
        "postgres",
        POSTGRES,
        "smallint|serial|bigint|numeric(9)|numeric(3, -2)|numeric(2, 4)|numeric(60, 2)|float8|money|text|char(3)|citext|uuid|date|timetz|bit(3)|macaddr|ltree|mood|mood[]|text[][]|point|xml",
    ),
    (
        "mysql",
        MYSQL,
        "tinyint|int unsigned|mediumint|decimal(65, 30)|bit|char(36)|set('a')|enum('a', 'A_')|date|timestamp|json|geometry",
    ),
    ("mariadb", &[], "uuid|inet6|serial"),
    ("sqlite", SQLITE, "INTEGER|TEXT|DECIMAL(10, 2)|DATE|TIME|TIMESTAMPTZ|JSON|ANY"),
];

#[test]
fn every_type_can_be_a_key_a_reference_and_a_value() {
    for (dialect, cases, others) in OTHERS {
        let types = Vec::from_iter(cases.iter().map(|case| case.0).chain(others.split('|')));
        let mut ddl = String::from(if dialect == "postgres" {
            "CREATE TYPE mood AS ENUM ('ok', 'not ok');"
        } else {
            ""
        });
        let names = Vec::from_iter((0..types.len()).map(|n| format!("c{n}"))).join(", ");
        let columns = |types: &[&str]| {
            String::from_iter(types.iter().enumerate().map(|(n, ty)| format!("c{n} {ty}, ")))
        };
        ddl += &format!(
            "CREATE TABLE whole ({all} name text, PRIMARY KEY ({names}));
             CREATE TABLE whole_part ({all} n int, PRIMARY KEY ({names}, n), FOREIGN KEY ({names}) REFERENCES whole ({names}));",
            all = columns(&types)
        );
        let mut tables = vec!["whole".to_owned(), "whole_part".into()];
        for (n, some) in types.chunks(18).enumerate() {
            ddl += &format!("CREATE TABLE plain{n} ({} id int PRIMARY KEY);", columns(some));
            tables.push(format!("plain{n}"));
        }
        let folder = with_schema(&ddl);
        tables.iter().for_each(|table| _ = init(&folder, dialect, table).exits(0));
        folder.run(&["check"]).exits(0);
    }
}

#[test]
fn a_reference_has_its_keys_type_and_a_cast_that_can_fail_is_listed() {
    let folder = with_schema(
        "CREATE TABLE depot (id binary(16) PRIMARY KEY, name varchar(20));
         CREATE TABLE parcel (id bigint unsigned PRIMARY KEY, grams bigint unsigned NOT NULL, depot_id binary(16),
           parent_id bigint unsigned, FOREIGN KEY (depot_id) REFERENCES depot (id), FOREIGN KEY (parent_id) REFERENCES parcel (id));",
    );
    init(&folder, "mysql", "parcel")
        .exits(0)
        .says("in `parcel.id`, values that do not fit an `int64`");
    let parcel: Value = serde_saphyr::from_str(&folder.read("contracts/parcel.yaml")).unwrap();
    let fields = json!({
        "id": "int64", "grams": "decimal(20, 0)", "depot_id": "optional<uuid>", "parent_id": "optional<int64>", "depot_name": "optional<string>",
    });
    assert_eq!(parcel["fields"], fields);
}

#[test]
fn a_unique_key_stands_in_for_a_primary_key_that_is_missing_or_unfit() {
    let folder = with_schema(
        r#"CREATE TABLE link (note text UNIQUE, a int NOT NULL, b int NOT NULL, UNIQUE (a, b));
           CREATE TABLE login (token text PRIMARY KEY, serial int UNIQUE);
           CREATE TABLE twin ("Id" int, id int PRIMARY KEY);
           CREATE TABLE level (id real PRIMARY KEY, name text);
           CREATE TABLE tank (hash bytea PRIMARY KEY, n int NOT NULL UNIQUE, level_id real REFERENCES level);
           CREATE TABLE heap (n int);"#,
    );
    init(&folder, "postgres", "heap").exits(2).says("no primary or unique key");
    init(&folder, "postgres", "link").exits(0);
    init(&folder, "postgres", "login").exits(0).says("the rows without a value in `serial`");
    init(&folder, "postgres", "tank")
        .exits(0)
        .says("to `level`, whose key has a type that a mapping cannot");
    init(&folder, "postgres", "twin").exits(0);
    for (name, key) in
        [("link", json!(["a", "b"])), ("login", json!(["serial"])), ("twin", json!(["id2"]))]
    {
        let contract: Value =
            serde_saphyr::from_str(&folder.read(&format!("contracts/{name}.yaml"))).unwrap();
        assert_eq!(contract["key"], key);
    }
    folder.run(&["check"]).exits(0);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs the corpus")]
fn every_table_of_a_real_schema_fits_one_project() {
    let ddl = std::fs::read_to_string(corpus("ddl/sakila/schema.mysql.sql")).unwrap();
    let (folder, mut tables) = (with_schema(&ddl), 0);
    for rest in ddl.split("\nCREATE TABLE ").skip(1) {
        init(&folder, "mysql", rest.split([' ', '(']).next().unwrap()).exits(0);
        tables += 1;
    }
    folder.run(&["check"]).exits(0).says(&format!("{tables} contracts"));
    assert_eq!(tables, 16);
}

/// Makes a contract of each table, and installs them on JSON topics.
fn installed(
    dialect: &str,
    url: &str,
    sql: &mut Connection,
    ddl: &str,
    tables: &[String],
) -> Scratch {
    let folder = with_schema(ddl);
    for table in tables {
        init(&folder, dialect, table).exits(0);
        folder.edit(
            &format!("contracts/{table}.yaml"),
            "status: draft",
            "format: json\nframing: none",
        );
    }
    folder.run(&["lock"]).exits(0);
    sql.run(ddl);
    folder.run(&["db", "install", "--database", url]).exits(0);
    folder
}

fn events(folder: &Scratch, url: &str) -> Vec<Value> {
    folder.run(&["db", "drain", "--database", url]).exits(0);
    let lines = folder
        .run(&["db", "tail", "-n", "100", "--format", "json", "--database", url])
        .exits(0)
        .stdout;
    serde_json::Deserializer::from_slice(&lines).into_iter().map(Result::unwrap).collect()
}

fn each_key_is_published_and_deleted(engine: Engine, dialect: &str, url: &str, cases: &[Case]) {
    let each = |statement: fn(usize, &Case) -> String| {
        String::from_iter(cases.iter().enumerate().map(|(n, case)| statement(n, case)))
    };
    let ddl = each(|n, (ty, ..)| {
        format!("CREATE TABLE t{n} (id {ty} NOT NULL PRIMARY KEY, n int NOT NULL);")
    });
    let (mut sql, tables) =
        (Connection::open(engine, url), Vec::from_iter((0..cases.len()).map(|n| format!("t{n}"))));
    let folder = installed(dialect, url, &mut sql, &ddl, &tables);
    sql.run(&each(|n, (_, value, _)| format!("INSERT INTO t{n} VALUES ({value}, 1);")));
    folder.run(&["db", "drain", "--database", url]).exits(0);
    folder.run(&["db", "verify", "--database", url]).exits(0);
    folder.run(&["db", "backfill", "--database", url]).exits(0);
    sql.run(&each(|n, _| format!("DELETE FROM t{n};")));
    let events = events(&folder, url);
    for (n, (ty, _, key)) in cases.iter().enumerate() {
        let own = events.iter().filter(|event| event["contract"] == format!("t{n}@1"));
        let id: Value = serde_json::from_str(key).unwrap();
        assert_eq!(
            Vec::from_iter(own.map(|event| json!([event["key"], event["value"]]))),
            [json!([{"id": id}, {"id": id, "n": 1}]), json!([{"id": id}, null])],
            "{ty}"
        );
    }
}

#[test]
fn sqlite_publishes_each_key() {
    let folder = Scratch::with(&[("keys.db", "")]);
    let url = format!("sqlite:{}", folder.path("keys.db").display());
    each_key_is_published_and_deleted(Engine::Sqlite, "sqlite", &url, SQLITE);
}

mod on_postgres {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn each_key_is_published() {
        each_key_is_published_and_deleted(
            Engine::Postgres,
            "postgres",
            &Postgres::fresh().url,
            POSTGRES,
        );
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn money_is_published_as_a_decimal() {
        let server = Postgres::fresh();
        let mut sql = Connection::open(Engine::Postgres, &server.url);
        let ddl = "CREATE TABLE fee (id int PRIMARY KEY, amount money NOT NULL)";
        let folder = installed("postgres", &server.url, &mut sql, ddl, &["fee".into()]);
        sql.run(
            "INSERT INTO fee VALUES (1, 1234.5); INSERT INTO fee VALUES (2, -92233720368547758.08)",
        );
        let amounts =
            events(&folder, &server.url).into_iter().map(|event| event["value"]["amount"].clone());
        assert_eq!(Vec::from_iter(amounts), ["1234.50", "-92233720368547758.08"]);
    }
}

mod on_mysql {
    use super::*;

    #[test]
    #[ignore = "needs MySQL: tests/run mysql"]
    fn each_key_is_published() {
        each_key_is_published_and_deleted(Engine::Mysql, "mysql", &Mysql::fresh().url, MYSQL);
    }
}

mod on_mariadb {
    use super::*;

    #[test]
    #[ignore = "needs MariaDB: tests/run mariadb"]
    fn each_key_is_published() {
        let cases =
            [MYSQL, &[("inet6", "'::1'", r#""::1""#), ("point", "point(1, 2)", r#""POINT(1 2)""#)]]
                .concat();
        each_key_is_published_and_deleted(Engine::Mysql, "mariadb", &Mariadb::fresh().url, &cases);
    }
}
