use super::{Design, Judge, Verdict};
use crate::design::profile::{Cardinality, Relation, Role, rounded};

rule! {
    /// An event embeds a list that is large, or has no size limit.
    ///
    /// Every change sends the whole list again, to consumers that may not want it, and the longest list will eventually
    /// exceed the event size limit. The rule applies to a list of more than 1,000 rows, to one that reaches 16 kB, and
    /// to a list of rows with free text unless it is known to be short.
    ///
    /// Make the field a `claim_check`, or publish the rows as their own contract. If the list is short, declare that
    /// with `max_items`.
    "large-embedding", Design, Judge::Design(judge)
}

fn judge(Design { profile, .. }: &Design) -> Vec<Verdict> {
    let verdict = |relation: &Relation| {
        let is_embedded =
            matches!(relation.role, Role::Child | Role::Link) && !relation.facts.in_claim_check;
        let is_large = relation.is_large() || relation.cardinality() == Cardinality::Unbounded;
        let rows = relation
            .rows_per_parent
            .map_or("any number of".into(), |rows| format!("about {}", rounded(rows)));
        let message =
            format!("`{}` embeds {rows} rows of `{}`", relation.field.as_ref()?, relation.table);
        let (advice, reason) = relation.advice()?;
        (is_embedded && is_large)
            .then(|| Verdict::on_relation(relation, message, format!("{advice}: {reason}")))
    };
    profile.relations.iter().filter_map(verdict).collect()
}
