//! The relay's side of Kafka: its settings, its producer, and the topics that it creates. A reader shares those settings.

mod producer;
mod reader;
mod settings;
mod topics;

pub(crate) use producer::{Failure, Producer, Receipt};
pub use reader::{Reader, Record};
pub use settings::Settings;
pub use topics::Topic;
pub(crate) use topics::{create_topics, missing_topics};
