//! Replays `ALTER TABLE`, `RENAME TABLE` and the statements on indexes.

use super::Replay;
use super::catalog::{Field, Id, RelationKind};
use super::read::actions::{Action, Actions, Change, Which};
use super::read::constraint::{Constraint, Role};
use super::read::cursor::{Cursor, Fault, FaultKind, Outcome};
use eventpact_model::database::{Dialect, TableName};

impl Replay {
    pub(super) fn alter_table(&mut self, mut cursor: Cursor) -> Outcome {
        if cursor.sees("ALL IN TABLESPACE") {
            return Ok(());
        }
        let optional = cursor.eat("IF EXISTS");
        let only = cursor.dialect == Dialect::Postgres && cursor.eat("ONLY");
        let name = cursor.qualified()?;
        cursor.eat("*|NOWAIT");
        let mut actions = Actions::default();
        let read = actions.read_alterations(cursor);
        let Some(id) = self.catalog.lookup(&name, optional) else {
            // `pg_dump --clean` starts by dropping constraints, and sequences answer to `ALTER TABLE`.
            let drops =
                actions.list.iter().all(|a| matches!(a.change, Change::DropConstraint { .. }));
            if let [Action { change: Change::Rename(to), .. }] = &actions.list[..]
                && (self.rename_index(&name, &to.name) || name.name.ends_with("_seq"))
            {
                return Ok(());
            }
            return if optional || (drops && read.is_ok()) {
                Ok(())
            } else {
                Err(Fault::missing("table", name))
            };
        };
        if self.catalog.relations[id].kind != RelationKind::Table {
            for (view, action) in self.views.get_mut(&id).into_iter().zip(&actions.list) {
                if let Change::RenameColumn { from, to } = &action.change {
                    view.renames.push((from.clone(), to.clone()));
                }
            }
            actions
                .list
                .retain(|action| matches!(action.change, Change::Rename(_) | Change::SetSchema(_)));
            return self.apply(id, actions.list, only);
        }
        self.subjects = self.catalog.family(id);
        let applied = self.apply(id, actions.list, only);
        read.and(applied)
    }

    /// Carries on after a fault, so that the table is as near to the truth as it can be.
    pub(super) fn apply(&mut self, id: Id, mut actions: Vec<Action>, only: bool) -> Outcome {
        actions.sort_by_key(Action::pass);
        let mut faults = Vec::new();
        // An `ADD COLUMN IF NOT EXISTS` that finds its column adds none of its constraints.
        let mut skipped: Vec<Option<String>> = Vec::new();
        let mut actions = actions.into_iter().peekable();
        while let Some(action) = actions.next() {
            let optional = action.optional;
            let mut column = None;
            let outcome = match action.change {
                Change::AddConstraint(key)
                    if optional && key.parts.iter().any(|c| skipped.contains(c)) =>
                {
                    Ok(())
                }
                // Had that code not dropped the old one, this statement would fail.
                Change::AddConstraint(key) if !optional && self.code_ran_since(id) => {
                    while let Some(old) = self.catalog.rival(id, &key) {
                        self.catalog.relations[id].constraints.remove(old);
                    }
                    self.change(id, Change::AddConstraint(key), only)
                }
                Change::RenameColumn { .. } => {
                    let mut renames = vec![action];
                    renames.extend(std::iter::from_fn(|| {
                        actions.next_if(|a| matches!(a.change, Change::RenameColumn { .. }))
                    }));
                    self.rename_columns(id, &renames)
                }
                change => {
                    if let Change::AddColumn(definition) = &change {
                        column = Some(definition.name.clone());
                    }
                    self.change(id, change, only)
                }
            };
            match outcome {
                Err(fault) if optional && fault.kind != FaultKind::Unreadable => {
                    skipped.extend(column.map(Some))
                }
                other => faults.extend(other.err()),
            }
        }
        faults.into_iter().min_by_key(|fault| fault.kind == FaultKind::Missing).map_or(Ok(()), Err)
    }

    fn rename_columns(&mut self, id: Id, actions: &[Action]) -> Outcome {
        let mut outcome = Ok(());
        for member in self.catalog.family(id) {
            let mut renames = Vec::new();
            for action in actions {
                let Change::RenameColumn { from, to } = &action.change else { continue };
                match self.catalog.field(member, from) {
                    Ok(index) => renames.push((index, to)),
                    // MariaDB can add a column and modify it in one statement.
                    Err(_) if action.optional || from == to => {}
                    Err(missing) => outcome = Err(missing),
                }
            }
            self.catalog.rename_columns(member, &renames, &self.at)?;
        }
        outcome
    }

