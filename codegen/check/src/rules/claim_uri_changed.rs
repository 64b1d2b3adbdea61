use super::{Affects, Change, Judge, Verdict};
use crate::consumers;
use eventpact_model::schema::Consumer;

rule! {
    /// The `namespace` of a contract with a claim check changed.
    ///
    /// Bodies are stored under `eventpact://<namespace>.<contract>.v<N>/`, and a Rust consumer looks for them only under
    /// the namespace that it was built with. Old consumers would not find new bodies, and new consumers would not find
    /// old ones.
    ///
    /// Keep the namespace. To move to another one, publish the contract from a new project, on its own topic. You can
    /// waive the finding if the old bodies stay in their store, and no Rust consumer fetches them.
    "claim-uri-changed", Consumers, Judge::Change(judge)
}

fn judge(change: &Change) -> Option<Verdict> {
    let old = change.last_with_bodies?;
    let (from, to) = (old.claim_uri(), change.new.claim_uri());
    if from == to {
        return None;
    }
    let fetches = |consumer: &Consumer| {
        change.wires.0.bodies.iter().any(|body| {
            let field = (body.holder.clone(), Some(body.field.clone()));
            consumers::covered(old, consumer.uses.as_deref(), &field)
        })
    };
    let users = change.consumers.iter().filter(|(_, consumer)| fetches(consumer));
    let message = format!(
        "claim checks moved from `{from}` to `{to}`, so Rust readers of one revision do not find the other's bodies"
    );
    Some(Verdict {
        affects: Affects::Named(users.map(|(name, _)| name.clone()).collect()),
        ..Verdict::new(message, format!("keep `namespace: {}` in eventpact.yaml", old.namespace))
    })
}
