//! The names of the headers that an outbox's messages have in Kafka.

pub const ID: &str = "id";
pub const CONTRACT: &str = "eventpact-contract";
pub const SEQUENCE: &str = "eventpact-sequence";
pub const OP: &str = "eventpact-op";
pub const TRACEPARENT: &str = "traceparent";
