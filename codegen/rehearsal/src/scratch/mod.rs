//! The server on which databases are made and dropped.
//!
//! Each run has a name of its own, for its database and for the account that runs the branch's code there. The run's
//! first connection shows that it is alive, so the next run can drop what a killed one has left.

mod command;
mod migrated;
mod private;
mod session;

pub use command::{Command, Failed};
pub use session::{Refusal, Session};

use anyhow::{Context, Result, bail, ensure};
use eventpact_model::database::Dialect;
use eventpact_outbox::connect::{self, Address};
use migrated::COPY;
use private::Private;
use session::Login;
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

const PREFIX: &str = "eventpact_scratch_";
/// With the prefix, it fits the 32 characters of a MySQL user.
const DIGITS: usize = 14;

/// Where a server comes from. SQLite needs none.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Url(&'a str),
    /// One that is started from this machine's programs.
    Private,
    Forbidden,
}

pub struct Server {
    dialect: Dialect,
    address: Address,
    /// `None` on SQLite.
    admin: Option<Session>,
    name: String,
    /// Of the account, if the server allows one.
    password: Option<String>,
    /// The names of MySQL's other databases, which no statement may use.
    others: Vec<String>,
    has_database: bool,
    private: Option<Private>,
    /// Of the server's own user.
    passwords: Vec<String>,
    /// Where SQLite's databases are, if a command must reach them.
    files: Option<TempDir>,
    /// The folder of the command whose database has been copied.
    copied: Option<PathBuf>,
}

fn random_digits() -> String {
    uuid::Uuid::new_v4().simple().to_string().split_off(32 - DIGITS)
}

