//! Computes the states of inserted rows from their images, and from the joined tables as they are now.

use super::super::event::state::{Fetched, Mapper};
use super::super::installed::Contract;
use super::super::session::{Cell, Engine, Row, Session, blob};
use super::super::violation::{Checked, Violation};
use super::super::{Result, marks};
use super::{Insert, Stream};
use crate::database::{Parameter, Statement};
use eventpact_wire::plan::inserts::{Kept, NUMBER, TABLE};
use serde_json::Value;
use std::collections::HashMap;

/// The bytes of images that several rows may take in one statement, and of the rows that it returns.
const STATEMENT_BYTES: usize = 1 << 19;
const CHUNK_BYTES: usize = 8 << 20;
/// The latter for one row.
const ROW_BYTES: usize = 256 << 20;
/// SQLite binds at most 32,766 values.
const MOST_CELLS: usize = 30_000;

/// `None` if a condition leaves the row out.
pub type State = Checked<Option<Value>>;

/// A row that is in the table.
pub struct Present {
    pub source: String,
    pub image: Option<String>,
}

/// The marks of an image's values, by label.
fn labelled(image: &str) -> HashMap<&str, &str> {
    let (labels, values) = image.split_once(':').unwrap_or_default();
    labels.split(',').zip(values.split(',')).collect()
}

