//! Protobuf's encoding, in SQL. A value has its length, if any, and gets its tag when it is placed.

use super::{Encoding, Place, Rows, Slot, as_text, bool_or_float, varint};
use crate::postgres::{Postgres, array, bytes};
use crate::text::{call, concat};
use eventpact_model::format::protobuf;
use eventpact_model::format::protobuf::Label;
use eventpact_model::schema::{Branch, Field, Shape, Symbol, Type, Types};

const DELIMITED: u64 = 2;

pub struct Protobuf<'a> {
    pub pg: &'a Postgres,
    pub types: &'a Types,
}

impl Protobuf<'_> {
    fn wire_type(&self, ty: &Type) -> u64 {
        match ty {
            Type::Bool | Type::Int32 | Type::Int64 => 0,
            Type::Named(name) if matches!(self.types[name].shape, Shape::Enum { .. }) => 0,
            Type::Float64 => 1,
            Type::Float32 => 5,
            _ => DELIMITED,
        }
    }

    fn has_zero_symbol(&self, ty: &Type) -> bool {
        ty.named()
            .is_some_and(|name| self.types[name].members().iter().any(|(_, number)| *number == 0))
    }

    fn tag(&self, number: u32, ty: &Type) -> String {
        bytes(&varint(u64::from(number) << 3 | self.wire_type(ty)))
    }

    fn unless_zero(&self, number: u32, ty: &Type, value: String) -> String {
        self.pg.call("protobuf_unless_zero", [self.tag(number, ty), value])
    }

    fn unless_null(&self, number: u32, ty: &Type, value: String) -> String {
        call("coalesce", [concat([self.tag(number, ty.required()), value]), bytes(&[])])
    }
}

impl Encoding for Protobuf<'_> {
    fn scalar(&self, ty: &Type, value: &str, _: &str) -> String {
        match ty {
            Type::Bool | Type::Float32 | Type::Float64 => bool_or_float(self.pg, ty, value),
            Type::Int32 | Type::Int64 => self.pg.call("long_varint", [value]),
            Type::Bytes | Type::Fixed(_) => self.pg.call("protobuf_bytes", [value]),
            Type::Timestamp | Type::TimestampMillis => self.pg.call("protobuf_timestamp", [value]),
            _ => self.pg.call("protobuf_string", [as_text(self.pg, ty, value)]),
        }
    }

    fn symbol(&self, symbols: &[Symbol], position: &str) -> String {
        let numbers = array(symbols.iter().map(|symbol| symbol.number.to_string()), "integer");
        self.pg.call("long_varint", [format!("({numbers})[{position}]")])
    }

    fn record(&self, mut fields: Vec<(&Field, String)>) -> String {
        fields.sort_by_key(|(field, _)| field.number);
        if fields.is_empty() { bytes(&[]) } else { concat(fields.into_iter().map(|(_, sql)| sql)) }
    }

    fn nested(&self, message: String) -> String {
        self.pg.call("protobuf_bytes", [message])
    }

    fn branch(&self, _: Slot, branch: &Branch, value: String) -> String {
        concat([self.tag(branch.number, &branch.ty), value])
    }

    fn entry(&self, key: &str, value: String) -> String {
        let key = self.unless_zero(1, &Type::String, self.pg.call("protobuf_string", [key]));
        self.nested(concat([key, value]))
    }

    fn collection(&self, slot: Slot, rows: &Rows, item: String) -> String {
        // Anywhere but in a required field it is the first field of a wrapper.
        let field = slot.field().filter(|field| !field.ty.is_optional());
        let tag = self.tag(field.map_or(1, |field| field.number), slot.ty);
        let packed = matches!(slot.ty.required(), Type::List(element) if self.wire_type(element) != DELIMITED);
        let item = if packed { item } else { concat([&tag, &item]) };
        let all = rows.select(&item, "''::bytea", |items| {
            let all = if packed { concat([&tag, &self.nested(items)]) } else { items };
            call("coalesce", [all, bytes(&[])])
        });
        if field.is_some() { all } else { self.nested(all) }
    }

    fn place(&self, slot: Slot, value: String) -> String {
        let Slot { ty, place, .. } = slot;
        let Place::Field(field) = place else {
            let value =
                if ty.is_optional() { self.nested(self.unless_null(1, ty, value)) } else { value };
            return if matches!(place, Place::Entry) {
                self.unless_zero(2, ty, value)
            } else {
                value
            };
        };
        match protobuf::slot(ty, field.presence).label {
            Label::Repeated | Label::Map => value,
            _ if ty.is_optional() => self.unless_null(field.number, ty, value),
            Label::Plain if protobuf::scalar(ty).is_some() || self.has_zero_symbol(ty) => {
                self.unless_zero(field.number, ty, value)
            }
            _ => concat([self.tag(field.number, ty), value]),
        }
    }
}
