use super::{Design, Judge, Verdict};
use crate::design::profile::{LARGE_BYTES, rounded};
use eventpact_model::schema::Envelope;

rule! {
    /// A large event has `envelope: before_after`, which doubles it.
    ///
    /// Every update carries two whole states through the outbox, the broker and each consumer. The rule applies when
    /// the event can reach 16 kB, with every field at its `max_length` or `max_items`.
    ///
    /// Use `envelope: changelog` or `none`. A consumer can get the previous state from a `Table`.
    "large-before-after", Design, Judge::Design(judge)
}

fn judge(Design { contract, profile, .. }: &Design) -> Vec<Verdict> {
    let verdict = || {
        Verdict::on_key(
            contract,
            "envelope",
            format!(
                "with both states, an update can take {} bytes",
                rounded(profile.bounded_bytes)
            ),
            "write `envelope: changelog`",
        )
    };
    (contract.envelope == Envelope::BeforeAfter && profile.bounded_bytes >= LARGE_BYTES)
        .then(verdict)
        .into_iter()
        .collect()
}
