//! Generates each type's `Check`: its constraints, and whatever else its format cannot hold.

use super::code::{Code, code};
use super::literal::{self, count};
use super::module::{Module, Operand, at};
use eventpact_model::format::protobuf::{Item, Label, Slot, scalar, slot};
use eventpact_model::schema::{Branch, Definition, Field, Format, Shape, Type, pattern};
use serde_json::Value;

pub fn impls(module: &Module) -> Code {
    let one = |(name, definition): (&String, &Definition)| {
        let mut body = match &definition.shape {
            Shape::Enum { .. } => return None,
            Shape::Record { .. } => record(module, name),
            Shape::Union { branches } => union(module, name, branches),
        };
        if module.recursive {
            let guard = depth_guard(module, definition);
            body = code!(#guard #body);
        }
        let function = (!body.is_empty())
            .then(|| code!(fn check(&self, depth: u32) -> Result { #body Ok(()) }));
        let path = module.path(name);
        Some(code!(impl Check for #path { #function }))
    };
    module.types.iter().filter_map(one).collect()
}

fn record(module: &Module, name: &str) -> Code {
    let field = |(field, ident): (&Field, _)| {
        let operand = Operand::Field(ident);
        let constraints = match &field.ty {
            Type::Optional(_) => {
                let all = constraints(field, &Operand::Bound).into_iter();
                let all = all.reduce(|first, then| code!(#first.and_then(|()| #then)));
                Vec::from_iter(all.map(|check| if_present(&operand, code!(|v| #check))))
            }
            _ => constraints(field, &operand),
        };
        let contents = contents(module, &field.ty, &operand, levels(module, &field.ty));
        let checks = constraints.into_iter().chain(contents.filter(|_| !field.claim_check));
        Code::from_iter(checks.map(|check| {
            let at = at(field);
            code!(#check #at?;)
        }))
    };
    module.fields(name).map(field).collect()
}

fn union(module: &Module, name: &str, branches: &[Branch]) -> Code {
    let branch = |(Branch { name, ty, .. }, variant): (&Branch, _)| {
        let check = contents(module, ty, &Operand::Bound, branch_levels(module, ty))?;
        Some(match branches.len() {
            1 => code!(let Self::#variant(v) = self; #check.field(#name)?;),
            _ => code!(if let Self::#variant(v) = self { #check.field(#name)?; }),
        })
    };
    branches.iter().zip(module.members(name)).filter_map(branch).collect()
}

fn if_present(operand: &Operand, function: Code) -> Code {
    let receiver = operand.receiver();
    code!(#receiver.as_ref().map_or(Ok(()), #function))
}

/// Of a value that is not null.
fn constraints(field: &Field, operand: &Operand) -> Vec<Code> {
    let (ty, receiver, borrowed) = (field.ty.required(), operand.receiver(), operand.borrowed());
    let bound = |function: Code, limit: &Option<Value>| {
        let limit = limit.as_ref()?;
        let value = match ty {
            Type::Decimal { .. } => code!(#receiver.unscaled()),
            _ => operand.copied(),
        };
        let shown = limit.as_str().map_or_else(|| limit.to_string(), str::to_owned);
        let limit = literal::number(ty, limit);
        Some(code!(check::#function(#value, #limit, #shown)))
    };
    let length = field.max_length.map(count).map(|limit| match ty {
        Type::String => code!(check::max_chars(#borrowed, #limit)),
        _ => code!(check::max_bytes(#borrowed, #limit)),
    });
    let items =
        field.max_items.map(count).map(|limit| code!(check::max_items(#receiver.len(), #limit)));
    let pattern = field.pattern.as_ref().map(|shown| {
        let portable = pattern::portable(shown).unwrap_or_else(|_| shown.clone());
        code!(({
            static PATTERN: check::Pattern = check::Pattern::new(#portable, #shown);
            PATTERN.check(#borrowed)
        }))
    });
    let (min, max) = (bound(code!(min), &field.min), bound(code!(max), &field.max));
    [min, max, length, items, pattern].into_iter().flatten().collect()
}

/// Finds the records in a value, which lie `levels` deeper than its holder, and the scalars that may not fit the format.
fn contents(module: &Module, ty: &Type, operand: &Operand, levels: u32) -> Option<Code> {
    let (borrowed, copied) = (operand.borrowed(), operand.copied());
    let has_year = |ty: &Type| ty.scalar().is_some_and(|scalar| scalar.has_year());
    let inner = |ty| match has_year(ty) {
        true => Some(code!(check::year)),
        false => contents(module, ty, &Operand::Bound, levels).map(|check| code!(|v| #check)),
    };
    let is_json = module.contract.format == Format::Json;
    match ty {
        Type::Optional(ty) => inner(ty).map(|check| if_present(operand, check)),
        Type::List(ty) => inner(ty).map(|check| code!(check::items(#borrowed, #check))),
        Type::Map(ty) => inner(ty).map(|check| code!(check::values(#borrowed, #check))),
        Type::Named(name) if !module.is_enum(name) => {
            let deeper = (levels > 0).then(|| count(levels)).map(|levels| code!(+ #levels));
            Some(code!(Check::check(#borrowed, depth #deeper)))
        }
        Type::Float32 if is_json => Some(code!(check::finite(f64::from(#copied)))),
        Type::Float64 if is_json => Some(code!(check::finite(#copied))),
        _ => has_year(ty).then(|| code!(check::year(#borrowed))),
    }
}

/// How deep a field of this type reaches, in what the format's reader counts: records, brackets or messages.
fn levels(module: &Module, ty: &Type) -> u32 {
    match (module.contract.format, ty) {
        (Format::Protobuf, _) => messages(module, &slot(ty, false)),
        (Format::Json, Type::List(inner) | Type::Map(inner)) => 1 + levels(module, inner),
        (_, Type::List(inner) | Type::Map(inner) | Type::Optional(inner)) => levels(module, inner),
        (Format::Json, Type::Named(_)) => 1,
        (_, Type::Named(name)) => {
            matches!(module.wire.types[name].shape, Shape::Record { .. }).into()
        }
        _ => 0,
    }
}

/// Protobuf wraps a list or map that is a branch, as it does an optional one.
fn branch_levels(module: &Module, ty: &Type) -> u32 {
    levels(module, &ty.clone().optional())
}

fn messages(module: &Module, slot: &Slot) -> u32 {
    let item = match &slot.item {
        Item::Wrapper(inner) => 1 + messages(module, inner),
        Item::Value(Type::Named(name)) => (!module.is_enum(name)).into(),
        Item::Value(ty) => scalar(ty).is_none().into(),
    };
    item + u32::from(slot.label == Label::Map)
}

/// prost's limit is ours, so the wrappers and timestamps below the last record count too. serde_json's leaves room.
fn depth_guard(module: &Module, definition: &Definition) -> Code {
    let is_union = matches!(definition.shape, Shape::Union { .. });
    let below = if is_union { branch_levels } else { levels };
    match definition.member_types().into_iter().map(|ty| below(module, ty)).max() {
        Some(levels @ 2..) if module.contract.format == Format::Protobuf => {
            let extra = count(levels - 1);
            code!(check::depth(depth + #extra)?;)
        }
        _ => code!(check::depth(depth)?;),
    }
}
