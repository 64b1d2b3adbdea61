//! What a checked `source` does: which rows it reads, how they are linked, and what fills each field.

use super::{ColumnRef, Expr};
use crate::database::{ColumnType, Table};
use crate::diagnostic::Span;
use crate::schema::{Reference, Type};
use crate::syntax::{Capture, OnViolation};

/// The valid sources of the project's own contracts, drafts included, by name and version.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub mappings: Vec<Mapping>,
    pub enrichments: Vec<Enrichment>,
    /// Every table of the database, read or not.
    pub tables: Vec<Table>,
}

impl Plan {
    pub fn mapping(&self, contract: &Reference) -> Option<&Mapping> {
        self.mappings.get(self.mappings.binary_search_by(|it| it.contract.cmp(contract)).ok()?)
    }

    pub fn enrichment(&self, contract: &Reference) -> Option<&Enrichment> {
        self.enrichments
            .get(self.enrichments.binary_search_by(|it| it.contract.cmp(contract)).ok()?)
    }
}

/// A contract that is filled from tables: one event for each root row.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub contract: Reference,
    pub capture: Capture,
    /// Always `quarantine` unless `capture` is `commit` or `manual`.
    pub on_violation: OnViolation,
    /// Each inserted root row is one event, and no other change is any.
    pub append_only: bool,
    /// In the key's order. No two rows that pass the root's conditions share these columns, and none is null. Under
    /// `append_only` they are not the event's key but the table's, and each `field` is its column's name.
    pub key: Vec<KeyField>,
    pub query: Query,
    /// The `source` key.
    pub origin: Span,
}

impl Mapping {
    /// The tables and columns by which the database looks for rows of this join. An event is built by following it
    /// away from the root, and a change is traced by following it back.
    pub fn searches<'a>(&'a self, joined: &'a Relation) -> Vec<(&'a Table, Vec<String>)> {
        let Some(parent) = joined.parent.filter(|_| self.capture.uses_outbox()) else {
            return Vec::new();
        };
        let (own, outer) = joined
            .links
            .iter()
            .map(|link| (link.column.clone(), link.parent_column.clone()))
            .unzip();
        let is_traced = self.capture.traces_changes() && !self.append_only;
        let back = is_traced.then_some((&self.query[parent].table, outer));
        [(&joined.table, own)].into_iter().chain(back).collect()
    }
}

#[derive(Clone, Debug)]
pub struct KeyField {
    pub field: String,
    /// Of the root.
    pub column: String,
    /// The column, converted to the field's type in a way that keeps different values apart.
    pub value: Expr,
}

impl KeyField {
    /// Whether it is bytes in hexadecimal, which is the only call that a changelog's key can hold.
    pub fn is_hex(&self) -> bool {
        self.value.parts().iter().any(|part| matches!(part.kind, super::ExprKind::Call(..)))
    }
}

/// A contract that is filled from streams: one event for each driving event.
#[derive(Clone, Debug)]
pub struct Enrichment {
    pub contract: Reference,
    /// The contract behind each relation, whose table lists that contract's fields. The first is the driving stream.
    pub inputs: Vec<Reference>,
    /// An instant of the driving event. Without one, its Kafka timestamp counts.
    pub time: Option<Expr>,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub struct Query {
    /// One for each use of a table. The root is first, and a relation follows all that its conditions name
    /// outside their subqueries.
    pub relations: Vec<Relation>,
    /// A [`Value::Record`] of the contract's declared fields, before claim checks and envelopes.
    pub value: Value,
    /// For each field path such as `lines.quantity`, the columns that its value is computed from.
    pub lineage: Vec<(String, Vec<ColumnRef>)>,
}

impl Query {
    pub fn root(&self) -> &Relation {
        &self[RelationId::ROOT]
    }

