//! The files under `debezium/`: each connector's config, and the SQL that prepares the database for it.

mod config;
mod mirror;
mod slot;

pub(crate) use mirror::Mirror;
pub(crate) use slot::log_name;
pub use slot::slots;

use crate::names::shortened;
use crate::postgres::Postgres;
use crate::text::json_file;
use crate::{Deployment, joiner};
use eventpact_model::Generated;
use eventpact_model::database::Dialect;
use eventpact_model::plan::Plan;
use eventpact_model::resolve::Model;
use eventpact_model::schema::{Retention, Word};
use eventpact_model::syntax::{Joiner, Settings};

/// What PostgreSQL's scripts have in common. Each takes the place of a line.
const SHARED: [(&str, &str); 6] = [
    ("@doubts@", include_str!("postgres/doubts.sql")),
    ("@heartbeat_table@", include_str!("postgres/heartbeat_table.sql")),
    ("@note@", include_str!("postgres/note.sql")),
    ("@role@", include_str!("postgres/role.sql")),
    ("@replicate@", include_str!("postgres/replicate.sql")),
    ("@fault@", include_str!("postgres/fault.sql")),
];

/// Every connector of one deployment.
pub(crate) struct Connectors<'a> {
    /// `None` unless the project has an outbox in a database with a log.
    pub outbox: Option<Connector<'a>>,
    /// One for each stream processor that joins tables.
    pub mirrors: Vec<Mirror<'a>>,
}

impl<'a> Connectors<'a> {
    pub fn new(model: &'a Model, plan: &'a Plan, deployment: &'a Deployment) -> Self {
        let outbox = Connector::new(&model.settings, deployment);
        let mirror = |&engine: &Joiner| {
            Mirror::new(engine, outbox.as_ref()?, &joiner::runnable(engine, model, plan))
        };
        Self { mirrors: Joiner::ALL.iter().filter_map(mirror).collect(), outbox }
    }
}

/// One deployment's reader of the transaction log. Its names hold only `a-z`, `0-9` and `_`, so they need no escapes.
pub(crate) struct Connector<'a> {
    dialect: Dialect,
    namespace: &'a str,
    outbox_schema: &'a str,
    topic_prefix: &'a str,
    /// Whether it must log in to the brokers.
    logs_in: bool,
    /// Of what it has in the database, which knows nothing of a topic prefix.
    account: String,
    /// Of what it has in Kafka and Connect, which deployments may share.
    name: String,
    /// What the names of its environment variables start with.
    variables: String,
}

impl<'a> Connector<'a> {
    fn new(settings: &'a Settings, deployment: &'a Deployment) -> Option<Self> {
        let (database, namespace) = (settings.database.as_ref()?, settings.namespace.as_ref()?);
        let longest_account = match database.dialect {
            Dialect::Postgres => 63,
            Dialect::Mysql | Dialect::Mariadb => 32,
            Dialect::Sqlite => return None,
        };
        let project = project_name(&database.outbox_schema, namespace);
        let topic_prefix = &deployment.topic_prefix.0;
        let place = topic_prefix.to_ascii_lowercase().replace(['.', '-'], "_");
        let name = shortened(format!("{project}_{place}").trim_end_matches('_'), 200);
        Some(Self {
            dialect: database.dialect,
            namespace,
            outbox_schema: &database.outbox_schema,
            topic_prefix,
            logs_in: deployment.connect_principal.is_some(),
            account: shortened(&project, longest_account),
            variables: name.to_ascii_uppercase(),
            name,
        })
    }

    /// The topics that it needs for itself, each of one partition.
    pub fn topics(&self) -> impl Iterator<Item = (String, Retention)> {
        let history = self.history_topic().map(|topic| (topic, Retention::Forever));
        [(self.heartbeat_topic(), Retention::Millis(3_600_000))].into_iter().chain(history)
    }

    /// Debezium chooses this name.
    pub fn heartbeat_topic(&self) -> String {
        format!("__debezium-heartbeat.{}", self.name)
    }

    /// A binlog does not describe its tables, so the connector remembers their DDL here.
    pub fn history_topic(&self) -> Option<String> {
        (self.dialect != Dialect::Postgres).then(|| format!("__debezium-history.{}", self.name))
    }

    /// Debezium chooses this name.
    pub fn history_group(&self) -> String {
        format!("{}-schemahistory", self.name)
    }

    fn fill(&self, template: &str) -> String {
        let mut text = String::new();
        for line in template.lines() {
            let indent = &line[..line.len() - line.trim_start().len()];
            match SHARED.iter().find(|(name, _)| *name == line.trim()) {
                Some((_, part)) => {
                    text.extend(self.fill(part).lines().map(|it| format!("{indent}{it}\n")))
                }
                None => text.extend([line, "\n"]),
            }
        }
        text.replace("@schema@", &Postgres::new(self.outbox_schema).schema)
            .replace("@prefix@", self.outbox_schema)
            .replace("@namespace@", self.namespace)
            .replace("@account@", &self.account)
    }
}

fn project_name(outbox_schema: &str, namespace: &str) -> String {
    format!("{outbox_schema}_{}", namespace.replace('.', "_"))
}

pub fn files(model: &Model, plan: &Plan, deployment: &Deployment) -> Generated {
    let Connectors { outbox, mirrors } = Connectors::new(model, plan, deployment);
    let Some(connector) = &outbox else {
        let sqlite = model.settings.database.iter().filter(|it| it.dialect == Dialect::Sqlite);
        return sqlite
            .map(|_| ("debezium/README.md".into(), include_str!("sqlite.md").into()))
            .collect();
    };
    let (setup, teardown) = match connector.dialect {
        Dialect::Postgres => {
            (include_str!("postgres/setup.sql"), include_str!("postgres/teardown.sql"))
        }
        _ => (include_str!("mysql/setup.sql"), include_str!("mysql/teardown.sql")),
    };
    let (config, mut variables) = config::build(connector, model);
    let mut files = Generated::new();
    for (own_files, own_variables) in mirrors.iter().map(Mirror::files) {
        files.extend(own_files);
        variables.extend(own_variables);
    }
    let variables: String = variables.iter().map(|name| format!("#   {name}\n")).collect();
    let worker = include_str!("worker.properties").replace("@variables@\n", &variables);
    let body = serde_json::json!({ "name": connector.name, "config": config });
    files.extend([
        ("debezium/connector.json".into(), json_file(&body)),
        ("debezium/worker.properties".into(), worker),
        ("debezium/setup.sql".into(), connector.fill(setup)),
        ("debezium/teardown.sql".into(), connector.fill(teardown)),
    ]);
    files
}
