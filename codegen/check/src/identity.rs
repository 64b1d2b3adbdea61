//! Follows the tables of the installed `log` contracts through a migration, and finds the states in which writes fail.
//!
//! The live identity is not always the DDL's. An install has set `FULL` where the DDL's gave too little, and a drain may do
//! so after any commit. Whichever of the two would fail counts.

use crate::rules::replica_identity::RULE;
use eventpact_model::database::lineage::TableId;
use eventpact_model::database::replication::{Identity, Moment, Refusal, holding_rows};
use eventpact_model::database::{Database, Table, TableName};
use eventpact_model::diagnostic::{Diagnostic, Span, quoted};
use eventpact_model::plan::{Logged, Mapping};
use std::collections::{BTreeMap, BTreeSet};

/// A table in the outbox's publication.
struct Published<'a> {
    /// As it was when it joined.
    table: &'a Table,
    /// By their names then.
    needed: Vec<String>,
    reader: &'a Mapping,
    /// The install has set `FULL`, and no statement has undone that.
    is_forced: bool,
    /// The same for a drain, which may not have run.
    may_be_forced: bool,
    /// The statement since which writes would fail.
    failing: Option<&'a Span>,
}

/// The tables that the mappings name.
pub fn mapped(installed: &[Logged]) -> Vec<TableName> {
    let readers = installed.iter().flat_map(|it| &it.readers);
    Vec::from_iter(BTreeSet::from_iter(readers.map(|(_, relation)| relation.table.id())))
}

