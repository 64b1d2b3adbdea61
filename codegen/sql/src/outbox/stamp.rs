//! The stamp of a contract as it stands now. `db status` and `install.sql` compare it with the one that is installed.

use super::bodies;
use super::inserts::has_personal_rows;
use eventpact_model::format::digest;
use eventpact_model::plan::Mapping;
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::syntax::Cleanup;
use eventpact_wire::stored::Stamp;

pub fn stamp(model: &Model, entry: &Entry, mapping: Option<&Mapping>, cleanup: Cleanup) -> Stamp {
    Stamp {
        contract: entry.contract.digest(&entry.wire),
        mapping: mapping.map(Mapping::digest),
        cleanup,
        revision: Some(entry.locked_revision().unwrap_or(0)),
        pii_key: match mapping.filter(|it| it.append_only) {
            Some(mapping) => has_personal_rows(&entry.contract, mapping),
            None => entry.contract.has_pii_key(),
        },
        readers: bodies::readers(model, entry).map(|roles| digest(&roles.join("\n"))),
    }
}
