use super::{Change, Judge, Verdict};

rule! {
    /// The topic keeps events for a shorter time.
    ///
    /// A consumer that replays, or that comes back after an outage, finds fewer events than the contract promised.
    /// Without `retention` a changelog keeps its state for ever, and an append-only topic has Kafka's default of seven
    /// days.
    ///
    /// Keep the retention, or agree on it with the consumers and waive the finding.
    "retention-shortened", Stream, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) = (change.old.effective_retention(), change.new.effective_retention());
    (new < old && change.old.stream == change.new.stream).then(|| {
        change.verdict(
            "retention",
            format!("the retention fell from {old} to {new}, so consumers can replay less"),
            format!("keep `retention: {old}`"),
        )
    })
}
