use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// A Protobuf field became optional or required, so null and zero are confused.
    ///
    /// Protobuf leaves out both a null and a required field's zero. A reader whose field is optional reads such a zero
    /// as null. A reader whose field is required reads null as zero, or as the field's default.
    ///
    /// Keep the field as it is, and add another beside it.
    "presence-changed", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    let loss = match found.what {
        What::NullLost => "read its null as a value",
        What::ZeroLost => "lose its zero",
        _ => return None,
    };
    Some(Verdict::new(
        format!("{name} is optional on one side only, so {readers} silently {loss} in {events}"),
        "keep it as it was, and add another field beside it",
    ))
}
