//! The names of an outbox's objects on the engines where they stand among the user's own.
//!
//! A prefix alone would not tell them apart: `shop_item` may be the user's table beside the outbox `shop`.

const SUFFIXES: &str = "add_body add_event backfills bindings claim_bodies context contracts emit epochs facts \
    frames heartbeat held installation outbox quarantine queue readable_bodies relay state";

/// The prefixes of all outboxes in a database, of any project.
pub struct Outboxes(Vec<String>);

impl Outboxes {
    /// `tables` are those with a column `claim_uri`.
    pub fn among(tables: impl IntoIterator<Item = String>) -> Self {
        Self(
            tables
                .into_iter()
                .filter_map(|it| Some(it.strip_suffix("_contracts")?.into()))
                .collect(),
        )
    }

    fn suffixes<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |prefix| name.strip_prefix(prefix)?.strip_prefix('_'))
    }

    /// Of a table, a view or a routine.
    pub fn own(&self, name: &str) -> bool {
        self.suffixes(name).any(|suffix| SUFFIXES.split_whitespace().any(|own| own == suffix))
    }

    pub fn own_trigger(&self, name: &str, table: &str) -> bool {
        self.own(table) || self.suffixes(name).any(|suffix| suffix.starts_with('_'))
    }
}
