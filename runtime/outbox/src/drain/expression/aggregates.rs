//! The aggregates of a mapping. The match has no wildcard, so one that is left out does not compile.

use super::super::plan::Order;
use super::numbers::{self, Arithmetic};
use super::{Checked, Datum, Expr, Scope, Type, cast, ill_typed, text};
use eventpact_wire::plan::Aggregate;
use std::cmp::Ordering;
use std::collections::BTreeMap;

impl Scope<'_> {
    pub(super) fn collect(
        &self,
        operands: &[Expr],
        separator: Option<&str>,
        distinct: bool,
        order: &[Order],
    ) -> Checked<Datum> {
        let (value, filter) = operands.split_first().ok_or_else(ill_typed)?;
        let kept = |row: &Self| row.meets(filter).map(|it| it.then(|| row.clone())).transpose();
        let rows =
            self.sorted(self.group.iter().filter_map(kept).collect::<Checked<_>>()?, order)?;
        let mut values = rows.iter().map(|row| row.eval(value)).collect::<Checked<Vec<_>>>()?;
        values.retain(|value| separator.is_none() || !value.is_null());
        if distinct {
            let order = |a: &Datum, b: &Datum| {
                a.compare(b, &value.ty, self.engine).unwrap_or(a.is_null().cmp(&b.is_null()))
            };
            let mut placed = Vec::from_iter(values.into_iter().zip(0..));
            placed.sort_by(|(a, _), (b, _)| order(a, b));
            let firsts = placed.chunk_by(|(a, _), (b, _)| order(a, b).is_eq()).map(|same| {
                let all = same.iter().map(|(it, _)| it.clone()).collect();
                (same[0].1, self.extreme(all, &value.ty, false))
            });
            values = BTreeMap::<usize, _>::from_iter(firsts).into_values().collect();
        }
        Ok(match separator {
            _ if values.is_empty() => Datum::Null,
            Some(separator) => text::join(separator, &values),
            None => Datum::List(values),
        })
    }

    pub(super) fn aggregate(
        &self,
        function: Aggregate,
        distinct: bool,
        expr: &Expr,
    ) -> Checked<Datum> {
        let Some(argument) = expr.operands.first() else {
            return Ok(Datum::Integer(self.group.len() as i128));
        };
        let mut values =
            self.group.iter().map(|row| row.eval(argument)).collect::<Checked<Vec<_>>>()?;
        values.retain(|value| !value.is_null());
        let order = |a: &Datum, b: &Datum| {
            a.compare(b, &argument.ty, self.engine).unwrap_or(Ordering::Equal)
        };
        // The engine returns rows in any order, and a sum of floats depends on it.
        values.sort_by(order);
        if distinct {
            values.dedup_by(|a, b| order(a, b).is_eq());
        }
        let count = Datum::Integer(values.len() as i128);
        let sum = |values: Vec<Datum>| {
            values.into_iter().try_fold(Datum::Null, |sum, value| match sum {
                Datum::Null => Ok(value),
                _ => numbers::arithmetic(Arithmetic::Add, &sum, &value, &Type::Other),
            })
        };
        let result = match function {
            Aggregate::Count => count,
            Aggregate::Min | Aggregate::All => self.extreme(values, &argument.ty, false),
            Aggregate::Max | Aggregate::Any => self.extreme(values, &argument.ty, true),
            Aggregate::Average if values.is_empty() => Datum::Null,
            Aggregate::Sum => sum(values)?,
            Aggregate::Average => {
                let [sum, count] = [sum(values)?, count].map(|it| cast(it, &Type::Other, &expr.ty));
                return numbers::arithmetic(Arithmetic::Divide, &sum?, &count?, &expr.ty);
            }
        };
        cast(result, &argument.ty, &expr.ty)
    }

    /// Of the values that are not null. Between texts that a collation takes for equal, their bytes decide.
    pub(super) fn extreme(&self, values: Vec<Datum>, ty: &Type, greatest: bool) -> Datum {
        let order = |a: &Datum, b: &Datum| {
            let orders =
                [ty, &Type::Other].into_iter().filter_map(|ty| a.compare(b, ty, self.engine));
            orders.fold(Ordering::Equal, Ordering::then)
        };
        let values = values.into_iter().filter(|value| !value.is_null());
        if greatest { values.max_by(order) } else { values.min_by(order) }.unwrap_or(Datum::Null)
    }
}
