//! What the relay and the runtime's forwarder must do alike, since either may send SQLite's outbox.

/// SQL for when the outbox's row `o` was written, in milliseconds since 1970.
pub const CREATED_MS: &str =
    "CAST(round((julianday(o.created_at) - 2440587.5) * 86400000) AS INTEGER)";

/// The file that whoever sends the outbox holds locked, beside the database's.
pub fn lock_path(database: &str, schema: &str) -> String {
    format!("{database}-{schema}-forwarder")
}
