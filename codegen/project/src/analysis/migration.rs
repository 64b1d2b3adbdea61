//! What a branch does to the base's DDL, and the doubts about that which no rehearsal could settle.

use super::reordered;
use crate::Project;
use crate::migrate::{Commands, is_snapshot};
use eventpact_check::mapping::{Assessment, Outcome};
use eventpact_mapping::ddl::Script;
use eventpact_mapping::ddl::trace::{Change, Trace};
use eventpact_model::database::Database;
use eventpact_model::plan::types::converts_exactly;
use eventpact_model::plan::{ExprKind, Mapping, Routine};
use std::cell::OnceCell;

const ADD_COMMAND: &str =
    "add `database.migrate` in a change of its own, so that the migrations can be run";

pub(super) struct Migration {
    pub change: Change,
    /// `None` if there is no new migration.
    pub trace: Option<Trace>,
    /// What the base's DDL and the new migrations leave. It is worked out only for a mapping that calls a function.
    migrated: OnceCell<Option<Database>>,
}

impl Migration {
    pub fn between(base: &Project, branch: &Project, commands: Option<&Commands>) -> Self {
        if let Some(commands) = commands.filter(|it| it.base.is_some()) {
            let trace = |new| Trace::of_commands(commands.dialect, &base.scripts, None, Some(new));
            return Self::new(Change::default(), commands.new_step().map(trace));
        }
        let pair = base.database.as_ref().zip(branch.database.as_ref());
        let Some((tables, _)) = pair.filter(|(old, new)| old.dialect == new.dialect) else {
            return Self::new(Change::default(), None);
        };
        let change = Change::between(&base.scripts, tables, &branch.scripts);
        let trace = (!change.new.is_empty())
            .then(|| Trace::new(tables.dialect, &base.scripts, &change.new, None));
        Self::new(change, trace)
    }

    fn new(change: Change, trace: Option<Trace>) -> Self {
        Self { change, trace, migrated: OnceCell::new() }
    }

    /// The outcome, where it is known without a database. `None` also if nothing is in doubt.
    pub fn settle(
        &self,
        assessment: &Assessment,
        base: &Project,
        branch: &Project,
    ) -> Option<Outcome> {
        const BY_HAND: &str = "compare the events of both sources yourself";
        if let Some(why) = assessment.why_events_stop() {
            return Some(Outcome::Stopped(why));
        }
        let Some([old, new]) = assessment.mappings() else {
            let why = "only a change from one source of tables to another can be";
            return assessment.is_doubtful().then(|| Outcome::not_rehearsed(why, BY_HAND));
        };
        let relations = || old.query.relations.iter().chain(&new.query.relations);
        let mut edits = self.change.edits.iter().filter(|_| assessment.entries()[0].is_published());
        if let Some(edit) =
            edits.find(|edit| relations().any(|it| edit.touches(&it.table, &it.reads)))
        {
            let why =
                "this statement was put into a file that is already merged, so it may never run";
            return Some(
                Outcome::not_rehearsed(
                    why,
                    "restore that file, and put the statement in a new migration",
                )
                .at(&edit.at),
            );
        }
        if let Some((file, column)) = self.reordered(assessment, base) {
            let why = format!(
                "`{column}` has another place in {file}, so it may be another column under the same name"
            );
            return Some(Outcome::not_rehearsed(why, ADD_COMMAND));
        }
        let is_published = assessment.entries()[0].is_published();
        if let Some(routine) = self.unmigrated(new, base, branch).filter(|_| is_published) {
            let why = format!(
                "the function `{}` is defined otherwise than the base and the new migrations leave it",
                routine.name
            );
            return Some(Outcome::not_rehearsed(why, self.remedy()));
        }
        let (tables, now) = base
            .database
            .as_ref()
            .zip(branch.database.as_ref())
            .filter(|_| assessment.is_doubtful())?;
        if tables.dialect != now.dialect {
            return Some(Outcome::not_rehearsed("the tables move to another engine", BY_HAND));
        }
        let column = self.lacking(new, tables)?;
        let file = self.change.rewritten.as_ref().map_or("the DDL", |script| &script.name);
        Some(Outcome::not_rehearsed(
            format!(
                "{file} changes `{column}`, and no new migration says what becomes of its values"
            ),
            self.remedy(),
        ))
    }

