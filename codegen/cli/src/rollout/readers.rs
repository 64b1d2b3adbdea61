//! Who is known to read a version, and what stands in the way of their move.

use super::Version;
use eventpact_model::schema::Status;
use eventpact_project::Project;
use serde::Serialize;

#[derive(Serialize)]
pub struct Reader {
    pub name: String,
    pub kind: Kind,
    pub team: Option<String>,
    /// The fields that it uses and the new version does not have.
    pub lacks: Vec<String>,
    /// Whether the new version's `access` leaves its team out.
    pub barred: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// This project, which `consumes` an imported contract.
    Project,
    /// One of this project's contracts, whose source is a stream.
    Contract,
    Consumer,
}

pub fn of(project: &Project, old: Version, new: Option<Version>) -> Vec<Reader> {
    let (model, reference) = (&project.model, old.contract.reference());
    let all = Vec::from_iter(old.contract.fields().iter().map(|field| field.name.clone()));
    let reader = |name: String, kind, team: Option<&String>, uses: Option<&Vec<String>>| {
        let is_lacking = |path: &&String| new.is_some_and(|new| !new.contract.has_path(path));
        let lacks = uses.unwrap_or(&all).iter().filter(is_lacking).cloned().collect();
        let barred = new.zip(team).is_some_and(|(new, team)| !new.contract.may_read(team));
        Reader { name, kind, team: team.cloned(), lacks, barred }
    };

    let mut readers = Vec::new();
    let is_consumed = model.settings.consumes.iter().flatten().any(|it| it.names(old.contract));
    if let Some(entry) = old.entry.filter(|_| is_consumed) {
        readers.push(reader("this project".into(), Kind::Project, None, entry.uses.as_ref()));
    }
    for derived in project.plan.enrichments.iter().filter(|it| it.inputs.contains(&reference)) {
        let contract = model.get(&derived.contract).map(|entry| &entry.contract);
        let Some(contract) = contract.filter(|it| it.status != Status::Retired) else { continue };
        let inputs = derived.inputs.iter().zip(&derived.query.relations);
        let inputs = inputs.filter(|(input, _)| **input == reference);
        let uses = Vec::from_iter(inputs.flat_map(|(_, relation)| relation.reads.clone()));
        let name = derived.contract.to_string();
        readers.push(reader(name, Kind::Contract, Some(&contract.owner), Some(&uses)));
    }
    for (name, it) in &old.contract.consumers {
        readers.push(reader(name.clone(), Kind::Consumer, Some(&it.team), it.uses.as_ref()));
    }
    readers
}
