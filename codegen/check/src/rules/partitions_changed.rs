use super::{Change, Judge, Verdict};

rule! {
    /// The partition count changed.
    ///
    /// Kafka computes a key's partition from the partition count. The key's new events would go to a different
    /// partition than its old ones, so they lose their order and are never compacted together. Adding `partitions` to a
    /// contract that had none passes.
    ///
    /// Start the next version. If no consumer relies on order, waive the finding.
    "partitions-changed", Stream, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) =
        change.old.partitions.zip(change.new.partitions).filter(|(old, new)| old != new)?;
    Some(change.verdict("partitions", format!("`partitions` changed from {old} to {new}, so keys move between partitions and lose their order"), format!("keep {old}")))
}
