//! Adds, changes, moves and drops the columns of one table.

use super::catalog::{Catalog, Field, Id};
use super::read::column::{ColumnPosition, Definition};
use super::read::constraint::Role;
use super::read::cursor::{Fault, Outcome};
use eventpact_model::database::Formula;
use eventpact_model::database::{Conflict, Former, Piece};
use eventpact_model::diagnostic::Span;

/// No engine allows more.
const MOST_COLUMNS: usize = 4096;

impl Catalog {
    pub fn define(&self, id: Id, column: &Definition, origin: Span) -> Field {
        let collation = column.collation.clone().or_else(|| self.relations[id].collation.clone());
        let ty = self.resolve(column.ty.clone(), collation);
        Field {
            generated: column.generated.clone(),
            formula: column
                .formula
                .clone()
                .map(|sql| Formula { sql: origin.file().span(sql), renames: Vec::new() }),
            follows_updates: column.follows_updates,
            not_null: column.not_null,
            ..Field::of(column.name.clone(), ty, origin)
        }
    }

    /// A column that is both inherited and declared is one column.
    pub fn add_column(
        &mut self,
        id: Id,
        field: Field,
        position: Option<&ColumnPosition>,
    ) -> Outcome {
        if let Ok(index) = self.field(id, &field.name) {
            let own = &mut self.relations[id].fields[index];
            if own.local && field.local {
                return Err(Fault::exists("column", &field.name));
            }
            own.not_null |= field.not_null;
            own.local |= field.local;
            self.name_not_null(id, index);
            return Ok(());
        }
        let last = self.relations[id].fields.len();
        if last == MOST_COLUMNS {
            return Err(Fault::new(format!("it has more than {MOST_COLUMNS} columns")));
        }
        self.columns += 1;
        self.relations[id].fields.push(Field { id: self.columns, born: self.step, ..field });
        self.name_not_null(id, last);
        self.move_column(id, last, position)
    }

    fn move_column(&mut self, id: Id, from: usize, position: Option<&ColumnPosition>) -> Outcome {
        let to = match position {
            None => return Ok(()),
            Some(ColumnPosition::First) => 0,
            Some(ColumnPosition::After(other)) => {
                self.field(id, other).map(|at| at + usize::from(at < from))?
            }
        };
        let field = self.relations[id].fields.remove(from);
        self.relations[id].fields.insert(to, field);
        Ok(())
    }

    /// MySQL's `MODIFY` forgets whatever it does not repeat.
    pub fn redefine_column(
        &mut self,
        id: Id,
        mut field: Field,
        position: Option<&ColumnPosition>,
    ) -> Outcome {
        let index = self.field(id, &field.name)?;
        let table = &mut self.relations[id];
        let primary = table.constraints.iter().find(|key| key.role == Role::Primary);
        field.not_null |= primary.is_some_and(|key| key.columns().contains(&field.name));
        (field.id, field.born) = (table.fields[index].id, table.fields[index].born);
        table.fields[index] = field;
        self.move_column(id, index, position)
    }

    pub fn set_nullable(&mut self, id: Id, column: &str, nullable: bool, at: &Span) -> Outcome {
        let index = self.field(id, column)?;
        let field = &mut self.relations[id].fields[index];
        if field.not_null == nullable {
            field.not_null = !nullable;
            field.origin = at.clone();
            self.name_not_null(id, index);
        }
        Ok(())
    }

    /// Heirs lose the column too, unless they have it in their own right or the statement says `ONLY`.
    pub fn drop_column(&mut self, id: Id, name: &str, only: bool, at: &Span) -> Outcome {
        self.field(id, name)?;
        for member in self.family(id) {
            let Ok(index) = self.field(member, name) else { continue };
            let table = &self.relations[member];
            let inherited = table.parents.iter().any(|parent| self.field(*parent, name).is_ok());
            if member == id || !(only || inherited || table.fields[index].local) {
                self.remove_field(member, index, at);
            } else if !inherited {
                self.relations[member].fields[index].local = true;
            }
        }
        Ok(())
    }

    pub fn remove_field(&mut self, id: Id, index: usize, at: &Span) {
        let table = &mut self.relations[id];
        let name = table.fields.remove(index).name;
        let mysql = self.dialect.is_mysql();
        table.constraints.retain_mut(|constraint| {
            let parts = constraint.parts.len();
            constraint.parts.retain(|part| part.as_ref() != Some(&name));
            // MySQL narrows an index; PostgreSQL drops it.
            let whole = constraint.parts.len() == parts && !constraint.uses.contains(&name);
            whole || (mysql && !constraint.parts.is_empty())
        });
        for former in table.former_columns.iter_mut().filter(|f| f.now.as_ref() == Some(&name)) {
            (former.now, former.at) = (None, at.clone());
        }
        table.former_columns.push(Former { name: name.clone(), now: None, at: at.clone() });
        let table = table.name.clone();
        self.drop_references(&table, |references| references.contains(&name));
    }

    /// All at once, because one MySQL statement can swap two names.
    pub fn rename_columns(&mut self, id: Id, renames: &[(usize, &String)], at: &Span) -> Outcome {
        let dialect = self.dialect;
        let table = &mut self.relations[id];
        let mut pairs = Vec::new();
        for &(index, to) in renames {
            let field = &mut table.fields[index];
            if field.name != *to {
                field.origin = at.clone();
                pairs.push((std::mem::replace(&mut field.name, to.clone()), to));
            }
        }
        if pairs.is_empty() {
            return Ok(());
        }
        let follow = |name: &mut String| {
            if let Some((_, to)) = pairs.iter().find(|(from, _)| dialect.same(from, name)) {
                name.clone_from(to);
            }
        };
        for constraint in &mut table.constraints {
            constraint.parts.iter_mut().flatten().chain(&mut constraint.uses).for_each(follow);
            let Conflict { terms, filter } = &mut constraint.conflict;
            for piece in terms.iter_mut().flatten().chain(filter) {
                if let Piece::Name { name, .. } = piece {
                    follow(name);
                }
            }
        }
        for Formula { renames, .. } in table.fields.iter_mut().flat_map(|it| &mut it.formula) {
            for (from, _) in &pairs {
                if renames.iter().all(|(then, now)| then != from && now != from) {
                    renames.push((from.clone(), from.clone()));
                }
            }
            renames.iter_mut().for_each(|(_, now)| follow(now));
        }
        table.former_columns.iter_mut().flat_map(|former| &mut former.now).for_each(follow);
        for (from, to) in &pairs {
            let former = Former { name: from.clone(), now: Some((*to).clone()), at: at.clone() };
            table.former_columns.push(former);
        }
        let holders =
            |name: &str| table.fields.iter().filter(|f| dialect.same(&f.name, name)).count();
        let clash = pairs.iter().find(|(_, to)| holders(to) > 1);
        let name = table.name.clone();
        self.each_reference(&name, |key| key.references.iter_mut().for_each(follow));
        clash.map_or(Ok(()), |(_, to)| Err(Fault::exists("column", to)))
    }
}
