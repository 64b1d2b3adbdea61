//! The gate's verdict on each migration of `tests/cases/identity/migrations.txt`.

use super::shop;
use eventpact_project::{Base, Disk, Options, Purpose, analyze};
use eventpact_tests::{Scratch, repository};

pub struct Case {
    pub name: String,
    /// The first table, by name, whose writes fail.
    pub failing: Option<String>,
    pub merged: String,
    /// Each with whether it runs in a transaction.
    pub files: Vec<(String, bool)>,
    pub since: i32,
}

pub fn all() -> Vec<Case> {
    let text = std::fs::read_to_string(repository("tests/cases/identity/migrations.txt")).unwrap();
    let case = |text: &str| {
        let mut lines =
            text.lines().filter(|it| !it.is_empty()).map(|it| it.split_once(": ").unwrap());
        let (verdict, name) = lines.next().unwrap();
        let failing = verdict.strip_prefix("fails ").map(String::from);
        let mut case =
            Case { name: name.into(), failing, merged: String::new(), files: Vec::new(), since: 0 };
        for (kind, value) in lines {
            match kind {
                "merged" => case.merged += value,
                "file" | "loose" => case.files.push((value.replace("\\n", "\n"), kind == "file")),
                "since" => case.since = value.parse().unwrap(),
                _ => panic!("{name}: {kind}"),
            }
        }
        case
    };
    text.split("\n== ").skip(1).map(case).collect()
}

impl Case {
    /// The tables that the gate objects to, where the branch has this `capture`.
    pub fn objections(&self, capture: &str) -> Vec<String> {
        let base = shop(&self.merged);
        let branch = Scratch::copy_of(base.root());
        branch.edit("item.yaml", "capture: log", &format!("capture: {capture}"));
        for (number, (sql, _)) in (2..).zip(&self.files) {
            branch.write(&format!("migrations/00{number}_change.sql"), sql);
        }
        let base = Disk::new(base.root());
        let options =
            Options { purpose: Purpose::Check, base: Base::Project(&base), ..Options::default() };
        let found = analyze(&Disk::new(branch.root()), options).unwrap().diagnostics;
        let unread = found.iter().find(|it| ["base-invalid", "unreadable-ddl"].contains(&it.rule));
        assert!(unread.is_none(), "{}: {unread:?}", self.name);
        found
            .into_iter()
            .filter(|it| it.rule == "replica-identity")
            .map(|it| it.path.unwrap())
            .collect()
    }
}

#[test]
fn each_migration_has_one_finding_or_none_also_when_the_merge_leaves_the_log() {
    let mut wrong = Vec::new();
    for case in all() {
        for capture in ["log", "queue"] {
            let found = case.objections(capture);
            if found != Vec::from_iter(case.failing.clone()) {
                wrong.push(format!("{}, to {capture}: {found:?}", case.name));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
