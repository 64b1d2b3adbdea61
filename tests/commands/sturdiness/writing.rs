//! `generate` and `lock`, killed or run side by side.

use eventpact_tests::{Scratch, eventpact, files_below};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Child, Stdio};

const COMMANDS: [(&[&str], &str); 2] =
    [(&["lock"], "lock"), (&["generate", "--out", "out"], "out")];

fn project() -> Scratch {
    let project = Scratch::with(&[]);
    for n in 0..40 {
        project.write(
            &format!("c{n}.yaml"),
            format!(
                "contract: c{n}\nowner: catalog\ntopic: c{n}\nkey: [id]\nfields: {{id: int64}}\n"
            ),
        );
    }
    project
}

fn start(project: &Scratch, arguments: &[&str]) -> Child {
    eventpact()
        .current_dir(project.root())
        .args(arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Without hidden files, as which a killed run may leave the one that it was writing.
fn contents(project: &Scratch, folder: &str) -> BTreeMap<PathBuf, String> {
    let files = files_below(&project.path(folder))
        .into_iter()
        .filter(|file| !file.file_name().unwrap().to_string_lossy().starts_with('.'));
    files
        .map(|file| (file.clone(), project.read(&format!("{folder}/{}", file.display()))))
        .collect()
}

#[test]
fn files_are_whole_after_a_kill_and_after_a_race() {
    let (clean, killed, raced) = (project(), project(), project());
    for (arguments, folder) in COMMANDS {
        clean.run(arguments).exits(0);
        let expected = contents(&clean, folder);

        let mut child = start(&killed, arguments);
        while std::fs::read_dir(killed.path(folder)).map_or(0, Iterator::count) < 2
            && child.try_wait().unwrap().is_none()
        {}
        child.kill().and(child.wait()).unwrap();
        // `generate` may also leave a hidden folder, which the next run must remove.
        let mut left = contents(&killed, folder);
        left.retain(|file, _| !file.to_string_lossy().starts_with(".eventpact-staging-"));
        assert!(left.iter().all(|(file, text)| expected[file] == *text));
        killed.run(arguments).exits(0);
        assert!(contents(&killed, folder) == expected);

        let children = [(); 4].map(|()| start(&raced, arguments));
        assert!(children.map(|mut child| child.wait().unwrap().success()) == [true; 4]);
        assert!(contents(&raced, folder) == expected);
    }
}
