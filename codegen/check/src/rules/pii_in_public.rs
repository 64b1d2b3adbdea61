use super::{Design, Judge, Verdict};
use crate::design::Member;
use eventpact_model::schema::{Access, Audience, Classification};

rule! {
    /// Personal data is in a contract that is classified `public`, or that every team may read.
    ///
    /// Consumers then copy the data to stores whose owners do not know that they must protect or erase it.
    ///
    /// List the teams that need it in `access.readers`, or move the data to a contract of its own.
    "pii-in-public", Design, Judge::Design(judge)
}

fn judge(Design { contract, members, .. }: &Design) -> Vec<Verdict> {
    let (open, help) = match &contract.access {
        Access { classification: Some(Classification::Public), .. } => (
            "the contract is classified `public`",
            "raise `access.classification`, or leave the field out",
        ),
        _ if contract.audience() == Audience::EveryTeam => {
            ("every team may read it", "list the teams that need it in `access.readers`")
        }
        _ => return Vec::new(),
    };
    let verdict = |(path, field): &Member| {
        Verdict::on_field(path, field, format!("`{path}` is personal data, and {open}"), help)
    };
    members.iter().filter(|(_, field)| field.pii).map(verdict).collect()
}
