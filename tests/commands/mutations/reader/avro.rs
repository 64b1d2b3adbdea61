//! Decodes with `apache-avro` and the writer's emitted schema, then resolves as the Avro specification says.
//!
//! The library's own resolution looks at values and not at the writer's schema: it ignores the names of types and the
//! aliases of fields, and narrows a `long` that happens to be small. So it is only given the promotions, and asked
//! for a second opinion on witnesses. Logical types are stripped, and the reader's are applied here, as Java does.

use super::{Read, Side, counted, fallback, parsed};
use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;
use eventpact_model::format::avro::{Arm, Order};
use eventpact_model::format::{Wire, avro};
use eventpact_model::schema::{Field, Shape, Type};
use eventpact_tests::random::canonical;
use eventpact_wire::avro::{Plan, RootName};
use serde_json::{Value, json};

pub fn read(writer: Side, reader: Side, bytes: &[u8]) -> Read {
    let root = |side: Side| Type::Named(side.1.into());
    let resolver = Resolver { writer: writer.0.wire(), reader: reader.0.wire() };
    let value = decode(writer, bytes);
    match writer.1 == writer.0.wire().value {
        true => resolver.value((&root(writer), Order::default()), &root(reader), &value),
        // Readers ignore the name of a claim check's body.
        false => resolver.named(writer.1, reader.1, &value),
    }
}

/// What the runtime's plan makes of the bytes must be what this reader makes of them.
pub fn same_as_the_runtime(writer: Side, reader: Side, bytes: &[u8]) -> Result<(), String> {
    let text = |side: Side| avro::schema(side.0.wire(), side.1).to_string();
    let root =
        if writer.1 == writer.0.wire().value { RootName::Checked } else { RootName::Ignored };
    let rewritten =
        Plan::new(&text(writer), &text(reader), root).and_then(|plan| plan.rewrite(bytes));
    let ours =
        rewritten.map_err(|error| error.to_string()).and_then(|bytes| read(reader, reader, &bytes));
    let theirs = read(writer, reader, bytes);
    if ours == theirs { Ok(()) } else { Err(format!("{ours:?} is not {theirs:?}")) }
}

pub fn library_accepts(writer: Side, reader: Side, bytes: &[u8]) -> bool {
    let value = decode(writer, bytes);
    with_schema(reader, |schema| value.resolve(schema).is_ok())
}

fn decode(writer: Side, mut bytes: &[u8]) -> Avro {
    with_schema(writer, |schema| {
        GenericDatumReader::builder(schema).build().unwrap().read_value(&mut bytes).unwrap()
    })
}

