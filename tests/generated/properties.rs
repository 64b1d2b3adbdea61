//! Seeded random events through generated code, the schema-driven codec and other people's implementations.

use crate::{framed, raw};
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use eventpact_fixtures::{awkward_names, every_type, known_faults, shop};
use eventpact_model::diagnostic::Diagnostics;
use eventpact_model::format;
use eventpact_model::format::Wire;
use eventpact_project::{Disk, Needs, Project};
use eventpact_runtime::{ClaimBody, ClaimCheck, Decoded, Decoder, Event, Format, Key, Keyed};
use eventpact_tests::random::{Events, readers};
use eventpact_wire::dynamic::{Codec, Part};
use prost::Message;
use prost_reflect::DynamicMessage;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::Debug;

const SEEDS: u64 = 40;

pub trait Typed: Serialize + DeserializeOwned + PartialEq + Debug {}

impl<T: Serialize + DeserializeOwned + PartialEq + Debug> Typed for T {}

/// A contract as the compiler and the schema-driven codec see it.
pub struct Contract {
    pub wire: Wire,
    codec: Codec,
}

impl Contract {
    pub fn of<E: Event>(project: &str) -> Self {
        let folder = match project {
            "shop" => eventpact_tests::repository("contracts"),
            _ => eventpact_tests::repository("tests/projects").join(project),
        };
        let files = Disk::new(&folder);
        let project = Project::load(&files, Needs::Contracts, &mut Diagnostics::default());
        let entry = project.unwrap().model.find(E::CONTRACT).unwrap().clone();
        let codec = Codec::new(&format::descriptor(&entry.contract, &entry.wire)).unwrap();
        Self { wire: entry.wire, codec }
    }

    pub fn random<T: Typed>(&self, record: &str, seeds: u64) -> impl Iterator<Item = (Value, T)> {
        (0..seeds).map(move |seed| {
            let value = Events::new(&self.wire, seed).record(record);
            let typed = serde_json::from_str(&value.to_string());
            let typed = typed.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{value}"));
            (value, typed)
        })
    }

    fn message(&self, part: Part, value: &Value) -> Vec<u8> {
        self.codec.frame(part, Some(7), &self.codec.encode(part, value).unwrap()).unwrap()
    }

    fn canonical(&self, event: &impl Serialize) -> Value {
        self.codec.parse(Part::Value, &serde_json::to_string(event).unwrap()).unwrap()
    }
}

fn agrees_with_the_schema_driven_codec<E: Event + Typed>(project: &str) {
    let contract = Contract::of::<E>(project);
    let decoder = Decoder::<E>::new().schema_ids([7]);
    assert_eq!(E::FINGERPRINT, contract.codec.fingerprint(Part::Value));
    for (value, event) in contract.random::<E>(&contract.wire.value, SEEDS) {
        assert_eq!(contract.canonical(&event), value);
        let message = framed(&event);
        assert_eq!(message, contract.message(Part::Value, &value), "{value}");
        assert_eq!(decoder.decode(Some(&message)), Ok(Decoded::Event(event)));
    }
}

/// They read our bytes, and we read what they write back, which differs in the order of maps at least.
fn agrees_with_other_implementations<E: Event + Typed>(project: &str) {
    let contract = Contract::of::<E>(project);
    let (wire, record) = (&contract.wire, &contract.wire.value);
    let events = contract.random::<E>(record, SEEDS);
    match E::FORMAT {
        Format::Avro => {
            let theirs = readers::Avro::new(wire, record);
            let schema = apache_avro::Schema::parse_str(E::SCHEMA).unwrap();
            let reader = GenericDatumReader::builder(&schema).build().unwrap();
            let writer = GenericDatumWriter::builder(&schema).build().unwrap();
            for (value, event) in events {
                let bytes = raw(&event);
                assert_eq!(theirs.read(&bytes), value);
                let read = reader.read_value(&mut &bytes[..]).unwrap();
                assert_eq!(E::decode_raw(&writer.write_value_to_vec(read).unwrap()), Ok(event));
            }
        }
        Format::Protobuf => {
            let theirs = readers::Protobuf::new(wire, record);
            assert_eq!(E::SCHEMA, format::protobuf::Package::new(wire).value.text);
            for (value, event) in events {
                let bytes = raw(&event);
                assert_eq!(theirs.read(&bytes), value);
                let read = DynamicMessage::decode(theirs.message.clone(), &bytes[..]).unwrap();
                assert_eq!(E::decode_raw(&read.encode_to_vec()), Ok(event));
            }
        }
        _ => {
            let schema =
                jsonschema::validator_for(&serde_json::from_str(E::SCHEMA).unwrap()).unwrap();
            for (value, event) in events {
                let read: Value = serde_json::from_slice(&raw(&event)).unwrap();
                schema.validate(&read).unwrap_or_else(|error| panic!("{error}\n{value}"));
                assert_eq!(E::decode_raw(format!("{read:#}").as_bytes()), Ok(event));
            }
        }
    }
}

