//! Who reads a contract, and where each of them says so.

use super::text::section;
use crate::gate;
use eventpact_model::resolve::Model;
use eventpact_model::schema::{Consumer, Contract, Declaration};
use serde_json::{Value, json};

/// Each consumer, with its declarations in other repositories.
fn all<'a>(
    model: &'a Model,
    contract: &'a Contract,
) -> impl Iterator<Item = (&'a String, &'a Consumer, Vec<&'a Declaration>)> {
    let declared = model.declared_on(contract);
    contract.consumers.iter().map(move |(name, consumer)| {
        let own = declared.iter().copied().filter(|it| it.name_among(&contract.consumers) == *name);
        (name, consumer, own.collect())
    })
}

pub fn json(model: &Model, contract: &Contract) -> Value {
    let repository = |Declaration { source, usage, .. }: &Declaration| {
        json!({
            "repository": source.repository,
            "commit": source.commit,
            "confirmed": source.confirmed,
            "revision": usage.pinned.as_ref().map(|pin| pin.revision),
        })
    };
    let consumers = all(model, contract).map(|(name, Consumer { team, uses, .. }, declared)| {
        let repositories = Value::from_iter(declared.into_iter().map(repository));
        json!({"name": name, "team": team, "uses": uses, "repositories": repositories})
    });
    consumers.collect()
}

pub fn text(model: &Model, contract: &Contract) -> String {
    let (today, mut rows) = (gate::today(), Vec::new());
    for (name, Consumer { team, uses, .. }, declared) in all(model, contract) {
        let uses = uses.as_ref().map_or("every field".into(), |uses| uses.join(", "));
        rows.push(vec![name.clone(), team.clone(), uses]);
        rows.extend(declared.into_iter().map(|Declaration { source, usage, .. }| {
            let pin = usage.pinned.as_ref().map(|pin| format!("on revision {}, ", pin.revision));
            let state = source.state(Some(&today));
            let words = format!("{}from {} ({state})", pin.unwrap_or_default(), source.repository);
            vec![String::new(), String::new(), words]
        }));
    }
    section("Consumers", rows.into_iter())
}
