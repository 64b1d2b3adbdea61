//! Lowers a subquery to a nested source. Like one, it must be linked by equal columns to the rows around it.

use super::shape::{self, Plain};
use super::{Aggregation, Typer, aggregates, arrays, parse, refused};
use crate::planner::{Inputs, Refusal, refusal};
use crate::source::{Tables, selecting};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::{
    Collect, Expr, ExprKind, Limit, Order, RelationId, Role, Subquery, Take,
};
use sqlparser::ast;
use std::rc::Rc;

pub enum Form {
    Exists,
    /// `value in (...)`. Where only its truth counts, null is as good as false.
    Among {
        value: Expr,
        only_truth: bool,
    },
    Scalar,
    Array,
}

fn unsupported(why: &str) -> Refusal {
    let help = "select one value from tables that are joined by equal columns; a nested source can fill a list or a map";
    refusal("unsupported-expression", format!("this subquery cannot be used: it {why}"), help)
}

/// Its only column, and that column's alias.
fn shown(select: &ast::Select) -> Option<(&ast::Expr, Option<&ast::Ident>)> {
    match &select.projection[..] {
        [ast::SelectItem::UnnamedExpr(value)] => Some((value, None)),
        [ast::SelectItem::ExprWithAlias { expr, alias }] => Some((expr, Some(alias))),
        _ => None,
    }
}

impl Typer<'_, '_> {
    pub fn subquery(&mut self, query: &ast::Query, form: Form, node: &ast::Expr) -> Option<Expr> {
        if let Inputs::Streams(_) = self.planner.inputs {
            let help = "join the stream, and take the value from its fields";
            return self.refuse(refused::unsupported("a subquery of streams", help));
        }
        let plain = self.judge(node, shape::plain(query).map_err(unsupported))?;
        let (text, wanted, depth) = (self.text, self.wanted, self.depth);
        let upcoming = std::mem::take(&mut self.planner.upcoming);
        let typed = self.planner.within(|planner| {
            Typer { wanted, depth, ..planner.typer(text) }.lowered(&plain, form, node)
        });
        self.planner.upcoming = upcoming;
        self.outside_aggregates(typed?, node)
    }

    fn lowered(&mut self, plain: &Plain, form: Form, node: &ast::Expr) -> Option<Expr> {
        let is_total = plain.select.projection.iter().any(aggregates::is_in);
        let is_test = matches!(form, Form::Exists | Form::Among { .. });
        let why = match (&form, shown(plain.select)) {
            _ if is_total && !matches!(form, Form::Scalar) => Some("has an aggregate"),
            (Form::Exists, _) => None,
            (_, None) => Some("does not select exactly one column"),
            (Form::Among { .. }, _) if plain.limit.is_some() => Some("has a `limit`"),
            (Form::Array, _) if plain.limit.is_none() => None,
            _ if plain.distinct && !is_test && !is_total && plain.limit != Some(1) => {
                Some("has `distinct`")
            }
            _ => None,
        };
        self.judge(node, why.map_or(Ok(()), |why| Err(unsupported(why))))?;

        let (rows, text) = (RelationId(self.planner.relations.len()), Rc::new(self.text.clone()));
        let mut tables = Tables::new(rows, rows);
        tables.may_limit = is_total && plain.select.selection.is_none();
        let bindings = self.planner.tables_of(plain.select, &text, 0, &mut tables)?;
        self.planner.bindings.extend(bindings);
        let shown = shown(plain.select);
        if let Form::Among { value, only_truth } = &form {
            let known = self.planner.relations.len();
            let has_nulls =
                self.expr(shown?.0)?.nullable || value.nullable || tables.has_optional();
            self.planner.relations.truncate(known);
            if has_nulls && !only_truth {
                let message = "one of the compared values can be null, so this depends on every row of the table";
                let help = "write `exists (select 1 from ... where a = b)`, or `not exists`";
                return self.judge(node, Err(refusal("unsupported-expression", message, help)));
            }
            tables.equate(value.clone(), shown?.0, &text);
        }
        let (at, known) = (parse::span(self.text, node), self.planner.facts.len());
        self.planner.arrange(tables, Role::Child, true, &at)?;

        let (take, value) = match form {
            _ if is_test => (Take::Exists, None),
            _ if is_total => (Take::Total, Some(self.total(shown?.0, rows, known)?)),
            Form::Array => (Take::Total, Some(self.array_of_rows(plain, rows, node)?)),
            _ => (Take::Row, Some(self.only_row(plain, rows, node)?)),
        };
        let (ty, nullable) = value.as_ref().map_or((ColumnType::Bool, false), |value| {
            (value.ty.clone(), value.nullable || take == Take::Row)
        });
        let selecting = selecting(rows, &self.planner.relations);
        let kind = ExprKind::Subquery(Subquery { rows, take, value, selecting }.into());
        Some(Expr { kind, ty, nullable })
    }

    /// With no rows, none of the facts from `known` on holds.
    fn total(&mut self, shown: &ast::Expr, rows: RelationId, known: usize) -> Option<Expr> {
        let facts = self.planner.facts.split_off(known);
        let over = Aggregation { rows, facts, has_rows: false };
        let (wanted, depth) = (self.wanted, self.depth);
        Typer { aggregation: Some(&over), wanted, depth, ..self.planner.typer(self.text) }
            .expr(shown)
    }

    /// The value, and an order in which only equal values tie.
    fn ordered_value(&mut self, plain: &Plain, rows: RelationId) -> Option<(Expr, Vec<Order>)> {
        let (node, alias) = shown(plain.select)?;
        let value = self.expr(node)?;
        let order = plain.order.iter().map(|order| {
            let is_shown = match &order.expr {
                ast::Expr::Identifier(name) => {
                    alias.is_some_and(|alias| super::same_name(&alias.value, &name.value))
                }
                other => other.to_string() == "1",
            };
            let by = if is_shown { value.clone() } else { self.expr(&order.expr)? };
            self.order_by(by, &order.options)
        });
        let order = crate::planner::every(order)?;
        let shown = value.outer_columns().into_iter().cloned().collect();
        Some((value, self.planner.total(order, rows, shown)))
    }

    fn only_row(&mut self, plain: &Plain, rows: RelationId, node: &ast::Expr) -> Option<Expr> {
        let (value, order) = self.ordered_value(plain, rows)?;
        if self.planner.has_one_row(rows, Vec::new()) {
            return Some(value);
        }
        if plain.limit != Some(1) {
            let help = "add `order by ... limit 1`, or take an aggregate; for a list write `array(select ...)`";
            let error = refusal("multiplying-join", "this subquery can find several rows", help);
            return self.judge(node, Err(error));
        }
        self.planner.relations[rows.0].limit = Some(Limit { count: 1, order });
        Some(value)
    }

    fn array_of_rows(&mut self, plain: &Plain, rows: RelationId, node: &ast::Expr) -> Option<Expr> {
        let (value, order) = self.ordered_value(plain, rows)?;
        self.planner.relations[rows.0].limit =
            plain.limit.map(|count| Limit { count, order: order.clone() });
        let given = if plain.distinct { plain.order.len() } else { order.len() };
        let order = order.into_iter().take(given).collect();
        let all = Collect { value, separator: None, distinct: plain.distinct, filter: None, order };
        let all = self.planner.collected(all, rows);
        self.judge(node, all.map(arrays::or_empty))
    }
}
