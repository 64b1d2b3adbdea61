//! What the merge gate checks besides the compatibility of contracts.

use super::history::History;
use crate::Project;
use eventpact_check as check;
use eventpact_check::design::{self, estimate};
use eventpact_check::rules;
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_sql::outbox::DrainedOutbox;

/// Stale locks, personal data that gets further, and design advice.
pub fn findings(project: &Project, history: &History, found: &mut Diagnostics) {
    let Project { model, plan, database, .. } = project;
    let locks =
        check::locks::for_check(model, &history.own, history.released(), history.is_damaged);
    found.extend(locks.into_iter().map(|it| with_commit(it, history.commit.as_deref())));
    let before = history.base.as_ref().map(|base| (&base.model, &base.plan));
    found.extend(check::exposure::findings((model, plan), before));
    found.extend(harmful_migrations(project, history).into_iter().flatten());
    if let Some(base) = &history.base {
        super::identity::judge(base, project, found);
    }
    let statistics = estimate::declared(&model.settings, database.as_ref());
    found.extend(design::findings(model, |entry| estimate::profile(entry, plan, &statistics)));
}

/// PostgreSQL's triggers live beside any migration.
fn harmful_migrations(project: &Project, history: &History) -> Option<Vec<Diagnostic>> {
    let Project { model, plan, database, .. } = history.base.as_ref()?;
    let settings = model.settings.database.as_ref().filter(|it| it.dialect != Dialect::Postgres)?;
    let (before, after) = (database.as_ref()?, project.database.as_ref()?);
    let named = DrainedOutbox::new(model, settings).named_by_triggers(before, plan);
    (before.dialect == after.dialect)
        .then(|| check::migration::findings((before, plan), &named, after))
}

/// With no `--against`, the user has named no base and must be told what it is.
fn with_commit(finding: Diagnostic, commit: Option<&str>) -> Diagnostic {
    match commit.filter(|_| finding.rule == rules::lock_rewritten::RULE.id) {
        Some(commit) => finding.note(format!(
            "the base is the lock in {commit}; for BASE, name the branch that you merge into, or else {commit}"
        )),
        None => finding,
    }
}
