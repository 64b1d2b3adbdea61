//! Prints a query's expressions, joins and conditions. What engines spell differently is left to a [`Dialect`].

use super::{Dialect, edges};
use crate::text::{call, case, clause, infix, list, parenthesised, words};
use eventpact_model::database::ColumnType;
use eventpact_model::plan::types;
use eventpact_model::plan::{
    Expr, ExprKind, Grouping, Limit, Link, Query, Relation, RelationId, Role, Take,
};

pub struct Printer<'a> {
    dialect: &'a dyn Dialect,
    pub query: &'a Query,
    /// By relation. No two are alike, so that none hides another.
    aliases: Vec<String>,
    /// By relation: all that the query takes from its groups, after their keys.
    of_groups: Vec<Vec<&'a Expr>>,
}

/// What stands for the parts of an expression that a query's relations do not give.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The current element of an array.
    pub element: &'a str,
    /// Replaces every column.
    pub column: Option<&'a str>,
}

/// A JSON constant has no type, so that it suits `json` and `jsonb` alike. A choice among such constants would be text.
fn is_choice_of_json(expr: &Expr) -> bool {
    let is_constant = |it: &Expr| matches!(it.kind, ExprKind::Null | ExprKind::Literal(_));
    let is_choice = !matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Routine(..));
    let mut results = expr.operands().into_iter().filter(|it| it.ty == expr.ty).peekable();
    expr.ty == ColumnType::Json && is_choice && results.peek().is_some() && results.all(is_constant)
}

fn of_groups<'a>(query: &'a Query, relation: &'a Relation) -> Vec<&'a Expr> {
    let Some(grouping) = &relation.grouping else { return Vec::new() };
    let mut all = Vec::from_iter(&grouping.keys);
    for expr in query.exprs() {
        if let ExprKind::Grouped(group, value) = &expr.kind
            && group.relation == relation.id
            && !all.contains(&&**value)
        {
            all.push(value);
        }
    }
    all
}

impl<'a> Printer<'a> {
    pub fn new(dialect: &'a dyn Dialect, query: &'a Query) -> Self {
        // Engines cut long names, and some ignore case.
        let plain = |alias: &str| {
            let same = query.relations.iter().filter(|r| r.alias.eq_ignore_ascii_case(alias));
            same.count() == 1 && alias.len() <= 60 && !alias.contains('#')
        };
        let alias = |relation: &Relation| match &relation.alias {
            alias if plain(alias) => dialect.identifier(alias),
            alias => {
                let start = &alias[..alias.floor_char_boundary(50)];
                dialect.identifier(&format!("{start}#{}", relation.id.0))
            }
        };
        let of_groups = query.relations.iter().map(|it| of_groups(query, it)).collect();
        Self { dialect, query, aliases: query.relations.iter().map(alias).collect(), of_groups }
    }

    pub fn column(&self, relation: RelationId, name: &str) -> String {
        let column = self.dialect.column(&self.query[relation].table.id(), name);
        format!("{}.{column}", self.aliases[relation.0])
    }

    /// The relation's table with its alias.
    pub fn table(&self, relation: &Relation) -> String {
        format!("{} AS {}", self.dialect.table(&relation.table.id()), self.aliases[relation.id.0])
    }

    pub fn expr(&self, expr: &Expr) -> String {
        self.expr_in(expr, Context::default())
    }

    /// The result needs no parentheses as an operand.
    pub fn expr_in(&self, expr: &Expr, context: Context) -> String {
        let sql = self.spelled(expr, context);
        if is_choice_of_json(expr) { self.dialect.cast(&sql, &types::TEXT, &expr.ty) } else { sql }
    }

