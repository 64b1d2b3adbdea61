//! SQLite keeps each statement as it was written.

use super::outbox::Outboxes;
use super::{Object, ended, order_views};
use crate::scratch::{Refusal, Session};

/// A virtual table makes its shadow tables itself.
const OBJECTS: &str = "SELECT type, name, tbl_name, sql FROM sqlite_master \
    WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' \
      AND tbl_name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') \
    ORDER BY CASE type WHEN 'view' THEN 1 WHEN 'trigger' THEN 2 ELSE 0 END, lower(tbl_name), type DESC, name";

pub async fn objects(session: &mut Session) -> Result<Vec<Object>, Refusal> {
    let rows = session.rows(OBJECTS).await?;
    let rows = Vec::from_iter(rows.iter().map(|row| [0, 1, 2, 3].map(|it| row[it].string())));
    let marked = rows.iter().filter(|[.., sql]| sql.contains("claim_uri"));
    let outboxes = Outboxes::among(marked.map(|[_, name, ..]| name.clone()));
    let (mut objects, mut views) = (Vec::new(), Vec::new());
    for [kind, name, table, sql] in rows {
        if outboxes.own(&table) || kind == "trigger" && outboxes.own_trigger(&name, &table) {
            continue;
        }
        views.extend((kind == "view").then_some((objects.len(), name)));
        objects.push(Object { is_table: kind == "table", ..Object::new(ended(&sql, ";")) });
    }
    order_views(&mut objects, &views);
    Ok(objects)
}
