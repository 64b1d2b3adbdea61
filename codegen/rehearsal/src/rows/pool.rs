//! The values to try in each column: its type's edges, and every literal that stands beside it, with its neighbours.

use super::evaluate::{self, json_path};
use super::kinds::{Kind, Variant};
use super::schema::{Schema, Slot};
use super::value::{Number, Value};
use super::{Limits, Trait, Wishes};
use eventpact_mapping::ddl::trace::Term;
use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::{TEXT, is_number};
use eventpact_model::schema::pattern::{Language, Search};
use fastrand::Rng;
use indexmap::IndexMap;
use serde_json::json;

/// Of one column.
const MOST_LITERALS: usize = 150;

#[derive(Default)]
struct Pool {
    /// The type whose values this text column is cast to.
    style: Option<ColumnType>,
    /// The members that are read from this JSON column.
    members: IndexMap<Vec<String>, ColumnType>,
    /// The members that are read as lists or maps, or the whole, with values that fit.
    documents: IndexMap<Vec<String>, [serde_json::Value; 2]>,
    literals: Vec<Value>,
    variants: Vec<Variant>,
    banned: Vec<Value>,
}

pub struct Pools<'a> {
    schema: &'a Schema,
    pools: Vec<Pool>,
}

fn literal(term: &Term) -> Option<Value> {
    let value = evaluate::value(term.bare(), &|_| None)?;
    matches!(term.bare(), Term::Number(_) | Term::Text(_)).then_some(value)
}

/// The literals that matter in this very operation.
pub fn literals(term: &Term) -> Vec<Value> {
    let mut found = Vec::from_iter(term.operands().iter().filter_map(literal));
    match (term.name(), term.operands()) {
        ("" | "+" | "-" | "*" | "/" | "||" | "concat" | "round" | "case" | "->" | "->>", _) => {
            found.clear()
        }
        (
            operator @ ("like" | "ilike" | "~" | "regexp_replace" | "regexp_substr"),
            [_, pattern, ..],
        ) => {
            let Some(Value::Text(pattern)) = literal(pattern) else { return found };
            let expression = evaluate::expression(
                if operator.contains("like") { operator } else { "~" },
                &pattern,
            );
            let texts = Language::new(Some(&expression), None);
            let examples =
                [0, 9, 10, 11, 12].into_iter().filter_map(|least| match texts.shortest(least) {
                    Search::Found(text) if !text.contains('\0') => Some(Value::Text(text)),
                    _ => None,
                });
            found = examples.chain([Value::Text(pattern.replace('%', "x"))]).collect();
        }
        // In `price * 100 > 5000`, the boundary is at 50.
        (_, operands) => {
            let inner = operands
                .iter()
                .flat_map(Term::parts)
                .filter(|it| ["+", "-", "*", "/"].contains(&it.name()));
            let factors =
                Vec::from_iter(inner.flat_map(|it| it.operands().iter().filter_map(literal)));
            for pair in Vec::from_iter(
                found.iter().flat_map(|a| factors.iter().map(move |b| (a.clone(), b))),
            ) {
                let (Value::Number(a), Value::Number(b)) = pair else { continue };
                let (a, b) = (a.float(), b.float());
                found.extend(
                    [a / b, a * b, a - b, a + b]
                        .into_iter()
                        .filter_map(Number::near)
                        .map(Value::Number),
                );
            }
        }
    }
    found
}

