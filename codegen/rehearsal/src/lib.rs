//! Runs a change on a scratch database, to see whether consumers would read the same data.
//!
//! `rows` makes up rows for the base's tables, `script` runs the migrations, and `events` reads both mappings.
//! `trial` compares them, and `examples` does the same for rows that the user wrote. `scratch` provides the database,
//! and is the only place where the branch's code runs.
//!
//! No compatibility promise covers this crate: use the command line.

mod events;
pub mod examples;
mod rows;
mod scratch;
mod script;
mod trial;

pub use scratch::Source;

use anyhow::{Context, Result, anyhow};
use eventpact_check::mapping::Outcome;
use eventpact_mapping::ddl::trace::Trace;
use eventpact_model::database::{Dialect, TableName};
use eventpact_project::{Project, Rehearsal};
use scratch::Server;
use std::collections::BTreeSet;

/// Answers each question. It fails only if the program is told to stop.
pub fn rehearse(rehearsal: &Rehearsal, source: Source) -> Result<Vec<Outcome>> {
    let Some(first) = rehearsal.questions.first() else { return Ok(Vec::new()) };
    let dialect = first.new.mapping.query.root().table.dialect;
    let answers = with_server(dialect, source, async |server| {
        let mut answers = Vec::new();
        for question in &rehearsal.questions {
            answers.push(trial::answer(server, rehearsal, question).await);
        }
        answers
    })?;
    Ok(answers.unwrap_or_else(|error| {
        vec![
            Outcome::not_rehearsed(format!("{error:#}"), how_to_get_a_server(dialect));
            rehearsal.questions.len()
        ]
    }))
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

/// The inner error says why there is no server. The outer one is a signal, after which the server is still tidied up.
fn with_server<T>(
    dialect: Dialect,
    source: Source,
    work: impl AsyncFnOnce(&mut Server) -> T,
) -> Result<Result<T>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let mut server = None;
        let work = async {
            let opened = server.insert(Server::open(dialect, source).await?);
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
