//! The tables as the scratch database has them, which includes what procedural code has made.

use crate::scratch::{Refusal, Session};
use eventpact_mapping::ddl::trace::{Role, Term, Trace};
use eventpact_mapping::ddl::{Script, replay};
use eventpact_model::database::{ColumnType, Dialect, TableName};
use eventpact_model::diagnostic::SourceFile;
use std::collections::HashMap;
use std::ops::Range;

/// A place in [`Schema::columns`]. Terms about rows name their columns by it.
pub type Slot = usize;

#[derive(Clone)]
pub struct Schema {
    pub dialect: Dialect,
    pub tables: Vec<Table>,
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub struct Table {
    pub name: TableName,
    pub slots: Range<Slot>,
    /// The primary key is first.
    pub keys: Vec<Vec<Slot>>,
    pub edges: Vec<Edge>,
    pub checks: Vec<Term>,
}

#[derive(Clone)]
pub struct Column {
    pub table: usize,
    pub name: String,
    pub ty: ColumnType,
    pub declared: String,
    pub nullable: bool,
    pub is_generated: bool,
}

/// Columns that hold values of another table's.
#[derive(Clone)]
pub struct Edge {
    pub slots: Vec<Slot>,
    pub parent: usize,
    pub references: Vec<Slot>,
    /// A foreign key, and not only a join.
    pub is_enforced: bool,
}

async fn definitions(session: &mut Session) -> Result<Vec<String>, Refusal> {
    let second = |rows: Vec<Vec<eventpact_outbox::database::Cell>>| {
        rows.iter().map(|row| row[1].string()).collect()
    };
    match session.dialect {
        Dialect::Postgres => session.rows(include_str!("catalog.sql")).await.map(second),
        Dialect::Sqlite => {
            let own = "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'index') AND sql IS NOT NULL ORDER BY type DESC";
            session.rows(own).await.map(second)
        }
        Dialect::Mysql | Dialect::Mariadb => {
            let names = session.rows("SHOW FULL TABLES WHERE table_type <> 'VIEW'").await?;
            let show = names.iter().map(|row| {
                format!("SHOW CREATE TABLE {};", session.dialect.quoted(&row[0].string()))
            });
            session.rows(show.collect::<String>() + "DO 0").await.map(second)
        }
    }
}

impl Schema {
    pub async fn read(session: &mut Session) -> Result<Self, Refusal> {
        Ok(Self::of(session.dialect, &definitions(session).await?.join("\n;\n")))
    }

    pub fn of(dialect: Dialect, ddl: &str) -> Self {
        let scripts = [Script { tool: None, ..Script::sql(SourceFile::new("", ddl), dialect) }];
        let (database, trace) =
            (replay(dialect, &scripts), Trace::new(dialect, &[], &scripts, None));
        let (mut schema, mut slots) =
            (Self { dialect, tables: Vec::new(), columns: Vec::new() }, HashMap::new());
        for (index, table) in database.tables.iter().enumerate() {
            let start = schema.columns.len();
            for column in &table.columns {
                let named = trace.end.column(&table.id(), &column.name);
                slots.extend(named.map(|named| (named.id, schema.columns.len())));
                schema.columns.push(Column {
                    table: index,
                    name: column.name.clone(),
                    ty: column.ty.clone(),
                    declared: column.declared.to_lowercase(),
                    // SQLite lets a primary key be null.
                    nullable: column.nullable && !table.primary_key.contains(&column.name),
                    is_generated: named.is_some_and(|named| named.is_generated),
                });
            }
            let (keys, edges, checks) = Default::default();
            schema.tables.push(Table {
                name: table.id(),
                slots: start..schema.columns.len(),
                keys,
                edges,
                checks,
            });
        }
        for (index, table) in database.tables.iter().enumerate() {
            let keys = [&table.primary_key]
                .into_iter()
                .chain(&table.unique_keys)
                .filter(|key| !key.is_empty());
            let keys = keys.filter_map(|key| schema.slots(index, key)).collect();
            let edges = table.foreign_keys.iter().filter_map(|key| {
                let parent = schema.table(&key.table)?;
                let (slots, references) =
                    (schema.slots(index, &key.columns)?, schema.slots(parent, &key.references)?);
                (slots.len() == references.len()).then_some(Edge {
                    slots,
                    parent,
                    references,
                    is_enforced: true,
                })
            });
            (schema.tables[index].edges, schema.tables[index].keys) = (edges.collect(), keys);
        }
        let clauses = trace.steps.iter().flat_map(|step| &step.facts.clauses);
        for check in clauses.filter(|clause| clause.role == Role::Check) {
            let check = check.term.with_columns(&|id| {
                slots.get(&id).map_or(Term::call(Term::UNKNOWN, []), |it| Term::Column(*it))
            });
            if let Some(slot) = check.columns().first() {
                schema.tables[schema.columns[*slot].table].checks.push(check);
            }
        }
        schema
    }

    pub fn table(&self, name: &TableName) -> Option<usize> {
        self.tables.iter().position(|table| {
            table.name.schema == name.schema && self.dialect.same(&table.name.name, &name.name)
        })
    }

    pub fn slot(&self, table: usize, name: &str) -> Option<Slot> {
        self.tables[table]
            .slots
            .clone()
            .find(|slot| self.dialect.same(&self.columns[*slot].name, name))
    }

    fn slots(&self, table: usize, names: &[String]) -> Option<Vec<Slot>> {
        names.iter().map(|name| self.slot(table, name)).collect()
    }

    pub fn label(&self, slot: Slot) -> String {
        format!("{}.{}", self.tables[self.columns[slot].table].name, self.columns[slot].name)
    }

    /// Whether no two rows share their values in these columns.
    pub fn is_unique(&self, slots: &[Slot]) -> bool {
        let keys =
            slots.first().into_iter().flat_map(|slot| &self.tables[self.columns[*slot].table].keys);
        keys.into_iter().any(|key| key.iter().all(|slot| slots.contains(slot)))
    }

    pub fn edge_of(&self, slot: Slot) -> Option<&Edge> {
        self.tables[self.columns[slot].table].edges.iter().find(|edge| edge.slots.contains(&slot))
    }

    /// Takes in a join that no foreign key backs, so that rows match. `from` refers to `to`, unless only `from` is a key.
    pub fn link(&mut self, mut from: Vec<Slot>, mut to: Vec<Slot>) {
        if self.is_unique(&from) && !self.is_unique(&to) {
            std::mem::swap(&mut from, &mut to);
        }
        let is_backed = |from: &[Slot], to: &[Slot]| {
            let target = |slot: &Slot| {
                let edge = self.edge_of(*slot)?;
                Some(edge.references[edge.slots.iter().position(|own| own == slot)?])
            };
            // Two columns that refer to one key match as often as they should.
            from.iter().zip(to).all(|(own, other)| {
                target(own).is_some_and(|it| it == *other || Some(it) == target(other))
            })
        };
        let is_free = from.iter().any(|slot| self.edge_of(*slot).is_none());
        if let (Some(own), Some(other)) = (from.first(), to.first())
            && is_free
            && from != to
            && !is_backed(&to, &from)
        {
            let (table, parent) = (self.columns[*own].table, self.columns[*other].table);
            self.tables[table].edges.push(Edge {
                slots: from,
                parent,
                references: to,
                is_enforced: false,
            });
        }
    }
}
