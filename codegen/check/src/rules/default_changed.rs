use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// A field's default changed.
    ///
    /// An event that leaves the field out then means one thing to old programs and another to new ones. Adding or
    /// dropping a default passes.
    ///
    /// Keep the default, and have writers set the new value explicitly.
    "default-changed", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::DefaultChanged(old, new) = &found.what else { return None };
    Some(Verdict::new(
        format!(
            "the default of {} changed from {old} to {new}, so the two sides disagree on an event that leaves it out",
            found.name()
        ),
        format!("keep the default {old}, and have writers give the new value"),
    ))
}
