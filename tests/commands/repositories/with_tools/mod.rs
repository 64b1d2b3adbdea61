//! Producers and consumers in git repositories of their own.

mod access;
mod build_script;
mod copies;
mod fetching;
mod gate;
mod pins;

use super::{COLOUR, ITEM, SETTINGS, found, generate, rust};
use crate::baseline::repository::Repository;
use eventpact_tests::{Outcome, Scratch, files_below};

const AGAINST: [&str; 2] = ["--against", "main"];

/// A repository on `main`, whose root is a project with that contract, locked.
fn producer(namespace: &str, item: &str) -> Scratch {
    let project = Scratch::with(&[("item.yaml", item), (".gitignore", "out\n")]);
    project.edit(SETTINGS, "com.example", namespace);
    project.git("init -q -b main");
    project.git("config uploadpack.allowFilter true");
    release(&project);
    project
}

fn shop() -> Scratch {
    producer("com.shop", ITEM)
}

fn release(project: &Scratch) {
    project.run(&["lock"]).exits(0);
    project.commit("Release");
}

fn entry(repository: &Scratch) -> String {
    format!("{{git: 'file://{}', ref: main}}", repository.root().display())
}

/// Of the team `search`, synced and committed.
fn consumer(name: &str, producers: &[&Scratch], consumes: &str) -> Scratch {
    let imports = Vec::from_iter(producers.iter().map(|it| entry(it))).join(", ");
    let settings = format!(
        "eventpact: 1\nimports: [{imports}]\nconsumer: {{name: {name}, team: search}}\nconsumes: {consumes}\n"
    );
    let project = Scratch::with(&[(SETTINGS, &settings), (".gitignore", "out\n")]);
    project.git("init -q -b main");
    merge_sync(&project);
    project
}

fn listing(consumers: &[&Scratch]) -> String {
    format!("consumers: [{}]\n", Vec::from_iter(consumers.iter().map(|it| entry(it))).join(", "))
}

fn list(producer: &Scratch, consumers: &[&Scratch]) {
    producer.edit(SETTINGS, "", &listing(consumers));
    merge_sync(producer);
}

/// The shop, and `pricing`, which it lists.
fn pair(item: &str, consumes: &str) -> (Scratch, Scratch) {
    let shop = producer("com.shop", item);
    let pricing = consumer("pricing", &[&shop], consumes);
    list(&shop, &[&pricing]);
    (shop, pricing)
}

#[track_caller]
fn merge_sync(project: &Scratch) {
    project.run(&["sync"]).exits(0);
    project.commit("Sync");
}

/// Commits an edit of the settings.
fn redeclare(project: &Scratch, from: &str, to: &str) {
    project.edit(SETTINGS, from, to);
    project.commit("Declare");
}

/// The path of the project's only copy.
#[track_caller]
fn copy(project: &Scratch) -> String {
    let [file] = &files_below(&project.path("synced"))[..] else { panic!("not one copy") };
    format!("synced/{}", file.display())
}

/// Edits the only copy, and gives it the checksum that fits.
fn forge(project: &Scratch, edit: impl FnOnce(&mut serde_json::Value)) {
    let mut file: serde_json::Value = serde_json::from_str(&project.read(&copy(project))).unwrap();
    edit(&mut file);
    file["checksum"] = serde_json::Value::Null;
    file["checksum"] = eventpact_model::format::digest(&file.to_string()).into();
    project.write(&copy(project), file.to_string());
}

fn gate(project: &Scratch) -> Outcome {
    project.run(&["check", "--against", "main"])
}

/// Runs `step` while nothing can be fetched from that repository.
fn while_down(repository: &Scratch, step: impl FnOnce()) {
    let (git, away) = (repository.path(".git"), repository.path(".away"));
    std::fs::rename(&git, &away).unwrap();
    step();
    std::fs::rename(&away, &git).unwrap();
}
