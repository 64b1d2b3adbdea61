//! Does the steps of a page as a reader would, in a temporary folder and on the tests' own servers.
//!
//! A comment after a command tells the reader, and this module, how it ends.

use super::page::{Action, Edit, Step, missing};
use eventpact_tests::servers::Postgres;
use eventpact_tests::{Scratch, eventpact};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const INSTALL: &str = "pip install dist/eventpact-*.whl";
const FAILS: &str = "# exits with 1";
const IS_INTERRUPTED: &str = "# stop it with Ctrl-C";
const KEEPS_RUNNING: &str = "# leave it running";
const PATIENCE: Duration = Duration::from_secs(180);
const PATIENCE_WITH_CARGO: Duration = Duration::from_secs(1800);

/// A new Python environment, which borrows pip and the libraries that the suite has pinned.
const SET_UP: &str = r#"
"$EVENTPACT_TEST_IN_PYTHON" -m venv --without-pip "$OWN/venv"
export PYTHONPATH=$("$EVENTPACT_TEST_IN_PYTHON" -c 'import site; print(site.getsitepackages()[0])')
export PATH=$OWN/venv/bin:$(dirname "$EVENTPACT_TEST_PSQL"):$PATH
export PYTHONUNBUFFERED=1 PIP_DISABLE_PIP_VERSION_CHECK=1 NO_COLOR=1 EVENTPACT_SCRATCH_URL=$EVENTPACT_TEST_POSTGRES
export PSQLRC=$OWN/psqlrc GIT_CONFIG_GLOBAL=$OWN/gitconfig
unset DATABASE_URL EVENTPACT_REGISTRY_URL
echo '\set ON_ERROR_STOP on' >"$PSQLRC"
git config --global user.name tests
git config --global user.email tests@example.com
"#;

pub struct Terminal {
    /// The reader's folders.
    pub home: Scratch,
    /// The shell's state between blocks, each block's output, and the Python environment.
    own: Scratch,
    folder: PathBuf,
    /// What a page writes, and what stands for it here.
    replacements: Vec<(String, String)>,
    running: Vec<Process>,
}

struct Process {
    child: Child,
    output: tempfile::NamedTempFile,
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Process {
    fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.output.path()).unwrap()).into()
    }

    fn wait_for(&mut self, place: &str, shown: &str) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let output = self.output();
            let Some(line) = missing(shown, &output) else { return };
            assert!(
                !has_ended && Instant::now() < deadline,
                "{place}: {line:?} is not in:\n{output}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn succeeds(&mut self, place: &str, patience: Duration) {
        let deadline = Instant::now() + patience;
        while self.child.try_wait().unwrap().is_none() {
            assert!(Instant::now() < deadline, "{place} does not end:\n{}", self.output());
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(self.child.wait().unwrap().success(), "{place} failed:\n{}", self.output());
    }
}