fn is_ours(name: &str) -> bool {
    let digits = name.strip_prefix(PREFIX).filter(|digits| digits.len() == DIGITS);
    digits.is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

impl Server {
    pub async fn open(dialect: Dialect, source: Source<'_>, runs_commands: bool) -> Result<Self> {
        let (name, mut private) = (format!("{PREFIX}{}", random_digits()), None);
        let folder = || tempfile::Builder::new().prefix("eventpact-database-").tempdir();
        let files = (dialect == Dialect::Sqlite && runs_commands).then(folder).transpose()?;
        let passwords = connect::passwords(if let Source::Url(url) = source { url } else { "" });
        let address = match source {
            _ if let Some(folder) = &files => Address::throwaway(&folder.path().join(&name)),
            _ if dialect == Dialect::Sqlite => Address::memory(),
            Source::Url(url) => Address::parse_server(url, dialect.name())?,
            Source::Private => {
                private.insert(Private::start(dialect, runs_commands)?).ready().await?
            }
            Source::Forbidden => bail!("`--scratch none` turns the scratch server off"),
        };
        let address = address.beside(None, None, &name);
        let (admin, password, others, copied) = Default::default();
        let mut server = Self {
            dialect,
            address,
            admin,
            name,
            password,
            others,
            has_database: false,
            private,
            passwords,
            files,
            copied,
        };
        if dialect != Dialect::Sqlite {
            let connection =
                server.address.open().await.context("cannot connect to the scratch server")?;
            server.admin = Some(Session::new(connection, dialect));
            server.prepare().await?;
        }
        Ok(server)
    }

    async fn run(&mut self, sql: String) -> Result<Vec<String>, Refusal> {
        let Some(admin) = &mut self.admin else { return Ok(Vec::new()) };
        Ok(admin.rows(sql).await?.iter().map(|row| row[0].string()).collect())
    }

    async fn prepare(&mut self) -> Result<()> {
        let (name, password) = (self.name.clone(), random_digits() + &random_digits());
        let account = if self.dialect.is_mysql() {
            let version = self.run(format!("DO get_lock('{name}', 0); SELECT version()")).await?;
            let is_mariadb = version.concat().contains("MariaDB");
            ensure!(
                is_mariadb == (self.dialect == Dialect::Mariadb),
                "the scratch server is {}, but eventpact.yaml has `dialect: {}`",
                if is_mariadb { "MariaDB" } else { "MySQL" },
                self.dialect.name()
            );
            self.others = self.run("SHOW DATABASES".into()).await?;
            let mut left = self.others.clone();
            left.extend(self.run("SELECT user FROM mysql.user".into()).await.unwrap_or_default());
            for left in left.into_iter().filter(|it| is_ours(it)) {
                if self.run(format!("SELECT is_free_lock('{left}')")).await? == ["1"] {
                    self.remove(&left).await;
                }
            }
            self.others.retain(|name| name != "information_schema");
            // The last characters meet a server's rules for passwords, and `_` would match any character.
            let database = name.replace('_', "\\_");
            format!(
                "CREATE USER {name} IDENTIFIED BY '{password}A-a'; GRANT ALL ON `{database}`.* TO {name}"
            )
        } else {
            let left = format!(
                "SELECT name FROM (SELECT datname FROM pg_database UNION SELECT rolname FROM pg_roles) own(name) \
                 WHERE starts_with(name, '{PREFIX}') AND name NOT IN (SELECT application_name FROM pg_stat_get_activity(NULL) \
                 WHERE application_name IS NOT NULL)"
            );
            for left in self.run(left).await?.iter().filter(|it| is_ours(it)) {
                self.remove(left).await;
            }
            format!(
                "CREATE ROLE {name} LOGIN PASSWORD '{password}A-a'; GRANT {name} TO CURRENT_USER"
            )
        };
        self.password = self.run(account).await.ok().map(|_| password + "A-a");
        Ok(())
    }

    /// Lets the account do what a migration may need beyond its own database.
    pub async fn allow_replica_role(&mut self) {
        if self.dialect == Dialect::Postgres {
            self.run(format!("GRANT SET ON PARAMETER session_replication_role TO {}", self.name))
                .await
                .ok();
        }
    }

    /// An empty database, in place of the last one.
    pub async fn fresh(&mut self) -> Result<Session> {
        self.renewed(false).await
    }

    async fn renewed(&mut self, from_copy: bool) -> Result<Session> {
        let name = self.name.clone();
        if let Some(folder) = self.files.as_ref().map(TempDir::path) {
            for suffix in ["", "-journal", "-wal", "-shm"] {
                fs::remove_file(folder.join(format!("{name}{suffix}"))).ok();
            }
            if from_copy {
                fs::copy(folder.join(format!("{name}{COPY}")), folder.join(&name))?;
            }
        }
        if std::mem::replace(&mut self.has_database, true) {
            self.run(self.dropping(&name)).await?;
        }
        let options = match (self.dialect, &self.password) {
            _ if from_copy => format!("TEMPLATE {name}{COPY} OWNER {name}"),
            (Dialect::Postgres, Some(_)) => format!("TEMPLATE template0 OWNER {name}"),
            (Dialect::Postgres, None) => "TEMPLATE template0".into(),
            _ => "CHARACTER SET utf8mb4".into(),
        };
        let created = self.run(format!("CREATE DATABASE {name} {options}")).await;
        created.context("cannot create a database on the scratch server")?;
        self.connect().await
    }

    async fn connect(&self) -> Result<Session> {
        let name = &self.name;
        // It shows under another name, so that it does not keep the database of a killed run alive.
        let owner = self.address.beside(Some(name), None, "eventpact");
        let port = self.private.as_ref().and_then(|it| it.port).map(|it| owner.on_loopback(it));
        let password = self.password.as_deref().unwrap_or_default();
        let address =
            port.as_ref().unwrap_or(&owner).beside(Some(name), Some((name, password)), "eventpact");
        let own = if self.password.is_some() { address.open().await.ok() } else { None };
        let owner = || owner.beside(None, None, "eventpact");
        let elevated = own.is_some().then(|| (owner(), name.clone()));
        let login = (own.is_some() || self.files.is_some()).then(|| Login {
            variables: address.variables(password),
            address,
            passwords: self.passwords.clone(),
        });
        let (connection, others) = match own {
            Some(connection) => (connection, Vec::new()),
            None => (owner().open().await?, self.others.clone()),
        };
        Ok(Session::new(connection, self.dialect).within(elevated, others).open_to(login))
    }

    fn dropping(&self, name: &str) -> String {
        format!(
            "DROP DATABASE IF EXISTS {name} {}",
            if self.dialect.is_mysql() { "" } else { "WITH (FORCE)" }
        )
    }

    /// What cannot be removed now is tried again by the next run.
    async fn remove(&mut self, name: &str) {
        let is_mysql = self.dialect.is_mysql();
        if is_mysql {
            let busy = format!("SELECT id FROM information_schema.processlist WHERE db = '{name}'");
            for id in self.run(busy).await.unwrap_or_default() {
                self.run(format!("KILL {id}")).await.ok();
            }
        }
        self.run(self.dropping(name)).await.ok();
        self.run(self.dropping(&format!("{name}{COPY}"))).await.ok();
        if self.run(format!("DROP USER IF EXISTS {name}")).await.is_err() && !is_mysql {
            self.run(format!("DROP OWNED BY {name}; DROP USER {name}")).await.ok();
        }
    }

    pub async fn close(mut self) {
        if self.private.is_none() {
            self.remove(&self.name.clone()).await;
        }
        if let Some(admin) = self.admin.take() {
            admin.close().await;
        }
    }
}

#[test]
fn only_a_name_of_ours_is_ever_dropped() {
    assert!(is_ours(&format!("{PREFIX}{}", random_digits())));
    for name in
        ["eventpact_scratch", "eventpact_scratch_mine", "eventpact_scratch_0123456789abcde", "shop"]
    {
        assert!(!is_ours(name), "{name}");
    }
}
