//! Gives each field, symbol and branch its Protobuf number. A member keeps the number that its history gave it.
//!
//! A member keeps the number that it had. A new one takes the next that was never used, and a removed one's is reserved.

use crate::diagnostic::{Diagnostic, Diagnostics, Origin};
use crate::schema::{Contract, Definition, Field, Reserved, Shape, Type};
use foldhash::{HashMap, HashMapExt};
use serde_json::Value;
use std::cell::LazyCell;

pub const PROTOBUF_OWN: std::ops::Range<u32> = 19_000..20_000;
/// Stands for a symbol's pinned 0 until numbers are assigned, since a 0 then means that there is no pin.
pub const PINNED_ZERO: u32 = u32::MAX;

pub fn assign(contract: &mut Contract, history: &[Contract], diagnostics: &mut Diagnostics) {
    let former = former_names(contract, history);
    for (name, definition) in &mut contract.types {
        let past = past_of(name, definition, &former, history);
        number(definition, &past, diagnostics);
    }
}

/// The members whose numbers no lock holds yet, each as `Type.member`.
pub fn unlocked_members<'a>(
    contract: &'a Contract,
    history: &[Contract],
) -> Vec<(String, &'a Origin)> {
    let history = &history[history.len().saturating_sub(1)..];
    let former = former_names(contract, history);
    let mut unlocked = Vec::new();
    for (name, definition) in &contract.types {
        let locked: Vec<u32> = past_of(name, definition, &former, history)
            .iter()
            .flat_map(|past| past.members())
            .map(|(_, number)| number)
            .collect();
        let new = members(definition).into_iter().filter(|member| !locked.contains(&member.number));
        unlocked.extend(new.map(|member| (format!("{name}.{}", member.name), member.origin)));
    }
    unlocked
}

/// The type's earlier definitions, newest first.
fn past_of<'a>(
    name: &str,
    now: &Definition,
    former: &HashMap<String, String>,
    history: &'a [Contract],
) -> Vec<&'a Definition> {
    let then =
        |revision: &'a Contract| revision.types.get(former.get(name).map_or(name, String::as_str));
    let same_kind = |past: &&Definition| {
        std::mem::discriminant(&past.shape) == std::mem::discriminant(&now.shape)
    };
    history.iter().rev().filter_map(then).filter(same_kind).collect()
}

/// A type that is new by name, but stands where the last revision had another, takes over that one's numbers.
fn former_names(contract: &Contract, history: &[Contract]) -> HashMap<String, String> {
    let mut former = HashMap::new();
    let Some(last) = history.last() else { return former };
    let mut pending = vec![(contract.record.as_str(), last.record.as_str())];
    while let Some((now, then)) = pending.pop() {
        let then = if last.types.contains_key(now) && now != contract.record { now } else { then };
        if former.contains_key(now) {
            continue;
        }
        former.insert(now.to_owned(), then.to_owned());
        let before = LazyCell::new(|| members(&last.types[then]));
        for member in members(&contract.types[now]) {
            let Some(inner) = member.ty.and_then(Type::named) else { continue };
            let was = before.iter().find(|was| member.names().any(|name| name == was.name));
            let was = was
                .and_then(|was| was.ty?.named())
                .or(last.types.contains_key(inner).then_some(inner));
            pending.extend(was.map(|was| (inner, was)));
        }
    }
    former
}

struct Member<'a> {
    name: &'a str,
    aliases: &'a [String],
    ty: Option<&'a Type>,
    number: u32,
    origin: &'a Origin,
}

impl Member<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        [self.name].into_iter().chain(self.aliases.iter().map(String::as_str))
    }
}

fn members(definition: &Definition) -> Vec<Member<'_>> {
    match &definition.shape {
        Shape::Record { fields } => fields
            .iter()
            .map(|f| Member {
                name: &f.name,
                aliases: &f.aliases,
                ty: Some(&f.ty),
                number: f.number,
                origin: &f.origin,
            })
            .collect(),
        Shape::Enum { symbols, .. } => symbols
            .iter()
            .map(|s| Member {
                name: &s.name,
                aliases: &[],
                ty: None,
                number: s.number,
                origin: &s.origin,
            })
            .collect(),
        Shape::Union { branches } => branches
            .iter()
            .map(|b| Member {
                name: &b.name,
                aliases: &[],
                ty: Some(&b.ty),
                number: b.number,
                origin: &b.origin,
            })
            .collect(),
    }
}

