//! The consumers that declare themselves in other repositories, and the revisions that they are pinned to.
//!
//! No lock holds them. The base's copies stand in for that, so a branch can drop them no more than any other consumer.

use super::History;
use crate::Gate;
use crate::consumers::{self, Consumers};
use crate::diff::{Difference, What};
use crate::judge::{self, Directions, Finding, Ruling};
use crate::rules::{Affects, Verdict, consumer_behind, used_field_removed};
use eventpact_model::diagnostic::{Diagnostic, Severity, quoted};
use eventpact_model::format::Wire;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Declaration, Pin, Shape};
use indexmap::IndexMap;

pub struct Declared<'a> {
    pub declaration: &'a Declaration,
    /// The branch's copy no longer says this.
    is_only_in_base: bool,
}

/// Those whose team may read the contract, before the change or after it. Also returns whether they differ from the base's.
pub fn of<'a>(gate: Gate<'a>, entry: &'a Entry) -> (Vec<Declared<'a>>, bool) {
    let own = gate.model.declared_on(&entry.contract);
    let base = gate.base.and_then(|base| base.model).map(|it| it.declared_on(&entry.contract));
    let is_among = |all: &[&Declaration], it: &Declaration| {
        all.iter().any(|other| {
            (&other.name, &other.team, &other.usage) == (&it.name, &it.team, &it.usage)
        })
    };
    let dropped = Vec::from_iter(base.iter().flatten().copied().filter(|it| !is_among(&own, it)));
    let differ =
        !dropped.is_empty() || base.is_some_and(|base| own.iter().any(|it| !is_among(&base, it)));
    let all = own.into_iter().map(|it| (it, false)).chain(dropped.into_iter().map(|it| (it, true)));
    let allowed = all.filter(|(it, _)| gate.admits(entry, &it.team));
    let declared = |(declaration, is_only_in_base)| Declared { declaration, is_only_in_base };
    (allowed.map(declared).collect(), differ)
}

impl<'a> History<'a> {
    /// The latest revision that has the pinned messages.
    fn pinned(&self, pin: &Pin) -> Option<usize> {
        let mut all = (0..self.revisions.len()).rev();
        all.find(|index| self.digest(*index) == pin.digest)
    }

    fn digest(&self, index: usize) -> &str {
        let revision = &self.revisions[index];
        revision.digest.get_or_init(|| revision.contract.digest(&self.prepared(index).0))
    }

    /// What the types of that consumer, generated from `pin`, make of the events of `new`.
    fn harm(&self, declaration: &Declaration, pin: usize, new: usize) -> Vec<Ruling> {
        let (before, after) = (self.revisions[pin].contract, self.revisions[new].contract);
        if pin >= new || (before.format, before.envelope) != (after.format, after.envelope) {
            return Vec::new();
        }
        let (whole, uses) = (&self.prepared(pin).0, declaration.usage.uses.as_ref());
        let narrowed = uses.and_then(|paths| whole.narrowed(before, paths));
        let mut found = self.differences(pin, new, pin + 1 == new).to_vec();
        found.retain(|found| narrowed.as_ref().is_none_or(|wire| is_read(wire, found)));
        let forward = Directions { backward: false, forward: true };
        let mut rulings = judge::differences(&found, forward, false);
        // The consumer may know a field by a name that the base has long lost.
        rulings.extend(found.iter().filter(|it| it.what == What::FieldRemoved).map(removal));
        rulings
    }

    /// What the revision `new` does to pinned consumers, besides what is `known`. Each comes with the pinned revision.
    pub(super) fn left_behind(
        &self,
        new: usize,
        consumers: &Consumers,
        known: &[(usize, Ruling)],
    ) -> Vec<(usize, Ruling)> {
        let mut harmed = IndexMap::<_, (usize, Ruling, Vec<String>)>::new();
        for Declared { declaration, .. } in &self.declared {
            let Some(pin) = declaration.usage.pinned.as_ref().and_then(|it| self.pinned(it)) else {
                continue;
            };
            let earlier = self.harm(declaration, pin, new - 1);
            for ruling in self.harm(declaration, pin, new) {
                let is_same = |other: &Ruling| {
                    other.verdict.path == ruling.verdict.path
                        && [ruling.rule.id, used_field_removed::RULE.id].contains(&other.rule.id)
                };
                if !known.iter().map(|(_, it)| it).chain(&earlier).any(is_same) {
                    let path = ruling.verdict.path.clone();
                    let (.., names) = harmed.entry(path).or_insert((pin, ruling, Vec::new()));
                    let name = declaration.name_among(consumers);
                    names.extend((!names.contains(&name)).then_some(name));
                }
            }
        }
        let behind = |(pin, ruling, names)| (pin, self.behind(pin, ruling, names));
        harmed.into_values().map(behind).collect()
    }

