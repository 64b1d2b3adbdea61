//! Turns the catalog into the final tables. Types and references are resolved only here, after the last rename.

use super::Replay;
use super::catalog::{Catalog, Field, Id, Relation, RelationKind, Shape, TEMPORARY};
use super::read::constraint::{Constraint, Role};
use super::read::types::spell;
use eventpact_model::database::{
    Column, ColumnType, Database, Dialect, ForeignKey, Former, Table, TableName, lineage,
};
use std::collections::{BTreeMap, BTreeSet, HashMap};

impl Replay {
    pub(super) fn finish(self) -> Database {
        let catalog = &self.catalog;
        let names = Names { catalog, home: self.home_database() };
        let mut lost = names.lost_columns();
        let table = |(id, _)| {
            let mut table = names.table(id);
            table.former_columns.splice(0..0, lost.remove(&id).unwrap_or_default());
            table
        };
        let mut tables: Vec<Table> = catalog.tables().map(table).collect();
        tables.sort_by(|a, b| (&a.schema, &a.name).cmp(&(&b.schema, &b.name)));
        let (views, functions) =
            (self.finished_views(&|it| names.shown(it)), self.finished_functions());
        let unsupported = self.unsupported.into_iter().filter_map(|mut open| {
            let living: BTreeSet<_> =
                open.tables.iter().filter_map(|id| names.living(*id)).collect();
            let moot = living.is_empty() && !open.tables.is_empty();
            open.unread.tables = open.unread.tables.map(|_| living.into_iter().collect());
            (!moot).then_some(open.unread)
        });
        Database {
            dialect: catalog.dialect,
            tables,
            views,
            functions,
            extensions: self.extensions,
            unsupported: unsupported.collect(),
            former_tables: names.former_tables(),
            procedural: self.procedural,
        }
    }

    pub(super) fn names(&self) -> lineage::Names {
        let catalog = &self.catalog;
        let names = Names { catalog, home: self.home_database() };
        let named = |field: &Field| lineage::NamedColumn {
            id: field.id,
            name: field.name.clone(),
            ty: column(catalog, field).ty,
            born: field.born,
            is_generated: field.generated.is_some(),
        };
        let table = |(id, table): (Id, &Relation)| {
            let columns = table.fields.iter().map(named).collect();
            (names.shown(&table.name), lineage::NamedTable { id, columns })
        };
        lineage::Names(catalog.tables().map(table).collect())
    }

    /// Those of these tables that exist at this point.
    pub(super) fn tables_now(&self, ids: &BTreeSet<Id>) -> BTreeMap<Id, Table> {
        let names = Names { catalog: &self.catalog, home: self.home_database() };
        let living = ids.iter().filter(|id| names.living(**id).is_some());
        living.map(|id| (*id, names.table(*id))).collect()
    }

    /// MySQL's database differs from one deployment to the next, so the only one is left unnamed.
    pub(super) fn home_database(&self) -> Option<String> {
        let holding: BTreeSet<_> =
            self.catalog.tables().map(|(_, table)| &table.name.schema).collect();
        let only = match (holding.len(), self.databases.len()) {
            (1, _) => holding.first().and_then(|schema| (*schema).clone()),
            (_, 1) => self.databases.first().cloned(),
            _ => None,
        };
        only.filter(|_| self.catalog.dialect.is_mysql())
    }
}

struct Names<'a> {
    catalog: &'a Catalog,
    home: Option<String>,
}