fn with_schema<T>((revision, record): Side, apply: impl FnOnce(&Schema) -> T) -> T {
    let parse = || {
        let text = avro::schema(revision.wire(), record).to_string();
        let text = text.replace("logicalType", "stripped");
        // The library cannot check a default of a record that it is still reading. Decoding needs no default.
        let parsed = Schema::parse_str(&text).or_else(|error| {
            assert!(error.to_string().contains("union type Ref must match"), "{error}: {text}");
            Schema::parse_str(&text.replace(r#""default":{"#, r#""stripped":{"#))
        });
        parsed.unwrap_or_else(|error| panic!("{error}: {text}"))
    };
    apply(revision.schemas.avro.borrow_mut().entry(record.into()).or_insert_with(parse))
}

fn primitive(ty: &Type) -> Option<Schema> {
    use Type::*;
    Some(match ty {
        Bool => Schema::Boolean,
        Int32 | Date => Schema::Int,
        Int64 | Time | Timestamp | TimestampMillis | LocalTimestamp => Schema::Long,
        Float32 => Schema::Float,
        Float64 => Schema::Double,
        String | Uuid => Schema::String,
        Bytes | Decimal { .. } => Schema::Bytes,
        _ => return None,
    })
}

struct Resolver<'a> {
    writer: &'a Wire,
    reader: &'a Wire,
}

impl Resolver<'_> {
    /// The writer's default decides the order of its union.
    fn value(&self, (from, order): (&Type, Order), to: &Type, value: &Avro) -> Read {
        let (from, value) = match value {
            Avro::Union(index, inner) => {
                match avro::arms(&self.writer.types, from, order).unwrap()[*index as usize] {
                    Arm::Null if to.is_optional() => return Ok(Value::Null),
                    Arm::Null => return Err(format!("null is no {to}")),
                    Arm::Value(ty) => (ty, &**inner),
                    Arm::Branch(branch) => (&branch.ty, &**inner),
                }
            }
            _ => (from, value),
        };
        let (to, refused) = (to.required(), || format!("{from} does not match {to}"));
        if let Type::Named(name) = to
            && let Shape::Union { branches } = &self.reader.types[name].shape
        {
            let find = |promote| branches.iter().find(|it| self.matches(from, &it.ty, promote));
            let branch = find(false).or_else(|| find(true)).ok_or_else(refused)?;
            return Ok(json!({&branch.name: self.matched(from, &branch.ty, value)?}));
        }
        if self.matches(from, to, true) { self.matched(from, to, value) } else { Err(refused()) }
    }

    fn matches(&self, from: &Type, to: &Type, promote: bool) -> bool {
        use Schema::{Bytes, Double, Float, Int, Long, String};
        match (from, to, primitive(from).zip(primitive(to))) {
            (.., Some((from, to))) if from == to => true,
            (.., Some((Int, Long) | (Int | Long, Float) | (Int | Long | Float, Double)))
            | (.., Some((String, Bytes) | (Bytes, String))) => promote,
            (Type::List(_), Type::List(_), _) | (Type::Map(_), Type::Map(_), _) => true,
            (Type::Named(from), Type::Named(to), _) => {
                let (from, to) = (self.writer.full_name(from), self.reader.full_name(to));
                from.rsplit('.').next() == to.rsplit('.').next()
            }
            _ => from == to,
        }
    }

    fn matched(&self, from: &Type, to: &Type, value: &Avro) -> Read {
        match (from, to, value) {
            (Type::List(from), Type::List(to), Avro::Array(items)) => {
                items.iter().map(|item| self.value((from, Order::default()), to, item)).collect()
            }
            (Type::Map(from), Type::Map(to), Avro::Map(map)) => map
                .iter()
                .map(|(key, it)| Ok((key, self.value((from, Order::default()), to, it)?)))
                .collect(),
            (Type::Named(from), Type::Named(to), _) => self.named(from, to, value),
            (.., Avro::Fixed(_, bytes)) => Ok(canonical::bytes(bytes)),
            // Java replaces what is not UTF-8, where the library fails.
            (_, Type::String, Avro::Bytes(bytes)) => Ok(String::from_utf8_lossy(bytes).into()),
            _ => {
                let promoted = value.clone().resolve(&primitive(to).unwrap());
                logical(to, promoted.map_err(|error| error.to_string())?)
            }
        }
    }

    fn named(&self, from: &str, to: &str, value: &Avro) -> Read {
        match (&self.reader.types[to].shape, value) {
            (Shape::Record { fields }, Avro::Record(given)) => {
                let read = |field: &Field| {
                    let mut names = [&field.name].into_iter().chain(&field.aliases);
                    let found = names.find_map(|name| given.iter().find(|(key, _)| key == name));
                    let Some((name, value)) = found else { return fallback(field) };
                    let written = self.writer.types[from].field(name).unwrap();
                    self.value((&written.ty, Order::of(written)), &field.ty, value)
                };
                fields.iter().map(|field| Ok((&field.name, read(field)?))).collect()
            }
            (Shape::Enum { symbols, default }, Avro::Enum(_, text)) => {
                let known = symbols.iter().any(|symbol| symbol.name == *text).then_some(text);
                Ok(json!(known.or(default.as_ref()).ok_or("no known symbol")?))
            }
            _ => Err(format!("{from} is another kind of type than {to}")),
        }
    }
}

fn logical(ty: &Type, value: Avro) -> Read {
    match value {
        Avro::Boolean(value) => Ok(value.into()),
        Avro::Int(count) => counted(ty, count.into()),
        Avro::Long(count) => counted(ty, count.into()),
        Avro::Float(value) => Ok(canonical::single(value)),
        Avro::Double(value) => Ok(canonical::double(value)),
        Avro::String(text) => parsed(ty, &text),
        Avro::Bytes(bytes) if *ty == Type::Bytes => Ok(canonical::bytes(&bytes)),
        Avro::Bytes(bytes) if (1..=16).contains(&bytes.len()) => {
            let sign = if bytes[0] < 0x80 { 0 } else { -1 };
            counted(ty, bytes.iter().fold(sign, |count, byte| count << 8 | i128::from(*byte)))
        }
        _ => Err(format!("{value:?} is no {ty}")),
    }
}
