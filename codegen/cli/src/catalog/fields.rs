//! A contract's types as its page lists them, each field with where it comes from and what it feeds.

use super::lineage::Lineage;
use super::links::{self, Link};
use eventpact_model::schema::{Branch, Contract, Field, Shape, Symbol};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};

#[derive(Serialize)]
pub struct Type {
    pub name: String,
    kind: &'static str,
    /// What its members are called.
    pub member: &'static str,
    is_enum: bool,
    pub description: Option<String>,
    pub members: Vec<Member>,
}

#[derive(Default, Serialize)]
pub struct Member {
    pub name: String,
    pub ty: String,
    /// The named type in it.
    target: Option<String>,
    badges: Vec<String>,
    pub description: Option<String>,
    from: BTreeSet<Link>,
    feeds: BTreeSet<Link>,
}

/// By a type's name and its member's, since several paths can lead to one member.
type Links<'a> = HashMap<(&'a str, &'a str), BTreeSet<Link>>;

fn by_member<'a, 'p>(
    contract: &'a Contract,
    links: impl Iterator<Item = (&'p str, Link)>,
) -> Links<'a> {
    let mut found = Links::new();
    for (path, link) in links {
        if let Some((holder, member, _)) = contract.follow(path).and_then(|mut steps| steps.pop()) {
            found.entry((holder, member)).or_default().insert(link);
        }
    }
    found
}

pub fn types(lineage: &Lineage, place: usize) -> Vec<Type> {
    let contract = lineage.contract(place);
    let from = by_member(contract, lineage.fillers(place).into_iter());
    let feeds = lineage.readers(place).iter().flat_map(|reader| {
        let link = links::contract(lineage.contract(reader.contract));
        reader.reads.iter().map(move |(path, _)| (path.as_str(), link.clone()))
    });
    let feeds = by_member(contract, feeds);
    let mut types = Vec::new();
    for (name, definition) in &contract.types {
        let field = |field: &Field| {
            let links = |all: &Links| all.get(&(name, &field.name)).cloned().unwrap_or_default();
            Member {
                name: field.name.clone(),
                ty: field.ty.to_string(),
                target: field.ty.named().map(String::from),
                badges: badges(field),
                description: field.description.clone(),
                from: links(&from),
                feeds: links(&feeds),
            }
        };
        let (kind, member, members) = match &definition.shape {
            Shape::Record { fields } => ("record", "Field", fields.iter().map(field).collect()),
            Shape::Union { branches } => (
                "one of",
                "Branch",
                branches.iter().map(Branch::as_field).map(|it| field(&it)).collect(),
            ),
            Shape::Enum { symbols, default } => {
                let symbol = |Symbol { name, .. }: &Symbol| Member {
                    name: name.clone(),
                    badges: Vec::from_iter(
                        (default.as_ref() == Some(name)).then(|| "default".into()),
                    ),
                    ..Member::default()
                };
                ("enum", "Symbol", symbols.iter().map(symbol).collect())
            }
        };
        types.push(Type {
            name: name.clone(),
            is_enum: matches!(definition.shape, Shape::Enum { .. }),
            description: definition.description.clone().filter(|_| *name != contract.record),
            kind,
            member,
            members,
        });
    }
    types
}

fn badges(field: &Field) -> Vec<String> {
    let text = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), String::from);
    let all = [
        field.pii.then(|| "pii".into()),
        field.claim_check.then(|| "claim check".into()),
        field.deprecated.as_ref().map(|advice| format!("deprecated {advice}").trim().into()),
        field.default.as_ref().map(|value| format!("default {value}")),
        field.min.as_ref().map(|value| format!("min {}", text(value))),
        field.max.as_ref().map(|value| format!("max {}", text(value))),
        field.max_length.map(|most| format!("max length {most}")),
        field.max_items.map(|most| format!("max items {most}")),
        field.pattern.as_ref().map(|pattern| format!("pattern {pattern}")),
    ];
    all.into_iter().flatten().collect()
}