fn survives_damage<E: Event + Typed>(project: &str) {
    let contract = Contract::of::<E>(project);
    let decoder = Decoder::<E>::new().schema_ids([7]);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut events: Vec<E> =
        contract.random(&contract.wire.value, 8).map(|(_, event)| event).collect();
    // Every cut reads all that is before it, so the time grows with the square of the length.
    events.sort_by_cached_key(|event| raw(event).len());
    let enough = events.iter().filter(|event| raw(*event).len() < 2000).count().max(1);
    for event in events.into_iter().take(enough) {
        let message = framed(&event);
        for length in 0..message.len() {
            // Protobuf has no end mark, so a cut between two fields leaves a message.
            let result = decoder.decode(Some(&message[..length]));
            assert!(result.is_err() || E::FORMAT == Format::Protobuf, "cut at {length}");
            assert_ne!(result, Ok(Decoded::Tombstone));
        }
        let body = raw(&event);
        for _ in 0..body.len().min(100) {
            let mut body = body.clone();
            let at = rng.usize(..body.len());
            body[at] ^= 1 << rng.u8(..8);
            let (ours, theirs) = (E::decode_raw(&body), contract.codec.decode(Part::Value, &body));
            // JSON has no form for NaN or a year past 9999.
            if let (Ok(ours), Ok(theirs)) = (ours, theirs)
                && let Ok(text) = serde_json::to_string(&ours)
            {
                let theirs = serde_json::from_str::<E>(&theirs.to_string()).unwrap();
                assert_eq!(ours, theirs, "a flip in byte {at} gave {text}");
            }
        }
    }
}

macro_rules! contracts {
    ($($project:ident::$contract:ident::$event:ident),* $(,)?) => {$(
        mod $contract {
            type Subject = super::$project::$contract::v1::$event;

            #[test]
            fn agrees_with_the_schema_driven_codec() {
                super::agrees_with_the_schema_driven_codec::<Subject>(stringify!($project));
            }

            #[test]
            fn agrees_with_other_implementations() {
                super::agrees_with_other_implementations::<Subject>(stringify!($project));
            }

            #[test]
            fn survives_damage() {
                super::survives_damage::<Subject>(stringify!($project));
            }
        }
    )*};
}

contracts! {
    every_type::avro_types::AvroTypes,
    every_type::protobuf_types::ProtobufTypes,
    every_type::json_types::JsonTypes,
    every_type::avro_parts::AvroPartsEnvelope,
    every_type::protobuf_parts::ProtobufPartsEnvelope,
    every_type::json_parts::JsonParts,
    every_type::adopted_avro::AdoptedAvro,
    every_type::adopted_protobuf::AdoptedProtobuf,
    awkward_names::crate_::CrateEnvelope,
    awkward_names::r#type::TypeEnvelope,
    awkward_names::r#gen::GenEnvelope,
    awkward_names::adopted::Adopted,
    awkward_names::unpackaged::Unpackaged,
    awkward_names::renamed::Renamed,
    known_faults::evolving::Evolving,
    shop::item::Item,
    shop::cart::CartEnvelope,
    shop::item_reviews::ItemReviews,
}

fn parts_agree<E: Event, State: Keyed<Key: Typed> + Typed, Body: ClaimBody + Typed>() {
    let contract = Contract::of::<E>("every_type");
    let mut bytes = Vec::new();
    for (value, state) in contract.random::<State>(&contract.wire.state, SEEDS) {
        state.key().encode(Some(7), &mut bytes).unwrap();
        let fields =
            ["region", "name", "day", "token", "small"].map(|name| (name, value[name].clone()));
        assert_eq!(bytes, contract.message(Part::Key, &Value::from_iter(fields)));
        assert_eq!(Key::decode(&bytes), Ok(state.key()));
    }
    let record = &contract.wire.bodies[0].record;
    for (value, body) in contract.random::<Body>(record, SEEDS) {
        let check = ClaimCheck::encode_body(&body, &mut bytes).unwrap();
        assert_eq!(bytes, contract.message(Part::Body(record), &value));
        assert_eq!(check.decode_body(&bytes), Ok(body));
    }
}

#[test]
fn keys_and_bodies_agree_with_the_schema_driven_codec() {
    use every_type::avro_parts::v1 as a;
    use every_type::json_parts::v1 as j;
    use every_type::protobuf_parts::v1 as p;
    parts_agree::<a::AvroPartsEnvelope, a::AvroParts, a::AvroPartsPointsBody>();
    parts_agree::<p::ProtobufPartsEnvelope, p::ProtobufParts, p::ProtobufPartsPointsBody>();
    parts_agree::<j::JsonParts, j::JsonParts, j::JsonPartsPointsBody>();
}

/// A reader takes these for absent fields, so they must be the schema's to the last digit.
#[test]
fn defaults_are_the_contracts() {
    use every_type::avro_types::v1::{AvroTypes, Defaults};
    let contract = Contract::of::<AvroTypes>("every_type");
    let declared = contract.wire.types["Defaults"].fields().iter();
    let declared: Value = declared.map(|field| (&field.name, field.default.clone())).collect();
    assert_eq!(
        serde_json::from_str::<Defaults>(&declared.to_string()).unwrap(),
        Defaults::default()
    );
    assert_eq!(serde_json::from_str::<Defaults>("{}").unwrap(), Defaults::default());
}
