//! The routines that read one mapped contract's tables.

use super::Mapped;
use super::script::Script;
use crate::edges;
use crate::edges::{Edge, equal_as_written};
use crate::names::shortened;
use crate::postgres::encoding::Json;
use crate::postgres::walk::Source;
use crate::postgres::{Postgres, encoding, identifier, key};
use crate::text::{call, clause, enclose, hang, infix, list, parenthesised, words};
use eventpact_model::database::Column;
use eventpact_model::plan::{Relation, RelationId};
use eventpact_model::schema::Envelope;

pub fn add(contract: &Mapped, script: &mut Script) {
    let purpose = "Takes a key and a composite's reason, and returns the encoded fields if the key is in the stream.";
    let rows = contract.printer.rows(RelationId::ROOT, of_key(contract));
    row(contract, purpose, Vec::new(), &rows, script);
    keys(contract, script);
    contract.edges.edges.iter().for_each(|edge| follow(contract, edge, script));
}

/// The column of the row routine that holds a field.
pub fn field_column(name: &str) -> String {
    identifier(&shortened(name, 63))
}

/// The condition that fails a query whose tables are no longer those that it was written for.
pub fn guard(contract: &Mapped) -> String {
    contract.pg.call("is_linked", [contract.name()])
}

fn key_columns<'a>(contract: &'a Mapped) -> Vec<&'a Column> {
    contract.edges.target(contract.mapping.query.root()).columns
}

/// The text of the root row's key.
fn key_text(contract: &Mapped) -> String {
    let root = contract.edges.target(contract.mapping.query.root());
    let [_, key] = contract.pg.mark(&root, |name| contract.printer.column(RelationId::ROOT, name));
    key
}

/// Each key column, with its value in the key `$1`, as `read` spells it.
fn key_values(
    contract: &Mapped,
    read: fn(&Postgres, &str, &Relation, &Column) -> String,
) -> Vec<(String, String)> {
    let (root, columns) = (contract.mapping.query.root(), key_columns(contract));
    let pair = |(column, text): (&&Column, String)| {
        (contract.printer.column(root.id, &column.name), read(contract.pg, &text, root, column))
    };
    columns.iter().zip(key::parts("$1", columns.len())).map(pair).collect()
}

/// The conditions for the root row that has the key `$1`.
pub fn of_key(contract: &Mapped) -> Vec<String> {
    let mut conditions: Vec<String> = key_values(contract, Postgres::read_or_null)
        .into_iter()
        .map(|(a, b)| infix("=", [a, b]))
        .collect();
    // A key that differs only in letter case is another key to Kafka.
    if key_columns(contract).iter().any(|column| !equal_as_written(&column.ty, &column.ty)) {
        conditions.push(infix("=", [&key_text(contract), "$1"]));
    }
    conditions.push(guard(contract));
    conditions
}

/// The routine that encodes the fields of `rows`. `more` are further results, each with its type and its SQL.
pub fn row(
    contract: &Mapped,
    purpose: &str,
    more: Vec<(String, &'static str, String)>,
    rows: &str,
    script: &mut Script,
) {
    let (pg, entry) = (contract.pg, contract.entry);
    super::functions::add_wrappers(&contract.mapping.query, script);
    let encoding = encoding::of(entry.contract.format, pg, &entry.wire.types);
    let (walk, state) = (contract.walk(&*encoding), &entry.wire.state);
    let source = Source::Mapped(&contract.mapping.query.value);

    let field = |(field, sql): (&eventpact_model::schema::Field, String)| {
        (field_column(&field.name), encoding.sql_type(), sql)
    };
    let mut columns: Vec<_> = walk.fields(state, &source).into_iter().map(field).collect();
    if entry.contract.envelope == Envelope::BeforeAfter {
        let kept = contract.walk(&Json { pg, kept: true }).message(state, &source);
        columns.push((identifier("#kept"), "text", kept));
    }
    let bodies = walk.bodies(state, &source);
    if !entry.wire.bodies.is_empty() {
        let bodies = infix("UNION ALL", bodies);
        let all = if bodies.is_empty() {
            "NULL::bytea[]".into()
        } else {
            enclose("ARRAY(", &bodies, ")")
        };
        columns.push((identifier("#claims"), "bytea[]", all));
    }

    columns.extend(more);
    let values: Vec<String> =
        columns.iter().map(|(name, _, sql)| format!("{sql} AS {name}")).collect();
    script.query(
        purpose,
        &format!("{}_row", contract.prefix),
        "\"#key\" text, \"#reason\" text",
        &call("TABLE ", columns.iter().map(|(name, ty, _)| format!("{name} {ty}"))),
        &format!("SELECT\n  {}\n{rows}", hang(&values.join(",\n"))),
    );
}

pub fn keys(contract: &Mapped, script: &mut Script) {
    let (root, columns) = (contract.mapping.query.root(), key_columns(contract));
    // In the order of an index, so that no batch sorts the table.
    let in_key = |index: &&Vec<String>| {
        !index.is_empty() && index.iter().all(|name| columns.iter().any(|c| c.name == *name))
    };
    let index =
        std::iter::once(&root.table.primary_key).chain(&root.table.unique_keys).find(in_key);
    let mut pairs: Vec<_> = columns.iter().zip(key_values(contract, Postgres::read_as)).collect();
    pairs.sort_by_key(|(c, _)| {
        index.and_then(|index| index.iter().position(|name| *name == c.name)).unwrap_or(usize::MAX)
    });
    let (order, after): (Vec<String>, Vec<String>) =
        pairs.into_iter().map(|(_, pair)| pair).unzip();

    let batch = |from: String| {
        let present = order.iter().map(|column| format!("{column} IS NOT NULL"));
        parenthesised(&words([
            clause("SELECT", &key_text(contract)),
            clause("FROM", &contract.printer.table(root)),
            clause("WHERE", &infix("AND", [from, guard(contract)].into_iter().chain(present))),
            format!("ORDER BY {} LIMIT $2", list(&order)),
        ]))
    };
    let later = infix(">", [parenthesised(&list(&order)), parenthesised(&list(after))]);
    script.query(
        "Takes a key and a count, and returns that many of the root table's next keys, for a backfill.",
        &format!("{}_keys", contract.prefix),
        "after text, batch integer",
        "SETOF text",
        &infix(
            "UNION ALL",
            [batch("$1 IS NULL".into()), batch(infix("AND", ["$1 IS NOT NULL", &later]))],
        ),
    );
}

fn follow(contract: &Mapped, edge: &Edge, script: &mut Script) {
    let (pg, printer, Edge { joined, parent, number }) = (contract.pg, &contract.printer, edge);
    let links =
        joined.links.iter().zip(key::parts("$1", joined.links.len())).map(|(link, text)| {
            printer.link(
                joined,
                link,
                &pg.read_as(&text, joined, edges::column(joined, &link.column)),
            )
        });
    let mark = pg.mark(&contract.edges.target(parent), |name| printer.column(parent.id, name));
    script.query(
        &format!(
            "Edge {number}: the marks of the `{}` rows that refer to a changed `{}`.",
            parent.alias, joined.alias
        ),
        &format!("{}_edge_{number}", contract.prefix),
        "changed text",
        "TABLE (bucket integer, key text)",
        &words([
            clause("SELECT", &list(mark)),
            clause("FROM", &printer.table(parent)),
            clause("WHERE", &infix("AND", links.chain([guard(contract)]))),
        ]),
    );
}
