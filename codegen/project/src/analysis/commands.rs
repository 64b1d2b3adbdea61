//! The gate's part in a change where either side has a `migrate` command.
//!
//! A program can write anything, and a snapshot shows names and no data. So when the migrations, the snapshot or the
//! command differ, every contract is in doubt. When none does, nothing is started on their account.

use crate::migrate::{Commands, Freshness, Migrations, Migrator, unmatched};
use crate::{Files, Project};
use eventpact_check::mapping::{Assessment, Outcome};
use eventpact_mapping::ddl::Script;
use eventpact_mapping::ddl::trace::{Step, program, steps};
use eventpact_model::database::Dialect;
use eventpact_model::diagnostic::{Diagnostic, Diagnostics};
use eventpact_model::syntax::MigrateSettings;
use std::collections::BTreeSet;

pub(super) struct Commanded<'a> {
    dialect: Dialect,
    base: Option<Migrator<'a>>,
    branch: Option<Migrator<'a>>,
    migrations: Migrations,
    is_changed: bool,
}

/// What decides what the command does, besides its files.
fn described(settings: &MigrateSettings) -> String {
    let extensions = Vec::from_iter(settings.extensions.iter().map(|it| it.as_str())).join(" ");
    format!("{}\n{}\n{extensions}", settings.command.value, settings.folder().display())
}

impl<'a> Commanded<'a> {
    /// `None` if neither side has a command.
    pub fn between(
        old: Option<(&'a Project, &'a dyn Files)>,
        (project, files): (&'a Project, &'a dyn Files),
        found: &mut Diagnostics,
    ) -> Option<Self> {
        let dialect = project.database.as_ref()?.dialect;
        let old =
            old.filter(|(it, _)| it.database.as_ref().is_some_and(|it| it.dialect == dialect));
        let base = old.and_then(|(project, files)| Migrator::of(project, files));
        let branch = Migrator::of(project, files);
        base.or(branch)?;
        found.extend(branch.into_iter().flat_map(|it| unmatched(files, it.settings)));
        let mut patterns =
            Vec::from_iter(branch.iter().chain(&base).flat_map(|it| &it.settings.migrations));
        let mut seen = BTreeSet::new();
        patterns.retain(|it| seen.insert(it.as_str()));
        let migrations = old
            .map(|(_, base)| Migrations::between(base, files, &patterns, found))
            .unwrap_or_default();
        let is_same = base.zip(branch).is_some_and(|(old, new)| {
            old.snapshot.file.text.lines().eq(new.snapshot.file.text.lines())
                && described(old.settings) == described(new.settings)
        });
        let is_changed = !is_same || !migrations.is_empty();
        Some(Self { dialect, base, branch, migrations, is_changed })
    }

    /// `None` if the branch has no command.
    pub fn commands(&self) -> Option<Commands<'_>> {
        let &Self { dialect, base, is_changed, ref migrations, .. } = self;
        let freshness = Default::default();
        Some(Commands { dialect, base, branch: self.branch?, migrations, is_changed, freshness })
    }

    /// The outcome, where no run of the commands could settle it.
    pub fn settle(&self, assessment: &Assessment) -> Option<Outcome> {
        let [old, new] =
            assessment.mappings().filter(|_| assessment.entries()[0].is_published())?;
        if let Some(name) = &self.migrations.shared {
            let why = format!("the base has no copy of its own of {name}");
            let help = "keep the migrations in this repository, and give --against a revision or a copy of all of it";
            return Some(Outcome::not_rehearsed(why, help));
        }
        let tables = Vec::from_iter(
            old.query.relations.iter().chain(&new.query.relations).map(|it| &it.table.name),
        );
        let first_line = |script: &Script| {
            script.file.span(0..script.file.text.lines().next().unwrap_or_default().len())
        };
        let edited = self.migrations.edited.iter().find(|script| {
            let reading = program::read(script, self.dialect);
            tables.iter().any(|table| reading.names_table(table))
        });
        if let Some(script) = edited {
            let why = "this migration was edited after it was merged, so the edit may never run";
            let help = "restore that file, and put the change in a new migration";
            return Some(Outcome::not_rehearsed(why, help).at(&first_line(script)));
        }
        let script =
            self.migrations.new.iter().find(|_| self.base.is_none() || self.branch.is_none())?;
        let side = if self.base.is_none() { "base" } else { "branch" };
        let why = format!("this migration is new, and the {side} has no `migrate` command");
        let help = "add or remove `migrate` in a change of its own";
        Some(Outcome::not_rehearsed(why, help).at(&first_line(script)))
    }

    /// All that differs, for a waiver's digest. Which part concerns a contract cannot be told.
    pub fn text(&self) -> Vec<String> {
        let files = self.migrations.new.iter().chain(&self.migrations.edited);
        let mut text = Vec::from_iter(files.map(|script| script.file.text.clone()));
        if let Some((old, new)) = self.base.zip(self.branch).filter(|_| self.is_changed) {
            let [was, now] = [old, new].map(|it| {
                BTreeSet::from_iter(steps(it.snapshot, self.dialect).iter().map(Step::normalized))
            });
            text.extend(now.difference(&was).chain(was.difference(&now)).cloned());
            text.push(described(new.settings));
        }
        text
    }
}

/// The error for a snapshot that is not known to be current. `is_reported` says that a contract's finding has the cause.
pub(super) fn snapshot_error(commands: &Commands, is_reported: bool) -> Option<Diagnostic> {
    let (why, help) = match commands.freshness.get() {
        Some(Freshness::Current) => return None,
        Some(Freshness::Stale(error)) => return Some((**error).clone()),
        _ if is_reported => return None,
        Some(Freshness::Unknown { why, help }) => (&**why, &**help),
        None => super::data::NO_DATABASE,
    };
    let Migrator { snapshot, settings, .. } = commands.branch;
    let message = format!("{} may be stale, and that was not checked: {why}", snapshot.file.path);
    Some(Diagnostic::error("stale-snapshot", message).at(&settings.command.span).help(help))
}
