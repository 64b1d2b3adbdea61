//! What a project says that it reads of the contracts that it imports.

use crate::Project;
use eventpact_check::rules::used_field_deprecated;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, nearest, quoted};
use eventpact_model::resolve::{Declared, Entry, Model};
use eventpact_model::schema::{Contract, Status};
use eventpact_model::syntax::{Consumed, Text};
use std::collections::{HashMap, HashSet};

/// Leaves out the imports that nothing reads and whose name and version another namespace has too.
pub(crate) fn settle_clashes(declared: &Declared, entries: &mut Vec<Entry>) {
    let Some(consumes) = &declared.settings.consumes else { return };
    let mut namespaces = HashMap::<_, HashSet<_>>::new();
    let own = declared.settings.namespace.iter().flat_map(|namespace| {
        declared.contracts.iter().map(move |it| (&it.name.value, it.version, &namespace.value))
    });
    let others = entries.iter().map(|it| &it.contract);
    for (name, version, namespace) in
        own.chain(others.map(|it| (&it.name, it.version, &it.namespace)))
    {
        namespaces.entry((name.clone(), version)).or_default().insert(namespace.clone());
    }
    entries.retain(|Entry { contract, imported, .. }| {
        !imported
            || namespaces[&(contract.name.clone(), contract.version)].len() == 1
            || consumes.iter().any(|it| it.names(contract))
    });
}

/// Gives each consumed contract its declared fields. `has_imports` is false if one could not be read.
pub(crate) fn narrow(model: &mut Model, has_imports: bool, found: &mut Diagnostics) {
    let mut seen = HashMap::new();
    for consumed in model.settings.consumes.iter().flatten() {
        let (key, mut all) = (&consumed.contract, 0..model.entries.len());
        let is_named = |at: &usize| consumed.names(&model.entries[*at].contract);
        let at = match (all.find(is_named), all.find(is_named)) {
            (Some(at), None) if model.entries[at].imported => at,
            (None, _) if !has_imports => continue,
            (first, _) => {
                found.push(unresolved(model, consumed, first.is_some()).at(&key.span));
                continue;
            }
        };
        let (entry, identity) = (&mut model.entries[at], model.settings.consumer.as_ref());
        let reference = entry.contract.reference();
        if let Some(first) = seen.insert(at, &key.span) {
            let error =
                Diagnostic::error("duplicate-name", format!("`{reference}` is listed twice"));
            found.push(
                error.at(&key.span).related(first, "also here").help("make one list of the two"),
            );
        }
        found.about(reference, |found| {
            found.extend(
                standing(&entry.contract, identity.map(|it| &it.team)).map(|it| it.at(&key.span)),
            );
            let mut listed = HashSet::new();
            for path in consumed.uses.iter().flatten() {
                let fault = field(entry, path, &mut listed);
                found.extend(fault.map(|it| it.at(&path.span).path(&path.value)));
            }
        });
        entry.uses =
            consumed.uses.as_ref().map(|all| all.iter().map(|it| it.value.clone()).collect());
    }
}

/// Why the key names no single imported contract.
fn unresolved(model: &Model, consumed: &Consumed, names_any: bool) -> Diagnostic {
    let key = &consumed.contract.value;
    let versions = model.entries.iter().filter(|it| consumed.shares_name(&it.contract));
    let versions =
        Vec::from_iter(versions.filter(|it| it.imported).map(|it| it.contract.reference()));
    if names_any && versions.len() > 1 {
        return Diagnostic::error("unknown-contract", format!("`{key}` has several versions"))
            .help(format!("write one of {}", quoted(versions)));
    }
    if names_any {
        return Diagnostic::error(
            "invalid-value",
            format!("`{key}` is this project's own contract"),
        )
        .help(
            "`consumes` is for imported ones; list the reader under that contract's `consumers`",
        );
    }
    let names = model.entries.iter().filter(|it| it.imported).map(|it| it.contract.name.as_str());
    let error =
        Diagnostic::error("pending-contract", format!("`{key}` is pending: no import has it yet"));
    let error = match nearest(&consumed.name, &Vec::from_iter(names)) {
        _ if !versions.is_empty() => error.note(format!("there is {}", quoted(versions))),
        Some(name) if name == consumed.name => {
            error.note(format!("`{name}` is in another namespace"))
        }
        Some(name) => error.note(format!("did you mean `{name}`?")),
        None => error,
    };
    error.help(WAIT)
}

const WAIT: &str =
    "once its producer has locked and merged it, run `eventpact sync` or update the imported files";

