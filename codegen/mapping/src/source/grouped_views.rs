//! Rewrites a grouped view as a plain one, so that it can be a root or a join. One row of a table stands for each group,
//! and the other columns are subqueries that read the view by that row's values.

use super::from::Tables;
use super::unique::required_key;
use crate::expression::aggregates;
use crate::planner::{Inlined, Planner, every};
use eventpact_model::database::{Table, TableName, View};
use eventpact_model::plan::{ExprKind, RelationId};
use eventpact_model::syntax::Text;
use sqlparser::ast::Ident;

/// The alias of a view in a subquery that is known to find its row.
pub const FOUND: &str = "#found";

/// The table whose rows stand for the groups.
struct Anchor {
    table: Table,
    /// Its columns that tell the groups apart.
    keys: Vec<String>,
    /// Whether each group has only one of its rows.
    is_unique: bool,
    /// Whether each of its rows is in a group that the view shows.
    is_kept: bool,
    /// The view's columns, each with the table's column that it is.
    columns: Vec<(String, Option<String>)>,
}

fn quoted(name: &str) -> String {
    Ident::with_quote('"', name).to_string()
}

fn qualified(name: &TableName) -> String {
    Vec::from_iter(name.schema.iter().chain([&name.name]).map(|it| quoted(it))).join(".")
}

impl Planner<'_> {
    /// The SQL of the plain view. `inlined` and `tables` come from reading the grouped one, and are used up.
    pub fn ungrouped(&mut self, view: &View, inlined: &Inlined, tables: &Tables) -> Option<Text> {
        let anchor = self.anchor(inlined, tables);
        self.relations.truncate(tables.first.0);
        let why = "is not grouped by required columns of one table that it also selects";
        let Anchor { table, keys, is_unique, is_kept, columns } =
            anchor?.or_else(|| self.untraceable(why, &view.query))?;
        let alias = format!("{}#{}", table.name, self.first_rows.len());
        let (own, found) = (quoted(&alias), quoted(FOUND));
        let shown = |key: &String| columns.iter().find(|(_, own)| own.as_ref() == Some(key));
        let links = keys.iter().filter_map(|key| {
            Some(format!("{found}.{} = {own}.{}", quoted(&shown(key)?.0), quoted(key)))
        });
        let group = format!(
            "from {} {found} where {}",
            qualified(&view.name),
            Vec::from_iter(links).join(" and ")
        );
        let values = columns.iter().map(|(name, column)| match column {
            Some(column) => format!("{own}.{} as {}", quoted(column), quoted(name)),
            None => format!("(select {found}.{0} {group}) as {0}", quoted(name)),
        });
        let mut tests = vec![];
        if !is_unique {
            let same = keys.iter().map(|key| format!("earlier.{0} = {own}.{0}", quoted(key)));
            let key = required_key(&table, |_| true)?;
            let [a, b] = ["earlier", &own].map(|alias| {
                Vec::from_iter(key.iter().map(|it| format!("{alias}.{}", quoted(it)))).join(", ")
            });
            let (name, same) = (qualified(&table.id()), Vec::from_iter(same).join(" and "));
            tests.push(format!(
                "not exists (select 1 from {name} earlier where {same} and ({a}) < ({b}))"
            ));
        }
        tests.extend((!is_kept).then(|| format!("exists (select 1 {group})")));
        let filter = if tests.is_empty() {
            String::new()
        } else {
            format!(" where {}", tests.join(" and "))
        };
        let value = format!(
            "select {} from {} {own}{filter}",
            Vec::from_iter(values).join(", "),
            qualified(&table.id())
        );
        self.first_rows.push((alias, keys));
        Some(Text { value, span: view.query.clone() })
    }

    /// The outer `None` is a reported fault.
    fn anchor(&mut self, inlined: &Inlined, tables: &Tables) -> Option<Option<Anchor>> {
        let stored = |kind| if let ExprKind::Column(column) = kind { Some(column) } else { None };
        let keys = tables
            .grouping
            .keys
            .iter()
            .map(|key| self.around(key, |this| this.key_of(&key.node, &key.text)));
        let keys = Vec::from_iter(every(keys)?.into_iter().map(|key| stored(key.kind)));
        // A column that no mapping uses may be any SQL.
        let known = self.found.len();
        let shown = inlined.columns.iter().map(|(name, node)| {
            let typed = |this: &mut Self| this.key_of(node, &inlined.context.text);
            let value =
                (!aggregates::is_in(node)).then(|| self.in_context(&inlined.context, typed));
            (name.clone(), value.flatten().and_then(|it| stored(it.kind)))
        });
        let shown = Vec::from_iter(shown);
        self.found.truncate(known);
        let anchored = |id: RelationId| {
            let table = self.relation(id).table.clone();
            let own = Vec::from_iter(
                keys.iter().flatten().filter(|it| it.relation == id).map(|it| it.column.clone()),
            );
            let unique = required_key(&table, |name| own.contains(name)).cloned();
            let columns = Vec::from_iter(shown.iter().cloned().map(|(name, column)| {
                let column = column.filter(|it| it.relation == id).map(|it| it.column);
                (name, column.filter(|it| unique.is_some() || own.contains(it)))
            }));
            let is_unique = unique.is_some();
            let keys = unique.or((own.len() == keys.len()).then_some(own))?;
            let is_usable = |key: &String| {
                columns.iter().any(|(_, it)| it.as_ref() == Some(key))
                    && table.column(key, true).is_some_and(|it| !it.nullable)
            };
            let is_kept = tables.members(0) == [id]
                && tables.grouping.having.is_empty()
                && tables.tests.iter().all(|it| it.group > 0);
            (keys.iter().all(is_usable) && required_key(&table, |_| true).is_some()).then(|| {
                Anchor {
                    table: table.clone(),
                    keys: keys.clone(),
                    is_unique,
                    is_kept,
                    columns: columns.clone(),
                }
            })
        };
        Some(tables.members(0).into_iter().find_map(anchored))
    }
}
