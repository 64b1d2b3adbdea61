//! Gathers the tables of a `FROM` clause or a view, with the conditions that join them. A view is inlined: its tables
//! become the mapping's own, and its columns stand for their expressions.

use crate::expression::{self, aggregates, parse, same_name, shape};
use crate::planner::{Binding, Columns, Context, Inlined, Inputs, Planner, refusal};
use eventpact_model::database::{Database, Dialect, View, name_parts};
use eventpact_model::diagnostic::{Diagnostic, Span};
use eventpact_model::plan::{Expr, RelationId, Role};
use eventpact_model::syntax::Text;
use sqlparser::ast::{self, Ident};
use std::rc::Rc;

/// Of views and derived tables inside each other.
const MAX_DEPTH: usize = 16;

/// Relations that are added, and yet to be linked and put in order.
#[derive(Clone)]
pub struct Tables {
    pub first: RelationId,
    pub scope: RelationId,
    /// By relation. The right side of each left join is a group, which is found whole or not at all. The rest is 0.
    pub groups: Vec<usize>,
    pub tests: Vec<Test>,
    /// Whether a derived table that stands alone may limit the rows.
    pub may_limit: bool,
    pub limit: Option<(u32, Vec<ast::OrderByExpr>, Context)>,
    /// Whether it, or a view, may group them.
    pub may_group: bool,
    pub grouping: Grouping,
    depth: usize,
}

#[derive(Clone, Default)]
pub struct Grouping {
    pub keys: Vec<Test>,
    pub having: Vec<Test>,
    /// The conditions of the query around a derived table that read its aggregates.
    pub outer: Vec<Test>,
}

/// One part of an `on` or a `where` between its `and`s.
#[derive(Clone)]
pub struct Test {
    pub node: ast::Expr,
    /// With one, the test is that `node` equals it.
    pub equals: Option<Expr>,
    pub text: Rc<Text>,
    /// `None` if its names are those in scope.
    pub context: Option<Context>,
    pub group: usize,
}

impl Tables {
    pub fn new(first: RelationId, scope: RelationId) -> Self {
        let (groups, tests, may_limit, may_group, grouping) = Default::default();
        Self { first, scope, groups, tests, may_limit, limit: None, may_group, grouping, depth: 0 }
    }

    pub fn has_optional(&self) -> bool {
        self.groups.iter().any(|group| *group > 0)
    }

    pub fn members(&self, group: usize) -> Vec<RelationId> {
        let ids = (self.first.0..).zip(&self.groups);
        ids.filter(|(_, own)| **own == group).map(|(id, _)| RelationId(id)).collect()
    }

    pub fn require(&mut self, condition: &ast::Expr, text: &Rc<Text>, group: usize) {
        for node in expression::between_ands(condition) {
            let (node, text) = (node.clone(), text.clone());
            self.tests.push(Test { node, equals: None, text, context: None, group });
        }
    }

    pub fn equate(&mut self, value: Expr, node: &ast::Expr, text: &Rc<Text>) {
        let (node, text) = (node.clone(), text.clone());
        self.tests.push(Test { node, equals: Some(value), text, context: None, group: 0 });
    }
}

pub fn column(alias: &str, name: &str) -> ast::Expr {
    ast::Expr::CompoundIdentifier([alias, name].map(|name| Ident::with_quote('"', name)).into())
}

fn last_name(name: &ast::ObjectName) -> String {
    name.0.last().and_then(|part| part.as_ident()).map(|it| it.value.clone()).unwrap_or_default()
}

/// What the tables of one `FROM` are gathered in.
struct Clause<'c> {
    text: &'c Rc<Text>,
    tables: &'c mut Tables,
    bindings: Vec<Binding>,
}