    /// Every expression, with its operands at every depth.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut whole = Vec::from_iter(self.relations.iter().flat_map(Relation::exprs));
        let mut pending = vec![&self.value];
        while let Some(value) = pending.pop() {
            whole.extend(value.exprs());
            pending.extend(value.members().into_iter().map(|(_, member)| member));
        }
        whole.into_iter().flat_map(Expr::parts).collect()
    }

    /// The lookups to join, in this order, to each row of the root or of a child.
    pub fn lookups(&self, scope: RelationId) -> impl Iterator<Item = &Relation> {
        self.relations
            .iter()
            .filter(move |relation| relation.scope == scope && relation.id != scope)
    }
}

impl std::ops::Index<RelationId> for Query {
    type Output = Relation;

    fn index(&self, id: RelationId) -> &Relation {
        &self.relations[id.0]
    }
}

/// A position in [`Query::relations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelationId(pub usize);

impl RelationId {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub id: RelationId,
    pub table: Table,
    /// As the user calls it. Two nested sources may use the same one.
    pub alias: String,
    pub role: Role,
    /// The root or child to whose rows a lookup is joined. For those two, their own id.
    pub scope: RelationId,
    /// The next step towards the root; only the root has none. Following `links` from a changed row, and ignoring
    /// `conditions`, reaches every root row whose event it can affect. It may be in an outer scope.
    pub parent: Option<RelationId>,
    /// At least one, except for the root.
    pub links: Vec<Link>,
    /// All must be true. A lookup's belong to its join. Those of the root and of a child are its `where`: they apply
    /// after the scope's lookups are joined, and may name them.
    pub conditions: Vec<Expr>,
    /// A lookup that may find several rows, each of which then counts. Only in a child's scope.
    pub multiplies: bool,
    /// Of a child. Its groups then stand for its rows, and only [`ExprKind::Grouped`](super::ExprKind::Grouped) reads them.
    pub grouping: Option<Grouping>,
    /// Of a child: which of its scope's rows are kept.
    pub limit: Option<Limit>,
    /// The columns that can affect an event, in the table's order: values, conditions, links and ordering.
    pub reads: Vec<String>,
    /// Where the contract names the table.
    pub origin: Span,
}

/// `group by` and `having`.
#[derive(Clone, Debug, PartialEq)]
pub struct Grouping {
    /// At least one. Nulls are alike.
    pub keys: Vec<Expr>,
    pub having: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub count: u32,
    /// Rows that tie give equal values.
    pub order: Vec<Order>,
}

impl Relation {
    /// Those that choose its rows.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let order = self.limit.iter().flat_map(|limit| &limit.order);
        let groups = self.grouping.iter().flat_map(|it| it.keys.iter().chain(&it.having));
        self.conditions.iter().chain(groups).chain(order.map(|order| &order.by))
    }

    /// For each link, the parent's column and this relation's.
    pub fn linked_columns(&self) -> Vec<(ColumnRef, ColumnRef)> {
        let column = |relation, name: &String| ColumnRef { relation, column: name.clone() };
        let pair = |link: &Link| {
            Some((column(self.parent?, &link.parent_column), column(self.id, &link.column)))
        };
        self.links.iter().filter_map(pair).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Root,
    /// At most one row, unless it [multiplies](Relation::multiplies). `optional` is a left join, as is every join that starts from one.
    Lookup {
        optional: bool,
    },
    /// Any number of rows: the table of a nested source.
    Child,
}

/// `parent.parent_column = own.column`
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub parent_column: String,
    pub column: String,
    /// Holds every value of both columns. They are compared, and so can be hashed, as this type.
    pub ty: ColumnType,
}

