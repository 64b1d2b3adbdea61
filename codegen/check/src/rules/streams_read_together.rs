use super::{Design, Judge, Verdict};
use eventpact_model::diagnostic::quoted;
use std::collections::{BTreeMap, BTreeSet};

rule! {
    /// Several consumers all read the same two streams.
    ///
    /// They probably each join the two, and each keeps the state for it. Two contracts have the same consumer if its
    /// name and team match.
    ///
    /// Publish the joined event once, from tables or with `source.contract`.
    "streams-read-together", Design, Judge::Design(judge)
}

/// One that reads more, such as an archive, reads everything and joins nothing.
const MAX_STREAMS: usize = 20;

fn judge(Design { contract, readers, .. }: &Design) -> Vec<Verdict> {
    let mut shared = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, consumer) in &contract.consumers {
        let all = Some(&readers[&(name.as_str(), consumer.team.as_str())])
            .filter(|all| all.len() <= MAX_STREAMS);
        // Each pair is reported once, at its first contract.
        for other in all.into_iter().flatten().filter(|other| other.name > contract.name) {
            shared.entry(&other.name).or_default().insert(name);
        }
    }
    let verdict = |(other, names): (&String, BTreeSet<_>)| {
        let message = format!("{} all read both `{}` and `{other}`", quoted(names), contract.name);
        Verdict {
            path: Some(other.clone()),
            ..Verdict::on_key(
                contract,
                "consumers",
                message,
                "publish a contract that joins the two",
            )
        }
    };
    shared.into_iter().filter(|(_, names)| names.len() > 1).map(verdict).collect()
}
