use super::{Affects, Change, Judge, Verdict};
use crate::consumers;
use crate::diff::{Difference, What};
use eventpact_model::diagnostic::quoted;

rule! {
    /// A field or branch that a declared consumer uses was removed.
    ///
    /// The wire format may allow this, but the consumer then gets the default in every event. The rule uses the
    /// consumers that the base declares, so removing one from `consumers`, or syncing its repository, in the same
    /// change does not help. A consumer with no `uses` counts as using every field.
    ///
    /// Mark the field `deprecated`. Let the consumer stop reading it and drop it from its `uses` or `consumes`. Then
    /// remove the field in a later merge.
    "used-field-removed", Consumers, Judge::Parts(judge)
}

fn judge(change: &Change) -> Vec<Verdict> {
    let removed = change.differences.iter().filter(|found| found.what == What::FieldRemoved);
    let verdict = |found: &Difference| {
        let users: Vec<&String> =
            consumers::using(change.old, change.consumers, &found.subject).collect();
        (!users.is_empty()).then(|| Verdict {
            path: Some(found.path.clone()),
            at: found.origin.0.clone(),
            affects: Affects::Users(found.subject.clone()),
            ..Verdict::new(
                format!("{} was removed, but it is used by {}", found.name(), quoted(users)),
                "keep it and mark it `deprecated`; remove it once no consumer lists it in `uses`",
            )
        })
    };
    removed.filter_map(verdict).collect()
}
