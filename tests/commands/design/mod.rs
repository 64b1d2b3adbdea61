//! Design rules and `explain`. See docs/design.md.

mod explain;
mod forms;
mod indexes;
mod reads;
mod rules;
mod violations;

use eventpact_tests::{Scratch, repository};

/// Each is a file, a text in it, and what replaces that. An empty text stands for the top of the file.
type Edits = &'static [(&'static str, &'static str, &'static str)];

/// The shop after these edits, locked afresh.
fn shop(edits: Edits) -> Scratch {
    let project = Scratch::copy_of(&repository("contracts"));
    std::fs::remove_dir_all(project.path("lock")).unwrap();
    edits.iter().for_each(|(file, from, to)| project.edit(file, from, to));
    project.run(&["lock"]).exits(0);
    project
}

const ITEM: &str = "item.yaml";
const SETTINGS: &str = "eventpact.yaml";
const INVENTORY: Edits = &[
    (ITEM, "  tags: list<string>", "  tags: list<string>\n  on_hand: int32"),
    (
        ITEM,
        "  join:\n    brand:",
        "  join:\n    inventory: inventory.item_id = item.id\n    brand:",
    ),
    (ITEM, "  select:\n", "  select:\n    on_hand: inventory.on_hand\n"),
    (ITEM, "[id, price,", "[id, on_hand, price,"),
];
