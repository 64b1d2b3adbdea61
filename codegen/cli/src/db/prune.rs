//! `db prune`

use super::output::{Progress, counted};
use super::session::Session;
use crate::invocation::Outcome;
use crate::output::Format;
use eventpact_outbox::operations::Prune;
use eventpact_sql::outbox::losses;
use serde_json::json;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// Delete events that are older than this, such as 7d, 12h or 30min
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    older_than: Duration,
    /// Delete by age even if the project has no replication slot to confirm delivery. If it has one, unconfirmed events
    /// still stay
    #[arg(long)]
    by_age_alone: bool,
    #[command(flatten)]
    batch: super::Batch,
}

pub async fn run(arguments: &Arguments, session: &Session<'_>, format: Format) -> Outcome {
    session.outbox.require_upgraded().await?;
    let slot = session.slots().await?.into_iter().find(|slot| slot.own);
    let (age, batch) = (arguments.older_than, arguments.batch.size);
    let mut prune = Prune::new(session.outbox, age, slot.as_ref(), arguments.by_age_alone).await?;
    let mut progress = Progress::new("prune", "events", prune.count()).await?;
    while prune.advance(batch).await? {
        progress.reach(prune.deleted + prune.held);
    }
    drop(progress);
    let erased = prune.erase(losses::retired(session.model).collect(), batch).await?;

    let Prune { deleted, held, .. } = prune;
    let holder = slot.as_ref().filter(|_| held > 0).map(|slot| &slot.name);
    let kept = holder.map(|slot| {
        format!("kept {} that the slot {slot} has not confirmed yet\n", counted(held, "old event"))
    });
    let gone = (erased.keys + erased.bodies > 0).then(|| {
        let (keys, checks) = (counted(erased.keys, "key"), counted(erased.bodies, "claim check"));
        format!("erased {keys} and the bodies of {checks}\n")
    });
    format.print(
        format!("deleted {}\n{}", counted(deleted, "event"), String::from_iter(kept.into_iter().chain(gone))),
        json!({ "deleted": deleted, "held": held, "held_by": holder, "erased_keys": erased.keys, "erased_bodies": erased.bodies }),
    )
}
