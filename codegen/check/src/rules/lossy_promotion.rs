use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// The reader's type cannot hold all of the writer's values exactly.
    ///
    /// An `int64` read as `float64` loses digits above 2^53, and Protobuf truncates an `int64` that is read as `int32`.
    /// An Avro reader that reads `bytes` as `string` either replaces invalid UTF-8 or fails on it.
    ///
    /// Keep the type, or bound the writer's values with `min` and `max` so that all of them fit.
    "lossy-promotion", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::Rounded(old, new) = &found.what else { return None };
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    Some(Verdict::new(
        format!(
            "{name} changed from `{old}` to `{new}`, so {readers} silently alter some values in {events}"
        ),
        super::add_beside(old, new),
    ))
}
