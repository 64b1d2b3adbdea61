//! What mappings learn from the tables: types, look-ups, and why a name is missing.

use super::replay;
use eventpact_model::database::ColumnType;
use eventpact_model::database::ColumnType::*;
use eventpact_model::database::Dialect::{Mariadb, Mysql, Postgres, Sqlite};
use eventpact_model::diagnostic::Diagnostic;

fn text(max_length: Option<u32>, case_insensitive: bool) -> ColumnType {
    Text { max_length, padded: false, case_insensitive }
}

#[test]
fn types_resolve_to_what_they_hold() {
    let loose =
        "CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);";
    let domains = "CREATE DOMAIN a AS numeric(5, -2); CREATE DOMAIN b AS a;";
    let cases = [
        (Postgres, domains, "(c b[])", Array(Decimal(Some((5, -2))).into())),
        (Postgres, loose, "(c varchar(3) COLLATE ci)", text(Some(3), true)),
        (Postgres, "", "(c extensions.citext)", text(None, true)),
        (
            Postgres,
            "",
            "(c timestamp(3) with time zone)",
            Timestamp { instant: true, precision: 3 },
        ),
        (Postgres, "", "(c timetz)", Other),
        (Mysql, "", "(c mediumint unsigned)", Integer { bits: 24, signed: false }),
        (Mysql, "", "(c datetime)", Timestamp { instant: false, precision: 0 }),
        (Mysql, "", "(c varchar(3))", text(Some(3), true)),
        (Mysql, "", "(c text) COLLATE = utf8mb4_0900_as_cs", text(None, false)),
        (Mysql, "", "(c text CHARACTER SET latin1) COLLATE utf8mb4_bin", text(None, true)),
        (Mysql, "", "(c char(4) CHARACTER SET binary)", Bytes { fixed_length: Some(4) }),
        (Mysql, "", "(/*M! m int, */ /*!80000 c json */)", Json),
        (Mariadb, "", "(c longtext CHECK (json_valid(`c`)))", Json),
        (Sqlite, "", "(c varchar(3) COLLATE NOCASE)", text(None, true)),
        (Sqlite, "", "(c floating point)", Integer { bits: 64, signed: true }),
        (Sqlite, "", "(c)", Other),
    ];
    for (dialect, before, table, expected) in cases {
        let database = replay(dialect, &format!("{before} CREATE TABLE t {table}"));
        assert_eq!(database.tables[0].columns[0].ty, expected, "{table}");
    }
}

#[test]
fn foreign_keys_say_whether_they_change_the_child() {
    let script =
        "CREATE TABLE t (a int PRIMARY KEY REFERENCES t ON DELETE SET NULL (a) ON UPDATE RESTRICT)";
    let key = &replay(Postgres, script).tables[0].foreign_keys[0];
    assert_eq!((key.acts_on_delete, key.acts_on_update), (true, false));
}

