//! What a producer should know of the declarations in other repositories. None of it is an error: the producer cannot
//! mend another team's text.

use crate::Gate;
use eventpact_model::diagnostic::{Diagnostic, Severity, quoted};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Declaration, Provenance, Status};

/// A copy that nobody has confirmed for longer is a warning.
const MAX_AGE_DAYS: i64 = 30;

impl<'a> Gate<'a> {
    /// The contract before the change.
    fn released(self, entry: &'a Entry) -> Option<&'a Contract> {
        match self.base {
            Some(base) => base.released(&entry.contract.reference()),
            None => entry.lock.as_ref().map(|lock| lock.newest()),
        }
    }

    /// Whether a consumer of this team counts. A change that takes its access away is judged with it.
    pub(crate) fn admits(self, entry: &'a Entry, team: &str) -> bool {
        entry.contract.may_read(team) || self.released(entry).is_some_and(|it| it.may_read(team))
    }
}

pub fn advice(gate: Gate) -> Vec<Diagnostic> {
    let model = gate.model;
    let mut found = Vec::from_iter(model.copies.iter().filter_map(|it| old(it, gate.today?)));
    for declaration @ Declaration { name, usage, source, .. } in &model.declarations {
        let is_about = |contract: &Contract| usage.is_about(&contract.reference());
        let entries = Vec::from_iter(model.own().filter(|it| is_about(&it.contract)));
        let mut own = Vec::from_iter(entries.iter().flat_map(|it| about(gate, it, declaration)));
        if entries.is_empty() && !model.may_hide(&usage.contract) {
            own.extend(match model.orphans.iter().map(|it| it.newest()).find(|it| is_about(it)) {
                Some(gone) => retired(gone, declaration),
                None => {
                    let message =
                        format!("`{name}` wants `{}`, which does not exist yet", usage.target());
                    Some(pending("pending-contract", message))
                }
            });
        }
        found.extend(own.into_iter().map(|it| it.at(&source.listed)));
    }
    found
}

fn about<'a>(gate: Gate<'a>, entry: &'a Entry, declaration: &Declaration) -> Vec<Diagnostic> {
    let (Declaration { name, team, usage, .. }, contract) = (declaration, &entry.contract);
    let (reference, released) = (contract.reference(), gate.released(entry));
    if !gate.admits(entry, team) {
        let message = format!(
            "`{name}` says that it consumes `{reference}`, but its team `{team}` may not read that, so it does not count"
        );
        let help = "let the team read the contract, or ask it to drop the declaration";
        return vec![Diagnostic::warning("access-denied", message).contract(reference).help(help)];
    }
    if contract.status == Status::Retired {
        return Vec::from_iter(released.and_then(|it| retired(it, declaration)));
    }
    // A field that this very change removes has a finding of its own.
    let is_missing = |path: &&String| {
        entry.complete && !contract.has_path(path) && !released.is_some_and(|it| it.has_path(path))
    };
    let earlier = entry.lock.as_ref().map_or(&[][..], |lock| &lock.revisions);
    let missing = usage.uses.iter().flatten().filter(is_missing);
    let (removed, wanted): (Vec<_>, Vec<_>) =
        missing.partition(|path| earlier.iter().any(|it| it.has_path(path)));
    let removed = (!removed.is_empty()).then(|| {
        let message =
            format!("`{name}` uses {}, which `{reference}` no longer has", quoted(removed));
        Diagnostic::warning("unknown-field", message)
            .help("tell its team, which learns of it only when it syncs")
    });
    let wanted = (!wanted.is_empty()).then(|| {
        let message =
            format!("`{name}` wants {}, which `{reference}` does not have yet", quoted(wanted));
        pending("pending-field", message)
    });
    removed.into_iter().chain(wanted).map(|it| it.contract(&reference)).collect()
}

fn pending(rule: &'static str, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Notice, rule, message)
        .note("this is pending, and fails only the consumer")
}

fn retired(released: &Contract, declaration: &Declaration) -> Option<Diagnostic> {
    let (name, reference) = (&declaration.name, released.reference());
    (released.status == Status::Retired && declaration.usage.version.is_some()).then(|| {
        let message = format!("`{name}` still consumes `{reference}`, which is retired");
        let warning = Diagnostic::warning("retired-contract", message).contract(reference);
        warning.help("tell its team that it gets no more events")
    })
}

fn old(copy: &Provenance, today: &str) -> Option<Diagnostic> {
    (copy.age(today)? > MAX_AGE_DAYS).then(|| {
        let message = format!(
            "the copy of {} may be out of date: {}",
            copy.repository,
            copy.state(Some(today))
        );
        let warning = Diagnostic::warning("old-copy", message).at(&copy.listed);
        warning.help("run `eventpact sync`, and commit the result")
    })
}
