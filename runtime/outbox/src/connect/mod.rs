//! Connects to the database that a URL names.
//!
//! No message quotes a server's URL: once it is mistyped, any part of it may be part of the password.

mod address;
mod parameters;
mod scratch;
mod tools;

pub use address::{Address, authority, engine};
pub use tools::passwords;

use crate::database::{Database, Pool};
use crate::operations::Fault;
use address::Options;
use anyhow::{Context, Result, anyhow};
use sqlx::pool::PoolOptions;
use sqlx::{ConnectOptions, Connection, Executor, MySql, Postgres, Sqlite};
use std::time::Duration;

impl Address {
    /// `schema` is the project's `database.outbox.schema`.
    pub async fn connect(self, schema: &str) -> Result<Database> {
        let Self { options, timeout, tls_advice, .. } = self;
        let named =
            matches!(&options, Options::Postgres(it) if it.get_application_name().is_some());
        let pool = match options {
            Options::Postgres(options) => pool::<Postgres>(*options, timeout, None).await,
            Options::Mysql(options) => {
                let setup =
                    "SET autocommit = 1; SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";
                pool::<MySql>(*options, timeout, Some(setup)).await
            }
            Options::Sqlite(options) => pool::<Sqlite>(*options, timeout, Some("SELECT 1")).await,
        };
        let pool = pool.map_err(|error| match tls_advice {
            Some(advice) if error.to_string().contains("certificate") => {
                anyhow!("{error}\n  {advice}")
            }
            _ => error,
        });
        let database = Database::new(pool.context("cannot connect to the database")?, schema);
        Ok(if named { database } else { database.announced() })
    }
}

/// Any `setup` runs on each new connection.
async fn pool<D: sqlx::Database>(
    options: <D::Connection as Connection>::Options,
    timeout: Duration,
    setup: Option<&'static str>,
) -> Result<Pool>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
    sqlx::Pool<D>: Into<Pool>,
{
    // A pool would keep trying, and then report a timeout in place of the cause.
    let first = tokio::time::timeout(timeout, options.connect()).await;
    let first = first.map_err(|_| anyhow!("no answer within {} s", timeout.as_secs()))?;
    let mut first = first.map_err(|error| anyhow!(without_names(error)))?;
    let mut pool = PoolOptions::<D>::new().max_connections(8).acquire_timeout(timeout);
    if let Some(setup) = setup {
        first.execute(setup).await.map_err(Fault::from)?;
        pool = pool.after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(setup).await.map(drop) })
        });
    }
    first.close().await.ok();
    Ok(pool.connect_lazy_with(options).into())
}

/// A server quotes the user and the database, where a mistyped URL may have put the password.
fn without_names(error: sqlx::Error) -> String {
    let from_server = matches!(error, sqlx::Error::Database(_));
    let message = Fault::from(error).to_string();
    let quotes = ['"', '\'', '«', '»'];
    match (message.split_once(quotes), message.rsplit_once(quotes)) {
        (Some((before, _)), Some((_, after))) if from_server => format!("{before}\"...\"{after}"),
        _ => message,
    }
}
