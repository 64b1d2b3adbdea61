//! How large the smallest value of each type is. That ends recursion, and shows which types have no value at all.

use super::events::UNSATISFIABLE;
use super::patterns::Patterns;
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Field, Shape, Type};
use std::collections::HashMap;

const IMPOSSIBLE: u64 = u64::MAX;
/// Records that hold each other can make the smallest event exponentially large.
const MAX_WEIGHT: u64 = 200_000;

/// A value weighs 1, and a long one a little more.
pub struct Weights<'a>(HashMap<&'a str, u64>);

impl<'a> Weights<'a> {
    pub fn new(entry: &'a Entry, patterns: &Patterns) -> Result<Self, Box<Diagnostic>> {
        let Entry { contract, wire, .. } = entry;
        let is_impossible = |field: &Field| !field.ty.is_optional() && !patterns.allow_any(field);
        let (mut weights, mut is_settled) = (Self(HashMap::new()), false);
        while !std::mem::replace(&mut is_settled, true) {
            for (name, definition) in wire.types.iter().rev() {
                let members = definition.member_types().into_iter().map(|ty| weights.of(ty));
                let inside = match &definition.shape {
                    Shape::Record { fields } if fields.iter().any(is_impossible) => IMPOSSIBLE,
                    Shape::Union { .. } => members.min().unwrap_or(IMPOSSIBLE),
                    _ => members.fold(0, u64::saturating_add),
                };
                let weight = inside.saturating_add(1);
                is_settled &= weights.0.insert(name, weight) == Some(weight);
            }
        }
        if weights.0[&*wire.state] <= MAX_WEIGHT {
            return Ok(weights);
        }
        let start = format!("no event of `{}` can be made", contract.reference());
        let mut fields =
            wire.reached_from(&wire.state).into_iter().flat_map(|it| wire.types[it].fields());
        Err(Box::new(match fields.find(|field| is_impossible(field)) {
            Some(Field { name, origin, .. }) => Diagnostic::error(
                UNSATISFIABLE,
                format!("{start}: no text was found that the constraints of `{name}` allow"),
            )
            .at(origin)
            .help("check its `pattern`, and that its `max_length` leaves room for a match"),
            None => Diagnostic::error(
                UNSATISFIABLE,
                format!("{start}: the smallest has more than {MAX_WEIGHT} values"),
            )
            .at(contract.origin("fields"))
            .help("make some of the nested records optional"),
        }))
    }

    pub fn of(&self, ty: &Type) -> u64 {
        match ty {
            Type::Named(name) => self.0.get(name.as_str()).copied().unwrap_or(IMPOSSIBLE),
            Type::Fixed(size) => 2 + u64::from(*size) / 64,
            Type::Uuid => 4,
            Type::Float32 | Type::Float64 => 2,
            _ => 1,
        }
    }
}
