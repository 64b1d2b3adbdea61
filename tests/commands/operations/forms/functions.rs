//! A function is replaced, dropped and made again under an installed outbox.

use super::{Database, Postgres, Site, messages};

const FOLD: &str = "CREATE OR REPLACE FUNCTION fold(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN lower($1); END $$;";
const SLUG: &str = "CREATE FUNCTION slug(name text, ending text DEFAULT '!') RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT fold(name) || ending $$;";
const MEMBER: &str =
    "contract: member\nowner: catalog\ntopic: member\nkey: [id]\nfields: {id: int32, slug: string}
source: {table: member, select: {id: 'cast(id as int32)', slug: slug(name)}}\n";

mod on_postgres {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn events_follow_a_function() {
        let mut site = Site::new(Database::Postgres(Postgres::fresh()), "commit");
        site.run(&format!("{FOLD}{SLUG} DELETE FROM member WHERE id = 2"));
        site.project.write("acted.yaml", MEMBER);
        std::fs::remove_dir_all(site.project.path("lock")).unwrap();
        site.project.edit("eventpact.yaml", "[migrations]", "[schema.sql]");
        site.db("snapshot").exits(0);
        site.project.run(&["lock"]).exits(0);
        site.db("install").exits(0);
        let event = |slug: &str| [format!(r#"1 {{"id":1,"slug":"{slug}!"}}"#)];
        assert_eq!(messages(&mut site), event("ann"));

        site.run(FOLD);
        site.db("status --check").exits(0);
        let base = eventpact_tests::Scratch::copy_of(site.project.root());
        site.run(&FOLD.replace("lower", "upper"));
        site.db("status --check").exits(1).says("run `eventpact db drain`");
        assert_eq!(messages(&mut site), event("ANN"));
        site.db("status --check").exits(0);

        site.db("snapshot").exits(0);
        let against = ["check", "--against", base.root().to_str().unwrap(), "--scratch", "none"];
        site.project.run(&against).exits(1).says("[not-rehearsed]").says("`database.migrate`");
        site.db("install").exits(0);

        site.run("DROP FUNCTION slug");
        site.run("UPDATE member SET name = 'Amy'");
        site.db("status --check").exits(1).says("the function public.slug does not exist");
        site.run(SLUG);
        assert_eq!(messages(&mut site), event("AMY"));
        site.db("status --check").exits(0);
        site.db("verify").exits(0);
    }
}
