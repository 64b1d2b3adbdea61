//! Why a drain could not work. A row that cannot become an event is no error: it is quarantined.

use std::fmt;

/// The database failed, or does not hold an outbox that this release can drain.
#[derive(Debug)]
pub struct Error(Cause);

#[derive(Debug)]
enum Cause {
    Database(sqlx::Error),
    Refused(String),
}

impl Error {
    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self(Cause::Refused(message.into()))
    }

    /// Whether trying again can help: a lost connection, a restart, a deadlock or a lock that was held too long.
    pub fn is_transient(&self) -> bool {
        match &self.0 {
            Cause::Database(sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut) => true,
            Cause::Database(sqlx::Error::Database(error)) => is_transient(&**error),
            _ => false,
        }
    }

    /// Whether the database itself refused a statement, and the connection still works.
    pub fn is_refusal(&self) -> bool {
        matches!(self.0, Cause::Database(sqlx::Error::Database(_))) && !self.is_transient()
    }

    #[cfg(feature = "operations")]
    pub(crate) fn of_driver(&self) -> Option<&sqlx::Error> {
        match &self.0 {
            Cause::Database(error) => Some(error),
            Cause::Refused(_) => None,
        }
    }

    pub(crate) fn is_missing_table(&self) -> bool {
        self.mysql_number() == Some(1146) || self.to_string().starts_with("no such table")
    }

    pub(super) fn is_missing_column(&self) -> bool {
        self.mysql_number() == Some(1054) || self.to_string().starts_with("no such column")
    }

    /// The account lacks a right on a table, on a column or on the server.
    pub(crate) fn is_denied(&self) -> bool {
        matches!(self.mysql_number(), Some(1142 | 1143 | 1227))
    }

    /// The account that a view runs as does not exist, or may not read the view's tables.
    #[cfg(feature = "operations")]
    pub(crate) fn is_lost_definer(&self) -> bool {
        matches!(self.mysql_number(), Some(1045 | 1356 | 1446 | 1449))
    }

    /// MySQL refuses to compare a column with a literal that its character set or its type cannot hold.
    pub(super) fn is_foreign_value(&self) -> bool {
        matches!(self.mysql_number(), Some(1267 | 1270 | 1271 | 1525 | 3854 | 3988))
    }

    /// A lock was not granted in time, or the server broke a deadlock.
    pub(crate) fn is_lock_conflict(&self) -> bool {
        matches!(self.mysql_number(), Some(1205 | 1213)) || self.has_state(&["55P03", "40P01"])
    }

    /// PostgreSQL's routines were written for tables that have changed since.
    #[cfg(feature = "operations")]
    pub(crate) fn is_unlinked(&self) -> bool {
        self.has_state(&["55EP0"])
    }

    /// One of the errors that a row's values can cause on PostgreSQL.
    #[cfg(feature = "operations")]
    pub(crate) fn is_violation(&self) -> bool {
        self.has_state(&["0A", "21", "22", "54"])
    }

    /// Each is an SQLSTATE, or a class of them.
    fn has_state(&self, states: &[&str]) -> bool {
        let Cause::Database(sqlx::Error::Database(error)) = &self.0 else { return false };
        error.code().is_some_and(|code| states.iter().any(|state| code.starts_with(state)))
    }

    fn mysql_number(&self) -> Option<u16> {
        #[cfg(feature = "sqlx-mysql")]
        if let Cause::Database(sqlx::Error::Database(error)) = &self.0 {
            return Some(error.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>()?.number());
        }
        None
    }

    /// A script refuses by an error of the engine's that quotes its message.
    #[cfg(feature = "operations")]
    pub(crate) fn of_script(self) -> Self {
        match self.to_string().split_once("eventpact: ") {
            Some((_, message)) => Self::refused(message.trim_end_matches('\'')),
            None => self,
        }
    }
}

fn is_transient(error: &dyn sqlx::error::DatabaseError) -> bool {
    let code = error.code().unwrap_or_default();
    #[cfg(feature = "sqlx-mysql")]
    if let Some(error) = error.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>() {
        // Too many connections, shutdown, lock timeout, deadlock, interrupted, changed table, killed, idle too long.
        return matches!(error.number(), 1040 | 1053 | 1205 | 1213 | 1317 | 1412 | 1927 | 4031);
    }
    #[cfg(feature = "sqlx-sqlite")]
    if error.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
        // SQLITE_BUSY and SQLITE_LOCKED, with their extended codes.
        return code.parse().is_ok_and(|code: u32| matches!(code & 0xff, 5 | 6));
    }
    ["08", "25P03", "40", "53300", "55P03", "57P"].iter().any(|class| code.starts_with(class))
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self(Cause::Database(error))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Cause::Database(sqlx::Error::Database(error)) => f.write_str(error.message()),
            Cause::Database(error) => error.fmt(f),
            Cause::Refused(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
