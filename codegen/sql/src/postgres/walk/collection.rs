//! A list or a map, encoded by one subquery over its rows.

use super::{Position, Source, Walk};
use crate::postgres::encoding::{Place, Rows};
use crate::postgres::{array, string};
use crate::text::{call, clause, list, only_if, parenthesised, words};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::{Expr, ExprKind, Order, RelationId, Value};
use eventpact_model::schema::Type;
use serde_json::Value as Json;

/// A map's entries are in the order of their keys' UTF-8 bytes, whatever the collation and the server's encoding.
fn by_key(key: &str) -> String {
    call("convert_to", [key, "'UTF8'"])
}

fn numbered(rows: String, alias: &str) -> Rows {
    Rows::new(format!("FROM {rows} WITH ORDINALITY AS {alias}(value, n)"), format!("{alias}.n"))
}

impl Walk<'_> {
    /// `inner` is the position of an element, or of a map's value.
    pub(super) fn collection(&self, source: &Source, at: &Position, inner: &Position) -> String {
        let alias = at.alias();
        let numbered = |rows| numbered(rows, &alias);
        let kept_item = || Source::Kept(format!("{alias}.value"));
        let (mut rows, item, present) = match source {
            Source::Mapped(Value::List { rows, order, element }) => {
                let by = order.iter().map(|order| &order.by);
                let indexed = self.is_indexed(*rows, order);
                let rows = Rows { indexed, ..self.child(*rows, self.printer.order(order), by) };
                (rows, self.item(None, &(&**element).into(), inner), None)
            }
            Source::Mapped(Value::Map { rows, key, value }) => {
                let text = self.printer.expr(key);
                (
                    self.child(*rows, by_key(&text), [key]),
                    self.item(Some(&text), &(&**value).into(), inner),
                    None,
                )
            }
            Source::Mapped(Value::Groups { rows, key, value }) => {
                // Keys are told apart by their bytes, whatever the collation.
                let key = format!("{} COLLATE \"C\"", self.printer.expr(key));
                let value = self.encoding.place(inner.slot, self.value(&(&**value).into(), inner));
                let rows = self.printer.rows(*rows, Vec::new());
                let groups =
                    words([clause("SELECT", &list([key, value])), rows, "GROUP BY 1".into()]);
                let (key, value) = (format!("{alias}.key"), format!("{alias}.value"));
                let clauses = format!("FROM {} AS {alias}(key, value)", parenthesised(&groups));
                let entry = self.required(self.encoding.entry(&key, value), inner);
                (Rows::new(clauses, by_key(&key)), entry, None)
            }
            Source::Mapped(
                Value::Array { array: whole, element: each }
                | Value::Object { object: whole, value: each },
            ) => {
                let (rows, key, inner) = self.unpacked(whole, at, inner);
                let present = format!("{} IS NOT NULL", self.expr(whole, at));
                (rows, self.item(key.as_deref(), &(&**each).into(), &inner), Some(present))
            }
            Source::Kept(kept) if matches!(inner.slot.place, Place::Entry) => {
                let key = format!("{alias}.key");
                let rows = Rows::new(format!("FROM jsonb_each({kept}) AS {alias}"), by_key(&key));
                (
                    rows,
                    self.item(Some(&key), &kept_item(), inner),
                    Some(format!("{kept} <> 'null'")),
                )
            }
            Source::Kept(kept) => {
                let rows = numbered(call("jsonb_array_elements", [kept]));
                (rows, self.item(None, &kept_item(), inner), Some(format!("{kept} <> 'null'")))
            }
            Source::Constant(json) => {
                let items = array(self.constant_items(json, inner), self.encoding.sql_type());
                (numbered(call("unnest", [items])), format!("{alias}.value"), None)
            }
            _ => return self.null(),
        };
        if let Some(limit) = at.slot.field().and_then(|field| field.max_items)
            && !matches!(source, Source::Kept(_))
        {
            rows.limit = Some(
                self.pg.call("max_items", ["count(*)", &limit.to_string(), &string(&at.path)]),
            );
        }
        let encoded = self.encoding.collection(at.slot, &rows, item);
        match present {
            Some(present) => only_if(present, encoded),
            None => encoded,
        }
    }

    /// The rows of an array or of JSON, an entry's key if they fill a map, and the position of one of them.
    pub(super) fn unpacked<'p>(
        &self,
        whole: &Expr,
        at: &Position,
        inner: &Position<'p>,
    ) -> (Rows, Option<String>, Position<'p>) {
        let (alias, sql) = (at.alias(), self.expr(whole, at));
        let inner = Position { element: format!("{alias}.value"), ..inner.clone() };
        let elements = match (&whole.ty, at.slot.ty.required()) {
            (ColumnType::Json, Type::Map(_)) => {
                let (clauses, key) =
                    (format!("FROM jsonb_each({sql}::jsonb) AS {alias}"), format!("{alias}.key"));
                return (Rows::new(clauses, by_key(&key)), Some(key), inner);
            }
            (ColumnType::Json, _) => call("jsonb_array_elements", [sql + "::jsonb"]),
            _ => call("unnest", [self.pg.call("valid_list", [&sql, &string(&at.path)])]),
        };
        (numbered(elements, &alias), None, inner)
    }

    fn child<'e>(
        &self,
        rows: RelationId,
        order: String,
        by: impl IntoIterator<Item = &'e Expr>,
    ) -> Rows {
        // SQL gives an aggregate that names only outer columns to the outer query.
        let query = self.printer.query;
        let anchored =
            by.into_iter().flat_map(Expr::columns).any(|c| query[c.relation].scope == rows);
        let anchor = self.printer.column(rows, &query[rows].links[0].column);
        let order = if anchored { order } else { list([order, anchor]) };
        Rows::new(self.printer.rows(rows, Vec::new()), order)
    }

    /// Whether rows are ordered by a primary key that starts with their link. Any other order could tempt the planner
    /// to scan a whole index for it.
    fn is_indexed(&self, rows: RelationId, order: &[Order]) -> bool {
        let relation = &self.printer.query[rows];
        let key = &relation.table.primary_key;
        let names = |(order, name): (&Order, &String)| matches!(&order.by.kind, ExprKind::Column(it) if it.relation == rows && it.column == *name);
        key.first() == Some(&relation.links[0].column)
            && order.len() == key.len()
            && order.iter().zip(key).all(names)
    }

    /// One element, or with a key one entry. It is never null, which an aggregate would skip.
    fn item(&self, key: Option<&str>, source: &Source, at: &Position) -> String {
        let value = self.encoding.place(at.slot, self.value(source, at));
        match key {
            Some(key) => self.required(self.encoding.entry(key, value), at),
            None if at.slot.ty.is_optional() => value,
            None => self.required(value, at),
        }
    }

    fn constant_items(&self, json: &Json, at: &Position) -> Vec<String> {
        let mut items: Vec<(Option<&str>, &Json)> = match json {
            Json::Object(map) => {
                map.iter().map(|(key, value)| (Some(key.as_str()), value)).collect()
            }
            _ => json.as_array().into_iter().flatten().map(|value| (None, value)).collect(),
        };
        items.sort_by_key(|(key, _)| *key);
        let item = |(key, value): (Option<&str>, &Json)| {
            let key = key.map(|key| format!("{}::text", string(key)));
            self.item(key.as_deref(), &Source::Constant(value), at)
        };
        items.into_iter().map(item).collect()
    }
}
