//! Named types: records, enums and unions.

use super::{Extras, Field, Fields, Type, is_default};
use crate::diagnostic::Origin;
use crate::sparse::Sparse;
use serde::{Deserialize, Serialize};

/// Every type that one contract reaches, shared ones included. Each [`Type::Named`] in it is a key.
pub type Types = indexmap::IndexMap<String, Definition>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Flat")]
pub struct Definition {
    /// The full name, where the user chose it. [`Wire`](crate::format::Wire) fills it in for every type.
    #[serde(skip_serializing_if = "is_default")]
    pub wire_name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(flatten)]
    pub shape: Shape,
    /// Protobuf numbers of the members that earlier revisions had.
    #[serde(skip_serializing_if = "is_default")]
    pub reserved: Vec<Reserved>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum Shape {
    Record {
        fields: Fields,
    },
    Enum {
        symbols: Vec<Symbol>,
        /// What a reader takes for a symbol that it does not know.
        #[serde(skip_serializing_if = "is_default")]
        default: Option<String>,
    },
    Union {
        branches: Vec<Branch>,
    },
}

impl Shape {
    pub fn record(fields: Vec<Field>) -> Self {
        Self::Record { fields: fields.into() }
    }
}

/// A definition as it is stored. Read through `flatten` and `tag`, each of its fields would be copied twice.
#[derive(Deserialize)]
struct Flat {
    wire_name: Option<String>,
    description: Option<String>,
    is: String,
    fields: Option<Vec<Field>>,
    symbols: Option<Vec<Symbol>>,
    default: Option<String>,
    branches: Option<Vec<Branch>>,
    #[serde(default)]
    reserved: Vec<Reserved>,
}

impl TryFrom<Flat> for Definition {
    type Error = String;

    fn try_from(flat: Flat) -> Result<Self, String> {
        let Flat { wire_name, description, is, fields, symbols, default, branches, reserved } =
            flat;
        let shape = match &*is {
            "record" => fields.map(|mut fields| {
                fields.shrink_to_fit();
                Shape::record(fields)
            }),
            "enum" => symbols.map(|symbols| Shape::Enum { symbols, default }),
            "union" => branches.map(|branches| Shape::Union { branches }),
            _ => None,
        };
        let shape = shape.ok_or_else(|| format!("a `{is}` with these members is no type"))?;
        Ok(Self { wire_name, description, reserved, ..Self::new(shape) })
    }
}

impl Definition {
    pub fn new(shape: Shape) -> Self {
        Self {
            wire_name: None,
            description: None,
            shape,
            reserved: Vec::new(),
            origin: Origin::default(),
        }
    }

    /// Empty unless this is a record.
    pub fn fields(&self) -> &[Field] {
        match &self.shape {
            Shape::Record { fields } => fields,
            _ => &[],
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    /// The name and Protobuf number of each field, symbol or branch.
    pub fn members(&self) -> Vec<(&str, u32)> {
        match &self.shape {
            Shape::Record { fields } => {
                fields.iter().map(|field| (field.name.as_str(), field.number)).collect()
            }
            Shape::Enum { symbols, .. } => {
                symbols.iter().map(|symbol| (symbol.name.as_str(), symbol.number)).collect()
            }
            Shape::Union { branches } => {
                branches.iter().map(|branch| (branch.name.as_str(), branch.number)).collect()
            }
        }
    }

    /// A language's identifier for each member, in the contract's order.
    ///
    /// `choose` gets the members in the order of their Protobuf numbers, removed ones too. If a late one takes its
    /// number as a suffix, adding or removing a member renames no other.
    pub fn identifiers<T: Clone>(&self, mut choose: impl FnMut(&str, u32) -> T) -> Vec<T> {
        let present = self.members();
        let removed = self.reserved.iter().map(|member| (&*member.name, member.number));
        let mut by_age = Vec::from_iter(removed.chain(present.iter().copied()));
        by_age.sort_unstable_by_key(|(name, number)| (*number, *name));
        let mut chosen = std::collections::HashMap::new();
        for (name, number) in by_age {
            chosen.entry(name).or_insert_with(|| choose(name, number));
        }
        present.iter().map(|(name, _)| chosen[name].clone()).collect()
    }

    /// The types of its fields or branches.
    pub fn member_types(&self) -> Vec<&Type> {
        match &self.shape {
            Shape::Record { fields } => fields.iter().map(|field| &field.ty).collect(),
            Shape::Union { branches } => branches.iter().map(|branch| &branch.ty).collect(),
            Shape::Enum { .. } => Vec::new(),
        }
    }
}

/// How an adopted Avro schema spells a field or a branch, where that is not how eventpact would.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AvroForm {
    /// The index of null in each union of the type, outermost first. It is empty, or has one for every optional.
    #[serde(default, skip_serializing_if = "is_default")]
    pub null_at: Vec<u32>,
    /// The full name of the type's `fixed`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fixed_name: Option<String>,
    /// One that eventpact has no type for. Programs get the underlying value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub logical_type: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub precision: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scale: Option<u32>,
}

impl AvroForm {
    pub(super) const USUAL: Self = Self {
        null_at: Vec::new(),
        fixed_name: None,
        logical_type: None,
        precision: None,
        scale: None,
    };

    /// Whether eventpact has a type for this logical type wherever it is valid. It has none for a `uuid` or a `decimal`
    /// in a `fixed`.
    pub fn has_own_type(logical: &str) -> bool {
        logical != "uuid" && Type::simple_scalars().any(|it| it.row().logical == Some(logical))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    /// The Protobuf number: from 1, unless an adopted enum pins 0.
    pub number: u32,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    /// Never optional, and never a union.
    #[serde(rename = "type")]
    pub ty: Type,
    /// The Protobuf number.
    pub number: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub avro: AvroForm,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(skip)]
    pub origin: Origin,
}

impl Branch {
    pub fn as_field(&self) -> Field {
        let Self { name, ty, number, avro, description, origin } = self.clone();
        let extras = Sparse::new(Extras { avro, ..Extras::default() });
        Field { extras, description, origin, ..Field::new(name, ty, number) }
    }
}

/// A name may be in use again under a new number; a number never is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reserved {
    pub name: String,
    pub number: u32,
}
