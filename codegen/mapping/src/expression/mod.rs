//! Resolves and types one SQL expression. It accepts only what depends on the rows alone, since no trigger sees another change.

pub mod aggregates;
pub mod arrays;
mod cast;
mod conjuncts;
mod facts;
mod functions;
mod groups;
mod intervals;
pub mod json;
mod literal;
mod mysql;
mod names;
mod operators;
pub mod parse;
mod patterns;
mod printed;
mod refused;
mod routines;
pub mod shape;
mod spellings;
mod sqlite;
mod subquery;
mod times;
mod tokens;
mod tuples;
mod windows;

pub use cast::{convert, whole_cast};
pub use conjuncts::{Conjunct, between_ands, sides};
pub use facts::{Fact, Outcome};
pub use functions::{Listed, listed};
pub use literal::{adapt, quoted_text};
pub use names::same_name;
pub use operators::{binary, unify};
pub use routines::definitions;
pub use subquery::Entries;

use super::planner::{Planner, Refusal, every, refusal};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{describe, is_comparable};
use eventpact_model::plan::{Expr, ExprKind, Function, Operator, Order, RelationId};
use eventpact_model::schema::Type;
use eventpact_model::syntax::Text;
use sqlparser::ast;
use subquery::Form;

/// The rows that aggregates run over, and what holds for each of them.
pub struct Aggregation {
    pub rows: RelationId,
    pub facts: Vec<Fact>,
    /// Whether there is at least one.
    pub has_rows: bool,
    /// Whether they are one group of the child's rows, which has keys too.
    pub is_group: bool,
}

/// The walk over one syntax tree.
struct Typer<'p, 'a> {
    planner: &'p mut Planner<'a>,
    text: &'p Text,
    /// The type of the field that the expression fills.
    wanted: Option<&'p Type>,
    /// Set where an aggregate may start, and so not inside one.
    aggregation: Option<&'p Aggregation>,
    /// Whether null is as good as false in the next node, as in a condition.
    only_truth: bool,
    depth: usize,
}

impl<'a> Planner<'a> {
    fn typer<'p>(&'p mut self, text: &'p Text) -> Typer<'p, 'a> {
        Typer { planner: self, text, wanted: None, aggregation: None, only_truth: false, depth: 0 }
    }

    pub fn expression(
        &mut self,
        text: &Text,
        wanted: &Type,
        aggregation: Option<&Aggregation>,
    ) -> Option<Expr> {
        let tree = match parse::expression(text, self.dialect()) {
            Ok(tree) => tree,
            // YAML has eaten the quotes of `"Unit Price"`.
            Err(error) if aggregation.is_some() => return self.fail(*error),
            Err(error) => return self.same_named(text).unwrap_or_else(|| self.fail(*error)),
        };
        Typer { wanted: Some(wanted), aggregation, ..self.typer(text) }.expr(&tree)
    }

    pub fn order(&mut self, text: &Text) -> Option<Order> {
        let tree = parse::ordering(text, self.dialect()).map_err(|e| self.report(*e)).ok()?;
        self.order_of(&tree, text, None)
    }

    /// `group` is given where the rows that it orders are groups.
    pub fn order_of(
        &mut self,
        tree: &ast::OrderByExpr,
        text: &Text,
        group: Option<&Aggregation>,
    ) -> Option<Order> {
        let mut typer = Typer { aggregation: group, ..self.typer(text) };
        let by = typer.expr(&tree.expr)?;
        typer.order_by(by, &tree.options)
    }

    /// A key of `group by`.
    pub fn key_of(&mut self, node: &ast::Expr, text: &Text) -> Option<Expr> {
        let mut typer = self.typer(text);
        let key = typer.expr(node)?;
        let key = match &key.ty {
            ty if is_comparable(ty) => Ok(key),
            _ => Err(operators::mismatch(
                "`distinct` and `group by` work only on plain values",
                &key,
                "cast it to text",
            )),
        };
        typer.judge(node, key)
    }

    pub fn test_of(
        &mut self,
        node: &ast::Expr,
        text: &Text,
        group: Option<&Aggregation>,
    ) -> Option<Expr> {
        Typer { aggregation: group, ..self.typer(text) }.filter(node)
    }

    /// With nulls where the database itself would put them.
    pub fn ordered(&self, by: Expr, descending: bool) -> Order {
        Order { by, descending, nulls_first: descending == (self.dialect() == Dialect::Postgres) }
    }
}

