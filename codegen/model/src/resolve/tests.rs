use super::{Declared, Entry, resolve};
use crate::diagnostic::{Diagnostics, SourceFile};
use crate::format::avro;
use crate::schema::Type;
use crate::syntax::{self, Document, yaml};
use serde_json::{Value, json};

/// The contract with this one field, or the rule of its first error.
fn with_field(field: &str) -> Result<Entry, &'static str> {
    contract_with(&format!("fields: {{a: {field}}}"))
}

pub(crate) fn contract_with(rest: &str) -> Result<Entry, &'static str> {
    let diagnostics = &mut Diagnostics::default();
    let mut parse = |text: &str| yaml::parse(&SourceFile::new("", text), diagnostics).unwrap();
    let settings = parse("eventpact: 1\nnamespace: shop\nteams: {sales: {contact: chat}}");
    let contract =
        parse(&format!("contract: item\nowner: sales\ntopic: items\nkey: generated\n{rest}"));
    let settings = syntax::settings(&settings, diagnostics).unwrap();
    let Some(Document::Contract(contract)) = syntax::document(&contract, diagnostics) else {
        panic!("not a contract")
    };
    let declared = Declared {
        settings,
        contracts: vec![*contract],
        shared_types: Vec::new(),
        examples: Vec::new(),
        complete: true,
    };
    let mut model = resolve(declared, Default::default(), Vec::new(), diagnostics);
    diagnostics.iter().next().map_or_else(|| Ok(model.entries.remove(0)), |error| Err(error.rule))
}

fn default(ty: &str, written: &str) -> Result<Value, &'static str> {
    let Entry { contract, .. } = with_field(&format!("{{type: '{ty}', default: '{written}'}}"))?;
    Ok(contract.types[&contract.record].fields()[0].default.clone().unwrap())
}

#[test]
fn a_default_takes_what_an_event_takes() {
    assert_eq!(default("decimal(4, 2)", "1.25E+1"), Ok(json!("12.50")));
    assert_eq!(default("int32", "1e3"), Ok(json!(1000)));
    assert_eq!(default("bytes", "/w"), Ok(json!("/w==")));
    assert_eq!(default("local_timestamp", "2024-01-15T12:00"), Ok(json!("2024-01-15T12:00:00")));
}

#[test]
fn a_default_also_takes_yamls_spellings() {
    assert_eq!(default("int64", "1_000"), Ok(json!(1000)));
    assert_eq!(default("date", "2024-1-5"), Ok(json!("2024-01-05")));
    assert_eq!(default("float32", "0.000244140625"), Ok(json!(0.00024414063)));
}

#[test]
fn a_default_is_never_rounded_or_guessed() {
    for (ty, written) in [
        ("decimal(4, 2)", "1.255"),
        ("decimal(4, 2)", "1e2"),
        ("int32", "1.5"),
        ("date", "24-01-15"),
        ("timestamp_millis", "2024-01-15T12:00:00.0001Z"),
        ("time", "23:59:60"),
    ] {
        assert_eq!(default(ty, written), Err("invalid-default"), "{ty} {written}");
    }
}

#[test]
fn limits_are_compared_by_value() {
    let fault = |keys| with_field(&format!("{{type: 'decimal(4, 2)', {keys}}}")).err();
    assert_eq!(fault("min: 9, max: 1e1, default: 9.5"), None);
    assert_eq!(fault("min: 1e1, max: 9"), Some("invalid-constraint"));
    assert_eq!(fault("min: -1, default: -1.01"), Some("invalid-default"));
}

#[test]
fn the_avro_schema_of_each_scalar_parses_as_that_scalar() {
    use eventpact_wire::avro::schema::Document;
    let simple = Type::built_in().filter(|name| name.parse::<Type>().is_ok());
    for name in simple.chain(["decimal(9, 2)", "fixed(3)"]) {
        let Entry { wire, .. } = with_field(&format!("'{name}'")).unwrap();
        let schema = avro::schema(&wire, &wire.state);
        let document = Document::parse(&schema["fields"][0]["type"]).unwrap();
        let scalar = document.avro_type(document.schema.root).unwrap().scalar().unwrap();
        assert_eq!(Type::of_scalar(scalar).unwrap().to_string(), name);
    }
}
