use super::{Options, files};
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_model::resolve::{Declared, resolve};
use eventpact_model::syntax::{self, Document, yaml};

/// The generated module, which must parse, without its white space.
fn generated(rest: &str) -> String {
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
    let entry = model.entries.remove(0);
    let text = files(&[&entry], &Options::default(), diagnostics).remove("rust/mod.rs").unwrap();
    assert_eq!(diagnostics.errors(), 0);
    syn::parse_file(&text).unwrap();
    text.split_whitespace().collect()
}

#[test]
fn dates_and_times_have_chronos_types_and_their_own_counts() {
    let code = generated("fields: {a: date, b: timestamp_millis, c: local_timestamp}");
    for part in [
        "puba:NaiveDate,",
        "pubb:DateTime<Utc>,",
        "pubc:NaiveDateTime,",
        "r.int().and_then(time::from_days)",
        "write::long(out,time::millis(self.b))",
        "r.long().and_then(time::from_local_micros)",
        "check::year(&self.c)",
    ] {
        assert!(code.contains(part), "{part}\n{code}");
    }
}

#[test]
fn defaults_and_limits_become_their_stored_numbers() {
    let code = generated(
        "fields: {a: {type: 'decimal(4, 2)', default: 1.25E+1, max: 20}, b: {type: date, default: 1970-01-03}}",
    );
    for part in
        ["Decimal::from_unscaled(1250)", "check::max(self.a.unscaled(),2000,", "from_days(2)"]
    {
        assert!(code.contains(part), "{part}\n{code}");
    }
}

#[test]
fn a_keyword_is_escaped_and_a_record_that_holds_itself_is_boxed() {
    let code = generated("fields: {type: string, parent: optional<Item>}");
    assert!(code.contains("pubr#type:String,") && code.contains("Option<Box<Item>>"), "{code}");
}
