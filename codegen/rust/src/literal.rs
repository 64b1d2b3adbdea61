//! Rust expressions for defaults and limits, which the model has already checked against their types.

use super::code::{Code, code};
use super::module::Module;
use super::scalar::temporal;
use eventpact_model::schema::{Shape, Type};
use eventpact_wire::scalar::Raw;
use eventpact_wire::text::parse_base64;
use serde_json::Value;
use std::fmt::Debug;

/// The value of a field or branch of `holder`, which may need a box.
pub fn member(module: &Module, holder: &str, ty: &Type, value: &Value) -> Code {
    let mut code = match ty {
        Type::Optional(_) if value.is_null() => return code!(None),
        _ => required(module, ty.required(), value),
    };
    if module.is_boxed(holder, ty) {
        code = code!(Box::new(#code));
    }
    if ty.is_optional() { code!(Some(#code)) } else { code }
}

/// The number that orders values of `ty`: the value itself, a decimal's unscaled digits, or a count of days or time.
pub fn number(ty: &Type, value: &Value) -> Code {
    match raw(ty, value) {
        Some(Raw::Float(value)) if *ty == Type::Float32 => float(&(value as f32), "f32"),
        Some(Raw::Float(value)) => float(&value, "f64"),
        Some(Raw::Unscaled(unscaled)) => integer(unscaled),
        Some(Raw::Int(count)) => integer(count.into()),
        _ => integer(0),
    }
}

/// A number without a type suffix.
pub fn count(number: impl TryInto<u64>) -> Code {
    integer(number.try_into().unwrap_or(u64::MAX).into())
}

fn integer(number: i128) -> Code {
    Code::trusted(grouped(number.to_string()))
}

fn float(number: &dyn Debug, suffix: &'static str) -> Code {
    let text = format!("{number:?}");
    let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    Code::trusted(format!("{}{exponent}{suffix}", grouped(digits.into())))
}

/// With `_` after every three digits from the point outwards, if the number is long.
fn grouped(mut number: String) -> String {
    if number.len() > 5 {
        let (first, point) = (usize::from(number.starts_with('-')), number.find('.'));
        let point = point.unwrap_or(number.len());
        let after = (point + 4..number.len()).step_by(3).rev();
        let before = (first + 1..point.saturating_sub(2)).rev().step_by(3);
        after.chain(before).for_each(|at| number.insert(at, '_'));
    }
    number
}

/// Whether what [`member`] gives can be the body of a `const fn`.
pub fn is_const(module: &Module, holder: &str, ty: &Type, value: &Value) -> bool {
    match ty.required() {
        _ if value.is_null() => true,
        _ if module.is_boxed(holder, ty) => false,
        Type::Bool | Type::Int32 | Type::Int64 | Type::Float32 | Type::Float64 => true,
        Type::Fixed(_) => true,
        Type::String => value == "",
        Type::Named(name) => {
            // The branches that a union's value lacks are null here.
            let holds = |member: &str, ty| is_const(module, name, ty, &value[member]);
            match &module.types[name].shape {
                Shape::Record { fields } => fields.iter().all(|it| holds(&it.name, &it.ty)),
                Shape::Union { branches } => branches.iter().all(|it| holds(&it.name, &it.ty)),
                Shape::Enum { .. } => true,
            }
        }
        _ => false,
    }
}

fn raw(ty: &Type, value: &Value) -> Option<Raw> {
    ty.scalar()?.raw(value).ok()
}

fn required(module: &Module, ty: &Type, value: &Value) -> Code {
    let text = value.as_str().unwrap_or_default();
    let element = |ty, value| member(module, "", ty, value);
    let number = || number(ty, value);
    match ty {
        Type::Bool if *value == true => code!(true),
        Type::Bool => code!(false),
        Type::Int32 | Type::Int64 | Type::Float32 | Type::Float64 => number(),
        Type::String if text.is_empty() => code!(String::new()),
        Type::String => code!(#text.to_owned()),
        Type::Bytes | Type::Fixed(_) => {
            let bytes = parse_base64(text).unwrap_or_default();
            let bytes = &bytes[..];
            if *ty == Type::Bytes { code!(#bytes.to_vec()) } else { code!(*#bytes) }
        }
        Type::Uuid => code!(text::parse_uuid(#text).unwrap_or_default()),
        Type::Decimal { .. } => {
            let unscaled = number();
            code!(Decimal::from_unscaled(#unscaled).unwrap_or_default())
        }
        Type::List(ty) => {
            let items = value.as_array().into_iter().flatten().map(|item| element(ty, item));
            code!(Vec::from([#(#items),*]))
        }
        Type::Map(ty) => {
            let entries = value.as_object().into_iter().flatten().map(|(key, value)| {
                let value = element(ty, value);
                code!((#key.to_owned(), #value))
            });
            code!(BTreeMap::from([#(#entries),*]))
        }
        Type::Optional(_) => element(ty, value),
        Type::Named(name) => named(module, name, value),
        _ => {
            let (from, count) = (temporal(ty).map(|it| it.from_count), number());
            code!(#from(#count).unwrap_or_default())
        }
    }
}

fn named(module: &Module, name: &str, value: &Value) -> Code {
    let (path, members) = (module.path(name), module.members(name));
    match &module.types[name].shape {
        Shape::Record { fields } => {
            let values = fields.iter().zip(members).map(|(field, ident)| {
                let value = member(module, name, &field.ty, &value[&field.name]);
                code!(#ident: #value)
            });
            code!(#path { #(#values),* })
        }
        Shape::Enum { symbols, .. } => {
            let variant =
                symbols.iter().position(|symbol| *value == symbol.name).map(|at| &members[at]);
            code!(#path::#variant)
        }
        Shape::Union { branches } => (branches.iter().zip(members))
            .find_map(|(branch, variant)| {
                let value = member(module, name, &branch.ty, value.get(&branch.name)?);
                Some(code!(#path::#variant(#value)))
            })
            .unwrap_or_default(),
    }
}
