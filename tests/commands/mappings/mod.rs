//! Sources checked against tables, and the plans that result.

mod cases;
mod corpus;
mod differential;
mod mutations;
mod on_postgres;
mod plans;
mod reference;

use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity};
use eventpact_model::plan::{Plan, Query, Value};
use eventpact_project::{Disk, Needs, Project};
use eventpact_tests::{Scratch, repository};

fn case(path: &str) -> String {
    std::fs::read_to_string(repository("tests/cases/mappings").join(path)).unwrap()
}

fn project(dialect: &str, ddl: &str) -> Scratch {
    let database = format!("database:\n  dialect: {dialect}\n  ddl: [schema.sql]\n");
    Scratch::with(&[
        ("eventpact.yaml", &format!("{}{database}", Scratch::SETTINGS)),
        ("schema.sql", ddl),
    ])
}

/// A project over the tables in that dialect's case folder.
fn tables(dialect: &str) -> Scratch {
    project(dialect, &case(&format!("{dialect}/schema.sql")))
}

/// Writes `body` as a contract, with the required keys that it leaves out after it.
fn add(scratch: &Scratch, name: &str, body: &str) {
    let mut text = format!("{body}\n");
    for (key, value) in [("contract", name), ("owner", "catalog"), ("topic", name), ("key", "[id]")]
    {
        if !body.lines().any(|line| line.starts_with(&format!("{key}:"))) {
            text += &format!("{key}: {value}\n");
        }
    }
    scratch.write(&format!("{name}.yaml"), text);
}

/// A contract over `item` whose fields have these types and expressions. The first expression is on line 7.
fn selecting(fields: &[(&str, &str)]) -> String {
    let mut text = "source:\n  table: item\n  join:\n    brand: item.brand_id = brand.id\n    \
        maker: {table: brand, match: item.maker_id = maker.id, optional: true}\n  select:\n"
        .to_owned();
    for (at, (_, sql)) in fields.iter().enumerate() {
        text += &format!("    f{at}: {}\n", serde_json::Value::from(*sql));
    }
    text += "types:\n  Status: {symbols: [OPEN, CLOSED], default: OPEN}\nfields:\n  id: int64\n  status: optional<Status>\n";
    for (at, (ty, _)) in fields.iter().enumerate() {
        text += &format!("  f{at}: {ty}\n");
    }
    text.replace("\ntypes:", "\n    status: default\ntypes:")
}

fn load(scratch: &Scratch) -> (Plan, Vec<Diagnostic>) {
    let mut diagnostics = Diagnostics::default();
    let project = Project::load(&Disk::new(scratch.root()), Needs::Everything, &mut diagnostics);
    let mut errors = diagnostics.into_sorted();
    errors.retain(|found| found.severity == Severity::Error);
    (project.map(|project| project.plan).unwrap_or_default(), errors)
}

/// Those of the fields that the planner accepts, and their plan.
fn accepted<'f>(
    scratch: &Scratch,
    mut fields: Vec<(&'f str, &'f str)>,
) -> (Vec<(&'f str, &'f str)>, Query) {
    add(scratch, "tried", &selecting(&fields));
    let refused: Vec<_> = load(scratch).1.into_iter().filter_map(|error| error.path).collect();
    let mut names = (0..).map(|at| format!("f{at}"));
    fields.retain(|_| !refused.contains(&names.next().unwrap()));
    add(scratch, "tried", &selecting(&fields));
    let mapping = plan(scratch).mappings.pop().expect("a field failed with no error");
    (fields, mapping.query)
}

fn field<'q>(query: &'q Query, name: &str) -> &'q Value {
    let Value::Record { fields, .. } = &query.value else { panic!("{:?}", query.value) };
    &fields.iter().find(|(field, _)| field == name).unwrap().1
}

#[track_caller]
fn plan(scratch: &Scratch) -> Plan {
    let (plan, errors) = load(scratch);
    let errors: Vec<_> = errors.iter().map(|error| (&error.contract, &error.message)).collect();
    assert!(errors.is_empty(), "{errors:#?}");
    plan
}
