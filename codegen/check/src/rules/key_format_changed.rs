use super::{Change, Judge, Verdict};

rule! {
    /// The contract's `key_format` changed.
    ///
    /// Consumers cannot read the new keys, and every entity moves to another partition.
    ///
    /// Start the next version, on its own topic, and let consumers move to it.
    "key-format-changed", Encoding, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    change.setting(
        "key_format",
        |contract| contract.key_format,
        "consumers cannot read the new keys, and events move between partitions",
    )
}