    fn behind(&self, pin: usize, ruling: Ruling, names: Vec<String>) -> Ruling {
        let Ruling { verdict, example, .. } = ruling;
        let (who, revision) = (quoted(&names), self.revisions[pin].name());
        let verdict = Verdict {
            message: format!("{revision} is still used by {who}, and since then {}", verdict.message),
            help: "have the consumer run `eventpact sync` and deploy, then merge a sync of your own first".into(),
            affects: Affects::Named(names),
            ..verdict
        };
        Ruling { rule: &consumer_behind::RULE, verdict, example }
    }

    /// Pins that cannot be judged, and harm that was released before the consumer was known.
    pub(super) fn pin_warnings(&self, released: usize) -> Vec<Finding<'a>> {
        let mut warnings = Vec::new();
        for Declared { declaration, .. } in self.declared.iter().filter(|it| !it.is_only_in_base) {
            let Declaration { name, usage, source, .. } = declaration;
            let Some(pin) = &usage.pinned else { continue };
            let Some(index) = self.pinned(pin) else {
                let message = format!(
                    "`{name}` is built on a revision {} of `{}` that this lock does not have, so only its fields are judged",
                    pin.revision,
                    usage.target()
                );
                let help = "merge the branch that has that revision, or have the consumer sync with one that is released";
                let warning = Diagnostic::warning("unknown-revision", message);
                warnings.push(warning.at(&source.listed).help(help));
                continue;
            };
            let mut harm = self.harm(declaration, index, released.saturating_sub(1));
            // A listed field that is gone has a warning of its own.
            harm.retain(|it| usage.uses.is_none() || it.rule.id != used_field_removed::RULE.id);
            for ruling in harm {
                let found = self.behind(index, ruling, vec![name.clone()]).into_finding();
                let warning = Diagnostic { severity: Severity::Warning, ..found.diagnostic };
                let help =
                    "this is released already: have the consumer run `eventpact sync` and deploy";
                warnings.push(warning.at(&source.listed).help(help));
            }
        }
        warnings.into_iter().map(Finding::from).collect()
    }

    /// Where the word of each consumer that a finding reaches comes from, and how old it is.
    pub(super) fn sources(
        &self,
        affects: &Affects,
        contract: &Contract,
        consumers: &Consumers,
    ) -> Vec<String> {
        let is_reached = |it: &&Declared| match affects {
            Affects::Everyone => true,
            Affects::Named(names) => names.contains(&it.declaration.name_among(consumers)),
            Affects::Users(subject) => {
                consumers::covered(contract, it.declaration.usage.uses.as_deref(), subject)
            }
        };
        // The branch's own come first, and one of those makes the base's word on that consumer no news.
        let mut notes = IndexMap::new();
        for Declared { declaration, is_only_in_base } in self.declared.iter().filter(is_reached) {
            let Declaration { name, source, .. } = declaration;
            let (repository, state) = (&source.repository, source.state(self.gate.today));
            notes.entry((name, repository)).or_insert_with(|| match is_only_in_base {
                false => format!("`{name}` is declared in {repository} ({state})"),
                true => format!(
                    "`{name}` is declared in the base's copy of {repository} ({state}); a sync or a removal counts once it is merged by itself"
                ),
            });
        }
        notes.into_values().collect()
    }
}

fn removal(found: &Difference) -> Ruling {
    let verdict = Verdict {
        message: format!("{} was removed", found.name()),
        help: String::new(),
        path: Some(found.path.clone()),
        at: found.origin.0.clone(),
        affects: Affects::Users(found.subject.clone()),
    };
    Ruling { rule: &used_field_removed::RULE, verdict, example: None }
}

/// Whether types that are narrowed to `wire` meet this difference. They have every symbol and branch.
fn is_read(wire: &Wire, Difference { subject: (holder, member), .. }: &Difference) -> bool {
    wire.types.get(holder).is_some_and(|ty| match (&ty.shape, member) {
        (Shape::Record { .. }, Some(member)) => ty.field(member).is_some(),
        _ => true,
    })
}
