//! Plans a nested source, whose rows fill a list, a map, an aggregate, a record or a union. The same rows always give
//! the same value, so every list has a total order.

use super::fit::Site;
use super::reads::{inputs, selecting};
use super::unique::{column_of, keys, unique_keys};
use super::values::Form;
use crate::expression::{Aggregation, Entries, aggregates, convert, parse};
use crate::planner::{Inputs, Planner, every};
use eventpact_model::database::ColumnType;
use eventpact_model::diagnostic::{Diagnostic, Span};
use eventpact_model::plan::types::{TEXT, is_comparable};
use eventpact_model::plan::{
    ColumnRef, Expr, ExprKind, Limit, Order, RelationId, Subquery, Take, Value,
};
use eventpact_model::schema::Type;
use eventpact_model::syntax::{Nested, Selected, Text};
use std::rc::Rc;

fn invalid(message: String, at: &Span, help: &str) -> Diagnostic {
    Diagnostic::error("invalid-nested-source", message).at(at).help(help)
}

impl Planner<'_> {
    /// `at` is the key that it stands under.
    pub fn nested(&mut self, ty: &Type, nested: &Nested, at: &Span) -> Option<Value> {
        let form = self.form(ty);
        self.check_keys(ty, nested, at)?;
        let select = nested.select.as_deref().unwrap_or_default();
        let Some(table) = &nested.table else {
            return match form {
                Form::Record(name) => self.record(ty, name, select, nested.filter.as_ref()),
                Form::Union(name) => self.union(ty, name, select, at),
                _ => None,
            };
        };
        let known = self.facts.len();
        let rows = self.open_child(nested, table)?;
        let order = every(nested.order_by.iter().map(|text| self.order(text)));
        let is_total = self.has_aggregate(nested);
        let value = match form {
            Form::List(element) if !is_total => {
                let element = self.element(element, nested, table, at)?.into();
                Value::List { rows, order: Vec::new(), element }
            }
            Form::Scalar | Form::List(_) if is_total => {
                self.total_of(ty, nested, rows, known, at)?
            }
            Form::Scalar if matches!(nested.value, Some(Selected::Nested(_))) => {
                let message = format!("a `{}` needs an expression as its `value`", ty.required());
                return self.fail(invalid(message, at, "write a subquery in it"));
            }
            Form::Map(element) => self.map(element, nested, (rows, table), is_total, at)?,
            _ => Value::Row { rows, value: self.element(ty, nested, table, at)?.into() },
        };
        let members = value.members().into_iter().flat_map(|(_, it)| inputs(it, &self.relations));
        let shown =
            members.chain(value.exprs().into_iter().flat_map(Expr::columns).cloned()).collect();
        let order = self.total(order?, rows, shown);
        let has_one = self.incomplete || self.has_one_row(rows, Vec::new());
        let limit =
            nested.limit.as_ref().map(|limit| Limit { count: limit.value, order: order.clone() });
        self.relations[rows.0].limit = limit.filter(|_| !has_one);
        match value {
            Value::List { element, .. } => Some(Value::List { rows, order, element }),
            Value::Row { value, .. } => self.only_row(ty, nested, (rows, has_one), *value, at),
            Value::Array { array, element } => {
                let array = array_over(array, rows, selecting(rows, &self.relations));
                Some(Value::Array { array, element })
            }
            _ => Some(value),
        }
    }

    fn has_aggregate(&self, nested: &Nested) -> bool {
        let fields = nested.select.iter().flatten().map(|selection| &selection.value);
        nested.value.iter().chain(fields).any(|value| match value {
            Selected::Expression(text) => {
                parse::expression(text, self.dialect()).is_ok_and(|tree| aggregates::is_in(&tree))
            }
            Selected::Nested(_) => false,
        })
    }

    fn only_row(
        &mut self,
        ty: &Type,
        nested: &Nested,
        (rows, has_one): (RelationId, bool),
        value: Value,
        at: &Span,
    ) -> Option<Value> {
        if !has_one && nested.limit.as_ref().is_none_or(|limit| limit.value > 1) {
            let message =
                format!("this can find several rows, and a `{}` holds one", ty.required());
            let help = "add `order_by` and `limit: 1`; or take an aggregate such as `count(*)`; or declare a list";
            return self.fail(invalid(message, at, help));
        }
        if !(ty.is_optional() || self.is_promised(rows) && self.keeps_all(rows)) {
            let error = Diagnostic::error(
                "nullable-value",
                "this may find no row, and a value is required here",
            );
            return self.fail(
                error
                    .at(at)
                    .help("make the field `optional`, or write `coalesce((select ...), ...)`"),
            );
        }
        Some(match value {
            Value::Scalar { value, ty } => {
                let (take, selecting, own) =
                    (Take::Row, selecting(rows, &self.relations), value.ty.clone());
                let kind = ExprKind::Subquery(
                    Subquery { rows, take, value: Some(value), selecting }.into(),
                );
                Value::Scalar { value: Expr { kind, ty: own, nullable: true }, ty }
            }
            value => Value::Row { rows, value: value.into() },
        })
    }

    fn check_keys(&mut self, ty: &Type, nested: &Nested, at: &Span) -> Option<()> {
        const ROWS: [&str; 6] = ["table", "alias", "match", "where", "join", "limit"];
        let form = self.form(ty);
        if self.group.is_some() {
            let message = "the value of a grouped map holds only aggregates".into();
            return self.fail(invalid(message, at, "give it an expression"));
        }
        let (needs, takes, help): (&[&str], &[&str], _) = match form {
            Form::Scalar => (
                &["table", "value"],
                &[],
                "write an expression, or `table`, `match` and a `value`; `order_by` needs a `limit`",
            ),
            Form::List(_) => (
                &["table"],
                &["select", "value", "order_by"],
                "a list takes `table`, `match`, `select` or `value`, and `order_by`",
            ),
            Form::Map(_) => (
                &["table", "key"],
                &["select", "value"],
                "a map takes `table`, `match`, `key` and `value`, and is in the order of its keys",
            ),
            Form::Record(_) | Form::Union(_) if nested.table.is_some() => (
                &["table"],
                &["select"],
                "one row takes `table`, `match`, `select`, `order_by` and `limit: 1`",
            ),
            Form::Record(_) => (
                &[],
                &["select", "where"],
                "a record takes a `select` over the rows in scope, or a `table` and a `match` of its own",
            ),
            Form::Union(_) => {
                (&["select"], &[], "a union takes only a `select`, with a value for each branch")
            }
        };
        let has_rows = needs.contains(&"table");
        if has_rows && matches!(self.inputs, Inputs::Streams(_)) {
            let message = "a source that reads streams has no tables to nest".into();
            return self.fail(invalid(
                message,
                at,
                "take the whole value from a field of an input",
            ));
        }
        let given = [
            ("table", nested.table.as_ref().map(|text| &text.span)),
            ("alias", nested.alias.as_ref().map(|text| &text.span)),
            ("match", nested.condition.as_ref().map(|text| &text.span)),
            ("where", nested.filter.as_ref().map(|text| &text.span)),
            ("join", nested.joins.first().map(|join| &join.alias.span)),
            ("select", nested.select.as_ref().map(|_| at)),
            ("key", nested.key.as_ref().map(|text| &text.span)),
            ("value", nested.value.as_ref().map(|_| at)),
            (
                "order_by",
                nested.order_by.first().filter(|_| nested.limit.is_none()).map(|it| &it.span),
            ),
            ("limit", nested.limit.as_ref().map(|limit| &limit.span)),
        ];
        let ty = ty.required();
        let stray = given.iter().find_map(|(key, span)| {
            let fits = needs.contains(key) || takes.contains(key) || has_rows && ROWS.contains(key);
            Some((format!("`{key}` does not apply to a `{ty}`"), span.filter(|_| !fits)?))
        });
        let missing = given.iter().find(|(key, span)| needs.contains(key) && span.is_none());
        match stray
            .or(missing.map(|(key, _)| (format!("a nested source for a `{ty}` needs `{key}`"), at)))
        {
            Some((message, at)) => self.fail(invalid(message, at, help)),
            None => Some(()),
        }
    }

    fn element(&mut self, ty: &Type, nested: &Nested, table: &Text, at: &Span) -> Option<Value> {
        let (message, help) = match (self.form(ty), &nested.select, &nested.value) {
            (_, None, Some(value)) => return self.value(ty, value, at, None),
            (Form::Record(name), select, None) => {
                return self.row_record(name, select.as_deref().unwrap_or_default(), &table.span);
            }
            (Form::Union(name), Some(select), None) => return self.union(ty, name, select, at),
            (_, Some(_), Some(_)) => (
                "this has both `select` and `value`".into(),
                "use `select` for a record, and `value` for any other type",
            ),
            (Form::Union(_), None, None) => (
                format!("this nested source gives no value for each `{ty}`"),
                "add a `select` with a value for each branch",
            ),
            (.., None) => (
                format!("this nested source gives no value for each `{ty}`"),
                "give its expression as `value`",
            ),
        };
        self.fail(invalid(message, at, help))
    }

    /// With no rows, none of the facts from `known` on holds.
    fn total_of(
        &mut self,
        ty: &Type,
        nested: &Nested,
        rows: RelationId,
        known: usize,
        at: &Span,
    ) -> Option<Value> {
        let over = Aggregation {
            rows,
            facts: self.facts.split_off(known),
            has_rows: false,
            is_group: false,
        };
        let Some(Selected::Expression(text)) = &nested.value else {
            let message = "each element of a list is one row, so it has no aggregate".into();
            return self.fail(invalid(
                message,
                at,
                "put the aggregate in a subquery, or declare a map",
            ));
        };
        let value = self.expression(text, ty.required(), Some(&over))?;
        if let Form::List(_) = self.form(ty) {
            return self.filled(ty, value, &Site::written(text));
        }
        let value = self.fit(ty, value, &Site::written(text))?;
        Some(Value::Aggregate { rows, value, ty: ty.required().clone() })
    }

    fn map(
        &mut self,
        element: &Type,
        nested: &Nested,
        (rows, table): (RelationId, &Text),
        is_grouped: bool,
        at: &Span,
    ) -> Option<Value> {
        let key = nested.key.as_ref().and_then(|key| self.map_key(key, rows, is_grouped));
        let fields =
            element.named().into_iter().flat_map(|name| self.contract.types[name].fields());
        if let Some(field) = fields.into_iter().find(|field| is_grouped && field.claim_check) {
            let message =
                format!("`{}` is a claim check, which a grouped map cannot fill", field.name);
            return self.fail(invalid(message, at, "make the whole map the claim check"));
        }
        self.group = is_grouped.then(|| {
            Rc::new(Aggregation { rows, facts: Vec::new(), has_rows: true, is_group: false })
        });
        let value = self.element(element, nested, table, at);
        self.group = None;
        let (key, value) = (key?, value?.into());
        Some(if is_grouped {
            Value::Groups { rows, key, value }
        } else {
            Value::Map { rows, key, value }
        })
    }

    /// A map from a subquery with an aggregate such as `json_object_agg`.
    pub fn map_of_entries(
        &mut self,
        element: &Type,
        entries: Entries,
        text: &Text,
    ) -> Option<Value> {
        let Entries { rows, key, value } = entries;
        let value = self.filled(element, value, &Site::written(text))?.into();
        Some(Value::Map { rows, key: self.checked_key(key, text, rows, false)?, value })
    }

    fn map_key(&mut self, text: &Text, rows: RelationId, is_grouped: bool) -> Option<Expr> {
        let key = self.expression(text, &Type::String, None)?;
        self.checked_key(key, text, rows, is_grouped)
    }

    fn checked_key(
        &mut self,
        given: Expr,
        text: &Text,
        rows: RelationId,
        is_grouped: bool,
    ) -> Option<Expr> {
        use ColumnType::*;
        // Keys are always text, so there is no other type to declare.
        let is_plain = matches!(given.ty, Integer { .. } | Bool | Date);
        let key = if is_plain { convert(given.clone(), &TEXT) } else { given.clone() };
        let key = self.fit(&Type::String, key, &Site::written(text))?;
        let is_unique = match (&given.kind, &self.relation(rows).grouping) {
            (ExprKind::Grouped(_, own), Some(groups)) => {
                groups.keys.iter().all(|it| self.follows_from(it, &[own], rows))
            }
            (_, Some(_)) => false,
            (_, None) => self.has_one_row(rows, column_of(&key).cloned().into_iter().collect()),
        };
        if is_grouped || self.incomplete || is_unique {
            return Some(key);
        }
        let table = &self.relation(rows).table;
        let known = keys(table).map_or(String::new(), |keys| format!(": {keys}"));
        self.fail(
            Diagnostic::error("map-key-not-unique", format!("rows of `{}` can share this key", table.id()))
                .at(&text.span)
                .note("one of them would be lost")
                .help(format!("use a column that, with those in `match`, covers a unique key{known}; or make `value` an aggregate; or declare a list")),
        )
    }

    /// Completes an order of a child's rows, or of its groups, so that only those tie that are alike in all that is `shown`.
    pub fn total(
        &self,
        mut order: Vec<Order>,
        rows: RelationId,
        shown: Vec<ColumnRef>,
    ) -> Vec<Order> {
        let Some(grouping) = &self.relation(rows).grouping else {
            return self.rows_total(order, rows, shown);
        };
        for by in grouping.keys.iter().map(|key| self.grouped(key.clone(), rows)) {
            if order.iter().all(|earlier| earlier.by != by) {
                order.push(self.ordered(by, false));
            }
        }
        order
    }

    /// Breaks ties by the keys of the tables that give rows, or where one has none, by all that is `shown`.
    pub fn rows_total(
        &self,
        mut order: Vec<Order>,
        rows: RelationId,
        shown: Vec<ColumnRef>,
    ) -> Vec<Order> {
        let giving =
            self.relations.iter().filter(|it| it.id == rows || it.scope == rows && it.multiplies);
        let keys = giving.map(|relation| {
            let column = |name: &String| {
                self.column(ColumnRef { relation: relation.id, column: name.clone() })
                    .filter(|it| !it.nullable)
            };
            unique_keys(&relation.table)
                .find_map(|key| key.iter().map(column).collect::<Option<Vec<_>>>())
        });
        let shown = || {
            let own = shown.into_iter().filter(|it| self.relation(it.relation).scope == rows);
            own.filter_map(|column| self.column(column)).collect()
        };
        for by in keys.collect::<Option<Vec<_>>>().map_or_else(shown, |keys| keys.concat()) {
            let by = if is_comparable(&by.ty) { by } else { convert(by, &TEXT) };
            if order.iter().all(|earlier| earlier.by != by) {
                order.push(self.ordered(by, false));
            }
        }
        order
    }
}

/// An array that aggregates make of a child's rows.
fn array_over(value: Expr, rows: RelationId, selecting: Vec<ColumnRef>) -> Expr {
    let (ty, nullable) = (value.ty.clone(), value.nullable);
    let query = Subquery { rows, take: Take::Total, value: Some(value), selecting };
    Expr { kind: ExprKind::Subquery(query.into()), ty, nullable }
}
