//! Which declared consumers a finding reaches. One that lists no `uses` reads every field.

use super::rules::{self, Affects};
use eventpact_model::diagnostic::{Affected, Diagnostic, quoted};
use eventpact_model::schema::{Consumer, Contract};
use eventpact_model::syntax::Settings;
use indexmap::IndexMap;

pub type Consumers = IndexMap<String, Consumer>;

/// A type's name, and the field or branch of it that is concerned, unless all are.
/// It is not a path, because several paths can lead to one type.
pub type Subject = (String, Option<String>);

pub fn using<'a>(
    contract: &'a Contract,
    consumers: &'a Consumers,
    subject: &'a Subject,
) -> impl Iterator<Item = &'a String> {
    let uses = |consumer: &Consumer| covered(contract, consumer.uses.as_deref(), subject);
    consumers.iter().filter(move |(_, consumer)| uses(consumer)).map(|(name, _)| name)
}

pub fn covered(contract: &Contract, uses: Option<&[String]>, subject: &Subject) -> bool {
    uses.is_none_or(|paths| paths.iter().any(|path| covers(contract, path, subject)))
}

/// A path uses each step on its way, and everything below its end.
fn covers(contract: &Contract, path: &str, (holder, member): &Subject) -> bool {
    let Some(steps) = contract.follow(path) else { return false };
    steps.last().is_some_and(|(.., ty)| contract.reached_by(ty).contains(holder.as_str()))
        || steps.iter().any(|(ty, name, _)| {
            ty == holder && member.as_ref().is_none_or(|member| member == name)
        })
}

/// Contacts come from the first of `settings` that has the team.
pub fn affected(
    affects: &Affects,
    contract: &Contract,
    consumers: &Consumers,
    settings: &[&Settings],
) -> Vec<Affected> {
    let names: Vec<&String> = match affects {
        Affects::Everyone => consumers.keys().collect(),
        Affects::Users(subject) => using(contract, consumers, subject).collect(),
        Affects::Named(names) => names.iter().collect(),
    };
    let describe = |name: &String| {
        let team = consumers[name].team.clone();
        let contact = settings
            .iter()
            .find_map(|settings| settings.teams.get(&team))
            .map(|team| team.contact.clone());
        Affected { name: name.clone(), team, contact }
    };
    names.into_iter().map(describe).collect()
}

pub fn deprecated_in_use(contract: &Contract, settings: &Settings) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (holder, definition) in &contract.types {
        for field in definition.fields().iter().filter(|field| field.deprecated.is_some()) {
            let affects = Affects::Users((holder.clone(), Some(field.name.clone())));
            let consumers = affected(&affects, contract, &contract.consumers, &[settings]);
            if !consumers.is_empty() {
                let path = path_to(contract, holder, &field.name);
                let message = format!(
                    "`{path}` is deprecated, but it is used by {}",
                    quoted(consumers.iter().map(|who| &who.name))
                );
                let warning = Diagnostic::warning(rules::used_field_deprecated::RULE.id, message)
                    .at(&field.origin)
                    .path(path);
                found.push(Diagnostic {
                    consumers,
                    ..warning.help(
                        "tell its users what to read instead, so that they can drop it from `uses`",
                    )
                });
            }
        }
    }
    found
}

/// The shortest path to a member of a type.
fn path_to(contract: &Contract, holder: &str, member: &str) -> String {
    let mut prefixes = IndexMap::from([(contract.record.as_str(), String::new())]);
    let mut next = 0;
    while let Some((name, prefix)) =
        prefixes.get_index(next).map(|(name, prefix)| (*name, prefix.clone()))
    {
        let definition = &contract.types[name];
        for ((step, _), ty) in definition.members().into_iter().zip(definition.member_types()) {
            if let Some(inner) = ty.named() {
                prefixes.entry(inner).or_insert_with(|| format!("{prefix}{step}."));
            }
        }
        next += 1;
    }
    format!("{}{member}", prefixes.get(holder).map_or("", String::as_str))
}
