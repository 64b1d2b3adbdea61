//! Makes one table's rows from their recipes. It starts from ordinary values, and changes one column at a time until the
//! row meets the table's constraints, its recipe's goal and, where it can, what the mappings ask of a row.

use super::evaluate::{distance, value};
use super::pool::Pools;
use super::recipes::Recipe;
use super::schema::{Edge, Schema, Slot, Table};
use super::value::Value;
use super::{Kept, Limits, Row, Trait, Wishes};
use eventpact_mapping::ddl::trace::Term;
use fastrand::Rng;
use std::collections::{BTreeSet, HashMap, HashSet};

/// What a broken constraint and a missed goal cost. Missing what is usual costs 1.
const BROKEN: u32 = 10_000;
const MISSED: u32 = 100;
/// How many parents are tried for a row.
const PARENTS: usize = 200;

type Key = Vec<Value>;
type Move = Vec<(Slot, Value)>;

/// The rows that an edge can refer to.
struct Parents<'a> {
    edge: &'a Edge,
    rows: Vec<Row>,
    /// Each row's values, as the referring columns hold them.
    keys: Vec<Key>,
    by_key: HashMap<Key, usize>,
    /// The rows to try, ordinary ones first.
    order: Vec<usize>,
    ordinary: usize,
    used: HashSet<usize>,
}

pub struct Solver<'a> {
    schema: &'a Schema,
    index: usize,
    table: &'a Table,
    pools: &'a Pools<'a>,
    usual: Vec<&'a Term>,
    varied: Vec<Slot>,
    /// By edge. `None` for one that is filled in later.
    parents: Vec<Option<Parents<'a>>>,
    taken: Vec<(Vec<Slot>, HashSet<Key>)>,
    made: Vec<Vec<Value>>,
    random: Rng,
}

