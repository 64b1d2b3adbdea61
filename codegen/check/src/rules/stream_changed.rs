use super::{Change, Judge, Verdict};

rule! {
    /// A changelog became append-only, or the reverse.
    ///
    /// Compaction would erase events that consumers replay, or retention would erase the state that they rebuild.
    ///
    /// Start the next version, on its own topic, and let consumers move to it.
    "stream-changed", Stream, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    change.setting(
        "stream",
        |contract| contract.stream,
        "the topic would no longer keep the events that consumers rely on",
    )
}
