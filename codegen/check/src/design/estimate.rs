//! Estimates what a mapping costs from figures about its tables.

use super::profile::{self, Facts, Lineage, Profile};
use super::size::{Known, Sizes};
use eventpact_model::database::{ColumnType, Database, Table, TableName, find_table};
use eventpact_model::plan::{
    ColumnRef, ExprKind, Mapping, Plan, Query, Relation, RelationId, Role, Value,
};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Field, Type};
use eventpact_model::syntax::Settings;
use std::collections::{BTreeMap, HashMap};

/// A table is hot from this many events a day, if that is also `HOT_RATIO` times the root's.
const HOT_EVENTS: f64 = 10_000.0;
const HOT_RATIO: f64 = 10.0;
/// With fewer columns, an event that equals its table is no sign of anything.
const MIRRORED_COLUMNS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub rows: Option<f64>,
    pub writes_per_day: Option<f64>,
    /// Without inserts and deletes, where those are known apart.
    pub updates_per_day: Option<f64>,
    /// Each column's mean bytes.
    pub widths: HashMap<String, f64>,
}

pub type Statistics = BTreeMap<TableName, Figures>;

/// What `database.tables` says.
pub fn declared(settings: &Settings, database: Option<&Database>) -> Statistics {
    let tables = settings.database.iter().flat_map(|settings| &settings.tables);
    let found = tables.filter_map(|it| {
        let [rows, writes_per_day] =
            [it.rows, it.writes_per_day].map(|count| count.map(|count| count as f64));
        Some((
            find_table(database?, &it.table).ok()?.id(),
            Figures { rows, writes_per_day, ..Figures::default() },
        ))
    });
    found.collect()
}

pub fn profile(entry: &Entry, plan: &Plan, statistics: &Statistics) -> Profile {
    let reference = entry.contract.reference();
    let Some(mapping) = plan.mapping(&reference) else {
        let query = plan.enrichment(&reference).map(|enrichment| &enrichment.query);
        return Profile {
            lineage: query.map(lineage).unwrap_or_default(),
            ..super::unmapped(entry)
        };
    };
    let mut estimator =
        Estimator { entry, mapping, statistics, known: Known::default(), nested: HashMap::new() };
    estimator.visit(&mapping.query.value, "");
    for (path, columns) in &mapping.query.lineage {
        let width =
            |it: &ColumnRef| estimator.figures(it.relation)?.widths.get(&it.column).copied();
        let length = columns.iter().map(width).sum::<Option<f64>>().filter(|_| !columns.is_empty());
        estimator.known.lengths.extend(length.map(|length| (path.clone(), length)));
    }
    let relations = Vec::from_iter(mapping.query.relations.iter().map(|it| estimator.relation(it)));
    Profile {
        capture: Some(mapping.capture),
        event_bytes: Sizes::new(entry, &estimator.known, false).event(),
        bounded_bytes: Sizes::new(entry, &estimator.known, true).event().at_least,
        events_per_day: relations.iter().map(|it| profile::Estimate::from(it.events_per_day)).sum(),
        rows_read: relations.iter().map(|it| profile::Estimate::from(it.rows_read)).sum(),
        lineage: lineage(&mapping.query),
        relations,
    }
}

fn lineage(query: &Query) -> Vec<(String, Vec<Lineage>)> {
    let column = |it: &ColumnRef| {
        let table = &query[it.relation].table;
        let is_followed = query
            .relations
            .iter()
            .flat_map(Relation::linked_columns)
            .any(|(outer, _)| outer == *it);
        let key = table.foreign_keys.iter().find(|key| key.columns.contains(&it.column));
        Lineage {
            table: table.id().to_string(),
            column: it.column.clone(),
            is_money: table
                .columns
                .iter()
                .any(|own| own.name == it.column && own.declared == "money"),
            dangling: key
                .filter(|key| {
                    it.relation == RelationId::ROOT && !is_followed && key.table != table.id()
                })
                .map(|key| key.table.to_string()),
        }
    };
    query
        .lineage
        .iter()
        .map(|(path, columns)| (path.clone(), columns.iter().map(column).collect()))
        .collect()
}