/// What stands against reading the contract at all.
fn standing(contract: &Contract, team: Option<&Text>) -> Option<Diagnostic> {
    let (reference, owner) = (contract.reference(), &contract.owner);
    match (contract.status, &contract.sunset, team) {
        (Status::Retired, ..) => Some(
            Diagnostic::error(
                "retired-contract",
                format!("`{reference}` is retired, and gets no more events"),
            )
            .help("consume the version that took its place"),
        ),
        (.., Some(team)) if !contract.may_read(team) => Some(
            Diagnostic::warning(
                "access-denied",
                format!("the team `{}` may not read `{reference}`", team.value),
            )
            .help(format!(
                "ask `{owner}` for access; until then its gate does not count this consumer"
            )),
        ),
        (Status::Deprecated, Some(sunset), _) => Some(
            Diagnostic::warning(
                "deprecated-contract",
                format!("`{reference}` is deprecated, with its sunset on {sunset}"),
            )
            .help("move to the version that takes its place"),
        ),
        _ => None,
    }
}

/// What stands against one path. `listed` has the earlier ones, by their present names.
fn field(entry: &Entry, path: &str, listed: &mut HashSet<String>) -> Option<Diagnostic> {
    let contract = &entry.contract;
    let Some(steps) = contract.follow(path) else { return Some(missing(entry, path)) };
    let name = Vec::from_iter(steps.iter().map(|(_, member, _)| *member)).join(".");
    if !listed.insert(name.clone()) {
        let warning = Diagnostic::warning("redundant-use", format!("`{name}` is listed twice"));
        return Some(warning.help("remove this one"));
    }
    if name != path {
        let message = format!("`{path}` was renamed, and its types call it `{name}`");
        return Some(Diagnostic::warning("redundant-use", message).help(format!("write `{name}`")));
    }
    let advice = steps.iter().find_map(|(holder, member, _)| {
        contract.types[*holder].field(member)?.deprecated.as_deref()
    })?;
    let warning =
        Diagnostic::warning(used_field_deprecated::RULE.id, format!("`{path}` is deprecated"));
    let warning =
        warning.help("stop reading it and drop it here, so that its producer can remove it");
    Some(if advice.is_empty() { warning } else { warning.note(advice) })
}

fn missing(Entry { contract, lock, .. }: &Entry, path: &str) -> Diagnostic {
    let reference = contract.reference();
    let last = lock.iter().find_map(|it| it.revisions.iter().rposition(|it| it.has_path(path)));
    if let Some(last) = last {
        let message = format!("`{path}` was removed from `{reference}` in revision {}", last + 2);
        return Diagnostic::error("unknown-field", message)
            .help("stop reading it, and drop it here");
    }
    let error = Diagnostic::error(
        "pending-field",
        format!("`{path}` is pending: `{reference}` does not have it yet"),
    );
    let (holder, name) = match path.rsplit_once('.') {
        Some((holder, name)) => (contract.follow(holder).and_then(|it| it.last()?.2.named()), name),
        None => (Some(contract.record.as_str()), path),
    };
    let members =
        holder.into_iter().flat_map(|it| contract.types[it].members()).map(|(name, _)| name);
    match nearest(name, &Vec::from_iter(members)) {
        Some(nearest) => error.note(format!("did you mean `{nearest}`?")).help(WAIT),
        None => error.help(WAIT),
    }
}

/// Whether an imported contract gets types. Code that could read an undeclared one would make the declaration false.
pub(crate) fn wants(model: &Model, entry: &Entry) -> bool {
    model
        .settings
        .consumes
        .as_ref()
        .is_none_or(|all| all.iter().any(|it| it.names(&entry.contract)))
}

/// Producers go by a consumer's word, so neither the `chosen` types nor its joiners may read more than it declares.
pub(crate) fn undeclared(project: &Project, chosen: &[&Entry]) -> Vec<Diagnostic> {
    let model = &project.model;
    let Some(identity) = &model.settings.consumer else { return Vec::new() };
    let error = |reader: &str, what: String| {
        let message = format!("{reader} reads {what}, which `consumes` does not list");
        let error = Diagnostic::error("undeclared-use", message).at(&identity.name.span);
        error.help("add it there, so that its producer keeps it")
    };
    let unlisted = chosen.iter().filter(|it| it.imported && !wants(model, it));
    let found =
        unlisted.map(|it| error("the build script", format!("`{}`", it.contract.reference())));
    #[cfg(feature = "sql")]
    let found = found.chain(project.plan.enrichments.iter().flat_map(|enrichment| {
        let exprs = enrichment.query.exprs().into_iter().chain(&enrichment.time);
        exprs.flat_map(|it| it.columns()).filter_map(move |column| {
            let input =
                model.get(&enrichment.inputs[column.relation.0]).filter(|it| it.imported)?;
            let (path, reference) = (&column.column, input.contract.reference());
            let covers = |used: &String| format!("{path}.").starts_with(&format!("{used}."));
            let is_listed =
                wants(model, input) && input.uses.as_ref().is_none_or(|it| it.iter().any(covers));
            let reader = format!("the source of `{}`", enrichment.contract);
            (!is_listed).then(|| error(&reader, format!("`{path}` of `{reference}`")))
        })
    }));
    found.collect()
}
