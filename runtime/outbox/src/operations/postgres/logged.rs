//! Under `capture: log` a change is in neither the queue nor an event for a moment. These wait for the relay to queue it.

use crate::database::{Access, Database};
use crate::operations::Result;
use eventpact_wire::stored::LOG_PROMPT;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// For a relay that gets no further.
const PATIENCE: Duration = Duration::from_secs(20);

pub async fn await_log(database: &Database) -> Result<bool> {
    let sql = "SELECT FROM @schema@.contracts c WHERE c.capture = 'log' LIMIT 1";
    if database.query(sql, &[]).await?.is_empty() {
        return Ok(true);
    }
    // An idle relay stores its position only now and then, but at once when it reads this.
    let sql = "SELECT pg_logical_emit_message(true, $1, '')::text WHERE NOT pg_is_in_recovery()";
    let Some(row) = database.query(sql, &[LOG_PROMPT.into()]).await?.pop() else {
        return Ok(false);
    };
    let sql = r"SELECT p.position >= $1::pg_lsn, p.position::text FROM @schema@.positions p
        JOIN pg_replication_slots s ON s.slot_name = p.slot AND s.active WHERE p.slot LIKE 'log\_\_%'";
    let (end, mut last, mut since) = (row[0].string(), None, Instant::now());
    while let Some(row) = database.query(sql, &[end.as_str().into()]).await?.pop() {
        if row[0].number() == Some(1) {
            return Ok(true);
        } else if last != row[1].text() {
            (last, since) = (row[1].text(), Instant::now());
        } else if since.elapsed() > PATIENCE {
            break;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(false)
}

/// Looks again at the keys that a comparison at the time `since` could not judge. Without a relay they stay unknown.
pub async fn judge_unknown(
    database: &Database,
    contract: &str,
    since: i64,
    verdicts: &mut BTreeMap<String, String>,
) -> Result {
    let unknown = Vec::from_iter(verdicts.iter().filter(|it| it.1 == "unknown").map(|it| it.0));
    let sql = "SELECT FROM @schema@.contracts c WHERE c.contract = $1 AND c.capture = 'log'";
    if unknown.is_empty()
        || database.query(sql, &[contract.into()]).await?.is_empty()
        || !await_log(database).await?
    {
        return Ok(());
    }
    let keys = serde_json::to_string(&unknown)?;
    let sql = "SELECT verdicts::text FROM @schema@.verify_logged($1, $2::jsonb, $3)";
    let parameters = [contract.into(), keys.as_str().into(), since.into()];
    for row in database.rows(Access::Snapshot, sql, &parameters).await? {
        verdicts.append(&mut serde_json::from_str(&row[0].string())?);
    }
    Ok(())
}
