//! Applies a contract's waivers to its findings. A waiver that accepts none is reported.

use super::judge::Ruling;
use super::rules::{self, Category, RULES};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::schema::Contract;
use eventpact_model::syntax::Waiver;

/// Each with the revision that it has matched in. It covers no other, even if it names none.
pub struct Waivers<'a>(Vec<(&'a Waiver, Option<usize>)>);

/// No revision has this number.
const SPENT: usize = 0;

impl<'a> Waivers<'a> {
    pub fn new(waivers: &'a [Waiver]) -> Self {
        // These rules judge no revision, and keep track of their own.
        let is_elsewhere = |waiver: &Waiver| {
            rules::find(&waiver.rule).is_some_and(|rule| {
                matches!(rule.category, Category::Design | Category::Exposure | Category::Data)
            })
        };
        let own = waivers.iter().filter(|waiver| !is_elsewhere(waiver));
        Self(own.map(|waiver| (waiver, None)).collect())
    }

    /// Those that are among `earlier` cover nothing more.
    pub fn spend(&mut self, earlier: &[Waiver]) {
        for (waiver, matched) in &mut self.0 {
            if is_among(waiver, earlier) && fault(waiver).is_none() {
                *matched = Some(SPENT);
            }
        }
    }

    /// The reason, if a waiver covers this finding of that revision.
    pub fn accept(&mut self, ruling: &Ruling, revision: usize) -> Option<&'a str> {
        let covers = |waiver: &Waiver, matched: Option<usize>| {
            waiver.rule.value == ruling.rule.id
                && (ruling.verdict.path.is_none() || waiver.path == ruling.verdict.path)
                && matched.or(waiver.revision).is_none_or(|own| own == revision)
                && fault(waiver).is_none()
        };
        let (waiver, matched) =
            self.0.iter_mut().find(|(waiver, matched)| covers(waiver, *matched))?;
        *matched = Some(revision);
        Some(&waiver.reason)
    }

    pub fn waits_for(&self, revision: usize) -> bool {
        self.0.iter().any(|(waiver, matched)| {
            matched.is_none() && waiver.revision.is_none_or(|own| own == revision)
        })
    }

    /// Continues a finding's help.
    pub fn way_out(ruling: &Ruling, revision: usize, contract: &Contract) -> String {
        let category = ruling.rule.category;
        let mut text = String::new();
        if category.is_directed() || matches!(category, Category::Encoding | Category::Stream) {
            let (name, next) = (&contract.name, u64::from(contract.version) + 1);
            text += &format!(
                "\nor start the next version: leave this file as it was, and make the change in a copy, {name}.v{next}.yaml, with `version: {next}` and its own `topic`"
            );
        }
        if category.is_waivable() {
            let path = ruling
                .verdict
                .path
                .as_ref()
                .map(|path| format!("path: {path}, "))
                .unwrap_or_default();
            text += &format!(
                "\nor accept it under `waive`: {{rule: {}, {path}revision: {revision}, reason: ...}}",
                ruling.rule.id
            );
        }
        text
    }

    pub fn faults(self) -> impl Iterator<Item = Diagnostic> {
        self.0.into_iter().filter(|(_, matched)| matched.is_none()).map(|(waiver, _)| {
            let unused = || {
                Diagnostic::warning(
                    rules::waiver_unused::RULE.id,
                    format!("this waiver of `{}` has never matched a finding", waiver.rule.value),
                )
                .help("check its `path` and `revision` against the finding's help, or remove it")
            };
            fault(waiver).unwrap_or_else(unused).at(&waiver.rule.span)
        })
    }
}

/// A new `reason` makes a new waiver.
pub fn is_among(waiver: &Waiver, others: &[Waiver]) -> bool {
    others.iter().any(|other| {
        (&other.rule.value, &other.path, other.revision, &other.digest, &other.reason)
            == (&waiver.rule.value, &waiver.path, waiver.revision, &waiver.digest, &waiver.reason)
    })
}

fn fault(waiver: &Waiver) -> Option<Diagnostic> {
    let id = &waiver.rule.value;
    let invalid = |message: String| Diagnostic::error(rules::waiver_invalid::RULE.id, message);
    match rules::find(id).map(|rule| rule.category) {
        None => {
            let waivable =
                RULES.iter().filter(|rule| rule.category.is_waivable()).map(|rule| rule.id);
            Some(invalid(format!("`{id}` is not a rule that can be waived")).suggest(id, waivable))
        }
        Some(category) if !category.is_waivable() => Some(
            invalid(format!("`{id}` cannot be waived"))
                .help(format!("`eventpact explain {id}` gives the ways out")),
        ),
        Some(category) if category != Category::Policy && waiver.revision.is_none() => Some(
            invalid(format!(
                "a waiver of `{id}` needs a `revision`, so that it never covers a later change"
            ))
            .help("add the one that the finding's help shows"),
        ),
        Some(_) => None,
    }
}
