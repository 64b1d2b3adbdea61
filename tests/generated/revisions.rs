//! Generated Avro readers on what other revisions wrote.

use crate::{framed, message};
use eventpact_fixtures::first_revision::invoice::v1 as old;
use eventpact_fixtures::known_faults::amount::v1::Amount;
use eventpact_fixtures::second_revision::invoice::v1 as new;
use eventpact_runtime::prelude::*;
use eventpact_runtime::{ClaimCheck, Decoded, Decoder, ErrorKind, SchemaId};
use eventpact_wire::avro::{Plan, RootName};
use eventpact_wire::dynamic::avro::Schema;
use serde_json::{Value, json};

pub fn old_invoice() -> old::Invoice {
    old::Invoice {
        id: 4,
        state: old::State::Paid,
        rate: 0.5,
        lines: ClaimCheck::from_parts("u", "s", 1),
    }
}

pub fn new_invoice(state: new::State) -> new::Invoice {
    new::Invoice { state, note: None, id: 4, rate: 0.5, lines: ClaimCheck::from_parts("u", "s", 1) }
}

#[test]
fn the_lock_gives_earlier_revisions() {
    let read = Decoder::new().decode(Some(&framed(&old_invoice())));
    assert_eq!(read, Ok(Decoded::Event(new_invoice(new::State::Paid))));

    let (body, mut bytes) = (
        old::InvoiceLinesBody { value: vec![old::Line { text: "a".into(), scan: None }] },
        Vec::new(),
    );
    let check = ClaimCheck::encode_body(&body, &mut bytes).unwrap();
    let check =
        ClaimCheck::<new::InvoiceLinesBody>::from_parts(check.uri(), check.sha256(), check.size());
    assert_eq!(
        check.decode_body(&bytes).unwrap().value,
        [new::Line { quantity: 1, text: "a".into(), scan: None }]
    );
}

#[test]
fn a_newer_revision_is_read_once_it_is_learnt() {
    let (decoder, bytes) =
        (Decoder::<old::Invoice>::new(), framed(&new_invoice(new::State::Disputed)));
    let missing = decoder.decode(Some(&bytes)).unwrap_err().missing_schema().unwrap();
    assert_eq!(missing, SchemaId::Fingerprint(new::Invoice::FINGERPRINT.unwrap()));
    decoder.clone().learn(missing, new::Invoice::SCHEMA).unwrap();
    let expected = old::Invoice { state: old::State::Other, ..old_invoice() };
    assert_eq!(decoder.decode(Some(&bytes)), Ok(Decoded::Event(expected)));
    assert!((10..bytes.len()).all(|end| decoder.decode(Some(&bytes[..end])).is_err()));
}

