//! `eventpact init`

use super::columns::Columns;
use super::scaffold::{Names, Scaffold};
use super::tables;
use crate::invocation::{Invocation, Needs, Outcome};
use anyhow::{Context, anyhow};
use eventpact_model::database::find_table;
use eventpact_model::diagnostic::{SourceFile, Spanned, quoted};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const EXAMPLE_FILE: &str = "schema.sql";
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
    /// A dump file or a folder of migrations [default: the project's own, or an example]
    #[arg(long, value_name = "PATH")]
    ddl: Vec<PathBuf>,
    /// The table of which each row is one event. A small draft is proposed from its columns and foreign keys
    #[arg(long)]
    table: Option<String>,
    /// The engine of the DDL
    #[arg(long, default_value = "postgres", value_parser = ["postgres", "mysql", "mariadb", "sqlite"], ignore_case = true)]
    dialect: String,
    #[command(flatten)]
    names: Names,
}

pub fn run(
    Arguments { ddl, table, dialect, names }: Arguments,
    invocation: &Invocation,
) -> Outcome {
    let (root, is_example) = (invocation.destination(), ddl.is_empty() && table.is_none());
    if is_example && invocation.root().is_ok() {
        return Err(anyhow!(
            "{} is a project already; --table adds a contract to it",
            root.display()
        )
        .into());
    }
    let mut scaffold = Scaffold::open(root, &names, None, || {
        let mut files = ddl.iter().map(|path| relative(root, path)).collect::<Outcome<Vec<_>>>()?;
        files.extend(is_example.then(|| EXAMPLE_FILE.into()));
        Ok(if files.is_empty() {
            Value::Null
        } else {
            json!({"dialect": dialect.to_lowercase(), "ddl": files})
        })
    })?;
    if is_example {
        scaffold.write(EXAMPLE_FILE, EXAMPLE)?;
    }
    let project = scaffold.load(Needs::Everything)?;
    let database = project.database.as_ref().context("name the tables' DDL with --ddl")?;
    let Some(name) = table.or(is_example.then(|| "item".into())) else {
        let some = quoted(database.tables.iter().take(50).map(|table| table.id()));
        return Err(anyhow!("name the root with --table. The DDL has {some}").into());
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
    // It is guessed from names, so nothing may lock or install it before somebody has read it.
    draft.is_provisional = !is_example;
    scaffold.finish(vec![draft])
}

/// From the project, with `/`, so that it holds in every checkout.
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
