//! A base takes its unchanged contracts from the branch, and that must never show in a report.
//!
//! A blank line at the end of each of the base's files changes no meaning and no position, and leaves nothing to share.

use eventpact_model::format::digest;
use eventpact_project::{Base, Disk, Options, Purpose, analyze};
use eventpact_tests::{Scratch, files_below};
use fastrand::Rng;
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::Arc;

const SETTINGS: &str = "eventpact.yaml";
const MORE_SETTINGS: &str = "imports: [other]\njoiners: [flink]\ndatabase: {dialect: postgres, ddl: [migrations]}\n\
    consumers: [{git: 'file:///pricing', ref: main}]\n";
const FILES: [(&str, &str); 8] = [
    ("types.yaml", "types:\n  Size:\n    fields:\n      width: int32\n      height: int32\n"),
    (
        "item.yaml",
        "contract: item\nowner: catalog\ntopic: item\nkey: [id]\nconsumers: {index: {team: search}}\n\
         fields:\n  id: int64\n  name: &text string\n  email: *text\nsource: {table: item}\n",
    ),
    (
        "click.yaml",
        "contract: click\nowner: catalog\ntopic: click\nkey: [id]\nstream: append_only\n\
         fields:\n  id: int64\n  item_id: int64\n  size: Size\n",
    ),
    (
        "named_click.yaml",
        "contract: named_click\nowner: catalog\ntopic: named\nkey: [id]\nstream: append_only\n\
         fields:\n  id: int64\n  name: string\n  label: string\n\
         source:\n  contract: click\n  join: {item: click.item_id = item.id, brand: click.id = brand.id}\n\
         \x20 select: {id: click.id, name: item.name, label: brand.label}\n",
    ),
    (
        "old.yaml",
        "contract: old\nowner: catalog\ntopic: old\nkey: [id]\nstatus: deprecated\nsunset: 2030-06-01\n\
         fields:\n  id: int64\n  price: float64\n",
    ),
    (
        "migrations/1_start.sql",
        "CREATE TABLE item (id bigint PRIMARY KEY, name text NOT NULL, email text NOT NULL);\n",
    ),
    ("other/eventpact.yaml", Scratch::SETTINGS),
    (
        "other/brand.yaml",
        "contract: brand\nowner: catalog\ntopic: brand\nkey: [id]\nfields:\n  id: int64\n  label: string\n",
    ),
];

/// A file, a text in it and what replaces that. An empty text is the top of the file, which may be new.
const EDITS: &[(&str, &str, &str)] = &[
    ("types.yaml", "width: int32", "width: string"),
    ("types.yaml", "      height: int32\n", ""),
    ("types.yaml", "Size:", "Extent:"),
    ("other/brand.yaml", "label:", "title:"),
    ("other/brand.yaml", "label: string", "label: {type: string, pii: true}"),
    (SETTINGS, "com.example", "org.example"),
    (SETTINGS, "  search:", "  find:"),
    (SETTINGS, "", "rules: {float-money: deny}\n"),
    (SETTINGS, "", "defaults: {format: json}\n"),
    ("migrations/2_drop.sql", "", "ALTER TABLE item DROP COLUMN email;\n"),
    ("migrations/3_update.sql", "", "UPDATE item SET name = upper(name);\n"),
    ("old.yaml", "deprecated", "retired"),
    ("old.yaml", "2030-06-01", "2030-02-01"),
    ("old.yaml", "topic: old", "topic: item"),
    ("old.yaml", "", "consumers: {index: {team: search}}\n"),
    (
        "item.yaml",
        "name: &text string\n  email: *text",
        "name: {type: string, pii: true}\n  email: string",
    ),
    ("item.yaml", "  email: *text\n", ""),
    ("item.yaml", "", "owner: search\n"),
    ("click.yaml", "item_id: int64", "item_id: string"),
    ("click.yaml", "fields:\n", "fields:\n  user_id: optional<int32>\n  userId: optional<int32>\n"),
    ("click.yaml", "", "description: Pasted\u{a0}\n"),
    ("click.yaml", "", "\t- : ]\n"),
    ("lock/item.v1.json", "\"catalog\"", "\"search\""),
    ("lock/click.v1.json", "", "<<<<<<< HEAD\n"),
];

/// An import that has a lock is read from that, and any other from its YAML.
fn locked_project(rng: &mut Rng, locks_import: bool) -> Scratch {
    let project = Scratch::with(&FILES);
    project.edit(SETTINGS, "", MORE_SETTINGS);
    // Enough of them are read by several threads.
    for number in 0..rng.usize(..24) {
        let types = ["string", "optional<Size>", "list<int32>", "{type: int64, default: 1}"];
        let fields = (0..rng.usize(..4)).map(|n| format!("  f{n}: {}\n", types[rng.usize(..4)]));
        let fields = String::from_iter(fields);
        let format = ["avro", "protobuf", "json"][rng.usize(..3)];
        let top = format!(
            "contract: more{number}\nowner: catalog\ntopic: more{number}\nkey: [id]\nformat: {format}"
        );
        project.write(
            &format!("more/{number}.yaml"),
            format!("{top}\nfields:\n  id: int64\n{fields}"),
        );
    }
    sync(&project, "name");
    if locks_import {
        project.run(&["-C", "other", "lock"]).exits(0);
    }
    project.run(&["lock"]).exits(0);
    project
}

