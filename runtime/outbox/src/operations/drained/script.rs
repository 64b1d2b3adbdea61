//! Runs `install.sql` or `uninstall.sql` on MySQL or MariaDB, without keeping live writes waiting.

use crate::database::{Access, Cell, Connection, Database, Statement};
use crate::drain::{Error, Result};
use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, Instant};

/// How long one statement is tried.
const PATIENCE: Duration = Duration::from_secs(600);
/// MySQL waits at least a second for a table, and writers queue behind it. This leaves them over 90% of the time.
const PAUSE: Duration = Duration::from_secs(12);

/// Statements go one at a time, so the server does no more than one after this client has gone. A trigger goes without
/// its semicolon: MySQL would store that, and then its dumps cannot be restored.
pub async fn run(database: &Database, script: &str) -> Result {
    // A script that fails leaves its lock and its settings in the session.
    let mut connection = database.begin(Access::Disposable).await?;
    let run = async {
        let statements = Vec::from_iter(statements(script).into_iter().map(|range| &script[range]));
        // They are read at the first trigger, when the script holds the lock that keeps other installs out.
        let mut present = None;
        for sql in &statements {
            if let Some(change) = Change::of(sql) {
                if present.is_none() {
                    present = Some(Present::read(&mut connection, &statements).await?);
                }
                if !present.as_mut().is_some_and(|present| present.needs(change)) {
                    continue;
                }
            }
            if has_procedure(&mut connection, sql).await? {
                continue;
            }
            match ["CREATE ", "DROP ", "EXECUTE "].iter().any(|word| sql.starts_with(word)) {
                true => alter(&mut connection, sql).await?,
                false => execute(&mut connection, sql).await?,
            }
        }
        Ok(())
    };
    let result = run.await.map_err(Error::of_script);
    connection.finish(result).await
}

async fn execute(connection: &mut Connection, sql: &str) -> Result {
    connection.execute(Statement::script(sql)).await?;
    Ok(())
}

async fn texts(connection: &mut Connection, sql: String) -> Result<Vec<Vec<String>>> {
    Ok(connection
        .rows(sql)
        .await?
        .iter()
        .map(|row| row.iter().map(Cell::string).collect())
        .collect())
}

/// Whether the statement makes a procedure that exists. MySQL would wait for every open transaction that has called it.
async fn has_procedure(connection: &mut Connection, sql: &str) -> Result<bool> {
    let head = sql.split('(').next().filter(|head| head.starts_with("CREATE "));
    let Some((_, name)) = head.and_then(|head| head.split_once(" PROCEDURE IF NOT EXISTS ")) else {
        return Ok(false);
    };
    let sql = format!(
        "SELECT 1 FROM information_schema.routines WHERE routine_schema = database() AND routine_name = '{name}'"
    );
    Ok(!texts(connection, sql).await?.is_empty())
}

/// Writers queue behind a statement that waits for their table. If one of them holds a row that the table's present
/// user wants, that is even a deadlock which the server cannot see. So this steps back after a second.
async fn alter(connection: &mut Connection, sql: &str) -> Result {
    let started = Instant::now();
    execute(connection, "SET @eventpact_long = @@lock_wait_timeout, lock_wait_timeout = 1").await?;
    while let Err(error) = execute(connection, sql).await {
        if !error.is_lock_conflict() {
            return Err(error);
        }
        if started.elapsed() > PATIENCE {
            return Err(Error::refused(
                "a table stayed in use for ten minutes, so the script is unfinished: \
                 end the long transaction, and run this again",
            ));
        }
        tokio::time::sleep(PAUSE).await;
    }
    execute(connection, "SET lock_wait_timeout = @eventpact_long").await
}

