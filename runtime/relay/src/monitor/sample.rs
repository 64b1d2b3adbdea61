//! Asks the database every few seconds what is waiting. Requests for metrics cause no query, however many come.

use super::Part;
use super::metrics::Labelled;
use crate::turn::Turn;
use eventpact_outbox::operations::Result;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const FIRST_AFTER: Duration = Duration::from_secs(1);
const EVERY: Duration = Duration::from_secs(5);
/// Counting a long queue is work, and may take this part of the time.
const SHARE: u32 = 30;

/// A trial does not ask for a relay, since it stands in for one.
pub async fn sample(turn: &Turn<'_>, is_trial: bool) -> Result {
    let (mut pause, mut said) = (FIRST_AFTER, BTreeSet::new());
    loop {
        tokio::time::sleep(pause).await;
        let started = Instant::now();
        let mut warnings = contracts(turn).await?;
        warnings.retain(|warning| !(is_trial && warning.ends_with("run `eventpact relay`")));
        lag(turn).await?;
        for warning in warnings.difference(&said) {
            tracing::warn!("{}", warning.replace(char::is_control, " "));
        }
        turn.monitor.works(Part::Figures);
        (pause, said) = (EVERY.max(started.elapsed() * SHARE), warnings);
    }
}

/// Returns why keys are not being published. It names none, since keys may be personal data.
async fn contracts(turn: &Turn<'_>) -> Result<BTreeSet<String>> {
    let (outbox, metrics) = (turn.outbox, &turn.monitor.metrics);
    let (installed, queues, sweeps) =
        (outbox.installed().await?, outbox.queues().await?, outbox.sweeps().await?);
    let sql = "SELECT q.contract, count(*) FROM @schema@.quarantine q GROUP BY q.contract";
    let quarantine = turn.database.query(sql, &[]).await?;
    let mut warnings =
        BTreeSet::from_iter(outbox.obstacles().await?.into_iter().map(|it| it.problem));
    let mapped = Vec::from_iter(installed.iter().filter(|it| it.capture.is_some()));
    warnings.extend(mapped.iter().filter(|it| !it.unbound.is_empty()).map(|it| {
        format!("{} waits for a registry id; start the relay with `--registry URL`, or run `eventpact db bind`", it.contract)
    }));
    metrics.obstacles.set(warnings.len() as i64);

    let families = [
        &metrics.queued,
        &metrics.queue_seconds,
        &metrics.quarantined,
        &metrics.sweeps,
        &metrics.swept_rows,
    ];
    families.into_iter().for_each(Labelled::clear);
    for name in mapped.iter().map(|it| &it.contract) {
        let queue = queues.iter().find(|it| it.contract == *name);
        let sweep = sweeps.iter().find(|it| it.contract == *name);
        let parked =
            quarantine.iter().find(|row| row[0].string() == *name).and_then(|row| row[1].number());
        if parked.is_some() {
            warnings
                .insert(format!("{name} has keys in quarantine; `eventpact db status` names them"));
        }
        let values = [
            queue.map(|it| it.changes as f64),
            queue.map(|it| it.oldest_seconds),
            parked,
            sweep.map(|_| 1.0),
            sweep.map(|it| it.rows as f64),
        ];
        for (family, value) in families.iter().zip(values) {
            family.get_or_create(&[("contract", name.clone())]).set(value.unwrap_or(0.0));
        }
    }
    Ok(warnings)
}

async fn lag(turn: &Turn<'_>) -> Result {
    let sql = match &turn.source.slots {
        Some(slots) => format!(
            "SELECT CASE s.slot_name WHEN '{0}' THEN 'outbox' ELSE 'log' END, (pg_current_wal_lsn() - s.confirmed_flush_lsn)::bigint
             FROM pg_replication_slots s WHERE s.slot_name IN ('{0}', '{1}')",
            slots.name, slots.log
        ),
        None => format!(
            "SELECT 'outbox', CAST(sum(length(o.event_key) + coalesce(length(o.payload), 0)) AS {}) FROM @schema@.outbox o",
            turn.database.pick("bigint", "SIGNED", "INTEGER")
        ),
    };
    let rows = turn.database.query(&sql, &[]).await?;
    let family = &turn.monitor.metrics.lag_bytes;
    family.clear();
    for row in rows {
        family.get_or_create(&[("stream", row[0].string())]).set(row[1].number().unwrap_or(0.0));
    }
    Ok(())
}
