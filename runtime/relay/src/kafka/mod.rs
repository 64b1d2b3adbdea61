//! The relay's side of Kafka: its settings, its producer, and the topics that it creates.

mod producer;
mod settings;
mod topics;

pub(crate) use producer::{Failure, Producer, Receipt};
pub use settings::Settings;
pub use topics::Topic;
pub(crate) use topics::{create_topics, missing_topics};
