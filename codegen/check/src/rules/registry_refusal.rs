use super::{Change, Judge, Verdict};
use crate::diff::Direction;
use crate::registry;
use crate::registry::Refusal;
use eventpact_model::schema::Format;
use std::sync::Arc;

rule! {
    /// A schema registry would refuse the change at the compatibility level that `publish` sets.
    ///
    /// Registries compare the structure of schemas, and refuse some changes that break no reader: removing a Protobuf
    /// message, removing a property of a closed JSON object, or editing a pattern. The gate reports this before the
    /// merge, so that `publish` does not fail at release time.
    ///
    /// Undo the change that the registry refuses, or lower the level for this subject. The gate still enforces the
    /// contract's own `compatibility`.
    ///
    /// ```yaml
    /// registry:
    ///   compatibility: none
    /// ```
    "registry-refusal", Registry, Judge::Parts(judge)
}

fn judge(change: &Change) -> Vec<Verdict> {
    let (old, new) = (change.old, change.new);
    let level = new.registry.compatibility;
    if !new.is_registered() || old.format != new.format || !(change.follows || level.transitive()) {
        return Vec::new();
    }
    let asked = [(Direction::Backward, level.backward()), (Direction::Forward, level.forward())];
    let mut refusals = Vec::new();
    for (direction, _) in asked.into_iter().filter(|(_, asked)| *asked) {
        if new.format == Format::Avro {
            let failures = change
                .registered
                .iter()
                .filter(|found| found.direction == direction && found.what.fails_resolution());
            refusals.extend(failures.map(|found| Refusal {
                path: Some(found.path.clone()),
                reason: format!(
                    "{} cannot resolve {} in {}",
                    direction.readers(),
                    found.name(),
                    direction.events()
                ),
                origin: found.origin.clone(),
            }));
        } else {
            let (writer, reader) = direction.sides(change.wires.0, change.wires.1);
            refusals.extend(registry::refusals(new.format, writer, reader));
        }
    }
    let verdict = |Refusal { path, reason, origin }| Verdict {
        path: path.filter(|path| !path.is_empty()),
        at: origin.0.filter(|at| {
            new.origin("contract").is_some_and(|own| Arc::ptr_eq(own.file(), at.file()))
        }),
        ..Verdict::new(
            format!("a registry at the level `{level}` would refuse this change: {reason}"),
            "undo that, or lower `registry.compatibility`; the gate still enforces the contract's own `compatibility`",
        )
    };
    refusals.into_iter().map(verdict).collect()
}
