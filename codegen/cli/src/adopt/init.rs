//! `eventpact init`

use super::columns::Columns;
use super::draft::keys;
use super::scaffold::{Names, Scaffold};
use super::tables;
use crate::db;
use crate::invocation::{Invocation, Needs, Outcome};
use anyhow::{Context, anyhow};
use eventpact_model::database::{Dialect, find_table};
use eventpact_model::diagnostic::{SourceFile, Spanned, quoted};
use eventpact_project::Disk;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const SCHEMA_FILE: &str = "schema.sql";
const EXAMPLE: &str = "\
-- An example. Point `database.ddl` in eventpact.yaml to your own dump or migrations.
CREATE TABLE brand (
    id   bigint PRIMARY KEY,
    name varchar(100) NOT NULL
);

CREATE TABLE item (
    id       bigint PRIMARY KEY,
    name     varchar(200) NOT NULL,
    price    decimal(10, 2) NOT NULL,
    brand_id bigint NOT NULL,
    FOREIGN KEY (brand_id) REFERENCES brand (id)
);
CREATE INDEX item_brand ON item (brand_id);
";

#[derive(clap::Args)]
pub struct Arguments {
    /// The table to publish, with one event for each row. The contract is drafted from its columns and foreign keys
    #[arg(long)]
    table: Option<String>,
    /// Read the tables from this SQL dump or folder of migrations
    #[arg(long, value_name = "PATH")]
    ddl: Vec<PathBuf>,
    /// Read the tables from this database, and save them as schema.sql. Without it or --ddl, --table uses the project's
    /// DDL, or else DATABASE_URL
    #[arg(long, value_name = "URL", conflicts_with = "ddl")]
    database: Option<String>,
    /// The database engine [default: that of the URL, or postgres]
    #[arg(long, value_parser = ["postgres", "mysql", "mariadb", "sqlite"], ignore_case = true)]
    dialect: Option<String>,
    /// Write an active contract instead of a draft, so that you can lock and install it at once
    #[arg(long)]
    active: bool,
    /// Publish plain JSON, which needs no schema registry [default: Avro with registry ids]
    #[arg(long)]
    no_registry: bool,
    #[command(flatten)]
    names: Names,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let Arguments { table, ddl, database, dialect, active, no_registry, names } = arguments;
    let root = invocation.destination();
    let is_example = ddl.is_empty() && table.is_none() && database.is_none();
    if is_example && invocation.root().is_ok() {
        return Err(anyhow!(
            "{} is a project already; use --table to add a contract to it",
            root.display()
        )
        .into());
    }
    let may_connect = !is_example && ddl.is_empty() && lacks_database(invocation);
    if database.is_some() && !may_connect {
        return Err(anyhow!(
            "the project already has a database; leave out --database to use its DDL, or refresh that with `eventpact db snapshot`"
        )
        .into());
    }
    let url = database.or_else(|| std::env::var("DATABASE_URL").ok());
    let url = url.as_deref().map(str::trim).filter(|url| may_connect && !url.is_empty());
    // A dialect's name also starts its URLs.
    let named = dialect.as_deref().or(url).unwrap_or_default().to_lowercase();
    let dialect = [Dialect::Mysql, Dialect::Mariadb, Dialect::Sqlite]
        .into_iter()
        .find(|it| named.starts_with(it.name()))
        .unwrap_or(Dialect::Postgres);
    let schema = match url {
        Some(url) => Some(db::read_schema(dialect, url)?),
        None => is_example.then(|| EXAMPLE.into()),
    };

    let mut scaffold = Scaffold::open(root, &names, None, || {
        let mut files = ddl.iter().map(|path| relative(root, path)).collect::<Outcome<Vec<_>>>()?;
        files.extend(schema.is_some().then(|| SCHEMA_FILE.into()));
        Ok(if files.is_empty() {
            Value::Null
        } else {
            json!({"dialect": dialect.name(), "ddl": files})
        })
    })?;
    if let Some(schema) = &schema {
        scaffold.write(SCHEMA_FILE, schema, "move it away, or read it with --ddl")?;
    }
    let project = scaffold.load(Needs::Everything)?;
    let database = (project.database.as_ref())
        .context("say where the tables are, with `--database URL`, DATABASE_URL or `--ddl PATH`")?;
    let Some(name) = table.or(is_example.then(|| "item".into())) else {
        let some = quoted(database.tables.iter().take(50).map(|table| table.id()));
        return Err(anyhow!("choose a table with --table. The tables are {some}").into());
    };
    let name = Spanned { span: SourceFile::new("--table", &name).span(0..name.len()), value: name };
    let table = find_table(database, &name).map_err(|error| {
        let places = error
            .related
            .iter()
            .map(|(at, label)| format!("; {}:{}: {label}", at.file().path, at.line_and_column().0));
        anyhow!(
            "{}{}; {}",
            error.message,
            places.collect::<String>(),
            error.help.unwrap_or_default()
        )
    })?;
    let columns = Columns::new(&project, database);
    let mut draft = tables::draft(database, &columns, table, names.name.as_deref())?;
    // The draft is guessed from names, so by default it cannot be locked or installed until somebody has read it.
    draft.is_provisional = !is_example && !active;
    if active && let Some(source) = &mut draft.source {
        // Nobody has reviewed the contract, so it must not make the application's writes fail.
        source["on_violation"] = json!("quarantine");
    }
    if no_registry {
        // Without a registry, an Avro consumer could not read revisions that are newer than its own.
        draft.settings.extend(keys(json!({"format": "json", "framing": "none"})));
    }
    scaffold.finish(vec![draft])
}

/// Also true if there is no project yet. Errors in the settings are reported later, by the scaffold.
fn lacks_database(invocation: &Invocation) -> bool {
    let settings = |root| eventpact_project::settings(&Disk::new(root));
    invocation.root().ok().and_then(settings).is_none_or(|settings| settings.database.is_none())
}

/// The path relative to the project and with `/`, so that it works in every checkout.
fn relative(root: &Path, path: &Path) -> Outcome<String> {
    let (root, path) = (
        root.canonicalize()?,
        path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?,
    );
    let shared = root.iter().zip(&path).take_while(|(a, b)| a == b).count();
    let up = root.iter().skip(shared).map(|_| "..".into());
    let parts =
        Vec::from_iter(up.chain(path.iter().skip(shared).map(|part| part.to_string_lossy())));
    Ok(if parts.is_empty() { ".".into() } else { parts.join("/") })
}
