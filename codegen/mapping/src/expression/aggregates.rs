//! Types aggregates. Their result never depends on the order in which an engine finds the rows.

use super::functions::{Call, apply, arity, word};
use super::operators::{self, is_mysql, mismatch};
use super::{Aggregation, Outcome, Typer, arrays, convert, literal, refused, shape};
use crate::planner::{Planner, Refusal, every, refusal};
use eventpact_model::database::{ColumnType, Dialect};
use eventpact_model::plan::types::{
    Digits, INT32, INT64, TEXT, is_comparable, is_number, is_text, widened,
};
use eventpact_model::plan::{
    Aggregate, Collect, ColumnRef, Expr, ExprKind, Function, Operator, Order, RelationId,
};
use sqlparser::ast;

const JOINING: [&str; 2] = ["string_agg", "group_concat"];
/// A list is a list, whether SQL would make an array of it or JSON.
const LISTING: [&str; 5] =
    ["array_agg", "json_agg", "jsonb_agg", "json_arrayagg", "json_group_array"];

/// Those that are written with the rest.
const OTHERS: [&str; 4] = ["every", "total", "percentile_cont", "percentile_disc"];
/// They fill a map, and nothing else.
pub const MAPPING: [&str; 4] =
    ["json_object_agg", "jsonb_object_agg", "json_objectagg", "json_group_object"];

pub fn names() -> impl Iterator<Item = &'static str> {
    use eventpact_model::schema::Word;
    Aggregate::ALL
        .iter()
        .map(|it| it.word())
        .chain(OTHERS)
        .chain(JOINING)
        .chain(LISTING)
        .chain(MAPPING)
}

/// Outside its subqueries.
pub fn is_in(node: &impl std::fmt::Display) -> bool {
    shape::calls(node).iter().any(|name| names().any(|own| own == name))
}

fn misplaced(message: String, help: impl Into<String>) -> Refusal {
    refusal("misplaced-aggregate", message, help)
}

impl Typer<'_, '_> {
    pub fn aggregate(&mut self, call: &Call, node: &ast::Expr) -> Option<Expr> {
        let Some(over) = self.aggregation.take() else {
            return self.refuse(misplaced(
                format!("the aggregate `{}` has no rows to run over here", call.name),
                "put it in a subquery, or make it the `value` of a nested source, and outside other aggregates",
            ));
        };
        let typed = self.supposing(|this| {
            this.planner.facts.extend(over.facts.iter().cloned());
            this.over_rows(call, over, node)
        });
        self.aggregation = Some(over);
        typed
    }

    /// Refuses a value that differs from row to row where aggregates have made one row of them.
    pub fn outside_aggregates(&mut self, value: Expr, node: &ast::Expr) -> Option<Expr> {
        let scopes = value.outer_columns().into_iter();
        let mut scopes = scopes.map(|column| self.planner.relation(column.relation).scope);
        let result = match self.aggregation {
            Some(over) if scopes.any(|scope| scope == over.rows) => Err(misplaced(
                "this has a value for each row of the nested source, and the field holds one"
                    .into(),
                "put it inside an aggregate such as `max`; or declare a list; or, for one row, use `join`",
            )),
            _ => Ok(value),
        };
        self.judge(node, result)
    }

