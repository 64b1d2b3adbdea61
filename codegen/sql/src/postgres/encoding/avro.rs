//! Avro's binary encoding, in SQL.

use super::{Encoding, Rows, Slot, as_text, bool_or_float, varint};
use crate::postgres::{Postgres, bytes};
use crate::text::{call, concat};
use eventpact_model::format::avro::{Arm, arms};
use eventpact_model::schema::{Branch, Field, Symbol, Type, Types};

pub struct Avro<'a> {
    pub pg: &'a Postgres,
    pub types: &'a Types,
}

impl Avro<'_> {
    /// The index of the wanted arm, if `slot` is a union and has it. Otherwise no SQL.
    fn index(&self, slot: Slot, wanted: impl Fn(&Arm) -> bool) -> String {
        let index =
            arms(self.types, slot.ty, slot.order).and_then(|arms| arms.iter().position(wanted));
        index.map(|index| bytes(&varint(index as u64 * 2))).unwrap_or_default()
    }
}

impl Encoding for Avro<'_> {
    fn scalar(&self, ty: &Type, value: &str, _: &str) -> String {
        let seconds = || call("extract", [format!("epoch FROM {value}")]);
        let (routine, argument) = match ty {
            Type::Bool | Type::Float32 | Type::Float64 => return bool_or_float(self.pg, ty, value),
            Type::Fixed(_) => return value.into(),
            Type::Int32 | Type::Int64 => ("avro_long", value.into()),
            Type::Bytes => ("avro_bytes", value.into()),
            Type::Decimal { scale, .. } => ("avro_decimal", format!("{value} * 1e{scale}")),
            Type::Date => ("avro_long", format!("{value} - date '1970-01-01'")),
            Type::Time | Type::Timestamp | Type::LocalTimestamp => ("avro_micros", seconds()),
            Type::TimestampMillis => ("avro_long", format!("({} * 1000)::bigint", seconds())),
            _ => ("avro_string", as_text(self.pg, ty, value)),
        };
        self.pg.call(routine, [argument])
    }

    fn symbol(&self, _: &[Symbol], position: &str) -> String {
        self.pg.call("avro_long", [format!("{position} - 1")])
    }

    fn record(&self, fields: Vec<(&Field, String)>) -> String {
        if fields.is_empty() { bytes(&[]) } else { concat(fields.into_iter().map(|(_, sql)| sql)) }
    }

    fn branch(&self, slot: Slot, branch: &Branch, value: String) -> String {
        concat([
            self.index(slot, |arm| matches!(arm, Arm::Branch(b) if b.name == branch.name)),
            value,
        ])
    }

    fn entry(&self, key: &str, value: String) -> String {
        concat([self.pg.call("avro_string", [key]), value])
    }

    fn collection(&self, _: Slot, rows: &Rows, item: String) -> String {
        rows.select(&item, "''::bytea", |items| self.pg.call("avro_block", ["count(*)", &items]))
    }

    fn place(&self, slot: Slot, value: String) -> String {
        if !slot.ty.is_optional() {
            return value;
        }
        let present = concat([self.index(slot, |arm| matches!(arm, Arm::Value(_))), value]);
        call("coalesce", [present, self.index(slot, |arm| matches!(arm, Arm::Null))])
    }
}
