//! `db install` and `db uninstall`

use super::installed::{owed, waiting};
use super::losses;
use super::output::printable;
use super::session::{Session, with_session};
use crate::binding::require_locked;
use crate::invocation::Outcome;
use crate::output::Format;
use anyhow::{Context, anyhow};
use eventpact_project::Project;
use eventpact_sql::outbox as sql;
use serde_json::json;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// Let the install remove or downgrade this contract (NAME or NAME@VERSION), although the project has not retired
    /// it
    #[arg(long, value_name = "CONTRACT", value_parser = super::contract_name)]
    allow: Vec<String>,
    /// Wait for `db backfill` to republish the keys that this install makes stale. By default the next drain does it
    #[arg(long)]
    no_backfill: bool,
}

pub fn install(
    arguments: &Arguments,
    project: &Project,
    url: Option<&str>,
    format: Format,
) -> Outcome {
    require_locked(project.model.own().filter(|entry| entry.is_published()))?;
    with_session(&project.model, url, async |session| {
        warn_of_the_other_server(session).await?;
        let mut script = refuse_losses(&arguments.allow, project, session).await?;
        if arguments.no_backfill {
            script += sql::statements::hold_sweeps(session.settings.dialect);
        }
        run_script(session, &(script + &install_script(project)?)).await?;

        let contracts = session.outbox.installed().await?;
        let mut text =
            format!("installed the outbox as {}\n", session.outbox.database().table("outbox"));
        for installed in &contracts {
            let how = installed.capture.as_ref().map(|capture| format!("capture: {capture}"));
            let how = how.as_deref().unwrap_or(match installed.unbound.is_empty() {
                true => "the database does not write its events",
                false => "needs `eventpact db bind` before the application adds its events",
            });
            text += &format!("  {} ({how})\n", installed.contract);
        }
        text.extend(contracts.iter().filter_map(|installed| Some(waiting(installed)? + "\n")));
        text.extend(session.outbox.sweeps().await?.iter().map(|sweep| owed(sweep) + "\n"));
        if session.outbox.always_queues() && contracts.iter().any(|it| it.capture.is_some()) {
            text += "changes are queued, and published by `eventpact relay` or `eventpact db drain --follow`\n";
        }
        for obstacle in session.outbox.obstacles().await? {
            anstream::eprintln!("warning: {}", printable(&obstacle.problem));
        }
        format.print(text, json!({ "contracts": contracts }))
    })
}

/// Says why it takes long, if it does.
async fn run_script(session: &Session<'_>, script: &str) -> Outcome {
    let mut running = session.outbox.run_script(script);
    if let Ok(outcome) = tokio::time::timeout(Duration::from_secs(5), &mut running).await {
        return Ok(outcome?);
    }
    anstream::eprintln!("still trying: other transactions may be holding a lock on a table");
    Ok(running.await?)
}

/// Returns the statement that tells the script what the user has allowed.
async fn refuse_losses(
    allow: &[String],
    project: &Project,
    session: &Session<'_>,
) -> Outcome<String> {
    let mut problems = losses::rivals(session).await?;
    let mut allowed = Vec::new();
    // What is half installed, or another project's, is for the script to mend or refuse.
    if session.outbox.installed().await.is_ok() {
        for threatened in losses::threatened(project, session).await? {
            let contract = &*threatened.contract;
            let name = contract.split('@').next().unwrap_or_default();
            match allow.iter().any(|given| given == contract || given == name) {
                true => allowed.push(threatened.contract),
                false => problems.push(threatened.to_string()),
            }
        }
    }
    if !problems.is_empty() {
        return Err(anyhow!("nothing was installed:\n  {}", problems.join("\n  ")).into());
    }
    Ok(match allowed.is_empty() {
        true => String::new(),
        false => sql::losses::allowance(session.settings.dialect, &allowed),
    })
}

pub async fn uninstall(project: &Project, session: &Session<'_>, format: Format) -> Outcome {
    if !session.outbox.has_tables().await? {
        return format.print("the outbox is not installed\n", json!({ "removed": false }));
    }
    let script =
        sql::statements::uninstall(session.model, session.settings, project.database.as_ref());
    let script = script.context("the project's tables are not known")?;
    run_script(session, &script).await?;
    for slot in session.slots().await?.iter().filter(|slot| slot.own) {
        anstream::eprintln!(
            "warning: the replication slot {} stays, and holds WAL until you drop it by running debezium/teardown.sql",
            slot.name
        );
    }
    format.print("removed the outbox\n", json!({ "removed": true }))
}

/// The same text that `generate` writes.
fn install_script(project: &Project) -> Outcome<String> {
    let database = project.database.as_ref().context("the project's tables are not known")?;
    let mut files = sql::files(&project.model, database, &project.plan);
    Ok(files.remove("sql/install.sql").context("no outbox SQL is written for this project")?)
}

/// One URL serves MySQL and MariaDB, and so does the script, but they read some DDL differently.
async fn warn_of_the_other_server(session: &Session<'_>) -> Outcome {
    let (server, dialect) = (session.outbox.server().await?, session.settings.dialect.name());
    if server.dialect != dialect {
        anstream::eprintln!(
            "warning: the server is {}, but eventpact.yaml has `dialect: {dialect}`; write `dialect: {}`",
            server.product,
            server.dialect
        );
    }
    Ok(())
}