    fn over_rows(&mut self, call: &Call, over: &Aggregation, node: &ast::Expr) -> Option<Expr> {
        let filter = match call.filter {
            Some(filter) => Some(self.filter(filter)?),
            None => None,
        };
        filter.iter().for_each(|filter| self.planner.assume(filter, Outcome::True));
        let arguments = self.exprs(call.nodes.iter().copied().chain(call.separator))?;
        let order = every(call.order.iter().map(|order| {
            let by = self.expr(&order.expr)?;
            self.order_by(by, &order.options)
        }))?;
        let read = arguments.iter().chain(&filter).flat_map(Expr::outer_columns);
        let scope = self.innermost(read, over);
        let name = call.name.as_str();
        let result = match (word(name).or((name == "every").then_some(Aggregate::All)), scope) {
            // SQL would take it for an aggregate of the outer query.
            (_, Some(scope)) if scope != over.rows => Err(misplaced(
                format!("`{name}` reads no column of the nested source"),
                format!("name a column of `{}`", self.planner.relation(over.rows).alias),
            )),
            _ if MAPPING.contains(&name) => Err(misplaced(
                format!("`{name}` can only fill a map"),
                "make it the whole value of a subquery; an optional map needs `coalesce(..., '{}')`",
            )),
            _ if name.starts_with("percentile") => {
                return self.percentile(call, arguments, filter, over, node);
            }
            _ if !call.within.is_empty() => Err(refused::unsupported(
                &format!("`{name}` with `within group`"),
                "put `order by` inside the parentheses",
            )),
            _ if name == "total" => {
                reduced(call, Aggregate::Sum, arguments, filter, self.dialect())
            }
            (Some(function), _) => reduced(call, function, arguments, filter, self.dialect()),
            (None, _) => parts(call, arguments, self.dialect()).and_then(|(value, separator)| {
                let all = Collect { value, separator, distinct: call.distinct, filter, order };
                self.planner.collected(all, over)
            }),
        };
        let mut total = self.judge(node, result)?;
        if over.has_rows && call.filter.is_none() {
            total.nullable &= total.operands()[..].first().is_some_and(|value| value.nullable);
        }
        let total = self.placed(total, over);
        if name != "total" {
            return Some(total);
        }
        // SQLite's `total` is never null, and never divides as a whole number.
        let exact = matches!(total.ty, ColumnType::Integer { .. });
        let total = if exact { convert(total, &ColumnType::Decimal(Some((38, 0)))) } else { total };
        let arguments = vec![total, literal::of("0", INT32)];
        self.judge(node, apply(Function::Coalesce, arguments, self.dialect()))
    }

    /// The scope that an aggregate of these belongs to. A later one is a subquery's, which `in (select ...)` has taken
    /// into its conditions.
    fn innermost<'c>(
        &self,
        read: impl IntoIterator<Item = &'c ColumnRef>,
        over: &Aggregation,
    ) -> Option<RelationId> {
        let scopes = read.into_iter().map(|column| self.planner.relation(column.relation).scope);
        scopes.filter(|scope| *scope <= over.rows).max()
    }

    fn placed(&self, total: Expr, over: &Aggregation) -> Expr {
        if over.is_group { self.planner.grouped(total, over.rows) } else { total }
    }

    /// Picks from the sorted values, with PostgreSQL's arithmetic.
    fn percentile(
        &mut self,
        call: &Call,
        mut arguments: Vec<Expr>,
        filter: Option<Expr>,
        over: &Aggregation,
        node: &ast::Expr,
    ) -> Option<Expr> {
        use ColumnType::Float64;
        use Operator::{Add, And, Multiply, Subtract};
        let is_share = |it: &Expr| {
            it.literal()
                .and_then(|it| it.parse().ok())
                .is_some_and(|it: f64| (0.0..=1.0).contains(&it))
        };
        let share =
            arguments.pop().filter(|it| is_share(it) && arguments.is_empty() && !call.distinct);
        let (Some(share), [order]) = (share, call.within) else {
            let help = format!(
                "write `{}(0.5) within group (order by ...)`, with a constant from 0 to 1",
                call.name
            );
            return self.refuse(refused::unsupported("this percentile", &help));
        };
        let (is_continuous, dialect) = (call.name.ends_with("cont"), self.dialect());
        let mut value = self.expr(&order.expr)?;
        if self.innermost(value.outer_columns(), over) != Some(over.rows) {
            return self.refuse(misplaced(
                "this percentile reads no column of the nested source".into(),
                "name one",
            ));
        }
        if is_continuous {
            value =
                convert(self.judge(node, operators::number(value, "`percentile_cont`"))?, &Float64);
        }
        let tests = filter.into_iter().chain([value.clone().null_test().negated()]);
        let (filter, order) = (
            Expr::combined(tests.collect(), And),
            vec![self.order_by(value.clone(), &order.options)?],
        );
        let all = self
            .planner
            .collected(Collect { value, separator: None, distinct: false, filter, order }, over);
        let all = self.judge(node, all)?;
        let all = self.placed(all, over);
        let result = (|| {
            let with = |a, operator, b| operators::binary(a, operator, b, dialect);
            let call = |function, value: &Expr| apply(function, vec![value.clone()], dialect);
            let at = |place| arrays::subscript(all.clone(), convert(place, &INT32));
            let (share, one) =
                (literal::of(share.literal().unwrap_or("0"), Float64), literal::of("1", Float64));
            let count = convert(call(Function::Cardinality, &all)?, &Float64);
            if !is_continuous {
                let place = call(Function::Ceil, &with(share, Multiply, count)?)?;
                return at(apply(Function::Greatest, vec![place, one], dialect)?);
            }
            let place = with(share, Multiply, with(count, Subtract, one.clone())?)?;
            let (below, above) = (call(Function::Floor, &place)?, call(Function::Ceil, &place)?);
            let (low, high) =
                (at(with(below.clone(), Add, one.clone())?)?, at(with(above, Add, one)?)?);
            let rest =
                with(with(place, Subtract, below)?, Multiply, with(high, Subtract, low.clone())?)?;
            with(low, Add, rest)
        })();
        self.judge(node, result)
    }
}

