//! What an install records about a contract besides its plan: the sweep that it owes, the facts of the catalog that
//! drains compare, and the registry ids that it borrows.

use super::triggers::{Trigger, triggers};
use super::{DrainedOutbox, list_or_null};
use crate::drained::stored;
use crate::drained::watches::watches;
use crate::edges::column;
use crate::names::backticked;
use crate::outbox::revisions;
use eventpact_model::database::Database;
use eventpact_model::format::{descriptor, digest};
use eventpact_model::plan::Mapping;
use eventpact_model::resolve::Entry;
use eventpact_wire::plan::catalog::{self, Source};
use indexmap::IndexMap;
use serde_json::json;

/// One contract that is filled from tables.
#[derive(Clone)]
pub struct Captured<'a> {
    pub entry: &'a Entry,
    pub mapping: &'a Mapping,
    /// The triggers that it would have alone. Those that are installed have the same names.
    pub triggers: Vec<String>,
    pub known: Vec<(String, Vec<String>)>,
    /// Changes with whatever can make a key stale or free it from quarantine, apart from a revision's schema.
    basis: String,
}

impl<'a> Captured<'a> {
    /// The same contract, read by other queries.
    pub fn with_mapping(&self, mapping: &'a Mapping) -> Self {
        Self { mapping, ..self.clone() }
    }

    pub fn sources(&self) -> Vec<Source> {
        let mut tables = IndexMap::<&String, IndexMap<_, _>>::new();
        for relation in &self.mapping.query.relations {
            let typed = |name: &String| (name.clone(), stored::ty(&column(relation, name).ty));
            tables
                .entry(&relation.table.name)
                .or_default()
                .extend(relation.reads.iter().map(typed));
        }
        let source = |(table, columns): (&String, IndexMap<_, _>)| Source {
            table: table.clone(),
            columns: columns.into_iter().collect(),
        };
        tables.into_iter().map(source).collect()
    }
}

impl<'a> DrainedOutbox<'a> {
    pub(super) fn captured(
        &self,
        database: &Database,
        entry: &'a Entry,
        mapping: &'a Mapping,
    ) -> Captured<'a> {
        let watches = watches(mapping.capture.has_triggers().then_some(mapping));
        let triggers = triggers(self.engine, database, &watches, self.prefix());
        let known = self.engine.known(database, &watches);
        let codec = descriptor(&entry.contract, &entry.wire);
        let limits = (codec.max_event_bytes, codec.types, codec.key_fields);
        let basis = digest(&json!([mapping.digest(), limits, known]).to_string());
        let triggers = triggers.into_iter().map(|Trigger { name, .. }| name).collect();
        Captured { entry, mapping, triggers, known, basis }
    }

    /// A template that is filled once for each contract.
    pub(super) fn for_each(&self, template: &str, all: &[Captured]) -> String {
        let (engine, prefix) = (self.settings.dialect.engine(), self.prefix());
        let list = |items: Vec<String>| list_or_null(items.iter().map(|it| self.engine.string(it)));
        let filled = |one: &Captured| {
            let contract = self.engine.string(&one.mapping.contract.to_string());
            let tables = list(one.sources().into_iter().map(|source| source.table).collect());
            let unasked = one.mapping.capture.has_triggers();
            let parts = [
                ("contract", contract),
                ("basis", self.engine.string(&one.basis)),
                ("alike", list(revisions::alike(one.entry).into_iter().collect())),
                ("unasked", unasked.to_string()),
                ("root", backticked(&one.mapping.query.root().table.name)),
                ("columns_now", catalog::columns(engine, &tables)),
                ("triggers_now", catalog::triggers(engine, prefix, &list(one.triggers.clone()))),
                ("sweeper", self.engine.fixed().sweeper.into()),
                ("revision", self.engine.fixed().revision.into()),
            ];
            self.fill(template, &parts)
        };
        Vec::from_iter(all.iter().map(filled)).join("\n")
    }

    /// A borrower of a borrower names the first lender, whose id a correction replaces.
    pub(super) fn loans(&self, entry: &Entry) -> impl Iterator<Item = String> {
        let (prefix, contract) = (self.prefix(), entry.contract.reference());
        revisions::lenders(entry).into_iter().map(move |(own, earlier)| {
            format!(
                "INSERT INTO {prefix}_bindings (contract, `schema`, id, lender)\n\
                 SELECT l.contract, '{own}', l.id, coalesce(l.lender, l.`schema`) FROM {prefix}_bindings l\n\
                 LEFT JOIN {prefix}_bindings b ON b.contract = l.contract AND b.`schema` = '{own}'\n\
                 WHERE l.contract = '{contract}' AND l.`schema` = '{earlier}' AND b.id IS NULL"
            )
        })
    }
}
