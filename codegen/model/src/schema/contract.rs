//! One revision of a contract: its event type, its stream, and who owns and reads it.

use super::words::*;
use super::{Access, Consumers, Definition, Field, Shape, Type, Types, is_default};
use crate::diagnostic::Span;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub namespace: String,
    #[serde(rename = "contract")]
    pub name: String,
    pub version: u32,
    pub owner: String,
    pub status: Status,
    /// An ISO date.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sunset: Option<String>,
    pub scope: Scope,
    pub topic: String,
    pub kind: Kind,
    pub key: Key,
    pub key_format: KeyFormat,
    pub stream: Stream,
    pub envelope: Envelope,
    pub format: Format,
    pub framing: Framing,
    pub compatibility: Compatibility,
    pub registry: Registry,
    #[serde(default, skip_serializing_if = "is_default")]
    pub partitions: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retention: Option<Retention>,
    pub max_event_bytes: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub access: Access,
    #[serde(default, skip_serializing_if = "is_default")]
    pub consumers: Consumers,
    /// The record in `types` that holds the contract's `description` and `fields`.
    /// A composite's ends with the field [`Self::REASON`].
    pub record: String,
    pub types: Types,
    #[serde(skip)]
    pub origins: Origins,
}

impl Contract {
    pub const REASON: &str = "reason";

    pub fn reference(&self) -> Reference {
        Reference { name: self.name.clone(), version: self.version }
    }

    /// `<namespace>.<contract>.v<N>`
    pub fn package(&self) -> String {
        format!("{}.{}.v{}", self.namespace, self.name, self.version)
    }

    /// What precedes the hash in its claim checks.
    pub fn claim_uri(&self) -> String {
        format!("eventpact://{}/", self.package())
    }

    pub fn root(&self) -> &Definition {
        &self.types[&self.record]
    }

    pub fn fields(&self) -> &[Field] {
        self.root().fields()
    }

    /// In the key's order; none for a generated key.
    pub fn key_fields(&self) -> Vec<&Field> {
        match &self.key {
            Key::Generated => Vec::new(),
            Key::Fields(names) => names.iter().filter_map(|name| self.root().field(name)).collect(),
        }
    }

    pub fn has_pii_key(&self) -> bool {
        self.key_fields().iter().any(|field| field.pii)
    }

    /// The fields and branches along a path such as `lines.quantity`, each with the name of the type that holds it.
    /// Lists and maps take no step of their own, and a field also answers to its aliases.
    pub fn follow<'a>(&'a self, path: &str) -> Option<Vec<(&'a str, &'a str, &'a Type)>> {
        let mut holder = Some(self.record.as_str());
        let step = |step: &str| {
            let name = holder?;
            let (member, ty) = match &self.types.get(name)?.shape {
                Shape::Union { branches } => branches
                    .iter()
                    .find(|branch| branch.name == step)
                    .map(|branch| (&branch.name, &branch.ty))?,
                Shape::Record { fields } => {
                    let field = fields.iter().find(|field| {
                        field.name == step || field.aliases.iter().any(|alias| alias == step)
                    })?;
                    (&field.name, &field.ty)
                }
                Shape::Enum { .. } => return None,
            };
            holder = ty.named();
            Some((name, member.as_str(), ty))
        };
        path.split('.').map(step).collect()
    }

    /// The named types that a value of `ty` can hold, at any depth.
    pub fn reached_by<'a>(&'a self, ty: &'a Type) -> IndexSet<&'a str> {
        let (mut reached, mut next) = (IndexSet::<&str>::from_iter(ty.named()), 0);
        while let Some(name) = reached.get_index(next).copied() {
            reached.extend(self.types[name].member_types().into_iter().filter_map(Type::named));
            next += 1;
        }
        reached
    }

    pub fn has_path(&self, path: &str) -> bool {
        self.follow(path).is_some()
    }

    /// Without `retention`, a changelog keeps its state for ever and an append-only topic has Kafka's seven days.
    pub fn effective_retention(&self) -> Retention {
        self.retention.unwrap_or(match self.stream {
            Stream::Changelog => Retention::Forever,
            Stream::AppendOnly => Retention::Millis(7 * 86_400_000),
        })
    }

    /// Where a top-level key such as `topic` was written, or else the contract's name.
    pub fn origin(&self, key: &str) -> Option<&Span> {
        let find = |key| self.origins.0.iter().find(|(name, _)| name == key).map(|(_, span)| span);
        find(key).or_else(|| find("contract"))
    }
}

/// Like an [`Origin`](crate::diagnostic::Origin), for each top-level key.
#[derive(Clone, Debug, Default)]
pub struct Origins(pub Vec<(String, Span)>);

impl PartialEq for Origins {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One version of a contract, shown as `name@version`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub name: String,
    pub version: u32,
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Key {
    /// A UUID per event, which is not among its fields.
    Generated,
    Fields(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registry {
    /// Overrides the strategy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<String>,
    pub strategy: Strategy,
    pub compatibility: Compatibility,
}

/// Ordered from short to long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retention {
    Millis(u64),
    Forever,
}

impl Retention {
    pub const UNITS: [(&str, u64); 6] = [
        ("w", 604_800_000),
        ("d", 86_400_000),
        ("h", 3_600_000),
        ("m", 60_000),
        ("s", 1000),
        ("ms", 1),
    ];
}

impl fmt::Display for Retention {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self::Millis(millis) = self else { return f.write_str("forever") };
        let (unit, size) =
            Self::UNITS[1..].iter().find(|(_, size)| millis % size == 0).unwrap_or(&("ms", 1));
        write!(f, "{}{unit}", millis / size)
    }
}
