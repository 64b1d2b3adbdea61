//! The events of an append-only stream, step by step. They belong to the rows that a step has added, whatever became of
//! the others.

use super::{of, values};
use crate::scratch::{Refusal, Session};
use eventpact_mapping::ddl::trace::Step;
use eventpact_model::plan::{Mapping, Value};
use eventpact_outbox::drain::preview::Previewed;
use eventpact_project::Side;
use eventpact_sql::preview::{Values, unmatched};
use std::collections::BTreeSet;

/// The keys of the root's rows at the last look, also of those that a condition leaves out.
#[derive(Default)]
pub struct Inserts(BTreeSet<String>);

impl Inserts {
    /// Whether a look after these steps could miss an insert, or see a row as it was changed afterwards.
    pub fn may_hide(steps: &[Step]) -> bool {
        let texts = Vec::from_iter(steps.iter().map(|step| format!(" {} ", step.normalized())));
        let says = |words: &str| texts.iter().any(|text| text.contains(&format!(" {words} ")));
        let changes = says("delete") || says("truncate") || steps.len() > 1 && says("update");
        let replaces = says("or replace") || texts.iter().any(|it| it.starts_with(" replace "));
        replaces || changes && (says("insert") || says("merge"))
    }

    /// The events of the rows that are new since the last look. `None` if rows have also gone, since an updated key looks
    /// like that.
    pub async fn look(
        &mut self,
        session: &mut Session,
        side: Side<'_>,
    ) -> Result<Option<Vec<Previewed>>, Refusal> {
        let rows = values(session, side, &every_row(side.mapping), Values::Raw).await?;
        let known = std::mem::replace(&mut self.0, rows.into_iter().map(|it| it.key).collect());
        if !known.is_subset(&self.0) && !self.0.is_subset(&known) {
            return Ok(None);
        }
        let mut events = of(session, side).await?;
        if let Some(probe) = unmatched(side.mapping) {
            for mut row in values(session, side, &probe, Values::Raw).await? {
                if let Ok(serde_json::Value::String(alias)) = &row.value {
                    row.value = Err(format!("the join `{alias}` finds no row"));
                    events.entry(row.key.clone()).or_insert(row);
                }
            }
        }
        Ok(Some(events.into_values().filter(|it| !known.contains(&it.key)).collect()))
    }
}

fn every_row(mapping: &Mapping) -> Mapping {
    let mut all = mapping.clone();
    all.query.relations.truncate(1);
    all.query.relations[0].conditions.clear();
    all.query.value = Value::Record { present: None, fields: Vec::new() };
    all
}
