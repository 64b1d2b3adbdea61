//! Takes a draft and returns it with one to three random changes.

use super::draft::{self, Draft, Kind, Member, pick, stem};
use eventpact_model::schema::Type;
use fastrand::Rng;
use serde_json::json;

/// `first` is the oldest revision, whose removed members may come back.
pub fn mutated(rng: &mut Rng, before: &Draft, first: &Draft) -> Draft {
    let mut draft = before.clone();
    if rng.bool() {
        let members = draft.types.iter_mut().flat_map(|definition| &mut definition.members);
        members.for_each(|member| drop(member.keys.remove("aliases")));
    }
    if rng.bool() {
        revive(rng, &mut draft, first);
    }
    for _ in 0..pick(rng, &[1, 1, 1, 2, 2, 3]) {
        let index = rng.usize(..draft.types.len());
        change(rng, &mut draft, index);
    }
    draft
}

fn revive(rng: &mut Rng, draft: &mut Draft, first: &Draft) {
    for (index, then) in first.types.iter().enumerate() {
        let is_gone = |member: &&Member| {
            draft.types[index].members.iter().all(|now| stem(&now.name) != stem(&member.name))
        };
        let Some(mut member) = then.members.iter().find(is_gone).cloned() else { continue };
        if rng.bool() {
            retype(rng, draft, &mut member);
        }
        draft.types[index].members.push(member);
    }
}

fn change(rng: &mut Rng, draft: &mut Draft, index: usize) {
    let definition = &mut draft.types[index];
    let at = rng.usize(..definition.members.len());
    match (rng.u8(..20), definition.kind) {
        (0..3, _) => draft.add_member(rng, index),
        (3..6, _) if definition.members.len() > 1 => drop(definition.members.remove(at)),
        (6, _) => rng.shuffle(&mut definition.members),
        (7, _) if index > 0 => rename_type(rng, draft, index),
        (..12, Kind::Enum) => definition.members[at].name = pick(rng, &draft::SYMBOLS).into(),
        (..15, Kind::Enum) => drop(definition.keys.remove("default")),
        (_, Kind::Enum) => {
            definition.keys.insert("default".into(), json!(definition.members[at].name));
        }
        (_, kind) => {
            let mut member = definition.members[at].clone();
            match (kind, rng.u8(..4)) {
                // The number that its place had, unless members have moved since.
                (Kind::Record, 0) if draft.pins && rng.u8(..4) == 0 => {
                    member = draft.field(rng, member.ty);
                    member.keys.insert("number".into(), json!(at + 1 + usize::from(index == 0)));
                }
                (Kind::Record, _) => change_field(rng, draft, &mut member),
                (_, 0) => member.name = draft.fresh("b"),
                _ => retype(rng, draft, &mut member),
            }
            draft.types[index].members[at] = member;
        }
    }
}

fn change_field(rng: &mut Rng, draft: &mut Draft, field: &mut Member) {
    let constraints = draft::constraint_keys(&field.ty);
    match rng.u8(..20) {
        0 => {
            field.name = draft.fresh("f");
            field.keys.remove("aliases");
        }
        1..3 => {
            let aliases = field.keys.entry("aliases").or_insert(json!([]));
            aliases.as_array_mut().unwrap().push(json!(field.name));
            field.name = draft.fresh(&format!("{}_r", stem(&field.name)));
        }
        3..6 => draft.set_default(rng, field),
        6 => drop(field.keys.remove("default")),
        7..10 if !constraints.is_empty() => draft::constrain(rng, field),
        10 if !constraints.is_empty() => drop(field.keys.remove(pick(rng, constraints))),
        11 if draft.pins => drop(field.keys.insert("number".into(), rng.u8(2..9).into())),
        12 if field.keys.remove("claim_check").is_some() => {}
        12 => drop(field.keys.insert("claim_check".into(), true.into())),
        _ => retype(rng, draft, field),
    }
}

fn retype(rng: &mut Rng, draft: &Draft, member: &mut Member) {
    member.ty = other_type(rng, draft, &member.ty);
    let kept = draft::constraint_keys(&member.ty);
    let is_constraint =
        |key: &str| key.starts_with("min") || key.starts_with("max") || key == "pattern";
    member.keys.retain(|key, _| !is_constraint(key) || kept.contains(&key.as_str()));
    if member.keys.contains_key("default") && rng.bool() {
        draft.set_default(rng, member);
    } else if rng.u8(..6) == 0 {
        draft::constrain(rng, member);
    }
}

fn other_type(rng: &mut Rng, draft: &Draft, ty: &Type) -> Type {
    match (rng.u8(..8), ty) {
        (0, _) => draft::wrap(rng, ty.clone()),
        (1, _) => draft.any_type(rng),
        (2 | 3, Type::List(inner) | Type::Map(inner) | Type::Optional(inner)) => (**inner).clone(),
        (_, Type::List(inner)) => Type::List(other_type(rng, draft, inner).into()),
        (_, Type::Map(inner)) => Type::Map(other_type(rng, draft, inner).into()),
        (_, Type::Optional(inner)) => other_type(rng, draft, inner).optional(),
        // Neighbours are where a verdict can go either way.
        (2..5, Type::Int32 | Type::Int64 | Type::Float32 | Type::Float64) => {
            pick(rng, &[Type::Int32, Type::Int64, Type::Float32, Type::Float64])
        }
        (2..5, Type::Decimal { .. }) => {
            Type::Decimal { precision: pick(rng, &[5, 9, 38]), scale: pick(rng, &[0, 2, 2, 4]) }
        }
        (2..4, Type::Timestamp) => Type::TimestampMillis,
        (2..4, Type::TimestampMillis) => Type::Timestamp,
        (2, _) => pick(rng, &[Type::String, Type::Bytes]),
        _ => draft.leaf(rng),
    }
}

fn rename_type(rng: &mut Rng, draft: &mut Draft, index: usize) {
    fn rename(ty: &mut Type, old: &str, new: &str) {
        match ty {
            Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => rename(inner, old, new),
            Type::Named(name) if name == old => *name = new.into(),
            _ => {}
        }
    }
    let new = draft.fresh("T");
    let old = std::mem::replace(&mut draft.types[index].name, new.clone());
    if rng.bool() {
        let kept = json!(format!("com.example.subject.v1.{old}"));
        draft.types[index].keys.entry("wire_name").or_insert(kept);
    }
    let members = draft.types.iter_mut().flat_map(|definition| &mut definition.members);
    members.for_each(|member| rename(&mut member.ty, &old, &new));
}
