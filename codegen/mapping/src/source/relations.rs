//! Brings the tables of `table`, `join`, `match` and `where` into scope. Each is linked to an earlier one by equal columns,
//! so that a change to it can be traced back to the root.

use super::among::among;
use super::from::Tables;
use super::streams::contract_name;
use super::unique::keys;
use crate::expression::{Conjunct, Outcome, between_ands, parse, same_name, sides};
use crate::planner::{Binding, Inputs, Planner, every};
use eventpact_model::database::{ColumnType, Table, find_table, name_parts};
use eventpact_model::diagnostic::{Diagnostic, Severity, Span};
use eventpact_model::plan::types::{common, describe};
use eventpact_model::plan::{Expr, Link, Relation, RelationId, Role};
use eventpact_model::syntax::{Join, Nested, Text};
use sqlparser::ast;
use std::rc::Rc;

const MAX_RELATIONS: usize = 256;

impl Planner<'_> {
    pub fn open_root(&mut self, table: &Text, joins: &[Join], filter: Option<&Text>) -> Option<()> {
        let root = match self.view_named(table) {
            Some(_) => self.open_view(table, table, Role::Root, None, false)?,
            None => self.add(table, table, Role::Root)?,
        };
        self.complete_scope(root, joins, filter);
        Some(())
    }

    /// What its `match` and `where` guarantee is added to the facts.
    pub fn open_child(&mut self, nested: &Nested, table: &Text) -> Option<RelationId> {
        let alias = nested.alias.as_ref().unwrap_or(table);
        let is_among = |text: &Text| {
            let is_constant = |it: &ast::Expr| matches!(it, ast::Expr::Value(_));
            let is_link =
                |it: &ast::Expr| sides(it).is_some_and(|(a, b)| !is_constant(a) && !is_constant(b));
            let Ok(tree) = parse::expression(text, self.dialect()) else { return false };
            let parts = between_ands(&tree);
            parts.iter().any(|it| among(it).is_some()) && !parts.into_iter().any(is_link)
        };
        if self.view_named(table).is_some() || nested.condition.as_ref().is_some_and(is_among) {
            let child =
                self.open_view(table, alias, Role::Child, nested.condition.as_ref(), true)?;
            self.complete_scope(child, &nested.joins, nested.filter.as_ref());
            return Some(child);
        }
        let child = self.add(table, alias, Role::Child)?;
        self.upcoming = nested.joins.iter().map(|join| join.alias.value.clone()).collect();
        let linked = match &nested.condition {
            Some(condition) => self.matched(child, condition),
            None => self.fail(
                Diagnostic::error("invalid-nested-source", "this nested source has no `match`")
                    .at(&table.span)
                    .help(format!(
                        "say which rows belong to the parent: `match: {}`",
                        self.likely_match(child)
                    )),
            ),
        };
        self.incomplete |= linked.is_none();
        self.assume_present(child);
        self.complete_scope(child, &nested.joins, nested.filter.as_ref());
        Some(child)
    }

    fn complete_scope(&mut self, scope: RelationId, joins: &[Join], filter: Option<&Text>) {
        for (at, join) in joins.iter().enumerate() {
            self.upcoming = joins[at + 1..].iter().map(|join| join.alias.value.clone()).collect();
            let joined = self.join(join);
            self.incomplete |= joined.is_none();
        }
        self.upcoming.clear();
        let Some(filter) = filter else { return };
        let conjuncts = self.conjuncts(filter);
        self.incomplete |= conjuncts.iter().any(Option::is_none);
        for Conjunct { test, .. } in conjuncts.into_iter().flatten() {
            self.assume(&test, Outcome::True);
            self.relations[scope.0].conditions.push(test);
        }
    }

    /// Returns the first of the view's tables.
    fn open_view(
        &mut self,
        target: &Text,
        alias: &Text,
        role: Role,
        condition: Option<&Text>,
        many: bool,
    ) -> Option<RelationId> {
        let (first, name) = (RelationId(self.relations.len()), self.free_alias(alias, role)?);
        let scope = if matches!(role, Role::Lookup { .. }) { self.scope() } else { first };
        let (mut tables, known, place) =
            (Tables::new(first, scope), self.found.len(), self.bindings.len());
        let mut open = || {
            let binding = self.bind(target, name.clone(), 0, &mut tables)?;
            self.bindings.push(binding);
            if let Some(text) = condition {
                let tree =
                    parse::expression(text, self.dialect()).map_err(|it| self.report(*it)).ok()?;
                tables.require(&tree, &Rc::new(text.clone()), 0);
            }
            self.arrange(
                tables.clone(),
                role,
                many,
                condition.map_or(&target.span, |text| &text.span),
            )
        };
        if open().is_some() {
            return Some(first);
        }
        self.blame_use(known, &target.span);
        self.bindings.splice(place.., [Binding::new(name, None, scope)]);
        None
    }

    fn free_alias(&mut self, alias: &Text, role: Role) -> Option<String> {
        let name = match self.inputs {
            Inputs::Tables(_) => name_parts(alias).pop().unwrap_or_default().0,
            Inputs::Streams(_) => contract_name(alias).into(),
        };
        if self.bindings.iter().all(|binding| !same_name(&binding.alias, &name)) {
            return Some(name);
        }
        let help = match role {
            Role::Child => {
                "give this nested source another `alias`, and use that in its expressions"
            }
            _ => "give the join another name, and say what it reads with `table` or `contract`",
        };
        let message = format!("`{name}` is already in scope");
        self.fail(Diagnostic::error("duplicate-alias", message).at(&alias.span).help(help))
    }

    fn add(&mut self, target: &Text, alias: &Text, role: Role) -> Option<RelationId> {
        let (id, name) = (RelationId(self.relations.len()), self.free_alias(alias, role)?);
        let scope = if matches!(role, Role::Lookup { .. }) { self.scope() } else { id };
        let id = self.table(target, None).map(|table| self.push(table, &name, role, scope, target));
        self.bindings.push(Binding::new(name, id, scope));
        id
    }

    pub fn push(
        &mut self,
        table: Table,
        alias: &str,
        role: Role,
        scope: RelationId,
        named: &Text,
    ) -> RelationId {
        let id = RelationId(self.relations.len());
        self.relations.push(Relation {
            id,
            table,
            alias: alias.into(),
            role,
            scope,
            parent: None,
            links: Vec::new(),
            conditions: Vec::new(),
            multiplies: false,
            grouping: None,
            limit: None,
            reads: Vec::new(),
            origin: named.span.clone(),
        });
        id
    }

    /// `known` is the table, where a view has bound the name.
    pub fn table(&mut self, name: &Text, known: Option<&Table>) -> Option<Table> {
        if self.relations.len() == MAX_RELATIONS {
            let message = format!("this source uses tables more than {MAX_RELATIONS} times");
            let error = Diagnostic::error("invalid-source", message).help("split the contract");
            return self.fail(error.at(&self.relations[0].origin));
        }
        match self.inputs {
            Inputs::Streams(model) => self.stream(model, name),
            Inputs::Tables(database) => {
                let table = known.map_or_else(|| find_table(database, name), Ok);
                let table = table.map_err(|error| self.report(*error)).ok()?;
                self.found.extend(
                    database.unsupported_on(table).map(|unread| unread.diagnostic(Severity::Error)),
                );
                self.found.extend(database.procedural_warnings(table));
                Some(table.clone())
            }
        }
    }

    fn join(&mut self, join: &Join) -> Option<()> {
        let target = join.target.as_ref().unwrap_or(&join.alias);
        if join.many && self.scope() == RelationId::ROOT {
            let error = Diagnostic::error(
                "multiplying-join",
                "only a join of a nested source can have `many`",
            );
            self.report(
                error.at(&join.alias.span).help("each root row is one event: declare a list"),
            );
        }
        if self.view_named(target).is_some() {
            let role = Role::Lookup { optional: join.optional };
            return self
                .open_view(target, &join.alias, role, Some(&join.condition), join.many)
                .map(drop);
        }
        // Its own condition is tested on a row that exists.
        let id = self.add(target, &join.alias, Role::Lookup { optional: false })?;
        let linked = self.matched(id, &join.condition);
        let relation = self.relation(id);
        let parents = relation.conditions.iter().flat_map(Expr::needed_columns).map(|c| c.relation);
        let dependent = parents.chain(relation.parent).any(|other| !self.is_present(other));
        let counted = linked.and_then(|()| self.count_rows(id, join.many, &join.condition.span));
        self.relations[id.0].role = Role::Lookup { optional: join.optional || dependent };
        if dependent && !join.optional {
            self.dependent.push(id);
        } else if !join.optional {
            self.assume_present(id);
        }
        counted
    }

    /// Refuses a join that can find several rows, unless `many` allows that.
    pub fn count_rows(&mut self, id: RelationId, many: bool, at: &Span) -> Option<()> {
        self.relations[id.0].multiplies = !self.identifies(id, Vec::new());
        if many || !self.relation(id).multiplies {
            return Some(());
        }
        let Relation { table, alias, .. } = self.relation(id);
        let (things, otherwise) = match self.inputs {
            Inputs::Tables(_) if self.relation(id).scope != RelationId::ROOT => {
                ("rows", "; or write `many: true`, so that each of them counts")
            }
            Inputs::Tables(_) => {
                ("rows", "; for many rows, declare a list and fill it from a nested source")
            }
            Inputs::Streams(_) => ("facts", ""),
        };
        let help = match keys(table) {
            Some(keys) => {
                format!("match a whole unique key of `{}`: {keys}{otherwise}", table.id())
            }
            None => {
                format!("add a unique constraint to `{}`, which has none{otherwise}", table.id())
            }
        };
        let message = format!("this join can reach several {things} of `{alias}`");
        self.fail(Diagnostic::error("multiplying-join", message).at(at).help(help))
    }

    fn matched(&mut self, id: RelationId, condition: &Text) -> Option<()> {
        let conjuncts = every(self.conjuncts(condition))?;
        self.link(id, conjuncts, &condition.span)
    }

    /// Sorts a `match` into the links to one parent and further conditions. Any equality is enough to trace a change,
    /// because a row that joins must meet them all; the latest table is taken as it narrows the search most.
    pub fn link(&mut self, id: RelationId, conjuncts: Vec<Conjunct>, at: &Span) -> Option<()> {
        let relation = |value: &Expr| value.columns()[0].relation;
        let sides = |conjunct: &Conjunct| match conjunct.equates.clone()? {
            (a, b) if relation(&a) != id && relation(&b) == id => Some((a, b)),
            (a, b) if relation(&a) == id && relation(&b) != id => Some((b, a)),
            _ => None,
        };
        let Some(parent) =
            conjuncts.iter().filter_map(sides).map(|(other, _)| relation(&other)).max()
        else {
            let message =
                format!("this does not link `{}` to an earlier table", self.relation(id).alias);
            return self.fail(
                Diagnostic::error("invalid-match", message)
                    .at(at)
                    .note("eventpact finds the events that a change affects through equal columns, so the link cannot use `or`, a cast or a function")
                    .help(format!("equate two columns, as in `{}`; add the rest with `and`", self.likely_match(id))),
            );
        };
        self.relations[id.0].parent = Some(parent);
        let mut sound = Some(());
        for conjunct in conjuncts {
            let Some((other, own)) =
                sides(&conjunct).filter(|(other, _)| relation(other) == parent)
            else {
                self.relations[id.0].conditions.push(conjunct.test);
                continue;
            };
            let exact = |ty: &ColumnType| !matches!(ty, ColumnType::Float32 | ColumnType::Float64);
            match common(&other.ty, &own.ty).filter(exact) {
                Some(ty) => {
                    let [parent_column, column] =
                        [other, own].map(|value| value.columns()[0].column.clone());
                    self.relations[id.0].links.push(Link { parent_column, column, ty });
                }
                None => {
                    let message =
                        format!("cannot link {} to {}", describe(&other.ty), describe(&own.ty));
                    sound = self.fail(
                        Diagnostic::error("type-mismatch", message)
                            .at(&conjunct.span)
                            .help("link columns of one kind, and not floats, which are inexact"),
                    );
                }
            }
        }
        sound
    }

    /// Whether a foreign key promises a row for each one that the relation is linked to.
    pub fn is_promised(&self, id: RelationId) -> bool {
        let own = self.relation(id);
        let Some(parent) = own.parent.filter(|_| own.conditions.is_empty()) else { return false };
        let is_set = |name: &String| {
            let column = self.relation(parent).table.column(name, true);
            column.is_some_and(|it| !it.nullable) && self.is_present(parent)
        };
        self.relation(parent).table.foreign_keys.iter().any(|key| {
            let is_in_key = |link: &Link| {
                key.columns
                    .iter()
                    .zip(&key.references)
                    .any(|pair| pair == (&link.parent_column, &link.column))
            };
            key.table == own.table.id()
                && key.columns.iter().all(is_set)
                && own.links.iter().all(is_in_key)
        })
    }

    /// Whether the joins of a scope keep all its rows.
    pub fn keeps_all(&self, scope: RelationId) -> bool {
        let mut joins = self.relations.iter().filter(|it| it.scope == scope && it.id != scope);
        joins.all(|it| it.role == Role::Lookup { optional: true } || self.is_promised(it.id))
    }

    /// From a foreign key in either direction, where there is one.
    pub fn likely_match(&self, id: RelationId) -> String {
        let own = self.relation(id);
        let earlier =
            self.bindings.iter().rev().filter_map(|binding| binding.relation).filter(|r| *r != id);
        let mut pairs =
            earlier.map(|r| self.relation(r)).flat_map(|other| [(own, other), (other, own)]);
        let by_key = pairs.find_map(|(from, to)| {
            let key = from.table.foreign_keys.iter().find(|key| key.table == to.table.id())?;
            let equal = |(a, b)| format!("{}.{a} = {}.{b}", from.alias, to.alias);
            key.columns.iter().zip(&key.references).map(equal).reduce(|a, b| format!("{a} and {b}"))
        });
        by_key
            .unwrap_or_else(|| format!("{}.column = {}.column", own.alias, self.relations[0].alias))
    }
}
