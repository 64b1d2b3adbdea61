//! The generated Rust runs the vectors in this process.

use crate::cases::Cases;
use crate::oracle::claims;
use crate::project::Project;
use eventpact_fixtures::vectors::*;
use eventpact_model::format::{Reading, descriptor};
use eventpact_model::schema::Type;
use eventpact_runtime::changelog::{Change, Table};
use eventpact_runtime::{
    ClaimBody, ClaimCheck, Decoder, Error, ErrorKind, Event, Key, Message, SchemaId,
};
use eventpact_wire::dynamic::{Codec, Part};
use serde::Serialize;
use serde_json::{Map, Value, json};

struct Run<'a> {
    case: &'a Value,
    reading: &'a Reading<'a>,
    registry: &'a Map<String, Value>,
}

/// Reads a claim check's body.
type Body = fn(&Run, &Value) -> Result<Value, Error>;

fn bytes(value: &Value) -> Option<Vec<u8>> {
    value.as_str().map(|text| hex::decode(text).unwrap())
}

impl Run<'_> {
    fn schema(&self, error: &Error) -> Option<(SchemaId, &str)> {
        let id = error.missing_schema().filter(|_| self.case["registry"] != false)?;
        let key = match id {
            SchemaId::Registry(id) => format!("id:{id}"),
            SchemaId::Guid(guid) => format!("guid:{guid}"),
            SchemaId::Fingerprint(print) => format!("fingerprint:{print:016x}"),
            _ => unreachable!(),
        };
        Some((id, self.registry.get(&key)?.as_str()?))
    }

    fn learning<E: Event, T>(
        &self,
        read: impl Fn(&Decoder<E>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let decoder = Decoder::new();
        read(&decoder).or_else(|error| {
            let (id, schema) = self.schema(&error).ok_or(error)?;
            decoder.learn(id, schema).and_then(|()| read(&decoder))
        })
    }

    /// JSON has no NaN, so an event with one goes through the schema-driven codec.
    fn shown(&self, value: &(impl Serialize + eventpact_wire::Codec)) -> Value {
        serde_json::to_value(value).unwrap_or_else(|_| {
            let (mut body, Reading { contract, written, .. }) = (Vec::new(), self.reading);
            value.write_body(&mut body).unwrap();
            Codec::new(&descriptor(contract, written)).unwrap().decode(Part::Value, &body).unwrap()
        })
    }

    fn body<B: ClaimBody + Serialize>(&self, check: &Value) -> Result<Value, Error> {
        let check: ClaimCheck<B> = serde_json::from_value(check.clone()).unwrap();
        let get = |uri: String| {
            let stored = bytes(&self.case["bodies"][uri.strip_prefix(B::URI_PREFIX).unwrap()]);
            std::future::ready(Ok::<_, Error>(stored))
        };
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        Ok(json!(runtime.block_on(check.fetch_with(get))?))
    }

    fn of<E>(&self, body: Option<Body>) -> Result<Value, Error>
    where
        E: Event<Key: Serialize, State: Serialize> + Serialize,
    {
        if let Some(key) = bytes(&self.case["key"]) {
            return Ok(json!({"key": E::Key::decode(&key)?}));
        }
        if let Some(messages) = self.case["messages"].as_array() {
            return self.table::<E>(messages);
        }
        let value = bytes(&self.case["value"]);
        let event = self.learning(|decoder: &Decoder<E>| decoder.decode(value.as_deref()))?.event();
        let mut event = event.map(|event| self.shown(&event)).unwrap_or_default();
        let wire = &self.reading.wire;
        claims(wire, &Type::Named(wire.value.clone()), &mut event, &mut |_, check| {
            if self.case["bodies"].get(check["sha256"].as_str().unwrap()).is_some() {
                check["body"] = body.unwrap()(self, check)?;
            }
            Ok(())
        })?;
        Ok(json!({"event": event}))
    }

    fn table<E>(&self, messages: &[Value]) -> Result<Value, Error>
    where
        E: Event<Key: Serialize, State: Serialize> + Serialize,
    {
        let (mut table, mut changes, mut last) = (Table::<E>::new(), Vec::new(), Value::Null);
        for sent in messages {
            let (key, value) = (bytes(&sent["key"]), bytes(&sent["value"]));
            let headers = sent["headers"].as_array().unwrap().iter();
            let headers =
                Vec::from_iter(headers.map(|it| (it[0].as_str().unwrap(), bytes(&it[1]))));
            let mut message = Message::new(key.as_deref(), value.as_deref());
            for (name, value) in &headers {
                message = message.header(name, value.as_deref());
            }
            if let Some((partition, offset)) =
                sent["partition"].as_i64().zip(sent["offset"].as_i64())
            {
                message = message.at(partition as i32, offset);
            }
            let received = self.learning(|decoder: &Decoder<E>| decoder.read(&message))?;
            if let eventpact_runtime::Decoded::Event(event) = &received.value {
                last = self.shown(event);
            }
            changes.push(table.apply(received)?.map(|change| match change {
                Change::Insert(_) => "insert",
                Change::Update { .. } => "update",
                Change::Delete { .. } => "delete",
            }));
        }
        let row = |(key, state)| json!([key, serde_json::to_value(state).unwrap_or(last.clone())]);
        Ok(json!({"changes": changes, "rows": Value::from_iter(table.iter().map(row))}))
    }
}

