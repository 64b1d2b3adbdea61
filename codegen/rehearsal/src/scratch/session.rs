//! One connection to a scratch database.

use super::{Command, Failed};
use eventpact_model::database::{Dialect, TableName};
use eventpact_outbox::connect::Address;
use eventpact_outbox::database::{Connection, Row, Statement};
use eventpact_outbox::drain::{self, preview::Previewed};
use std::fmt;
use std::time::Duration;

/// For one statement on a few hundred rows.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Session {
    connection: Connection,
    pub dialect: Dialect,
    /// The same database for the server's own user, and the name of the session's account.
    elevated: Option<(Address, String)>,
    others: Vec<String>,
    /// `None` if only the server's own user can reach the database.
    login: Option<Login>,
}

/// How another program reaches the session's database.
pub(super) struct Login {
    pub address: Address,
    pub variables: Vec<(&'static str, String)>,
    /// Those of the server's own user.
    pub passwords: Vec<String>,
}

/// Why a statement did not run.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Without the server's detail, which quotes rows.
    pub message: String,
    /// The connection is gone or stuck, which says nothing of the statement.
    pub is_fatal: bool,
}

impl Refusal {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_fatal: false }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

async fn in_time<T, E: Into<drain::Error>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Refusal> {
    let late = |_| Refusal {
        message: format!("it takes more than {} s", PATIENCE.as_secs()),
        is_fatal: true,
    };
    tokio::time::timeout(PATIENCE, work).await.map_err(late)?.map_err(|error| {
        let error: drain::Error = error.into();
        Refusal { message: error.to_string(), is_fatal: !error.is_refusal() }
    })
}

impl Session {
    pub(crate) fn new(connection: Connection, dialect: Dialect) -> Self {
        Self { connection, dialect, elevated: None, others: Vec::new(), login: None }
    }

    pub(super) fn within(self, elevated: Option<(Address, String)>, others: Vec<String>) -> Self {
        Self { elevated, others, ..self }
    }

    pub(super) fn open_to(self, login: Option<Login>) -> Self {
        Self { login, ..self }
    }

    /// Runs a project's command on this database.
    pub async fn migrate(&mut self, command: &Command) -> Result<(), Failed> {
        for name in &command.settings.extensions {
            let sql =
                format!("CREATE EXTENSION IF NOT EXISTS {} CASCADE", self.dialect.quoted(name));
            if let Err(refusal) = self.execute(&sql).await {
                let help =
                    "use a scratch server that has the extension, and a user who may create it";
                self.elevate(&sql, refusal).await.map_err(|refusal| Failed::new(refusal, help))?;
            }
        }
        let login = self.login.as_ref().ok_or_else(|| {
            Failed::new(
                "the `migrate` command needs an account of its own, and one could not be created on the scratch server",
                "use a user who may create accounts that log in with a password",
            )
        })?;
        command.run(&login.variables, &login.passwords).await?;
        // The command may have replaced SQLite's file, or changed the settings that a session starts with.
        let connection = login.address.open().await;
        let connection = connection
            .map_err(|it| Failed::new(it, "keep the command from dropping its database"))?;
        in_time(std::mem::replace(&mut self.connection, connection).commit()).await.ok();
        Ok(())
    }

    /// Returns how many rows the script wrote.
    pub async fn execute(&mut self, script: impl Into<String>) -> Result<u64, Refusal> {
        in_time(self.connection.execute(Statement::script(script))).await
    }

    pub async fn rows(&mut self, script: impl Into<String>) -> Result<Vec<Row>, Refusal> {
        in_time(self.connection.rows(script)).await
    }

    pub async fn preview(&mut self, plan: &str, checks: bool) -> Result<Vec<Previewed>, Refusal> {
        in_time(drain::preview::preview(&mut self.connection, plan, checks)).await
    }

    /// Another database on the server that the statement may name, where no account keeps it out.
    pub fn other_database(&self, sql: &str) -> Option<&String> {
        let bare = if self.others.is_empty() {
            String::new()
        } else {
            sql.to_lowercase().replace(['`', '"'], "")
        };
        let qualifiers = || bare.rsplit('.').skip(1).map(str::trim_end);
        self.others
            .iter()
            .find(|name| qualifiers().any(|before| before.ends_with(&name.to_lowercase())))
    }

    /// Runs one of the two kinds of statement that the session's account may lack the right for: an extension on
    /// PostgreSQL, or stored code on a MySQL that keeps a binary log. That code still runs as the account.
    pub async fn elevate(&mut self, sql: &str, refusal: Refusal) -> Result<u64, Refusal> {
        let Some((address, account)) = &self.elevated else { return Err(refusal) };
        let words = Vec::from_iter(sql.split_whitespace().take(3).map(str::to_ascii_uppercase));
        let sql = match &words[..] {
            [create, kind, _]
                if create == "CREATE" && kind == "EXTENSION" && !sql.contains(';') =>
            {
                sql.into()
            }
            [create, ..]
                if create == "CREATE"
                    && refusal.message.contains("log_bin_trust_function_creators") =>
            {
                let rest = sql.trim_start()["CREATE".len()..].trim_start();
                let rest = rest
                    .get(..10)
                    .filter(|it| it.eq_ignore_ascii_case("OR REPLACE"))
                    .map_or(rest, |_| &rest[10..]);
                format!("CREATE DEFINER = {account} {rest}")
            }
            _ => return Err(refusal),
        };
        let mut other = Self::new(address.open().await.map_err(|_| refusal)?, self.dialect);
        let outcome = other.execute(sql).await;
        other.close().await;
        outcome
    }

    pub fn table(&self, name: &TableName) -> String {
        let parts = name.schema.iter().chain([&name.name]);
        Vec::from_iter(parts.map(|part| self.dialect.quoted(part))).join(".")
    }

    pub async fn close(self) {
        in_time(self.connection.commit()).await.ok();
    }
}
