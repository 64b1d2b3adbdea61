//! PostgreSQL prints most definitions itself, and `pg_depend` gives their order.

use super::Object;
use crate::scratch::{Refusal, Session};
use std::collections::HashMap;

pub const PREAMBLE: &str = "SET check_function_bodies = false;\n\n";

/// These settings decide how names and constants are printed. Compiling the query would take longer than running it.
const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL search_path = ''; SET LOCAL jit = off; \
    SET LOCAL quote_all_identifiers = off; SET LOCAL standard_conforming_strings = on; SET LOCAL TimeZone = 'UTC'; \
    SET LOCAL DateStyle = 'ISO, MDY'; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3; \
    SET LOCAL bytea_output = hex; SET LOCAL lc_monetary = 'C'";

/// An object, another, and whether the first is a part of that one. A sequence comes before the table that owns it.
const DEPENDENCIES: &str = "SELECT classid::regclass || ' ' || objid, refclassid::regclass || ' ' || refobjid, \
      deptype IN ('i', 'e') OR deptype = 'a' AND classid = 'pg_attrdef'::regclass \
    FROM pg_depend WHERE objid >= 16384 AND refobjid >= 16384 AND deptype IN ('n', 'a', 'i', 'e') \
      AND NOT (deptype = 'a' AND classid = 'pg_class'::regclass AND objid IN (SELECT seqrelid FROM pg_sequence))";

pub async fn objects(session: &mut Session) -> Result<Vec<Object>, Refusal> {
    session.execute(BEGIN).await?;
    let rows = session.rows(include_str!("postgres.sql")).await?;
    let dependencies = session.rows(DEPENDENCIES).await?;
    session.execute("COMMIT").await?;

    let places: HashMap<_, _> = rows.iter().map(|row| row[0].string()).zip(0..).collect();
    let parts = dependencies.iter().filter(|row| row[2].string() == "1");
    let wholes: HashMap<_, _> = parts.map(|row| (row[0].string(), row[1].string())).collect();
    // An array is a part of its element's type, and that may be a part of a table.
    let place = |key: String| {
        let keys = std::iter::successors(Some(&key), |key| wholes.get(*key));
        keys.take(8).find_map(|key| places.get(key).copied())
    };
    let mut objects = Vec::from_iter(rows.iter().map(|row| Object {
        sql: row[2].text().map(|sql| sql + ";"),
        is_table: row[1].string() == "1",
        needs: Vec::new(),
    }));
    for row in &dependencies {
        if let Some((own, needed)) = place(row[0].string()).zip(place(row[1].string())) {
            let own: &mut Object = &mut objects[own];
            own.needs.push(needed);
        }
    }
    Ok(objects)
}
