//! Replays PostgreSQL's replica identities and publications. Of a publication, only its column lists can clash with an identity.

use super::Replay;
use super::catalog::{Catalog, Id};
use super::read::actions::Which;
use super::read::constraint::{Constraint, Role};
use super::read::cursor::{Cursor, Outcome};
use eventpact_model::database::Dialect;
use eventpact_model::database::lineage::ColumnId;
use eventpact_model::database::replication::{ColumnList, Identity, IdentityKey, Replication};
use eventpact_model::diagnostic::Span;

#[derive(Debug, Default)]
pub struct Publication {
    members: Vec<Member>,
    /// It publishes neither updates nor deletes.
    ignores_changes: bool,
    /// A partition goes by the entry of its topmost published parent.
    via_root: bool,
}

#[derive(Debug)]
struct Member {
    table: Id,
    columns: Option<Vec<ColumnId>>,
    origin: Span,
}

impl Replay {
    /// `CREATE` or `ALTER`. An unknown publication is taken to have been made outside the DDL, with the default options.
    pub(super) fn publication(&mut self, mut cursor: Cursor) -> Outcome {
        let name = cursor.name()?;
        let verb = cursor.eat_any("FOR|ADD|SET|DROP|RENAME TO");
        if verb == Some("RENAME TO") {
            let renamed = self.catalog.publications.remove(&name).unwrap_or_default();
            self.catalog.publications.insert(cursor.name()?, renamed);
            return Ok(());
        }
        let has_list = verb.is_some() && !cursor.sees("(");
        let named = if has_list { self.members(cursor.until("WITH ("))? } else { Vec::new() };
        let publication = self.catalog.publications.entry(name).or_default();
        match verb {
            Some("DROP") => {
                publication.members.retain(|own| named.iter().all(|it| it.table != own.table))
            }
            Some("ADD") => publication.members.extend(named),
            _ if has_list => publication.members = named,
            _ => {}
        }
        cursor.eat("WITH");
        if cursor.sees("(") {
            cursor.group()?.items().try_for_each(|option| publication.set(option))?;
        }
        Ok(())
    }

    pub(super) fn drop_publications(&mut self, mut cursor: Cursor) -> Outcome {
        cursor.eat("IF EXISTS");
        for mut item in cursor.items() {
            self.catalog.publications.remove(&item.name()?);
        }
        Ok(())
    }

    /// An item with no keyword is of the same kind as the one before it.
    fn members(&self, list: Cursor) -> Outcome<Vec<Member>> {
        let (catalog, mut members, mut is_table) = (&self.catalog, Vec::new(), false);
        for mut item in list.items() {
            if let Some(kind) = item.eat_any("TABLES IN SCHEMA|TABLE|ALL") {
                is_table = kind == "TABLE";
            }
            if !is_table {
                continue;
            }
            let only = item.eat("ONLY");
            let name = if item.sees("(") { item.group()?.qualified()? } else { item.qualified()? };
            item.eat("*");
            let names = if item.sees("(") { Some(item.names()?) } else { None };
            let Ok(id) = catalog.require(&name) else { continue };
            let is_alone = only || catalog.relations[id].partitioned;
            for table in if is_alone { vec![id] } else { catalog.family(id) } {
                let fields = &catalog.relations[table].fields;
                let columns = names.as_ref().map(|names| {
                    fields.iter().filter(|it| names.contains(&it.name)).map(|it| it.id).collect()
                });
                members.push(Member { table, columns, origin: self.at.clone() });
            }
        }
        Ok(members)
    }
}

impl Publication {
    fn set(&mut self, mut option: Cursor) -> Outcome {
        let name = option.name()?;
        option.eat("=");
        let value = option.tokens.first().map_or("true".into(), |it| it.text.to_lowercase());
        match &*name {
            "publish" => {
                self.ignores_changes = !value.contains("update") && !value.contains("delete")
            }
            "publish_via_partition_root" => self.via_root = ["true", "on", "1"].contains(&&*value),
            _ => {}
        }
        Ok(())
    }
}

impl Catalog {
    /// An index that is not found leaves the table without an identity, which only `capture: log` minds.
    pub fn set_identity(&mut self, id: Id, identity: Identity, index: Option<&str>) {
        let chosen = index.and_then(|name| self.constraint(id, name, Which::Index).ok());
        let table = &mut self.relations[id];
        table.identity = identity;
        for (place, constraint) in table.constraints.iter_mut().enumerate() {
            constraint.is_identity = chosen == Some(place);
        }
        self.identities_set.insert(id);
    }

    pub fn replication(&self, id: Id) -> Replication {
        if self.dialect != Dialect::Postgres {
            return Replication::default();
        }
        let table = &self.relations[id];
        let required = table.fields.iter().filter(|it| it.not_null).map(|it| it.name.clone());
        let required = Vec::from_iter(required);
        let mut usable = Vec::from_iter(table.constraints.iter().filter(|it| {
            it.is_key() && !it.deferrable && it.columns().iter().all(|it| required.contains(it))
        }));
        usable.sort_by_key(|key| key.role);
        let serves = |key: &&&Constraint| match table.identity {
            Identity::Default => key.role == Role::Primary,
            Identity::Index => key.is_identity,
            Identity::Full | Identity::Nothing => false,
        };
        let key = |it: &&Constraint| IdentityKey { name: it.name.clone(), columns: it.columns() };
        let generated = table.fields.iter().filter(|field| field.generated.is_some());
        let lists =
            self.publications.iter().filter_map(|(name, it)| self.column_list(id, name, it));
        Replication {
            identity: table.identity,
            key: usable.iter().find(serves).map(key),
            candidates: usable.iter().map(key).collect(),
            required,
            generated: generated.map(|field| field.name.clone()).collect(),
            is_unlogged: table.is_unlogged,
            column_lists: lists.collect(),
        }
    }

    fn column_list(&self, id: Id, name: &str, publication: &Publication) -> Option<ColumnList> {
        let above = |id: &Id| {
            let parent = self.relations[*id].parents.first().copied();
            parent.filter(|it| publication.via_root && self.relations[*it].partitioned)
        };
        let entry = |id| publication.members.iter().find(|member| member.table == id);
        let member = std::iter::successors(Some(id), above).filter_map(entry).last()?;
        let listed = member.columns.as_ref().filter(|_| !publication.ignores_changes)?;
        // Dropping a listed column takes the table out of the publication.
        let fields = &self.relations[member.table].fields;
        let column = |id: &ColumnId| Some(fields.iter().find(|it| it.id == *id)?.name.clone());
        Some(ColumnList {
            publication: name.into(),
            columns: listed.iter().map(column).collect::<Option<_>>()?,
            origin: member.origin.clone(),
        })
    }
}
