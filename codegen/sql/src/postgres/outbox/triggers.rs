//! The routines of the triggers. Each table has one, which serves every contract that reads it, names none of its
//! columns, and never fails.

use super::script::{Script, plain_name};
use super::{Mapped, marks};
use crate::names::shortened;
use crate::postgres::string;
use crate::template::fill;
use eventpact_model::database::TableName;
use std::collections::BTreeMap;

/// The name of the routine for a table's triggers.
pub fn watcher(table: &TableName) -> String {
    let name = match table.schema.as_deref() {
        Some("public") | None => plain_name(&shortened(&table.name, 40)),
        Some(schema) => plain_name(&format!("{schema}_{}.", table.name)),
    };
    name + "_changed"
}

/// Returns the tables that get triggers.
pub fn add(contracts: &[Mapped], script: &mut Script) -> Vec<TableName> {
    let schema = &script.pg.schema;
    let mut bodies = BTreeMap::<TableName, String>::new();
    for contract in contracts.iter().filter(|it| it.mapping.capture.has_triggers()) {
        let queued = contract.mapping.capture.is_queued();
        let keep = match queued {
            _ if contract.mapping.append_only => {
                format!("ticked := {schema}.keep_inserts(marks, {queued})")
            }
            true => format!("INSERT INTO {schema}.queue (mark) SELECT m FROM unnest(marks) m"),
            false => format!("ticked := {schema}.keep_marks(marks)"),
        };
        for (table, marker) in marks::routines(contract) {
            let parts = [
                ("schema", schema.clone()),
                ("contract", contract.name()),
                ("marker_name", string(&marker)),
                ("marker", marker),
                ("keep", keep.clone()),
            ];
            *bodies.entry(table).or_default() += &fill(include_str!("changed.sql"), &parts);
        }
    }
    for (table, body) in &bodies {
        script.procedure(
            &format!("For `{table}`. It runs with its owner's rights, so that a writer needs none on the outbox."),
            &watcher(table),
            "() RETURNS trigger SECURITY DEFINER SET search_path = pg_catalog, pg_temp",
            &format!("IF {schema}.is_detached() THEN RETURN NULL; END IF;\n{body}RETURN NULL;"),
        );
    }
    bodies.into_keys().collect()
}
