//! Fills tables in the order of their foreign keys. A row that the database refuses is made again or dropped.

use super::pool::Pools;
use super::recipes::{self, MOST, Recipe};
use super::schema::{Edge, Schema};
use super::solitary;
use super::solve::Solver;
use super::value::Value;
use super::{Kept, Limits, Loaded, Row, Trait, Wishes};
use crate::scratch::{Refusal, Session};
use eventpact_model::database::{ColumnType, Dialect};
use std::collections::{BTreeMap, BTreeSet};

const ORDINARY: usize = 5;
/// Of one parent's rows.
const CROWD: usize = 250;
/// Of a table's own rows, how many are read as parents.
const READ: usize = 300;

/// What is done to every row of a table that refuses the first. Its constraints are then beyond the solver.
const MANNERS: [fn(&mut Value, &super::schema::Column); 7] = [
    |_, _| {},
    |value, column| replace_if(value, column.ty == ColumnType::Other, blank(column)),
    |value, _| retype(value, |text| text.to_lowercase().replace(' ', "_")),
    |value, _| retype(value, |text| text.to_uppercase().replace(' ', "")),
    |value, _| retype(value, |text| text.to_lowercase().replace(' ', "@a") + ".org"),
    |value, _| {
        retype(value, |text| format!("https://{}.org/", text.to_lowercase().replace(' ', "")))
    },
    |value, column| replace_if(value, column.nullable, Value::Null),
];

fn blank(column: &super::schema::Column) -> Value {
    if column.nullable { Value::Null } else { Value::Sql("DEFAULT".into()) }
}

fn replace_if(value: &mut Value, condition: bool, other: Value) {
    if condition {
        *value = other;
    }
}

/// Changes ordinary text, which alone is a word and a number.
fn retype(value: &mut Value, change: fn(&str) -> String) {
    let is_ordinary = |text: &str| {
        text.split_once(' ').is_some_and(|(word, number)| {
            word.starts_with(char::is_lowercase) && number.parse::<u16>().is_ok()
        })
    };
    match value {
        Value::Text(text) if is_ordinary(text) => *text = change(text),
        _ => {}
    }
}

struct Loader<'a> {
    session: &'a mut Session,
    schema: &'a Schema,
    /// `None` for a table that is yet to be filled.
    rows: Vec<Option<Vec<Row>>>,
    refusals: BTreeMap<usize, String>,
}

/// The wanted tables and those that they refer to, parents first. A circle is broken where that costs least.
fn order(schema: &Schema, wanted: &BTreeSet<usize>) -> Vec<usize> {
    let (mut open, mut pending) = (wanted.clone(), Vec::from_iter(wanted.iter().copied()));
    while let Some(table) = pending.pop() {
        pending.extend(
            schema.tables[table].edges.iter().map(|edge| edge.parent).filter(|it| open.insert(*it)),
        );
    }
    let mut order = Vec::new();
    loop {
        let cost = |table: &usize| {
            let waiting = schema.tables[*table]
                .edges
                .iter()
                .filter(|edge| edge.parent != *table && open.contains(&edge.parent));
            let cost = |edge: &Edge| match is_required(schema, edge) {
                _ if !leads_to(schema, &open, edge.parent, *table) => 1_000_000,
                true if schema.is_unique(&edge.slots) => 10_000,
                true => 100,
                false => 1,
            };
            waiting.map(cost).sum::<u64>()
        };
        let is_ready = |table: &&usize| {
            schema.tables[**table]
                .edges
                .iter()
                .all(|it| it.parent == **table || !open.contains(&it.parent))
        };
        let Some(next) =
            open.iter().find(is_ready).copied().or_else(|| open.iter().copied().min_by_key(cost))
        else {
            return order;
        };
        open.remove(&next);
        order.push(next);
    }
}

