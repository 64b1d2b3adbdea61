//! `eventpact relay`: its arguments, and what it takes from the project. `eventpact-relay` does the work.

mod target;

pub use super::rollout::topics::inspect as inspect_topics;
pub use target::brokers;

use super::follow::signal;
use super::session::{Place, with_session};
use super::tail;
use crate::invocation::{Failure, Invocation, Needs, Outcome};
use crate::output::Format;
use crate::{publish, registry};
use anyhow::Context;
use clap::builder::Resettable;
use eventpact_model::resolve::Model;
use eventpact_model::schema::Stream;
use eventpact_project::Project;
use eventpact_relay::kafka::{Settings, Topic};
use eventpact_relay::monitor::{Monitor, serve};
use eventpact_relay::{Destination, Source, Stop};
use eventpact_sql::kafka::topics;
use eventpact_sql::{Deployment, debezium};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use target::Target;
use tokio::sync::watch;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(mut_arg("topic_prefix", |it| {
    it.requires(Resettable::Reset).help_heading(None).help("The prefix of every topic in this deployment, such as `staging.`")
}))]
pub struct Arguments {
    /// The database: postgres://user@host/name, mysql://user@host/name or sqlite:FILE
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database: Option<String>,
    /// Where to send events: kafka://HOST:PORT[,HOST:PORT...], or stdout to print them for a first try
    #[arg(long, value_name = "TARGET", required_unless_present = "teardown")]
    to: Option<String>,
    /// A file of librdkafka settings, one `name=value` per line. Variables such as EVENTPACT_KAFKA_SASL_PASSWORD
    /// override it
    #[arg(long, value_name = "FILE")]
    kafka_config: Option<PathBuf>,
    /// Create the topics that are missing, with their contracts' settings
    #[arg(long)]
    create_topics: bool,
    /// Publish the locked schemas to this registry first, and bind their ids
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
    /// Serve /health and /metrics at this address, such as 127.0.0.1:9464
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// How long delivered events stay in the outbox on PostgreSQL, for `db tail`
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    keep: Option<Duration>,
    /// With `--to stdout`, print the values of fields that are marked `pii`
    #[arg(long)]
    show_pii: bool,
    /// How to print the log, and events
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Remove the replication slots and the database's record of the relay, then exit
    #[arg(long, conflicts_with = "to")]
    teardown: bool,
    #[command(flatten)]
    options: registry::Options,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let url = arguments.database.as_deref();
    super::prepare(url)?;
    let target = arguments.to.as_deref().map(Target::parse).transpose()?;
    // A topic's settings depend on the streams that join it.
    let project = invocation.load(if arguments.create_topics {
        Needs::Everything
    } else {
        Needs::Contracts
    })?;
    let (model, source) = (&project.model, source(&project.model, url)?);
    let Some(target) = target else {
        with_session(model, url, async |_| Ok(eventpact_relay::tear_down(&source).await?))?;
        return arguments
            .format
            .print("the relay is no longer set up\n", serde_json::json!({ "teardown": true }));
    };
    let destination = match target {
        Target::Kafka(brokers) => Some(destination(&arguments, &project, &source, &brokers)?),
        Target::Stdout => None,
    };
    let listen = |address: &String| {
        TcpListener::bind(address).context("cannot listen at the address of `--listen`")
    };
    let listener = arguments.listen.as_ref().map(listen).transpose()?;
    start_log(arguments.format);
    publish_first(&arguments, model)?;

