//! The project's replication slot on PostgreSQL. Debezium and the relay set it up and judge it with the same SQL, so that
//! it can pass from one to the other.

use super::{Connector, project_name};
use crate::Deployment;
use crate::names::shortened;
use eventpact_model::database::Dialect;
use eventpact_model::syntax::Settings;

/// No topic prefix changes it.
pub struct OwnSlot {
    /// Also that of its publication, and of the connector's role.
    pub name: String,
    /// That of the second slot and publication, which `capture: log` needs.
    pub log: String,
    /// A query for why it may not carry every event that is in the outbox: words that follow its name, or null.
    pub fault: String,
    /// The same for a reader which knows that nobody has moved the slot or made it again.
    pub damage: String,
    /// Creates the other table of its publication.
    pub heartbeat_table: String,
    /// Records that the slot carries every event from now on.
    pub note: String,
    pub teardown: String,
}

impl OwnSlot {
    pub fn of(settings: &Settings) -> Option<Self> {
        let deployment = Deployment::default();
        let connector = Connector::new(settings, &deployment)?;
        (connector.dialect == Dialect::Postgres).then(|| Self {
            log: Self::log_name(connector.outbox_schema, connector.namespace),
            fault: connector.fill("@fault@"),
            damage: connector.fill(&include_str!("postgres/fault.sql").replace("@doubts@", "")),
            heartbeat_table: connector.fill("DO $$ BEGIN\n@heartbeat_table@\nEND $$;"),
            note: connector.fill("@note@"),
            teardown: connector.fill(include_str!("postgres/teardown.sql")),
            name: connector.account,
        })
    }

    /// It starts otherwise than any connector's, whatever the namespaces are.
    pub(crate) fn log_name(outbox_schema: &str, namespace: &str) -> String {
        shortened(&format!("log__{}", project_name(outbox_schema, namespace)), 63)
    }
}
