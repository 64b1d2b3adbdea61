//! Gives a producer's contracts the consumers that its copies of their repositories declare.
//!
//! Only what the producer can mend is an error here. The gate tells it of the rest.

use crate::Files;
use crate::copies::{self, Claim};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::resolve::Model;
use eventpact_model::schema::Declaration;
use eventpact_model::syntax::{ConsumerRepository, Settings, Text};
use std::path::Path;

pub(crate) fn attach(files: &dyn Files, model: &mut Model, found: &mut Diagnostics) {
    for listed in &model.settings.consumers {
        let (source, claim) = match copies::read::<Claim>(files, Path::new(""), &listed.repository)
        {
            Ok(copy) => copy,
            Err(error) => {
                found.push(*error);
                continue;
            }
        };
        found.extend(unknown_team(&model.settings, listed, &claim));
        let [name, team] = [(&listed.name, &claim.name), (&listed.team, &claim.team)]
            .map(|(given, claimed)| chosen(given, claimed).to_owned());
        model.declarations.extend(claim.consumes.into_iter().map(|usage| Declaration {
            name: name.clone(),
            team: team.clone(),
            usage,
            source: source.clone(),
        }));
        model.copies.push(source);
    }
    for entry in model.entries.iter_mut().filter(|entry| !entry.imported) {
        let (reference, contract) = (entry.contract.reference(), &mut entry.contract);
        for declaration in model.declarations.iter().filter(|it| it.usage.is_about(&reference)) {
            if contract.may_read(&declaration.team) {
                contract.consumers.add(declaration);
            }
        }
    }
}

/// The producer's word comes before the repository's.
fn chosen<'a>(given: &'a Option<Text>, claimed: &'a str) -> &'a str {
    given.as_ref().map_or(claimed, |given| given.as_str())
}

/// `sync` takes no such declaration, so a copy has one only after the producer's own edit.
pub(crate) fn unknown_team(
    settings: &Settings,
    listed: &ConsumerRepository,
    claim: &Claim,
) -> Option<Diagnostic> {
    let team = chosen(&listed.team, &claim.team);
    if settings.teams.contains_key(team) {
        return None;
    }
    let (name, shown) = (chosen(&listed.name, &claim.name), team.escape_debug());
    let message = format!("`{name}` belongs to `{shown}`, and this project has no such team");
    let error = Diagnostic::error("unknown-team", message).at(&listed
        .team
        .as_ref()
        .unwrap_or(&listed.repository.url)
        .span);
    Some(error.help("declare it under `teams`, or give this entry one of those as its `team`"))
}
