use super::{Change, Judge, Verdict};

rule! {
    /// The contract's `format` changed.
    ///
    /// One topic would hold two formats, and no reader can decode both.
    ///
    /// Start the next version, on its own topic, and let consumers move to it.
    "format-changed", Encoding, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    change.setting(
        "format",
        |contract| contract.format,
        "each side fails on all events of the other",
    )
}