impl<'a> Pools<'a> {
    pub fn new(schema: &'a Schema, wishes: &Wishes, limits: &Limits) -> Self {
        let mut this =
            Self { schema, pools: schema.columns.iter().map(|_| Pool::default()).collect() };
        let checks = schema.tables.iter().flat_map(|table| &table.checks);
        let parts = Vec::from_iter(wishes.terms().chain(checks).flat_map(Term::parts));
        parts.iter().for_each(|part| this.learn_shape(part));
        for (term, samples) in &wishes.documents {
            if let Some((slot, path)) = json_path(term)
                .filter(|(slot, _)| !matches!(schema.columns[*slot].ty, ColumnType::Array(_)))
            {
                this.pools[slot].documents.entry(path).or_insert_with(|| samples.clone());
            }
        }
        parts.iter().for_each(|part| this.learn_literals(part));
        for &slot in wishes.columns.iter().filter(|slot| schema.edge_of(**slot).is_none()) {
            let suits = |value: &&Value| {
                matches!(value, Value::Number(_)) == is_number(&schema.columns[slot].ty)
            };
            wishes.loose.iter().filter(suits).for_each(|value| this.add(slot, value));
        }
        for slot in 0..schema.columns.len() {
            this.finish(slot, limits);
        }
        this
    }

