//! The drain plan: the queries that fetch a contract's rows on MySQL and SQLite, and how its values are computed.
//!
//! The compiler fills it, `install.sql` stores it as JSON, and the drain reads it back. The serialised names and their
//! order are that stored format: changing one needs a new [`LAYOUT`](crate::stored::LAYOUT).

pub mod catalog;
pub mod inserts;
mod operations;

pub use operations::*;

use crate::descriptor::Descriptor;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// The drain reads the descriptor straight into a codec, so there `C` is that codec.
#[derive(Serialize, Deserialize)]
pub struct Plan<C = Descriptor> {
    pub codec: C,
    /// The record that an envelope holds.
    pub state: String,
    pub envelope: bool,
    pub before: bool,
    /// Empty unless the contract is a composite.
    pub reasons: Vec<String>,
    /// Those of other composites, which one write can reach too.
    pub foreign_reasons: Vec<String>,
    /// Of each claim check: its record, its field and the record of its body.
    pub bodies: Vec<(String, String, String)>,
    /// Whether a cascade can ask for recently read keys to be read again.
    pub swept: bool,
    pub key: Vec<KeyField>,
    pub root: Root,
    /// Deepest first.
    pub joins: Vec<Join>,
    pub relations: Vec<Relation>,
    pub value: Value,
    /// The digest of this revision, then those of the revisions whose bytes mean the same.
    pub alike: Vec<String>,
    pub expected: catalog::Expected,
}

impl<C> Plan<C> {
    pub fn key_columns(&self) -> Vec<&Column> {
        self.key.iter().map(|key| &key.column).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct KeyField {
    pub field: String,
    pub column: Column,
    pub value: Expr,
}

#[derive(Serialize, Deserialize)]
pub struct Column {
    pub sql: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

#[derive(Serialize, Deserialize)]
pub struct Root {
    pub route: String,
    pub mark: String,
    /// From `FROM` to where a condition follows.
    pub rows: String,
}

/// Leads from the marks of `route` to the rows that have those values in `columns`, and to their marks on `next`.
#[derive(Serialize, Deserialize)]
pub struct Join {
    pub route: String,
    pub next: String,
    pub columns: Vec<Column>,
    pub mark: String,
    pub rows: String,
}

/// One use of a table. The root is first, and its first cells are the key.
#[derive(Serialize, Deserialize)]
pub struct Relation {
    pub alias: String,
    /// The root or the nested source that a lookup is joined to. For those two, their own number.
    pub scope: usize,
    pub optional: bool,
    /// A relation and its cell, which holds the mark of the rows that belong to it.
    pub parent: Option<(usize, usize)>,
    pub conditions: Vec<Expr>,
    /// A lookup each of whose rows counts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub multiplies: bool,
    /// What a nested source's rows are grouped by, and the conditions on each group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grouping: Option<(Vec<Order>, Vec<Expr>)>,
    /// How many of a nested source's rows are kept, and in which order they are chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<(usize, Vec<Order>)>,
    /// The query, before and after a condition on the root's key.
    pub rows: (String, String),
}

/// What fills a field. `rows` is the relation of a nested source.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", rename_all = "snake_case")]
pub enum Value {
    Scalar(Expr),
    Record { fields: Vec<(String, Value)>, present: Option<Expr> },
    Union(Vec<(String, Value)>),
    List { rows: usize, order: Vec<Order>, element: Box<Value> },
    Map { rows: usize, key: Expr, value: Box<Value> },
    Groups { rows: usize, key: Expr, value: Box<Value> },
    Row { rows: usize, value: Box<Value> },
    Aggregate { rows: usize, value: Expr },
    Array { array: Expr, element: Box<Value> },
    Object { object: Expr, value: Box<Value> },
    Constant(serde_json::Value),
    Reason,
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub by: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// Stored as an array of its three fields.
pub struct Expr {
    pub operation: Operation,
    pub ty: Type,
    pub operands: Vec<Expr>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// A relation, its cell, and the column's name.
    Cell(usize, usize, String),
    Null,
    Literal(String),
    Cast,
    Not,
    Negate,
    IsNull,
    Operator(Operator),
    In,
    Between,
    /// Operands: an optional CASE subject, the WHEN and THEN pairs, then the ELSE value.
    Case,
    Function(Function),
    Extract(Unit),
    Truncate(Unit),
    Zone(String),
    /// With whether it is over distinct values.
    Aggregate(Aggregate, bool),
    /// Operands: the value, and a filter if there is one.
    Collect {
        separator: Option<String>,
        distinct: bool,
        order: Vec<Order>,
    },
    /// With the relation of its rows.
    Subquery(usize, Take),
    /// With the relation whose current group gives the operand.
    Grouped(usize),
    /// Of the nearest array or object.
    Element,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Bool,
    Integer {
        bits: u32,
        signed: bool,
    },
    Float32,
    Float64,
    /// Precision and scale, unless it takes any.
    Decimal(Option<(i64, i64)>),
    /// `folds` says that comparisons ignore case.
    Text {
        max_length: Option<usize>,
        padded: bool,
        folds: bool,
    },
    Bytes,
    Uuid,
    Date,
    /// With the digits of a second, like the next two.
    Time(u16),
    Instant(u16),
    Local(u16),
    Json,
    Enum(Vec<String>),
    Interval,
    Array(Box<Type>),
    Other,
}

/// A mapping can nest deeper than serde_json allows, so each level gets a parser of its own.
fn level<'de, D: Deserializer<'de>>(from: D) -> Result<&'de str, D::Error> {
    <&RawValue>::deserialize(from).map(RawValue::get)
}

impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self { operation, ty, operands } = self;
        (operation, ty, operands).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (operation, ty, operands) =
            serde_json::from_str(level(from)?).map_err(Error::custom)?;
        Ok(Self { operation, ty, operands })
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::deserialize(&mut serde_json::Deserializer::from_str(level(from)?))
            .map_err(Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_may_nest_deeper_than_the_json_parser_allows() {
        let text = r#"["not","bool",["#.repeat(100) + r#"["null","bool",[]]"# + &"]]".repeat(100);
        let expr: Expr = serde_json::from_str(&text).unwrap();
        assert_eq!(serde_json::to_string(&expr).unwrap(), text);
    }

    #[test]
    fn a_function_of_a_later_release_makes_the_plan_unreadable() {
        let error = serde_json::from_str::<Expr>(r#"[{"function":"later"},"bool",[]]"#).err();
        assert!(error.unwrap().to_string().contains("unknown variant `later`"));
    }
}
