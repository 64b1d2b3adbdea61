//! The install and uninstall scripts for PostgreSQL.
//!
//! The protocol is fixed, and lives in the `.sql` files here. No routine depends on a user's table in the catalog, so none
//! blocks a migration: those that name tables are stored as templates, which the database writes anew when tables change.

mod blame;
mod events;
mod functions;
mod inserts;
mod links;
mod logged;
mod marks;
pub mod preview;
mod reads;
mod script;
mod triggers;

use crate::debezium::log_name;
use crate::drained::watches::route;
use crate::edges::{Edges, column};
use crate::expression::Printer;
use crate::names::shortened;
use crate::outbox::added::Call;
use crate::outbox::{LAYOUT, bodies, installed_mapping, losses, revisions};
use crate::postgres::encoding::Encoding;
use crate::postgres::walk::Walk;
use crate::postgres::{Postgres, array, bytes, regclass, string};
use crate::template::fill;
use crate::text::{call, case, comment, list, parenthesised, words};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::format::{SchemaDigests, digest};
use eventpact_model::plan::{Mapping, Plan};
use eventpact_model::resolve::{Entry, Model};
use eventpact_model::schema::Stream;
use eventpact_model::syntax::{Cleanup, DatabaseSettings, Source};
use indexmap::IndexSet;
use script::Script;
use serde_json::json;

const FIXED: &[&str] = &[
    include_str!("values.sql"),
    include_str!("encoders.sql"),
    include_str!("marks.sql"),
    include_str!("catalog.sql"),
    include_str!("linking.sql"),
    include_str!("watching.sql"),
    include_str!("publication.sql"),
    include_str!("logged.sql"),
    include_str!("protocol.sql"),
    include_str!("epochs.sql"),
    include_str!("violations.sql"),
    include_str!("publish.sql"),
    include_str!("commit.sql"),
    include_str!("backlog.sql"),
    include_str!("sweeps.sql"),
    include_str!("drain.sql"),
    include_str!("operations.sql"),
    include_str!("erase.sql"),
    include_str!("application.sql"),
    include_str!("obstacles.sql"),
    include_str!("installing.sql"),
];

/// The routines of layout 1 that are gone, or have other parameters or results.
const OUTDATED: &str = "affected_keys every_key flush keep_marks lock_command lock_out_writers lock_tables \
    mark_all new_mark refuse_key release_tables take_marks violated";

/// What a routine that reads the tables fixes, so that a session changes neither its results nor its plans. A plan made
/// while a table was empty must not scan it once it has grown, and a row security policy must not pass for a delete.
const SETTINGS: &str = "\
SET search_path FROM CURRENT SET row_security = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off";

/// What such a routine also fixes, because it decides how values become text.
const TEXT_SETTINGS: &str = "SET TimeZone = 'UTC' SET DateStyle = 'ISO, YMD' SET extra_float_digits = 1 SET bytea_output = 'hex'";

/// The same for types that a mapping can only cast to text. These take longest to set.
const RARE_SETTINGS: &str = "SET IntervalStyle = 'iso_8601' SET lc_monetary = 'C'";

/// How long a commit or a drain waits for a key that another holds. It is below the usual `deadlock_timeout`.
const KEY_WAIT: &str = "'500ms'";

/// The errors that a row's values can cause.
const VIOLATIONS: &str =
    "data_exception OR program_limit_exceeded OR cardinality_violation OR feature_not_supported";

fn prefix(Entry { contract, .. }: &Entry) -> String {
    format!("{}_v{}", script::plain_name(&shortened(&contract.name, 40)), contract.version)
}

/// The names of the routines in these files.
fn defined(files: &[&'static str]) -> impl Iterator<Item = &'static str> {
    let lines = files.iter().flat_map(|file| file.lines());
    lines.filter_map(|line| {
        line.strip_prefix("CREATE OR REPLACE FUNCTION @schema@.")?.split('(').next()
    })
}

/// One project's outbox.
pub struct Outbox<'a> {
    model: &'a Model,
    cleanup: Cleanup,
    max_fan_out: u32,
    outbox_schema: &'a str,
    pg: Postgres,
}

/// A published contract that is filled from tables.
struct Mapped<'a> {
    pg: &'a Postgres,
    entry: &'a Entry,
    mapping: &'a Mapping,
    printer: Printer<'a>,
    edges: Edges<'a>,
    /// What the names of its routines start with.
    prefix: String,
}