#[test]
fn mysql_names_a_database_only_beside_another() {
    let names = |script| {
        replay(Mysql, script).tables.iter().map(|t| t.id().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(names("USE shop; CREATE TABLE a (b int); ALTER TABLE shop.a RENAME TO c;"), ["c"]);
    assert_eq!(
        names("USE shop; CREATE TABLE a (b int); CREATE TABLE old.a LIKE a;"),
        ["a", "old.a"]
    );
    assert_eq!(
        names("USE x; CREATE TABLE a (b int); USE y; CREATE TABLE a (b int);"),
        ["x.a", "y.a"]
    );
}

#[test]
fn a_search_path_that_only_the_connection_sets_is_inferred() {
    let script =
        "CREATE TABLE app.a (b int); CREATE TABLE app.gone (); CREATE UNIQUE INDEX i ON a (b);
        DROP INDEX i; DROP TABLE gone; DROP TABLE IF EXISTS a; ALTER TABLE a ADD c int;";
    let database = replay(Postgres, script);
    let [table] = &database.tables[..] else { panic!("{:?}", database.tables) };
    assert_eq!(
        (table.columns.len(), table.unique_keys.len(), database.unsupported.len()),
        (2, 0, 0)
    );
}

#[test]
fn names_follow_the_case_rules() {
    let names = ["\"Album\"", "item", "\"ITEM\"", "a.item", "a.solo", "a.twice", "b.twice"];
    let database = replay(Postgres, &names.map(|name| format!("CREATE TABLE {name} ();")).concat());
    for (schema, name, quoted, expected) in [
        (None, "album", false, Some("Album")),
        (None, "album", true, None),
        (None, "Item", false, Some("item")),
        (None, "ITEM", false, Some("ITEM")),
        (Some("A"), "item", false, Some("a.item")),
        (None, "solo", false, Some("a.solo")),
        (Some("public"), "solo", false, None),
        (None, "twice", false, None),
    ] {
        let found = database.table(schema, name, quoted).map(|table| table.id().to_string());
        assert_eq!(found.as_deref(), expected, "{name}");
    }
}

/// The lines pointed at, and the help.
fn told(error: Diagnostic) -> (Vec<usize>, String) {
    (error.related.iter().map(|(at, _)| at.line_and_column().0).collect(), error.help.unwrap())
}

#[test]
fn a_missing_column_is_traced_to_its_statement() {
    let cases = [
        (Postgres, "ALTER TABLE t RENAME gone TO b;\nALTER TABLE t RENAME b TO c;", 2, "now `c`"),
        (Postgres, "ALTER TABLE t RENAME gone TO b;\nALTER TABLE t DROP b;", 3, "keep it"),
        (
            Sqlite,
            "CREATE TABLE n (id int);\nDROP TABLE t;\nALTER TABLE n RENAME TO t;",
            3,
            "keep it",
        ),
    ];
    let made = [
        (
            Postgres,
            "DO $$ BEGIN ALTER TABLE t ADD made int; END $$;\nCALL other();",
            2,
            "schema dump",
        ),
        (
            Postgres,
            "CREATE FUNCTION f() RETURNS void AS 'ALTER TABLE t ADD made int';\nSELECT f();",
            3,
            "schema dump",
        ),
        (
            Mysql,
            "SET @s = 'ALTER TABLE t ADD made int'; PREPARE p FROM @s;\nEXECUTE p;\nCALL q();",
            3,
            "schema dump",
        ),
    ];
    for (column, cases) in [("gone", cases), ("made", made)] {
        for (dialect, script, line, help) in cases {
            let database =
                replay(dialect, &format!("CREATE TABLE t (id int, gone int);\n{script}"));
            let error = database.explain_missing_column(
                Diagnostic::error("", ""),
                &database.tables[0],
                column,
            );
            let (lines, said) = told(error);
            assert!(lines == [line] && said.contains(help), "{script}: {lines:?} {said}");
        }
    }
}

#[test]
fn a_missing_table_is_traced_to_its_statement() {
    let script = "CREATE TABLE old (); CREATE TABLE gone (); CREATE TABLE a.twice (); CREATE TABLE b.twice ();
        ALTER TABLE old RENAME TO new;
        DROP TABLE gone;
        CREATE VIEW seen AS SELECT 1;
        CRATE TABLE typo ();
        DO $$ BEGIN CREATE TABLE made (); END $$;";
    let database = replay(Postgres, script);
    for (name, expected, help) in [
        ("old", &[2][..], "now `new`"),
        ("gone", &[3], "keep it"),
        ("twice", &[], "`a.twice`, `b.twice`"),
        ("seen", &[], "a table that it reads"),
        ("typo", &[5], "correct that statement"),
        ("made", &[6], "schema dump"),
    ] {
        let (lines, said) =
            told(database.explain_missing_table(Diagnostic::error("", ""), None, name));
        assert!(lines == expected && said.contains(help), "{name}: {lines:?} {said}");
    }
}

#[test]
fn a_not_null_keeps_the_name_that_postgres_18_gave_it() {
    let start = "CREATE TABLE t (a int NOT NULL); ALTER TABLE t RENAME a TO b; ALTER TABLE t ADD a int NOT NULL;
        ALTER TABLE t RENAME TO u;";
    for (rest, freed) in [
        ("DROP CONSTRAINT t_a_not_null", "b"),
        ("DROP CONSTRAINT t_a_not_null1", "a"),
        ("RENAME CONSTRAINT t_a_not_null TO c; ALTER TABLE u DROP CONSTRAINT c", "b"),
    ] {
        let database = replay(Postgres, &format!("{start} ALTER TABLE u {rest};"));
        let nullable = database.tables[0].columns.iter().filter(|column| column.nullable);
        assert_eq!(nullable.map(|column| &column.name).collect::<Vec<_>>(), [freed], "{rest}");
    }
}
