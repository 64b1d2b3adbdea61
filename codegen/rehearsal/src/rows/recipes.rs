//! Which rows a table gets. Most are ordinary but for one thing, so that each of them has an event unless that thing
//! keeps it out, and so that leaving out a kind of row costs no other.

use super::pool::Pools;
use super::schema::{Schema, Slot};
use super::value::Value;
use super::{Kept, Limits, Trait, Wishes};
use eventpact_mapping::ddl::trace::Term;

/// Of one table.
pub const MOST: usize = 1500;
const MIXED: usize = 12;

#[derive(Clone, Default)]
pub struct Recipe<'a> {
    pub pins: Vec<(Slot, Value)>,
    pub goal: Option<&'a Term>,
    /// An edge, and the parent's row to refer to.
    pub parent: Option<(usize, usize)>,
    /// Takes the value of an earlier row here.
    pub repeats: Option<Slot>,
    /// An edge on which no parent matches.
    pub dangles: Option<usize>,
    /// The tables in which no row may refer to it.
    pub lonely: Vec<usize>,
    pub kept: Option<Kept>,
    /// Starts from unusual values in several columns.
    pub is_mixed: bool,
    /// Equals an earlier row wherever no key forbids it.
    pub is_twin: bool,
}

impl Recipe<'_> {
    pub fn is_plain(&self) -> bool {
        let Self { pins, goal, parent, repeats, dangles, lonely, kept, is_mixed, is_twin } = self;
        pins.is_empty()
            && lonely.is_empty()
            && !is_mixed
            && !is_twin
            && goal.is_none()
            && (parent, repeats, dangles, kept) == (&None, &None, &None, &None)
    }
}

/// The rows that differ from the ordinary, and the traits that they bring.
pub fn unusual<'a>(
    schema: &Schema,
    table: usize,
    pools: &Pools,
    wishes: &'a Wishes,
    limits: &Limits,
    traits: &mut Vec<Trait>,
) -> Vec<Recipe<'a>> {
    let own = &schema.tables[table];
    let is_own = |slot: &Slot| own.slots.contains(slot) && !schema.columns[*slot].is_generated;
    let pinned = |slot: Slot, goal| {
        let pins = pools.variants(slot).iter().map(move |(_, value)| vec![(slot, value.clone())]);
        pins.map(move |pins| Recipe { pins, goal, ..Recipe::default() })
    };
    let goals =
        Vec::from_iter(wishes.goals.iter().filter(|goal| goal.term.columns().iter().any(is_own)));
    // A goal may need the one row that can have some key, so goals come first.
    let mut recipes = Vec::from_iter(
        goals.iter().map(|goal| Recipe { goal: Some(&goal.term), ..Recipe::default() }),
    );
    let mut allows = |own: Trait| {
        traits.push(own.clone());
        !limits.banned.contains(&own)
    };
    let is_wanted = wishes.tables.contains(&table);
    for slot in own.slots.clone().filter(is_own) {
        let is_referenced = || {
            schema.tables.iter().flat_map(|it| &it.edges).any(|it| it.references.contains(&slot))
        };
        if wishes.columns.contains(&slot) || pools.has_literals(slot) && is_referenced() {
            pools
                .variants(slot)
                .iter()
                .for_each(|(name, _)| _ = allows(Trait::Value(slot, name.clone())));
            recipes.extend(pinned(slot, None));
        }
        if wishes.columns.contains(&slot)
            && !schema.is_unique(&[slot])
            && allows(Trait::Repeats(slot))
        {
            recipes.push(Recipe { repeats: Some(slot), ..Recipe::default() });
        }
    }
    if !is_wanted {
        return recipes;
    }
    for (index, edge) in own.edges.iter().enumerate().filter(|(_, edge)| !edge.is_enforced) {
        recipes.extend(
            allows(Trait::Dangles(edge.slots[0]))
                .then(|| Recipe { dangles: Some(index), ..Recipe::default() }),
        );
    }
    for (number, crowd) in wishes.crowds.iter().enumerate() {
        if schema.edge_of(crowd.slot).is_some_and(|edge| edge.parent == table) {
            recipes.push(Recipe { kept: Some(Kept::Crowd(number)), ..Recipe::default() });
        }
    }
    let refers =
        |child: &usize| schema.tables[*child].edges.iter().any(|edge| edge.parent == table);
    let children = Vec::from_iter(
        wishes
            .tables
            .iter()
            .copied()
            .filter(refers)
            .filter(|child| allows(Trait::Lonely(table, *child))),
    );
    let lonely = children
        .iter()
        .map(|child| vec![*child])
        .chain((children.len() > 1).then(|| children.clone()));
    recipes.extend(lonely.map(|lonely| Recipe { lonely, ..Recipe::default() }));

    let is_nullable =
        |slot: &Slot| pools.variants(*slot).iter().any(|(_, value)| *value == Value::Null);
    let nulls = wishes
        .columns
        .iter()
        .copied()
        .filter(is_own)
        .filter(is_nullable)
        .map(|slot| (slot, Value::Null));
    recipes.push(Recipe { pins: nulls.collect(), ..Recipe::default() });
    recipes.push(Recipe { is_twin: true, ..Recipe::default() });
    recipes.extend((0..MIXED).map(|_| Recipe { is_mixed: true, ..Recipe::default() }));
    for goal in goals {
        recipes.push(Recipe { goal: Some(&goal.term), is_mixed: true, ..Recipe::default() });
        recipes.extend(
            goal.crossed
                .iter()
                .copied()
                .filter(is_own)
                .flat_map(|slot| pinned(slot, Some(&goal.term))),
        );
    }
    recipes.truncate(MOST);
    recipes
}
