use super::{Design, Judge, Verdict};
use crate::design::profile::{Estimate, Relation, rounded};

rule! {
    /// A joined table causes far more events than the source's root table.
    ///
    /// Each write to it sends the whole event again. For example, if an item event includes stock levels, every stock
    /// change resends the item, and every consumer has to process it. The rule applies when the table causes at least
    /// 10,000 events a day, and at least ten times as many as the root table.
    ///
    /// Leave the table out, and give it a contract of its own with the same key. Consumers that need both can join the
    /// two streams.
    "hot-join", Design, Judge::Design(judge)
}

fn judge(Design { profile, .. }: &Design) -> Vec<Verdict> {
    let verdict = |relation: &Relation| {
        let events = Estimate::from(relation.events_per_day.or(relation.writes_per_day));
        let root = Estimate::from(profile.relations[0].events_per_day);
        let megabytes = rounded(events.at_least * profile.event_bytes.at_least / 1e6);
        let about = if profile.event_bytes.known { "about" } else { "at least" };
        let message = format!(
            "`{}` causes about {events} events a day, {about} {megabytes} MB; the root causes {root}",
            relation.alias
        );
        Verdict::on_relation(
            relation,
            message,
            format!("publish `{}` as a contract of its own", relation.table),
        )
    };
    profile
        .relations
        .iter()
        .filter(|relation| relation.facts.is_hot && relation.events_per_day != Some(0.0))
        .map(verdict)
        .collect()
}
