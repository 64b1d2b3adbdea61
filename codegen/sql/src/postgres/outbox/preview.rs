//! A routine that gives each key's value as JSON. One row's violation does not hide the others.

use super::script::Script;
use super::{RARE_SETTINGS, TEXT_SETTINGS, VIOLATIONS};
use crate::expression::Printer;
use crate::postgres::encoding::Json;
use crate::postgres::walk::{Source, Walk};
use crate::postgres::{Postgres, array, string};
use crate::preview::Values;
use crate::template::fill;
use crate::text::{call, parenthesised, words};
use eventpact_model::plan::{Mapping, RelationId, Value};
use eventpact_model::resolve::Entry;

pub const SCHEMA: &str = "eventpact_preview";
const DEFINES: &str = "CREATE OR REPLACE FUNCTION @schema@.";

pub fn script(
    pg: &Postgres,
    printer: &Printer,
    entry: &Entry,
    mapping: &Mapping,
    values: Values,
) -> String {
    let (Entry { contract, wire, .. }, query) = (entry, &mapping.query);
    let value = match values {
        Values::Raw => format!("{}::text", raw(printer, &query.value)),
        Values::Checked => {
            let encoding = &Json { pg, kept: false };
            let walk =
                Walk { pg, contract, wire, printer, encoding, reason: "NULL::text", prefix: "" };
            pg.call("required", [&walk.message(&wire.state, &Source::Mapped(&query.value)), "''"])
        }
    };
    let own = |name: &str| printer.column(RelationId::ROOT, name);
    let texts = |values: Vec<String>| {
        let texts = values.iter().map(|value| format!("{value}::text"));
        format!("{}::text", call("to_json", [array(texts, "text")]))
    };
    let key = texts(mapping.key.iter().map(|key| printer.expr(&key.value)).collect());
    let place = [("tableoid", "\"#table\""), ("ctid", "\"#row\"")];
    let rows = printer
        .rows(RelationId::ROOT, place.map(|(name, at)| format!("{} = {at}", own(name))).into());
    let mut wrappers = Script::new(pg);
    super::functions::add_wrappers(query, &mut wrappers);
    let wrappers = wrappers.statements.join("\n");
    let parts = [
        ("helpers", helpers(pg, [&*value, &key, &rows, &wrappers].concat()) + &wrappers),
        ("schema", pg.schema.clone()),
        ("text_settings", words([TEXT_SETTINGS, RARE_SETTINGS])),
        ("violations", VIOLATIONS.into()),
        ("table", own("tableoid")),
        ("row", own("ctid")),
        ("source", texts(mapping.key.iter().map(|key| own(&key.column)).collect())),
        ("root", printer.table(query.root())),
        ("key", key),
        ("value", value),
        ("rows", rows),
    ];
    fill(include_str!("preview.sql"), &parts)
}

/// The outbox's routines that `sql` needs. Making all of them would take longer than the query.
fn helpers(pg: &Postgres, mut sql: String) -> String {
    let files = [include_str!("values.sql"), include_str!("encoders.sql")];
    let all = Vec::from_iter(files.iter().flat_map(|file| file.split(DEFINES).skip(1)));
    let mut needed = vec![false; all.len()];
    let is_called = |sql: &str, routine: &str| {
        routine.split('(').next().is_some_and(|name| sql.contains(&format!(".{name}(")))
    };
    while let Some(next) =
        (0..all.len()).find(|index| !needed[*index] && is_called(&sql, all[*index]))
    {
        needed[next] = true;
        sql += all[next];
    }
    let needed = all.iter().zip(needed).filter(|(_, needed)| *needed);
    let text: String = needed.map(|(routine, _)| format!("{DEFINES}{routine}")).collect();
    fill(&text, &[("schema", pg.schema.clone())])
}

fn raw(printer: &Printer, value: &Value) -> String {
    match value {
        Value::Scalar { value, .. } => call("to_jsonb", [printer.expr(value)]),
        Value::Record { fields, .. } => {
            let members = fields.iter().map(|(name, value)| {
                call("jsonb_build_object", [string(name), raw(printer, value)])
            });
            parenthesised(&Vec::from_iter(members.chain(["'{}'::jsonb".into()])).join(" || "))
        }
        Value::List { rows, element, .. } => {
            let elements = format!(
                "ARRAY(SELECT {} {})",
                raw(printer, element),
                printer.rows(*rows, Vec::new())
            );
            call("to_jsonb", [elements])
        }
        _ => "NULL::jsonb".into(),
    }
}
