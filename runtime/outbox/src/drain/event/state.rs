//! Fills a contract's fields from the fetched rows.

pub use super::super::expression::Fetched;

use super::super::expression::{Datum, Scope, json};
use super::super::installed::Contract;
use super::super::session::Cell;
use super::super::violation::{Checked, Violation};
use eventpact_wire::plan;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

pub struct Mapper<'a> {
    pub contract: &'a Contract,
    pub fetched: &'a Fetched,
    pub reason: &'a str,
}

impl<'a> Mapper<'a> {
    /// `None` if a condition or a required join leaves the row out.
    pub fn state(&self, root: &'a [Cell]) -> Checked<Option<Value>> {
        let plan = &self.contract.plan;
        let tables = Some((&plan.relations[..], self.fetched));
        let mut scope = Scope { tables, ..Scope::of(self.contract.engine, root) };
        scope.rows.resize(plan.relations.len(), None);
        scope.joined(0)?.pop().map(|scope| self.value(&plan.value, &scope)).transpose()
    }

    fn value(&self, source: &plan::Value, scope: &Scope) -> Checked<Value> {
        let with = |source, element| self.value(source, &Scope { element, ..scope.clone() });
        let member = |(name, source): &(String, plan::Value)| {
            Ok((name.clone(), self.value(source, scope).map_err(|fault| fault.within(name))?))
        };
        match source {
            plan::Value::Scalar(value) => scope.eval(value)?.json(&value.ty),
            plan::Value::Constant(value) => Ok(value.clone()),
            plan::Value::Reason => Ok(self.reason.into()),
            plan::Value::Record { fields, present } => match scope.meets(present.as_slice())? {
                true => fields.iter().map(member).collect::<Checked<Map<_, _>>>().map(Value::from),
                false => Ok(Value::Null),
            },
            plan::Value::Union(branches) => {
                let first = branches
                    .iter()
                    .map(member)
                    .find(|branch| !matches!(branch, Ok((_, Value::Null))));
                Ok(first.transpose()?.map_or(Value::Null, |branch| Value::from_iter([branch])))
            }
            plan::Value::Aggregate { rows, value } => {
                let group = scope.children(*rows)?;
                Scope { group: &group, ..scope.clone() }.eval(value)?.json(&value.ty)
            }
            plan::Value::List { rows, order, element } => {
                let sorted = scope.sorted(scope.children(*rows)?, order)?;
                sorted.iter().map(|row| self.value(element, row)).collect()
            }
            plan::Value::Row { rows, value } => {
                scope.only_child(*rows)?.map_or(Ok(Value::Null), |row| self.value(value, &row))
            }
            plan::Value::Array { array, element } => match scope.eval(array)? {
                Datum::Null => Ok(Value::Null),
                Datum::List(items) => items.into_iter().map(|item| with(element, item)).collect(),
                whole => {
                    json::elements(&whole)?.into_iter().map(|item| with(element, item)).collect()
                }
            },
            plan::Value::Object { object, value } => match scope.eval(object)? {
                Datum::Null => Ok(Value::Null),
                whole => json::members(&whole)?
                    .into_iter()
                    .map(|(key, it)| Ok((key, with(value, it)?)))
                    .collect(),
            },
            plan::Value::Groups { rows, key, value } => {
                let mut groups = BTreeMap::<_, Vec<_>>::new();
                for row in scope.children(*rows)? {
                    groups.entry(row.eval(key)?.text(&key.ty)?).or_default().push(row);
                }
                let total = |group: &[Scope]| self.value(value, &Scope { group, ..scope.clone() });
                groups.into_iter().map(|(key, group)| Ok((key, total(&group)?))).collect()
            }
            plan::Value::Map { rows, key, value } => {
                let mut entries = Map::new();
                for row in scope.children(*rows)? {
                    if entries
                        .insert(row.eval(key)?.text(&key.ty)?, self.value(value, &row)?)
                        .is_some()
                    {
                        return Err(Violation::new("two entries have the same key"));
                    }
                }
                entries.sort_keys();
                Ok(entries.into())
            }
        }
    }
}
