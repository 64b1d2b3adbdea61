//! Tables replayed from DDL, and every mapping checked and typed against them. This is the only user of `sqlparser`.
//!
//! `expression` types one piece of SQL, and `source` walks a whole `source`.
//! No compatibility promise covers this crate: use `eventpact-codegen`.

pub mod ddl;
mod expression;
mod planner;
mod source;
#[cfg(test)]
mod tests;

pub use expression::{Listed, definitions, listed};

use eventpact_model::database::{Database, find_table};
use eventpact_model::diagnostic::{Diagnostic, Diagnostics, Severity};
use eventpact_model::plan::Plan;
use eventpact_model::resolve::Model;
use eventpact_model::schema::Status;
use eventpact_model::syntax::Source;

/// Whether a name needs quotes to be a table or a column in an expression.
pub fn is_reserved(name: &str) -> bool {
    use sqlparser::keywords::{ALL_KEYWORDS, ALL_KEYWORDS_INDEX};
    use sqlparser::keywords::{RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_IDENTIFIER};
    let is_operator =
        ["and", "or", "not", "case", "null", "true", "false", "default", "user", "array", "cast"]
            .contains(&&*name.to_lowercase());
    let keyword = ALL_KEYWORDS.binary_search(&&*name.to_ascii_uppercase());
    is_operator
        || keyword.map(|index| &ALL_KEYWORDS_INDEX[index]).is_ok_and(|word| {
            RESERVED_FOR_COLUMN_ALIAS.contains(word) || RESERVED_FOR_IDENTIFIER.contains(word)
        })
}

/// `database` is `None` if the project has none, or if its DDL could not be read, which is already reported.
pub fn build(model: &Model, database: Option<&Database>, diagnostics: &mut Diagnostics) -> Plan {
    let tables = database.map(|database| database.tables.clone()).unwrap_or_default();
    let mut plan = Plan { tables, ..Plan::default() };
    for entry in model.own().filter(|entry| entry.contract.status != Status::Retired) {
        diagnostics.about(entry.contract.reference(), |diagnostics| {
            match (&entry.source, database) {
                (Some(Source::Tables(source)), Some(database)) => {
                    plan.mappings.extend(source::mapping(entry, source, database, diagnostics));
                }
                (Some(Source::Tables(source)), None) if model.settings.database.is_none() => {
                    let message = "`source` names a table, and the project has no database";
                    diagnostics.push(
                        Diagnostic::error("missing-database", message).at(&source.table.span).help(
                            "add `database`, with its `dialect` and `ddl`, to eventpact.yaml",
                        ),
                    );
                }
                (Some(Source::Streams(source)), _) => {
                    plan.enrichments.extend(source::enrichment(entry, source, model, diagnostics));
                }
                _ => {}
            }
        });
    }
    diagnostics.extend(source::logged::check(&plan));
    if let Some((settings, database)) = model.settings.database.as_ref().zip(database) {
        for figures in &settings.tables {
            if let Err(mut unknown) = find_table(database, &figures.table) {
                unknown.message += ", so its figures are not used";
                unknown.severity = Severity::Warning;
                diagnostics.push(*unknown);
            }
        }
    }
    plan
}