fn leads_to(schema: &Schema, open: &BTreeSet<usize>, from: usize, to: usize) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(table) = pending.pop() {
        let parents = schema.tables[table].edges.iter().map(|edge| edge.parent);
        pending.extend(parents.filter(|it| open.contains(it) && seen.insert(*it)));
    }
    seen.contains(&to)
}

fn is_required(schema: &Schema, edge: &Edge) -> bool {
    edge.is_enforced && edge.slots.iter().all(|slot| !schema.columns[*slot].nullable)
}

pub async fn load(
    session: &mut Session,
    schema: Schema,
    wishes: Wishes,
    limits: &Limits,
) -> Result<Loaded, Refusal> {
    let (pools, order) = (Pools::new(&schema, &wishes, limits), order(&schema, &wishes.tables));
    let mut traits = Vec::from_iter(wishes.tables.iter().map(|table| Trait::Rows(*table)));
    let mut unusual = vec![Vec::new(); schema.tables.len()];
    for &table in &order {
        unusual[table] = recipes::unusual(&schema, table, &pools, &wishes, limits, &mut traits);
    }
    let alone = solitary::plan(&schema, &wishes, &order, &mut unusual);
    // Where a parent has at most one child, each of the child's rows needs an ordinary parent of its own.
    let mut ordinary = vec![ORDINARY; schema.tables.len()];
    for &table in order.iter().rev() {
        let edges = &schema.tables[table].edges;
        let is_single = |edge: &&Edge| {
            schema.is_unique(&edge.slots) || limits.banned.contains(&Trait::Repeats(edge.slots[0]))
        };
        for edge in edges.iter().filter(is_single).filter(|edge| edge.parent != table) {
            let others = edges.iter().filter(|other| {
                other.parent != edge.parent && wishes.tables.contains(&other.parent)
            });
            let carriers: usize = others.map(|other| unusual[other.parent].len() + ORDINARY).sum();
            let needed = ordinary[table] + unusual[table].len() + alone[table].len() + carriers;
            ordinary[edge.parent] = ordinary[edge.parent].max(needed.min(MOST));
        }
    }

    let mut loader = Loader {
        session,
        schema: &schema,
        rows: vec![None; schema.tables.len()],
        refusals: BTreeMap::new(),
    };
    let mut late = Vec::new();
    for &table in &order {
        let edges = schema.tables[table].edges.iter();
        let own_late = Vec::from_iter(
            edges.filter(|edge| edge.parent != table && loader.rows[edge.parent].is_none()),
        );
        loader.read(table).await?;
        if limits.banned.contains(&Trait::Rows(table)) {
            continue;
        }
        let mut solver = Solver::new(&schema, table, &pools, (&wishes, limits), &loader.rows);
        let mut recipes = vec![Recipe::default(); ordinary[table]];
        recipes.append(&mut unusual[table]);
        loader.relax(table, &own_late, true).await?;
        let manner = loader.manner(table, &mut solver, &own_late).await?;
        loader.fill(table, &mut solver, recipes, manner, &own_late).await?;
        let solitary = solitary::slots(&schema, &wishes, table);
        for slot in &solitary {
            let mut own = alone[table].clone();
            solitary::set_apart(&solver, *slot, &mut own);
            loader.fill(table, &mut solver, own, manner, &own_late).await?;
        }
        for (number, crowd) in wishes.crowds.iter().enumerate() {
            let is_allowed =
                crowd.count == 1 || !limits.banned.contains(&Trait::Repeats(crowd.slot));
            let parent = solver.kept_for(Kept::Crowd(number), crowd.slot).pop();
            let Some(pins) = parent.filter(|_| is_allowed) else { continue };
            let recipe = Recipe { pins, goal: crowd.goal.as_ref(), ..Recipe::default() };
            loader
                .fill(table, &mut solver, vec![recipe; crowd.count.min(CROWD)], manner, &own_late)
                .await?;
        }
        // Every row of a parent gets a child, through which it reaches an event. Kept parents are used up last.
        let mut edges = Vec::from_iter(schema.tables[table].edges.iter().enumerate());
        edges.sort_by_key(|(_, edge)| solitary.iter().any(|it| edge.slots.contains(it)));
        for (place, edge) in edges {
            if wishes.tables.contains(&table) && wishes.tables.contains(&edge.parent) {
                let carrier = |row| Recipe { parent: Some((place, row)), ..Recipe::default() };
                for slot in solitary.iter().filter(|it| !edge.slots.contains(it)) {
                    let mut own = Vec::from_iter(
                        solver.unusual_parents(place).into_iter().take(solitary::MOST).map(carrier),
                    );
                    solitary::set_apart(&solver, *slot, &mut own);
                    loader.fill(table, &mut solver, own, manner, &own_late).await?;
                }
                let is_unusual = |row: &usize| edge.parent != table || *row >= ordinary[table];
                let carriers = solver.childless(place).into_iter().filter(is_unusual).take(MOST);
                loader
                    .fill(table, &mut solver, carriers.map(carrier).collect(), manner, &own_late)
                    .await?;
            }
        }
        late.extend((!own_late.is_empty()).then_some((table, own_late)));
    }
    for (table, edges) in late {
        loader.close_circle(table, &edges).await?;
        loader.relax(table, &edges, false).await?;
    }
    loader.advance_sequences(&order).await?;
    let Loader { rows, mut refusals, .. } = loader;
    let rows = Vec::from_iter(rows.into_iter().map(Option::unwrap_or_default));
    refusals.retain(|table, _| rows[*table].iter().all(|row| !row.is_made_up));
    Ok(Loaded { schema, rows, traits, refusals, wishes, limits: limits.clone() })
}

