//! `init`, `import`, `export` and `completions`. See docs/adoption.md.

mod avro;
mod avro_files;
mod init;
mod keys;
mod live;
mod ordinary;
mod proto_files;
mod protobuf;
mod standards;

use eventpact_tests::{Outcome, Scratch, eventpact};

/// A folder with no project, into which this file was imported.
fn import(name: &str, text: &str) -> (Scratch, Outcome) {
    let folder = Scratch::empty();
    folder.write(name, text);
    let outcome = folder.run(&["import", name]);
    (folder, outcome)
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Scratch::empty().run(&["completions", shell]).exits(0).says("backfill").says("against");
    }
}

#[test]
fn colour_honours_no_color() {
    let project = Scratch::with(&[("item.yaml", "contract: item\n")]);
    let run = |command: &mut std::process::Command| {
        let outcome = Outcome::of(
            command.current_dir(project.root()).arg("check").env("CLICOLOR_FORCE", "1"),
            b"",
        );
        (outcome.text() + &outcome.stderr).contains('\x1b')
    };
    assert!(run(eventpact().env_remove("NO_COLOR")) && !run(&mut eventpact()));
}
