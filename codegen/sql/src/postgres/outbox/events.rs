//! The routines that the protocol calls, to follow an edge and to build events.

use super::reads::field_column;
use super::script::Script;
use super::{Mapped, inserts};
use crate::edges;
use crate::expression::Context;
use crate::postgres::encoding::{Encoding, Json, as_text};
use crate::postgres::walk::{Source, Walk};
use crate::postgres::{bytes, encoding, key, string, type_name};
use crate::template::fill;
use crate::text::{call, concat, hang, list, only_if};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::{KeyField, column_type};
use eventpact_model::schema::{Contract, Envelope, Field, Format, Framing, Kind, Shape, Type};

pub const KEYS: &str = include_str!("events_of_keys.sql");
/// For the usual commit, which has read its one key's state while locking it. The shorter plan starts sooner.
const HELD_KEY: &str = include_str!("events_of_held.sql");

/// The contract's routines that read no table.
pub fn add(contract: &Mapped, script: &mut Script) {
    if contract.entry.contract.envelope == Envelope::BeforeAfter {
        add_before(contract, script);
    }
    if !contract.mapping.append_only {
        add_emit(contract, script);
    }
}

/// The two routines through which the protocol reads tables. They wait for no lock: a migration that holds a table may
/// be waiting for the caller. `versions` are those of the contracts.
pub fn add_dispatch(contracts: &[Mapped], versions: &[String], script: &mut Script) {
    let schema = &script.pg.schema;
    let mut arms = Vec::new();
    for contract in contracts.iter().filter(|it| !it.mapping.append_only) {
        arms.extend(contract.edges.edges.iter().map(|edge| {
            let next = contract.edges.target(edge.parent).edge.map_or(0, |next| next.number);
            let (name, prefix, number) = (contract.name(), &contract.prefix, edge.number);
            let query = format!(
                "RETURN QUERY SELECT c.contract, {next}, e.bucket, e.key, c.reason, c.traceparent, c.marked_at, c.fields\n\
                 FROM unnest(changed) c, {schema}.{prefix}_edge_{number}(c.key COLLATE \"default\") e WHERE e.key IS NOT NULL LIMIT most;\n\
                 RETURN;"
            );
            (format!("target = {name} AND step = {number}"), query)
        }));
    }
    script.procedure(
        "Takes the changed values of one edge, and returns up to `most` of the marks that they leave nearer the root.",
        "follow_edge",
        &format!(
            "(target text, step integer, changed {schema}.mark[], most bigint) RETURNS SETOF {schema}.mark\n\
             SET lock_timeout = 1 SET enable_bitmapscan = off"
        ),
        &(dispatch(arms) + "-- Any other edge is an earlier mapping's, and a sweep covers it."),
    );

    let arm = |(contract, version): (&Mapped, &String)| {
        let [one, many] = [HELD_KEY, KEYS].map(|keys| hang(&events(contract, contracts, keys)));
        let held = match contract.mapping.append_only {
            true => "NULL".into(),
            false => format!("ARRAY(\n    {}\n  )", hang(&one)),
        };
        let body = format!(
            "IF held.key IS NOT NULL THEN\n  RETURN {held};\nEND IF;\nRETURN ARRAY(\n  {many}\n);"
        );
        (format!("target.version = {}", string(version)), body)
    };
    script.procedure(
        "Takes keys, and returns an event for each whose state differs from what was last published. `held` saves \
         looking that up: it has the state of the one key, or only an `op` if no key has any.",
        "build_events",
        &format!("(target {schema}.contracts, keys {schema}.mark[], held {schema}.event DEFAULT NULL)\nRETURNS {schema}.event[] SET lock_timeout = 1"),
        &(dispatch(contracts.iter().zip(versions).map(arm).collect())
            + &format!("PERFORM {schema}.outdated(target.contract);")),
    );
}

/// Runs the statements whose condition holds. They must return.
fn dispatch(arms: Vec<(String, String)>) -> String {
    let arm = |(condition, body): &(String, String)| {
        format!("IF {condition} THEN\n  {}\nEND IF;\n", hang(body))
    };
    arms.iter().map(arm).collect()
}

