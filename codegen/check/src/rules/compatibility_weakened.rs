use super::{Change, Judge, Verdict};
use eventpact_model::schema::Compatibility;

rule! {
    /// The contract's `compatibility` mode is weaker than it was.
    ///
    /// Consumers planned their upgrades and replays around the old mode. The change that weakens the mode is checked
    /// against the stricter of the two, so one merge cannot both weaken the mode and make a change that the old mode
    /// forbids.
    ///
    /// Keep the mode, or agree on it with the consumers and waive the finding.
    "compatibility-weakened", Policy, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) = (change.old.compatibility, change.new.compatibility);
    let weaker = [Compatibility::backward, Compatibility::forward, Compatibility::transitive]
        .into_iter()
        .any(|promise| promise(old) && !promise(new));
    weaker.then(|| {
        change.verdict(
            "compatibility",
            format!("`compatibility` was weakened from `{old}` to `{new}`"),
            format!("keep `{old}`"),
        )
    })
}
