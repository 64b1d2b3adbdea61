//! Builds the event that each row would give now, and writes none.
//!
//! It calls the routines that a drain uses, which only the outbox's owner may. No routine hands values to other roles.

use crate::database::{Access, Connection, Database, Parameter, Row, Statement};
use crate::drain::current::{BATCH, Current, EachCurrent};
use crate::drain::{Error, Result};
use std::ops::ControlFlow;

/// The routines take these from their caller, so they are copied from one that sets them.
const SETTINGS: &str = "SELECT set_config(split_part(setting, '=', 1), substr(setting, strpos(setting, '=') + 1), true)
    FROM pg_proc p, unnest(p.proconfig) setting WHERE p.oid = '@schema@.verify'::regproc";

/// This locks the tables, and fails if the routines cannot run at all.
const LOCK: &str = "SELECT c.prefix, @schema@.require_link(c.contract), cardinality(@schema@.build_events(c, '{}'))
    FROM @schema@.mapped($1) c";

/// With an `op`, every key counts as new.
const EVENTS: &str = r#"SELECT e.payload, (SELECT string_agg(encode(body, 'hex'), ' ') FROM unnest(e.claims) body)
    FROM @schema@.contracts c, unnest(@schema@.build_events(
      jsonb_populate_record(c, '{"value_id": 0, "key_id": 0}'),
      ARRAY(SELECT @schema@.new_mark(c.contract, 0, 0, k, 0) FROM json_array_elements_text($2::json) k),
      jsonb_populate_record(NULL::@schema@.event, '{"op": "INSERT"}')
    )) e WHERE c.contract = $1"#;

struct Walk<'a> {
    database: &'a Database,
    connection: Connection,
}

pub async fn walk(database: &Database, names: &[&str], each: EachCurrent<'_>) -> Result {
    let mut walk = Walk { database, connection: database.begin(Access::Snapshot).await? };
    let outcome = walk.contracts(names, each).await;
    walk.connection.finish(outcome).await
}

impl Walk<'_> {
    async fn contracts(&mut self, names: &[&str], each: EachCurrent<'_>) -> Result {
        self.texts(SETTINGS, &[]).await?;
        // All at once, since a table that is rewritten later would look empty to this snapshot.
        let mut prefixes = Vec::new();
        for name in names {
            prefixes.push(self.texts(LOCK, &[(*name).into()]).await?.concat());
        }
        self.connection.rows("SAVEPOINT locked").await?;
        for (place, (name, prefix)) in names.iter().zip(prefixes).enumerate() {
            let sql = format!("SELECT * FROM @schema@.{prefix}_keys($1, $2::integer)");
            let mut after = None::<String>;
            loop {
                let mut keys = self.texts(&sql, &[after.as_deref().into(), BATCH.into()]).await?;
                after = keys.get(BATCH as usize - 1).cloned();
                // Rows that the mapping leaves out may share a key.
                keys.sort_unstable();
                keys.dedup();
                self.events(place, name, &keys, each).await?;
                if after.is_none() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// One bad row fails a whole call, so such a call is halved until that row is alone.
    async fn events(
        &mut self,
        place: usize,
        name: &str,
        keys: &[String],
        each: EachCurrent<'_>,
    ) -> Result {
        let mut pending = vec![keys];
        while let Some(keys) = pending.pop() {
            let (listed, mut taken) = (serde_json::Value::from(keys).to_string(), Ok(()));
            let mut take = |row: Row| {
                taken = each(place, Some(current(row)));
                if taken.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            let parameters = [name.into(), listed.as_str().into()];
            let statement = Statement::new(self.database.spelled(EVENTS, 0), &parameters);
            match self.connection.run(statement, &mut take).await.map_err(Error::from) {
                Ok(_) => {}
                // Its message may quote a value.
                Err(error) if error.is_violation() => {
                    self.connection.rows("ROLLBACK TO locked").await?;
                    match keys.len() {
                        0 | 1 => taken = each(place, None),
                        count => pending.extend(keys.chunks(count.div_ceil(2))),
                    }
                }
                Err(error) => return Err(error),
            }
            taken.map_err(Error::refused)?;
        }
        Ok(())
    }

    /// The first cell of each row.
    async fn texts(&mut self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        let mut keep = |row: Row| {
            texts.push(row[0].string());
            ControlFlow::Continue(())
        };
        let statement = Statement::new(self.database.spelled(sql, 0), parameters);
        self.connection.run(statement, &mut keep).await?;
        Ok(texts)
    }
}

fn current(mut row: Row) -> Current {
    let bodies = row[1].text();
    let bodies = bodies.iter().flat_map(|all| all.split(' ')).flat_map(hex::decode).collect();
    Current { payload: row.swap_remove(0).into_bytes().unwrap_or_default(), bodies }
}
