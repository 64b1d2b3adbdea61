//! A record's field. A large project holds a million of these, so what few of them set is kept apart.

use super::{AvroForm, Type, is_default};
use crate::diagnostic::Origin;
use crate::sparse::{Sparse, Unset};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::ops::{Deref, DerefMut};

/// Its [`Extras`] read as its own members, as in `field.default`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Field {
    pub name: String,
    /// An optional field's type is [`Type::Optional`].
    pub ty: Type,
    /// The Protobuf number.
    pub number: u32,
    /// In Protobuf this required scalar is marked `optional`, so that its absence reads as the default and not as zero.
    /// It is decided when the field is first locked: writers without the mark leave zeros out.
    pub presence: bool,
    pub pii: bool,
    pub claim_check: bool,
    pub description: Option<String>,
    pub extras: Sparse<Extras>,
    pub origin: Origin,
}

/// Values here (`default`, `min`, `max`) have the form that the JSON format gives them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras {
    /// Never null: that is an optional field's default anyway. A record value lists every field.
    pub default: Option<Value>,
    pub aliases: Vec<String>,
    /// The advice to readers, which may be empty.
    pub deprecated: Option<String>,
    pub min: Option<Value>,
    pub max: Option<Value>,
    /// Characters of a string, or bytes.
    pub max_length: Option<u32>,
    pub max_items: Option<u32>,
    /// As written; engines are given [`pattern::portable`](super::pattern::portable).
    pub pattern: Option<String>,
    pub avro: AvroForm,
}

impl Unset for Extras {
    const UNSET: &'static Self = &Self {
        default: None,
        aliases: Vec::new(),
        deprecated: None,
        min: None,
        max: None,
        max_length: None,
        max_items: None,
        pattern: None,
        avro: AvroForm::USUAL,
    };
}

impl Deref for Field {
    type Target = Extras;

    fn deref(&self) -> &Extras {
        &self.extras
    }
}

impl DerefMut for Field {
    fn deref_mut(&mut self) -> &mut Extras {
        &mut self.extras
    }
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type, number: u32) -> Self {
        Self {
            name: name.into(),
            ty,
            number,
            presence: false,
            pii: false,
            claim_check: false,
            description: None,
            extras: Sparse::default(),
            origin: Origin::default(),
        }
    }

    /// Its default and its constraints, a sentence each. `code` marks up a value.
    pub fn notes(&self, code: impl Fn(&str) -> String) -> Vec<String> {
        let value = |value: &Option<Value>| value.as_ref().map(|value| code(&value.to_string()));
        let notes = [
            value(&self.default).map(|value| format!("The default is {value}.")),
            value(&self.min).map(|value| format!("At least {value}.")),
            value(&self.max).map(|value| format!("At most {value}.")),
            self.max_length.map(|limit| format!("Its length is at most {limit}.")),
            self.max_items.map(|limit| format!("At most {limit} item(s).")),
            self.pattern.as_ref().map(|pattern| format!("Matches {}.", code(pattern))),
        ];
        notes.into_iter().flatten().collect()
    }

    /// Whether a reader has a value for this field when an event lacks it.
    pub fn has_fallback(&self) -> bool {
        self.default.is_some() || self.ty.is_optional()
    }

    /// Avro takes a default only from a union's first branch.
    pub fn has_avro_default(&self) -> bool {
        self.default.is_some()
            || self.ty.is_optional() && matches!(self.avro.null_at[..], [] | [0, ..])
    }
}

/// A field as a lock has it, in that order.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "struct Field")]
struct Stored {
    name: String,
    #[serde(rename = "type")]
    ty: Type,
    number: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    presence: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    default: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    deprecated: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pii: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    claim_check: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    min: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    max: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    max_length: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    max_items: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pattern: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    avro: AvroForm,
    #[serde(default, skip_serializing_if = "is_default")]
    description: Option<String>,
}

impl From<Stored> for Field {
    #[rustfmt::skip]
    fn from(stored: Stored) -> Self {
        let Stored {
            name, ty, number, presence, pii, claim_check, description,
            default, aliases, deprecated, min, max, max_length, max_items, pattern, avro,
        } = stored;
        let extras = Sparse::new(Extras { default, aliases, deprecated, min, max, max_length, max_items, pattern, avro });
        Self { name, ty, number, presence, pii, claim_check, description, extras, origin: Origin::default() }
    }
}

impl From<Field> for Stored {
    #[rustfmt::skip]
    fn from(field: Field) -> Self {
        let Field { name, ty, number, presence, pii, claim_check, description, extras, origin: _ } = field;
        let Extras { default, aliases, deprecated, min, max, max_length, max_items, pattern, avro } = (*extras).clone();
        Self {
            name, ty, number, presence, pii, claim_check, description,
            default, aliases, deprecated, min, max, max_length, max_items, pattern, avro,
        }
    }
}

#[test]
fn extras_that_were_unset_again_equal_none() {
    let plain = Field::new("id", Type::String, 1);
    let mut field = plain.clone();
    field.max_length = Some(3);
    assert_ne!(field, plain);
    field.max_length = None;
    assert_eq!(field, plain);
    assert_eq!(*plain, Extras::default());
}
