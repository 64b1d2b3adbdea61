use super::{Design, Judge, Verdict};
use crate::design::profile::rounded;

rule! {
    /// An event may be larger than `max_event_bytes`, or than a Kafka broker accepts by default.
    ///
    /// A writer refuses such an event: a transaction fails, or a key is quarantined. The rule computes the size with
    /// every field at its `max_length` or `max_items`. Above 1 MB, producers, mirrors and managed brokers each need
    /// their own limit raised.
    ///
    /// Move the large field into a `claim_check`, or lower its bounds.
    "oversized-event", Design, Judge::Design(judge)
}

/// Kafka's default `message.max.bytes`.
const BROKER_LIMIT: u32 = 1_048_588;

fn judge(Design { contract, profile, .. }: &Design) -> Vec<Verdict> {
    let (size, limit) = (profile.bounded_bytes, contract.max_event_bytes);
    let (key, message) = if size > f64::from(limit) {
        (
            "fields",
            format!("an event can take {} bytes, and `max_event_bytes` is {limit}", rounded(size)),
        )
    } else if limit > BROKER_LIMIT {
        (
            "max_event_bytes",
            format!("`max_event_bytes` is above the {BROKER_LIMIT} that Kafka accepts by default"),
        )
    } else {
        return Vec::new();
    };
    vec![Verdict::on_key(contract, key, message, "give the largest field `claim_check: true`")]
}
