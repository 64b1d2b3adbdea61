//! The marks and the drain plan of an append-only stream. [`eventpact_wire::plan::inserts`] defines their stored form.

use super::{Captured, Scripts};
use crate::drained::reads::alias;
use crate::drained::watches::Watch;
use crate::drained::{Marks, of_row, stored};
use crate::names::backticked;
use crate::outbox::inserts::{kept, label, unmatched};
use eventpact_model::database::{Column, ColumnType};
use eventpact_model::plan::{ColumnRef, Expr, ExprKind, KeyField, Mapping, Query, RelationId};
use eventpact_model::resolve::Entry;
use eventpact_wire::plan as drain;
use eventpact_wire::plan::inserts::{INSERTED, Inserts, Kept, MOVED, NUMBER, Stored, TABLE};

type Engine = &'static dyn Scripts;

fn image(engine: Engine, row: &str, columns: &[&Column]) -> String {
    let labels = Vec::from_iter(columns.iter().map(|column| label(column)));
    let mut parts = vec![format!("'{}:'", labels.join(","))];
    for value in of_row(row, columns) {
        parts.extend((parts.len() > 1).then(|| "','".into()));
        let mark = engine.mark(std::slice::from_ref(&value));
        parts.push(format!("CASE WHEN {} IS NULL THEN 'n' ELSE {mark} END", value.0));
    }
    engine.concat(&parts)
}

fn key(engine: Engine, watch: &Watch, row: &str) -> String {
    engine.mark(&of_row(row, &watch.columns))
}

/// `None` unless the watch is an append-only stream's.
pub fn inserted(engine: Engine, watch: &Watch) -> Option<Marks> {
    let (key, image) = (key(engine, watch, "NEW"), image(engine, "NEW", watch.image.as_ref()?));
    // MySQL gives null for a text above `max_allowed_packet`.
    let value = format!("coalesce({}, {key})", engine.concat(&[key.clone(), "':'".into(), image]));
    Some(Marks {
        contract: watch.contract.clone(),
        route: INSERTED.into(),
        value,
        rows: String::new(),
    })
}

pub fn moved(engine: Engine, watch: &Watch, rows: String) -> Marks {
    let value =
        engine.concat(&[key(engine, watch, "NEW"), "':'".into(), key(engine, watch, "OLD")]);
    Marks { contract: watch.contract.clone(), route: MOVED.into(), value, rows }
}

/// Whether the drain's queries may compare the root's column.
fn is_compared(query: &Query, column: &Column) -> bool {
    let joined = query.relations.iter().filter(|it| it.parent == Some(RelationId::ROOT));
    matches!(column.ty, ColumnType::Integer { .. } | ColumnType::Text { .. })
        || joined.flat_map(|it| &it.links).any(|link| link.parent_column == column.name)
}

/// A mapping that reads the root's rows from [`TABLE`], and knows them by their numbers there.
fn over_images(mapping: &Mapping, query: &Query) -> Mapping {
    let mut mapping = Mapping { query: query.clone(), ..mapping.clone() };
    let table = &mut mapping.query.relations[0].table;
    table.name = TABLE.into();
    // Such a cell is in the image as the drain reads it, and bytes are read as they are.
    for column in table.columns.iter_mut().filter(|column| !is_compared(query, column)) {
        column.ty = ColumnType::Bytes { fixed_length: None };
    }
    let ty = ColumnType::Integer { bits: 64, signed: true };
    table.columns.push(Column { name: NUMBER.into(), ty: ty.clone(), ..table.columns[0].clone() });
    let kind = ExprKind::Column(ColumnRef { relation: RelationId::ROOT, column: NUMBER.into() });
    let value = Expr { kind, ty, nullable: false };
    mapping.key = vec![KeyField { field: NUMBER.into(), column: NUMBER.into(), value }];
    mapping
}

pub fn plan(engine: Engine, captured: &Captured, all: &[&Entry]) -> Stored {
    let Captured { entry, mapping, .. } = *captured;
    let lowered = |query: &Query| {
        let mapping = over_images(mapping, query);
        let plan = stored::plan(engine, &captured.with_mapping(&mapping), all, false);
        drain::Plan { joins: Vec::new(), ..plan }
    };
    let drain::Plan { key, root, expected, .. } = stored::plan(engine, captured, all, false);
    let column = |column: &Column| Kept {
        label: label(column),
        column: drain::Column { sql: backticked(&column.name), ty: stored::ty(&column.ty) },
        compared: is_compared(&mapping.query, column),
    };
    Stored {
        inserts: Inserts {
            table: backticked(&mapping.query.root().table.name),
            image: image(engine, &alias(RelationId::ROOT), &kept(mapping)),
            columns: kept(mapping).into_iter().map(column).collect(),
            key: entry.contract.key_fields().iter().map(|field| field.name.clone()).collect(),
            unmatched: unmatched(&mapping.query).map(|query| lowered(&query).into()),
        },
        plan: drain::Plan { key, root, expected, ..lowered(&mapping.query) },
    }
}
