//! `sql/install.sql` and `sql/uninstall.sql`, and what the outboxes of all engines have in common.

pub(crate) mod added;
pub(crate) mod bodies;
pub(crate) mod inserts;
pub mod losses;
pub(crate) mod revisions;
mod stamp;
pub mod statements;

pub use crate::drained::outbox::DrainedOutbox;
pub use crate::postgres::outbox::Outbox;
pub use eventpact_wire::stored::{LAYOUT, Stamp};
pub use stamp::stamp;

use eventpact_model::Generated;
use eventpact_model::database::{Database, Dialect};
use eventpact_model::diagnostic::Diagnostic;
use eventpact_model::plan::{Mapping, Plan};
use eventpact_model::resolve::{Entry, Model};

/// The mapping that the outbox fills a contract from. A stream processor's is not one.
pub fn installed_mapping<'a>(plan: &'a Plan, entry: &Entry) -> Option<&'a Mapping> {
    let reference = entry.contract.reference();
    let mapping = plan.mappings.iter().find(|mapping| mapping.contract == reference);
    mapping.filter(|mapping| mapping.capture.uses_outbox())
}

pub fn files(model: &Model, database: &Database, plan: &Plan) -> Generated {
    let Some(settings) = &model.settings.database else { return Generated::new() };
    let (install, uninstall) = match settings.dialect {
        Dialect::Postgres => {
            let outbox = Outbox::new(model, settings);
            (outbox.install(plan), outbox.uninstall())
        }
        Dialect::Mysql | Dialect::Mariadb | Dialect::Sqlite => {
            let outbox = DrainedOutbox::new(model, settings);
            (outbox.install(database, plan), outbox.uninstall(database))
        }
    };
    Generated::from([("sql/install.sql".into(), install), ("sql/uninstall.sql".into(), uninstall)])
}

/// What the project asks of its outbox that the engine cannot do.
pub fn check(model: &Model, database: &Database, plan: &Plan) -> Vec<Diagnostic> {
    let Some(settings) = &model.settings.database else { return Vec::new() };
    match settings.dialect {
        Dialect::Postgres => Vec::new(),
        Dialect::Mysql | Dialect::Mariadb | Dialect::Sqlite => {
            DrainedOutbox::new(model, settings).check(database, plan)
        }
    }
}
