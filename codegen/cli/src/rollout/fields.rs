//! Which fields two versions share, and in what form their values can be compared.
//!
//! A field is shared if the new version has its name, or has that among its `aliases`. In each array here, the old
//! version is first.

use eventpact_model::schema::{Contract, Key, Kind, Shape, Type};
use serde::Serialize;

#[derive(Serialize)]
pub struct Fields<'a> {
    /// Those at the top. The other lists have paths at any depth.
    pub shared: Vec<Shared>,
    /// Shared ones further down that have another name or type.
    pub changed_inside: Vec<Shared>,
    /// Their types have no values in common.
    pub incomparable: Vec<Shared>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The first is that of the contracts' own fields, in the order of `shared`.
    #[serde(skip)]
    pub records: Vec<Record<'a>>,
    #[serde(skip)]
    contracts: [&'a Contract; 2],
}

#[derive(Serialize)]
pub struct Shared {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub old_name: String,
    pub old_type: Type,
}

/// Two records, or two unions.
pub struct Record<'a> {
    pub names: [&'a str; 2],
    pub pairs: Vec<Pair<'a>>,
}

pub struct Pair<'a> {
    pub members: [Member<'a>; 2],
    pub form: Form,
}

/// A field or a branch.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub name: &'a str,
    pub claim_check: bool,
    pub pii: bool,
    ty: &'a Type,
    aliases: &'a [String],
}

/// What the values of two types are turned into, so that equal ones are the same.
pub enum Form {
    Same,
    Text,
    /// Digits, with no zeros at the end of a fraction.
    Number,
    Float32,
    Float64,
    Milliseconds,
    /// Of a list or a map.
    Items(Box<Form>),
    /// A place in [`Fields::records`].
    Members(usize),
}

/// The shared fields by which an event of one version finds its counterpart.
pub struct Pairing {
    /// The version whose key they are.
    pub side: usize,
    /// Places in [`Fields::shared`].
    pub places: Vec<usize>,
}

impl<'a> Fields<'a> {
    pub fn new(contracts: [&'a Contract; 2]) -> Self {
        let (shared, changed_inside, incomparable, added, removed, records) = Default::default();
        let mut fields =
            Self { shared, changed_inside, incomparable, added, removed, records, contracts };
        fields.record(contracts.map(|contract| &*contract.record), "");
        fields
    }

    /// The new key if the old version has its fields, or else the other way round.
    pub fn pairing(&self) -> Option<Pairing> {
        [1, 0].into_iter().find_map(|side| {
            let Key::Fields(names) = &self.contracts[side].key else { return None };
            let place = |name: &String| {
                self.records[0].pairs.iter().position(|pair| {
                    pair.members[side].name == name
                        && matches!(pair.form, Form::Same | Form::Text | Form::Number)
                })
            };
            Some(Pairing { side, places: names.iter().map(place).collect::<Option<_>>()? })
        })
    }

    /// Whether a shared field is a claim check in either version, or has one inside.
    pub fn has_claim_check(&self, place: usize) -> bool {
        let (mut pending, mut seen) = (vec![&self.records[0].pairs[place]], Vec::new());
        while let Some(pair) = pending.pop() {
            if pair.members.iter().any(|member| member.claim_check) {
                return true;
            }
            let mut form = &pair.form;
            while let Form::Items(inner) = form {
                form = inner;
            }
            if let Form::Members(record) = form
                && !seen.contains(record)
            {
                seen.push(*record);
                pending.extend(&self.records[*record].pairs);
            }
        }
        false
    }

    /// Two types are paired once, which also ends a recursion.
    fn record(&mut self, names: [&'a str; 2], path: &str) -> usize {
        if let Some(known) = self.records.iter().position(|record| record.names == names) {
            return known;
        }
        let place = self.records.len();
        self.records.push(Record { names, pairs: Vec::new() });
        let [mut left, members] = [0, 1].map(|side| members(self.contracts[side], names[side]));
        for new in members {
            let by_name = left.iter().position(|old| old.name == new.name);
            let by_alias = left.iter().position(|old| new.aliases.iter().any(|it| it == old.name));
            let Some(old) = by_name.or(by_alias).map(|at| left.remove(at)) else {
                self.added.push(format!("{path}{}", new.name));
                continue;
            };
            let Some(form) = self.form([old.ty, new.ty], &format!("{path}{}.", new.name)) else {
                self.incomparable.push(Shared::new(path, [old, new]));
                continue;
            };
            if place == 0 {
                self.shared.push(Shared::new(path, [old, new]));
            } else if (old.name, old.ty) != (new.name, new.ty) {
                self.changed_inside.push(Shared::new(path, [old, new]));
            }
            self.records[place].pairs.push(Pair { members: [old, new], form });
        }
        self.removed.extend(left.iter().map(|old| format!("{path}{}", old.name)));
        place
    }

    fn form(&mut self, types: [&'a Type; 2], path: &str) -> Option<Form> {
        use Type::*;
        let (types, contracts) = (types.map(Type::required), self.contracts);
        let shapes = [0, 1].map(|side| match types[side] {
            Named(name) => Some(&contracts[side].types[name].shape),
            _ => None,
        });
        let both = |wanted: fn(&Type) -> bool| types.into_iter().all(wanted);
        let is_text = |side: usize| {
            matches!(types[side], String | Uuid | Int32 | Int64)
                || matches!(shapes[side], Some(Shape::Enum { .. }))
        };
        Some(match (types, shapes) {
            ([List(old), List(new)] | [Map(old), Map(new)], _) => {
                Form::Items(self.form([old, new], path)?.into())
            }
            (
                [Named(old), Named(new)],
                [Some(Shape::Record { .. }), Some(Shape::Record { .. })]
                | [Some(Shape::Union { .. }), Some(Shape::Union { .. })],
            ) => Form::Members(self.record([old, new], path)),
            ([old, new], [None, None]) if old == new => Form::Same,
            _ if both(|ty| matches!(ty, Bytes | Fixed(_))) => Form::Same,
            _ if both(|ty| matches!(ty, Timestamp | TimestampMillis)) => Form::Milliseconds,
            _ if both(|ty| matches!(ty, Int32 | Int64 | Decimal { .. })) => Form::Number,
            _ if both(|ty| matches!(ty, Int32 | Int64 | Decimal { .. } | Float32 | Float64)) => {
                if types.contains(&&Float32) {
                    Form::Float32
                } else {
                    Form::Float64
                }
            }
            _ if is_text(0) && is_text(1) => Form::Text,
            _ => return None,
        })
    }
}

impl Shared {
    fn new(path: &str, [old, new]: [Member; 2]) -> Self {
        let (name, old_name) = (format!("{path}{}", new.name), format!("{path}{}", old.name));
        Self { name, ty: new.ty.clone(), old_name, old_type: old.ty.clone() }
    }
}

/// A composite's reason belongs to a change, not to the state, so it is left out.
fn members<'a>(contract: &'a Contract, name: &str) -> Vec<Member<'a>> {
    let plain = |name, ty| Member { name, ty, aliases: &[], claim_check: false, pii: false };
    let definition = &contract.types[name];
    if let Shape::Union { branches } = &definition.shape {
        return branches.iter().map(|branch| plain(&*branch.name, &branch.ty)).collect();
    }
    let has_reason = contract.kind == Kind::Composite && name == contract.record;
    let fields = definition.fields().iter().filter(|it| !has_reason || it.name != Contract::REASON);
    Vec::from_iter(fields.map(|field| Member {
        aliases: &field.aliases,
        claim_check: field.claim_check,
        pii: field.pii,
        ..plain(&*field.name, &field.ty)
    }))
}
