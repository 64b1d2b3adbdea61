//! Canonical values to and from the bytes of any Avro schema, with schema resolution.
//!
//! A union's value stands bare, as Java prints it, unless the compiler named its branches. To choose among branches
//! that would take the same value, a writer wraps it as Avro's JSON encoding does: `{"long": 1}`.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use crate::avro::schema::Schema;

use crate::Result;
use crate::avro::schema::{Arm, Field, Id, Node};
use crate::scalar::Primitive;
use serde_json::Value;

/// Real readers disagree on a record that was renamed without an alias, outside a union.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordNames {
    /// Java reads it.
    Ignored,
    /// The specification and fastavro refuse it.
    Checked,
    /// As generated readers do for a claim check's body, which is renamed with its field.
    CheckedBelowRoot,
}

impl Schema {
    pub fn encode(&self, value: &Value) -> Result<Vec<u8>> {
        write::root(self, value)
    }

    /// Resolves as the specification says, and then gives each value this schema's logical type, as Java does.
    /// So a decimal whose scale has changed reads as another number.
    pub fn decode_from(&self, writer: &Self, names: RecordNames, bytes: &[u8]) -> Result<Value> {
        read::root(writer, self, names, bytes)
    }

    /// The fields whose default is no value of their type, each after its record's full name. A reader fails on every
    /// event that lacks one of them.
    pub fn invalid_defaults(&self) -> Vec<(&str, &str)> {
        let records = self.nodes.iter().filter_map(|node| match node {
            Node::Record(name, fields) => Some((name.full.as_str(), fields)),
            _ => None,
        });
        let fields = records.flat_map(|(record, fields)| fields.iter().map(move |it| (record, it)));
        let invalid = fields
            .filter(|(_, field)| field.default.is_some() && read::default(self, field).is_err());
        invalid.map(|(record, field)| (record, field.name.as_str())).collect()
    }
}

impl Arm {
    fn wrap(&self, value: Value) -> Value {
        match &self.branch {
            Some(branch) => super::types::tagged(branch, value),
            None => value,
        }
    }
}
