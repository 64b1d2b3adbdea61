//! Computes a plan's expressions over fetched rows. Every result is the one that PostgreSQL gives, so that a mapping
//! means the same on every engine; what fails there is a violation here.

mod aggregates;
mod arrays;
mod cast;
mod datum;
mod functions;
mod intervals;
pub mod json;
mod mysql;
mod numbers;
mod operators;
mod patterns;
mod rows;
mod sqlite;
mod stored;
#[cfg(test)]
mod tests;
mod text;
mod times;

pub use cast::cast;
pub use datum::Datum;
pub use rows::Fetched;

use super::plan::{Expr, Operation, Type};
use super::session::{Cell, Engine};
use super::violation::{Checked, Violation};
use std::cmp::Ordering;
use std::rc::Rc;

/// One row of each relation that has one.
#[derive(Clone)]
pub struct Scope<'a> {
    pub engine: Engine,
    pub rows: Vec<Option<&'a [Cell]>>,
    /// What aggregates run over.
    pub group: &'a [Scope<'a>],
    /// The current group of each grouped relation.
    pub groups: Vec<(usize, Rc<[Scope<'a>]>)>,
    /// Where joins and subqueries find their rows.
    pub tables: Option<(&'a [eventpact_wire::plan::Relation], &'a Fetched)>,
    pub element: Datum,
}

/// The compiler has typed every expression, so only a damaged plan can have this.
fn ill_typed() -> Violation {
    Violation::new("the installed mapping gives an operation operands that it does not take")
}

impl<'a> Scope<'a> {
    pub fn of(engine: Engine, root: &'a [Cell]) -> Self {
        Self {
            engine,
            rows: vec![Some(root)],
            group: &[],
            groups: Vec::new(),
            tables: None,
            element: Datum::Null,
        }
    }

    pub fn cell(&self, relation: usize, index: usize) -> &'a Cell {
        let row = self.rows.get(relation).copied().flatten();
        row.and_then(|row| row.get(index)).unwrap_or(&Cell::Null)
    }

    /// A row that one condition rules out is no violation, whatever the others make of it.
    pub fn meets(&self, conditions: &[Expr]) -> Checked<bool> {
        let mut all = Ok(true);
        for condition in conditions {
            match self.eval(condition) {
                Ok(value) if value.truth() != Some(true) => return Ok(false),
                Ok(_) => {}
                Err(violation) => all = Err(violation),
            }
        }
        all
    }

    pub fn eval(&self, expr: &Expr) -> Checked<Datum> {
        use Operation::*;
        let (ty, operands) = (&expr.ty, &expr.operands[..]);
        let operand = |index: usize| operands.get(index).ok_or_else(ill_typed);
        // The value and the type of the only operand, unless it is null.
        let strict = |apply: &dyn Fn(Datum, &Type) -> Checked<Datum>| {
            let operand = operand(0)?;
            match self.eval(operand)? {
                Datum::Null => Ok(Datum::Null),
                value => apply(value, &operand.ty),
            }
        };
        match &expr.operation {
            Cell(relation, index, column) => {
                stored::read(self.engine, self.cell(*relation, *index), ty)
                    .map_err(|fault| Violation::new(format!("the column {column} {fault}")))
            }
            Null => Ok(Datum::Null),
            Literal(text) => cast::literal(text, ty),
            Cast => strict(&|value, of| cast(value, of, ty)),
            Not => strict(&|value, _| Ok(value.truth().map(|truth| !truth).into())),
            Negate => strict(&|value, _| numbers::negate(&value, ty)),
            IsNull => Ok(Some(self.eval(operand(0)?)?.is_null()).into()),
            Operator(operator) => self.binary((operand(0)?, *operator, operand(1)?), ty),
            In => {
                let orders = self.orders(operands)?;
                Ok(decide(true, orders.iter().map(|order| order.map(Ordering::is_eq))))
            }
            Between => {
                let [low, high] = self.orders(operands)?[..] else { return Err(ill_typed()) };
                Ok(decide(false, [low.map(Ordering::is_ge), high.map(Ordering::is_le)]))
            }
            Case => {
                let (otherwise, arms) = operands.split_last().ok_or_else(ill_typed)?;
                self.case(arms, otherwise)
            }
            Function(function) => self.call(*function, expr),
            Extract(unit) => strict(&|value, _| times::extract(*unit, &value)),
            Truncate(unit) => strict(&|value, _| times::truncate(*unit, &value)),
            Zone(zone) => {
                strict(&|value, of| times::at_zone(zone, &value, matches!(of, Type::Instant(_))))
            }
            Aggregate(function, distinct) => self.aggregate(*function, *distinct, expr),
            Collect { separator, distinct, order } => {
                self.collect(operands, separator.as_deref(), *distinct, order)
            }
            Subquery(relation, take) => self.subquery(*relation, *take, operands.first()),
            Grouped(relation) => self.of_group(*relation, operand(0)?),
            Element => Ok(self.element.clone()),
        }
    }

    /// How the first operand compares with each of the others.
    fn orders(&self, operands: &[Expr]) -> Checked<Vec<Option<Ordering>>> {
        let (first, others) = operands.split_first().ok_or_else(ill_typed)?;
        let value = self.eval(first)?;
        let order = |other| Ok(value.compare(&self.eval(other)?, &first.ty, self.engine));
        others.iter().map(order).collect()
    }

    fn case(&self, arms: &[Expr], otherwise: &Expr) -> Checked<Datum> {
        let (subject, arms) = arms.split_at(arms.len() % 2);
        let value = subject.first().map(|subject| self.eval(subject)).transpose()?;
        for arm in arms.chunks(2) {
            let when = self.eval(&arm[0])?;
            let applies = match &value {
                Some(value) => {
                    value.compare(&when, &subject[0].ty, self.engine).map(Ordering::is_eq)
                }
                None => when.truth(),
            };
            if applies == Some(true) {
                return self.eval(&arm[1]);
            }
        }
        self.eval(otherwise)
    }
}

/// SQL's `or` of the tests if `deciding` is true, and else their `and`.
fn decide(deciding: bool, tests: impl IntoIterator<Item = Option<bool>>) -> Datum {
    let mut result = Some(!deciding);
    for test in tests {
        if test == Some(deciding) {
            return test.into();
        }
        result = result.and(test);
    }
    result.into()
}
