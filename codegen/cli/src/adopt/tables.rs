//! Drafts a small first contract for a root table: its columns, a name from tables that it points to, and a
//! list for tables that are part of it. All that it passes over is listed.

use super::children;
use super::columns::{Columns, Mark, is_free_text, labels};
use super::draft::{Draft, Keys, field, free, identifier, keys};
use super::types::{self, Choice};
use anyhow::{Result, bail};
use eventpact_mapping::is_reserved;
use eventpact_model::database::{Column, ColumnType, Database, ForeignKey, Table};
use eventpact_model::diagnostic::quoted;
use eventpact_model::plan::types::{common, is_comparable};
use eventpact_model::schema::Type;
use eventpact_model::syntax::is_identifier;
use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

// A field is easy to add later and hard to take back.
const MOST_ROOT_COLUMNS: usize = 20;
const MOST_CHILD_COLUMNS: usize = 8;
const MOST_JOINS: usize = 4;
const MOST_LISTS: usize = 3;
const IN_DOUBT: &str = "whose DDL is not fully understood; run `eventpact tables` to see why";
const UNCOMPARED: &str = "whose key has a type that a mapping cannot compare";
const FOR_SIZE: &str = "to keep the draft small";

struct Proposer<'a> {
    database: &'a Database,
    columns: &'a Columns<'a>,
    draft: Draft,
    aliases: HashSet<String>,
    lists: usize,
    /// The root's columns that are the events' key.
    key: &'a [String],
}

/// A record, and the source that fills it.
#[derive(Default)]
struct Record {
    fields: Keys,
    join: Keys,
    select: Keys,
    /// The field that each of the table's own columns fills.
    filled: HashMap<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Key,
    Value { optional: bool },
}

pub fn draft(
    database: &Database,
    columns: &Columns,
    root: &Table,
    name: Option<&str>,
) -> Result<Draft> {
    let key = key(columns, root)?;
    let aliases = HashSet::from([root.name.to_lowercase()]);
    let mut proposer = Proposer {
        database,
        columns,
        draft: Draft::new(name.unwrap_or(&root.name)),
        aliases,
        lists: 0,
        key,
    };
    let (alias, mut record) = (proposer.sql(&root.name), Record::default());
    proposer.row(root, &alias, None, &mut record);
    for child in database
        .tables
        .iter()
        .filter(|table| table.partition_of.is_none() && table.inherits.is_empty())
    {
        for key in child.foreign_keys.iter().filter(|key| key.table == root.id()) {
            proposer.child(child, key, &alias, &mut record);
        }
    }
    let (table, mut draft) = (proposer.table(root), proposer.draft);
    draft.key = key.iter().filter_map(|column| record.filled.get(column).cloned()).collect();
    // SQLite lets a primary key be null, and every engine a unique one.
    let nullable =
        root.columns.iter().filter(|column| column.nullable && key.contains(&column.name));
    if key != root.primary_key && nullable.clone().next().is_some() {
        draft.lose(format!("the rows without a value in {}, which is the key", quoted(key)));
    }
    let present = Vec::from_iter(
        nullable.map(|column| format!("{alias}.{} is not null", sql(database, &column.name))),
    );
    draft.source = Some(keys(json!({"table": table, "where": present.join(" and "), "join": record.join, "select": record.select})).into());
    draft.fields = record.fields;
    Ok(draft)
}

/// The primary key, or else a unique one, whose columns can be published as a key.
fn key<'t>(columns: &Columns, root: &'t Table) -> Result<&'t [String]> {
    let of = |key: &'t [String]| root.columns.iter().filter(move |it| key.contains(&it.name));
    let objection = |key: &'t [String]| {
        let secret = of(key).find(|column| columns.is_secret(root, column))?;
        Some(format!(
            "has `{}`, which looks like a secret, and every event would carry it",
            secret.name
        ))
    };
    let mut unique = Vec::from_iter(&root.unique_keys);
    unique.sort_by_key(|key| (of(key).any(|it| it.nullable), key.len()));
    let keys =
        Vec::from_iter([&root.primary_key].into_iter().chain(unique).filter(|key| !key.is_empty()));
    match (
        keys.iter().find(|key| objection(key).is_none()),
        keys.first().and_then(|key| objection(key)),
    ) {
        (Some(key), _) => Ok(key),
        (_, Some(why)) => bail!(
            "the key of `{}` {why}; give it another unique key, or write this contract by hand",
            root.id()
        ),
        _ => bail!(
            "`{}` has no primary or unique key to use as the events' key; add one, or write this contract by hand",
            root.id()
        ),
    }
}

/// Whether a mapping can compare the columns of a foreign key with those that they refer to.
fn can_join(from: &Table, key: &ForeignKey, to: &Table) -> bool {
    let meets = |(own, other): (&String, &String)| {
        common(&from.column(own, true)?.ty, &to.column(other, true)?.ty).filter(|ty| {
            is_comparable(ty) && !matches!(ty, ColumnType::Float32 | ColumnType::Float64)
        })
    };
    key.columns.len() == key.references.len()
        && key.columns.iter().zip(&key.references).all(|it| meets(it).is_some())
}

