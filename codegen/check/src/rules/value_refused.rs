use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// The writer can write values that the reader's type rejects.
    ///
    /// The reader fails on such an event: a `string` read as `uuid`, or a decimal with more digits than the reader's
    /// precision. So widening a decimal breaks old readers.
    ///
    /// Keep the type, or bound the wider side with `min` and `max` so that its values fit the narrower one.
    "value-refused", Unreadable, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::ValueRefused(old, new) = &found.what else { return None };
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    Some(Verdict::new(
        format!(
            "{name} changed from `{old}` to `{new}`, so {readers} fail on some values in {events}"
        ),
        super::add_beside(old, new),
    ))
}
