//! The install and uninstall scripts of the drained engines, whose triggers queue keys for a drain.

mod check;
mod debts;
mod inserts;
mod scripts;
pub mod triggers;

pub use debts::Captured;
pub use scripts::{Fixed, Install, Parts, Scripts};

use crate::drained::watches::watches;
use crate::drained::{member, stored};
use crate::mysql::Mysql;
use crate::outbox::{LAYOUT, bodies, losses, stamp};
use crate::sqlite::Sqlite;
use crate::template::fill;
use eventpact_model::database::{Database, Dialect};
use eventpact_model::format::SchemaDigests;
use eventpact_model::plan::{Mapping, Plan};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::syntax::DatabaseSettings;
use indexmap::IndexSet;
use serde_json::json;
use triggers::{Trigger, triggers};

/// `installation` is last, so that an interrupted uninstall can run again.
const TABLES: [&str; 14] = [
    "outbox",
    "bindings",
    "epochs",
    "state",
    "quarantine",
    "claim_bodies",
    "backfills",
    "facts",
    "queue",
    "context",
    "relay",
    "held",
    "contracts",
    "installation",
];

/// One project's outbox.
pub struct DrainedOutbox<'a> {
    pub(crate) model: &'a Model,
    pub(crate) settings: DatabaseSettings,
    engine: &'static dyn Scripts,
}

impl<'a> DrainedOutbox<'a> {
    /// For any dialect but PostgreSQL, whose outbox builds events itself.
    pub fn new(model: &'a Model, settings: &DatabaseSettings) -> Self {
        let engine: &dyn Scripts = match settings.dialect {
            Dialect::Mysql | Dialect::Mariadb => &Mysql,
            Dialect::Sqlite => &Sqlite,
            Dialect::Postgres => unreachable!("PostgreSQL has an outbox of its own"),
        };
        Self { model, settings: settings.clone(), engine }
    }

    pub(crate) fn install(&self, database: &Database, plan: &Plan) -> String {
        let mappings = self.mappings(plan);
        let captured = mappings.iter().map(|(_, mapping)| *mapping);
        let watches = watches(captured.filter(|mapping| mapping.capture.has_triggers()));
        let triggers = triggers(self.engine, database, &watches, self.prefix());
        let published = Vec::from_iter(self.model.own().filter(|entry| entry.is_published()));

        let mut parts = self.engine.install(&Install {
            plan,
            outbox: self,
            relations: mappings.iter().flat_map(|(_, mapping)| &mapping.query.relations).collect(),
            triggers: &triggers,
            application_writes: published.len() > mappings.len(),
        });
        let mut stale = self.trigger_names(database);
        stale.retain(|name| triggers.iter().all(|trigger| trigger.name != *name));
        let captured =
            Vec::from_iter(mappings.iter().map(|(entry, it)| self.captured(database, entry, it)));
        let statement = |sql: &str| self.engine.statement(sql.trim_end().into());
        let for_each = |sql| self.for_each(&statement(sql), &captured);
        let register = |entry: &&Entry| self.register(entry, &captured, &triggers);
        let schemas = published.iter().flat_map(|entry| self.body_schemas(entry));
        parts.extend([
            ("tables", self.fill(self.engine.fixed().tables, &parts)),
            ("losses", self.losses(&published, plan)),
            ("contracts", self.statements(published.iter().map(register).chain(schemas))),
            ("loans", self.statements(published.iter().flat_map(|entry| self.loans(entry)))),
            ("sweeps", for_each(include_str!("sweep.sql"))),
            ("column_facts", for_each(include_str!("columns.sql"))),
            ("trigger_facts", for_each(include_str!("triggers.sql"))),
            ("empty", self.for_each(self.engine.fixed().empty, &captured)),
            ("stale", self.statements(stale.iter().map(|name| drop_trigger(name)))),
        ]);
        self.script(self.engine.fixed().install, &parts)
    }

    pub(crate) fn uninstall(&self, database: &Database) -> String {
        let prefix = self.prefix();
        let names = self.trigger_names(database).into_iter();
        let names = names.flat_map(|name| self.engine.installed_as(name));
        let tables = self.tables().map(|table| format!("DROP TABLE IF EXISTS {prefix}_{table}"));
        let parts = [
            ("triggers", self.statements(names.map(|name| drop_trigger(&name)))),
            ("tables", self.statements(tables)),
        ];
        self.script(self.engine.fixed().uninstall, &parts)
    }