fn number(definition: &mut Definition, past: &[&Definition], diagnostics: &mut Diagnostics) {
    let mut ever: HashMap<u32, &str> = HashMap::new();
    if let Some(last) = past.first() {
        ever.extend(last.reserved.iter().map(|reserved| (reserved.number, reserved.name.as_str())));
        ever.extend(last.members().into_iter().map(|(name, number)| (number, name)));
    }
    for reserved in &definition.reserved {
        ever.entry(reserved.number).or_insert(&reserved.name);
    }
    // Every enum has a value 0, so that number cannot be reserved.
    ever.remove(&0);
    let now = members(definition);
    let mut numbers: Vec<u32> = now.iter().map(|member| member.number).collect();
    let mut taken: HashMap<u32, &Member> = HashMap::with_capacity(now.len());
    taken.extend(now.iter().filter(|it| it.number != 0).map(|member| (member.number, member)));
    for (age, then) in past.iter().enumerate() {
        if !numbers.contains(&0) {
            break;
        }
        let then = members(then);
        let by_name = LazyCell::new(|| HashMap::from_iter(then.iter().map(|it| (it.name, it))));
        let unnumbered = now.iter().enumerate().zip(&mut numbers).filter(|(_, it)| **it == 0);
        for ((place, member), number) in unnumbered {
            let unmoved = then.get(place).filter(|it| it.name == member.name);
            let moved = || member.names().find_map(|name| by_name.get(name).copied());
            let Some(was) = unmoved.or_else(moved) else { continue };
            match taken.get(&was.number) {
                Some(pinned) if age == 0 => diagnostics.push(
                    Diagnostic::error(
                        "invalid-number",
                        format!(
                            "`{}` pins the number {}, which the lock gives to `{}`",
                            pinned.name, was.number, member.name
                        ),
                    )
                    .at(pinned.origin)
                    .help("pin another number, or let the lock choose"),
                ),
                // A member that comes back as it was takes its number back, so that old events keep their value.
                None if age == 0
                    || (was.ty == member.ty && ever.get(&was.number) == Some(&was.name)) =>
                {
                    *number = was.number;
                    taken.insert(was.number, member);
                }
                _ => {}
            }
        }
    }
    let after_all = ever.keys().max().map_or(1, |highest| highest + 1);
    let after_all = if after_all < PROTOBUF_OWN.start { after_all } else { 1 };
    let free = (after_all..).filter(|number| {
        !taken.contains_key(number) && !ever.contains_key(number) && !PROTOBUF_OWN.contains(number)
    });
    numbers
        .iter_mut()
        .filter(|number| **number == 0)
        .zip(free)
        .for_each(|(number, free)| *number = free);

    for number in &numbers {
        ever.remove(number);
    }
    definition.reserved =
        ever.into_iter().map(|(number, name)| Reserved { name: name.into(), number }).collect();
    definition.reserved.sort_unstable_by_key(|it| it.number);
    match &mut definition.shape {
        Shape::Enum { symbols, .. } => {
            symbols.iter_mut().zip(numbers).for_each(|(symbol, number)| {
                symbol.number = if number == PINNED_ZERO { 0 } else { number }
            })
        }
        Shape::Union { branches } => {
            branches.iter_mut().zip(numbers).for_each(|(branch, number)| branch.number = number)
        }
        Shape::Record { fields } => {
            for (field, number) in fields.iter_mut().zip(numbers) {
                field.number = number;
                let was = || {
                    past.iter()
                        .find_map(|then| then.fields().iter().find(|was| was.number == number))
                };
                field.presence = has_presence(field, was);
            }
        }
    }
}

fn has_presence<'a>(field: &Field, was: impl FnOnce() -> Option<&'a Field>) -> bool {
    let has_zero = matches!(
        field.ty,
        Type::Bool
            | Type::Int32
            | Type::Int64
            | Type::Float32
            | Type::Float64
            | Type::String
            | Type::Bytes
    );
    let is_zero = |value: &Value| *value == false || *value == "" || value.as_f64() == Some(0.0);
    let has_default = field.default.as_ref().is_some_and(|default| !is_zero(default));
    has_zero
        && !field.claim_check
        && was().map_or(has_default, |was| was.presence || (was.ty.is_optional() && has_default))
}
