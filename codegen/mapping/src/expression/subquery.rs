//! Lowers a subquery to a nested source. Like one, it must be linked by equal columns to the rows around it.

use super::shape::{self, Plain};
use super::{Aggregation, Typer, aggregates, arrays, bare, parse, refused};
use crate::planner::{Inputs, Planner, Refusal, refusal};
use crate::source::{FOUND, Tables, selecting};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::{
    Collect, Expr, ExprKind, Limit, Order, RelationId, Role, Subquery, Take,
};
use eventpact_model::schema::Type;
use eventpact_model::syntax::Text;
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

/// Its only column.
fn shown(select: &ast::Select) -> Option<&ast::Expr> {
    match &select.projection[..] {
        [ast::SelectItem::UnnamedExpr(expr) | ast::SelectItem::ExprWithAlias { expr, .. }] => {
            Some(expr)
        }
        _ => None,
    }
}

/// The name and the arguments of a call that has nothing else.
fn plain_call(node: &ast::Expr) -> Option<(String, Vec<&ast::Expr>)> {
    let ast::Expr::Function(call) = bare(node) else { return None };
    let (name, ast::FunctionArguments::List(list)) =
        (call.name.to_string().to_lowercase(), &call.args)
    else {
        return None;
    };
    let nodes = list.args.iter().map(|argument| match argument {
        ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(node)) => Some(node),
        _ => None,
    });
    let is_plain =
        call.filter.is_none() && call.over.is_none() && list.duplicate_treatment.is_none();
    Some((name, nodes.collect::<Option<_>>().filter(|_| is_plain)?))
}

/// Looks through `coalesce(..., '{}')`, and says whether it did.
fn or_empty(node: &ast::Expr) -> (&ast::Expr, bool) {
    let is_empty = |mut node: &ast::Expr| {
        while let ast::Expr::Cast { expr: inner, .. } | ast::Expr::Nested(inner) = node {
            node = inner;
        }
        ["'{}'", "json_object()"].contains(&&*node.to_string().to_lowercase())
    };
    match plain_call(node) {
        Some((name, nodes)) if name == "coalesce" && nodes.len() == 2 && is_empty(nodes[1]) => {
            (bare(nodes[0]), true)
        }
        _ => (bare(node), false),
    }
}

/// A subquery that makes an object of its rows, as the parts of a map.
pub struct Entries {
    pub rows: RelationId,
    pub key: Expr,
    pub value: Expr,
}

