//! The merge gate, through `check`, `lock`, `compat` and `explain`.

mod access;
mod claims;
mod compat;
mod histories;
mod identity;
mod pages;
mod personal;
mod rules;
mod sunsets;
mod unchanged;

use eventpact_check::rules::{Category, find};
use eventpact_tests::{Outcome, Scratch};
use serde_json::Value;

const FILE: &str = "order.yaml";
const ORDER: &str = "\
contract: order
owner: catalog
topic: orders
key: [id]
types:
  Status:
    symbols: [NEW, PAID, REFUNDED]
    default: NEW
  Line:
    fields:
      sku: string
      quantity: int32
  Payment:
    one_of:
      card: string
      points: int64
fields:
  id: int64
  status: Status
  lines: list<Line>
  payment: Payment
  total: 'decimal(10, 2)'
  note: {type: string, optional: true}
  count: {type: int32, default: 1}
";

/// Each replaces a text in the contract. An empty one stands for the top of the file.
type Edits = &'static [(&'static str, &'static str)];

fn apply(project: &Scratch, edits: &[(&str, &str)]) {
    edits.iter().for_each(|(from, to)| project.edit(FILE, from, to));
}

/// The contract after `edits`, locked.
fn released(edits: &[(&str, &str)]) -> Scratch {
    let project = Scratch::with(&[(FILE, ORDER)]);
    apply(&project, edits);
    project.run(&["lock"]).exits(0);
    project
}

fn revise(project: &Scratch, edits: &[(&str, &str)]) -> Outcome {
    apply(project, edits);
    project.run(&["lock"])
}

/// Puts the waiver that the finding's help shows at the top of a file that has no `waive` yet.
fn waive(project: &Scratch, file: &str, finding: &Value) {
    let (_, entry) = finding["help"].as_str().unwrap().split_once("under `waive`: ").unwrap();
    let entry = entry.lines().next().unwrap().replace("...", "Agreed.");
    project.edit(file, "", &format!("waive: [{entry}]\n"));
}

fn check_against(project: &Scratch, base: &Scratch) -> Outcome {
    project.run(&["check", "--format", "json", "--against", base.root().to_str().unwrap()])
}

/// Whether the lock is up to date is a matter of its own, and so is design.
fn findings(outcome: &Outcome) -> Vec<Value> {
    let all = outcome.json()["findings"].as_array().unwrap().clone();
    let is_design = |id: &str| find(id).is_some_and(|rule| rule.category == Category::Design);
    let kept = |finding: &&Value| {
        finding["rule"] != "lock-stale" && !is_design(finding["rule"].as_str().unwrap())
    };
    all.iter().filter(kept).cloned().collect()
}

fn rules_of(outcome: &Outcome) -> Vec<String> {
    let mut rules: Vec<String> =
        findings(outcome).iter().map(|finding| finding["rule"].as_str().unwrap().into()).collect();
    rules.sort();
    rules
}
