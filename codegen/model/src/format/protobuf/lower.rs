//! Lowers wire types to Protobuf messages, enums and wrappers. Every name is settled here, and only here.

use super::names::{self, Scope};
use super::*;
use crate::schema::{Definition, Shape};
use foldhash::HashMap;

/// Protobuf's names, by those of the contract.
type Names<'a> = HashMap<&'a str, String>;

/// How a record's field of this type is held. `presence` is the field's.
pub fn slot(ty: &Type, presence: bool) -> Slot {
    let (label, inner) = match ty {
        Type::List(inner) => (Label::Repeated, &**inner),
        Type::Map(inner) => (Label::Map, &**inner),
        Type::Optional(inner) => (Label::Optional, &**inner),
        _ if presence => (Label::Optional, ty),
        _ => (Label::Plain, ty),
    };
    Slot { label, item: item(inner) }
}

fn item(ty: &Type) -> Item {
    match ty {
        Type::List(_) | Type::Map(_) | Type::Optional(_) => {
            Item::Wrapper(Box::new(slot(ty, false)))
        }
        _ => Item::Value(ty.clone()),
    }
}

/// Everything but the files.
pub(super) fn package(wire: &Wire) -> Package {
    let mut scope = Scope::default();
    let type_names = type_names(wire, &mut scope);
    let mut package = Package {
        name: wire.package().to_owned(),
        value: File::default(),
        key: None,
        messages: IndexMap::new(),
        enums: enums(wire, &type_names),
        wrappers: IndexMap::new(),
        adopted: !wire.adopted.is_empty()
            || wire.package().split('.').any(|part| names::snake(part) != part),
        wrapper_names: IndexMap::new(),
    };
    for (source, definition) in &wire.types {
        if !package.enums.contains_key(source) {
            let message = message(type_names[source.as_str()].clone(), definition);
            package.messages.insert(source.clone(), message);
        }
    }
    for Member { slot, .. } in package.messages.values().flat_map(|message| &message.members) {
        let mut outer = slot;
        while let Item::Wrapper(inner) = &outer.item {
            let wanted = wanted_wrapper_name(&package, inner);
            if !package.wrapper_names.contains_key(&wanted) {
                let name = scope.type_name(&names::pascal(&wanted));
                package.wrappers.insert(name.clone(), (**inner).clone());
                package.wrapper_names.insert(wanted, name);
            }
            outer = inner;
        }
    }
    package
}

/// Such as `string_List`. The underscores keep a list of `StringList` records apart from a list of lists of strings.
pub(super) fn wanted_wrapper_name(package: &Package, slot: &Slot) -> String {
    let item = match &slot.item {
        Item::Wrapper(inner) => wanted_wrapper_name(package, inner),
        Item::Value(Type::Named(source)) => format!("__{}__", package.type_name(source)),
        Item::Value(ty) => scalar(ty).unwrap_or("timestamp").to_owned(),
    };
    match slot.label {
        Label::Repeated => format!("{item}_List"),
        Label::Map => format!("{item}_Map"),
        _ => format!("{item}_Option"),
    }
}

pub(super) fn type_names<'a>(wire: &'a Wire, scope: &mut Scope) -> Names<'a> {
    let mut wanted = Vec::new();
    for source in wire.types.keys() {
        let written = wire.full_name(source).rsplit('.').next().unwrap_or(source);
        let adopted = wire.adopted.contains(source);
        let name = if adopted { written.to_owned() } else { names::pascal(written) };
        // The names that are promises go first, then those that need no change.
        let rank =
            (*source != wire.state, wire.key.as_ref() != Some(source), !adopted, name != written);
        wanted.push((rank, source.as_str(), name));
    }
    wanted.sort();
    wanted.into_iter().map(|(_, source, name)| (source, scope.type_name(&name))).collect()
}

/// Present and removed members by rising number. A removed one keeps its name taken, so that its going renames nobody.
fn claimants<'a>(definition: &'a Definition, present: &[(u32, &'a str)]) -> Vec<(u32, &'a str)> {
    let mut claimants = present.to_vec();
    for removed in &definition.reserved {
        if claimants.iter().all(|(_, name)| *name != removed.name) {
            claimants.push((removed.number, &removed.name));
        }
    }
    claimants.sort_unstable();
    claimants
}

/// `unclaimed` is what is left of the claimants' names once the present members have theirs.
fn reservations(definition: &Definition, unclaimed: Names) -> Reservations {
    let mut numbers: Vec<u32> = definition.reserved.iter().map(|removed| removed.number).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let mut names: Vec<String> = unclaimed.into_values().collect();
    names.sort();
    Reservations { numbers, names }
}

fn message(name: String, definition: &Definition) -> Message {
    let mut scope = Scope::with_capacity(definition.fields().len());
    let (present, slots): (Vec<(u32, &str)>, Vec<Slot>) = match &definition.shape {
        Shape::Union { branches } => {
            scope.insert(ONEOF);
            let slot = |ty| Slot { label: Label::Branch, item: item(ty) };
            branches.iter().map(|b| ((b.number, b.name.as_str()), slot(&b.ty))).unzip()
        }
        _ => (definition.fields().iter())
            .map(|field| ((field.number, field.name.as_str()), slot(&field.ty, field.presence)))
            .unzip(),
    };
    let mut names: Names = claimants(definition, &present)
        .into_iter()
        .map(|(number, source)| (source, scope.member_name(names::field(source), number)))
        .collect();
    let member = |((number, source), slot): ((u32, &str), Slot)| Member {
        source: source.to_owned(),
        name: names.remove(source).unwrap_or_default(),
        number,
        slot,
    };
    let members = present.into_iter().zip(slots).map(member).collect();
    Message { name, members, reserved: reservations(definition, names) }
}

/// All enums at once, because their values share the package's scope.
fn enums(wire: &Wire, type_names: &Names) -> IndexMap<String, Enum> {
    let mut scope = Scope::default();
    for adopted in &wire.adopted {
        scope.insert(&type_names[adopted.as_str()]);
    }
    let mut enums = Vec::new();
    let mut claims = Vec::new();
    for (source, definition) in &wire.types {
        let Shape::Enum { symbols, .. } = &definition.shape else { continue };
        let name = &type_names[source.as_str()];
        let present: Vec<_> = symbols.iter().map(|s| (s.number, s.name.as_str())).collect();
        let claim = |(number, symbol)| (number, name, symbol, enums.len());
        claims.extend(claimants(definition, &present).into_iter().map(claim));
        let has_own_zero = symbols.iter().any(|symbol| symbol.number == 0);
        let unspecified = if has_own_zero {
            String::new()
        } else {
            scope.member_name(names::enum_value(name, "unspecified"), 0)
        };
        enums.push((source, definition, present, unspecified, Names::default()));
    }
    claims.sort_unstable();
    for (number, name, symbol, index) in claims {
        enums[index].4.insert(symbol, scope.member_name(names::enum_value(name, symbol), number));
    }
    let mut out = IndexMap::new();
    for (source, definition, present, unspecified, mut names) in enums {
        let value = |(number, symbol): (u32, &str)| EnumValue {
            source: symbol.to_owned(),
            name: names.remove(symbol).unwrap_or_default(),
            number,
        };
        let values = present.into_iter().map(value).collect();
        let name = type_names[source.as_str()].clone();
        let reserved = reservations(definition, names);
        out.insert(source.clone(), Enum { name, unspecified, values, reserved });
    }
    out
}
