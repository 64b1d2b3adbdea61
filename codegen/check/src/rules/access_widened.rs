use super::{Change, Judge, Verdict};
use eventpact_model::schema::{Contract, Scope};

rule! {
    /// A contract with personal data is open to more teams, or has a lower classification.
    ///
    /// Access widens when you add a reader, delete `readers`, change `scope` to `external`, or name an owner that could
    /// not read the contract before. New readers also get the events that the topic already holds, so a `pii` field of
    /// an earlier revision counts too.
    ///
    /// Give those teams a contract without the personal data. If they need it, waive the finding and say why.
    "access-widened", Policy, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let (old, new) = (change.old, change.new);
    let opened = old.scope == Scope::Internal && new.scope == Scope::External;
    let named = |contract: &Contract| {
        contract.access.classification.map_or("none".into(), |level| format!("`{level}`"))
    };
    let ways = [
        opened.then(|| "it is no longer internal".into()),
        new.audience()
            .beyond(&old.audience())
            .map(|added| format!("{} may now read it", added.quoted())),
        (new.access.guard() < old.access.guard())
            .then(|| format!("its classification fell from {} to {}", named(old), named(new))),
    ];
    let ways = Vec::from_iter(ways.into_iter().flatten());
    let holder = if new.has_personal_data() { "this contract has" } else { "earlier events have" };
    let key = match () {
        () if opened => "scope",
        () if old.access == new.access => "owner",
        () => "access",
    };
    (change.had_personal_data && !ways.is_empty()).then(|| Verdict {
        affects: super::Affects::Named(Vec::new()),
        ..change.verdict(
            key,
            format!("{holder} personal data, and {}", ways.join(", and ")),
            "keep the access as it was, and give other teams a contract without that data",
        )
    })
}
