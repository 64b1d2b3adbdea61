use super::{Design, Judge, Verdict};
use eventpact_model::schema::{Kind, Scope};

rule! {
    /// Other teams may consume a delta.
    ///
    /// To know the state, each consumer must read every delta from the beginning and apply it as the owner does. Every
    /// consumer then has a copy of that logic, and a new kind of delta makes all the copies wrong.
    ///
    /// Keep deltas `scope: internal`, and publish a fact with the resulting state.
    "external-delta", Design, Judge::Design(judge)
}

fn judge(Design { contract, .. }: &Design) -> Vec<Verdict> {
    let verdict = || {
        Verdict::on_key(
            contract,
            "kind",
            "other teams must rebuild the state from these deltas",
            "write `scope: internal`, and publish a fact beside it",
        )
    };
    (contract.kind == Kind::Delta && contract.scope == Scope::External)
        .then(verdict)
        .into_iter()
        .collect()
}