impl Mapped<'_> {
    /// `name@version`, as a literal.
    fn name(&self) -> String {
        string(&self.mapping.contract.to_string())
    }

    /// Whether it reads a column of such a type, or an array of one.
    fn reads(&self, wanted: fn(&ColumnType) -> bool) -> bool {
        self.mapping.query.relations.iter().any(|relation| {
            relation.reads.iter().any(|name| match &column(relation, name).ty {
                ColumnType::Array(element) => wanted(element),
                ty => wanted(ty),
            })
        })
    }

    fn walk<'w>(&'w self, encoding: &'w dyn Encoding) -> Walk<'w> {
        let Entry { contract, wire, .. } = self.entry;
        let (pg, printer, prefix) = (self.pg, &self.printer, &self.prefix);
        Walk { pg, contract, wire, printer, encoding, reason: "$2", prefix }
    }
}

impl<'a> Outbox<'a> {
    pub fn new(model: &'a Model, settings: &'a DatabaseSettings) -> Self {
        let &DatabaseSettings { cleanup, max_fan_out, ref outbox_schema, .. } = settings;
        Self { model, cleanup, max_fan_out, outbox_schema, pg: Postgres::late_bound(outbox_schema) }
    }

    /// A statement that fails if what is installed is another project's.
    pub fn guard(&self) -> String {
        format!("DO $$ BEGIN\n{}\nEND $$", self.fill(include_str!("guard.sql"), &[]))
    }

    pub fn install(&self, plan: &Plan) -> String {
        let published: Vec<&Entry> =
            self.model.own().filter(|entry| entry.is_published()).collect();
        let mapped: Vec<Mapped> =
            published.iter().filter_map(|entry| self.mapped(entry, plan)).collect();

        let mut script = Script::new(&self.pg);
        let versions =
            Vec::from_iter(mapped.iter().map(|it| self.add_mapped(it, &mapped, &mut script)));
        script.add(comment(&format!("{:-<110}", "All contracts ")));
        for entry in published.iter().filter(|entry| installed_mapping(plan, entry).is_none()) {
            self.register(entry, None, &mut script);
        }
        let appends = mapped.iter().filter(|it| it.mapping.append_only).map(Mapped::name);
        let appends = Some(Vec::from_iter(appends)).filter(|names| !names.is_empty());
        if appends.is_some() {
            script.routines.extend(defined(&inserts::FIXED).map(String::from));
            script.add(self.fill(&inserts::FIXED.join("\n"), &[]));
        }
        let appends = appends.map(|names| format!("ARRAY[{}]", names.join(", ")));
        let mut fixed = inserts::hooks::parts(&self.pg.schema, appends.as_deref());
        fixed.extend(functions::parts(&mapped));
        fixed.extend(self.event_checks(plan));
        events::add_dispatch(&mapped, &versions, &mut script);
        let sources = triggers::add(&mapped, &mut script);
        let mut cleanup = array([""; 0], "text");
        if self.cleanup == Cleanup::Immediate {
            script.routine("immediate_cleanup");
            script.add(self.fill(include_str!("cleanup.sql"), &[]));
            cleanup = self.fill(include_str!("cleanup_trigger.sql"), &[]);
        }

        let reads =
            |wanted: fn(&ColumnType) -> bool| mapped.iter().any(|contract| contract.reads(wanted));
        let rare = if reads(|ty| *ty == ColumnType::Other) { RARE_SETTINGS } else { "" };
        fixed.push(("text_settings", words([TEXT_SETTINGS, rare])));
        let upgrade = [
            (
                "sources",
                array(
                    sources.iter().map(|table| call("to_regclass", [regclass(table)])),
                    "regclass",
                ),
            ),
            ("outdated", array(OUTDATED.split_whitespace().map(string), "text")),
        ];
        let topics = published.iter().map(|entry| string(&entry.contract.topic));
        let emitters = mapped.iter().map(|contract| string(&format!("emit_{}", contract.prefix)));
        let checks = [
            ("loss", losses::loss(self.model, plan, Dialect::Postgres)),
            ("topics", array(topics, "text")),
            ("emitters", array(emitters, "text")),
        ];
        let parts = [
            ("guard", self.fill(include_str!("guard.sql"), &[])),
            ("losses", self.fill(include_str!("losses.sql"), &checks)),
            ("tables", self.fill(include_str!("tables.sql"), &[])),
            ("layout_2", self.fill(include_str!("layout_2.sql"), &[])),
            ("fixed", self.fill(&FIXED.join("\n"), &fixed)),
            ("scripts", self.fill(include_str!("scripts.sql"), &[])),
            ("leave_layout_1", self.fill(include_str!("leave_layout_1.sql"), &upgrade)),
            (
                "ignores_case",
                reads(|ty| matches!(ty, ColumnType::Text { case_insensitive: true, .. }))
                    .to_string(),
            ),
            ("cleanup", cleanup),
            ("routines", array(script.routines.iter().map(|name| string(name)), "text")),
            ("generated", script.statements.join("\n\n")),
        ];
        self.fill(include_str!("install.sql"), &parts) + "\n"
    }

