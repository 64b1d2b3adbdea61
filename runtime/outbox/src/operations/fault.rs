//! Errors as an operator reads them: with the server's detail and hint, and without the routines they passed through.

use crate::drain;
use sqlx::postgres::PgDatabaseError;
use std::fmt;

/// What a database or its driver reported, or why an operation was refused. It never holds the URL.
#[derive(Debug)]
pub struct Fault {
    message: String,
    transient: bool,
}

impl Fault {
    pub fn refused(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: false }
    }

    /// One that may pass by itself.
    pub fn passing(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: true }
    }

    /// Whether trying again can help.
    pub fn is_transient(&self) -> bool {
        self.transient
    }
}

impl From<drain::Error> for Fault {
    fn from(error: drain::Error) -> Self {
        let mut message = match error.of_driver() {
            Some(sqlx::Error::PoolTimedOut) => "the database cannot be reached".into(),
            Some(sqlx::Error::RowNotFound) => "the database returned no row".into(),
            _ => error.to_string().trim_start_matches("eventpact: ").to_owned(),
        };
        let server = error.of_driver().and_then(sqlx::Error::as_database_error);
        if let Some(server) = server.and_then(|it| it.try_downcast_ref::<PgDatabaseError>()) {
            let more = [server.detail(), server.hint()].into_iter().flatten();
            message.extend(more.map(|line| format!("\n  {line}")));
        }
        if error.is_lock_conflict() && message.contains("lock timeout") {
            message +=
                "\n  Another transaction holds a table or a key. Try again when it has ended.";
        }
        Self { message, transient: error.is_transient() }
    }
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        drain::Error::from(error).into()
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::refused(error.to_string())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}
