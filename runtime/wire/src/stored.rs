//! What `install.sql` records in a database about an outbox. The compiler writes it and a later release may read it, so
//! every stored name is spelled out here and none follows a Rust name.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The version of the outbox's tables, and of the drain plans in them.
pub const LAYOUT: i64 = 2;

/// The prefix of a message in PostgreSQL's log that asks the relay to store how far it has read.
pub const LOG_PROMPT: &str = "eventpact";

/// The databases whose outboxes differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    /// MariaDB too.
    Mysql,
    Sqlite,
}

crate::words! {
    /// What happens to an event's row once it is in the database's log.
    Cleanup { Keep = "keep", Immediate = "immediate", Blackhole = "blackhole" }
}

/// What a database keeps of an installed contract, to tell later whether it has changed. It displays as the stored JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// A digest of all that shapes the messages.
    #[serde(rename = "contract")]
    pub contract: String,
    /// A digest of how they are filled from tables, if they are.
    #[serde(rename = "mapping")]
    pub mapping: Option<String>,
    #[serde(rename = "cleanup")]
    pub cleanup: Cleanup,
    /// The revision's number in the lock, or 0 if it is not locked. Layout 1 stored nothing from here on.
    #[serde(rename = "revision")]
    pub revision: Option<usize>,
    /// Whether a field of the key is marked `pii`.
    #[serde(rename = "pii_key", default)]
    pub pii_key: bool,
    /// A digest of the roles that may read its claim-check bodies, if not all may.
    #[serde(rename = "readers")]
    pub readers: Option<String>,
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// One of SQLite's reals as marks, keys and events hold it: the shortest digits, with a point or an exponent.
pub fn real_text(number: f64) -> String {
    match number.abs() {
        size if size != 0.0 && !(1e-4..1e16).contains(&size) => format!("{number:e}"),
        size if size.fract() == 0.0 => format!("{number:.1}"),
        _ => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_keeps_its_stored_text() {
        let reals = [1.0, -0.0, 0.1, 1e-4, 9e-5, 9e15, 1e16, 1.5e300, f64::NEG_INFINITY];
        assert_eq!(
            reals.map(real_text).join(" "),
            "1.0 -0.0 0.1 0.0001 9e-5 9000000000000000.0 1e16 1.5e300 -inf"
        );
    }

    #[test]
    fn a_stamp_of_layout_1_is_read_and_written_in_full() {
        let old = r#"{"contract":"a1","mapping":"b2","cleanup":"immediate"}"#;
        assert_eq!(
            serde_json::from_str::<Stamp>(old).unwrap().to_string(),
            r#"{"contract":"a1","mapping":"b2","cleanup":"immediate","revision":null,"pii_key":false,"readers":null}"#
        );
    }
}