/// The query for the events of `keys`, which gives the rows `k` and their last states `was`. An append-only stream's
/// is for the inserts in the array `keys` instead.
pub fn events(contract: &Mapped, all: &[Mapped], keys: &str) -> String {
    let (pg, spec, wire) = (contract.pg, &contract.entry.contract, &contract.entry.wire);
    let encoding = encoding::of(spec.format, pg, &wire.types);
    let walk = contract.walk(&*encoding);
    let record = |wanted: &dyn Fn(&Field) -> bool| {
        let fields = wire.types[&wire.state].fields().iter().filter(|field| wanted(field));
        walk.to_bytes(
            &encoding.record(fields.map(|f| (f, format!("r.{}", field_column(&f.name)))).collect()),
        )
    };
    let whole = pg.required(record(&|_| true), "bytea", "");
    // Each column is worked out once: a composite's fields, which make both its body and its hash, or else the body.
    let (mut columns, body, hashed) = match spec.kind {
        Kind::Composite => (vec!["r.*".into()], whole, record(&|f| f.name != Contract::REASON)),
        _ => (vec![format!("{whole} AS body")], "r.body".into(), "r.body".into()),
    };
    let mut column_if = |present: bool, name: &str, cast: &str| {
        if present && spec.kind != Kind::Composite {
            columns.push(format!("r.\"{name}\""));
        }
        if present { format!("r.\"{name}\"{cast}") } else { "NULL".into() }
    };
    // An insert is compared with nothing, so its key takes the place of the hash.
    let append_only = contract.mapping.append_only;
    let found = [
        body,
        if append_only {
            column_if(true, inserts::EVENT_KEY, "")
        } else {
            call("sha256", [hashed])
        },
        column_if(spec.envelope == Envelope::BeforeAfter && !append_only, "#kept", "::jsonb"),
        column_if(!wire.bodies.is_empty(), "#claims", ""),
    ];

    let body = if spec.envelope == Envelope::None { "now.body".into() } else { envelope(&walk) };
    let payload = framed(&walk, &wire.value, "target.value_id", body);
    let mut parts = vec![
        ("schema", pg.schema.clone()),
        ("prefix", contract.prefix.clone()),
        (
            "keys",
            fill(keys.trim_end(), &[("schema", pg.schema.clone()), ("contract", contract.name())]),
        ),
        ("reason", reason(contract, all)),
        ("found", list(found)),
        ("columns", list(columns)),
        ("payload", pg.call("max_event_bytes", [payload, spec.max_event_bytes.to_string()])),
    ];
    if append_only {
        parts.extend(inserts::event_parts(contract, &walk));
        return fill(include_str!("inserts/events.sql").trim_end(), &parts);
    }
    parts.push(("key", event_key(contract, &walk)));
    fill(include_str!("events.sql").trim_end(), &parts)
}

fn envelope(walk: &Walk) -> String {
    let after = match walk.contract.format {
        Format::Json => "convert_from(now.body, 'UTF8')",
        _ => "now.body",
    };
    let mut fields = vec![Source::Sql("change.op".into()), Source::Encoded(after.into())];
    if walk.contract.envelope == Envelope::BeforeAfter {
        fields.insert(
            1,
            Source::Encoded(walk.pg.call(&format!("{}_before", walk.prefix), ["was.kept"])),
        );
    }
    walk.to_bytes(&walk.message(&walk.wire.value, &Source::Fields(fields)))
}

fn framed(walk: &Walk, record: &str, id: &str, body: String) -> String {
    let header = match (walk.contract.framing, walk.contract.format) {
        (Framing::Confluent, Format::Protobuf) => {
            concat([bytes(&[0]), call("int4send", [id]), bytes(&[0])])
        }
        (Framing::Confluent, _) => concat([bytes(&[0]), call("int4send", [id])]),
        (Framing::SingleObject, _) => walk.single_object(record),
        (Framing::None, _) => String::new(),
    };
    concat([header, body])
}

/// From the mark's text, because a deleted key has no row.
fn event_key(contract: &Mapped, walk: &Walk) -> String {
    let mapping = contract.mapping;
    let value = |(field, text): (&KeyField, String)| {
        let column = key::read(&text, &edges::column(mapping.query.root(), &field.column).ty);
        contract
            .printer
            .expr_in(&field.value, Context { column: Some(&column), ..Context::default() })
    };
    let values = mapping.key.iter().zip(key::parts("k.key", mapping.key.len())).map(value);
    framed_key(walk, key_bytes(walk, values.collect()))
}

pub fn framed_key(walk: &Walk, bytes: String) -> String {
    match &walk.wire.key {
        Some(record) => framed(walk, record, "target.key_id", bytes),
        None => bytes,
    }
}

