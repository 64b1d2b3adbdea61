//! Lowers a mapping to the plan that `install.sql` stores for the drain: columns become numbered cells of the queries
//! that fetch them. [`eventpact_wire::plan`] defines the stored form.

use super::outbox::Captured;
use super::reads::{Reads, alias};
use super::watches::route;
use super::{Engine, member, of_row};
use crate::edges::{Edges, column};
use crate::outbox::revisions;
use eventpact_model::database::{Column, ColumnType};
use eventpact_model::format::descriptor;
use eventpact_model::plan::types::INT64;
use eventpact_model::plan::{
    Expr, ExprKind, KeyField, Operator, Order, Relation, RelationId, Role, Value,
};
use eventpact_model::resolve::Entry;
use eventpact_model::schema::{Contract, Envelope, Kind, Shape};
use eventpact_wire::plan::catalog::Expected;
use eventpact_wire::plan::{self as drain, Operation, Type};

/// `all` are the installed contracts. `swept` says that a cascade can ask for recently read keys to be read again.
pub fn plan(engine: Engine, captured: &Captured, all: &[&Entry], swept: bool) -> drain::Plan {
    let Captured { entry, mapping, .. } = *captured;
    let (contract, wire, query) = (&entry.contract, &entry.wire, &mapping.query);
    let cells = vec![Vec::new(); query.relations.len()];
    let mut writer = Writer { reads: Reads { engine, query }, cells, ranks_labels: false };
    let root = query.root();
    let key_columns: Vec<&Column> =
        mapping.key.iter().map(|key| column(root, &key.column)).collect();
    // The key's cells come first, in its order, even if two fields share a column.
    for column in &key_columns {
        let cell = writer.reads.cell(root, column);
        writer.cells[0].push(cell);
    }
    let key = |(key, column): (&KeyField, &&Column)| drain::KeyField {
        field: key.field.clone(),
        column: key_column(engine, root, column),
        value: writer.expr(&key.value),
    };
    let key = mapping.key.iter().zip(&key_columns).map(key).collect();
    let value = writer.value(&query.value);
    let mut relations = Vec::from_iter(query.relations.iter().map(|r| writer.relation(r)));

    // One statement reads all relations, so each needs as many cells.
    let width = writer.cells.iter().map(Vec::len).max().unwrap_or_default();
    for ((stored, relation), cells) in
        relations.iter_mut().zip(&query.relations).zip(&mut writer.cells)
    {
        cells.resize(width, "NULL".into());
        stored.rows = writer.reads.rows(relation, cells).into();
    }

    let edges = Edges::new(mapping);
    let joins = edges.edges.iter().map(|edge| {
        let (mark, rows) = writer.reads.follow(edge, &edges.target(edge.parent));
        let pair =
            |(own, parent): (&Column, &Column)| compared(edge.parent.id, &parent.name, &own.ty);
        let columns = edge.columns().into_iter().zip(edge.parent_columns()).map(pair).collect();
        let (route, next) = (route(&edges, edge.joined), route(&edges, edge.parent));
        drain::Join { route, next, columns, mark, rows }
    });
    let own = reasons(contract);
    let others = all.iter().flat_map(|other| reasons(&other.contract)).filter(|r| !own.contains(r));
    let bodies = wire.bodies.iter().cloned().map(|body| (body.holder, body.field, body.record));
    drain::Plan {
        codec: descriptor(contract, wire),
        state: wire.state.clone(),
        envelope: contract.envelope != Envelope::None,
        before: contract.envelope == Envelope::BeforeAfter,
        foreign_reasons: others.collect(),
        reasons: own,
        bodies: bodies.collect(),
        swept,
        key,
        root: drain::Root {
            route: route(&edges, root),
            mark: engine.mark(&of_row(&alias(root.id), &key_columns)),
            rows: writer.reads.path(root),
        },
        joins: joins.collect(),
        relations,
        value,
        alike: revisions::alike(entry).into_iter().collect(),
        expected: Expected {
            sources: captured.sources(),
            triggers: captured.triggers.clone(),
            known: captured.known.clone(),
            ranks_labels: writer.ranks_labels,
        },
    }
}

fn compared(relation: RelationId, column: &str, of: &ColumnType) -> drain::Column {
    drain::Column { sql: member(&alias(relation), column), ty: ty(of) }
}

/// A mark holds the text that the drain reads of a column. MySQL finds no bits and no geometry by that text.
fn key_column(engine: Engine, root: &Relation, column: &Column) -> drain::Column {
    let own = compared(root.id, &column.name, &column.ty);
    match column.ty {
        _ if !root.table.dialect.is_mysql() => own,
        ColumnType::Other if column.declared.starts_with("bit(") => {
            drain::Column { ty: Type::Integer { bits: 64, signed: false }, ..own }
        }
        ColumnType::Other if !column.declared.starts_with("inet") => {
            drain::Column { sql: engine.cell(&own.sql, column), ..own }
        }
        _ => own,
    }
}