    pub fn kind(&self, slot: Slot) -> Kind<'_> {
        let column = &self.schema.columns[slot];
        let ty = self.pools[slot].style.as_ref().unwrap_or(&column.ty);
        Kind { ty, column, dialect: self.schema.dialect }
    }

    fn learn_shape(&mut self, term: &Term) {
        let Some((slot, path)) = json_path(term) else { return };
        let (pool, own) = (&mut self.pools[slot], &self.schema.columns[slot].ty);
        let cast = if let Term::Cast(_, ty) = term { Some(ty) } else { None };
        let cast = cast.filter(|ty| {
            !matches!(ty, ColumnType::Text { .. } | ColumnType::Other | ColumnType::Array(_))
        });
        let is_text = matches!(own, ColumnType::Text { .. } | ColumnType::Other);
        match (path.is_empty(), cast) {
            (true, Some(ty)) if is_text => _ = pool.style.get_or_insert(ty.clone()),
            (true, _) => {}
            (false, _) => {
                pool.style = is_text.then_some(ColumnType::Json);
                let member = pool.members.entry(path).or_insert(TEXT);
                cast.into_iter().for_each(|ty| *member = ty.clone());
            }
        }
    }

    fn learn_literals(&mut self, term: &Term) {
        for value in literals(term) {
            let paths =
                term.operands().iter().filter_map(json_path).filter(|(_, path)| !path.is_empty());
            for (slot, path) in Vec::from_iter(paths) {
                let json = self.object(slot, &mut Rng::with_seed(0), Some((&path, &value)));
                self.pools[slot].literals.push(json);
            }
            term.columns().into_iter().for_each(|slot| self.add(slot, &value));
        }
    }

    /// A column that refers to another can have a value only if that one does.
    fn add(&mut self, mut slot: Slot, literal: &Value) {
        for _ in 0..8 {
            let own = &self.schema.columns[slot].ty;
            for value in Vec::from_iter(
                self.kind(slot).around(literal).into_iter().map(|it| stored(it, own)),
            ) {
                let literals = &mut self.pools[slot].literals;
                if literals.len() < MOST_LITERALS && !literals.contains(&value) {
                    literals.push(value);
                }
            }
            let Some(edge) = self.schema.edge_of(slot) else { break };
            slot = edge
                .slots
                .iter()
                .zip(&edge.references)
                .find(|(own, _)| **own == slot)
                .map_or(slot, |it| *it.1);
        }
    }

    fn finish(&mut self, slot: Slot, limits: &Limits) {
        let (column, random) = (&self.schema.columns[slot], &mut Rng::with_seed(slot as u64));
        let mut variants =
            Vec::from_iter(column.nullable.then(|| ("null".to_owned(), Value::Null)));
        // A sequence would run out after the largest number, and no key is empty or negative.
        let is_key =
            self.schema.tables[column.table].keys.first().is_some_and(|key| key[..] == [slot]);
        if !(is_key && is_number(&column.ty)) && self.schema.edge_of(slot).is_none() {
            let edges = self.kind(slot).edges(random).into_iter();
            variants.extend(edges.map(|(name, value)| (name, stored(value, &column.ty))));
        }
        if let Some(style) =
            self.pools[slot].style.as_ref().filter(|_| self.schema.edge_of(slot).is_none())
        {
            variants.push((
                "other text".into(),
                Kind { ty: &column.ty, ..self.kind(slot) }.ordinary(random, false),
            ));
            variants.extend(
                is_number(style).then(|| ("a leading zero".into(), Value::Text("07".into()))),
            );
        }
        let pool = &mut self.pools[slot];
        for value in &pool.literals {
            let name = match value.to_string() {
                text if text.len() > 40 => format!("{} characters", text.chars().count()),
                text if matches!(value, Value::Number(_)) => text,
                text => format!("'{text}'"),
            };
            if variants.iter().all(|(_, known)| known != value) {
                variants.push((name, value.clone()));
            }
        }
        let is_banned =
            |(name, _): &Variant| limits.banned.contains(&Trait::Value(slot, name.clone()));
        let (banned, kept): (Vec<_>, Vec<_>) = variants.into_iter().partition(is_banned);
        (pool.banned, pool.variants) = (banned.into_iter().map(|(_, value)| value).collect(), kept);
    }

    pub fn variants(&self, slot: Slot) -> &[Variant] {
        &self.pools[slot].variants
    }

    pub fn has_literals(&self, slot: Slot) -> bool {
        !self.pools[slot].literals.is_empty()
    }

    pub fn is_banned(&self, slot: Slot, value: &Value) -> bool {
        self.pools[slot].banned.contains(value)
    }

    /// The values near one that another column has.
    pub fn around(&self, slot: Slot, value: &Value) -> Vec<Value> {
        self.kind(slot)
            .around(value)
            .into_iter()
            .map(|it| stored(it, &self.schema.columns[slot].ty))
            .collect()
    }

    /// A number between two of the column's literals, for a range that holds no ordinary value.
    pub fn between(&self, slot: Slot, random: &mut Rng) -> Option<Value> {
        let (_, _, scale) = self.kind(slot).range()?;
        let mut pick = || match random.choice(&self.pools[slot].literals)? {
            Value::Number(number) => Some(number.at(scale)),
            _ => None,
        };
        let (a, b) = (pick()?, pick()?);
        Some(Value::Number(Number::new(random.i128(a.min(b)..=a.max(b)), scale)))
    }

    pub fn ordinary(&self, slot: Slot, random: &mut Rng) -> Value {
        if !self.pools[slot].members.is_empty() || !self.pools[slot].documents.is_empty() {
            return self.object(slot, random, None);
        }
        let mut values = std::iter::repeat_with(|| {
            let value = self.kind(slot).ordinary(random, self.schema.is_unique(&[slot]));
            stored(value, &self.schema.columns[slot].ty)
        });
        values
            .by_ref()
            .take(20)
            .find(|value| !self.is_banned(slot, value))
            .or_else(|| values.next())
            .unwrap_or(Value::Null)
    }

    fn object(&self, slot: Slot, random: &mut Rng, given: Option<(&Vec<String>, &Value)>) -> Value {
        let mut object = json!({"n": random.u32(1001..9999)});
        for (path, ty) in &self.pools[slot].members {
            let value = match given {
                Some((own, value)) if own == path => value.clone(),
                _ => Kind { ty, ..self.kind(slot) }.ordinary(random, false),
            };
            let member = member(&mut object, path);
            if !member.is_object() {
                *member = value.json();
            }
        }
        for (path, samples) in &self.pools[slot].documents {
            *member(&mut object, path) = samples[random.usize(..2)].clone();
        }
        Value::Text(object.to_string())
    }
}

/// Makes the objects on the way.
fn member<'a>(object: &'a mut serde_json::Value, path: &[String]) -> &'a mut serde_json::Value {
    path.iter().fold(object, |parent, key| {
        if !parent.is_object() {
            *parent = json!({});
        }
        &mut parent[key]
    })
}

/// A value of a column's style, as the column itself holds it.
fn stored(value: Value, ty: &ColumnType) -> Value {
    match (value, ty) {
        (value @ (Value::Number(_) | Value::Bool(_)), ColumnType::Text { .. }) => {
            Value::Text(value.to_string())
        }
        (value, _) => value,
    }
}