impl<'a> Planner<'a> {
    fn database(&self) -> Option<&'a Database> {
        if let Inputs::Tables(database) = self.inputs { Some(database) } else { None }
    }

    /// The view that a contract means by this name.
    pub fn view_named(&self, name: &str) -> Option<&'a View> {
        self.database()?.view(name)
    }

    /// `why` completes "it ...".
    pub fn untraceable<T>(&mut self, why: &str, at: &Span) -> Option<T> {
        let subject =
            self.view.map_or("this query".into(), |view| format!("the view `{}`", view.name));
        let error = refusal(
            "unsupported-expression",
            format!("{subject} cannot be mapped, because it {why}"),
            "map the tables that it reads, and compute aggregates in subqueries",
        );
        self.fail(error.at(at).note(
            "eventpact can find the events that a change affects only through filters, column lists and joins",
        ))
    }

    /// Returns the names that the clause brings into scope.
    pub fn tables_of(
        &mut self,
        select: &ast::Select,
        text: &Rc<Text>,
        group: usize,
        tables: &mut Tables,
    ) -> Option<Vec<Binding>> {
        self.expand()?;
        let is_alone = matches!(&select.from[..], [only] if only.joins.is_empty());
        tables.may_limit &= is_alone;
        tables.may_group &= is_alone;
        let mut clause = Clause { text, tables, bindings: Vec::new() };
        select.from.iter().try_for_each(|item| self.joined(item, group, &mut clause))?;
        let known = clause.tables.tests.len();
        select.selection.iter().for_each(|filter| clause.tables.require(filter, text, group));
        // A test of a group's keys holds for all its rows or for none. Only the other tests must wait for the groups.
        if let [Binding { columns: Columns::Inlined(view), .. }] = &clause.bindings[..] {
            let totals =
                view.columns.iter().filter(|(_, it)| view.is_grouped && aggregates::is_in(it));
            let totals = Vec::from_iter(totals.map(|(name, _)| name.as_str()));
            let later =
                clause.tables.tests.extract_if(known.., |it| shape::mentions(&it.node, &totals));
            clause.tables.grouping.outer.extend(later);
        }
        Some(clause.bindings)
    }

    /// Notes a query's `group by` and `having`. `distinct` are the values that it tells apart.
    pub fn group_by<'n>(
        &self,
        plain: &shape::Plain<'n>,
        distinct: impl IntoIterator<Item = &'n ast::Expr>,
        bindings: &[Binding],
        text: &Rc<Text>,
        tables: &mut Tables,
    ) {
        let is_column = |node: &ast::Expr| {
            let mut names = bindings.iter().flat_map(|it| self.names_in(it));
            matches!(node, ast::Expr::Identifier(own) if names.any(|name| same_name(&name, &own.value)))
        };
        let key =
            |node| shape::selected(plain.select, node).filter(|_| !is_column(node)).unwrap_or(node);
        let test = |node: &ast::Expr| Test {
            node: node.clone(),
            equals: None,
            text: text.clone(),
            context: None,
            group: 0,
        };
        tables.grouping.keys.extend(plain.keys.iter().map(key).chain(distinct).map(test));
        tables.grouping.having.extend(plain.select.having.iter().map(test));
    }

    fn joined(
        &mut self,
        item: &ast::TableWithJoins,
        group: usize,
        clause: &mut Clause,
    ) -> Option<()> {
        use ast::JoinOperator::*;
        let (start, at) = (clause.bindings.len(), &clause.text.span);
        self.factor(&item.relation, group, clause)?;
        for join in &item.joins {
            let is_nested = matches!(join.relation, ast::TableFactor::NestedJoin { .. });
            let (constraint, own) = match &join.join_operator {
                Join(on) | Inner(on) | CrossJoin(on) | StraightJoin(on) => (on, group),
                Left(on) | LeftOuter(on) if !is_nested => {
                    (on, clause.tables.groups.iter().fold(group, |most, it| most.max(*it)) + 1)
                }
                _ => {
                    return self.untraceable("has a join other than a plain inner or left one", at);
                }
            };
            let right = clause.bindings.len();
            self.factor(&join.relation, own, clause)?;
            match constraint {
                ast::JoinConstraint::None => {}
                ast::JoinConstraint::On(condition) => {
                    clause.tables.require(condition, clause.text, own)
                }
                ast::JoinConstraint::Using(names) => {
                    for name in names.iter().map(last_name) {
                        let test = self.merge(&name, &mut clause.bindings[start..], right - start);
                        let why = format!("joins `using ({name})`, which not both sides have");
                        clause.tables.require(
                            &test.or_else(|| self.untraceable(&why, at))?,
                            clause.text,
                            own,
                        );
                    }
                }
                _ => return self.untraceable("has a natural join", at),
            }
        }
        Some(())
    }

    /// The condition that `using` stands for. From then on the bare name means the left side's column.
    fn merge(&self, name: &str, bindings: &mut [Binding], right: usize) -> Option<ast::Expr> {
        let has_it =
            |binding: &Binding| self.names_in(binding).iter().any(|it| same_name(it, name));
        let (left, right) = bindings.split_at_mut(right);
        let (left, right) =
            (left.iter().find(|it| has_it(it))?, right.iter_mut().find(|it| has_it(it))?);
        let [a, b] = [left, right].map(|side| {
            let own = self.names_in(side).into_iter().find(|it| same_name(it, name));
            Box::new(column(&side.alias, &own.unwrap_or_default()))
        });
        right.merged.push(name.into());
        Some(ast::Expr::BinaryOp { left: a, op: ast::BinaryOperator::Eq, right: b })
    }

    fn factor(
        &mut self,
        factor: &ast::TableFactor,
        group: usize,
        clause: &mut Clause,
    ) -> Option<()> {
        use ast::TableFactor::*;
        let at = parse::span(clause.text, factor);
        let binding = match factor {
            NestedJoin { table_with_joins, alias: None } => {
                return self.joined(table_with_joins, group, clause);
            }
            Table {
                name,
                alias,
                args: None,
                sample: None,
                version: None,
                inheritance: None,
                partitions,
                ..
            } if partitions.is_empty() && alias.as_ref().is_none_or(|it| it.columns.is_empty()) => {
                let alias =
                    alias.as_ref().map_or_else(|| last_name(name), |it| it.name.value.clone());
                self.bind(
                    &Text { value: name.to_string(), span: at.clone() },
                    alias,
                    group,
                    clause.tables,
                )?
            }
            Derived { lateral: false, subquery, alias: Some(alias), sample: None } => {
                let names = Vec::from_iter(alias.columns.iter().map(|it| it.name.value.clone()));
                let inlined = self.inlined(subquery, clause.text, &names, group, clause.tables)?;
                inlined.bound(alias.name.value.clone(), clause.tables.scope)
            }
            _ => return self.untraceable("reads something other than whole tables and views", &at),
        };
        if clause.bindings.iter().any(|other| same_name(&other.alias, &binding.alias)) {
            let message = format!("`{}` is already in scope", binding.alias);
            let error = Diagnostic::error("duplicate-alias", message).help("give it another alias");
            return self.fail(error.at(&at));
        }
        clause.bindings.push(binding);
        Some(())
    }

    /// Adds the table of this name, or the tables of the view.
    pub fn bind(
        &mut self,
        name: &Text,
        alias: String,
        group: usize,
        tables: &mut Tables,
    ) -> Option<Binding> {
        let (database, parts) = (self.database()?, name_parts(name));
        let input = self.view.into_iter().flat_map(|view| &view.inputs).find(|input| {
            let written = input.written.schema.iter().chain([&input.written.name]);
            written.clone().count() == parts.len()
                && written.zip(&parts).all(|(a, b)| same_name(a, &b.0))
        });
        let view = match input {
            Some(input) => database.views.iter().find(|view| view.name == input.now),
            None => database.view(name),
        };
        if let Some(view) = view {
            let (known, outer) = (self.found.len(), self.view.replace(view));
            let bindings = std::mem::take(&mut self.bindings);
            let inlined = self.view_inlined(view, group, tables);
            (self.view, self.bindings) = (outer, bindings);
            self.blame_use(known, &name.span);
            return Some(inlined?.bound(alias, tables.scope));
        }
        let table = self.table(name, input.and_then(|input| database.by_id(&input.now)))?;
        let relation =
            self.push(table, &alias, Role::Lookup { optional: false }, tables.scope, name);
        tables.groups.push(group);
        let columns =
            input.and_then(|it| it.columns.clone()).map_or(Columns::Stored, Columns::Renamed);
        Some(Binding { columns, ..Binding::new(alias, Some(relation), tables.scope) })
    }

    fn view_inlined(&mut self, view: &View, group: usize, tables: &mut Tables) -> Option<Inlined> {
        if let Some(why) = view.obstacle {
            return self.untraceable(why, &view.query);
        }
        let text = Rc::new(Text { value: view.query.text().into(), span: view.query.clone() });
        let query = parse::view(&text, self.dialect()).map_err(|error| self.report(*error)).ok()?;
        tables.may_limit = false;
        let is_grouped = shape::plain(&query).is_ok_and(|it| it.distinct || !it.keys.is_empty());
        let mut apart = (is_grouped && !tables.may_group).then(|| {
            let first = RelationId(self.relations.len());
            Tables { may_group: true, depth: tables.depth, ..Tables::new(first, first) }
        });
        let mut inlined = match &mut apart {
            Some(apart) => self.inlined(&query, &text, &view.columns, 0, apart)?,
            None => self.inlined(&query, &text, &view.columns, group, tables)?,
        };
        for (from, to) in &view.renames {
            let columns = Rc::make_mut(&mut inlined.columns).iter_mut();
            columns
                .filter(|(name, _)| same_name(name, from))
                .for_each(|(name, _)| name.clone_from(to));
        }
        let Some(apart) = apart else { return Some(inlined) };
        let text = Rc::new(self.ungrouped(view, &inlined, &apart)?);
        let query =
            parse::view(&text, Dialect::Postgres).map_err(|error| self.report(*error)).ok()?;
        // Its names are today's, and not those that the view was written with.
        self.view = None;
        self.inlined(&query, &text, &[], group, tables)
    }

    /// `names` replace those of its first columns.
    pub fn inlined(
        &mut self,
        query: &ast::Query,
        text: &Rc<Text>,
        names: &[String],
        group: usize,
        tables: &mut Tables,
    ) -> Option<Inlined> {
        let may_limit = std::mem::take(&mut tables.may_limit);
        let may_group = std::mem::take(&mut tables.may_group);
        let plain = shape::plain(query).and_then(|plain| match plain {
            _ if tables.depth == MAX_DEPTH => Err("is nested in too many others"),
            _ if plain.distinct && !may_group => Err("has `distinct`"),
            _ if !plain.keys.is_empty() && !may_group => Err("groups its rows"),
            _ if plain.limit.is_some() && !may_limit => Err("has a `limit`"),
            _ => Ok(plain),
        });
        let plain = plain.map_err(|why| self.untraceable::<()>(why, &text.span)).ok()?;
        let is_total =
            |name: &str| !plain.keys.is_empty() && aggregates::names().any(|own| own == name);
        let mut called = plain.select.projection.iter().flat_map(shape::calls);
        if let Some(name) = called.find(|name| !self.keeps_rows(name) && !is_total(name)) {
            return self.untraceable(
                &format!("calls `{name}`, which may merge or multiply rows"),
                &text.span,
            );
        }
        let (first, tests) = (RelationId(self.relations.len()), tables.tests.len());
        tables.depth += 1;
        let own = self.tables_of(plain.select, text, group, tables)?;
        tables.depth -= 1;
        let columns = self.shown(plain.select, &own);
        let mut columns = columns
            .or_else(|| self.untraceable("has a column that is not understood", &text.span))?;
        columns.iter_mut().zip(names).for_each(|((own, _), name)| own.clone_from(name));

        let distinct = columns.iter().map(|(_, value)| value).filter(|_| plain.distinct);
        self.group_by(&plain, distinct, &own, text, tables);
        let is_grouped = plain.distinct || !plain.keys.is_empty();
        let bindings = [self.bindings.clone(), own].concat();
        let view = self.view.map(|view| view.name.clone());
        let context = Context { text: text.clone(), view, bindings };
        let Grouping { keys, having, .. } = &mut tables.grouping;
        let grouping = keys.iter_mut().chain(having).filter(|_| is_grouped);
        for test in tables.tests[tests..].iter_mut().chain(grouping) {
            test.context.get_or_insert_with(|| context.clone());
        }
        if let Some(count) = plain.limit {
            tables.limit = Some((count, plain.order.clone(), context.clone()));
        }
        let found_by = tables.members(group).into_iter().filter(|id| *id >= first).collect();
        Some(Inlined { context, columns: columns.into(), found_by, is_grouped })
    }

    fn shown(
        &self,
        select: &ast::Select,
        bindings: &[Binding],
    ) -> Option<Vec<(String, ast::Expr)>> {
        use ast::SelectItem::*;
        let all = |binding: &Binding| {
            let names = self.names_in(binding).into_iter();
            Vec::from_iter(names.map(|name| (name.clone(), column(&binding.alias, &name))))
        };
        let mut columns = Vec::new();
        for item in &select.projection {
            match item {
                UnnamedExpr(value) => columns.push((shape::column_name(value), value.clone())),
                ExprWithAlias { expr, alias } => columns.push((alias.value.clone(), expr.clone())),
                QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    columns.extend(all(bindings
                        .iter()
                        .find(|it| same_name(&it.alias, &last_name(name)))?));
                }
                Wildcard(_) => {
                    for binding in bindings {
                        columns.extend(
                            all(binding).into_iter().filter(|(name, _)| !binding.has_merged(name)),
                        );
                    }
                    // SQL puts the columns of `using` first. SQLite does not.
                    if self.dialect() != Dialect::Sqlite {
                        columns.sort_by_key(|(name, _)| {
                            !bindings.iter().any(|it| it.has_merged(name))
                        });
                    }
                }
                _ => return None,
            }
        }
        Some(columns)
    }
}