fn reasons(contract: &Contract) -> Vec<String> {
    let field =
        contract.root().field(Contract::REASON).filter(|_| contract.kind == Kind::Composite);
    match field.and_then(|field| field.ty.named()).map(|name| &contract.types[name].shape) {
        Some(Shape::Enum { symbols, .. }) => {
            symbols.iter().map(|symbol| symbol.name.clone()).collect()
        }
        _ => Vec::new(),
    }
}

struct Writer<'a> {
    reads: Reads<'a>,
    /// By relation, the SQL of what is read from each row.
    cells: Vec<Vec<String>>,
    ranks_labels: bool,
}

impl Writer<'_> {
    fn place(&mut self, relation: RelationId, sql: String) -> usize {
        let cells = &mut self.cells[relation.0];
        cells.iter().position(|cell| *cell == sql).unwrap_or_else(|| {
            cells.push(sql);
            cells.len() - 1
        })
    }

    /// Without its query, which needs the cells of all relations.
    fn relation(&mut self, relation: &Relation) -> drain::Relation {
        // The parent's row has the same mark as the rows that it leads to.
        let parent = relation.parent.map(|parent| {
            let values = of_row(&alias(parent), &self.reads.linked_by(relation));
            (parent.0, self.place(parent, self.reads.engine.mark(&values)))
        });
        drain::Relation {
            alias: relation.alias.clone(),
            scope: relation.scope.0,
            optional: relation.role == Role::Lookup { optional: true },
            parent,
            conditions: self.exprs(&relation.conditions),
            multiplies: relation.multiplies,
            grouping: relation.grouping.as_ref().map(|it| {
                let key =
                    |by: &Expr| Order { by: by.clone(), descending: false, nulls_first: true };
                (self.orders(&Vec::from_iter(it.keys.iter().map(key))), self.exprs(&it.having))
            }),
            limit: relation.limit.as_ref().map(|it| (it.count as usize, self.orders(&it.order))),
            rows: Default::default(),
        }
    }

    fn value(&mut self, value: &Value) -> drain::Value {
        let mut members = |members: &[(String, Value)]| {
            Vec::from_iter(members.iter().map(|(name, value)| (name.clone(), self.value(value))))
        };
        match value {
            Value::Scalar { value, .. } => drain::Value::Scalar(self.expr(value)),
            Value::Record { present, fields } => drain::Value::Record {
                fields: members(fields),
                present: present.as_ref().map(|present| self.expr(present)),
            },
            Value::Union { branches } => drain::Value::Union(members(branches)),
            Value::List { rows, order, element } => drain::Value::List {
                rows: rows.0,
                order: self.orders(order),
                element: self.value(element).into(),
            },
            Value::Map { rows, key, value } => drain::Value::Map {
                rows: rows.0,
                key: self.expr(key),
                value: self.value(value).into(),
            },
            Value::Groups { rows, key, value } => drain::Value::Groups {
                rows: rows.0,
                key: self.expr(key),
                value: self.value(value).into(),
            },
            Value::Row { rows, value } => {
                drain::Value::Row { rows: rows.0, value: self.value(value).into() }
            }
            Value::Array { array, element } => {
                drain::Value::Array { array: self.expr(array), element: self.value(element).into() }
            }
            Value::Object { object, value } => {
                drain::Value::Object { object: self.expr(object), value: self.value(value).into() }
            }
            Value::Aggregate { rows, value, .. } => {
                drain::Value::Aggregate { rows: rows.0, value: self.expr(value) }
            }
            Value::Constant(json) => drain::Value::Constant(json.clone()),
            Value::Null => drain::Value::Constant(serde_json::Value::Null),
            Value::Reason => drain::Value::Reason,
            Value::Copy(_) => unreachable!("only a stream has such a value"),
        }
    }

    fn orders(&mut self, orders: &[Order]) -> Vec<drain::Order> {
        orders.iter().map(|order| self.order(order)).collect()
    }

    fn order(&mut self, order: &Order) -> drain::Order {
        self.ranks_labels |= is_enum(&order.by);
        let by = self.rank(&order.by).unwrap_or_else(|| self.expr(&order.by));
        drain::Order { by, descending: order.descending, nulls_first: order.nulls_first }
    }

    /// The place of a column's value in the engine's own collation.
    fn rank(&mut self, value: &Expr) -> Option<drain::Expr> {
        let ExprKind::Grouped(group, shared) = &value.kind else {
            return Some(self.computed(self.reads.collated_rank(value)?, &INT64));
        };
        let (operation, operands) =
            (Operation::Grouped(group.relation.0), vec![self.rank(shared)?]);
        Some(drain::Expr { operation, ty: ty(&INT64), operands })
    }

    /// A value that the engine computes for each row.
    fn computed(&mut self, (relation, sql): (RelationId, String), of: &ColumnType) -> drain::Expr {
        let operation = Operation::Cell(relation.0, self.place(relation, sql), String::new());
        drain::Expr { operation, ty: ty(of), operands: Vec::new() }
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<drain::Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&mut self, expr: &Expr) -> drain::Expr {
        if let Some(test) = self.reads.collated_test(expr) {
            return self.computed(test, &expr.ty);
        }
        self.ranks_labels |= may_rank(expr) && expr.operands().into_iter().any(is_enum);
        let operation = match &expr.kind {
            ExprKind::Column(own) => {
                let relation = &self.reads.query[own.relation];
                let cell = self.reads.cell(relation, column(relation, &own.column));
                let name = format!("{}.{}", relation.alias, own.column);
                Operation::Cell(own.relation.0, self.place(own.relation, cell), name)
            }
            ExprKind::Element => Operation::Element,
            ExprKind::Null => Operation::Null,
            ExprKind::Literal(text) => Operation::Literal(text.clone()),
            ExprKind::Cast(_) => Operation::Cast,
            ExprKind::Not(_) => Operation::Not,
            ExprKind::Negate(_) => Operation::Negate,
            ExprKind::IsNull(_) => Operation::IsNull,
            ExprKind::Binary(_, operator, _) => Operation::Operator(*operator),
            ExprKind::In(..) => Operation::In,
            ExprKind::Between { .. } => Operation::Between,
            ExprKind::Case { .. } => Operation::Case,
            ExprKind::Call(function, _) => Operation::Function(*function),
            ExprKind::Routine(..) => unreachable!("the planner allows these only on PostgreSQL"),
            ExprKind::Subquery(query) => Operation::Subquery(query.rows.0, query.take),
            ExprKind::Grouped(group, _) => Operation::Grouped(group.relation.0),
            ExprKind::Collect(all) => {
                let (separator, order) = (all.separator.clone(), self.orders(&all.order));
                let operation = Operation::Collect { separator, distinct: all.distinct, order };
                let operands = self.exprs([&all.value].into_iter().chain(&all.filter));
                return drain::Expr { operation, ty: ty(&expr.ty), operands };
            }
            ExprKind::Extract(unit, _) => Operation::Extract(*unit),
            ExprKind::Truncate(unit, _) => Operation::Truncate(*unit),
            ExprKind::AtTimeZone(_, zone) => Operation::Zone(zone.clone()),
            ExprKind::Aggregate { function, distinct, .. } => {
                Operation::Aggregate(*function, *distinct)
            }
        };
        drain::Expr { operation, ty: ty(&expr.ty), operands: self.exprs(expr.operands()) }
    }
}

