//! A schema as the gate compares it. Contracts and plain Avro schemas both become a [`TypeGraph`], so one diff serves.

mod avsc;
mod contract;
mod example;
mod number;
mod scalar;

pub use eventpact_wire::scalar::{AvroType, Logical, Primitive};
pub use example::{Examples, Step};
pub use number::{MAX_DIGITS, Number, Numeric};
pub use scalar::Samples;

use eventpact_model::diagnostic::Origin;
use eventpact_wire::avro::schema::{Name, Outline};
use serde_json::Value;

/// An index into [`TypeGraph::named`].
pub type Id = usize;

#[derive(Debug)]
pub struct TypeGraph {
    pub named: Vec<Named>,
    pub root: Ty,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ty {
    pub nullable: bool,
    pub kind: TypeKind,
}

impl Ty {
    pub fn holds_named(&self) -> bool {
        match &self.kind {
            TypeKind::Scalar(_) => false,
            TypeKind::List(inner) | TypeKind::Map(inner) => inner.holds_named(),
            TypeKind::Named(_) => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Scalar(AvroType),
    List(Box<Ty>),
    Map(Box<Ty>),
    Named(Id),
}

#[derive(Debug)]
pub struct Named {
    /// As the user calls it.
    pub name: String,
    /// Only a plain Avro schema gives it aliases.
    pub avro_name: Name,
    pub shape: Shape,
    pub origin: Origin,
}

#[derive(Debug)]
pub enum Shape {
    Record(Vec<Member>),
    Enum {
        symbols: Vec<(String, u32)>,
        default: Option<String>,
    },
    /// Without null, which [`Ty::nullable`] holds. It is `tagged` if the branches have names of their own.
    Union {
        branches: Vec<Member>,
        tagged: bool,
    },
    /// A plain Avro schema's `fixed`, whose name counts.
    Fixed(AvroType),
}

/// A field or a branch.
#[derive(Clone, Debug)]
pub struct Member {
    pub ty: Ty,
    /// Avro has a value for it when an event lacks it.
    pub has_fallback: bool,
    /// The record that a claim check stands for.
    pub body: Option<Id>,
    /// It pins a number that another member had before.
    pub reuses_number: bool,
    /// Everything else about it. Its `ty` is not used.
    pub field: eventpact_model::schema::Field,
}

impl std::ops::Deref for Member {
    type Target = eventpact_model::schema::Field;

    fn deref(&self) -> &Self::Target {
        &self.field
    }
}

impl TypeGraph {
    pub fn shape(&self, kind: &TypeKind) -> Option<&Shape> {
        match kind {
            TypeKind::Named(id) => Some(&self.named[*id].shape),
            _ => None,
        }
    }

    pub fn scalar(&self, kind: &TypeKind) -> Option<AvroType> {
        match (kind, self.shape(kind)) {
            (TypeKind::Scalar(scalar), _) | (_, Some(Shape::Fixed(scalar))) => Some(*scalar),
            _ => None,
        }
    }

    pub fn outline(&self, kind: &TypeKind) -> Outline<'_> {
        match kind {
            TypeKind::Scalar(scalar) => Outline::Primitive(scalar.primitive),
            TypeKind::List(_) => Outline::Array,
            TypeKind::Map(_) => Outline::Map,
            TypeKind::Named(id) => {
                let Named { avro_name, shape, .. } = &self.named[*id];
                match shape {
                    Shape::Record(_) => Outline::Record(avro_name),
                    Shape::Enum { .. } => Outline::Enum(avro_name),
                    Shape::Fixed(_) => Outline::Fixed(avro_name),
                    Shape::Union { .. } => Outline::Union,
                }
            }
        }
    }

    /// A record's fields or a union's branches.
    pub fn members(&self, id: Id) -> &[Member] {
        match &self.named[id].shape {
            Shape::Record(members) | Shape::Union { branches: members, .. } => members,
            _ => &[],
        }
    }

    /// As a contract spells it.
    pub fn spell(&self, ty: &Ty) -> String {
        let inner = self.spell_kind(&ty.kind);
        if ty.nullable { format!("optional<{inner}>") } else { inner }
    }

    pub fn spell_kind(&self, kind: &TypeKind) -> String {
        match kind {
            TypeKind::Scalar(scalar) => scalar.to_string(),
            TypeKind::List(item) => format!("list<{}>", self.spell(item)),
            TypeKind::Map(value) => format!("map<{}>", self.spell(value)),
            TypeKind::Named(id) => self.named[*id].name.clone(),
        }
    }
}

impl Member {
    fn new(name: &str, ty: Ty) -> Self {
        let field =
            eventpact_model::schema::Field::new(name, eventpact_model::schema::Type::Bool, 0);
        Self { ty, has_fallback: false, body: None, reuses_number: false, field }
    }

    /// By its name, or an alias on either side.
    pub fn is_named_as(&self, other: &Self) -> bool {
        self.name == other.name
            || self.aliases.contains(&other.name)
            || other.aliases.contains(&self.name)
    }

    /// Its default, unless that is null.
    pub fn own_default(&self) -> Option<&Value> {
        self.default.as_ref().filter(|default| !default.is_null())
    }
}
