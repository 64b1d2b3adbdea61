//! `eventpact.yaml`, as written.

use super::keys::{DATABASE, DEFAULTS, FIGURES, MIGRATE, OUTBOX, PROJECT, TEAM};
use super::read::Keys;
use super::yaml::Node;
use super::{
    Consumed, ConsumerRepository, Identity, Repository, Text, is_snake_case, repositories,
};
use crate::database::Dialect;
use crate::diagnostic::{Diagnostic, Diagnostics, Span, Spanned};
use crate::schema::{Compatibility, Format, Framing};
use crate::words;
pub use eventpact_wire::stored::Cleanup;
use indexmap::IndexMap;
use std::path::Path;

words! {
    Joiner { Flink = "flink", Ksqldb = "ksqldb" }
    RuleLevel { Allow = "allow", Warn = "warn", Deny = "deny" }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub span: Span,
    /// Only a project with contracts of its own needs one.
    pub namespace: Option<Text>,
    /// The imports that are paths, relative to the project.
    pub imports: Vec<Text>,
    pub git_imports: Vec<Repository>,
    pub consumer: Option<Identity>,
    /// Where it is given, only these imported contracts get types.
    pub consumes: Option<Vec<Consumed>>,
    pub consumers: Vec<ConsumerRepository>,
    pub languages: Option<Vec<Text>>,
    pub teams: IndexMap<String, Team>,
    pub defaults: Defaults,
    pub database: Option<DatabaseSettings>,
    pub rules: Vec<(Text, RuleLevel)>,
    /// The stream processors that every job must suit. `None` writes a job for each that can run it.
    pub joiners: Option<Vec<Joiner>>,
}

#[derive(Clone, Debug, Default)]
pub struct Team {
    pub contact: String,
    pub reviewers: Vec<Text>,
    pub principals: Vec<Text>,
    /// `None` stands for a role of the team's name.
    pub database_roles: Option<Vec<Text>>,
}

