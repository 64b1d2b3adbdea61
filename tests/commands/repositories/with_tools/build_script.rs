//! A consumer's build script, which reads the copy and never git.

use super::*;
use std::process::Command;

/// Set for the process that plays the build script.
const PROJECT: &str = "EVENTPACT_TEST_BUILT_PROJECT";

/// Runs the test below again, as Cargo would run a build script, with no git to find.
fn build(project: &Scratch) -> Outcome {
    let mut script = Command::new(std::env::current_exe().unwrap());
    script.args(["--ignored", "--nocapture", "a_build_script_watches_the_copy"]);
    script.env(PROJECT, project.root()).env("OUT_DIR", project.path("out")).env("PATH", "");
    Outcome::of(&mut script, b"")
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_build_script_watches_the_copy() {
    if let Some(project) = std::env::var_os(PROJECT) {
        return eventpact_codegen::compile(project).unwrap();
    }
    let shop = shop();
    let pricing = consumer("pricing", &[&shop], "{item@1: [id, weight]}");
    let watched = format!("cargo::rerun-if-changed={}\n", pricing.path(&copy(&pricing)).display());
    build(&pricing).exits(101).says("`weight` is pending").says(&watched);

    shop.edit("item.yaml", "fields:\n", "fields:\n  weight: {type: int32, optional: true}\n");
    release(&shop);
    merge_sync(&pricing);
    build(&pricing).exits(0).says(&watched);
    let rust = pricing.read("out/eventpact/rust/mod.rs");
    assert!(rust.contains("pub weight:") && !rust.contains("pub colour:"));

    std::fs::remove_dir_all(pricing.path("synced")).unwrap();
    build(&pricing).exits(101).says("missing-copy");
}
