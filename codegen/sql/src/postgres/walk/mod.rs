//! The SQL that checks and encodes an event's value.
//!
//! This is the one walk of a value. It decides what is read and checked, and an [`Encoding`] says which bytes follow.

mod claim;
mod collection;
mod scalar;

use super::encoding::{Encoding, Place, Slot};
use super::{Postgres, string};
use crate::expression::{Context, Printer};
use crate::text::{call, case, clause, only_if, parenthesised, words};
use eventpact_model::format::{Wire, avro};
use eventpact_model::plan::{Expr, Value};
use eventpact_model::schema::{Branch, Contract, Field, Shape, Type};
use serde_json::Value as Json;

#[derive(Clone)]
pub enum Source<'a> {
    Mapped(&'a Value),
    /// In the form that the JSON format gives it.
    Constant(&'a Json),
    /// SQL for a part of a kept state, which an earlier revision may have written.
    Kept(String),
    /// SQL for a scalar, or for an enum's symbol.
    Sql(String),
    /// A record's fields, in order.
    Fields(Vec<Source<'a>>),
    /// SQL for a record that is already encoded.
    Encoded(String),
}

impl<'a> From<&'a Value> for Source<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Constant(json) => Self::Constant(json),
            Value::Null => Self::Constant(&Json::Null),
            _ => Self::Mapped(value),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub pg: &'a Postgres,
    pub contract: &'a Contract,
    pub wire: &'a Wire,
    pub printer: &'a Printer<'a>,
    pub encoding: &'a dyn Encoding,
    /// SQL for a composite's reason, which is null for its first.
    pub reason: &'a str,
    /// What the names of the contract's routines start with.
    pub prefix: &'a str,
}

/// Where the walk is.
#[derive(Clone)]
struct Position<'a> {
    slot: Slot<'a>,
    /// The nearest field, whose constraints apply.
    field: &'a Field,
    /// Such as `lines.quantity`, for messages.
    path: String,
    /// How many lists and maps are around it, which keeps their aliases apart.
    depth: usize,
    /// SQL for the current element of the nearest array or JSON object.
    element: String,
}

impl<'a> Position<'a> {
    fn of(field: &'a Field, outer: Option<&Position>) -> Self {
        let path =
            outer.map_or(field.name.clone(), |outer| format!("{}.{}", outer.path, field.name));
        let (depth, element) = outer.map(|it| (it.depth, it.element.clone())).unwrap_or_default();
        Self { slot: Slot::of(field), field, path, depth, element }
    }

    fn inside(&self, ty: &'a Type, place: Place<'a>) -> Self {
        Self {
            slot: Slot { ty, place, order: self.slot.order.inside() },
            depth: self.depth + 1,
            ..self.clone()
        }
    }

    /// The alias of the rows of a list or a map that is here.
    fn alias(&self) -> String {
        format!("\"#{}\"", "i".repeat(self.depth + 1))
    }
}

impl Postgres {
    /// A value of the SQL type `ty` that must not be null. The routine is called only to refuse it, which is quicker.
    pub(super) fn required(&self, value: String, ty: &str, path: &str) -> String {
        call("coalesce", [value, self.call("required", [format!("NULL::{ty}"), string(path)])])
    }
}

impl<'a> Walk<'a> {
    /// A record as a whole message. It is null if a required value is.
    pub fn message(&self, record: &str, source: &Source) -> String {
        self.encoding.record(self.fields(record, source))
    }

    /// Each field of a record, encoded in its place.
    pub fn fields(&self, record: &str, source: &Source) -> Vec<(&'a Field, String)> {
        self.fields_at(record, source, None)
    }

    /// Turns what the encoding returns into bytes.
    pub fn to_bytes(self, encoded: &str) -> String {
        match self.encoding.sql_type() {
            "text" => call("convert_to", [encoded, "'UTF8'"]),
            _ => encoded.into(),
        }
    }

    /// The routine that encodes a record of a kept state.
    pub fn kept_routine(&self, record: &str) -> String {
        format!("{}_before_{}", self.prefix, self.wire.types.get_index_of(record).unwrap_or(0))
    }

    fn expr(&self, expr: &Expr, at: &Position) -> String {
        self.printer.expr_in(expr, Context { element: &at.element, ..Context::default() })
    }

    fn null(&self) -> String {
        format!("NULL::{}", self.encoding.sql_type())
    }

    fn required(&self, value: String, at: &Position) -> String {
        self.pg.required(value, self.encoding.sql_type(), &at.path)
    }

    fn fields_at(
        &self,
        record: &str,
        source: &Source,
        outer: Option<&Position>,
    ) -> Vec<(&'a Field, String)> {
        let encode = |(index, field): (usize, &'a Field)| {
            let at = Position::of(field, outer);
            let value = match source {
                Source::Kept(kept) => self.kept_field(kept, &at),
                _ if field.claim_check => {
                    self.claim_check(record, &member(source, index, &field.name), &at)
                }
                _ => self.value(&member(source, index, &field.name), &at),
            };
            (field, self.encoding.place(at.slot, value))
        };
        self.wire.types[record].fields().iter().enumerate().map(encode).collect()
    }

