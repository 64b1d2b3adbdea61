use super::{Design, Judge, Verdict};
use eventpact_model::schema::Scope;

rule! {
    /// An external contract is a copy of one table: every column, under its own name.
    ///
    /// Other teams then depend on the table's layout, and each new column looks as if it belonged in the event. Once a
    /// field is published, you cannot take it back.
    ///
    /// Publish what consumers need, under the names that they use, and leave the rest private.
    "mirrored-table", Design, Judge::Design(judge)
}

fn judge(Design { contract, profile, .. }: &Design) -> Vec<Verdict> {
    let mirrored = profile
        .relations
        .iter()
        .filter(|it| it.facts.is_mirrored && contract.scope == Scope::External);
    let verdict = |table| {
        Verdict::on_key(
            contract,
            "fields",
            format!("the event is a copy of the table `{table}`"),
            "leave out the columns that only this service needs, or write `scope: internal`",
        )
    };
    mirrored.map(|it| verdict(&it.table)).collect()
}
