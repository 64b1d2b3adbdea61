//! Deletes delivered events from the outbox.
//!
//! It notes which rows it sees and where the log ends, and deletes exactly those once delivery has passed that place.
//! Their commits are all before it, and a row that commits late is not among them.

use super::Slots;
use crate::monitor::Part;
use crate::turn::Turn;
use eventpact_outbox::operations::Result;
use std::time::Duration;
use tokio::sync::watch;

const EVERY: Duration = Duration::from_secs(5);
/// Rows to a note, and to a transaction.
const NOTED: i64 = 500_000;
const BATCH: i64 = 20_000;

pub async fn run(
    turn: &Turn<'_>,
    slots: &Slots,
    mut stored: watch::Receiver<u64>,
    keep: Duration,
) -> Result {
    let database = turn.database;
    let young =
        format!("(now() AT TIME ZONE 'UTC') - {} * interval '1 s'", keep.as_secs().min(1 << 33));
    // Positions rise with time, so the old rows are the first. A young row ends them, so that a key keeps its last.
    let note = format!(
        "WITH first AS (SELECT o.position, o.created_at FROM @schema@.outbox o ORDER BY o.position LIMIT {NOTED}),
         old AS (
           SELECT f.position, row_number() OVER (ORDER BY f.position) / {BATCH} AS batch FROM first f
           WHERE f.position < (SELECT coalesce(min(y.position), 9e18::bigint) FROM first y WHERE y.created_at > {young})
         )
         SELECT range_agg(int8range(position, position, '[]'))::text, count(*) FROM old GROUP BY batch ORDER BY batch"
    );
    let any = format!(
        "SELECT FROM (SELECT o.created_at FROM @schema@.outbox o ORDER BY o.position LIMIT 1) o WHERE o.created_at <= {young}"
    );
    let delete = "DELETE FROM @schema@.outbox o WHERE o.ctid = ANY (ARRAY(
        SELECT x.ctid FROM unnest($1::int8multirange) r,
          LATERAL (SELECT x.ctid FROM @schema@.outbox x WHERE x.position >= lower(r) AND x.position < upper(r) OFFSET 0) x))";
    let mut deleted = 0;
    loop {
        if deleted < NOTED {
            tokio::time::sleep(EVERY).await;
        }
        deleted = 0;
        if !database.query(&any, &[]).await?.is_empty() {
            let batches = database.query(&note, &[]).await?;
            let end: u64 =
                database.row("SELECT (pg_current_wal_insert_lsn() - '0/0')::text", &[]).await?[0]
                    .required()?;
            if stored.wait_for(|position| *position >= end).await.is_err() {
                return Ok(());
            }
            // Rows that were written while the outbox was out of its publication have not been delivered.
            if database.row(&slots.damage, &[]).await?[0].text().is_some() {
                continue;
            }
            for batch in batches {
                database.execute(delete, &[batch[0].string().as_str().into()]).await?;
                deleted += batch[1].required::<i64>()?;
            }
        }
        turn.monitor.works(Part::Prune);
    }
}
