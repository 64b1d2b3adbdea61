//! Consumers that declare themselves. What needs only paths is here, and git repositories are in `with_tools`.

mod consumes;
mod settings;
mod with_tools;

use eventpact_tests::{Outcome, Scratch};

const SETTINGS: &str = "eventpact.yaml";
const ITEM: &str = "\
contract: item
owner: catalog
topic: shop.item
key: [id]
types:
  Size: {symbols: [S, M]}
fields:
  id: int64
  stock: int32
  size: Size
  price: {type: int64, optional: true}
  colour: {type: string, optional: true}
";
const COLOUR: &str = "  colour: {type: string, optional: true}\n";

/// Each finding of `check` as `severity rule`, without design advice.
fn found(project: &Scratch, arguments: &[&str]) -> Vec<String> {
    let report = project.run(&[&["check", "--format", "json"], arguments].concat()).json();
    let line =
        |it: &serde_json::Value| format!("{} {}", it["severity"], it["rule"]).replace('"', "");
    let mut all = Vec::from_iter(report["findings"].as_array().unwrap().iter().map(line));
    all.retain(|line| !line.ends_with("enum-without-default"));
    all.sort();
    all
}

fn generate(project: &Scratch) -> Outcome {
    project.run(&["generate", "--out", "out"])
}

fn rust(project: &Scratch) -> String {
    generate(project).exits(0);
    project.read("out/rust/mod.rs")
}
