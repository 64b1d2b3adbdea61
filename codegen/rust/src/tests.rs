use super::code::{Code, Lines, code, verbatim};
use super::{Layout, Options, module};
use eventpact_model::diagnostic::{Diagnostics, SourceFile};
use eventpact_model::resolve::{Declared, resolve};
use eventpact_model::syntax::{self, Document, yaml};

/// The generated module without its white space. Both layouts must be the same program.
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
    let [text, quick] = [Layout::Formatted, Layout::Quick].map(|layout| {
        String::from_iter(module(&[&entry], &Options { layout, ..Options::default() }, diagnostics))
    });
    assert_eq!(diagnostics.errors(), 0);
    let program = |text: &str| prettyplease::unparse(&syn::parse_file(text).unwrap());
    let bare = |text: &str| program(text).split_whitespace().collect::<String>();
    assert_eq!(bare(&quick), bare(&text));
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

#[test]
fn long_numbers_keep_their_value_in_groups_of_three() {
    let code = generated(
        "fields: {a: {type: int64, min: -123456, max: 1234567}, b: {type: float64, min: -1234.5678, max: 1.234567e+300}}",
    );
    for part in ["a,-123_456,", "a,1_234_567,", "b,-1_234.567_8f64,", "b,1.234_567e300f64,"] {
        assert!(code.contains(part), "{part}\n{code}");
    }
}

#[test]
fn any_text_fills_a_hole_as_one_literal_or_comment() {
    let ends = "\"; } fn injected() { \\ \\\" */ {} {text} #text \n fn injected() {} \0 1 \u{202e}";
    let every = String::from_iter(('\0'..'\u{3000}').chain(['\u{feff}', char::MAX]));
    let read = |code: Code| {
        let mut out = Lines::new();
        out.doc(ends);
        out.line(verbatim!("const A: &str = {};", code));
        match &syn::parse_file(&out.finish()).unwrap().items[..] {
            [syn::Item::Const(item)] => match &*item.expr {
                syn::Expr::Lit(literal) => literal.lit.clone(),
                _ => panic!("not a literal"),
            },
            _ => panic!("not one item"),
        }
    };
    for text in [ends, &every] {
        assert!(matches!(read(code!(#text)), syn::Lit::Str(it) if it.value() == text));
        let bytes = text.as_bytes();
        assert!(matches!(read(code!(#bytes)), syn::Lit::ByteStr(it) if it.value() == bytes));
    }
}