fn is_unique(table: &Table, columns: &[&String]) -> bool {
    let mut keys = [&table.primary_key].into_iter().chain(&table.unique_keys);
    keys.any(|key| !key.is_empty() && key.iter().all(|column| columns.contains(&column)))
}

fn has_many(relation: &Relation) -> bool {
    relation.role == Role::Child || relation.multiplies
}

fn limit(relation: &Relation) -> f64 {
    // All rows are read before the first groups are known.
    relation
        .limit
        .as_ref()
        .filter(|_| relation.grouping.is_none())
        .map_or(f64::INFINITY, |limit| limit.count.into())
}

/// The fields along a path, without the branches.
fn fields<'a>(contract: &'a Contract, path: &str) -> Vec<&'a Field> {
    let steps = contract.follow(path).unwrap_or_default().into_iter();
    steps.filter_map(|(holder, name, _)| contract.types[holder].field(name)).collect()
}

struct Estimator<'a> {
    entry: &'a Entry,
    mapping: &'a Mapping,
    statistics: &'a Statistics,
    known: Known,
    /// Each child's field, and whether its rows are in the event.
    nested: HashMap<RelationId, (String, bool)>,
}

impl Estimator<'_> {
    fn visit(&mut self, value: &Value, path: &str) {
        for expr in value.exprs().into_iter().flat_map(|it| it.parts()) {
            if let ExprKind::Subquery(query) = &expr.kind {
                let is_listed =
                    matches!(value, Value::Array { .. }) && matches!(expr.ty, ColumnType::Array(_));
                self.nest(query.rows, path, is_listed);
            }
        }
        if let Some(rows) = value.rows() {
            self.nest(rows, path, matches!(value, Value::List { .. } | Value::Map { .. }));
        }
        for (name, member) in value.members() {
            let steps = [path].into_iter().chain(name).filter(|step| !step.is_empty());
            self.visit(member, &Vec::from_iter(steps).join("."));
        }
    }

    fn nest(&mut self, rows: RelationId, path: &str, is_listed: bool) {
        self.nested.insert(rows, (path.into(), is_listed));
        let query = &self.mapping.query;
        let joined = query.lookups(rows).chain([&query[rows]]).map(|it| self.per_parent(it));
        if let Some(count) = joined.product::<Option<f64>>().filter(|_| is_listed) {
            self.known.items.entry(path.into()).or_insert(count.min(limit(&query[rows])));
        }
    }

    fn figures(&self, id: RelationId) -> Option<&Figures> {
        self.statistics.get(&self.mapping.query[id].table.id())
    }

    fn rows(&self, id: RelationId) -> Option<f64> {
        self.figures(id)?.rows
    }

    /// How many values the link takes: the rows of the side on which it is unique.
    fn link_values(&self, relation: &Relation) -> Option<f64> {
        let parent = &self.mapping.query[relation.parent?];
        let outer = Vec::from_iter(relation.links.iter().map(|link| &link.parent_column));
        let rows = if is_unique(&parent.table, &outer) {
            self.rows(parent.id)
        } else if !has_many(relation) {
            self.rows(relation.id)
        } else {
            let key = parent
                .table
                .foreign_keys
                .iter()
                .find(|key| key.columns.iter().eq(outer.iter().copied()))?;
            self.statistics.get(&key.table)?.rows
        };
        rows.map(|rows| rows.max(1.0))
    }

    fn per_parent(&self, relation: &Relation) -> Option<f64> {
        if !has_many(relation) {
            return Some(1.0);
        }
        Some((self.rows(relation.id)? / self.link_values(relation)?).min(limit(relation)))
    }

    /// Building an event reads every row that the links reach, whether it lists them, sums them or only tests them.
    /// A `limit` is taken to have an index in its order.
    fn rows_read(&self, relation: &Relation) -> Option<f64> {
        let query = &self.mapping.query;
        let Some(parent) = relation.parent.map(|id| &query[id]) else { return Some(1.0) };
        let scope = &query[relation.scope];
        let outer =
            if relation.role == Role::Child || parent.scope == scope.id { parent } else { scope };
        let rows = self.per_parent(relation)? * self.rows_read(outer)?;
        match scope.parent.filter(|_| relation.multiplies && scope.limit.is_some()) {
            Some(around) => Some(rows.min(limit(scope) * self.rows_read(&query[around])?)),
            None => Some(rows),
        }
    }

    fn fan_out(&self, relation: &Relation) -> Option<f64> {
        let Some(parent) = relation.parent.map(|id| &self.mapping.query[id]) else {
            return Some(1.0);
        };
        if self.mapping.append_only {
            return Some(0.0);
        }
        let outer = Vec::from_iter(relation.links.iter().map(|link| &link.parent_column));
        let parents = if is_unique(&parent.table, &outer) {
            1.0
        } else {
            self.rows(parent.id)? / self.link_values(relation)?
        };
        Some(parents * self.fan_out(parent)?)
    }

    fn writes(&self, relation: &Relation) -> Option<f64> {
        let figures = self.figures(relation.id)?;
        if self.mapping.append_only && relation.parent.is_none() {
            return Some(figures.writes_per_day? - figures.updates_per_day.unwrap_or(0.0));
        }
        // Nothing points to a row yet when it is inserted, or any longer when it is deleted.
        let is_pointed_to = !has_many(relation)
            && relation.parent.is_some_and(|parent| {
                self.mapping.query[parent]
                    .table
                    .foreign_keys
                    .iter()
                    .any(|key| key.table == relation.table.id())
            });
        figures.updates_per_day.filter(|_| is_pointed_to).or(figures.writes_per_day)
    }

    fn relation(&self, relation: &Relation) -> profile::Relation {
        let (query, contract, table) = (&self.mapping.query, &self.entry.contract, &relation.table);
        let own = |(_, columns): &&(String, Vec<ColumnRef>)| {
            columns.iter().any(|it| it.relation == relation.id)
        };
        let filled = Vec::from_iter(query.lineage.iter().filter(own));
        let nested = self.nested.get(&relation.id);
        let field = nested.map(|(path, _)| path).or(filled.first().map(|(path, _)| path));
        let along = field.map(|path| fields(contract, path)).unwrap_or_default();

        let sizes = Sizes::new(self.entry, &self.known, false);
        let is_flat = |path: &&String| {
            !self
                .nested
                .values()
                .any(|(list, _)| format!("{path}.").starts_with(&format!("{list}.")))
        };
        let paths = nested.map_or_else(
            || filled.iter().map(|(path, _)| path).filter(is_flat).collect(),
            |(path, _)| vec![path],
        );
        let size = |path: &String| Some(sizes.value(fields(contract, path).last()?, path));
        let bytes = if relation.scope == relation.id || relation.scope == RelationId::ROOT {
            paths.into_iter().filter_map(size).sum()
        } else {
            None.into()
        };

        let in_key = |column: &String| table.primary_key.contains(column);
        let is_link = query.lookups(relation.id).any(|it| {
            it.parent == Some(relation.id)
                && it.links.iter().all(|link| in_key(&link.parent_column))
        });
        let role = match (relation.role, nested) {
            (Role::Root, _) => profile::Role::Root,
            (Role::Lookup { .. }, _) if relation.multiplies => {
                match self.nested.get(&relation.scope) {
                    Some((_, true)) => profile::Role::Child,
                    _ => profile::Role::Aggregate,
                }
            }
            (Role::Lookup { .. }, _) => profile::Role::Lookup,
            (Role::Child, Some((_, true))) if is_link => profile::Role::Link,
            (Role::Child, Some((_, true))) => profile::Role::Child,
            (Role::Child, _) => profile::Role::Aggregate,
        };
        let is_document = |(path, columns): &&(String, Vec<ColumnRef>)| {
            let any_length = |it: &ColumnRef| {
                table.columns.iter().any(|own| {
                    own.name == it.column
                        && matches!(
                            own.ty,
                            ColumnType::Text { max_length: None, .. }
                                | ColumnType::Bytes { fixed_length: None }
                                | ColumnType::Json
                        )
                })
            };
            let is_open = |field: &&Field| {
                field.max_length.is_none()
                    && matches!(field.ty.innermost(), Type::String | Type::Bytes)
            };
            columns.iter().any(any_length)
                && fields(contract, path).last().is_some_and(is_open)
                && self.known.lengths.get(path).is_none_or(|mean| *mean > 200.0)
        };

        let (fan_out, writes_per_day) = (self.fan_out(relation), self.writes(relation));
        // One write gives one event, however often the event uses the row.
        let is_repeat = query.relations[..relation.id.0].iter().any(|it| {
            (it.table.id(), it.parent, &it.links) == (table.id(), relation.parent, &relation.links)
        });
        let events_per_day = if writes_per_day == Some(0.0) {
            Some(0.0)
        } else {
            fan_out.zip(writes_per_day).map(|(keys, writes)| keys * writes)
        };
        let root_events = self.writes(query.root()).unwrap_or(HOT_EVENTS);
        // Every write to a table that matters re-emits at least one key.
        let is_hot = role != profile::Role::Root
            && writes_per_day.is_some_and(|writes| {
                writes >= 100.0
                    && events_per_day.unwrap_or(writes) >= HOT_EVENTS.max(HOT_RATIO * root_events)
            });
        let is_copied = |column: &eventpact_model::database::Column| {
            filled
                .iter()
                .any(|(path, from)| path.eq_ignore_ascii_case(&column.name) && from.len() == 1)
        };
        let facts = Facts {
            origin: relation.origin.clone(),
            max_items: (along
                .last()
                .and_then(|field| field.max_items)
                .filter(|_| nested.is_some()))
            .into_iter()
            .chain(relation.limit.as_ref().map(|limit| limit.count))
            .min(),
            in_claim_check: along.iter().any(|field| field.claim_check),
            has_documents: role == profile::Role::Child
                && !relation.links.iter().any(|link| in_key(&link.column))
                && filled.iter().any(is_document),
            is_hot,
            writes_at_commit: self.mapping.capture.writes_at_commit(),
            is_mirrored: query.relations.len() == 1
                && table.columns.len() >= MIRRORED_COLUMNS
                && table.columns.len() == contract.fields().len()
                && table.columns.iter().all(is_copied),
            missing_indexes: self.missing_indexes(relation),
        };
        profile::Relation {
            alias: relation.alias.clone(),
            table: table.id().to_string(),
            role,
            field: field.cloned(),
            columns: relation.reads.clone(),
            rows_per_parent: self.per_parent(relation),
            rows_read: self.rows_read(relation),
            fan_out,
            writes_per_day,
            events_per_day: if is_repeat { Some(0.0) } else { events_per_day },
            bytes,
            facts,
        }
    }

    fn missing_indexes(&self, relation: &Relation) -> Vec<(String, Vec<String>)> {
        let is_missing = |(table, columns): &(&Table, Vec<String>)| {
            // InnoDB makes an index for each foreign key.
            let implied = table.foreign_keys.iter().map(|key| &key.columns).filter(|_| {
                matches!(
                    table.dialect,
                    eventpact_model::database::Dialect::Mysql
                        | eventpact_model::database::Dialect::Mariadb
                )
            });
            // An index serves if it starts with the columns, in any order, or has no others.
            let serves = |index: &Vec<String>| {
                !index.is_empty() && index.iter().take(columns.len()).all(|it| columns.contains(it))
            };
            // A join never matches a null, so it does not miss the rows in which a searched column is null.
            let sparse = table.sparse_indexes.iter();
            let sparse =
                sparse.filter(|(_, present)| present.iter().all(|it| columns.contains(it)));
            let mut indexes =
                table.indexes.iter().chain(implied).chain(sparse.map(|(index, _)| index));
            !table.partitioned && !indexes.any(serves)
        };
        self.mapping
            .searches(relation)
            .into_iter()
            .filter(is_missing)
            .map(|(table, columns)| (table.id().to_string(), columns))
            .collect()
    }
}
