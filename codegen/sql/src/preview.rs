//! What a mapping gives for every row, with no outbox installed. It uses the outbox's own expressions and checks, so a
//! rehearsal sees what a consumer would.

use crate::expression::Printer;
use crate::outbox::DrainedOutbox;
use crate::postgres::outbox::preview as postgres;
use eventpact_model::database::{Database, Dialect};
use eventpact_model::format::Wire;
use eventpact_model::plan::Mapping;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::Shape;

pub enum Preview {
    /// A script whose last result has a row for each key: its text, its columns' texts as a JSON array, and either the
    /// value as JSON or a violation.
    Script(String),
    /// A drain plan.
    Plan(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    /// The contract's fields, checked, with the bodies of claim checks in their place.
    Checked,
    /// Records, lists and scalars as the mapping's value has them, whatever the contract says.
    Raw,
}

/// For an append-only stream with a required join: a mapping whose raw value names the join that finds no row, if any.
pub fn unmatched(mapping: &Mapping) -> Option<Mapping> {
    crate::outbox::inserts::unmatched(&mapping.query)
        .map(|query| Mapping { query, ..mapping.clone() })
}

pub fn preview(
    model: &Model,
    tables: &Database,
    entry: &Entry,
    mapping: &Mapping,
    values: Values,
) -> Option<Preview> {
    let mut entry = entry.clone();
    for definition in entry.contract.types.values_mut() {
        if let Shape::Record { fields } = &mut definition.shape {
            fields.iter_mut().for_each(|field| field.claim_check = false);
        }
    }
    entry.wire = Wire::new(&entry.contract);
    let settings = model.settings.database.as_ref()?;
    Some(match settings.dialect {
        Dialect::Postgres => {
            let pg = crate::postgres::Postgres::new(postgres::SCHEMA);
            Preview::Script(postgres::script(
                &pg,
                &Printer::new(&pg, &mapping.query),
                &entry,
                mapping,
                values,
            ))
        }
        _ => Preview::Plan(DrainedOutbox::new(model, settings).plan(tables, &entry, mapping)),
    })
}
