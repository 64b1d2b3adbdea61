//! Decodes untrusted Avro bytes as a reader of the given schema would, misreadings included.
//!
//! Schemas are compared only where the bytes lead, as in real readers: an empty list of anything can be read.

use super::{Field, Id, Node, Primitive, RecordNames, Schema};
use crate::avro::schema::{mismatch, target};
use crate::avro::{Allowance, Reader};
use crate::dynamic::types::{Depth, not_among};
use crate::scalar::Raw;
use crate::{At, Error, Result};
use serde_json::{Map, Value};

pub(super) fn root(
    writer: &Schema,
    reader: &Schema,
    names: RecordNames,
    bytes: &[u8],
) -> Result<Value> {
    let allowance = Allowance::for_input(bytes.len());
    let mut resolver = Resolver { written: &writer.nodes, wanted: reader, names, allowance };
    let mut input = Reader::new(bytes);
    let value = match (&writer.nodes[writer.root], &reader.nodes[reader.root], names) {
        (Node::Record(_, written), Node::Record(_, wanted), RecordNames::CheckedBelowRoot) => {
            resolver.record(&mut input, written, wanted, Depth::default().record()?)?
        }
        _ => resolver.value(&mut input, writer.root, reader.root, Depth::default())?,
    };
    input.finish().map(|()| value)
}

/// What a reader gets for a field that the writer lacks.
pub(super) fn default(schema: &Schema, field: &Field) -> Result<Value> {
    let (names, allowance) = (RecordNames::Checked, Allowance::for_input(0));
    Resolver { written: &schema.nodes, wanted: schema, names, allowance }
        .default(field, Depth::default())
}

struct Resolver<'a> {
    written: &'a [Node],
    wanted: &'a Schema,
    names: RecordNames,
    allowance: Allowance,
}

impl Resolver<'_> {
    fn value(&mut self, input: &mut Reader, from: Id, to: Id, depth: Depth) -> Result<Value> {
        self.allowance.spend()?;
        match (&self.written[from], &self.wanted.nodes[to]) {
            (Node::Union(arms), _) => {
                let arm = &arms[input.branch(arms.len())?];
                self.value(input, arm.node, to, depth)
            }
            (written, Node::Union(arms)) => {
                let arm = &arms[self.wanted.arm_for(written, arms)?];
                match &arm.branch {
                    Some(name) => self.value(input, from, arm.node, depth.level()?).field(name),
                    None => self.value(input, from, arm.node, depth),
                }
                .map(|value| arm.wrap(value))
            }
            (Node::Array(from), Node::Array(to)) => {
                input.list(|input| self.value(input, *from, *to, depth.level()?)).map(Value::from)
            }
            (Node::Map(from), Node::Map(to)) => input
                .map::<String, _>(|input| self.value(input, *from, *to, depth.level()?))
                .map(Value::from_iter),
            (Node::Record(old, written), Node::Record(new, wanted))
                if self.names == RecordNames::Ignored || new.accepts(old) =>
            {
                self.record(input, written, wanted, depth.record()?)
            }
            (written, wanted) => leaf(input, written, wanted),
        }
    }

    fn record(
        &mut self,
        input: &mut Reader,
        written: &[Field],
        wanted: &[Field],
        depth: Depth,
    ) -> Result<Value> {
        let mut values = vec![None; wanted.len()];
        for (place, field) in written.iter().enumerate() {
            match target(place, written, wanted) {
                Some(index) => {
                    let value = self.value(input, field.node, wanted[index].node, depth);
                    values[index] = Some(value.field(&wanted[index].name)?);
                }
                None => self.skip(input, field.node, depth).field(&field.name)?,
            }
        }
        let mut record = Map::new();
        for (field, value) in wanted.iter().zip(values) {
            let value = value.map_or_else(|| self.default(field, depth).field(&field.name), Ok)?;
            record.insert(field.name.clone(), value);
        }
        Ok(record.into())
    }

    fn default(&mut self, field: &Field, depth: Depth) -> Result<Value> {
        let mut bytes = Vec::new();
        self.wanted.write_default(field, &mut bytes)?;
        let written = std::mem::replace(&mut self.written, &self.wanted.nodes);
        let value = self.value(&mut Reader::new(&bytes), field.node, field.node, depth);
        self.written = written;
        value
    }

    fn skip(&mut self, input: &mut Reader, node: Id, depth: Depth) -> Result {
        self.allowance.spend()?;
        match &self.written[node] {
            Node::Null => Ok(()),
            Node::Primitive(primitive, _) => raw(input, *primitive).map(drop),
            Node::Fixed(_, size, _) => input.fixed(*size).map(drop),
            Node::Enum { symbols, .. } => input.symbol(symbols.len()).map(drop),
            Node::Array(inner) => input.list(|i| self.skip(i, *inner, depth.level()?)).map(drop),
            Node::Map(inner) => {
                input.map::<&str, _>(|i| self.skip(i, *inner, depth.level()?)).map(drop)
            }
            Node::Union(arms) => {
                let arm = &arms[input.branch(arms.len())?];
                self.skip(input, arm.node, depth)
            }
            Node::Record(_, fields) => {
                fields.iter().try_for_each(|field| self.skip(input, field.node, depth.record()?))
            }
        }
    }
}

