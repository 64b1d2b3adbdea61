use super::{Design, Judge, Verdict};
use crate::design::profile::Lineage;
use eventpact_model::schema::{Scope, Type};

rule! {
    /// An external contract publishes a foreign key, but no column of the row that it refers to.
    ///
    /// The key means nothing outside the database. Every consumer must find another stream and repeat the same join.
    ///
    /// Join the table and publish what consumers want from it. You can keep the foreign key as well.
    "exposed-foreign-key", Design, Judge::Design(judge)
}

fn judge(Design { contract, profile, .. }: &Design) -> Vec<Verdict> {
    let verdict = |(path, columns): &(String, Vec<Lineage>)| {
        let [Lineage { dangling: Some(table), .. }] = &columns[..] else { return None };
        let field = contract
            .root()
            .field(path)
            .filter(|field| !contract.key_fields().contains(field) && field.ty != Type::Bool)?;
        let message = format!(
            "`{path}` points to a row of `{table}`, which consumers must look up themselves"
        );
        Some(Verdict::on_field(
            path,
            field,
            message,
            format!("join `{table}`, and publish what consumers need from it, such as a name"),
        ))
    };
    profile
        .lineage
        .iter()
        .filter(|_| contract.scope == Scope::External)
        .filter_map(verdict)
        .collect()
}
