//! Gives a record's fields their constraints and defaults, each checked against the field's type.

use super::scalar::exceeds;
use super::types::Scope;
use super::value::Reader;
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::schema::{Field, Shape, Type, pattern};
use crate::sparse::Sparse;
use crate::syntax::{DeclaredField, Details};
use serde_json::Value;

pub fn apply(
    record: &str,
    declared: &[DeclaredField],
    scope: &mut Scope,
    diagnostics: &mut Diagnostics,
) {
    let errors = diagnostics.errors();
    let (mut declared, mut changed) = (declared.iter(), Vec::new());
    for (index, field) in scope.definitions[record].fields().iter().enumerate() {
        let own = declared.find(|declared| declared.name.value == field.name);
        let Some(details) = own.map(|own| &own.details).filter(|it| !it.is_unset()) else {
            continue;
        };
        let mut field = constrained(field, details, scope, diagnostics);
        if let Some(node) = &details.default {
            match Reader::new(scope).default(&field, node) {
                Ok(default) => field.default = Some(default).filter(|default| !default.is_null()),
                Err(error) => diagnostics.push(*error),
            }
        }
        changed.push((index, field));
    }
    if let Shape::Record { fields } = &mut scope.definitions[record].shape {
        changed.into_iter().for_each(|(index, field)| fields[index] = field);
    }
    if diagnostics.errors() > errors {
        scope.damaged.entry(record.into()).or_default();
    }
}

pub fn constrained(
    field: &Field,
    details: &Details,
    scope: &Scope,
    diagnostics: &mut Diagnostics,
) -> Field {
    let ty = field.ty.required();
    let mut extras = (*field.extras).clone();
    let mut fits = |key: &str, at: &Span, fits: bool, wanted: &str| {
        if !fits {
            let error = Diagnostic::error(
                "invalid-constraint",
                format!("`{key}` does not apply to `{ty}`"),
            );
            diagnostics.push(error.at(at).help(format!("it constrains {wanted}")));
        }
        fits
    };
    let is_number = matches!(
        ty,
        Type::Int32 | Type::Int64 | Type::Float32 | Type::Float64 | Type::Decimal { .. }
    );
    let numbers = "integers, floats and decimals";
    let min = details.min.as_ref().filter(|node| fits("min", &node.span, is_number, numbers));
    let max = details.max.as_ref().filter(|node| fits("max", &node.span, is_number, numbers));
    let has_length = matches!(ty, Type::String | Type::Bytes);
    let length = details
        .max_length
        .as_ref()
        .filter(|n| fits("max_length", &n.span, has_length, "`string` and `bytes`"));
    let has_items = matches!(ty, Type::List(_) | Type::Map(_));
    let items = details
        .max_items
        .as_ref()
        .filter(|n| fits("max_items", &n.span, has_items, "lists and maps"));
    let regex = details
        .pattern
        .as_ref()
        .filter(|text| fits("pattern", &text.span, *ty == Type::String, "`string`"));

    (extras.max_length, extras.max_items) = (length.map(|n| n.value), items.map(|n| n.value));
    [extras.min, extras.max] = [min, max].map(|node| {
        let bound = Reader::new(scope).read(ty, node?, true);
        bound
            .map_err(|error| diagnostics.push(Diagnostic { rule: "invalid-constraint", ..*error }))
            .ok()
    });
    if let (Some(least), Some(most), Some(node)) = (&extras.min, &extras.max, min)
        && exceeds(ty, least, most)
    {
        let error =
            Diagnostic::error("invalid-constraint", "`min` is above `max`, so no value is allowed");
        diagnostics.push(error.at(&node.span).help("swap them"));
    }
    extras.pattern = regex.and_then(|text| match pattern::portable(text) {
        Ok(_) => Some(text.value.clone()),
        Err(reason) => {
            let error = Diagnostic::error(
                "invalid-constraint",
                format!("this pattern cannot be used: {reason}"),
            );
            diagnostics.push(
                error
                    .at(&text.span)
                    .help("patterns have classes, groups, `|`, counts, `^` and `$`"),
            );
            None
        }
    });
    Field { extras: Sparse::new(extras), ..field.clone() }
}

/// The constraint of `field` that `value` breaks.
pub fn broken(field: &Field, value: &Value) -> Option<&'static str> {
    let ty = field.ty.required();
    let length = match (ty, value) {
        (_, Value::Null) => return None,
        (Type::Bytes, Value::String(base64)) => base64.trim_end_matches('=').len() * 3 / 4,
        (_, Value::String(text)) => text.chars().count(),
        (_, Value::Array(items)) => items.len(),
        (_, Value::Object(entries)) => entries.len(),
        _ => 0,
    };
    let above = |limit: Option<u32>| limit.is_some_and(|limit| length > limit as usize);
    let matching = pattern::Language::new(field.pattern.as_deref(), None);
    [
        ("min", field.min.as_ref().is_some_and(|min| exceeds(ty, min, value))),
        ("max", field.max.as_ref().is_some_and(|max| exceeds(ty, value, max))),
        ("max_length", above(field.max_length)),
        ("max_items", above(field.max_items)),
        ("pattern", value.as_str().is_some_and(|text| !matching.contains(text))),
    ]
    .into_iter()
    .find_map(|(key, broken)| broken.then_some(key))
}