/// Mirrors a declared type. Only where that type is optional can a value be null, unless its variant says otherwise.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `value` already has the SQL type that [`column_type`](super::column_type) gives for `ty`, which is not optional.
    /// An enum is its symbol as text. Left for run time: constraints, symbols, the length of a `fixed`, years outside
    /// 1 to 9999, and a decimal that is not a number.
    Scalar {
        value: Expr,
        ty: Type,
    },
    /// Every field, in the declared order. The record is null unless `present`, if given, is true.
    Record {
        present: Option<Expr>,
        fields: Vec<(String, Value)>,
    },
    /// One element for each row of the child `rows`; never null. Rows that tie in `order` have equal elements.
    List {
        rows: RelationId,
        order: Vec<Order>,
        element: Box<Value>,
    },
    /// One entry for each row of the child `rows`; never null. `key` is text, not null, and unique among those rows.
    Map {
        rows: RelationId,
        key: Expr,
        value: Box<Value>,
    },
    /// One entry for each `key` among the rows of the child `rows`, by its bytes; never null. `value` is a scalar, or a
    /// record of scalars, whose aggregates are taken over the rows that have that key.
    Groups {
        rows: RelationId,
        key: Expr,
        value: Box<Value>,
    },
    /// `value` for the only row of the child `rows`, or null if there is none.
    Row {
        rows: RelationId,
        value: Box<Value>,
    },
    /// A list from an array or a JSON array, in its order. `element` is over
    /// [`ExprKind::Element`](super::ExprKind::Element). DDL cannot rule out null elements, more dimensions or other JSON,
    /// so those are left for run time.
    Array {
        array: Expr,
        element: Box<Value>,
    },
    /// The same for a map from a JSON object.
    Object {
        object: Expr,
        value: Box<Value>,
    },
    /// As [`Self::Scalar`], with each [`ExprKind::Aggregate`](super::ExprKind::Aggregate) in `value` taken over the
    /// rows of the child `rows`. There is at least one, and only they name that scope's columns.
    Aggregate {
        rows: RelationId,
        value: Expr,
        ty: Type,
    },
    /// The first of these branches, by name, whose value is not null; else null. Any branch's value may be null.
    Union {
        branches: Vec<(String, Value)>,
    },
    /// The field's default, in the form that the JSON format gives it.
    Constant(serde_json::Value),
    Null,
    /// A composite's `reason`, which the outbox supplies.
    Reason,
    /// Only in an [`Enrichment`]: a record, union, list or map that an input has with the same shape.
    Copy(ColumnRef),
}

impl Value {
    /// The child whose rows it is made of.
    pub fn rows(&self) -> Option<RelationId> {
        use Value::*;
        match self {
            List { rows, .. } | Map { rows, .. } | Groups { rows, .. } => Some(*rows),
            Row { rows, .. } | Aggregate { rows, .. } => Some(*rows),
            Scalar { .. } | Record { .. } | Array { .. } | Object { .. } | Union { .. } => None,
            Constant(_) | Null | Reason | Copy(_) => None,
        }
    }

    /// Its own, without those of its members.
    pub fn exprs(&self) -> Vec<&Expr> {
        use Value::*;
        match self {
            Scalar { value, .. } | Aggregate { value, .. } => vec![value],
            Array { array: value, .. } | Object { object: value, .. } => vec![value],
            Map { key, .. } | Groups { key, .. } => vec![key],
            Record { present, .. } => present.iter().collect(),
            List { order, .. } => order.iter().map(|order| &order.by).collect(),
            Row { .. } | Union { .. } | Constant(_) | Null | Reason | Copy(_) => Vec::new(),
        }
    }

    /// The values inside it. A field and a branch have a name; an element shares the path of its list or map.
    pub fn members(&self) -> Vec<(Option<&str>, &Value)> {
        use Value::*;
        match self {
            Record { fields: members, .. } | Union { branches: members } => {
                members.iter().map(|(name, value)| (Some(&**name), value)).collect()
            }
            List { element, .. } | Array { element, .. } => vec![(None, element)],
            Map { value, .. } | Groups { value, .. } | Row { value, .. } | Object { value, .. } => {
                vec![(None, value)]
            }
            Scalar { .. } | Aggregate { .. } | Constant(_) | Null | Reason | Copy(_) => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub by: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}
