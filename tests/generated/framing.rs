//! The bytes around a body, tombstones, keys and claim checks.

use crate::{framed, message};
use eventpact_fixtures::every_type::json_parts::v1::JsonPartsKey;
use eventpact_fixtures::known_faults::amount::v1::{Amount, AmountKey};
use eventpact_fixtures::known_faults::counter::v1::{Counter, CounterKey};
use eventpact_fixtures::known_faults::person::v1::Person;
use eventpact_fixtures::known_faults::swapped_person::v1::SwappedPerson;
use eventpact_fixtures::shop::cart::v1::{CartEnvelope, Op};
use eventpact_fixtures::shop::item_reviews::v1::{ItemReviewsReviewsBody, Review};
use eventpact_runtime::prelude::*;
use eventpact_runtime::{ClaimCheck, Decoded, Decoder, ErrorKind, Uuid};
use eventpact_wire::framing::write_message_indexes;
use sha2::{Digest, Sha256};

const DELETE: CartEnvelope = CartEnvelope { op: Op::Delete, before: None, after: None };

fn kind<E: Event + std::fmt::Debug>(decoder: &Decoder<E>, value: &[u8]) -> ErrorKind {
    decoder.decode(Some(value)).unwrap_err().kind()
}

#[test]
fn confluent_is_a_zero_and_the_id() {
    let mut bytes = b"the previous message".to_vec();
    Amount::default().encode(Some(0x0102_0304), &mut bytes).unwrap();
    assert_eq!(bytes, [0, 1, 2, 3, 4, 2, 0]);

    assert!(
        message(Amount::default().encode(None, &mut bytes))
            .contains("needs the schema's registry id")
    );
    assert_eq!(bytes, b"");
}

#[test]
fn protobuf_adds_its_message_indexes() {
    assert_eq!(framed(&DELETE), [0, 0, 0, 0, 7, 0, 8, 3]);
    let mut second = Vec::new();
    write_message_indexes(&mut second, &[1]);
    assert_eq!(second, [2, 2]);

    let decoder = Decoder::<CartEnvelope>::new();
    assert_eq!(decoder.decode(Some(&[0, 0, 0, 0, 9, 2, 0, 8, 3])), Ok(Decoded::Event(DELETE)));
    assert_eq!(kind(&decoder, &[0, 0, 0, 0, 7, 2, 2, 8, 3]), ErrorKind::UnknownSchema);
    assert_eq!(kind(&decoder, &[0, 0, 0, 0, 7]), ErrorKind::Malformed);
    assert_eq!(kind(&decoder.schema_ids([8]), &framed(&DELETE)), ErrorKind::UnknownSchema);
}

#[test]
fn single_object_is_what_apache_avro_writes() {
    use apache_avro::types::Value;
    let schema = apache_avro::Schema::parse_str(Person::SCHEMA).unwrap();
    let record =
        Value::Record(vec![("first".into(), "Ada".into()), ("last".into(), "King".into())]);
    let mut theirs = Vec::new();
    let mut writer =
        apache_avro::GenericSingleObjectWriter::new_with_capacity(&schema, 64).unwrap();
    writer.write_value(record, &mut theirs).unwrap();

    assert_eq!(framed(&Person { last: "King".into(), first: "Ada".into() }), theirs);
    assert_eq!(theirs[2..10], Person::FINGERPRINT.unwrap().to_le_bytes());
}

#[test]
fn fields_in_another_order_are_never_swapped() {
    let swapped = framed(&SwappedPerson { first: "Ada".into(), last: "King".into() });
    assert_eq!(&swapped[10..], b"\x08King\x06Ada");
    assert_eq!(
        kind(&Decoder::<Person>::new().trust_any_schema_id(), &swapped),
        ErrorKind::UnknownSchema
    );
}

#[test]
fn confluent_avro_is_read_only_under_ids_that_the_caller_vouches_for() {
    let (bytes, decoder) = (framed(&Amount::default()), Decoder::<Amount>::new());
    assert!(
        message(decoder.decode(Some(&bytes)))
            .contains("registry id 7; give the decoder a registry")
    );
    assert_eq!(kind(&decoder.clone().schema_ids([6, 8]), &bytes), ErrorKind::UnknownSchema);
    for decoder in [decoder.clone().schema_ids([7]).schema_ids([8]), decoder.trust_any_schema_id()]
    {
        assert_eq!(decoder.decode(Some(&bytes)), Ok(Decoded::Event(Amount::default())));
    }
}

#[test]
fn only_null_is_a_tombstone() {
    let zeros = Counter { id: 0, count: 0 };
    assert_eq!(framed(&zeros), b"");
    assert_eq!(Decoder::new().decode(Some(b"")), Ok(Decoded::Event(zeros)));
    assert_eq!(Decoder::<Counter>::new().decode(None), Ok(Decoded::Tombstone));
    assert_eq!(Decoder::<Amount>::new().decode(None), Ok(Decoded::Tombstone));
    assert!(
        message(Decoder::<Amount>::new().decode(Some(b"")))
            .contains("empty, which is not a tombstone")
    );
    assert_eq!(kind(&Decoder::<Person>::new(), b""), ErrorKind::Malformed);
}

fn key_text(key: &impl Key) -> String {
    let mut bytes = Vec::new();
    key.encode(None, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn text_keys() {
    assert_eq!(key_text(&CounterKey { id: i64::MIN }), "-9223372036854775808");
    let key = JsonPartsKey {
        region: "EU".into(),
        name: "a\"\\\n\u{1f}\u{7f}é".into(),
        day: "0001-02-03".parse().unwrap(),
        token: Uuid::max(),
        small: -7,
    };
    assert_eq!(
        key_text(&key),
        "[\"EU\",\"a\\\"\\\\\\n\\u001f\u{7f}é\",\"0001-02-03\",\"ffffffff-ffff-ffff-ffff-ffffffffffff\",-7]"
    );
    assert_eq!(message(CounterKey::decode(b"1.0")), "`id`: not an integer in the field's range");
    assert!(message(JsonPartsKey::decode(b"[1,2]")).contains("not a JSON array of 5"));
}

#[test]
fn generated_keys_differ_and_can_be_reused() {
    let key = AmountKey::generate();
    assert_ne!(key, AmountKey::generate());
    assert_eq!(key_text(&key), key.id.to_string());
    assert_eq!(AmountKey::decode(key_text(&key).as_bytes()), Ok(key));
}

#[test]
fn a_claim_check_names_and_verifies_its_body() {
    let body = ItemReviewsReviewsBody { value: vec![Review { stars: 5, body: "Good".into() }] };
    let mut bytes = Vec::new();
    let check = ClaimCheck::encode_body(&body, &mut bytes).unwrap();
    let hash: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(check.uri(), format!("eventpact://com.example.shop.item_reviews.v1/{hash}"));
    assert_eq!((check.sha256(), check.size()), (&*hash, bytes.len() as i64));

    bytes[11] = 2;
    assert!(message(check.decode_body(&bytes)).contains("size or hash"));
}
