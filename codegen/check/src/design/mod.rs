//! Design advice: what is valid in a contract, but likely to hurt once it is in use.

mod advice;
#[cfg(feature = "sql")]
pub mod estimate;
pub mod profile;
mod size;

pub use profile::Profile;

use super::rules::{self, Category, Judge, RULES, Verdict};
use eventpact_model::diagnostic::{Diagnostic, Severity};
use eventpact_model::format::Wire;
use eventpact_model::parallel;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Contract, Field, Shape, Status};
use eventpact_model::syntax::{RuleLevel, Settings};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

/// What a design rule looks at.
pub struct Design<'a> {
    pub contract: &'a Contract,
    pub wire: &'a Wire,
    pub profile: &'a Profile,
    /// Every contract of the project, by the name and team of each of its consumers.
    pub readers: &'a BTreeMap<(&'a str, &'a str), Vec<&'a Contract>>,
    /// The paths that this project's joiners read, each after its contract's name.
    pub joined: &'a HashSet<(&'a str, &'a str)>,
    /// Each field and branch with its shortest path. A type that is used twice is visited once.
    pub members: Vec<Member<'a>>,
}

pub type Member<'a> = (Cow<'a, str>, Cow<'a, Field>);

fn members(contract: &Contract) -> Vec<Member<'_>> {
    let (mut members, mut seen) = (Vec::new(), HashSet::from([contract.record.as_str()]));
    let mut pending = std::collections::VecDeque::from([(contract.root(), String::new())]);
    while let Some((definition, prefix)) = pending.pop_front() {
        let own: Vec<_> = match &definition.shape {
            Shape::Union { branches } => {
                branches.iter().map(|it| (&it.name, &it.ty, Cow::Owned(it.as_field()))).collect()
            }
            _ => {
                definition.fields().iter().map(|it| (&it.name, &it.ty, Cow::Borrowed(it))).collect()
            }
        };
        members.reserve(own.len());
        for (name, ty, field) in own {
            let path =
                if prefix.is_empty() { Cow::from(name) } else { format!("{prefix}{name}").into() };
            let inner = ty.named().filter(|name| seen.insert(name));
            pending.extend(inner.map(|name| (&contract.types[name], format!("{path}."))));
            members.push((path, field));
        }
    }
    members
}

/// For a contract whose events no mapping from tables makes.
pub fn unmapped(entry: &Entry) -> Profile {
    let size = |at_bounds| size::Sizes::new(entry, &Default::default(), at_bounds).event();
    Profile {
        capture: None,
        event_bytes: size(false),
        bounded_bytes: size(true).at_least,
        events_per_day: None.into(),
        rows_read: None.into(),
        lineage: Vec::new(),
        relations: Vec::new(),
    }
}

/// What `look` finds in the design of each of the project's contracts.
fn survey<T: Send>(
    model: &Model,
    profile: impl Fn(&Entry) -> Profile + Sync,
    look: impl Fn(&Entry, &Design) -> Vec<T> + Sync,
) -> Vec<T> {
    let entries =
        model.own().filter(|entry| entry.complete && entry.contract.status != Status::Retired);
    let profiles = parallel::map(Vec::from_iter(entries), |entry| (entry, profile(entry)));
    let (mut readers, mut joined) = (BTreeMap::<_, Vec<_>>::new(), HashSet::new());
    for (Entry { contract, .. }, profile) in &profiles {
        for (name, consumer) in &contract.consumers {
            readers.entry((name.as_str(), consumer.team.as_str())).or_default().push(contract);
        }
        let columns = profile
            .lineage
            .iter()
            .flat_map(|(_, columns)| columns)
            .filter(|_| profile.capture.is_none());
        joined.extend(columns.map(|it| (it.table.as_str(), it.column.as_str())));
    }
    let found = parallel::map(&profiles, |(entry, profile)| {
        let (Entry { contract, wire, .. }, members) = (entry, members(&entry.contract));
        look(
            entry,
            &Design { contract, wire, profile, readers: &readers, joined: &joined, members },
        )
    });
    found.into_iter().flatten().collect()
}

pub fn findings(model: &Model, profile: impl Fn(&Entry) -> Profile + Sync) -> Vec<Diagnostic> {
    let found = survey(model, profile, |entry, design| {
        let own = judge(entry, design, &model.settings).into_iter();
        own.map(|it| it.contract(entry.contract.reference())).collect()
    });
    unknown_levels(&model.settings).chain(found).collect()
}

/// The paths of the fields that no declared consumer uses.
pub fn unused_fields(
    model: &Model,
    contract: &Contract,
    profile: impl Fn(&Entry) -> Profile + Sync,
) -> Vec<String> {
    survey(model, profile, |entry, design| {
        let is_asked = entry.contract.reference() == contract.reference();
        let unused = if is_asked { rules::unused_field::judge(design) } else { Vec::new() };
        unused.into_iter().filter_map(|it| it.path).collect()
    })
}

fn judge(entry: &Entry, design: &Design, settings: &Settings) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for rule in RULES {
        let Judge::Design(judge) = rule.judge else { continue };
        let severity = match settings.rules.iter().find(|(id, _)| id.value == rule.id) {
            Some((_, RuleLevel::Allow)) => continue,
            None if rule.is_opt_in() => continue,
            Some((_, RuleLevel::Deny)) => Severity::Error,
            _ => Severity::Warning,
        };
        let mut waivers = Vec::from_iter(
            entry.waivers.iter().filter(|it| it.rule.value == rule.id).map(|it| (it, false)),
        );
        for Verdict { message, help, path, at, .. } in judge(design) {
            if let Some((_, used)) =
                waivers.iter_mut().find(|(it, _)| it.path.is_none() || it.path == path)
            {
                *used = true;
                continue;
            }
            let place = path.as_ref().map(|path| format!("path: {path}, ")).unwrap_or_default();
            let help = format!(
                "{help}\nor accept it under `waive`: {{rule: {}, {place}reason: ...}}",
                rule.id
            );
            found.push(Diagnostic {
                path,
                ..Diagnostic::new(severity, rule.id, message).at(at.as_ref()).help(help)
            });
        }
        // A mapping in error has no profile, and its findings may come back.
        let is_judged = entry.source.is_none() || !design.profile.lineage.is_empty();
        found.extend(waivers.into_iter().filter(|(_, used)| !used && is_judged).map(
            |(waiver, _)| {
                let message = format!("this waiver of `{}` matches no finding", rule.id);
                Diagnostic::warning(rules::waiver_unused::RULE.id, message)
                    .at(&waiver.rule.span)
                    .help("check its `path`, or remove it")
            },
        ));
    }
    found
}

/// No setting turns a rule of the gate off.
fn unknown_levels(settings: &Settings) -> impl Iterator<Item = Diagnostic> {
    settings.rules.iter().filter_map(|(id, _)| match rules::find(id).map(|rule| rule.category) {
        Some(Category::Design) => None,
        Some(_) => Some(
            Diagnostic::error(
                "invalid-value",
                format!("`{}` is not a design rule, so it has no level", id.value),
            )
            .at(&id.span)
            .help("remove it; `waive` in a contract accepts one finding"),
        ),
        None => Some(
            Diagnostic::warning("unknown-rule", format!("there is no design rule `{}`", id.value))
                .at(&id.span)
                .suggest(
                    id,
                    RULES
                        .iter()
                        .filter(|rule| rule.category == Category::Design)
                        .map(|rule| rule.id),
                ),
        ),
    })
}
