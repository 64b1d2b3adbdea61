//! The replay and the planner on scripts and contracts that are held in memory.

mod damage;
mod plans;
mod tables;
mod tools;
mod unsupported;

use crate::ddl::Script;
use eventpact_model::database::{Database, Dialect};
use eventpact_model::diagnostic::{Diagnostics, Severity, SourceFile};
use eventpact_model::plan::Plan;
use eventpact_model::resolve::{Declared, resolve};
use eventpact_model::syntax::{self, Document, yaml};
use std::path::{Path, PathBuf};

/// The cases that the command line's tests run too.
fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").join(path)
}

fn replay(dialect: Dialect, script: &str) -> Database {
    crate::ddl::replay(dialect, &[Script::sql(SourceFile::new("schema.sql", script), dialect)])
}

/// Of a contract with these fields and this source, over the PostgreSQL tables of the cases.
#[track_caller]
fn plan(body: &str) -> Plan {
    let settings = "eventpact: 1\nnamespace: com.example\nteams: {catalog: {contact: catalog@example.com}}\n\
        database: {dialect: postgres, ddl: [schema.sql]}";
    let contract = format!("contract: planned\nowner: catalog\ntopic: planned\nkey: [id]\n{body}");
    let mut found = Diagnostics::default();
    let [settings, contract] = [settings, &contract]
        .map(|text| yaml::parse(&SourceFile::new("test.yaml", text), &mut found).unwrap());
    let Some(Document::Contract(contract)) = syntax::document(&contract, &mut found) else {
        panic!("{body}")
    };
    let declared = Declared {
        settings: syntax::settings(&settings, &mut found).unwrap(),
        contracts: vec![*contract],
        shared_types: Vec::new(),
        examples: Vec::new(),
        complete: true,
    };
    let model = resolve(declared, Default::default(), Vec::new(), &mut found);
    let ddl = std::fs::read_to_string(shared("mappings/postgres/schema.sql")).unwrap();
    let plan = crate::build(&model, Some(&replay(Dialect::Postgres, &ddl)), &mut found);
    let errors = found.into_sorted().into_iter().filter(|it| it.severity == Severity::Error);
    assert_eq!(Vec::from_iter(errors.map(|error| error.message)), [""; 0]);
    plan
}

/// Fields `f0`, `f1` and so on, with these types and expressions over `item` and `brand`.
fn selecting(fields: &[(&str, &str)]) -> String {
    let mut declared = String::from("fields:\n  id: int64\n");
    let mut source = String::from(
        "source:\n  table: item\n  join: {brand: item.brand_id = brand.id}\n  select:\n",
    );
    for (at, (ty, sql)) in fields.iter().enumerate() {
        declared += &format!("  f{at}: {ty}\n");
        source += &format!("    f{at}: {}\n", serde_json::Value::from(*sql));
    }
    declared + &source
}

#[test]
fn a_keyword_needs_quotes_in_any_case() {
    let reserved =
        ["select", "Order", "USER", "interval", "name", "selected"].map(crate::is_reserved);
    assert_eq!(reserved, [true, true, true, true, false, false]);
}
