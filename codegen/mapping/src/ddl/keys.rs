//! Constraints and indexes. Each gets the name that its engine would give it, since a later statement may drop it by that name.

use super::catalog::{Catalog, Field, Id};
use super::read::actions::Which;
use super::read::constraint::{Constraint, Role};
use super::read::cursor::{Fault, NAME_BYTES, Outcome};
use eventpact_model::database::{Dialect, TableName};
use eventpact_model::diagnostic::Span;

impl Catalog {
    pub fn add_constraint(
        &mut self,
        id: Id,
        mut new: Constraint,
        only: bool,
        at: &Span,
    ) -> Outcome {
        if new.role != Role::Foreign
            && let Some(index) = new.index.take()
        {
            let index = self.constraint(id, &index, Which::Index)?;
            let adopted = self.relations[id].constraints.remove(index);
            let name = if new.name.is_empty() { adopted.name.clone() } else { new.name };
            new = Constraint { role: new.role, name, deferrable: new.deferrable, ..adopted };
        }
        if self.dialect.is_mysql() && new.role == Role::Primary {
            new.name = "PRIMARY".into();
        }
        for part in new.parts.iter_mut().flatten() {
            part.clone_from(&self.relations[id].fields[self.field(id, part)?].name);
        }
        if let Some(old) = self.rival(id, &new) {
            let old = &self.relations[id].constraints[old];
            return Err(Fault::exists(
                if old.role == Role::Primary { "primary key" } else { "constraint or index" },
                &old.name,
            ));
        }
        self.aim(&mut new);
        let family = if only { vec![id] } else { self.family(id) };
        let primary = new.role == Role::Primary && self.dialect != Dialect::Sqlite;
        if primary || (new.role == Role::NotNull && !new.partial) {
            for (member, column) in
                family.iter().flat_map(|m| new.parts.iter().flatten().map(|c| (*m, c)))
            {
                self.set_nullable(member, column, false, at)?;
                if !primary && !new.name.is_empty() {
                    let index = self.field(member, column)?;
                    self.relations[member].fields[index].not_null_name = Some(new.name.clone());
                }
            }
        }
        if self.relations[id].partitioned {
            family[1..].iter().for_each(|partition| self.copy_constraint(*partition, &new));
        }
        if self.dialect.is_mysql() {
            self.index_for_foreign_keys(id, &new);
        }
        self.insert(id, new);
        Ok(())
    }

    /// What keeps a constraint from being added: another primary key, or its name in use.
    pub fn rival(&self, id: Id, new: &Constraint) -> Option<usize> {
        // In SQLite only indexes have names of their own, and those are checked as they are created.
        let named =
            new.role < Role::Check && !new.name.is_empty() && self.dialect != Dialect::Sqlite;
        self.relations[id].constraints.iter().position(|own| {
            let alike = own.role < Role::Check && own.is_index() == new.is_index() && !own.implicit;
            let adopted = new.index.as_ref() == Some(&own.name) && new.is_index();
            (own.role == Role::Primary && new.role == Role::Primary)
                || (named && alike && !adopted && self.dialect.same(&own.name, &new.name))
        })
    }

    pub fn primary_key(&self, id: Id) -> Option<Vec<String>> {
        let mut constraints = self.relations[id].constraints.iter();
        constraints.find(|key| key.role == Role::Primary).map(Constraint::columns)
    }

    /// Gives a foreign key its table's full name. Outside PostgreSQL that table may come later.
    fn aim(&self, new: &mut Constraint) {
        let Some(key) = &mut new.target else { return };
        let target = match self.dialect {
            Dialect::Postgres => self.require(&key.table).ok(),
            _ => self.find(&key.table),
        };
        key.table =
            target.map_or(self.qualify(key.table.clone()), |id| self.relations[id].name.clone());
        if key.references.is_empty() && self.dialect == Dialect::Postgres {
            key.references = target.and_then(|id| self.primary_key(id)).unwrap_or_default();
        }
    }

    /// MySQL keeps an index for every foreign key, and makes one if no other serves.
    fn index_for_foreign_keys(&mut self, id: Id, new: &Constraint) {
        let serves = |index: &Constraint, key: &Constraint| {
            index.is_index() && !index.partial && index.parts.starts_with(&key.parts)
        };
        let constraints = &mut self.relations[id].constraints;
        let foreign = new.role == Role::Foreign;
        if foreign
            && constraints
                .iter()
                .any(|own| serves(own, new) && !(own.implicit && own.parts == new.parts))
        {
            return;
        }
        let mut index = new.clone();
        if foreign {
            let name = Some(new.name.clone()).filter(|name| !name.is_empty()).or(new.index.clone());
            index = Constraint::new(Role::Index, name.unwrap_or_default(), new.columns());
            index.implicit = true;
        }
        constraints.retain(|own| !(own.implicit && serves(&index, own)));
        if foreign {
            self.insert(id, index);
        }
    }

