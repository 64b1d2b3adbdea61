//! Typed expressions. Every conversion is a [`ExprKind::Cast`], so a printer never infers a type.

use super::{Aggregate, Function, Operator, Order, RelationId, Take, Unit};
use crate::database::{ColumnType, TableName};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    /// A computed decimal of no certain size is `Decimal(None)`.
    pub ty: ColumnType,
    /// False if it cannot be null wherever its value is used, given the conditions around it.
    pub nullable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnRef {
    pub relation: RelationId,
    /// As the table stores it. In a stream it is a field path.
    pub column: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Column(ColumnRef),
    /// The current element of the nearest [`Value::Array`](super::Value::Array) or [`Value::Object`](super::Value::Object).
    Element,
    Null,
    /// Valid text for the type: `true`, plain digits, the text itself, a label, a UUID, hexadecimal digits for bytes,
    /// JSON, `{}` for an empty array, or ISO 8601, where an instant ends in `Z` and an interval is `P1M2DT3.5S`.
    Literal(String),
    /// From the operand's type to this one, whatever the session's settings. Numbers and fractions of a second are
    /// rounded, text is cut to `max_length`, and a value that does not fit or parse is a violation. Between an
    /// instant and a local time or date, the zone is UTC. Dates and times become text as in the JSON format.
    Cast(Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    IsNull(Box<Expr>),
    /// The operands are of one kind, and differ at most in length, precision or scale; so are those of the next three.
    /// The exceptions are JSON's operators, a date with a number of days, and arithmetic with an interval, which is in UTC.
    Binary(Box<Expr>, Operator, Box<Expr>),
    In(Box<Expr>, Vec<Expr>),
    Between {
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    /// Each arm is a condition, or a value to compare with `subject`, and then its result.
    Case {
        subject: Option<Box<Expr>>,
        arms: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    Call(Function, Vec<Expr>),
    /// A part of a date, a time or an interval. It is a whole number, so seconds lose their fraction; an epoch keeps it.
    Extract(Unit, Box<Expr>),
    /// The start of the unit that holds a timestamp; for an instant, in UTC.
    Truncate(Unit, Box<Expr>),
    /// A local timestamp in this IANA zone as an instant, or an instant as a local timestamp there.
    AtTimeZone(Box<Expr>, String),
    /// Only `count(*)` has no argument. The result has this expression's type, even where an engine would widen it.
    Aggregate {
        function: Aggregate,
        argument: Option<Box<Expr>>,
        distinct: bool,
    },
    Collect(Box<Collect>),
    Subquery(Box<Subquery>),
    /// An aggregate over the current group of a [grouped](super::Grouping) child, or a value that its rows share. The
    /// column is the child's first link, and stands for the group.
    Grouped(ColumnRef, Box<Expr>),
    /// Only on PostgreSQL. Each argument has its parameter's type.
    Routine(Box<Routine>, Vec<Expr>),
}

/// `string_agg` or `array_agg`: null if no row passes the filter.
#[derive(Clone, Debug, PartialEq)]
pub struct Collect {
    pub value: Expr,
    /// With one, the values that are not null are joined. Without, all make an array.
    pub separator: Option<String>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    /// Rows that tie have equal values. With `distinct`, a value stands where it first occurs.
    pub order: Vec<Order>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subquery {
    /// A child. It and the later relations that this names are the subquery's own.
    pub rows: RelationId,
    pub take: Take,
    /// `None` for `exists`.
    pub value: Option<Expr>,
    /// The columns that decide which rows there are.
    pub selecting: Vec<ColumnRef>,
}

/// A function that is known by its signature.
#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    /// PostgreSQL's own have no schema.
    pub name: TableName,
    /// The digest of its definition and of those that it calls, where the DDL has them.
    pub code: Option<String>,
}

impl Expr {
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Column(_) | Element | Null | Literal(_) => Vec::new(),
            Cast(a) | Not(a) | Negate(a) | IsNull(a) => vec![a],
            Extract(_, a) | Truncate(_, a) | AtTimeZone(a, _) | Grouped(_, a) => vec![a],
            Binary(left, _, right) => vec![left, right],
            In(value, list) => std::iter::once(&**value).chain(list).collect(),
            Between { value, low, high } => vec![value, low, high],
            Case { subject, arms, otherwise } => {
                let arms = arms.iter().flat_map(|(when, then)| [when, then]);
                subject.as_deref().into_iter().chain(arms).chain([&**otherwise]).collect()
            }
            Call(_, arguments) | Routine(_, arguments) => arguments.iter().collect(),
            Aggregate { argument, .. } => argument.as_deref().into_iter().collect(),
            Collect(all) => {
                let order = all.order.iter().map(|order| &order.by);
                [&all.value].into_iter().chain(&all.filter).chain(order).collect()
            }
            Subquery(query) => query.value.iter().collect(),
        }
    }

    /// Itself, and its operands at every depth.
    pub fn parts(&self) -> Vec<&Expr> {
        let mut parts = vec![self];
        for next in 0.. {
            let Some(part) = parts.get(next) else { break };
            parts.extend(part.operands());
        }
        parts
    }

    /// All that the value depends on, from left to right, with repeats.
    pub fn columns(&self) -> Vec<&ColumnRef> {
        let own = match &self.kind {
            ExprKind::Column(column) => return vec![column],
            ExprKind::Subquery(query) => &query.selecting[..],
            ExprKind::Grouped(group, _) => std::slice::from_ref(group),
            _ => &[],
        };
        self.operands().into_iter().flat_map(Self::columns).chain(own).collect()
    }

    /// Without those of its subqueries' own tables.
    pub fn outer_columns(&self) -> Vec<&ColumnRef> {
        match &self.kind {
            ExprKind::Column(column) => vec![column],
            ExprKind::Subquery(query) => {
                self.columns().into_iter().filter(|it| it.relation < query.rows).collect()
            }
            ExprKind::Grouped(group, value) => [value.outer_columns(), vec![group]].concat(),
            _ => self.operands().into_iter().flat_map(Self::outer_columns).collect(),
        }
    }

    /// Outside its subqueries and groups.
    pub fn has_aggregate(&self) -> bool {
        match self.kind {
            ExprKind::Aggregate { .. } | ExprKind::Collect(_) => true,
            ExprKind::Subquery(_) | ExprKind::Grouped(..) => false,
            _ => self.operands().into_iter().any(Self::has_aggregate),
        }
    }
}
