use eventpact_model::Generated;
use eventpact_project::output::{self, Sink, Update};
use std::path::Path;

fn generated(paths: &[&str]) -> Generated {
    paths.iter().map(|path| (path.to_string(), "text\n".into())).collect()
}

#[test]
fn only_what_changed_is_written_and_only_its_own_files_are_removed() {
    let out = tempfile::tempdir().unwrap();
    let out = out.path();
    output::write(out, &generated(&["kept", "old/file"])).unwrap();
    std::fs::write(out.join("notes"), "mine").unwrap();
    let changes = output::write(out, &generated(&["kept", "new"])).unwrap();
    assert_eq!((changes.written, changes.removed), (vec!["new".into()], vec!["old/file".into()]));
    assert!(!out.join("old").exists() && out.join("notes").exists());
}

#[test]
fn a_strangers_file_stops_the_run_before_anything_is_written() {
    let out = tempfile::tempdir().unwrap();
    let out = out.path();
    std::fs::write(out.join("b"), "mine").unwrap();
    let error = output::write(out, &generated(&["a", "b"])).unwrap_err();
    assert!(error.to_string().contains("was not written by eventpact"));
    assert_eq!(std::fs::read_to_string(out.join("b")).unwrap(), "mine");
    assert!(!out.join("a").exists());
}

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().file_name();
    let mut names =
        Vec::from_iter(folder.read_dir().unwrap().map(|it| name(it).display().to_string()));
    names.sort();
    names
}

#[test]
fn a_file_in_parts_is_replaced_only_if_its_text_differs() {
    let out = tempfile::tempdir().unwrap();
    let (out, whole) = (out.path(), "a\nb\nc\nd");
    output::write(out, &generated(&["file"])).unwrap();
    let same = [whole, "a\r\nb\r\nc\r\nd"];
    let others =
        ["", "x\nb\nc\nd", "a\nb\n", "a\r\nb\r\nx\r\nd", "a\nb\nc\nd\n", "a\r\nb\r\nc\r\nde"];
    for old in same.into_iter().chain(others) {
        std::fs::write(out.join("file"), old).unwrap();
        let is_stale = !same.contains(&old);
        for (start, replaces) in
            [(Update::comparing as fn(_) -> _, false), (Update::writing, is_stale)]
        {
            let mut update = start(out);
            update.parts("file".into(), &mut ["a\nb\n", "c\n", "d"].map(String::from).into_iter());
            assert_eq!(update.finish().unwrap().written.len(), usize::from(is_stale), "{old:?}");
            let found = std::fs::read_to_string(out.join("file")).unwrap();
            assert_eq!(found, if replaces { whole } else { old });
            assert_eq!(names(out), [output::MANIFEST, "file"]);
        }
    }
}

#[test]
fn a_run_that_does_not_finish_leaves_nothing() {
    let root = tempfile::tempdir().unwrap();
    let out = root.path().join("new/out");
    let abandon = || Update::writing(&out).file("file".into(), "other\n".into());
    abandon();
    assert_eq!(names(root.path()), [""; 0]);

    output::write(&out, &generated(&["file"])).unwrap();
    abandon();
    assert_eq!(names(&out), [output::MANIFEST, "file"]);
    assert_eq!(std::fs::read_to_string(out.join("file")).unwrap(), "text\n");
}

#[cfg(unix)]
#[test]
fn what_a_killed_run_staged_is_removed() {
    let out = tempfile::tempdir().unwrap();
    let left = out.path().join(".eventpact-staging-1");
    std::fs::create_dir(&left).unwrap();
    std::fs::write(left.join("1"), "half").unwrap();
    output::write(out.path(), &generated(&["file"])).unwrap();
    assert_eq!(names(out.path()), [output::MANIFEST, "file"]);
}
