//! PostgreSQL's operations on arrays. No column here holds one, so each is made by a mapping and has one dimension.

use super::{Checked, Datum, Scope, Type, decide, ill_typed};
use std::cmp::Ordering;

pub fn items(array: &Datum) -> Checked<&[Datum]> {
    if let Datum::List(items) = array { Ok(items) } else { Err(ill_typed()) }
}

/// Counted from 1.
pub fn element(array: &Datum, index: &Datum) -> Checked<Datum> {
    let Datum::Integer(index) = index else { return Ok(Datum::Null) };
    let items = items(array)?;
    Ok(usize::try_from(index - 1).ok().and_then(|at| items.get(at)).cloned().unwrap_or(Datum::Null))
}

pub fn split(text: &str, separator: &str) -> Datum {
    let parts = match (text, separator) {
        ("", _) => Vec::new(),
        (_, "") => vec![text],
        _ => text.split(separator).collect(),
    };
    Datum::List(parts.into_iter().map(|part| Datum::Text(part.into())).collect())
}

impl Scope<'_> {
    /// `value = any(array)`, where both are of the type `ty`.
    pub(super) fn is_among(&self, value: &Datum, array: &Datum, ty: &Type) -> Checked<Datum> {
        if array.is_null() {
            return Ok(Datum::Null);
        }
        Ok(decide(
            true,
            items(array)?.iter().map(|it| value.compare(it, ty, self.engine).map(Ordering::is_eq)),
        ))
    }

    /// `@>` if all of the part's elements must be in the whole, and else `&&`.
    pub(super) fn shares(
        &self,
        whole: &Datum,
        part: &Datum,
        ty: &Type,
        all: bool,
    ) -> Checked<bool> {
        let (Type::Array(ty), whole) = (ty, items(whole)?) else { return Err(ill_typed()) };
        let is_in = |it: &Datum| {
            whole.iter().any(|own| own.compare(it, ty, self.engine) == Some(Ordering::Equal))
        };
        let mut part = items(part)?.iter();
        Ok(if all { part.all(is_in) } else { part.any(is_in) })
    }
}
