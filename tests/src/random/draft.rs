//! Takes a seed and returns a random contract, in a form that is easy to change and prints as YAML.
//!
//! A draft need not be valid; the compiler's verdict sorts those out.

use eventpact_model::schema::Type;
use fastrand::Rng;
use serde_json::{Map, Value, json};

pub const SYMBOLS: [&str; 6] = ["RED", "GREEN", "BLUE", "CYAN", "PINK", "GREY"];
const SCALARS: &str = "bool;int32;int32;int64;int64;float32;float64;string;string;string;bytes;fixed(2);fixed(3);uuid;\
    date;time;timestamp;timestamp_millis;local_timestamp;decimal(5, 2);decimal(9, 2);decimal(9, 4);decimal(38, 0)";
const MODES: [&str; 7] = [
    "backward",
    "forward",
    "full",
    "backward_transitive",
    "forward_transitive",
    "full_transitive",
    "none",
];

#[derive(Clone)]
pub struct Draft {
    settings: String,
    /// The first is the contract's own record.
    pub types: Vec<Definition>,
    /// Only Protobuf has a use for pinned numbers.
    pub pins: bool,
    /// How many names were given out.
    names: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Record,
    Enum,
    Union,
}

#[derive(Clone)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    pub members: Vec<Member>,
    /// Further keys, as YAML has them.
    pub keys: Map<String, Value>,
}

/// A field, symbol or branch.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub keys: Map<String, Value>,
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// The part of a field's name that an aliased rename keeps, and so what makes two fields the same one.
pub fn stem(name: &str) -> &str {
    name.split('_').next().unwrap()
}

