//! Each way in which a publication makes the application's UPDATEs fail. An install brings about none, and a drain ends
//! one that a migration has brought about.

mod on_postgres {
    use crate::stress::store::{Database, Store, program};
    use eventpact_tests::Outcome;
    use eventpact_tests::servers::{Postgres, fresh_name};

    /// `order_line` has no identity that holds its order.
    const NARROW: &str =
        "ALTER TABLE order_line DROP CONSTRAINT order_line_pkey, ADD id serial PRIMARY KEY";
    const INDEX: &str = "CREATE UNIQUE INDEX line ON order_line (id, order_id); ALTER TABLE order_line REPLICA IDENTITY USING INDEX line";
    const LIST: &str = "CREATE PUBLICATION theirs FOR TABLE order_line (id, order_id)";

    struct Site(Store);

    impl Site {
        fn new(before: &str) -> Self {
            let store = Store::in_namespace(
                Database::Postgres(Postgres::fresh()),
                "log",
                "keep",
                &fresh_name(),
            );
            store.connect().run(before);
            Self(store)
        }

        fn db(&self, words: &str) -> Outcome {
            Outcome::of(
                program(&self.0.projects[0])
                    .env("DATABASE_URL", &self.0.url)
                    .arg("db")
                    .args(words.split(' ')),
                b"",
            )
        }

        fn installed(before: &str) -> Self {
            let site = Self::new(before);
            site.db("install").exits(0);
            site.db("drain").exits(0);
            assert!(site.can_write());
            site
        }

        fn run(&self, sql: &str) {
            self.0.connect().run(sql);
        }

        fn can_write(&self) -> bool {
            self.0.connect().execute("UPDATE order_line SET quantity = quantity; DELETE FROM order_line WHERE n = 99").is_ok()
        }

        /// Its letter in `pg_class`, and whether it is in our publication.
        fn identity(&self, table: &str) -> (String, bool) {
            let sql = format!(
                "SELECT relreplident, relname IN (SELECT tablename FROM pg_publication_tables WHERE pubname LIKE 'log%')
                 FROM pg_class WHERE relname = '{table}'"
            );
            let mut row = self.0.connect().rows(&sql).remove(0);
            (row.remove(0), row[0] == "t")
        }
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn an_install_keeps_an_identity_that_suffices_and_widens_any_other() {
        for (before, expected) in [
            (String::new(), "d"),
            (format!("{NARROW}; {INDEX}; {LIST}"), "i"),
            (NARROW.into(), "f"),
            ("ALTER TABLE order_line DROP CONSTRAINT order_line_pkey".into(), "f"),
            ("ALTER TABLE order_line DROP CONSTRAINT order_line_pkey, ADD PRIMARY KEY (order_id, n) DEFERRABLE".into(), "f"),
            ("ALTER TABLE order_line DROP CONSTRAINT order_line_pkey, ADD id serial, ADD PRIMARY KEY (id) INCLUDE (order_id)".into(), "f"),
            ("ALTER TABLE order_line REPLICA IDENTITY NOTHING".into(), "f"),
        ] {
            let site = Site::installed(&before);
            assert_eq!(site.identity("order_line"), (expected.into(), true), "{before}");
            site.db("uninstall").exits(0);
            assert!(!site.identity("order_line").1 && site.can_write());
        }
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn an_install_refuses_where_full_would_make_writes_fail() {
        for (before, step) in [
            (format!("{NARROW}; {LIST}"), "REPLICA IDENTITY USING INDEX"),
            ("ALTER TABLE order_line SET UNLOGGED".into(), "SET LOGGED"),
        ] {
            let site = Site::new(&before);
            site.db("install").exits(2).says(step);
            assert_eq!(site.identity("order_line"), ("d".into(), false));
            assert!(site.can_write());
        }
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_drain_gives_back_an_identity_that_a_migration_has_taken() {
        for (before, migration) in [
            (String::new(), "ALTER TABLE order_line DROP CONSTRAINT order_line_pkey"),
            (String::new(), "ALTER TABLE order_line REPLICA IDENTITY NOTHING"),
            (format!("{NARROW}; {INDEX}"), "DROP INDEX line"),
        ] {
            let site = Site::installed(&before);
            site.run(migration);
            assert!(!site.can_write(), "{migration}");
            site.db("status --check").exits(1).says("the replica identity of public.order_line");
            site.db("drain").exits(0);
            assert!(site.can_write());
            assert_eq!(site.identity("order_line"), ("f".into(), true));
            site.db("status").never_says("replica identity");
        }
    }

    fn gives_way_to(migration: &str) {
        let site = Site::installed(NARROW);
        site.run(migration);
        assert!(!site.can_write());
        site.db("drain").exits(0);
        assert!(site.can_write());
        site.db("status --check")
            .exits(1)
            .says("changes to orders@1 are not published")
            .says("USING INDEX");
        site.run(&format!("UPDATE order_line SET quantity = 1 WHERE n = 2; {INDEX}"));
        site.db("drain").exits(0).says("wrote 1 event");
        assert_eq!(site.identity("order_line"), ("i".into(), true));
        assert!(site.can_write());
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn full_gives_way_to_a_column_list() {
        gives_way_to(LIST);
    }

    #[test]
    #[ignore = "needs PostgreSQL 18: tests/run postgres-newest"]
    fn full_bears_a_stored_column_and_gives_way_to_a_virtual_one_on_version_18() {
        Site::installed(&format!("{NARROW}, ADD twice int GENERATED ALWAYS AS (n * 2) STORED"));
        gives_way_to("ALTER TABLE order_line ADD twice int GENERATED ALWAYS AS (n * 2) VIRTUAL");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn a_new_partition_can_be_written_before_it_has_an_identity() {
        let site = Site::installed(
            "DROP TABLE order_line; CREATE TABLE order_line (order_id int NOT NULL, n int NOT NULL, item_id bigint NOT NULL,
               quantity int NOT NULL) PARTITION BY LIST (n); CREATE TABLE first PARTITION OF order_line FOR VALUES IN (1)",
        );
        site.run("CREATE TABLE rest PARTITION OF order_line DEFAULT; INSERT INTO order_line VALUES (1, 2, 1, 3)");
        assert!(site.can_write());
        site.db("status --check").exits(1).says("public.rest");
        site.db("drain").exits(0).says("wrote 1 event");
        assert_eq!(
            ["first", "rest"].map(|table| site.identity(table)),
            [("f".into(), true), ("f".into(), true)]
        );
        site.run("ALTER TABLE order_line DETACH PARTITION rest");
        site.db("drain").exits(0).says("wrote 1 event");
        assert!(!site.identity("rest").1);
    }
}
