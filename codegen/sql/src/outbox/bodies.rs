//! What a database keeps beside the bodies of claim checks: who may read them, and their schemas.

use eventpact_model::format::{Wire, avro};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::{Audience, Contract, Format};
use indexmap::IndexMap;

/// The database roles that may read the bodies. `None` restricts nobody.
pub fn readers<'a>(model: &'a Model, Entry { contract, wire, .. }: &Entry) -> Option<Vec<&'a str>> {
    let open = contract.audience() == Audience::EveryTeam;
    let teams = model.settings.teams.iter().filter(|(name, _)| contract.may_read(name));
    let roles = teams.flat_map(|(name, team)| team.roles(name));
    (!open && !wire.bodies.is_empty()).then(|| roles.collect())
}

/// The text of each Avro body's schema by its URI, for readers that were built before its revision. A program of any
/// locked revision may add bodies, whether or not that one was ever installed.
pub fn schemas(Entry { contract, wire, lock, .. }: &Entry) -> IndexMap<String, String> {
    let mut schemas = IndexMap::new();
    let mut add = |contract: &Contract, wire: &Wire| {
        for body in wire.bodies.iter().filter(|_| contract.format == Format::Avro) {
            let schema = avro::schema(wire, &body.record);
            let uri = format!("{}{:016x}.avsc", contract.claim_uri(), avro::fingerprint(&schema));
            schemas.entry(uri).or_insert_with(|| schema.to_string());
        }
    };
    add(contract, wire);
    let locked = lock.iter().flat_map(|lock| lock.revisions.iter().rev());
    locked.filter(|then| *then != contract).for_each(|then| add(then, &Wire::new(then)));
    schemas
}
