//! Fills the members of a record or a union, and decides when the whole is null.

use super::reads::inputs;
use crate::expression::{Conjunct, Outcome};
use crate::planner::{Planner, every};
use eventpact_model::diagnostic::{Diagnostic, Span};
use eventpact_model::plan::{ColumnRef, Expr, Operator, RelationId, Value};
use eventpact_model::schema::{Contract, Kind, Shape, Type};
use eventpact_model::syntax::{Selection, Text};

pub type Fields = Vec<(String, Option<Value>)>;

pub fn complete(fields: Fields) -> Option<Vec<(String, Value)>> {
    fields.into_iter().map(|(name, value)| Some((name, value?))).collect()
}

impl Planner<'_> {
    fn at_member<T>(&mut self, name: &str, step: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(name.into());
        let result = step(self);
        self.path.pop();
        result
    }

    /// Reports the names in `select` that are no members, and returns the members that they seem to mean.
    fn misspelt<'n>(
        &mut self,
        owner: &str,
        members: &[&'n str],
        select: &[Selection],
    ) -> Vec<&'n str> {
        let mut meant = Vec::new();
        if self.lost_fields {
            return meant;
        }
        for Selection { field, .. } in
            select.iter().filter(|s| !members.contains(&s.field.as_str()))
        {
            let message = format!("`{owner}` has no `{}`", field.value);
            self.report(
                Diagnostic::error("unknown-field", message).at(&field.span).suggest(field, members),
            );
            meant.extend(eventpact_model::diagnostic::nearest(field, members));
        }
        meant
    }

    /// `source` is where the table that omitted fields come from is named.
    pub fn fields(&mut self, record: &str, select: &[Selection], source: &Span) -> Fields {
        let contract = self.contract;
        let fields = contract.types[record].fields();
        let names: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
        let meant = self.misspelt(record, &names, select);
        let has_reason = contract.kind == Kind::Composite && record == contract.record;
        let filled = fields.iter().map(|field| {
            let value = self.at_member(&field.name, |this| {
                match select.iter().find(|selection| selection.field.value == field.name) {
                    Some(given) => {
                        this.value(&field.ty, &given.value, &given.field.span, Some(field))
                    }
                    None if has_reason && field.name == Contract::REASON => Some(Value::Reason),
                    None if meant.contains(&&*field.name) => None,
                    None => this.omitted(field, source),
                }
            });
            (field.name.clone(), value)
        });
        filled.collect()
    }

    /// The record of each row of a nested source, which is never null.
    pub fn row_record(&mut self, name: &str, select: &[Selection], source: &Span) -> Option<Value> {
        Some(Value::Record { present: None, fields: complete(self.fields(name, select, source))? })
    }

    /// A record from the rows already in scope.
    pub fn record(
        &mut self,
        ty: &Type,
        name: &str,
        select: &[Selection],
        filter: Option<&Text>,
    ) -> Option<Value> {
        let source = self.relation(self.scope()).origin.clone();
        let mut tests = Vec::new();
        if let Some(filter) = filter {
            if !ty.is_optional() {
                return self.fail(
                    Diagnostic::error("nullable-value", "this record is null where the condition fails, and is required")
                        .at(&filter.span)
                        .help("make the field `optional`, or move the condition to the source's own `where`"),
                );
            }
            tests.extend(
                every(self.conjuncts(filter))?.into_iter().map(|Conjunct { test, .. }| test),
            );
            tests.iter().for_each(|test| self.assume(test, Outcome::True));
        }
        if ty.is_optional() {
            let (relations, found) = (self.relations.len(), self.found.len());
            let outer = self.trial.replace(Vec::new());
            let draft = self.row_record(name, select, &source);
            let in_trial = outer.is_some();
            let needed = std::mem::replace(&mut self.trial, outer).unwrap_or_default();
            // One trial serves for a record inside another's trial; two at each level would take exponential time.
            let draft = match draft {
                Some(draft) if !in_trial => draft,
                draft => return draft,
            };
            let implied = self.presence(&draft, needed, RelationId(relations), filter.is_some());
            self.relations.truncate(relations);
            self.dependent.retain(|id| id.0 < relations);
            self.found.truncate(found);
            implied.iter().for_each(|test| self.assume(test, Outcome::True));
            tests.extend(implied);
        }
        let fields = complete(self.fields(name, select, &source))?;
        Some(Value::Record { present: Expr::combined(tests, Operator::And), fields })
    }

    /// What must hold for an optional record to exist. Relations from `own` on belong to its nested sources.
    fn presence(
        &self,
        draft: &Value,
        mut needed: Vec<RelationId>,
        own: RelationId,
        filtered: bool,
    ) -> Vec<Expr> {
        needed.retain(|id| *id < own);
        if needed.is_empty() && !filtered {
            let mut used = inputs(draft, &self.relations)
                .into_iter()
                .map(|c| c.relation)
                .filter(|id| *id < own);
            let chain = |id| std::iter::successors(Some(id), |id| self.relation(*id).parent);
            let mut shared: Vec<RelationId> = used.next().into_iter().flat_map(chain).collect();
            used.for_each(|id| shared.retain(|shared| chain(id).any(|above| above == *shared)));
            needed.extend(shared.into_iter().find(|id| !self.is_present(*id)));
        }
        needed.sort_unstable();
        needed.dedup();
        let found = |id: &RelationId| {
            let column = self.relation(*id).links.first()?.column.clone();
            Some(self.column(ColumnRef { relation: *id, column })?.null_test().negated())
        };
        match draft {
            Value::Record { fields, .. } if needed.is_empty() && !filtered => {
                let values = fields.iter().map(|(_, value)| match value {
                    Value::Scalar { value, .. } if value.nullable => {
                        Some(value.clone().null_test().negated())
                    }
                    _ => None,
                });
                values
                    .collect::<Option<_>>()
                    .and_then(|tests| Expr::combined(tests, Operator::Or))
                    .into_iter()
                    .collect()
            }
            _ => needed.iter().filter_map(found).collect(),
        }
    }

    pub fn union(
        &mut self,
        ty: &Type,
        name: &str,
        select: &[Selection],
        at: &Span,
    ) -> Option<Value> {
        let Shape::Union { branches } = &self.contract.types[name].shape else { return None };
        let names: Vec<&str> = branches.iter().map(|branch| &*branch.name).collect();
        self.misspelt(name, &names, select);
        let branches = every(select.iter().map(|Selection { field, value }| {
            let branch = branches.iter().find(|branch| branch.name == field.value)?;
            let ty = branch.ty.clone().optional();
            let value = self.at_member(field, |this| this.value(&ty, value, &field.span, None))?;
            Some((branch.name.clone(), value))
        }))?;
        if ty.is_optional()
            || self.trial.is_some()
            || branches.iter().any(|(_, value)| !can_be_null(value))
        {
            return Some(Value::Union { branches });
        }
        self.fail(
            Diagnostic::error(
                "nullable-value",
                "every branch can be null, and a value is required here",
            )
            .at(at)
            .help("make the field `optional`, or end with a branch that is never null"),
        )
    }
}

fn can_be_null(value: &Value) -> bool {
    match value {
        Value::Scalar { value, .. }
        | Value::Aggregate { value, .. }
        | Value::Object { object: value, .. }
        | Value::Array { array: value, .. } => value.nullable,
        Value::Record { present, .. } => present.is_some(),
        Value::Null | Value::Copy(_) | Value::Union { .. } | Value::Row { .. } => true,
        Value::Groups { .. } => false,
        Value::List { .. } | Value::Map { .. } | Value::Constant(_) | Value::Reason => false,
    }
}
