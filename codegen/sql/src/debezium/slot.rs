//! The project's replication slot on PostgreSQL. Debezium and the relay set it up and judge it with the same SQL, so that
//! it can pass from one to the other.

use super::{Connector, project_name};
use crate::Deployment;
use crate::names::shortened;
use eventpact_model::database::Dialect;
use eventpact_model::syntax::Settings;
use eventpact_wire::slot::Slots;

/// `None` on another engine.
pub fn slots(settings: &Settings) -> Option<Slots> {
    let deployment = Deployment::default();
    let connector = Connector::new(settings, &deployment)?;
    (connector.dialect == Dialect::Postgres).then(|| Slots {
        log: log_name(connector.outbox_schema, connector.namespace),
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