fn field_name(name: &str) -> String {
    identifier(&name.to_snake_case(), "field")
}

fn sql(database: &Database, name: &str) -> String {
    let is_plain = is_identifier(name) && database.dialect.keeps_case(name) && !is_reserved(name);
    if is_plain { name.into() } else { database.dialect.quoted(name) }
}

impl Proposer<'_> {
    fn sql(&self, name: &str) -> String {
        sql(self.database, name)
    }

    fn table(&self, table: &Table) -> String {
        let schema = table.schema.iter().filter(|schema| *schema != "public");
        Vec::from_iter(schema.chain([&table.name]).map(|part| self.sql(part))).join(".")
    }

    fn alias(&mut self, wanted: &str) -> String {
        let wanted = field_name(wanted);
        let alias = free(&wanted, |alias| self.aliases.contains(alias) || is_reserved(alias));
        self.aliases.insert(alias.clone());
        alias
    }

    fn matching(&self, key: &ForeignKey, from: &str, to: &str) -> String {
        let equality = |(own, other): (&String, &String)| {
            format!("{from}.{} = {to}.{}", self.sql(own), self.sql(other))
        };
        Vec::from_iter(key.columns.iter().zip(&key.references).map(equality)).join(" and ")
    }

    /// The table's columns and lookups, but for the key that leads to its parent.
    fn row(
        &mut self,
        table: &Table,
        alias: &str,
        parent: Option<&ForeignKey>,
        record: &mut Record,
    ) {
        let most = if parent.is_some() { MOST_CHILD_COLUMNS } else { MOST_ROOT_COLUMNS };
        let (mut kept, mut prose, mut surplus) = (Vec::new(), Vec::new(), Vec::new());
        for column in table
            .columns
            .iter()
            .filter(|it| parent.is_none_or(|key| !key.columns.contains(&it.name)))
        {
            let is_key = parent.is_none() && self.key.contains(&column.name);
            let name = field_name(&column.name);
            if !is_key && self.is_withheld(table, column) {
                continue;
            } else if parent.is_some() && is_free_text(table, column) {
                prose.push(&column.name);
            } else if !is_key && kept.len() >= most {
                surplus.push(&column.name);
            } else if let Some(own) = self.column(
                table,
                column,
                alias,
                &name,
                if is_key { Use::Key } else { Use::Value { optional: column.nullable } },
                record,
            ) {
                kept.push(&column.name);
                record.filled.insert(column.name.clone(), own.clone());
                // A field takes the column of its name by itself.
                let is_converted =
                    record.select[&own].as_str().is_some_and(|sql| sql.ends_with(')'));
                if own == column.name && !is_converted {
                    record.select.shift_remove(&own);
                }
            }
        }
        for (names, why) in [(prose, "as free text from another table"), (surplus, FOR_SIZE)] {
            if !names.is_empty() {
                self.draft.lose(format!("{} of `{}`, {why}", quoted(names), table.id()));
            }
        }
        for key in table.foreign_keys.iter().filter(|key| {
            let is_present =
                |it| kept.contains(&it) || parent.is_some_and(|up| up.columns.contains(it));
            parent.is_none_or(|parent| parent.columns != key.columns)
                && key.columns.iter().all(is_present)
        }) {
            self.lookup(table, key, alias, record);
        }
    }

    /// Whether a column stays out of the draft, wherever it would go. It says why.
    fn is_withheld(&mut self, table: &Table, column: &Column) -> bool {
        let why = if self.columns.is_secret(table, column) {
            "looks like a secret".into()
        } else if column.ty == ColumnType::Json {
            "is JSON and may hold anything; select single values with `->>`".into()
        } else if let Mark::Disputed(other) = self.columns.mark(table, column) {
            format!(
                "looks personal, but `{other}` has it without `pii`; mark it in both or in neither"
            )
        } else {
            return false;
        };
        self.draft.lose(format!("`{}.{}`, which {why}", table.id(), column.name));
        true
    }

    /// A join along a foreign key, and a field for that row's name.
    fn lookup(&mut self, table: &Table, key: &ForeignKey, alias: &str, record: &mut Record) {
        let Some(other) = self.database.by_id(&key.table) else { return };
        let is_unique = [&other.primary_key].into_iter().chain(&other.unique_keys).any(|unique| {
            !unique.is_empty() && unique.iter().all(|it| key.references.contains(it))
        });
        let mut labels = labels(other);
        // The foreign key has such a name already.
        labels.retain(|it| !key.references.contains(&it.name) && !self.is_withheld(other, it));
        let objection = if self.database.unsupported_on(other).next().is_some() {
            Some(IN_DOUBT)
        } else if labels.is_empty() || !is_unique {
            Some("which has no name to show")
        } else if !can_join(table, key, other) {
            Some(UNCOMPARED)
        } else {
            (record.join.len() == MOST_JOINS).then_some(FOR_SIZE)
        };
        if let Some(why) = objection {
            let from = format!("{} of `{}`", quoted(&key.columns), table.id());
            return self.draft.lose(format!("a join from {from} to `{}`, {why}", other.id()));
        }
        let stem = match &key.columns[..] {
            [column] if field_name(column) != "id" => {
                field_name(column).trim_end_matches("_id").to_owned()
            }
            _ => field_name(&other.name),
        };
        let (own, optional) = (
            self.alias(&stem),
            table.columns.iter().any(|it| it.nullable && key.columns.contains(&it.name)),
        );
        let (matching, name) =
            (self.matching(key, alias, &own), Some(self.table(other)).filter(|name| *name != own));
        let join =
            keys(json!({"table": name, "match": matching, "optional": optional.then_some(true)}));
        record
            .join
            .insert(own.clone(), if join.len() == 1 { json!(matching) } else { join.into() });
        for label in labels {
            let name = Some(field_name(&label.name))
                .filter(|name| name.starts_with(&stem))
                .unwrap_or(format!("{stem}_{}", field_name(&label.name)));
            self.column(
                other,
                label,
                &own,
                &name,
                Use::Value { optional: optional || label.nullable },
                record,
            );
        }
    }

    /// The field that it became.
    fn column(
        &mut self,
        table: &Table,
        column: &Column,
        alias: &str,
        name: &str,
        role: Use,
        record: &mut Record,
    ) -> Option<String> {
        let value = format!("{alias}.{}", self.sql(&column.name));
        let is_id = table.primary_key.contains(&column.name)
            || table.foreign_keys.iter().any(|key| key.columns.contains(&column.name));
        let choice = match &column.ty {
            ColumnType::Enum { labels, .. } if labels.iter().all(|label| is_identifier(label)) => {
                let (ty, unknown) =
                    (self.draft.type_name(&name.to_upper_camel_case()), "UNKNOWN".to_owned());
                let symbols =
                    [&unknown].into_iter().chain(labels.iter().filter(|label| **label != unknown));
                self.draft.types.insert(
                    ty.clone(),
                    json!({"symbols": symbols.cloned().collect::<Value>(), "default": unknown}),
                );
                Some(Choice::plain(Type::Named(ty)))
            }
            _ if role == Use::Key => Some(types::of_key(column, table.dialect)),
            _ => (types::of_id(column, table.dialect).filter(|_| is_id))
                .or_else(|| types::of_value(column, table.dialect)),
        };
        let place = format!("`{}.{}`", table.id(), column.name);
        let Some(choice) = choice else {
            let remedy = types::remedy(column, &value);
            self.draft.lose(format!(
                "{place}: no field type can hold every value of `{}`; {remedy}",
                column.declared
            ));
            return None;
        };
        if let Some(loss) = choice.loss {
            self.draft.lose(format!("in {place}, {loss}"));
        }
        let (value, ty) = (choice.value(&value), choice.ty);
        let optional = role == Use::Value { optional: true };
        let is_personal = self.columns.mark(table, column) == Mark::Personal;
        let own = free(name, |name| record.fields.contains_key(name));
        record.fields.insert(
            own.clone(),
            field(
                &if optional { ty.optional() } else { ty },
                json!({"pii": is_personal.then_some(true)}),
            ),
        );
        record.select.insert(own.clone(), json!(value));
        Some(own)
    }

    fn child(&mut self, child: &Table, key: &ForeignKey, parent: &str, outer: &mut Record) {
        let in_doubt = self.database.unsupported_on(child).next().map(|_| IN_DOUBT);
        let too_many = (self.lists == MOST_LISTS).then_some(FOR_SIZE);
        let is_apart =
            self.database.by_id(&key.table).is_none_or(|root| !can_join(child, key, root));
        let in_doubt = in_doubt.or(is_apart.then_some(UNCOMPARED));
        if let Some(why) = children::objection(child, key).or(in_doubt).or(too_many) {
            return self.draft.lose(format!("`{}`, {why}", child.id()));
        }
        let (alias, mut record) = (self.alias(&child.name), Record::default());
        self.row(child, &alias, Some(key), &mut record);
        if record.fields.is_empty() {
            return;
        }
        self.lists += 1;
        let stem = field_name(&child.name);
        let stem = stem.strip_prefix(&format!("{}_", field_name(&key.table.name))).unwrap_or(&stem);
        let plural = match stem.strip_suffix('y').filter(|rest| !rest.ends_with(['a', 'e', 'o'])) {
            Some(rest) => format!("{rest}ies"),
            None => format!("{}s", stem.trim_end_matches('s')),
        };
        let (name, ty) = (
            free(&identifier(&plural, "field"), |name| outer.fields.contains_key(name)),
            self.draft.type_name(&child.name.to_upper_camel_case()),
        );
        self.draft.types.insert(ty.clone(), json!({"fields": record.fields}));
        outer.fields.insert(name.clone(), json!(Type::List(Type::Named(ty).into())));
        let source = json!({
            "table": self.table(child),
            "alias": Some(&alias).filter(|alias| **alias != child.name),
            "match": self.matching(key, &alias, parent),
            "join": record.join,
            "select": record.select,
        });
        outer.select.insert(name, keys(source).into());
    }
}