    fn spelled(&self, expr: &Expr, context: Context) -> String {
        let print = |expr| self.expr_in(expr, context);
        match &expr.kind {
            ExprKind::Column(column) => match context.column {
                Some(replacement) => replacement.into(),
                None => self.column(column.relation, &column.column),
            },
            ExprKind::Element => context.element.into(),
            ExprKind::Null => self.dialect.literal(None, &expr.ty),
            ExprKind::Literal(text) => self.dialect.literal(Some(text), &expr.ty),
            ExprKind::Cast(value) => self.dialect.cast(&print(value), &value.ty, &expr.ty),
            ExprKind::Not(value) => parenthesised(&format!("NOT {}", print(value))),
            ExprKind::Negate(value) => parenthesised(&format!("- {}", print(value))),
            ExprKind::IsNull(value) => parenthesised(&format!("{} IS NULL", print(value))),
            ExprKind::In(value, items) => {
                parenthesised(&call(&format!("{} IN ", print(value)), items.iter().map(print)))
            }
            ExprKind::Between { value, low, high } => parenthesised(&words([
                print(value),
                clause("BETWEEN", &print(low)),
                clause("AND", &print(high)),
            ])),
            ExprKind::Case { subject, arms, otherwise } => {
                let arms: Vec<_> =
                    arms.iter().map(|(when, then)| (print(when), print(then))).collect();
                case(&subject.as_deref().map(print).unwrap_or_default(), &arms, &print(otherwise))
            }
            ExprKind::Aggregate { function, argument, distinct } => {
                let value = argument.as_deref().map_or("*".into(), print);
                let value = words([if *distinct { "DISTINCT" } else { "" }, &value]);
                let mut ty = expr.ty.clone();
                // The column may be widened later, and a length would then cut its text.
                if let ColumnType::Text { max_length, .. } = &mut ty {
                    *max_length = None;
                }
                self.dialect.cast(&call(&function.to_string(), [value]), &ColumnType::Other, &ty)
            }
            ExprKind::Collect(all) => {
                let name = if all.separator.is_some() { "string_agg" } else { "array_agg" };
                let separator =
                    all.separator.iter().map(|it| self.dialect.literal(Some(it), &expr.ty));
                let arguments = list([print(&all.value)].into_iter().chain(separator));
                let distinct = if all.distinct { "DISTINCT" } else { "" };
                let inside =
                    words([distinct, &arguments, &clause("ORDER BY", &self.order(&all.order))]);
                let filter =
                    all.filter.iter().map(|it| call("FILTER ", [clause("WHERE", &print(it))]));
                parenthesised(&words([call(name, [inside])].into_iter().chain(filter)))
            }
            ExprKind::Subquery(query) => {
                let value = query.value.as_ref().map_or("1".into(), print);
                let sql = parenthesised(&words([
                    clause("SELECT", &value),
                    self.rows(query.rows, Vec::new()),
                ]));
                if query.take == Take::Exists {
                    parenthesised(&format!("EXISTS {sql}"))
                } else {
                    sql
                }
            }
            ExprKind::Grouped(group, value) => {
                let place =
                    self.of_groups[group.relation.0].iter().position(|own| **own == **value);
                format!("{}.{}", self.groups(group.relation), self.numbered(place.unwrap_or(0)))
            }
            ExprKind::Binary(..)
            | ExprKind::Routine(..)
            | ExprKind::Call(..)
            | ExprKind::Extract(..)
            | ExprKind::Truncate(..)
            | ExprKind::AtTimeZone(..) => {
                let operands: Vec<String> = expr.operands().into_iter().map(print).collect();
                self.dialect.operation(expr, &operands)
            }
        }
    }

    pub fn order(&self, order: &[eventpact_model::plan::Order]) -> String {
        list(order.iter().map(|order| self.dialect.order(&self.expr(&order.by), order)))
    }

    /// A link as a condition, with `own` standing for the joined table's column.
    pub fn link(&self, relation: &Relation, link: &Link, own: &str) -> String {
        let parent = &self.query[relation.parent.unwrap_or(RelationId::ROOT)];
        // A cast would keep the engine from using an index, so it is added only between different kinds.
        let side = |sql: &str, relation: &Relation, name: &str| {
            let ty = &edges::column(relation, name).ty;
            if std::mem::discriminant(ty) == std::mem::discriminant(&link.ty) {
                sql.to_owned()
            } else {
                self.dialect.cast(sql, ty, &link.ty)
            }
        };
        let outer = side(&self.column(parent.id, &link.parent_column), parent, &link.parent_column);
        infix("=", [outer, side(own, relation, &link.column)])
    }