    /// For a partition or a `LIKE`, unless the table has its equal.
    pub fn copy_constraint(&mut self, id: Id, original: &Constraint) {
        if !self.relations[id].constraints.iter().any(|own| equivalent(own, original)) {
            let mut copy = Constraint { is_identity: false, ..original.clone() };
            if self.dialect == Dialect::Postgres && copy.is_index() {
                copy.name.clear();
            }
            self.insert(id, copy);
        }
    }

    fn insert(&mut self, id: Id, mut new: Constraint) {
        if new.name.is_empty() && new.role < Role::Check {
            new.name = match self.dialect {
                Dialect::Postgres => self.postgres_name(id, &new),
                Dialect::Mysql | Dialect::Mariadb => self.mysql_name(id, &new),
                Dialect::Sqlite => String::new(),
            };
        }
        self.relations[id].constraints.push(new);
    }

    /// `item_brand_id_key`, numbered if the schema has that name.
    fn postgres_name(&self, id: Id, new: &Constraint) -> String {
        let table = &self.relations[id].name;
        let mut labels: Vec<String> = Vec::new();
        for label in new.labels.iter().take(NAME_BYTES).filter(|_| new.role != Role::Primary) {
            let unused =
                first_free(|n| numbered(label, n), |name| labels.iter().any(|l| l == name));
            labels.push(unused);
        }
        let suffix = match new.role {
            Role::Primary => "pkey",
            Role::Unique if !new.standalone => "key",
            Role::Exclusion => "excl",
            Role::Foreign => "fkey",
            _ => "idx",
        };
        let taken = |name: &str| {
            self.holder(&TableName { schema: table.schema.clone(), name: name.into() }).is_some()
                || self.tables().any(|(_, other)| {
                    other.constraints.iter().any(|own| own.name == name)
                        && other.name.schema == table.schema
                })
        };
        first_free(|n| joined(&table.name, &labels.join("_"), &numbered(suffix, n)), taken)
    }

    /// `item_ibfk_1` for a foreign key; for an index its first column, then `brand_id_2`.
    fn mysql_name(&self, id: Id, new: &Constraint) -> String {
        let table = &self.relations[id];
        if new.role == Role::Foreign {
            // MariaDB takes `FOREIGN KEY name (...)` as the constraint's name.
            if let Some(name) = new.index.as_ref().filter(|_| self.dialect == Dialect::Mariadb) {
                return name.clone();
            }
            let prefix = format!("{}_ibfk_", table.name.name);
            let numbers = table
                .constraints
                .iter()
                .filter_map(|own| own.name.strip_prefix(&prefix)?.parse::<u32>().ok());
            return format!("{prefix}{}", u64::from(numbers.max().unwrap_or(0)) + 1);
        }
        let first = new.columns().into_iter().next().unwrap_or("functional_index".into());
        first_free(
            |n| if n == 0 { first.clone() } else { format!("{first}_{}", n + 1) },
            |name| self.constraint(id, name, Which::Index).is_ok(),
        )
    }

    pub fn constraint(&self, id: Id, name: &str, which: Which) -> Outcome<usize> {
        let constraints = &self.relations[id].constraints;
        let named = constraints.iter().enumerate().filter(|(_, own)| {
            let fits = match which {
                Which::Any => true,
                Which::Index => own.is_index(),
                Which::Foreign => own.role == Role::Foreign,
            };
            fits && !name.is_empty() && self.dialect.same(&own.name, name)
        });
        let found = named.min_by_key(|(_, own)| own.role == Role::Index).map(|(index, _)| index);
        found.ok_or_else(|| Fault::missing("constraint or index", name))
    }

    /// Outside MySQL an index has its name within the schema, not within its table.
    pub fn find_index(&self, name: &TableName, optional: bool) -> Option<(Id, usize)> {
        let own_name = |index: &Constraint| index.standalone || self.dialect != Dialect::Sqlite;
        let named = self.tables().filter_map(|(id, table)| {
            let index = table.constraints.iter().position(|own| {
                self.dialect.same(&own.name, &name.name) && own.is_index() && own_name(own)
            })?;
            Some((table.name.schema.as_deref(), (id, index)))
        });
        let named: Vec<_> = named.collect();
        let mut scope = self.scope(name).into_iter();
        // As `require` does for a table.
        let only = named.first().filter(|_| !optional && name.schema.is_none() && named.len() == 1);
        scope
            .find_map(|schema| named.iter().find(|(own, _)| *own == schema))
            .or(only)
            .map(|(_, found)| *found)
    }