fn is_enum(expr: &Expr) -> bool {
    matches!(expr.ty, ColumnType::Enum { .. })
}

/// Whether it may ask which of two operands is the greater.
fn may_rank(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(_, operator, _) => {
            ![Operator::Equal, Operator::NotEqual].contains(operator)
        }
        ExprKind::Between { .. } | ExprKind::Call(..) | ExprKind::Aggregate { .. } => true,
        _ => false,
    }
}

pub fn ty(of: &ColumnType) -> Type {
    match *of {
        ColumnType::Bool => Type::Bool,
        ColumnType::Integer { bits, signed } => Type::Integer { bits: bits.into(), signed },
        ColumnType::Float32 => Type::Float32,
        ColumnType::Float64 => Type::Float64,
        ColumnType::Decimal(digits) => {
            Type::Decimal(digits.map(|(precision, scale)| (precision.into(), scale.into())))
        }
        ColumnType::Text { max_length, padded, case_insensitive: folds } => {
            Type::Text { max_length: max_length.map(|length| length as usize), padded, folds }
        }
        ColumnType::Bytes { .. } => Type::Bytes,
        ColumnType::Uuid => Type::Uuid,
        ColumnType::Date => Type::Date,
        ColumnType::Time { precision } => Type::Time(precision.into()),
        ColumnType::Timestamp { instant: true, precision } => Type::Instant(precision.into()),
        ColumnType::Timestamp { instant: false, precision } => Type::Local(precision.into()),
        ColumnType::Json => Type::Json,
        ColumnType::Enum { ref labels, .. } => Type::Enum(labels.clone()),
        ColumnType::Interval => Type::Interval,
        ColumnType::Array(ref element) => Type::Array(ty(element).into()),
        ColumnType::Other => Type::Other,
    }
}
