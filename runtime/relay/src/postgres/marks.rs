//! From changed rows to marks. The database says which columns each contract needs, and builds the marks from their values.

use super::pgoutput::{Change, Relation, Value};
use eventpact_outbox::database::{Connection, Database, Statement};
use eventpact_outbox::operations::{Fault, Result};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::time::Duration;

/// Changes that are yet to be queued.
#[derive(Default)]
pub struct Changes {
    transactions: Vec<u32>,
    /// By the id of their table.
    rows: BTreeMap<u32, Vec<(Rc<Relation>, Change)>>,
    truncated: BTreeSet<u32>,
    pub weight: usize,
}

/// What one contract needs of one table.
struct Need {
    /// The columns whose values make a mark.
    placed: Vec<String>,
    reads: Vec<String>,
}

/// The texts of the columns that make a mark.
type Place<'a> = Vec<Option<&'a str>>;

impl Changes {
    pub fn add(&mut self, transaction: u32, relation: Rc<Relation>, change: Change) {
        self.note(transaction);
        self.weight += 100 + change.weight();
        self.rows.entry(relation.id).or_default().push((relation, change));
    }

    pub fn truncate(&mut self, transaction: u32, tables: Vec<u32>) {
        self.note(transaction);
        self.truncated.extend(tables);
    }

    fn note(&mut self, transaction: u32) {
        if self.transactions.last() != Some(&transaction) {
            self.transactions.push(transaction);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.transactions.is_empty()
    }

    pub fn len(&self) -> usize {
        self.rows.values().map(Vec::len).sum()
    }

    /// The log shows a commit before queries do, and long before while it waits for a synchronous standby. A drain that
    /// took its marks meanwhile would read the old rows, and leave the keys stale for good.
    pub async fn await_visible(&self, database: &Database) -> Result {
        let mut pause = Duration::from_millis(1);
        while !self.is_empty() {
            let snapshot =
                database.row("SELECT pg_current_snapshot()::text", &[]).await?[0].string();
            let unread = || Fault::refused("the server's snapshot cannot be read");
            if all_ended(&snapshot, &self.transactions).ok_or_else(unread)? {
                break;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(200));
        }
        Ok(())
    }

    /// They must be visible. Then any install that this does not see has recorded a sweep which covers them.
    pub async fn queue(&self, database: &Database, connection: &mut Connection) -> Result {
        if self.is_empty() {
            return Ok(());
        }
        let tables = Vec::from_iter(self.rows.keys().chain(&self.truncated).map(u32::to_string));
        let sql = format!(
            "SELECT t.contract, t.source, t.relid::text, t.placed::text, t.reads::text
             FROM @schema@.logged_tables() t WHERE t.relid = ANY ('{{{}}}')",
            tables.join(",")
        );
        for row in connection.rows(database.spelled(&sql, 0)).await? {
            let (contract, source, table) = (row[0].string(), row[1].string(), row[2].required()?);
            let need = Need {
                placed: serde_json::from_str(&row[3].string())?,
                reads: serde_json::from_str(&row[4].string())?,
            };
            let mut places = HashSet::new();
            let mut rows = self.rows.get(&table).into_iter().flatten();
            let is_complete = rows
                .all(|(relation, change)| need.collect(relation, change, &mut places).is_some());
            let mut call = async |routine: &str, arguments: &[&str]| {
                let parameters = Vec::from_iter(arguments.iter().map(|it| (*it).into()));
                let sql = database.spelled(&format!("SELECT FROM @schema@.{routine}"), 0);
                connection.execute(Statement::new(sql, &parameters)).await
            };
            if self.truncated.contains(&table) {
                call("sweep_logged($1, 'a TRUNCATE')", &[&contract]).await?;
            } else if !is_complete {
                call("sweep_logged($1, 'a change to its tables')", &[&contract]).await?;
            }
            if !places.is_empty() {
                let places = serde_json::to_string(&places)?;
                call("queue_logged($1, $2, $3::jsonb)", &[&contract, &source, &places]).await?;
            }
        }
        Ok(())
    }
}

impl Need {
    /// Adds where the row was and is. `None` if the log does not say, as after a rename or under too narrow an identity.
    fn collect<'a>(
        &self,
        relation: &Relation,
        change: &'a Change,
        places: &mut HashSet<Place<'a>>,
    ) -> Option<()> {
        let (old, new) = match change {
            Change::Insert(new) => (None, Some(new)),
            Change::Delete(old) => (Some(old), None),
            Change::Update(Some(old), new) if self.is_untouched(relation, old, new) => {
                return Some(());
            }
            Change::Update(old, new) => (old.as_ref(), Some(new)),
        };
        let columns: Vec<usize> =
            self.placed.iter().map(|name| relation.place(name)).collect::<Option<_>>()?;
        if !matches!(change, Change::Insert(_))
            && !columns.iter().all(|at| relation.columns[*at].identifies)
        {
            return None;
        }
        for row in [old, new].into_iter().flatten() {
            let text = |at: &usize| match (row.get(*at)?, old.and_then(|old| old.get(*at))) {
                (Value::Null, _) => Some(None),
                (Value::Given(bytes), _) | (Value::Unchanged, Some(Value::Given(bytes))) => {
                    str::from_utf8(bytes).ok().map(Some)
                }
                (Value::Unchanged, _) => None,
            };
            places.insert(columns.iter().map(text).collect::<Option<_>>()?);
        }
        Some(())
    }

