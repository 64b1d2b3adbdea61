//! A server of this run's own, from the programs on this machine. It listens on a socket in a temporary folder,
//! and for a `migrate` command on a port of the loopback interface too.
//!
//! A shell stands between this program and the server. When its input closes, as it does however this program ends, it
//! kills the server and removes the folder. If the shell is killed too, the next run removes the folder.

use anyhow::{Context, Result, bail};
use eventpact_model::database::Dialect;
use eventpact_outbox::connect::Address;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const PREFIX: &str = "eventpact-scratch-";
const PATIENCE: Duration = Duration::from_secs(120);
/// The user and group `nobody`. PostgreSQL refuses to run as root, and a branch's code should not.
#[cfg(unix)]
const NOBODY: u32 = 65534;

const GUARD: &str = include_str!("guard.sh");

pub struct Private {
    dialect: Dialect,
    folder: PathBuf,
    pub port: Option<u16>,
    guard: Child,
    /// Held for as long as the folder is in use.
    _lock: File,
}

/// The folders of the `PATH`, then those where packages put servers, the newest first.
fn folders() -> Vec<PathBuf> {
    let mut packaged = Vec::new();
    for (parent, start) in [
        ("/usr/lib/postgresql", ""),
        ("/usr", "pgsql-"),
        ("/opt/homebrew/opt", "postgresql"),
        ("/usr/local/opt", "postgresql"),
    ] {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let entries =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(start));
        packaged.extend(entries.map(|entry| entry.path().join("bin")));
    }
    packaged.sort_by_key(|path| std::cmp::Reverse((path.as_os_str().len(), path.clone())));
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).filter(|folder| folder.is_absolute());
    on_path
        .chain(packaged)
        .chain(["/usr/sbin", "/usr/bin", "/usr/libexec"].map(PathBuf::from))
        .collect()
}

/// The server's program, and the one that makes its data.
fn programs(dialect: Dialect) -> Result<[PathBuf; 2]> {
    let folders = folders();
    let all = |name: &'static str| {
        folders.iter().map(move |folder| folder.join(name)).filter(|it| it.is_file())
    };
    // MariaDB's packages have a `mysqld` too.
    let is_mysql = |program: &PathBuf| {
        let version = Command::new(program).arg("--version").output();
        version.is_ok_and(|it| !String::from_utf8_lossy(&it.stdout).contains("MariaDB"))
    };
    let (found, wanted) = match dialect {
        Dialect::Mysql => {
            (all("mysqld").find(is_mysql).map(|it| [it.clone(), it]), "MySQL's `mysqld`")
        }
        Dialect::Mariadb => (
            all("mariadbd").zip(all("mariadb-install-db")).next().map(Into::into),
            "MariaDB's `mariadbd`",
        ),
        _ => {
            let mut pairs = all("initdb").map(|initdb| [initdb.with_file_name("postgres"), initdb]);
            (pairs.find(|[server, _]| server.is_file()), "PostgreSQL's `initdb`")
        }
    };
    found.with_context(|| format!("there is no scratch server, and {wanted} is not installed"))
}

fn remove_abandoned(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX)) {
        let Some(folder) = entry.metadata().ok().filter(|it| it.is_dir()) else { continue };
        let is_old = folder.modified().is_ok_and(|it| it.elapsed().is_ok_and(|it| it > PATIENCE));
        match File::open(entry.path().join("lock")) {
            Ok(lock) if lock.try_lock().is_ok() => fs::remove_dir_all(entry.path()).ok(),
            Err(_) if is_old => fs::remove_dir(entry.path()).ok(),
            _ => None,
        };
    }
}

impl Private {
    #[cfg(not(unix))]
    pub fn start(_: Dialect, _: bool) -> Result<Self> {
        bail!("there is no scratch server, and none can be started on this system")
    }

    #[cfg(unix)]
    pub fn start(dialect: Dialect, needs_port: bool) -> Result<Self> {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        use std::os::unix::process::CommandExt;

        let programs = programs(dialect)?;
        // A socket's path has room for about 100 bytes, and `nobody` must reach it.
        let is_open = |folder: &Path| folder.metadata().is_ok_and(|it| it.mode() & 0o001 != 0);
        let is_root = tempfile::tempfile()?.metadata()?.uid() == 0;
        let fits =
            |it: &PathBuf| it.as_os_str().len() < 60 && (!is_root || it.ancestors().all(is_open));
        let parent = Some(env::temp_dir()).filter(fits).unwrap_or("/tmp".into());
        remove_abandoned(&parent);
        let own = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(own).tempdir_in(parent)?;
        // It gets its name only once it is locked.
        let lock = File::create(folder.path().join("new"))?;
        lock.lock()?;
        fs::rename(folder.path().join("new"), folder.path().join("lock"))?;

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD, "sh", dialect.name()]).arg(folder.path()).args(programs);
        // If another program takes the port first, the server does not start.
        let free = || std::net::TcpListener::bind("127.0.0.1:0")?.local_addr().map(|it| it.port());
        let port = needs_port.then(free).transpose()?;
        shell.args(port.map(|port| port.to_string()));
        shell.env_clear().envs(
            ["PATH", "LD_LIBRARY_PATH"].into_iter().filter_map(|it| Some((it, env::var_os(it)?))),
        );
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        if is_root {
            chown(folder.path(), Some(NOBODY), Some(NOBODY))?;
            shell.uid(NOBODY).gid(NOBODY);
        }
        let guard = shell.spawn().context("cannot start a scratch server")?;
        Ok(Self { dialect, folder: folder.keep(), port, guard, _lock: lock })
    }

    pub async fn ready(&mut self) -> Result<Address> {
        let address = match self.dialect {
            Dialect::Postgres => Address::postgres_in(&self.folder, self.port.unwrap_or(5432)),
            _ => Address::mysql_at(&self.folder.join("socket")),
        };
        let started = Instant::now();
        while address.open().await.is_err() {
            if self.folder.join("ended").exists()
                || started.elapsed() > PATIENCE
                || self.guard.try_wait()?.is_some()
            {
                let log = fs::read_to_string(self.folder.join("log")).unwrap_or_default();
                let is_cause = |line: &&str| {
                    ["error", "fatal", "denied"].iter().any(|it| line.to_lowercase().contains(it))
                };
                let cause =
                    log.lines().find(is_cause).or(log.lines().next_back()).unwrap_or_default();
                bail!("the scratch server from this machine's programs did not start: {cause}");
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Ok(address)
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        // Waiting closes the shell's input.
        self.guard.wait().ok();
        // The shell's user may empty the folder, but not remove it from root's.
        fs::remove_dir_all(&self.folder).ok();
    }
}
