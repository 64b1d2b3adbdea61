use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// A field was renamed, so a reader gets the field's default instead of its value.
    ///
    /// Removing a field and adding one of the same type to that record counts as a rename. If the two are unrelated,
    /// make the changes in separate merges, or waive the finding.
    ///
    /// `aliases` lets new readers find the old name, and keeps the Protobuf number. Old Avro and JSON readers cannot
    /// know the new name, so under a forward mode add the new field and keep writing the old one.
    ///
    /// ```yaml
    /// fields:
    ///   total: {type: int64, default: 0, aliases: [amount]}
    /// ```
    "field-renamed", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::NameLost { old, new, has_alias } = &found.what else { return None };
    let (readers, events) = (found.direction.readers(), found.direction.events());
    Some(Verdict::new(
        format!("`{old}` was renamed to `{new}`, so {readers} silently lose its value in {events}"),
        remedy(old, new, *has_alias),
    ))
}

pub fn remedy(old: &str, new: &str, has_alias: bool) -> String {
    if has_alias {
        format!(
            "an alias helps only the side that has it: keep writing `{old}`, and add `{new}` as an optional field"
        )
    } else {
        format!("add `aliases: [{old}]` to `{new}`, or keep `{old}` beside it")
    }
}
