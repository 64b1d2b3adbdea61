//! `eventpact tables`: the tables that the project's DDL leaves.

use crate::invocation::{self, Invocation, Needs, Outcome};
use eventpact_model::database::{Column, ColumnType, Database, ForeignKey, Table, TableName};
use eventpact_model::diagnostic::{Diagnostics, Severity};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// How to print the tables
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

pub fn run(arguments: Arguments, invocation: &Invocation) -> Outcome {
    let database = invocation.load(Needs::Tables)?.database.ok_or_else(|| {
        anyhow::anyhow!("this project has no tables: add `database`, with `dialect` and `ddl`, to eventpact.yaml")
    })?;
    invocation::report(warnings(&database))?;
    invocation::print(match arguments.format {
        Format::Human if database.tables.is_empty() => "The DDL defines no tables.\n".into(),
        Format::Human => database.tables.iter().map(describe).collect::<Vec<_>>().join("\n"),
        Format::Json => {
            let tables: Vec<Value> = database.tables.iter().map(table_json).collect();
            format!("{:#}\n", json!({ "tables": tables }))
        }
    })
}

/// An unsupported statement is an error only for a contract that maps its table.
fn warnings(database: &Database) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    warnings.extend(database.unsupported.iter().map(|unread| unread.diagnostic(Severity::Warning)));
    warnings.extend(database.tables.iter().flat_map(|table| database.procedural_warnings(table)));
    warnings
}

fn labels(column: &Column) -> Option<&[String]> {
    let element = if let ColumnType::Array(element) = &column.ty { element } else { &column.ty };
    if let ColumnType::Enum { labels, .. } = element { Some(labels) } else { None }
}

fn table_json(table: &Table) -> Value {
    let column = |column: &Column| {
        let mut value =
            json!({ "name": column.name, "type": column.declared, "nullable": column.nullable });
        if let Some(labels) = labels(column) {
            value["labels"] = json!(labels);
        }
        value
    };
    let name = |id: &TableName| json!({ "schema": id.schema, "name": id.name });
    let foreign_key = |key: &ForeignKey| {
        json!({
            "columns": key.columns,
            "schema": key.table.schema,
            "table": key.table.name,
            "references": key.references,
        })
    };
    json!({
        "schema": table.schema,
        "name": table.name,
        "primary_key": table.primary_key,
        "columns": table.columns.iter().map(column).collect::<Value>(),
        "unique_keys": table.unique_keys,
        "indexes": table.indexes,
        "foreign_keys": table.foreign_keys.iter().map(foreign_key).collect::<Value>(),
        "partition_of": table.partition_of.as_ref().map(name),
    })
}

fn describe(table: &Table) -> String {
    let width = |of: fn(&Column) -> &String| {
        let widths = table.columns.iter().map(|column| of(column).chars().count());
        widths.filter(|width| *width <= 40).max().unwrap_or(0)
    };
    let (names, types) = (width(|column| &column.name), width(|column| &column.declared));
    let mut lines = vec![table.id().to_string()];
    for column in &table.columns {
        let null = if column.nullable { "" } else { "not null" };
        let named = labels(column).filter(|_| !column.declared.starts_with("enum("));
        let labels = named.map_or(String::new(), |labels| format!("one of {}", labels.join(", ")));
        lines.push(format!(
            "  {:names$}  {:types$}  {null:8}  {labels}",
            column.name, column.declared
        ));
    }
    let keys = || [&table.primary_key].into_iter().chain(&table.unique_keys);
    let list = |kind: &str, columns: &[String]| format!("  {kind} ({})", columns.join(", "));
    if !table.primary_key.is_empty() {
        lines.push(list("primary key", &table.primary_key));
    }
    lines.extend(table.unique_keys.iter().map(|key| list("unique", key)));
    let plain = table.indexes.iter().filter(|index| keys().all(|key| key != *index));
    lines.extend(plain.map(|index| list("index", index)));
    for key in &table.foreign_keys {
        let target = list(&key.table.to_string(), &key.references);
        lines.push(format!(
            "{} references {}",
            list("foreign key", &key.columns),
            target.trim_start()
        ));
    }
    lines.extend(table.partition_of.iter().map(|parent| format!("  partition of {parent}")));
    lines.extend(table.inherits.iter().map(|parent| format!("  inherits {parent}")));
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}
