use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// The same bytes mean something else to the reader.
    ///
    /// Nothing fails, and registries accept the change. In Avro, changing a decimal's scale from 2 to 4 turns 123.45
    /// into 1.2345, and changing a timestamp from milliseconds to microseconds turns 2024 into 1970. In Protobuf, an
    /// integer read as `bool` turns 42 into true. A value can also end up in the wrong branch of a union.
    ///
    /// Keep the field, and add another of the new type beside it.
    "meaning-changed", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    Some(match &found.what {
        What::Reinterpreted(old, new) => Verdict::new(
            format!(
                "{name} changed from `{old}` to `{new}`, so {readers} silently get other values from {events}"
            ),
            super::add_beside(old, new),
        ),
        What::BranchMoved { to } => Verdict::new(
            format!("{readers} take {name} in {events} for the branch `{to}`"),
            "keep each branch with its type",
        ),
        _ => return None,
    })
}
