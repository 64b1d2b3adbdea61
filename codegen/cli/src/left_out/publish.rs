//! Without the feature `publish`.

pub use super::Arguments;
pub use crate::registry::Options;

use super::needs;
use crate::invocation::{Invocation, Outcome};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::resolve::Model;
use eventpact_model::schema::Compatibility;
use serde_json::Value;

pub fn run(_: Arguments, _: &Invocation) -> Outcome {
    needs("eventpact publish", "publish")
}

pub fn drift(_: &str, _: &Options, _: &Model) -> Outcome<Vec<Diagnostic>> {
    needs("--registry", "publish")
}

pub fn newest(_: &str, _: &Options, _: &str) -> Outcome<(Value, Option<Compatibility>)> {
    needs("--registry", "publish")
}

#[cfg(feature = "relay")]
pub fn and_bind(_: &str, _: &crate::registry::Options, _: &Model, _: &str) -> Outcome<Vec<String>> {
    needs("--registry", "publish")
}

#[cfg(feature = "relay")]
pub fn ids(_: &str, _: &Options, _: &Model, _: &str) -> Outcome<Vec<crate::binding::Binding>> {
    needs("--registry", "publish")
}
