//! The gate on `examples/move-a-column`, which moves `price` out of the shop's `item`.

use eventpact_tests::{Outcome, Scratch, files_below, repository};

pub fn example(path: &str) -> String {
    std::fs::read_to_string(repository("examples/move-a-column").join(path)).unwrap()
}

pub fn shop() -> Scratch {
    Scratch::copy_of(&repository("contracts"))
}

fn with_migration() -> Scratch {
    let shop = shop();
    shop.overlay(&repository("examples/move-a-column/migrations"), "migrations");
    shop.edit("eventpact.yaml", "ddl: [schema.sql]", "ddl: [schema.sql, migrations]");
    shop
}

pub fn with_mapping() -> Scratch {
    let shop = with_migration();
    shop.write("item.yaml", example("item.yaml"));
    shop
}

pub fn generated(project: &Scratch) -> Scratch {
    let out = Scratch::empty();
    project.run(&["generate", "--out", out.root().to_str().unwrap()]).exits(0);
    out
}

fn check(project: &Scratch, server: &str) -> Outcome {
    let base = repository("contracts");
    project.run(&["check", "--against", base.to_str().unwrap(), "--scratch", server])
}

#[test]
fn the_migration_alone_fails_at_both_files() {
    let report = check(&with_migration(), "none").exits(1);
    report.says("item.yaml:13:3").says("migrations/002_drop.sql:4:1");
}

#[test]
fn the_new_mapping_needs_a_rehearsal() {
    check(&with_mapping(), "none").exits(1).says("error[not-rehearsed]");
}

mod on_postgres {
    use super::*;
    use eventpact_tests::servers::provided;

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn the_finished_example_is_rehearsed_and_equal() {
        check(&with_mapping(), &provided("POSTGRES")).exits(0).says("notice[rehearsed]");
    }

    #[test]
    #[ignore = "needs PostgreSQL: tests/run postgres"]
    fn the_shops_own_tests_pass_before_the_move() {
        shop().run(&["test", "--scratch", &provided("POSTGRES")]).exits(0).says("3 passed");
    }
}

#[test]
fn only_the_sql_changes() {
    let (before, after) = (generated(&shop()), generated(&with_mapping()));
    assert_ne!(before.read("sql/install.sql"), after.read("sql/install.sql"));
    for folder in ["avro", "jsonschema", "proto", "rust"] {
        let contents = |out: &Scratch| -> Vec<_> {
            let read = |file| (std::fs::read(out.path(folder).join(&file)).unwrap(), file);
            files_below(&out.path(folder)).into_iter().map(read).collect()
        };
        assert!(!contents(&before).is_empty() && contents(&before) == contents(&after), "{folder}");
    }
}
