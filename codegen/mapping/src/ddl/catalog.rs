//! The tables and types between two statements, and the engine's rules for finding one by name.

use super::read::constraint::Constraint;
use super::read::cursor::{Fault, Outcome};
use super::read::types::Written;
use super::replication::Publication;
use eventpact_model::database::lineage::ColumnId;
use eventpact_model::database::replication::Identity;
use eventpact_model::database::{Dialect, Former, TableName, same_letters};
use eventpact_model::diagnostic::Span;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The schema of temporary tables, in every dialect.
pub const TEMPORARY: &str = "pg_temp";

/// A place in [`Catalog::relations`]. It outlives renames and drops.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RelationKind {
    Table,
    View,
    /// A sequence, or a foreign or virtual table.
    Other,
    Dropped,
}

#[derive(Debug)]
pub struct Relation {
    pub kind: RelationKind,
    pub name: TableName,
    pub origin: Span,
    pub fields: Vec<Field>,
    pub constraints: Vec<Constraint>,
    pub partitioned: bool,
    pub identity: Identity,
    pub is_unlogged: bool,
    pub parents: Vec<Id>,
    pub children: Vec<Id>,
    /// MySQL's default for text columns.
    pub collation: Option<String>,
    pub former_columns: Vec<Former<String>>,
    pub procedural_before: usize,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Given when it joins a table.
    pub id: ColumnId,
    /// The number of the statement that made it.
    pub born: usize,
    /// The words of the expression that the database computes it from.
    pub generated: Option<Vec<String>>,
    pub formula: Option<eventpact_model::database::Formula>,
    /// MySQL's `ON UPDATE`.
    pub follows_updates: bool,
    pub name: String,
    pub ty: Type,
    pub not_null: bool,
    /// What PostgreSQL 18 calls that constraint. Renames and copies of the column keep it.
    pub not_null_name: Option<String>,
    /// Declared by this table, so it stays when a parent drops it.
    pub local: bool,
    pub origin: Span,
}

impl Field {
    /// A nullable column that no table has yet.
    pub fn of(name: String, ty: Type, origin: Span) -> Self {
        let (id, born, generated, follows_updates, not_null, not_null_name) = Default::default();
        Self {
            id,
            born,
            generated,
            formula: None,
            follows_updates,
            name,
            ty,
            not_null,
            not_null_name,
            local: true,
            origin,
        }
    }

    /// Whether an update of that column can change this one too.
    pub fn follows(&self, catalog: &Catalog, table: Id, column: &str) -> bool {
        // The expression keeps the names that its columns had then.
        let former = catalog.relations[table].former_columns.iter();
        let former = former.filter(|former| former.now.as_deref() == Some(column));
        let mut names = former.map(|former| &*former.name).chain([column]);
        let words = self.generated.as_deref().unwrap_or_default();
        self.follows_updates || names.any(|name| words.iter().any(|word| same_letters(word, name)))
    }
}

#[derive(Clone, Debug)]
pub struct Type {
    pub written: Written,
    /// A place in [`Catalog::types`].
    pub user: Option<usize>,
    pub collation: Option<String>,
}

#[derive(Debug)]
pub struct UserType {
    pub name: TableName,
    pub shape: Shape,
}

#[derive(Debug)]
pub enum Shape {
    Enum(Vec<String>),
    Domain { base: Type, not_null: bool },
    Other,
    Dropped,
}

/// A table's name from before a rename or a drop.
#[derive(Debug)]
pub struct Vacated {
    pub name: TableName,
    pub relation: Id,
    pub at: Span,
}

#[derive(Debug)]
pub struct Catalog {
    pub dialect: Dialect,
    pub relations: Vec<Relation>,
    names: HashMap<TableName, Id>,
    pub types: Vec<UserType>,
    pub schemas: BTreeSet<String>,
    /// PostgreSQL's `search_path`, or the database of MySQL's `USE`.
    pub search_path: Vec<String>,
    /// PostgreSQL collations under which different texts are equal.
    pub loose_collations: BTreeSet<String>,
    pub vacated: Vec<Vacated>,
    pub publications: BTreeMap<String, Publication>,
    /// The tables that were given a replica identity since this was last emptied.
    pub identities_set: BTreeSet<Id>,
    /// How many columns have been made.
    pub columns: usize,
    /// The number of the current statement, while the history is traced.
    pub step: usize,
}

