//! The event that each key has now, by one mapping. On an append-only stream that key is the table's, so no row hides another.

mod inserts;

pub use inserts::Inserts;

use crate::scratch::{Refusal, Session};
use eventpact_model::plan::Mapping;
use eventpact_outbox::drain::preview::Previewed;
use eventpact_project::Side;
use eventpact_sql::preview::{Preview, Values, preview};
use std::collections::BTreeMap;

pub type Events = BTreeMap<String, Previewed>;

pub async fn of(session: &mut Session, side: Side<'_>) -> Result<Events, Refusal> {
    let mut events = Events::new();
    for mut event in values(session, side, side.mapping, Values::Checked).await? {
        if events.contains_key(&event.key) {
            event.value = Err("several rows have this key".into());
        }
        events.insert(event.key.clone(), event);
    }
    Ok(events)
}

/// By `mapping`, which reads the tables of the side's own.
pub async fn values(
    session: &mut Session,
    side: Side<'_>,
    mapping: &Mapping,
    values: Values,
) -> Result<Vec<Previewed>, Refusal> {
    let tables = side.project.database.as_ref();
    let query =
        tables.and_then(|tables| preview(&side.project.model, tables, side.entry, mapping, values));
    let script = match query.ok_or_else(|| Refusal::new("the project has no tables"))? {
        Preview::Plan(plan) => return session.preview(&plan, values == Values::Checked).await,
        Preview::Script(script) => script,
    };
    let rows = session.rows(script).await?.into_iter();
    let previewed = rows.map(|row| Previewed {
        key: row[0].string(),
        source: serde_json::from_str(&row[1].string()).unwrap_or_default(),
        value: match row[3].text() {
            Some(violation) => Err(violation),
            None => serde_json::from_str(&row[2].string()).map_err(|error| error.to_string()),
        },
    });
    Ok(previewed.collect())
}
