use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// A writer allows values that the reader's constraints exclude.
    ///
    /// Readers do not check constraints, so their code gets a value that its contract rules out. If you tighten a
    /// constraint, new readers can meet such values in old events. If you loosen one, old readers can meet them in new
    /// events. Patterns are compared by the strings that they match, not by how they are written.
    ///
    /// Keep the constraint. If no such value was ever written, or no reader relies on the limit, waive the finding.
    "constraint-changed", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::ConstraintExceeded(key) = found.what else { return None };
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    let change = found.direction.sides("tightened", "loosened").0;
    Some(Verdict::new(
        format!(
            "the `{key}` of {name} was {change}, so {events} can hold values that {readers} do not expect"
        ),
        "keep the constraint as it was",
    ))
}