/// Writes the copy of a consumer that uses this field of `item`.
fn sync(project: &Scratch, field: &str) {
    let identity = json!(["file:///pricing", "main", null]);
    let usage = json!({"contract": "item", "version": 1, "uses": [field], "pinned": null});
    let mut copy = json!({
        "eventpact_copy": 1, "git": identity[0], "ref": "main", "path": null, "commit": "1".repeat(40),
        "confirmed": "2030-01-01", "checksum": null,
        "content": {"name": "pricing", "team": "search", "consumes": [usage]},
    });
    copy["checksum"] = digest(&copy.to_string()).into();
    let name = format!("synced/consumer-pricing-{}.json", digest(&identity.to_string()));
    project.write(&name, copy.to_string());
}

fn replace(project: &Scratch, &(file, from, to): &(&str, &str, &str)) {
    let text = std::fs::read_to_string(project.path(file)).unwrap_or_default();
    let edited = text.replacen(from, to, 1);
    if edited != text {
        project.write(file, edited);
    }
}

fn edit(project: &Scratch, rng: &mut Rng, most: usize) {
    for _ in 0..rng.usize(..=most) {
        let chosen @ (file, ..) = &EDITS[rng.usize(..EDITS.len())];
        match rng.u8(..10) {
            0 => sync(project, ["email", "name", "absent"][rng.usize(..3)]),
            1 if *file != SETTINGS => _ = std::fs::remove_file(project.path(file)),
            2 if *file != SETTINGS => {
                _ = std::fs::rename(project.path(file), project.path(file).with_extension("yml"))
            }
            3 => _ = std::fs::remove_dir_all(project.path("lock")),
            _ => replace(project, chosen),
        }
    }
    // Otherwise, and where it is refused, the lock is stale.
    if rng.u8(..4) == 0 {
        project.run(&["lock"]);
    }
}

fn leave_nothing_to_share(base: &Scratch) {
    for file in files_below(base.root()) {
        let file = file.to_str().unwrap();
        if !file.ends_with(".sql") {
            base.write(file, base.read(file) + "\n");
        }
    }
}

/// With every part of every finding, and each position's file. It adds the rules to `seen`.
///
/// Also counts the positions in the branch's contracts, which are more if the base holds some.
fn report(
    [branch, base]: [&Scratch; 2],
    today: &str,
    seen: &mut BTreeSet<&str>,
) -> (String, usize) {
    let base = Disk::new(base.root());
    let (purpose, today) = (Purpose::Check, Some(today));
    let options = Options { purpose, today, base: Base::Project(&base), ..Options::default() };
    match analyze(&Disk::new(branch.root()), options) {
        Ok(analysis) => {
            seen.extend(analysis.diagnostics.iter().map(|it| it.rule));
            let own = analysis.project.model.own().filter_map(|it| it.contract.origin("contract"));
            let positions = own.map(|at| Arc::strong_count(at.file())).sum();
            (format!("{:#?}\n{:#?}", analysis.diagnostics, analysis.safe_changes), positions)
        }
        Err(unreadable) => (format!("{unreadable:#?}"), 0),
    }
}

#[test]
fn sharing_never_alters_a_report() {
    let (mut rng, mut seen) = (Rng::with_seed(1), BTreeSet::new());
    let rounds = std::env::var("EVENTPACT_UNCHANGED_ROUNDS").map_or(4, |it| it.parse().unwrap());
    let mut sharing = 0;
    for round in 0..rounds {
        let first = locked_project(&mut rng, round % 2 == 0);
        for certain in EDITS {
            // A fault may be on both sides, come with the branch, or be mended by it.
            let base = Scratch::copy_of(first.root());
            edit(&base, &mut rng, 1);
            let branch = Scratch::copy_of(base.root());
            replace(&branch, certain);
            edit(&branch, &mut rng, 2);
            let (base, branch) = if rng.u8(..4) == 0 { (branch, base) } else { (base, branch) };
            let today = ["2030-01-02", "2030-07-01"][rng.usize(..2)];
            let (shared, with_base) = report([&branch, &base], today, &mut seen);
            leave_nothing_to_share(&base);
            let (apart, alone) = report([&branch, &base], today, &mut seen);
            assert_eq!(shared, apart);
            sharing += usize::from(with_base > alone);
        }
    }
    println!("{sharing} of {} bases took contracts", rounds * EDITS.len());
    assert!(sharing >= 2 * rounds, "{sharing}");
    let reached = "base-invalid lock-stale lock-invalid invalid-yaml duplicate-name unknown-type unknown-team \
        unmapped-field type-mismatch type-changed retired-early float-money pii-unmarked old-copy";
    assert!(reached.split(' ').all(|rule| seen.contains(rule)), "{seen:?}");
}
