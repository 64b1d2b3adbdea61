//! `eventpact test`.

use super::{Change, server};
use eventpact_tests::{Outcome, Scratch};

const TESTS: &str = "\
# The rows that both tests start from.
x-rows: &rows
  item:
    - {id: 10, name: Kettle, price: 19.9, cost: 8, cents: 5, published: true, listed_on: 2024-02-29, brand_id: 1}
    - {id: 2, name: 'No: \"é\"', price: 1, cost: 1, cents: 5, published: yes, listed_on: 2024-03-01, brand_id: 1}
    - {id: 3, name: Draft, price: 1, cost: 1, cents: 5, published: false, listed_on: 2024-03-01, brand_id: 1}
  label:
    - {id: 1, item_id: 10, word: new}
  brand:
    - {id: 1, name: Acme}

tests:
  published items:
    rows: *rows

  # It changes one item and withdraws another.
  changes:
    rows: *rows
    statements:
      - UPDATE item SET price = 25 WHERE id = 10
      - UPDATE item SET published = false WHERE id = 2
      - UPDATE item SET name = 'Unseen' WHERE id = 3
    events:
      - {id: 10, price: 25.0, labels: [new]}
      - tombstone: {id: 2}
";

fn shop(dialect: &'static str, tests: &str) -> Scratch {
    let project = Change::of_shop(dialect).branch;
    project.write("item.test.yaml", tests);
    project
}

fn test(project: &Scratch, more: &[&str]) -> Outcome {
    project.run(&[&["test"], more].concat())
}

pub fn round_trip(dialect: &'static str) {
    let (project, server) = (shop(dialect, TESTS), server(dialect));
    let run = |more: &[&str]| test(&project, &[&["--scratch", &server], more].concat());
    run(&[])
        .exits(1)
        .says("`published items` has no `events`")
        .says("\"brand\":\"Acme\"")
        .says("1 passed, 1 failed");
    run(&["--update"]).exits(0).says("1 passed, 1 updated");
    let written = project.read("item.test.yaml");
    let first = "    rows: *rows\n    events:\n      - id: 2\n        name: \"No: \\\"é\\\"\"\n        description: null\n";
    assert!(written.contains(first) && written.contains("        price: \"19.90\"\n"), "{written}");
    assert!(written.ends_with(&TESTS[TESTS.find("\n  # It changes").unwrap()..]), "{written}");
    run(&["item"]).exits(0).says("2 passed");

    project.edit("item.yaml", "price: item.price", "price: item.price + 1");
    project.edit("item.yaml", "item.price + 1", "cast(item.price + 1 as decimal(10, 2))");
    run(&[])
        .exits(1)
        .says("  id: 10")
        .says("- price: \"19.90\"")
        .says("+ price: \"20.90\"")
        .says("2 failed");
    run(&["--update"]).exits(0);
    let kept = "    events:\n      - tombstone: {id: 2}\n      - id: 10\n        price: \"26.00\"\n        labels: [\"new\"]\n";
    assert!(project.read("item.test.yaml").ends_with(kept), "{}", project.read("item.test.yaml"));
    run(&[]).exits(0);
}

#[test]
fn other_commands_pass_over_a_file_of_tests() {
    let project = shop("postgres", TESTS);
    project.run(&["check"]).exits(0);
    test(&project, &[]).exits(2).says("--scratch postgres://");
    project.edit("item.test.yaml", "statements:", "statments:");
    project.run(&["check"]).exits(1).says("did you mean `statements`?");
}

#[test]
fn a_file_as_windows_saves_it_is_read_and_keeps_its_line_ends() {
    let project = shop("sqlite", &format!("\u{feff}{}", TESTS.trim_end().replace('\n', "\r\n")));
    test(&project, &["--update"]).exits(0);
    assert!(!project.read("item.test.yaml").replace("\r\n", "").contains('\n'));
    test(&project, &[]).exits(0).says("2 passed");
}

#[test]
fn a_mistake_in_a_test_is_shown_at_its_place() {
    for (from, to, message) in [
        ("  label:", "  lable:", "did you mean `label`?"),
        ("word: new", "wrod: new", "did you mean `word`?"),
        ("{id: 1, name: Acme}", "{id: 1}", "NOT NULL constraint failed: brand.name"),
        ("SET price = 25", "SET prize = 25", "refuses this statement: no such column: prize"),
        ("{id: 10, price: 25.0,", "{id: 10, prize: 25.0,", "- {\"id\":10,"),
        ("      - tombstone: {id: 2}\n", "", "+ {\"tombstone\":{\"id\":2}}"),
        ("tests:", "contract: iten\ntests:", "did you mean `item`?"),
    ] {
        test(&shop("sqlite", &TESTS.replacen(from, to, 1)), &[])
            .exits(1)
            .says(message)
            .says("item.test.yaml:");
    }
    test(&Change::of_shop("sqlite").branch, &[]).exits(2).says("there are no tests");
}

#[test]
fn a_violation_is_shown_and_can_be_expected() {
    let project = shop("sqlite", TESTS);
    project.edit("item.yaml", "price: decimal(10, 2)", "price: {type: 'decimal(10, 2)', max: 20}");
    test(&project, &[])
        .exits(1)
        .says("+ {\"violation\":{\"id\":10}}  # `price`: must be at most 20");
    test(&project, &["--update"]).exits(0);
    assert!(project.read("item.test.yaml").contains("- violation: {id: 10}"));
    test(&project, &[]).exits(0);
}

#[test]
fn a_diff_hides_personal_data() {
    let project = shop("sqlite", &TESTS.replace("{id: 10, price", "{id: 10, name: Teapot, price"));
    project.edit("item.yaml", "name: string", "name: {type: string, pii: true}");
    test(&project, &[])
        .exits(1)
        .says("- name: \"(hidden)\"")
        .never_says("Teapot")
        .never_says("\"Kettle\"");
}
