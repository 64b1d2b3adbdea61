//! The scripts of the GitHub action, the GitLab template and the pre-commit hook, with a release on a loopback server.

use super::{VERSION, archive, command, dist, run};
use crate::baseline::repository::{Repository, git_in};
use crate::relay::process::Relay;
use eventpact_tests::{Outcome, Scratch, repository, servers};
use serde_json::{Value, json};

/// It would run a command, or split into words, if a script took it for code.
const PROJECT: &str = "my $(touch ran) `touch ran` 'shop";
const WRONG: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// A host on which the repository `team/tool` has released this version.
struct Host {
    files: Scratch,
    url: String,
    _server: Relay,
}

impl Host {
    fn start() -> Self {
        let files = Scratch::empty();
        for file in [archive(), archive() + ".sha256"] {
            files.write(&Self::path(&file), std::fs::read(dist(&file)).unwrap());
        }
        let mut python = command(&files, "python3");
        let mut server = Relay::start(python.args("-um http.server --bind 127.0.0.1 0".split(' ')));
        let url = server.says("/) ...").output().split(['(', ')']).nth(1).unwrap().to_owned();
        Self { files, url: url.trim_end_matches('/').into(), _server: server }
    }

    fn path(file: &str) -> String {
        format!("team/tool/releases/download/v{VERSION}/{file}")
    }

    fn release(&self) -> String {
        format!("{}/{}", self.url, Self::path(""))
    }

    fn checksum(&self) -> String {
        self.files.read(&Self::path(&(archive() + ".sha256")))[..64].into()
    }

    fn damage(&self) {
        self.files.write(&Self::path(&archive()), "<html>Please sign in</html>");
    }
}

/// A repository on a branch that is still the same as `main`.
fn service() -> Scratch {
    let scratch = Scratch::empty();
    scratch.run(&["-C", PROJECT, "init"]).exits(0);
    scratch.run(&["-C", PROJECT, "lock"]).exits(0);
    scratch.branch_off();
    scratch
}

fn break_the_price(service: &Scratch) {
    service.edit(&format!("{PROJECT}/item.yaml"), "decimal(10, 2)", "decimal(12, 4)");
    service.commit("Widen the price");
}

fn yaml(file: &str) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(repository(file)).unwrap()).unwrap()
}

/// Runs the action's steps as a runner does, up to the first that fails. `values` has the expressions that are not empty.
fn action(service: &Scratch, host: &Host, values: &[(&str, &str)]) -> Outcome {
    let (runner, action) = (Scratch::empty(), yaml("action.yml"));
    runner.write("path", "");
    let mut last = None;
    for step in action["runs"]["steps"].as_array().unwrap() {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "an expression in a script is run as code");
        let added = runner.read("path").replace('\n', ":");
        let mut bash = command(service, "bash");
        bash.args(["-eo", "pipefail", "-c", &format!("PATH={added}$PATH\n{script}")]);
        bash.env("GITHUB_ACTION_PATH", repository("")).env("GITHUB_SERVER_URL", &host.url);
        bash.env("RUNNER_TEMP", runner.root()).env("GITHUB_PATH", runner.path("path"));
        for (name, expression) in step["env"].as_object().unwrap() {
            let expression = expression.as_str().unwrap().trim_matches(['$', '{', ' ', '}']);
            bash.env(name, values.iter().find(|it| it.0 == expression).map_or("", |it| it.1));
        }
        if last.insert(run(&mut bash)).status != Some(0) {
            break;
        }
    }
    last.unwrap()
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn the_action_annotates_a_breaking_change_and_runs_no_archive_that_fails_its_checksum() {
    let (service, host) = (service(), Host::start());
    let usual = [("inputs.project", PROJECT), ("inputs.against", "main")];
    let with = |values: &[(&str, &str)]| action(&service, &host, &[values, &usual].concat());
    let own = ("github.action_repository", "team/tool");
    with(&[own]).exits(0);
    break_the_price(&service);
    with(&[own]).exits(1).says(&format!("::error file={PROJECT}/item.yaml,line="));
    with(&[own, ("inputs.check", "false")]).exits(0);
    with(&[own, ("inputs.against", "--help")]).exits(2);
    with(&[("inputs.release", dist("").to_str().unwrap())]).exits(1);
    with(&[own, ("inputs.sha256", &host.checksum().to_uppercase())]).exits(1);

    with(&[]).exits(2).says("Set the input 'release'");
    with(&[("inputs.release", PROJECT)]).exits(2).says("cannot get eventpact-");
    with(&[("inputs.release", &host.url)]).exits(2).says("404");
    with(&[own, ("inputs.sha256", WRONG)]).exits(2).says("not the expected one");
    host.damage();
    with(&[own]).exits(2).says("not the expected one");
    assert!(!service.path("ran").exists());
}

