//! Single connections to a server on which databases are made and dropped.

use super::address::{Address, Options};
use super::parameters::TIMEOUT;
use super::without_names;
use crate::database::Connection;
use anyhow::{Result, anyhow};
use sqlx::ConnectOptions;
use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use std::path::Path;

impl Address {
    pub(super) fn local(options: Options) -> Self {
        Self { options, timeout: TIMEOUT, tls_advice: None, authority: None }
    }

    /// Each connection gets an empty SQLite database.
    pub fn memory() -> Self {
        Self::local(Options::Sqlite(SqliteConnectOptions::new().filename(":memory:").into()))
    }

    /// A SQLite database that other programs can open too, and that need not outlast a crash.
    pub fn throwaway(file: &Path) -> Self {
        let options = SqliteConnectOptions::new().filename(file).create_if_missing(true);
        Self::local(Options::Sqlite(options.synchronous(SqliteSynchronous::Off).into()))
    }

    /// The superuser of the PostgreSQL whose socket is in this folder.
    pub fn postgres_in(folder: &Path, port: u16) -> Self {
        let options = PgConnectOptions::new_without_pgpass().socket(folder).port(port);
        let options =
            options.username("postgres").database("postgres").ssl_mode(PgSslMode::Disable);
        Self::local(Options::Postgres(options.into()))
    }

    pub fn mysql_at(socket: &Path) -> Self {
        let options = MySqlConnectOptions::new().socket(socket).ssl_mode(MySqlSslMode::Disabled);
        Self::local(Options::Mysql(options.into()))
    }

    /// The same server on a port of this machine.
    pub fn on_loopback(&self, port: u16) -> Self {
        const HOST: &str = "127.0.0.1";
        Self::local(match self.options {
            Options::Postgres(_) => {
                let options = PgConnectOptions::new_without_pgpass().host(HOST).port(port);
                Options::Postgres(options.ssl_mode(PgSslMode::Disable).into())
            }
            _ => {
                let options = MySqlConnectOptions::new().host(HOST).port(port);
                Options::Mysql(options.ssl_mode(MySqlSslMode::Disabled).into())
            }
        })
    }

    /// Another database on the same server, and with `login` another user and password. On PostgreSQL the connection
    /// shows as `name`.
    pub fn beside(&self, database: Option<&str>, login: Option<(&str, &str)>, name: &str) -> Self {
        macro_rules! changed {
            ($options:expr) => {{
                let options = database.into_iter().fold($options, |it, name| it.database(name));
                login
                    .into_iter()
                    .fold(options, |it, (user, word)| it.username(user).password(word))
                    .into()
            }};
        }
        let options = match self.options.clone() {
            Options::Postgres(options) => {
                Options::Postgres(changed!(options.application_name(name)))
            }
            // A migration must meet the server's own SQL mode.
            Options::Mysql(options) => Options::Mysql(changed!(options.pipes_as_concat(false))),
            options @ Options::Sqlite(_) => options,
        };
        Self { options, authority: self.authority.clone(), ..*self }
    }

    pub async fn open(&self) -> Result<Connection> {
        let connect = async {
            Ok(match &self.options {
                Options::Postgres(options) => Connection::from(options.connect().await?),
                Options::Mysql(options) => options.connect().await?.into(),
                Options::Sqlite(options) => options.connect().await?.into(),
            })
        };
        let connected = tokio::time::timeout(self.timeout, connect).await;
        let connected =
            connected.map_err(|_| anyhow!("no answer within {} s", self.timeout.as_secs()))?;
        connected.map_err(|error| anyhow!(without_names(error)))
    }
}
