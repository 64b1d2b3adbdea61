use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// The Protobuf number of a field or symbol changed.
    ///
    /// Protobuf identifies fields and symbols only by number, so the reader skips the value and gets zero.
    ///
    /// Remove `number` from the contract, so that the number in the lock applies. If you add a removed field again with
    /// a different type, it gets a new number, so give it a new name too.
    "number-changed", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::NumberChanged(old, new) = found.what else { return None };
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    Some(Verdict::new(
        format!(
            "the Protobuf number of {name} changed from {old} to {new}, so {readers} silently lose its value in {events}"
        ),
        format!("keep the number {old}"),
    ))
}