    /// The drain plan of one contract by itself.
    pub(crate) fn plan(
        &self,
        database: &Database,
        entry: &'a Entry,
        mapping: &'a Mapping,
    ) -> String {
        json(&stored::plan(self.engine, &self.captured(database, entry, mapping), &[], false))
    }

    /// The columns that the triggers name, by table.
    pub fn named_by_triggers(
        &self,
        database: &Database,
        plan: &Plan,
    ) -> IndexSet<(String, String)> {
        let captured = self.mappings(plan).into_iter().map(|(_, mapping)| mapping);
        let watches = watches(captured.filter(|mapping| mapping.capture.has_triggers()));
        let mut named = IndexSet::new();
        for Trigger { table, definition, .. } in
            triggers(self.engine, database, &watches, self.prefix())
        {
            let is_named = |name: &&String| {
                ["NEW", "OLD"].iter().any(|row| definition.contains(&member(row, name)))
            };
            let columns = table.columns.iter().map(|column| &column.name).filter(is_named);
            named.extend(columns.map(|column| (table.name.clone(), column.clone())));
        }
        named
    }

    /// What the names of its tables and triggers start with.
    pub(crate) fn prefix(&self) -> &str {
        &self.settings.outbox_schema
    }

    /// What refuses to undo a newer install, or to write a topic beside another outbox.
    fn losses(&self, published: &[&Entry], plan: &Plan) -> String {
        let topics = Vec::from_iter(published.iter().map(|entry| &*entry.contract.topic));
        let names = Vec::from_iter(published.iter().map(|it| it.contract.reference().to_string()));
        let parts = [
            ("loss", losses::loss(self.model, plan, self.settings.dialect)),
            ("spaced_topics", self.engine.string(&format!(" {} ", topics.join(" ")))),
            ("contract_list", self.engine.string(&json!(names).to_string())),
        ];
        self.fill(self.engine.fixed().losses, &parts)
    }

    fn namespace(&self) -> &str {
        self.model.settings.namespace.as_ref().map_or("", |name| name.as_str())
    }

    fn tables(&self) -> impl Iterator<Item = &str> {
        TABLES.into_iter().filter(|table| !self.engine.fixed().lacks_tables.contains(table))
    }

