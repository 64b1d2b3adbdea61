//! What `sync` asks of git, and what it takes from a repository that is odd or does not answer.

use super::*;
use eventpact_tests::eventpact;
use std::io::{BufRead, BufReader, Write};

fn importer(entry: &str) -> Scratch {
    Scratch::with(&[(SETTINGS, &format!("eventpact: 1\nimports: [{entry}]\n"))])
}

fn sync_with(project: &Scratch, variables: &[(&str, &str)], arguments: &[&str]) -> Outcome {
    let mut command = eventpact();
    command.current_dir(project.root()).env("GIT_CONFIG_GLOBAL", "/dev/null").env("no_proxy", "*");
    Outcome::of(command.envs(variables.iter().copied()).arg("sync").args(arguments), b"")
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_path_names_a_project_its_locks_or_one_of_them() {
    let shop = shop();
    let both = Scratch::empty();
    both.overlay(&shop.path("lock"), "shop/contracts/lock");
    crate::baseline::repository::git_in(&both.path("shop"), &["init", "-q", "-b", "trunk"])
        .exits(0);
    both.git("-C shop add -A");
    both.git("-C shop commit -qm Start");
    for path in
        ["", ", path: /contracts/", ", path: contracts/lock", ", path: contracts/lock/item.v1.json"]
    {
        both.write(
            "app/eventpact.yaml",
            format!("eventpact: 1\nimports: {{git: ../shop{path}}}\n"),
        );
        both.run(&["-C", "app", "sync"]).exits(0).says("item@1: revision 1");
    }
    both.edit("app/eventpact.yaml", "contracts/lock/", "elsewhere/");
    both.run(&["-C", "app", "sync"]).exits(2).says("there is no lock at");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_large_file_elsewhere_is_not_fetched() {
    let shop = shop();
    let mut random = fastrand::Rng::with_seed(1);
    shop.write("video", Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(1 << 20)));
    shop.commit("Add");
    let project = importer(&entry(&shop));
    let trace = project.path("packs");
    sync_with(&project, &[("GIT_TRACE_PACKFILE", trace.to_str().unwrap())], &[]).exits(0);
    assert!((1..1 << 16).contains(&trace.metadata().unwrap().len()));
}

#[cfg(unix)]
#[test]
#[ignore = "needs git: tests/run tools"]
fn links_are_not_followed_and_names_reach_no_disk() {
    let (shop, outside) = (shop(), shop());
    shop.write("lock/-a\n\u{1b}b.txt", "");
    shop.commit("Add");
    let project = importer(&entry(&shop));
    project.run(&["sync"]).exits(0);
    assert_eq!(files_below(project.root()).len(), 2);

    std::fs::remove_file(shop.path("lock/item.v1.json")).unwrap();
    std::os::unix::fs::symlink(outside.path("lock/item.v1.json"), shop.path("lock/item.v1.json"))
        .unwrap();
    shop.commit("Link");
    project.run(&["sync"]).exits(2).says("symbolic link").says("the last copy stays");
    std::fs::remove_dir_all(shop.path("lock")).unwrap();
    std::os::unix::fs::symlink(outside.path("lock"), shop.path("lock")).unwrap();
    shop.commit("Link");
    project.run(&["sync"]).exits(2).says("there is no lock");
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_hooks_repository_is_left_alone() {
    let (shop, pricing) = pair(ITEM, "{item@1: [id]}");
    let git = shop.path(".git");
    let before = files_below(&git);
    pricing.commit("Nothing");
    let objects = git.join("objects");
    let variables =
        [("GIT_DIR", git.to_str().unwrap()), ("GIT_OBJECT_DIRECTORY", objects.to_str().unwrap())];
    sync_with(&shop, &variables, &[]).exits(0);
    assert_eq!(files_below(&git), before);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn no_rewritten_url_runs_a_command() {
    let project = importer("{git: 'file:///shop'}");
    let marker = project.path("ran");
    let settings = format!(
        "[protocol]\nallow = always\n[url \"ext::touch {} \"]\ninsteadOf = file:///\n",
        marker.display()
    );
    project.write("config", settings);
    let config = project.path("config");
    sync_with(&project, &[("GIT_CONFIG_GLOBAL", config.to_str().unwrap())], &[])
        .exits(2)
        .says("not allowed");
    assert!(!marker.exists());
}

/// Each script stands in for SSH, so no host is contacted. It speaks git's first protocol.
#[test]
#[ignore = "needs git: tests/run tools"]
fn over_ssh_credentials_stay_out_and_silence_ends() {
    let shop = shop();
    let project =
        importer(&format!("{{git: 'ssh://me:hunter2@shop.invalid{}'}}", shop.root().display()));
    let with_ssh = |script: &str, arguments: &[&str]| {
        let command = format!("f() {{ {script}; }}; f");
        sync_with(
            &project,
            &[("GIT_SSH_COMMAND", &command), ("GIT_SSH_VARIANT", "simple")],
            arguments,
        )
    };
    with_ssh("echo \"$1: Permission denied\" >&2", &[])
        .exits(2)
        .says("Permission denied")
        .never_says("hunter2");
    with_ssh("cat >/dev/null", &["--timeout", "300ms"]).exits(2).says("timeout of 300ms");
    with_ssh("sh -c \"$2\"", &[]).exits(0).says("item@1").never_says("hunter2");
    assert!(!project.read(&copy(&project)).contains("hunter2"));
    // A new password is the same repository.
    project.edit(SETTINGS, "hunter2", "hunter3");
    project.run(&["check"]).exits(0);
}

#[test]
#[ignore = "needs git: tests/run tools"]
fn a_server_that_wants_a_password_gets_no_prompt() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let reply = "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
            stream.write_all(reply.as_bytes()).ok();
        }
    });
    for (user, message) in
        [("hunter2", "prompts disabled"), ("me:hunter2", "Authentication failed")]
    {
        let project = importer(&format!("{{git: 'http://{user}@{address}/shop'}}"));
        sync_with(&project, &[], &[]).exits(2).says(message).never_says("hunter2");
    }
}
