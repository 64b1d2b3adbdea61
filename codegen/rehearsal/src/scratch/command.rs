//! Runs a project's `migrate` command on a scratch database.
//!
//! The command's environment is built from nothing, so that no variable can lead it to another database. It runs in a
//! process group of its own, which ends with it, and also with this program however that ends.

use anyhow::{Context, Result, ensure};
use eventpact_model::syntax::MigrateSettings;
use eventpact_outbox::connect;
use eventpact_project::Files;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{self, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// Of a failed command's output.
const SHOWN_LINES: usize = 30;

/// What finds a program and its libraries, and can name no database.
const INHERITED: &str = "PATH HOME USER LOGNAME LANG LC_ALL LC_CTYPE TMPDIR LD_LIBRARY_PATH VIRTUAL_ENV \
    CONDA_PREFIX PYENV_ROOT PYENV_VERSION GEM_HOME GEM_PATH BUNDLE_PATH RBENV_ROOT RBENV_VERSION JAVA_HOME \
    SYSTEMROOT COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA TEMP TMP";

/// Python must leave no files in the work tree, and write its DDL in the same order each time.
const FIXED: [(&str, &str); 3] =
    [("PYTHONDONTWRITEBYTECODE", "1"), ("PYTHONHASHSEED", "0"), ("NO_COLOR", "1")];

/// The command of one revision of a project.
pub struct Command {
    pub settings: MigrateSettings,
    pub folder: PathBuf,
    /// The same folder in the work tree, which has the packages that git does not hold.
    work_folder: PathBuf,
    _checkout: TempDir,
}

/// Its alternate form adds the end of the command's output.
pub struct Failed {
    pub why: String,
    pub help: &'static str,
    output: String,
}

impl Failed {
    pub fn new(why: impl fmt::Display, help: &'static str) -> Self {
        Self { why: format!("{why:#}"), help, output: String::new() }
    }
}

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.why)?;
        let lines = Vec::from_iter(self.output.trim_end().lines());
        match &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
            _ if !f.alternate() => Ok(()),
            [] => write!(f, "\nhelp: {}", self.help),
            last => last.iter().try_for_each(|line| write!(f, "\n  | {line}")),
        }
    }
}

impl Command {
    pub fn new(files: &dyn Files, settings: &MigrateSettings) -> Result<Self> {
        let checkout = tempfile::Builder::new().prefix("eventpact-checkout-").tempdir()?;
        let folder = files.check_out(settings.folder(), checkout.path()).with_context(|| {
            format!("cannot open {}, where the command runs", files.shown(settings.folder()))
        })?;
        let work_folder = folder.clone();
        Ok(Self { settings: settings.clone(), folder, work_folder, _checkout: checkout })
    }

    pub fn beside(self, branch: &Self) -> Self {
        Self { work_folder: branch.work_folder.clone(), ..self }
    }

    /// `database` are the variables that name the scratch database, and `passwords` those of its server.
    pub(super) async fn run(
        &self,
        database: &[(&str, String)],
        passwords: &[String],
    ) -> Result<(), Failed> {
        let mut shell = shell(&self.settings.command);
        shell.current_dir(&self.folder).env_clear();
        shell
            .envs(INHERITED.split_whitespace().filter_map(|it| Some((it, env::var_os(it)?))))
            .envs(FIXED);
        for name in &self.settings.env {
            let Some(value) = env::var_os(&name.value) else { continue };
            let text = value.to_string_lossy();
            let is_url =
                connect::engine(&text.replace('+', ":")).is_some() || text.contains("password=");
            if is_url || passwords.iter().any(|password| *password == text) {
                let why = format!(
                    "{} holds a database's URL or password, which the command may not have",
                    name.value
                );
                return Err(Failed::new(
                    why,
                    "take it out of `migrate.env`, and set it from $DATABASE_URL in the command",
                ));
            }
            shell.env(&name.value, value);
        }
        shell.env("EVENTPACT_WORK_FOLDER", &self.work_folder).envs(database.iter().cloned());
        let (status, mut output) = finish(shell).await.map_err(|error| {
            Failed::new(
                error.context("the `migrate` command did not run"),
                "run it by hand to see why",
            )
        })?;
        if status.success() {
            return Ok(());
        }
        for (_, password) in database.iter().filter(|(name, _)| name.ends_with("PASSWORD")) {
            output = output.replace(password, "...");
        }
        let why = format!(
            "the `migrate` command fails: {}",
            cause(&output).unwrap_or(&status.to_string())
        );
        let help = "correct the migration, or what the command needs; `eventpact db snapshot` shows more of its output";
        Err(Failed { why, help, output })
    }
}

#[cfg(unix)]
fn shell(command: &str) -> process::Command {
    use std::os::unix::process::CommandExt;
    const GUARD: &str =
        "exec 3<&0 </dev/null; { read -r _ <&3; kill -KILL 0; } & exec /bin/sh -ec \"$1\" 3<&-";
    let mut shell = process::Command::new("/bin/sh");
    shell.args(["-c", GUARD, "sh", command]).stdin(Stdio::piped()).process_group(0);
    shell
}

#[cfg(not(unix))]
fn shell(command: &str) -> process::Command {
    let mut shell = process::Command::new("cmd");
    shell.args(["/C", command]).stdin(Stdio::null());
    shell
}

/// Dropping the child closes the guard's input.
async fn finish(mut shell: process::Command) -> Result<(process::ExitStatus, String)> {
    let mut log = tempfile::tempfile()?;
    let mut child = shell.stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        ensure!(started.elapsed() < PATIENCE, "it takes over {} minutes", PATIENCE.as_secs() / 60);
        tokio::time::sleep(Duration::from_millis(10)).await;
    };
    let (mut output, length) = (Vec::new(), log.metadata()?.len());
    log.seek(std::io::SeekFrom::Start(length.saturating_sub(1 << 20)))?;
    log.read_to_end(&mut output)?;
    let text = String::from_utf8_lossy(&output).replace(|c: char| c.is_control() && c != '\n', " ");
    Ok((status, text))
}

/// The last line that reads like an error. Those after it hold links, statements and the values of rows.
fn cause(output: &str) -> Option<&str> {
    let lines = || output.lines().rev().filter(|line| !line.trim().is_empty());
    let is_error = |line: &&str| {
        let head = line.to_lowercase();
        !head.starts_with([' ', '(', '['])
            && !head.starts_with("detail")
            && ["error", "exception", "violation", "failed"].iter().any(|word| head.contains(word))
            && !head.contains("above exception")
    };
    let line = lines().find(is_error).or(lines().next())?.trim();
    Some(&line[..line.floor_char_boundary(300)])
}

#[test]
fn the_cause_is_the_last_error_and_not_its_rows() {
    let output = "Traceback:\n  raise error\nsqlalchemy.exc.IntegrityError: null in \"a\"\nDETAIL: Failing row (error)\n\
                  [SQL: UPDATE t]\n(Background on this error at: a page)\n";
    assert_eq!(cause(output), Some("sqlalchemy.exc.IntegrityError: null in \"a\""));
    assert_eq!(cause("one\nsh: alembic: not found\n\n"), Some("sh: alembic: not found"));
    assert_eq!(cause(" \n"), None);
}
