//! Which tables an unsupported statement reaches.

use super::replay;
use eventpact_model::database::Dialect::{Mysql, Postgres, Sqlite};

const BASE: &str = "CREATE TABLE item (id int PRIMARY KEY);\nCREATE TABLE brand (id int);\n";

#[test]
fn an_unsupported_statement_reaches_the_tables_that_it_may_touch() {
    let cases = [
        (Postgres, "ALTER TABLE item FROB id;", "item", "found `FROB`"),
        (
            Postgres,
            "ALTER TABLE item FROB; ALTER TABLE item RENAME TO ware;",
            "ware",
            "found `FROB`",
        ),
        (
            Postgres,
            "ALTER TABLE item FROB; CREATE TABLE twin (LIKE item);",
            "item twin",
            "found `FROB`",
        ),
        (Postgres, "ALTR TABLE item DROP id;", "item", "expected a statement"),
        (Postgres, "DROP TABEL item;", "item", "found `TABEL`"),
        (Postgres, "ALTER TABLE item ADD a int b text;", "item", "found `b`"),
        (Postgres, "ALTER TABLE item ADD a NOT NULL;", "item", "expected a type"),
        (Postgres, "ALTER TABLE item ADD id int;", "item", "column `id` already exists"),
        (Postgres, "ALTER TABLE item RENAME absent TO b;", "item", "no column `absent`"),
        (
            Postgres,
            "ALTER TABLE item DROP CONSTRAINT absent;",
            "item",
            "no constraint or index `absent`",
        ),
        (Postgres, "ALTER TABLE auth.item ADD brand int;", "", "no table `auth.item`"),
        (Postgres, "ALTER TABLE late ADD a int; CREATE TABLE late ();", "late", "no table `late`"),
        (Postgres, "ALTER TABLE item INHERIT item;", "item", "inherit from itself"),
        (Postgres, "CREATE TABLE item (id int);", "item", "table `item` already exists"),
        (Postgres, "CREATE TABLE `odd` (id int);", "", "MySQL's"),
        (Postgres, "CREATE TABLE total AS SELECT * FROM totals();", "total", "from a query"),
        (Postgres, "SELECT * INTO total FROM totals();", "total", "from a query"),
        (
            Postgres,
            "CREATE TABLE ${schema}.a (id int DEFAULT ${n}); ALTER TABLE ${schema}.a ADD b int;",
            "a",
            "placeholder in `${schema}`",
        ),
        (
            Postgres,
            "GRANT ALL ON brand TO x\nALTER TABLE item DROP id;",
            "brand item",
            "`;` is missing",
        ),
        (
            Postgres,
            "CREATE TYPE e AS ENUM ('a'); ALTER TABLE item ADD e e; ALTER TYPE e DROP VALUE 'a';",
            "item",
            "found `DROP`",
        ),
        (
            Postgres,
            "CREATE TYPE e AS ENUM ('a'); ALTER TABLE item ADD e e; DELETE FROM pg_enum WHERE enumtypid = 'e'::regtype;",
            "item",
            "system catalog",
        ),
        (Postgres, "INSERT INTO x VALUES ('open);", "brand item", "quote in it is never closed"),
        (Postgres, "/* open", "brand item", "comment in it is never closed"),
        (Postgres, "COPY x FROM stdin;\n1", "brand item", "`COPY` in it is never closed"),
        (Postgres, "\\ir more.sql", "brand item", "runs another file"),
        (Postgres, "BEGIN; ALTER TABLE item ADD a int; ROLLBACK;", "brand item", "rolls back"),
        (Mysql, "ALTER TABLE item ADD a jsonb;", "item", "expected a type"),
        (Mysql, "source more.sql;", "brand item", "runs another file"),
        (
            Sqlite,
            "UPDATE sqlite_master SET sql = '' WHERE name = 'item';",
            "item",
            "system catalog",
        ),
        (
            Sqlite,
            "CREATE TRIGGER t AFTER INSERT ON x BEGIN SELECT 1;",
            "brand item",
            "never closed",
        ),
    ];
    for (dialect, script, reached, cause) in cases {
        let database = replay(dialect, &format!("{BASE}{script}"));
        let affected =
            database.tables.iter().filter(|table| database.unsupported_on(table).next().is_some());
        assert_eq!(
            affected.map(|table| table.name.as_str()).collect::<Vec<_>>().join(" "),
            reached,
            "{script}"
        );
        let [unread] = &database.unsupported[..] else {
            panic!("{script}: {:?}", database.unsupported)
        };
        assert!(unread.cause.contains(cause), "{script}: {}", unread.cause);
        assert_eq!(unread.at.line_and_column().0, 3, "{script}");
    }
}

#[test]
fn what_leaves_no_table_in_question_is_not_reported() {
    let cases = [
        (Postgres, "CREATE TABLE scratch AS SELECT 1; DROP TABLE scratch;"),
        (
            Postgres,
            "CREATE TABLE ${flyway:defaultSchema}.a (b text DEFAULT '${x}'); GRANT ALL ON a TO ${role};",
        ),
        (Postgres, "BEGIN; DELETE FROM item; ROLLBACK; ALTER PUBLICATION p DROP TABLE item;"),
        (Postgres, "CALL drop_key(); ALTER TABLE item ADD PRIMARY KEY (id);"),
        (Postgres, "CALL add_column(); ALTER TABLE item ALTER added SET NOT NULL;"),
        (
            Postgres,
            "ALTER TABLE ONLY public.later DROP CONSTRAINT later_pkey; DROP TABLE public.later;",
        ),
        (Postgres, "SET standard_conforming_strings = off; INSERT INTO item VALUES ('\\'');"),
        (
            Mysql,
            "CREATE PROCEDURE p() BEGIN l: LOOP BEGIN END; END LOOP; DROP TABLE item; END; ALTER TABLE item ADD a int;",
        ),
        (
            Mysql,
            "ALTER TABLE item ADD PARTITION (PARTITION p VALUES LESS THAN (5)); ALTER TABLE item ORDER BY id, id;",
        ),
        (Sqlite, ".mode csv\nCREATE VIRTUAL TABLE words USING fts5(a); DROP TABLE words;"),
    ];
    for (dialect, script) in cases {
        let database = replay(dialect, &format!("{BASE}{script}"));
        assert!(database.unsupported.is_empty(), "{script}: {:?}", database.unsupported);
        assert!(database.table(None, "item", false).is_some(), "{script}");
    }
}

#[test]
fn input_that_is_not_ddl_is_given_up_on() {
    let database = replay(Postgres, &"nonsense;\n".repeat(5000));
    assert_eq!(database.unsupported.len(), 1001);
    assert!(database.unsupported[1000].tables.is_none());
}
