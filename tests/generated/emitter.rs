//! What only the emitted text and the emitter's diagnostics show.

use eventpact_model::diagnostic::Diagnostics;
use eventpact_project::{Disk, Needs, Project};
use eventpact_rust as rust;
use eventpact_tests::Scratch;

const HEAD: &str = "contract: item\nowner: catalog\ntopic: item\nkey: generated\nstream: append_only\nformat: protobuf\n";

fn emit(scratch: &Scratch, derives: &[&str]) -> (String, Vec<String>) {
    let mut diagnostics = Diagnostics::default();
    let project =
        Project::load(&Disk::new(scratch.root()), Needs::Contracts, &mut diagnostics).unwrap();
    let options = rust::Options {
        layout: rust::Layout::Formatted,
        derives: derives.iter().map(|&path| path.into()).collect(),
        outbox: "eventpact".into(),
    };
    let code = rust::module(&project.live(), &options, &mut diagnostics).collect();
    let findings = diagnostics.iter().map(|found| format!("{}: {}", found.rule, found.message));
    (code, findings.collect())
}

fn project(rest: &str) -> Scratch {
    Scratch::with(&[("item.yaml", &format!("{HEAD}{rest}"))])
}

#[test]
fn adding_or_removing_a_member_renames_no_other() {
    let scratch = project("fields:\n  foo_bar: int32\n");
    scratch.run(&["lock"]).exits(0);
    scratch.edit("item.yaml", "fields:\n", "fields:\n  fooBar: int64\n");
    let (code, _) = emit(&scratch, &[]);
    assert!(code.contains("pub foo_bar: i32,") && code.contains("pub foo_bar_2: i64,"), "{code}");

    scratch.run(&["lock"]).exits(0);
    scratch.edit("item.yaml", "  foo_bar: int32\n", "");
    assert!(emit(&scratch, &[]).0.contains("pub foo_bar_2: i64,"));
}

#[test]
fn derives_are_added_once_and_must_be_paths() {
    let scratch = project("fields:\n  ratio: float64\n");
    let (code, findings) = emit(&scratch, &["a::B", " a::B ", "Eq", "std::cmp::Ord", "Debug"]);
    assert_eq!(findings, [""; 0]);
    assert!(
        code.contains("#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, a::B)]"),
        "{code}"
    );

    for path in ["", "A, B", "A)] struct X; #[derive(B", "A<B>"] {
        let expected = format!("invalid-derive: {path:?} is not the path of a derive macro");
        assert_eq!(emit(&scratch, &[path]).1, [expected]);
    }
}

#[test]
fn descriptions_stay_text() {
    let cases = [
        ("A `Vec<T>`, in snake_case.", "/// A `Vec<T>`, in snake_case."),
        ("See [Item] or <b>_this_</b>", r"/// See \[Item\] or \<b\>\_this\_\</b\>"),
        ("    indented();", "/// indented();"),
        ("```rust", r"/// \`\`\`rust"),
        ("one ` and <", r"/// one \` and \<"),
        ("---", r"/// \-\-\-"),
    ];
    for (description, doc) in cases {
        let (code, _) =
            emit(&project(&format!("description: {description:?}\nfields:\n  id: int32\n")), &[]);
        assert!(code.contains(&format!("{doc}\n")), "{code}");
    }
}