    fn change(&mut self, id: Id, change: Change, only: bool) -> Outcome {
        let (catalog, at) = (&mut self.catalog, &self.at);
        let family = if only { vec![id] } else { catalog.family(id) };
        match change {
            Change::DropConstraint { name, which } => catalog.drop_constraint(id, &name, which, at),
            Change::DropColumn(name) => catalog.drop_column(id, &name, only, at),
            Change::AddColumn(column) => {
                let field = catalog.define(id, &column, at.file().span(column.at.clone()));
                family.into_iter().try_for_each(|member| {
                    let field = Field { local: member == id, ..field.clone() };
                    catalog.add_column(member, field, column.position.as_ref())
                })
            }
            Change::Redefine(column) => {
                let field = catalog.define(id, &column, at.file().span(column.at.clone()));
                catalog.redefine_column(id, field, column.position.as_ref())
            }
            Change::SetType { column, ty, collation } => {
                let ty = catalog.resolve(ty, collation);
                family.into_iter().try_for_each(|member| {
                    let index = catalog.field(member, &column)?;
                    let field = &mut catalog.relations[member].fields[index];
                    (field.ty, field.origin) = (ty.clone(), at.clone());
                    Ok(())
                })
            }
            Change::SetExpression { column, sql } => family.into_iter().try_for_each(|member| {
                let index = catalog.field(member, &column)?;
                if let Some(formula) = &mut catalog.relations[member].fields[index].formula {
                    (formula.sql, formula.renames) = (at.file().span(sql.clone()), Vec::new());
                }
                Ok(())
            }),
            Change::DropExpression(column) => family.into_iter().try_for_each(|member| {
                let index = catalog.field(member, &column)?;
                let field = &mut catalog.relations[member].fields[index];
                // A virtual column cannot lose its expression.
                field.generated.take_if(|_| field.formula.is_none());
                Ok(())
            }),
            Change::SetNullable { column, nullable } => family
                .into_iter()
                .try_for_each(|id| catalog.set_nullable(id, &column, nullable, at)),
            Change::Collate { collation, convert } => {
                let table = &mut catalog.relations[id];
                table.collation = Some(collation);
                for field in table.fields.iter_mut().filter(|_| convert) {
                    field.ty.collation.clone_from(&table.collation);
                }
                Ok(())
            }
            Change::AddConstraint(new) => catalog.add_constraint(id, new, only, at),
            Change::Validate(name) => {
                let Ok(index) = catalog.constraint(id, &name, Which::Any) else { return Ok(()) };
                let constraint = &catalog.relations[id].constraints[index];
                let column =
                    constraint.columns().pop().filter(|_| constraint.role == Role::NotNull);
                let Some(column) = column else { return Ok(()) };
                self.change(id, Change::SetNullable { column, nullable: false }, only)
            }
            Change::RenameConstraint { from, to } => catalog.rename_constraint(id, &from, &to),
            Change::Like { table, indexes, generated } => {
                self.copy_table(id, &table, indexes, generated)
            }
            Change::SetIdentity { identity, index } => {
                catalog.set_identity(id, identity, index.as_deref());
                Ok(())
            }
            Change::SetLogged(is_logged) => {
                catalog.relations[id].is_unlogged = !is_logged;
                Ok(())
            }
            Change::Inherit { parent, attach } => {
                self.link(self.catalog.require(&parent)?, id, attach)
            }
            Change::Partition { child, attach } => {
                self.link(id, self.catalog.require(&child)?, attach)
            }
            Change::Rename(to) => self.rename_table(id, to),
            Change::SetSchema(schema) => {
                let name = catalog.relations[id].name.name.clone();
                catalog.rename(id, TableName { schema: Some(schema), name }, at)
            }
            // `apply` runs these together.
            Change::RenameColumn { .. } => Ok(()),
        }
    }