impl Planner<'_> {
    /// `None` if the text is no such subquery. A map of rows is never null, so `can_be_null` needs SQL that says so.
    pub fn entries(
        &mut self,
        text: &Text,
        element: &Type,
        can_be_null: bool,
    ) -> Option<Option<Entries>> {
        let tree = parse::expression(text, self.dialect()).ok()?;
        let (ast::Expr::Subquery(query), outer) = or_empty(&tree) else { return None };
        let plain = shape::plain(query).ok().filter(|it| it.keys.is_empty())?;
        let (call, inner) = or_empty(shown(plain.select)?);
        let (name, nodes) = plain_call(call)?;
        let &[key, value] = &nodes[..] else { return None };
        let fits = aggregates::MAPPING.contains(&&*name) && (outer || inner || !can_be_null);
        (fits && matches!(self.inputs, Inputs::Tables(_))).then(|| {
            let mut typer = Typer { wanted: Some(element), ..self.typer(text) };
            let rows = typer.opened(&plain, &Form::Scalar, true, &tree)?;
            Some(Entries { rows, key: typer.expr(key)?, value: typer.expr(value)? })
        })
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
        let has_total = plain.select.projection.iter().any(aggregates::is_in);
        let is_total = has_total && plain.keys.is_empty();
        let is_test = matches!(form, Form::Exists | Form::Among { .. });
        let why = match (&form, shown(plain.select)) {
            _ if is_total && !matches!(form, Form::Scalar) => Some("has an aggregate"),
            (Form::Exists, _) => None,
            (_, None) => Some("does not select exactly one column"),
            (Form::Among { .. }, _) if has_total => Some("has an aggregate"),
            (Form::Among { .. }, _) if plain.limit.is_some() => Some("has a `limit`"),
            _ => None,
        };
        self.judge(node, why.map_or(Ok(()), |why| Err(unsupported(why))))?;
        let known = self.planner.facts.len();
        let rows = self.opened(plain, &form, is_total, node)?;
        let shown = shown(plain.select);
        let (take, value) = match form {
            _ if is_test => (Take::Exists, None),
            _ if is_total => (Take::Total, Some(self.total(shown?, rows, known)?)),
            Form::Array => (Take::Total, Some(self.array_of_rows(plain, rows, node)?)),
            _ => (Take::Row, Some(self.only_row(plain, rows, node)?)),
        };
        let is_certain = self.planner.bindings.last().is_some_and(|it| it.alias == FOUND);
        let (ty, nullable) = value.as_ref().map_or((ColumnType::Bool, false), |value| {
            (value.ty.clone(), value.nullable || take == Take::Row && !is_certain)
        });
        let selecting = selecting(rows, &self.planner.relations);
        let kind = ExprKind::Subquery(Subquery { rows, take, value, selecting }.into());
        Some(Expr { kind, ty, nullable })
    }

    /// Brings its tables into scope as a child.
    fn opened(
        &mut self,
        plain: &Plain,
        form: &Form,
        is_total: bool,
        node: &ast::Expr,
    ) -> Option<RelationId> {
        let (rows, text) = (RelationId(self.planner.relations.len()), Rc::new(self.text.clone()));
        let mut tables = Tables::new(rows, rows);
        let is_distinct = plain.distinct && !is_total && matches!(form, Form::Scalar | Form::Array);
        tables.may_limit = is_total && plain.select.selection.is_none();
        tables.may_group = plain.keys.is_empty() && !is_distinct;
        let bindings = self.planner.tables_of(plain.select, &text, 0, &mut tables)?;
        let shown = shown(plain.select);
        self.planner.group_by(plain, shown.filter(|_| is_distinct), &bindings, &text, &mut tables);
        self.planner.bindings.extend(bindings);
        if let Form::Among { value, only_truth } = form {
            let known = self.planner.relations.len();
            let has_nulls = self.expr(shown?)?.nullable || value.nullable || tables.has_optional();
            self.planner.relations.truncate(known);
            if has_nulls && !only_truth {
                let message = "one of the compared values can be null, so this depends on every row of the table";
                let help = "write `exists (select 1 from ... where a = b)`, or `not exists`";
                return self.judge(node, Err(refusal("unsupported-expression", message, help)));
            }
            tables.equate(value.clone(), shown?, &text);
        }
        self.planner.arrange(tables, Role::Child, true, &parse::span(self.text, node))?;
        Some(rows)
    }

    /// With no rows, none of the facts from `known` on holds.
    fn total(&mut self, shown: &ast::Expr, rows: RelationId, known: usize) -> Option<Expr> {
        let facts = self.planner.facts.split_off(known);
        let over = Aggregation { rows, facts, has_rows: false, is_group: false };
        let (wanted, depth) = (self.wanted, self.depth);
        Typer { aggregation: Some(&over), wanted, depth, ..self.planner.typer(self.text) }
            .expr(shown)
    }

    /// The value, and an order in which only equal values tie.
    fn ordered_value(&mut self, plain: &Plain, rows: RelationId) -> Option<(Expr, Vec<Order>)> {
        let group =
            self.planner.group_of(rows).filter(|_| plain.distinct || !plain.keys.is_empty());
        let (wanted, depth, text) = (self.wanted, self.depth, self.text);
        let mut typer =
            Typer { aggregation: group.as_ref(), wanted, depth, ..self.planner.typer(text) };
        let value = typer.expr(shown(plain.select)?)?;
        let order = crate::planner::every(plain.order.iter().map(|order| {
            let by = typer.expr(&order.expr)?;
            typer.order_by(by, &order.options)
        }))?;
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
        let all = Collect { value, separator: None, distinct: false, filter: None, order };
        let over = Aggregation { rows, facts: Vec::new(), has_rows: false, is_group: false };
        let all = self.planner.collected(all, &over);
        self.judge(node, all.map(arrays::or_empty))
    }
}
