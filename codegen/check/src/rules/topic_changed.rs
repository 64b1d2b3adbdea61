use super::{Change, Judge, Verdict};

rule! {
    /// The contract's `topic` changed.
    ///
    /// Consumers stay subscribed to the old topic. They get no error, and no more events.
    ///
    /// Start the next version, on its own topic, and let consumers move to it.
    "topic-changed", Stream, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    change.setting(
        "topic",
        |contract| contract.topic.clone(),
        "consumers silently get no more events",
    )
}