impl Loader<'_> {
    /// A statement that the database may refuse.
    async fn attempt(&mut self, table: usize, sql: String) -> Result<bool, Refusal> {
        match self.session.execute(sql).await {
            Err(refusal) if refusal.is_fatal => Err(refusal),
            Err(refusal) => {
                self.refusals.insert(table, refusal.message);
                Ok(false)
            }
            Ok(_) => Ok(true),
        }
    }

    fn name(&self, table: usize) -> String {
        self.session.table(&self.schema.tables[table].name)
    }

    fn equalities(&self, slots: &[usize], values: impl Iterator<Item = Value>) -> Vec<String> {
        let dialect = self.schema.dialect;
        let pairs = slots.iter().zip(values);
        pairs
            .map(|(slot, value)| {
                format!(
                    "{} = {}",
                    dialect.quoted(&self.schema.columns[*slot].name),
                    value.sql(dialect)
                )
            })
            .collect()
    }

    /// Reads the rows that the table has. One that a trigger made for a made-up parent gives way, since its values
    /// would cover nothing.
    async fn read(&mut self, table: usize) -> Result<(), Refusal> {
        let (schema, own) = (self.schema, &self.schema.tables[table]);
        let columns = &schema.columns[own.slots.clone()];
        let list =
            Vec::from_iter(columns.iter().map(|column| Value::selected(column, schema.dialect)))
                .join(", ");
        let mut rows = Vec::new();
        for cells in self
            .session
            .rows(format!("SELECT {list} FROM {} LIMIT {}", self.name(table), READ + MOST))
            .await?
        {
            let values = Vec::from_iter(
                cells.into_iter().zip(columns).map(|(cell, column)| Value::read(cell, column)),
            );
            let value = |slot: &usize| values[slot - own.slots.start].clone();
            let is_derived = |edge: &&Edge| {
                let start = schema.tables[edge.parent].slots.start;
                let is_parent = |row: &Row| {
                    edge.references
                        .iter()
                        .map(|slot| row.values[slot - start].clone())
                        .eq(edge.slots.iter().map(value))
                };
                self.rows[edge.parent].iter().flatten().any(|row| row.is_made_up && is_parent(row))
            };
            if let Some(edge) = own.edges.iter().filter(|edge| edge.is_enforced).find(is_derived) {
                let row = self.equalities(&edge.slots, edge.slots.iter().map(value)).join(" AND ");
                if self
                    .attempt(table, format!("DELETE FROM {} WHERE {row}", self.name(table)))
                    .await?
                {
                    continue;
                }
            }
            rows.push(Row {
                values,
                is_ordinary: false,
                lonely: Vec::new(),
                kept: None,
                is_made_up: false,
            });
        }
        rows.truncate(READ);
        self.rows[table] = Some(rows);
        Ok(())
    }

    /// Lets rows in before those that they must refer to, or ends that.
    async fn relax(&mut self, table: usize, late: &[&Edge], relaxed: bool) -> Result<(), Refusal> {
        for slot in
            late.iter().filter(|edge| is_required(self.schema, edge)).flat_map(|edge| &edge.slots)
        {
            let (column, checks) =
                (self.schema.dialect.quoted(&self.schema.columns[*slot].name), u8::from(!relaxed));
            let sql = match self.schema.dialect {
                Dialect::Postgres => format!(
                    "ALTER TABLE {} ALTER {column} {} NOT NULL",
                    self.name(table),
                    if relaxed { "DROP" } else { "SET" }
                ),
                Dialect::Mysql | Dialect::Mariadb => format!("SET foreign_key_checks = {checks}"),
                Dialect::Sqlite => format!("PRAGMA foreign_keys = {checks}"),
            };
            self.attempt(table, sql).await?;
        }
        Ok(())
    }

    async fn close_circle(&mut self, table: usize, late: &[&Edge]) -> Result<(), Refusal> {
        let (schema, own) = (self.schema, &self.schema.tables[table]);
        let Some(key) = own.keys.first() else { return Ok(()) };
        for edge in late {
            let start = schema.tables[edge.parent].slots.start;
            let parents = self.rows[edge.parent].clone().unwrap_or_default();
            let mut rows = self.rows[table].take().unwrap_or_default();
            let is_optional = edge.slots.iter().any(|slot| schema.columns[*slot].nullable);
            let made_up = rows.iter_mut().filter(|row| row.is_made_up).enumerate();
            for ((_, row), parent) in made_up
                .filter(|(place, _)| !is_optional || place % 4 != 3)
                .zip(parents.iter().cycle())
            {
                let values =
                    || edge.references.iter().map(|slot| parent.values[slot - start].clone());
                let set = self.equalities(&edge.slots, values()).join(", ");
                let which = self.equalities(
                    key,
                    key.iter().map(|slot| row.values[slot - own.slots.start].clone()),
                );
                if self
                    .attempt(
                        table,
                        format!(
                            "UPDATE {} SET {set} WHERE {}",
                            self.name(table),
                            which.join(" AND ")
                        ),
                    )
                    .await?
                {
                    edge.slots
                        .iter()
                        .zip(values())
                        .for_each(|(slot, value)| row.values[slot - own.slots.start] = value);
                }
            }
            self.rows[table] = Some(rows);
        }
        Ok(())
    }

    fn made(
        &self,
        table: usize,
        solver: &mut Solver,
        recipe: &Recipe,
        manner: usize,
        late: &[&Edge],
    ) -> Option<Row> {
        let (schema, start) = (self.schema, self.schema.tables[table].slots.start);
        let mut row = solver.row(recipe)?;
        for (slot, value) in (start..).zip(&mut row.values) {
            if schema.edge_of(slot).is_none()
                && recipe.pins.iter().all(|(pinned, _)| *pinned != slot)
            {
                MANNERS[manner](value, &schema.columns[slot]);
            }
        }
        let required = late
            .iter()
            .filter(|edge| is_required(schema, edge) && schema.dialect == Dialect::Postgres);
        required
            .flat_map(|edge| &edge.slots)
            .for_each(|slot| row.values[slot - start] = Value::Null);
        solver.keep(&row);
        Some(row)
    }

    /// The first manner in which the table takes a row.
    async fn manner(
        &mut self,
        table: usize,
        solver: &mut Solver<'_>,
        late: &[&Edge],
    ) -> Result<usize, Refusal> {
        for manner in (0..MANNERS.len()).flat_map(|manner| [manner; 2]) {
            let row = self.made(table, solver, &Recipe::default(), manner, late);
            if row.is_some()
                && self.insert(table, Vec::from_iter(row.map(|row| (0, row)))).await?.is_empty()
            {
                return Ok(manner);
            }
        }
        Ok(0)
    }

    async fn fill(
        &mut self,
        table: usize,
        solver: &mut Solver<'_>,
        recipes: Vec<Recipe<'_>>,
        manner: usize,
        late: &[&Edge],
    ) -> Result<(), Refusal> {
        let mut open = Vec::from_iter(0..recipes.len());
        for _ in 0..2 {
            let rows = open.iter().filter_map(|place| {
                Some((*place, self.made(table, solver, &recipes[*place], manner, late)?))
            });
            open = self.insert(table, rows.collect()).await?;
        }
        Ok(())
    }

    /// Returns the numbers of the rows that were refused.
    async fn insert(
        &mut self,
        table: usize,
        rows: Vec<(usize, Row)>,
    ) -> Result<Vec<usize>, Refusal> {
        let (schema, dialect) = (self.schema, self.schema.dialect);
        let columns = &schema.columns[schema.tables[table].slots.clone()];
        let given = || columns.iter().enumerate().filter(|(_, column)| !column.is_generated);
        let names =
            Vec::from_iter(given().map(|(_, column)| dialect.quoted(&column.name))).join(", ");
        let overriding = if dialect == Dialect::Postgres { "OVERRIDING SYSTEM VALUE " } else { "" };
        let head = format!("INSERT INTO {} ({names}) {overriding}VALUES ", self.name(table));
        let tuple = |(_, row): &(usize, Row)| {
            format!(
                "({})",
                Vec::from_iter(given().map(|(place, _)| row.values[place].sql(dialect))).join(", ")
            )
        };
        let tuples = Vec::from_iter(rows.iter().map(tuple));
        let (mut parts, mut refused) =
            (Vec::from_iter((!rows.is_empty()).then_some(0..rows.len())), Vec::new());
        while let Some(part) = parts.pop() {
            if self.attempt(table, head.clone() + &tuples[part.clone()].join(", ")).await? {
                self.rows[table]
                    .get_or_insert_default()
                    .extend(rows[part].iter().map(|(_, row)| row.clone()));
            } else if part.len() == 1 {
                refused.push(rows[part.start].0);
            } else {
                let middle = part.start + part.len() / 2;
                parts.extend([middle..part.end, part.start..middle]);
            }
        }
        Ok(refused)
    }

    /// The rows that a migration adds must not get the keys of made-up ones. The other engines see to that themselves.
    async fn advance_sequences(&mut self, tables: &[usize]) -> Result<(), Refusal> {
        let (schema, dialect) = (self.schema, self.schema.dialect);
        let keys = tables.iter().filter_map(|table| {
            Some(&schema.columns[*schema.tables[*table].keys.first()?.first()?])
        });
        let advance = keys.filter(|column| matches!(column.ty, ColumnType::Integer { .. })).map(|column| {
            let name = self.name(column.table);
            let [table, own] = [&name, &column.name].map(|it| Value::Text(it.clone()).sql(dialect));
            format!("SELECT setval(pg_get_serial_sequence({table}, {own}), greatest(max({}), 1)) FROM {name};", dialect.quoted(&column.name))
        });
        let script: String = advance.collect();
        if dialect == Dialect::Postgres && !script.is_empty() {
            self.attempt(tables[0], script).await?;
        }
        Ok(())
    }
}