pub fn bare(mut node: &ast::Expr) -> &ast::Expr {
    while let ast::Expr::Nested(inner) = node {
        node = inner;
    }
    node
}

impl Typer<'_, '_> {
    fn dialect(&self) -> Dialect {
        self.planner.dialect()
    }

    /// Reports a refusal at `node`.
    fn judge<T>(&mut self, node: &ast::Expr, result: Result<T, Refusal>) -> Option<T> {
        result.map_err(|error| self.planner.report(error.at(&parse::span(self.text, node)))).ok()
    }

    /// For a construct whose operands were not walked, and so may be too deep to ask for their span.
    fn refuse<T>(&mut self, error: Refusal) -> Option<T> {
        self.planner.fail(error.at(&self.text.span))
    }

    fn exprs<'n>(&mut self, nodes: impl IntoIterator<Item = &'n ast::Expr>) -> Option<Vec<Expr>> {
        every(nodes.into_iter().map(|node| self.expr(node)))
    }

    fn condition(&mut self, node: &ast::Expr) -> Option<Expr> {
        let test = self.expr(node)?;
        self.judge(node, operators::truth(test, self.dialect()))
    }

    /// A condition that chooses rows or an arm, and so passes over false and null alike.
    fn filter(&mut self, node: &ast::Expr) -> Option<Expr> {
        self.only_truth = true;
        self.condition(node)
    }

    fn order_by(&mut self, by: Expr, options: &ast::OrderByOptions) -> Option<Order> {
        let (message, help) = if by.columns().is_empty() {
            ("this orders by a constant".into(), "name a column; positions are not understood")
        } else if !is_comparable(&by.ty) {
            (format!("this is {}, which has no order", describe(&by.ty)), "cast it to text")
        } else if matches!(options.sort, Some(ast::OrderBySort::Using(_))) {
            ("`using` is not supported".into(), "write `asc` or `desc`")
        } else {
            let order = self.planner.ordered(by, options.sort == Some(ast::OrderBySort::Desc));
            let nulls_first = options.nulls_first.unwrap_or(order.nulls_first);
            return Some(Order { nulls_first, ..order });
        };
        self.refuse(refusal("invalid-order", message, help))
    }

    /// Runs `step` with the knowledge that it adds, and then forgets that.
    fn supposing<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.planner.facts.len();
        let result = step(self);
        self.planner.facts.truncate(known);
        result
    }

    fn expr(&mut self, node: &ast::Expr) -> Option<Expr> {
        if self.depth >= parse::MAX_DEPTH {
            return self.refuse(parse::too_large(self.text));
        }
        self.depth += 1;
        let typed = match self.aggregation.filter(|over| over.is_group) {
            Some(over) => self.of_group(node, over),
            None => self.node(node),
        };
        self.depth -= 1;
        typed
    }

    fn node(&mut self, node: &ast::Expr) -> Option<Expr> {
        use ast::Expr as Sql;
        let not_if = |negated: bool, test: Expr| if negated { test.negated() } else { test };
        let only_truth = std::mem::take(&mut self.only_truth);
        match node {
            Sql::Nested(inner) => {
                self.only_truth = only_truth;
                self.expr(inner)
            }
            _ if let Some(pair) = tokens::quotient(node) => self.by_name("div", pair, node),
            Sql::Subquery(query) => self.subquery(query, Form::Scalar, node),
            Sql::Exists { subquery, negated } => {
                Some(not_if(*negated, self.subquery(subquery, Form::Exists, node)?))
            }
            Sql::In { expr, target: ast::InTarget::Subquery(query), negated, global: false } => {
                let form =
                    Form::Among { value: self.expr(expr)?, only_truth: only_truth && !negated };
                Some(not_if(*negated, self.subquery(query, form, node)?))
            }
            Sql::AnyOp { left, compare_op, right, .. } | Sql::AllOp { left, compare_op, right } => {
                let operator =
                    operators::named(compare_op).map_err(|it| self.refuse::<()>(it)).ok()?;
                let is_all = matches!(node, Sql::AllOp { .. });
                self.quantified((left, right), operator, (is_all, only_truth), node)
            }
            Sql::Like { negated, any: true, expr, pattern, escape_char: None } => {
                self.quantified((expr, pattern), (Operator::Like, *negated), (false, false), node)
            }
            Sql::ILike { negated, any: true, expr, pattern, escape_char: None } => {
                self.quantified((expr, pattern), (Operator::ILike, *negated), (false, false), node)
            }
            Sql::RLike { negated, expr, pattern, .. } => {
                Some(not_if(*negated, self.binary(expr, Operator::Matches, pattern, node)?))
            }
            Sql::SimilarTo { negated, expr, pattern, escape_char: None } => {
                let (value, pattern) = (self.expr(expr)?, self.expr(pattern)?);
                let test = patterns::similar(&pattern)
                    .and_then(|regex| patterns::test(value, false, regex, self.dialect()));
                Some(not_if(*negated, self.judge(node, test)?))
            }
            Sql::Array(array) => {
                let elements = self.exprs(&array.elem)?;
                self.judge(node, arrays::built(elements, self.dialect()))
            }
            Sql::CompoundFieldAccess { root, access_chain } => {
                self.accessed(root, access_chain, node)
            }
            Sql::Interval(interval) => self.interval(interval, node),
            Sql::BinaryOp {
                left,
                op: op @ (ast::BinaryOperator::And | ast::BinaryOperator::Or),
                right,
            } => {
                let [left, right] = [left, right].map(|side| {
                    self.only_truth = only_truth;
                    self.expr(side)
                });
                let operator = operators::named(op).ok()?.0;
                self.judge(node, binary(left?, operator, right?, self.dialect()))
            }
            Sql::Identifier(name) => self.name(std::slice::from_ref(name), node),
            Sql::CompoundIdentifier(names) => self.name(names, node),
            Sql::Value(value) => self.judge(node, literal::written(&value.value)),
            Sql::TypedString(typed) => {
                let value = self.judge(node, literal::written(&typed.value.value))?;
                self.cast(value, &typed.data_type.to_string(), node)
            }
            Sql::Cast {
                kind: ast::CastKind::Cast | ast::CastKind::DoubleColon,
                expr,
                data_type: ast::DataType::Custom(name, _),
                format: None,
            } => {
                let value = self.expr(expr)?;
                self.cast(value, &name.0.last()?.as_ident()?.value, node)
            }
            Sql::IsNull(value) => Some(self.expr(value)?.null_test()),
            Sql::IsNotNull(value) => Some(self.expr(value)?.null_test().negated()),
            Sql::IsTrue(test) => self.condition(test).map(is_true),
            Sql::IsNotTrue(test) => Some(is_true(self.condition(test)?).negated()),
            Sql::IsFalse(test) => Some(is_true(self.condition(test)?.negated())),
            Sql::IsNotFalse(test) => Some(is_true(self.condition(test)?.negated()).negated()),
            Sql::IsDistinctFrom(a, b) => self.binary(a, Operator::Distinct, b, node),
            Sql::IsNotDistinctFrom(a, b) => {
                self.binary(a, Operator::Distinct, b, node).map(Expr::negated)
            }
            Sql::Like { negated, any: false, expr, pattern, escape_char: None } => {
                Some(not_if(*negated, self.binary(expr, Operator::Like, pattern, node)?))
            }
            Sql::ILike { negated, any: false, expr, pattern, escape_char: None } => {
                Some(not_if(*negated, self.binary(expr, Operator::ILike, pattern, node)?))
            }
            Sql::BinaryOp { left, op, right } => match operators::named(op) {
                Ok((operator, negated)) => {
                    Some(not_if(negated, self.binary(left, operator, right, node)?))
                }
                Err(error) => self.other_operator((left, op, right), error, node),
            },
            Sql::UnaryOp { op: ast::UnaryOperator::Not, expr } => {
                self.condition(expr).map(Expr::negated)
            }
            Sql::UnaryOp {
                op: op @ (ast::UnaryOperator::Minus | ast::UnaryOperator::Plus),
                expr,
            } => {
                let value = self.expr(expr)?;
                self.judge(node, operators::signed(value, *op == ast::UnaryOperator::Minus))
            }
            Sql::In { expr, target: ast::InTarget::List(list), negated, global: false }
                if !list.is_empty() =>
            {
                let mut list = self.compared(std::iter::once(&**expr).chain(list), node)?;
                let kind = ExprKind::In(list.remove(0).into(), list);
                Some(not_if(*negated, Expr::strict(kind, ColumnType::Bool)))
            }
            Sql::Between { expr, negated, low, high } => {
                let operands = self.compared([&**expr, low, high], node)?;
                let [value, low, high] = <[Expr; 3]>::try_from(operands).ok()?.map(Box::new);
                let kind = ExprKind::Between { value, low, high };
                Some(not_if(*negated, Expr::strict(kind, ColumnType::Bool)))
            }
            Sql::Case { operand, conditions, else_result, .. } => self.supposing(|this| {
                this.case(operand.as_deref(), conditions, else_result.as_deref(), node)
            }),
            _ => self.call(node),
        }
    }

    fn binary(
        &mut self,
        left: &ast::Expr,
        operator: Operator,
        right: &ast::Expr,
        node: &ast::Expr,
    ) -> Option<Expr> {
        if let (ast::Expr::Tuple(left), ast::Expr::Tuple(right)) = (left, right) {
            let (left, right) = (self.exprs(left), self.exprs(right));
            return self.judge(node, tuples::compared(left?, operator, right?, self.dialect()));
        }
        let (left, right) = (self.expr(left), self.expr(right));
        self.judge(node, binary(left?, operator, right?, self.dialect()))
    }

    /// One that is written with others, or as a function. The rest get the `error`.
    fn other_operator(
        &mut self,
        (left, operator, right): (&ast::Expr, &ast::BinaryOperator, &ast::Expr),
        error: Refusal,
        node: &ast::Expr,
    ) -> Option<Expr> {
        use ast::BinaryOperator::*;
        match operator {
            ArrowAt => self.binary(right, Operator::Contains, left, node),
            Spaceship => self.binary(left, Operator::Distinct, right, node).map(Expr::negated),
            QuestionPipe | QuestionAnd => {
                let is_all = *operator == QuestionAnd;
                self.quantified((left, right), (Operator::HasKey, false), (is_all, false), node)
            }
            PGExp => self.by_name("power", vec![left, right], node),
            _ => self.refuse(error),
        }
    }

    fn compared<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n ast::Expr>,
        node: &ast::Expr,
    ) -> Option<Vec<Expr>> {
        let operands = self.exprs(nodes)?;
        self.judge(node, operators::comparable(operands, self.dialect()))
    }

    /// Each result is typed knowing that its own test held, and that the earlier ones did not.
    fn case(
        &mut self,
        subject: Option<&ast::Expr>,
        arms: &[ast::CaseWhen],
        otherwise: Option<&ast::Expr>,
        node: &ast::Expr,
    ) -> Option<Expr> {
        let whens = arms.iter().map(|arm| &arm.condition);
        let (subject, whens) = match subject {
            Some(subject) => {
                let mut whens = self.compared(std::iter::once(subject).chain(whens), node)?;
                (Some(whens.remove(0)), whens)
            }
            None => (None, every(whens.map(|when| self.filter(when)))?),
        };
        let mut results = Vec::new();
        for (when, arm) in whens.iter().zip(arms) {
            results.push(self.supposing(|this| {
                this.planner.assume_arm(subject.as_ref(), when, Outcome::True);
                this.expr(&arm.result)
            }));
            self.planner.assume_arm(subject.as_ref(), when, Outcome::NotTrue);
        }
        results.push(otherwise.map_or(Some(Expr::null()), |otherwise| self.expr(otherwise)));
        let (mut results, ty) = self.judge(node, unify(every(results)?, self.dialect()))?;
        let otherwise = results.pop()?;
        let nullable = results.iter().any(|result| result.nullable)
            || otherwise.nullable && !self.planner.is_unreachable();
        let arms = whens.into_iter().zip(results).collect();
        let kind =
            ExprKind::Case { subject: subject.map(Box::new), arms, otherwise: otherwise.into() };
        Some(Expr { kind, ty, nullable })
    }
}

fn is_true(test: Expr) -> Expr {
    let arguments = vec![test, literal::of("false", ColumnType::Bool)];
    Expr {
        kind: ExprKind::Call(Function::Coalesce, arguments),
        ty: ColumnType::Bool,
        nullable: false,
    }
}
