use super::{Judge, Verdict};
use crate::diff::{Difference, What};

rule! {
    /// A Protobuf number was reused for a different field, symbol or branch.
    ///
    /// The reader reads the old field's value as the new field's: a price of 999 becomes a quantity of 999. Removed
    /// numbers stay reserved, so the rule checks every revision, whatever the compatibility mode.
    ///
    /// Remove `number`, and the lock gives the field one that was never used. If this is a rename, list the old name
    /// in `aliases`.
    "number-reused", Misread, Judge::Difference(judge)
}

fn judge(found: &Difference) -> Option<Verdict> {
    let What::NumberReused { number, old } = &found.what else { return None };
    let (name, readers) = (found.name(), found.direction.readers());
    Some(Verdict::new(
        format!(
            "{name} has the Protobuf number {number}, which stood for `{old}`, so {readers} mistake one for the other"
        ),
        format!("let the lock choose its number; if it is `{old}` renamed, add `aliases: [{old}]`"),
    ))
}