fn leaf(input: &mut Reader, written: &Node, wanted: &Node) -> Result<Value> {
    match (written, wanted) {
        (Node::Null, Node::Null) => Ok(Value::Null),
        (Node::Primitive(Primitive::String, _), Node::Primitive(Primitive::String, scalar)) => {
            scalar.canonical(Raw::Text(input.str()?.to_owned()))
        }
        (Node::Primitive(from, _), Node::Primitive(to, scalar))
            if from == to || from.promotes(*to) =>
        {
            scalar.canonical(match (raw(input, *from)?, to) {
                (Raw::Int(value), Primitive::Float) => Raw::Float((value as f32).into()),
                (Raw::Int(value), Primitive::Double) => Raw::Float(value as f64),
                // Java replaces what is not UTF-8.
                (Raw::Bytes(bytes), Primitive::String) => {
                    Raw::Text(String::from_utf8_lossy(&bytes).into_owned())
                }
                (Raw::Bytes(bytes), _) => scalar.raw_of_bytes(&bytes)?,
                (same, _) => same,
            })
        }
        (Node::Fixed(old, from, _), Node::Fixed(new, to, scalar)) if new.accepts(old) => {
            if from != to {
                return Err(Error::malformed(format!("{from} byte(s) were written, not {to}")));
            }
            scalar.canonical(scalar.raw_of_bytes(input.fixed(*to)?)?)
        }
        (Node::Enum { name: old, symbols: from, .. }, Node::Enum { name, symbols, default })
            if name.accepts(old) =>
        {
            let symbol = Some(&from[input.symbol(from.len())?]).filter(|s| symbols.contains(s));
            let symbol = symbol.or(default.as_ref());
            symbol.map(|s| s.as_str().into()).ok_or_else(|| not_among("symbol", symbols.iter()))
        }
        _ => Err(mismatch(written, wanted)),
    }
}

fn raw(input: &mut Reader, primitive: Primitive) -> Result<Raw> {
    Ok(match primitive {
        Primitive::Boolean => Raw::Bool(input.boolean()?),
        Primitive::Int => Raw::Int(input.int()?.into()),
        Primitive::Long => Raw::Int(input.long()?),
        Primitive::Float => Raw::Float(input.float()?.into()),
        Primitive::Double => Raw::Float(input.double()?),
        Primitive::Bytes | Primitive::String => Raw::Bytes(input.bytes()?.to_vec()),
        Primitive::Fixed(size) => Raw::Bytes(input.fixed(size as usize)?.to_vec()),
    })
}
