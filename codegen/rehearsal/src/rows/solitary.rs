//! Under `exists`, `max` or a `limit`, a row's siblings can hide what becomes of it. So each unusual row is made a second
//! time, as the only child of a parent.

use super::recipes::Recipe;
use super::schema::{Schema, Slot};
use super::solve::Solver;
use super::{Kept, Wishes};

/// Of one kind of a table's rows.
pub const MOST: usize = 300;

/// The table's columns that refer to such parents.
pub fn slots(schema: &Schema, wishes: &Wishes, table: usize) -> Vec<Slot> {
    let is_own =
        |slot: &Slot| schema.columns[*slot].table == table && schema.edge_of(*slot).is_some();
    wishes.solitary.iter().copied().filter(is_own).collect()
}

/// Returns those rows for each table, and adds their parents to `unusual`. `order` has parents first.
pub fn plan<'a>(
    schema: &Schema,
    wishes: &Wishes,
    order: &[usize],
    unusual: &mut [Vec<Recipe<'a>>],
) -> Vec<Vec<Recipe<'a>>> {
    let mut alone = vec![Vec::new(); schema.tables.len()];
    for &table in order.iter().rev() {
        let (slots, edges) = (slots(schema, wishes, table), &schema.tables[table].edges);
        if slots.is_empty() {
            continue;
        }
        // A row that is itself kept for a child must not be hidden either.
        alone[table].extend(unusual[table].extract_if(.., |it| it.kept.is_some()));
        let is_telling = |it: &&Recipe| {
            !it.is_mixed && (it.goal.is_some() || !it.pins.is_empty() || !it.lonely.is_empty())
        };
        alone[table].extend(unusual[table].iter().filter(is_telling).take(MOST).cloned());
        for slot in slots {
            let others = edges
                .iter()
                .filter(|it| !it.slots.contains(&slot) && wishes.tables.contains(&it.parent));
            let carriers = others.map(|it| {
                unusual[it.parent].iter().filter(|it| it.kept.is_none()).take(MOST).count()
            });
            let count = alone[table].len() + carriers.sum::<usize>();
            let parent = Recipe { kept: Some(Kept::Solitary(slot)), ..Recipe::default() };
            schema
                .edge_of(slot)
                .into_iter()
                .for_each(|edge| unusual[edge.parent].extend(vec![parent.clone(); count]));
        }
    }
    alone
}

/// Gives each row a parent of its own, as long as there are any.
pub fn set_apart(solver: &Solver, slot: Slot, recipes: &mut [Recipe]) {
    for (recipe, pins) in recipes.iter_mut().zip(solver.kept_for(Kept::Solitary(slot), slot)) {
        // What the recipe says of that column comes last, and so holds.
        recipe.pins.splice(..0, pins);
    }
}
