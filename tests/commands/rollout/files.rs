//! What the project's files alone say about a move.

use super::{report, rollout, verdict};
use crate::operations::shop::assert_has;
use eventpact_tests::{Scratch, repository};
use serde_json::json;

const ACTIVE: &str = "status: active";
const DEPRECATED: &str = "status: deprecated\nsunset: 2020-01-01";
const RETIRED: &str = "status: retired\nsunset: 2020-01-01";
const DRAFT: &str = "status: draft";

fn contract(version: usize, rest: &str) -> String {
    format!(
        "contract: note\nversion: {version}\nowner: catalog\ntopic: note.v{version}\nkey: [id]\n{rest}\n"
    )
}

/// Versions from 1 on, which the application writes.
fn project(statuses: &[&str]) -> Scratch {
    let project = Scratch::with(&[("eventpact.yaml", Scratch::SETTINGS)]);
    // A contract is retired only after it was deprecated.
    for retired in [DEPRECATED, RETIRED] {
        for (version, status) in (1..).zip(statuses) {
            let rest = format!("{}\nfields: {{id: int64}}", status.replace(RETIRED, retired));
            project.write(&format!("v{version}.yaml"), contract(version, &rest));
        }
        project.run(&["lock"]).exits(0);
    }
    project
}

#[test]
fn a_name_chooses_the_move_that_is_under_way() {
    let cases: [(&[&str], &[&str]); 9] = [
        (&[ACTIVE], &["note 1 - none", "note@1 1 - none"]),
        (&[DRAFT], &["note 1 - none"]),
        (&[RETIRED], &["note 1 - none"]),
        (&[ACTIVE, DRAFT], &["note 1 2 activate", "note@2 1 2 activate"]),
        (&[ACTIVE, RETIRED], &["note 1 - none", "note@2 2 - none"]),
        (&[DEPRECATED, ACTIVE, DRAFT], &["note 1 2 retire", "note@2 2 3 activate"]),
        (
            &[DEPRECATED, ACTIVE, ACTIVE],
            &["note 1 3 retire", "note@2 2 3 deprecate", "note@3 1 3 retire"],
        ),
        (&[RETIRED, ACTIVE, ACTIVE], &["note 2 3 deprecate", "note@1 1 3 check"]),
        (&[RETIRED, RETIRED, ACTIVE], &["note 2 3 check", "note@3 2 3 check"]),
    ];
    for (statuses, expected) in cases {
        let project = project(statuses);
        for expected in expected {
            let name = expected.split(' ').next().unwrap();
            let found = report(&project, name);
            let [from, to] = ["from", "to"]
                .map(|side| found[side]["contract"].as_str().map_or("-", |it| &it[5..]));
            let step = found["next"]["id"].as_str().unwrap();
            assert_eq!(format!("{name} {from} {to} {step}"), *expected, "{statuses:?}");
            assert_eq!(found["ready"], false);
        }
    }
}

#[test]
fn without_a_database_nothing_is_ready_or_done() {
    let project = project(&[RETIRED, ACTIVE, DRAFT]);
    std::fs::remove_file(project.path("v1.yaml")).unwrap();
    rollout(&project, "note@1")
        .exits(0)
        .says("from note@1: retired")
        .says("also note@3: draft")
        .never_says("installed")
        .says("note@1 is retired, so there is nothing to compare with; confirm it yourself")
        .says("undeclared readers may remain")
        .never_says("done");
    rollout(&project, "note@1 --check").exits(1);

    project.edit("v3.yaml", DRAFT, ACTIVE);
    let unlocked = report(&project, "note");
    assert_eq!(verdict(&unlocked, "locked"), "problem");
    assert_has(&unlocked["next"], json!({"id": "lock", "command": "eventpact lock"}));
}

