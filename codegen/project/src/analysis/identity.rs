//! Gives the gate the states through which a change takes the tables of the base's `log` contracts.

use crate::Project;
use eventpact_check::identity;
use eventpact_check::rules::replica_identity::RULE;
use eventpact_mapping::ddl::moments;
use eventpact_mapping::ddl::trace::Change;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};

pub fn judge(base: &Project, branch: &Project, found: &mut Diagnostics) {
    let installed =
        base.plan.logged(|it| base.model.get(&it.contract).is_some_and(|it| it.is_published()));
    let pair = base.database.as_ref().zip(branch.database.as_ref());
    let Some((before, after)) =
        pair.filter(|(old, new)| old.dialect == new.dialect && !installed.is_empty())
    else {
        return;
    };
    let mapped = identity::mapped(&installed);
    let change = Change::between(&base.scripts, before, &branch.scripts);
    let mut errors = Vec::new();
    if !change.new.is_empty() {
        errors = identity::findings(&installed, &moments(&base.scripts, &change.new, &mapped));
    }
    if change.rewritten.is_some() {
        let dumped = identity::findings(&installed, &identity::between(before, after, &mapped));
        let note = "a dump does not show the order of its changes, so change the identity in a merge of its own";
        errors.extend(dumped.into_iter().map(|error| error.note(note)));
    }
    for error in errors {
        // The branch's own mappings may have objected to the table, and one statement can reach many partitions.
        let place = |it: &Diagnostic| it.at.as_ref().map(|at| (at.path().to_owned(), at.range()));
        let is_same = |it: &Diagnostic| it.path == error.path || place(it) == place(&error);
        if !found.iter().any(|it| it.rule == RULE.id && is_same(it)) {
            found.push(error);
        }
    }
}
