use super::{Change, Judge, Verdict};

rule! {
    /// The contract's `envelope` changed.
    ///
    /// The message's value becomes a different record type, and deletes are written differently.
    ///
    /// Start the next version, on its own topic, and let consumers move to it.
    "envelope-changed", Encoding, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    change.setting("envelope", |contract| contract.envelope, "the value is a different record type")
}
