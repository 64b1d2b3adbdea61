//! What a producer copies of a consumer's repository: who it is, and what it reads of this producer's contracts.

use super::{Own, Summary, not_there, place, strictly};
use crate::copies::{self, Claim, Released};
use crate::files::Read;
use crate::files::git::Remote;
use crate::{Files, SETTINGS_FILE, declarations, documents, imports};
use eventpact_model::diagnostic::Diagnostics;
use eventpact_model::lock::Lock;
use eventpact_model::schema::{Pin, Usage};
use eventpact_model::syntax::{Consumed, ConsumerRepository, Settings};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

pub fn read(own: &Own, remote: &Remote, listed: &ConsumerRepository) -> Read<Claim> {
    let project = place(remote, &listed.repository);
    let missing = |what: &str, help: &str| not_there(what, remote, &project, help);
    if !remote.exists(&project.join(SETTINGS_FILE)) {
        return Err(missing(SETTINGS_FILE, "give the consumer's project as `path`"));
    }
    let settings = strictly(|found| documents::settings(remote, &project, found))?;
    let Some((settings, identity)) =
        settings.and_then(|it| it.consumer.clone().map(|who| (it, who)))
    else {
        let help =
            "its eventpact.yaml must have `consumer: {name: NAME, team: TEAM}`, and `consumes`";
        return Err(missing("`consumer`", help));
    };
    let (imported, ours) = (Imported::read(remote, &project, &settings)?, Ours::of(own));
    let usages = settings.consumes.iter().flatten().flat_map(|it| usages(it, &imported, &ours));
    let consumes = BTreeSet::from_iter(usages).into_iter().collect();
    let claim = Claim { name: identity.name.value, team: identity.team.value, consumes };
    let unknown = declarations::unknown_team(&own.declared.settings, listed, &claim);
    unknown.map_or(Ok(claim), |error| Err(error.into()))
}

/// The locks that the consumer's types are generated from.
struct Imported {
    locks: Vec<Lock>,
    /// False if it imports a path that its repository does not hold, such as a submodule's.
    is_whole: bool,
}

impl Imported {
    fn read(remote: &Remote, project: &Path, settings: &Settings) -> Read<Self> {
        let mut imported = Self { locks: Vec::new(), is_whole: true };
        for repository in &settings.git_imports {
            imported.locks.extend(copies::read::<Released>(remote, project, repository)?.1.0);
        }
        for path in &settings.imports {
            let mut found = Diagnostics::default();
            let locks = imports::locks_at(remote, &project.join(&path.value), &mut found);
            imported.is_whole &= !locks.is_empty() && found.errors() == 0;
            imported.locks.extend(locks);
        }
        Ok(imported)
    }
}

/// What tells this producer's contracts from another's. A consumer that is behind knows an earlier namespace.
struct Ours<'a> {
    namespaces: HashSet<&'a String>,
    names: HashSet<&'a String>,
}

impl<'a> Ours<'a> {
    fn of(Own { declared, locks, .. }: &'a Own) -> Self {
        let locked = locks.values().flat_map(|lock| lock.revisions.iter()).map(|it| &it.namespace);
        let names = declared.contracts.iter().map(|it| &it.name.value);
        Self {
            namespaces: locked.chain(declared.settings.namespace.as_deref()).collect(),
            names: names.chain(locks.keys().map(|it| &it.name)).collect(),
        }
    }

    fn has(&self, lock: &Lock) -> bool {
        let contract = lock.newest();
        self.namespaces.contains(&contract.namespace) && self.names.contains(&contract.name)
    }
}

/// What one key of `consumes` says about this producer. A key that cannot be placed is taken, since it may be ours.
fn usages(consumed: &Consumed, imported: &Imported, ours: &Ours) -> Vec<Usage> {
    let paths =
        consumed.uses.as_ref().map(|all| BTreeSet::from_iter(all.iter().map(|it| &it.value)));
    let usage = |version, pinned| Usage {
        contract: consumed.name.clone(),
        version,
        uses: paths.as_ref().map(|paths| paths.iter().copied().cloned().collect()),
        pinned,
    };
    let versions =
        Vec::from_iter(imported.locks.iter().filter(|it| consumed.shares_name(it.newest())));
    let named = Vec::from_iter(versions.iter().filter(|lock| consumed.names(lock.newest())));
    if !named.is_empty() {
        let pinned = |lock: &&&Lock| {
            usage(Some(lock.newest().version), Some(Pin::new(lock.revisions.len(), lock.newest())))
        };
        return named.iter().filter(|lock| ours.has(lock)).map(pinned).collect();
    }
    let may_be_ours = match &consumed.namespace {
        Some(namespace) => ours.namespaces.contains(namespace),
        None if !imported.is_whole => ours.names.contains(&consumed.name),
        None if !versions.is_empty() => versions.iter().any(|lock| ours.has(lock)),
        None => ours.names.contains(&consumed.name) || imported.locks.iter().any(|it| ours.has(it)),
    };
    Vec::from_iter(may_be_ours.then(|| usage(consumed.version, None)))
}

pub fn summary(Claim { name, team, consumes }: &Claim) -> Summary {
    let who = (format!("{name} of the team {}", team.escape_debug()), String::new());
    let mut summary = Summary::from([("the consumer".into(), who)]);
    for usage in consumes {
        let (words, exact) = summary.entry(usage.target()).or_default();
        *words += &match usage.uses.as_deref() {
            None => "every field".into(),
            Some([]) => "no field".into(),
            Some(paths) => paths.join(", "),
        };
        words.extend(usage.pinned.iter().map(|pin| format!(" of revision {}", pin.revision)));
        exact.extend(usage.pinned.iter().map(|pin| pin.digest.as_str()));
    }
    summary
}