macro_rules! dispatch {
    ($run:expr; $($contract:ident: $event:ident $(, $body:ident)?;)*) => {
        match $run.reading.contract.name.as_str() {
            $(stringify!($contract) => {
                let bodies: &[Body] = &[$(|run, check| run.body::<$contract::v1::$body>(check))?];
                $run.of::<$contract::v1::$event>(bodies.first().copied())
            })*
            other => panic!("{other} is missing here"),
        }
    };
}

#[test]
fn passes_the_vectors() {
    let (project, cases) = (Project::of_vectors("rust"), Cases::vectors());
    let result = |case: &Value| {
        let reading = &Reading::new(project.entry(case["contract"].as_str().unwrap()));
        let run = Run { case, reading, registry: &cases.registry };
        let result = dispatch! { run;
            every_avro: EveryAvro;
            every_single: EverySingleEnvelope;
            every_bare: EveryBare;
            every_protobuf: EveryProtobufEnvelope;
            every_bare_protobuf: EveryBareProtobuf;
            every_json: EveryJson;
            every_bare_json: EveryBareJsonEnvelope;
            strict_avro: StrictAvro;
            strict_protobuf: StrictProtobuf;
            strict_json: StrictJson;
            ledger_avro: LedgerAvro, LedgerAvroNotesBody;
            ledger_single: LedgerSingle, LedgerSingleNotesBody;
            ledger_protobuf: LedgerProtobuf, LedgerProtobufNotesBody;
            ledger_json: LedgerJson, LedgerJsonNotesBody;
            part_avro: PartAvro, PartAvroReturnedBody;
            part_single: PartSingleEnvelope, PartSingleReturnedBody;
            part_bare: PartBare, PartBareReturnedBody;
            part_protobuf: PartProtobufEnvelope, PartProtobufReturnedBody;
            part_json: PartJson, PartJsonReturnedBody;
        };
        result.unwrap_or_else(|error| {
            let kind = match error.kind() {
                ErrorKind::UnknownSchema => "unknown-schema",
                ErrorKind::MissingBody => "missing-body",
                _ => "malformed",
            };
            json!({"error": kind, "path": error.path(), "message": error.to_string()})
        })
    };
    cases.judge(&project, &Vec::from_iter(cases.cases.iter().map(result)));
}

#[test]
fn a_type_with_only_some_fields_is_viewed_and_never_written() {
    let cases = Cases::vectors().cases;
    let case = cases.iter().find(|it| it["contract"] == "part_bare@1" && it["value"].is_string());
    let (value, mut scratch) = (bytes(&case.unwrap()["value"]), Vec::new());
    let decoder = Decoder::<part_bare::v1::PartBare>::new();
    let view = decoder.view(value.as_deref(), &mut scratch).unwrap().event().unwrap();
    assert_eq!(view.price.to_string(), "123.45");
    let event = part_bare::v1::PartBare::decode_raw(&value.unwrap()).unwrap();
    let error = event.encode(None, &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("`consumes`"), "{error}");
}

#[test]
fn the_random_cases_hold_every_kind_of_result() {
    let (_, Cases { cases, .. }) = crate::random::project("rust");
    for name in ["witness", "forward", "backward", "damaged"] {
        let named = cases.iter().filter(|case| case["name"].as_str().unwrap().contains(name));
        let (refused, read): (Vec<&Value>, _) =
            named.partition(|it| it["expected"]["error"].is_string());
        println!("{name}: {} read, {} refused", read.len(), refused.len());
        assert!(!read.is_empty() && !refused.is_empty(), "{name}");
    }
}