impl Stream<'_> {
    /// `None` if the image lacks a column that the mapping reads.
    pub(super) fn cells(self, image: Option<&str>) -> Option<Row> {
        let values = labelled(image?);
        let cell = |kept: &Kept| marks::cells(values.get(&*kept.label)?, true)?.pop();
        self.inserts.stored.columns.iter().map(cell).collect()
    }

    /// The rows that have these marks, by key.
    pub(super) async fn present(
        self,
        session: &mut Session,
        sources: impl IntoIterator<Item = &String>,
        with_images: bool,
    ) -> Result<HashMap<String, Present>> {
        let (plan, mut found) = (&self.contract.plan, HashMap::new());
        let image = if with_images { &self.inserts.stored.image } else { "NULL" };
        for chunk in Vec::from_iter(sources).chunks(marks::AT_ONCE) {
            let keys = marks::any_of(session.engine, &plan.key_columns(), chunk.iter().copied());
            let sql = format!("SELECT {}, {image} {}{keys}", plan.root.mark, plan.root.rows);
            for row in session.rows(sql).await? {
                let Some((key, source)) = self.row_key(&row[0].string()) else { continue };
                found.insert(key, Present { source, image: row[1].text() });
            }
        }
        Ok(found)
    }

    /// An earlier mapping's image may lack columns. The table has them, if its row still agrees with what was kept.
    pub(super) async fn complete(self, session: &mut Session, inserts: &mut [Insert]) -> Result {
        let lacking = inserts.iter_mut().filter(|it| self.cells(it.image.as_deref()).is_none());
        let lacking = Vec::from_iter(lacking);
        let sources = Vec::from_iter(lacking.iter().map(|it| it.source.clone()));
        let present = self.present(session, &sources, true).await?;
        for insert in lacking {
            let Some(now) = present.get(&insert.key).and_then(|it| it.image.as_ref()) else {
                continue;
            };
            let was = insert.image.as_deref().map(labelled).unwrap_or_default();
            if labelled(now)
                .iter()
                .all(|(label, value)| was.get(label).is_none_or(|it| it == value))
            {
                insert.image = Some(now.clone());
            }
        }
        Ok(())
    }

    /// One for each insert. `largest` is the most bytes that a statement can take to the engine.
    pub(super) async fn states(
        self,
        session: &mut Session,
        largest: usize,
        inserts: &[Insert],
    ) -> Result<Vec<State>> {
        let mut states =
            self.values(session, self.contract, largest, inserts.iter().collect()).await?;
        let Some(probe) = &self.inserts.unmatched else { return Ok(states) };
        let idle = states.iter_mut().zip(inserts).filter(|(state, _)| matches!(state, Ok(None)));
        let (idle, inserts): (Vec<_>, Vec<_>) = idle.unzip();
        for (state, join) in
            idle.into_iter().zip(self.values(session, probe, largest, inserts).await?)
        {
            *state = join.and_then(|join| match join {
                Some(Value::String(alias)) => {
                    Err(Violation::new(format!("the join `{alias}` finds no row")))
                }
                _ => Ok(None),
            });
        }
        Ok(states)
    }

    /// The value of this contract's plan for each insert, in chunks of bounded size.
    async fn values(
        self,
        session: &mut Session,
        contract: &Contract,
        largest: usize,
        inserts: Vec<&Insert>,
    ) -> Result<Vec<State>> {
        let size = |insert: &Insert| insert.image.as_ref().map_or(0, String::len);
        let mut width = marks::AT_ONCE.min(MOST_CELLS / self.inserts.stored.columns.len());
        let mut states = Vec::new();
        while states.len() < inserts.len() {
            let (rest, mut bytes) = (&inserts[states.len()..], 0);
            let fits = |insert: &&&Insert| {
                bytes += size(insert);
                bytes <= STATEMENT_BYTES
            };
            let chunk = &rest[..rest.iter().take(width).take_while(fits).count().max(1)];
            let fault = if size(chunk[0]) > largest {
                "its values take too many bytes for max_allowed_packet".into()
            } else {
                match self.read(session, contract, chunk).await {
                    Ok(Some(read)) => {
                        states.extend(read);
                        continue;
                    }
                    Ok(None) => format!("its rows take more than {} MiB", ROW_BYTES >> 20),
                    Err(error) if error.is_foreign_value() => {
                        "its columns no longer hold its values".into()
                    }
                    Err(error) => return Err(error),
                }
            };
            match chunk.len() {
                1 => states.push(Err(Violation::new(fault))),
                count => width = count.div_ceil(4),
            }
        }
        Ok(states)
    }

    /// One statement fetches all the joined rows, so they are of one moment. `None` if they are too large.
    async fn read(
        self,
        session: &mut Session,
        contract: &Contract,
        inserts: &[&Insert],
    ) -> Result<Option<Vec<State>>> {
        let (engine, stored) = (contract.engine, &self.inserts.stored);
        let (mut states, mut rows, mut reals) = (Vec::new(), Vec::new(), Vec::new());
        for (number, insert) in inserts.iter().enumerate() {
            let row = self.literals(insert, &mut reals);
            rows.extend(row.iter().map(|row| format!("{number}, {row}")));
            states.push(row.map(|_| None));
        }
        if rows.is_empty() {
            return Ok(Some(states));
        }
        // The table's own columns give the values their types and collations.
        let names = stored.columns.iter().map(|it| &*it.column.sql);
        let samples =
            stored.columns.iter().map(|it| if it.compared { &*it.column.sql } else { "NULL" });
        let queries =
            contract.plan.relations.iter().map(|it| format!("{}1 = 1{}", it.rows.0, it.rows.1));
        let sql = format!(
            "WITH `{TABLE}` (`{NUMBER}`, {}) AS (SELECT 0, {} FROM {} WHERE 1 = 0 UNION ALL {})\n{}",
            Vec::from_iter(names).join(", "),
            Vec::from_iter(samples).join(", "),
            stored.table,
            match engine {
                Engine::Mysql => format!("SELECT {}", rows.join(" UNION ALL SELECT ")),
                Engine::Sqlite => format!("VALUES ({})", rows.join("), (")),
            },
            Vec::from_iter(queries).join("\nUNION ALL ")
        );
        let statement = match engine {
            Engine::Mysql => Statement::script(sql),
            Engine::Sqlite => Statement::new(sql, &reals).cached(false),
        };
        let room = if inserts.len() == 1 { ROW_BYTES } else { CHUNK_BYTES };
        let Some(found) = session.fetch(statement, room).await? else { return Ok(None) };
        let fetched = Fetched::new(contract, found);
        for row in fetched.roots() {
            let number: usize = row[0].required()?;
            let reason = contract.reason(inserts[number].reason.as_deref());
            states[number] = Mapper { contract, fetched: &fetched, reason }.state(row);
        }
        Ok(Some(states))
    }

    /// An image's values as SQL. A real is bound, since SQLite may not read its digits back exactly.
    fn literals(self, insert: &Insert, reals: &mut Vec<Parameter>) -> Checked<String> {
        let engine = self.contract.engine;
        let cells = self.cells(insert.image.as_deref()).ok_or_else(|| {
            Violation::new(match insert.image {
                Some(_) => {
                    "the row was changed or deleted before the mapping came to read more of it"
                }
                None => "it holds a value that is too long, or that the server cannot send as text",
            })
        })?;
        let literal = |(kept, cell): (&Kept, &Cell)| match cell {
            Cell::Null => Some("NULL".into()),
            Cell::Real(_) => Some("?".into()),
            _ if engine == Engine::Mysql && !kept.compared => cell.bytes().map(blob),
            _ => marks::compared(engine, &kept.column, cell).map(|(_, literal)| literal),
        };
        let row: Option<Vec<String>> =
            self.inserts.stored.columns.iter().zip(&cells).map(literal).collect();
        let row =
            row.ok_or_else(|| Violation::new("it holds a value that is not of its column's type"))?;
        reals.extend(cells.iter().filter_map(|cell| match cell {
            Cell::Real(number) => Some(Parameter::Real(*number)),
            _ => None,
        }));
        Ok(row.join(", "))
    }
}