    /// As a reader would: by name, then by a former name, and else the default.
    fn kept_field(&self, kept: &str, at: &Position) -> String {
        let names = std::iter::once(&at.field.name).chain(&at.field.aliases);
        let mut found = call("coalesce", names.map(|name| format!("{kept} -> {}", string(name))));
        let Some(default) = &at.field.default else { return self.value(&Source::Kept(found), at) };
        let stored = self.value(&Source::Kept(found.clone()), at);
        if !at.field.ty.is_optional() {
            found = call("nullif", [&found, "'null'"]);
        }
        case(
            "",
            &[(format!("{found} IS NULL"), self.value(&Source::Constant(default), at))],
            &stored,
        )
    }

    /// The value's bytes, or null.
    fn value(&self, source: &Source, at: &Position) -> String {
        match (at.slot.ty.required(), source) {
            (_, Source::Constant(Json::Null)) => self.null(),
            (_, Source::Mapped(Value::Row { rows, value })) => {
                let encoded = self.value(&(&**value).into(), at);
                parenthesised(&words([
                    clause("SELECT", &encoded),
                    self.printer.rows(*rows, Vec::new()),
                ]))
            }
            (Type::List(item), _) => self.collection(source, at, &at.inside(item, Place::Element)),
            (Type::Map(item), _) => self.collection(source, at, &at.inside(item, Place::Entry)),
            (Type::Named(name), _) => match &self.wire.types[name].shape {
                Shape::Record { .. } => self.encoding.nested(self.record(name, source, at)),
                Shape::Union { branches } => self.encoding.nested(self.union(branches, source, at)),
                Shape::Enum { symbols, default } => {
                    self.symbol(symbols, default.as_deref(), source, at)
                }
            },
            (ty, _) => self.encoding.scalar(ty, &self.checked(ty, source, at), &at.path),
        }
    }

    fn record(&self, name: &str, source: &Source, at: &Position) -> String {
        let encoded = match source {
            Source::Encoded(message) => return message.clone(),
            Source::Kept(kept) => {
                return self.pg.call(&self.kept_routine(name), [call("nullif", [kept, "'null'"])]);
            }
            _ => self.encoding.record(self.fields_at(name, source, Some(at))),
        };
        // Here a null would pass for an absent record.
        let may_be_absent = at.slot.ty.is_optional() || matches!(at.slot.place, Place::Branch);
        let encoded = if may_be_absent { self.required(encoded, at) } else { encoded };
        match source {
            Source::Mapped(Value::Record { present: Some(present), .. }) => {
                only_if(self.expr(present, at), encoded)
            }
            _ => encoded,
        }
    }

    fn union(&self, branches: &[Branch], source: &Source, at: &Position) -> String {
        let given = given_branches(branches, source).into_iter().map(|(branch, source)| {
            let value = self.value(&source, &at.branch(branch));
            self.encoding.branch(at.slot, branch, value)
        });
        let given: Vec<String> = given.collect();
        if given.is_empty() { self.null() } else { call("coalesce", given) }
    }
}

impl<'a> Position<'a> {
    fn branch(&self, branch: &'a Branch) -> Self {
        let path = format!("{}.{}", self.path, branch.name);
        let inside = self.inside(&branch.ty, Place::Branch);
        Self { path, slot: Slot { order: avro::Order::of_branch(branch), ..inside.slot }, ..inside }
    }
}

/// The source of one field of a record.
fn member<'a>(record: &Source<'a>, index: usize, name: &str) -> Source<'a> {
    let found = match record {
        Source::Mapped(Value::Record { fields, .. }) => {
            fields.get(index).map(|(_, value)| value.into())
        }
        Source::Constant(json) => json.get(name).map(Source::Constant),
        Source::Fields(fields) => fields.get(index).cloned(),
        _ => None,
    };
    found.unwrap_or(Source::Constant(&Json::Null))
}

/// The branches that a union's source may fill, in the order in which they are tried.
fn given_branches<'a, 'b>(
    branches: &'b [Branch],
    union: &Source<'a>,
) -> Vec<(&'b Branch, Source<'a>)> {
    let named = |name: &str| branches.iter().find(|branch| branch.name == name);
    match union {
        Source::Mapped(Value::Union { branches }) => {
            branches.iter().filter_map(|(name, value)| Some((named(name)?, value.into()))).collect()
        }
        Source::Constant(Json::Object(one)) => one
            .iter()
            .filter_map(|(name, json)| Some((named(name)?, Source::Constant(json))))
            .collect(),
        Source::Kept(kept) => {
            let part =
                |branch: &Branch| Source::Kept(format!("({kept} -> {})", string(&branch.name)));
            branches.iter().map(|branch| (branch, part(branch))).collect()
        }
        _ => Vec::new(),
    }
}