/// The value that is collected, and the separator unless it makes a list.
fn parts(
    call: &Call,
    mut arguments: Vec<Expr>,
    dialect: Dialect,
) -> Result<(Expr, Option<String>), Refusal> {
    let name = call.name.as_str();
    let has_separator = match (name, arguments.len()) {
        (_, 1) if LISTING.contains(&name) => return Ok((arguments.remove(0), None)),
        ("string_agg", 2) => true,
        ("string_agg", _) => return Err(arity(name, 2, 2)),
        ("group_concat", _) if dialect == Dialect::Postgres => {
            let help = "write `string_agg(value, ',' order by ...)`";
            return Err(refused::unsupported("`group_concat` on PostgreSQL", help));
        }
        ("group_concat", 1..) if is_mysql(dialect) => call.separator.is_some(),
        ("group_concat", count @ (1 | 2)) => count == 2,
        _ => return Err(arity(name, 1, 1)),
    };
    let separator = match arguments.pop_if(|_| has_separator) {
        Some(given) => given.literal().filter(|_| given.ty == TEXT).map(String::from),
        None => Some(",".into()),
    };
    let computed = || refused::unsupported("a computed separator", "write it as `', '`");
    let (first, separator) = (arguments.remove(0), separator.ok_or_else(computed)?);
    let join = |a, b| operators::binary(a, Operator::Concat, b, dialect);
    Ok((arguments.into_iter().try_fold(first, join)?, Some(separator)))
}

impl Planner<'_> {
    /// Completes its order, and converts the value if it is joined as text.
    pub fn collected(&self, mut all: Collect, over: &Aggregation) -> Result<Expr, Refusal> {
        let given = all.value.clone();
        let ty = match (&all.separator, &given.ty) {
            (Some(_), ColumnType::Text { padded: false, .. }) => TEXT,
            (Some(_), _) => {
                all.value = operators::piece(all.value, "joining")?;
                TEXT
            }
            (None, ColumnType::Array(_)) => {
                return Err(mismatch("a list's elements must be plain", &given, "nest a source"));
            }
            (None, element) => ColumnType::Array(element.clone().into()),
        };
        let is_by_value = all.order.iter().all(|order| order.by == given);
        // MySQL and SQLite put each distinct value where it first occurs.
        if !all.distinct
            || !is_by_value && self.dialect() != Dialect::Postgres && is_comparable(&given.ty)
        {
            let shown = given.outer_columns().into_iter().cloned().collect();
            all.order = match &self.relation(over.rows).limit {
                _ if over.is_group => self.rows_total(all.order, over.rows, shown),
                // The first rows keep the order in which they were chosen.
                Some(limit) if all.order.is_empty() => limit.order.clone(),
                _ => self.total(all.order, over.rows, shown),
            };
        } else if !is_comparable(&given.ty) {
            return Err(mismatch(
                "`distinct` and `group by` work only on plain values",
                &given,
                "cast it to text",
            ));
        } else if is_by_value {
            // PostgreSQL orders distinct values only by the very expression that it collects.
            let by = if self.dialect() == Dialect::Postgres { all.value.clone() } else { given };
            let order = all.order.first().cloned().unwrap_or(self.ordered(by.clone(), false));
            all.order = vec![Order { by, ..order }];
        } else {
            let message = "distinct values can be ordered only by themselves";
            return Err(refusal(
                "invalid-order",
                message,
                "order by the value, or drop `distinct`",
            ));
        }
        Ok(Expr { kind: ExprKind::Collect(all.into()), ty, nullable: true })
    }
}