    /// Whether an update has left every column that the contract reads as it was.
    fn is_untouched(&self, relation: &Relation, old: &[Value], new: &[Value]) -> bool {
        self.reads.iter().all(|name| {
            relation.place(name).is_some_and(|at| {
                new.get(at) == Some(&Value::Unchanged)
                    || relation.columns[at].identifies && new.get(at) == old.get(at)
            })
        })
    }
}

/// What `pg_visible_in_snapshot` says, for the log's ids of 32 bits. None is two billion away from the snapshot's.
fn all_ended(snapshot: &str, transactions: &[u32]) -> Option<bool> {
    let low_bits = |id: &str| id.parse::<u64>().ok().map(|id| id as u32);
    let (next, running) = snapshot.split_once(':')?.1.split_once(':')?;
    let (next, running) =
        (low_bits(next)?, running.split_terminator(',').map(low_bits).collect::<Option<Vec<_>>>()?);
    Some(transactions.iter().all(|id| (id.wrapping_sub(next) as i32) < 0 && !running.contains(id)))
}

#[cfg(test)]
mod tests {
    use super::super::pgoutput::Column;
    use super::*;

    #[test]
    fn a_transaction_is_judged_across_a_wraparound() {
        let snapshot = format!(
            "{}:{}:{},{}",
            (1u64 << 32) - 9,
            (1u64 << 32) + 10,
            (1u64 << 32) - 9,
            (1u64 << 32) + 4
        );
        let ended = [u32::MAX - 20, u32::MAX - 8, u32::MAX, 3, 4, 9, 10, 500]
            .map(|id| all_ended(&snapshot, &[id]).unwrap());
        assert_eq!(ended, [true, false, true, true, false, true, false, false]);
        assert_eq!(all_ended("7:7:", &[6]), Some(true));
    }

    /// The places of a change to `line (id, parent, amount, note)`, for a contract that does not read the note.
    fn places(identity: usize, change: &Change) -> Option<Vec<String>> {
        let column =
            |(at, name): (usize, &str)| Column { name: name.into(), identifies: at < identity };
        let columns =
            ["id", "parent", "amount", "note"].into_iter().enumerate().map(column).collect();
        let need =
            Need { placed: vec!["parent".into()], reads: vec!["parent".into(), "amount".into()] };
        let mut places = HashSet::new();
        need.collect(&Relation { id: 1, name: "line".into(), columns }, change, &mut places)?;
        Some(Vec::from_iter(BTreeSet::from_iter(
            places.iter().map(|it| it[0].unwrap_or("null").into()),
        )))
    }

    fn row(values: &'static str) -> Vec<Value> {
        let value = |text: &'static str| match text {
            "-" => Value::Null,
            "=" => Value::Unchanged,
            _ => Value::Given(text.into()),
        };
        values.split(' ').map(value).collect()
    }

    #[test]
    fn a_row_is_placed_before_and_after_or_not_at_all() {
        let update = |old: Option<&'static str>, new| Change::Update(old.map(row), row(new));
        assert_eq!(places(4, &update(Some("1 a 5 x"), "1 b 5 x")).unwrap(), ["a", "b"]);
        assert_eq!(places(4, &update(Some("1 a 5 x"), "1 = 6 x")).unwrap(), ["a"]);
        assert_eq!(places(4, &update(Some("1 a 5 x"), "1 a 5 y")).unwrap(), [""; 0]);
        assert_eq!(places(2, &update(None, "1 a 5 y")).unwrap(), ["a"]);
        // Outside the identity, an old null says nothing.
        assert_eq!(places(2, &update(Some("1 a - -"), "2 a - x")).unwrap(), ["a"]);
        assert_eq!(places(1, &Change::Insert(row("1 - 5 x"))).unwrap(), ["null"]);
        assert_eq!(places(1, &update(None, "1 b 5 x")), None);
        assert_eq!(places(1, &Change::Delete(row("1 - - -"))), None);
    }
}