impl Catalog {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            relations: Vec::new(),
            names: HashMap::new(),
            types: Vec::new(),
            schemas: BTreeSet::new(),
            search_path: Vec::new(),
            loose_collations: BTreeSet::new(),
            vacated: Vec::new(),
            publications: BTreeMap::new(),
            identities_set: BTreeSet::new(),
            columns: 0,
            step: 0,
        }
    }

    fn key(&self, schema: Option<&str>, name: &str) -> TableName {
        let fold = |name: &str| match self.dialect {
            Dialect::Postgres => name.to_owned(),
            _ => name.to_lowercase(),
        };
        let temporary =
            self.dialect == Dialect::Sqlite && schema.is_some_and(|s| same_letters(s, "temp"));
        TableName {
            schema: if temporary { Some(TEMPORARY) } else { schema }.map(fold),
            name: fold(name),
        }
    }

    /// The schemas in which a name is looked for, in order.
    pub fn scope<'a>(&'a self, name: &'a TableName) -> Vec<Option<&'a str>> {
        let mut scope: Vec<_> = match name.schema.as_deref() {
            Some(schema) => vec![Some(schema)],
            None => [TEMPORARY]
                .into_iter()
                .chain(self.search_path.iter().map(String::as_str))
                .map(Some)
                .collect(),
        };
        // MySQL's DDL need not say which database it runs in, so an unnamed one may be the one meant.
        if name.schema.is_none()
            || (self.dialect.is_mysql() && self.search_path.first() == name.schema.as_ref())
        {
            scope.push(None);
        }
        scope
    }

    /// The full name of something new.
    pub fn qualify(&self, name: TableName) -> TableName {
        let exists = |schema: &&String| *schema == "public" || self.schemas.contains(*schema);
        let current = self.search_path.iter().find(exists).or(self.search_path.first()).cloned();
        let public = (self.dialect == Dialect::Postgres).then(|| "public".to_owned());
        TableName { schema: name.schema.or(current).or(public), name: name.name }
    }

    /// What holds exactly this full name.
    pub fn holder(&self, name: &TableName) -> Option<Id> {
        self.names.get(&self.key(name.schema.as_deref(), &name.name)).copied()
    }

    pub fn find(&self, name: &TableName) -> Option<Id> {
        let mut keys = self.scope(name).into_iter().map(|schema| self.key(schema, &name.name));
        keys.find_map(|key| self.names.get(&key).copied())
    }

    /// For a statement that fails without its table. The connection may bring a search path or a
    /// database that the DDL never states, so the only table of that name is the one.
    pub fn require(&self, name: &TableName) -> Outcome<Id> {
        let elsewhere = || {
            let mut alike = self.tables().filter(|(_, table)| {
                self.dialect.same(&table.name.name, &name.name)
                    && (name.schema.is_none()
                        || (table.name.schema.is_none() && self.dialect.is_mysql()))
            });
            alike.next().filter(|_| alike.next().is_none()).map(|(id, _)| id)
        };
        self.find(name).or_else(elsewhere).ok_or_else(|| Fault::missing("table", name))
    }

    /// `optional` is `IF EXISTS`.
    pub fn lookup(&self, name: &TableName, optional: bool) -> Option<Id> {
        if optional { self.find(name) } else { self.require(name).ok() }
    }

    pub fn tables(&self) -> impl Iterator<Item = (Id, &Relation)> {
        self.relations
            .iter()
            .enumerate()
            .filter(|(_, relation)| relation.kind == RelationKind::Table)
    }

    /// A table, then its partitions and heirs at every depth.
    pub fn family(&self, id: Id) -> Vec<Id> {
        let (mut family, mut seen, mut next) = (vec![id], BTreeSet::from([id]), 0);
        while let Some(&member) = family.get(next) {
            family.extend(
                self.relations[member].children.iter().filter(|child| seen.insert(**child)),
            );
            next += 1;
        }
        family
    }

    fn occupy(&mut self, name: &TableName, id: Id) -> Outcome {
        match self.holder(name) {
            Some(holder) if holder != id && self.relations[holder].kind == RelationKind::Table => {
                return Err(Fault::exists("table", name));
            }
            // A view or a sequence may have gone with a `CASCADE`, which is not followed.
            Some(holder) if holder != id => self.relations[holder].kind = RelationKind::Dropped,
            _ => {}
        }
        self.names.insert(self.key(name.schema.as_deref(), &name.name), id);
        Ok(())
    }

    fn vacate(&mut self, id: Id, at: &Span) {
        let name = self.relations[id].name.clone();
        self.names.remove(&self.key(name.schema.as_deref(), &name.name));
        if self.relations[id].kind == RelationKind::Table {
            self.vacated.push(Vacated { name, relation: id, at: at.clone() });
        }
    }

    pub fn create(&mut self, kind: RelationKind, name: TableName, origin: &Span) -> Outcome<Id> {
        let id = self.relations.len();
        self.occupy(&name, id)?;
        self.relations.push(Relation {
            kind,
            name,
            origin: origin.clone(),
            fields: Vec::new(),
            constraints: Vec::new(),
            partitioned: false,
            identity: Identity::Default,
            is_unlogged: false,
            parents: Vec::new(),
            children: Vec::new(),
            collation: None,
            former_columns: Vec::new(),
            procedural_before: 0,
        });
        Ok(id)
    }

    /// Foreign keys follow the table.
    pub fn rename(&mut self, id: Id, to: TableName, at: &Span) -> Outcome {
        let from = self.relations[id].name.clone();
        if self.holder(&to) != Some(id) {
            self.occupy(&to, id)?;
            self.vacate(id, at);
        }
        self.each_reference(&from, |key| key.table = to.clone());
        self.relations[id].name = to;
        Ok(())
    }

    pub fn each_reference(
        &mut self,
        to: &TableName,
        change: impl FnMut(&mut eventpact_model::database::ForeignKey),
    ) {
        let dialect = self.dialect;
        let constraints = self.relations.iter_mut().flat_map(|table| &mut table.constraints);
        let keys = constraints.filter_map(|constraint| constraint.target.as_mut());
        keys.filter(|key| key.table.schema == to.schema && dialect.same(&key.table.name, &to.name))
            .for_each(change);
    }

    /// Takes partitions and heirs along. Outside PostgreSQL a foreign key waits for a new table of that name.
    pub fn drop(&mut self, id: Id, at: &Span) {
        for id in self.family(id) {
            if self.relations[id].kind == RelationKind::Dropped {
                continue;
            }
            self.vacate(id, at);
            self.relations[id].kind = RelationKind::Dropped;
            for parent in std::mem::take(&mut self.relations[id].parents) {
                self.relations[parent].children.retain(|child| *child != id);
            }
            let name = self.relations[id].name.clone();
            self.drop_references(&name, |_| true);
        }
    }

    /// PostgreSQL's `CASCADE`, for the foreign keys whose referenced columns pass the test.
    pub fn drop_references(&mut self, to: &TableName, test: impl Fn(&[String]) -> bool) {
        if self.dialect == Dialect::Postgres {
            for table in &mut self.relations {
                table.constraints.retain(|constraint| {
                    !constraint
                        .target
                        .as_ref()
                        .is_some_and(|key| key.table == *to && test(&key.references))
                });
            }
        }
    }

    pub fn in_schema(&self, schema: &str) -> Vec<Id> {
        let inside = |name: &TableName| {
            name.schema.as_deref().is_some_and(|own| self.dialect.same(own, schema))
        };
        let ids = self.names.iter().filter(|(name, _)| inside(name)).map(|(_, id)| *id);
        ids.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn field(&self, id: Id, name: &str) -> Outcome<usize> {
        let mut fields = self.relations[id].fields.iter();
        fields
            .position(|field| self.dialect.same(&field.name, name))
            .ok_or_else(|| Fault::missing("column", name))
    }
}