impl Draft {
    pub fn random(rng: &mut Rng, format: &str) -> Self {
        let mode = pick(rng, &MODES);
        let envelope = pick(rng, &["none", "none", "none", "changelog", "before_after"]);
        let settings = format!(
            "contract: subject\nowner: catalog\ntopic: subject\nkey: [id]\nformat: {format}\n\
             compatibility: {mode}\nenvelope: {envelope}\nregistry: {{compatibility: none}}\n"
        );
        let mut draft = Self { settings, types: Vec::new(), pins: format == "protobuf", names: 0 };
        for index in 0..rng.usize(1..=4) {
            let kinds = [Kind::Record, Kind::Enum, Kind::Union];
            let (name, kind) = match index {
                0 => ("Subject".into(), Kind::Record),
                _ => (draft.fresh("T"), pick(rng, &kinds)),
            };
            draft.types.push(Definition { name, kind, members: Vec::new(), keys: Map::new() });
        }
        for index in (0..draft.types.len()).rev() {
            (0..rng.usize(1..=3)).for_each(|_| draft.add_member(rng, index));
            let Definition { name, kind, members, keys } = &mut draft.types[index];
            if *kind == Kind::Enum && rng.bool() {
                keys.insert("default".into(), json!(pick(rng, members).name));
            }
            if index > 0 {
                let ty = wrapped(rng, Type::Named(name.clone()));
                let holder = draft.field(rng, ty);
                draft.types[0].members.push(holder);
            }
        }
        draft
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn add_member(&mut self, rng: &mut Rng, index: usize) {
        let ty = self.any_type(rng);
        let bare = |name: String, ty: &Type| Member { name, ty: ty.clone(), keys: Map::new() };
        let member = match self.types[index].kind {
            Kind::Record => self.field(rng, ty),
            Kind::Union => bare(self.fresh("b"), ty.required()),
            Kind::Enum => bare(pick(rng, &SYMBOLS).into(), &ty),
        };
        let members = &mut self.types[index].members;
        if members.iter().all(|other| other.name != member.name) {
            members.insert(rng.usize(..=members.len()), member);
        }
    }

    pub fn field(&mut self, rng: &mut Rng, ty: Type) -> Member {
        let mut field = Member { name: self.fresh("f"), ty, keys: Map::new() };
        match rng.u8(..12) {
            0..3 => self.set_default(rng, &mut field),
            3..6 => constrain(rng, &mut field),
            6 => drop(field.keys.insert("claim_check".into(), true.into())),
            _ => {}
        }
        field
    }

    pub fn any_type(&self, rng: &mut Rng) -> Type {
        let leaf = self.leaf(rng);
        wrapped(rng, leaf)
    }

    pub fn leaf(&self, rng: &mut Rng) -> Type {
        match &self.types[1..] {
            named @ [_, ..] if rng.u8(..4) == 0 => Type::Named(pick(rng, named).name),
            _ => pick(rng, &SCALARS.split(';').collect::<Vec<_>>()).parse().unwrap(),
        }
    }

    pub fn set_default(&self, rng: &mut Rng, field: &mut Member) {
        let value = self.value(rng, field.ty.required(), 3);
        field.keys.extend(value.map(|value| ("default".into(), value)));
    }

    /// One of two or three small values of the type.
    fn value(&self, rng: &mut Rng, ty: &Type, depth: u8) -> Option<Value> {
        let (first, depth) = (rng.bool(), depth.checked_sub(1)?);
        let either = |a: &str, b: &str| json!(if first { a } else { b });
        Some(match ty {
            Type::Bool => first.into(),
            Type::Int32 | Type::Int64 | Type::Decimal { .. } => pick(rng, &[0, 1, 42]).into(),
            Type::Float32 | Type::Float64 => pick(rng, &[0.0, 1.0, 1.5]).into(),
            Type::String => pick(rng, &["", "a", "RED"]).into(),
            Type::Bytes => either("", "YQ=="),
            Type::Fixed(2) => either("AAA=", "YWI="),
            Type::Fixed(_) => either("AAAA", "YWJj"),
            Type::Uuid => format!("00000000-0000-0000-0000-00000000000{}", u8::from(first)).into(),
            Type::Date => either("1970-01-01", "2024-01-15"),
            Type::Time => either("00:00:00", "12:00:00"),
            Type::LocalTimestamp => either("1970-01-01T00:00:00", "2024-01-15T12:00:00"),
            Type::Timestamp | Type::TimestampMillis => {
                either("1970-01-01T00:00:00Z", "2024-01-15T12:00:00Z")
            }
            Type::Optional(_) if first => Value::Null,
            Type::List(_) if first => json!([]),
            Type::Map(_) if first => json!({}),
            Type::Optional(inner) => self.value(rng, inner, depth)?,
            Type::List(inner) => json!([self.value(rng, inner, depth)?]),
            Type::Map(inner) => json!({pick(rng, &["k", "l"]): self.value(rng, inner, depth)?}),
            Type::Named(name) => {
                let Definition { kind, members, .. } =
                    self.types.iter().find(|other| other.name == *name)?;
                let one = [rng.choice(members)?.clone()];
                let given = match kind {
                    Kind::Enum => return Some(json!(one[0].name)),
                    Kind::Union => &one[..],
                    Kind::Record => members,
                };
                let entry = |it: &Member| Some((it.name.clone(), self.value(rng, &it.ty, depth)?));
                given.iter().map(entry).collect::<Option<_>>()?
            }
        })
    }

    pub fn yaml(&self) -> String {
        let mut text = format!("{}fields:\n  id: int64\n", self.settings);
        self.types[0].members.iter().for_each(|field| text += &field.yaml("  "));
        text += if self.types.len() > 1 { "types:\n" } else { "" };
        for Definition { name, kind, members, keys } in &self.types[1..] {
            text += &format!("  {name}:\n");
            keys.iter().for_each(|(key, value)| text += &format!("    {key}: {value}\n"));
            text += match kind {
                Kind::Record => "    fields:\n",
                Kind::Union => "    one_of:\n",
                Kind::Enum => "    symbols:\n",
            };
            for member in members {
                text += &match kind {
                    Kind::Enum => format!("      - {}\n", member.name),
                    _ => member.yaml("      "),
                };
            }
        }
        text
    }
}

impl Member {
    fn yaml(&self, indent: &str) -> String {
        if self.keys.is_empty() && !self.ty.is_optional() {
            return format!("{indent}{}: {}\n", self.name, self.ty);
        }
        let mut keys = format!("type: \"{}\"", self.ty.required());
        keys += if self.ty.is_optional() { ", optional: true" } else { "" };
        self.keys.iter().for_each(|(key, value)| keys += &format!(", {key}: {value}"));
        format!("{indent}{}: {{{keys}}}\n", self.name)
    }
}

pub fn wrap(rng: &mut Rng, ty: Type) -> Type {
    match rng.u8(..4) {
        0 => Type::List(ty.into()),
        1 => Type::Map(ty.into()),
        _ => ty.optional(),
    }
}

fn wrapped(rng: &mut Rng, ty: Type) -> Type {
    (0..pick(rng, &[0, 0, 0, 1, 1, 1, 2, 3])).fold(ty, |ty, _| wrap(rng, ty))
}

/// The constraints that a type can have.
pub fn constraint_keys(ty: &Type) -> &'static [&'static str] {
    match ty.required() {
        Type::Int32 | Type::Int64 | Type::Float32 | Type::Float64 | Type::Decimal { .. } => {
            &["min", "max"]
        }
        Type::String => &["max_length", "pattern"],
        Type::Bytes => &["max_length"],
        Type::List(_) | Type::Map(_) => &["max_items"],
        _ => &[],
    }
}

/// Sets or changes some of the field's constraints.
pub fn constrain(rng: &mut Rng, field: &mut Member) {
    const PATTERNS: [&str; 6] = [
        "^[a-z]*$",
        "^[a-c]{1,2}$",
        "^(a|b|c)[a-c]?$",
        "^[0-9]{1,2}$",
        "^(RED|GREEN)$",
        "^[0-9a-zA-Z]+$",
    ];
    for key in constraint_keys(&field.ty) {
        let value = match *key {
            _ if rng.u8(..4) == 0 => continue,
            "min" => json!(pick(rng, &[-100, 0, 0, 1])),
            "max" => json!(pick(rng, &[1, 42, 100, 999, 20_000_000])),
            "max_length" => json!(pick(rng, &[3, 4, 12, 36])),
            "max_items" => json!(rng.u8(1..=2)),
            _ => json!(pick(rng, &PATTERNS)),
        };
        field.keys.insert((*key).into(), value);
    }
}
