//! Lowers a window function over the root's table to a subquery. Its partition links that table to itself.

use super::operators::binary;
use super::{Aggregation, Typer, literal, refused};
use crate::planner::{Binding, Columns, Inputs, Refusal, every};
use crate::source::{required_key, selecting};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::Operator::{self, *};
use eventpact_model::plan::types::INT64;
use eventpact_model::plan::{
    Aggregate, Expr, ExprKind, Limit, Link, Order, RelationId, Role, Subquery, Take,
};
use sqlparser::ast;

/// Which rows of the partition count, by their place beside the current one.
#[derive(Clone, Copy, PartialEq)]
enum Frame {
    All,
    Before,
    After,
    /// With those that tie with it.
    Through,
}

/// Also says whether ties are broken first.
fn frame(name: &str, window: &ast::WindowSpec) -> Option<(Frame, bool)> {
    use ast::WindowFrameBound::*;
    Some(match (name, &window.window_frame) {
        ("row_number", _) => (Frame::Through, true),
        ("rank", _) => (Frame::Before, false),
        ("lag", _) => (Frame::Before, true),
        ("lead", _) => (Frame::After, true),
        (_, None) => (Frame::Through, false),
        (_, Some(frame)) => match (&frame.start_bound, &frame.end_bound) {
            (Preceding(None), Some(Following(None))) => (Frame::All, false),
            (Preceding(None), None | Some(CurrentRow)) => {
                (Frame::Through, frame.units == ast::WindowFrameUnits::Rows)
            }
            _ => return None,
        },
    })
}

/// That one row sorts before another, or with `or_ties` not after it. `None` if that always holds.
fn precedes(
    first: &[Order],
    second: &[Order],
    or_ties: bool,
    dialect: Dialect,
) -> Result<Option<Expr>, Refusal> {
    let mut rest = (!or_ties).then(|| literal::of("false", ColumnType::Bool));
    for (a, b) in first.iter().zip(second).rev() {
        let test = |operator: Operator| binary(a.by.clone(), operator, b.by.clone(), dialect);
        let mut before = test(if a.descending { Greater } else { Less })?;
        if before.nullable {
            let (null, set) = if a.nulls_first { (a, b) } else { (b, a) };
            let by_nulls =
                null.by.clone().null_test().test(And, set.by.clone().null_test().negated());
            before = before.test(Or, by_nulls);
        }
        let ties = test(Distinct)?.negated();
        rest =
            Some(before.test(Or, rest.into_iter().fold(ties, |ties, rest| ties.test(And, rest))));
    }
    Ok(rest)
}