    /// For a change that no new migration makes.
    fn remedy(&self) -> &'static str {
        let by_hand = "leave what is merged as it is, and add the change as a migration: list a folder for those after the dump in `database.ddl`";
        if self.snapshot().is_some() { ADD_COMMAND } else { by_hand }
    }

    /// A function of the mapping for which a rehearsal would run other code than the branch has.
    fn unmigrated<'m>(
        &self,
        mapping: &'m Mapping,
        base: &Project,
        branch: &Project,
    ) -> Option<&'m Routine> {
        if self.change.rewritten.is_none() && self.change.new.is_empty() {
            return None;
        }
        let replay = || {
            branch.replay(&[&base.scripts[..], &self.change.new].concat(), &mut Default::default())
        };
        mapping.query.exprs().into_iter().find_map(|expr| {
            let ExprKind::Routine(routine, _) = &expr.kind else { return None };
            routine.name.schema.as_ref()?;
            let migrated = self.migrated.get_or_init(replay).as_ref()?;
            eventpact_mapping::definitions(migrated, routine).is_none().then_some(&**routine)
        })
    }

    /// The snapshot, if it has changed and no command says how.
    fn snapshot(&self) -> Option<&Script> {
        self.change.rewritten.as_ref().filter(|script| is_snapshot(&script.file.text))
    }

    /// That snapshot's name, and a column of the mapping that has moved in it.
    fn reordered(&self, assessment: &Assessment, base: &Project) -> Option<(&str, String)> {
        let file = &self.snapshot().filter(|_| assessment.entries()[0].is_published())?.name;
        assessment.mappings()?[1].query.relations.iter().find_map(|relation| {
            let id = relation.table.id();
            let before: Vec<&str> = match &self.trace {
                Some(trace) => trace.end.0.get(&id)?.columns.iter().map(|it| &*it.name).collect(),
                None => {
                    base.database.as_ref()?.by_id(&id)?.columns.iter().map(|it| &*it.name).collect()
                }
            };
            let column = reordered::column(&before, &relation.table, &relation.reads)?;
            Some((&**file, format!("{id}.{column}")))
        })
    }

    /// A column that the mapping reads, and that the base's tables do not have after the new migrations.
    fn lacking(&self, mapping: &Mapping, base: &Database) -> Option<String> {
        self.change.rewritten.as_ref()?;
        mapping.query.relations.iter().find_map(|relation| {
            let id = relation.table.id();
            let mut read =
                relation.table.columns.iter().filter(|it| relation.reads.contains(&it.name));
            let lacking = read.find(|column| {
                let ty = match &self.trace {
                    Some(trace) => trace.end.column(&id, &column.name).map(|it| &it.ty),
                    None => base
                        .by_id(&id)
                        .and_then(|it| it.column(&column.name, true))
                        .map(|it| &it.ty),
                };
                !ty.is_some_and(|ty| converts_exactly(ty, &column.ty))
            });
            lacking.map(|column| format!("{id}.{}", column.name))
        })
    }

    /// The new scripts that have a part in this contract's change, so that an unrelated one spoils no waiver.
    pub fn text_for(&self, assessment: &Assessment, base: &Project) -> Vec<String> {
        let mut text =
            Vec::from_iter(self.change.edits.iter().map(|edit| edit.at.text().trim().to_owned()));
        text.extend(self.reordered(assessment, base).map(|(_, column)| column));
        let trace = self.trace.as_ref().filter(|it| it.commands.is_empty());
        if let Some((trace, [old, new])) = trace.zip(assessment.mappings()) {
            let tables = trace.tables_under(old, new);
            let steps = trace.new_steps();
            let involved = Vec::from_iter(
                steps
                    .iter()
                    .filter(|it| it.concerns(&tables) || it.defines_code())
                    .map(|it| it.script),
            );
            for step in steps.iter().filter(|step| involved.contains(&step.script)) {
                text.push(step.normalized());
            }
        }
        text
    }
}