    pub fn drop_constraint(&mut self, id: Id, name: &str, which: Which, at: &Span) -> Outcome {
        let column = match self.constraint(id, name, which) {
            Ok(index) => {
                let gone = self.remove_constraint(id, index);
                gone.columns().pop().filter(|_| gone.role == Role::NotNull)
            }
            Err(_) if is_generated_check(name) => None,
            Err(missing) => Some(self.named_not_null(id, name).ok_or(missing)?.name.clone()),
        };
        let Some(column) = column else { return Ok(()) };
        self.family(id)
            .into_iter()
            .try_for_each(|member| self.set_nullable(member, &column, true, at))
    }

    /// Gives a column's `NOT NULL` its name, or takes the name from a column that has none.
    pub fn name_not_null(&mut self, id: Id, index: usize) {
        let table = &mut self.relations[id];
        let field = &table.fields[index];
        if !field.not_null || self.dialect != Dialect::Postgres {
            table.fields[index].not_null_name = None;
        } else if field.not_null_name.is_none() {
            let name = first_free(
                |n| joined(&table.name.name, &field.name, &numbered("not_null", n)),
                |name| table.fields.iter().any(|it| it.not_null_name.as_deref() == Some(name)),
            );
            table.fields[index].not_null_name = Some(name);
        }
    }

    /// PostgreSQL also numbers a name that another table of the schema has taken.
    fn named_not_null(&mut self, id: Id, name: &str) -> Option<&mut Field> {
        let fields = &mut self.relations[id].fields;
        let find =
            |name| fields.iter().position(|field| field.not_null_name.as_deref() == Some(name));
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let index = find(name).or_else(|| find(stem).filter(|_| stem.ends_with("_not_null")))?;
        Some(&mut fields[index])
    }

    pub fn remove_constraint(&mut self, id: Id, index: usize) -> Constraint {
        let gone = self.relations[id].constraints.remove(index);
        if self.relations[id].partitioned {
            for partition in self.family(id).split_off(1) {
                let constraints = &mut self.relations[partition].constraints;
                if let Some(copy) = constraints.iter().position(|own| equivalent(own, &gone)) {
                    constraints.remove(copy);
                }
            }
        }
        let table = &self.relations[id];
        if gone.is_key()
            && !table.constraints.iter().any(|own| own.is_key() && own.parts == gone.parts)
        {
            self.drop_references(&table.name.clone(), |references| references == gone.columns());
        }
        gone
    }

    pub fn rename_constraint(&mut self, id: Id, from: &str, to: &str) -> Outcome {
        let which = if self.dialect.is_mysql() { Which::Index } else { Which::Any };
        match self.constraint(id, from, which) {
            Ok(index) => {
                let constraint = &mut self.relations[id].constraints[index];
                (constraint.name, constraint.implicit) = (to.into(), false);
            }
            Err(_) if is_generated_check(from) => {
                self.insert(id, Constraint::new(Role::Check, to.into(), Vec::new()));
            }
            Err(missing) => {
                self.named_not_null(id, from).ok_or(missing)?.not_null_name = Some(to.into())
            }
        }
        Ok(())
    }

    /// InnoDB renames the foreign keys that it named after a table along with that table.
    pub fn rename_generated_keys(&mut self, id: Id, old_table: &str) {
        let table = &mut self.relations[id];
        for key in table.constraints.iter_mut().filter(|key| key.role == Role::Foreign) {
            if let Some(rest) =
                key.name.strip_prefix(old_table).filter(|rest| rest.starts_with("_ibfk_"))
            {
                key.name = format!("{}{rest}", table.name.name);
            }
        }
    }
}

/// Checks affect no mapping, so the names that engines give them are recognised and not worked out.
fn is_generated_check(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.ends_with("_check") || stem.ends_with("_chk_") || stem == "CONSTRAINT_"
}

fn equivalent(a: &Constraint, b: &Constraint) -> bool {
    fn shape(c: &Constraint) -> impl PartialEq + '_ {
        (c.role, &c.parts, &c.uses, c.partial, c.target.as_ref().map(|key| &key.table))
    }
    shape(a) == shape(b)
}

fn numbered(name: &str, number: usize) -> String {
    if number == 0 { name.into() } else { format!("{name}{number}") }
}

fn first_free(candidate: impl Fn(usize) -> String, taken: impl Fn(&str) -> bool) -> String {
    (0..).map(candidate).find(|name| !taken(name)).unwrap_or_default()
}

/// PostgreSQL shortens the longer of the two names until the whole fits.
fn joined(table: &str, columns: &str, suffix: &str) -> String {
    let room = NAME_BYTES - suffix.len() - 1 - usize::from(!columns.is_empty());
    let (mut first, mut second) = (table.len(), columns.len());
    while first + second > room {
        *(if first > second { &mut first } else { &mut second }) -= 1;
    }
    let table = &table[..table.floor_char_boundary(first)];
    match &columns[..columns.floor_char_boundary(second)] {
        "" => format!("{table}_{suffix}"),
        columns => format!("{table}_{columns}_{suffix}"),
    }
}
