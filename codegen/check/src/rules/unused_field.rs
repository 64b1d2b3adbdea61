use super::{Design, Judge, Verdict};
use crate::design::Member;
use std::collections::HashMap;

rule! {
    /// No declared consumer uses a field.
    ///
    /// You still have to keep the field compatible, and each change to its value still causes an event. The rule
    /// applies if the contract has consumers and all of them list their `uses`. `eventpact explain CONTRACT` lists
    /// these fields on one line.
    ///
    /// Mark it `deprecated` and remove it, or add it to the `uses` of the consumer that reads it.
    "unused-field", Design, Judge::Design(judge)
}

pub(crate) fn judge(Design { contract, members, joined, .. }: &Design) -> Vec<Verdict> {
    let uses: Option<Vec<_>> =
        contract.consumers.values().map(|consumer| consumer.uses.as_ref()).collect();
    let Some(uses) = uses.filter(|uses| !uses.is_empty()) else { return Vec::new() };
    let joined = joined
        .iter()
        .filter(|(input, _)| input.split('@').next() == Some(&contract.name))
        .map(|(_, path)| *path);
    let keys = contract.key_fields().into_iter().map(|field| field.name.as_str());
    // Each member on the way to a used one, and whether all of it is used.
    let mut used = HashMap::<_, bool>::new();
    for steps in uses
        .into_iter()
        .flatten()
        .map(String::as_str)
        .chain(joined)
        .chain(keys)
        .filter_map(|path| contract.follow(path))
    {
        for (place, (holder, name, _)) in steps.iter().enumerate() {
            *used.entry((*holder, *name)).or_default() |= place + 1 == steps.len();
        }
    }
    let verdict = |(path, field): &Member| {
        let steps = Vec::from_iter(
            contract.follow(path)?.into_iter().map(|(holder, name, _)| used.get(&(holder, name))),
        );
        let (own, around) = steps.split_last()?;
        (own.is_none()
            && around.iter().all(|whole| *whole == Some(&false))
            && field.deprecated.is_none())
        .then(|| {
            Verdict::on_field(
                path,
                field,
                format!("no consumer uses `{path}`"),
                "mark it `deprecated`, or add it to a consumer's `uses`",
            )
        })
    };
    members.iter().filter_map(verdict).collect()
}
