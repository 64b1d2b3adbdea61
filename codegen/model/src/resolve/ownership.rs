//! Checks who a contract names, and gives it its readers and consumers.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::schema::{Access, Consumer, Contract, Scope};
use crate::syntax::{DeclaredContract, Settings, Text};

/// `knows_path` also answers for paths that have just been removed: the gate has more to say about those.
pub fn apply(
    contract: &mut Contract,
    declared: &DeclaredContract,
    settings: &Settings,
    knows_path: impl Fn(&Contract, &str) -> bool,
    diagnostics: &mut Diagnostics,
) {
    let values = |texts: &Vec<Text>| texts.iter().map(|text| text.value.clone()).collect();
    contract.access = Access {
        readers: declared.readers.as_ref().map(values),
        classification: declared.classification,
    };
    let readers = declared.readers.iter().flatten();
    for team in declared
        .owner
        .iter()
        .chain(readers)
        .chain(declared.consumers.iter().map(|consumer| &consumer.team))
    {
        if !settings.teams.contains_key(&team.value) {
            let error =
                Diagnostic::error("unknown-team", format!("there is no team `{}`", team.value))
                    .at(&team.span);
            let error = error.help("declare it under `teams` in eventpact.yaml");
            diagnostics.push(error.suggest(team, settings.teams.keys()));
        } else if contract.scope == Scope::Internal
            && declared.owner.is_some()
            && team.value != contract.owner
        {
            diagnostics.push(
                Diagnostic::error(
                    "access-denied",
                    format!(
                        "`{}` is internal to `{}`, so `{}` cannot read it",
                        contract.name, contract.owner, team.value
                    ),
                )
                .at(&team.span)
                .related(contract.origin("scope"), "internal since here")
                .help("publish an external contract for other teams, or write `scope: external`"),
            );
        }
    }
    let mut consumers = indexmap::IndexMap::new();
    for consumer in &declared.consumers {
        let team = &consumer.team;
        if let Some(known) = settings
            .teams
            .get(&team.value)
            .filter(|_| contract.scope == Scope::External && !contract.may_read(team))
        {
            let why = match contract.access.readers {
                Some(_) => "readers are listed here",
                None => "`restricted` with no `readers` means the owner alone",
            };
            diagnostics.push(
                Diagnostic::error(
                    "access-denied",
                    format!(
                        "`{}` consumes this contract, but its team `{}` ({}) is not a reader",
                        consumer.name.value, team.value, known.contact
                    ),
                )
                .at(&team.span)
                .related(contract.origin("access"), why)
                .help("add the team to `access.readers`"),
            );
        }
        for path in consumer.uses.iter().flatten().filter(|path| !knows_path(contract, path)) {
            let holder = path
                .rsplit_once('.')
                .map(|(holder, _)| holder)
                .filter(|holder| contract.has_path(holder));
            let known: Vec<String> = match holder {
                Some(holder) => contract
                    .types
                    .values()
                    .flat_map(|ty| ty.members())
                    .map(|(name, _)| format!("{holder}.{name}"))
                    .filter(|path| contract.has_path(path))
                    .collect(),
                None => contract.fields().iter().map(|field| field.name.clone()).collect(),
            };
            let message = format!(
                "`{}` uses `{}`, which the contract does not have",
                consumer.name.value, path.value
            );
            diagnostics.push(
                Diagnostic::error("unknown-field", message)
                    .at(&path.span)
                    .help("remove it from `uses`")
                    .suggest(path, known),
            );
        }
        let resolved = Consumer {
            team: team.value.clone(),
            uses: consumer.uses.as_ref().map(values),
            origin: (&consumer.name.span).into(),
        };
        consumers.insert(consumer.name.value.clone(), resolved);
    }
    contract.consumers = consumers.into();
}
