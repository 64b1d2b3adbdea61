//! A database's schema as one SQL file, which the replay reads and an empty database runs.
//!
//! The text depends on the schema alone: not on the order of its making, its rows, its owners or an installed outbox.

mod mysql;
mod outbox;
mod postgres;
mod sqlite;

use crate::scratch::{Command, Refusal, Server, Session};
use crate::script::{Log, Runner};
use crate::{Source, how_to_get_a_server, serve};
use anyhow::{Context, Result, anyhow, ensure};
use eventpact_mapping::ddl::Script;
use eventpact_mapping::ddl::trace::Trace;
use eventpact_model::database::Dialect;
use eventpact_model::database::history::mentions;
use eventpact_model::diagnostic::SourceFile;
use eventpact_model::syntax::MigrateSettings;
use eventpact_outbox::connect::Address;
use eventpact_project::Files;
use eventpact_project::migrate::{Commands, Freshness, SNAPSHOT_HEADER, stale};
use std::collections::BTreeSet;

struct Object {
    /// With its delimiter. `None` if it is left out, and then so is what needs it, unless that is a table.
    sql: Option<String>,
    is_table: bool,
    /// The places of the objects that must come first.
    needs: Vec<usize>,
}

impl Object {
    fn new(sql: String) -> Self {
        Self { sql: Some(sql), is_table: false, needs: Vec::new() }
    }
}

/// A statement that is kept as it was written may end in a comment.
fn ended(sql: &str, delimiter: &str) -> String {
    let sql = sql.trim_end();
    let last = sql.lines().next_back().unwrap_or_default();
    format!("{sql}{}{delimiter}", if last.contains("--") || last.contains('#') { "\n" } else { "" })
}

/// `views` are places and names. A view needs those that it names.
fn order_views(objects: &mut [Object], views: &[(usize, String)]) {
    for (place, _) in views {
        let sql = objects[*place].sql.as_deref().unwrap_or_default().to_lowercase();
        let sql = sql.find("from").map_or("", |from| &sql[from..]);
        let named = views.iter().filter(|(_, name)| mentions(sql, name));
        objects[*place].needs.extend(named.map(|(other, _)| other));
    }
}

/// Appends an object after what it needs. Returns whether it is in the file.
fn write(objects: &[Object], place: usize, kept: &mut [Option<bool>], text: &mut String) -> bool {
    if let Some(is_kept) = kept[place] {
        return is_kept;
    }
    kept[place] = Some(true);
    let (object, mut is_whole) = (&objects[place], true);
    for needed in BTreeSet::from_iter(&object.needs) {
        is_whole &= write(objects, *needed, kept, text);
    }
    let sql = object.sql.as_ref().filter(|_| is_whole || object.is_table);
    text.extend(sql.into_iter().flat_map(|sql| [sql, "\n\n"]));
    *kept[place].insert(sql.is_some())
}

/// `None` if the database has no table.
pub(crate) async fn take(session: &mut Session) -> Result<Option<String>, Refusal> {
    let (preamble, objects) = match session.dialect {
        Dialect::Postgres => (postgres::PREAMBLE, postgres::objects(session).await?),
        Dialect::Mysql | Dialect::Mariadb => (mysql::PREAMBLE, mysql::objects(session).await?),
        Dialect::Sqlite => ("", sqlite::objects(session).await?),
    };
    let (mut text, mut kept) =
        (format!("{SNAPSHOT_HEADER}\n\n{preamble}"), vec![None; objects.len()]);
    for place in 0..objects.len() {
        write(&objects, place, &mut kept, &mut text);
    }
    text.pop();
    // A routine keeps the line ends of the checkout that made it.
    Ok(objects.iter().any(|it| it.is_table).then(|| text.replace("\r\n", "\n")))
}

/// Only reads the database.
pub fn of_database(dialect: Dialect, url: &str) -> Result<String> {
    let address = Address::parse(url, dialect.name())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let connection = address.open().await.context("cannot connect to the database")?;
        let mut session = Session::new(connection, dialect);
        let text = take(&mut session).await.context("cannot read the database's schema")?;
        session.close().await;
        text.context("the database has no tables; run your migrations there first")
    })
}

/// Runs the project's command on an empty scratch database.
pub fn of_migrations(
    dialect: Dialect,
    files: &dyn Files,
    settings: &MigrateSettings,
    source: Source,
) -> Result<String> {
    let command = Command::new(files, settings)?;
    let work = async |server: &mut Server| {
        let mut session = server.migrated(&command).await.map_err(|it| anyhow!("{it:#}"))?;
        let text = take(&mut session).await?;
        text.context("the database has no tables")
    };
    serve(dialect, source, true, work)?
        .map_err(|error| anyhow!("{error:#}\nhelp: {}", how_to_get_a_server(dialect)))?
}

/// Whether the branch's snapshot is what its command makes of an empty database.
pub(crate) async fn verify(
    server: &mut Server,
    commands: &Commands<'_>,
    command: &Command,
) -> Freshness {
    let mut session = match server.migrated(command).await {
        Ok(session) => session,
        Err(failure) => {
            return Freshness::Unknown { why: failure.to_string(), help: failure.help.into() };
        }
    };
    let fresh = match take(&mut session).await {
        Ok(text) => text.unwrap_or_default(),
        Err(refusal) => {
            let why = format!("the scratch database failed: {refusal}");
            return Freshness::Unknown { why, help: "run it again, or on another server".into() };
        }
    };
    session.close().await;
    let committed = commands.branch.snapshot;
    let Some(error) = stale(&committed.file, &fresh) else { return Freshness::Current };
    // Another version of the server prints the same schema in other words. This one prints both alike.
    let fresh = Script::sql(SourceFile::new("", fresh), commands.dialect);
    let mut printed = Vec::new();
    for script in [committed, &fresh] {
        printed.push(reloaded(server, commands.dialect, script).await.ok());
    }
    match printed[0].is_some() && printed[0] == printed[1] {
        true => Freshness::Current,
        false => Freshness::Stale(error.into()),
    }
}

/// The snapshot of a database that has run a script.
async fn reloaded(server: &mut Server, dialect: Dialect, script: &Script) -> Result<String> {
    let trace = Trace::new(dialect, std::slice::from_ref(script), &[], None);
    let (mut session, mut log, none) = (server.fresh().await?, Log::default(), BTreeSet::new());
    let runner = Runner::new(&trace, &none, trace.applied, "eventpact");
    runner.run(&mut session, 0..trace.applied, &mut log).await.map_err(|it| it.refusal)?;
    ensure!(log.left_out.is_empty(), "a statement fails");
    let text = take(&mut session).await?;
    session.close().await;
    text.context("the script makes no table")
}
