//! Without the feature `relay`.

pub use super::Arguments;

use crate::invocation::{Invocation, Outcome};

pub fn run(_: Arguments, _: &Invocation) -> Outcome {
    super::needs("eventpact relay", "relay")
}