/// A statement about the trigger with this name.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Change<'a> {
    /// With its definition.
    Create(&'a str, &'a str),
    CreateIfAbsent(&'a str),
    Drop(&'a str),
}

impl<'a> Change<'a> {
    fn of(sql: &'a str) -> Option<Self> {
        if let Some(rest) = sql.strip_prefix("CREATE TRIGGER IF NOT EXISTS ") {
            return Some(Self::CreateIfAbsent(rest.split_once(' ')?.0));
        }
        match sql.strip_prefix("CREATE TRIGGER ") {
            Some(rest) => rest.split_once(' ').map(|(name, rest)| Self::Create(name, rest)),
            None => sql.strip_prefix("DROP TRIGGER IF EXISTS ").map(Self::Drop),
        }
    }
}

/// The triggers in the database. Any statement about one locks its table, even if it then does nothing.
struct Present {
    names: HashSet<String>,
    /// Those that the script would make again as they are.
    current: HashSet<String>,
}

impl Present {
    async fn read(connection: &mut Connection, statements: &[&str]) -> Result<Self> {
        // A trigger with another definer, or with a stored semicolon, is replaced too.
        let sql = "SELECT trigger_name, event_object_table, substring_index(action_statement, ':', 1), \
            CAST(definer AS BINARY) = CAST(current_user() AS BINARY) AND action_statement LIKE '%END' \
            FROM information_schema.triggers WHERE event_object_schema = database()";
        let rows = texts(connection, sql.into()).await?;
        let wanted = Vec::from_iter(statements.iter().filter_map(|sql| Change::of(sql)));
        // A label is a digest of the definition, but stays with a trigger whose table is renamed.
        let is_current = |row: &&Vec<String>| {
            let head = format!(" ON `{}` FOR EACH ROW {}:", row[1].replace('`', "``"), row[2]);
            let makes = |it: &Change| matches!(it, Change::Create(name, sql) if *name == row[0] && sql.contains(&head));
            row[3] == "1" && wanted.iter().any(makes)
        };
        Ok(Self {
            names: rows.iter().map(|row| row[0].clone()).collect(),
            current: rows.iter().filter(is_current).map(|row| row[0].clone()).collect(),
        })
    }

    /// Whether the statement must run. If so, it is taken as done.
    fn needs(&mut self, change: Change) -> bool {
        match change {
            Change::Create(name, _) | Change::Drop(name) if self.current.contains(name) => false,
            Change::CreateIfAbsent(twin)
                if twin.strip_suffix("_2").is_some_and(|name| self.current.contains(name)) =>
            {
                false
            }
            Change::Create(name, _) | Change::CreateIfAbsent(name) => {
                self.names.insert(name.into())
            }
            Change::Drop(name) => self.names.remove(name),
        }
    }
}

/// Where each statement lies. Our scripts escape a quote only by doubling it, and end every statement.
fn statements(script: &str) -> Vec<Range<usize>> {
    let (mut found, mut start, mut closer) = (Vec::new(), None, None);
    for (at, c) in script.char_indices() {
        match c {
            _ if closer.is_some() => closer = closer.filter(|closer| *closer != c),
            '-' if script[at..].starts_with("--") => closer = Some('\n'),
            ';' => found.extend(start.take().map(|start| start..at)),
            _ if c.is_whitespace() => {}
            _ => {
                start.get_or_insert(at);
                closer = Some(c).filter(|c| "'\"`".contains(*c));
            }
        }
    }
    found
}

#[test]
fn only_a_real_statement_changes_a_trigger() {
    let probes = "DO `a;\nDROP TRIGGER IF EXISTS b;\n`; -- it's so;\nDO ';\nCREATE TRIGGER x ''`'";
    let script = format!(
        "-- A;\n{probes};\n--\nDROP TRIGGER IF EXISTS c;\nCREATE TRIGGER d `;\n`;\nDO 1;\n"
    );
    let changes = statements(&script).into_iter().map(|range| Change::of(&script[range]));
    assert_eq!(
        Vec::from_iter(changes),
        [None, None, Some(Change::Drop("c")), Some(Change::Create("d", "`;\n`")), None]
    );
}
