use super::{Judge, Verdict};
use crate::diff::{Absence, Difference, Direction, What};

rule! {
    /// A reader needs a field that the writer does not write.
    ///
    /// Adding a required field with no default leaves new readers unable to read old events. Removing one leaves old
    /// readers unable to read new events. A rename does both. In Protobuf this applies only to types with no zero
    /// value, such as `uuid`, `decimal`, times and records.
    ///
    /// Add fields as optional, or with a default. To remove a required field, first give it a default and let its
    /// readers upgrade. Under a transitive mode the oldest revision still needs the field, so keep it and mark it
    /// `deprecated`.
    ///
    /// ```yaml
    /// fields:
    ///   sku: {type: string, optional: true}
    /// ```
    "field-missing", Unreadable, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::FieldMissing(absence) = &found.what else { return None };
    let (name, readers, events) =
        (found.name(), found.direction.readers(), found.direction.events());
    let (cause, help) = match (absence, found.direction) {
        (Absence::NotWritten, Direction::Backward) => (
            format!("{name} was added as a required field"),
            "make it `optional: true`, or give it a `default`".into(),
        ),
        (Absence::NotWritten, Direction::Forward) => (
            format!("the required field {name} was removed"),
            "keep it, and mark it `deprecated`".into(),
        ),
        (Absence::Renumbered, _) => (
            format!("{name} has a different Protobuf number"),
            "remove its `number`, so that it keeps the one in the lock".into(),
        ),
        (Absence::Renamed { old, new, has_alias }, _) => (
            format!("`{old}` was renamed to `{new}`"),
            super::field_renamed::remedy(old, new, *has_alias),
        ),
    };
    Some(Verdict::new(format!("{cause}, so {readers} fail on {events}"), help))
}
