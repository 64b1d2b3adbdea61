use super::{Design, Judge, Verdict};
use crate::design::Member;
use eventpact_model::schema::Shape;
use std::collections::HashSet;

rule! {
    /// An enum has no `default`.
    ///
    /// A reader fails on a symbol that it does not know, so you cannot add a symbol while any old reader is running. A
    /// default helps only the readers that were built with it.
    ///
    /// Add a symbol such as `UNKNOWN` now, and make it the `default`.
    "enum-without-default", Design, Judge::Design(judge)
}

fn judge(Design { contract, members, .. }: &Design) -> Vec<Verdict> {
    let mut seen = HashSet::new();
    let verdict = |(path, field): &Member| {
        let (name, definition) = contract.types.get_key_value(field.ty.named()?)?;
        (matches!(definition.shape, Shape::Enum { default: None, .. }) && seen.insert(name)).then(
            || Verdict {
                at: definition.origin.0.clone(),
                ..Verdict::on_field(
                    path,
                    field,
                    format!(
                        "`{name}` can never gain a symbol, since old readers have no default for it"
                    ),
                    "add the symbol `UNKNOWN`, and `default: UNKNOWN`",
                )
            },
        )
    };
    members.iter().filter_map(verdict).collect()
}
