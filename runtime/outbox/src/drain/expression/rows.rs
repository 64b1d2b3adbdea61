//! Joins the fetched rows. The result does not depend on the order in which the engine returned them.

use super::super::installed::Contract;
use super::super::plan::Order;
use super::super::session::Row;
use super::{Checked, Datum, Expr, Scope, Violation, ill_typed};
use eventpact_wire::plan::{Operation, Relation, Take};
use std::cmp::Ordering;
use std::collections::HashMap;

/// By relation, and then by the mark of the parent's values. The root's rows have the empty mark.
pub struct Fetched(Vec<HashMap<Vec<u8>, Vec<Row>>>);

impl Fetched {
    /// Each row starts with its relation and that mark.
    pub fn new(contract: &Contract, rows: Vec<Row>) -> Self {
        let mut relations = vec![HashMap::<_, Vec<Row>>::new(); contract.plan.relations.len()];
        for mut row in rows {
            let (relation, mark) =
                (row[0].number().unwrap_or(0), row[1].bytes().unwrap_or_default().to_vec());
            row.drain(..2);
            relations[relation].entry(mark).or_default().push(row);
        }
        Self(relations)
    }

    pub fn roots(&self) -> &[Row] {
        self.under(0, Some(&[]))
    }

    fn under(&self, relation: usize, mark: Option<&[u8]>) -> &[Row] {
        mark.and_then(|mark| self.0[relation].get(mark)).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Scope<'a> {
    fn relations(&self) -> Checked<(&'a [Relation], &'a Fetched)> {
        self.tables.ok_or_else(ill_typed)
    }

    fn linked(&self, relation: usize) -> Checked<&'a [Row]> {
        let (relations, fetched) = self.relations()?;
        let parent = relations.get(relation).ok_or_else(ill_typed)?.parent;
        Ok(fetched
            .under(relation, parent.and_then(|(parent, cell)| self.cell(parent, cell).bytes())))
    }

    fn with(&self, relation: usize, row: &'a Row) -> Self {
        let mut scope = self.clone();
        scope.rows[relation] = Some(row);
        scope
    }

    /// Adds the lookups of the root or of a nested source, and keeps what then meets all conditions.
    pub fn joined(self, own: usize) -> Checked<Vec<Self>> {
        let (relations, _) = self.relations()?;
        let mut scopes = vec![self];
        for (index, lookup) in
            relations.iter().enumerate().filter(|(i, r)| r.scope == own && *i != own)
        {
            for mut scope in std::mem::take(&mut scopes) {
                let known = scopes.len();
                scope.rows[index] = None;
                for row in scope.linked(index)? {
                    let found = scope.with(index, row);
                    if found.meets(&lookup.conditions)? {
                        scopes.push(found);
                    }
                }
                match scopes.len() - known {
                    0 if lookup.optional => scopes.push(scope),
                    2.. if !lookup.multiplies => {
                        return Err(Violation::new(format!(
                            "the join `{}` finds several rows",
                            lookup.alias
                        )));
                    }
                    _ => {}
                }
            }
        }
        let kept = |scope: Self| {
            scope.meets(&relations[own].conditions).map(|it| it.then_some(scope)).transpose()
        };
        scopes.into_iter().filter_map(kept).collect()
    }

    /// The rows of a nested source.
    pub fn children(&self, relation: usize) -> Checked<Vec<Self>> {
        let mut all = Vec::new();
        for row in self.linked(relation)? {
            all.extend(self.with(relation, row).joined(relation)?);
        }
        if let Some((keys, having)) = &self.relations()?.0[relation].grouping {
            let rows = self.keyed(std::mem::take(&mut all), keys)?;
            for same in rows.chunk_by(|(a, _), (b, _)| self.compare(a, b, keys).is_eq()) {
                let mut group = self.clone();
                group.groups.push((relation, same.iter().map(|(_, row)| row.clone()).collect()));
                all.extend(group.meets(having)?.then_some(group));
            }
        }
        if let Some((count, order)) = &self.relations()?.0[relation].limit {
            all = self.sorted(all, order)?;
            all.truncate(*count);
        }
        Ok(all)
    }

    pub(super) fn of_group(&self, relation: usize, value: &Expr) -> Checked<Datum> {
        let (_, group) = self.groups.iter().find(|it| it.0 == relation).ok_or_else(ill_typed)?;
        if matches!(value.operation, Operation::Aggregate(..) | Operation::Collect { .. }) {
            return Scope { group, ..self.clone() }.eval(value);
        }
        // A collation can take different texts for one key.
        let values = group.iter().map(|row| row.eval(value)).collect::<Checked<_>>()?;
        Ok(self.extreme(values, &value.ty, false))
    }

    pub fn only_child(&self, relation: usize) -> Checked<Option<Self>> {
        let mut all = self.children(relation)?;
        if all.len() > 1 {
            Err(Violation::new("several rows are found where one is needed"))
        } else {
            Ok(all.pop())
        }
    }

    pub(super) fn subquery(
        &self,
        relation: usize,
        take: Take,
        value: Option<&Expr>,
    ) -> Checked<Datum> {
        match (take, value) {
            (Take::Exists, _) => Ok(Some(!self.children(relation)?.is_empty()).into()),
            (Take::Row, Some(value)) => {
                self.only_child(relation)?.map_or(Ok(Datum::Null), |row| row.eval(value))
            }
            (Take::Total, Some(value)) => {
                Scope { group: &self.children(relation)?, ..self.clone() }.eval(value)
            }
            _ => Err(ill_typed()),
        }
    }

    pub fn sorted(&self, rows: Vec<Self>, order: &[Order]) -> Checked<Vec<Self>> {
        Ok(self.keyed(rows, order)?.into_iter().map(|(_, row)| row).collect())
    }

    /// Sorted, each with what it is sorted by.
    fn keyed(&self, rows: Vec<Self>, order: &[Order]) -> Checked<Vec<(Vec<Datum>, Self)>> {
        let keyed = |row: Self| {
            Ok((order.iter().map(|order| row.eval(&order.by)).collect::<Checked<Vec<_>>>()?, row))
        };
        let mut rows = rows.into_iter().map(keyed).collect::<Checked<Vec<_>>>()?;
        rows.sort_by(|(a, _), (b, _)| self.compare(a, b, order));
        Ok(rows)
    }

    fn compare(&self, a: &[Datum], b: &[Datum], order: &[Order]) -> Ordering {
        let compare = |((a, b), order): ((&Datum, &Datum), &Order)| {
            let (ordering, reversed) = match a.compare(b, &order.by.ty, self.engine) {
                Some(ordering) => (ordering, order.descending),
                None => (a.is_null().cmp(&b.is_null()), order.nulls_first),
            };
            if reversed { ordering.reverse() } else { ordering }
        };
        a.iter().zip(b).zip(order).map(compare).find(|o| o.is_ne()).unwrap_or(Ordering::Equal)
    }
}