impl Typer<'_, '_> {
    pub fn window(&mut self, name: &str, call: &ast::Function, node: &ast::Expr) -> Option<Expr> {
        const ROOT: RelationId = RelationId::ROOT;
        let planner = &*self.planner;
        let root = planner.bindings.first().filter(|it| matches!(it.columns, Columns::Stored));
        let is_field = self.wanted.is_some() && planner.view.is_none() && planner.scope() == ROOT;
        let (Some(ast::WindowType::WindowSpec(window)), Some(root), Inputs::Tables(_), true) =
            (&call.over, root, planner.inputs, is_field)
        else {
            return self.no_window("a window that is not over the source's own table");
        };
        if !planner.relation(ROOT).conditions.is_empty() || !planner.keeps_all(ROOT) {
            return self.no_window("a window over rows that `where` or a join can leave out");
        }
        let Some(frame) = frame(name, window)
            .filter(|_| window.window_name.is_none() && window.order_by.len() <= 16)
        else {
            return self.no_window("this frame");
        };
        let alias = root.alias.clone();
        let links = self.exprs(&window.partition_by)?.into_iter().map(|it| match it.kind {
            ExprKind::Column(own)
                if own.relation == ROOT
                    && !it.nullable
                    && !matches!(
                        it.ty,
                        ColumnType::Float32
                            | ColumnType::Float64
                            | ColumnType::Json
                            | ColumnType::Other
                    ) =>
            {
                Some(Link { parent_column: own.column.clone(), column: own.column, ty: it.ty })
            }
            _ => None,
        });
        let Some(links) = links.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()) else {
            return self.no_window(
                "a window without a `partition by` of the table's plain, required columns",
            );
        };
        let current = self.window_order(window, ROOT, frame.1)?;
        let (table, known) =
            (self.planner.relation(ROOT).table.clone(), self.planner.bindings.len());
        let rows = RelationId(self.planner.relations.len());
        self.planner.table(self.text, Some(&table))?;
        self.planner.push(table, &alias, Role::Child, rows, self.text);
        (self.planner.relations[rows.0].parent, self.planner.relations[rows.0].links) =
            (Some(ROOT), links);
        self.planner.bindings.push(Binding::new(alias, Some(rows), rows));
        let result = self.windowed((name, call), window, frame, (&current, rows), node);
        self.planner.bindings.truncate(known);
        let (take, value) = result?;
        if value.outer_columns().iter().any(|it| it.relation != rows) {
            return self.no_window("a window over a joined table");
        }
        let (ty, nullable) = (value.ty.clone(), value.nullable || take == Take::Row);
        let selecting = selecting(rows, &self.planner.relations);
        let kind =
            ExprKind::Subquery(Subquery { rows, take, value: Some(value), selecting }.into());
        let value = Expr { kind, ty, nullable };
        match name {
            "rank" => self.judge(node, binary(value, Add, literal::of("1", INT64), self.dialect())),
            _ => Some(value),
        }
    }

    fn no_window<T>(&mut self, what: &str) -> Option<T> {
        self.refuse(refused::unsupported(
            what,
            "write it as a subquery, which says which rows count",
        ))
    }

    fn window_order(
        &mut self,
        window: &ast::WindowSpec,
        rows: RelationId,
        is_total: bool,
    ) -> Option<Vec<Order>> {
        let order =
            every(window.order_by.iter().map(|it| self.planner.order_of(it, self.text, None)))?;
        if order.iter().flat_map(|it| it.by.outer_columns()).any(|it| it.relation != rows) {
            return self.no_window("a window in the order of a joined table");
        }
        Some(if is_total { self.planner.total(order, rows, Vec::new()) } else { order })
    }

    /// Narrows the `rows` to the frame, and takes the function's value from them.
    fn windowed(
        &mut self,
        (name, call): (&str, &ast::Function),
        window: &ast::WindowSpec,
        (frame, is_total): (Frame, bool),
        (current, rows): (&[Order], RelationId),
        node: &ast::Expr,
    ) -> Option<(Take, Expr)> {
        let (mut order, dialect) = (self.window_order(window, rows, is_total)?, self.dialect());
        // Where the table has no key whose columns are all required, the two rows may break ties differently.
        let is_keyed = required_key(&self.planner.relation(rows).table, |_| true).is_some();
        if is_total && (!is_keyed || order.len() != current.len()) {
            return self
                .no_window("a window that counts the rows of a table without a primary key");
        }
        let condition = match frame {
            Frame::All => Ok(None),
            Frame::After => precedes(current, &order, false, dialect),
            _ => precedes(&order, current, frame == Frame::Through, dialect),
        };
        let condition = self.judge(node, condition)?;
        self.planner.relations[rows.0].conditions.extend(condition);
        let arguments = match &call.args {
            ast::FunctionArguments::List(list) if call.null_treatment.is_none() => &list.args[..],
            _ => return self.no_window("this window function"),
        };
        match (name, arguments) {
            ("row_number" | "rank", []) => {
                let count = ExprKind::Aggregate {
                    function: Aggregate::Count,
                    argument: None,
                    distinct: false,
                };
                Some((Take::Total, Expr::strict(count, INT64)))
            }
            (
                "lag" | "lead" | "first_value",
                [ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(value))],
            ) => {
                order = self.planner.total(order, rows, Vec::new());
                for own in order.iter_mut().filter(|_| name == "lag") {
                    (own.descending, own.nulls_first) = (!own.descending, !own.nulls_first);
                }
                self.planner.relations[rows.0].limit = Some(Limit { count: 1, order });
                Some((Take::Row, self.expr(value)?))
            }
            _ if super::aggregates::names().any(|own| own == name)
                && call.within_group.is_empty() =>
            {
                let over = Aggregation { rows, facts: Vec::new(), has_rows: true, is_group: false };
                let total = ast::Expr::Function(ast::Function { over: None, ..call.clone() });
                let (wanted, depth) = (self.wanted, self.depth);
                let total = Typer {
                    aggregation: Some(&over),
                    wanted,
                    depth,
                    ..self.planner.typer(self.text)
                }
                .expr(&total)?;
                if total.parts().iter().any(|it| matches!(it.kind, ExprKind::Collect(_))) {
                    return self.no_window("a window that collects values");
                }
                Some((Take::Total, total))
            }
            _ => self.no_window("this window function"),
        }
    }
}
