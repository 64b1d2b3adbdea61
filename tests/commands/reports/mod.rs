//! Each `check --format`. Other programs read them in `with_tools`.

mod with_tools;

use eventpact_tests::{Outcome, Scratch, assert_golden, eventpact, repository};
use serde_json::json;

const ITEM: &str = "contract: item\nowner: catalog\ntopic: item\nkey: [id]\nfields:\n  id: int64\n  price: decimal(10, 2)\nconsumers:\n  ranking:\n    team: search\n    uses: [price]\n";
/// A type's name in YAML's double quotes. Each part means something to one of the formats.
const ODD: &str = r#""x`</failure>]]>&<img src=x> @here #1 | *a* [b](c) :tada: %0A\e[2J\x01\n::error::forged\n```\n# h""#;

fn locked() -> Scratch {
    let scratch = Scratch::empty();
    let settings = format!("{}rules: {{unused-field: warn}}\n", Scratch::SETTINGS);
    scratch.write("shop/contracts/eventpact.yaml", settings);
    scratch.write("shop/contracts/item.yaml", ITEM);
    scratch.run(&["-C", "shop/contracts", "lock"]).exits(0);
    scratch
}

/// In a repository: one breaking change, and one that is safe.
fn changed() -> Scratch {
    let scratch = locked();
    scratch.write(".git/HEAD", "");
    let fields = "10, 4)\n  colour: { type: string, optional: true }\n";
    scratch.edit("shop/contracts/item.yaml", "10, 2)\n", fields);
    scratch
}

fn odd() -> Scratch {
    let scratch = changed();
    scratch.edit("shop/contracts/eventpact.yaml", "search@example.com", ODD);
    let invalid = ITEM.replace("item", "odd").replace("decimal(10, 2)", ODD);
    scratch.write("shop/contracts/a, b%é.yaml", format!("{invalid}{ODD}: 1\n"));
    scratch
}

/// From the folder `shop`, where the project is the default one.
fn check(scratch: &Scratch, args: &[&str]) -> Outcome {
    Outcome::of(eventpact().current_dir(scratch.path("shop")).arg("check").args(args), b"")
}

#[track_caller]
fn failing(scratch: &Scratch, format: &str) -> String {
    String::from_utf8(check(scratch, &["--format", format]).exits(1).stdout).unwrap()
}

#[test]
fn each_format_is_as_recorded() {
    let scratch = changed();
    let files = [
        ("human", "txt"),
        ("json", "json"),
        ("github", "txt"),
        ("junit", "xml"),
        ("markdown", "md"),
    ];
    for (format, extension) in files {
        let golden = repository(&format!("tests/cases/reports/{format}.{extension}"));
        assert_golden(&golden, &failing(&scratch, format));
    }
}

#[test]
fn json_has_exactly_the_promised_keys() {
    let report = check(&odd(), &["--format", "json"]).exits(1).json();
    let keys = |value: &serde_json::Value| {
        value.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(keys(&report), "findings");
    for finding in report["findings"].as_array().unwrap() {
        let promised =
            "rule severity contract path file line column message help consumers witness";
        assert_eq!(keys(finding), promised);
    }
    assert_eq!(check(&locked(), &["--format", "json"]).exits(0).json(), json!({"findings": []}));
}

#[test]
fn colour_is_for_a_terminal_or_on_request() {
    let scratch = changed();
    let run = |force: &str| {
        let mut command = eventpact();
        command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", force).arg("check");
        Outcome::of(command.current_dir(scratch.path("shop")), b"")
    };
    run("").exits(1).never_says("\u{1b}[");
    run("1").exits(1).says("\u{1b}[");
}

#[test]
fn hosts_get_paths_from_the_repository_whatever_names_the_project() {
    let (scratch, outside) = (changed(), Scratch::empty());
    let project = scratch.path("shop/../shop/contracts");
    for format in ["github", "sarif", "junit", "markdown"] {
        let args = ["-C", project.to_str().unwrap(), "check", "--format", format];
        let report = outside.run(&args).says("shop/contracts/item.yaml");
        assert_eq!(String::from_utf8(report.stdout).unwrap(), failing(&scratch, format));
    }
}

#[test]
fn text_stays_inside_its_workflow_command() {
    let report = failing(&odd(), "github");
    let lines: Vec<&str> = report.lines().collect();
    let (summary, commands) = lines.split_last().unwrap();
    assert!(summary.starts_with("Checked "), "{report}");
    assert!(commands.iter().all(|line| line.starts_with("::") && line.contains(" file=shop/")));
    assert!(report.contains("file=shop/contracts/a%2C b%25é.yaml,line="), "{report}");
    assert!(report.contains("%250A") && !report.contains(['\u{1b}', '\u{1}']), "{report}");
}

#[test]
fn a_comment_fits_however_much_is_wrong() {
    let scratch = changed();
    let fields: String = (0..2000).map(|n| format!("  field_{n}: strng\n")).collect();
    let many =
        format!("contract: many\nowner: catalog\ntopic: many\nkey: generated\nfields:\n{fields}");
    scratch.write("shop/contracts/many.yaml", many);
    let comment = failing(&scratch, "markdown");
    assert!((50_000..65_536).contains(&comment.len()), "{} bytes", comment.len());
    assert!(
        comment.starts_with("<!-- eventpact-check -->\n") && comment.contains("more did not fit")
    );
}
