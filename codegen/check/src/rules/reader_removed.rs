use super::{Affects, Change, Judge, Verdict};
use eventpact_model::diagnostic::quoted;

rule! {
    /// A team lost its access while it still has a declared consumer.
    ///
    /// The topic's ACLs would lock that consumer out. The rule uses the consumers that the base declares, so removing
    /// one in the same change does not help.
    ///
    /// Remove the consumer in one merge, and the team from `access.readers` in a later one.
    "reader-removed", Policy, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let locked_out = change.consumers.iter().filter(|(_, consumer)| {
        change.old.may_read(&consumer.team) && !change.new.may_read(&consumer.team)
    });
    let (names, mut teams): (Vec<String>, Vec<&String>) =
        locked_out.map(|(name, consumer)| (name.clone(), &consumer.team)).unzip();
    teams.sort();
    teams.dedup();
    let message = format!(
        "{} can no longer read this contract, but still runs {}",
        quoted(teams),
        quoted(&names)
    );
    (!names.is_empty()).then(|| Verdict {
        affects: Affects::Named(names),
        ..change.verdict(
            "access",
            message,
            "keep the access until a merge has removed the consumer",
        )
    })
}
