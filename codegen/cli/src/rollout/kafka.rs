//! The options with which `rollout` reads the two versions' topics.

use crate::registry;
use clap::builder::Resettable;
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(clap::Args)]
#[command(next_help_heading = "Topics", mut_arg("topic_prefix", |it| {
    let it = it.requires(Resettable::Reset).requires("brokers").help_heading("Topics");
    it.help("The prefix of every topic in this deployment, such as `staging.`")
}))]
pub struct Kafka {
    /// Read the versions' topics from these brokers, separated by commas
    #[arg(long = "kafka", value_name = "HOST:PORT")]
    pub brokers: Option<String>,
    /// A file of librdkafka settings, as for `eventpact relay`
    #[arg(long = "kafka-config", value_name = "FILE", requires = "brokers")]
    pub config: Option<PathBuf>,
    /// Leave out the earlier events of append-only streams: an age such as `2h`, or a time such as 2025-03-01T09:00:00Z
    #[arg(long, value_name = "TIME", requires = "brokers", value_parser = milliseconds)]
    pub since: Option<i64>,
    /// Look up the schema ids of the topics' messages in this registry
    #[arg(long, value_name = "URL", requires = "brokers")]
    pub registry: Option<String>,
    #[command(flatten)]
    pub options: registry::Options,
}

/// Since 1970.
fn milliseconds(text: &str) -> Result<i64, &'static str> {
    let now = chrono::DateTime::<chrono::Utc>::from(SystemTime::now()).timestamp_millis();
    if let Ok(age) = humantime::parse_duration(text.trim()) {
        return Ok(now - age.as_millis().min(now as u128) as i64);
    }
    let time = chrono::DateTime::parse_from_rfc3339(text.trim()).map(|it| it.timestamp_millis());
    time.map_err(
        |_| "write an age such as `2h`, or a time with its zone such as 2025-03-01T09:00:00Z",
    )
}