    with_session(model, url, async |session| {
        session.outbox.require_upgraded().await?;
        let (monitor, (stopper, stop)) = (Arc::<Monitor>::default(), watch::channel(false));
        if let Some(listener) = listener {
            tracing::info!(address = %listener.local_addr()?, "serving /health and /metrics");
            listener.set_nonblocking(true)?;
            tokio::spawn(serve(listener.try_into()?, monitor.clone()));
        }
        let Some(destination) = &destination else {
            let (everything, stop) = (tail::Arguments::everything(arguments.show_pii), Stop(stop));
            // The printer goes first, since it refuses an outbox that would lose what is written.
            return tokio::select! {
                biased;
                printed = tail::run(&everything, session, arguments.format) => printed,
                written = eventpact_relay::write_events(&source, &monitor, &stop) => Ok(written?),
            };
        };
        session.outbox.database().close().await;
        tokio::spawn(async move {
            signal().await.ok();
            tracing::info!("stopping");
            stopper.send_replace(true);
        });
        eventpact_relay::run(&source, destination, &monitor, &Stop(stop)).await?;
        tracing::info!("stopped");
        Ok(())
    })
}

fn source(model: &Model, url: Option<&str>) -> Outcome<Source> {
    let Place { settings, address, owner } = Place::of(model, url)?;
    let slots = debezium::slots(&model.settings);
    let appending = model.own().filter(|entry| entry.contract.stream == Stream::AppendOnly);
    let append_only = appending.map(|entry| entry.contract.reference().to_string()).collect();
    Ok(Source { address, schema: settings.outbox_schema.clone(), owner, slots, append_only })
}

fn destination(
    arguments: &Arguments,
    project: &Project,
    source: &Source,
    brokers: &str,
) -> Outcome<Destination> {
    if arguments.keep.is_some() && source.slots.is_none() {
        return Err(anyhow::anyhow!(
            "`--keep` needs PostgreSQL; on other databases the relay deletes an event from the outbox as soon as Kafka has it"
        )
        .into());
    }
    let topic_prefix = arguments.options.topic_prefix.clone().unwrap_or_default();
    let deployment = Deployment { topic_prefix, ..Deployment::default() };
    let published = topics::published(&project.model, &project.plan, &deployment);
    let topics = published.into_iter().filter(|_| arguments.create_topics).map(|topic| {
        let settings = topic.settings.into_iter().map(|(name, value)| (name.into(), value));
        let contract = topic.contract.map(|it| it.reference().to_string()).unwrap_or_default();
        Topic::new(topic.name, contract, topic.partitions, settings.collect())
    });
    Ok(Destination {
        kafka: kafka_settings(brokers, arguments.kafka_config.as_deref(), &project.model)?,
        topics: topics.collect(),
        topic_prefix: deployment.topic_prefix.as_str().into(),
        keep: arguments.keep.unwrap_or_default(),
    })
}

/// From the file of `--kafka-config`, and the environment.
pub fn kafka_settings(brokers: &str, config: Option<&Path>, model: &Model) -> Outcome<Settings> {
    let read = |path: &Path| {
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let file = config.map(read).transpose()?.unwrap_or_default();
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let sizes = || model.own().map(|entry| topics::message_bytes(&entry.contract));
    let sizes = sizes().min().unwrap_or(u32::MAX)..=sizes().max().unwrap_or(0);
    Ok(Settings::new(brokers, &file, variables, sizes)?)
}

/// A registry that is away must not keep a relay from starting again, as long as no contract waits for it.
fn publish_first(arguments: &Arguments, model: &Model) -> Outcome {
    let (Some(registry), Some(url)) = (&arguments.registry, &arguments.database) else {
        return Ok(());
    };
    let installed =
        with_session(model, Some(url), async |session| Ok(session.outbox.installed().await?))?;
    match publish::and_bind(registry, &arguments.options, model, url) {
        Ok(lines) => lines.iter().for_each(|line| tracing::info!("{}", line.trim_end())),
        Err(Failure::CouldNotRun(error)) if installed.iter().all(|it| it.unbound.is_empty()) => {
            tracing::warn!(
                "going on with the ids that are bound, since publishing failed: {error:#}"
            );
        }
        Err(failure) => return Err(failure),
    }
    Ok(())
}

/// Only our own lines: the drivers' quote statements.
fn start_log(format: Format) {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match format {
        Format::Human => lines.boxed(),
        Format::Json => {
            lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
        }
    };
    let own = Targets::new().with_target("eventpact", LevelFilter::INFO);
    tracing_subscriber::registry().with(lines).with(own).init();
}