impl Terminal {
    /// Starts in `folder`, a new one in the reader's home. eventpact is not installed yet.
    pub fn new(folder: &str, database: &Postgres) -> Self {
        let (home, own) = (Scratch::empty(), Scratch::empty());
        let (folder, dist) = (home.path(folder), home.path(folder).join("dist"));
        std::fs::create_dir_all(&dist).unwrap();
        own.write("state", "");
        let mut this = Self { home, own, folder, replacements: Vec::new(), running: Vec::new() };
        this.replace("postgres://user@localhost/shop", &database.url);
        match std::env::var_os("EVENTPACT_TEST_WHEEL") {
            Some(wheel) => {
                // Tests run in `tests`, and people name the wheel from the repository's root.
                let wheel = eventpact_tests::repository("").join(wheel);
                std::fs::copy(&wheel, dist.join(wheel.file_name().unwrap())).unwrap();
            }
            None => {
                let program = eventpact().get_program().to_owned();
                this.replace(INSTALL, &format!(r#"ln -sf {program:?} "$OWN/venv/bin/eventpact""#));
            }
        }
        this.run(SET_UP);
        this
    }

    pub fn replace(&mut self, written: &str, actual: &str) {
        self.replacements.push((written.into(), actual.into()));
    }

    /// Ends in the folder where it began, as each page starts there.
    pub fn follow(&mut self, steps: impl IntoIterator<Item = Step>) {
        let start = self.folder.clone();
        for Step { place, action, .. } in steps {
            match action {
                Action::Run { script, shown } => self.block(&place, &script, shown.as_deref()),
                Action::Edit(edits) => edits.iter().for_each(|it| edit(&self.folder, &place, it)),
                Action::Write { path, text } => {
                    let path = self.folder.join(path);
                    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                    std::fs::write(path, self.actual(&place, &text)).unwrap();
                }
                Action::Sample => panic!("{place}: no test reads this sample"),
            }
        }
        self.folder = start;
    }

    /// Runs commands of the test's own, and returns their output.
    pub fn run(&mut self, script: &str) -> String {
        self.finish(script, script).output()
    }

    /// Waits until the program that was last left running has printed this.
    pub fn newest_program_prints(&mut self, shown: &str) {
        self.running.last_mut().unwrap().wait_for("the newest program", shown);
    }

    pub fn stop_programs(&mut self) {
        self.running.clear();
    }

    fn block(&mut self, place: &str, script: &str, shown: Option<&str>) {
        let keeps_running = script.contains(KEEPS_RUNNING);
        if keeps_running || script.contains(IS_INTERRUPTED) {
            assert_eq!(
                script.replace("\\\n", "").lines().count(),
                1,
                "{place} has several commands"
            );
            let mut process = self.start(place, &format!("exec {script}"));
            process.wait_for(place, shown.expect("a program that goes on must show that it works"));
            assert!(process.child.try_wait().unwrap().is_none(), "{place}:\n{}", process.output());
            self.running.extend(keeps_running.then_some(process));
        } else {
            let script = script.replace(FAILS, "&& exit 9 || test $? = 1");
            self.finish(place, &script).wait_for(place, shown.unwrap_or_default());
        }
    }

    fn finish(&mut self, place: &str, script: &str) -> Process {
        // As a trap, it leaves the script's last status as it is.
        let keep = r#"trap 'export -p >"$OWN/state"; pwd >"$OWN/folder"' EXIT"#;
        let mut process = self.start(place, &format!("{keep}\n{script}"));
        process.succeeds(
            place,
            if script.contains("cargo ") { PATIENCE_WITH_CARGO } else { PATIENCE },
        );
        self.folder = self.own.read("folder").trim_end().into();
        process
    }

    fn start(&self, place: &str, script: &str) -> Process {
        let prelude = r#"source "$OWN/state"; pip() { python -m pip "$@"; }"#;
        let script = format!("{prelude}\n{}", self.actual(place, script));
        let output = tempfile::NamedTempFile::new_in(self.own.root()).unwrap();
        let file = || File::try_clone(output.as_file()).unwrap();
        let mut bash = Command::new("bash");
        bash.args(["-e", "-o", "pipefail", "-c", &script]).current_dir(&self.folder);
        bash.env("OWN", self.own.root()).env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR"));
        let child = bash.stdin(Stdio::null()).stdout(file()).stderr(file()).spawn().unwrap();
        Process { child, output }
    }

    /// Pages name every server as `localhost`, and nothing may reach one that the tests did not start.
    fn actual(&self, place: &str, text: &str) -> String {
        let replaced =
            |text: String, (written, actual): &(String, String)| text.replace(written, actual);
        let text = self.replacements.iter().fold(text.into(), replaced);
        assert!(!text.contains("localhost"), "{place} needs a server that this test lacks");
        text
    }
}

fn edit(folder: &Path, place: &str, Edit { path, old, new }: &Edit) {
    let text = std::fs::read_to_string(folder.join(path)).unwrap();
    assert_eq!(text.matches(old).count(), 1, "{place}: {old:?} must be once in:\n{text}");
    std::fs::write(folder.join(path), text.replace(old, new)).unwrap();
}
