use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// A field's type changed, and the format cannot convert between the old type and the new one.
    ///
    /// The reader fails on the event. Where Protobuf writes both types in the same way, it may instead get unrelated
    /// data.
    ///
    /// Keep the field, and add another of the new type beside it. Some widenings are readable by new readers only, so
    /// they pass under `backward`: `int32` to `int64` in every format, and `float32` to `float64` in Avro and JSON.
    "type-changed", Unreadable, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::Mismatch(old, new) = &found.what else { return None };
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    Some(Verdict::new(
        format!("{name} changed from `{old}` to `{new}`, so {readers} fail on {events}"),
        super::add_beside(old, new),
    ))
}