#[test]
fn another_contracts_schema_is_never_read_as_defaults() {
    let (decoder, id) = (Decoder::<Amount>::new(), SchemaId::Registry(7));
    assert_eq!(
        decoder.learn(id, "syntax = \"proto3\";").unwrap_err().kind(),
        ErrorKind::UnknownSchema
    );
    decoder.learn(id, r#"{"type": "record", "name": "Other", "fields": []}"#).unwrap();
    assert!(message(decoder.decode(Some(&[0, 0, 0, 0, 7]))).starts_with("`Other` was written"));
}

fn record(fields: Value) -> Value {
    json!({"type": "record", "name": "R", "fields": fields})
}

fn resolve(writer: &Value, reader: &Value, value: &Value) -> Result<Value, String> {
    let plan = Plan::new(&writer.to_string(), &reader.to_string(), RootName::Checked).unwrap();
    let bytes = plan
        .rewrite(&Schema::parse(writer).unwrap().encode(value).unwrap())
        .map_err(|error| error.to_string())?;
    let reader = Schema::parse(reader).unwrap();
    Ok(reader
        .decode_from(&reader, eventpact_wire::dynamic::avro::RecordNames::Checked, &bytes)
        .unwrap())
}

#[test]
fn a_value_is_kept_or_refused_and_never_changes_its_meaning() {
    let decimal =
        |scale| json!({"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": scale});
    let logical = |base, name| json!({"type": base, "logicalType": name});
    let (millis, micros) =
        (logical("long", "timestamp-millis"), logical("long", "timestamp-micros"));
    let fixed = json!({"type": "fixed", "name": "F", "size": 8, "logicalType": "decimal", "precision": 12, "scale": 2});
    let noon = json!("2024-01-15T12:00:00.250Z");
    for (from, to, written, read) in [
        (decimal(2), decimal(4), json!("123.45"), Some(json!("123.4500"))),
        (decimal(4), decimal(2), json!("-1.2300"), Some(json!("-1.23"))),
        (decimal(4), decimal(2), json!("1.2345"), None),
        (fixed, decimal(2), json!("-0.01"), Some(json!("-0.01"))),
        (decimal(2), json!("string"), json!("123.45"), None),
        (json!("string"), decimal(2), json!("1.50"), None),
        (millis.clone(), micros.clone(), noon.clone(), Some(json!("2024-01-15T12:00:00.250Z"))),
        (
            micros.clone(),
            millis.clone(),
            json!("1969-12-31T23:59:59.999999Z"),
            Some(json!("1969-12-31T23:59:59.999Z")),
        ),
        (micros, logical("long", "local-timestamp-micros"), noon, None),
        (logical("int", "date"), millis, json!("2024-01-15"), None),
        (json!("int"), json!(["null", "double"]), json!(7), Some(json!(7.0))),
        (json!(["null", "int"]), json!(["long", "null"]), json!(7), Some(json!(7))),
        (json!(["null", "int"]), json!("int"), json!(null), None),
    ] {
        let field = |ty| record(json!([{"name": "v", "type": ty}]));
        let got = resolve(&field(&from), &field(&to), &json!({"v": written}));
        assert_eq!(got.clone().ok().map(|it| it["v"].clone()), read, "{from} to {to}");
        assert!(got.is_ok() || got.unwrap_err().starts_with("`v`: "));
    }
}

#[test]
fn only_schemas_that_write_alike_skip_the_rewrite() {
    let tree = |more: Value| {
        record(json!([{"name": "next", "type": ["null", "R"]}, {"name": "n", "type": more}]))
    };
    let plan = |from, to| {
        Plan::new(&tree(from).to_string(), &tree(to).to_string(), RootName::Checked).unwrap()
    };
    assert!(plan(json!("int"), json!("long")).is_identity());
    assert!(!plan(json!("int"), json!(["int", "null"])).is_identity());
    assert!(!plan(json!("int"), json!("double")).is_identity());
    assert!(message(plan(json!("int"), json!("double")).rewrite(&[2; 100_000])).contains("nests"));
}

#[test]
fn a_schema_cannot_make_much_out_of_nothing() {
    let doubling = (0..40).fold(json!("null"), |inner, level| {
        let again = inner.get("name").unwrap_or(&inner).clone();
        json!({"type": "record", "name": format!("N{level}"), "fields": [{"name": "a", "type": inner}, {"name": "b", "type": again}]})
    });
    let rewrite = |from: Value, to: Value, bytes: &[u8]| {
        message(
            Plan::new(&from.to_string(), &to.to_string(), RootName::Checked)
                .unwrap()
                .rewrite(bytes),
        )
    };
    assert!(
        rewrite(record(json!([{"name": "x", "type": doubling}])), record(json!([])), &[])
            .contains("more values")
    );

    let list = |fields| json!({"type": "array", "items": record(fields)});
    let padded = list(json!([{"name": "x", "type": "string", "default": "x".repeat(10_000)}]));
    assert!(rewrite(list(json!([])), padded, &[0xc0, 0xa9, 0x07, 0]).contains("more defaults"));
}
