//! What a relay has left in the database about itself.

use super::{Operations, Result, age};
use serde::Serialize;

/// A relay reports every second, and gives up its turn when it has failed to for ten.
const SILENT_SECONDS: f64 = 15.0;

/// The relay that has worked last.
#[derive(Serialize)]
pub struct Relay {
    /// Its host and its process.
    pub name: String,
    pub running: bool,
    pub seen_seconds_ago: f64,
    /// Messages that wait because Kafka has refused their topic.
    pub held: u64,
    /// As of its last report.
    pub problems: Vec<String>,
}

impl dyn Operations {
    /// `None` unless a relay has run since the last teardown. The outbox must have this release's layout.
    pub async fn relay(&self) -> Result<Option<Relay>> {
        let seen = age(self.database(), "r.seen_at");
        let sql =
            format!("SELECT r.name, r.token, {seen}, r.held, r.problems FROM @schema@.relay r");
        let Some(row) = self.database().query(&sql, &[]).await?.pop() else { return Ok(None) };
        let seconds = row[2].required::<f64>()?.max(0.0);
        Ok(Some(Relay {
            name: row[0].string(),
            running: row[1].bytes().is_some() && seconds < SILENT_SECONDS,
            seen_seconds_ago: (seconds * 1000.0).round() / 1000.0,
            held: row[3].required()?,
            problems: row[4].string().lines().map(String::from).collect(),
        }))
    }
}
