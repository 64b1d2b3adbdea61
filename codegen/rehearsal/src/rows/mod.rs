//! Makes up rows that the database accepts, and that tell two ways of reading or changing them apart.
//!
//! The same tables, wishes and limits always give the same rows.

mod evaluate;
mod kinds;
mod load;
mod pool;
mod recipes;
mod schema;
mod solitary;
mod solve;
#[cfg(test)]
mod tests;
mod value;

pub use kinds::array;
pub use load::load;
pub use pool::literals;
pub use schema::{Schema, Slot};
pub use value::{Number, Value};

use eventpact_mapping::ddl::trace::Term;
use eventpact_model::database::ColumnType;
use indexmap::IndexSet;
use std::collections::{BTreeMap, BTreeSet};

/// What the rows should cover. Terms name their columns by [`Slot`].
#[derive(Default)]
pub struct Wishes {
    /// Other tables get only the rows that these refer to.
    pub tables: BTreeSet<usize>,
    /// Those whose values are varied.
    pub columns: BTreeSet<Slot>,
    /// True of an ordinary row, so that it has an event.
    pub usual: Vec<Term>,
    pub goals: Vec<Goal>,
    /// Expressions whose literals and casts say what their columns may hold.
    pub values: Vec<Term>,
    /// Literals for columns that do not exist yet, and that any column may be copied to.
    pub loose: IndexSet<Value>,
    pub crowds: Vec<Crowd>,
    /// Columns that refer to a parent under which one row can hide another, as in `exists` or `max`.
    pub solitary: BTreeSet<Slot>,
    /// Parts of JSON columns, each with values of the shape that is read from it.
    pub documents: Vec<(Term, [serde_json::Value; 2])>,
}

/// Some parent should have exactly this many rows that refer to it by this column, and each should meet the goal.
#[derive(PartialEq)]
pub struct Crowd {
    pub slot: Slot,
    pub count: usize,
    pub goal: Option<Term>,
}

/// Some row must meet it, also with each unusual value of the `crossed` columns.
pub struct Goal {
    pub term: Term,
    pub crossed: Vec<Slot>,
}

impl Wishes {
    pub fn for_every_table(schema: &Schema) -> Self {
        // Each partition is one side of a check.
        let checks = schema
            .tables
            .iter()
            .flat_map(|table| &table.checks)
            .filter(|check| check.name() == "or");
        let goals = checks
            .flat_map(Term::operands)
            .map(|term| Goal { term: term.clone(), crossed: Vec::new() });
        let (tables, columns) =
            ((0..schema.tables.len()).collect(), (0..schema.columns.len()).collect());
        Self { tables, columns, goals: goals.collect(), ..Self::default() }
    }

    fn terms(&self) -> impl Iterator<Item = &Term> {
        self.values.iter().chain(&self.usual)
    }
}

/// Something about rows that a migration may fail on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trait {
    /// With the value's name.
    Value(Slot, String),
    Repeats(Slot),
    Dangles(Slot),
    /// A table's row that no row of another refers to.
    Lonely(usize, usize),
    /// Any row of a table.
    Rows(usize),
}

impl Trait {
    pub fn described(&self, schema: &Schema) -> String {
        let table = |index: &usize| &schema.tables[*index].name;
        match self {
            Self::Value(slot, name) => format!("{name} in `{}`", schema.label(*slot)),
            Self::Repeats(slot) => format!("equal values in `{}`", schema.label(*slot)),
            Self::Dangles(slot) => format!("a `{}` that matches no row", schema.label(*slot)),
            Self::Lonely(parent, child) => {
                format!("a row of `{}` with none in `{}`", table(parent), table(child))
            }
            Self::Rows(index) => format!("any row of `{}`", table(index)),
        }
    }
}

/// What the rows must not have.
#[derive(Clone, Default)]
pub struct Limits {
    pub banned: BTreeSet<Trait>,
}

/// The children that a row is made for.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    /// With its number.
    Crowd(usize),
    /// One that refers to it by this column.
    Solitary(Slot),
}

#[derive(Clone)]
pub struct Row {
    pub values: Vec<Value>,
    /// Nothing about it is unusual, so other rows refer to it by choice.
    is_ordinary: bool,
    /// The tables in which no row refers to it.
    lonely: Vec<usize>,
    kept: Option<Kept>,
    /// False for a row of the user's, from the DDL or the seeds.
    pub is_made_up: bool,
}

pub struct Loaded {
    pub schema: Schema,
    /// By table.
    pub rows: Vec<Vec<Row>>,
    pub traits: Vec<Trait>,
    /// For a table that took no row, the database's last word.
    pub refusals: BTreeMap<usize, String>,
    wishes: Wishes,
    limits: Limits,
}

impl Loaded {
    pub fn wanted(&self) -> &Wishes {
        &self.wishes
    }

    /// Whether the column's type, its constraints or a ban leave no value that makes a plain comparison come out so.
    pub fn rules_out(&self, test: &Term, outcome: bool) -> bool {
        let is_simple = |term: &Term| !matches!(term.bare(), Term::Call(..));
        let is_plain = |atom: &&Term| {
            let names =
                ["", "=", "<>", "<", "<=", ">", ">=", "in", "between", "distinct", "is null"];
            names.contains(&atom.name()) && atom.operands().iter().all(is_simple)
        };
        let (&[slot], true) = (&test.columns()[..], test.atoms().iter().all(is_plain)) else {
            return false;
        };
        let column = &self.schema.columns[slot];
        let pools = pool::Pools::new(&self.schema, &self.wishes, &self.limits);
        let ordinary = pools.ordinary(slot, &mut fastrand::Rng::with_seed(0));
        let mut values = pools.variants(slot).iter().map(|(_, value)| value).chain([&ordinary]);
        let is_possible = |value: &Value| {
            let cells = |own: Slot| (own == slot).then(|| value.clone());
            let mut checks = self.schema.tables[column.table].checks.iter();
            evaluate::distance(test, outcome, !outcome, &cells) == 0
                && checks.all(|it| evaluate::distance(it, true, true, &cells) == 0)
        };
        // The rows have only some of the values that such a column can.
        let is_sampled = column.is_generated
            || matches!(
                column.ty,
                ColumnType::Other
                    | ColumnType::Json
                    | ColumnType::Array(_)
                    | ColumnType::Bytes { .. }
            );
        !is_sampled && !values.any(is_possible)
    }
}