    /// Of the published contracts that a drain fills.
    fn mappings<'p>(&self, plan: &'p Plan) -> Vec<(&'a Entry, &'p Mapping)> {
        let published = |mapping: &'p Mapping| {
            let entry = self.model.get(&mapping.contract).filter(|entry| entry.is_published())?;
            mapping.capture.uses_outbox().then_some((entry, mapping))
        };
        plan.mappings.iter().filter_map(published).collect()
    }

    /// Every name that an earlier install can have used: neither engine drops a trigger by a computed name.
    fn trigger_names(&self, database: &Database) -> IndexSet<String> {
        let former = database.former_tables.iter().map(|former| &former.name.name);
        let names = |table: &String| {
            self.engine.fixed().events.map(|event| event.trigger_name(self.prefix(), table))
        };
        // A dump of an installed database has the outbox's tables too.
        let own: Vec<String> =
            self.tables().map(|name| format!("{}_{name}", self.settings.outbox_schema)).collect();
        let tables = database.tables.iter().map(|table| &table.name).chain(former);
        let checks = format!("{}__checks", self.settings.outbox_schema);
        tables.filter(|name| !own.contains(name) && **name != checks).flat_map(names).collect()
    }

    fn register(&self, entry: &Entry, captured: &[Captured], triggers: &[Trigger]) -> String {
        let (contract, reference) = (&entry.contract, entry.contract.reference());
        let own = captured.iter().find(|one| one.mapping.contract == reference);
        let mapping = own.map(|own| own.mapping);
        let all: Vec<&Entry> = captured.iter().map(|one| one.entry).collect();
        let swept = triggers.iter().any(|trigger| trigger.sweeps.contains(&reference.to_string()));
        let plan = own.map(|own| match own.mapping.append_only {
            true => json(&inserts::plan(self.engine, own, &all)),
            false => json(&stored::plan(self.engine, own, &all, swept)),
        });
        let digests = SchemaDigests::of(contract, &entry.wire);
        let columns = [
            ("contract", Some(reference.to_string())),
            ("topic", Some(contract.topic.clone())),
            ("capture", mapping.map(|mapping| mapping.capture.to_string())),
            ("claim_uri", (!entry.wire.bodies.is_empty()).then(|| contract.claim_uri())),
            (
                "readers",
                bodies::readers(self.model, entry).map(|users| inert(&json!(users).to_string())),
            ),
            ("value_schema", digests.value),
            ("key_schema", digests.key),
            ("digest", Some(stamp(self.model, entry, mapping, self.settings.cleanup).to_string())),
            ("plan", plan.map(|plan| inert(&plan))),
        ];
        let given = columns
            .into_iter()
            .filter_map(|(name, value)| Some((name, self.engine.string(&value?))));
        let (names, values): (Vec<_>, Vec<_>) = given.unzip();
        let (prefix, names, values) =
            (&self.settings.outbox_schema, names.join(", "), values.join(",\n  "));
        format!("INSERT INTO {prefix}_contracts ({names}) VALUES (\n  {values}\n)")
    }

    fn body_schemas(&self, entry: &Entry) -> impl Iterator<Item = String> {
        let (prefix, contract) =
            (&self.settings.outbox_schema, entry.contract.reference().to_string());
        let insert = self.engine.fixed().insert_if_absent;
        bodies::schemas(entry).into_iter().map(move |(uri, schema)| {
            let [uri, contract] = [&uri, &contract].map(|text| self.engine.string(text));
            let hex = hex::encode(schema);
            format!("{insert} INTO {prefix}_claim_bodies (uri, contract, key_hash, body) VALUES (\n  {uri}, {contract}, x'', x'{hex}'\n)")
        })
    }

    pub(crate) fn statements(&self, statements: impl IntoIterator<Item = String>) -> String {
        Vec::from_iter(statements.into_iter().map(|sql| self.engine.statement(sql))).join("\n")
    }

    fn script(&self, template: &str, parts: &[(&str, String)]) -> String {
        let Fixed { begin, end, .. } = self.engine.fixed();
        let frame = [("begin", self.fill(begin, &[])), ("end", self.fill(end, &[]))];
        self.fill(template, &[parts, &frame].concat()) + "\n"
    }

    pub(crate) fn fill(&self, template: &str, parts: &[(&str, String)]) -> String {
        let DatabaseSettings { outbox_schema: prefix, cleanup, .. } = &self.settings;
        let string = |text: &str| self.engine.string(text);
        let names: IndexSet<String> =
            self.model.own().map(|entry| string(&entry.contract.name)).collect();
        let always = [
            ("prefix", prefix.clone()),
            ("namespace", string(self.namespace())),
            ("names", list_or_null(names)),
            (
                "own_tables",
                list_or_null(self.tables().map(|table| string(&format!("{prefix}_{table}")))),
            ),
            ("layout", LAYOUT.to_string()),
            ("cleanup", string(&cleanup.to_string())),
        ];
        fill(template.trim_end(), &[parts, &always].concat())
    }
}

fn json(plan: &impl serde::Serialize) -> String {
    serde_json::to_string(plan).expect("every key in a plan is text")
}

pub fn drop_trigger(name: &str) -> String {
    format!("DROP TRIGGER IF EXISTS {name}")
}

/// For `IN (...)`, which cannot be empty.
pub fn list_or_null(items: impl IntoIterator<Item = String>) -> String {
    let list = items.into_iter().collect::<Vec<_>>().join(", ");
    if list.is_empty() { "NULL".into() } else { list }
}

/// The same JSON in ASCII, with nothing that a client or a migration tool could take for an end or a placeholder.
fn inert(json: &str) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into()) {
        Some(c @ ' '..='~') if !";$".contains(c) => c.into(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect::<Vec<String>>().concat()
}

#[test]
fn inert_json_means_the_same() {
    let value = json!({"a;b": "${x} é 𝄞"});
    let text = inert(&value.to_string());
    assert!(text.is_ascii() && !text.contains([';', '$']), "{text}");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&text).unwrap(), value);
}
