use super::{Change, Judge, Verdict};

rule! {
    /// The contract's `owner` changed.
    ///
    /// Reviews and questions go to the new owner from now on. This never fails the gate.
    "owner-changed", Notice, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) = (&change.old.owner, &change.new.owner);
    (old != new).then(|| {
        change.verdict(
            "owner",
            format!("the owner changed from `{old}` to `{new}`"),
            "have both teams review this change",
        )
    })
}
