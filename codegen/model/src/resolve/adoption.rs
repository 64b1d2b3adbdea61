//! Checks the keys that keep a published schema as it is: `numbers`, `reserved` and `avro`.

use super::numbers::PINNED_ZERO;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::format::Wire;
use crate::schema::{AvroForm, Branch, Definition, Field, Reserved, Shape, Type};
use crate::syntax::DeclaredType;
use std::collections::{HashMap, HashSet};

/// Gives a type the numbers that it pins and reserves.
pub fn pin(declared: &DeclaredType, definition: &mut Definition, diagnostics: &mut Diagnostics) {
    if declared.numbers.is_empty() && declared.reserved.is_empty() {
        return;
    }
    let mut taken: HashSet<u32> = definition
        .members()
        .into_iter()
        .map(|(_, number)| number)
        .filter(|number| *number != 0)
        .collect();
    for (place, (name, number)) in declared.numbers.iter().chain(&declared.reserved).enumerate() {
        let error = |message: String, help| {
            Diagnostic::error("invalid-number", message).at(&name.span).help(help)
        };
        if !taken.insert(*number) {
            diagnostics.push(error(
                format!("the number {number} is given twice"),
                "give each number once",
            ));
        } else if place >= declared.numbers.len() {
            definition.reserved.push(Reserved { name: name.value.clone(), number: *number });
        } else if let Shape::Enum { symbols, default } = &mut definition.shape
            && let Some(symbol) = symbols.iter_mut().find(|symbol| symbol.name == name.value)
        {
            symbol.number = if *number == 0 { PINNED_ZERO } else { *number };
            if *number == 0 && default.as_ref() != Some(&name.value) {
                let message = format!(
                    "Protobuf reads an absent value as `{}`, whose number is 0",
                    name.value
                );
                diagnostics.push(error(message, "make it the enum's `default`"));
            }
        } else {
            let message = format!("`{}` is not a symbol of `{}`", name.value, declared.name.value);
            diagnostics.push(error(
                message,
                "`numbers` is for an enum's symbols; a field or branch has `number`",
            ));
        }
    }
}

pub fn check(wire: &Wire, diagnostics: &mut Diagnostics) {
    let mut fixed = HashMap::new();
    let mut check = |field: &Field| {
        let mut fault = union_fault(wire, field)
            .or_else(|| leaf_fault(field))
            .or_else(|| zero_fault(wire, field));
        if let Some(name) = &field.avro.fixed_name {
            let form = (
                field.ty.innermost().clone(),
                field.avro.logical_type.clone(),
                field.avro.precision,
                field.avro.scale,
            );
            let is_a_type = wire.types.values().any(|other| other.wire_name.as_ref() == Some(name));
            if *fixed.entry(name.clone()).or_insert(form.clone()) != form || is_a_type {
                fault =
                    Some((format!("`{name}` names two different types"), "give each its own name"));
            }
        }
        let error = |(message, help)| {
            Diagnostic::error("conflicting-settings", message).at(&field.origin).help(help)
        };
        diagnostics.extend(fault.map(error));
    };
    for definition in wire.types.values() {
        definition.fields().iter().for_each(&mut check);
        if let Shape::Union { branches } = &definition.shape {
            branches.iter().map(Branch::as_field).for_each(|field| check(&field));
        }
    }
}

type Fault = Option<(String, &'static str)>;

fn union_fault(wire: &Wire, field: &Field) -> Fault {
    let (Field { name, ty, .. }, avro, default) = (field, &field.avro, &field.default);
    let first = avro.null_at.first()?;
    if avro.null_at.len() != ty.optionals() {
        let message = format!(
            "`null_at` has {} indexes, and `{ty}` has {} optionals",
            avro.null_at.len(),
            ty.optionals()
        );
        return Some((message, "give one index for each optional, outermost first"));
    }
    if ty.is_optional() && *first == 0 && default.is_some() {
        return Some((
            format!("Avro takes the default of `{name}` from the first branch, which is null"),
            "drop the default, or `null_at`",
        ));
    }
    let (mut places, mut next) = (avro.null_at.iter(), ty);
    while let Type::List(inner) | Type::Map(inner) | Type::Optional(inner) = next {
        let others = match &**inner {
            Type::Named(name) => match &wire.types.get(name)?.shape {
                Shape::Union { branches } => branches.len(),
                _ => 1,
            },
            _ => 1,
        };
        if next.is_optional() && *places.next()? as usize > others {
            return Some((
                format!("`null_at` is past the end of `{next}`"),
                "the first branch has the index 0",
            ));
        }
        next = inner;
    }
    None
}

fn leaf_fault(field: &Field) -> Fault {
    let (ty, avro) = (&field.ty, &field.avro);
    let leaf = ty.innermost();
    if avro.fixed_name.is_some() && !matches!(leaf, Type::Fixed(_)) {
        return Some((format!("`{ty}` has no `fixed` to name"), "remove `fixed_name`"));
    }
    let logical = avro.logical_type.as_deref();
    if (logical == Some("decimal")) != avro.precision.is_some() || avro.scale > avro.precision {
        return Some((
            "only the logical type `decimal` has a precision, and it needs one".into(),
            "give a `precision` that is at least the `scale`",
        ));
    }
    let logical = logical?;
    let has_own = AvroForm::has_own_type(logical)
        || (logical, leaf) == ("uuid", &Type::String)
        || (logical, leaf) == ("decimal", &Type::Bytes) && avro.precision <= Some(38);
    match leaf {
        _ if has_own => {
            Some((format!("eventpact has a type of its own for `{logical}`"), "use that type"))
        }
        Type::Fixed(_) if avro.fixed_name.is_none() => Some((
            format!("a `{leaf}` with a logical type needs a name of its own"),
            "add `fixed_name`",
        )),
        Type::Bool
        | Type::Int32
        | Type::Int64
        | Type::Float32
        | Type::Float64
        | Type::String
        | Type::Bytes
        | Type::Fixed(_) => None,
        _ => Some((
            format!("`{leaf}` cannot have a logical type"),
            "use the underlying type, such as `int64`",
        )),
    }
}

/// Writers leave a 0 out, and readers would then take the field's default.
fn zero_fault(wire: &Wire, field: &Field) -> Fault {
    let (Some(default), Type::Named(name)) = (&field.default, &field.ty) else { return None };
    let Shape::Enum { symbols, .. } = &wire.types.get(name)?.shape else { return None };
    let zero = symbols.iter().find(|symbol| symbol.number == 0 && *default != *symbol.name)?;
    Some((
        format!("Protobuf cannot tell `{}` from an absent `{}`", zero.name, field.name),
        "make that symbol the field's default",
    ))
}
