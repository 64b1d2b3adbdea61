//! The options of every command that can talk to a schema registry.

use eventpact_sql::kafka::TopicPrefix;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Registry")]
pub struct Options {
    /// The schema context to use in the registry
    #[arg(long, value_name = "NAME", requires = "registry")]
    pub context: Option<String>,
    /// The prefix of every topic in this deployment, such as `staging.`. Subjects that are named after a topic get it
    /// too
    #[arg(long, value_name = "TEXT", requires = "registry")]
    pub topic_prefix: Option<TopicPrefix>,
    /// A header for every request, such as `target-sr-cluster: lsrc-123`
    #[arg(long = "header", value_name = "NAME: VALUE", requires = "registry")]
    pub headers: Vec<String>,
    /// How long to wait for each response from the registry
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
    /// How many times to retry a request after a transient error
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(..=20))]
    pub retries: u32,
}

#[cfg(any(feature = "publish", feature = "relay"))]
impl Options {
    pub fn prefix(&self) -> &str {
        self.topic_prefix.as_ref().map_or("", TopicPrefix::as_str)
    }
}
