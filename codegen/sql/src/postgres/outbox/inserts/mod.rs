//! The routines of an append-only stream. Its trigger keeps an image of each inserted row, and its event is built from that.

pub mod hooks;

use super::script::Script;
use super::{Mapped, RARE_SETTINGS, TEXT_SETTINGS, events, marks, reads};
use crate::Dialect;
use crate::edges::column;
use crate::expression::Printer;
use crate::outbox::inserts::{event_key, kept, label, unmatched};
use crate::postgres::walk::Walk;
use crate::postgres::{array, encoding, identifier, key, string};
use crate::text::{call, concat, hang, infix, list, only_if};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::types::is_one_to_one;
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, RelationId, Value};
use eventpact_model::schema::Key;

pub const FIXED: [&str; 3] =
    [include_str!("lanes.sql"), include_str!("write.sql"), include_str!("rows.sql")];

/// The row routine's result that holds the event's key, without its framing.
pub const EVENT_KEY: &str = "#event_key";

/// Commits wait for each other only within a lane. It is a power of two.
const LANES: u32 = 1024;

/// The routines that only an append-only stream has.
pub fn routines(prefix: &str) -> Vec<String> {
    let own = ["image", "unmatched"].map(|name| format!("{prefix}_{name}"));
    super::defined(&FIXED).map(String::from).chain(own).collect()
}

pub fn add(contract: &Mapped, script: &mut Script) {
    add_row(contract, script);
    add_unmatched(contract, script);
    add_image(contract, script);
    add_marks(contract, script);
    reads::keys(contract, script);
}

