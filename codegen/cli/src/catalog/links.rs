//! The name of each page. All pages are in one folder, and only a contract's has no hyphen.

use eventpact_model::database::TableName;
use eventpact_model::schema::Contract;
use serde::Serialize;
use sha2::{Digest, Sha256};

/// Three such parts and their hashes still make a name that every file system takes.
const MAX_PART: usize = 48;

#[derive(Clone, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub name: String,
    pub href: String,
}

pub fn slug(contract: &Contract) -> String {
    format!("{}.v{}", contract.name, contract.version)
}

pub fn contract(contract: &Contract) -> Link {
    Link { name: contract.reference().to_string(), href: format!("{}.html", slug(contract)) }
}

/// To the row of the field at this path.
pub fn field(contract: &Contract, path: &str) -> Link {
    let last = contract.follow(path).and_then(|mut steps| steps.pop());
    let row = last.map(|(holder, member, _)| format!("#field-{holder}.{member}"));
    Link { name: path.into(), href: format!("{}.html{}", slug(contract), row.unwrap_or_default()) }
}

pub fn table(table: &TableName) -> Link {
    Link { name: table.to_string(), href: format!("table-{}.html", table_slug(table)) }
}

pub fn column(table: &TableName, column: &str) -> Link {
    let href = format!("column-{}.{}.html", table_slug(table), part(column));
    Link { name: format!("{table}.{column}"), href }
}

fn table_slug(TableName { schema, name }: &TableName) -> String {
    match schema.as_deref() {
        None | Some("public") => part(name),
        Some(schema) => format!("{}.{}", part(schema), part(name)),
    }
}

/// A name in SQL can hold anything, and two can differ in case alone. One that is not plain gets its hash.
fn part(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    match String::from_iter(name.chars().map(plain).take(MAX_PART)) {
        same if same == name => same,
        other => format!("{other}-{}", hex::encode(&Sha256::digest(name)[..6])),
    }
}
