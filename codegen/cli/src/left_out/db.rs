//! Without the feature `db`.

pub use super::Arguments;

use super::needs;
use crate::invocation::{Invocation, Outcome};
use crate::rollout::{Inspection, Move};
use eventpact_check::design::estimate::Statistics;
use eventpact_model::database::Dialect;
use eventpact_model::resolve::Entry;
use eventpact_project::Project;
use std::time::Duration;
#[cfg(feature = "publish")]
use {crate::binding::Binding, eventpact_model::resolve::Model};

pub fn run(_: Arguments, _: &Invocation) -> Outcome {
    needs("eventpact db", "db")
}

pub fn prepare(url: Option<&str>) -> Outcome {
    url.map_or(Ok(()), |_| needs("--database", "db"))
}

pub fn read_schema(_: Dialect, _: &str) -> Outcome<String> {
    needs("eventpact init --database", "db")
}

pub fn measure(
    _: &Project,
    _: &Entry,
    _: &str,
    _: Option<Duration>,
    _: &mut Statistics,
) -> Outcome<Option<f64>> {
    needs("--database", "db")
}

pub fn inspect(_: &Move, _: &str) -> Outcome<Inspection> {
    needs("--database", "db")
}

#[cfg(feature = "publish")]
pub fn bind_all(_: &Model, _: &str, _: &[Binding]) -> Outcome {
    needs("--database", "db")
}
