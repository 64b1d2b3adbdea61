use super::{Change, Judge, Verdict};

rule! {
    /// The contract's `framing`, the prefix before each event's bytes, changed.
    ///
    /// Readers would look for a registry id or a fingerprint that is not there, or would decode one as event data.
    ///
    /// Start the next version, on its own topic, and let consumers move to it.
    "framing-changed", Encoding, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    change.setting(
        "framing",
        |contract| contract.framing,
        "each side fails on all events of the other",
    )
}
