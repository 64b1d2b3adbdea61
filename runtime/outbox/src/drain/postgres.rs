//! One batch on PostgreSQL, where the installed routine does the work.

use super::catalog::Lookout;
use super::{Drained, Error, PAUSE, Result};
use crate::database::Database;
use std::time::Instant;

/// `ahead` is how many batches the caller's workers would take. It also returns whether it has left them any.
pub async fn step(
    database: &Database,
    batch: u32,
    ahead: u32,
    lookout: &mut Lookout,
) -> Result<(Drained, bool)> {
    // Comparing the catalog is most of what an idle drain costs. The guards still notice a change in what is read.
    let sql = "SELECT d.handled, d.written, current_setting('eventpact.backlog', true)
        FROM set_config('eventpact.survey', $1, true) survey, set_config('eventpact.ahead', $3::text, true) ahead,
        @schema@.drain(CASE WHEN survey || ahead IS NOT NULL THEN $2::integer END) d";
    let mut surveys = lookout.is_due();
    loop {
        let started = Instant::now();
        let parameters = [
            if surveys { "on" } else { "off" }.into(),
            batch.min(i32::MAX as u32).into(),
            ahead.into(),
        ];
        match database.row(sql, &parameters).await.map_err(Error::from) {
            // The routine never waits long for a migration, since writers might be waiting for it.
            Err(error) if error.is_lock_conflict() => tokio::time::sleep(PAUSE).await,
            row => {
                let row = row?;
                let drained = Drained { handled: row[0].required()?, written: row[1].required()? };
                if surveys && drained.handled == 0 {
                    lookout.has_looked(started);
                }
                return Ok((drained, row[2].string() == "on"));
            }
        }
        surveys = true;
    }
}