    fn conditions(&self, relation: &Relation, first: Vec<String>) -> String {
        let link = |link| self.link(relation, link, &self.column(relation.id, &link.column));
        let own = relation.conditions.iter().map(|condition| self.expr(condition));
        infix("AND", first.into_iter().chain(relation.links.iter().map(link)).chain(own))
    }

    /// `FROM` and `WHERE` for the rows of the root or of a child that also meet `conditions`.
    pub fn rows(&self, scope: RelationId, conditions: Vec<String>) -> String {
        let all = self.all_rows(scope, conditions);
        if let Some(grouping) = &self.query[scope].grouping {
            return self.grouped(scope, grouping, all);
        }
        let Some(limit) = &self.query[scope].limit else { return all };
        // The first rows are chosen together, and then each table gets its alias and its columns back.
        let kept = self.dialect.identifier(&format!("#first{}", scope.0));
        let (mut chosen, mut tables) = (Vec::new(), Vec::new());
        for relation in self.query.relations.iter().filter(|relation| relation.scope == scope) {
            let columns = relation.reads.iter().map(|name| {
                let place = self.numbered(chosen.len());
                chosen.push(format!("{} AS {place}", self.column(relation.id, name)));
                format!("{kept}.{place} AS {}", self.dialect.column(&relation.table.id(), name))
            });
            let columns = parenthesised(&clause("SELECT", &list(columns)));
            tables.push(format!("LATERAL {columns} AS {}", self.aliases[relation.id.0]));
        }
        let first = words([clause("SELECT", &list(chosen)), all, self.limit(limit)]);
        tables.insert(0, format!("{} AS {kept}", parenthesised(&first)));
        clause("FROM", &list(tables))
    }

    fn limit(&self, limit: &Limit) -> String {
        words([clause("ORDER BY", &self.order(&limit.order)), format!("LIMIT {}", limit.count)])
    }

    fn numbered(&self, place: usize) -> String {
        self.dialect.identifier(&place.to_string())
    }

    fn groups(&self, scope: RelationId) -> String {
        self.dialect.identifier(&format!("#groups{}", scope.0))
    }

    /// One row for each group of the `rows`.
    fn grouped(&self, scope: RelationId, grouping: &Grouping, rows: String) -> String {
        let from = |query: String| {
            clause("FROM", &format!("{} AS {}", parenthesised(&query), self.groups(scope)))
        };
        let values = self.of_groups[scope.0].iter().enumerate();
        let shown =
            values.clone().map(|(at, it)| format!("{} AS {}", self.expr(it), self.numbered(at)));
        // What follows from the keys splits no group.
        let keys = values.filter(|(_, it)| !it.has_aggregate()).map(|(at, _)| (at + 1).to_string());
        let all = words([clause("SELECT", &list(shown)), rows, clause("GROUP BY", &list(keys))]);
        let having = grouping.having.iter().map(|it| self.expr(it));
        let having = Vec::from_iter(having);
        let filter = (!having.is_empty()).then(|| clause("WHERE", &infix("AND", having)));
        let kept = words([from(all)].into_iter().chain(filter));
        match &self.query[scope].limit {
            Some(limit) => from(words(["SELECT *".into(), kept, self.limit(limit)])),
            None => kept,
        }
    }

    fn all_rows(&self, scope: RelationId, conditions: Vec<String>) -> String {
        let join = |lookup: &Relation| {
            let left = if lookup.role == (Role::Lookup { optional: true }) { "LEFT " } else { "" };
            let on = clause("ON", &self.conditions(lookup, Vec::new()));
            clause(&format!("{left}JOIN"), &words([self.table(lookup), on]))
        };
        let from = clause("FROM", &self.table(&self.query[scope]));
        let filter = clause("WHERE", &self.conditions(&self.query[scope], conditions));
        words([from].into_iter().chain(self.query.lookups(scope).map(join)).chain([filter]))
    }
}