impl Names<'_> {
    fn shown(&self, name: &TableName) -> TableName {
        let schema = name.schema.clone().filter(|schema| Some(schema) != self.home.as_ref());
        TableName { schema, name: name.name.clone() }
    }

    fn living(&self, id: Id) -> Option<TableName> {
        let relation = &self.catalog.relations[id];
        (relation.kind == RelationKind::Table).then(|| self.shown(&relation.name))
    }

    fn former_tables(&self) -> Vec<Former<TableName>> {
        let vacated =
            self.catalog.vacated.iter().filter(|old| old.name.schema.as_deref() != Some(TEMPORARY));
        let last: HashMap<Id, _> = vacated.clone().map(|old| (old.relation, &old.at)).collect();
        let former = vacated.map(|old| {
            let now = self.living(old.relation);
            let at = if now.is_some() { &old.at } else { last[&old.relation] };
            Former { name: self.shown(&old.name), now, at: at.clone() }
        });
        former.collect()
    }

    /// A table that is rebuilt under its old name, as SQLite requires, drops columns by leaving them out.
    fn lost_columns(&self) -> HashMap<Id, Vec<Former<String>>> {
        let mut lost: HashMap<Id, Vec<_>> = HashMap::new();
        for old in &self.catalog.vacated {
            let Some(heir) = self.catalog.holder(&old.name) else { continue };
            let fields = self.catalog.relations[old.relation].fields.iter();
            let gone = fields.filter(|field| self.catalog.field(heir, &field.name).is_err());
            let gone = gone.map(|field| Former {
                name: field.name.clone(),
                now: None,
                at: old.at.clone(),
            });
            lost.entry(heir).or_default().extend(gone);
        }
        lost
    }

    fn table(&self, id: Id) -> Table {
        let catalog = self.catalog;
        let relation = &catalog.relations[id];
        let TableName { schema, name } = self.shown(&relation.name);
        let primary_key = catalog.primary_key(id).unwrap_or_default();
        let distinct = |test: &dyn Fn(&Constraint) -> bool| {
            let mut seen = BTreeSet::new();
            let lists = relation.constraints.iter().filter(|c| test(c)).map(Constraint::columns);
            lists.filter(|columns| !columns.is_empty() && seen.insert(columns.clone())).collect()
        };
        let parents = |partitioned: bool| {
            let parents = relation.parents.iter().map(|parent| &catalog.relations[*parent]);
            parents.filter(move |p| p.partitioned == partitioned).map(|p| self.shown(&p.name))
        };
        let constraints = relation.constraints.iter();
        let unique =
            constraints.filter(|c| c.role <= Role::Unique && catalog.dialect == Dialect::Sqlite);
        Table {
            dialect: catalog.dialect,
            schema,
            name,
            columns: relation.fields.iter().map(|field| column(catalog, field)).collect(),
            unique_keys: distinct(&|c| {
                c.role == Role::Unique && c.is_key() && c.columns() != primary_key
            }),
            conflicts: unique.map(|c| c.conflict.clone()).collect(),
            indexes: distinct(&|c| c.is_index() && !c.partial),
            sparse_indexes: relation.constraints.iter().filter_map(Constraint::sparse).collect(),
            primary_key,
            foreign_keys: relation.constraints.iter().filter_map(|c| self.foreign_key(c)).collect(),
            partitioned: relation.partitioned,
            partition_of: parents(true).next(),
            inherits: parents(false).collect(),
            replication: catalog.replication(id),
            former_columns: relation.former_columns.clone(),
            procedural_before: relation.procedural_before,
            origin: relation.origin.clone(),
        }
    }

    /// With the names spelled as the referenced table spells them.
    fn foreign_key(&self, constraint: &Constraint) -> Option<ForeignKey> {
        let mut key = ForeignKey { columns: constraint.columns(), ..constraint.target.clone()? };
        if let Some(id) = self.catalog.find(&key.table) {
            let target = &self.catalog.relations[id];
            key.table = target.name.clone();
            if key.references.is_empty() {
                key.references = self.catalog.primary_key(id).unwrap_or_default();
            }
            for name in &mut key.references {
                if let Ok(index) = self.catalog.field(id, name) {
                    name.clone_from(&target.fields[index].name);
                }
            }
        }
        Some(ForeignKey { table: self.shown(&key.table), ..key })
    }
}

pub(super) fn column(catalog: &Catalog, field: &Field) -> Column {
    let (mut base, mut arrays, mut not_null, mut collation) = (&field.ty, 0, field.not_null, None);
    for layer in catalog.layers(&field.ty) {
        base = layer;
        arrays += usize::from(layer.written.array);
        collation = collation.or(layer.collation.as_deref());
        let shape = layer.user.map(|index| &catalog.types[index].shape);
        not_null |= arrays == 0 && matches!(shape, Some(Shape::Domain { not_null: true, .. }));
    }
    let mut ty = match base.user.map(|index| &catalog.types[index]) {
        Some(user) if let Shape::Enum(labels) = &user.shape => {
            ColumnType::Enum { name: Some(user.name.clone()), labels: labels.clone() }
        }
        _ => base.written.ty.clone(),
    };
    if let ColumnType::Text { case_insensitive, padded, max_length } = &mut ty {
        let name = collation.unwrap_or_default().to_ascii_lowercase();
        *case_insensitive |= match catalog.dialect {
            Dialect::Postgres => {
                collation.is_some_and(|name| catalog.loose_collations.contains(name))
            }
            Dialect::Sqlite => name == "nocase",
            // Every character set's default collation ignores case.
            Dialect::Mysql | Dialect::Mariadb => !(name.ends_with("_bin") || name.contains("_cs")),
        };
        if name == "binary" && catalog.dialect.is_mysql() {
            ty = ColumnType::Bytes { fixed_length: max_length.filter(|_| *padded) };
        }
    }
    let own = &field.ty;
    let spelling =
        own.user.map_or(own.written.spelling.clone(), |index| spell(&catalog.types[index].name));
    Column {
        name: field.name.clone(),
        ty: match arrays {
            0 => ty,
            1 => ColumnType::Array(ty.into()),
            _ => ColumnType::Other,
        },
        declared: if own.written.array { spelling + "[]" } else { spelling },
        nullable: !not_null,
        formula: field.formula.clone(),
        origin: field.origin.clone(),
    }
}
