//! The keys that name other repositories, as people write them and as they must not be written.

use super::{SETTINGS, found};
use eventpact_model::syntax::editor;
use eventpact_tests::Scratch;
use serde_json::json;

fn project(keys: &str) -> Scratch {
    Scratch::with(&[(SETTINGS, &format!("eventpact: 1\n{keys}\n"))])
}

#[test]
fn a_url_a_ref_and_a_path_are_only_data() {
    let urls = [
        "ext::sh -c true",
        "fd::7",
        "helper::address",
        "helper://address",
        "--upload-pack=true",
        "-oProxyCommand=true:shop",
        "ssh://-oProxyCommand=true/shop",
        "ssh://git@-oProxyCommand=true/shop",
        "git@-oProxyCommand=true:shop",
        "file:///a\nb",
    ];
    let refs =
        ["--upload-pack=true", "+main", "main:refs/heads/x", "refs/*", "a..b", "main~1", "a b"];
    let entries = (urls.map(|url| json!({"git": url})).into_iter())
        .chain(refs.map(|name| json!({"git": "shop", "ref": name})))
        .chain(["..", "a/../../b", "..\\b"].map(|path| json!({"git": "shop", "path": path})));
    for entry in entries {
        for key in ["imports", "consumers"] {
            assert_eq!(
                found(&project(&format!("{key}: [{entry}]")), &[]),
                ["error invalid-value"],
                "{entry}"
            );
        }
    }
}

#[test]
fn every_usual_url_is_taken_and_fails_closed_without_a_copy() {
    for url in [
        "https://example.com/shop.git",
        "https://me@example.com:8443/a/shop",
        "ssh://git@[::1]:22/shop.git",
        "git@example.com:team/shop.git",
        "file:///srv/my shop",
        "../shop",
        "C:\\src\\shop",
    ] {
        let entry = json!({"git": url, "ref": "release/1.10", "path": "./contracts/"});
        let project =
            project(&format!("imports: {entry}\nconsumers: {entry}\nconsumes: {{item@1: [id]}}"));
        assert_eq!(found(&project, &[]), ["error missing-copy"; 2], "{url}");
    }
}

#[test]
fn no_finding_shows_credentials() {
    for keys in [
        "imports: [{git: 'https://me:hunter2@example.com/shop'}]",
        "imports: [{git: 'https://hunter2@example.com/shop', rfe: main}]",
        "imports: [{git: 'https://me:hunter2/x@example.com/shop'}]",
        "imports: [{git: 'https://example.com/shop?token=hunter2'}]",
        "imports: [{git:https://me:hunter2@example.com/shop}]",
        "imports: [https://me:hunter2@example.com/shop]",
        "consumers: [https://me:hunter2@example.com/shop]",
        "consumers: [{git: https://me:hunter2@example.com/shop]",
    ] {
        for format in ["human", "json", "github", "sarif", "junit", "markdown"] {
            project(keys).run(&["check", "--format", format]).exits(1).never_says("hunter2");
        }
    }
}

#[test]
fn mistakes_are_named() {
    for (keys, message) in [
        ("imports: [{ref: main}]", "a git import needs `git`"),
        ("imports: [git@example.com:shop.git]", "write `{git: URL, ref: main}`"),
        ("imports: [{git: a, path: x}, {git: a, path: x/}]", "a is listed twice"),
        ("consumers: [{git: a, name: pricing}]", "`name` needs `team`"),
        ("consumer: {name: pricing, team: search}", "`consumer` needs `consumes`"),
        ("consumer: {name: pricing}\nconsumes: {}", "needs `team`"),
        ("consumer: {name: '*', team: search}\nconsumes: {}", "cannot name a consumer"),
        ("consumes: [item@1]", "expected a map of names"),
        ("consumes: {item@one: [id]}", "`item@one` is not a contract's name"),
        ("consumes:\n  item@1: id, price", "`id, price` is not a field's path"),
    ] {
        project(keys).run(&["sync"]).exits(1).says(message);
    }
    project("").run(&["sync", "--check"]).exits(0).says("lists no git repository");
}

#[test]
fn the_editors_schema_knows_the_keys() {
    let schema = jsonschema::validator_for(&editor::project_schema()).unwrap();
    let mut settings = json!({
        "eventpact": 1,
        "imports": ["../lock", {"git": "a", "ref": "main", "path": "contracts"}],
        "consumer": {"name": "pricing", "team": "checkout"},
        "consumes": {"item@1": ["id"], "cart@1": null},
        "consumers": [{"git": "b", "name": "search", "team": "discovery"}],
    });
    schema.validate(&settings).unwrap();
    settings["imports"][1]["branch"] = "main".into();
    assert!(!schema.is_valid(&settings));
}
