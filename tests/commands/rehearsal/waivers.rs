//! A waiver of a change to the data covers that change alone.

use super::Change;

const HALVE: &str = "UPDATE item SET cents = cents / 2;\n";

/// Adds the waiver that the report offers.
fn waive(change: &Change, report: &str) {
    let waiver = &report[report.find("{rule: ").unwrap()..report.find("reason: ...}").unwrap()];
    change.branch.write(
        "item.yaml",
        format!("{}waive:\n  - {waiver}reason: Agreed.}}\n", change.branch.read("item.yaml")),
    );
}

fn waived(dialect: &'static str) -> Change {
    let change = Change::of_shop(dialect);
    waive(
        &change,
        &change
            .migration(HALVE)
            .check_on("none", &[])
            .exits(1)
            .says("with the consent of `catalog`")
            .text(),
    );
    change
}

#[test]
fn a_waived_change_still_names_its_consumers() {
    let change = waived("sqlite");
    change
        .check()
        .exits(0)
        .says("notice[data-changed]")
        .says("waived: Agreed.")
        .says("affects: pricing (team catalog");
    change.check_on("none", &["--format", "markdown"]).exits(0).says("Affected teams");
    change.branch.run(&["check"]).exits(0).never_says("waiver");
}

#[test]
fn layout_and_unrelated_migrations_keep_the_digest() {
    let change = waived("sqlite");
    change.migration("-- Halves.\r\nupdate item\r\n  set cents = cents / 2;\r\n");
    change.branch.write("migrations/004_other.sql", "DELETE FROM visit;");
    change.check().exits(0).says("waived");
}

#[test]
fn any_other_change_needs_another_waiver() {
    let change = waived("sqlite");
    change.migration(&HALVE.replace('2', "3")).check().exits(1).says("is for another change");
    change.migration(HALVE).edit("item.price", "item.cost").check().exits(1);
}

#[test]
fn a_merged_waiver_is_silent_and_covers_no_repeat() {
    let change = waived("sqlite");
    change.base.overlay(change.branch.root(), "");
    change.check().exits(0).never_says("waive");
    change.branch.write("migrations/004_again.sql", HALVE);
    change.check().exits(1).says("give its waiver a new `reason`");
    change.edit("Agreed.", "Agreed again.").check().exits(0);
}

#[test]
fn a_waiver_for_want_of_a_rehearsal_covers_no_difference() {
    waived("postgres").check_on("none", &[]).exits(0).says("notice[not-rehearsed]");
    let change = waived("sqlite");
    change.edit("rule: data-changed", "rule: not-rehearsed").check().exits(1);
}

#[test]
fn a_waiver_needs_its_digest() {
    let change = Change::of_shop("sqlite");
    change.edit("consumers:", "waive:\n  - {rule: data-changed, reason: Always.}\nconsumers:");
    change.branch.run(&["check"]).exits(1).says("needs a `digest`");
}