    /// Makes `child` a partition or an heir of `parent`, or a table of its own again.
    pub(super) fn link(&mut self, parent: Id, child: Id, attach: bool) -> Outcome {
        let catalog = &mut self.catalog;
        if attach && catalog.family(child).contains(&parent) {
            return Err(Fault::new("a table cannot inherit from itself"));
        }
        catalog.relations[parent].children.retain(|id| *id != child);
        catalog.relations[child].parents.retain(|id| *id != parent);
        if attach {
            catalog.relations[parent].children.push(child);
            catalog.relations[child].parents.push(parent);
        }
        let partitioned = catalog.relations[parent].partitioned;
        if partitioned || catalog.relations[child].parents.is_empty() {
            catalog.relations[child].fields.iter_mut().for_each(|field| field.local = !attach);
        }
        if attach && partitioned {
            for constraint in catalog.relations[parent].constraints.clone() {
                catalog
                    .family(child)
                    .into_iter()
                    .for_each(|id| catalog.copy_constraint(id, &constraint));
            }
        }
        Ok(())
    }

    fn rename_table(&mut self, id: Id, to: TableName) -> Outcome {
        let from = self.catalog.relations[id].name.clone();
        let mysql = self.catalog.dialect.is_mysql();
        let current =
            self.catalog.search_path.first().filter(|_| mysql && from.schema.is_some()).cloned();
        let schema = to.schema.or(current).or(from.schema);
        self.catalog.rename(id, TableName { schema, name: to.name }, &self.at)?;
        if mysql {
            self.catalog.rename_generated_keys(id, &from.name);
        }
        Ok(())
    }

    /// MySQL's `RENAME TABLE a TO b, c TO a`.
    pub(super) fn rename_tables(&mut self, mut cursor: Cursor) -> Outcome {
        let optional = cursor.eat("IF EXISTS");
        for mut item in cursor.items() {
            let from = item.qualified()?;
            item.expect("TO")?;
            match self.catalog.require(&from) {
                Err(_) if optional => {}
                found => self.rename_table(found?, item.qualified()?)?,
            }
        }
        Ok(())
    }

    /// `kind` is what stands between `CREATE` and `INDEX`.
    pub(super) fn create_index(&mut self, mut cursor: Cursor, kind: Cursor) -> Outcome {
        cursor.eat("CONCURRENTLY");
        let optional = cursor.eat("IF NOT EXISTS");
        let name = if cursor.sees("ON") { String::new() } else { cursor.qualified()?.name };
        cursor.until("ON");
        cursor.expect("ON")?;
        let only = cursor.dialect == Dialect::Postgres && cursor.eat("ONLY");
        let id = self.catalog.require(&cursor.qualified()?)?;
        if self.catalog.relations[id].kind != RelationKind::Table {
            return Ok(());
        }
        self.subjects = vec![id];
        if cursor.eat("USING") {
            cursor.name()?;
        }
        let role = if kind.has("UNIQUE") { Role::Unique } else { Role::Index };
        let mut index = Constraint::new(role, name, Vec::new());
        index.standalone = true;
        index.partial = kind.has("FULLTEXT|SPATIAL|VECTOR");
        index.read_parts(&mut cursor)?;
        if kind.has("OR REPLACE")
            && let Ok(old) = self.catalog.constraint(id, &index.name, Which::Index)
        {
            self.catalog.remove_constraint(id, old);
        }
        let schema = self.catalog.relations[id].name.schema.clone();
        let full = TableName { schema, name: index.name.clone() };
        if optional && !cursor.dialect.is_mysql() && self.catalog.find_index(&full, true).is_some()
        {
            return Ok(());
        }
        self.apply(id, vec![Action { change: Change::AddConstraint(index), optional }], only)
    }

    pub(super) fn drop_index(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("CONCURRENTLY");
        let optional = cursor.eat("IF EXISTS");
        if cursor.dialect.is_mysql() {
            let change = Change::DropConstraint { name: cursor.name()?, which: Which::Index };
            cursor.expect("ON")?;
            let id = self.catalog.require(&cursor.qualified()?)?;
            self.subjects = vec![id];
            return self.apply(id, vec![Action { change, optional }], false);
        }
        for mut item in cursor.items() {
            // One that is not found may be a materialized view's, or be dropped ahead of a dump.
            if let Some((id, index)) = self.catalog.find_index(&item.qualified()?, optional) {
                self.catalog.remove_constraint(id, index);
            }
        }
        Ok(())
    }

    pub(super) fn alter_index(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("IF EXISTS");
        let name = cursor.qualified()?;
        if cursor.eat("RENAME TO") {
            self.rename_index(&name, &cursor.name()?);
        }
        Ok(())
    }

    fn rename_index(&mut self, name: &TableName, to: &str) -> bool {
        let Some((id, index)) = self.catalog.find_index(name, true) else { return false };
        self.catalog.relations[id].constraints[index].name = to.into();
        true
    }
}
