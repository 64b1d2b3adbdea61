//! Replays the statements that create and drop tables, views and schemas.

use super::Replay;
use super::catalog::{Field, Id, RelationKind, TEMPORARY};
use super::read::actions::{Action, Actions, Change};
use super::read::constraint::Role;
use super::read::cursor::{Cursor, Fault, Outcome};
use eventpact_model::database::{Dialect, TableName};

impl Replay {
    /// `how` is what stands between `CREATE` and the kind of object. `None` if nothing is to be done.
    pub(super) fn create_relation(
        &mut self,
        cursor: &mut Cursor,
        how: Cursor,
        kind: RelationKind,
    ) -> Outcome<Option<Id>> {
        let optional = cursor.eat("IF NOT EXISTS");
        let mut name = cursor.qualified()?;
        if how.has("TEMP|TEMPORARY") {
            name.schema = Some(TEMPORARY.into());
        }
        let name = self.catalog.qualify(name);
        if let Some(holder) = self.catalog.holder(&name) {
            if how.has("OR REPLACE") && kind == RelationKind::Table {
                self.catalog.drop(holder, &self.at);
            } else if optional && self.catalog.relations[holder].kind == RelationKind::Table {
                return Ok(None);
            }
            self.subjects = vec![holder];
        }
        let shown = Some(name.to_string());
        let id = self.catalog.create(kind, name, &self.at)?;
        self.unsupported
            .iter_mut()
            .filter(|early| early.missing == shown)
            .for_each(|early| early.tables.push(id));
        self.catalog.relations[id].procedural_before = self.procedural.len();
        self.catalog.relations[id].is_unlogged = how.has("UNLOGGED");
        self.subjects = vec![id];
        Ok(Some(id))
    }

    pub(super) fn create_table(&mut self, mut cursor: Cursor, how: Cursor) -> Outcome {
        // SQLite prints its own tables among the user's.
        let own = cursor.dialect == Dialect::Sqlite
            && cursor.sees("sqlite_sequence|sqlite_stat1|sqlite_stat4");
        let kind = if own || how.has("FOREIGN|VIRTUAL") {
            RelationKind::Other
        } else {
            RelationKind::Table
        };
        let id = self.create_relation(&mut cursor, how, kind)?;
        let Some(id) = id.filter(|_| kind == RelationKind::Table) else { return Ok(()) };

        let partition_of =
            if cursor.eat("PARTITION OF") { Some(cursor.qualified()?) } else { None };
        let mut query = cursor;
        if query.find("AS|SELECT") && !query.sees("OF") {
            return self.create_from_query(id, cursor);
        }
        let elements = match cursor {
            _ if cursor.sees("OF") => {
                return Err(Fault::new("it takes its columns from a composite type"));
            }
            _ if cursor.sees("LIKE") => cursor.until(";"),
            _ if partition_of.is_some() && !cursor.sees("(") => Cursor { tokens: &[], ..cursor },
            _ => cursor.group()?,
        };
        let mut actions = Actions::default();
        let read = actions.read_elements(elements, partition_of.is_none());
        if cursor.dialect.is_mysql() {
            actions.read_collation(cursor, false)?;
        } else if cursor.dialect == Dialect::Postgres {
            self.catalog.relations[id].partitioned = cursor.has("PARTITION BY");
            merge_equal_keys(&mut actions.list);
        }
        let mut parents = Vec::from_iter(partition_of);
        if cursor.eat("INHERITS") {
            parents =
                cursor.group()?.items().map(|mut item| item.qualified()).collect::<Outcome<_>>()?;
        }
        for parent in parents {
            let parent = self.source(&parent)?;
            for field in self.catalog.relations[parent].fields.clone() {
                self.catalog.add_column(id, Field { local: false, ..field }, None)?;
            }
            self.link(parent, id, true)?;
        }
        let descending =
            actions.list.iter().any(|a| matches!(&a.change, Change::AddColumn(c) if c.descending));
        let applied = self.apply(id, actions.list, false);
        if cursor.dialect == Dialect::Sqlite {
            self.require_sqlite_key(id, cursor.has("WITHOUT ROWID|STRICT"), descending)?;
        }
        read.and(applied)
    }

    /// SQLite lets a primary key hold NULL, unless it is the row id or the table is `strict`.
    fn require_sqlite_key(&mut self, id: Id, strict: bool, descending: bool) -> Outcome {
        let key = self.catalog.primary_key(id).unwrap_or_default();
        for column in &key {
            let index = self.catalog.field(id, column)?;
            let field = &mut self.catalog.relations[id].fields[index];
            let integer = field.ty.written.spelling.eq_ignore_ascii_case("integer");
            field.not_null |= strict || (integer && key.len() == 1 && !descending);
        }
        Ok(())
    }

