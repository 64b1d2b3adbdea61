//! Without the feature `relay`.

pub use super::Arguments;

use crate::invocation::{Invocation, Outcome};
use crate::rollout::{Inspection, Kafka, Move};

pub fn run(_: Arguments, _: &Invocation) -> Outcome {
    super::needs("eventpact relay", "relay")
}

pub fn inspect_topics(_: &Move, _: &Kafka, _: Option<&str>, _: &mut Inspection) -> Outcome {
    super::needs("--kafka", "relay")
}
