//! The files under `kafka/`: every topic that the contracts and the connectors need, and who may use each.

mod acls;
mod shell;
pub mod topics;

pub use crate::deployment::{Principal, TopicPrefix};
pub use acls::check;

use crate::Deployment;
use crate::debezium::Connectors;
use eventpact_model::Generated;
use eventpact_model::diagnostic::Diagnostics;
use eventpact_model::plan::Plan;
use eventpact_model::resolve::Model;

pub fn files(
    model: &Model,
    plan: &Plan,
    deployment: &Deployment,
    diagnostics: &mut Diagnostics,
) -> Generated {
    let Connectors { outbox, mirrors } = Connectors::new(model, plan, deployment);
    if outbox.is_none() && !model.own().any(|entry| entry.is_published()) {
        return Generated::new();
    }
    let mut files = topics::files(model, plan, deployment, outbox.as_ref(), &mirrors, diagnostics);
    files.extend(acls::files(model, plan, deployment, outbox.as_ref(), &mirrors));
    files
}