impl Team {
    /// The database roles of the team of this name.
    pub fn roles<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let declared = self.database_roles.as_ref();
        declared.map_or(vec![name], |roles| roles.iter().map(|role| role.as_str()).collect())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Defaults {
    pub format: Option<Spanned<Format>>,
    pub framing: Option<Spanned<Framing>>,
    pub compatibility: Option<Spanned<Compatibility>>,
    pub partitions: Option<u32>,
    pub max_event_bytes: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct DatabaseSettings {
    /// The `database` key.
    pub span: Span,
    pub dialect: Dialect,
    /// Dump files and migration folders, relative to the project.
    pub ddl: Vec<Text>,
    /// With one, `ddl` is the snapshot alone.
    pub migrate: Option<MigrateSettings>,
    /// The signatures of immutable functions that the DDL does not show.
    pub functions: Vec<Text>,
    pub tables: Vec<TableFigures>,
    pub cleanup: Cleanup,
    /// The most rows that a commit on PostgreSQL follows one join to.
    pub max_fan_out: u32,
    /// A plain identifier: the outbox's schema on PostgreSQL, and its tables' prefix elsewhere.
    pub outbox_schema: String,
}

/// How the project's own migration tool is run on a scratch database.
#[derive(Clone, Debug)]
pub struct MigrateSettings {
    pub command: Text,
    /// Paths and patterns, relative to the project.
    pub migrations: Vec<Text>,
    folder: Option<Text>,
    /// The names of variables.
    pub env: Vec<Text>,
    pub extensions: Vec<Text>,
}

impl MigrateSettings {
    /// Where the command runs, relative to the project.
    pub fn folder(&self) -> &Path {
        Path::new(self.folder.as_ref().map_or(".", |folder| folder.as_str()))
    }

    fn read(
        keys: &Keys,
        dialect: Dialect,
        ddl: &[Text],
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        keys.require_whole(&["command"], diagnostics);
        let mut texts = |key| keys.texts(key, diagnostics).unwrap_or_default();
        let (migrations, env, extensions) =
            (texts("migrations"), texts("env"), texts("extensions"));
        let (command, folder) =
            (keys.text("command", diagnostics)?, keys.text("folder", diagnostics));
        let mut refuse = |rule, at: &Span, message: &str, help: &str| {
            diagnostics.push(Diagnostic::error(rule, message).at(at).help(help));
        };
        if let Some(node) = keys.get("migrations").filter(|node| node.items().is_empty()) {
            let help = "list their folders, so that the gate sees when they change";
            refuse("invalid-value", &node.span, "`migrations` is empty", help);
        }
        for path in migrations.iter().chain(&folder).filter(|it| Path::new(it.as_str()).has_root())
        {
            let message =
                "this path is absolute, so it would be the same for the base and the branch";
            refuse("invalid-value", &path.span, message, "write it relative to eventpact.yaml");
        }
        let is_reserved = |name: &&Text| {
            ["DATABASE_URL", "EVENTPACT_", "PG", "MYSQL_"]
                .iter()
                .any(|it| name.to_uppercase().starts_with(it))
        };
        for name in env.iter().filter(is_reserved) {
            let message = "this variable could lead the command to another database";
            refuse(
                "invalid-value",
                &name.span,
                message,
                "remove it: the command gets the scratch database in DATABASE_URL",
            );
        }
        for name in
            env.iter().filter(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        {
            let help =
                "list only names here, and set a value in the command, as in `NAME=value tool`";
            refuse("invalid-value", &name.span, "this is not the name of a variable", help);
        }
        if let Some(name) = extensions.first().filter(|_| dialect != Dialect::Postgres) {
            refuse(
                "conflicting-settings",
                &name.span,
                "only PostgreSQL has extensions",
                "remove `extensions`",
            );
        }
        if ddl.len() != 1 {
            let message = "with `migrate`, `ddl` must list one file: the snapshot";
            let help = "write `ddl: [schema.sql]`, and run `eventpact db snapshot`";
            refuse(
                "conflicting-settings",
                ddl.get(1).map_or(&command.span, |it| &it.span),
                message,
                help,
            );
        }
        Some(Self { command, migrations, folder, env, extensions })
    }
}

/// What the DDL cannot tell about a table.
#[derive(Clone, Debug)]
pub struct TableFigures {
    pub table: Text,
    pub rows: Option<u64>,
    pub writes_per_day: Option<u64>,
}

const DEFAULT_OUTBOX: &str = "eventpact";

impl Settings {
    /// The outbox's schema or prefix.
    pub fn outbox(&self) -> &str {
        self.database.as_ref().map_or(DEFAULT_OUTBOX, |database| &database.outbox_schema)
    }
}

/// The newest `eventpact:` that this release reads.
const FORMAT_VERSION: u32 = 1;

/// `None` if the file is in a format that this release does not know, where further errors would only mislead.
pub fn settings(root: &Node, diagnostics: &mut Diagnostics) -> Option<Settings> {
    if let Some(node) = root.get("eventpact").filter(|node| !node.is_null()) {
        let version = node.count(1..=u32::MAX, diagnostics)?;
        if version > FORMAT_VERSION {
            let message = format!(
                "this project is in format {version}, and this eventpact reads format {FORMAT_VERSION}"
            );
            diagnostics.push(
                Diagnostic::error("newer-format", message).at(&node.span).help("upgrade eventpact"),
            );
            return None;
        }
    }
    let keys = root.section(&PROJECT, diagnostics)?;
    let namespace = keys.text("namespace", diagnostics);
    if let Some(namespace) =
        namespace.as_ref().filter(|namespace| !namespace.split('.').all(is_snake_case))
    {
        diagnostics.push(
            Diagnostic::error(
                "invalid-name",
                format!(
                    "`{}` is not a namespace that Avro and Protobuf both take",
                    namespace.value
                ),
            )
            .at(&namespace.span)
            .help("write lower-case words with dots between them, such as `com.example.shop`"),
        );
    }
    let teams = keys
        .named("teams", diagnostics)
        .into_iter()
        .map(|(name, node)| (name.value.clone(), team(node, diagnostics)))
        .collect();
    let rules = keys
        .named("rules", diagnostics)
        .into_iter()
        .filter_map(|(rule, node)| Some((rule.clone(), node.word(diagnostics)?.value)))
        .collect();
    let (imports, git_imports) = repositories::imports(&keys, diagnostics);
    Some(Settings {
        span: root.span.clone(),
        namespace,
        imports,
        git_imports,
        consumer: repositories::identity(&keys, diagnostics),
        consumes: repositories::consumes(&keys, diagnostics),
        consumers: repositories::consumers(&keys, diagnostics),
        languages: keys.texts("languages", diagnostics),
        teams,
        defaults: keys
            .section("defaults", &DEFAULTS, diagnostics)
            .map(|keys| Defaults::read(&keys, diagnostics))
            .unwrap_or_default(),
        database: match keys.entry("database") {
            Some((key, node)) => Some(database(&key.span, node, diagnostics)?),
            None => None,
        },
        rules,
        joiners: keys.get("joiners").filter(|node| !node.items().is_empty()).map(|node| {
            let words = node.items().iter().filter_map(|item| Some(item.word(diagnostics)?.value));
            Vec::from_iter(words.collect::<std::collections::BTreeSet<Joiner>>())
        }),
    })
}

fn team(node: &Node, diagnostics: &mut Diagnostics) -> Team {
    let Some(keys) = node.section(&TEAM, diagnostics) else { return Team::default() };
    keys.require_whole(&["contact"], diagnostics);
    Team {
        contact: keys.text("contact", diagnostics).map(|contact| contact.value).unwrap_or_default(),
        reviewers: keys.texts("reviewers", diagnostics).unwrap_or_default(),
        principals: keys.texts("principals", diagnostics).unwrap_or_default(),
        database_roles: keys.texts("database_roles", diagnostics),
    }
}

impl Defaults {
    /// A contract has the same keys.
    pub(super) fn read(keys: &Keys, diagnostics: &mut Diagnostics) -> Self {
        Self {
            format: keys.word("format", diagnostics),
            framing: keys.word("framing", diagnostics),
            compatibility: keys.word("compatibility", diagnostics),
            partitions: keys.count("partitions", 1, diagnostics),
            max_event_bytes: keys.count("max_event_bytes", 1, diagnostics),
        }
    }
}

fn database(span: &Span, node: &Node, diagnostics: &mut Diagnostics) -> Option<DatabaseSettings> {
    use Dialect::*;
    const DIALECTS: [(&str, Dialect); 5] = [
        ("postgres", Postgres),
        ("postgresql", Postgres),
        ("mysql", Mysql),
        ("mariadb", Mariadb),
        ("sqlite", Sqlite),
    ];
    let keys = node.section(&DATABASE, diagnostics)?;
    let dialect = keys.get("dialect")?.choice(DIALECTS.into_iter(), diagnostics)?;
    let tables = keys
        .named("tables", diagnostics)
        .into_iter()
        .filter_map(|(table, node)| {
            let keys = node.section(&FIGURES, diagnostics)?;
            let mut figure = |key| keys.get(key)?.count(0..=u64::MAX, diagnostics);
            Some(TableFigures {
                table: table.clone(),
                rows: figure("rows"),
                writes_per_day: figure("writes_per_day"),
            })
        })
        .collect();
    let outbox = keys.section("outbox", &OUTBOX, diagnostics);
    let cleanup = outbox.as_ref().and_then(|keys| keys.word("cleanup", diagnostics));
    if let Some(Spanned { value: Cleanup::Blackhole, span }) = &cleanup
        && !matches!(dialect, Mysql | Mariadb)
    {
        let message = "only MySQL and MariaDB have the BLACKHOLE engine";
        diagnostics.push(
            Diagnostic::error("conflicting-settings", message).at(span).help("write `immediate`"),
        );
    }
    let max_fan_out =
        outbox.as_ref().and_then(|keys| keys.get("max_fan_out")?.count(0..=1_000_000, diagnostics));
    let schema = outbox.and_then(|keys| keys.text("schema", diagnostics));
    // The length leaves room for what follows a prefix within MySQL's 64 characters.
    if let Some(schema) = schema
        .as_ref()
        .filter(|name| !is_snake_case(name) || name.len() > 30 || name.starts_with("pg_"))
    {
        diagnostics.push(
            Diagnostic::error("invalid-name", format!("`{}` cannot name the outbox", schema.value))
                .at(&schema.span)
                .help("write up to 30 lower-case letters, digits and `_`, not starting with `pg_`"),
        );
    }
    let ddl = keys.texts("ddl", diagnostics).unwrap_or_default();
    let functions = keys.texts("functions", diagnostics).unwrap_or_default();
    if let Some(first) = functions.first().filter(|_| dialect != Postgres) {
        let message = "only on PostgreSQL can a mapping call the database's functions";
        let error = Diagnostic::error("conflicting-settings", message).at(&first.span);
        diagnostics.push(error.help("compute the value in a stored generated column"));
    }
    let migrate = match keys.get("migrate") {
        Some(node) if node.scalar().is_some() => {
            let help = "write `command: ...` below it, and `migrations: [FOLDER]` so that the gate sees when they change";
            diagnostics.push(node.mismatch("the keys of `migrate`").help(help));
            None
        }
        _ => keys.section("migrate", &MIGRATE, diagnostics),
    };
    Some(DatabaseSettings {
        span: span.clone(),
        dialect,
        migrate: migrate.and_then(|keys| MigrateSettings::read(&keys, dialect, &ddl, diagnostics)),
        ddl,
        functions,
        tables,
        cleanup: cleanup.map_or(Cleanup::Keep, |cleanup| cleanup.value),
        max_fan_out: max_fan_out.unwrap_or(1000),
        outbox_schema: schema.map_or(DEFAULT_OUTBOX.into(), |schema| schema.value),
    })
}
