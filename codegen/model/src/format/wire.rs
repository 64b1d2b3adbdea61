//! The types that travel: envelopes, keys and claim checks spelled out as plain types, so that no
//! format or codec needs to know about them.

use crate::schema::{
    Contract, Definition, Envelope, Field, Key, KeyFormat, Reference, Shape, Symbol, Type, Types,
};
use heck::ToUpperCamelCase;

#[derive(Clone, Debug)]
pub struct Wire {
    /// The contract's types and the added ones, each with its `wire_name`.
    /// A `claim_check` field keeps that flag, and its type is the record of `uri`, `sha256` and `size`.
    pub types: Types,
    /// The record of the contract's fields.
    pub state: String,
    /// The record that is the message's value: the envelope, or else the state.
    pub value: String,
    /// The record that is the message's key, under `key_format: schema`.
    pub key: Option<String>,
    pub bodies: Vec<Body>,
    pub(super) reference: Reference,
    /// The types whose `wire_name` the user chose.
    pub(super) adopted: Vec<String>,
}

/// What a claim check stands for.
#[derive(Clone, Debug)]
pub struct Body {
    /// The record that holds the `claim_check` field.
    pub holder: String,
    pub field: String,
    /// A record whose one field, `value`, has that field's declared type and constraints.
    pub record: String,
}

impl Wire {
    pub fn new(contract: &Contract) -> Self {
        let state = contract.record.clone();
        let mut wire = Self {
            types: contract.types.clone(),
            value: state.clone(),
            state,
            key: None,
            bodies: Vec::new(),
            reference: contract.reference(),
            adopted: Vec::new(),
        };
        let package = contract.package();
        for (name, definition) in &mut wire.types {
            match definition.wire_name {
                Some(_) => wire.adopted.push(name.clone()),
                None => definition.wire_name = Some(format!("{package}.{name}")),
            }
        }
        if contract.envelope != Envelope::None {
            wire.add_envelope(contract);
        }
        if contract.key_format == KeyFormat::Schema {
            let (name, record) = wire.key_record(contract);
            wire.types.insert(name.clone(), record);
            wire.key = Some(name);
        }
        wire.add_claim_checks();
        wire
    }

    pub fn full_name(&self, name: &str) -> &str {
        self.types[name].wire_name.as_deref().unwrap_or_default()
    }

    /// The namespace of the state record, which added types share. It may be empty.
    pub fn package(&self) -> &str {
        self.full_name(&self.state).rsplit_once('.').map_or("", |(package, _)| package)
    }

    /// The record of `uri`, `sha256` and `size`, if any field is a claim check.
    pub fn claim_check(&self) -> Option<&str> {
        let body = self.bodies.first()?;
        self.types[&body.holder].field(&body.field)?.ty.named()
    }

    /// The record that a `claim_check` field stands for.
    pub fn body_of(&self, holder: &str, field: &str) -> Option<&str> {
        let body = self.bodies.iter().find(|it| it.holder == holder && it.field == field)?;
        Some(&body.record)
    }

    /// For added types that any record may hold. From inside a namespace, Avro cannot refer to a name that has none.
    pub(super) fn shared_package(&self) -> &str {
        Some(self.package()).filter(|package| !package.is_empty()).unwrap_or("eventpact")
    }

