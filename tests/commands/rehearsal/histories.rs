//! Which statements are new, when files are edited, moved, squashed or only dumped.

use super::{Change, settings};

const TABLES: &str = "migrations/001_tables.sql";
const HALVE: &str = "UPDATE item SET cents = cents / 2;\n";

fn of_dump(dialect: &'static str) -> Change {
    let change = Change::of_shop(dialect);
    change.merged("eventpact.yaml", &settings(dialect, TABLES));
    change
}

#[test]
fn events_that_stop_are_a_difference() {
    for (from, to) in
        [("  table: item", "  capture: manual\n  table: item"), ("source:", "x-source:")]
    {
        let change = Change::of_shop("postgres");
        change
            .edit(from, to)
            .check_on("none", &[])
            .exits(1)
            .says("error[data-changed]")
            .says("no longer become events")
            .says("affects: finder");
    }
}

#[test]
fn without_a_server_the_gate_says_how_to_get_one() {
    let change = Change::of_shop("postgres");
    let report =
        change.migration(HALVE).check_on("none", &[]).exits(1).says("error[not-rehearsed]");
    report
        .says("003_change.sql:1:1")
        .says("EVENTPACT_SCRATCH_URL")
        .says("affects: pricing")
        .never_says("affects: finder");
    change
        .check_on("mysql://someone:hunter2@127.0.0.1:1", &[])
        .exits(1)
        .says("dialect: postgres")
        .never_says("hunter2");
    change.branch.run(&["check"]).exits(0);
}

#[test]
fn a_dump_has_no_migration_to_run() {
    let change = of_dump("sqlite");
    change.branch.edit(TABLES, "    note  ", "    weight integer,\n    note  ");
    change.branch.edit(TABLES, "varchar(100)", "varchar(300)");
    change.check().exits(0).never_says("rehearsed");
    change.edit("item.price", "item.cost").check().exits(1).says("error[data-changed]");
    change.edit("item.cost", "item.price").branch.edit(TABLES, "    colour  ", "    shade   ");
    change
        .edit("item.colour", "item.shade")
        .check()
        .exits(1)
        .says("error[not-rehearsed]")
        .says("changes `item.shade`, and no new migration");
}

#[test]
fn statements_at_the_end_of_a_listed_file_are_new() {
    let change = of_dump("sqlite");
    change.branch.write(TABLES, change.base.read(TABLES) + HALVE);
    change.check().exits(1).says("error[data-changed]");
}

#[test]
fn a_migration_that_is_edited_after_its_merge_is_not_new() {
    let change = Change::of_shop("sqlite");
    change.merged("migrations/002_merged.sql", HALVE).check().exits(0);
    change.branch.write(
        "migrations/002_merged.sql",
        "-- Halves.\r\nupdate item\r\n  set cents = cents / 2;\r\n",
    );
    change.check().exits(0).never_says("rehearsed");
    change.branch.write("migrations/002_merged.sql", HALVE.repeat(2));
    change.check().exits(1).says("already merged").says("002_merged.sql:2:1");

    // The copy that ran is the wrong one.
    let expand = "ALTER TABLE item ADD COLUMN amount decimal(10, 2) NOT NULL DEFAULT 0;\n";
    change.merged("migrations/002_merged.sql", expand).edit("item.price", "item.amount");
    change
        .branch
        .write("migrations/002_merged.sql", format!("{expand}UPDATE item SET amount = price;"));
    change.check().exits(1).never_says("notice[rehearsed]");
}

#[test]
fn files_that_move_or_are_squashed_are_not_new() {
    let change = Change::of_shop("postgres");
    change.merged("migrations/002_merged.sql", HALVE);
    std::fs::rename(change.branch.path("migrations"), change.branch.path("sql")).unwrap();
    change.branch.write("eventpact.yaml", settings("postgres", "sql"));
    change.check_on("none", &[]).exits(0);

    std::fs::remove_dir_all(change.branch.path("sql")).unwrap();
    change.branch.write("sql/010_baseline.sql", change.base.read(TABLES) + HALVE);
    change.check_on("none", &[]).exits(0);
    change.branch.write("sql/011_again.sql", HALVE);
    change.check_on("none", &[]).exits(1).says("011_again.sql");
}

#[test]
fn the_outbox_in_a_migration_changes_no_row() {
    for dialect in ["postgres", "mysql", "sqlite"] {
        let change = Change::of_shop(dialect);
        let out = eventpact_tests::Scratch::empty();
        change.base.run(&["generate", "--out", out.root().to_str().unwrap()]).exits(0);
        let install = out.read("sql/install.sql");
        change.migration(&install).check_on("none", &[]).exits(0);
        change.migration(&(install + HALVE)).check_on("none", &[]).exits(1);
    }
}

#[test]
fn a_program_that_names_a_mapped_table_cannot_be_rehearsed() {
    let change = Change::of_shop("sqlite");
    change.branch.write("migrations/003_fix.go", "package migrations\n// Reads visit.\n");
    change.check().exits(0);
    change.branch.write(
        "migrations/003_fix.go",
        "package migrations\nconst query = \"UPDATE item SET cents = ?\"\n",
    );
    change.check().exits(1).says("error[not-rehearsed]").says("it is not SQL");
}

#[test]
fn only_the_contracts_that_a_change_touches_are_rehearsed() {
    let change = Change::of_shop("sqlite");
    let brand = "contract: brand\nowner: catalog\ntopic: brand\nkey: [id]\nfields: {id: int64, name: string}\nsource: {table: brand}\n";
    change.merged("brand.yaml", brand).migration("UPDATE item SET cents = cents;");
    change.check().exits(0).says("`item` was rehearsed").never_says("`brand` was rehearsed");
    change
        .migration("UPDATE brand SET name = name;")
        .check()
        .exits(0)
        .says("`item` was rehearsed")
        .says("`brand` was rehearsed");
}

#[test]
fn seeds_reach_what_made_up_rows_do_not() {
    let change = Change::of_shop("sqlite");
    change
        .migration("UPDATE item SET name = 'x' WHERE cents * cents = 1522756;")
        .check()
        .exits(1)
        .says("add such a row to seeds.sql");
    let seeds = "INSERT INTO brand VALUES (1, 'Acme');
        INSERT INTO item (id, name, price, cost, cents, published, listed_on, brand_id) VALUES (1, 'Ada', 1, 1, 1234, true, '2024-01-01', 1);";
    change.branch.write("seeds.sql", seeds);
    change
        .check()
        .exits(1)
        .says("error[data-changed]")
        .says("`name` was \"Ada\" and becomes \"x\"");
    change
        .edit("name: string", "name: {type: string, pii: true}")
        .check()
        .exits(1)
        .says("(hidden)")
        .never_says("Ada");
    change.branch.write("seeds.sql", seeds.replace("true", "false"));
    change.check().says("notice[rehearsed]").says("those of seeds.sql");
    change.branch.write("seeds.sql", "INSERT INTO nothing VALUES (1);");
    change.check().exits(1).says("seeds.sql:1:1").says("does not fit the base's tables");
}