/// A key with these values, without its framing.
pub fn key_bytes(walk: &Walk, values: Vec<String>) -> String {
    if let Some(record) = &walk.wire.key {
        let fields = Source::Fields(values.into_iter().map(Source::Sql).collect());
        return walk.to_bytes(&walk.message(record, &fields));
    }
    let (pg, fields) = (walk.pg, walk.contract.key_fields());
    let types = fields
        .iter()
        .map(|field| if field.ty.named().is_some() { &Type::String } else { &field.ty })
        .chain(fields.is_empty().then_some(&Type::Uuid));
    let values: Vec<(&Type, String)> = types.zip(values).collect();
    let text = match &values[..] {
        [(ty, value)] => as_text(pg, ty, value),
        _ => key::json_array(
            values.iter().map(|(ty, value)| Json { pg, kept: false }.scalar(ty, value, "")),
        ),
    };
    call("convert_to", [&text, "'UTF8'"])
}

fn reasons<'a>(contract: &'a Mapped) -> Vec<&'a str> {
    let spec = &contract.entry.contract;
    let field = spec.root().field(Contract::REASON).filter(|_| spec.kind == Kind::Composite);
    match field.and_then(|field| field.ty.named()).map(|name| &spec.types[name].shape) {
        Some(Shape::Enum { symbols, .. }) => {
            symbols.iter().map(|symbol| symbol.name.as_str()).collect()
        }
        _ => Vec::new(),
    }
}

/// One write can reach several composites, so a reason that is meant for another counts as none.
fn reason(contract: &Mapped, all: &[Mapped]) -> String {
    let own = reasons(contract);
    let others: indexmap::IndexSet<&str> =
        all.iter().flat_map(reasons).filter(|reason| !own.contains(reason)).collect();
    if own.is_empty() || others.is_empty() {
        return "k.reason".into();
    }
    only_if(call("k.reason NOT IN ", others.into_iter().map(string)), "k.reason".into())
}

fn add_before(contract: &Mapped, script: &mut Script) {
    let (pg, wire) = (contract.pg, &contract.entry.wire);
    let encoding = encoding::of(contract.entry.contract.format, pg, &wire.types);
    let walk = contract.walk(&*encoding);
    let head = format!("(kept jsonb) RETURNS {} STABLE STRICT", encoding.sql_type());
    for name in wire.reached_from(&wire.state) {
        if let Shape::Record { .. } = wire.types[name].shape {
            let message =
                pg.call("required", [&walk.message(name, &Source::Kept("kept".into())), "''"]);
            let purpose =
                format!("A kept `{name}` of {}, in today's schema.", contract.mapping.contract);
            script.procedure(
                &purpose,
                &walk.kept_routine(name),
                &head,
                &format!("RETURN {message};"),
            );
        }
    }
    let state = pg.call(&walk.kept_routine(&wire.state), ["kept"]);
    script.procedure(
        "The last state, or null if today's schema cannot hold it: the key would otherwise be stuck for good.",
        &format!("{}_before", contract.prefix),
        &head,
        &format!("RETURN {state};\nEXCEPTION WHEN data_exception THEN\n  RETURN NULL;"),
    );
}

fn add_emit(contract: &Mapped, script: &mut Script) {
    let pg = contract.pg;
    let fields = contract.entry.contract.key_fields();
    let types: Vec<_> = fields.iter().map(|field| column_type(&field.ty)).collect();
    // A mark has the text of the column, which a trigger also writes.
    let (mut values, mut settings) = (Vec::new(), "SET DateStyle = 'ISO, YMD'");
    for ((number, ty), field) in (1..).zip(&types).zip(&contract.mapping.key) {
        let (given, stored) =
            (format!("${number}"), &edges::column(contract.mapping.query.root(), &field.column).ty);
        let converted = match stored {
            ColumnType::Timestamp { instant, .. } => {
                Some(format!("{given}::timestamp{}", if *instant { "tz" } else { "" }))
            }
            _ if field.is_hex() => Some(call("decode", [&given, "'hex'"])),
            _ => None,
        };
        settings = if converted.is_some() { super::TEXT_SETTINGS } else { settings };
        values.push((converted.unwrap_or(given), ty));
    }
    let queued = contract.mapping.capture.is_queued();
    let parameters = list(types.iter().filter_map(type_name));
    script.procedure(
        &format!(
            "Publishes one key ({}) of {}, as if its row had changed.",
            list(fields.iter().map(|field| &field.name)),
            contract.mapping.contract
        ),
        &format!("emit_{}", contract.prefix),
        &format!("({parameters}) RETURNS void\nSECURITY DEFINER SET search_path = pg_catalog, pg_temp {settings}"),
        &format!("PERFORM {};", pg.call("mark_key", [contract.name(), key::text(&values), queued.to_string()])),
    );
}