    /// The parts of `add_event` that depend on the contracts.
    fn event_checks(&self, plan: &Plan) -> [(&'static str, String); 2] {
        let start = |bytes: &str, count| format!("encode(substr({bytes}, 1, {count}), 'hex')");
        let call = Call::new(self.model, plan, "name", "", start);
        let faults = call.faults().into_iter().map(|(test, fault)| (test, string(fault)));
        let fault = case("", &Vec::from_iter(faults), "NULL");
        [("event_fault", fault), ("event_op", call.op("was_live"))]
    }

    pub fn uninstall(&self) -> String {
        let scripts = include_str!("scripts.sql");
        let files = [FIXED, &[scripts]].concat();
        // After a schema-only dump the database does not list these.
        let appends = self.model.own().filter(|it| it.contract.stream == Stream::AppendOnly);
        let appends = appends.filter(|it| matches!(it.source, Some(Source::Tables(_))));
        let own = Vec::from_iter(appends.flat_map(|it| inserts::routines(&prefix(it))));
        let mut names: IndexSet<&str> =
            defined(&files).chain(OUTDATED.split_whitespace()).chain(["refuse_detached"]).collect();
        names.extend(own.iter().map(String::as_str));
        let parts = [
            ("scripts", self.fill(scripts, &[])),
            ("guard", self.fill(include_str!("guard.sql"), &[])),
            ("routines", array(names.into_iter().map(string), "text")),
        ];
        self.fill(include_str!("uninstall.sql"), &parts) + "\n"
    }

    fn fill(&self, template: &str, parts: &[(&str, String)]) -> String {
        let namespace = self.model.settings.namespace.as_ref().map_or("", |name| name.as_str());
        let mut names: Vec<String> =
            self.model.own().map(|entry| string(&entry.contract.name)).collect();
        names.dedup();
        let always = [
            ("schema", self.pg.schema.clone()),
            ("namespace", string(namespace)),
            ("names", array(names, "text")),
            ("log", log_name(self.outbox_schema, namespace)),
            ("layout", LAYOUT.to_string()),
            ("settings", format!("{SETTINGS}\n{TEXT_SETTINGS}\n{RARE_SETTINGS}")),
            ("key_wait", KEY_WAIT.into()),
            ("violations", VIOLATIONS.into()),
        ];
        fill(template.trim_end(), &[parts, &always].concat())
    }

    fn mapped<'m>(&'m self, entry: &'m Entry, plan: &'m Plan) -> Option<Mapped<'m>> {
        installed_mapping(plan, entry).map(|mapping| Mapped {
            pg: &self.pg,
            entry,
            mapping,
            printer: Printer::new(&self.pg, &mapping.query),
            edges: Edges::new(mapping),
            prefix: prefix(entry),
        })
    }

    /// Adds a contract with its own routines, and returns their version.
    fn add_mapped(&self, contract: &Mapped, all: &[Mapped], script: &mut Script) -> String {
        let mut own = Script::new(&self.pg);
        if contract.mapping.append_only {
            inserts::add(contract, &mut own);
        } else {
            reads::add(contract, &mut own);
            marks::add(contract, &mut own);
            logged::add(contract, &mut own);
        }
        events::add(contract, &mut own);
        let links = links::of(contract).into_iter().map(|link| string(&json!(link).to_string()));
        let links = call("to_jsonb", [array(links, "jsonb")]);
        let templates = own.templates.iter().map(|text| format!("$template$\n{text}\n$template$"));
        let routes =
            contract.edges.edges.iter().map(|edge| string(&route(&contract.edges, edge.joined)));
        let arguments = [contract.name(), array(routes, "text"), links, array(templates, "text")];
        let store = format!("PERFORM {};", self.pg.call("store_mapping", arguments));
        let version = digest(&(store.clone() + &events::events(contract, all, events::KEYS)));

        script.add(comment(&format!("{:-<110}", format!("{} ", contract.mapping.contract))));
        self.register(contract.entry, Some((contract, &version)), script);
        script.add(store);
        script.statements.append(&mut own.statements);
        script.routines.append(&mut own.routines);
        version
    }

    fn register(&self, entry: &Entry, mapped: Option<(&Mapped, &str)>, script: &mut Script) {
        let (contract, (mapped, version)) = (&entry.contract, mapped.unzip());
        let digests = SchemaDigests::of(contract, &entry.wire);
        let stamp = crate::outbox::stamp(
            self.model,
            entry,
            mapped.map(|mapped| mapped.mapping),
            self.cleanup,
        );
        let columns = [
            ("contract", Some(contract.reference().to_string())),
            ("topic", Some(contract.topic.clone())),
            ("capture", mapped.map(|mapped| mapped.mapping.capture.to_string())),
            ("on_violation", mapped.map(|mapped| mapped.mapping.on_violation.to_string())),
            ("prefix", mapped.map(|mapped| mapped.prefix.clone())),
            ("version", version.map(String::from)),
            ("max_fan_out", mapped.map(|_| self.max_fan_out.to_string())),
            ("claim_uri", (!entry.wire.bodies.is_empty()).then(|| contract.claim_uri())),
            ("stamp", Some(stamp.to_string())),
            ("value_schema", digests.value),
            ("key_schema", digests.key),
        ];
        let readers = bodies::readers(self.model, entry);
        let readers =
            readers.map(|roles| ("readers", array(roles.into_iter().map(string), "text")));
        let alike = mapped.map(|_| revisions::alike(entry));
        let alike = alike.map(|all| ("alike", array(all.iter().map(|it| string(it)), "text")));
        let given = columns.into_iter().filter_map(|(name, value)| Some((name, string(&value?))));
        let (names, values): (Vec<_>, Vec<_>) = given.chain(readers).chain(alike).unzip();
        let (names, values) = (parenthesised(&list(names)), parenthesised(&list(values)));
        script.add(format!("INSERT INTO {}.contracts {names}\nVALUES {values};", self.pg.schema));
        for (own, earlier) in revisions::lenders(entry) {
            let arguments = [contract.reference().to_string(), own, earlier].map(|it| string(&it));
            script.add(format!("PERFORM {};", self.pg.call("borrow_id", arguments)));
        }
        for (uri, schema) in bodies::schemas(entry) {
            let values = list([uri, contract.reference().to_string()].map(|text| string(&text)));
            script.add(format!(
                "INSERT INTO {}.claim_bodies (uri, contract, key, body)\nVALUES ({values}, '', {})\nON CONFLICT DO NOTHING;",
                self.pg.schema,
                bytes(schema.as_bytes())
            ));
        }
    }
}