fn reduced(
    call: &Call,
    function: Aggregate,
    mut arguments: Vec<Expr>,
    filter: Option<Expr>,
    dialect: Dialect,
) -> Result<Expr, Refusal> {
    use ColumnType::*;
    let (needs, distinct) = (format!("`{function}`"), call.distinct);
    let total = |argument: Option<Expr>, ty| {
        let kind = ExprKind::Aggregate { function, argument: argument.map(Box::new), distinct };
        Ok(Expr { kind, ty, nullable: function != Aggregate::Count })
    };
    let value = match (arguments.pop(), &filter) {
        (None, None) if call.counts_rows => return total(None, INT64),
        (None, Some(_)) if call.counts_rows => literal::of("1", INT32),
        (Some(value), _) if arguments.is_empty() => value,
        _ => return Err(arity(&call.name, 1, 1)),
    };
    let (ty, value) = match (function, &value.ty) {
        (Aggregate::Count, Json | Other) if distinct => {
            return Err(mismatch(
                "`distinct` and `group by` work only on plain values",
                &value,
                "cast it to text",
            ));
        }
        (Aggregate::Count, _) => (INT64, value),
        (Aggregate::All | Aggregate::Any, _) => (Bool, operators::truth(value, dialect)?),
        (Aggregate::Average, Interval) if dialect != Dialect::Postgres => {
            let help = "take `avg(extract(epoch from ...))`";
            return Err(refused::only_postgres("the average of intervals", help));
        }
        (_, Interval) => (Interval, value),
        (Aggregate::Sum | Aggregate::Average, _) => {
            // MySQL and SQLite add up conditions.
            let counts = value.ty == Bool && dialect != Dialect::Postgres;
            let value = if counts { convert(value, &INT32) } else { value };
            let value = operators::number(value, &needs)?;
            match (function, &value.ty) {
                (Aggregate::Sum, Integer { .. }) => (INT64, value),
                (Aggregate::Sum, Decimal(_)) => {
                    // As many more digits as a count of rows can have.
                    let digits = value.digits().map(|own| Digits { whole: own.whole + 19, ..own });
                    (Digits::decimal(digits), value)
                }
                (Aggregate::Sum, own) => (own.clone(), value),
                (_, Integer { .. } | Decimal(_)) => (Decimal(None), value),
                _ => (Float64, convert(value, &Float64)),
            }
        }
        (Aggregate::Min | Aggregate::Max, ty) => match ty {
            Enum { .. } | Date | Time { .. } | Timestamp { .. } => (ty.clone(), value),
            _ if is_number(ty) => (widened(ty), value),
            _ if is_text(ty) => (TEXT, value),
            _ => {
                let needs = format!("{needs} needs a number, text or a time");
                return Err(mismatch(&needs, &value, "cast it"));
            }
        },
    };
    // These aggregates skip nulls, so a filter is a `case`.
    let value = match filter {
        Some(filter) => value.only_if(filter),
        None => value,
    };
    total(Some(value), ty)
}

/// SQLite's `min(a, b)` and `max(a, b)`, which are null if any argument is.
pub fn extreme(is_max: bool, arguments: Vec<Expr>, dialect: Dialect) -> Result<Expr, Refusal> {
    use Function::{Greatest, IfFound, Least};
    let guards = Vec::from_iter(arguments.iter().filter(|it| it.nullable).cloned());
    let value = apply(if is_max { Greatest } else { Least }, arguments, dialect)?;
    if guards.is_empty() {
        return Ok(value);
    }
    let ty = value.ty.clone();
    Ok(Expr::strict(ExprKind::Call(IfFound, [vec![value], guards].concat()), ty))
}