/// The first moment is the base. Each table has at most one finding, whose path is its last name.
pub fn findings(installed: &[Logged], moments: &[Moment]) -> Vec<Diagnostic> {
    let Some((base, later)) = moments.split_first() else { return Vec::new() };
    let mut published = BTreeMap::new();
    join(&mut published, installed, base, base);
    // What fails in the base is no fault of this change, which may be the one that mends it.
    let is_broken = |own: &Published| own.table.refusal(own.is_forced).is_some();
    let mut done =
        BTreeSet::from_iter(published.iter().filter(|it| is_broken(it.1)).map(|it| *it.0));
    let mut found = Vec::new();
    for moment in later {
        if moment.is_committed {
            join(&mut published, installed, base, moment);
        }
        for (id, own) in &mut published {
            let Some(table) = moment.tables.get(id).filter(|_| !done.contains(id)) else {
                continue;
            };
            if let Some(error) = own.pass(*id, table, moment) {
                let last = later.iter().rev().find_map(|it| it.tables.get(id)).unwrap_or(table);
                found.push(error.path(last.id().to_string()));
                done.insert(*id);
            }
        }
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

/// Two dumps as a migration of one step. Tables and columns go by their names.
pub fn between(before: &Database, after: &Database, mapped: &[TableName]) -> Vec<Moment> {
    let family = |database: &Database| {
        let members = mapped.iter().flat_map(|id| holding_rows(database.tables.iter(), id));
        Vec::from_iter(members.map(Table::id))
    };
    let names = BTreeSet::from_iter([mapped.to_vec(), family(before), family(after)].concat());
    let tables = |database: &Database| {
        let found =
            names.iter().enumerate().filter_map(|(id, name)| Some((id, database.by_id(name)?)));
        BTreeMap::from_iter(
            found.map(|(id, it)| (id, Table { former_columns: Vec::new(), ..it.clone() })),
        )
    };
    let (old, mut new, mut set) = (tables(before), tables(after), BTreeSet::new());
    for (id, Table { replication: now, .. }) in &mut new {
        let Some(Table { replication: was, .. }) = old.get(id) else { continue };
        let index = was.key.as_ref().filter(|_| was.identity == Identity::Index);
        let is_gone = index.is_some_and(|key| now.candidates.iter().all(|it| it.name != key.name));
        // A dump shows a table whose identity's index was dropped just as it shows one with the default.
        if is_gone && now.identity == Identity::Default {
            (now.identity, now.key) = (Identity::Index, None);
        } else if is_gone || now.identity != was.identity || index.is_some() && now.key != was.key {
            set.insert(*id);
        }
    }
    // A dump has no statement to blame, so each table has a step of its own, at its definition.
    let (mut tables, mut moments) = (old, Vec::new());
    for (id, table) in new {
        let step = |tables, set| Moment {
            at: table.origin.clone(),
            tables,
            set,
            written: BTreeSet::new(),
            is_committed: true,
        };
        if moments.is_empty() {
            moments.push(step(tables.clone(), BTreeSet::new()));
        }
        tables.insert(id, table.clone());
        moments.push(step(tables.clone(), set.take(&id).into_iter().collect()));
    }
    moments
}

/// Publishes the tables that hold mapped rows at this moment. One that is detached stays until a drain sees that.
fn join<'a>(
    published: &mut BTreeMap<TableId, Published<'a>>,
    installed: &[Logged<'a>],
    base: &Moment,
    moment: &'a Moment,
) {
    let mut seen = BTreeSet::new();
    let mut joining = BTreeMap::<TableId, (Vec<String>, &Mapping)>::new();
    let ids = BTreeMap::from_iter(moment.tables.iter().map(|(id, table)| (table.id(), *id)));
    for &(mapping, relation) in installed.iter().flat_map(|it| &it.readers) {
        if !seen.insert((&mapping.contract, relation.id)) {
            continue;
        }
        let then = base.tables.iter().find(|(_, table)| table.id() == relation.table.id());
        let Some((then, now)) = then.and_then(|(id, it)| Some((it, moment.tables.get(id)?))) else {
            continue;
        };
        let traced = mapping.traced_columns(relation);
        let needed = followed(traced.iter().map(|column| &column.name), then, now);
        let members = holding_rows(moment.tables.values(), &now.id()).into_iter();
        for id in members.map(|it| ids[&it.id()]).filter(|id| !published.contains_key(id)) {
            let (all, _) = joining.entry(id).or_insert((Vec::new(), mapping));
            all.extend(Vec::from_iter(needed.iter().filter(|it| !all.contains(it)).cloned()));
        }
    }
    for (id, (needed, reader)) in joining {
        let table = &moment.tables[&id];
        let is_forced = !table.replication.gives(&needed);
        let own =
            Published { table, needed, reader, is_forced, may_be_forced: is_forced, failing: None };
        published.insert(id, own);
    }
}

/// What the columns are called in a later state of their table. A dropped one is left out.
fn followed<'a>(names: impl Iterator<Item = &'a String>, then: &Table, now: &Table) -> Vec<String> {
    let news = now.former_columns.get(then.former_columns.len()..).unwrap_or_default();
    let follow = |name: &String| match news.iter().find(|former| former.name == *name) {
        Some(former) => former.now.clone(),
        None => now.column(name, true).map(|column| column.name.clone()),
    };
    names.filter_map(follow).collect()
}

impl<'a> Published<'a> {
    /// Takes the table to its next state.
    fn pass(&mut self, id: TableId, table: &Table, moment: &'a Moment) -> Option<Diagnostic> {
        let needed = followed(self.needed.iter(), self.table, table);
        // A table that joins at this moment gets its identity after the statement.
        if moment.set.contains(&id) && !std::ptr::eq(self.table, table) {
            (self.is_forced, self.may_be_forced) = (false, false);
        }
        self.may_be_forced |= moment.is_committed && !table.replication.gives(&needed);
        let refused = |is_forced| Some((table.refusal(is_forced)?, is_forced));
        let Some((refusal, is_forced)) = refused(self.is_forced).or(refused(self.may_be_forced))
        else {
            self.failing = None;
            return None;
        };
        let since = *self.failing.get_or_insert(&moment.at);
        let is_written = moment.written.contains(&id);
        (moment.is_committed || is_written).then(|| {
            let error = self.finding(table, &needed, refusal, is_forced).at(since);
            error.related(is_written.then_some(&moment.at), "this statement then fails")
        })
    }

    fn finding(
        &self,
        table: &Table,
        needed: &[String],
        refusal: Refusal,
        is_forced: bool,
    ) -> Diagnostic {
        let (id, contract) = (table.id(), &self.reader.contract);
        let is_full = is_forced || table.replication.identity == Identity::Full;
        let message =
            format!("updates and deletes of `{id}` would fail: it {}", refusal.cause(is_full));
        let mut error = Diagnostic::error(RULE.id, message).contract(contract).note(format!(
            "the installed `{}` has `capture: log`, so the table is in a publication",
            contract.name
        ));
        if is_forced {
            error = error.note(format!(
                "the outbox sets FULL, as the log must give the old {}",
                quoted(needed)
            ));
        }
        let order = match refusal {
            Refusal::NoIdentity => format!(
                "keep an identity at every commit, in this order:\n\
                 1. create a unique index on NOT NULL columns of `{id}`, with {} among them\n\
                 2. name it in ALTER TABLE ... REPLICA IDENTITY USING INDEX\n\
                 3. only then drop the old key or index\n\
                 one transaction may also drop a primary key and add the next",
                if needed.is_empty() { "the event's key".into() } else { quoted(needed) }
            ),
            _ if is_full => format!("before this statement, {}", table.identity_advice(needed)),
            _ => "add the identity's columns to that list first".into(),
        };
        error.help(format!(
            "{order}\nor first merge and install another `capture` for every contract that reads `{id}` from the log"
        ))
    }
}
