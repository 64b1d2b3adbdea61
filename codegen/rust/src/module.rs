//! What all parts of one version's Rust module must agree on: its types, their names and their boxes.

use super::code::{Code, Ident, code, verbatim};
use super::names;
use eventpact_model::format::{Reading, Wire};
use eventpact_model::schema::{Contract, Definition, Field, Shape, Type, Types};
use std::collections::{HashMap, HashSet};

pub struct Module<'a> {
    pub contract: &'a Contract,
    pub wire: &'a Wire,
    pub types: &'a Types,
    pub key: &'a str,
    pub reading: &'a Reading<'a>,
    /// Whether a type can hold itself, so that depth needs counting.
    pub recursive: bool,
    idents: HashMap<String, Ident>,
    members: HashMap<String, Vec<Ident>>,
}

impl<'a> Module<'a> {
    pub fn new(reading: &'a Reading) -> Self {
        let Reading { contract, wire, types, key, .. } = reading;
        let mut module = Self {
            contract,
            wire,
            reading,
            key,
            recursive: false,
            idents: names::types(types.keys(), &wire.state),
            members: types.iter().map(|(name, ty)| (name.clone(), names::members(ty))).collect(),
            types,
        };
        module.recursive = module.types.keys().any(|name| module.reaches(name, name, Type::named));
        module
    }

    pub fn ident(&self, name: &str) -> &Ident {
        &self.idents[name]
    }

    /// The type as `mod codec` names it.
    pub fn path(&self, name: &str) -> Code {
        let ident = self.ident(name);
        verbatim!("super::{}", ident)
    }

    /// Whether one of the module's types has this Rust name.
    pub fn defines(&self, ident: &str) -> bool {
        self.idents.values().any(|own| own.unraw() == ident)
    }

    /// The fields or variants of a type, in the contract's order.
    pub fn members(&self, name: &str) -> &[Ident] {
        &self.members[name]
    }

    pub fn fields(&self, record: &str) -> impl Iterator<Item = (&Field, &Ident)> + Clone {
        self.types[record].fields().iter().zip(self.members(record))
    }

    /// Whether the key is among the record's fields. A consumer may leave those out.
    pub fn holds_key(&self) -> bool {
        let (key, state) = (self.contract.key_fields(), &self.types[&self.wire.state]);
        !key.is_empty() && key.iter().all(|field| state.field(&field.name).is_some())
    }

    /// The types that travel in the contract's format, which a text key does not.
    pub fn on_the_wire(&self) -> impl Iterator<Item = (&String, &Definition)> {
        self.types.iter().filter(|(name, _)| self.wire.types.contains_key(*name))
    }

    pub fn is_enum(&self, name: &str) -> bool {
        matches!(self.wire.types[name].shape, Shape::Enum { .. })
    }

    /// Whether a member of `holder` lies on a cycle that no list or map breaks.
    pub fn is_boxed(&self, holder: &str, member: &Type) -> bool {
        self.recursive && direct(member).is_some_and(|name| self.reaches(name, holder, direct))
    }

    fn reaches(&self, from: &str, to: &str, edge: fn(&Type) -> Option<&str>) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![from]);
        while let Some(name) = pending.pop() {
            let members = self.types.get(name).into_iter().flat_map(Definition::member_types);
            pending.extend(members.filter_map(edge).filter(|next| seen.insert(*next)));
        }
        seen.contains(to)
    }
}

fn direct(ty: &Type) -> Option<&str> {
    match ty.required() {
        Type::Named(name) => Some(name),
        _ => None,
    }
}

/// A value that generated code is looking at.
pub enum Operand<'a> {
    /// Of `self`.
    Field(&'a Ident),
    /// The reference `v`, which a closure or a pattern has bound.
    Bound,
}

impl Operand<'_> {
    /// To call a method on.
    pub fn receiver(&self) -> Code {
        match self {
            Self::Field(field) => code!(self.#field),
            Self::Bound => code!(v),
        }
    }

    pub fn borrowed(&self) -> Code {
        match self {
            Self::Field(field) => code!(&self.#field),
            Self::Bound => code!(v),
        }
    }

    pub fn copied(&self) -> Code {
        match self {
            Self::Field(field) => code!(self.#field),
            Self::Bound => code!(*v),
        }
    }
}

/// The call that adds `field` to the path of an error.
pub fn at(field: &Field) -> Code {
    let name = &field.name;
    if field.pii { code!(.pii_field(#name)) } else { code!(.field(#name)) }
}
