//! `cargo install` of the command line.

use crate::baseline::repository::git_in;
use crate::packaging::package::{SNAPSHOT, cache, cargo, url};
use eventpact_tests::{Outcome, Scratch, repository};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// Installs it, and has it generate the shop.
fn installs(scratch: &Scratch, source: &[&str]) {
    cargo(scratch.root(), &[&["install", "--debug", "--root", "."], source].concat()).exits(0);
    scratch.overlay(&repository("contracts"), "contracts");
    for command in [&["check"][..], &["generate", "--out", "out"]] {
        let mut installed = Command::new(scratch.path("bin/eventpact"));
        Outcome::of(installed.current_dir(scratch.root()).args(command), b"").exits(0);
    }
    scratch.run(&["generate", "--out", "out", "--check"]).exits(0);
}

/// The workspace's crates that may be published, and the others.
fn members() -> (Vec<Value>, Vec<Value>) {
    let metadata = cargo(&SNAPSHOT, &["metadata", "--no-deps", "--format-version=1"]).exits(0);
    let members = metadata.json()["packages"].as_array().unwrap().clone();
    members.into_iter().partition(|member| member["publish"].is_null())
}

fn name(member: &Value) -> &str {
    member["name"].as_str().unwrap()
}

/// The crates embed templates and other languages' files, and Cargo leaves some files out without a word.
#[test]
#[ignore = "needs git and a crate registry: tests/run installs"]
fn packaging_leaves_out_no_file_of_a_crate() {
    let tracked = git_in(&SNAPSHOT, &["ls-files", "codegen", "runtime"]).exits(0).text();
    let mut left = BTreeSet::from_iter(tracked.lines().map(|file| SNAPSHOT.join(file)));
    assert!(left.contains(&SNAPSHOT.join("codegen/go/support/go.mod")));
    for member in members().0 {
        let folder = Path::new(member["manifest_path"].as_str().unwrap()).parent().unwrap();
        let listed = cargo(&SNAPSHOT, &["package", "--list", "-p", name(&member)]).exits(0);
        for file in String::from_utf8(listed.stdout).unwrap().lines() {
            left.remove(&folder.join(file));
        }
    }
    assert!(left.is_empty(), "{left:#?}");
}

/// One test, since both builds leave their program at the same path of the shared target folder.
#[test]
#[ignore = "needs git and a crate registry: tests/run installs"]
fn works_from_a_git_url_and_from_packaged_crates() {
    installs(&Scratch::empty(), &["--git", &url(), "eventpact"]);

    let (published, private) = members();
    let excluded = private.iter().flat_map(|member| ["--exclude", name(member)]);
    let package = ["package", "--no-verify", "--workspace"].into_iter().chain(excluded);
    cargo(&SNAPSHOT, &Vec::from_iter(package)).exits(0);
    let scratch = Scratch::empty();
    let unpacked = |name: &str| {
        let folder = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        let archive = cache(&format!("target/package/{folder}.crate"));
        let mut tar = Command::new("tar");
        Outcome::of(tar.current_dir(scratch.root()).arg("-xzf").arg(archive), b"").exits(0);
        scratch.path(&folder).display().to_string()
    };
    // The unpacked libraries stand in for their published copies.
    let libraries = published.iter().map(name).filter(|name| *name != "eventpact");
    let patches = Vec::from_iter(
        libraries.map(|name| format!("--config=patch.crates-io.{name}.path={:?}", unpacked(name))),
    );
    let cli = unpacked("eventpact");
    installs(
        &scratch,
        &Vec::from_iter(["--path", &cli].into_iter().chain(patches.iter().map(String::as_str))),
    );
}