impl<'a> Solver<'a> {
    /// `rows` has the rows of each table that is loaded, and those that this one already has.
    pub fn new(
        schema: &'a Schema,
        index: usize,
        pools: &'a Pools,
        (wishes, limits): (&'a Wishes, &Limits),
        rows: &[Option<Vec<Row>>],
    ) -> Self {
        let table = &schema.tables[index];
        let is_own = |slot: &Slot| table.slots.contains(slot);
        let once =
            table.slots.clone().filter(|slot| limits.banned.contains(&Trait::Repeats(*slot)));
        let keys = table.keys.iter().cloned().chain(once.map(|slot| vec![slot]));
        let mut this = Self {
            schema,
            index,
            table,
            pools,
            usual: wishes.usual.iter().filter(|term| term.columns().iter().any(is_own)).collect(),
            varied: wishes.columns.iter().copied().filter(is_own).collect(),
            parents: Vec::new(),
            taken: keys.map(|key| (key, HashSet::new())).collect(),
            made: Vec::new(),
            random: Rng::with_seed(index as u64),
        };
        for edge in &table.edges {
            let (keys, by_key, order, used) = Default::default();
            let mut parents =
                Parents { edge, rows: Vec::new(), keys, by_key, order, ordinary: 0, used };
            let others = rows[edge.parent].iter().flatten().filter(|_| edge.parent != index);
            others.for_each(|row| parents.add(schema, index, row));
            this.parents.push(rows[edge.parent].is_some().then_some(parents));
        }
        rows[index].iter().flatten().for_each(|row| this.keep(row));
        this
    }

    fn key(&self, row: &[Value], slots: &[Slot]) -> Option<Key> {
        let values = slots.iter().map(|slot| &row[slot - self.table.slots.start]);
        values.map(|value| (*value != Value::Null).then(|| value.clone())).collect()
    }

    /// Takes note of a row, so that the next ones keep clear of its keys.
    pub fn keep(&mut self, row: &Row) {
        for place in 0..self.taken.len() {
            let key = self.key(&row.values, &self.taken[place].0);
            self.taken[place].1.extend(key);
        }
        for (place, edge) in self.table.edges.iter().enumerate() {
            let key = self.key(&row.values, &edge.slots);
            let Some(parents) = &mut self.parents[place] else { continue };
            if edge.parent == self.index {
                parents.add(self.schema, self.index, row);
            }
            parents.used.extend(key.and_then(|key| parents.by_key.get(&key).copied()));
        }
        self.made.extend(row.is_made_up.then(|| row.values.clone()));
    }

    /// The rows of an edge's parent that nothing refers to yet, and may.
    pub fn childless(&self, edge: usize) -> Vec<usize> {
        let Some(parents) = &self.parents[edge] else { return Vec::new() };
        Vec::from_iter(parents.order.iter().copied().filter(|row| !parents.used.contains(row)))
    }

    /// Those with values of their own, whether or not something refers to them.
    pub fn unusual_parents(&self, edge: usize) -> Vec<usize> {
        let rows = self.parents[edge].iter().flat_map(|it| &it.rows).enumerate();
        let unusual =
            rows.filter(|(_, row)| row.is_made_up && !row.is_ordinary && row.kept.is_none());
        unusual.map(|(place, _)| place).collect()
    }

    /// For each parent that is kept for this and has no child yet, the values that refer to it by this column's edge.
    pub fn kept_for(&self, kept: Kept, slot: Slot) -> Vec<Move> {
        let mut all = self.parents.iter().flatten();
        let Some(parents) = all.find(|it| it.edge.slots.contains(&slot)) else { return Vec::new() };
        let rows = (0..parents.rows.len())
            .filter(|row| parents.rows[*row].kept == Some(kept) && !parents.used.contains(row));
        rows.map(|row| parents.edge.slots.iter().copied().zip(parents.keys[row].clone()).collect())
            .collect()
    }

    /// Of this row, or of a row that it refers to.
    fn cell(&self, row: &[Value], slot: Slot) -> Option<Value> {
        let column = &self.schema.columns[slot];
        if column.table == self.index {
            return (!column.is_generated).then(|| row[slot - self.table.slots.start].clone());
        }
        let parents =
            self.parents.iter().flatten().find(|parents| parents.edge.parent == column.table)?;
        let parent = &parents.rows[*parents.by_key.get(&self.key(row, &parents.edge.slots)?)?];
        (!column.is_generated)
            .then(|| parent.values[slot - self.schema.tables[column.table].slots.start].clone())
    }

    /// How far the row is from its recipe, and the columns that could bring it nearer.
    fn cost(&self, row: &[Value], recipe: &Recipe, blamed: &mut dyn FnMut(&[Slot])) -> u32 {
        let (cells, mut total) = (|slot| self.cell(row, slot), 0);
        let checks = self.table.checks.iter().map(|check| (check, BROKEN));
        let usual = self.usual.iter().map(|term| (*term, 1));
        for (term, weight) in checks.chain(recipe.goal.map(|goal| (goal, MISSED))).chain(usual) {
            let distance = distance(term, true, weight == BROKEN, &cells);
            if distance > 0 {
                total += distance * weight;
                blamed(&term.columns());
            }
        }
        for (slots, taken) in &self.taken {
            if self.key(row, slots).is_some_and(|key| taken.contains(&key)) {
                total += BROKEN;
                blamed(slots);
            }
        }
        for (place, parents) in
            self.parents.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?)))
        {
            let Some(key) =
                self.key(row, &parents.edge.slots).filter(|_| recipe.dangles != Some(place))
            else {
                continue;
            };
            let is_itself = parents.edge.parent == self.index
                && self.key(row, &parents.edge.references).as_ref() == Some(&key);
            if !parents.by_key.contains_key(&key) && !is_itself {
                total += BROKEN;
                blamed(&parents.edge.slots);
            }
        }
        total
    }

    fn moves(&mut self, row: &[Value], slot: Slot, recipe: &Recipe) -> Vec<Move> {
        let column = &self.schema.columns[slot];
        let is_own = column.table == self.index;
        let leads = |edge: &Edge| {
            if is_own { edge.slots.contains(&slot) } else { edge.parent == column.table }
        };
        let places = Vec::from_iter(
            (0..self.parents.len()).filter(|place| leads(&self.table.edges[*place])),
        );
        let mut moves = Vec::new();
        for parents in places.iter().filter_map(|place| self.parents[*place].as_ref()) {
            let (mut order, slots) = (parents.order.clone(), &parents.edge.slots);
            self.random.shuffle(&mut order[..parents.ordinary]);
            if self.schema.is_unique(slots) {
                order.retain(|row| !parents.used.contains(row));
            }
            let keys = order.into_iter().take(PARENTS).map(|row| &parents.keys[row]);
            moves.extend(keys.map(|key| slots.iter().copied().zip(key.iter().cloned()).collect()));
        }
        if !is_own || column.is_generated {
            return moves;
        }
        let mut values = Vec::new();
        if places.is_empty() {
            values.extend((0..6).map(|_| self.pools.ordinary(slot, &mut self.random)));
            values.extend((0..8).filter_map(|_| self.pools.between(slot, &mut self.random)));
            values.extend(self.suggested(row, slot, recipe));
        }
        let mut variants =
            Vec::from_iter(self.pools.variants(slot).iter().map(|(_, value)| value.clone()));
        self.random.shuffle(&mut variants);
        values.extend(variants);
        values.retain(|value| !self.pools.is_banned(slot, value));
        moves.extend(values.into_iter().map(|value| vec![(slot, value)]));
        moves
    }

    /// For `total = net + tax`, the values near the other side.
    fn suggested(&self, row: &[Value], slot: Slot, recipe: &Recipe) -> Vec<Value> {
        let terms = self.table.checks.iter().chain(recipe.goal).chain(self.usual.iter().copied());
        let others = terms.flat_map(Term::atoms).filter_map(|atom| match atom.operands() {
            [a, b] if *a.bare() == Term::Column(slot) => Some(b),
            [a, b] if *b.bare() == Term::Column(slot) => Some(a),
            _ => None,
        });
        let values = others
            .filter(|it| !it.columns().is_empty())
            .filter_map(|it| value(it, &|slot| self.cell(row, slot)));
        values
            .filter(|it| *it != Value::Null)
            .flat_map(|value| self.pools.around(slot, &value))
            .collect()
    }

    /// Ordinary values, and the columns that must stay as they are.
    fn start(&mut self, recipe: &Recipe) -> Option<(Vec<Value>, BTreeSet<Slot>)> {
        let (start, random) = (self.table.slots.start, &mut self.random);
        let mut row =
            Vec::from_iter(self.table.slots.clone().map(|slot| self.pools.ordinary(slot, random)));
        let mut pins = recipe.pins.clone();
        for (place, edge) in self.table.edges.iter().enumerate() {
            let chosen = self.parents[place].as_ref().and_then(|parents| match recipe.parent {
                Some((own, row)) if own == place => Some(&parents.keys[row]),
                _ => random
                    .choice(&parents.order[..parents.ordinary])
                    .or(parents.order.first())
                    .map(|row| &parents.keys[*row]),
            });
            for (position, slot) in edge.slots.iter().enumerate() {
                row[slot - start] = match chosen {
                    _ if recipe.dangles == Some(place) => continue,
                    Some(key) => key[position].clone(),
                    None if self.schema.columns[*slot].nullable => Value::Null,
                    None if edge.parent == self.index => {
                        row[edge.references[position] - start].clone()
                    }
                    None => continue,
                };
            }
            if recipe.dangles == Some(place) || recipe.parent.is_some_and(|(own, _)| own == place) {
                pins.extend(edge.slots.iter().map(|slot| (*slot, row[slot - start].clone())));
            }
        }
        for slot in self.varied.iter().filter(|_| recipe.is_mixed) {
            if let Some((_, value)) =
                random.choice(self.pools.variants(*slot)).filter(|_| random.u8(..3) == 0)
            {
                row[slot - start] = value.clone();
            }
        }
        if recipe.is_twin {
            row.clone_from(self.made.first()?);
        }
        if let Some(slot) = recipe.repeats {
            pins.push((
                slot,
                self.made
                    .iter()
                    .map(|row| &row[slot - start])
                    .find(|it| **it != Value::Null)?
                    .clone(),
            ));
        }
        pins.iter().for_each(|(slot, value)| row[slot - start] = value.clone());
        Some((row, pins.into_iter().map(|(slot, _)| slot).collect()))
    }

    /// `None` if no row was found that the recipe and the constraints both allow.
    pub fn row(&mut self, recipe: &Recipe) -> Option<Row> {
        let start = self.table.slots.start;
        for _ in 0..3 {
            let (mut row, pinned) = self.start(recipe)?;
            let (mut best, mut blamed) = (0, Vec::new());
            for _ in 0..24 {
                blamed.clear();
                best = self.cost(&row, recipe, &mut |slots| blamed.extend(slots));
                blamed.sort_unstable();
                blamed.dedup();
                blamed.retain(|slot| !pinned.contains(slot));
                self.random.shuffle(&mut blamed);
                let mut improved = None;
                for &slot in &blamed {
                    let keeps_pins = |own: &Move| {
                        own.iter()
                            .all(|(slot, it)| !pinned.contains(slot) || row[slot - start] == *it)
                    };
                    for changes in self.moves(&row, slot, recipe).into_iter().filter(keeps_pins) {
                        let mut other = row.clone();
                        changes.into_iter().for_each(|(slot, value)| other[slot - start] = value);
                        let cost = self.cost(&other, recipe, &mut |_| {});
                        if cost < best {
                            (best, improved) = (cost, Some(other));
                        }
                        if best == 0 {
                            break;
                        }
                    }
                    if best == 0 {
                        break;
                    }
                }
                match improved {
                    Some(other) => row = other,
                    None => break,
                }
            }
            if best < MISSED {
                return Some(Row {
                    values: row,
                    is_ordinary: recipe.is_plain(),
                    lonely: recipe.lonely.clone(),
                    kept: recipe.kept,
                    is_made_up: true,
                });
            } else if blamed.is_empty() {
                break;
            }
        }
        None
    }
}

impl Parents<'_> {
    fn add(&mut self, schema: &Schema, child: usize, row: &Row) {
        let start = schema.tables[self.edge.parent].slots.start;
        let pairs = self.edge.slots.iter().zip(&self.edge.references);
        let key = Vec::from_iter(pairs.map(|(own, other)| {
            row.values[other - start].clone().converted(&schema.columns[*own].ty)
        }));
        if key.contains(&Value::Null) || row.lonely.contains(&child) {
            return;
        }
        let place = self.rows.len();
        self.order.insert(if row.is_ordinary { self.ordinary } else { place }, place);
        self.ordinary += usize::from(row.is_ordinary);
        self.by_key.entry(key.clone()).or_insert(place);
        self.keys.push(key);
        self.rows.push(row.clone());
    }
}
