use super::{Design, Judge, Verdict};
use crate::design::profile::{Relation, WIDE_FAN_OUT, rounded};
use eventpact_model::syntax::Capture;

rule! {
    /// Under `capture: commit`, one change to a joined row re-emits very many keys.
    ///
    /// Renaming one brand sends an event for each of its items. Above `database.outbox.max_fan_out` rows, the
    /// committing transaction does not write those events. A drain writes them later, so `reject` cannot refuse the
    /// change. The rule applies when an average row affects 10,000 keys or more.
    ///
    /// Write `capture: queue`, which makes the delay explicit and every write cheaper, or publish the joined table as
    /// its own contract.
    "large-fan-out", Design, Judge::Design(judge)
}

fn judge(Design { profile, .. }: &Design) -> Vec<Verdict> {
    let verdict = |relation: &Relation| {
        let keys = relation.fan_out.filter(|keys| {
            *keys >= WIDE_FAN_OUT && profile.capture.is_some_and(Capture::writes_at_commit)
        })?;
        let message = format!(
            "a change to one row of `{}` writes about {} events",
            relation.alias,
            rounded(keys)
        );
        Some(Verdict::on_relation(relation, message, "write `capture: queue`"))
    };
    profile.relations.iter().filter_map(verdict).collect()
}