#[test]
fn a_wrong_argument_is_named_and_a_url_is_not() {
    let project = project(&[ACTIVE, ACTIVE]);
    rollout(&project, "nota").exits(2).says("there is no contract `nota`");
    rollout(&project, "note@9").exits(2).says("there is no `note@9`");
    rollout(&project, "note@x").exits(2).says("there is no `note@x`");
    rollout(&project, "note --ignore di").exits(2).says("`di` is not a field").says("`id`");
    rollout(&project, "note --database sqlite:x").exits(2).says("the project has no database");
    rollout(&project, "postgres://ann:secret@localhost/shop").exits(2).never_says("secret");
}

#[test]
fn fields_are_paired_by_name_or_alias_and_readers_are_told_what_they_lose() {
    let project = project(&[]);
    let old =
        "consumers: {audit: {team: catalog}, billing: {team: catalog, uses: [title, part.size]}}
types: {Part: {fields: {size: int32, parts: list<Part>}}}
fields: {id: int32, title: string, at: date, gone: bool, part: Part}";
    let new = "types: {Piece: {fields: {weight: int32, parts: list<Piece>}}}
fields: {id: int64, name: {type: string, aliases: [title]}, at: timestamp, part: Piece}";
    project
        .write("v1.yaml", contract(1, &format!("status: deprecated\nsunset: 2999-01-01\n{old}")));
    project.write("v2.yaml", contract(2, new));
    project.run(&["lock"]).exits(0);
    rollout(&project, "note")
        .exits(0)
        .says("shared: id (int32 -> int64), name (was title), part (Part -> Piece)\n")
        .says("not comparable: at (date -> timestamp)\nadded: part.weight\nremoved: part.size, gone\n")
        .says("inside those: part.parts (list<Part> -> list<Piece>)\n")
        .says("audit (team catalog); uses gone, which note@2 lacks")
        .says("billing (team catalog); uses part.size, which note@2 lacks")
        .says("next: confirm what was not checked")
        .says("have `audit`, `billing` read note@2");
}

#[test]
fn a_contract_that_joins_the_old_version_is_a_reader() {
    let shop = Scratch::copy_of(&repository("contracts"));
    let next = |file: &str| shop.read(file).replace(".v1\n", ".v2\nversion: 2\n");
    shop.write("item2.yaml", next("item.yaml"));
    shop.edit("enriched_item_click.yaml", "    item:\n", "    item:\n      contract: item@1\n");
    shop.write("enriched2.yaml", next("enriched_item_click.yaml").replace("item@1", "item@2"));
    shop.edit("item.yaml", "topic:", "status: deprecated\nsunset: 2999-01-01\ntopic:");
    shop.run(&["lock"]).exits(0);

    let found = report(&shop, "item");
    assert_has(
        &found["readers"][0],
        json!({"name": "enriched_item_click@1", "kind": "contract", "lacks": []}),
    );
    assert_eq!(found["readers"][1]["kind"], "consumer");
    rollout(&shop, "item")
        .says("with `--database URL`; then name item@2 in place of item@1 in the `source` of `enriched_item_click@1`,");
    rollout(&shop, "enriched_item_click").exits(0).says("the job that `generate` writes");
}

#[test]
fn a_project_that_imports_a_contract_moves_only_itself() {
    let project = project(&[DEPRECATED, ACTIVE]);
    let settings = "eventpact: 1\nimports: [../lock]\nconsumes: {note@1: [id]}\n";
    project.write("reader/eventpact.yaml", settings);
    rollout(&project, "-C reader note")
        .exits(0)
        .says("unknown  filled     another project publishes it")
        .says("ask the team catalog whether note@2 is ready; then read note@2");
    project.edit("reader/eventpact.yaml", "note@1", "com.example.note@1");
    assert_eq!(report(&project, "-C reader note")["readers"][0]["kind"], "project");
    project.edit("reader/eventpact.yaml", "note@1", "note@2");
    assert_eq!(report(&project, "-C reader note")["next"]["id"], "none");
}
