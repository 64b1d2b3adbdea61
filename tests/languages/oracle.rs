//! Writes events with one revision, and says what the Rust runtime reads of them with another.

use eventpact_model::format::{Wire, avro, descriptor};
use eventpact_model::schema::{Contract, Format, Framing, Type};
use eventpact_tests::random::Events;
use eventpact_wire::Result;
use eventpact_wire::avro::{Plan, RootName};
use eventpact_wire::dynamic::{Codec, Part};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

pub struct Side {
    pub contract: Contract,
    pub wire: Wire,
    pub codec: Codec,
    /// In the tests' registry.
    id: u32,
}

/// A message's value, before its framing, and the bodies that it claims.
#[derive(Clone, Default)]
pub struct Written {
    pub value: Vec<u8>,
    /// By hash: the writer's record, and the framed bytes.
    bodies: Vec<(String, String, Vec<u8>)>,
}

impl Written {
    pub fn of(value: Vec<u8>) -> Self {
        Self { value, bodies: Vec::new() }
    }

    pub fn has_body(&self, bytes: &[u8]) -> bool {
        self.bodies.iter().any(|(.., body)| body.ends_with(bytes))
    }
}

impl Side {
    pub fn new(contract: &Contract, id: u32) -> Self {
        let wire = Wire::new(contract);
        let codec = Codec::new(&descriptor(contract, &wire)).unwrap();
        Self { contract: contract.clone(), wire, codec, id }
    }

    /// As `publish` does, it leaves out the schemas of bodies.
    pub fn register(&self, registry: &mut Map<String, Value>) {
        if self.contract.format == Format::Avro {
            let schema = avro::schema(&self.wire, &self.wire.value);
            let key = match self.contract.framing {
                Framing::Confluent => format!("id:{}", self.id),
                _ => format!("fingerprint:{:016x}", avro::fingerprint(&schema)),
            };
            registry.insert(key, schema.to_string().into());
        }
    }

    pub fn framed(&self, part: Part, body: &[u8]) -> Vec<u8> {
        self.codec.frame(part, Some(self.id), body).unwrap()
    }

    /// A random event with real bodies. `given` is a body's record, and the bytes that each of those then has.
    pub fn random(&self, events: &mut Events, given: Option<(&str, &[u8])>) -> Written {
        let mut written = Written::default();
        let value = self.record(&self.wire.value, events, given, &mut written, 0);
        Written { value, ..written }
    }

    fn record(
        &self,
        record: &str,
        events: &mut Events,
        given: Option<(&str, &[u8])>,
        written: &mut Written,
        depth: u32,
    ) -> Vec<u8> {
        let mut event = events.record(record);
        // A body can hold claim checks of its own, without end.
        let stored = &mut |body: &str, check: &mut Value| {
            let bytes = match given {
                Some((record, bytes)) if record == body => bytes.to_vec(),
                _ if depth > 1 => return Ok(()),
                _ => self.record(body, events, given, written, depth + 1),
            };
            let bytes = self.framed(Part::Body(body), &bytes);
            let hash = hex::encode(Sha256::digest(&bytes));
            let uri = format!("{}{hash}", self.contract.claim_uri());
            *check = json!({"uri": uri, "sha256": hash, "size": bytes.len()});
            written.bodies.push((hash, body.into(), bytes));
            Ok(())
        };
        claims(&self.wire, &Type::Named(record.into()), &mut event, stored).unwrap();
        self.codec.encode(self.part(record), &event).unwrap()
    }

    fn part<'a>(&self, record: &'a str) -> Part<'a> {
        if record == self.wire.value { Part::Value } else { Part::Body(record) }
    }

    /// The case in which this revision reads what `writer` wrote.
    pub fn case(&self, name: &str, writer: &Self, written: &Written) -> Value {
        let read =
            self.read((&self.wire.value, &writer.wire.value), writer, &written.value, written);
        let mut bodies = Map::new();
        for (hash, record, bytes) in &written.bodies {
            bodies.insert(hash.clone(), hex::encode(bytes).into());
            if writer.contract.format == Format::Avro {
                let schema = avro::schema(&writer.wire, record);
                let name = format!("{:016x}.avsc", avro::fingerprint(&schema));
                bodies.insert(name, hex::encode(schema.to_string()).into());
            }
        }
        json!({
            "name": name,
            "contract": self.contract.reference().to_string(),
            "value": hex::encode(writer.framed(Part::Value, &written.value)),
            "bodies": bodies,
            "expected": read.map_or(json!({"error": "malformed"}), |event| json!({"event": event})),
        })
    }

    fn read(
        &self,
        (own, other): (&str, &str),
        writer: &Self,
        bytes: &[u8],
        written: &Written,
    ) -> Result<Value> {
        let part = self.part(own);
        let mut event = if self.contract.format == Format::Avro {
            let root = if part == Part::Value { RootName::Checked } else { RootName::Ignored };
            let (from, to) = (avro::schema(&writer.wire, other), avro::schema(&self.wire, own));
            let plan = Plan::new(&from.to_string(), &to.to_string(), root)?;
            self.codec.decode(part, &plan.rewrite(bytes)?)
        } else {
            self.codec.decode(part, bytes)
        }?;
        claims(&self.wire, &Type::Named(own.into()), &mut event, &mut |body, check| {
            let stored = written.bodies.iter().find(|(hash, ..)| check["sha256"] == **hash);
            if let Some((_, record, bytes)) = stored {
                if check["size"] != bytes.len() {
                    return Err(eventpact_wire::Error::malformed("another size"));
                }
                let (_, bytes) = writer.codec.unframe(Part::Body(record), bytes)?;
                check["body"] = self.read((body, record), writer, bytes, written)?;
            }
            Ok(())
        })?;
        Ok(event)
    }
}

/// Shows each claim check in a value, with the record of its body.
pub fn claims(
    wire: &Wire,
    ty: &Type,
    value: &mut Value,
    visit: &mut dyn FnMut(&str, &mut Value) -> Result,
) -> Result {
    match (ty.required(), value) {
        (Type::List(item), Value::Array(items)) => {
            items.iter_mut().try_for_each(|value| claims(wire, item, value, visit))
        }
        (Type::Map(item), Value::Object(entries)) => {
            entries.values_mut().try_for_each(|value| claims(wire, item, value, visit))
        }
        (Type::Named(name), Value::Object(entries)) => {
            let definition = &wire.types[name];
            for ((member, _), ty) in definition.members().into_iter().zip(definition.member_types())
            {
                let Some(value) = entries.get_mut(member).filter(|it| !it.is_null()) else {
                    continue;
                };
                match wire.body_of(name, member) {
                    Some(body) => visit(body, value)?,
                    None => claims(wire, ty, value, visit)?,
                }
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