#[test]
#[ignore = "needs dist/: tests/run packages"]
fn the_gitlab_job_reports_a_breaking_change_and_runs_no_archive_that_fails_its_checksum() {
    let (service, host, temporary) = (service(), Host::start(), Scratch::empty());
    service.git("remote add origin .");
    let job = yaml("examples/ci/gitlab.yml")["contracts"]["script"].take();
    let script = serde_json::from_value::<Vec<String>>(job).unwrap().join("\n");
    let job = |checksum: &str| {
        let mut bash = command(&service, "bash");
        bash.args(["-eo", "pipefail", "-c", &script]).env("TMPDIR", temporary.root());
        bash.env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main").env("EVENTPACT_PROJECT", PROJECT);
        run(bash.env("EVENTPACT_RELEASE", host.release()).env("EVENTPACT_SHA256", checksum))
    };
    job("").exits(0);
    break_the_price(&service);
    job(&host.checksum()).exits(1).says("meaning-changed");
    assert!(service.read("contracts.xml").contains("<failure"));
    job(WRONG).exits(1).says("did NOT match").never_says("meaning-changed");
    host.damage();
    job("").exits(1).says("did NOT match");
    assert!(!service.path("ran").exists());
}

#[test]
#[ignore = "needs dist/ and pre-commit: tests/run packages"]
fn the_pre_commit_hook_downloads_once_and_stops_a_breaking_change() {
    let (service, host, home) = (service(), Host::start(), Scratch::empty());
    // The release lies below the repository's address, as it does on GitHub.
    let hooks = host.files.path("team/tool");
    let files = [".pre-commit-hooks.yaml", "Cargo.toml", "packaging"].map(repository);
    run(command(&home, "cp").arg("-R").args(files).arg(&hooks)).exits(0);
    for words in ["init -q", "add -- . :!releases", "commit -qm Hooks", "tag v1"] {
        git_in(&hooks, &Vec::from_iter(words.split(' '))).exits(0);
    }
    let hook = |options: &[&str]| {
        let args = [&["-C", PROJECT, "--against", "main"], options].concat();
        let repo =
            json!({"repo": hooks, "rev": "v1", "hooks": [{"id": "eventpact", "args": args}]});
        service.write(".pre-commit-config.yaml", json!({"repos": [repo]}).to_string());
        let mut program = command(&service, servers::provided("PRE_COMMIT"));
        run(program.env("PRE_COMMIT_HOME", home.root()).args(["run", "--all-files"]))
    };
    let given = format!("--release={}", host.release());
    hook(&[]).exits(0).says("Passed");
    hook(&[&given]).exits(0).says("Passed");
    hook(&[&format!("--sha256={WRONG}")]).exits(1).says("not the expected one");
    host.damage();
    break_the_price(&service);
    hook(&[]).exits(1).says("meaning-changed");
    hook(&[&given]).exits(1).says("meaning-changed");
}

#[test]
#[ignore = "needs a shell: tests/run packages"]
fn each_form_of_a_git_url_leads_to_the_same_release() {
    for url in [
        "https://example.com/team/tool/",
        "https://example.com/team/tool.git",
        "git@example.com:team/tool.git",
        "ssh://git@example.com:2222/team/tool",
    ] {
        let found = run(command(&Scratch::empty(), repository("packaging/release-of")).arg(url));
        assert_eq!(
            found.text(),
            format!("https://example.com/team/tool/releases/download/v{VERSION}\n")
        );
    }
}