/// The parts of `events.sql` that a changelog's has not, or has otherwise.
pub fn event_parts(contract: &Mapped, walk: &Walk) -> [(&'static str, String); 4] {
    let is_generated = walk.contract.key == Key::Generated;
    let key = match is_generated {
        true => events::key_bytes(walk, vec!["k.id".into()]),
        false => "now.event_key".into(),
    };
    let probe =
        format!("(SELECT * FROM {}.{}_unmatched(k.image))", contract.pg.schema, contract.prefix);
    let probe =
        unmatched(&contract.mapping.query).map(|_| only_if("now.body IS NULL".into(), probe));
    [
        ("key", events::framed_key(walk, key)),
        ("id", if is_generated { "gen_random_uuid()" } else { "NULL" }.into()),
        ("sequence", if is_generated { "NULL" } else { "0" }.into()),
        ("unmatched", probe.unwrap_or_else(|| "NULL".into())),
    ]
}

/// `FROM` and `WHERE` for the root's row, which is the image `$1`. The table is joined for its types, and so that DDL on it
/// throws the plan away.
fn from_image(contract: &Mapped, printer: &Printer) -> String {
    let (pg, root) = (contract.pg, contract.mapping.query.root());
    let table = printer.table(root);
    let alias = table.strip_prefix(&pg.table(&root.table.id())).unwrap_or_default();
    let values = kept(contract.mapping).into_iter().map(|column| {
        // The null turns a domain into its base type.
        let sample = format!("coalesce({}, NULL)", printer.column(root.id, &column.name));
        let value =
            pg.call("restored", [sample, "\"#image\".image".into(), string(&label(column))]);
        format!("{value} AS {}", pg.column(&root.table.id(), &column.name))
    });
    let row = format!(
        "(\n  SELECT\n    {}\n  FROM (SELECT $1::jsonb AS image OFFSET 0) \"#image\" LEFT JOIN {table} ON false OFFSET 0\n){alias}",
        hang(&hang(&list(values)))
    );
    printer.rows(root.id, vec![reads::guard(contract)]).replacen(&table, &row, 1)
}

fn add_row(contract: &Mapped, script: &mut Script) {
    let (spec, printer) = (&contract.entry.contract, &contract.printer);
    let encoding = encoding::of(spec.format, contract.pg, &contract.entry.wire.types);
    let values =
        Vec::from_iter(event_key(spec, contract.mapping).iter().map(|it| printer.expr(it)));
    let key = match values.is_empty() {
        true => "NULL::bytea".into(),
        false => events::key_bytes(&contract.walk(&*encoding), values),
    };
    reads::row(
        contract,
        "Takes a row's image and a composite's reason, and returns the encoded fields if the row has an event.",
        vec![(identifier(EVENT_KEY), "bytea", key)],
        &from_image(contract, printer),
        script,
    );
}

fn add_unmatched(contract: &Mapped, script: &mut Script) {
    let Some(probe) = unmatched(&contract.mapping.query) else { return };
    let Value::Scalar { value, .. } = &probe.value else { return };
    let printer = Printer::new(contract.pg, &probe);
    script.query(
        "Takes a row's image, and names a required join that finds no row for it.",
        &format!("{}_unmatched", contract.prefix),
        "\"#image\" text",
        "SETOF text",
        &format!("SELECT {}\n{}\nLIMIT 1", printer.expr(value), from_image(contract, &printer)),
    );
}

/// The root's column that a value is, if equal values have the same text there, apart from letter case.
fn plain_column(value: &Expr) -> Option<&ColumnRef> {
    match &value.kind {
        ExprKind::Column(column) => Some(column).filter(|it| it.relation == RelationId::ROOT),
        ExprKind::Cast(inner) => {
            let is_text = |ty: &ColumnType| matches!(ty, ColumnType::Text { .. });
            let is_parsed = is_text(&inner.ty) && !is_text(&value.ty);
            plain_column(inner).filter(|_| is_one_to_one(&inner.ty, &value.ty) && !is_parsed)
        }
        _ => None,
    }
}

/// The text of a row's key. `value` gives each of its columns.
fn row_key(contract: &Mapped, value: &dyn Fn(&str) -> String) -> String {
    let [_, key] = contract.pg.mark(&contract.edges.target(contract.mapping.query.root()), value);
    key
}

fn quoted(text: &str) -> String {
    format!("to_json({text})::text")
}

/// The lane and the text of an inserted row's mark.
fn inserted(contract: &Mapped, value: &dyn Fn(&str) -> String) -> [String; 2] {
    let (spec, mapping) = (&contract.entry.contract, contract.mapping);
    // Rows with one key must share a lane, so a part of the key that the row does not plainly hold is left out.
    let parts = event_key(spec, mapping)
        .into_iter()
        .filter_map(plain_column)
        .map(|it| key::text_of(&value(&it.column), &column(mapping.query.root(), &it.column).ty));
    let mut parts = Vec::from_iter(parts);
    parts.extend((spec.key == Key::Generated).then(|| row_key(contract, value)));
    let parts = parts.iter().map(|text| format!("({text}) COLLATE \"C\""));
    let all = call("concat_ws", ["' '".to_owned(), "''".into()].into_iter().chain(parts));
    let lane = format!("hashtext(lower({all} COLLATE \"C\")) & {}", LANES - 1);

    let columns = kept(mapping);
    let labels = array(columns.iter().map(|it| string(&label(it))), "text");
    let texts = array(columns.iter().map(|it| format!("{}::text", value(&it.name))), "text");
    let image = format!("{}::text", call("jsonb_object", [labels, texts]));
    let text = concat([quoted(&row_key(contract, value)), "chr(10)".into(), image]);
    [lane, format!("({text}) COLLATE \"C\"")]
}

fn add_image(contract: &Mapped, script: &mut Script) {
    let (pg, printer, root) = (contract.pg, &contract.printer, contract.mapping.query.root());
    let [lane, text] = inserted(contract, &|name| printer.column(root.id, name));
    let none = || "NULL".to_owned();
    let mark = [contract.name(), "-2".into(), lane, text, none(), none(), none(), none()];
    script.query(
        "Takes the key of a row, and returns the mark that inserting it as it is now would leave.",
        &format!("{}_image", contract.prefix),
        "\"#key\" text, \"#reason\" text",
        &format!("TABLE (found boolean, mark {}.mark)", pg.schema),
        &format!(
            "SELECT true, {}::{}.mark\nFROM {}\nWHERE {}",
            call("ROW", mark),
            pg.schema,
            printer.table(root),
            hang(&infix("AND", reads::of_key(contract)))
        ),
    );
}

fn add_marks(contract: &Mapped, script: &mut Script) {
    let pg = contract.pg;
    for (table, name) in marks::routines(contract) {
        let of = |row: &'static str| {
            let table = &table;
            move |name: &str| format!("({row}).{}", pg.column(table, name))
        };
        let mark = |edge: &str, [lane, text]: [String; 2], writer: &str| {
            let arguments = [contract.name(), edge.into(), lane, text, writer.into()];
            hang(&hang(&format!("RETURN ARRAY[{}];", pg.call("new_mark", arguments))))
        };
        let moved = concat([&quoted("new_key"), "chr(10)", "old_key"]);
        let settings = kept(contract.mapping).iter().any(|it| key::needs_settings(&it.ty));
        script.template(
            &format!("The mark that a change to a row of `{table}` leaves. A row that is not there is null."),
            &name,
            &format!(
                "(was anyelement, now anyelement) RETURNS {0}.mark[]{1}\nLANGUAGE plpgsql",
                pg.schema,
                if settings { format!("\n{TEXT_SETTINGS}\n{RARE_SETTINGS}") } else { String::new() },
            ),
            &format!(
                "DECLARE\n  old_key text COLLATE \"C\" := {};\n  new_key text COLLATE \"C\" := {};\nBEGIN\n  \
                 IF old_key IS NULL AND new_key IS NOT NULL THEN\n    {}\n  \
                 ELSIF old_key IS NOT NULL AND new_key IS NULL THEN\n    {}\n  \
                 ELSIF old_key <> new_key THEN\n    {}\n  END IF;\n  RETURN NULL;\nEND",
                hang(&row_key(contract, &of("was"))),
                hang(&row_key(contract, &of("now"))),
                mark("-2", inserted(contract, &of("now")), "pg_current_xact_id()::text::bigint"),
                mark("-4", ["0".into(), quoted("old_key")], "0"),
                mark("-3", ["0".into(), moved], "0"),
            ),
        );
    }
}
