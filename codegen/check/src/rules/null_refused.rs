use super::{Judge, Verdict};
use crate::diff::{Difference, Direction, What};

rule! {
    /// A writer may write null where the reader requires a value.
    ///
    /// Making an optional value required breaks new readers on old events. Making a required one optional breaks old
    /// readers on new events. A default does not help: it applies to a missing field, not to null.
    ///
    /// Keep the field as it is. If its column became nullable, give the mapping a `coalesce`.
    "null-refused", Unreadable, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    if found.what != What::NullRefused {
        return None;
    }
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    let (now, help) = match found.direction {
        Direction::Backward => ("is no longer optional", "keep it optional"),
        Direction::Forward => (
            "is now optional",
            "keep it required, and give its mapping a `coalesce` if it needs one",
        ),
    };
    Some(Verdict::new(format!("{name} {now}, so {readers} fail on {events} that hold null"), help))
}
