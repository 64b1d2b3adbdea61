use super::{Change, Judge, Verdict};

rule! {
    /// The contract's `kind` (fact, delta or composite) changed.
    ///
    /// A consumer that stores facts would store a delta as the whole state, and one that applies deltas would apply a
    /// whole state as if it were a delta.
    ///
    /// Start the next version, on its own topic, and let consumers move to it.
    "kind-changed", Stream, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    change.setting("kind", |contract| contract.kind, "consumers would apply its events wrongly")
}
