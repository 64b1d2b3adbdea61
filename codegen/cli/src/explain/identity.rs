//! The replica identity that each table of a `log` contract has once it is installed.

use super::text::section;
use eventpact_model::database::replication::{Identity, IdentityKey};
use eventpact_model::plan::Logged;
use eventpact_model::schema::Reference;
use eventpact_project::Project;
use serde_json::{Value, json};

/// `None` unless the contract reads the log. A table's identity serves the other installed contracts too.
pub fn of<'a>(project: &'a Project, contract: &Reference) -> Option<Vec<Logged<'a>>> {
    project.plan.mapping(contract).filter(|mapping| mapping.capture.reads_log())?;
    let mut tables = project.plan.logged(|it| {
        it.contract == *contract
            || project.model.get(&it.contract).is_some_and(|it| it.is_published())
    });
    tables.retain(|it| it.readers.iter().any(|(mapping, _)| mapping.contract == *contract));
    Some(tables)
}

/// `None` is `FULL`.
fn key<'a>(logged: &Logged<'a>) -> Option<&'a IdentityKey> {
    logged.table.replication.key.as_ref().filter(|_| !logged.is_forced())
}

fn alternative(logged: &Logged) -> Option<Result<Vec<String>, String>> {
    key(logged).is_none().then(|| logged.table.identity_statements(&logged.needed))
}

pub fn json(tables: &[Logged]) -> Value {
    let one = |it: &Logged| {
        json!({
            "table": it.table.id().to_string(),
            "needs": it.needed,
            "identity": key(it).map_or(Identity::Full, |_| it.table.replication.identity).to_string(),
            "index": key(it).map(|key| &key.name),
            "set_by_install": it.is_forced(),
            "alternative": alternative(it).and_then(Result::ok),
        })
    };
    tables.iter().map(one).collect()
}

pub fn text(tables: &[Logged]) -> String {
    let row = |it: &Logged| {
        let identity = match key(it) {
            None if it.is_forced() => "FULL, which the install sets".into(),
            None => "FULL".into(),
            Some(key) if it.table.replication.identity == Identity::Index => {
                format!("the index {}", key.name)
            }
            Some(_) => "the primary key".into(),
        };
        vec![it.table.id().to_string(), it.needed.join(", "), identity]
    };
    let head = ["", "old values needed", "identity"].map(String::from).to_vec();
    let cheaper = tables.iter().filter_map(|it| {
        let lacking = |what| vec![format!("-- {} would need {what}", it.table.id())];
        Some(alternative(it)?.unwrap_or_else(lacking))
    });
    section("Replica identities", [head].into_iter().chain(tables.iter().map(row)))
        + &section(
            "FULL logs the whole old row of each update and delete. To log less, use an index as the identity",
            cheaper.flatten().map(|line| vec![line]),
        )
}
