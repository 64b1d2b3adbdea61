//! Runs a change on a scratch database, to see whether consumers would read the same data.
//!
//! `rows` makes up rows for the base's tables, `script` runs the migrations, and `events` reads both mappings.
//! `trial` compares them, and `examples` does the same for rows that the user wrote. `scratch` provides the database,
//! and is the only place where the branch's code runs. `snapshot` writes a database's schema as DDL.
//!
//! No compatibility promise covers this crate: use the command line.

mod events;
pub mod examples;
mod rows;
mod scratch;
mod script;
pub mod snapshot;
mod trial;

pub use scratch::Source;

use anyhow::{Context, Result, anyhow};
use eventpact_check::mapping::Outcome;
use eventpact_mapping::ddl::trace::Trace;
use eventpact_model::database::{Dialect, TableName};
use eventpact_project::migrate::{Commands, Freshness};
use eventpact_project::{Project, Rehearsal};
use scratch::{Command, Server};
use std::collections::BTreeSet;

/// Answers each question. It fails only if the program is told to stop.
pub fn rehearse(rehearsal: &Rehearsal, source: Source) -> Result<Vec<Outcome>> {
    let asked = rehearsal.questions.first().map(|it| it.new.mapping.query.root().table.dialect);
    let commands = rehearsal.commands;
    let Some(dialect) = asked.or(commands.map(|it| it.dialect)) else { return Ok(Vec::new()) };
    let answers = serve(dialect, source, commands.is_some(), async |server| {
        let mut both = None;
        if let Some(commands) = commands {
            both = prepare(server, commands, asked.is_some()).await?;
        }
        let mut answers = Vec::new();
        for question in &rehearsal.questions {
            answers.push(match both.as_ref().zip(commands) {
                Some(([base, branch], commands)) => {
                    trial::commands::answer(server, (rehearsal, commands), [base, branch], question)
                        .await
                }
                None => trial::answer(server, rehearsal, question).await,
            });
        }
        Ok(answers)
    })?;
    let (why, help) = match answers {
        Ok(Ok(answers)) => return Ok(answers),
        Ok(Err(obstacle)) => obstacle,
        Err(error) => (format!("{error:#}"), how_to_get_a_server(dialect)),
    };
    if let Some(commands) = commands {
        commands
            .freshness
            .get_or_init(|| Freshness::Unknown { why: why.clone(), help: help.clone() });
    }
    Ok(vec![Outcome::not_rehearsed(why, help); rehearsal.questions.len()])
}

/// Settles whether the snapshot is current. Returns the base's command and the branch's, if the base has one and there
/// is a question; or why nothing can be rehearsed, and the remedy.
async fn prepare(
    server: &mut Server,
    commands: &Commands<'_>,
    is_asked: bool,
) -> Result<Option<[Command; 2]>, (String, String)> {
    let open = |it: eventpact_project::migrate::Migrator| {
        Command::new(it.files, it.settings).map_err(|error| {
            (
                format!("{error:#}"),
                "give `migrate.folder` a folder that the base has too".to_owned(),
            )
        })
    };
    let branch = open(commands.branch)?;
    let freshness = snapshot::verify(server, commands, &branch).await;
    match commands.freshness.get_or_init(|| freshness).clone() {
        Freshness::Current => {}
        Freshness::Stale(error) => return Err((error.message, error.help.unwrap_or_default())),
        Freshness::Unknown { why, help } => return Err((why, help)),
    }
    let base = commands.base.filter(|_| is_asked).map(open).transpose()?;
    Ok(base.map(|base| [base.beside(&branch), branch]))
}

pub fn how_to_get_a_server(dialect: Dialect) -> String {
    let (product, scheme) = match dialect {
        Dialect::Mysql => ("MySQL", "mysql"),
        Dialect::Mariadb => ("MariaDB", "mysql"),
        Dialect::Postgres | Dialect::Sqlite => ("PostgreSQL", "postgres"),
    };
    format!(
        "name a server on which databases may be created, with `--scratch {scheme}://user:password@host` or \
         EVENTPACT_SCRATCH_URL; or install {product}'s server on this machine"
    )
}

/// Makes up rows for all of a project's tables, and returns how many each holds, or why it took none.
pub fn fill(project: &Project, source: Source) -> Result<Vec<(TableName, Result<u64, String>)>> {
    let tables = project.database.as_ref().context("the project has no tables")?;
    let trace = Trace::new(tables.dialect, &project.scripts, &[], None);
    with_server(tables.dialect, source, async |server| {
        let (mut session, none) = (server.fresh().await?, BTreeSet::new());
        let runner =
            script::Runner::new(&trace, &none, trace.applied, project.model.settings.outbox());
        runner
            .run(&mut session, 0..trace.applied, &mut Default::default())
            .await
            .map_err(|it| it.refusal)?;
        let schema = rows::Schema::read(&mut session).await?;
        let wishes = rows::Wishes::for_every_table(&schema);
        let loaded = rows::load(&mut session, schema, wishes, &Default::default()).await?;
        let mut counts = Vec::new();
        for table in tables.tables.iter().map(|table| table.id()) {
            let count =
                session.rows(format!("SELECT count(*) FROM {}", session.table(&table))).await;
            let refusal = loaded.schema.table(&table).and_then(|index| loaded.refusals.get(&index));
            counts.push((
                table,
                count.map_err(|it| it.message).and_then(|rows| {
                    rows[0][0]
                        .number()
                        .filter(|count| *count > 0)
                        .ok_or_else(|| refusal.cloned().unwrap_or_default())
                }),
            ));
        }
        Ok(counts)
    })??
}

/// As [`serve`], where no command runs.
fn with_server<T>(
    dialect: Dialect,
    source: Source,
    work: impl AsyncFnOnce(&mut Server) -> T,
) -> Result<Result<T>> {
    serve(dialect, source, false, work)
}

/// The inner error says why there is no server. The outer one is a signal, after which the server is still tidied up.
fn serve<T>(
    dialect: Dialect,
    source: Source,
    runs_commands: bool,
    work: impl AsyncFnOnce(&mut Server) -> T,
) -> Result<Result<T>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let mut server = None;
        let work = async {
            let opened = server.insert(Server::open(dialect, source, runs_commands).await?);
            Ok(work(opened).await)
        };
        let outcome = tokio::select! {
            biased;
            stopped = stop() => Err(stopped.err().unwrap_or_else(|| anyhow!("stopped by a signal"))),
            outcome = work => Ok(outcome),
        };
        if let Some(server) = server {
            server.close().await;
        }
        outcome
    });
    runtime.shutdown_background();
    outcome
}

async fn stop() -> Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    Ok(tokio::signal::ctrl_c().await?)
}
