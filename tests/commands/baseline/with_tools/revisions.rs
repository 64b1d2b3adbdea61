//! Which commit is the base, from wherever the command runs.

use super::{add_optional, branched, broken};
use crate::baseline::repository::{Repository, git_in};
use crate::baseline::{add_project, break_quietly, caught, check, check_in, project};
use eventpact_tests::{Outcome, Scratch, eventpact, files_below};

#[test]
#[ignore = "needs git: tests/run tools"]
fn any_spelling_of_a_revision_works() {
    let scratch = broken();
    let commit = scratch.git("rev-parse main");
    scratch.git("tag -am Release v1 main");
    scratch.git("update-ref refs/heads/--all main");
    scratch.write("main/README.md", "A folder that is no project.");
    for base in ["main", "HEAD~1", "v1", ":/Start", "--all", &commit, &commit[..8]] {
        caught(check(&scratch, base)).says(&format!("{base} (merge base {})", &commit[..7]));
    }
    check(&scratch, "HEAD").exits(0);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn it_works_from_subfolders_worktrees_detached_heads_and_outside() {
    let (scratch, elsewhere) = (broken(), Scratch::empty());
    caught(check_in(&scratch, "contracts", "main"));
    let project = scratch.path("contracts");
    caught(elsewhere.run(&["-C", project.to_str().unwrap(), "check", "--against", "main"]));
    scratch.git(&format!("worktree add -q --detach {}", elsewhere.path("tree").display()));
    caught(check_in(&elsewhere, "tree", "main"));
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn what_the_base_gained_since_the_branch_began_is_no_finding() {
    let scratch = branched();
    scratch.git("switch -q main");
    add_optional(&scratch, "colour");
    scratch.commit("Colour");
    scratch.git("switch -q work");
    check(&scratch, "main").exits(0).never_says("colour");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn it_changes_nothing_in_the_repository_and_leaves_no_copy() {
    let (scratch, temporary) = (broken(), Scratch::empty());
    scratch.write("staged.txt", "staged");
    scratch.git("add staged.txt");
    let everything = || {
        let read = |file| (std::fs::read(scratch.root().join(&file)).unwrap(), file);
        files_below(scratch.root()).into_iter().map(read).collect::<Vec<_>>()
    };
    let before = everything();
    let mut command = eventpact();
    command.current_dir(scratch.root()).env("TMPDIR", temporary.root());
    caught(Outcome::of(command.args(["check", "--against", "main"]), b""));
    assert!(everything() == before);
    assert_eq!(temporary.root().read_dir().unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
#[ignore = "needs git: tests/run tools"]
fn it_works_in_a_hook_that_changes_folder() {
    use std::os::unix::fs::PermissionsExt;
    let (scratch, linked) = (branched(), Scratch::empty());
    // Git gives GIT_DIR to the hooks of a linked worktree.
    scratch.git(&format!("worktree add -qb other {}", linked.root().display()));
    let program = eventpact().get_program().to_owned();
    let hook = format!("#!/bin/sh\ncd contracts && exec {program:?} check --against main\n");
    scratch.write(".git/hooks/pre-commit", hook);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(scratch.path(".git/hooks/pre-commit"), executable).unwrap();
    for tree in [&scratch, &linked] {
        add_optional(tree, "colour");
        tree.commit("Colour");
        break_quietly(tree, "contracts");
        caught(git_in(tree.root(), &["commit", "-am", "Break"]));
    }
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn the_environment_can_name_the_repository() {
    let (scratch, elsewhere) = (broken(), Scratch::empty());
    std::fs::rename(scratch.path(".git"), elsewhere.path("store")).unwrap();
    let mut command = eventpact();
    command.env("GIT_DIR", elsewhere.path("store")).env("GIT_WORK_TREE", ".");
    command.current_dir(scratch.root()).args(["check", "--against", "main"]);
    caught(Outcome::of(&mut command, b""));
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_base_that_cannot_be_found_never_passes() {
    let scratch = branched();
    let zeros = "0".repeat(40);
    for base in
        ["origin/main", "mian", &zeros, "main..work", "^main", "main:contracts", "--git-dir"]
    {
        check(&scratch, base).exits(2).says("this clone has no revision").says("git fetch");
    }
    scratch.run(&["lock", "--against", "mian"]).exits(2);
    scratch.git("checkout -q --orphan unrelated");
    check(&scratch, "main").exits(2).says("have no merge base");
    scratch.commit("Unrelated");
    check(&scratch, "main").exits(2).says("have no merge base");
    check(&project(), "main").exits(2).says("not a git repository").says("git fetch");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn the_hints_lead_a_shallow_clone_to_its_base() {
    let (origin, clone) = (broken(), Scratch::empty());
    clone.git(&format!("clone -q --depth 1 file://{} .", origin.root().display()));
    let fetch = "fetch origin main:refs/remotes/origin/main";
    check(&clone, "origin/main").exits(2).says(&format!("`git {fetch}`"));
    clone.git(&format!("{fetch} --depth 1"));
    check(&clone, "main").exits(2).says("write `origin/main`");
    check(&clone, "origin/main").exits(2).says("`git fetch --unshallow`");
    clone.git("fetch --unshallow");
    caught(check(&clone, "origin/main"));
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_name_with_two_meanings_is_refused() {
    let scratch = broken();
    scratch.git("tag main work");
    check(&scratch, "main").exits(2).says("several branches or tags are named `main`");
    caught(check(&scratch, "refs/heads/main"));
    scratch.git("tag -d main");

    add_project(&scratch, "main");
    break_quietly(&scratch, "main");
    check(&scratch, "main").exits(2).says("both a project's folder and a git revision");
    check(&scratch, "./main").exits(0);
    caught(check(&scratch, "main^0"));
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_fault_in_a_file_that_both_sides_have_is_shown_in_the_base() {
    let scratch =
        Scratch::with(&[("item.yaml", &format!("{}  size: Size\n", crate::baseline::ITEM))]);
    scratch.branch_off();
    scratch.write("types.yaml", "types:\n  Size: {fields: {width: int32}}\n");
    let shared = check(&scratch, "main").says("base-invalid").says("main:item.yaml:8:9").text();
    // Now the two sides have no text in common to parse once.
    scratch.write("item.yaml", scratch.read("item.yaml") + "\n");
    assert_eq!(check(&scratch, "main").text(), shared);
}