    /// `root` and the types that it reaches, in order of first use. A claim check does not reach its body.
    pub fn reached_from<'a>(&'a self, root: &'a str) -> Vec<&'a str> {
        let mut reached = indexmap::IndexSet::new();
        let mut pending = vec![root];
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(
                    self.types[name].member_types().into_iter().rev().filter_map(Type::named),
                );
            }
        }
        reached.into_iter().collect()
    }

    fn add(&mut self, wanted: &str, description: Option<String>, shape: Shape) -> String {
        let (name, definition) = self.new_type(wanted, shape);
        self.types.insert(name.clone(), Definition { description, ..definition });
        name
    }

    /// A type called `wanted`, or with a number after that where the user has taken the name.
    fn new_type(&self, wanted: &str, shape: Shape) -> (String, Definition) {
        let full = |name: &str| match self.package() {
            "" => name.to_owned(),
            package => format!("{package}.{name}"),
        };
        let taken = |name: &str| {
            let full = Some(full(name));
            self.types.contains_key(name)
                || self.types.values().any(|other| other.wire_name == full)
        };
        let mut name = wanted.to_owned();
        for number in 2.. {
            if !taken(&name) {
                break;
            }
            name = format!("{wanted}{number}");
        }
        let definition = Definition { wire_name: Some(full(&name)), ..Definition::new(shape) };
        (name, definition)
    }

    fn add_envelope(&mut self, contract: &Contract) {
        let symbols = (1..)
            .zip(["INSERT", "UPDATE", "DELETE"])
            .map(|(number, name)| Symbol { name: name.into(), number, origin: Default::default() })
            .collect();
        let op = self.add(
            "Op",
            Some("What happened to the key.".into()),
            Shape::Enum { symbols, default: None },
        );
        let state = Type::Named(self.state.clone()).optional();
        let mut fields = vec![Field::new("op", Type::Named(op), 1)];
        if contract.envelope == Envelope::BeforeAfter {
            fields.push(described(
                "before",
                state.clone(),
                2,
                "The state before the change; null on an insert.",
            ));
        }
        fields.push(described("after", state, 3, "The state after the change; null on a delete."));
        let description = format!("One change to the state of `{}`.", contract.name);
        self.value =
            self.add(&format!("{}Envelope", self.state), Some(description), Shape::record(fields));
    }

    /// A framed key holds its schema's id, so the schema has nothing that could change: no docs, defaults or symbols.
    pub(super) fn key_record(&self, contract: &Contract) -> (String, Definition) {
        let plain = |(number, field): (u32, &Field)| {
            let ty = if field.ty.named().is_some() { Type::String } else { field.ty.clone() };
            Field::new(&field.name, ty, number)
        };
        let fields = match contract.key {
            Key::Generated => vec![Field::new("id", Type::Uuid, 1)],
            Key::Fields(_) => (1..).zip(contract.key_fields()).map(plain).collect(),
        };
        self.new_type(&format!("{}Key", self.state), Shape::record(fields))
    }

    fn add_claim_checks(&mut self) {
        let mut claims = Vec::new();
        for (holder, definition) in &self.types {
            let fields =
                definition.fields().iter().enumerate().filter(|(_, field)| field.claim_check);
            claims.extend(fields.map(|(index, field)| (holder.clone(), index, field.clone())));
        }
        if claims.is_empty() {
            return;
        }
        let fields = vec![
            described("uri", Type::String, 1, "Names the contract and the body, not a location."),
            described(
                "sha256",
                Type::String,
                2,
                "The hash of the body, in lower-case hexadecimal.",
            ),
            described("size", Type::Int64, 3, "The length of the body in bytes."),
        ];
        let description = "Stands for a value that is stored outside the event.";
        let check = self.add("ClaimCheck", Some(description.into()), Shape::record(fields));
        self.types[&check].wire_name = Some(format!("{}.{check}", self.shared_package()));
        let check = Type::Named(check);
        for (holder, index, field) in claims {
            let ty = if field.ty.is_optional() { check.clone().optional() } else { check.clone() };
            if let Shape::Record { fields } = &mut self.types[&holder].shape {
                let unconstrained = Field::new(&field.name, ty, field.number);
                let Field { pii, description, origin, .. } = field.clone();
                fields[index] =
                    Field { pii, description, origin, claim_check: true, ..unconstrained };
                fields[index].aliases.clone_from(&field.aliases);
                fields[index].deprecated.clone_from(&field.deprecated);
            }
            let name = field.name.clone();
            let ty = field.ty.required().clone();
            let mut value =
                Field { name: "value".into(), ty, number: 1, claim_check: false, ..field };
            value.aliases.clear();
            let description = format!("The body that the claim check in `{name}` stands for.");
            let wanted = format!("{holder}{}Body", name.to_upper_camel_case());
            let record = self.add(&wanted, Some(description), Shape::record(vec![value]));
            self.bodies.push(Body { holder, field: name, record });
        }
    }
}

fn described(name: &str, ty: Type, number: u32, description: &str) -> Field {
    Field { description: Some(description.into()), ..Field::new(name, ty, number) }
}
