use super::{Design, Judge, Verdict};
use eventpact_model::schema::{Kind, Scope};

rule! {
    /// An external fact carries the reason for its change.
    ///
    /// Consumers start to act on the reason, which ties them to the owner's business logic. Compaction and a drain both
    /// merge several changes into one, so consumers also miss some reasons.
    ///
    /// Publish the plain fact, and let consumers see what changed by comparing states. If consumers need every reason,
    /// publish a delta.
    "composite-reason", Design, Judge::Design(judge)
}

fn judge(Design { contract, .. }: &Design) -> Vec<Verdict> {
    let verdict = || {
        Verdict::on_key(
            contract,
            "reasons",
            "consumers will depend on `reason`, and may not see every one",
            "write `kind: fact`",
        )
    };
    (contract.kind == Kind::Composite && contract.scope == Scope::External)
        .then(verdict)
        .into_iter()
        .collect()
}