    /// A table whose columns another copies, along with the unsupported statements on them.
    pub(super) fn source(&mut self, name: &TableName) -> Outcome<Id> {
        let unknown = || {
            Fault::new(format!("it takes its columns from `{name}`, which is not a known table"))
        };
        let id = self
            .catalog
            .require(name)
            .ok()
            .filter(|id| self.catalog.relations[*id].kind == RelationKind::Table);
        let id = id.ok_or_else(unknown)?;
        for unread in self.unsupported.iter_mut().filter(|unread| unread.tables.contains(&id)) {
            unread.tables.extend(&self.subjects);
        }
        Ok(id)
    }

    pub(super) fn copy_table(
        &mut self,
        id: Id,
        from: &TableName,
        indexes: bool,
        generated: bool,
    ) -> Outcome {
        let from = self.source(from)?;
        self.catalog.relations[id].collation = self.catalog.relations[from].collation.clone();
        for field in self.catalog.relations[from].fields.clone() {
            let generated = field.generated.filter(|_| generated);
            let copy = Field { local: true, formula: None, generated, ..field };
            self.catalog.add_column(id, copy, None)?;
        }
        for constraint in self.catalog.relations[from].constraints.clone() {
            if indexes && constraint.is_index() {
                self.catalog.copy_constraint(id, &constraint);
            }
        }
        Ok(())
    }

    /// PostgreSQL can name the columns before the query, and MySQL can define some of them.
    fn create_from_query(&mut self, id: Id, mut cursor: Cursor) -> Outcome {
        let (mut head, mut actions, mut names) =
            (cursor.until("AS|SELECT"), Actions::default(), Vec::new());
        cursor.eat("AS");
        match head.sees("(") {
            true if head.dialect.is_mysql() => actions.read_elements(head.group()?, true)?,
            true => names = head.names()?,
            false => {}
        }
        let declared = actions.list.iter().filter_map(|action| match &action.change {
            Change::AddColumn(column) => Some(column.name.clone()),
            _ => None,
        });
        self.add_selected(id, cursor, &names, &Vec::from_iter(declared))?;
        self.apply(id, actions.list, false)
    }

    /// Dropping what is not there leaves the same tables either way.
    pub(super) fn drop_relations(
        &mut self,
        mut cursor: Cursor,
        how: Cursor,
        view: bool,
    ) -> Outcome {
        let optional = cursor.eat("IF EXISTS");
        for mut item in cursor.items() {
            let mut name = item.qualified()?;
            item.eat("CASCADE|RESTRICT");
            item.expect_end()?;
            if how.has("TEMPORARY") {
                name.schema = Some(TEMPORARY.into());
            }
            let found = self.catalog.lookup(&name, optional);
            if let Some(id) =
                found.filter(|id| (self.catalog.relations[*id].kind == RelationKind::View) == view)
            {
                self.catalog.drop(id, &self.at);
            }
        }
        Ok(())
    }

    pub(super) fn create_schema(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("IF NOT EXISTS");
        cursor.eat("AUTHORIZATION");
        let schema = cursor.name()?;
        self.catalog.schemas.insert(schema.clone());
        // PostgreSQL takes further statements as part of this one, and runs them in the new schema.
        self.catalog.search_path.insert(0, schema);
        let mut outcome = Ok(());
        while cursor.find("CREATE") {
            outcome = outcome.and(self.create(cursor.until("CREATE|GRANT")));
        }
        self.catalog.search_path.remove(0);
        outcome
    }

    pub(super) fn drop_schemas(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("IF EXISTS");
        for mut item in cursor.items() {
            let schema = item.name()?;
            self.catalog
                .in_schema(&schema)
                .into_iter()
                .for_each(|id| self.catalog.drop(id, &self.at));
            for index in self.catalog.types_in(&schema) {
                self.catalog.drop_type(index, &self.at);
            }
            self.catalog.schemas.remove(&schema);
        }
        Ok(())
    }

    pub(super) fn alter_schema(&mut self, mut cursor: Cursor) -> Outcome {
        let from = cursor.name()?;
        if cursor.eat("RENAME TO") {
            let to = cursor.name()?;
            for id in self.catalog.in_schema(&from) {
                let name = self.catalog.relations[id].name.name.clone();
                self.catalog.rename(id, TableName { schema: Some(to.clone()), name }, &self.at)?;
            }
            for index in self.catalog.types_in(&from) {
                self.catalog.types[index].name.schema = Some(to.clone());
            }
            self.catalog.schemas.remove(&from);
            self.catalog.schemas.insert(to);
        }
        Ok(())
    }
}

/// Within one `CREATE TABLE`, PostgreSQL makes one index of keys on the same columns.
fn merge_equal_keys(actions: &mut Vec<Action>) {
    actions.sort_by_key(Action::pass);
    let mut seen = std::collections::HashSet::new();
    actions.retain(|action| match &action.change {
        Change::AddConstraint(key) if key.role <= Role::Unique => {
            seen.insert(key.labels.clone()) || !key.name.is_empty() || key.role == Role::Primary
        }
        _ => true,
    });
}
